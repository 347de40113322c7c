//! Converts between arrays of components and the texels of an image.

use glisten_device::image::{Encoding, Format};
use glisten_ir::{Class, Number, Scalar};

use crate::array::number_at;
use crate::{Array, Result};

/// The format whose texels are an array's last axis, for an image whose shader sees `texel`.
pub fn format_of(scalar: Scalar, channels: usize, texel: Scalar) -> Option<Format> {
    let encoding = match (scalar.class(), texel.is_float() && scalar.bits() <= 16) {
        (Class::Float, _) => "SFLOAT",
        (Class::Signed, true) => "SNORM",
        (Class::Signed, false) => "SINT",
        (_, true) => "UNORM",
        (_, false) => "UINT",
    };
    let names: String = "RGBA"
        .get(..channels)?
        .chars()
        .map(|name| format!("{name}{}", scalar.bits()))
        .collect();
    Format::from_name(&format!("{names}_{encoding}"))
}

/// The type of an array that has the same bytes as texels of this format.
fn scalar_of(format: &Format) -> Option<Scalar> {
    let first = format.channels()[0];
    let mut channels = format.channels().iter().zip(format.components()).zip(0..);
    let is_plain = channels.all(|((channel, seen), index)| {
        Some(*channel) == seen
            && (channel.shift, channel.bits, channel.class())
                == (index * first.bits, first.bits, first.class())
    });
    Scalar::of(first.class(), first.bits).filter(|scalar| is_plain && scalar.encoding().is_none())
}

pub fn is_integer(format: &Format) -> bool {
    matches!(
        format.channels()[0].encoding,
        Encoding::Uint | Encoding::Sint
    )
}

pub fn require_writable(format: &Format) -> Result {
    if format.channel('E').is_some() {
        return Err("texels with a shared exponent can only be given as raw bytes".into());
    }
    Ok(())
}

/// Integers of 8 and 16 bits stand for 0 to 1, unless the format holds integers.
pub fn to_texels(array: Array, channels: usize, format: &Format) -> Result<Vec<u8>> {
    require_writable(format)?;
    if (scalar_of(format), format.channels().len()) == (Some(array.scalar), channels) {
        return Ok(array.bytes);
    }
    let scalar = array.scalar;
    let width = array.scalar.bytes() as usize;
    let is_normalized = scalar.is_integer() && scalar.bits() <= 16 && !is_integer(format);
    let is_wide_for_normalized = scalar.is_integer()
        && !is_normalized
        && matches!(
            format.channels()[0].encoding,
            Encoding::Unorm | Encoding::Snorm | Encoding::Srgb
        );
    let unit = if is_normalized {
        (scalar.mask() >> u32::from(scalar.is_signed())) as f64
    } else {
        1.0
    };
    let component = |pixel: &[u8], index: usize| {
        pixel
            .chunks(width)
            .nth(index)
            .map_or(f64::from(index == 3), |bytes| {
                number_at(scalar, bytes).as_f64() / unit
            })
    };
    let mut texels = Vec::new();
    for pixel in array.bytes.chunks(channels * width) {
        let components = [0, 1, 2, 3].map(|index| component(pixel, index));
        if is_wide_for_normalized
            && let Some(value) = components.iter().find(|value| value.abs() > 1.0)
        {
            return Err(format!(
                "the image's format holds 0 to 1, not {value}; give floats, or convert with .astype('uint8')"
            ));
        }
        let texel = format.encode(components);
        if is_integer(format) {
            for (given, held) in components.into_iter().zip(format.decode(&texel)) {
                if held.is_some_and(|held| held != given) {
                    return Err(format!("the image's format cannot hold the value {given}"));
                }
            }
        }
        texels.extend(texel);
    }
    Ok(texels)
}

