//! Turns a function's regions into statements.

use glisten_base::{HashMap, SideTable};
use glisten_ir::*;

use super::dialect::{Local, LocalKind};
use super::expression::{Expr, Grammar, fill};
use super::loops::{self, Loop};
use super::names::Scope;
use super::schedule::Schedule;
use super::scopes::{Declarations, declarations};
use super::statement::{self, Case, Statement, falls_out, trim};
use super::{Text, Unit};
use crate::edit::pointee;
use crate::native::{Native, Role, Syntax};

pub struct Body<'a> {
    pub unit: &'a Unit<'a>,
    pub func: &'a Function,
    pub schedule: Schedule,
    pub names: SideTable<InstId, String>,
    declarations: Declarations,
    scope: Scope,
    /// The names to give back at the ends of the open regions.
    claimed: Vec<String>,
}

pub fn function(unit: &Unit, text: &mut Text, id: FuncId) {
    let mut body = Body::new(unit, id);
    let func = body.func;
    let grammar = unit.dialect.grammar();
    let params: Vec<String> = func
        .params()
        .iter()
        .map(|&param| body.claim(param, "arg"))
        .collect();
    let mut statements = body.region(func.body());
    trim(&mut statements, |last| {
        matches!(last, Statement::Return(None))
    });
    let first_lines = unit.dialect.signature(unit, text, id, &params);
    text.indented(|text| {
        for line in &first_lines {
            text.line(line);
        }
        statement::write(text, grammar, &statements);
    });
    text.line("}");
}

/// The value of each derived specialization constant.
pub fn definitions(unit: &Unit) -> HashMap<ConstId, String> {
    let Some(id) = unit.shader.definitions else {
        return HashMap::default();
    };
    let body = Body::new(unit, id);
    let values = &body.func.regions[body.func.body()].exit.args;
    let texts = values.iter().map(|&value| body.value(value).text);
    unit.shader.derived.iter().copied().zip(texts).collect()
}

impl<'a> Body<'a> {
    fn new(unit: &'a Unit<'a>, id: FuncId) -> Self {
        let schedule = Schedule::new(unit, id);
        let func = &unit.module.functions[id];
        let declarations = declarations(unit, id, &schedule);
        let scope = unit.names.scope.clone();
        Body {
            unit,
            func,
            schedule,
            names: SideTable::default(),
            declarations,
            scope,
            claimed: Vec::new(),
        }
    }

    fn claim(&mut self, id: InstId, stem: &str) -> String {
        let name = self.scope.claim(
            self.func.insts[id]
                .name
                .map_or("", |name| &self.unit.module.names[name]),
            stem,
        );
        self.claimed.push(name.clone());
        self.names[id] = name.clone();
        name
    }

    fn declare(&mut self, id: InstId, kind: LocalKind, value: Option<String>) -> Statement {
        let name = self.claim(id, "t");
        // The many versions of one variable in optimized code are easier to tell apart by name than by scope.
        if kind == LocalKind::Value && self.unit.dialect.grammar() == Grammar::Wgsl {
            self.claimed.pop();
        }
        let inst = &self.func.insts[id];
        let local = Local {
            name: &name,
            ty: pointee(self.unit.module, inst.ty),
            flags: inst.flags,
            kind,
            value: value.as_deref(),
        };
        Statement::Declaration(self.unit.dialect.local(self.unit, &local))
    }

    fn declare_before(&mut self, point: usize, statements: &mut Vec<Statement>) {
        for local in self.declarations.before.remove(&point).unwrap_or_default() {
            statements.push(self.declare(local, LocalKind::Variable, None));
        }
    }

    fn region(&mut self, id: RegionId) -> Vec<Statement> {
        let mark = self.claimed.len();
        let statements = self.open_region(id);
        self.release_since(mark);
        statements
    }

    fn release_since(&mut self, mark: usize) {
        for name in &self.claimed.split_off(mark) {
            self.scope.release(name);
        }
    }

    /// The statements of each arm. WGSL's continuing part is within the scope of its loop's body.
    fn arms(&mut self, construct: &Construct) -> Vec<Vec<Statement>> {
        if matches!(construct.kind, ConstructKind::Loop)
            && self.unit.dialect.grammar() == Grammar::Wgsl
        {
            let mark = self.claimed.len();
            let arms = construct
                .arms
                .iter()
                .map(|&arm| self.open_region(arm))
                .collect();
            self.release_since(mark);
            return arms;
        }
        construct.arms.iter().map(|&arm| self.region(arm)).collect()
    }

