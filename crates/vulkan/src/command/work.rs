//! Draws and dispatches.

use std::sync::Arc;

use ash::vk;
use glisten_device::image::Format;
use glisten_device::state::IndexBuffer;
use glisten_device::{
    CommandList, ComputePipeline, DrawRange, FeedbackMemories, GraphicsProgram, IndirectDraws,
    Memory,
};

use super::bind::Point;
use super::{CommandBuffer, Recorder};
use crate::abi::{list, optional, read_at};
use crate::device::Device;
use crate::memory::Buffer;
use crate::object::{Handle, Object};
use crate::physical::limits::MAX_VERTEX_BINDINGS;
use crate::pipeline::program::Stages;
use crate::pipeline::state::{GraphicsState, PerColor};
use crate::pipeline::{Graphics, Pipeline, Stage};

#[derive(Clone, Copy, PartialEq)]
enum Vertices {
    Counted,
    Indexed,
}

#[derive(Default)]
pub struct Drawing {
    state: Box<GraphicsState>,
    stages: Stages,
    /// Whether those are shader objects, which draw to whatever the pass has.
    has_objects: bool,
    /// Of each colour attachment of dynamic rendering: its format, and its location if that is not its position.
    formats: PerColor<Option<Format>>,
    locations: Vec<u32>,
    feedback_buffers: FeedbackMemories,
    vertex_buffers: [Option<Memory>; MAX_VERTEX_BINDINGS],
    indices: Option<IndexBuffer>,
    /// The program for the state, until that changes.
    program: Option<GraphicsProgram>,
    /// The kind of draw that the list has the dynamic state for, until that changes.
    flushed: Option<Vertices>,
}

impl Drawing {
    pub fn state_mut(&mut self) -> &mut GraphicsState {
        self.program = None;
        self.flushed = None;
        &mut self.state
    }

    pub fn bind_pipeline(&mut self, pipeline: &Graphics) {
        self.state_mut()
            .bind(&pipeline.state, pipeline.parts, &pipeline.dynamic);
        self.stages.clone_from(&pipeline.stages);
        self.has_objects = false;
    }

    pub fn bind_shader(
        &mut self,
        flag: vk::ShaderStageFlags,
        stage: Option<Arc<Stage>>,
    ) -> Result<(), String> {
        if !std::mem::replace(&mut self.has_objects, true) {
            self.stages = Stages::default();
        }
        self.state_mut().least_shaded_share = 0.0;
        self.stages.set(flag, stage)
    }

    pub fn begin_rendering(&mut self, mut formats: impl Iterator<Item = Option<Format>>) {
        self.formats = std::array::from_fn(|_| formats.next().flatten());
        self.set_locations(&Default::default());
    }

    pub fn set_locations(&mut self, info: &vk::RenderingAttachmentLocationInfoKHR) {
        self.program = None;
        self.locations = list(
            info.p_color_attachment_locations,
            info.color_attachment_count,
        )
        .into();
    }

    fn program(&mut self, device: &Device) -> Result<GraphicsProgram, String> {
        if let Some(program) = &self.program {
            return Ok(program.clone());
        }
        if self.has_objects {
            self.state.set_colors(self.formats, &self.locations);
        }
        let program = self.stages.program(device, self.state.static_part())?;
        Ok(self.program.insert(program).clone())
    }
}

impl CommandBuffer {
    fn draw(
        &mut self,
        vertices: Vertices,
        record: impl FnOnce(&mut CommandList, &GraphicsProgram),
    ) {
        self.attempt(|buffer| {
            let device = buffer.device();
            let drawing = &mut buffer.drawing;
            let program = &drawing.program(device)?;
            if drawing.flushed.replace(vertices) != Some(vertices) {
                let indices = match vertices {
                    Vertices::Counted => None,
                    Vertices::Indexed => Some(
                        drawing
                            .indices
                            .clone()
                            .ok_or("the draw needs an index buffer")?,
                    ),
                };
                buffer.list.set_dynamic_state(
                    drawing.state.dynamic_part(&drawing.vertex_buffers, indices),
                );
            }
            buffer.bindings.flush(Point::Graphics, &mut buffer.list);
            if device.options.sanitize {
                buffer.list.set_note(
                    buffer
                        .bindings
                        .describe(Point::Graphics, program.resources()),
                );
            }
            record(&mut buffer.list, program);
            Ok(())
        });
    }

    fn dispatch(&mut self, record: impl FnOnce(&mut CommandList, &ComputePipeline)) {
        self.attempt(|buffer| {
            buffer.bindings.flush(Point::Compute, &mut buffer.list);
            let Some(Pipeline::Compute(pipeline)) = buffer.bindings.pipeline(Point::Compute) else {
                return Err("a dispatch needs a compute pipeline".into());
            };
            if buffer.device().options.sanitize {
                buffer.list.set_note(
                    buffer
                        .bindings
                        .describe(Point::Compute, pipeline.resources()),
                );
            }
            record(&mut buffer.list, pipeline);
            Ok(())
        });
    }

