//! Descriptor sets.

use std::sync::{Arc, Mutex};

use glisten_base::unpoisoned;
use glisten_exec::memory::Heap;
use glisten_exec::{Descriptor, DescriptorTable, SetLayout};

/// Clones are the same set. A command sees the descriptors that the set has when the command starts, so a set may be
/// written after it is bound, and writing never waits.
#[derive(Clone)]
pub struct DescriptorSet {
    table: Arc<Mutex<DescriptorTable>>,
    /// Each is a binding, an element and the offset of that dynamic buffer.
    offsets: Option<Arc<[(u32, u32, usize)]>>,
}

impl DescriptorSet {
    pub(crate) fn new(heap: &Heap, layout: &SetLayout) -> DescriptorSet {
        DescriptorSet::of(DescriptorTable::new(heap, layout))
    }

    fn of(table: DescriptorTable) -> DescriptorSet {
        DescriptorSet {
            table: Arc::new(Mutex::new(table)),
            offsets: None,
        }
    }

    pub fn write(&self, binding: u32, element: u32, descriptor: Descriptor) -> Result<(), String> {
        unpoisoned(self.table.lock()).write(binding, element, descriptor)
    }

    pub fn read(&self, binding: u32, element: u32) -> Descriptor {
        unpoisoned(self.table.lock()).read(binding, element)
    }

    /// Another set, with the descriptors that this one has now.
    pub fn duplicate(&self) -> DescriptorSet {
        DescriptorSet::of(self.table())
    }

    /// The same set, with dynamic buffers moved. Each item is a binding, an element and its offset.
    pub fn with_offsets(&self, offsets: impl Iterator<Item = (u32, u32, usize)>) -> DescriptorSet {
        DescriptorSet {
            table: self.table.clone(),
            offsets: Some(offsets.collect()),
        }
    }

    pub(crate) fn table(&self) -> DescriptorTable {
        let table = unpoisoned(self.table.lock());
        match &self.offsets {
            Some(offsets) => table.with_offsets(offsets),
            None => table.clone(),
        }
    }
}
