//! Descriptor sets.

use std::sync::{Arc, RwLock, RwLockReadGuard};

use glisten_exec::memory::Heap;
use glisten_exec::{Descriptor, DescriptorTable, SetLayout, unpoisoned};

/// Clones are the same set. A command sees the descriptors that the set has when the command runs, so a set may be
/// written after it is bound.
#[derive(Clone)]
pub struct DescriptorSet(Arc<RwLock<DescriptorTable>>);

impl DescriptorSet {
    pub(crate) fn new(heap: &Heap, layout: &SetLayout) -> DescriptorSet {
        DescriptorSet(Arc::new(RwLock::new(DescriptorTable::new(heap, layout))))
    }

    /// Waits for a command that is using the set.
    pub fn write(&self, binding: u32, element: u32, descriptor: Descriptor) -> Result<(), String> {
        unpoisoned(self.0.write()).write(binding, element, descriptor)
    }

    pub(crate) fn table(&self) -> RwLockReadGuard<'_, DescriptorTable> {
        unpoisoned(self.0.read())
    }

    pub(crate) fn is(&self, other: &DescriptorSet) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}
