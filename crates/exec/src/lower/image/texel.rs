//! Finds a texel, and converts between its bits and its components.

use glisten_ir::layout::Placed;
use glisten_ir::*;

use super::handles::{Field, View};
use crate::image::{Channel, Encoding, Format};
use crate::lower::pointer::{Pointer, Space};
use crate::lower::scalars::Word;
use crate::lower::{Lowered, Lowering};

/// Red, green, blue and alpha, of one type.
pub type Texel<'a, 'm> = [Word<'a, 'm>; 4];

/// All are `u32`.
#[derive(Clone, Copy)]
pub struct Place<'a, 'm> {
    pub position: [Word<'a, 'm>; 3],
    pub layer: Word<'a, 'm>,
    pub level: Word<'a, 'm>,
    pub sample: Word<'a, 'm>,
}

/// The widest integer that a whole number of make a texel.
fn unit(format: &Format) -> Scalar {
    [Scalar::U8, Scalar::U16, Scalar::U32][format.bytes().trailing_zeros().min(2) as usize]
}

/// Each unit that holds bits of a channel, and how far above the channel's lowest bit the unit starts.
fn overlaps(channel: Channel, unit: Scalar) -> impl Iterator<Item = (usize, i64)> {
    let indices = channel.shift / unit.bits()..(channel.shift + channel.bits).div_ceil(unit.bits());
    indices.map(move |index| (index as usize, i64::from(index * unit.bits()) - i64::from(channel.shift)))
}

fn shift_left<'a, 'm>(word: Word<'a, 'm>, count: i64) -> Word<'a, 'm> {
    if count < 0 { word >> -count } else { word << count }
}

impl<'a, 'm> Lowering<'a, 'm> {
    pub(super) fn extent(&mut self, handle: Word<'a, 'm>, level: Word<'a, 'm>) -> Lowered<[Word<'a, 'm>; 3]> {
        let mut extent = [level; 3];
        for (axis, length) in (0..).zip(&mut extent) {
            let full = self.field(handle, Field::Extent, self.s.u32(axis))?;
            *length = (full >> level).max(full.min(1));
        }
        Ok(extent)
    }

    /// A texel's position among the image's texels; outside every memory if the image has no such texel.
    pub(super) fn locate(&mut self, handle: Word<'a, 'm>, place: Place<'a, 'm>) -> Lowered<Word<'a, 'm>> {
        let (Place { position: [x, y, z], layer, level, sample }, zero) = (place, self.s.u32(0));
        let [width, height, depth] = self.extent(handle, level)?;
        let (layers, samples) =
            (self.field(handle, Field::Layers, zero)?, self.field(handle, Field::Samples, zero)?);
        let (mut index, mut inside) = (zero, level.lt(self.field(handle, Field::Levels, zero)?));
        for (digit, base) in [(layer, layers), (z, depth), (y, height), (x, width), (sample, samples)] {
            (index, inside) = (index * base + digit, inside & digit.lt(base));
        }
        Ok(inside.select(index + self.field(handle, Field::LevelStarts, level)?, -1))
    }

    pub(super) fn in_texel(&self, memory: Word, index: Word, stride: u32, offset: u32, ty: Type) -> Pointer {
        let terms = smallvec![(index.part.value, stride)];
        Pointer {
            space: Space::Shared,
            memory: memory.part.value,
            offset: offset.into(),
            terms,
            placed: Placed::new(ty),
        }
    }

    fn unit_pointers(&self, view: &View, index: Word) -> Vec<Pointer> {
        let (bytes, unit) = (view.format.bytes(), unit(&view.format));
        let offsets = (0..bytes).step_by(unit.bytes() as usize);
        offsets.map(|offset| self.in_texel(view.memory, index, bytes, offset, Type::scalar(unit))).collect()
    }

    /// Components that the format lacks are 0, or 1 for alpha.
    pub(super) fn read_texel(&mut self, view: &View<'a, 'm>, index: Word<'a, 'm>) -> Lowered<Texel<'a, 'm>> {
        let (format, mut units) = (&view.format, Vec::new());
        for pointer in self.unit_pointers(view, index) {
            units.push(self.s.word(Scalar::U32, self.load(&pointer)?[0]));
        }
        let raw = |channel: Channel| {
            let zero = self.s.number(if channel.bits > 32 { Scalar::U64 } else { Scalar::U32 }, 0);
            let pieces = overlaps(channel, unit(format))
                .map(|(index, count)| shift_left(units[index].convert(zero.scalar()), count));
            pieces.fold(zero, |all, piece| all | piece) & channel.mask() as i64
        };
        let components = format.components().map(|channel| {
            channel.map(|channel| match format.channel('E') {
                Some(exponent) => {
                    raw(channel).convert(Scalar::F32)
                        * ((raw(exponent) + (127 - 24)) << 23).bitcast(Scalar::F32)
                }
                None => decode(channel, raw(channel)),
            })
        });
        let any = components.into_iter().flatten().next().unwrap_or(self.s.u32(0));
        Ok([0, 1, 2, 3].map(|index| {
            components[index].map_or(any.like(i64::from(index == 3)), |word| word.convert(any.scalar()))
        }))
    }

