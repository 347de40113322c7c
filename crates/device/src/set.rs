//! Descriptor sets.

use std::sync::{Arc, Mutex};

use glisten_exec::memory::Heap;
use glisten_exec::{Descriptor, DescriptorTable, SetLayout, unpoisoned};

/// Clones are the same set. A command sees the descriptors that the set has when the command starts, so a set may be
/// written after it is bound, and writing never waits.
#[derive(Clone)]
pub struct DescriptorSet(Arc<Mutex<DescriptorTable>>);

impl DescriptorSet {
    pub(crate) fn new(heap: &Heap, layout: &SetLayout) -> DescriptorSet {
        DescriptorSet::of(DescriptorTable::new(heap, layout))
    }

    fn of(table: DescriptorTable) -> DescriptorSet {
        DescriptorSet(Arc::new(Mutex::new(table)))
    }

    pub fn write(&self, binding: u32, element: u32, descriptor: Descriptor) -> Result<(), String> {
        unpoisoned(self.0.lock()).write(binding, element, descriptor)
    }

    pub fn read(&self, binding: u32, element: u32) -> Descriptor {
        let table = unpoisoned(self.0.lock());
        let descriptor = table.binding(binding).get(element as usize);
        descriptor.cloned().unwrap_or_default()
    }

    /// Another set, with the descriptors that this one has now.
    pub fn duplicate(&self) -> DescriptorSet {
        DescriptorSet::of(self.table())
    }

    /// A duplicate in which dynamic buffers are moved. Each item is a binding, an element and its offset.
    pub fn with_offsets(&self, offsets: impl Iterator<Item = (u32, u32, usize)>) -> DescriptorSet {
        DescriptorSet::of(self.table().with_offsets(offsets))
    }

    pub(crate) fn table(&self) -> DescriptorTable {
        unpoisoned(self.0.lock()).clone()
    }
}