    fn draw_indirect(
        &mut self,
        vertices: Vertices,
        parameters: Memory,
        count_memory: Option<Memory>,
        count: u32,
        stride: u32,
    ) {
        let draws = IndirectDraws {
            parameters,
            stride: stride as usize,
            count,
            count_memory,
        };
        self.draw(vertices, |list, program| list.draw_indirect(program, draws));
    }
}

pub fn bind_vertex_buffers2(
    buffer: Recorder,
    first: u32,
    count: u32,
    buffers: *const vk::Buffer,
    offsets: *const u64,
    sizes: *const u64,
    strides: *const u64,
) {
    let drawing = &mut buffer.drawing;
    drawing.flushed = None;
    for (index, (handle, &offset)) in list(buffers, count)
        .iter()
        .zip(list(offsets, count))
        .enumerate()
    {
        let size = list(sizes, count)
            .get(index)
            .copied()
            .unwrap_or(vk::WHOLE_SIZE);
        drawing.vertex_buffers[first as usize + index] =
            handle.optional().map(|buffer| buffer.part(offset, size));
    }
    for (place, &stride) in drawing.state.strides[first as usize..]
        .iter_mut()
        .zip(list(strides, count))
    {
        *place = stride as usize;
    }
}

pub fn bind_vertex_buffers(
    buffer: Recorder,
    first: u32,
    count: u32,
    buffers: *const vk::Buffer,
    offsets: *const u64,
) {
    bind_vertex_buffers2(
        buffer,
        first,
        count,
        buffers,
        offsets,
        std::ptr::null(),
        std::ptr::null(),
    );
}

pub fn bind_index_buffer2(
    buffer: Recorder,
    indices: Option<&Object<Buffer>>,
    offset: u64,
    size: u64,
    ty: vk::IndexType,
) {
    buffer.drawing.flushed = None;
    buffer.drawing.indices = Some(IndexBuffer {
        memory: indices.map(|indices| indices.part(offset, size)),
        bytes: match ty {
            vk::IndexType::UINT8_KHR => 1,
            vk::IndexType::UINT16 => 2,
            _ => 4,
        },
        restart: None,
    });
}

pub fn bind_index_buffer(
    buffer: Recorder,
    indices: Option<&Object<Buffer>>,
    offset: u64,
    ty: vk::IndexType,
) {
    bind_index_buffer2(buffer, indices, offset, vk::WHOLE_SIZE, ty);
}

pub fn draw_multi(
    buffer: Recorder,
    count: u32,
    draws: *const std::ffi::c_void,
    instances: u32,
    first_instance: u32,
    stride: u32,
) {
    buffer.draw(Vertices::Counted, |list, program| {
        for draw_index in 0..count {
            let draw: vk::MultiDrawInfoEXT = read_at(draws, draw_index as usize * stride as usize);
            let range = DrawRange {
                first: draw.first_vertex,
                count: draw.vertex_count,
                base_vertex: 0,
                first_instance,
                instances,
                draw_index,
            };
            list.draw_range(program, range);
        }
    });
}

pub fn draw_multi_indexed(
    buffer: Recorder,
    count: u32,
    draws: *const std::ffi::c_void,
    instances: u32,
    first_instance: u32,
    stride: u32,
    base_vertex: *const i32,
) {
    buffer.draw(Vertices::Indexed, |list, program| {
        for draw_index in 0..count {
            let draw: vk::MultiDrawIndexedInfoEXT =
                read_at(draws, draw_index as usize * stride as usize);
            let range = DrawRange {
                first: draw.first_index,
                count: draw.index_count,
                base_vertex: optional(base_vertex).copied().unwrap_or(draw.vertex_offset),
                first_instance,
                instances,
                draw_index,
            };
            list.draw_range(program, range);
        }
    });
}

pub fn draw(
    buffer: Recorder,
    vertex_count: u32,
    instances: u32,
    first_vertex: u32,
    first_instance: u32,
) {
    let draw = vk::MultiDrawInfoEXT {
        first_vertex,
        vertex_count,
    };
    draw_multi(
        buffer,
        1,
        (&raw const draw).cast(),
        instances,
        first_instance,
        0,
    );
}

pub fn draw_indexed(
    buffer: Recorder,
    index_count: u32,
    instances: u32,
    first_index: u32,
    vertex_offset: i32,
    first_instance: u32,
) {
    let draw = vk::MultiDrawIndexedInfoEXT {
        first_index,
        index_count,
        vertex_offset,
    };
    draw_multi_indexed(
        buffer,
        1,
        (&raw const draw).cast(),
        instances,
        first_instance,
        0,
        std::ptr::null(),
    );
}

