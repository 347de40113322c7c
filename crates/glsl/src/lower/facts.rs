//! What qualifiers say about the expressions that use their variables: precision and `precise`.

use glisten_base::{Id, SideTable};
use glisten_ir::{Flags, InstId, Op, Value};

use super::Lowering;
use crate::tree::*;

pub(super) struct Facts {
    precision: SideTable<ExprId, Option<Precision>>,
    /// The expression's value reaches a `precise` variable.
    precise: SideTable<ExprId, bool>,
}

impl Facts {
    pub(super) fn of(program: &Program) -> Facts {
        let mut facts = Facts {
            precision: SideTable::default(),
            precise: SideTable::default(),
        };
        let members = program
            .types
            .structs
            .values()
            .flat_map(|definition| &definition.fields)
            .map(|field| &field.qualifiers);
        let results = program
            .functions
            .values()
            .map(|function| &function.qualifiers);
        let mut relaxed = false;
        let mut precise = false;
        for qualifiers in program
            .vars
            .values()
            .map(|var| &var.qualifiers)
            .chain(members)
            .chain(results)
        {
            relaxed |= is_relaxed(qualifiers.precision);
            precise |= qualifiers.has(Flag::Precise);
        }
        if relaxed {
            for id in program.exprs.ids() {
                facts.precision[id] = facts.precision_of(program, id);
            }
        }
        if precise {
            facts.spread_precise(program);
        }
        facts
    }

    /// An operation is as precise as its most precise operand (ESSL 3.20 section 4.7.3). Operands come
    /// before their users, so theirs is known. One whose operands have none stays at full precision.
    fn precision_of(&self, program: &Program, id: ExprId) -> Option<Precision> {
        let Expr { kind, ty, .. } = program.exprs[id];
        let highest = |ids: &[ExprId]| ids.iter().map(|&id| self.precision[id]).max().flatten();
        let is_boolean = ty
            .shape()
            .is_some_and(|shape| shape.scalar == glisten_ir::Scalar::Bool);
        // Desktop GLSL has no default: what is not qualified is `highp`.
        let declared = |qualifiers: &Qualifiers| qualifiers.precision.or(Some(Precision::High));
        match kind {
            _ if is_boolean => None,
            ExprKind::Var(var) => declared(&program.vars[var].qualifiers),
            ExprKind::Member(base, index) => declared(
                &program.types.as_struct(program.exprs[base].ty)?.fields[index as usize].qualifiers,
            ),
            ExprKind::Call(function, _) => declared(&program.functions[function].qualifiers),
            ExprKind::Index(first, _)
            | ExprKind::Swizzle(first, _)
            | ExprKind::Unary(_, first)
            | ExprKind::Convert(first)
            | ExprKind::NonUniform(first)
            | ExprKind::Passed(_, first)
            | ExprKind::Sequence(_, first)
            | ExprKind::Binary(
                Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic,
                first,
                _,
            ) => self.precision[first],
            ExprKind::Binary(_, a, b)
            | ExprKind::Conditional { yes: a, no: b, .. }
            | ExprKind::Assign {
                target: a,
                value: b,
                op: Some(_),
                ..
            } => highest(&[a, b]),
            ExprKind::Assign { target, .. } => self.precision[target],
            ExprKind::Construct(args) => highest(program.list(args)),
            ExprKind::Builtin(row, args) => match program.list(args) {
                _ if row.is_high_precision() => Some(Precision::High),
                &[first, ..] if program.exprs[first].ty.image().is_some() => self.precision[first],
                args => highest(args).or(Some(Precision::High)),
            },
            ExprKind::RuntimeLength(_) => Some(Precision::High),
            _ => None,
        }
    }

    /// Marks whatever is assigned to a precise variable, and in turn the variables that it reads. An argument
    /// is assigned to its parameter, and a call to its `out` arguments (GLSL 4.60 section 4.9).
    fn spread_precise(&mut self, program: &Program) {
        let mut sources = SideTable::<VarId, Vec<ExprId>>::default();
        let mut work = Vec::new();
        for (id, expr) in program.exprs.iter() {
            let mut assigns = |target| {
                if let Some(var) = program.root(target) {
                    sources[var].push(id);
                }
                if program.is_qualified(target, Flag::Precise) {
                    work.push(id);
                }
            };
            match expr.kind {
                ExprKind::Assign { target, .. } => assigns(target),
                ExprKind::Call(function, args) => {
                    let pairs = || {
                        program.functions[function]
                            .params
                            .iter()
                            .zip(program.list(args))
                    };
                    let is_input =
                        |param: VarId| program.vars[param].qualifiers.storage == Storage::In;
                    for (_, &arg) in pairs().filter(|pair| !is_input(*pair.0)) {
                        assigns(arg);
                    }
                    for (&param, &arg) in pairs() {
                        sources[param].push(arg);
                        if program.vars[param].qualifiers.has(Flag::Precise) {
                            work.push(arg);
                        }
                    }
                }
                _ => {}
            }
        }
        for (id, var) in program.vars.iter() {
            sources[id].extend(var.initializer);
            if var.qualifiers.has(Flag::Precise) {
                work.extend(var.initializer);
            }
        }
        for function in program
            .functions
            .values()
            .filter(|function| function.qualifiers.has(Flag::Precise))
        {
            for statement in function.body.iter().flatten() {
                statement.for_each_return(&mut |value| work.extend(value));
            }
        }
        while let Some(id) = work.pop() {
            if !std::mem::replace(&mut self.precise[id], true) {
                match program.exprs[id].kind {
                    ExprKind::Var(var) => work.append(&mut sources[var]),
                    ExprKind::Assign {
                        value, op: None, ..
                    } => work.push(value),
                    _ => work.extend(program.operands(id)),
                }
            }
        }
    }
}

fn is_relaxed(precision: Option<Precision>) -> bool {
    precision.is_some_and(|precision| precision < Precision::High)
}

impl Lowering<'_, '_> {
    /// Flags the instructions from `first` on, which computed `value` for an expression.
    #[inline]
    pub(super) fn qualify(&mut self, id: ExprId, first: InstId, value: Option<Value>) {
        let Some(last) = value.and_then(Value::as_inst).filter(|&last| last >= first) else {
            return;
        };
        let insts = &mut self.b.func.insts;
        if is_relaxed(self.shared.facts.precision[id])
            && insts[last]
                .ty
                .component()
                .is_some_and(|scalar| scalar.bits() == 32)
            && !matches!(
                self.program.exprs[id].kind,
                ExprKind::Assign { op: None, .. }
            )
        {
            insts[last].flags |= Flags::RELAXED_PRECISION;
        }
        if self.shared.facts.precise[id] {
            for inst in (first.index()..insts.len()).map(InstId::new) {
                let is_arithmetic =
                    (Op::FNegate..=Op::Dot).contains(&insts[inst].op) || insts[inst].op == Op::Fma;
                if is_arithmetic
                    && insts[inst]
                        .ty
                        .component()
                        .is_some_and(|scalar| scalar.is_float())
                {
                    insts[inst].flags |= Flags::NO_CONTRACTION;
                }
            }
        }
    }
}
