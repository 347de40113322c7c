//! Literal numbers. Infinities and NaNs are hexadecimal floats with the exponent after the greatest.

use glisten_ir::{Number, Scalar};

/// The bits of the fraction, and the bias of the exponent.
fn float_layout(scalar: Scalar) -> (u32, i32) {
    let fraction = match scalar {
        Scalar::F64 => 52,
        Scalar::F32 => 23,
        Scalar::F16 => 10,
        Scalar::BF16 => 7,
        Scalar::E4M3 | Scalar::E2M3 => 3,
        Scalar::E2M1 => 1,
        _ => 2,
    };
    (fraction, (1 << (scalar.bits() - fraction - 2)) - 1)
}

pub(super) fn parse(scalar: Scalar, text: &str) -> Option<Number> {
    let negative = text.starts_with('-');
    let digits = text.strip_prefix(['-', '+']).unwrap_or(text);
    let hexadecimal = digits.strip_prefix("0x").or(digits.strip_prefix("0X"));
    if scalar.is_float() {
        let magnitude = match (hexadecimal, scalar) {
            (Some(digits), _) => hexadecimal_float(scalar, digits)?,
            (_, Scalar::F32) => digits
                .parse::<f32>()
                .ok()
                .filter(|x| x.is_finite())?
                .to_bits()
                .into(),
            _ => Number::float(scalar, digits.parse().ok().filter(|x: &f64| x.is_finite())?).bits,
        };
        return Some(Number::new(
            scalar,
            magnitude | u64::from(negative) << (scalar.bits() - 1),
        ));
    }
    let magnitude = match hexadecimal {
        Some(digits) => u64::from_str_radix(digits, 16),
        None => u64::from_str_radix(digits, if digits.starts_with('0') { 8 } else { 10 }),
    };
    let value = i128::from(magnitude.ok()?) * if negative { -1 } else { 1 };
    let number = Number::new(scalar, value as u64);
    let is_bits = hexadecimal.is_some() && i128::from(number.bits) == value;
    (is_bits || number.as_i128() == value).then_some(number)
}

/// The bits of a positive float, rounded toward zero.
fn hexadecimal_float(scalar: Scalar, text: &str) -> Option<u64> {
    let (digits, exponent) = text.split_once(['p', 'P'])?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let significand = u128::from_str_radix(&format!("{whole}{fraction}"), 16).ok()?;
    let Some(top) = significand.checked_ilog2() else {
        return Some(0);
    };
    let (width, bias) = float_layout(scalar);
    let biased = i64::from(exponent.parse::<i32>().ok()?) - 4 * fraction.len() as i64
        + i64::from(top)
        + i64::from(bias);
    let dropped = i64::from(127 - width) + (1 - biased).max(0);
    let kept = (significand << (127 - top))
        .checked_shr(dropped.min(128) as u32)
        .unwrap_or(0) as u64;
    (biased <= i64::from(2 * bias + 1)).then(|| (((biased - 1).max(0) as u64) << width) + kept)
}

pub(super) fn print(number: Number) -> String {
    let scalar = number.scalar;
    let value = number.as_f64();
    if !scalar.is_float() {
        return number.as_i128().to_string();
    }
    if value.is_finite() {
        let digits = if scalar == Scalar::F64 {
            format!("{value:?}")
        } else {
            format!("{:?}", value as f32)
        };
        return digits.trim_end_matches(".0").into();
    }
    let (width, bias) = float_layout(scalar);
    let sign = if number.bits >> (scalar.bits() - 1) != 0 {
        "-"
    } else {
        ""
    };
    let fraction = format!(".{:016x}", number.bits << (64 - width));
    format!(
        "{sign}0x1{}p+{}",
        fraction.trim_end_matches('0').trim_end_matches('.'),
        bias + 1
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_half_survives_printing() {
        for number in (0..=0xffff).map(|bits| Number::new(Scalar::F16, bits)) {
            assert_eq!(parse(Scalar::F16, &print(number)), Some(number));
        }
    }

    #[test]
    fn numbers_must_fit_their_types() {
        let bits = |scalar, text| parse(scalar, text).map(|number| number.bits);
        assert_eq!(
            bits(Scalar::F32, "-0x1.8p+1"),
            Some((-3f32).to_bits().into())
        );
        assert_eq!(bits(Scalar::F32, "0x1p-149"), Some(1));
        assert_eq!(bits(Scalar::F32, "0x1p+129"), None);
        assert_eq!(bits(Scalar::I8, "0xff"), bits(Scalar::I8, "-1"));
        assert_eq!(
            [bits(Scalar::I8, "128"), bits(Scalar::U32, "-1")],
            [None; 2]
        );
    }
}
