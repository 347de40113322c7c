//! Checks the rules that passes and back ends rely on:
//!
//! - Each instruction and region is in one place, and each value is visible where it is used.
//! - An exit goes to a target that `function.rs` allows, with one argument of the right type for each
//!   parameter. A loop is repeated only by the exit of its continuing part.
//! - A construct has the arms of its kind; a switch has one default and no value twice.
//! - An instruction has the operands that SPIR-V's grammar gives it. The IR's own ops are free in form.
//! - Operands and results have the types that `validate/typing.rs` states, in constants too.
//! - A call matches its callee, and no function reaches itself.

mod signatures;
mod typing;

use glisten_base::{HashSet, Id, SideTable};
use glisten_grammar::{Category, Kind, OperandKinds, StorageClass};

use crate::*;

/// One message for each broken rule.
pub fn validate(module: &Module) -> Vec<String> {
    let mut problems = validate_code(module);
    for entry in &module.entry_points {
        let func = &module.functions[entry.function];
        let name = &module.names[entry.name];
        if func.regions.is_empty() || !func.params().is_empty() || func.result != Type::VOID {
            problems.push(format!(
                "entry point `{name}` must have a body, no parameters and no result"
            ));
        }
        if entry
            .workgroup_size
            .iter()
            .flatten()
            .any(|&size| module.consts[size].ty != Type::U32)
        {
            problems.push(format!(
                "the workgroup size of `{name}` must be of 32-bit integers"
            ));
        }
    }
    if problems.is_empty() {
        let mut done = module.functions.table(false);
        for id in module.call_order(module.functions.ids()) {
            let func = &module.functions[id];
            func.for_each_callee(|callee, _| {
                if !done[callee] {
                    problems.push(format!("{} is recursive", describe(module, func)));
                }
            });
            done[id] = true;
        }
    }
    problems
}

/// All but the rule for entry points, one of which may have a result until a pass gives it a caller.
pub(crate) fn validate_code(module: &Module) -> Vec<String> {
    let mut problems = Vec::new();
    for (_, constant) in module.consts.items().iter() {
        problems.extend(check_constant(module, constant).err());
    }
    for (id, global) in module.globals.iter() {
        let holds = |ty| {
            global
                .initializer
                .is_none_or(|value| module.consts[value].ty == ty)
                && ty != Type::VOID
        };
        let fits = match module.types.kind(global.ty) {
            TypeKind::Pointer { class, pointee, .. } => class == global.class && holds(pointee),
            TypeKind::Other(other) => module.types.others[other].op == Op::TypeUntypedPointerKHR,
            _ => false,
        };
        if !fits {
            let name = module.global_name(id);
            problems.push(format!(
                "the type of variable `{name}` does not fit its class or initializer"
            ));
        }
    }
    for func in module.functions.values() {
        problems.extend(check_function(module, func, Rules::All));
    }
    problems
}

/// Whether an instruction's operands and result have types that its op takes.
pub fn is_well_typed(module: &Module, func: &Function, inst: &Inst) -> bool {
    check_operands(module, func, inst.op, inst.ty, &inst.args).is_ok()
}

/// The rules of control and data flow alone, for code that has a source language's types and ops.
pub(crate) fn validate_flow(module: &Module) -> Vec<String> {
    let functions = module.functions.values();
    functions
        .flat_map(|func| check_function(module, func, Rules::Flow))
        .collect()
}

#[derive(Clone, Copy, PartialEq)]
enum Rules {
    All,
    /// Where values are visible, and where exits go with how many of them.
    Flow,
}

fn check_function(module: &Module, func: &Function, rules: Rules) -> Vec<String> {
    let mut checker = Checker {
        rules,
        module,
        func,
        defined: func.insts.table(Defined::Never),
        reached: func.regions.table(false),
        open: Vec::new(),
        problems: Vec::new(),
    };
    for &local in &func.locals {
        checker.define(local);
        let inst = &func.insts[local];
        let class = StorageClass::Function;
        let pointer = module.types.as_pointer(inst.ty);
        let is_variable = inst.op == Op::Variable
            && pointer.is_some_and(|(found, ty)| found == class && ty != Type::VOID);
        if rules == Rules::All && !is_variable {
            checker.report(format!(
                "local %{} is not a variable of class Function",
                local.index()
            ));
        }
    }
    if !func.regions.is_empty() {
        checker.region(func.body());
    }
    checker.problems
}

fn describe(module: &Module, func: &Function) -> String {
    func.name.map_or("a function".into(), |name| {
        format!("function `{}`", &module.names[name])
    })
}