/// An array with one more axis than `shape` if the format has several channels. Its type is the channels'
/// own if they have one, and else `f32`.
pub fn to_array(texels: &[u8], format: &Format, mut shape: Vec<usize>) -> Array {
    let channels = format.components().iter().flatten().count();
    if channels > 1 {
        shape.push(channels);
    }
    if let Some(scalar) = scalar_of(format) {
        return Array {
            scalar,
            shape,
            bytes: texels.to_vec(),
        };
    }
    let values = texels
        .chunks(format.bytes() as usize)
        .flat_map(|texel| format.decode(texel).into_iter().flatten());
    Array::from_numbers(
        Scalar::F32,
        shape,
        values.map(|value| Number::float(Scalar::F32, value)),
    )
}

/// Rows of gray, RGB or RGBA pixels, to look at. Values are clamped: floats to 0 to 1, and integers to 0 to 255.
pub fn to_picture(texels: &[u8], format: &Format, width: usize) -> Array {
    picture_of(Scalar::U8, texels, format, width)
}

/// The same in 16 bits, where 8 would lose a normalized or integer value, or floats that are all steps of 16 bits.
pub fn to_full_picture(texels: &[u8], format: &Format, width: usize) -> Result<Array> {
    let first = format.channels()[0];
    let mut is_deep = (9..=16).contains(&first.bits) && first.encoding != Encoding::Float;
    if is_integer(format) {
        for texel in texels.chunks(format.bytes() as usize) {
            for value in format.decode(texel).into_iter().flatten() {
                if !(0.0..=f64::from(u16::MAX)).contains(&value) {
                    return Err(format!(
                        "a PNG file cannot hold the value {value}; save a .npy file"
                    ));
                }
                is_deep |= value > f64::from(u8::MAX);
            }
        }
    }
    if first.encoding == Encoding::Float {
        is_deep = are_steps(u16::MAX, texels, format) && !are_steps(u8::MAX.into(), texels, format);
    }
    let scalar = if is_deep { Scalar::U16 } else { Scalar::U8 };
    Ok(picture_of(scalar, texels, format, width))
}

/// Whether every value is one that a picture with this greatest value would have given.
fn are_steps(greatest: u16, texels: &[u8], format: &Format) -> bool {
    let unit = f64::from(greatest);
    let texels = texels.chunks(format.bytes() as usize);
    let mut values = texels.flat_map(|texel| format.decode(texel).into_iter().flatten());
    values.all(|value| ((value.clamp(0.0, 1.0) * unit).round() / unit) as f32 == value as f32)
}

/// Refuses a picture of 16 bits for a format of 8 that nobody asked for.
pub fn check_depth(picture: &Array, format: &Format) -> Result {
    if picture.scalar.bits() > format.channels()[0].bits {
        return Err("the picture has 16 bits, but the buffer holds 8; declare floats, or round it with --image NAME=rgba8".into());
    }
    Ok(())
}

fn picture_of(scalar: Scalar, texels: &[u8], format: &Format, width: usize) -> Array {
    let channels = format
        .components()
        .iter()
        .rposition(Option::is_some)
        .map_or(1, |last| [1, 3, 3, 4][last]);
    let height = texels.len() / format.bytes() as usize / width.max(1);
    let shape = vec![height, width, channels];
    let greatest = scalar.mask() as f64;
    let texels = &texels[..height * width * format.bytes() as usize];
    if (scalar_of(format), format.channels().len()) == (Some(scalar), channels) {
        return Array {
            scalar,
            shape,
            bytes: texels.to_vec(),
        };
    }
    let unit = if is_integer(format) { 1.0 } else { greatest };
    let values = texels
        .chunks(format.bytes() as usize)
        .flat_map(|texel| format.decode(texel).into_iter().take(channels));
    let numbers = values.map(|value| {
        Number::new(
            scalar,
            (value.unwrap_or(0.0) * unit).clamp(0.0, greatest).round() as u64,
        )
    });
    Array::from_numbers(scalar, shape, numbers)
}

/// The same rows from the last to the first.
pub fn flipped(bytes: &[u8], rows: usize) -> Vec<u8> {
    bytes
        .chunks((bytes.len() / rows.max(1)).max(1))
        .rev()
        .collect::<Vec<_>>()
        .concat()
}
