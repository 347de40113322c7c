//! The stages that have a feature use in any target, from SPIR-V's execution model rules and Vulkan's chapter
//! "Built-In Variables". GLSL has its own gates; this is for modules that other compilers made.

use glisten_caps::Stages;
use glisten_grammar::{BuiltIn as B, ExecutionMode, StorageClass};

use super::FeatureUse;
use glisten_ir::Op;
use glisten_ir::ops::is_derivative;

pub fn stages(used: FeatureUse, module: &glisten_ir::Module) -> Stages {
    let groupings = [
        ExecutionMode::DerivativeGroupQuadsKHR,
        ExecutionMode::DerivativeGroupLinearKHR,
    ];
    let has_quads = || {
        module
            .entry_points
            .iter()
            .any(|entry| groupings.iter().any(|&mode| entry.modes.has(mode)))
    };
    match used {
        FeatureUse::Op(op, _) | FeatureUse::ImageOp(op, ..) => match op {
            _ if is_derivative(op) && has_quads() => Stages::Fragment.or(Stages::WORKGROUP),
            _ if is_derivative(op) => Stages::Fragment,
            Op::Kill
            | Op::TerminateInvocation
            | Op::DemoteToHelperInvocation
            | Op::IsHelperInvocationEXT
            | Op::InterpolateAtCentroid
            | Op::InterpolateAtSample
            | Op::InterpolateAtOffset
            | Op::BeginInvocationInterlockEXT
            | Op::EndInvocationInterlockEXT => Stages::Fragment,
            Op::EmitVertex | Op::EndPrimitive | Op::EmitStreamVertex | Op::EndStreamPrimitive => {
                Stages::Geometry
            }
            Op::EmitMeshTasksEXT => Stages::Task,
            Op::SetMeshOutputsEXT => Stages::Mesh,
            Op::TraceRayKHR => Stages::Raygen.or(Stages::ClosestHit).or(Stages::Miss),
            Op::ReportIntersectionKHR => Stages::Intersection,
            Op::IgnoreIntersectionKHR | Op::TerminateRayKHR => Stages::AnyHit,
            _ => Stages::ALL,
        },
        FeatureUse::BuiltIn(built_in, _) => match built_in {
            B::VertexIndex | B::InstanceIndex | B::VertexId | B::BaseVertex | B::BaseInstance => {
                Stages::Vertex
            }
            B::TessCoord => Stages::TessEvaluation,
            B::FragCoord
            | B::FragDepth
            | B::FrontFacing
            | B::PointCoord
            | B::HelperInvocation
            | B::SampleId
            | B::SamplePosition
            | B::SampleMask => Stages::Fragment,
            B::NumWorkgroups
            | B::WorkgroupId
            | B::LocalInvocationId
            | B::GlobalInvocationId
            | B::LocalInvocationIndex
            | B::NumSubgroups
            | B::SubgroupId => Stages::WORKGROUP,
            _ => Stages::ALL,
        },
        FeatureUse::Storage(StorageClass::Workgroup) => Stages::WORKGROUP,
        _ => Stages::ALL,
    }
}
