//! Gives the entry point the inputs and outputs that the language has.
//!
//! After: an input or output has the language's type, and a built-in has its name there. Outside GLSL only
//! the entry point names them, since they are its parameters and its result: the built-in inputs, and a struct of
//! the other inputs and one of the outputs for each rate. In a vertex, fragment or compute shader, a variable that
//! cannot be used in place is private, and is copied on entry or before each return.

mod built_ins;
mod in_place;
mod links;
mod metal_mesh;
mod opengl;
mod signatures;
mod varyings;

use glisten_caps::{Stage, formula};
use glisten_grammar::{BuiltIn, Decoration, ExecutionMode, StorageClass};
use glisten_ir::*;
use glisten_targets::FeatureUse;
use glisten_targets::languages::{self, Language, Spelling};
pub use links::invocations_for;
use links::{Counterpart, Link};
use varyings::Leaf;
pub use varyings::Rate;

use super::verbatim::verbatim_decorations;
use crate::edit::*;
use crate::shader::Shader;
use crate::support::{Legal, refuse};

const CLASSES: [StorageClass; 2] = [StorageClass::Input, StorageClass::Output];

/// The struct of the inputs or outputs of one rate.
struct Group {
    class: StorageClass,
    rate: Rate,
    global: GlobalId,
}

pub fn build_interface(shader: &mut Shader) -> Legal {
    let language = shader.language();
    check_modes(shader)?;
    let mut variables = shader.declared_globals();
    variables.retain(|&id| CLASSES.contains(&shader.module.globals[id].class));
    add_missing_built_ins(shader, &mut variables);
    let mut links = Vec::new();
    let mut leaves = Vec::new();
    let mut linked = Vec::new();
    for id in variables {
        let Global {
            class, decorations, ..
        } = &shader.module.globals[id];
        let is_verbatim =
            language == Language::Glsl && !verbatim_decorations(decorations, *class).is_empty();
        match built_in(decorations) {
            Some(_) if is_verbatim => continue,
            Some(built_in) => built_ins::link(shader, id, built_in, &mut links, &mut leaves)?,
            None if language != Language::Glsl || opengl::must_flatten(shader, id)? => {
                varyings::flatten(shader, id, &mut leaves)?
            }
            // GLSL sizes some arrays of vertices itself, so none is copied whole.
            None if is_arrayed(shader, id) => {
                links.push(Link::new(id, Vec::new(), Counterpart::whole(id)))
            }
            None => continue,
        }
        linked.push(id);
    }
    let alone: Vec<GlobalId> = links
        .iter()
        .filter_map(|link| Some(link.counterpart.as_ref()?.global))
        .collect();
    let mut groups = Vec::new();
    if language == Language::Glsl {
        opengl::link_leaves(shader, leaves, &mut links);
    } else {
        for class in CLASSES {
            for rate in [Rate::Vertex, Rate::Patch, Rate::Primitive] {
                groups.extend(link_struct(shader, &leaves, class, rate, &mut links)?);
            }
        }
        let module = &mut shader.module;
        let interface = &mut module.entry_points[0].interface;
        interface.retain(|&id| !CLASSES.contains(&module.globals[id].class));
        interface.extend(
            alone
                .iter()
                .copied()
                .chain(groups.iter().map(|group| group.global)),
        );
    }
    if shader.has_plain_stage() {
        linked.retain(|&id| is_arrayed(shader, id));
    }
    in_place::redirect(shader, &linked, &links)?;
    if shader.has_plain_stage() {
        links.retain(|link| !linked.contains(&link.variable));
        let result = groups
            .iter()
            .find(|group| group.class == StorageClass::Output);
        links::connect(shader, &links, result.map(|group| group.global))
    } else if language == Language::Hlsl {
        signatures::finish(shader, &groups, &alone)
    } else if language == Language::Msl {
        metal_mesh::finish(shader, &groups, &alone)
    } else {
        Ok(())
    }
}

/// Whether an input or output has an element for each vertex or primitive.
pub fn is_arrayed(shader: &Shader, id: GlobalId) -> bool {
    use BuiltIn as B;
    let global = &shader.module.globals[id];
    let stage = shader.support.stage;
    let is_of_vertex = match built_in(&global.decorations) {
        None | Some(B::Position | B::PointSize | B::ClipDistance | B::CullDistance) => true,
        Some(_) => stage == Stage::Mesh,
    };
    let is_own_vertex = shader.patch_function.is_some() && global.class == StorageClass::Output;
    is_of_vertex && !is_own_vertex && interface::is_arrayed(&shader.module, id, stage)
}

pub fn per_vertex_type(shader: &Shader, id: GlobalId) -> Type {
    let ty = shader.module.global_type(id);
    match shader.module.types.kind(ty) {
        TypeKind::Array { element, .. } if is_arrayed(shader, id) => element,
        _ => ty,
    }
}

