//! Finds, reads and writes a texel.

use glisten_ir::Scalar;

use crate::descriptor::{RECORD_BYTES, field};
use crate::image::{Format, Swizzle, ViewKind};
use crate::lower::pointer::{Pointer, Space};
use crate::lower::scalars::{Scalars, Word};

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

/// Where a [`crate::descriptor::Record`] is.
#[derive(Clone, Copy)]
pub struct Record<'a, 'm> {
    pub memory: Word<'a, 'm>,
    /// Among the records in that memory.
    pub position: Word<'a, 'm>,
}

impl<'a, 'm> Record<'a, 'm> {
    /// A record that has a memory to itself.
    pub fn in_memory(s: &'a Scalars<'m>, memory: u32) -> Self {
        Record {
            memory: s.u32(memory),
            position: s.u32(0),
        }
    }

    pub fn word(self, field: usize) -> Word<'a, 'm> {
        self.element(field, self.memory.like(0), Scalar::U32)
    }

    pub fn float(self, field: usize) -> Word<'a, 'm> {
        self.element(field, self.memory.like(0), Scalar::F32)
    }

    fn element(self, field: usize, index: Word<'a, 'm>, scalar: Scalar) -> Word<'a, 'm> {
        let terms = [(self.position, RECORD_BYTES), (index, 4)];
        Pointer::to_scalar(Space::Fixed, self.memory, field as u32, &terms, scalar).read(
            self.memory.emit,
            scalar,
            0,
            4,
        )
    }
}

/// The sizes and pitches of a view.
#[derive(Clone, Copy)]
pub struct Geometry<'a, 'm> {
    pub record: Record<'a, 'm>,
    /// Those of one layer.
    pub axes: usize,
    /// Without it, only the texels of the first level can be found.
    pub kind: Option<ViewKind>,
}

/// A texel's position among those of its view.
#[derive(Clone, Copy)]
pub struct Location<'a, 'm> {
    pub unchecked: Word<'a, 'm>,
    pub exists: Word<'a, 'm>,
}

impl<'a, 'm> Location<'a, 'm> {
    /// Outside every memory if the view has no such texel.
    pub fn index(self) -> Word<'a, 'm> {
        self.exists.select(self.unchecked, -1)
    }
}

impl<'a, 'm> Geometry<'a, 'm> {
    fn has_one_level(self) -> bool {
        self.kind.is_some_and(|kind| !kind.has_levels)
    }

    pub fn extent(self, level: Word<'a, 'm>) -> [Word<'a, 'm>; 3] {
        let is_first = level.emit.known(level) == Some(0) || self.has_one_level();
        [0, 1, 2].map(|axis| {
            let full = self.record.word(field::EXTENT + 4 * axis);
            if is_first {
                full
            } else {
                (full >> level).max(full.min(1))
            }
        })
    }

    pub fn locate(self, place: Place<'a, 'm>) -> Location<'a, 'm> {
        let Place {
            position,
            layer,
            level,
            sample,
        } = place;
        let s = level.emit;
        let record = self.record;
        let extent = self.extent(level);
        let samples = self
            .kind
            .map_or_else(|| record.word(field::SAMPLES), |kind| s.u32(kind.samples));
        let mut exists = position[0].lt(extent[0]);
        for axis in 1..self.axes {
            exists = exists & position[axis].lt(extent[axis]);
        }
        for (index, count) in [
            (layer, record.word(field::LAYERS)),
            (level, record.word(field::LEVELS)),
            (sample, samples),
        ] {
            if s.known(index) != Some(0) {
                exists = exists & index.lt(count);
            }
        }
        let [x, y, z] = position;
        let unchecked = if self.kind.is_some_and(|kind| kind.has_levels) {
            let start = record.element(field::LEVEL_STARTS, level, Scalar::U32);
            start + (((layer + z) * extent[1] + y) * extent[0] + x) * samples + sample
        } else {
            (layer + z) * record.word(field::SLICE_PITCH)
                + y * record.word(field::ROW_PITCH)
                + x * samples
                + sample
        };
        Location { unchecked, exists }
    }
}

/// A view whose kind is known.
#[derive(Clone, Copy)]
pub struct View<'a, 'm> {
    pub geometry: Geometry<'a, 'm>,
    /// Its memory.
    pub texels: Word<'a, 'm>,
    pub kind: ViewKind,
}

/// The widest integer that a whole number of make a texel.
fn unit(format: Format) -> Scalar {
    [Scalar::U8, Scalar::U16, Scalar::U32][format.bytes().trailing_zeros().min(2) as usize]
}

impl<'a, 'm> View<'a, 'm> {
    fn unit_pointers(self, index: Word<'a, 'm>) -> impl Iterator<Item = Pointer> {
        let bytes = self.kind.format.bytes();
        let unit = unit(self.kind.format);
        let offsets = (0..bytes).step_by(unit.bytes() as usize);
        offsets.map(move |offset| {
            Pointer::to_scalar(Space::Shared, self.texels, offset, &[(index, bytes)], unit)
        })
    }

    fn read_units(self, index: Word<'a, 'm>) -> Vec<Word<'a, 'm>> {
        let bytes = unit(self.kind.format).bytes();
        let read = |pointer: Pointer| pointer.read(index.emit, Scalar::U32, 0, bytes);
        self.unit_pointers(index).map(read).collect()
    }

    /// Components that the format lacks are 0, or 1 for alpha.
    pub fn read(self, index: Word<'a, 'm>) -> Texel<'a, 'm> {
        let format = self.kind.format;
        let texel = format.unpack(&self.read_units(index), unit(format));
        texel.map(|word| match word.scalar() {
            Scalar::F64 => word.convert(Scalar::F32),
            _ => word,
        })
    }

    /// The integers that a normalized format stores, as floats.
    pub fn read_unnormalized(self, index: Word<'a, 'm>) -> Texel<'a, 'm> {
        let format = self.kind.format;
        format.unpack_unnormalized(&self.read_units(index), unit(format))
    }

    pub fn write(self, index: Word<'a, 'm>, components: &[Word<'a, 'm>]) {
        let unit = unit(self.kind.format);
        for (pointer, word) in self
            .unit_pointers(index)
            .zip(self.kind.format.pack(components, unit))
        {
            pointer.write(word.convert(unit), 0, unit.bytes());
        }
    }

    pub fn swizzled(self, texel: Texel<'a, 'm>) -> Texel<'a, 'm> {
        std::array::from_fn(|component| match self.kind.swizzle[component] {
            Swizzle::Identity => texel[component],
            Swizzle::Zero => texel[0].like(0),
            Swizzle::One => texel[0].like(1),
            Swizzle::R => texel[0],
            Swizzle::G => texel[1],
            Swizzle::B => texel[2],
            Swizzle::A => texel[3],
        })
    }
}
