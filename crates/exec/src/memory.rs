//! Bytes that shaders and the host share.
//!
//! The host and the device take turns at a [`Heap`]. While the host has any of its memory mapped, no work starts;
//! while work runs, mapping waits. Work never makes a Rust reference to the bytes, since any two of its resources may
//! overlap: it copies through [`Bytes`], or runs generated code. A shader's data race gives wrong values and no more.
#![allow(unsafe_code)]

use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::ops::{Deref, DerefMut, Range};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, RwLock, RwLockReadGuard, RwLockWriteGuard};

use glisten_base::{limits, unpoisoned};

use crate::addresses::{AddressMap, Owner, PAGE_BYTES};

/// Where a memory lies, as generated code reads it.
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(crate) struct Extent {
    pub start: u64,
    pub size: u64,
}

impl Extent {
    pub fn of<T>(items: &[T]) -> Extent {
        Extent {
            start: items.as_ptr().expose_provenance() as u64,
            size: size_of_val(items) as u64,
        }
    }
}

/// The memory of one device. Clones are the same heap.
#[derive(Clone, Default)]
pub struct Heap(Arc<HeapState>);

#[derive(Default)]
struct HeapState {
    users: Mutex<Users>,
    changed: Condvar,
    addresses: Mutex<Arc<AddressMap>>,
}

#[derive(Default)]
struct Users {
    mappings: usize,
    is_running: bool,
    waiting: usize,
}

impl PartialEq for Heap {
    fn eq(&self, other: &Heap) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Heap {
    /// Makes memory of these bytes, without a copy. It has no device address.
    pub fn adopt(&self, mut bytes: Vec<u8>) -> Memory {
        let extent = Extent {
            start: bytes.as_mut_ptr().expose_provenance() as u64,
            size: bytes.len() as u64,
        };
        self.memory(extent, Arc::new(bytes), false)
    }

    /// Zeros that have a device address.
    pub fn allocate(&self, size: usize) -> Result<Memory, String> {
        limits::BUFFER_BYTES.check(size)?;
        // No other allocation may share a page of the address map.
        let mut pages = memmap2::MmapMut::map_anon(size + 2 * PAGE_BYTES)
            .map_err(|error| format!("cannot allocate {size} bytes: {error}"))?;
        let skipped = pages.as_ptr().addr().wrapping_neg() % PAGE_BYTES;
        let start = pages.as_mut_ptr().wrapping_add(skipped);
        // SAFETY: the bytes lie in the pages, which nothing else can reach.
        unsafe { self.import(start, size, Box::new(pages)) }
    }

    /// Makes memory of the caller's bytes, with a device address. This fails if they share a page of 64 KiB with
    /// other memory that has one.
    ///
    /// # Safety
    ///
    /// The bytes must stay valid until `owner` is dropped, and no reference to them may be used meanwhile.
    pub unsafe fn import(
        &self,
        start: *mut u8,
        size: usize,
        owner: Box<dyn Send + Sync>,
    ) -> Result<Memory, String> {
        limits::BUFFER_BYTES.check(size)?;
        let extent = Extent {
            start: start.expose_provenance() as u64,
            size: size as u64,
        };
        let owner = Owner::from(owner);
        let mut addresses = unpoisoned(self.0.addresses.lock());
        Arc::make_mut(&mut *addresses).insert(extent, owner.clone())?;
        Ok(self.memory(extent, owner, true))
    }

    /// Makes memory of the caller's bytes, without a device address.
    ///
    /// # Safety
    ///
    /// Each byte that work reaches must be valid meanwhile, and no reference to it may be in use.
    pub unsafe fn borrow(&self, start: *mut u8, size: usize) -> Memory {
        let extent = Extent {
            start: start.expose_provenance() as u64,
            size: size as u64,
        };
        self.memory(extent, Arc::new(()), false)
    }

    /// Lets the host do work at once, whatever else runs.
    ///
    /// # Safety
    ///
    /// None of the memory that the work reaches may be mapped meanwhile.
    pub unsafe fn assume_turn(&self) -> ManuallyDrop<Turn<'_>> {
        ManuallyDrop::new(Turn(self))
    }

    fn memory(&self, extent: Extent, owner: Owner, has_address: bool) -> Memory {
        let allocation = Allocation {
            heap: self.clone(),
            extent,
            has_address: has_address.into(),
            mapped: RwLock::new(()),
            _owner: owner,
        };
        Memory {
            allocation: Arc::new(allocation),
            extent,
        }
    }

