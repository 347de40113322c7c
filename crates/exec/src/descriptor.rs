//! Descriptors, and the records in which kernels find them as they run.

use std::mem::offset_of;
use std::sync::{Arc, OnceLock};

use glisten_base::limits;

use crate::SetLayout;
use crate::image::{ImageView, MAX_ANISOTROPY, MAX_LEVELS, Sampler, SamplerKind, ViewKind};
use crate::memory::{Extent, Heap, Memory};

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
    fn extent(&self, offset: usize) -> Extent {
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
    fn of(descriptor: &Descriptor) -> Record {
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

/// The descriptors of one set, which keep their memory alive. All start as null.
///
/// A clone is a snapshot, and costs nothing until one of the two is written.
#[derive(Clone)]
pub struct DescriptorTable {
    contents: Arc<Contents>,
    /// These take the place of the contents' own, once dynamic offsets have been applied.
    moved_extents: Option<Arc<[Extent]>>,
}

/// A layout may allow a million descriptors of which a few are used, so nothing past the last one written is touched.
struct Contents {
    heap: Heap,
    layout: SetLayout,
    /// Up to the last that has been written.
    descriptors: Vec<Descriptor>,
    /// What generated code reads of each descriptor: an [`Extent`] and a [`Record`]. Zeroed integers come from the
    /// system as untouched pages, which a vector of structs would not.
    extents: Vec<u64>,
    records: Vec<u32>,
    /// For each binding, once it has been asked for: the kind that its descriptors have in common.
    kinds: Vec<OnceLock<Kind>>,
}

impl Contents {
    fn new(heap: &Heap, layout: &SetLayout) -> Contents {
        let count = layout.descriptor_count();
        Contents {
            heap: heap.clone(),
            layout: layout.clone(),
            descriptors: Vec::new(),
            extents: vec![0; count * size_of::<Extent>() / 8],
            records: vec![0; count * size_of::<Record>() / 4],
            kinds: vec![OnceLock::new(); layout.binding_count()],
        }
    }
}

impl SetLayout {
    /// Those that a set of it takes at first.
    pub fn set_bytes(&self) -> usize {
        self.descriptor_count() * (size_of::<Extent>() + size_of::<Record>())
    }
}

impl Clone for Contents {
    fn clone(&self) -> Contents {
        let mut copy = Contents::new(&self.heap, &self.layout);
        let extent_words = self.descriptors.len() * size_of::<Extent>() / 8;
        let record_words = self.descriptors.len() * size_of::<Record>() / 4;
        copy.descriptors.clone_from(&self.descriptors);
        copy.extents[..extent_words].copy_from_slice(&self.extents[..extent_words]);
        copy.records[..record_words].copy_from_slice(&self.records[..record_words]);
        copy
    }
}

impl DescriptorTable {
    pub fn new(heap: &Heap, layout: &SetLayout) -> DescriptorTable {
        DescriptorTable {
            contents: Arc::new(Contents::new(heap, layout)),
            moved_extents: None,
        }
    }

    pub fn layout(&self) -> &SetLayout {
        &self.contents.layout
    }

    pub fn write(
        &mut self,
        binding: u32,
        element: u32,
        descriptor: Descriptor,
    ) -> Result<(), String> {
        let missing = || format!("the set has no element {element} of binding {binding}");
        let (position, mut descriptors) = self.layout().find(binding).ok_or_else(missing)?;
        let at = descriptors.nth(element as usize).ok_or_else(missing)? as usize;
        if let Some(memory) = descriptor.memory() {
            limits::BUFFER_BYTES.check(memory.size())?;
            if memory.heap() != self.heap() {
                return Err("the memory is of another device".into());
            }
        }
        self.moved_extents = None;
        let contents = Arc::make_mut(&mut self.contents);
        if contents.descriptors.len() <= at {
            contents.descriptors.resize(at + 1, Descriptor::Null);
        }
        bytemuck::cast_slice_mut(&mut contents.extents)[at] = descriptor.extent(0);
        bytemuck::cast_slice_mut(&mut contents.records)[at] = Record::of(&descriptor);
        contents.descriptors[at] = descriptor;
        contents.kinds[position].take();
        Ok(())
    }

    /// A snapshot in which some dynamic buffers are moved. Each item is a binding, an element and its offset.
    pub fn with_offsets(
        &self,
        offsets: impl Iterator<Item = (u32, u32, usize)>,
    ) -> DescriptorTable {
        let mut extents: Vec<Extent> = bytemuck::cast_slice(&self.contents.extents).to_vec();
        for (binding, element, offset) in offsets {
            if let Some((_, mut positions)) = self.layout().find(binding)
                && let Some(at) = positions.nth(element as usize)
                && let Some(descriptor) = self.descriptors().get(at as usize)
            {
                extents[at as usize] = descriptor.extent(offset);
            }
        }
        DescriptorTable {
            contents: self.contents.clone(),
            moved_extents: Some(extents.into()),
        }
    }

    /// The elements of a binding, perhaps without null ones at the end; none if the layout lacks it.
    pub fn binding(&self, binding: u32) -> &[Descriptor] {
        let Some((_, range)) = self.layout().find(binding) else {
            return &[];
        };
        let written = self.descriptors();
        let end = written.len().min(range.end as usize);
        &written[end.min(range.start as usize)..end]
    }

    /// The kind of view and of sampler that a binding's descriptors have in common, null ones aside.
    pub fn common_kind(&self, binding: u32) -> Kind {
        let Some((position, _)) = self.layout().find(binding) else {
            return Kind::default();
        };
        *self.contents.kinds[position].get_or_init(|| {
            let kinds = || self.binding(binding).iter().map(Descriptor::kind);
            Kind {
                view: common(kinds().filter_map(|kind| kind.view)),
                sampler: common(kinds().filter_map(|kind| kind.sampler)),
            }
        })
    }

    pub(crate) fn heap(&self) -> &Heap {
        &self.contents.heap
    }

    pub(crate) fn descriptors(&self) -> &[Descriptor] {
        &self.contents.descriptors
    }

    pub(crate) fn extents(&self) -> &[Extent] {
        match &self.moved_extents {
            Some(extents) => extents,
            None => bytemuck::cast_slice(&self.contents.extents),
        }
    }

    pub(crate) fn records(&self) -> &[Record] {
        bytemuck::cast_slice(&self.contents.records)
    }
}

fn common<T: PartialEq>(mut items: impl Iterator<Item = T>) -> Option<T> {
    let first = items.next()?;
    items.all(|item| item == first).then_some(first)
}
