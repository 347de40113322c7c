//! Hands a graphics pipeline to the rasterizer.

use std::ops::Range;

use glisten_base::{Code, Diagnostic, Span, limits};
use glisten_exec::image::{self, Image};
use glisten_raster::state::{self as raster, Rate, Topology};
use glisten_raster::{ClearValue, Framebuffer, Indices, Resolver, Shader, Viewport};

use super::resources::{self, Buffers};
use crate::format::Datum;
use crate::script::*;
use crate::state::{Draw, GraphicsState};

pub(super) struct Compiled {
    pipeline: glisten_raster::Pipeline,
    /// For the first colour attachments.
    resolvers: Vec<Resolver>,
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

/// One level of an image.
struct Attachment {
    buffer: BufferId,
    image: Image,
    bytes: Range<usize>,
}

impl Attachment {
    fn new(buffers: &mut Buffers, buffer: BufferId, level: u32) -> Result<Attachment, Diagnostic> {
        let image = resources::whole_image(&mut buffers[buffer])?;
        let [start, end] = [level, level + 1].map(|levels| {
            Image {
                levels,
                ..image.clone()
            }
            .bytes() as usize
        });
        if end > buffers[buffer].bytes.len() {
            return Err(error(format!(
                "`{}` has no level {level}",
                buffers[buffer].name
            )));
        }
        Ok(Attachment {
            buffer,
            image,
            bytes: start..end,
        })
    }

