//! Pictures of an image that is not as a script expects.

use glisten_base::{Arena, Span};
use glisten_host::Array;
use glisten_ir::Scalar;

use crate::script::*;

pub struct Pictures {
    /// Of the expectation.
    pub span: Span,
    pub actual: Array,
    pub expected: Array,
    /// Red where texels differ, the brighter the more; elsewhere the actual picture, in dark grey.
    pub difference: Array,
}

impl Pictures {
    /// `None` unless the expectation compares images.
    pub(crate) fn new(
        buffers: &Arena<BufferId, Buffer>,
        id: BufferId,
        expectation: &Expectation,
        span: Span,
    ) -> Option<Pictures> {
        let image = &buffers[id];
        let [width, height, _] = buffers[id].extent?.map(|length| length as usize);
        let format = image
            .format
            .texel
            .as_ref()
            .filter(|format| format.channel('E').is_none())?;
        let bytes = format.bytes() as usize;
        let width = width * image.samples.max(1) as usize;
        let actual = image
            .bytes
            .get(..width * height * bytes)
            .filter(|texels| !texels.is_empty())?;
        let expected = match expectation {
            Expectation::Values { .. } => return None,
            Expectation::SameBytes(other)
            | Expectation::RootMeanSquare(other, _)
            | Expectation::Histogram(other, _) => {
                buffers[*other].bytes.get(..actual.len())?.to_vec()
            }
            Expectation::Pixels {
                origin,
                size,
                color,
                ..
            } => {
                let paint = |(index, texel): (usize, &[u8])| {
                    let position = [index % width / image.samples.max(1) as usize, index / width];
                    if (0..2).any(|axis| {
                        (position[axis] as u32).wrapping_sub(origin[axis]) >= size[axis]
                    }) {
                        return texel.to_vec();
                    }
                    format.encode([0, 1, 2, 3].map(|part| {
                        color
                            .get(part)
                            .copied()
                            .or(format.decode(texel)[part])
                            .unwrap_or(0.0)
                    }))
                };
                actual.chunks(bytes).enumerate().flat_map(paint).collect()
            }
        };
        let compare = |(actual, expected): (&[u8], &[u8])| {
            let [a, b] = [actual, expected]
                .map(|texel| format.decode(texel).map(|part| part.unwrap_or(0.0)));
            let distance = (0..4)
                .map(|part| (a[part] - b[part]).abs())
                .fold(0.0, f64::max);
            if actual == expected {
                [(20.0 * (a[0] + a[1] + a[2]).min(3.0)) as u8; 3]
            } else {
                [(128.0 + 127.0 * distance) as u8, 0, 0]
            }
        };
        let bytes = actual
            .chunks(bytes)
            .zip(expected.chunks(bytes))
            .flat_map(compare)
            .collect();
        let [actual, expected] =
            [actual, &expected].map(|texels| glisten_host::to_picture(texels, format, width));
        Some(Pictures {
            span,
            actual,
            expected,
            difference: Array {
                scalar: Scalar::U8,
                shape: vec![height, width, 3],
                bytes,
            },
        })
    }
}
