//! What a script says, in either syntax. Spans count from 1, as for the first file of a `Sources`.

use std::sync::Arc;

use glisten_base::{Arena, Span, id_type};
use glisten_caps::Stage;
use glisten_device::Slot;
use glisten_device::image::Sampler;
use glisten_ir::Number;

use crate::format::{Datum, Format};
use crate::rays::{RayState, Structure, StructureId, Trace};
use crate::state::{Draw, GraphicsState};

id_type! {
    pub struct ShaderId;
    pub struct BufferId;
    pub struct PipelineId;
}

#[derive(Debug, Default)]
pub struct Script {
    /// Files that shaders may include.
    pub virtual_files: Vec<(String, Arc<str>)>,
    pub shaders: Arena<ShaderId, Shader>,
    pub buffers: Arena<BufferId, Buffer>,
    pub structures: Arena<StructureId, Structure>,
    pub pipelines: Arena<PipelineId, Pipeline>,
    pub commands: Vec<Command>,
}

#[derive(Debug)]
pub struct Shader {
    pub stage: Stage,
    pub code: Code,
    pub target: Option<Target>,
    pub span: Span,
}

#[derive(Debug)]
pub enum Code {
    Glsl(Text),
    Hlsl(Text),
    Slang(Text),
    Assembly(Text),
    Binary(Vec<u8>),
    /// Copies the attribute at location 0 to the position.
    Passthrough,
}

#[derive(Debug)]
pub enum Text {
    /// A part of the script.
    Inline(Span),
    File {
        name: String,
        text: Arc<str>,
    },
}

/// The minor versions of Vulkan and SPIR-V that shaders are compiled for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Target {
    pub vulkan: u8,
    pub spirv: u8,
}

impl std::str::FromStr for Target {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Target, Self::Err> {
        let (vulkan, spirv) = match name {
            "spv1.0" | "vulkan1.0" => (0, 0),
            "spv1.1" => (1, 1),
            "spv1.2" => (1, 2),
            "spv1.3" | "vulkan1.1" => (1, 3),
            "spv1.4" | "vulkan1.1spv1.4" => (1, 4),
            "spv1.5" | "vulkan1.2" => (2, 5),
            "spv1.6" | "vulkan1.3" => (3, 6),
            "vulkan1.4" => (4, 6),
            _ => return Err("expected spv1.0 to spv1.6, or vulkan1.0 to vulkan1.4"),
        };
        Ok(Target { vulkan, spirv })
    }
}

/// A buffer or an image.
#[derive(Clone, Debug, Default)]
pub struct Buffer {
    pub name: String,
    pub format: Format,
    pub bytes: Vec<u8>,
    /// The width, height and depth, if it is an image or is drawn to.
    pub extent: Option<[u32; 3]>,
    pub samples: u32,
    pub mip_levels: u32,
}

#[derive(Clone, Debug, Default)]
pub struct Pipeline {
    pub shaders: Vec<Attachment>,
    pub descriptors: Vec<Descriptor>,
    pub push_constants: Option<BufferId>,
    pub subgroup_size: Option<u32>,
    pub clamps_indices: bool,
    /// A compute pipeline has neither.
    pub graphics: Option<GraphicsState>,
    pub rays: Option<RayState>,
}

#[derive(Clone, Debug)]
pub struct Attachment {
    pub shader: ShaderId,
    pub entry_point: String,
    pub specializations: Vec<(u32, Number)>,
}

impl Attachment {
    pub fn of(shader: ShaderId) -> Attachment {
        Attachment {
            shader,
            entry_point: "main".into(),
            specializations: Vec::new(),
        }
    }
}

/// One element of a binding. The elements of an array follow each other.
#[derive(Clone, Debug)]
pub struct Descriptor {
    pub slot: Slot,
    pub resource: Resource,
}

#[derive(Clone, Debug)]
pub enum Resource {
    Buffer {
        buffer: BufferId,
        offset: usize,
        range: Option<usize>,
    },
    TexelBuffer(BufferId),
    Image {
        image: BufferId,
        base_level: u32,
        sampler: Option<Sampler>,
    },
    Sampler(Sampler),
    Structure(StructureId),
}

#[derive(Clone, Debug)]
pub struct Command {
    pub action: Action,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Action {
    Dispatch(PipelineId, [u32; 3]),
    Draw(PipelineId, Draw),
    Trace(PipelineId, Trace),
    Clear(PipelineId),
    SetClearColor(PipelineId, [f64; 4]),
    SetClearDepth(PipelineId, f64),
    SetClearStencil(PipelineId, u32),
    Copy {
        from: BufferId,
        to: BufferId,
    },
    Write {
        buffer: BufferId,
        offset: usize,
        bytes: Vec<u8>,
    },
    Repeat(u32, Vec<Command>),
    Expect(BufferId, Expectation),
}

#[derive(Clone, Debug)]
pub enum Expectation {
    /// Consecutive values from a byte offset on.
    Values {
        offset: usize,
        format: Format,
        relation: Relation,
        tolerances: Vec<Tolerance>,
        values: Vec<Datum>,
    },
    /// A rectangle of one colour, given from 0 to 1 as red, green, blue and perhaps alpha.
    Pixels {
        origin: [u32; 2],
        size: [u32; 2],
        color: Vec<f64>,
        tolerances: Vec<Tolerance>,
    },
    SameBytes(BufferId),
    /// A bound on the root mean square of the differences.
    RootMeanSquare(BufferId, f64),
    /// A bound on the earth mover's distance between the histograms of each channel.
    Histogram(BufferId, f64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

#[derive(Clone, Copy, Debug)]
pub enum Tolerance {
    Absolute(f64),
    /// Of the expected value.
    Percent(f64),
}
