//! The features that no extension brings to an older version of SPIR-V.

use glisten_base::{Code, Diagnostic};
use glisten_caps::Atom;
use glisten_grammar::{Capability, Extension};
use glisten_ir::*;

const FLOORS: &[(Atom, u8)] = &[
    (Atom::capability(Capability::GroupNonUniform), 3),
    (Atom::capability(Capability::VariablePointers), 3),
    (Atom::extension(Extension::SPV_EXT_mesh_shader), 4),
    (Atom::extension(Extension::SPV_KHR_ray_tracing), 4),
    (
        Atom::extension(Extension::SPV_KHR_workgroup_memory_explicit_layout),
        4,
    ),
    (
        Atom::extension(Extension::SPV_NV_ray_tracing_motion_blur),
        4,
    ),
];

/// Reports what the source names and SPIR-V 1.`version` cannot have, whether or not it is reached.
pub fn check_version(module: &Module, version: u8) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    for mention in &module.header.mentions {
        let Some(&(_, floor)) = FLOORS
            .iter()
            .find(|row| row.0 == mention.atom && row.1 > version)
        else {
            continue;
        };
        let vulkan = if floor == 3 { "1.1" } else { "1.2" };
        let message = format!(
            "`{}` needs SPIR-V 1.{floor}: compile for Vulkan {vulkan} or later",
            mention.name
        );
        found.push(Code::Capability.error(mention.span, message));
    }
    let has_subgroups = module
        .header
        .mentions
        .iter()
        .any(|mention| mention.atom == Atom::capability(Capability::GroupNonUniform));
    if version < 5 && has_subgroups {
        for inst in module
            .functions
            .values()
            .flat_map(|func| func.insts.values())
        {
            let broadcasts = matches!(
                inst.op,
                Op::GroupNonUniformBroadcast | Op::GroupNonUniformQuadBroadcast
            );
            if broadcasts && inst.value(2).as_const().is_none() {
                let message =
                    "before SPIR-V 1.5, the invocation to broadcast from must be a constant";
                found.push(Code::Capability.error(inst.span, message));
            }
        }
    }
    found
}
