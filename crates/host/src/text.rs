//! Values in memory as text, by their declared types.

use glisten_ir::layout::Placed;
use glisten_ir::*;

use crate::Result;
use crate::array::number_at;
use crate::block::for_each_scalar;

/// Reads a value of a type: `true`, an integer in its range, its bits in hexadecimal, or a float.
pub fn parse_number(scalar: Scalar, text: &str) -> Option<Number> {
    match (scalar.class(), text) {
        // A block holds a `bool` as a `uint`.
        (Class::Bool | Class::Unsigned, "true" | "1" | "false" | "0") => {
            Some(Number::new(scalar, matches!(text, "true" | "1").into()))
        }
        (Class::Bool, _) => None,
        (Class::Float, _) => text.parse().ok().map(|value| Number::float(scalar, value)),
        _ => {
            if let Some(digits) = text.strip_prefix("0x") {
                let bits = u64::from_str_radix(digits, 16).ok()?;
                return (bits <= scalar.mask()).then(|| Number::new(scalar, bits));
            }
            let value: i128 = text.parse().ok()?;
            let least = if scalar.is_signed() {
                -(1 << (scalar.bits() - 1))
            } else {
                0
            };
            let fits = (least..=least + i128::from(scalar.mask())).contains(&value);
            fits.then(|| Number::new(scalar, value as u64))
        }
    }
}

/// Writes the scalars of a value, which are separated by commas.
pub fn parse_into(module: &Module, placed: Placed, values: &str, bytes: &mut [u8]) -> Result {
    let mut places = Vec::new();
    for_each_scalar(module, placed, 0, &mut |scalar, offset| {
        places.push((scalar, offset))
    });
    for ((scalar, offset), text) in places.into_iter().zip(values.split(',').map(str::trim)) {
        let number = parse_number(scalar, text)
            .ok_or_else(|| format!("`{text}` is no value of type {}", scalar.name()))?;
        let length = scalar.bytes() as usize;
        bytes[offset..][..length].copy_from_slice(&number.bits.to_le_bytes()[..length]);
    }
    Ok(())
}

/// `name = value` for each member of a struct.
pub fn members(module: &Module, placed: Placed, bytes: &[u8]) -> Vec<String> {
    let declared = module
        .types
        .as_struct(placed.ty)
        .map_or(&[][..], |definition| &definition.members);
    let member = |(index, (member, (part, offset))): (usize, (&Member, (Placed, u64)))| {
        let name = member
            .name
            .map_or(format!("_{index}"), |name| module.names[name].into());
        format!(
            "{name} = {}",
            value(
                module,
                part,
                bytes.get(offset as usize..).unwrap_or_default()
            )
        )
    };
    declared
        .iter()
        .zip(placed.members(module))
        .enumerate()
        .map(member)
        .collect()
}

/// A run-time array has as many elements as `bytes` holds.
pub fn value(module: &Module, placed: Placed, bytes: &[u8]) -> String {
    if module.types.as_struct(placed.ty).is_some() {
        return format!("{{ {} }}", members(module, placed, bytes).join(", "));
    }
    let Some((element, stride)) = placed.elements(module) else {
        return number_at(placed.ty.as_scalar().unwrap_or(Scalar::U64), bytes).to_string();
    };
    let size = element.layout(module).size as usize;
    let count = module
        .part_count(placed.ty)
        .map_or(usize::MAX, |count| count as usize);
    let starts = (0..bytes.len())
        .step_by(stride.max(1) as usize)
        .take(count)
        .filter(|start| start + size <= bytes.len());
    let items = starts
        .map(|start| value(module, element, &bytes[start..]))
        .collect::<Vec<_>>()
        .join(", ");
    if placed.ty.shape().is_some() {
        format!("({items})")
    } else {
        format!("[{items}]")
    }
}

/// Each row of texels as an array of what a shader would read, but for sRGB, which stays as it is stored.
pub fn rows(texels: &[u8], image: &glisten_device::image::ImageInfo) -> Vec<String> {
    let format = &image.format;
    let size = image.format.bytes() as usize;
    let spell = |value: f64| {
        if crate::pixels::is_integer(format) {
            value.to_string()
        } else {
            format!("{:?}", value as f32)
        }
    };
    let texel = |bytes: &[u8]| match &format
        .decode(bytes)
        .into_iter()
        .flatten()
        .map(spell)
        .collect::<Vec<_>>()[..]
    {
        [only] => only.clone(),
        several => format!("({})", several.join(", ")),
    };
    let row = |bytes: &[u8]| {
        format!(
            "[{}]",
            bytes.chunks(size).map(texel).collect::<Vec<_>>().join(", ")
        )
    };
    texels
        .chunks(size * (image.extent[0] * image.samples) as usize)
        .map(row)
        .collect()
}