fn check_constant(module: &Module, Const { ty, kind }: &Const) -> Result<(), String> {
    let fits = match kind {
        ConstKind::Scalar(bits) | ConstKind::Spec { default: bits, .. } => ty
            .as_scalar()
            .is_some_and(|scalar| bits & !scalar.mask() == 0),
        ConstKind::Composite(parts) | ConstKind::SpecComposite(parts) => typing::are_parts(
            module,
            *ty,
            parts.iter().map(|&part| module.consts[part].ty),
        ),
        ConstKind::Null => ty.shape().is_none() && *ty != Type::VOID,
        ConstKind::Undef | ConstKind::Other(..) => true,
        ConstKind::SpecOp(op, args) => {
            let constant = |arg: &Operand| {
                matches!(arg, Operand::Literal(_) | Operand::Value(Value::Const(_)))
            };
            if ops::row(*op).effect == ops::Effect::Pure && !args.iter().all(constant) {
                return Err(format!(
                    "a constant Op{op:?} has an operand that is not constant"
                ));
            }
            return check_operands(module, &Function::default(), *op, *ty, args);
        }
    };
    if fits {
        Ok(())
    } else {
        Err("a constant does not fit its type".into())
    }
}

fn check_operands(
    module: &Module,
    func: &Function,
    op: Op,
    ty: Type,
    args: &[Operand],
) -> Result<(), String> {
    let Some(info) = op.info() else { return Ok(()) };
    let mut kinds = OperandKinds::new(info.inputs());
    let mut types = SmallVec::<[Type; 8]>::new();
    for (index, &arg) in args.iter().enumerate() {
        let kind = kinds
            .next()
            .ok_or_else(|| format!("Op{op:?} has too many operands"))?;
        let is_id = kind.category() == Category::Id;
        match arg {
            Operand::Text(_) if kind == Kind::LiteralString => {}
            Operand::Literal(word) if !is_id && kind != Kind::LiteralString => {
                kinds.saw(kind, word)
            }
            Operand::Value(value) if is_id && module.type_of(func, value) != Type::VOID => {
                types.push(module.type_of(func, value));
            }
            Operand::Type(_) | Operand::String(_) | Operand::Func(_)
                if is_id && names_more(op, index) =>
            {
                types.push(Type::VOID);
            }
            _ => {
                return Err(format!(
                    "operand {} of Op{op:?} is of the wrong kind",
                    index + 1
                ));
            }
        }
    }
    if !kinds.may_end() {
        return Err(format!("Op{op:?} has too few operands"));
    }
    if (info.has_type() || ty == Type::VOID) && typing::holds(module, op, ty, args, &types) {
        Ok(())
    } else {
        Err(format!(
            "the types of the operands or result of Op{op:?} are wrong"
        ))
    }
}

/// Whether an id operand may name something other than a value.
fn names_more(op: Op, index: usize) -> bool {
    match op {
        Op::FunctionCall | Op::DebugPrintf => index == 0,
        _ => op == Op::ExtInst || (op.set().is_none() && op.opcode() >= Op::FIRST_OF_EXTENSIONS),
    }
}

/// SPIR-V's declarations, annotations and control flow, for which the IR has other forms.
fn is_structural(op: Op) -> bool {
    matches!(op.0, 0..=56 | 59 | 71..=75 | 245..=255) && op != Op::ExtInst && op != Op::Kill
}

#[derive(Clone, Copy, PartialEq)]
enum Defined {
    Never,
    Visible,
    OutOfScope,
}

struct Checker<'a> {
    rules: Rules,
    module: &'a Module,
    func: &'a Function,
    defined: SideTable<InstId, Defined>,
    reached: SideTable<RegionId, bool>,
    /// Each enclosing construct, and the index of the arm that is being checked.
    open: Vec<(ConstructId, usize)>,
    problems: Vec<String>,
}

