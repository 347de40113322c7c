//! Scalars with operators, so that expansions read as formulas.

use glisten_grammar::Op;

use super::{Emit, Part};
use crate::{Class, Number, Scalar, ops};

/// A typed scalar. Each operator picks its op by the type of the left operand.
pub struct Term<'a, E: Emit> {
    pub emit: &'a E,
    pub part: Part<E::Value>,
}

impl<E: Emit> Clone for Term<'_, E> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<E: Emit> Copy for Term<'_, E> {}

/// A right operand: a term, or a literal that takes the left operand's type.
pub trait Rhs<'a, E: Emit>: Copy {
    fn beside(self, left: Term<'a, E>) -> Term<'a, E>;
}

impl<'a, E: Emit> Rhs<'a, E> for Term<'a, E> {
    fn beside(self, _: Term<'a, E>) -> Term<'a, E> {
        self
    }
}

impl<'a, E: Emit> Rhs<'a, E> for f64 {
    fn beside(self, left: Term<'a, E>) -> Term<'a, E> {
        Term::constant(left.emit, Number::float(left.scalar(), self))
    }
}

impl<'a, E: Emit> Rhs<'a, E> for i64 {
    fn beside(self, left: Term<'a, E>) -> Term<'a, E> {
        Term::constant(left.emit, Number::int(left.scalar(), self))
    }
}

impl<'a, E: Emit> Term<'a, E> {
    pub fn constant(emit: &'a E, number: Number) -> Self {
        Term {
            emit,
            part: Part {
                scalar: number.scalar,
                value: emit.constant(number),
            },
        }
    }

    pub fn scalar(self) -> Scalar {
        self.part.scalar
    }

    /// A constant of this term's type.
    pub fn like(self, literal: impl Rhs<'a, E>) -> Self {
        literal.beside(self)
    }

    /// A primitive op with this term as its first operand.
    pub fn apply(self, op: Op, result: Scalar, rest: &[Self]) -> Self {
        let mut parts = [self.part; 3];
        for (slot, term) in parts[1..].iter_mut().zip(rest) {
            *slot = term.part;
        }
        let value = self.emit.primitive(op, result, &parts[..=rest.len()]);
        Term {
            emit: self.emit,
            part: Part {
                scalar: result,
                value,
            },
        }
    }

    pub fn unary(self, op: Op) -> Self {
        self.apply(op, self.scalar(), &[])
    }

    pub fn binary(self, op: Op, right: impl Rhs<'a, E>) -> Self {
        self.apply(op, self.scalar(), &[right.beside(self)])
    }

    /// One of the ops for floats, signed integers, unsigned integers and booleans.
    fn pick(self, [float, signed, unsigned, boolean]: [Op; 4]) -> Op {
        match self.scalar().class() {
            Class::Float => float,
            Class::Signed => signed,
            Class::Unsigned => unsigned,
            Class::Bool => boolean,
        }
    }

    fn test(self, ops: [Op; 4], right: Self) -> Self {
        self.apply(self.pick(ops), Scalar::Bool, &[right])
    }

    pub fn lt(self, right: impl Rhs<'a, E>) -> Self {
        self.test(
            [Op::FOrdLessThan, Op::SLessThan, Op::ULessThan, Op::Nop],
            right.beside(self),
        )
    }

    pub fn le(self, right: impl Rhs<'a, E>) -> Self {
        self.test(
            [
                Op::FOrdLessThanEqual,
                Op::SLessThanEqual,
                Op::ULessThanEqual,
                Op::Nop,
            ],
            right.beside(self),
        )
    }

    pub fn gt(self, right: impl Rhs<'a, E>) -> Self {
        right.beside(self).bitcast(self.scalar()).lt(self)
    }

    pub fn ge(self, right: impl Rhs<'a, E>) -> Self {
        right.beside(self).bitcast(self.scalar()).le(self)
    }

    pub fn equals(self, right: impl Rhs<'a, E>) -> Self {
        match self.scalar() {
            Scalar::Bool => !self.differs(right),
            _ => self.test(
                [Op::FOrdEqual, Op::IEqual, Op::IEqual, Op::Nop],
                right.beside(self),
            ),
        }
    }

    /// True if either side is NaN.
    pub fn differs(self, right: impl Rhs<'a, E>) -> Self {
        self.test(
            [
                Op::FUnordNotEqual,
                Op::INotEqual,
                Op::INotEqual,
                Op::LogicalNotEqual,
            ],
            right.beside(self),
        )
    }

    pub fn min(self, right: impl Rhs<'a, E>) -> Self {
        self.binary(
            self.pick([Op::FMin, Op::SMin, Op::UMin, Op::LogicalAnd]),
            right,
        )
    }

    pub fn max(self, right: impl Rhs<'a, E>) -> Self {
        self.binary(
            self.pick([Op::FMax, Op::SMax, Op::UMax, Op::LogicalOr]),
            right,
        )
    }

