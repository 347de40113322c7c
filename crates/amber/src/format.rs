//! How a script's numbers lie in a buffer: by a data type, or by a Vulkan format.

use std::fmt;

use glisten_device::image::{self, Channel};
use glisten_ir::layout::{Layout, Major, Packing, round_up};
use glisten_ir::{Class, Number, Scalar, Shape};

/// A number as a script writes it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Datum {
    Integer(i128),
    Float(f64),
}

impl std::str::FromStr for Datum {
    type Err = ();

    fn from_str(word: &str) -> Result<Datum, ()> {
        match word.strip_prefix("0x") {
            Some(digits) => u64::from_str_radix(digits, 16)
                .map(|bits| Datum::Integer(bits.into()))
                .map_err(drop),
            None => word
                .parse()
                .map(Datum::Integer)
                .or_else(|_| word.parse().map(Datum::Float).map_err(drop)),
        }
    }
}

impl fmt::Display for Datum {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Datum::Integer(value) => write!(f, "{value}"),
            Datum::Float(value) if f64::from(value as f32) == value => {
                write!(f, "{:?}", value as f32)
            }
            Datum::Float(value) => write!(f, "{value:?}"),
        }
    }
}

impl From<Number> for Datum {
    fn from(number: Number) -> Datum {
        if number.scalar.is_float() {
            Datum::Float(number.as_f64())
        } else {
            Datum::Integer(number.as_i128())
        }
    }
}

impl Datum {
    pub fn as_f64(self) -> f64 {
        match self {
            Datum::Integer(value) => value as f64,
            Datum::Float(value) => value,
        }
    }

    /// The bits in a buffer. Amber cuts a float short to make a half, and scripts count on that.
    fn stored(self, scalar: Scalar) -> u64 {
        let nearest = self.to(scalar);
        let is_beyond = nearest.as_f64().abs() > f64::from(self.as_f64() as f32).abs();
        nearest.bits - u64::from(scalar == Scalar::F16 && is_beyond && nearest.as_f64().is_finite())
    }

    /// As a buffer of this type would hold it. An integer type takes either signedness of its width, and
    /// leaves other numbers as they are, so that they equal none of its own.
    pub fn as_held_in(self, scalar: Scalar) -> Datum {
        let value = self.as_f64();
        let half = 2f64.powi(scalar.bits() as i32 - 1);
        let fits = scalar.is_float()
            || (value.fract() == 0.0
                && value >= -half
                && (scalar.bits() == 64 || value < 2.0 * half));
        if fits { self.to(scalar).into() } else { self }
    }

    /// Rounded to a float, or wrapped to an integer.
    pub fn to(self, scalar: Scalar) -> Number {
        match self {
            _ if scalar.is_float() => Number::float(scalar, self.as_f64()),
            Datum::Integer(value) => Number::new(scalar, value as u64),
            Datum::Float(value) => Number::new(scalar, value as i128 as u64),
        }
    }
}

/// One element of a buffer.
#[derive(Clone, Debug, PartialEq)]
pub struct Format {
    /// The offset and type of each number; never empty.
    pub slots: Vec<(usize, Scalar)>,
    pub stride: usize,
    /// What the element is a texel of, if it is one.
    pub texel: Option<image::Format>,
}

impl Default for Format {
    fn default() -> Self {
        Format {
            slots: vec![(0, Scalar::U8)],
            stride: 1,
            texel: None,
        }
    }
}

impl Format {
    /// A packed format is one unsigned number; normalized channels are written as the integers that they hold.
    pub fn of_texel(name: &str) -> Option<Format> {
        let texel = image::Format::from_name(name)?;
        let each = |channel: &Channel| {
            Some((
                channel.shift as usize / 8,
                Scalar::of(channel.class(), channel.bits)?,
            ))
        };
        let slots = match texel.channels().iter().map(each).collect() {
            Some(slots) if !texel.is_packed() => slots,
            _ => vec![(0, Scalar::of(Class::Unsigned, 8 * texel.bytes())?)],
        };
        Some(Format {
            slots,
            stride: texel.bytes() as usize,
            texel: Some(texel),
        })
    }

    /// The byte offset and type of the number at `index` in a run of elements.
    pub fn slot(&self, index: usize) -> (usize, Scalar) {
        let (offset, scalar) = self.slots[index % self.slots.len()];
        (index / self.slots.len() * self.stride + offset, scalar)
    }

    pub fn read(&self, bytes: &[u8], index: usize) -> Option<Number> {
        let (offset, scalar) = self.slot(index);
        Some(Number::new(
            scalar,
            little_endian(bytes.get(offset..offset + scalar.bytes() as usize)?),
        ))
    }

    /// Whole elements that hold the values, with zeros between and after them.
    pub fn encode(&self, values: impl ExactSizeIterator<Item = Datum>) -> Vec<u8> {
        let mut bytes = vec![0; values.len().div_ceil(self.slots.len()) * self.stride];
        for (index, value) in values.enumerate() {
            let (offset, scalar) = self.slot(index);
            let size = scalar.bytes() as usize;
            bytes[offset..offset + size]
                .copy_from_slice(&value.stored(scalar).to_le_bytes()[..size]);
        }
        bytes
    }
}

fn little_endian(bytes: &[u8]) -> u64 {
    bytes
        .iter()
        .rev()
        .fold(0, |bits, &byte| bits << 8 | u64::from(byte))
}

/// A data type, laid out.
#[derive(Clone, Debug)]
pub struct Element {
    pub slots: Vec<(usize, Scalar)>,
    pub layout: Layout,
}

impl Element {
    pub fn numeric(shape: Shape, packing: Packing, matrix_stride: Option<u64>) -> Element {
        let mut layout = packing.numeric(shape, Major::Column);
        let stride = matrix_stride.unwrap_or_else(|| packing.matrix_stride(shape, Major::Column));
        let place = |index: u64| {
            index / u64::from(shape.rows) * stride
                + index % u64::from(shape.rows) * u64::from(shape.scalar.bytes())
        };
        let count = u64::from(shape.components());
        layout.size = layout
            .size
            .max(place(count - 1) + u64::from(shape.scalar.bytes()));
        Element {
            slots: (0..count)
                .map(|index| (place(index) as usize, shape.scalar))
                .collect(),
            layout,
        }
    }

    /// Copies in `count` of `part`, the first at `offset`.
    pub fn add(&mut self, part: &Element, offset: u64, count: u64, stride: u64) {
        for start in (0..count).map(|index| offset + index * stride) {
            self.slots.extend(
                part.slots
                    .iter()
                    .map(|&(offset, scalar)| (start as usize + offset, scalar)),
            );
            self.layout.size = self.layout.size.max(start + part.layout.size.max(stride));
        }
        self.layout.align = self.layout.align.max(part.layout.align);
    }

    /// Elements one after another. A scalar or a vector is also a texel.
    pub fn format(self, shape: Option<Shape>) -> Format {
        let texel =
            shape
                .filter(|shape| !shape.is_matrix())
                .and_then(|Shape { scalar, rows, .. }| {
                    let channels = ["R", "G", "B", "A"][..rows.into()]
                        .iter()
                        .map(|name| format!("{name}{}", scalar.bits()));
                    let kind = if scalar.is_float() {
                        "SFLOAT"
                    } else if scalar.is_signed() {
                        "SINT"
                    } else {
                        "UINT"
                    };
                    image::Format::from_name(&format!("{}_{kind}", channels.collect::<String>()))
                });
        Format {
            slots: self.slots,
            stride: round_up(self.layout.size, self.layout.align) as usize,
            texel,
        }
    }
}