pub fn draw_indirect(
    buffer: Recorder,
    draws: &Object<Buffer>,
    offset: u64,
    count: u32,
    stride: u32,
) {
    buffer.draw_indirect(Vertices::Counted, draws.from(offset), None, count, stride);
}

pub fn draw_indexed_indirect(
    buffer: Recorder,
    draws: &Object<Buffer>,
    offset: u64,
    count: u32,
    stride: u32,
) {
    buffer.draw_indirect(Vertices::Indexed, draws.from(offset), None, count, stride);
}

pub fn draw_indirect_count(
    buffer: Recorder,
    draws: &Object<Buffer>,
    offset: u64,
    count: &Object<Buffer>,
    count_offset: u64,
    most: u32,
    stride: u32,
) {
    buffer.draw_indirect(
        Vertices::Counted,
        draws.from(offset),
        Some(count.from(count_offset)),
        most,
        stride,
    );
}

pub fn draw_indexed_indirect_count(
    buffer: Recorder,
    draws: &Object<Buffer>,
    offset: u64,
    count: &Object<Buffer>,
    count_offset: u64,
    most: u32,
    stride: u32,
) {
    buffer.draw_indirect(
        Vertices::Indexed,
        draws.from(offset),
        Some(count.from(count_offset)),
        most,
        stride,
    );
}

pub fn draw_meshes(buffer: Recorder, x: u32, y: u32, z: u32) {
    buffer.draw(Vertices::Counted, |list, program| {
        list.draw_meshes(program, [x, y, z])
    });
}

pub fn set_locations(buffer: Recorder, info: &vk::RenderingAttachmentLocationInfoKHR) {
    buffer.drawing.set_locations(info);
}

/// The parts of buffers that a command of transform feedback names, by their bindings.
fn feedback_memories(
    first: u32,
    count: u32,
    buffers: *const vk::Buffer,
    offsets: *const u64,
    sizes: *const u64,
) -> FeedbackMemories {
    std::array::from_fn(|binding| {
        let index = binding.checked_sub(first as usize)?;
        let buffer = list(buffers, count).get(index)?.optional()?;
        let number = |all, default| list(all, count).get(index).copied().unwrap_or(default);
        Some(buffer.part(number(offsets, 0), number(sizes, vk::WHOLE_SIZE)))
    })
}

pub fn bind_feedback_buffers(
    buffer: Recorder,
    first: u32,
    count: u32,
    buffers: *const vk::Buffer,
    offsets: *const u64,
    sizes: *const u64,
) {
    let given = feedback_memories(first, count, buffers, offsets, sizes);
    let places = buffer.drawing.feedback_buffers.iter_mut().zip(given);
    for (place, memory) in places.skip(first as usize).take(count as usize) {
        *place = memory;
    }
}

pub fn begin_feedback(
    buffer: Recorder,
    first: u32,
    count: u32,
    counters: *const vk::Buffer,
    offsets: *const u64,
) {
    let buffers = buffer.drawing.feedback_buffers.clone();
    let counters = feedback_memories(first, count, counters, offsets, std::ptr::null());
    buffer.list.begin_feedback(buffers, counters);
}

pub fn end_feedback(
    buffer: Recorder,
    first: u32,
    count: u32,
    counters: *const vk::Buffer,
    offsets: *const u64,
) {
    let counters = feedback_memories(first, count, counters, offsets, std::ptr::null());
    buffer.list.end_feedback(counters);
}

pub fn draw_captured(
    buffer: Recorder,
    instances: u32,
    first_instance: u32,
    counter: &Object<Buffer>,
    offset: u64,
    start: u32,
    stride: u32,
) {
    let range = DrawRange {
        instances,
        first_instance,
        ..DrawRange::default()
    };
    buffer.draw(Vertices::Counted, |list, program| {
        list.draw_captured(program, range, counter.from(offset), start, stride)
    });
}

pub fn dispatch_base(
    buffer: Recorder,
    base_x: u32,
    base_y: u32,
    base_z: u32,
    x: u32,
    y: u32,
    z: u32,
) {
    buffer.dispatch(|list, pipeline| {
        list.dispatch_from(pipeline, [base_x, base_y, base_z], [x, y, z])
    });
}

pub fn dispatch(buffer: Recorder, x: u32, y: u32, z: u32) {
    dispatch_base(buffer, 0, 0, 0, x, y, z);
}

pub fn dispatch_indirect(buffer: Recorder, groups: &Object<Buffer>, offset: u64) {
    buffer.dispatch(|list, pipeline| list.dispatch_indirect(pipeline, groups.from(offset)));
}
