//! Query pools, as the host sees them.

use ash::vk::{self, QueryResultFlags as Flags};
use glisten_device::{QueryFormat, QueryKind, QueryPool};

use crate::abi::{Outcome, list_mut};
use crate::device::Device;
use crate::object::{Allocator, Object, Out, create};

pub fn create_pool(
    device: &Object<Device>,
    info: &vk::QueryPoolCreateInfo,
    _: Allocator,
    out: Out<QueryPool>,
) -> Outcome {
    let kind = match info.query_type {
        vk::QueryType::TIMESTAMP => QueryKind::Written,
        vk::QueryType::OCCLUSION => QueryKind::Samples,
        vk::QueryType::PIPELINE_STATISTICS => {
            QueryKind::Statistics(info.pipeline_statistics.as_raw())
        }
        vk::QueryType::TRANSFORM_FEEDBACK_STREAM_EXT => QueryKind::Captured,
        vk::QueryType::PRIMITIVES_GENERATED_EXT | vk::QueryType::MESH_PRIMITIVES_GENERATED_EXT => {
            QueryKind::Generated
        }
        ty if crate::rays::structure::property_of(ty).is_some() => QueryKind::Written,
        other => {
            let reason = format!("queries of the type {other:?} are not supported");
            return Err(device.failure(vk::Result::ERROR_FEATURE_NOT_PRESENT, &reason));
        }
    };
    // That many take up to 1 GiB.
    if info.query_count > 1 << 22 {
        return Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY);
    }
    crate::reserve::check_room(256 * info.query_count as usize)?;
    create(out, QueryPool::new(info.query_count, kind))
}

pub fn reset_pool(_: vk::Device, pool: &Object<QueryPool>, first: u32, count: u32) {
    pool.reset(first..first + count);
}

pub fn format_of(flags: Flags) -> QueryFormat {
    QueryFormat {
        bytes: if flags.contains(Flags::TYPE_64) { 8 } else { 4 },
        with_availability: flags.contains(Flags::WITH_AVAILABILITY),
        is_partial: flags.contains(Flags::PARTIAL),
    }
}

#[expect(clippy::too_many_arguments, reason = "Vulkan's signature")]
pub fn get_results(
    device: &Object<Device>,
    pool: &Object<QueryPool>,
    first: u32,
    count: u32,
    size: usize,
    data: *mut u8,
    stride: usize,
    flags: Flags,
) -> Outcome {
    let indices = first..first + count;
    device.wait(u64::MAX, || {
        !flags.contains(Flags::WAIT) || indices.clone().all(|index| pool.is_available(index))
    })?;
    let data = list_mut(data, size);
    let mut outcome = Ok(());
    for (position, index) in indices.enumerate() {
        let put = |offset, number: &[u8]| {
            data[position * stride + offset..][..number.len()].copy_from_slice(number)
        };
        if !pool.write(index, format_of(flags), put) {
            outcome = Err(vk::Result::NOT_READY);
        }
    }
    outcome
}
