//! Functions and statements.

use glisten_ir::{self as ir, Builder, Case, ConstructKind, Module, Op, Target, Type, Value};

use super::{Binding, Lowering, Shared};
use crate::tree::*;

pub(super) fn lower_function(
    shared: &mut Shared,
    module: &mut Module,
    id: FunctionId,
    handles: &[Type],
) -> ir::Function {
    let program = shared.program;
    let source = &program.functions[id];
    let result = program.types.plain(module, source.result);
    let header = ir::Function {
        name: Some(source.name),
        span: source.span,
        result,
        control: source.control,
        ..ir::Function::default()
    };
    let b = Builder::new(module, header);
    let mut this = Lowering {
        shared,
        program,
        b,
        break_to: Target::Unreachable,
        continue_to: Target::Unreachable,
        depth: ir::marks::PARAMETER_DEPTH,
        operand_depth: 0,
        evaluated: Vec::new(),
    };
    let mut handles = handles.iter().copied();
    for &param in &source.params {
        this.parameter(
            param,
            program
                .types
                .has_opaque(program.vars[param].ty)
                .then(|| handles.next())
                .flatten(),
        );
    }
    for &param in &source.params {
        this.mark_variable(param);
    }
    if program.entry == Some(id) {
        this.mark_global_constants();
        this.initialize_globals();
    }
    this.statements(source.body.as_deref().unwrap_or_default());
    // Falling off the end of a function that has a result gives an undefined one.
    let fallback = (result != Type::VOID && this.b.is_reachable()).then(|| {
        let implied = this.shared.implied_value(this.b.module, source.result);
        implied
            .unwrap_or_else(|| this.b.module.undef(result))
            .into()
    });
    this.b.exit(Target::Return, fallback.as_slice());
    this.b.finish()
}

impl Lowering<'_, '_> {
    fn parameter(&mut self, id: VarId, handle: Option<Type>) {
        let var = &self.program.vars[id];
        let ty = self.plain(var.ty);
        let by_value = var.qualifiers.storage == Storage::In && handle.is_none();
        let ty = if by_value {
            ty
        } else {
            self.b
                .module
                .types
                .pointer(glisten_grammar::StorageClass::Function, ty)
        };
        let param = self.b.param(handle.unwrap_or(ty));
        self.b.func.insts[param].span = var.span;
        self.b.func.insts[param].name = var.name;
        if by_value {
            self.bind(id, Some(Value::Inst(param)));
        } else {
            self.shared.bindings[id] = Some(Binding::Pointer(Value::Inst(param)));
        }
    }

    /// Gives a local or an `in` parameter its home and its first value.
    fn bind(&mut self, id: VarId, value: Option<Value>) {
        let var = &self.program.vars[id];
        // An array is likely to be indexed at run time, which takes a variable.
        let holds_array = self
            .program
            .types
            .contains(var.ty, &|ty| matches!(ty, Ty::Array(_)));
        let needs_variable =
            var.written || var.role == Role::CaseLocal || holds_array || self.shared.options.debug;
        self.shared.bindings[id] = Some(match value {
            Some(value) if !needs_variable => {
                if let Value::Inst(inst) = value {
                    self.b.func.insts[inst].name = self.b.func.insts[inst].name.or(var.name);
                }
                Binding::Value(value)
            }
            _ => {
                let ty = self.plain(var.ty);
                let pointer = self.b.local(ty, var.name);
                if var
                    .qualifiers
                    .precision
                    .is_some_and(|precision| precision < Precision::High)
                {
                    self.b.flag(pointer, ir::Flags::RELAXED_PRECISION);
                }
                if let Some(value) = value {
                    self.b.store(pointer, value);
                }
                Binding::Pointer(pointer)
            }
        });
    }

    fn declare(&mut self, id: VarId) {
        let var = &self.program.vars[id];
        if var.constant.is_none() {
            if var.initializer.is_some() {
                self.mark_statement(var.span);
            }
            let value = match var.initializer {
                Some(value) => Some(self.value(value)),
                None => self
                    .shared
                    .implied_value(self.b.module, var.ty)
                    .map(Value::from),
            };
            self.b.span = var.span;
            if var.used || self.shared.options.debug {
                self.bind(id, value);
            }
        }
        self.mark_variable(id);
    }

    fn initialize_globals(&mut self) {
        let program = self.program;
        for &id in &program.globals {
            let computed = program.vars[id]
                .initializer
                .filter(|&value| !matches!(program.exprs[value].kind, ExprKind::Const(_)));
            if let (Some(value), Some(Binding::Pointer(pointer))) =
                (computed, self.shared.bindings[id])
            {
                let value = self.value(value);
                self.b.store(pointer, value);
            }
        }
    }

