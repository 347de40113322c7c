//! The descriptors of one set.
//!
//! A layout may allow a million descriptors of which a few are used. So they are kept in pages, and a page that has
//! never been written takes no memory and no time.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use glisten_base::limits;
use memmap2::MmapMut;

use crate::SetLayout;
use crate::descriptor::{Descriptor, Kind, Record};
use crate::memory::{Extent, Heap};

const PAGE: usize = 256;
/// From this size on, zeros are mapped. The allocator might clear memory that it has, and so touch all of it.
const MAPPED_BYTES: usize = 1 << 18;

/// It keeps the memory of its descriptors alive. All start as null.
///
/// A clone is a snapshot, and costs nothing until one of the two is written.
#[derive(Clone)]
pub struct DescriptorTable {
    contents: Arc<Contents>,
    /// These take the place of the contents' own, once dynamic offsets have been applied.
    moved_extents: Option<Arc<[Extent]>>,
}

struct Contents {
    heap: Heap,
    layout: SetLayout,
    /// Each goes up to the last descriptor that has been written in it.
    pages: Vec<Vec<Descriptor>>,
    /// What generated code reads: an [`Extent`] for each descriptor, and then a [`Record`] for each.
    numbers: Zeros,
    /// For each binding, once it has been asked for: the kind that its descriptors have in common.
    kinds: Vec<OnceLock<Kind>>,
}

enum Zeros {
    Allocated(Vec<u64>),
    Mapped(MmapMut),
}

impl Zeros {
    fn new(bytes: usize) -> Zeros {
        match (bytes >= MAPPED_BYTES).then(|| MmapMut::map_anon(bytes)) {
            Some(Ok(mapped)) => Zeros::Mapped(mapped),
            _ => Zeros::Allocated(vec![0; bytes.div_ceil(8)]),
        }
    }

    fn bytes(&self) -> &[u8] {
        match self {
            Zeros::Allocated(words) => bytemuck::cast_slice(words),
            Zeros::Mapped(bytes) => bytes,
        }
    }

    fn bytes_mut(&mut self) -> &mut [u8] {
        match self {
            Zeros::Allocated(words) => bytemuck::cast_slice_mut(words),
            Zeros::Mapped(bytes) => bytes,
        }
    }
}

impl SetLayout {
    /// Those that a set of it takes at first.
    pub fn set_bytes(&self) -> usize {
        self.descriptor_count() * (size_of::<Extent>() + size_of::<Record>())
    }
}

impl Contents {
    fn new(heap: &Heap, layout: &SetLayout) -> Contents {
        Contents {
            heap: heap.clone(),
            layout: layout.clone(),
            pages: Vec::new(),
            numbers: Zeros::new(layout.set_bytes()),
            kinds: vec![OnceLock::new(); layout.binding_count()],
        }
    }

    fn records_start(&self) -> usize {
        self.layout.descriptor_count() * size_of::<Extent>()
    }

    fn extents(&self) -> &[Extent] {
        bytemuck::cast_slice(&self.numbers.bytes()[..self.records_start()])
    }

    fn records(&self) -> &[Record] {
        bytemuck::cast_slice(&self.numbers.bytes()[self.records_start()..self.layout.set_bytes()])
    }

    fn numbers_mut(&mut self) -> (&mut [Extent], &mut [Record]) {
        let middle = self.records_start();
        let end = self.layout.set_bytes();
        let (extents, records) = self.numbers.bytes_mut()[..end].split_at_mut(middle);
        (
            bytemuck::cast_slice_mut(extents),
            bytemuck::cast_slice_mut(records),
        )
    }

    /// Those at some positions, without many of the null ones.
    fn written(&self, positions: Range<u32>) -> impl Iterator<Item = &Descriptor> {
        let [start, end] = [positions.start as usize, positions.end as usize];
        let pages = self.pages.iter().enumerate();
        let pages = pages.take(end.div_ceil(PAGE)).skip(start / PAGE);
        pages.flat_map(move |(number, page)| {
            let first = number * PAGE;
            let part = page.iter().take(end - first);
            part.skip(start.saturating_sub(first))
        })
    }
}

impl Clone for Contents {
    fn clone(&self) -> Contents {
        let mut copy = Contents::new(&self.heap, &self.layout);
        copy.pages.clone_from(&self.pages);
        copy.kinds.clone_from(&self.kinds);
        let (extents, records) = copy.numbers_mut();
        for (number, page) in self.pages.iter().enumerate() {
            let written = number * PAGE..number * PAGE + page.len();
            extents[written.clone()].copy_from_slice(&self.extents()[written.clone()]);
            records[written.clone()].copy_from_slice(&self.records()[written]);
        }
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
        let (extents, records) = contents.numbers_mut();
        extents[at] = descriptor.extent(0);
        records[at] = Record::of(&descriptor);
        if contents.kinds[position].get() != Some(&descriptor.kind()) {
            contents.kinds[position].take();
        }
        if contents.pages.len() <= at / PAGE {
            contents.pages.resize(at / PAGE + 1, Vec::new());
        }
        let page = &mut contents.pages[at / PAGE];
        if page.len() <= at % PAGE {
            page.resize(at % PAGE + 1, Descriptor::Null);
        }
        page[at % PAGE] = descriptor;
        Ok(())
    }

