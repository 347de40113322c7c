//! The fixed-function state of a draw, named as in Vulkan: the part that kernels are compiled for, and the part that
//! is data.

use glisten_exec::image::{CompareOp, Format};
use glisten_exec::memory::Memory;

use crate::coverage::{Rectangle, sample_positions};

glisten_exec::keywords! {
    Topology {
        PointList LineList LineStrip TriangleList TriangleStrip TriangleFan LineListWithAdjacency
        LineStripWithAdjacency TriangleListWithAdjacency TriangleStripWithAdjacency PatchList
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
    LineMode { Rectangular Bresenham Smooth }
    ProvokingVertex { First Last }
    DomainOrigin { UpperLeft LowerLeft }
    Conservative { Disabled Overestimate Underestimate }
    BiasUnit { OfFormat ForceUnorm Float }
    AdvancedBlendOp {
        Multiply Screen Overlay Darken Lighten ColorDodge ColorBurn HardLight SoftLight Difference Exclusion
        HslHue HslSaturation HslColor HslLuminosity
    }
    Overlap { Uncorrelated Disjoint Conjoint }
}

/// What a pipeline's kernels are compiled for.
#[derive(Clone, Debug, PartialEq)]
pub struct StaticState {
    /// The location and the format of each vertex attribute.
    pub attributes: Vec<(u32, Format)>,
    /// Whether an input without an attribute is refused. Otherwise it is zero.
    pub needs_attributes: bool,
    /// For each pixel of every attachment.
    pub samples: u32,
    /// In sixteenths of a pixel, if there are several samples and they are not at the standard locations.
    pub sample_locations: Option<Vec<[u8; 2]>>,
    /// Runs the fragment shader for each sample, even if it does not ask for that.
    pub sample_shading: bool,
    pub alpha_to_coverage: bool,
    pub alpha_to_one: bool,
    /// Whether lines may be [`LineMode::Smooth`]. Their coverage then scales the alpha at location 0.
    pub smooths_lines: bool,
    /// One for each colour attachment, unless nothing is written to it.
    pub colors: Vec<Option<ColorTarget>>,
    /// Takes the place of blending.
    pub logic_op: Option<LogicOp>,
    /// A pixel whose fragments print their inputs and outputs. No other fragment prints anything.
    pub probe: Option<[u32; 2]>,
}

impl Default for StaticState {
    fn default() -> Self {
        StaticState {
            attributes: Vec::new(),
            needs_attributes: true,
            samples: 1,
            sample_locations: None,
            sample_shading: false,
            alpha_to_coverage: false,
            alpha_to_one: false,
            smooths_lines: false,
            colors: Vec::new(),
            logic_op: None,
            probe: None,
        }
    }
}

impl StaticState {
    /// Of each sample in its pixel, in sixteenths. There are none if a pixel cannot have that many.
    pub(crate) fn positions(&self) -> &[[u8; 2]] {
        let standard = sample_positions(self.samples);
        match &self.sample_locations {
            Some(own) if own.len() == standard.len() && own.len() > 1 => own,
            _ => standard,
        }
    }
}

/// What may change from one draw to the next at no cost.
#[derive(Clone, Default)]
pub struct DynamicState {
    pub topology: Topology,
    /// The vertices of a patch.
    pub patch_size: u32,
    pub domain_origin: DomainOrigin,
    /// The stream of a geometry shader that is drawn.
    pub rasterized_stream: u32,
    /// One for each attribute. One that is missing gives zeros.
    pub streams: Vec<Option<Stream>>,
    /// With these, a draw's vertices are positions among them.
    pub indices: Option<IndexBuffer>,
    pub provoking_vertex: ProvokingVertex,
    /// Each with the columns and the rows that may be drawn to.
    pub viewports: Vec<(Viewport, Rectangle)>,
    pub clips_depth: bool,
    /// Whether the near plane is at `z = -w`, as in OpenGL.
    pub is_depth_signed: bool,
    /// Ends the draw before the rasterizer.
    pub discards: bool,
    pub polygon_mode: PolygonMode,
    /// Only for triangles that are filled.
    pub conservative: Conservative,
    pub cull_mode: CullMode,
    pub front_face: FrontFace,
    pub line_mode: LineMode,
    pub line_width: f32,
    pub line_stipple: Option<Stipple>,
    pub sample_mask: u32,
    pub depth: Depth,
    /// For front and back faces.
    pub stencil: [Stencil; 2],
    pub blend_constants: [f32; 4],
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Stipple {
    /// The pixels for each bit of the pattern.
    pub factor: u32,
    pub pattern: u16,
}

/// Where the values of one vertex attribute lie.
#[derive(Clone)]
pub struct Stream {
    /// From the first value on.
    pub memory: Memory,
    pub stride: usize,
    /// How many instances share a value, if not each vertex has its own. Zero means all of them.
    pub divisor: Option<u32>,
}

#[derive(Clone)]
pub struct IndexBuffer {
    /// An index past the end is zero.
    pub memory: Option<Memory>,
    /// Those of one index: 1, 2 or 4.
    pub bytes: usize,
    /// The value that starts a new strip, fan or list.
    pub restart: Option<u32>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Viewport {
    pub corner: [f32; 2],
    /// A negative height turns the picture over.
    pub size: [f32; 2],
    /// At the near and far planes.
    pub depth: [f32; 2],
}

impl Viewport {
    pub fn whole(size: [u32; 2]) -> Viewport {
        Viewport {
            corner: [0.0; 2],
            size: size.map(|length| length as f32),
            depth: [0.0, 1.0],
        }
    }

    /// All that it touches.
    pub(crate) fn pixels(&self) -> Rectangle {
        [0, 1].map(|axis| {
            let from = self.corner[axis];
            let to = self.corner[axis] + self.size[axis];
            from.min(to) as u32..from.max(to).ceil() as u32
        })
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Depth {
    pub test: bool,
    pub write: bool,
    /// Clamps depth to the viewport's range.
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
    /// What the constant counts, and whether that is to be exactly one step of the format.
    pub unit: BiasUnit,
    pub is_exact: bool,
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

#[derive(Clone, Debug, PartialEq)]
pub struct ColorTarget {
    /// Of the fragment shader's output.
    pub location: u32,
    pub format: Format,
    /// For colour and for alpha.
    pub blend: Option<[Blend; 2]>,
    /// Where there is blending, this takes the place of its factors and ops.
    pub advanced_blend: Option<AdvancedBlend>,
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
            advanced_blend: None,
            write_mask: [true; 4],
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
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

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct AdvancedBlend {
    pub op: AdvancedBlendOp,
    pub is_source_premultiplied: bool,
    pub is_destination_premultiplied: bool,
    pub overlap: Overlap,
}