    /// Waits until the host has nothing mapped and no other work runs. The caller must hold no mapping itself.
    pub fn take_turn(&self) -> Turn<'_> {
        self.wait_until(|users| users.mappings == 0 && !users.is_running)
            .is_running = true;
        Turn(self)
    }

    fn wait_until(&self, is_ready: fn(&Users) -> bool) -> MutexGuard<'_, Users> {
        let mut users = unpoisoned(self.0.users.lock());
        users.waiting += 1;
        let mut users = unpoisoned(self.0.changed.wait_while(users, |users| !is_ready(users)));
        users.waiting -= 1;
        users
    }

    fn leave(&self, change: fn(&mut Users)) {
        let mut users = unpoisoned(self.0.users.lock());
        change(&mut users);
        if users.waiting > 0 {
            self.0.changed.notify_all();
        }
    }
}

/// The device's turn at a heap.
pub struct Turn<'a>(&'a Heap);

impl Turn<'_> {
    pub fn heap(&self) -> &Heap {
        self.0
    }

    /// Panics if the memory is of another heap.
    pub fn bytes<'a>(&'a self, memory: &'a Memory) -> Bytes<'a> {
        assert!(memory.heap() == self.0, "the memory is of another device");
        // SAFETY: the borrow keeps the memory alive, and the turn keeps the host from mapping it.
        unsafe { Bytes::new(memory.extent) }
    }

    /// The allocations that have an address now.
    pub fn addresses(&self) -> AddressSpace<'_> {
        AddressSpace {
            turn: self,
            map: unpoisoned(self.0.0.addresses.lock()).clone(),
        }
    }
}

/// Finds bytes by their device address, during a turn.
pub struct AddressSpace<'a> {
    pub(crate) turn: &'a Turn<'a>,
    pub(crate) map: Arc<AddressMap>,
}

impl AddressSpace<'_> {
    /// Up to the end of the allocation; none if no allocation holds the address.
    #[inline]
    pub fn at(&self, address: u64) -> Bytes<'_> {
        // SAFETY: the map keeps its allocations alive, and the turn keeps the host from mapping them.
        unsafe { Bytes::new(self.map.find(address).unwrap_or_default()) }
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        self.0.leave(|users| users.is_running = false);
    }
}

struct Allocation {
    heap: Heap,
    extent: Extent,
    has_address: AtomicBool,
    /// Keeps the host's mappings apart from each other.
    mapped: RwLock<()>,
    _owner: Owner,
}

impl Drop for Allocation {
    fn drop(&mut self) {
        self.give_up_address();
    }
}

impl Allocation {
    fn give_up_address(&self) {
        if self.has_address.swap(false, Relaxed) {
            let mut addresses = unpoisoned(self.heap.0.addresses.lock());
            Arc::make_mut(&mut *addresses).remove(self.extent);
        }
    }
}

/// An allocation or a part of one, which it keeps alive. Clones are the same bytes.
#[derive(Clone)]
pub struct Memory {
    allocation: Arc<Allocation>,
    extent: Extent,
}

impl Memory {
    pub fn size(&self) -> usize {
        self.extent.size as usize
    }

    pub fn heap(&self) -> &Heap {
        &self.allocation.heap
    }

    /// The device address of the first byte, which is also where the host finds it.
    pub fn address(&self) -> Option<u64> {
        let has_address = self.allocation.has_address.load(Relaxed);
        has_address.then_some(self.extent.start)
    }

    /// From now on no address reaches the allocation, even if a descriptor keeps it alive.
    pub fn give_up_address(&self) {
        self.allocation.give_up_address();
    }

    /// The part of it that lies in `range`.
    pub fn slice(&self, range: Range<usize>) -> Memory {
        let end = range.end.min(self.size()) as u64;
        let start = end.min(range.start as u64);
        Memory {
            allocation: self.allocation.clone(),
            extent: Extent {
                start: self.extent.start + start,
                size: end - start,
            },
        }
    }

    pub(crate) fn extent(&self) -> Extent {
        self.extent
    }

    /// Waits for running work, and for a mapping of the same allocation that writes.
    pub fn read(&self) -> Mapping<'_> {
        self.map(unpoisoned(self.allocation.mapped.read()))
    }

    /// Waits for running work, and for any other mapping of the same allocation.
    pub fn write(&self) -> MappingMut<'_> {
        self.map(unpoisoned(self.allocation.mapped.write()))
    }

    fn map<Guard>(&self, guard: Guard) -> Mapped<'_, Guard> {
        self.heap().wait_until(|users| !users.is_running).mappings += 1;
        Mapped {
            memory: self,
            _guard: guard,
        }
    }

    /// The first byte, for a host that keeps its own accesses apart from running work, as a Vulkan program does.
    pub fn start(&self) -> *mut u8 {
        std::ptr::with_exposed_provenance_mut(self.extent.start as usize)
    }
}

