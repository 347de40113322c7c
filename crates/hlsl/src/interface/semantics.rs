//! What the system-value semantics and `vk::builtin` stand for at each point of the pipeline.

use glisten_caps::Stage;
use glisten_grammar::{BuiltIn, ExecutionMode};

use crate::types::{Base, Shape};

/// A point is a place at which a stage meets another. Each is a bit, so that a set of them is a mask.
pub type Points = u32;

macro_rules! points {
    ($($(#[$doc:meta])* $name:ident $bit:literal;)*) => { $($(#[$doc])* pub const $name: Points = 1 << $bit;)* };
}

points! {
    VS_IN 0; VS_OUT 1; HS_IN 2; HS_VERTEX_IN 3; HS_VERTEX_OUT 4;
    /// The results of the patch constant function.
    PATCH_OUT 5;
    DS_IN 6; DS_VERTEX_IN 7; DS_OUT 8; GS_IN 9; GS_VERTEX_IN 10; GS_OUT 11; PS_IN 12; PS_OUT 13; CS_IN 14; AS_IN 15;
    MS_IN 16; MS_VERTEX_OUT 17; MS_PRIMITIVE_OUT 18;
}

const VERTEX_OUT: Points = VS_OUT | HS_VERTEX_OUT | DS_OUT | GS_OUT | MS_VERTEX_OUT;
const VERTEX_IN: Points = HS_VERTEX_IN | DS_VERTEX_IN | GS_VERTEX_IN;
const GROUP_IN: Points = CS_IN | AS_IN | MS_IN;
/// Where a semantic of the shader's own may stand.
pub const USER: Points =
    VS_IN | VERTEX_OUT | VERTEX_IN | PATCH_OUT | DS_IN | PS_IN | MS_PRIMITIVE_OUT;
pub const INPUTS: Points = VS_IN | HS_IN | VERTEX_IN | DS_IN | GS_IN | PS_IN | GROUP_IN;

/// The point of an input that is not for each vertex.
pub fn input_of(stage: Stage) -> Points {
    match stage {
        Stage::Vertex => VS_IN,
        Stage::TessControl => HS_IN,
        Stage::TessEvaluation => DS_IN,
        Stage::Geometry => GS_IN,
        Stage::Fragment => PS_IN,
        Stage::Task => AS_IN,
        Stage::Mesh => MS_IN,
        _ => CS_IN,
    }
}

/// No point if the stage has no plain outputs.
pub fn output_of(stage: Stage) -> Points {
    match stage {
        Stage::Vertex => VS_OUT,
        Stage::TessControl => HS_VERTEX_OUT,
        Stage::TessEvaluation => DS_OUT,
        Stage::Fragment => PS_OUT,
        _ => 0,
    }
}

/// The type of a built-in's variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Holds {
    One(Base, Shape),
    /// `int` or `uint`, as the shader says.
    Integer,
    Array(Base, u32),
    /// The floats of all semantics of this name, in the order of their indices.
    Distances,
}

pub struct SystemValue {
    /// After `SV_`, or in `vk::builtin`.
    pub name: &'static str,
    pub built_in: BuiltIn,
    pub holds: Holds,
    pub points: Points,
    /// Where it is passed on as any other semantic is.
    pub plain_at: Points,
    pub modes: &'static [ExecutionMode],
}

const fn value(
    name: &'static str,
    built_in: BuiltIn,
    holds: Holds,
    points: Points,
    plain_at: Points,
) -> SystemValue {
    SystemValue {
        name,
        built_in,
        holds,
        points,
        plain_at,
        modes: &[],
    }
}

const fn depth(name: &'static str, modes: &'static [ExecutionMode]) -> SystemValue {
    SystemValue {
        modes,
        ..value(name, BuiltIn::FragDepth, FLOAT, PS_OUT, 0)
    }
}

const UINT: Holds = Holds::One(Base::Uint, Shape::Scalar);
const UINT3: Holds = Holds::One(Base::Uint, Shape::Vector(3));
const FLOAT: Holds = Holds::One(Base::Float, Shape::Scalar);
const FLOAT2: Holds = Holds::One(Base::Float, Shape::Vector(2));
const FLOAT3: Holds = Holds::One(Base::Float, Shape::Vector(3));
const FLOAT4: Holds = Holds::One(Base::Float, Shape::Vector(4));
const BOOL: Holds = Holds::One(Base::Bool, Shape::Scalar);
const LAYERED: Points = VS_OUT | DS_OUT | GS_OUT | PS_IN | MS_PRIMITIVE_OUT;

/// Of the entries with one name, the first that has a point decides.
pub static SYSTEM_VALUES: &[SystemValue] = &[
    value("Position", BuiltIn::FragCoord, FLOAT4, PS_IN, 0),
    value(
        "Position",
        BuiltIn::Position,
        FLOAT4,
        VERTEX_IN | VERTEX_OUT,
        USER,
    ),
    value("Target", BuiltIn::Position, FLOAT4, 0, PS_OUT),
    value(
        "ClipDistance",
        BuiltIn::ClipDistance,
        Holds::Distances,
        VERTEX_IN | VERTEX_OUT | PS_IN,
        USER,
    ),
    value(
        "CullDistance",
        BuiltIn::CullDistance,
        Holds::Distances,
        VERTEX_IN | VERTEX_OUT | PS_IN,
        USER,
    ),
    value("VertexID", BuiltIn::VertexIndex, UINT, VS_IN, 0),
    value("InstanceID", BuiltIn::InstanceIndex, UINT, VS_IN, USER),
    value("StartVertexLocation", BuiltIn::BaseVertex, UINT, VS_IN, 0),
    value(
        "StartInstanceLocation",
        BuiltIn::BaseInstance,
        UINT,
        VS_IN,
        0,
    ),
    depth("Depth", &[ExecutionMode::DepthReplacing]),
    depth(
        "DepthGreaterEqual",
        &[ExecutionMode::DepthReplacing, ExecutionMode::DepthGreater],
    ),
    depth(
        "DepthLessEqual",
        &[ExecutionMode::DepthReplacing, ExecutionMode::DepthLess],
    ),
    value("IsFrontFace", BuiltIn::FrontFacing, BOOL, PS_IN, GS_OUT),
    value(
        "DispatchThreadID",
        BuiltIn::GlobalInvocationId,
        UINT3,
        GROUP_IN,
        0,
    ),
    value("GroupID", BuiltIn::WorkgroupId, UINT3, GROUP_IN, 0),
    value(
        "GroupThreadID",
        BuiltIn::LocalInvocationId,
        UINT3,
        GROUP_IN,
        0,
    ),
    value(
        "GroupIndex",
        BuiltIn::LocalInvocationIndex,
        UINT,
        GROUP_IN,
        0,
    ),
    value(
        "OutputControlPointID",
        BuiltIn::InvocationId,
        UINT,
        HS_IN,
        0,
    ),
    value("GSInstanceID", BuiltIn::InvocationId, UINT, GS_IN, 0),
    value("DomainLocation", BuiltIn::TessCoord, FLOAT3, DS_IN, 0),
    value(
        "PrimitiveID",
        BuiltIn::PrimitiveId,
        UINT,
        HS_IN | DS_IN | GS_IN | GS_OUT | PS_IN | MS_PRIMITIVE_OUT,
        0,
    ),
    value(
        "TessFactor",
        BuiltIn::TessLevelOuter,
        Holds::Array(Base::Float, 4),
        PATCH_OUT | DS_IN,
        0,
    ),
    value(
        "InsideTessFactor",
        BuiltIn::TessLevelInner,
        Holds::Array(Base::Float, 2),
        PATCH_OUT | DS_IN,
        0,
    ),
    value("SampleIndex", BuiltIn::SampleId, UINT, PS_IN, 0),
    value("StencilRef", BuiltIn::FragStencilRefEXT, UINT, PS_OUT, 0),
    value("Barycentrics", BuiltIn::BaryCoordKHR, FLOAT3, PS_IN, 0),
    value(
        "RenderTargetArrayIndex",
        BuiltIn::Layer,
        UINT,
        LAYERED,
        USER,
    ),
    value(
        "ViewportArrayIndex",
        BuiltIn::ViewportIndex,
        UINT,
        LAYERED,
        USER,
    ),
    value(
        "Coverage",
        BuiltIn::SampleMask,
        Holds::Array(Base::Uint, 1),
        PS_IN | PS_OUT,
        0,
    ),
    value("InnerCoverage", BuiltIn::FullyCoveredEXT, BOOL, PS_IN, 0),
    value(
        "ViewID",
        BuiltIn::ViewIndex,
        UINT,
        VS_IN | HS_IN | DS_IN | GS_IN | PS_IN | MS_IN,
        0,
    ),
    value("ShadingRate", BuiltIn::ShadingRateKHR, UINT, PS_IN, 0),
    value(
        "ShadingRate",
        BuiltIn::PrimitiveShadingRateKHR,
        UINT,
        VS_OUT | GS_OUT | MS_PRIMITIVE_OUT,
        USER,
    ),
    value(
        "CullPrimitive",
        BuiltIn::CullPrimitiveEXT,
        BOOL,
        MS_PRIMITIVE_OUT,
        0,
    ),
];

/// These come first in Slang.
pub static SLANG_SYSTEM_VALUES: &[SystemValue] = &[
    value("VulkanVertexID", BuiltIn::VertexIndex, UINT, VS_IN, 0),
    value("VulkanInstanceID", BuiltIn::InstanceIndex, UINT, VS_IN, 0),
    value(
        "PointSize",
        BuiltIn::PointSize,
        FLOAT,
        VERTEX_IN | VERTEX_OUT,
        0,
    ),
    value("PointCoord", BuiltIn::PointCoord, FLOAT2, PS_IN, 0),
    value(
        "VulkanSamplePosition",
        BuiltIn::SamplePosition,
        FLOAT2,
        PS_IN,
        0,
    ),
    value(
        "DrawIndex",
        BuiltIn::DrawIndex,
        UINT,
        VS_IN | AS_IN | MS_IN,
        0,
    ),
    value("DeviceIndex", BuiltIn::DeviceIndex, UINT, INPUTS, 0),
    value(
        "FragInvocationCount",
        BuiltIn::FragInvocationCountEXT,
        UINT,
        PS_IN,
        0,
    ),
    value(
        "FragSize",
        BuiltIn::FragSizeEXT,
        Holds::One(Base::Uint, Shape::Vector(2)),
        PS_IN,
        0,
    ),
    value(
        "WaveLaneIndex",
        BuiltIn::SubgroupLocalInvocationId,
        UINT,
        INPUTS,
        0,
    ),
    value("WaveLaneCount", BuiltIn::SubgroupSize, UINT, INPUTS, 0),
];

pub static VULKAN_BUILT_INS: &[SystemValue] = &[
    value(
        "PointSize",
        BuiltIn::PointSize,
        FLOAT,
        VERTEX_IN | VERTEX_OUT | PS_IN,
        0,
    ),
    value(
        "HelperInvocation",
        BuiltIn::HelperInvocation,
        BOOL,
        PS_IN,
        0,
    ),
    value("BaseVertex", BuiltIn::BaseVertex, Holds::Integer, VS_IN, 0),
    value(
        "BaseInstance",
        BuiltIn::BaseInstance,
        Holds::Integer,
        VS_IN,
        0,
    ),
    value(
        "DrawIndex",
        BuiltIn::DrawIndex,
        Holds::Integer,
        VS_IN | AS_IN | MS_IN,
        0,
    ),
    value(
        "DeviceIndex",
        BuiltIn::DeviceIndex,
        Holds::Integer,
        INPUTS,
        0,
    ),
    value(
        "ViewportMaskNV",
        BuiltIn::ViewportMaskNV,
        Holds::Array(Base::Int, 1),
        MS_PRIMITIVE_OUT,
        0,
    ),
];
