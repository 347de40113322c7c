//! Command buffers. Recording fills a command list, and keeps the state that Vulkan's commands set piece by piece
//! until a draw or a dispatch needs it whole.

pub mod bind;
pub mod pass;
pub mod state;
pub mod sync;
pub mod transfer;
pub mod work;

use std::sync::Arc;

use ash::vk;
use glisten_device::{CommandList, Converters};

use crate::abi::{Outcome, find, list, list_mut, optional};
use crate::device::Device;
use crate::object::{Allocator, Handle, Object, Out, Pool, create};
use crate::physical::formats::format_of;
use crate::pipeline::on_own_stack;
use crate::reserve::refusal_count;
use crate::system::with_default_floats;

/// The first parameter of each command that is recorded.
pub type Recorder<'a> = &'a mut Object<CommandBuffer>;

pub struct CommandBuffer {
    device: vk::Device,
    level: vk::CommandBufferLevel,
    pub list: CommandList,
    pub finished: Option<Arc<CommandList>>,
    /// Whether a command could not be recorded. That has been reported.
    has_failed: bool,
    /// Those for lack of memory, before it began.
    earlier_refusals: u64,
    pub bindings: bind::Bindings,
    drawing: work::Drawing,
    pass: pass::Progress,
}

impl CommandBuffer {
    fn new(device: vk::Device, level: vk::CommandBufferLevel) -> CommandBuffer {
        CommandBuffer {
            device,
            level,
            list: CommandList::default(),
            finished: None,
            has_failed: false,
            earlier_refusals: refusal_count(),
            bindings: Default::default(),
            drawing: Default::default(),
            pass: Default::default(),
        }
    }

    pub fn device<'a>(&self) -> &'a Device {
        self.device.get()
    }

    /// For a blit or a resolve, which may have to compile its kernel.
    fn convert(
        &mut self,
        record: impl FnOnce(&Converters, &mut CommandList) -> Result<(), String> + Send,
    ) -> Result<(), String> {
        let converters = &self.device().converters;
        let list = &mut self.list;
        on_own_stack(|| record(converters, list))?
    }

    /// A command cannot fail, so the buffer does when it ends.
    pub fn attempt(&mut self, record: impl FnOnce(&mut CommandBuffer) -> Result<(), String>) {
        if let Err(reason) = with_default_floats(|| record(self))
            && !std::mem::replace(&mut self.has_failed, true)
        {
            self.device().messengers.error(&reason);
        }
    }
}

type BufferPool = Pool<vk::CommandBuffer>;

pub fn create_pool(
    _: vk::Device,
    _: &vk::CommandPoolCreateInfo,
    _: Allocator,
    out: Out<BufferPool>,
) -> Outcome {
    create(out, Pool::new())
}

pub fn reset_pool(_: vk::Device, pool: &Object<BufferPool>) -> Outcome {
    for buffer in pool.handles() {
        reset(buffer.get_mut())?;
    }
    Ok(())
}

pub fn allocate(
    device: vk::Device,
    info: &vk::CommandBufferAllocateInfo,
    out: *mut vk::CommandBuffer,
) -> Outcome {
    let places = list_mut(out, info.command_buffer_count);
    info.command_pool
        .get_mut()
        .allocate(places, |_| Ok(CommandBuffer::new(device, info.level)))
}

pub fn free(
    _: vk::Device,
    pool: &mut Object<BufferPool>,
    count: u32,
    buffers: *const vk::CommandBuffer,
) {
    pool.free(list(buffers, count));
}

pub fn reset(buffer: Recorder) -> Outcome {
    **buffer = CommandBuffer::new(buffer.device, buffer.level);
    Ok(())
}

/// The queue knows the pass. Of what a secondary buffer inherits, it needs only what shader objects are compiled for.
pub fn begin(buffer: Recorder, info: &vk::CommandBufferBeginInfo) -> Outcome {
    reset(buffer)?;
    if buffer.level == vk::CommandBufferLevel::SECONDARY
        && info
            .flags
            .contains(vk::CommandBufferUsageFlags::RENDER_PASS_CONTINUE)
        && let Some(inherited) = optional(info.p_inheritance_info)
        && inherited.render_pass.optional().is_none()
        && let Some(pass) = find::<vk::CommandBufferInheritanceRenderingInfo>(inherited.p_next)
    {
        let formats = list(pass.p_color_attachment_formats, pass.color_attachment_count);
        let drawing = &mut buffer.drawing;
        drawing.begin_rendering(formats.iter().copied().map(format_of));
        if let Some(locations) = find(inherited.p_next) {
            drawing.set_locations(locations);
        }
    }
    Ok(())
}

pub fn end(buffer: Recorder) -> Outcome {
    let empty = CommandBuffer::new(buffer.device, buffer.level);
    let ended = std::mem::replace(&mut **buffer, empty);
    if ended.earlier_refusals != refusal_count() {
        return Err(vk::Result::ERROR_OUT_OF_HOST_MEMORY);
    } else if ended.has_failed {
        return Err(vk::Result::ERROR_UNKNOWN);
    }
    buffer.finished = Some(Arc::new(ended.list));
    Ok(())
}

pub fn execute(buffer: Recorder, count: u32, others: *const vk::CommandBuffer) {
    for other in list(others, count) {
        if let Some(list) = &other.get().finished {
            buffer.list.execute(list);
        }
    }
}
