//! Finds, reads and writes a texel.

use glisten_ir::{Operand, Scalar, Type, ops, smallvec};

use crate::descriptor::{RECORD_BYTES, field};
use crate::image::{Format, MAX_LEVELS, Swizzle, ViewKind};
use crate::lower::pointer::{Pointer, Space, halves};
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
    /// With it, the record describes the plane of luma.
    pub chroma_plane: Option<ChromaPlane<'a, 'm>>,
}

#[derive(Clone, Copy)]
pub struct ChromaPlane<'a, 'm> {
    pub is_halved: [bool; 2],
    /// In its own texels.
    pub start: Word<'a, 'm>,
}

/// A texel's position among those of its view, or that of its block if the format is compressed.
#[derive(Clone, Copy)]
pub struct Location<'a, 'm> {
    pub unchecked: Word<'a, 'm>,
    /// Its position in the block, row by row.
    pub in_block: Word<'a, 'm>,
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
            match self.chroma_plane {
                Some(plane) if plane.is_halved.get(axis) == Some(&true) => full >> 1,
                _ if is_first => full,
                _ => (full >> level).max(full.min(1)),
            }
        })
    }

    /// `None` if all the view's levels may be read.
    pub fn min_lod(self) -> Option<Word<'a, 'm>> {
        self.kind?
            .has_min_lod
            .then(|| self.record.float(field::VIEW_MIN_LOD))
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
        if let Some(least) = self.min_lod() {
            exists = exists & level.ge(least.convert(Scalar::I32).as_unsigned());
        }
        let block = self.kind.map_or([1; 2], |kind| kind.format.block_extent());
        let [across, down] = block.map(i64::from);
        let [x, y, z] = position;
        let in_block = (y - y / down * down) * across + (x - x / across * across);
        let [x, y] = [x / across, y / down];
        let unchecked = if let Some(plane) = self.chroma_plane {
            plane.start + y * extent[0] + x
        } else if self.kind.is_some_and(|kind| kind.has_levels) {
            let known_level = level.min(i64::from(MAX_LEVELS - 1));
            let start = record.element(field::LEVEL_STARTS, known_level, Scalar::U32);
            let width = (extent[0] + (across - 1)) / across;
            let height = (extent[1] + (down - 1)) / down;
            start + (((layer + z) * height + y) * width + x) * samples + sample
        } else {
            (layer + z) * record.word(field::SLICE_PITCH)
                + y * record.word(field::ROW_PITCH)
                + x * samples
                + sample
        };
        Location {
            unchecked,
            in_block,
            exists,
        }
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

    /// The units of a texel, decoded if it is compressed, and the format that they are in.
    fn read_units(
        self,
        index: Word<'a, 'm>,
        in_block: Word<'a, 'm>,
    ) -> (Format, Vec<Word<'a, 'm>>) {
        let s = index.emit;
        let format = self.kind.format;
        let read = |pointer: Pointer| pointer.read(s, Scalar::U32, 0, unit(format).bytes());
        let units: Vec<_> = self.unit_pointers(index).map(read).collect();
        let Some(compression) = format.compression() else {
            return (format, units);
        };
        let mut args: glisten_ir::Operands =
            smallvec![Operand::Literal(format as u32), in_block.part.value.into()];
        args.extend(units.iter().map(|word| Operand::from(word.part.value)));
        let bits = s.word(
            Scalar::U64,
            s.inst(ops::DECODE_TEXEL, Type::scalar(Scalar::U64), args),
        );
        (compression.decoded, halves(bits).into())
    }

    /// Components that the format lacks are 0, or 1 for alpha.
    pub fn read(self, index: Word<'a, 'm>, in_block: Word<'a, 'm>) -> Texel<'a, 'm> {
        let (format, units) = self.read_units(index, in_block);
        format
            .unpack(&units, unit(format))
            .map(|word| match word.scalar() {
                Scalar::F64 => word.convert(Scalar::F32),
                _ => word,
            })
    }

    /// The integers that a normalized format stores, as floats.
    pub fn read_unnormalized(self, index: Word<'a, 'm>, in_block: Word<'a, 'm>) -> Texel<'a, 'm> {
        let (format, units) = self.read_units(index, in_block);
        format.unpack_unnormalized(&units, unit(format))
    }

    /// Outside the view, each channel that the format has is 0.
    pub fn fetch(self, location: Location<'a, 'm>) -> Texel<'a, 'm> {
        let mut texel = self.read(location.index(), location.in_block);
        // A block of zeros need not decode to zeros.
        if self.kind.format.is_compressed() {
            for (part, channel) in texel.iter_mut().zip(self.kind.format.components()) {
                if channel.is_some() {
                    *part = location.exists.select(*part, 0);
                }
            }
        }
        self.swizzled(texel)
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
