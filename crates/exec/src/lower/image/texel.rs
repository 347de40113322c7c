//! Finds, reads and writes a texel.

use glisten_ir::layout::Placed;
use glisten_ir::*;

use super::handles::{Field, View};
use crate::image::Format;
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

impl<'a, 'm> Lowering<'a, 'm> {
    pub(super) fn extent(
        &mut self,
        handle: Word<'a, 'm>,
        level: Word<'a, 'm>,
    ) -> Lowered<[Word<'a, 'm>; 3]> {
        let mut extent = [level; 3];
        for (axis, length) in (0..).zip(&mut extent) {
            let full = self.field(handle, Field::Extent, self.s.u32(axis))?;
            *length = (full >> level).max(full.min(1));
        }
        Ok(extent)
    }

    /// A texel's position among the image's texels; outside every memory if the image has no such texel.
    pub(super) fn locate(
        &mut self,
        handle: Word<'a, 'm>,
        place: Place<'a, 'm>,
    ) -> Lowered<Word<'a, 'm>> {
        self.index_of(handle, place)
            .map(|(index, inside)| inside.select(index, -1))
    }

    /// A texel's position among the image's texels, and whether the image has that texel.
    pub(super) fn index_of(
        &mut self,
        handle: Word<'a, 'm>,
        place: Place<'a, 'm>,
    ) -> Lowered<(Word<'a, 'm>, Word<'a, 'm>)> {
        let Place {
            position: [x, y, z],
            layer,
            level,
            sample,
        } = place;
        let zero = self.s.u32(0);
        let [width, height, depth] = self.extent(handle, level)?;
        let layers = self.field(handle, Field::Layers, zero)?;
        let samples = self.field(handle, Field::Samples, zero)?;
        let mut index = zero;
        let mut inside = level.lt(self.field(handle, Field::Levels, zero)?);
        for (digit, base) in [
            (layer, layers),
            (z, depth),
            (y, height),
            (x, width),
            (sample, samples),
        ] {
            (index, inside) = (index * base + digit, inside & digit.lt(base));
        }
        Ok((
            index + self.field(handle, Field::LevelStarts, level)?,
            inside,
        ))
    }

    pub(super) fn in_texel(
        &self,
        memory: Word,
        index: Word,
        stride: u32,
        offset: u32,
        ty: Type,
    ) -> Pointer {
        let terms = smallvec![(index.part.value, stride)];
        Pointer {
            space: Space::Shared,
            memory: memory.part.value,
            offset: offset.into(),
            terms,
            placed: Placed::new(ty),
            name: None,
        }
    }

    fn unit_pointers(&self, view: &View, index: Word) -> Vec<Pointer> {
        let bytes = view.format.bytes();
        let unit = unit(&view.format);
        let offsets = (0..bytes).step_by(unit.bytes() as usize);
        offsets
            .map(|offset| self.in_texel(view.memory, index, bytes, offset, Type::scalar(unit)))
            .collect()
    }

    /// Components that the format lacks are 0, or 1 for alpha.
    pub(super) fn read_texel(
        &mut self,
        view: &View<'a, 'm>,
        index: Word<'a, 'm>,
    ) -> Lowered<Texel<'a, 'm>> {
        let format = &view.format;
        let mut units = Vec::new();
        for pointer in self.unit_pointers(view, index) {
            units.push(self.s.word(Scalar::U32, self.load(&pointer)?[0]));
        }
        let narrow = |word: Word<'a, 'm>| {
            if word.scalar() == Scalar::F64 {
                word.convert(Scalar::F32)
            } else {
                word
            }
        };
        Ok(format.unpack(&units, unit(format)).map(narrow))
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
        let pointers = self.unit_pointers(view, index);
        let unit = unit(&view.format);
        let units = view.format.pack(components, unit);
        pointers
            .iter()
            .zip(units)
            .try_for_each(|(pointer, word)| self.store(pointer, &[word.convert(unit).part.value]))
    }
}
