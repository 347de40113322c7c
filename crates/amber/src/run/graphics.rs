//! Makes a graphics pipeline, and records its clears and draws.

use glisten_base::{Diagnostic, limits};
use glisten_caps::Stage;
use glisten_device::image::{Format, Image, ImageInfo, ImageView};
use glisten_device::state::{self as raster, Rate, Topology};
use glisten_device::{
    ClearValue, CommandList, Framebuffer, GraphicsPipeline, Indices, ResolvePipeline, Shader,
    Viewport,
};

use super::resources::{Buffers, error};
use crate::format::Datum;
use crate::script::BufferId;
use crate::state::{Draw, GraphicsState};

pub(super) struct Compiled {
    pub pipeline: GraphicsPipeline,
    framebuffer: Framebuffer,
    /// For the first colour attachments.
    resolves: Vec<(ResolvePipeline, ImageView)>,
}

#[derive(Clone, Copy)]
pub(super) struct ClearValues {
    pub color: [f64; 4],
    pub depth: f64,
    pub stencil: u32,
}

impl Default for ClearValues {
    fn default() -> Self {
        ClearValues {
            color: [0.0; 4],
            depth: 1.0,
            stencil: 0,
        }
    }
}

/// One level of an image, as rows of the framebuffer's width. Pipelines that share a buffer may differ in that.
fn attachment(
    state: &GraphicsState,
    buffers: &Buffers,
    buffer: BufferId,
    level: u32,
) -> Result<ImageView, Diagnostic> {
    let level = buffers.levels(buffer, level, 1)?;
    let [width, height] = state.framebuffer_size;
    let info = ImageInfo {
        extent: [width, height, 1],
        ..*level.info()
    };
    if info.bytes() != level.info().bytes() {
        let name = &buffers.describe(buffer).name;
        return Err(error(format!(
            "the attachment `{name}` is not {width} by {height}"
        )));
    }
    Ok(Image::new(info, level.memory().clone())
        .map_err(error)?
        .whole())
}

fn framebuffer(state: &GraphicsState, buffers: &Buffers) -> Result<Framebuffer, Diagnostic> {
    let colors = state
        .colors
        .iter()
        .map(|color| attachment(state, buffers, color.image, color.level));
    let depth_stencil = state
        .depth_stencil
        .map(|id| attachment(state, buffers, id, 0));
    Ok(Framebuffer {
        size: state.framebuffer_size,
        colors: colors.collect::<Result<_, _>>()?,
        depth_stencil: depth_stencil.transpose()?,
    })
}

pub(super) fn compile(
    shaders: Vec<(Stage, Shader)>,
    state: &GraphicsState,
    draw: &Draw,
    buffers: &Buffers,
) -> Result<Compiled, Diagnostic> {
    let has_mesh_shader = shaders.iter().any(|shader| shader.0 == Stage::Mesh);
    if has_mesh_shader != matches!(draw, Draw::Meshes(_)) {
        return Err(error(
            "`DRAW_MESH_TASKS` is the draw for a pipeline with a mesh shader, and for no other",
        ));
    }
    let (_, any) = shaders
        .first()
        .ok_or_else(|| error("a graphics pipeline must have a vertex shader"))?;
    let framebuffer = framebuffer(state, buffers)?;
    let first = framebuffer
        .colors
        .first()
        .or(framebuffer.depth_stencil.as_ref());
    let samples = first.map_or(1, |first| first.info().samples);
    let colors = state
        .colors
        .iter()
        .zip(&framebuffer.colors)
        .map(|(color, view)| raster::ColorTarget {
            blend: state.blends.then_some(state.blend),
            write_mask: state.write_mask,
            ..raster::ColorTarget::new(color.location, view.info().format)
        });
    let mut fixed = raster::State {
        attributes: attributes(state, draw)?,
        samples,
        colors: colors.collect(),
        depth_stencil_format: framebuffer
            .depth_stencil
            .as_ref()
            .map(|view| view.info().format),
        ..state.fixed.clone()
    };
    if state.discards_primitives {
        fixed.sample_mask = 0;
    }
    let mut resolves = Vec::new();
    for (color, &target) in framebuffer.colors.iter().zip(&state.resolves) {
        let pipeline = ResolvePipeline::compile(color.info().format, samples, &any.options)?;
        resolves.push((pipeline, attachment(state, buffers, target, 0)?));
    }
    Ok(Compiled {
        pipeline: GraphicsPipeline::of_stages(shaders, fixed)?,
        framebuffer,
        resolves,
    })
}

/// A grid brings its own positions.
fn attributes(state: &GraphicsState, draw: &Draw) -> Result<Vec<raster::Attribute>, Diagnostic> {
    if let Draw::Grid { .. } = draw {
        return Ok(vec![raster::Attribute {
            location: 0,
            format: Format::R32G32_SFLOAT,
            buffer: 0,
            offset: 0,
            stride: 8,
            rate: Rate::Vertex,
        }]);
    }
    let convert = |(buffer, given): (usize, &crate::state::Attribute)| {
        let &crate::state::Attribute {
            location,
            offset,
            stride,
            rate,
            ..
        } = given;
        let format = given.format.texel.ok_or_else(|| {
            error(format!(
                "the vertex data for location {location} has no format"
            ))
        })?;
        Ok(raster::Attribute {
            location,
            format,
            buffer,
            offset,
            stride,
            rate,
        })
    };
    state.attributes.iter().enumerate().map(convert).collect()
}