    /// Those for colour, then the one for depth and stencil.
    fn all(state: &GraphicsState, buffers: &mut Buffers) -> Result<Vec<Attachment>, Diagnostic> {
        let colors = state.colors.iter().map(|color| (color.image, color.level));
        colors
            .chain(state.depth_stencil.map(|id| (id, 0)))
            .map(|(id, level)| Attachment::new(buffers, id, level))
            .collect()
    }
}

fn error(message: impl ToString) -> Diagnostic {
    Code::Script.error(Span::NONE, message.to_string())
}

pub(super) fn compile(
    [vertex, fragment]: [Option<Shader>; 2],
    state: &GraphicsState,
    draw: &Draw,
    buffers: &mut Buffers,
) -> Result<Compiled, Diagnostic> {
    let vertex = vertex.ok_or_else(|| error("a graphics pipeline must have a vertex shader"))?;
    let attachments = Attachment::all(state, buffers)?;
    let samples = attachments.first().map_or(1, |first| first.image.samples);
    let format = |index: usize| attachments[index].image.format.clone();
    let colors = state
        .colors
        .iter()
        .enumerate()
        .map(|(index, color)| raster::ColorTarget {
            blend: state.blends.then_some(state.blend),
            write_mask: state.write_mask,
            ..raster::ColorTarget::new(color.location, format(index))
        });
    let mut fixed = raster::State {
        attributes: attributes(state, draw)?,
        samples,
        colors: colors.collect(),
        depth_stencil_format: state.depth_stencil.map(|_| format(state.colors.len())),
        ..state.fixed.clone()
    };
    if state.discards_primitives {
        fixed.sample_mask = 0;
    }
    let resolved = 0..state.resolves.len().min(state.colors.len());
    let resolvers = resolved
        .map(|index| Resolver::compile(&format(index), samples, &vertex.options))
        .collect::<Result<_, _>>()?;
    Ok(Compiled {
        pipeline: glisten_raster::Pipeline::compile(vertex, fragment, fixed)?,
        resolvers,
    })
}

/// A grid brings its own positions.
fn attributes(state: &GraphicsState, draw: &Draw) -> Result<Vec<raster::Attribute>, Diagnostic> {
    if let Draw::Grid { .. } = draw {
        let format = image::Format::from_name("R32G32_SFLOAT").expect("it is a format");
        return Ok(vec![raster::Attribute {
            location: 0,
            format,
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
        let format = given.format.texel.clone().ok_or_else(|| {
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
    buffers: &mut Buffers,
) -> Result<(), Diagnostic> {
    let mut attachments = Attachment::all(state, buffers)?;
    let resolves = state
        .resolves
        .iter()
        .map(|&id| Attachment::new(buffers, id, 0));
    attachments.extend(resolves.collect::<Result<Vec<_>, _>>()?);
    attachments.into_iter().try_for_each(
        |Attachment {
             buffer,
             image,
             bytes,
         }| {
            let value = match state.depth_stencil == Some(buffer) {
                true => ClearValue::DepthStencil(values.depth as f32, values.stencil),
                false => ClearValue::Color(values.color),
            };
            glisten_raster::clear(&mut buffers[buffer].bytes[bytes], &image.format, value)
        },
    )
}

/// Vertex data and attachments are copied, since a script may also bind their buffers as descriptors.
pub(super) fn draw(
    compiled: &Compiled,
    pipeline: &Pipeline,
    state: &GraphicsState,
    command: &Draw,
    buffers: &mut Buffers,
    log: &mut glisten_exec::Log,
) -> Result<(), Diagnostic> {
    let attachments = Attachment::all(state, buffers)?;
    let mut texels: Vec<Vec<u8>> = attachments
        .iter()
        .map(|each| buffers[each.buffer].bytes[each.bytes.clone()].into())
        .collect();
    let mut draw = glisten_raster::Draw::new(
        0..0,
        state
            .viewport
            .unwrap_or(Viewport::whole(state.framebuffer_size)),
    );
    let (data, indices): (Vec<Vec<u8>>, Vec<u32>);
    match *command {
        Draw::Grid {
            corner,
            size,
            cells,
        } => {
            data = vec![grid(corner, size, cells, state.framebuffer_size)?];
            draw.vertices.end = data[0].len() as u32 / 8;
            draw.topology = if cells == [1; 2] {
                Topology::TriangleStrip
            } else {
                Topology::TriangleList
            };
        }
        Draw::Vertices {
            topology,
            indexed,
            first,
            count,
            first_instance,
            instances,
        } => {
            data = state
                .attributes
                .iter()
                .map(|attribute| buffers[attribute.buffer].bytes.clone())
                .collect();
            (draw.topology, draw.instances) = (
                topology,
                first_instance..first_instance.saturating_add(instances),
            );
            if indexed {
                let buffer = &buffers[state
                    .indices
                    .ok_or_else(|| error("the pipeline has no index data"))?];
                indices = (0..)
                    .map_while(|at| buffer.format.read(&buffer.bytes, at))
                    .map(|index| Datum::from(index).as_f64() as i64 as u32)
                    .collect();
                let restart = state
                    .restarts
                    .then(|| buffer.format.slot(0).1.mask() as u32);
                draw.indices = Some(Indices {
                    values: &indices,
                    restart,
                    base_vertex: first as i32,
                });
                draw.vertices = 0..count.unwrap_or((indices.len() as u32).saturating_sub(first));
            } else {
                let all = state
                    .attributes
                    .first()
                    .map_or(0, |first| data[0].len() / first.stride.max(1))
                    as u32;
                draw.vertices = first..count.map_or(all, |count| first.saturating_add(count));
            }
        }
    }
    let vertex_buffers: Vec<&[u8]> = data.iter().map(Vec::as_slice).collect();
    let mut slices = texels.iter_mut().map(Vec::as_mut_slice);
    let colors = slices.by_ref().take(state.colors.len()).collect();
    let mut framebuffer = Framebuffer {
        size: state.framebuffer_size,
        colors,
        depth_stencil: slices.next(),
    };
    let draw = glisten_raster::Draw {
        vertex_buffers: &vertex_buffers,
        ..draw
    };
    resources::with_bindings(pipeline, buffers, log, |bindings| {
        compiled.pipeline.draw(&draw, &mut framebuffer, bindings)
    })?;
    for (attachment, texels) in attachments.iter().zip(&texels) {
        buffers[attachment.buffer].bytes[attachment.bytes.clone()].copy_from_slice(texels);
    }
    for ((resolver, texels), &id) in compiled.resolvers.iter().zip(&texels).zip(&state.resolves) {
        resolver
            .resolve(texels, &mut buffers[id].bytes)
            .map_err(error)?;
    }
    Ok(())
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