    /// Code after an exit is lowered too, though the builder drops it: later cases of a switch may
    /// use what it declares.
    pub(super) fn statements(&mut self, statements: &[Stmt]) {
        self.depth += 1;
        if self.shared.options.marks {
            self.b.mark_scope(self.depth);
        }
        for statement in statements {
            self.statement(statement);
        }
        self.depth -= 1;
    }

    fn statement(&mut self, statement: &Stmt) {
        match statement {
            Stmt::Expr(id) => {
                self.mark_expression(*id);
                self.discard_value(*id);
            }
            Stmt::Declare(id) => self.declare(*id),
            Stmt::Block(statements) => self.statements(statements),
            Stmt::If {
                branches,
                otherwise,
            } => self.branches(branches, otherwise),
            Stmt::Loop(repeat) => self.repeat(repeat),
            Stmt::Switch {
                selector,
                cases,
                control,
            } => self.switch(*selector, cases, control),
            Stmt::Choice { id, cases, span } => self.choice(*id, cases, *span),
            Stmt::Limit(limit) => self.stage_limit(limit),
            Stmt::Break(span) => {
                self.mark_statement(*span);
                self.b.exit(self.break_to, &[]);
            }
            Stmt::Continue(span) => {
                self.mark_statement(*span);
                self.b.exit(self.continue_to, &[]);
            }
            Stmt::Return(value, span) => {
                self.mark_statement(*span);
                self.b.span = *span;
                let value = value.map(|value| self.value(value));
                self.b.exit(Target::Return, value.as_slice());
            }
            &Stmt::Leave(op, span) => {
                self.mark_statement(span);
                self.b.span = span;
                self.b.op(op, Type::VOID, &[]);
                if !matches!(op, Op::DemoteToHelperInvocation | ir::ops::DISCARD) {
                    self.b.exit(Target::Unreachable, &[]);
                }
            }
        }
    }

    /// The value that a construct branches on. A constant has no instruction that would give the construct its place.
    fn tested(&mut self, id: ExprId) -> Value {
        self.mark_expression(id);
        self.b.span = self.program.exprs[id].span;
        self.value(id)
    }

    fn open(&mut self, kind: ConstructKind, control: &Control) -> ir::ConstructId {
        let id = self.b.open(kind);
        self.b.func.constructs[id].control = control.clone();
        id
    }

    fn branches(&mut self, branches: &[Branch], otherwise: &[Stmt]) {
        let mut open = ir::SmallVec::<[_; 4]>::new();
        for branch in branches {
            let condition = self.tested(branch.condition);
            let id = self.open(ConstructKind::If(condition), &branch.control);
            self.b.enter(0);
            self.statements(&branch.body);
            self.b.exit(Target::After(id), &[]);
            self.b.enter(1);
            open.push(id);
        }
        self.statements(otherwise);
        for id in open.into_iter().rev() {
            self.b.exit(Target::After(id), &[]);
            self.b.close();
        }
    }

    fn repeat(&mut self, repeat: &Loop) {
        self.b.span = repeat.span;
        let id = self.open(ConstructKind::Loop, &repeat.control);
        let outer = (self.break_to, self.continue_to);
        self.break_to = Target::After(id);
        self.continue_to = Target::Enter(self.b.arm(id, 1));
        let test = |this: &mut Self, now: bool| {
            if let Some(condition) = repeat.condition
                && now
            {
                if let Some(var) = repeat.declared {
                    this.declare(var);
                }
                let condition = this.tested(condition);
                this.b.exit_if(condition, false, Target::After(id), &[]);
            }
        };
        self.b.enter(0);
        if repeat.condition.is_none() {
            self.mark_statement(repeat.span);
        }
        test(self, !repeat.tests_last);
        self.statements(&repeat.body);
        self.b.exit(self.continue_to, &[]);
        self.b.enter(1);
        if let Some(step) = repeat.step {
            self.mark_expression(step);
            self.discard_value(step);
        }
        test(self, repeat.tests_last);
        self.b.exit(Target::Enter(self.b.arm(id, 0)), &[]);
        self.b.close();
        (self.break_to, self.continue_to) = outer;
    }

    fn switch(&mut self, selector: ExprId, cases: &[SwitchCase], control: &Control) {
        let selector = self.tested(selector);
        let mut labels: Vec<Case> = cases.iter().map(|case| case.labels.clone()).collect();
        if !labels.iter().any(|labels| labels.is_default) {
            labels.push(Case {
                is_default: true,
                ..Case::default()
            });
        }
        let count = labels.len();
        let id = self.open(ConstructKind::Switch(selector, labels), control);
        let outer = std::mem::replace(&mut self.break_to, Target::After(id));
        for index in 0..count {
            self.b.enter(index);
            self.statements(cases.get(index).map_or(&[], |case| &case.body));
            self.b.exit(
                if index + 1 < cases.len() {
                    Target::Enter(self.b.arm(id, index + 1))
                } else {
                    Target::After(id)
                },
                &[],
            );
        }
        self.b.close();
        self.break_to = outer;
    }
}
