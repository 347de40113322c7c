//! Finds the language's counterpart of a built-in variable.

use glisten_base::Span;
use glisten_caps::Stage;
use glisten_grammar::{BuiltIn, Decoration, ExecutionMode, StorageClass};
use glisten_ir::*;
use glisten_targets::languages::Language;
use glisten_targets::languages::built_ins::{Entry, FROM_HOST, entries};

use super::links::{Counterpart, Link};
use super::varyings::{Leaf, Place, Rate};
use crate::edit::*;
use crate::legalize::hull::{Domain, Tessellation};
use crate::shader::{Shader, Subscript};
use crate::support::{Legal, refuse};

/// Adds a link to a variable of its own, or the leaves for members of the struct of inputs or outputs.
pub fn link(
    shader: &mut Shader,
    variable: GlobalId,
    built_in: BuiltIn,
    links: &mut Vec<Link>,
    leaves: &mut Vec<Leaf>,
) -> Legal {
    let Global { class, span, .. } = shader.module.globals[variable];
    let language = shader.language();
    let entry = choose_entry(shader, built_in, class, span)?;

    let is_arrayed = super::is_arrayed(shader, variable);
    let own = super::per_vertex_type(shader, variable);
    let rate = Rate::of(shader, variable);
    let stage = shader.support.stage;
    let is_indices = (BuiltIn::PrimitivePointIndicesEXT..=BuiltIn::PrimitiveTriangleIndicesEXT)
        .contains(&built_in);
    let is_tessellator = matches!(
        built_in,
        BuiltIn::TessLevelOuter | BuiltIn::TessLevelInner | BuiltIn::TessCoord
    );
    let domain = if language == Language::Hlsl && is_tessellator {
        Some(Tessellation::of(shader)?.domain)
    } else {
        None
    };
    let mut decorations = decorations_of(shader, variable, built_in);
    let semantic = match bounded_depth(shader) {
        Some(semantic) if built_in == BuiltIn::FragDepth => semantic,
        _ => entry.name,
    };

    let module = &mut shader.module;
    let name = plain_name(module, variable, built_in);
    module.globals[variable].name = Some(module.names.intern(&name));
    let keeps_array = language.pick([
        true,
        false,
        built_in != BuiltIn::SampleMask,
        built_in != BuiltIn::SampleMask,
    ]);
    let mut read = entry.read;
    let (ty, path) = match module.types.kind(own) {
        TypeKind::Array { .. } if domain.is_some() => {
            let length = module.u32(level_count(built_in, domain));
            (array_of(module, entry.ty, Some(length)), Vec::new())
        }
        _ if domain.is_some_and(|domain| domain != Domain::Triangles) => {
            read = Some("float3($0, 0.0f)");
            (Type::vector(Scalar::F32, 2), Vec::new())
        }
        // Metal's clip distances are a plain array, which cannot be copied whole. A stride keeps its type apart.
        TypeKind::Array { length, .. } if keeps_array => {
            let stride = (language == Language::Msl).then_some(4);
            let kind = TypeKind::Array {
                element: entry.ty,
                length,
                stride,
            };
            (module.types.intern(kind), Vec::new())
        }
        // Even a mask of one word is an array in SPIR-V and GLSL.
        TypeKind::Array { .. } => (entry.ty, vec![0]),
        _ => (entry.ty, Vec::new()),
    };

    let is_plane = matches!(built_in, BuiltIn::ClipDistance | BuiltIn::CullDistance);
    let mut add_leaf = |module: &mut Module, path, semantic: &str, name, index: u32| {
        let mut decorations = decorations.clone();
        set_semantic(module, &mut decorations, semantic);
        let place = match built_in {
            BuiltIn::Position if language == Language::Hlsl => Place::First,
            _ => Place::BuiltIn {
                is_last: !is_plane,
                built_in,
                index: index / 4,
            },
        };
        let component = if is_plane { index % 4 } else { 0 };
        let element = domain.map(|_| index);
        leaves.push(Leaf {
            variable,
            path,
            ty,
            name,
            place,
            component,
            decorations,
            element,
        });
    };
    if language == Language::Hlsl && is_plane {
        for at in 0..default_count(module, own).unwrap_or(0) {
            let register = at / 4;
            add_leaf(
                module,
                vec![at],
                &format!("{semantic}{register}"),
                format!("{name}{register}"),
                at,
            );
        }
    } else if domain.is_some() && rate == Rate::Patch {
        for at in 0..level_count(built_in, domain) {
            add_leaf(module, vec![at], semantic, name.clone(), at);
        }
    } else if (class == StorageClass::Output || is_arrayed)
        && !is_indices
        && language != Language::Glsl
    {
        add_leaf(module, path, semantic, name, 0);
    } else {
        let counterpart = match entry.name {
            "" => None,
            FROM_HOST => Some(in_host_buffer(shader, built_in, links)),
            _ => {
                let global = declared_as(module, links, entry.name, class).unwrap_or_else(|| {
                    let ty = match module.types.kind(module.global_type(variable)) {
                        TypeKind::Array { length, .. } if is_arrayed => {
                            array_of(module, ty, length)
                        }
                        _ => ty,
                    };
                    let global = add_global(module, &name, class, ty);
                    set_semantic(module, &mut decorations, entry.name);
                    module.globals[global].decorations = decorations;
                    global
                });
                if is_arrayed && !is_indices {
                    let array = block_array(class, stage, rate);
                    shader.subscripts.insert(global, Subscript::MemberOf(array));
                }
                Some(Counterpart::whole(global))
            }
        };
        links.push(Link {
            variable,
            path,
            counterpart,
            read,
            ty: entry.ty,
        });
    }
    Ok(())
}

