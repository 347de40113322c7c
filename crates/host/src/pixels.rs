//! Converts between arrays of components and the texels of an image, and makes its smaller levels.

use glisten_exec::image::{Encoding, Format, Image};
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

fn require_writable(format: &Format) -> Result {
    format.channel('E').map_or(Ok(()), |_| {
        Err("texels with a shared exponent can only be given as raw bytes".into())
    })
}

/// Integers of 8 and 16 bits stand for 0 to 1, unless the format holds integers.
pub fn to_texels(array: &Array, channels: usize, format: &Format) -> Result<Vec<u8>> {
    require_writable(format)?;
    if (scalar_of(format), format.channels().len()) == (Some(array.scalar), channels) {
        return Ok(array.bytes.clone());
    }
    let scalar = array.scalar;
    let width = array.scalar.bytes() as usize;
    let is_normalized = scalar.is_integer() && scalar.bits() <= 16 && !is_integer(format);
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
    Ok(array
        .bytes
        .chunks(channels * width)
        .flat_map(|pixel| format.encode([0, 1, 2, 3].map(|index| component(pixel, index))))
        .collect())
}

/// An array with one more axis than `shape` if the format has several channels. Its type is the channels'
/// own if they have one, and else `f32`.
pub fn to_array(texels: &[u8], format: &Format, mut shape: Vec<usize>) -> Array {
    let channels = format.components().iter().flatten().count();
    shape.extend(Some(channels).filter(|&channels| channels > 1));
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

/// Rows of gray, RGB or RGBA pixels. Values are clamped: floats to 0 to 1, and integers to 0 to 255.
pub fn to_picture(texels: &[u8], format: &Format, width: usize) -> Array {
    let channels = format
        .components()
        .iter()
        .rposition(Option::is_some)
        .map_or(1, |last| [1, 3, 3, 4][last]);
    let first = format.channels()[0];
    let height = texels.len() / format.bytes() as usize / width.max(1);
    let scalar = if (first.bits, first.encoding) == (16, Encoding::Unorm) {
        Scalar::U16
    } else {
        Scalar::U8
    };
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

/// Appends the levels after the first. Each texel is the mean of the stored values that it covers.
pub fn add_levels(image: &Image, texels: &mut Vec<u8>) -> Result {
    let format = &image.format;
    let size = image.format.bytes() as usize;
    for level in 1..image.levels {
        require_writable(format)?;
        let [above, extent] =
            [level - 1, level].map(|level| image.level_extent(level).map(|length| length as usize));
        let start = image.level_start(level - 1) as usize;
        let count = (image.level_start(level + 1) - image.level_start(level)) as usize;
        for index in 0..count {
            let [x, y, z, layer] = [
                index % extent[0],
                index / extent[0] % extent[1],
                index / extent[0] / extent[1] % extent[2],
                index / extent.iter().product::<usize>(),
            ];
            let mut mean = [0.0; 4];
            for corner in 0..8 {
                let at = |axis: usize, position: usize| {
                    (2 * position + (corner >> axis & 1)).min(above[axis] - 1)
                };
                let source = start
                    + ((layer * above[2] + at(2, z)) * above[1] + at(1, y)) * above[0]
                    + at(0, x);
                for (sum, value) in mean.iter_mut().zip(format.decode(&texels[source * size..])) {
                    *sum += value.unwrap_or(0.0) / 8.0;
                }
            }
            texels.extend(format.encode(mean));
        }
    }
    Ok(())
}
