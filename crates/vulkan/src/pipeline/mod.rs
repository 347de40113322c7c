//! Pipelines, and their caches.

pub mod cache;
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
use rayon::prelude::*;
pub use shader::{Stage, create_module, on_own_stack};

use crate::abi::{Given, Outcome, find, list, list_mut, optional_mut};
use crate::device::Device;
use crate::object::{Allocator, Handle, Object};

#[derive(Clone)]
pub enum Pipeline {
    Compute(ComputePipeline),
    Graphics(Arc<Graphics>),
    Rays(Arc<glisten_device::rays::RayPipeline>),
}

/// A device, with the cache that some pipelines are made with.
pub struct Creation<'a> {
    device: &'a Device,
    cache: Option<cache::Cache>,
}

impl<'a> Creation<'a> {
    pub fn new(device: &'a Device, cache: vk::PipelineCache) -> Creation<'a> {
        let cache = cache.optional().map(|cache| Arc::clone(cache));
        Creation { device, cache }
    }
}

impl std::ops::Deref for Creation<'_> {
    type Target = Device;

    fn deref(&self) -> &Device {
        self.device
    }
}

pub fn create_compute_pipelines(
    device: &Object<Device>,
    cache: vk::PipelineCache,
    count: u32,
    infos: *const vk::ComputePipelineCreateInfo,
    _: Allocator,
    out: *mut vk::Pipeline,
) -> Outcome {
    let device = &Creation::new(device, cache);
    let header = |info: &vk::ComputePipelineCreateInfo| (info.p_next, info.flags);
    create_each(device, list(infos, count), out, header, |info| {
        let stage = Stage::new(device, &info.stage, &info.layout.get().core);
        stage.compile_compute(device).map(Pipeline::Compute)
    })
}

pub fn create_graphics_pipelines(
    device: &Object<Device>,
    cache: vk::PipelineCache,
    count: u32,
    infos: *const vk::GraphicsPipelineCreateInfo,
    _: Allocator,
    out: *mut vk::Pipeline,
) -> Outcome {
    let device = &Creation::new(device, cache);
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
    let attempt = |info: &Info| {
        let (next, flags) = header(info);
        let start = Instant::now();
        let made = if flags_of(next, flags).contains(Flags::FAIL_ON_PIPELINE_COMPILE_REQUIRED) {
            Err(vk::Result::PIPELINE_COMPILE_REQUIRED)
        } else {
            crate::reserve::check().map(|()| make(info))
        };
        (made, start.elapsed())
    };
    let attempts = in_parallel(infos, attempt);
    let out = list_mut(out, infos.len());
    out.fill(vk::Pipeline::null());
    let mut outcome = Ok(());
    for ((info, place), (made, duration)) in infos.iter().zip(out).zip(attempts) {
        let (next, flags) = header(info);
        let flags = flags_of(next, flags);
        // The program's messengers are called on its own thread.
        let made = made.and_then(|made| {
            made.map_err(|reason| device.failure(shader::code_of(&reason), &reason))
        });
        if let Some(feedback) = find::<vk::PipelineCreationFeedbackCreateInfo>(next) {
            let stages = feedback.p_pipeline_stage_creation_feedbacks;
            list_mut(stages, feedback.pipeline_stage_creation_feedback_count)
                .fill(Default::default());
            if let Some(whole) = optional_mut(feedback.p_pipeline_creation_feedback) {
                whole.flags = vk::PipelineCreationFeedbackFlags::VALID;
                whole.duration = duration.as_nanos() as u64;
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

/// On threads that have ended when it returns, since the program may unload the driver. Without them, on this one.
fn in_parallel<Info, Made: Send>(infos: &[Info], make: impl Fn(&Info) -> Made) -> Vec<Made> {
    let count = infos.len();
    if count > 1 {
        let make = Given(|at: usize| make(&infos[at]));
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let pool = rayon::ThreadPoolBuilder::new().num_threads(cores.min(count));
        let all = || {
            (0..count)
                .into_par_iter()
                .map(|at| make.get()(at))
                .collect()
        };
        if let Ok(made) = pool.build_scoped(|thread| thread.run(), |pool| pool.install(all)) {
            return made;
        }
    }
    infos.iter().map(make).collect()
}
