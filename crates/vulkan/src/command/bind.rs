//! Binds pipelines, descriptor sets and push constants.
//!
//! Vulkan keeps these apart for graphics, compute and rays, and a command list has only one of each. So they are added to the
//! list when a draw or a dispatch needs them.

use std::ffi::c_void;
use std::fmt::Write;
use std::sync::Arc;

use ash::vk;
use glisten_base::unpoisoned;
use glisten_device::{CommandList, Resource};

use super::Recorder;
use crate::abi::list;
use crate::descriptor::{PipelineLayout, Set, Template};
use crate::device::Device;
use crate::object::{Handle, Object};
use crate::physical::limits::{MAX_PUSH_CONSTANT_BYTES, MAX_SETS};
use crate::pipeline::Pipeline;
use crate::rays::pipeline::ALL_STAGES as RAY_STAGES;

#[derive(Clone, Copy, PartialEq)]
pub enum Point {
    Graphics,
    Compute,
    Rays,
}

impl Point {
    fn all_of(stages: vk::ShaderStageFlags) -> impl Iterator<Item = Point> {
        let graphics = stages
            .intersects(
                vk::ShaderStageFlags::ALL_GRAPHICS
                    | vk::ShaderStageFlags::TASK_EXT
                    | vk::ShaderStageFlags::MESH_EXT,
            )
            .then_some(Point::Graphics);
        let compute = stages
            .contains(vk::ShaderStageFlags::COMPUTE)
            .then_some(Point::Compute);
        let rays = stages.intersects(RAY_STAGES).then_some(Point::Rays);
        graphics.into_iter().chain(compute).chain(rays)
    }
}

fn stages_of(point: vk::PipelineBindPoint) -> vk::ShaderStageFlags {
    match point {
        vk::PipelineBindPoint::COMPUTE => vk::ShaderStageFlags::COMPUTE,
        vk::PipelineBindPoint::RAY_TRACING_KHR => RAY_STAGES,
        _ => vk::ShaderStageFlags::ALL_GRAPHICS,
    }
}

#[derive(Default)]
pub struct Bindings {
    points: [BindPoint; 3],
    /// The one whose bindings the list has, but for those that are stale.
    current: Option<Point>,
}

#[derive(Default)]
struct BindPoint {
    pipeline: Option<Pipeline>,
    pipeline_name: Option<Box<str>>,
    /// Which is its handle.
    pipeline_address: usize,
    sets: Vec<Option<Set>>,
    /// Up to the last byte that has been written.
    push_constants: Vec<u8>,
    /// One bit for each set.
    stale_sets: u32,
    has_stale_constants: bool,
}

impl BindPoint {
    fn bind(&mut self, number: usize, set: Set) {
        assert!(number < MAX_SETS, "the program binds a set past the limit");
        self.sets.resize(self.sets.len().max(number + 1), None);
        self.sets[number] = Some(set);
        self.stale_sets |= 1 << number;
    }
}

impl Bindings {
    pub fn pipeline(&self, point: Point) -> Option<&Pipeline> {
        self.points[point as usize].pipeline.as_ref()
    }

    /// Adds to the list what it lacks of a point's bindings.
    pub fn flush(&mut self, point: Point, list: &mut CommandList) {
        let is_other = self.current.replace(point) != Some(point);
        let bound = &mut self.points[point as usize];
        for (number, set) in (0..).zip(&bound.sets) {
            if let Some(set) = set
                && (is_other || bound.stale_sets >> number & 1 != 0)
            {
                list.bind_set(number, &set.core);
            }
        }
        if is_other || bound.has_stale_constants {
            list.push_constants(&bound.push_constants);
        }
        bound.stale_sets = 0;
        bound.has_stale_constants = false;
    }

    /// For the sanitizer's findings: the pipeline, and the objects behind the resources that it uses.
    pub fn describe<'a>(
        &self,
        point: Point,
        resources: impl Iterator<Item = &'a Resource>,
    ) -> String {
        const MOST_NAMES: usize = 4;
        let bound = &self.points[point as usize];
        let work = match point {
            Point::Graphics => "draw",
            Point::Compute => "dispatch",
            Point::Rays => "trace",
        };
        let mut text = match &bound.pipeline_name {
            Some(name) => format!("in a {work} of the pipeline `{name}`"),
            None => format!(
                "in a {work} of the pipeline `{:#x}`",
                bound.pipeline_address
            ),
        };
        for resource in resources {
            let Some(slot) = resource.slot else { continue };
            let Some(Some(set)) = bound.sets.get(slot.set as usize) else {
                continue;
            };
            let names = unpoisoned(set.names.lock());
            let names = names.range((slot.binding, 0)..=(slot.binding, u32::MAX));
            let names: Vec<&str> = names.map(|(_, name)| &**name).take(MOST_NAMES).collect();
            if !names.is_empty() {
                _ = write!(text, "; binding {slot}");
                if !resource.name.is_empty() {
                    _ = write!(text, " (`{}`)", resource.name);
                }
                _ = write!(text, " holds `{}`", names.join("`, `"));
            }
        }
        text
    }

    /// Updates a copy of the set that was pushed last, since earlier commands still need that.
    fn push(
        &mut self,
        device: &Device,
        point: Point,
        layout: &PipelineLayout,
        number: u32,
        update: impl FnOnce(&Set),
    ) {
        let Some(layout) = &layout.sets[number as usize] else {
            return;
        };
        let bound = &mut self.points[point as usize];
        let set = match bound.sets.get(number as usize) {
            Some(Some(last)) if last.layout.is_compatible(layout) => Set {
                core: last.core.duplicate(),
                layout: layout.clone(),
                names: Arc::new(unpoisoned(last.names.lock()).clone().into()),
            },
            _ => Set::new(device, layout),
        };
        update(&set);
        bound.bind(number as usize, set);
    }
}

