//! Finds the live allocation that holds a device address.
//!
//! A device address is the host's address of the same byte. A kernel looks it up as a processor would, in a page table
//! of two levels, which takes three loads and no branch. The table is one array of words. It starts with a
//! directory, which has the number of a *leaf* for each value of an address's upper word. A leaf has two words for each
//! page of those 4 GiB: the index of the allocation's memory, and the lower word of the allocation's address.

use std::sync::Arc;

use crate::kernel::space;
use crate::memory::Extent;

pub const PAGE_BITS: u32 = 16;
pub const PAGE_BYTES: usize = 1 << PAGE_BITS;
/// Enough for addresses of 48 bits.
pub const DIRECTORY_ENTRIES: u32 = 1 << 16;
pub const DIRECTORY_BYTES: u32 = 4 * DIRECTORY_ENTRIES;
pub const PAGE_ENTRY_BYTES: u32 = 8;
pub const LEAF_BYTES: u32 = PAGE_ENTRY_BYTES << (32 - PAGE_BITS);

/// What keeps an allocation's bytes valid.
pub type Owner = Arc<dyn Send + Sync>;

/// A clone keeps its allocations valid, so running work can go on with one while the host allocates and frees.
#[derive(Clone, Default)]
pub struct AddressMap {
    /// Leaf 0 stays empty, and stands for all that are missing.
    words: Vec<u32>,
    allocations: Vec<Extent>,
    owners: Vec<Option<Owner>>,
    /// The positions among the allocations that can be used again.
    free: Vec<usize>,
}

impl AddressMap {
    pub fn table(&self) -> Extent {
        Extent::of(&self.words)
    }

    pub fn allocations(&self) -> &[Extent] {
        &self.allocations
    }

    /// From the address to the end of the allocation that holds it.
    #[inline]
    pub fn find(&self, address: u64) -> Option<Extent> {
        let directory = self.words.get(..DIRECTORY_ENTRIES as usize)?;
        let leaf = *directory.get((address >> 32) as usize)? as usize;
        let page = (address as u32 >> PAGE_BITS) as usize;
        let offset = DIRECTORY_BYTES as usize
            + leaf * LEAF_BYTES as usize
            + page * PAGE_ENTRY_BYTES as usize;
        // A page without an allocation gives the first, which the address is then outside of.
        let (_, position) = space::split(self.words[offset / 4]);
        let allocation = self.allocations.get(position as usize)?;
        let skipped = address.checked_sub(allocation.start)?;
        Some(Extent {
            start: address,
            size: allocation.size.checked_sub(skipped)?,
        })
    }

    pub fn insert(&mut self, extent: Extent, owner: Owner) -> Result<(), String> {
        if (extent.start + extent.size) >> 32 >= DIRECTORY_ENTRIES.into() {
            return Err("the memory lies past the 48 bits of a device address".into());
        }
        if pages(extent).any(|page| *self.entry(page) != [0; 2]) {
            return Err("the memory shares a page with other memory that has an address".into());
        }
        let position = self.free.pop().unwrap_or(self.allocations.len());
        if position >= space::CAPACITY as usize {
            return Err("too many allocations have a device address".into());
        } else if position == self.allocations.len() {
            self.allocations.push(extent);
            self.owners.push(Some(owner));
        } else {
            self.allocations[position] = extent;
            self.owners[position] = Some(owner);
        }
        let memory = space::memory(space::ALLOCATIONS, position as u32);
        for page in pages(extent) {
            *self.entry(page) = [memory, extent.start as u32];
        }
        Ok(())
    }

    pub fn remove(&mut self, extent: Extent) {
        let [memory, _] = *self.entry(extent.start >> PAGE_BITS);
        let position = space::split(memory).1 as usize;
        self.allocations[position] = Extent::default();
        self.owners[position] = None;
        self.free.push(position);
        for page in pages(extent) {
            *self.entry(page) = [0; 2];
        }
    }

    /// Adds the page's leaf if it is missing.
    fn entry(&mut self, page: u64) -> &mut [u32; 2] {
        const DIRECTORY: usize = DIRECTORY_ENTRIES as usize;
        const LEAF: usize = LEAF_BYTES as usize / 4;
        if self.words.is_empty() {
            self.words = vec![0; DIRECTORY + LEAF];
        }
        let upper = (page >> (32 - PAGE_BITS)) as usize;
        if self.words[upper] == 0 {
            self.words[upper] = ((self.words.len() - DIRECTORY) / LEAF) as u32;
            self.words.resize(self.words.len() + LEAF, 0);
        }
        let leaf = DIRECTORY + self.words[upper] as usize * LEAF;
        &mut self.words[leaf..].as_chunks_mut().0[page as usize % (LEAF / 2)]
    }
}

/// Even an empty allocation has one.
fn pages(extent: Extent) -> std::ops::RangeInclusive<u64> {
    let last = extent.start + extent.size.saturating_sub(1);
    extent.start >> PAGE_BITS..=last >> PAGE_BITS
}
