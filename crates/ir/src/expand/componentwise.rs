//! Ops that work on each component alone.

use std::f64::consts::PI;

use glisten_grammar::Op;

use super::{Emit, Term};
use crate::{Scalar, ops};

pub(super) fn expand<'a, E: Emit>(
    op: Op,
    result: Scalar,
    args: &[Term<'a, E>],
) -> Option<Term<'a, E>> {
    if ops::row(op).eval.is_some() {
        return (args.len() <= 3).then(|| args[0].apply(op, result, &args[1..]));
    }
    let term = match *args {
        [x] => unary(op, result, x)?,
        [a, b] => binary(op, a, b)?,
        [a, b, c] => ternary(op, a, b, c)?,
        [base, insert, offset, count] if op == Op::BitFieldInsert => {
            let offset = offset.convert(base.scalar().unsigned());
            let base = base.as_unsigned();
            let mask = low_bits(base, count) << offset;
            base & !mask | (insert.as_unsigned() << offset) & mask
        }
        _ => return None,
    };
    Some(term.bitcast(result))
}

fn unary<E: Emit>(op: Op, result: Scalar, x: Term<'_, E>) -> Option<Term<'_, E>> {
    Some(match op {
        Op::SNegate => -x,
        Op::Not => !x,
        Op::SSign => x.as_signed().clamp(-1, 1),
        Op::FSign => x.gt(0).select(x.like(1), x.lt(0).select(x.like(-1), x)),
        Op::IsNan => x.differs(x),
        Op::IsInf => x.abs().equals(f64::INFINITY),
        Op::Round => x.unary(Op::RoundEven),
        Op::Fract => x - x.floor(),
        Op::Radians => x * (PI / 180.0),
        Op::Degrees => x * (180.0 / PI),
        Op::FindILsb => (x & -x).apply(Op::FindUMsb, result, &[]),
        Op::FindSMsb => {
            (x ^ x.as_signed() >> i64::from(x.scalar().bits() - 1)).apply(Op::FindUMsb, result, &[])
        }
        Op::QuantizeToF16 => {
            let rounded = x.convert(Scalar::F16).convert(result);
            rounded
                .abs()
                .lt(2f64.powi(-14))
                .select(x.like(0).copy_sign(x), rounded)
        }
        _ => return None,
    })
}

fn binary<'a, E: Emit>(op: Op, a: Term<'a, E>, b: Term<'a, E>) -> Option<Term<'a, E>> {
    let swapped = |op| b.apply(op, Scalar::Bool, &[a]);
    Some(match op {
        Op::SMod => {
            let remainder = a.as_signed() % b;
            (remainder.differs(0) & (remainder ^ b).lt(0)).select(remainder + b, remainder)
        }
        Op::FRem => a - b * (a / b).unary(Op::Trunc),
        Op::FMod => a - b * (a / b).floor(),
        Op::LogicalEqual => a.equals(b),
        Op::UGreaterThan => swapped(Op::ULessThan),
        Op::UGreaterThanEqual => swapped(Op::ULessThanEqual),
        Op::SGreaterThan => swapped(Op::SLessThan),
        Op::SGreaterThanEqual => swapped(Op::SLessThanEqual),
        Op::FOrdGreaterThan => b.lt(a),
        Op::FOrdGreaterThanEqual => b.le(a),
        Op::FOrdNotEqual => a.lt(b) | b.lt(a),
        Op::FUnordEqual => !(a.lt(b) | b.lt(a)),
        Op::FUnordLessThan => !b.le(a),
        Op::FUnordLessThanEqual => !b.lt(a),
        Op::FUnordGreaterThan => !a.le(b),
        Op::FUnordGreaterThanEqual => !a.lt(b),
        Op::NMin => a.differs(a).select(b, a.min(b)),
        Op::NMax => a.differs(a).select(b, a.max(b)),
        Op::Step => b.lt(a).select(b.like(0), 1),
        Op::VectorTimesScalar | Op::MatrixTimesScalar => a * b,
        Op::Ldexp => super::bits::scale(a, b.as_signed()),
        _ => return None,
    })
}

fn ternary<'a, E: Emit>(
    op: Op,
    a: Term<'a, E>,
    b: Term<'a, E>,
    c: Term<'a, E>,
) -> Option<Term<'a, E>> {
    let a = match op {
        Op::UClamp | Op::UMin3AMD | Op::UMax3AMD | Op::UMid3AMD | Op::BitFieldUExtract => {
            a.as_unsigned()
        }
        Op::SClamp | Op::SMin3AMD | Op::SMax3AMD | Op::SMid3AMD | Op::BitFieldSExtract => {
            a.as_signed()
        }
        _ => a,
    };
    Some(match op {
        Op::FClamp | Op::UClamp | Op::SClamp => a.clamp(b, c),
        Op::NClamp => binary(Op::NMin, binary(Op::NMax, a, b)?, c)?,
        Op::FMin3AMD | Op::UMin3AMD | Op::SMin3AMD => a.min(b).min(c),
        Op::FMax3AMD | Op::UMax3AMD | Op::SMax3AMD => a.max(b).max(c),
        Op::FMid3AMD | Op::UMid3AMD | Op::SMid3AMD => a.min(b).max(a.max(b).min(c)),
        Op::FMix => a * (c.like(1) - c) + b * c,
        Op::FmaKHR => a.fma(b, c),
        Op::SmoothStep => {
            let t = ((c - a) / (b - a)).clamp(0, 1);
            t * t * (t.like(3) - t * 2)
        }
        Op::BitFieldUExtract => a >> b.convert(a.scalar()) & low_bits(a, c),
        Op::BitFieldSExtract => {
            let spare = a.like(i64::from(a.scalar().bits())) - c.convert(a.scalar());
            c.differs(0)
                .select(a << (spare - b.convert(a.scalar())) >> spare, 0)
        }
        _ => return None,
    })
}

/// A mask of `count` bits, of the type of `like`; `count` may be the full width.
fn low_bits<'a, E: Emit>(like: Term<'a, E>, count: Term<'a, E>) -> Term<'a, E> {
    let count = count.convert(like.scalar());
    count
        .lt(i64::from(like.scalar().bits()))
        .select((like.like(1) << count) - 1, -1)
}
