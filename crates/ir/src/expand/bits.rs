//! Ops that pack, split or regroup the bits of their operands.

use glisten_grammar::Op;
use smallvec::smallvec;

use super::{Emit, Term, Terms};
use crate::{Class, Scalar, Shape};

pub(super) fn expand<'a, E: Emit>(
    op: Op,
    result: Shape,
    args: &[Terms<'a, E>],
) -> Option<Terms<'a, E>> {
    if let Some(packed) = packed_scalar(op) {
        return normalized(result, packed, args.first()?);
    }
    Some(match (op, args) {
        (Op::Bitcast | Op::PackDouble2x32 | Op::UnpackDouble2x32, [v]) => {
            regroup(v, result.scalar)?
        }
        (Op::VectorExtractDynamic, [v, index]) => {
            let others = (1..).zip(&v[1..]);
            smallvec![others.fold(v[0], |chosen, (at, &x)| {
                index[0].equals(at).select(x, chosen)
            })]
        }
        (Op::VectorInsertDynamic, [v, new, index]) => (0..)
            .zip(v)
            .map(|(at, &old)| index[0].equals(at).select(new[0], old))
            .collect(),
        (Op::IAddCarry, [a, b]) => pairs(a, b, |a, b| {
            (a + b, (a + b).as_unsigned().lt(a).convert(a.scalar()))
        }),
        (Op::ISubBorrow, [a, b]) => pairs(a, b, |a, b| {
            (a - b, a.as_unsigned().lt(b).convert(a.scalar()))
        }),
        (Op::UMulExtended, [a, b]) => pairs(a, b, |a, b| (a * b, a.as_unsigned().mul_high(b))),
        (Op::SMulExtended, [a, b]) => pairs(a, b, |a, b| (a * b, a.as_signed().mul_high(b))),
        (Op::ModfStruct, [v]) => pairs(v, v, |x, _| {
            let whole = x.unary(Op::Trunc);
            (x.differs(whole).select(x - whole, 0).copy_sign(x), whole)
        }),
        (Op::FrexpStruct, [v]) => pairs(v, v, |x, _| split_exponent(x)),
        (Op::SDot | Op::UDot | Op::SUDot, [a, b]) => {
            smallvec![integer_dot(op, result.scalar, a, b)?]
        }
        (Op::SDotAccSat | Op::UDotAccSat | Op::SUDotAccSat, [a, b, sum]) => {
            smallvec![integer_dot(op, result.scalar, a, b)?.saturating_add(sum[0])]
        }
        _ => return None,
    })
}

/// The type in which a pack or unpack op stores each float.
fn packed_scalar(op: Op) -> Option<Scalar> {
    Some(match op {
        Op::PackSnorm4x8 | Op::UnpackSnorm4x8 => Scalar::I8,
        Op::PackUnorm4x8 | Op::UnpackUnorm4x8 => Scalar::U8,
        Op::PackSnorm2x16 | Op::UnpackSnorm2x16 => Scalar::I16,
        Op::PackUnorm2x16 | Op::UnpackUnorm2x16 => Scalar::U16,
        Op::PackHalf2x16 | Op::UnpackHalf2x16 => Scalar::F16,
        _ => return None,
    })
}

fn normalized<'a, E: Emit>(
    result: Shape,
    packed: Scalar,
    v: &[Term<'a, E>],
) -> Option<Terms<'a, E>> {
    let (low, scale) = if packed.is_signed() {
        (-1, packed.mask() as i64 >> 1)
    } else {
        (0, packed.mask() as i64)
    };
    if result.scalar.is_float() {
        let unpack = |x: Term<'a, E>| match packed.class() {
            Class::Float => x,
            Class::Signed => (x / scale).max(low),
            _ => x / scale,
        };
        return Some(
            regroup(v, packed)?
                .iter()
                .map(|x| unpack(x.convert(result.scalar)))
                .collect(),
        );
    }
    let pack = |&x: &Term<'a, E>| match packed {
        Scalar::F16 => x.convert(packed),
        _ => (x.clamp(low, 1) * scale)
            .unary(Op::RoundEven)
            .convert(Scalar::I32)
            .convert(packed),
    };
    regroup(&v.iter().map(pack).collect::<Terms<E>>(), result.scalar)
}

