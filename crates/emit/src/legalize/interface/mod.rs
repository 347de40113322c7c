//! Gives the entry point the inputs and outputs that the language has.
//!
//! After: an input or output has the language's type, and a built-in has its name there. Outside GLSL only
//! the entry point names them, since they are its parameters and its result: the built-in inputs, one
//! struct of the other inputs, and one of the outputs. A variable that cannot be used in place is private,
//! and is copied on entry or before each return.

mod built_ins;
mod links;
mod varyings;

use glisten_caps::{Stage, formula};
use glisten_grammar::{BuiltIn, Decoration, ExecutionMode, StorageClass};
use glisten_ir::*;
use glisten_targets::languages::{Language, interface};

use crate::edit::*;
use crate::shader::Shader;
use crate::support::{Legal, refuse};
use links::{Counterpart, Link};
use varyings::{Leaf, Place};

pub fn build_interface(shader: &mut Shader) -> Legal {
    let language = shader.language();
    check_modes(shader)?;
    let mut variables = shader.declared_globals();
    variables.retain(|&id| {
        matches!(
            shader.module.globals[id].class,
            StorageClass::Input | StorageClass::Output
        )
    });
    variables.extend(missing_position(shader, &variables));

    let mut links = Vec::new();
    let mut leaves = Vec::new();
    for id in variables {
        match built_in(&shader.module.globals[id].decorations) {
            Some(built_in) => built_ins::link(shader, id, built_in, &mut links, &mut leaves)?,
            None if language == Language::Glsl => match_by_location(shader, id, &mut links)?,
            None => varyings::flatten(&shader.module, id, &mut leaves)?,
        }
    }
    link_struct(shader, &leaves, StorageClass::Input, &mut links)?;
    let result = link_struct(shader, &leaves, StorageClass::Output, &mut links)?;
    if language != Language::Glsl {
        let counterparts = links.iter().filter_map(|link| link.counterpart.as_ref());
        shader.module.entry_points[0].interface = counterparts.map(|it| it.global).collect();
    }
    links::connect(shader, &links, result)
}

/// Makes the struct for the leaves of one class, if there are any, and returns its variable.
fn link_struct(
    shader: &mut Shader,
    leaves: &[Leaf],
    class: StorageClass,
    links: &mut Vec<Link>,
) -> Legal<Option<GlobalId>> {
    let own: Vec<&Leaf> = leaves
        .iter()
        .filter(|leaf| shader.module.globals[leaf.variable].class == class)
        .collect();
    if own.is_empty() {
        return Ok(None);
    }
    let (ty, positions) = varyings::gather(shader, &own, class)?;
    let name = match (class, shader.language()) {
        (StorageClass::Input, Language::Hlsl) => "input",
        (StorageClass::Input, _) => "in",
        (_, Language::Hlsl) => "output",
        _ => "out",
    };
    let global = add_global(&mut shader.module, name, class, ty);
    for (leaf, position) in own.iter().zip(positions) {
        let counterpart = Counterpart {
            global,
            path: vec![position.member],
            component: position.component,
        };
        links.push(Link::new(leaf.variable, leaf.path.clone(), counterpart));
    }
    Ok(Some(global))
}

/// Vulkan matches stages by location alone. OpenGL also wants blocks and structs to have the same names, and
/// before it had locations, variables too. So those are taken apart, and these are named after their places.
fn match_by_location(shader: &mut Shader, id: GlobalId, links: &mut Vec<Link>) -> Legal {
    let module = &shader.module;
    let class = module.globals[id].class;
    let ty = module.global_type(id);
    let block = module.types.as_struct(module.element_type(id));
    let is_placed = |decorations: &Decorations| decorations.has(Decoration::Location);
    let has_location = is_placed(&module.globals[id].decorations)
        || block.is_some_and(|block| {
            block
                .members
                .iter()
                .any(|member| is_placed(&member.decorations))
        });
    let is_wide = |ty: Type| ty.component().is_some_and(|scalar| scalar.bits() == 64);
    if !shader.support.is_opengl()
        || !varyings::is_interpolated(shader.support.stage, class)
        || !has_location
        || block.is_some()
            && (holds(module, ty, &is_wide) || shader.entry().modes.has(ExecutionMode::Xfb))
    {
        return Ok(());
    }
    let has_locations = shader.support.has(formula![glsl_440 | essl_310]);
    if block.is_none() {
        if !has_locations {
            shader.module.globals[id].name = None;
        }
        return Ok(());
    }
    let mut leaves = Vec::new();
    varyings::flatten(module, id, &mut leaves)?;
    let module = &mut shader.module;
    module.entry_points[0]
        .interface
        .retain(|&other| other != id);
    for leaf in leaves {
        let Place::Location(location, _) = leaf.place else {
            continue;
        };
        let global = add_global(
            module,
            if has_locations { &leaf.name } else { "" },
            class,
            leaf.ty,
        );
        let mut decorations = leaf.decorations;
        decorations.remove(Decoration::Location);
        decorations.add(Decoration::Location, &[location]);
        module.globals[global].decorations = decorations;
        module.globals[global].span = module.globals[id].span;
        module.entry_points[0].interface.push(global);
        links.push(Link::new(id, leaf.path, Counterpart::whole(global)));
    }
    Ok(())
}

fn check_modes(shader: &mut Shader) -> Legal {
    let span = shader.module.functions[shader.entry().function].span;
    for mode in shader.entry().modes.0.clone() {
        let what = format!("the execution mode {:?}", mode.kind);
        let Some(entry) = interface::mode(mode.kind) else {
            return refuse(span, what);
        };
        shader.support.require(entry.need, span, &what)?;
    }
    if shader.flips_frag_coord() {
        shader
            .support
            .require(formula![glsl_330], span, "`origin_upper_left`")?;
    }
    let is_computed = |&axis: &ConstId| {
        !matches!(
            shader.module.consts[axis].kind,
            ConstKind::Scalar(_) | ConstKind::Spec { .. }
        )
    };
    let mut axes = shader.entry().workgroup_size.iter().flatten();
    if shader.language() == Language::Glsl && axes.any(is_computed) {
        return refuse(
            span,
            "a workgroup size that is computed from specialization constants",
        );
    }
    Ok(())
}

/// Declares the position where a stage must have it and does not use it. WGSL's vertex shaders must, and Metal's
/// that have any output. In HLSL it is the first register on both sides, so that the other registers agree.
fn missing_position(shader: &mut Shader, variables: &[GlobalId]) -> Option<GlobalId> {
    let stage = shader.support.stage;
    let (class, position) = match stage {
        Stage::Vertex => (StorageClass::Output, BuiltIn::Position),
        Stage::Fragment => (StorageClass::Input, BuiltIn::FragCoord),
        _ => return None,
    };
    let has_others = variables
        .iter()
        .any(|&id| shader.module.globals[id].class == class);
    let is_vertex = stage == Stage::Vertex;
    let is_needed = shader
        .language()
        .pick([false, has_others, is_vertex && has_others, is_vertex]);
    if !is_needed || shader.used_built_in(position).is_some() {
        return None;
    }
    let id = shader
        .module
        .add_global(class, Type::vector(Scalar::F32, 4));
    let decorations = &mut shader.module.globals[id].decorations;
    decorations.add(Decoration::BuiltIn, &[position.0]);
    Some(id)
}
