//! Makes the smaller levels of an image.

use glisten_device::image::{Encoding, Format, ImageInfo};

use crate::Result;
use crate::pixels::require_writable;

/// Appends the levels after the first. Each texel is the mean of the area that it covers in the level above:
/// where a length is odd, that takes in parts of three texels. sRGB is averaged as light.
pub fn add_levels(image: &ImageInfo, texels: &mut Vec<u8>) -> Result {
    let format = &image.format;
    let size = format.bytes() as usize;
    for level in 1..image.levels {
        require_writable(format)?;
        let above = image.level_extent(level - 1).map(|length| length as usize);
        let extent = image.level_extent(level).map(|length| length as usize);
        let [columns, rows, slices] = [0, 1, 2].map(|axis| footprints(above[axis], extent[axis]));
        let start = image.level_start(level - 1) as usize;
        let mut made = Vec::new();
        for layer in 0..image.layers as usize {
            let first = start + layer * above.iter().product::<usize>();
            let source = |[x, y, z]: [usize; 3]| {
                let index = first + (z * above[1] + y) * above[0] + x;
                to_light(format, &texels[index * size..])
            };
            for slice in &slices {
                for row in &rows {
                    for column in &columns {
                        made.extend(from_light(format, mean([column, row, slice], source)));
                    }
                }
            }
        }
        texels.extend(made);
    }
    Ok(())
}

/// Texels along one axis, each with its share of a smaller level's texel.
type Footprint = Vec<(usize, f64)>;

fn footprints(above: usize, length: usize) -> Vec<Footprint> {
    // In units of which a texel above has `length` and one below has `above`, all edges are whole.
    let footprint = |index: usize| {
        let start = index * above;
        let end = start + above;
        let share = |source: usize| {
            let overlap = end.min((source + 1) * length) - start.max(source * length);
            (source, overlap as f64 / above as f64)
        };
        (start / length..end.div_ceil(length)).map(share).collect()
    };
    (0..length).map(footprint).collect()
}

fn mean(
    [column, row, slice]: [&Footprint; 3],
    source: impl Fn([usize; 3]) -> [f64; 4],
) -> [f64; 4] {
    let mut mean = [0.0; 4];
    for &(z, depth) in slice {
        for &(y, height) in row {
            for &(x, width) in column {
                for (sum, value) in mean.iter_mut().zip(source([x, y, z])) {
                    *sum += value * width * height * depth;
                }
            }
        }
    }
    mean
}

/// Red, green and blue, if they are encoded.
fn srgb_components(format: &Format) -> usize {
    let is_srgb = format
        .channels()
        .iter()
        .any(|channel| channel.encoding == Encoding::Srgb);
    if is_srgb { 3 } else { 0 }
}

fn to_light(format: &Format, texel: &[u8]) -> [f64; 4] {
    let mut values = format.decode(texel).map(|value| value.unwrap_or(0.0));
    for value in &mut values[..srgb_components(format)] {
        *value = if *value <= 0.04045 {
            *value / 12.92
        } else {
            ((*value + 0.055) / 1.055).powf(2.4)
        };
    }
    values
}

fn from_light(format: &Format, mut values: [f64; 4]) -> Vec<u8> {
    for value in &mut values[..srgb_components(format)] {
        *value = if *value <= 0.0031308 {
            *value * 12.92
        } else {
            1.055 * value.powf(2.4f64.recip()) - 0.055
        };
    }
    format.encode(values)
}
