//! The fixed-function state that a graphics pipeline adds to its shaders.

use glisten_exec::image::CompareOp;

use crate::format::Format;
use crate::script::BufferId;

glisten_exec::keywords! {
    Topology {
        TriangleStrip PointList LineList LineStrip TriangleList TriangleFan LineListWithAdjacency
        LineStripWithAdjacency TriangleListWithAdjacency TriangleStripWithAdjacency PatchList
    }
    PolygonMode { Fill Line Point }
    StencilOp { Keep Zero Replace IncrementAndClamp DecrementAndClamp Invert IncrementAndWrap DecrementAndWrap }
    BlendOp { Add Subtract ReverseSubtract Min Max }
    BlendFactor {
        Zero One SrcColor OneMinusSrcColor DstColor OneMinusDstColor SrcAlpha OneMinusSrcAlpha DstAlpha
        OneMinusDstAlpha ConstantColor OneMinusConstantColor ConstantAlpha OneMinusConstantAlpha SrcAlphaSaturate
        Src1Color OneMinusSrc1Color Src1Alpha OneMinusSrc1Alpha
    }
    Rate { Vertex Instance }
}

#[derive(Clone, Debug, Default)]
pub struct GraphicsState {
    pub framebuffer_size: [u32; 2],
    /// The corner, the size, and the range of depth.
    pub viewport: Option<[f32; 6]>,
    pub colors: Vec<ColorTarget>,
    pub resolves: Vec<BufferId>,
    pub depth_stencil: Option<BufferId>,
    pub attributes: Vec<Attribute>,
    pub indices: Option<BufferId>,
    pub polygon_mode: PolygonMode,
    pub patch_control_points: u32,
    pub depth: Depth,
    /// For front and back faces.
    pub stencil: [Stencil; 2],
    /// For colour and for alpha.
    pub blend: Option<[Blend; 2]>,
}

impl GraphicsState {
    /// Amber's defaults.
    pub fn initial() -> Self {
        let stencil = [Stencil { compare_op: CompareOp::Always, ..Stencil::default() }; 2];
        let depth = Depth { compare_op: CompareOp::Always, ..Depth::default() };
        Self { framebuffer_size: [250; 2], patch_control_points: 3, depth, stencil, ..Self::default() }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct ColorTarget {
    pub image: BufferId,
    pub location: u32,
    pub level: u32,
}

#[derive(Clone, Debug)]
pub struct Attribute {
    pub buffer: BufferId,
    pub location: u32,
    pub format: Format,
    pub offset: usize,
    pub stride: usize,
    pub rate: Rate,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Depth {
    pub test: bool,
    pub write: bool,
    pub clamp: bool,
    pub compare_op: CompareOp,
    pub bounds: Option<[f32; 2]>,
    /// The constant factor, the clamp and the slope factor.
    pub bias: Option<[f32; 3]>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Stencil {
    pub test: bool,
    pub fail_op: StencilOp,
    pub pass_op: StencilOp,
    pub depth_fail_op: StencilOp,
    pub compare_op: CompareOp,
    pub compare_mask: u32,
    pub write_mask: u32,
    pub reference: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct Blend {
    pub source: BlendFactor,
    pub destination: BlendFactor,
    pub op: BlendOp,
}

#[derive(Clone, Copy, Debug)]
pub enum Draw {
    /// A rectangle in pixels, made of `cells` columns and rows.
    Grid { corner: [f32; 2], size: [f32; 2], cells: [u32; 2] },
    /// Without a count, the vertices from `first` to the last.
    Vertices {
        topology: Topology,
        indexed: bool,
        first: u32,
        count: Option<u32>,
        first_instance: u32,
        instances: u32,
    },
}
