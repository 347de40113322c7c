//! Pipelines, and their caches.

mod graphics;
pub mod object;
pub mod program;
mod reader;
pub mod shader;
pub mod state;

use std::ffi::c_void;
use std::sync::Arc;
use std::time::Instant;

use ash::vk::{self, PipelineCreateFlags2KHR as Flags};
use glisten_device::ComputePipeline;
pub use graphics::Graphics;
pub use shader::{Stage, create_module, on_own_stack};

use crate::abi::{Outcome, find, list, list_mut, optional_mut};
use crate::device::Device;
use crate::object::{Allocator, Handle, Object, Out, create};
use crate::physical::limits::CACHE_UUID;

#[derive(Clone)]
pub enum Pipeline {
    Compute(ComputePipeline),
    Graphics(Arc<Graphics>),
    Rays(Arc<glisten_device::rays::RayPipeline>),
}

pub fn create_compute_pipelines(
    device: &Object<Device>,
    _: vk::PipelineCache,
    count: u32,
    infos: *const vk::ComputePipelineCreateInfo,
    _: Allocator,
    out: *mut vk::Pipeline,
) -> Outcome {
    let header = |info: &vk::ComputePipelineCreateInfo| (info.p_next, info.flags);
    create_each(device, list(infos, count), out, header, |info| {
        let stage = Stage::new(device, &info.stage, &info.layout.get().core);
        stage.compile_compute(device).map(Pipeline::Compute)
    })
}

pub fn create_graphics_pipelines(
    device: &Object<Device>,
    _: vk::PipelineCache,
    count: u32,
    infos: *const vk::GraphicsPipelineCreateInfo,
    _: Allocator,
    out: *mut vk::Pipeline,
) -> Outcome {
    let header = |info: &vk::GraphicsPipelineCreateInfo| (info.p_next, info.flags);
    create_each(device, list(infos, count), out, header, |info| {
        let (next, flags) = header(info);
        let flags = flags_of(next, flags);
        Ok(Pipeline::Graphics(Arc::new(Graphics::new(
            device, info, flags,
        )?)))
    })
}

/// An info's flags, or the newer ones in its `pNext`.
pub fn flags_of(
    next: *const c_void,
    flags: vk::PipelineCreateFlags,
) -> vk::PipelineCreateFlags2KHR {
    match find::<vk::PipelineCreateFlags2CreateInfoKHR>(next) {
        Some(newer) => newer.flags,
        None => vk::PipelineCreateFlags2KHR::from_raw(flags.as_raw().into()),
    }
}

/// `header` gives an info's `pNext` and its flags.
pub fn create_each<Info>(
    device: &Device,
    infos: &[Info],
    out: *mut vk::Pipeline,
    header: impl Fn(&Info) -> (*const c_void, vk::PipelineCreateFlags),
    make: impl Fn(&Info) -> Result<Pipeline, String>,
) -> Outcome {
    let out = list_mut(out, infos.len());
    out.fill(vk::Pipeline::null());
    let mut outcome = Ok(());
    for (info, place) in infos.iter().zip(out) {
        let (next, flags) = header(info);
        let flags = flags_of(next, flags);
        let start = Instant::now();
        let made = if flags.contains(Flags::FAIL_ON_PIPELINE_COMPILE_REQUIRED) {
            Err(vk::Result::PIPELINE_COMPILE_REQUIRED)
        } else if let Err(code) = crate::reserve::check() {
            Err(code)
        } else {
            make(info).map_err(|reason| device.failure(vk::Result::ERROR_UNKNOWN, &reason))
        };
        if let Some(feedback) = find::<vk::PipelineCreationFeedbackCreateInfo>(next) {
            let stages = feedback.p_pipeline_stage_creation_feedbacks;
            list_mut(stages, feedback.pipeline_stage_creation_feedback_count)
                .fill(Default::default());
            if let Some(whole) = optional_mut(feedback.p_pipeline_creation_feedback) {
                whole.flags = vk::PipelineCreationFeedbackFlags::VALID;
                whole.duration = start.elapsed().as_nanos() as u64;
            }
        }
        match made {
            Ok(pipeline) => *place = vk::Pipeline::new(pipeline),
            // An error counts for more than the lack of a compiled pipeline.
            Err(code) => {
                outcome = Err(outcome
                    .err()
                    .map_or(code, |known: vk::Result| known.min(code)))
            }
        }
        if place.optional().is_none() && flags.contains(Flags::EARLY_RETURN_ON_FAILURE) {
            break;
        }
    }
    outcome
}

/// A cache holds nothing but its header: every pipeline is compiled.
pub fn create_cache(
    _: vk::Device,
    _: &vk::PipelineCacheCreateInfo,
    _: Allocator,
    out: Out<()>,
) -> Outcome {
    create(out, ())
}

pub fn get_cache_data(
    _: vk::Device,
    _: vk::PipelineCache,
    size: &mut usize,
    data: *mut u8,
) -> Outcome {
    const BYTES: usize = size_of::<vk::PipelineCacheHeaderVersionOne>();
    if !data.is_null() && *size < BYTES {
        *size = 0;
        return Err(vk::Result::INCOMPLETE);
    }
    *size = BYTES;
    // The length, the header's version, the vendor and the device.
    let words = [BYTES as u32, 1, 0, 0].map(u32::to_le_bytes);
    for (place, byte) in list_mut(data, BYTES)
        .iter_mut()
        .zip(words.as_flattened().iter().chain(&CACHE_UUID))
    {
        *place = *byte;
    }
    Ok(())
}