/// Those of a built-in that its counterpart has.
fn decorations_of(shader: &Shader, variable: GlobalId, built_in: BuiltIn) -> Decorations {
    let mut decorations = shader.module.globals[variable].decorations.clone();
    decorations.0.retain(|it| {
        matches!(
            it.kind,
            Decoration::Invariant | Decoration::BuiltIn | Decoration::Volatile
        )
    });
    if shader.language() == Language::Hlsl {
        if built_in == BuiltIn::BaryCoordNoPerspKHR {
            decorations.add(Decoration::NoPerspective, &[]);
        }
        if built_in == BuiltIn::FragCoord && bounded_depth(shader).is_some() {
            decorations.add(Decoration::NoPerspective, &[]);
            decorations.add(Decoration::Centroid, &[]);
        }
    }
    decorations
}

/// GLSL's array of blocks, in which a built-in with an element for each vertex or primitive is a member.
fn block_array(class: StorageClass, stage: Stage, rate: Rate) -> &'static str {
    match (class, stage, rate) {
        (StorageClass::Input, ..) => "gl_in",
        (_, Stage::TessControl, _) => "gl_out",
        (.., Rate::Primitive) => "gl_MeshPrimitivesEXT",
        _ => "gl_MeshVerticesEXT",
    }
}

/// How many of SPIR-V's levels of tessellation count. HLSL has no others.
pub fn level_count(built_in: BuiltIn, domain: Option<Domain>) -> u32 {
    let [outer, inner] = match domain {
        Some(Domain::Isolines) => [2, 0],
        Some(Domain::Triangles) => [3, 1],
        _ => [4, 2],
    };
    if built_in == BuiltIn::TessLevelOuter {
        outer
    } else {
        inner
    }
}

/// The first entry that the profile has, or else the first for which it can be raised.
fn choose_entry(
    shader: &mut Shader,
    built_in: BuiltIn,
    class: StorageClass,
    span: Span,
) -> Legal<&'static Entry> {
    let support = &mut shader.support;
    let all: Vec<_> = entries(support.language, built_in, class).collect();
    if let Some(entry) = all.iter().find(|entry| support.has(entry.need)) {
        return Ok(entry);
    }
    let what = format!("the built-in {built_in:?}");
    for entry in all {
        if support.require(entry.need, span, &what).is_ok() {
            return Ok(entry);
        }
    }
    refuse(span, what)
}

fn counterparts(links: &[Link]) -> impl Iterator<Item = GlobalId> {
    links
        .iter()
        .filter_map(|link| Some(link.counterpart.as_ref()?.global))
}

/// Two built-ins may be computed from one of the language's.
fn declared_as(
    module: &Module,
    links: &[Link],
    name: &str,
    class: StorageClass,
) -> Option<GlobalId> {
    counterparts(links).find(|&id| {
        let global = &module.globals[id];
        global.class == class && semantic(module, &global.decorations) == Some(name)
    })
}

/// A member of the buffer that the application fills, whose layout depends on the stage alone.
fn in_host_buffer(shader: &mut Shader, built_in: BuiltIn, links: &[Link]) -> Counterpart {
    let module = &mut shader.module;
    let known = counterparts(links).find(|&id| module.globals[id].class == StorageClass::Uniform);
    let global = known.unwrap_or_else(|| {
        let members = match shader.support.stage {
            Stage::Compute | Stage::Task | Stage::Mesh => vec![member(
                module,
                "num_workgroups",
                Type::vector(Scalar::U32, 3),
            )],
            _ => vec![
                member(module, "first_vertex", Type::I32),
                member(module, "first_instance", Type::I32),
            ],
        };
        let mut block = Struct {
            name: Some(module.names.intern("Host")),
            members,
            ..Struct::default()
        };
        block.decorations.add(Decoration::Block, &[]);
        let block = module.types.add_struct(block);
        let global = add_global(module, "", StorageClass::Uniform, block);
        shader.slots.resources[global] = Some(shader.slots.host);
        global
    });
    Counterpart {
        global,
        path: vec![(built_in == BuiltIn::BaseInstance).into()],
        component: None,
    }
}

/// The name of the depth output, if it can carry the shader's promise to only raise or only lower the depth.
///
/// With that promise, Direct3D gives the position at the centroid, so a shader that reads it does without.
fn bounded_depth(shader: &Shader) -> Option<&'static str> {
    let modes = &shader.entry().modes;
    let [greater, less] = match shader.language() {
        Language::Hlsl if shader.used_built_in(BuiltIn::FragCoord).is_none() => {
            ["SV_DepthGreaterEqual", "SV_DepthLessEqual"]
        }
        Language::Msl => ["depth(greater)", "depth(less)"],
        _ => return None,
    };
    if modes.has(ExecutionMode::DepthGreater) {
        Some(greater)
    } else {
        modes.has(ExecutionMode::DepthLess).then_some(less)
    }
}

/// `gl_FragCoord` as `frag_coord`. A name that is not GLSL's is kept.
fn plain_name(module: &Module, variable: GlobalId, built_in: BuiltIn) -> String {
    let own = module.global_name(variable);
    if !own.is_empty() && !own.starts_with("gl_") {
        return own.into();
    }
    let words = format!("{built_in:?}");
    let mut name = String::new();
    for letter in words
        .trim_end_matches("KHR")
        .trim_end_matches("EXT")
        .chars()
    {
        if letter.is_uppercase() && !name.is_empty() {
            name.push('_');
        }
        name.push(letter.to_ascii_lowercase());
    }
    name
}
