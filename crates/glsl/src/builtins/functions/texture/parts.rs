//! The parts that a texture lookup can have, and the arguments and samplers that go with them.

use super::*;

/// What an argument after the sampler is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    Point,
    Compare,
    Lod,
    Sample,
    Gradient,
    Offset,
    Offsets,
    Clamp,
    /// Where a sparse lookup puts its texel.
    Texel,
    Granularity,
    Coarse,
    Footprint,
    Component,
    Bias,
}

impl Lookup {
    pub const PROJ: u16 = 1;
    pub const LOD: u16 = 2;
    pub const GRAD: u16 = 4;
    pub const OFFSET: u16 = 8;
    pub const OFFSETS: u16 = 16;
    pub const FETCH: u16 = 32;
    pub const GATHER: u16 = 64;
    pub const SPARSE: u16 = 128;
    pub const CLAMP: u16 = 256;
    pub const FOOTPRINT: u16 = 512;
    /// A comparison's result fills a `vec4`.
    pub const WIDE: u16 = 1024;

    /// The lowest bit of a field that holds one more than the mode of `OpImageGatherQCOM`.
    pub(super) const PATTERN: u16 = 2048;

    /// Which four texels a gather takes, if not the usual square.
    pub fn pattern(self) -> Option<u32> {
        u32::from(self.0 / Self::PATTERN).checked_sub(1)
    }

    pub fn has(self, parts: u16) -> bool {
        self.0 & parts != 0
    }

    /// Whether a shadow lookup has its reference value in an argument of its own, and not in the point.
    pub(super) fn compares_apart(self, image: Image, point: Ty) -> bool {
        let is_half = image.texel == F16 && point.shape().is_some_and(|shape| shape.scalar == F16);
        image.shadow
            && (self.has(GATHER) || is_half || (image.extent == Extent::Cube && image.arrayed))
    }

    /// All the arguments that a lookup may take, in order. A component and a bias are optional.
    pub fn slots(self, image: Image, point: Ty) -> impl Iterator<Item = Slot> {
        let has_levels =
            !image.multisampled && !matches!(image.extent, Extent::Rect | Extent::Buffer);
        let all = [
            (Slot::Point, true),
            (Slot::Compare, self.compares_apart(image, point)),
            (Slot::Lod, self.has(LOD) || (self.has(FETCH) && has_levels)),
            (Slot::Sample, image.multisampled),
            (Slot::Gradient, self.has(GRAD)),
            (Slot::Gradient, self.has(GRAD)),
            (Slot::Offset, self.has(OFFSET)),
            (Slot::Offsets, self.has(OFFSETS)),
            (Slot::Clamp, self.has(CLAMP)),
            (Slot::Texel, self.has(SPARSE)),
            (Slot::Granularity, self.has(FOOTPRINT)),
            (Slot::Coarse, self.has(FOOTPRINT)),
            (Slot::Footprint, self.has(FOOTPRINT)),
            (Slot::Component, self.has(GATHER) && !image.shadow),
            (
                Slot::Bias,
                has_levels && !self.has(LOD | GRAD | FETCH) && !(self.has(GATHER) && image.shadow),
            ),
        ];
        all.into_iter().filter(|slot| slot.1).map(|slot| slot.0)
    }

    pub(super) fn suits(self, image: Image) -> bool {
        let Image {
            extent,
            arrayed,
            multisampled,
            shadow,
            ..
        } = image;
        let cube = extent == Extent::Cube;
        let flat = multisampled || extent == Extent::Buffer;
        let rules = [
            (FETCH, !cube && !shadow),
            (PROJ, !cube && !arrayed),
            (LOD, extent != Extent::Rect),
            (OFFSET | OFFSETS, !cube && !flat),
            (GRAD, !(shadow && cube && arrayed)),
            (
                GATHER,
                matches!(extent, Extent::D2 | Extent::Cube | Extent::Rect),
            ),
            (SPARSE, !matches!(extent, Extent::D1 | Extent::Buffer)),
            (
                FOOTPRINT,
                matches!(extent, Extent::D2 | Extent::D3) && !arrayed && !shadow,
            ),
            (7 * Self::PATTERN, extent == Extent::D2 && !shadow),
            (
                !(PROJ | FETCH),
                !matches!(extent, Extent::External | Extent::Yuv),
            ),
        ];
        let has_sampler = image.kind == ImageKind::Combined;
        (if self.has(FETCH) {
            has_sampler || image.kind == ImageKind::Texture
        } else {
            has_sampler && !flat
        }) && rules
            .iter()
            .all(|&(parts, holds)| holds || !self.has(parts))
    }
}

pub(super) const PROJ: u16 = Lookup::PROJ;
pub(super) const LOD: u16 = Lookup::LOD;
pub(super) const GRAD: u16 = Lookup::GRAD;
pub(super) const OFFSET: u16 = Lookup::OFFSET;
pub(super) const OFFSETS: u16 = Lookup::OFFSETS;
pub(super) const FETCH: u16 = Lookup::FETCH;
pub(super) const GATHER: u16 = Lookup::GATHER;
pub(super) const SPARSE: u16 = Lookup::SPARSE;
pub(super) const CLAMP: u16 = Lookup::CLAMP;
pub(super) const FOOTPRINT: u16 = Lookup::FOOTPRINT;
pub(super) const WIDE: u16 = Lookup::WIDE;