    pub(super) fn write_texel(
        &mut self,
        view: &View<'a, 'm>,
        index: Word<'a, 'm>,
        components: &[Word<'a, 'm>],
    ) -> Lowered<()> {
        if view.format.channel('E').is_some() {
            return Err(self.unsupported("writing to an image with a shared exponent"));
        }
        let (pointers, unit) = (self.unit_pointers(view, index), unit(&view.format));
        let mut units = vec![self.s.u32(0); pointers.len()];
        for (channel, &component) in view.format.components().into_iter().zip(components) {
            let Some(channel) = channel else { continue };
            let raw = encode(channel, component) & channel.mask() as i64;
            for (index, count) in overlaps(channel, unit) {
                units[index] = units[index] | shift_left(raw, -count).convert(Scalar::U32);
            }
        }
        pointers
            .iter()
            .zip(units)
            .try_for_each(|(pointer, word)| self.store(pointer, &[word.convert(unit).part.value]))
    }
}

/// `raw` is a `u32`, or a `u64` if the channel needs one.
fn decode<'a, 'm>(channel: Channel, raw: Word<'a, 'm>) -> Word<'a, 'm> {
    let spare = i64::from(raw.scalar().bits() - channel.bits);
    let integer = if channel.class() == Class::Signed { raw.as_signed() << spare >> spare } else { raw };
    let normalized = || integer.convert(Scalar::F32) / channel.greatest();
    match (channel.encoding, channel.bits) {
        (Encoding::Uint | Encoding::Sint, _) => integer,
        (Encoding::Uscaled | Encoding::Sscaled, _) => integer.convert(Scalar::F32),
        (Encoding::Unorm, _) => normalized(),
        (Encoding::Snorm, _) => normalized().max(-1),
        (Encoding::Srgb, _) => {
            let x = normalized();
            x.le(0.04045).select(x / 12.92, ((x + 0.055) / 1.055).binary(Op::Pow, 2.4))
        }
        (Encoding::Float, 64) => raw.bitcast(Scalar::F64).convert(Scalar::F32),
        (Encoding::Float, 32) => raw.bitcast(Scalar::F32),
        // An unsigned float is the upper part of a half without its sign.
        (Encoding::Float, bits) => (raw << i64::from(15 - bits.min(15)))
            .convert(Scalar::U16)
            .bitcast(Scalar::F16)
            .convert(Scalar::F32),
    }
}

fn encode<'a, 'm>(channel: Channel, component: Word<'a, 'm>) -> Word<'a, 'm> {
    let (bits, x) =
        (if channel.bits > 32 { Scalar::U64 } else { Scalar::U32 }, component.convert(Scalar::F32));
    let quantize = |x: Word<'a, 'm>, least| {
        (x.clamp(least, 1) * channel.greatest()).unary(Op::RoundEven).convert(Scalar::I32).convert(bits)
    };
    let half = |x: Word<'a, 'm>| x.convert(Scalar::F16).as_unsigned().convert(bits);
    match (channel.encoding, channel.bits) {
        (Encoding::Uint | Encoding::Sint, _) => component.convert(bits),
        (Encoding::Uscaled | Encoding::Sscaled, _) => x.convert(Scalar::I32).convert(bits),
        (Encoding::Unorm, _) => quantize(x, 0),
        (Encoding::Snorm, _) => quantize(x, -1),
        (Encoding::Srgb, _) => {
            quantize(x.le(0.003_130_8).select(x * 12.92, x.binary(Op::Pow, 1.0 / 2.4) * 1.055 - 0.055), 0)
        }
        (Encoding::Float, 64) => x.convert(Scalar::F64).as_unsigned(),
        (Encoding::Float, 32) => x.as_unsigned(),
        (Encoding::Float, 16) => half(x),
        (Encoding::Float, bits) => half(x.max(0)) >> i64::from(15 - bits),
    }
}