/// The same bits as scalars of another type, lowest first.
fn regroup<'a, E: Emit>(v: &[Term<'a, E>], to: Scalar) -> Option<Terms<'a, E>> {
    let from_bits = v[0].scalar().bits();
    let to_bits = to.bits();
    let word = to.unsigned();
    if from_bits.min(to_bits) == 1 {
        None
    } else if from_bits == to_bits {
        Some(v.iter().map(|x| x.bitcast(to)).collect())
    } else if from_bits > to_bits {
        let piece = |x: Term<'a, E>, at: u32| {
            (x.as_unsigned() >> i64::from(at * to_bits))
                .convert(word)
                .bitcast(to)
        };
        Some(
            v.iter()
                .flat_map(|&x| (0..from_bits / to_bits).map(move |at| piece(x, at)))
                .collect(),
        )
    } else {
        let join = |pieces: &[Term<'a, E>]| {
            let placed = (0..)
                .zip(pieces)
                .map(|(at, x)| x.as_unsigned().convert(word) << i64::from(at * from_bits));
            placed.reduce(|a, b| a | b).map(|joined| joined.bitcast(to))
        };
        v.chunks((to_bits / from_bits) as usize).map(join).collect()
    }
}

/// The first result for every component, then the second.
fn pairs<'a, E: Emit>(
    a: &[Term<'a, E>],
    b: &[Term<'a, E>],
    both: impl Fn(Term<'a, E>, Term<'a, E>) -> (Term<'a, E>, Term<'a, E>),
) -> Terms<'a, E> {
    let (mut first, second): (Terms<E>, Terms<E>) =
        a.iter().zip(b).map(|(&a, &b)| both(a, b)).unzip();
    first.extend(second);
    first
}

/// The float type that exponents are worked on in, its mantissa bits and its bias.
fn exponent_format(scalar: Scalar) -> (Scalar, i64, i64) {
    if scalar == Scalar::F64 {
        (Scalar::F64, 52, 1023)
    } else {
        (Scalar::F32, 23, 127)
    }
}

/// `x * 2^exponent`, in three steps so that every factor is a normal number.
pub(super) fn scale<'a, E: Emit>(x: Term<'a, E>, exponent: Term<'a, E>) -> Term<'a, E> {
    let (float, mantissa, bias) = exponent_format(x.scalar());
    let wide = if exponent.scalar().bits() < 32 {
        exponent.convert(Scalar::I32)
    } else {
        exponent
    };
    let exponent = wide.clamp(-3 * (bias - 1), 3 * bias).convert(Scalar::I32);
    // The largest step goes last, so that only it can round into the subnormal range.
    let last = exponent.clamp(1 - bias, bias);
    let middle = (exponent - last).clamp(1 - bias, bias);
    let power =
        |step: Term<'a, E>| ((step + bias).convert(float.unsigned()) << mantissa).bitcast(float);
    (x.convert(float) * power(exponent - last - middle) * power(middle) * power(last))
        .convert(x.scalar())
}

fn split_exponent<E: Emit>(x: Term<'_, E>) -> (Term<'_, E>, Term<'_, E>) {
    let (float, mantissa, bias) = exponent_format(x.scalar());
    let wide = x.convert(float);
    let subnormal = wide.abs().lt(2f64.powi(1 - bias as i32));
    let bits = subnormal.select(wide * 2f64.powi(64), wide).as_unsigned();
    let field = (2 * bias + 1) << mantissa;
    let exponent = ((bits & field) >> mantissa).convert(Scalar::I32) - (bias - 1);
    let significand = (bits & !field | (bias - 1) << mantissa)
        .bitcast(float)
        .convert(x.scalar());
    let ordinary = wide.differs(0) & wide.abs().lt(f64::INFINITY);
    (
        ordinary.select(significand, x),
        ordinary.select(subnormal.select(exponent - 64, exponent), 0),
    )
}

fn integer_dot<'a, E: Emit>(
    op: Op,
    result: Scalar,
    a: &[Term<'a, E>],
    b: &[Term<'a, E>],
) -> Option<Term<'a, E>> {
    let signed = [
        !matches!(op, Op::UDot | Op::UDotAccSat),
        matches!(op, Op::SDot | Op::SDotAccSat),
    ];
    let sum = if signed[0] {
        Scalar::of(Class::Signed, result.bits())?
    } else {
        result.unsigned()
    };
    let widen = |v: &[Term<'a, E>], signed: bool| {
        let components = if v.len() == 1 {
            regroup(v, Scalar::U8)?
        } else {
            v.into()
        };
        let typed = components.into_iter().map(|x| {
            if signed {
                x.as_signed()
            } else {
                x.as_unsigned()
            }
        });
        Some(typed.map(|x| x.convert(sum)).collect::<Terms<E>>())
    };
    Some(super::linear::dot(
        &widen(a, signed[0])?,
        &widen(b, signed[1])?,
    ))
}
