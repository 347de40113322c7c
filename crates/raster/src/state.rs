//! The fixed-function state of a pipeline, named as in Vulkan.

use glisten_exec::image::{CompareOp, Format};

glisten_exec::keywords! {
    Topology {
        PointList LineList LineStrip TriangleList TriangleStrip TriangleFan LineListWithAdjacency
        LineStripWithAdjacency TriangleListWithAdjacency TriangleStripWithAdjacency
    }
    PolygonMode { Fill Line Point }
    CullMode { None Front Back FrontAndBack }
    FrontFace { CounterClockwise Clockwise }
    StencilOp { Keep Zero Replace IncrementAndClamp DecrementAndClamp Invert IncrementAndWrap DecrementAndWrap }
    BlendOp { Add Subtract ReverseSubtract Min Max }
    BlendFactor {
        Zero One SrcColor OneMinusSrcColor DstColor OneMinusDstColor SrcAlpha OneMinusSrcAlpha DstAlpha
        OneMinusDstAlpha ConstantColor OneMinusConstantColor ConstantAlpha OneMinusConstantAlpha SrcAlphaSaturate
        Src1Color OneMinusSrc1Color Src1Alpha OneMinusSrc1Alpha
    }
    LogicOp {
        Clear And AndReverse Copy AndInverted NoOp Xor Or Nor Equivalent Invert OrReverse CopyInverted OrInverted
        Nand Set
    }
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
    /// Without one, every depth and stencil test passes.
    pub depth_stencil_format: Option<Format>,
    pub depth: Depth,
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

#[derive(Clone, Copy, Debug, Default)]
pub struct Depth {
    pub test: bool,
    pub write: bool,
    /// Clamps depth to the viewport's range, in place of clipping at the near and far planes.
    pub clamp: bool,
    pub compare_op: CompareOp,
    pub bounds: Option<[f32; 2]>,
    pub bias: Option<DepthBias>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct DepthBias {
    pub constant: f32,
    /// No limit if it is zero.
    pub clamp: f32,
    pub slope: f32,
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

#[derive(Clone, Debug)]
pub struct ColorTarget {
    /// Of the fragment shader's output.
    pub location: u32,
    pub format: Format,
    /// For colour and for alpha.
    pub blend: Option<[Blend; 2]>,
    /// For red, green, blue and alpha.
    pub write_mask: [bool; 4],
}

impl ColorTarget {
    /// A target that takes the shader's colour as it is.
    pub fn new(location: u32, format: Format) -> Self {
        ColorTarget {
            location,
            format,
            blend: None,
            write_mask: [true; 4],
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Blend {
    pub source: BlendFactor,
    pub destination: BlendFactor,
    pub op: BlendOp,
}

impl Default for Blend {
    fn default() -> Self {
        Blend {
            source: BlendFactor::One,
            destination: BlendFactor::Zero,
            op: BlendOp::Add,
        }
    }
}
