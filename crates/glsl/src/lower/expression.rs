//! Expressions, in GLSL's order of evaluation: left to right.

use glisten_ir::{ConstructKind, Op, Operand, SmallVec, Target, Type, Value, smallvec};

use super::{Binding, Lowering};
use crate::tree::*;

impl Lowering<'_, '_> {
    #[inline]
    pub fn value(&mut self, id: ExprId) -> Value {
        match self.evaluate(id) {
            Some(value) => value,
            None => self.b.module.undef(Type::VOID).into(),
        }
    }

    pub(super) fn discard_value(&mut self, id: ExprId) {
        self.evaluate(id);
    }

    /// `None` for an expression of type `void`.
    #[inline]
    fn evaluate(&mut self, id: ExprId) -> Option<Value> {
        match self.program.exprs[id].kind {
            ExprKind::Const(constant) => Some(constant.into()),
            ExprKind::Var(var) => match self.shared.bindings[var] {
                Some(Binding::Value(value))
                    if !self.program.vars[var].qualifiers.has(Flag::NonUniform) =>
                {
                    Some(value)
                }
                _ => self.emit(id),
            },
            _ => self.emit(id),
        }
    }

    /// Evaluates an expression that takes code.
    fn emit(&mut self, id: ExprId) -> Option<Value> {
        if let Some(&(_, value)) = self.evaluated.iter().find(|known| known.0 == id) {
            return Some(value);
        }
        let Expr { kind, ty, span } = self.program.exprs[id];
        let outer = std::mem::replace(&mut self.b.span, span);
        let first = self.b.func.insts.next_id();
        let value = self.compute(id, kind, ty);
        self.qualify(id, first, value);
        // A statement keeps the place of its last expression; an operand gives its user's back.
        self.b.span = if self.operand_depth > 0 { outer } else { span };
        value
    }

    fn compute(&mut self, id: ExprId, kind: ExprKind, ty: Ty) -> Option<Value> {
        self.operand_depth += 1;
        let value = match kind {
            ExprKind::Error | ExprKind::Const(_) => {
                unreachable!("only a checked program is lowered, and constants need no code")
            }
            ExprKind::String(_) | ExprKind::Function(_) => None,
            ExprKind::Var(_)
            | ExprKind::Member(..)
            | ExprKind::Index(..)
            | ExprKind::Swizzle(..)
            | ExprKind::Deref(_) => {
                let place = self.place(id);
                let value = self.read(&place, ty);
                Some(if self.is_declared_non_uniform(id) {
                    self.non_uniform(value)
                } else {
                    value
                })
            }
            ExprKind::NonUniform(operand) => {
                let value = self.value(operand);
                Some(self.non_uniform(value))
            }
            ExprKind::Passed(..) => unreachable!("a call evaluates its own l-values"),
            ExprKind::Unary(op, operand) => {
                let operand = self.value(operand);
                Some(self.apply(op, self.b.type_of(operand), &[operand]))
            }
            ExprKind::Binary(..) => Some(self.binary_chain(id)),
            ExprKind::Equal {
                left,
                right,
                negated,
            } => {
                let left = self.value(left);
                let right = self.value(right);
                Some(self.compare(left, right, negated))
            }
            ExprKind::ShortCircuit {
                left,
                right,
                decisive,
            } => Some(self.short_circuit(left, right, decisive)),
            ExprKind::Conditional { condition, yes, no } => {
                self.conditional(condition, [yes, no], ty)
            }
            ExprKind::Assign {
                target,
                op,
                value,
                postfix,
            } => Some(self.assign(target, op, value, postfix)),
            ExprKind::Sequence(first, second) => {
                self.evaluate(first);
                self.evaluate(second)
            }
            ExprKind::Convert(operand) => {
                let operand = self.value(operand);
                Some(self.convert(operand, ty))
            }
            ExprKind::Construct(args) => Some(self.construct(ty, self.program.list(args))),
            ExprKind::Call(function, args) => self.call(function, self.program.list(args)),
            ExprKind::Builtin(row, args) => self.builtin(row, self.program.list(args), ty),
            ExprKind::RuntimeLength(array) => Some(self.runtime_length(array, ty)),
        };
        self.operand_depth -= 1;
        value
    }

    fn is_declared_non_uniform(&self, id: ExprId) -> bool {
        self.program
            .extensions_used
            .contains(glisten_caps::GlslExtension::EXT_nonuniform_qualifier)
            && self.program.is_qualified(id, Flag::NonUniform)
    }

    /// Marks a value. A pass carries the mark to the descriptor accesses that depend on it.
    pub(super) fn non_uniform(&mut self, value: Value) -> Value {
        let ty = self.b.type_of(value);
        let is_own = value.as_const().is_some() || self.b.module.types.is_handle(ty);
        let value = if is_own {
            value
        } else {
            self.b.op(Op::CopyObject, ty, &[value])
        };
        self.b.flag(value, glisten_ir::Flags::NON_UNIFORM);
        value
    }