pub(super) fn clear(
    state: &GraphicsState,
    values: ClearValues,
    buffers: &Buffers,
    commands: &mut CommandList,
) -> Result<(), Diagnostic> {
    let colors = state.colors.iter().map(|color| (color.image, color.level));
    for (id, level) in colors.chain(state.resolves.iter().map(|&id| (id, 0))) {
        commands.clear(
            &buffers.levels(id, level, 1)?,
            ClearValue::Color(values.color),
        )?;
    }
    if let Some(id) = state.depth_stencil {
        let value = ClearValue::DepthStencil(values.depth as f32, values.stencil);
        commands.clear(&buffers.levels(id, 0, 1)?, value)?;
    }
    Ok(())
}

pub(super) fn draw(
    compiled: &Compiled,
    state: &GraphicsState,
    command: &Draw,
    buffers: &Buffers,
    commands: &mut CommandList,
) -> Result<(), Diagnostic> {
    let viewport = state
        .viewport
        .unwrap_or(Viewport::whole(state.framebuffer_size));
    let mut draw = glisten_device::Draw::new(0..0, viewport);
    draw.patch_size = state.patch_size;
    match *command {
        Draw::Meshes(groups) => draw.groups = groups,
        Draw::Grid {
            corner,
            size,
            cells,
            is_patch,
        } => {
            let positions = grid(corner, size, cells, state.framebuffer_size)?;
            draw.vertices.end = positions.len() as u32 / 8;
            draw.vertex_buffers.push(buffers.device.adopt(positions));
            if is_patch {
                draw.topology = Topology::PatchList;
            } else if cells == [1; 2] {
                draw.topology = Topology::TriangleStrip;
            }
        }
        Draw::Vertices {
            topology,
            indexed,
            first,
            count,
            first_instance,
            instances,
        } => {
            let memories = state
                .attributes
                .iter()
                .map(|attribute| buffers.memory(attribute.buffer).clone());
            draw.vertex_buffers.extend(memories);
            draw.topology = topology;
            draw.instances = first_instance..first_instance.saturating_add(instances);
            if indexed {
                let indices = indices(state, buffers, first as i32)?;
                let all = indices.values.size() as u32 / 4;
                draw.vertices = 0..count.unwrap_or(all.saturating_sub(first));
                draw.indices = Some(indices);
            } else {
                let attribute = state.attributes.first();
                let all = attribute.map_or(0, |first| {
                    draw.vertex_buffers[0].size() / first.stride.max(1)
                });
                draw.vertices =
                    first..count.map_or(all as u32, |count| first.saturating_add(count));
            }
        }
    }
    commands.set_framebuffer(&compiled.framebuffer);
    commands.draw(&compiled.pipeline, draw);
    for (color, (pipeline, target)) in compiled.framebuffer.colors.iter().zip(&compiled.resolves) {
        commands.resolve(pipeline, color, target);
    }
    Ok(())
}

/// A script's indices may be of any type.
fn indices(
    state: &GraphicsState,
    buffers: &Buffers,
    base_vertex: i32,
) -> Result<Indices, Diagnostic> {
    let id = state
        .indices
        .ok_or_else(|| error("the pipeline has no index data"))?;
    let format = &buffers.describe(id).format;
    let bytes = buffers.memory(id).read();
    let numbers = (0..).map_while(|at| format.read(&bytes, at));
    let values =
        numbers.flat_map(|index| (Datum::from(index).as_f64() as i64 as u32).to_le_bytes());
    Ok(Indices {
        values: buffers.device.adopt(values.collect()),
        restart: state.restarts.then(|| format.slot(0).1.mask() as u32),
        base_vertex,
    })
}

/// The positions of a strip for one cell, or of a list for more, in the order that Amber has them.
fn grid(
    corner: [f32; 2],
    size: [f32; 2],
    cells: [u32; 2],
    framebuffer: [u32; 2],
) -> Result<Vec<u8>, Diagnostic> {
    limits::SCRIPT_GRID_CELLS
        .check(u64::from(cells[0]) * u64::from(cells[1]))
        .map_err(error)?;
    let steps: &[[u32; 2]] = if cells == [1; 2] {
        &[[0, 1], [0, 0], [1, 1], [1, 0]]
    } else {
        &[[1, 1], [0, 1], [0, 0], [0, 0], [1, 0], [1, 1]]
    };
    let coordinate = |axis: usize, line: u32| {
        let [start, length] =
            [corner[axis], size[axis]].map(|pixels| pixels / framebuffer[axis] as f32 * 2.0);
        (start - 1.0 + length / cells[axis] as f32 * line as f32).to_le_bytes()
    };
    let lines = (0..cells[1]).flat_map(|row| {
        (0..cells[0]).flat_map(move |column| {
            steps
                .iter()
                .map(move |step| [column + step[0], row + step[1]])
        })
    });
    Ok(lines
        .flat_map(|[column, row]| [coordinate(0, column), coordinate(1, row)])
        .flatten()
        .collect())
}
