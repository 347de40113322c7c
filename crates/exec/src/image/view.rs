//! Where the texels of an image lie, and the parts of it that views show.

use std::ops::Range;

use glisten_base::limits;

use super::{Format, MAX_LEVELS, Swizzle, YcbcrConversion};
use crate::memory::Memory;

/// An image or a texel buffer. Unless it has [`Pitches`] of its own, its texels lie without gaps, ordered by level,
/// layer, z, y, x and sample. In a compressed format, blocks take the place of texels in all but the extent.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ImageInfo {
    pub format: Format,
    pub extent: [u32; 3],
    /// A cube takes six.
    pub layers: u32,
    pub levels: u32,
    pub samples: u32,
}

impl ImageInfo {
    /// Of one level and one layer, with one sample.
    pub fn flat(format: Format, [width, height]: [u32; 2]) -> ImageInfo {
        ImageInfo {
            format,
            extent: [width, height, 1],
            layers: 1,
            levels: 1,
            samples: 1,
        }
    }

    pub fn level_extent(&self, level: u32) -> [u32; 3] {
        self.extent
            .map(|length| length.checked_shr(level).unwrap_or(0).max(length.min(1)))
    }

    /// The extent of a level in blocks, which are its texels unless the format is compressed.
    pub fn level_blocks(&self, level: u32) -> [u32; 3] {
        let [width, height, depth] = self.level_extent(level);
        let [across, down] = self.format.block_extent();
        [width.div_ceil(across), height.div_ceil(down), depth]
    }

    /// How many texels come before a level.
    pub fn level_start(&self, level: u32) -> u64 {
        let texels = |level| {
            let [width, height, depth] = self.level_blocks(level);
            let factors = [width, height, depth, self.layers, self.samples];
            factors
                .into_iter()
                .map(u64::from)
                .fold(1, u64::saturating_mul)
        };
        (0..level.min(MAX_LEVELS))
            .map(texels)
            .fold(0, u64::saturating_add)
    }

    pub fn bytes(&self) -> u64 {
        self.level_start(self.levels)
            .saturating_mul(self.format.bytes().into())
    }

    fn dense_pitches(&self, level: u32) -> Pitches {
        let [width, height, _] = self.level_blocks(level);
        let row = width.saturating_mul(self.samples);
        Pitches {
            row,
            slice: row.saturating_mul(height),
        }
    }
}

/// Distances in texels, each sample counting as one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pitches {
    pub row: u32,
    /// From one z to the next. A layer takes as many slices as the image is deep.
    pub slice: u32,
}

/// Texels in memory.
#[derive(Clone)]
pub struct Image {
    info: ImageInfo,
    /// Of the first level.
    pitches: Pitches,
    memory: Memory,
}

impl Image {
    pub fn new(info: ImageInfo, memory: Memory) -> Result<Image, String> {
        limits::IMAGE_LEVELS.check(info.levels)?;
        Image::placed(info, info.dense_pitches(0), info.bytes(), memory)
    }

    /// An image of one level with gaps between its rows or slices, as Vulkan's linear tiling has.
    pub fn with_pitches(
        info: ImageInfo,
        pitches: Pitches,
        memory: Memory,
    ) -> Result<Image, String> {
        let dense = info.dense_pitches(0);
        let [_, height, depth] = info.level_blocks(0).map(u64::from);
        let [row, slice] = [pitches.row, pitches.slice].map(u64::from);
        if info.levels != 1 {
            return Err("only an image of one level can have pitches".into());
        } else if pitches.row < dense.row || slice < row * height {
            return Err("the pitches make rows or slices overlap".into());
        }
        let last_slice = (depth * u64::from(info.layers)).saturating_sub(1);
        let texels = last_slice
            .saturating_mul(slice)
            .saturating_add(height.saturating_sub(1) * row + u64::from(dense.row));
        let bytes = texels.saturating_mul(info.format.bytes().into());
        Image::placed(info, pitches, bytes, memory)
    }

    fn placed(
        info: ImageInfo,
        pitches: Pitches,
        bytes: u64,
        memory: Memory,
    ) -> Result<Image, String> {
        limits::BUFFER_BYTES.check(bytes)?;
        if bytes > memory.size() as u64 {
            let size = memory.size();
            return Err(format!(
                "the image has {size} bytes, but needs at least {bytes}"
            ));
        }
        Ok(Image {
            info,
            pitches,
            memory: memory.slice(0..bytes as usize),
        })
    }

    pub fn info(&self) -> &ImageInfo {
        &self.info
    }

    pub fn memory(&self) -> &Memory {
        &self.memory
    }

    /// A view of all of it.
    pub fn whole(&self) -> ImageView {
        self.part(&ViewInfo::whole(&self.info))
    }

