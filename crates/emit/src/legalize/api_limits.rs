//! Refuses what no device of an API has, even where no profile states limits.

use glisten_caps::{Api, Limit, Limits, Stage, formula};
use glisten_grammar::{Decoration, StorageClass};
use glisten_ir::*;
use glisten_targets::languages::Language;

use crate::Api as SourceApi;
use crate::edit::{default_count, is_array, part_types};
use crate::shader::Shader;
use crate::slots::ARGUMENTS;
use crate::support::{Legal, Loss, refuse_with};

/// Direct3D's limits on a workgroup are part of HLSL: its compilers refuse more.
pub fn check_workgroup(shader: &mut Shader) -> Legal {
    let (Language::Hlsl, Some(axes)) = (shader.language(), shader.entry().workgroup_size) else {
        return Ok(());
    };
    let module = &shader.module;
    let limits = Limits::of(Api::Direct3d);
    let [x, y, z] = axes.map(|axis| module.default_number(axis).map_or(1, |number| number.bits));
    let invocations = x.saturating_mul(y).saturating_mul(z);
    if invocations > limits.get(Limit::ComputeInvocations) || z > limits.get(Limit::ComputeDepth) {
        let own = module.header.workgroup_span;
        return refuse_with(
            if own.is_none() {
                module.functions[shader.entry().function].span
            } else {
                own
            },
            format!("a workgroup of {x} x {y} x {z}"),
            "Direct3D allows 1024 invocations, and 64 along z",
        );
    }
    let mut bytes = 0u64;
    for id in shader.used_globals() {
        if module.globals[id].class != StorageClass::Workgroup {
            continue;
        }
        bytes = bytes.saturating_add(packed_size(module, module.global_type(id)));
        if bytes > limits.get(Limit::ComputeSharedBytes) {
            let what = format!("{bytes} bytes of shared memory");
            return refuse_with(module.globals[id].span, what, "Direct3D allows 32768");
        }
    }
    Ok(())
}

/// The size of a type without padding, which is the least that it can take.
fn packed_size(module: &Module, ty: Type) -> u64 {
    if let Some(shape) = ty.shape() {
        return (shape.components() * shape.scalar.bytes()).into();
    }
    let parts = part_types(module, ty).map(|part| packed_size(module, part));
    let once = parts.fold(0, u64::saturating_add);
    let count = if is_array(module, ty) {
        default_count(module, ty)
    } else {
        None
    };
    once.saturating_mul(count.unwrap_or(1).into())
}

/// No API has more than 8 attachments, or 32 vertex attributes or locations between stages.
pub fn check_locations(shader: &mut Shader) -> Legal {
    if shader.support.is_vulkan() {
        return Ok(());
    }
    for id in shader.declared_globals() {
        let global = &shader.module.globals[id];
        let (count, advice) = match (global.class, shader.support.stage) {
            (StorageClass::Output, Stage::Fragment) => (8, "a draw has attachments 0 to 7"),
            (StorageClass::Input | StorageClass::Output, _) => {
                (32, "no device has a location past 31")
            }
            _ => continue,
        };
        if let Some(location) = global.decorations.literal(Decoration::Location)
            && location >= count
        {
            return refuse_with(global.span, format!("location {location}"), advice);
        }
    }
    Ok(())
}

/// After: each slot that the output names is one that drivers have.
pub fn check_slots(shader: &mut Shader) -> Legal {
    let names_slots = shader.language() != Language::Glsl
        || shader.support.is_opengl() && shader.support.has(formula![glsl_420 | essl_310]);
    if !names_slots {
        return Ok(());
    }
    let module = &shader.module;
    let is_shared = shader.support.is_opengl() && shader.slots.has_unknown_neighbours;
    for id in shader.used_globals() {
        // In Vulkan an array is one binding, and a stage cannot see what the others have at the next ones.
        if is_shared
            && shader.source_api == SourceApi::Vulkan
            && shader.slots.resources[id].is_some()
            && is_array(module, module.global_type(id))
        {
            shader.support.losses.push(Loss {
                what: format!("the array `{}` at one binding", module.global_name(id)),
                span: module.globals[id].span,
                advice: "each element takes a slot, so no other stage may use the bindings that follow; --pipeline numbers the stages together",
                changes_results: false,
            });
        }
        if shader.slots.resources[id].is_some_and(|slot| slot.range == ARGUMENTS) {
            shader.support.require(
                formula![metal_3_0],
                module.globals[id].span,
                "an argument buffer",
            )?;
        }
        let (Some(slot), Some(misfit)) =
            (shader.slots.resources[id], shader.slots.misfit(module, id))
        else {
            continue;
        };
        let name = module.global_name(id);
        let what = format!(
            "`{name}` from slot {} of the range `{}`, {}",
            slot.index, slot.range, misfit.fault
        );
        return refuse_with(module.globals[id].span, what, misfit.advice);
    }
    Ok(())
}