/// Makes the struct for the leaves of one class and rate, if there are any.
fn link_struct(
    shader: &mut Shader,
    leaves: &[Leaf],
    class: StorageClass,
    rate: Rate,
    links: &mut Vec<Link>,
) -> Legal<Option<Group>> {
    let of_class = leaves
        .iter()
        .filter(|leaf| shader.module.globals[leaf.variable].class == class);
    let (own, others): (Vec<&Leaf>, Vec<&Leaf>) =
        of_class.partition(|leaf| Rate::of(shader, leaf.variable) == rate);
    if own.is_empty() {
        return Ok(None);
    }
    let others = others.iter().filter_map(|leaf| match leaf.place {
        varyings::Place::Location(location, _) => Some(location),
        _ => None,
    });
    let (mut ty, positions) =
        varyings::gather(shader, &own, class, rate, &others.collect::<Vec<_>>())?;
    if let Some(length) = signatures::length(shader, class, rate)? {
        let length = shader.module.u32(length);
        ty = array_of(&mut shader.module, ty, Some(length));
    }
    let name = match (rate, class, shader.language()) {
        (Rate::Patch, ..) => "patch",
        (Rate::Primitive, ..) => "per_primitive",
        (_, StorageClass::Input, Language::Hlsl) => "input",
        (_, StorageClass::Input, _) => "in",
        (_, _, Language::Hlsl) => "output",
        _ => "out",
    };
    let global = add_global(&mut shader.module, name, class, ty);
    for (leaf, position) in own.iter().zip(positions) {
        let counterpart = Counterpart {
            global,
            path: [position.member].into_iter().chain(leaf.element).collect(),
            component: position.component,
        };
        let mut link = Link::new(leaf.variable, leaf.path.clone(), counterpart);
        if leaf.decorations.has(Decoration::PerVertexKHR) {
            link.read = Some("GetAttributeAtVertex($0, $1)");
        }
        links.push(link);
    }
    Ok(Some(Group {
        class,
        rate,
        global,
    }))
}

fn check_modes(shader: &mut Shader) -> Legal {
    let span = shader.module.functions[shader.entry().function].span;
    for mode in shader.entry().modes.0.clone() {
        let what = format!("the execution mode {:?}", mode.kind);
        if languages::is_verbatim(FeatureUse::Mode(mode.kind)) {
            shader.support.require(languages::VERBATIM, span, &what)?;
            continue;
        }
        let needing = |entry: &languages::interface::Mode| Spelling {
            needs: smallvec![entry.need],
            ..Spelling::default()
        };
        shader.support.choose(
            languages::interface::modes(mode.kind).map(needing),
            span,
            &what,
        )?;
    }
    let entry = shader.entry();
    let height = entry
        .workgroup_size
        .and_then(|size| shader.module.as_u32(size[1]));
    if shader.language() == Language::Hlsl
        && entry.modes.has(ExecutionMode::DerivativeGroupLinearKHR)
        && height != Some(1)
    {
        return refuse(
            span,
            "linear groups for derivatives in a workgroup of several rows",
        );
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

/// Declares the built-ins that a stage must have although it does not use them.
///
/// WGSL's vertex shaders must have a position, and Metal's that have any output. In HLSL it is the first register on
/// both sides, so that the other registers agree. HLSL's tessellation stages must have the levels, and
/// Metal's mesh stages leave some work to the first invocation.
fn add_missing_built_ins(shader: &mut Shader, variables: &mut Vec<GlobalId>) {
    use BuiltIn as B;
    use StorageClass as C;
    let stage = shader.support.stage;
    let has_any = |class| {
        variables
            .iter()
            .any(|&id| shader.module.globals[id].class == class)
    };
    let demanded: &[(StorageClass, BuiltIn)] = match (shader.language(), stage) {
        (Language::Wgsl, Stage::Vertex) => &[(C::Output, B::Position)],
        (Language::Hlsl | Language::Msl, Stage::Vertex) if has_any(C::Output) => {
            &[(C::Output, B::Position)]
        }
        (Language::Hlsl, Stage::Fragment) if has_any(C::Input) => &[(C::Input, B::FragCoord)],
        (Language::Hlsl, Stage::Mesh) => &[(C::Output, B::Position)],
        (Language::Msl, Stage::Mesh) => &[
            (C::Output, B::Position),
            (C::Input, B::LocalInvocationIndex),
        ],
        (Language::Msl, Stage::Task) => &[(C::Input, B::LocalInvocationIndex)],
        (Language::Hlsl, Stage::Geometry) => &[(C::Input, B::Position), (C::Output, B::Position)],
        (Language::Hlsl, Stage::TessControl) => &[
            (C::Input, B::Position),
            (C::Output, B::Position),
            (C::Output, B::TessLevelOuter),
            (C::Output, B::TessLevelInner),
        ],
        (Language::Hlsl, Stage::TessEvaluation) => &[
            (C::Input, B::Position),
            (C::Output, B::Position),
            (C::Input, B::TessLevelOuter),
            (C::Input, B::TessLevelInner),
        ],
        _ => &[],
    };
    for &(class, wanted) in demanded {
        let module = &mut shader.module;
        let is_it = |&id: &GlobalId| {
            module.globals[id].class == class
                && built_in(&module.globals[id].decorations) == Some(wanted)
        };
        if variables.iter().any(is_it) {
            continue;
        }
        let four = module.u32(4);
        let mut ty = match wanted {
            B::Position | B::FragCoord => Type::vector(Scalar::F32, 4),
            B::LocalInvocationIndex => Type::U32,
            _ => array_of(module, Type::F32, Some(four)),
        };
        let id = module.add_global(class, ty);
        module.globals[id]
            .decorations
            .add(Decoration::BuiltIn, &[wanted.0]);
        if is_arrayed(shader, id) {
            ty = array_of(&mut shader.module, ty, None);
            retype_global(&mut shader.module, id, class, ty);
        }
        variables.push(id);
    }
}