    pub fn view(&self, view: &ViewInfo) -> Result<ImageView, String> {
        if view.format.bytes() != self.info.format.bytes()
            || view.format.block_extent() != self.info.format.block_extent()
        {
            Err(format!(
                "an image of {} cannot be seen as {}, whose texels have another size",
                self.info.format.name(),
                view.format.name()
            ))
        } else if view.levels.is_empty() || view.levels.end > self.info.levels {
            Err(format!(
                "the image has no level {}",
                view.levels.start.max(self.info.levels)
            ))
        } else if view.layers.is_empty() || view.layers.end > self.info.layers {
            Err(format!(
                "the image has no layer {}",
                view.layers.start.max(self.info.layers)
            ))
        } else {
            Ok(self.part(view))
        }
    }

    fn pitches(&self, level: u32) -> Pitches {
        if level == 0 {
            self.pitches
        } else {
            self.info.dense_pitches(level)
        }
    }

    fn part(&self, view: &ViewInfo) -> ImageView {
        let start_of = |level: u32| {
            let slices = view.layers.start * self.info.level_extent(level)[2];
            self.info.level_start(level) as u32 + slices * self.pitches(level).slice
        };
        let first = start_of(view.levels.start);
        let mut level_starts = [0; MAX_LEVELS as usize];
        for (start, level) in level_starts.iter_mut().zip(view.levels.clone()) {
            *start = start_of(level) - first;
        }
        let first_byte = first as usize * view.format.bytes() as usize;
        ImageView {
            info: ImageInfo {
                format: view.format,
                extent: self.info.level_extent(view.levels.start),
                layers: view.layers.len() as u32,
                levels: view.levels.len() as u32,
                samples: self.info.samples,
            },
            swizzle: view.swizzle,
            pitches: self.pitches(view.levels.start),
            level_starts,
            min_lod: 0.0,
            conversion: None,
            memory: self.memory.slice(first_byte..usize::MAX),
        }
    }
}

#[derive(Clone, Debug)]
pub struct ViewInfo {
    /// Its texels have the size of the image's.
    pub format: Format,
    /// Where reads take red, green, blue and alpha from.
    pub swizzle: [Swizzle; 4],
    pub levels: Range<u32>,
    pub layers: Range<u32>,
}

impl ViewInfo {
    pub fn whole(image: &ImageInfo) -> ViewInfo {
        ViewInfo {
            format: image.format,
            swizzle: Default::default(),
            levels: 0..image.levels,
            layers: 0..image.layers,
        }
    }
}

/// Some levels and layers of an image.
#[derive(Clone)]
pub struct ImageView {
    pub(crate) info: ImageInfo,
    swizzle: [Swizzle; 4],
    /// Of the first level. If there are more, no level has gaps.
    pub(crate) pitches: Pitches,
    /// In texels.
    pub(crate) level_starts: [u32; MAX_LEVELS as usize],
    /// Counted from the view's first level. Nothing is read of the levels before it.
    pub(crate) min_lod: f32,
    conversion: Option<YcbcrConversion>,
    /// From the view's first texel on.
    pub(crate) memory: Memory,
}

impl ImageView {
    /// A view that can only be sampled. `memory` has all the planes.
    pub fn of_planes(
        luma: ImageInfo,
        memory: &Memory,
        conversion: YcbcrConversion,
        swizzle: [Swizzle; 4],
    ) -> Result<ImageView, String> {
        let bytes = conversion.chroma.bytes(luma);
        let image = Image::placed(luma, luma.dense_pitches(0), bytes, memory.clone())?;
        Ok(ImageView {
            swizzle,
            conversion: Some(conversion),
            ..image.whole()
        })
    }

    pub fn with_min_lod(self, min_lod: f32) -> ImageView {
        ImageView { min_lod, ..self }
    }

    pub fn info(&self) -> &ImageInfo {
        &self.info
    }

    pub fn pitches(&self) -> Pitches {
        self.pitches
    }

    pub fn memory(&self) -> &Memory {
        &self.memory
    }

    pub(crate) fn kind(&self) -> ViewKind {
        ViewKind {
            format: self.info.format,
            swizzle: self.swizzle,
            samples: self.info.samples,
            has_levels: self.info.levels > 1,
            has_min_lod: self.min_lod > 0.0,
            conversion: self.conversion,
            is_power_of_two: self
                .info
                .extent
                .iter()
                .all(|length| length.is_power_of_two()),
        }
    }
}

/// What the code that reads a view is made for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ViewKind {
    pub format: Format,
    pub swizzle: [Swizzle; 4],
    pub samples: u32,
    pub has_levels: bool,
    pub has_min_lod: bool,
    /// With it, the format is that of luma.
    pub conversion: Option<YcbcrConversion>,
    /// Whether all lengths are, so that coordinates wrap with a mask.
    pub is_power_of_two: bool,
}
