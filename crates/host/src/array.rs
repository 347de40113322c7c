//! Arrays of any number of dimensions, and the two file formats that hold them: NumPy's and PNG.

use glisten_base::limits;
use glisten_exec::MAX_BYTES;
use glisten_ir::{Class, Number, Scalar};
use npyz::{DType, Endianness, NpyHeader, Order, WriteOptions, WriterBuilder};

use crate::Result;

/// NumPy's letter for each class of scalar, and the stem of its name.
const KINDS: [(Class, &str, &str); 3] = [
    (Class::Signed, "i", "int"),
    (Class::Unsigned, "u", "uint"),
    (Class::Float, "f", "float"),
];

/// Scalars without gaps, little-endian, with the last axis changing fastest.
#[derive(Clone, Debug, PartialEq)]
pub struct Array {
    pub scalar: Scalar,
    pub shape: Vec<usize>,
    pub bytes: Vec<u8>,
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

/// What NumPy calls a type.
pub(crate) fn dtype_name(scalar: Scalar) -> String {
    KINDS
        .iter()
        .find(|kind| kind.0 == scalar.class() && scalar.encoding().is_none())
        .map_or(scalar.name().into(), |kind| {
            format!("{}{}", kind.2, scalar.bits())
        })
}

fn has_big_endian_field(dtype: &DType) -> bool {
    match dtype {
        DType::Plain(plain) => plain.endianness() == Endianness::Big && plain.size_field() > 1,
        DType::Array(_, element) => has_big_endian_field(element),
        DType::Record(fields) => fields
            .iter()
            .any(|field| has_big_endian_field(&field.dtype)),
    }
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

    pub(crate) fn count(&self) -> usize {
        self.bytes.len() / self.scalar.bytes() as usize
    }

    /// An array of records becomes their bytes, and one of booleans becomes `uint32`, as in a block.
    pub fn from_npy(mut file: &[u8]) -> Result<Array> {
        let header = NpyHeader::from_reader(&mut file)
            .map_err(|error| format!("not a .npy file: {error}"))?;
        let dtype = header.dtype();
        let mut shape = header
            .shape()
            .iter()
            .map(|&length| length as usize)
            .collect::<Vec<_>>();
        let item = dtype
            .num_bytes()
            .filter(|_| !dtype.uses_pickled_array())
            .ok_or("the array holds Python objects")?;
        let size = shape
            .iter()
            .try_fold(item, |size, &length| size.checked_mul(length));
        let mut bytes = size
            .and_then(|size| file.get(..size))
            .ok_or("the file is shorter than its header says")?
            .to_vec();
        if header.order() == Order::Fortran {
            let source = |index: usize| {
                let digits = shape.iter().rev().scan(index, |rest, &length| {
                    Some(std::mem::replace(rest, *rest / length) % length)
                });
                digits
                    .zip(header.strides().iter().rev())
                    .map(|(digit, &stride)| digit * stride as usize)
                    .sum::<usize>()
            };
            bytes = (0..header.len() as usize)
                .flat_map(|index| &file[source(index) * item..][..item])
                .copied()
                .collect();
        }
        let DType::Plain(plain) = dtype else {
            if has_big_endian_field(&dtype) {
                return Err("the records have big-endian fields: save them little-endian".into());
            }
            shape.push(item);
            return Ok(Array {
                scalar: Scalar::U8,
                shape,
                bytes,
            });
        };
        let letter = plain.type_char().to_str();
        if letter == "b" {
            let numbers = bytes
                .iter()
                .map(|&byte| Number::new(Scalar::U32, byte.into()));
            return Ok(Array::from_numbers(Scalar::U32, shape, numbers));
        }
        let scalar = KINDS
            .iter()
            .find(|kind| kind.1 == letter)
            .and_then(|kind| Scalar::of(kind.0, 8 * item.min(16) as u32));
        let scalar = scalar
            .filter(|scalar| scalar.encoding().is_none())
            .ok_or_else(|| format!("shaders have no type like `{plain}`"))?;
        if plain.endianness() == Endianness::Big {
            bytes.chunks_mut(item).for_each(<[u8]>::reverse);
        }
        Ok(Array {
            scalar,
            shape,
            bytes,
        })
    }

    pub fn to_npy(&self) -> Result<Vec<u8>> {
        let kind = KINDS
            .iter()
            .find(|kind| kind.0 == self.scalar.class() && self.scalar.encoding().is_none());
        let dtype = format!(
            "<{}{}",
            kind.map_or("u", |kind| kind.1),
            self.scalar.bytes()
        )
        .parse()
        .map_err(|_| "NumPy has no such type")?;
        let shape: Vec<u64> = self.shape.iter().map(|&length| length as u64).collect();
        let options = WriteOptions::new_header_only()
            .dtype(DType::Plain(dtype))
            .shape(&shape);
        let header = options
            .writer(Vec::new())
            .write_header_only()
            .map_err(|error| error.to_string())?;
        Ok([header, self.bytes.clone()].concat())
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
        bytes.chunks_mut(width).for_each(<[u8]>::reverse);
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
        bytes
            .chunks_mut(self.scalar.bytes() as usize)
            .for_each(<[u8]>::reverse);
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
