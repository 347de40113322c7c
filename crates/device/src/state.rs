//! The state of draws. The rasterizer takes it in two parts, [`StaticState`] and [`DynamicState`]. For a user who has
//! one pipeline for each draw, [`State`], [`Draw`] and [`Framebuffer`] say the same more briefly.

use std::ops::Range;

use glisten_exec::image::{CompareOp, Format, ImageView};
pub use glisten_raster::state::*;

use crate::{Attachments, DrawRange, MAX_SIZE, Memory, Rectangle};

glisten_exec::keywords! {
    Rate { Vertex Instance }
}

#[derive(Clone, Debug)]
pub struct State {
    pub attributes: Vec<Attribute>,
    pub polygon_mode: PolygonMode,
    pub cull_mode: CullMode,
    pub front_face: FrontFace,
    pub line_width: f32,
    /// For each pixel of every attachment.
    pub samples: u32,
    /// Runs the fragment shader for each sample, even if it does not ask for that.
    pub sample_shading: bool,
    pub sample_mask: u32,
    pub alpha_to_coverage: bool,
    /// That of the framebuffer's attachment. Without one, every depth and stencil test passes.
    pub depth_stencil_format: Option<Format>,
    /// Clamping takes the place of clipping at the near and far planes.
    pub depth: Depth,
    /// Whether the near plane is at `z = -w`, as in OpenGL.
    pub is_depth_signed: bool,
    /// For front and back faces.
    pub stencil: [Stencil; 2],
    pub colors: Vec<ColorTarget>,
    pub blend_constants: [f32; 4],
    /// Takes the place of blending.
    pub logic_op: Option<LogicOp>,
    /// A pixel whose fragments print their inputs and outputs. No other fragment prints anything.
    pub probe: Option<[u32; 2]>,
}

impl Default for State {
    fn default() -> Self {
        State {
            attributes: Vec::new(),
            polygon_mode: PolygonMode::Fill,
            cull_mode: CullMode::None,
            front_face: FrontFace::CounterClockwise,
            line_width: 1.0,
            samples: 1,
            sample_shading: false,
            sample_mask: u32::MAX,
            alpha_to_coverage: false,
            depth_stencil_format: None,
            depth: Depth {
                compare_op: CompareOp::Always,
                ..Depth::default()
            },
            is_depth_signed: false,
            stencil: [Stencil {
                compare_op: CompareOp::Always,
                ..Stencil::default()
            }; 2],
            colors: Vec::new(),
            blend_constants: [0.0; 4],
            logic_op: None,
            probe: None,
        }
    }
}

impl State {
    pub(crate) fn static_part(&self) -> StaticState {
        let attributes = self.attributes.iter();
        StaticState {
            attributes: attributes
                .map(|each| (each.location, each.format))
                .collect(),
            samples: self.samples,
            sample_shading: self.sample_shading,
            alpha_to_coverage: self.alpha_to_coverage,
            colors: self.colors.iter().cloned().map(Some).collect(),
            logic_op: self.logic_op,
            probe: self.probe,
            ..StaticState::default()
        }
    }

    pub(crate) fn dynamic_part(&self, draw: &Draw) -> DynamicState {
        let stream = |attribute: &Attribute| {
            let buffer = draw.vertex_buffers.get(attribute.buffer)?;
            Some(Stream {
                memory: buffer.slice(attribute.offset..usize::MAX),
                stride: attribute.stride,
                divisor: (attribute.rate == Rate::Instance).then_some(1),
            })
        };
        DynamicState {
            topology: draw.topology,
            patch_size: draw.patch_size,
            streams: self.attributes.iter().map(stream).collect(),
            indices: draw.indices.as_ref().map(|indices| IndexBuffer {
                memory: Some(indices.values.clone()),
                bytes: 4,
                restart: indices.restart,
            }),
            viewports: vec![(draw.viewport, draw.scissor.clone())],
            clips_depth: !self.depth.clamp,
            is_depth_signed: self.is_depth_signed,
            polygon_mode: self.polygon_mode,
            cull_mode: self.cull_mode,
            front_face: self.front_face,
            line_width: self.line_width,
            sample_mask: self.sample_mask,
            depth: self.depth,
            stencil: self.stencil,
            blend_constants: self.blend_constants,
            ..DynamicState::default()
        }
    }
}

#[derive(Clone, Debug)]
pub struct Attribute {
    pub location: u32,
    pub format: Format,
    /// Which of a draw's vertex buffers holds it.
    pub buffer: usize,
    pub offset: usize,
    pub stride: usize,
    pub rate: Rate,
}

#[derive(Clone)]
pub struct Draw {
    pub topology: Topology,
    pub patch_size: u32,
    /// For a pipeline with a mesh shader, these take the place of the vertices and the instances.
    pub groups: [u32; 3],
    /// Vertex indices, or positions among the `indices`.
    pub vertices: Range<u32>,
    pub instances: Range<u32>,
    pub indices: Option<Indices>,
    pub vertex_buffers: Vec<Memory>,
    pub viewport: Viewport,
    /// The columns and the rows that may be drawn to.
    pub scissor: Rectangle,
}

impl Draw {
    /// One instance of a list of triangles.
    pub fn new(vertices: Range<u32>, viewport: Viewport) -> Self {
        Draw {
            topology: Topology::TriangleList,
            patch_size: 3,
            groups: [1; 3],
            vertices,
            instances: 0..1,
            indices: None,
            vertex_buffers: Vec::new(),
            viewport,
            scissor: [0..MAX_SIZE, 0..MAX_SIZE],
        }
    }

    pub(crate) fn range(&self) -> DrawRange {
        DrawRange {
            first: self.vertices.start,
            count: self.vertices.len() as u32,
            base_vertex: self.indices.as_ref().map_or(0, |all| all.base_vertex),
            first_instance: self.instances.start,
            instances: self.instances.len() as u32,
            draw_index: 0,
        }
    }
}

#[derive(Clone)]
pub struct Indices {
    /// Of 32 bits each.
    pub values: Memory,
    /// The value that starts a new strip, fan or list.
    pub restart: Option<u32>,
    pub base_vertex: i32,
}

/// The first level and layer of each view is drawn to.
#[derive(Clone)]
pub struct Framebuffer {
    pub size: [u32; 2],
    /// One for each of the pipeline's colour targets.
    pub colors: Vec<ImageView>,
    pub depth_stencil: Option<ImageView>,
}

impl Framebuffer {
    pub(crate) fn attachments(&self) -> Attachments {
        Attachments {
            area: self.size.map(|length| 0..length),
            layers: 1,
            view_mask: 0,
            colors: self.colors.iter().cloned().map(Some).collect(),
            depth: self.depth_stencil.clone(),
            stencil: self.depth_stencil.clone(),
        }
    }
}