    /// A region whose names stay taken.
    fn open_region(&mut self, id: RegionId) -> Vec<Statement> {
        let mut statements = Vec::new();
        let region = &self.func.regions[id];
        // The variable that the last statement declares, if it does.
        let mut declared = None;
        for &node in &region.nodes {
            match node {
                Node::Inst(inst) if self.schedule.is_inline[inst] => {}
                Node::Inst(inst) => {
                    self.declare_before(self.schedule.inst_points[inst], &mut statements);
                    let known = statements.len();
                    self.instruction(inst, &mut statements);
                    let is_initializer =
                        self.declarations.initializers.contains(&inst) && statements.len() > known;
                    declared = is_initializer
                        .then(|| self.func.insts[inst].value(0).as_inst())
                        .flatten();
                }
                Node::Construct(construct) => {
                    self.push_construct(construct, declared.take(), &mut statements);
                    // What follows could not be reached.
                    if !falls_out(&statements) {
                        break;
                    }
                }
            }
        }
        if falls_out(&statements) {
            self.declare_before(self.schedule.exit_points[id], &mut statements);
            statements.extend(self.exit(id));
        }
        statements
    }

    /// `declared` is the variable that the last statement declares. A loop that steps it takes that statement over.
    fn push_construct(
        &mut self,
        id: ConstructId,
        declared: Option<InstId>,
        statements: &mut Vec<Statement>,
    ) {
        let counter = declared.filter(|&local| self.is_counter(local, id));
        let mut declaration = None;
        if counter.is_some()
            && let Some(Statement::Declaration(text)) = statements.pop()
        {
            declaration = Some(text);
        }
        self.declare_before(self.schedule.extents[id].0, statements);
        statements.extend(self.construct(id, declaration));
        if let Some(local) = counter
            && self.unit.dialect.scopes_counters()
        {
            self.scope.release(&self.names[local]);
            self.claimed.retain(|name| *name != self.names[local]);
        }
    }

    /// Whether a variable is used in the continuing part of a loop, and not after the loop.
    fn is_counter(&self, local: InstId, id: ConstructId) -> bool {
        let construct = &self.func.constructs[id];
        let (_, end) = self.schedule.extents[id];
        let mut sites = self.schedule.sites[local].iter();
        matches!(construct.kind, ConstructKind::Loop)
            && self.declarations.last_use[&local] < end
            && sites.any(|site| self.schedule.points[site.point].region == construct.arms[1])
    }

    fn exit(&self, region: RegionId) -> Option<Statement> {
        let exit = &self.func.regions[region].exit;
        let parent = self.schedule.parents[region].map(|id| &self.func.constructs[id]);
        match exit.target {
            Target::Return => Some(Statement::Return(
                exit.args.first().map(|&value| self.value(value).text),
            )),
            Target::After(id) if matches!(self.func.constructs[id].kind, ConstructKind::If(_)) => {
                None
            }
            Target::After(_) => Some(Statement::Break),
            Target::Enter(arm) => {
                let owner = &self.func.constructs[self.schedule.parents[arm]?];
                (matches!(owner.kind, ConstructKind::Loop) && owner.arms[1] == arm)
                    .then_some(Statement::Continue)
            }
            Target::Unreachable => {
                matches!(parent?.kind, ConstructKind::Switch(..)).then_some(Statement::Break)
            }
        }
    }

    fn construct(&mut self, id: ConstructId, counter: Option<String>) -> Vec<Statement> {
        let construct = &self.func.constructs[id];
        let unit = self.unit;
        let grammar = unit.dialect.grammar();
        let selector = construct.kind.selector().map(|value| self.value(value));
        let mut arms = self.arms(construct).into_iter();
        let mut next = || arms.next().expect("the construct has the arm");
        vec![match (&construct.kind, selector) {
            (ConstructKind::If(_), Some(condition)) => Statement::If(condition, next(), next()),
            (&ConstructKind::Switch(value, ref cases), Some(selector)) => {
                let scalar = unit
                    .module
                    .type_of(self.func, value)
                    .component()
                    .expect("a selector is an integer");
                let case = |case: &glisten_ir::Case| {
                    let values = case.values.iter().map(|&bits| {
                        Some(unit.dialect.literal(unit, Number::new(scalar, bits)).text)
                    });
                    Case {
                        labels: values.chain(case.is_default.then_some(None)).collect(),
                        body: next(),
                    }
                };
                let mut cases: Vec<Case> = cases.iter().map(case).collect();
                if !unit.dialect.has_fall_through() {
                    statement::unchain(&mut cases);
                }
                if grammar == Grammar::Wgsl {
                    for case in &mut cases {
                        trim(&mut case.body, |last| matches!(last, Statement::Break));
                    }
                }
                Statement::Switch(selector, cases)
            }
            (ConstructKind::Loop, _) => {
                let hint = unit
                    .dialect
                    .loop_hint(construct.control.first().copied().unwrap_or(0));
                let flag = || {
                    let name = self.scope.claim("", "first");
                    (name.clone(), format!("bool {name} = true"))
                };
                return loops::shape(
                    grammar,
                    Loop {
                        counter,
                        body: next(),
                        continuing: next(),
                        hint,
                    },
                    flag,
                );
            }
            _ => loops::breakable(grammar, next()),
        }]
    }