pub type Mapping<'a> = Mapped<'a, RwLockReadGuard<'a, ()>>;
pub type MappingMut<'a> = Mapped<'a, RwLockWriteGuard<'a, ()>>;

/// The host's view of some memory.
pub struct Mapped<'a, Guard> {
    memory: &'a Memory,
    _guard: Guard,
}

impl<Guard> Deref for Mapped<'_, Guard> {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        // SAFETY: the allocation is alive, no work runs, and the guard keeps other writers away.
        unsafe { std::slice::from_raw_parts(self.memory.start(), self.memory.size()) }
    }
}

impl DerefMut for MappingMut<'_> {
    fn deref_mut(&mut self) -> &mut [u8] {
        // SAFETY: the allocation is alive, no work runs, and the guard keeps all other mappings away.
        unsafe { std::slice::from_raw_parts_mut(self.memory.start(), self.memory.size()) }
    }
}

impl<Guard> Drop for Mapped<'_, Guard> {
    fn drop(&mut self) {
        self.memory.heap().leave(|users| users.mappings -= 1);
    }
}

/// Memory as running work sees it: any thread may copy from it and to it.
#[derive(Clone, Copy, Default)]
pub struct Bytes<'a> {
    extent: Extent,
    borrow: PhantomData<&'a ()>,
}

impl<'a> Bytes<'a> {
    /// # Safety
    ///
    /// The extent must be valid during `'a`, and no reference to bytes that are written may be in use.
    #[inline]
    pub(crate) unsafe fn new(extent: Extent) -> Self {
        Bytes {
            extent,
            borrow: PhantomData,
        }
    }

    pub(crate) fn from_mut(bytes: &'a mut [u8]) -> Self {
        Bytes {
            extent: Extent {
                start: bytes.as_mut_ptr().expose_provenance() as u64,
                size: bytes.len() as u64,
            },
            borrow: PhantomData,
        }
    }

    #[inline]
    pub fn size(self) -> usize {
        self.extent.size as usize
    }

    pub(crate) fn extent(self) -> Extent {
        self.extent
    }

    #[inline]
    pub fn contains(self, offset: usize, length: usize) -> bool {
        offset <= self.size() && length <= self.size() - offset
    }

    /// `None` unless all of it lies within the memory.
    #[inline]
    pub fn part(self, offset: usize, length: usize) -> Option<Self> {
        self.contains(offset, length).then(|| Bytes {
            extent: Extent {
                start: self.extent.start + offset as u64,
                size: length as u64,
            },
            ..self
        })
    }

    /// `None` outside the memory.
    #[inline]
    pub fn get<T: bytemuck::Pod>(self, offset: usize) -> Option<T> {
        let from = self
            .part(offset, size_of::<T>())?
            .pointer(0, size_of::<T>());
        // SAFETY: the bytes are within the extent, and any bytes are a `T`.
        Some(unsafe { from.cast::<T>().read_unaligned() })
    }

    /// Does nothing outside the memory.
    #[inline]
    pub fn set<T: bytemuck::Pod>(self, offset: usize, value: T) {
        if self.contains(offset, size_of::<T>()) {
            self.write(offset, bytemuck::bytes_of(&value));
        }
    }

    #[inline]
    fn pointer(self, offset: usize, length: usize) -> *mut u8 {
        assert!(self.contains(offset, length));
        std::ptr::with_exposed_provenance_mut(self.extent.start as usize + offset)
    }

    /// Panics outside the memory.
    #[inline]
    pub fn read(self, offset: usize, to: &mut [u8]) {
        let from = self.pointer(offset, to.len());
        // SAFETY: the bytes are within the extent, and `to` is a reference, so it lies elsewhere.
        unsafe { std::ptr::copy_nonoverlapping(from, to.as_mut_ptr(), to.len()) }
    }

    /// Panics outside either memory. The two may overlap.
    #[inline]
    pub fn copy(self, offset: usize, to: Bytes, to_offset: usize, length: usize) {
        let from = self.pointer(offset, length);
        let to = to.pointer(to_offset, length);
        // SAFETY: the bytes are within their extents.
        unsafe { std::ptr::copy(from, to, length) }
    }

    /// Panics outside the memory.
    #[inline]
    pub fn write(self, offset: usize, from: &[u8]) {
        let to = self.pointer(offset, from.len());
        // SAFETY: the bytes are within the extent, and `from` is a reference, so it lies elsewhere.
        unsafe { std::ptr::copy_nonoverlapping(from.as_ptr(), to, from.len()) }
    }
}
