//! The `gl_*` variables.

use glisten_caps::{GlslExtension::*, Stages};
use glisten_grammar::BuiltIn;
use glisten_ir::Scalar;

use crate::dialect::{Apis, Gate};
use crate::tree::{Storage, Ty};

pub struct Variable {
    pub name: &'static str,
    pub ty: Ty,
    pub storage: Storage,
    pub built_in: BuiltIn,
    pub gate: Gate,
}

/// The rows of a name: one for each set of stages in which it differs.
pub fn variable(name: &str) -> impl Iterator<Item = &'static Variable> {
    VARIABLES.iter().filter(move |row| row.name == name)
}

const fn input(name: &'static str, ty: Ty, built_in: BuiltIn, gate: Gate) -> Variable {
    Variable { name, ty, storage: Storage::In, built_in, gate }
}

const fn output(name: &'static str, ty: Ty, built_in: BuiltIn, gate: Gate) -> Variable {
    Variable { name, ty, storage: Storage::Out, built_in, gate }
}

const UVEC3: Ty = Ty::vector(Scalar::U32, 3);
const UVEC4: Ty = Ty::vector(Scalar::U32, 4);
const VEC4: Ty = Ty::vector(Scalar::F32, 4);
const WORKGROUP: Gate = Gate::since(430, 310).or(&[ARB_compute_shader]).in_stages(Stages::WORKGROUP);
const SUBGROUP: Gate = Gate::extension(&[KHR_shader_subgroup_basic]);
const BALLOT: Gate = Gate::extension(&[KHR_shader_subgroup_ballot]);
const VERTEX: Gate = Gate::OPEN.in_stages(Stages::Vertex);

#[rustfmt::skip]
static VARIABLES: &[Variable] = &[
    input("gl_NumWorkGroups", UVEC3, BuiltIn::NumWorkgroups, WORKGROUP),
    input("gl_WorkGroupSize", UVEC3, BuiltIn::WorkgroupSize, WORKGROUP),
    input("gl_WorkGroupID", UVEC3, BuiltIn::WorkgroupId, WORKGROUP),
    input("gl_LocalInvocationID", UVEC3, BuiltIn::LocalInvocationId, WORKGROUP),
    input("gl_GlobalInvocationID", UVEC3, BuiltIn::GlobalInvocationId, WORKGROUP),
    input("gl_LocalInvocationIndex", Ty::UINT, BuiltIn::LocalInvocationIndex, WORKGROUP),
    input("gl_NumSubgroups", Ty::UINT, BuiltIn::NumSubgroups, SUBGROUP.in_stages(Stages::WORKGROUP)),
    input("gl_SubgroupID", Ty::UINT, BuiltIn::SubgroupId, SUBGROUP.in_stages(Stages::WORKGROUP)),
    input("gl_SubgroupSize", Ty::UINT, BuiltIn::SubgroupSize, SUBGROUP),
    input("gl_SubgroupInvocationID", Ty::UINT, BuiltIn::SubgroupLocalInvocationId, SUBGROUP),
    input("gl_SubgroupEqMask", UVEC4, BuiltIn::SubgroupEqMask, BALLOT),
    input("gl_SubgroupGeMask", UVEC4, BuiltIn::SubgroupGeMask, BALLOT),
    input("gl_SubgroupGtMask", UVEC4, BuiltIn::SubgroupGtMask, BALLOT),
    input("gl_SubgroupLeMask", UVEC4, BuiltIn::SubgroupLeMask, BALLOT),
    input("gl_SubgroupLtMask", UVEC4, BuiltIn::SubgroupLtMask, BALLOT),
    input("gl_VertexIndex", Ty::INT, BuiltIn::VertexIndex, VERTEX.for_apis(Apis::Vulkan)),
    input("gl_InstanceIndex", Ty::INT, BuiltIn::InstanceIndex, VERTEX.for_apis(Apis::Vulkan)),
    output("gl_Position", VEC4, BuiltIn::Position, VERTEX),
    input("gl_FragCoord", VEC4, BuiltIn::FragCoord, Gate::OPEN.in_stages(Stages::Fragment)),
];
