//! Pipeline caches, which keep machine code. A shader is still read and vectorized, since that gives the key.

use std::sync::Arc;

use ash::vk;
use glisten_device::CodeCache;

use crate::abi::{Outcome, list, list_mut};
use crate::object::{Allocator, Handle, Object, Out, create};
use crate::physical::limits::CACHE_UUID;

pub type Cache = Arc<CodeCache>;

fn header() -> Vec<u8> {
    const BYTES: u32 = size_of::<vk::PipelineCacheHeaderVersionOne>() as u32;
    // The length, the header's version, the vendor and the device.
    let words = [BYTES, 1, 0, 0].map(u32::to_le_bytes);
    [words.as_flattened(), &CACHE_UUID].concat()
}

pub fn create_cache(
    _: vk::Device,
    info: &vk::PipelineCacheCreateInfo,
    _: Allocator,
    out: Out<Cache>,
) -> Outcome {
    let data = list(info.p_initial_data.cast::<u8>(), info.initial_data_size);
    let entries = data.strip_prefix(&header()[..]).unwrap_or_default();
    create(out, Arc::new(CodeCache::from_bytes(entries)))
}

/// Where the room is short, writes as many whole entries as fit.
pub fn get_data(_: vk::Device, cache: &Object<Cache>, size: &mut usize, data: *mut u8) -> Outcome {
    let mut parts = cache.to_bytes();
    parts.insert(0, header());
    if data.is_null() {
        *size = parts.iter().map(Vec::len).sum();
        return Ok(());
    }
    let room = list_mut(data, std::mem::take(size));
    for part in parts {
        let place = room.get_mut(*size..*size + part.len());
        place.ok_or(vk::Result::INCOMPLETE)?.copy_from_slice(&part);
        *size += part.len();
    }
    Ok(())
}

pub fn merge(
    _: vk::Device,
    into: &Object<Cache>,
    count: u32,
    caches: *const vk::PipelineCache,
) -> Outcome {
    for cache in list(caches, count) {
        into.merge(cache.get());
    }
    Ok(())
}