impl Checker<'_> {
    fn report(&mut self, problem: String) {
        self.problems.push(format!(
            "in {}: {problem}",
            describe(self.module, self.func)
        ));
    }

    fn define(&mut self, id: InstId) {
        if std::mem::replace(&mut self.defined[id], Defined::Visible) != Defined::Never {
            self.report(format!("%{} is defined twice", id.index()));
        }
    }

    fn use_value(&mut self, value: Value) -> Type {
        if let Some(id) = value
            .as_inst()
            .filter(|&id| self.defined[id] != Defined::Visible)
        {
            self.report(format!("%{} is not visible where it is used", id.index()));
        }
        self.module.type_of(self.func, value)
    }

    fn params(&mut self, params: &[InstId]) {
        for &id in params {
            self.define(id);
            if self.func.insts[id].op != ops::PARAM || self.func.insts[id].ty == Type::VOID {
                self.report(format!("%{} is not a parameter with a type", id.index()));
            }
        }
    }

    fn set(&mut self, values: impl IntoIterator<Item = InstId>, state: Defined) {
        for id in values {
            self.defined[id] = state;
        }
    }

    fn region(&mut self, id: RegionId) {
        if std::mem::replace(&mut self.reached[id], true) {
            return self.report("a region is in two places".into());
        }
        let func = self.func;
        let region = &self.func.regions[id];
        self.params(&region.params);
        for &node in &region.nodes {
            match node {
                Node::Inst(inst) => self.inst(inst),
                Node::Construct(construct) => self.construct(construct),
            }
        }
        self.exit(id);
        let results = func
            .constructs_in(id)
            .flat_map(|construct| &func.constructs[construct].results);
        self.set(
            region
                .params
                .iter()
                .chain(results)
                .copied()
                .chain(func.insts_in(id)),
            Defined::OutOfScope,
        );
    }

    fn inst(&mut self, id: InstId) {
        let inst = &self.func.insts[id];
        for value in inst.values() {
            self.use_value(value);
        }
        self.define(id);
        if is_structural(inst.op) || inst.op == ops::PARAM {
            self.report(format!(
                "Op{} cannot be in a block",
                ops::name(inst.op).unwrap_or("?")
            ));
        } else if self.rules == Rules::All
            && let Err(problem) =
                check_operands(self.module, self.func, inst.op, inst.ty, &inst.args)
        {
            self.report(format!("{problem} (%{})", id.index()));
        }
    }

    fn construct(&mut self, id: ConstructId) {
        let func = self.func;
        let construct = &self.func.constructs[id];
        let selector = construct
            .kind
            .selector()
            .and_then(|value| self.use_value(value).as_scalar());
        let (arms, selects) = match &construct.kind {
            ConstructKind::Block => (1, true),
            ConstructKind::If(_) => (2, selector == Some(Scalar::Bool)),
            ConstructKind::Loop => (2, true),
            ConstructKind::Switch(_, cases) => {
                let mut seen = HashSet::default();
                let distinct = cases
                    .iter()
                    .flat_map(|case| &case.values)
                    .all(|&bits| seen.insert(bits));
                let defaults = cases.iter().filter(|case| case.is_default).count();
                (
                    cases.len(),
                    selector.is_some_and(Scalar::is_integer) && distinct && defaults == 1,
                )
            }
        };
        if arms != construct.arms.len() || !selects {
            return self.report("a branch or switch has a wrong selector or wrong cases".into());
        }
        let is_loop = matches!(construct.kind, ConstructKind::Loop);
        for (index, &arm) in construct.arms.iter().enumerate() {
            let continuing = is_loop && index == 1;
            let entered = if continuing {
                &[][..]
            } else {
                &func.regions[arm].params
            };
            for param in entered.iter().map(|&id| &func.insts[id]) {
                if param.values().next().map(|value| self.use_value(value)) != Some(param.ty) {
                    self.report("a parameter lacks a first value of its type".into());
                }
            }
            let carried = if continuing {
                &func.regions[construct.arms[0]].params[..]
            } else {
                &[]
            };
            self.set(carried.iter().copied(), Defined::Visible);
            self.open.push((id, index));
            self.region(arm);
            self.open.pop();
            self.set(carried.iter().copied(), Defined::OutOfScope);
        }
        self.params(&construct.results);
    }

    fn exit(&mut self, region: RegionId) {
        let func = self.func;
        let exit = &self.func.regions[region].exit;
        let given: SmallVec<[Type; 8]> = exit
            .args
            .iter()
            .map(|&value| self.use_value(value))
            .collect();
        if !self.may_exit(region, exit.target) {
            return self.report(format!(
                "an exit cannot go to {:?} from where it is",
                exit.target
            ));
        }
        let result =
            Some(func.result).filter(|&ty| exit.target == Target::Return && ty != Type::VOID);
        let wanted = func
            .params_of(exit.target)
            .iter()
            .map(|&param| func.insts[param].ty)
            .chain(result);
        let fits = match self.rules {
            Rules::All => wanted.eq(given),
            // The function that defines a language's constants returns them all.
            Rules::Flow => exit.target == Target::Return || wanted.count() == given.len(),
        };
        if !fits {
            self.report(format!("an exit to {:?} has the wrong values", exit.target));
        }
    }

    fn may_exit(&self, from: RegionId, target: Target) -> bool {
        let func = self.func;
        if target == Target::Unreachable {
            return true;
        }
        for &(id, index) in self.open.iter().rev() {
            let construct = &func.constructs[id];
            if matches!(construct.kind, ConstructKind::Loop) && index == 1 {
                let is_final_exit = |node: &Node| {
                    matches!(*node, Node::Construct(last)
                        if func.as_conditional_exit(last).is_some_and(|arm| func.constructs[last].arms[arm] == from))
                };
                let last = func.regions[construct.arms[1]].nodes.last();
                return (target == Target::Enter(construct.arms[0]) && from == construct.arms[1])
                    || (target == Target::After(id) && last.is_some_and(is_final_exit));
            }
            let falls = !matches!(construct.kind, ConstructKind::If(_));
            let next = construct.arms.get(index + 1).map(|&arm| Target::Enter(arm));
            if target == Target::After(id) || (falls && Some(target) == next) {
                return true;
            }
        }
        target == Target::Return
    }
}
