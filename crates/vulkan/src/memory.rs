//! Device memory and buffers. There is one type of memory, which is the host's, and it is always mapped.

use std::ffi::c_void;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use ash::vk;
use glisten_device::image::{Image, ImageInfo, ImageView};
use glisten_device::{MAX_BYTES, Memory};

use crate::abi::{Outcome, find, find_mut, list, optional, optional_mut};
use crate::device::Device;
use crate::object::{Allocator, Handle, Object, Out, create};
use crate::physical::formats::format_of;
use crate::physical::limits::ALIGNMENT;
use crate::system::{discard_pages, physical_memory};

/// The machine's memory, or the less that a container may use.
pub static HEAP_BYTES: LazyLock<u64> = LazyLock::new(|| {
    // In the second version of control groups, and in the first.
    let files = ["memory.max", "memory/memory.limit_in_bytes"];
    let limit = |file| {
        let text = std::fs::read_to_string(format!("/sys/fs/cgroup/{file}")).ok()?;
        text.trim().parse().ok()
    };
    let limits = files.into_iter().filter_map(limit);
    limits.fold(physical_memory(), u64::min)
});

/// By all devices. The system would grant more than it has, and end the program when that is used.
static ALLOCATED_BYTES: AtomicU64 = AtomicU64::new(0);

pub fn allocated_bytes() -> u64 {
    ALLOCATED_BYTES.load(Relaxed)
}

pub struct Allocation(pub Memory);

impl Drop for Allocation {
    /// A stale descriptor or command buffer may keep the memory alive for long.
    fn drop(&mut self) {
        self.0.give_up_address();
        discard_pages(&self.0);
        ALLOCATED_BYTES.fetch_sub(self.0.size() as u64, Relaxed);
    }
}

/// Programs try allocations that may fail, so a failure is not reported.
pub fn allocate(
    device: &Object<Device>,
    info: &vk::MemoryAllocateInfo,
    _: Allocator,
    out: Out<Allocation>,
) -> Outcome {
    let full = vk::Result::ERROR_OUT_OF_DEVICE_MEMORY;
    let allocation = Allocation(
        device
            .core
            .allocate(info.allocation_size as usize)
            .map_err(|_| full)?,
    );
    if ALLOCATED_BYTES.fetch_add(info.allocation_size, Relaxed) + info.allocation_size > *HEAP_BYTES
    {
        return Err(full);
    }
    create(out, allocation)
}

pub fn map2(_: vk::Device, info: &vk::MemoryMapInfoKHR, out: &mut *mut u8) -> Outcome {
    *out = info
        .memory
        .get()
        .0
        .start()
        .wrapping_add(info.offset as usize);
    Ok(())
}

pub fn map(
    device: vk::Device,
    memory: vk::DeviceMemory,
    offset: u64,
    _size: u64,
    _flags: u32,
    out: &mut *mut u8,
) -> Outcome {
    map2(
        device,
        &vk::MemoryMapInfoKHR::default()
            .memory(memory)
            .offset(offset),
        out,
    )
}

pub fn get_commitment(_: vk::Device, memory: &Object<Allocation>, out: &mut u64) {
    *out = memory.0.size() as u64;
}

/// `size` may be `VK_WHOLE_SIZE`.
pub fn part(memory: &Memory, offset: u64, size: u64) -> Memory {
    memory.slice(offset as usize..offset.saturating_add(size) as usize)
}

pub fn requirements(size: u64) -> vk::MemoryRequirements {
    vk::MemoryRequirements {
        size,
        alignment: ALIGNMENT,
        memory_type_bits: 1,
    }
}

pub fn put_requirements(size: u64, out: &mut vk::MemoryRequirements2) {
    out.memory_requirements = requirements(size);
    if let Some(dedicated) = find_mut::<vk::MemoryDedicatedRequirements>(out.p_next) {
        dedicated.prefers_dedicated_allocation = vk::FALSE;
        dedicated.requires_dedicated_allocation = vk::FALSE;
    }
}

/// Leaves the outcome of one bind where the program asks for it.
pub fn put_bind_status(next: *const c_void, outcome: Outcome) -> Outcome {
    if let Some(status) =
        find::<vk::BindMemoryStatusKHR>(next).and_then(|status| optional_mut(status.p_result))
    {
        *status = outcome.err().unwrap_or(vk::Result::SUCCESS);
    }
    outcome
}

pub struct Buffer {
    size: u64,
    memory: Option<Memory>,
}

impl Buffer {
    /// `size` may be `VK_WHOLE_SIZE`.
    pub fn part(&self, offset: u64, size: u64) -> Memory {
        part(
            self.memory
                .as_ref()
                .expect("the program uses a buffer that has no memory"),
            offset,
            size,
        )
    }

    pub fn from(&self, offset: u64) -> Memory {
        self.part(offset, vk::WHOLE_SIZE)
    }
}

pub fn create_buffer(
    _: vk::Device,
    info: &vk::BufferCreateInfo,
    _: Allocator,
    out: Out<Buffer>,
) -> Outcome {
    if info.size > MAX_BYTES.into() {
        return Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY);
    }
    let buffer = Buffer {
        size: info.size,
        memory: None,
    };
    create(out, buffer)
}

pub fn get_buffer_requirements2(
    _: vk::Device,
    info: &vk::BufferMemoryRequirementsInfo2,
    out: &mut vk::MemoryRequirements2,
) {
    put_requirements(info.buffer.get().size, out);
}

pub fn get_buffer_requirements(
    _: vk::Device,
    buffer: &Object<Buffer>,
    out: &mut vk::MemoryRequirements,
) {
    *out = requirements(buffer.size);
}

pub fn get_device_buffer_requirements(
    _: vk::Device,
    info: &vk::DeviceBufferMemoryRequirements,
    out: &mut vk::MemoryRequirements2,
) {
    put_requirements(
        optional(info.p_create_info).map_or(0, |info| info.size),
        out,
    );
}

pub fn bind_buffer(
    _: vk::Device,
    buffer: &mut Object<Buffer>,
    memory: &Object<Allocation>,
    offset: u64,
) -> Outcome {
    buffer.memory = Some(part(&memory.0, offset, buffer.size));
    Ok(())
}

pub fn bind_buffers(
    device: vk::Device,
    count: u32,
    binds: *const vk::BindBufferMemoryInfo,
) -> Outcome {
    for bind in list(binds, count) {
        let outcome = bind_buffer(
            device,
            bind.buffer.get_mut(),
            bind.memory.get(),
            bind.memory_offset,
        );
        put_bind_status(bind.p_next, outcome)?;
    }
    Ok(())
}

pub fn get_buffer_address(_: vk::Device, info: &vk::BufferDeviceAddressInfo) -> u64 {
    info.buffer
        .get()
        .memory
        .as_ref()
        .and_then(Memory::address)
        .unwrap_or(0)
}

pub fn create_buffer_view(
    device: &Object<Device>,
    info: &vk::BufferViewCreateInfo,
    _: Allocator,
    out: Out<ImageView>,
) -> Outcome {
    let format = format_of(info.format).ok_or(vk::Result::ERROR_FORMAT_NOT_SUPPORTED)?;
    let memory = info.buffer.get().part(info.offset, info.range);
    let texels = memory.size() as u32 / format.bytes();
    let image = Image::new(ImageInfo::flat(format, [texels, 1]), memory);
    create(
        out,
        image
            .map_err(|reason| device.failure(vk::Result::ERROR_UNKNOWN, &reason))?
            .whole(),
    )
}