    fn instruction(&mut self, id: InstId, statements: &mut Vec<Statement>) {
        let inst = &self.func.insts[id];
        let native = self.unit.shader.natives.of(inst);
        if native.is_some_and(|native| native.role == Role::Mention) {
            return;
        }
        if self.declarations.initializers.contains(&id) {
            statements.extend(self.initializer(id));
        } else if inst.op == Op::Store {
            statements.push(self.assignment(&self.place(inst.value(0)), inst.value(1)));
        } else if let Some(native) = native
            && native.syntax != Syntax::Expression
        {
            self.native_statements(id, native, statements);
        } else if self.schedule.sites[id].is_empty() {
            // WGSL may insist that a function's result is used.
            let drops_result = native.is_some_and(|native| native.role == Role::Intrinsic)
                && inst.ty != Type::VOID
                && self.unit.dialect.grammar() == Grammar::Wgsl;
            let sink = if drops_result { "_ = " } else { "" };
            statements.push(Statement::Simple(format!(
                "{sink}{}",
                self.compute(id).text
            )));
        } else {
            let value = self.compute(id).text;
            statements.push(self.declare(id, LocalKind::Value, Some(value)));
        }
    }

    /// The declaration that a variable's first store becomes, unless a parameter can be the variable.
    fn initializer(&mut self, store: InstId) -> Option<Statement> {
        let func = self.func;
        let inst = &func.insts[store];
        let local = inst
            .value(0)
            .as_inst()
            .expect("a variable is an instruction");
        let value = inst.value(1);
        let region = self.schedule.points[self.schedule.inst_points[store]].region;
        // C's parameters are variables already.
        if let Value::Inst(param) = value
            && func.insts[param].op == ops::PARAM
            && func.insts[param].name == func.insts[local].name
            && self.schedule.sites[param].len() == 1
            && region == func.body()
            && self.unit.dialect.grammar() == Grammar::C
        {
            self.names[local] = self.names[param].clone();
            return None;
        }
        let text = match value {
            Value::Const(id) if self.unit.module.consts[id].kind == ConstKind::Undef => None,
            _ => Some(self.value(value).text),
        };
        Some(self.declare(local, LocalKind::Variable, text))
    }

    fn native_statements(&mut self, id: InstId, native: &Native, statements: &mut Vec<Statement>) {
        let inst = &self.func.insts[id];
        let grammar = self.unit.dialect.grammar();
        if let Some(place) = native.assigned_place() {
            let place = fill(grammar, place, &[self.place(inst.value(0))]);
            statements.push(self.assignment(&place, inst.value(1)));
            return;
        }
        let mut operands = self.operands(inst);
        if inst.ty != Type::VOID {
            statements.push(self.declare(id, LocalKind::Result, None));
            operands.push(Expr::primary(&self.names[id]));
        }
        let filled = |template: &str| fill(grammar, template, &operands).text;
        match native.syntax {
            // Neither could be the step of a `for`, as a simple statement can.
            Syntax::Block | Syntax::Loop => {
                statements.push(Statement::Line(filled(&native.template)))
            }
            Syntax::Keyword => statements.push(Statement::Line(format!("{};", native.template))),
            _ => {
                for part in native.template.trim_end_matches(';').split("; ") {
                    statements.push(Statement::Simple(filled(part)));
                }
            }
        }
    }

    fn assignment(&self, place: &Expr, value: Value) -> Statement {
        let plain = || format!("{} = {}", place.text, self.value(value).text);
        Statement::Simple(self.compound_assignment(place, value).unwrap_or_else(plain))
    }

    /// `x += y`, `x++` and their like, where the value starts with the place.
    fn compound_assignment(&self, place: &Expr, value: Value) -> Option<String> {
        let module = self.unit.module;
        let id = value.as_inst().filter(|&id| self.schedule.is_inline[id])?;
        let inst = &self.func.insts[id];
        let operator = self.unit.shader.natives.of(inst)?.compound_operator()?;
        let [left, right] = [inst.value(0), inst.value(1)];
        if self.value(left) != *place || module.type_of(self.func, left) != inst.ty {
            return None;
        }
        let is_one = module
            .as_number(right)
            .is_some_and(|number| number.bits == 1 && number.scalar.is_integer());
        let is_step = is_one && matches!(operator, "+" | "-") && inst.ty.as_scalar().is_some();
        Some(if is_step && !place.text.starts_with('*') {
            format!("{}{operator}{operator}", place.text)
        } else {
            format!("{} {operator}= {}", place.text, self.value(right).text)
        })
    }
}
