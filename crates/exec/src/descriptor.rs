//! Descriptors, and the records in which kernels find them as they run.

use std::mem::offset_of;
use std::sync::OnceLock;

use glisten_base::limits;

use crate::SetLayout;
use crate::image::{ImageView, MAX_LEVELS, Sampler, SamplerKind, ViewKind};
use crate::memory::{Extent, Heap, Memory};

/// One element of a binding.
#[derive(Clone, Default)]
pub enum Descriptor {
    /// Reads give zeros, and writes are dropped.
    #[default]
    Null,
    Buffer(Memory),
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
            Descriptor::Buffer(memory) => Some(memory),
            _ => self.view().map(|view| &view.memory),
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
    pub has_sampler: u32,
    pub lod_bias: f32,
    pub min_lod: f32,
    pub max_lod: f32,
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
    pub const HAS_SAMPLER: usize = offset_of!(Record, has_sampler);
    pub const LOD_BIAS: usize = offset_of!(Record, lod_bias);
    pub const MIN_LOD: usize = offset_of!(Record, min_lod);
    pub const MAX_LOD: usize = offset_of!(Record, max_lod);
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
            record.level_starts = view.level_starts;
        }
        if let Some(sampler) = descriptor.sampler() {
            record.has_sampler = 1;
            record.lod_bias = sampler.lod_bias;
            record.min_lod = sampler.min_lod;
            record.max_lod = sampler.max_lod;
        }
        record
    }
}

/// The descriptors of one set, which keep their memory alive. All start as null.
pub struct DescriptorTable {
    heap: Heap,
    layout: SetLayout,
    descriptors: Vec<Descriptor>,
    /// These two are what generated code reads of each descriptor.
    extents: Vec<Extent>,
    records: Vec<Record>,
    /// For each binding, once it has been asked for: the kind that its descriptors have in common.
    kinds: Vec<OnceLock<Kind>>,
}

impl DescriptorTable {
    pub fn new(heap: &Heap, layout: &SetLayout) -> DescriptorTable {
        let count = layout.descriptor_count();
        DescriptorTable {
            heap: heap.clone(),
            layout: layout.clone(),
            descriptors: vec![Descriptor::Null; count],
            extents: vec![Extent::default(); count],
            records: vec![Record::default(); count],
            kinds: vec![OnceLock::new(); layout.binding_count()],
        }
    }

    pub fn layout(&self) -> &SetLayout {
        &self.layout
    }

    pub fn write(
        &mut self,
        binding: u32,
        element: u32,
        descriptor: Descriptor,
    ) -> Result<(), String> {
        let missing = || format!("the set has no element {element} of binding {binding}");
        let (position, mut descriptors) = self.layout.find(binding).ok_or_else(missing)?;
        let at = descriptors.nth(element as usize).ok_or_else(missing)? as usize;
        if let Some(memory) = descriptor.memory() {
            limits::BUFFER_BYTES.check(memory.size())?;
            if *memory.heap() != self.heap {
                return Err("the memory is of another device".into());
            }
        }
        self.extents[at] = descriptor.memory().map(Memory::extent).unwrap_or_default();
        self.records[at] = Record::of(&descriptor);
        self.descriptors[at] = descriptor;
        self.kinds[position].take();
        Ok(())
    }

    /// The elements of a binding; none if the layout lacks it.
    pub fn binding(&self, binding: u32) -> &[Descriptor] {
        match self.layout.find(binding) {
            Some((_, range)) => &self.descriptors[range.start as usize..range.end as usize],
            None => &[],
        }
    }

    /// The kind of view and of sampler that a binding's descriptors have in common, null ones aside.
    pub fn common_kind(&self, binding: u32) -> Kind {
        let Some((position, _)) = self.layout.find(binding) else {
            return Kind::default();
        };
        *self.kinds[position].get_or_init(|| {
            let kinds = || self.binding(binding).iter().map(Descriptor::kind);
            Kind {
                view: common(kinds().filter_map(|kind| kind.view)),
                sampler: common(kinds().filter_map(|kind| kind.sampler)),
            }
        })
    }

    pub(crate) fn heap(&self) -> &Heap {
        &self.heap
    }

    pub(crate) fn descriptors(&self) -> &[Descriptor] {
        &self.descriptors
    }

    pub(crate) fn extents(&self) -> &[Extent] {
        &self.extents
    }

    pub(crate) fn records(&self) -> &[Record] {
        &self.records
    }
}

fn common<T: PartialEq>(mut items: impl Iterator<Item = T>) -> Option<T> {
    let first = items.next()?;
    items.all(|item| item == first).then_some(first)
}