    /// `a + b + c + ...` leans left without limit, so its spine is walked by a loop.
    fn binary_chain(&mut self, mut id: ExprId) -> Value {
        let mut spine = SmallVec::<[ExprId; 8]>::new();
        while let ExprKind::Binary(_, left, _) = self.program.exprs[id].kind {
            spine.push(std::mem::replace(&mut id, left));
        }
        spine.iter().rfold(self.value(id), |left, &link| {
            let Expr {
                kind: ExprKind::Binary(op, _, right),
                ty,
                span,
            } = self.program.exprs[link]
            else {
                unreachable!("the spine is made of operators")
            };
            let right = self.value(right);
            let ty = self.plain(ty);
            self.b.span = span;
            let first = self.b.func.insts.next_id();
            let value = self.apply(op, ty, &[left, right]);
            self.qualify(link, first, Some(value));
            value
        })
    }

    fn assign(&mut self, target: ExprId, op: Option<Op>, value: ExprId, postfix: bool) -> Value {
        let place = self.place(target);
        let ty = self.program.exprs[target].ty;
        let place = self.settle(place);
        let operand = self.value(value);
        let old = op.map(|_| self.read(&place, ty));
        let new = op.zip(old).map_or(operand, |(op, old)| {
            self.apply(op, self.b.type_of(old), &[old, operand])
        });
        self.write(&place, new);
        match old {
            Some(old) if postfix => old,
            _ => new,
        }
    }

    /// Whether an expression is cheap and harmless enough to evaluate when GLSL says not to.
    fn is_trivial(&self, id: ExprId, depth: u32) -> bool {
        let all =
            |ids: &[ExprId]| depth > 0 && ids.iter().all(|&id| self.is_trivial(id, depth - 1));
        match self.program.exprs[id].kind {
            ExprKind::Const(_) => true,
            ExprKind::Var(var) => {
                let var = &self.program.vars[var];
                var.ty.shape().is_some()
                    && (var.role == Role::Parameter
                        || matches!(var.qualifiers.storage, Storage::None | Storage::In))
            }
            ExprKind::Swizzle(operand, _)
            | ExprKind::Unary(_, operand)
            | ExprKind::Convert(operand) => all(&[operand]),
            ExprKind::Binary(Op::SDiv | Op::UDiv | Op::SMod | Op::UMod, ..) => false,
            ExprKind::Binary(_, left, right) | ExprKind::Equal { left, right, .. } => {
                all(&[left, right])
            }
            _ => false,
        }
    }

    fn short_circuit(&mut self, left: ExprId, right: ExprId, decisive: bool) -> Value {
        let left = self.value(left);
        if self.is_trivial(right, 2) {
            let right = self.value(right);
            return self.b.op(
                if decisive {
                    Op::LogicalOr
                } else {
                    Op::LogicalAnd
                },
                Type::BOOL,
                &[left, right],
            );
        }
        let chosen = self.fork(left, Type::BOOL, |this, arm| {
            Some(if (arm == 0) == decisive {
                left
            } else {
                this.value(right)
            })
        });
        chosen.expect("the arms have a value")
    }

    fn conditional(&mut self, condition: ExprId, arms: [ExprId; 2], ty: Ty) -> Option<Value> {
        let condition = self.value(condition);
        let plain = self.plain(ty);
        if ty.shape().is_some_and(|shape| !shape.is_matrix())
            && arms.iter().all(|&arm| self.is_trivial(arm, 1))
        {
            let [yes, no] = arms.map(|arm| self.value(arm));
            return Some(self.apply(Op::Select, plain, &[condition, yes, no]));
        }
        self.fork(condition, plain, |this, arm| this.evaluate(arms[arm]))
    }

    /// An `if` whose two arms each yield a value of type `ty`.
    fn fork(
        &mut self,
        condition: Value,
        ty: Type,
        mut arm: impl FnMut(&mut Self, usize) -> Option<Value>,
    ) -> Option<Value> {
        let after = Target::After(self.b.open(ConstructKind::If(condition)));
        for index in 0..2 {
            self.b.enter(index);
            let value = arm(self, index);
            self.b.exit(after, value.as_slice());
        }
        self.b.close();
        (ty != Type::VOID).then(|| Value::Inst(self.b.func.add_param(after, ty, None)))
    }

    fn runtime_length(&mut self, array: ExprId, ty: Ty) -> Value {
        let ExprKind::Member(block, index) = self.program.exprs[array].kind else {
            unreachable!("a run-time array is a member")
        };
        let block = self.pointer(block);
        let unsigned = if ty == Ty::INT { Type::U32 } else { Type::U64 };
        let length = self.b.inst(
            Op::ArrayLength,
            unsigned,
            smallvec![block.into(), Operand::Literal(index)],
        );
        self.convert(length, ty)
    }
}