    pub fn clamp(self, low: impl Rhs<'a, E>, high: impl Rhs<'a, E>) -> Self {
        self.max(low).min(high)
    }

    pub fn abs(self) -> Self {
        self.unary(if self.scalar().is_float() {
            Op::FAbs
        } else {
            Op::SAbs
        })
    }

    pub fn floor(self) -> Self {
        self.unary(Op::Floor)
    }

    pub fn sqrt(self) -> Self {
        self.unary(Op::Sqrt)
    }

    /// `self * factor + addend`, rounded once.
    pub fn fma(self, factor: impl Rhs<'a, E>, addend: impl Rhs<'a, E>) -> Self {
        self.apply(
            Op::Fma,
            self.scalar(),
            &[factor.beside(self), addend.beside(self)],
        )
    }

    pub fn mul_high(self, right: impl Rhs<'a, E>) -> Self {
        self.binary(
            if self.scalar().is_signed() {
                ops::SMUL_HIGH
            } else {
                ops::UMUL_HIGH
            },
            right,
        )
    }

    pub fn saturating_add(self, other: Self) -> Self {
        let sum = self + other;
        if !self.scalar().is_signed() {
            return sum.lt(self).select(self.like(-1), sum);
        }
        let sign = self >> i64::from(self.scalar().bits() - 1);
        let limit = sign ^ (self.scalar().mask() >> 1) as i64;
        ((sum ^ self) & (sum ^ other)).lt(0).select(limit, sum)
    }

    /// `yes` where this boolean holds, else `no`.
    pub fn select(self, yes: Self, no: impl Rhs<'a, E>) -> Self {
        self.apply(Op::Select, yes.scalar(), &[yes, no.beside(yes)])
    }

    /// The same bits as another type of the same width.
    pub fn bitcast(self, to: Scalar) -> Self {
        if self.scalar() == to {
            self
        } else {
            self.apply(Op::Bitcast, to, &[])
        }
    }

    pub fn as_unsigned(self) -> Self {
        self.bitcast(self.scalar().unsigned())
    }

    pub fn as_signed(self) -> Self {
        self.bitcast(Scalar::of(Class::Signed, self.scalar().bits()).unwrap_or(self.scalar()))
    }

    /// The nearest value of another type, as a GLSL constructor gives.
    pub fn convert(self, to: Scalar) -> Self {
        let from = self.scalar();
        let op = match (from.class(), to.class()) {
            _ if from == to => return self,
            (_, Class::Bool) => return self.differs(0),
            (Class::Bool, _) => {
                return self.select(Term::constant(self.emit, Number::int(to, 1)), 0);
            }
            (Class::Float, Class::Float) => Op::FConvert,
            (Class::Float, Class::Signed) => Op::ConvertFToS,
            (Class::Float, Class::Unsigned) => Op::ConvertFToU,
            (Class::Signed, Class::Float) => Op::ConvertSToF,
            (Class::Unsigned, Class::Float) => Op::ConvertUToF,
            _ if from.bits() == to.bits() => Op::Bitcast,
            (Class::Signed, _) => Op::SConvert,
            (Class::Unsigned, _) => Op::UConvert,
        };
        self.apply(op, to, &[])
    }

    /// This float's magnitude with the sign of `other`.
    pub fn copy_sign(self, other: Self) -> Self {
        let sign = other.as_unsigned() & (1 << (self.scalar().bits() - 1));
        (self.abs().as_unsigned() | sign).bitcast(self.scalar())
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident $($op:ident)*;)*) => {$(
        impl<'a, E: Emit, R: Rhs<'a, E>> std::ops::$trait<R> for Term<'a, E> {
            type Output = Self;
            fn $method(self, right: R) -> Self {
                self.binary(self.pick([$(Op::$op),*]), right)
            }
        }
    )*};
}

operators! {
    Add add FAdd IAdd IAdd Nop;
    Sub sub FSub ISub ISub Nop;
    Mul mul FMul IMul IMul Nop;
    Div div FDiv SDiv UDiv Nop;
    Rem rem Nop SRem UMod Nop;
    BitAnd bitand Nop BitwiseAnd BitwiseAnd LogicalAnd;
    BitOr bitor Nop BitwiseOr BitwiseOr LogicalOr;
    BitXor bitxor Nop BitwiseXor BitwiseXor LogicalNotEqual;
    Shl shl Nop ShiftLeftLogical ShiftLeftLogical Nop;
    Shr shr Nop ShiftRightArithmetic ShiftRightLogical Nop;
}

impl<E: Emit> std::ops::Neg for Term<'_, E> {
    type Output = Self;
    fn neg(self) -> Self {
        if self.scalar().is_float() {
            self.unary(Op::FNegate)
        } else {
            self.like(0) - self
        }
    }
}

impl<E: Emit> std::ops::Not for Term<'_, E> {
    type Output = Self;
    fn not(self) -> Self {
        if self.scalar() == Scalar::Bool {
            self.unary(Op::LogicalNot)
        } else {
            self ^ -1
        }
    }
}
