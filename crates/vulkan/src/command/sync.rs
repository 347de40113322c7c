//! Barriers, events, queries and conditions. Only draws ever overlap, so no command needs its stages or its accesses.

use ash::vk;
use glisten_device::{Condition, QueryPool, Signal};

use super::Recorder;
use crate::abi::list;
use crate::memory::Buffer;
use crate::object::{Handle, Object};
use crate::query::format_of;

pub fn barrier(buffer: Recorder) {
    buffer.list.barrier();
}

pub fn set_event(buffer: Recorder, event: &Object<Signal>) {
    buffer.list.set_signal(event, 1);
}

pub fn reset_event(buffer: Recorder, event: &Object<Signal>) {
    buffer.list.set_signal(event, 0);
}

pub fn wait_events(buffer: Recorder, count: u32, events: *const vk::Event) {
    for event in list(events, count) {
        buffer.list.wait(event.get(), 1);
    }
}

pub fn reset_queries(buffer: Recorder, pool: &Object<QueryPool>, first: u32, count: u32) {
    buffer.list.reset_queries(pool, first..first + count);
}

pub fn begin_query(buffer: Recorder, pool: &Object<QueryPool>, index: u32) {
    buffer.list.begin_query(pool, index, 0);
}

pub fn begin_stream_query(
    buffer: Recorder,
    pool: &Object<QueryPool>,
    index: u32,
    _: vk::QueryControlFlags,
    stream: u32,
) {
    buffer.list.begin_query(pool, index, stream);
}

pub fn end_query(buffer: Recorder, pool: &Object<QueryPool>, index: u32) {
    buffer.list.end_query(pool, index);
}

pub fn write_timestamp2(
    buffer: Recorder,
    _: vk::PipelineStageFlags2,
    pool: &Object<QueryPool>,
    index: u32,
) {
    buffer.list.write_timestamp(pool, index);
}

pub fn write_timestamp(
    buffer: Recorder,
    _: vk::PipelineStageFlags,
    pool: &Object<QueryPool>,
    index: u32,
) {
    buffer.list.write_timestamp(pool, index);
}

#[expect(clippy::too_many_arguments, reason = "Vulkan's signature")]
pub fn copy_queries(
    buffer: Recorder,
    pool: &Object<QueryPool>,
    first: u32,
    count: u32,
    target: &Object<Buffer>,
    offset: u64,
    stride: usize,
    flags: vk::QueryResultFlags,
) {
    buffer.list.copy_queries(
        pool,
        first..first + count,
        target.from(offset),
        stride,
        format_of(flags),
    );
}

pub fn begin_condition(buffer: Recorder, info: &vk::ConditionalRenderingBeginInfoEXT) {
    buffer.list.set_condition(Some(Condition {
        word: info.buffer.get().from(info.offset),
        is_inverted: info
            .flags
            .contains(vk::ConditionalRenderingFlagsEXT::INVERTED),
    }));
}

pub fn end_condition(buffer: Recorder) {
    buffer.list.set_condition(None);
}