pub fn bind_pipeline(buffer: Recorder, _: vk::PipelineBindPoint, pipeline: &Object<Pipeline>) {
    let point = match &**pipeline {
        Pipeline::Compute(_) => Point::Compute,
        Pipeline::Rays(_) => Point::Rays,
        Pipeline::Graphics(graphics) => {
            buffer.drawing.bind_pipeline(graphics);
            Point::Graphics
        }
    };
    let bound = &mut buffer.bindings.points[point as usize];
    bound.pipeline = Some(Pipeline::clone(pipeline));
    bound.pipeline_name = pipeline.name();
    bound.pipeline_address = std::ptr::from_ref(pipeline).addr();
}

pub fn bind_shaders(
    buffer: Recorder,
    count: u32,
    stages: *const vk::ShaderStageFlags,
    shaders: *const vk::ShaderEXT,
) {
    for (index, &flag) in list(stages, count).iter().enumerate() {
        let shader = list(shaders, count).get(index).and_then(|it| it.optional());
        for point in Point::all_of(flag) {
            let bound = &mut buffer.bindings.points[point as usize];
            bound.pipeline = shader.and_then(|it| it.compute.clone().map(Pipeline::Compute));
            bound.pipeline_name = shader.and_then(Object::name);
            bound.pipeline_address = shader.map_or(0, |it| std::ptr::from_ref(it).addr());
            if point == Point::Graphics {
                let stage = shader.map(|shader| shader.stage.clone());
                buffer.attempt(|buffer| buffer.drawing.bind_shader(flag, stage));
            }
        }
    }
}

pub fn bind_sets2(buffer: Recorder, info: &vk::BindDescriptorSetsInfoKHR) {
    let mut offsets = list(info.p_dynamic_offsets, info.dynamic_offset_count).iter();
    for (number, set) in
        (info.first_set as usize..).zip(list(info.p_descriptor_sets, info.descriptor_set_count))
    {
        let Some(set) = set.optional() else { continue };
        let mut set = Set::clone(set);
        if !set.layout.dynamic_buffers.is_empty() {
            let moves = set.layout.dynamic_buffers.iter().zip(&mut offsets);
            set.core = set.core.with_offsets(
                moves.map(|(&(binding, element), &offset)| (binding, element, offset as usize)),
            );
        }
        for point in Point::all_of(info.stage_flags) {
            buffer.bindings.points[point as usize].bind(number, set.clone());
        }
    }
}

#[expect(clippy::too_many_arguments, reason = "Vulkan's signature")]
pub fn bind_sets(
    buffer: Recorder,
    point: vk::PipelineBindPoint,
    _: vk::PipelineLayout,
    first: u32,
    count: u32,
    sets: *const vk::DescriptorSet,
    offset_count: u32,
    offsets: *const u32,
) {
    let info = vk::BindDescriptorSetsInfoKHR::default()
        .stage_flags(stages_of(point))
        .first_set(first)
        .descriptor_sets(list(sets, count))
        .dynamic_offsets(list(offsets, offset_count));
    bind_sets2(buffer, &info);
}

pub fn push_constants2(buffer: Recorder, info: &vk::PushConstantsInfoKHR) {
    let bytes = list(info.p_values.cast::<u8>(), info.size);
    let written = info.offset as usize..info.offset as usize + bytes.len();
    assert!(
        written.end <= MAX_PUSH_CONSTANT_BYTES,
        "the program pushes constants past the limit"
    );
    for point in Point::all_of(info.stage_flags) {
        let bound = &mut buffer.bindings.points[point as usize];
        bound
            .push_constants
            .resize(bound.push_constants.len().max(written.end), 0);
        bound.push_constants[written.clone()].copy_from_slice(bytes);
        bound.has_stale_constants = true;
    }
}

pub fn push_constants(
    buffer: Recorder,
    _: vk::PipelineLayout,
    stages: vk::ShaderStageFlags,
    offset: u32,
    size: u32,
    values: *const u8,
) {
    let info = vk::PushConstantsInfoKHR::default()
        .stage_flags(stages)
        .offset(offset)
        .values(list(values, size));
    push_constants2(buffer, &info);
}

pub fn push_set2(buffer: Recorder, info: &vk::PushDescriptorSetInfoKHR) {
    let device = buffer.device();
    for point in Point::all_of(info.stage_flags) {
        buffer
            .bindings
            .push(device, point, info.layout.get(), info.set, |set| {
                for write in list(info.p_descriptor_writes, info.descriptor_write_count) {
                    set.write(device, write);
                }
            });
    }
}

pub fn push_set(
    buffer: Recorder,
    point: vk::PipelineBindPoint,
    layout: vk::PipelineLayout,
    number: u32,
    count: u32,
    writes: *const vk::WriteDescriptorSet,
) {
    let info = vk::PushDescriptorSetInfoKHR::default()
        .stage_flags(stages_of(point))
        .layout(layout)
        .set(number)
        .descriptor_writes(list(writes, count));
    push_set2(buffer, &info);
}

pub fn push_set_with_template(
    buffer: Recorder,
    template: &Object<Template>,
    layout: &Object<PipelineLayout>,
    number: u32,
    data: *const c_void,
) {
    let device = buffer.device();
    for point in Point::all_of(stages_of(template.bind_point)) {
        buffer.bindings.push(device, point, layout, number, |set| {
            set.write_template(device, template, data)
        });
    }
}

pub fn push_set_with_template2(buffer: Recorder, info: &vk::PushDescriptorSetWithTemplateInfoKHR) {
    push_set_with_template(
        buffer,
        info.descriptor_update_template.get(),
        info.layout.get(),
        info.set,
        info.p_data,
    );
}
