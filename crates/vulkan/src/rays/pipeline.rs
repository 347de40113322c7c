//! Ray tracing pipelines, and the commands that run them.

use std::sync::Arc;

use ash::vk::{self, ShaderStageFlags as Stages};
use glisten_caps::Stage;
use glisten_device::rays::{
    Group, HANDLE_BYTES, Indirection, RayPipeline, RayShader, Table, Trace, flag,
};

use crate::abi::{Outcome, list, list_mut, optional};
use crate::command::Recorder;
use crate::command::bind::Point;
use crate::device::Device;
use crate::object::{Allocator, Handle, Object};
use crate::pipeline::{Creation, Pipeline, create_each, flags_of, shader};

const STAGES: [(Stages, Stage); 6] = [
    (Stages::RAYGEN_KHR, Stage::Raygen),
    (Stages::INTERSECTION_KHR, Stage::Intersection),
    (Stages::ANY_HIT_KHR, Stage::AnyHit),
    (Stages::CLOSEST_HIT_KHR, Stage::ClosestHit),
    (Stages::MISS_KHR, Stage::Miss),
    (Stages::CALLABLE_KHR, Stage::Callable),
];

pub const ALL_STAGES: Stages = {
    let mut all = 0;
    let mut index = 0;
    while index < STAGES.len() {
        all |= STAGES[index].0.as_raw();
        index += 1;
    }
    Stages::from_raw(all)
};

pub fn create_pipelines(
    device: &Object<Device>,
    deferred: Option<&Object<()>>,
    cache: vk::PipelineCache,
    count: u32,
    infos: *const vk::RayTracingPipelineCreateInfoKHR,
    _: Allocator,
    out: *mut vk::Pipeline,
) -> Outcome {
    let device = &Creation::new(device, cache);
    let header = |info: &vk::RayTracingPipelineCreateInfoKHR| (info.p_next, info.flags);
    create_each(device, list(infos, count), out, header, |info| {
        Ok(Pipeline::Rays(Arc::new(pipeline(device, info)?)))
    })?;
    match deferred {
        Some(_) => Err(vk::Result::OPERATION_NOT_DEFERRED_KHR),
        None => Ok(()),
    }
}

fn pipeline(
    device: &Creation,
    info: &vk::RayTracingPipelineCreateInfoKHR,
) -> Result<RayPipeline, String> {
    use vk::PipelineCreateFlags2KHR as Flags;
    let mut pipeline = RayPipeline {
        recursion_depth: info.max_pipeline_ray_recursion_depth as usize,
        ..RayPipeline::default()
    };
    for (skipping, flag) in [
        (Flags::RAY_TRACING_SKIP_TRIANGLES, flag::SKIP_TRIANGLES),
        (Flags::RAY_TRACING_SKIP_AABBS, flag::SKIP_BOXES),
    ] {
        if flags_of(info.p_next, info.flags).contains(skipping) {
            pipeline.flags |= flag;
        }
    }
    for given in list(info.p_stages, info.stage_count) {
        let stage = STAGES.iter().find(|each| each.0 == given.stage);
        let &(_, stage) = stage.ok_or("a ray tracing pipeline has a shader of another stage")?;
        let given = shader::Stage::new(device, given, &info.layout.get().core);
        let shader = shader::compile(device, &[&given], |mut shaders| {
            let shader = shaders.remove(0);
            RayShader::compile(shader.module, stage, &shader.options)
        })?;
        pipeline.shaders.push(Arc::new(shader));
    }
    let used = |shader: u32| (shader != vk::SHADER_UNUSED_KHR).then_some(shader as usize);
    for group in list(info.p_groups, info.group_count) {
        pipeline.groups.push(Group {
            general: used(group.general_shader),
            closest_hit: used(group.closest_hit_shader),
            any_hit: used(group.any_hit_shader),
            intersection: used(group.intersection_shader),
        });
    }
    let libraries = optional(info.p_library_info);
    for library in libraries.map_or(&[][..], |all| list(all.p_libraries, all.library_count)) {
        let Pipeline::Rays(library) = &**library.get() else {
            return Err("a ray tracing pipeline has a library of another kind".into());
        };
        pipeline.add_library(library);
    }
    Ok(pipeline)
}

pub fn get_handles(
    _: vk::Device,
    _: vk::Pipeline,
    first: u32,
    count: u32,
    size: usize,
    data: *mut u8,
) -> Outcome {
    let (places, _) = list_mut(data, size).as_chunks_mut::<HANDLE_BYTES>();
    for (place, group) in places.iter_mut().zip(first..first + count) {
        *place = RayPipeline::handle(group as usize);
    }
    Ok(())
}

/// Shaders run on their threads' own stacks.
pub fn get_stack_size(_: vk::Device) -> u64 {
    0
}

fn record(buffer: Recorder, trace: Trace, from: Indirection) {
    buffer.attempt(|buffer| {
        buffer.bindings.flush(Point::Rays, &mut buffer.list);
        let Some(Pipeline::Rays(pipeline)) = buffer.bindings.pipeline(Point::Rays) else {
            return Err("tracing rays needs a ray tracing pipeline".into());
        };
        if buffer.device().options.sanitize {
            let note = buffer.bindings.describe(Point::Rays, pipeline.resources());
            buffer.list.set_note(note);
        }
        buffer.list.trace_rays(pipeline, trace, from);
        Ok(())
    });
}

type Region<'a> = &'a vk::StridedDeviceAddressRegionKHR;

fn tables([raygen, miss, hit, callable]: [Region; 4]) -> Trace {
    let table = |region: Region| Table {
        address: region.device_address,
        size: region.size,
        stride: region.stride,
    };
    Trace {
        raygen: [raygen.device_address, raygen.size],
        miss: table(miss),
        hit: table(hit),
        callable: table(callable),
        ..Trace::default()
    }
}

#[expect(clippy::too_many_arguments, reason = "Vulkan's signature")]
pub fn trace(
    buffer: Recorder,
    raygen: Region,
    miss: Region,
    hit: Region,
    callable: Region,
    width: u32,
    height: u32,
    depth: u32,
) {
    let trace = Trace {
        size: [width, height, depth],
        ..tables([raygen, miss, hit, callable])
    };
    record(buffer, trace, Indirection::None);
}

pub fn trace_indirect(
    buffer: Recorder,
    raygen: Region,
    miss: Region,
    hit: Region,
    callable: Region,
    size: u64,
) {
    let trace = tables([raygen, miss, hit, callable]);
    record(buffer, trace, Indirection::Size(size));
}

pub fn trace_indirect2(buffer: Recorder, address: u64) {
    record(buffer, Trace::default(), Indirection::Whole(address));
}
