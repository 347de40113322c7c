//! The ops on 64 bits that vector units lack, in terms of those that they have.

use glisten_ir::{Number, Op, Scalar, ops};

use super::pointer::{halves, joined};
use super::scalars::Word;

const TWO_TO_32: f64 = 4_294_967_296.0;
/// From here on, the last place of a double counts ones.
const TWO_TO_52: f64 = 4_503_599_627_370_496.0;
/// Adding this to a small whole number leaves it in the lower word, in two's complement.
const ROUNDER: f64 = 6_755_399_441_055_744.0;

/// `None` for an op that is primitive.
pub fn spell<'a, 'm>(op: Op, result: Scalar, args: &[Word<'a, 'm>]) -> Option<Word<'a, 'm>> {
    let x = args[0];
    let y = args[args.len() - 1];
    if x.scalar().bits() != 64 && result.bits() != 64 {
        return None;
    }
    let unsigned = |word: Word<'a, 'm>| word.as_unsigned();
    Some(match op {
        Op::SAbs => with_sign(x, sign_of(x)),
        ops::UMUL_HIGH => multiply_high(unsigned(x), unsigned(y)),
        ops::SMUL_HIGH => {
            let [x, y] = [x, y].map(unsigned);
            multiply_high(x, y) - (sign_of(x) & y) - (sign_of(y) & x)
        }
        Op::UDiv => divide(unsigned(x), unsigned(y)),
        Op::UMod => match known(y) {
            Some(divisor) if divisor.is_power_of_two() => x & (divisor - 1) as i64,
            _ => unsigned(x) - divide(unsigned(x), unsigned(y)) * y,
        },
        Op::SDiv => divide_signed(x, y),
        Op::SRem => unsigned(x) - divide_signed(x, y) * y,
        Op::ConvertUToF if x.scalar().bits() == 32 => return None,
        Op::ConvertUToF => to_float(unsigned(x), result),
        Op::ConvertSToF if x.scalar().bits() == 32 => signed_to_double(x),
        Op::ConvertSToF => {
            let magnitude = to_float(with_sign(x, sign_of(x)), result);
            x.as_signed().lt(0).select(-magnitude, magnitude)
        }
        Op::ConvertFToU | Op::ConvertFToS => to_integer(x.convert(Scalar::F64), op, result.bits()),
        _ => return None,
    })
}

fn known(word: Word) -> Option<u64> {
    let number: Number = word.emit.module().as_number(word.part.value)?;
    Some(number.bits)
}

/// All ones or all zeros.
fn sign_of<'a, 'm>(x: Word<'a, 'm>) -> Word<'a, 'm> {
    -(x.as_unsigned() >> 63)
}

fn with_sign<'a, 'm>(x: Word<'a, 'm>, sign: Word<'a, 'm>) -> Word<'a, 'm> {
    (x.as_unsigned() ^ sign) - sign
}

fn multiply_high<'a, 'm>(x: Word<'a, 'm>, y: Word<'a, 'm>) -> Word<'a, 'm> {
    let pieces = |word| halves(word).map(|half| half.convert(Scalar::U64));
    let [[x0, x1], [y0, y1]] = [x, y].map(pieces);
    let first = x1 * y0 + ((x0 * y0) >> 32);
    let second = x0 * y1 + (first & 0xffff_ffff);
    x1 * y1 + (first >> 32) + (second >> 32)
}

fn divide<'a, 'm>(x: Word<'a, 'm>, y: Word<'a, 'm>) -> Word<'a, 'm> {
    match known(y) {
        Some(0) => x.like(-1),
        Some(divisor) if divisor.is_power_of_two() => x >> i64::from(divisor.ilog2()),
        // Granlund and Montgomery, "Division by invariant integers using multiplication", figure 4.1.
        Some(divisor) => {
            let shift = divisor.ilog2();
            let divisor = u128::from(divisor);
            let magic = (((2 << shift) - divisor) << 64) / divisor + 1;
            let high = multiply_high(x, x.like(magic as i64));
            (((x - high) >> 1) + high) >> i64::from(shift)
        }
        // An estimate in doubles that errs on the low side gets 48 bits right. A second leaves at most one to add.
        None => {
            let divisor = to_float(y, Scalar::F64);
            let inverse = divisor.like(1.0 - 2f64.powi(-50)) / divisor;
            let estimate = |x, factor| {
                let whole = (to_float(x, Scalar::F64) * factor).floor();
                (whole + TWO_TO_52).as_unsigned()
            };
            let first = estimate(x, inverse * 2f64.powi(-16)) << 16;
            let rest = x - first * y;
            let second = estimate(rest, inverse)
                .convert(Scalar::U32)
                .convert(Scalar::U64);
            let third = (rest - second * y).ge(y).convert(Scalar::U64);
            y.equals(0).select(x.like(-1), first + second + third)
        }
    }
}

fn divide_signed<'a, 'm>(x: Word<'a, 'm>, y: Word<'a, 'm>) -> Word<'a, 'm> {
    let [x_sign, y_sign] = [x, y].map(sign_of);
    let quotient = divide(with_sign(x, x_sign), with_sign(y, y_sign));
    y.equals(0)
        .select(quotient, with_sign(quotient, x_sign ^ y_sign))
}

fn signed_to_double<'a, 'm>(x: Word<'a, 'm>) -> Word<'a, 'm> {
    (x.as_unsigned() ^ 1 << 31).convert(Scalar::F64) - TWO_TO_32 / 2.0
}

/// From a `u64`, rounded once.
fn to_float<'a, 'm>(x: Word<'a, 'm>, result: Scalar) -> Word<'a, 'm> {
    // For a float, the bits that a double has no room for matter only in whether any is set.
    let x = match result {
        Scalar::F32 => x
            .lt(1 << 53)
            .select(x, (x | ((x & 0x7ff) + 0x7ff)) & !0x7ff),
        _ => x,
    };
    // Each word becomes the low bits of a double whose exponent gives it its weight.
    let biased =
        |word: Word<'a, 'm>, bias: f64| (word | bias.to_bits() as i64).bitcast(Scalar::F64);
    let upper_bias = TWO_TO_52 * TWO_TO_32;
    let upper = biased(x >> 32, upper_bias) - (upper_bias + TWO_TO_52);
    (upper + biased(x & 0xffff_ffff, TWO_TO_52)).convert(result)
}

fn lower_word<'a, 'm>(whole: Word<'a, 'm>) -> Word<'a, 'm> {
    (whole + ROUNDER).as_unsigned().convert(Scalar::U32)
}

/// For a whole number from -2⁶³ to below 2⁶⁴.
fn whole_to_unsigned<'a, 'm>(whole: Word<'a, 'm>) -> Word<'a, 'm> {
    let upper = (whole * TWO_TO_32.recip()).floor();
    joined([upper.fma(-TWO_TO_32, whole), upper].map(lower_word))
}

/// Saturates, and gives zero for a NaN.
fn to_integer<'a, 'm>(x: Word<'a, 'm>, op: Op, bits: u32) -> Word<'a, 'm> {
    let digits = bits - u32::from(op == Op::ConvertFToS);
    let limit = 2f64.powi(digits as i32);
    let whole = match op {
        Op::ConvertFToS => x.equals(x).select(x, 0).max(-limit),
        _ => x.like(0).max(x),
    };
    let whole = whole.unary(Op::Trunc);
    if bits == 32 {
        return lower_word(whole.min(limit - 1.0));
    }
    let converted = whole_to_unsigned(whole);
    whole
        .lt(limit)
        .select(converted, (u64::MAX >> (64 - digits)) as i64)
}
