//! Arrays of any number of dimensions, and PNG files, which hold those that are pictures.

use glisten_base::limits;
use glisten_device::MAX_BYTES;
use glisten_ir::{Number, Scalar};

use crate::Result;

/// Scalars without gaps, little-endian, with the last axis changing fastest.
#[derive(Clone, Debug, PartialEq)]
pub struct Array {
    pub scalar: Scalar,
    pub shape: Vec<usize>,
    pub bytes: Vec<u8>,
}

/// An [`Array`] that lies elsewhere.
#[derive(Clone, Copy)]
pub(crate) struct View<'a> {
    pub scalar: Scalar,
    pub shape: &'a [usize],
    pub bytes: &'a [u8],
}

impl View<'_> {
    pub fn count(self) -> usize {
        self.bytes.len() / self.scalar.bytes() as usize
    }
}

pub(crate) fn number_at(scalar: Scalar, bytes: &[u8]) -> Number {
    Number::new(
        scalar,
        bytes
            .iter()
            .take(scalar.bytes() as usize)
            .rfold(0, |bits, &byte| bits << 8 | u64::from(byte)),
    )
}

impl Array {
    pub(crate) fn from_numbers(
        scalar: Scalar,
        shape: Vec<usize>,
        numbers: impl Iterator<Item = Number>,
    ) -> Array {
        let bytes = numbers.flat_map(|number| {
            number
                .bits
                .to_le_bytes()
                .into_iter()
                .take(scalar.bytes() as usize)
        });
        Array {
            scalar,
            shape,
            bytes: bytes.collect(),
        }
    }

    pub(crate) fn view(&self) -> View<'_> {
        View {
            scalar: self.scalar,
            shape: &self.shape,
            bytes: &self.bytes,
        }
    }

    /// Rows of red, green, blue and alpha, in 8 bits or, if the file has them, 16.
    pub fn from_png(file: &[u8]) -> Result<Array> {
        let unreadable = |error: png::DecodingError| format!("not a readable PNG file: {error}");
        let mut decoder = png::Decoder::new_with_limits(
            std::io::Cursor::new(file),
            png::Limits {
                bytes: MAX_BYTES as usize,
            },
        );
        decoder.set_transformations(png::Transformations::EXPAND | png::Transformations::ALPHA);
        let mut reader = decoder.read_info().map_err(unreadable)?;
        let size = reader.output_buffer_size().ok_or(limits::BUFFER_BYTES)?;
        let color = reader.output_color_type().0;
        limits::BUFFER_BYTES.check((size / color.samples()).saturating_mul(4))?;
        let mut bytes = vec![0; size];
        let frame = reader.next_frame(&mut bytes).map_err(unreadable)?;
        bytes.truncate(frame.buffer_size());
        let scalar = if frame.bit_depth == png::BitDepth::Sixteen {
            Scalar::U16
        } else {
            Scalar::U8
        };
        let width = scalar.bytes() as usize;
        for value in bytes.chunks_mut(width) {
            value.reverse();
        }
        if frame.color_type == png::ColorType::GrayscaleAlpha {
            bytes = bytes
                .chunks(2 * width)
                .flat_map(|pixel| [&pixel[..width], &pixel[..width], pixel])
                .flatten()
                .copied()
                .collect();
        }
        Ok(Array {
            scalar,
            shape: vec![frame.height as usize, frame.width as usize, 4],
            bytes,
        })
    }

    /// The array must be rows of gray, RGB or RGBA pixels, in `U8` or `U16`.
    pub fn to_png(&self) -> Result<Vec<u8>> {
        let (&[height, width, channels], Scalar::U8 | Scalar::U16) = (&self.shape[..], self.scalar)
        else {
            return Err("the array is no picture".into());
        };
        let mut file = Vec::new();
        let mut bytes = self.bytes.clone();
        for value in bytes.chunks_mut(self.scalar.bytes() as usize) {
            value.reverse();
        }
        let mut encoder = png::Encoder::new(&mut file, width as u32, height as u32);
        encoder.set_depth(if self.scalar == Scalar::U16 {
            png::BitDepth::Sixteen
        } else {
            png::BitDepth::Eight
        });
        encoder.set_color(match channels {
            1 => png::ColorType::Grayscale,
            3 => png::ColorType::Rgb,
            _ => png::ColorType::Rgba,
        });
        let written = encoder.write_header().and_then(|mut writer| {
            writer
                .write_image_data(&bytes)
                .and_then(|()| writer.finish())
        });
        written.map(|()| file).map_err(|error| error.to_string())
    }
}