    /// A snapshot in which some dynamic buffers are moved. Each item is a binding, an element and its offset.
    pub fn with_offsets(&self, offsets: &[(u32, u32, usize)]) -> DescriptorTable {
        let mut extents: Arc<[Extent]> = self.contents.extents().into();
        let moved = Arc::get_mut(&mut extents).expect("it is new");
        for &(binding, element, offset) in offsets {
            if let Some(at) = self.position(binding, element)
                && let Some(descriptor) = self.descriptor(at)
            {
                moved[at as usize] = descriptor.extent(offset);
            }
        }
        DescriptorTable {
            contents: self.contents.clone(),
            moved_extents: Some(extents),
        }
    }

    fn position(&self, binding: u32, element: u32) -> Option<u32> {
        self.layout().find(binding)?.1.nth(element as usize)
    }

    pub fn read(&self, binding: u32, element: u32) -> Descriptor {
        let found = self.position(binding, element);
        let found = found.and_then(|at| self.descriptor(at));
        found.cloned().unwrap_or_default()
    }

    /// The elements of a binding, perhaps without null ones at the end; none if the layout lacks it.
    pub fn binding(&self, binding: u32) -> Vec<Descriptor> {
        let Some((_, positions)) = self.layout().find(binding) else {
            return Vec::new();
        };
        let pages = &self.contents.pages;
        let end = pages
            .last()
            .map_or(0, |last| (pages.len() - 1) * PAGE + last.len());
        positions
            .take_while(|&at| (at as usize) < end)
            .map(|at| self.descriptor(at).cloned().unwrap_or_default())
            .collect()
    }

    /// The kind of view and of sampler that a binding's descriptors have in common, null ones aside.
    pub fn common_kind(&self, binding: u32) -> Kind {
        let Some((position, positions)) = self.layout().find(binding) else {
            return Kind::default();
        };
        *self.contents.kinds[position].get_or_init(|| {
            let kinds = || {
                self.contents
                    .written(positions.clone())
                    .map(Descriptor::kind)
            };
            Kind {
                view: common(kinds().filter_map(|kind| kind.view)),
                sampler: common(kinds().filter_map(|kind| kind.sampler)),
            }
        })
    }

    pub(crate) fn heap(&self) -> &Heap {
        &self.contents.heap
    }

    /// `None` for some of the null ones.
    #[inline]
    pub(crate) fn descriptor(&self, position: u32) -> Option<&Descriptor> {
        let at = position as usize;
        self.contents.pages.get(at / PAGE)?.get(at % PAGE)
    }

    pub(crate) fn extents(&self) -> &[Extent] {
        match &self.moved_extents {
            Some(extents) => extents,
            None => self.contents.extents(),
        }
    }

    pub(crate) fn records(&self) -> &[Record] {
        self.contents.records()
    }
}

fn common<T: PartialEq>(mut items: impl Iterator<Item = T>) -> Option<T> {
    let first = items.next()?;
    items.all(|item| item == first).then_some(first)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::image::Sampler;

    #[test]
    fn a_snapshot_of_a_huge_set_keeps_what_it_had_and_only_that() {
        let layout = SetLayout::new([(0, 500_000), (1, 500_000)]).unwrap();
        let mut table = DescriptorTable::new(&Heap::default(), &layout);
        let sampler = || Descriptor::Sampler(Sampler::default());
        table.write(1, 300, sampler()).unwrap();
        let snapshot = table.clone();
        table.write(0, 7, sampler()).unwrap();
        let has = |table: &DescriptorTable, binding, element| {
            let at = table.position(binding, element).unwrap() as usize;
            assert_eq!(
                table.read(binding, element).sampler().is_some(),
                table.records()[at].has_sampler == 1
            );
            table.records()[at].has_sampler == 1
        };
        assert!(has(&table, 1, 300) && has(&table, 0, 7) && !has(&table, 1, 299));
        assert!(has(&snapshot, 1, 300) && !has(&snapshot, 0, 7));
        assert!(table.common_kind(0).sampler.is_some());
        assert!(snapshot.common_kind(0).sampler.is_none());
        assert!(table.contents.written(0..1_000_000).count() <= 2 * PAGE);
    }
}
