//! Descriptors, and the records in which kernels find them as they run.

use std::mem::offset_of;

use crate::image::{ImageView, MAX_ANISOTROPY, MAX_LEVELS, Sampler, SamplerKind, ViewKind};
use crate::memory::{Extent, Memory};

/// One element of a binding.
#[derive(Clone, Default)]
pub enum Descriptor {
    /// Reads give zeros, and writes are dropped.
    #[default]
    Null,
    Buffer(Memory),
    /// So many bytes of the memory, from an offset that is given when the set is bound.
    DynamicBuffer(Memory, usize),
    /// An image or a texel buffer.
    Image(ImageView),
    Sampler(Sampler),
    CombinedImageSampler(ImageView, Sampler),
}

impl Descriptor {
    pub fn view(&self) -> Option<&ImageView> {
        match self {
            Descriptor::Image(view) | Descriptor::CombinedImageSampler(view, _) => Some(view),
            _ => None,
        }
    }

    pub fn sampler(&self) -> Option<&Sampler> {
        match self {
            Descriptor::Sampler(sampler) | Descriptor::CombinedImageSampler(_, sampler) => {
                Some(sampler)
            }
            _ => None,
        }
    }

    pub fn memory(&self) -> Option<&Memory> {
        match self {
            Descriptor::Buffer(memory) | Descriptor::DynamicBuffer(memory, _) => Some(memory),
            _ => self.view().map(|view| &view.memory),
        }
    }

    /// Only a dynamic buffer takes notice of the offset.
    pub(crate) fn extent(&self, offset: usize) -> Extent {
        match self {
            Descriptor::DynamicBuffer(memory, size) => {
                memory.slice(offset..offset.saturating_add(*size)).extent()
            }
            _ => self.memory().map(Memory::extent).unwrap_or_default(),
        }
    }

    pub(crate) fn kind(&self) -> Kind {
        Kind {
            view: self.view().map(ImageView::kind),
            sampler: self.sampler().map(Sampler::kind),
        }
    }
}

/// What the code that reads an image is made for. Sizes and addresses are not a part of it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Kind {
    pub(crate) view: Option<ViewKind>,
    pub(crate) sampler: Option<SamplerKind>,
}

/// The numbers of an image view and a sampler, as generated code reads them. A null descriptor's are zeros.
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(crate) struct Record {
    pub extent: [u32; 3],
    pub layers: u32,
    pub levels: u32,
    pub samples: u32,
    pub texel_bytes: u32,
    pub row_pitch: u32,
    pub slice_pitch: u32,
    pub view_min_lod: f32,
    pub has_sampler: u32,
    pub lod_bias: f32,
    pub min_lod: f32,
    pub max_lod: f32,
    pub max_anisotropy: f32,
    pub custom_border: [u32; 4],
    pub level_starts: [u32; MAX_LEVELS as usize],
}

/// The offsets of the fields of a [`Record`].
pub(crate) mod field {
    use super::{Record, offset_of};

    pub const EXTENT: usize = offset_of!(Record, extent);
    pub const LAYERS: usize = offset_of!(Record, layers);
    pub const LEVELS: usize = offset_of!(Record, levels);
    pub const SAMPLES: usize = offset_of!(Record, samples);
    pub const TEXEL_BYTES: usize = offset_of!(Record, texel_bytes);
    pub const ROW_PITCH: usize = offset_of!(Record, row_pitch);
    pub const SLICE_PITCH: usize = offset_of!(Record, slice_pitch);
    pub const VIEW_MIN_LOD: usize = offset_of!(Record, view_min_lod);
    pub const HAS_SAMPLER: usize = offset_of!(Record, has_sampler);
    pub const LOD_BIAS: usize = offset_of!(Record, lod_bias);
    pub const MIN_LOD: usize = offset_of!(Record, min_lod);
    pub const MAX_LOD: usize = offset_of!(Record, max_lod);
    pub const MAX_ANISOTROPY: usize = offset_of!(Record, max_anisotropy);
    pub const CUSTOM_BORDER: usize = offset_of!(Record, custom_border);
    pub const LEVEL_STARTS: usize = offset_of!(Record, level_starts);
}

pub(crate) const RECORD_BYTES: u32 = size_of::<Record>() as u32;

impl Record {
    pub fn of(descriptor: &Descriptor) -> Record {
        let mut record = Record::default();
        if let Some(view) = descriptor.view() {
            record.extent = view.info.extent;
            record.layers = view.info.layers;
            record.levels = view.info.levels;
            record.samples = view.info.samples;
            record.texel_bytes = view.info.format.bytes();
            record.row_pitch = view.pitches.row;
            record.slice_pitch = view.pitches.slice;
            record.view_min_lod = view.min_lod;
            record.level_starts = view.level_starts;
        }
        if let Some(sampler) = descriptor.sampler() {
            record.has_sampler = 1;
            record.lod_bias = sampler.lod_bias;
            record.min_lod = sampler.min_lod;
            record.max_lod = sampler.max_lod;
            record.max_anisotropy = sampler.max_anisotropy.min(MAX_ANISOTROPY);
            record.custom_border = sampler.custom_border;
        }
        record
    }
}
