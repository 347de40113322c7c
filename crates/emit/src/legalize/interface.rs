//! Gives the entry point the inputs and outputs that the language has.
//!
//! After: an input or output has the language's type, and a built-in has its name there. Outside GLSL only
//! the entry point names them, since they are its parameters and its result: the built-in inputs, one
//! struct of the other inputs, and one of the outputs. A variable that cannot be used in place is private,
//! and is copied on entry or before each return.

use glisten_base::{HashMap, HashSet, Span};
use glisten_caps::Stage;
use glisten_grammar::{BuiltIn, Decoration, ExecutionMode, StorageClass};
use glisten_ir::*;
use glisten_targets::languages::built_ins::{self, FROM_HOST, Row};
use glisten_targets::languages::{Language, interface};

use super::varyings::{self, Leaf, Place};
use crate::edit::*;
use crate::native::{Natives, Role};
use crate::shader::Shader;
use crate::support::{Legal, refuse};

/// One part of a variable, and the part of the language's interface that stands for it.
struct Link {
    variable: GlobalId,
    path: Vec<u32>,
    /// `None` where `read` needs no input.
    native: Option<Native>,
    read: Option<&'static str>,
}

struct Native {
    global: GlobalId,
    path: Vec<u32>,
    /// Where the part starts within a longer vector.
    component: Option<u32>,
}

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
        match shader.module.globals[id]
            .decorations
            .literal(Decoration::BuiltIn)
        {
            Some(built_in) => {
                link_built_in(shader, id, BuiltIn(built_in), &mut links, &mut leaves)?
            }
            None if language == Language::Glsl => {}
            None => varyings::flatten(&shader.module, id, &mut leaves)?,
        }
    }
    let mut result = None;
    for (class, name) in [(StorageClass::Input, "in"), (StorageClass::Output, "out")] {
        let own: Vec<&Leaf> = leaves
            .iter()
            .filter(|leaf| shader.module.globals[leaf.variable].class == class)
            .collect();
        if !own.is_empty() {
            let (ty, places) = varyings::gather(shader, &own, class);
            let global = add_global(
                &mut shader.module,
                language.pick([name, &format!("{name}put"), name, name]),
                class,
                ty,
            );
            result = Some(global).filter(|_| class == StorageClass::Output);
            links.extend(own.iter().zip(places).map(|(leaf, (member, component))| {
                let native = Some(Native {
                    global,
                    path: vec![member],
                    component,
                });
                Link {
                    variable: leaf.variable,
                    path: leaf.path.clone(),
                    native,
                    read: None,
                }
            }));
        }
    }
    if language != Language::Glsl {
        shader.module.entry_points[0].interface = links
            .iter()
            .filter_map(|link| link.native.as_ref())
            .map(|native| native.global)
            .collect();
    }
    connect(shader, &links, result);
    Ok(())
}

/// Replaces each variable by its part of the interface, or else copies between the two.
fn connect(shader: &mut Shader, links: &[Link], result: Option<GlobalId>) {
    let language = shader.language();
    let entry = shader.entry().function;
    let size = shader.entry().workgroup_size;
    let reached = shader.globals_reached();
    let callees = shader
        .module
        .live_functions()
        .into_iter()
        .filter(|&func| func != entry);
    let in_callees: HashSet<GlobalId> = callees.flat_map(|func| reached[func].clone()).collect();
    let mut replacements = HashMap::default();
    let module = &mut shader.module;
    let mut copied = Vec::new();
    build(module, entry, |b| {
        for link in links
            .iter()
            .filter(|link| reached[entry].contains(&link.variable))
        {
            let is_visible = language == Language::Glsl || !in_callees.contains(&link.variable);
            match link
                .native
                .as_ref()
                .filter(|_| is_visible && is_exact(b.module, link))
            {
                Some(native) => {
                    _ = replacements.insert(link.variable, pointer(b, native.global, &native.path))
                }
                None => copied.push((link, b.module.globals[link.variable].class)),
            }
        }
        for &(link, _) in &copied {
            make_private(b.module, link);
            if !in_callees.contains(&link.variable) && !replacements.contains_key(&link.variable) {
                let local = b.local(
                    b.module.global_type(link.variable),
                    b.module.globals[link.variable].name,
                );
                replacements.insert(link.variable, local);
            }
        }
        for copy in copied.iter().filter(|copy| copy.1 == StorageClass::Input) {
            copy_in(b, &mut shader.natives, copy.0, size);
        }
        insert_built(b, b.func.body(), 0);
        before_returns(b, |b, region| {
            for copy in copied.iter().filter(|copy| copy.1 == StorageClass::Output) {
                copy_out(b, copy.0);
            }
            b.func.regions[region].exit.args = result
                .map(|result| b.load(Value::Global(result)))
                .into_iter()
                .collect();
        });
        b.func.result = result.map_or(Type::VOID, |result| b.module.global_type(result));
    });
    replace_globals(module, &replacements);
}

fn make_private(module: &mut Module, link: &Link) {
    let ty = module.global_type(link.variable);
    retype_global(module, link.variable, StorageClass::Private, ty);
    module.globals[link.variable]
        .decorations
        .0
        .retain(|decoration| decoration.kind == Decoration::RelaxedPrecision);
    if let TypeKind::Struct(block) = module.types.kind(module.types.without_arrays(ty)) {
        module.types.structs[block]
            .decorations
            .remove(Decoration::Block);
    }
    // The copy is what code names, so it gets the better name.
    if let Some(native) = link
        .native
        .as_ref()
        .filter(|native| module.global_name(native.global) == module.global_name(link.variable))
    {
        let name = format!("{}_in", module.global_name(native.global));
        module.globals[native.global].name = Some(module.names.intern(&name));
    }
}

fn check_modes(shader: &mut Shader) -> Legal {
    let span = shader.module.functions[shader.entry().function].span;
    for mode in shader.entry().modes.0.clone() {
        let what = format!("the execution mode {:?}", mode.kind);
        let Some(row) = interface::mode(mode.kind) else {
            return refuse(span, what);
        };
        shader.support.require(row.need, span, &what)?;
    }
    let is_computed = |&axis: &ConstId| {
        !matches!(
            shader.module.consts[axis].kind,
            ConstKind::Scalar(_) | ConstKind::Spec { .. }
        )
    };
    if shader.language() == Language::Glsl
        && shader
            .entry()
            .workgroup_size
            .iter()
            .flatten()
            .any(is_computed)
    {
        return refuse(
            span,
            "a workgroup size that is computed from specialization constants",
        );
    }
    Ok(())
}

/// WGSL's vertex shaders must have a position, and so must Metal's that have any output.
fn missing_position(shader: &mut Shader, variables: &[GlobalId]) -> Option<GlobalId> {
    let has_outputs = variables
        .iter()
        .any(|&id| shader.module.globals[id].class == StorageClass::Output);
    let is_needed = shader.support.stage == Stage::Vertex
        && shader.language().pick([false, false, has_outputs, true]);
    (is_needed && super::built_in_blocks::find(shader, BuiltIn::Position).is_none()).then(|| {
        let id = add_global(
            &mut shader.module,
            "gl_Position",
            StorageClass::Output,
            Type::vector(Scalar::F32, 4),
        );
        shader.module.globals[id]
            .decorations
            .add(Decoration::BuiltIn, &[BuiltIn::Position.0]);
        id
    })
}

fn choose_row(
    shader: &mut Shader,
    built_in: BuiltIn,
    class: StorageClass,
    span: Span,
) -> Legal<&'static Row> {
    let rows = || built_ins::rows(shader.support.language, built_in, class);
    let met = rows().find(|row| shader.support.has(row.need));
    let all: Vec<_> = rows().collect();
    let what = format!("the built-in {built_in:?}");
    let mut raised = all
        .into_iter()
        .filter(|row| met.is_none() && shader.support.require(row.need, span, &what).is_ok());
    met.or(raised.next())
        .map_or_else(|| refuse(span, what.clone()), Ok)
}

fn link_built_in(
    shader: &mut Shader,
    variable: GlobalId,
    built_in: BuiltIn,
    links: &mut Vec<Link>,
    leaves: &mut Vec<Leaf>,
) -> Legal {
    let Global {
        class,
        span,
        decorations,
        ..
    } = shader.module.globals[variable].clone();
    let row = choose_row(shader, built_in, class, span)?;
    let language = shader.language();
    let semantic_name = match depth_test(shader).filter(|_| built_in == BuiltIn::FragDepth) {
        Some(index) => language.pick([
            [row.name; 2],
            ["SV_DepthGreaterEqual", "SV_DepthLessEqual"],
            ["depth(greater)", "depth(less)"],
            [row.name; 2],
        ])[index],
        None => row.name,
    };
    let module = &mut shader.module;
    let own = module.global_type(variable);
    let name = plain_name(module, variable, built_in);
    let count = default_count(module, own).filter(|_| is_array(module, own));
    let is_whole =
        language == Language::Glsl || built_in != BuiltIn::SampleMask && language != Language::Hlsl;
    let mut decorations = decorations.clone();
    decorations.0.retain(|decoration| {
        matches!(decoration.kind, Decoration::Invariant | Decoration::BuiltIn)
    });
    let mut leaf = |module: &mut Module, path, ty, semantic: &str, name: String, index: u32| {
        let mut decorations = decorations.clone();
        set_semantic(module, &mut decorations, semantic);
        let is_plane = matches!(built_in, BuiltIn::ClipDistance | BuiltIn::CullDistance);
        let place = Place::BuiltIn {
            is_last: !is_plane,
            built_in,
            index: index / 4,
        };
        leaves.push(Leaf {
            variable,
            path,
            ty,
            name,
            place,
            component: index % 4,
            decorations,
        });
    };
    // Even a mask of one word is an array in SPIR-V and GLSL.
    let path = if count.is_some() && !is_whole {
        vec![0]
    } else {
        Vec::new()
    };
    let ty = match module.types.kind(own) {
        // Metal's clip distances are a plain array, which cannot be copied whole. A stride keeps its type apart.
        TypeKind::Array { length, .. } if is_whole => module.types.intern(TypeKind::Array {
            element: row.ty,
            length,
            stride: (language == Language::Msl).then_some(4),
        }),
        _ => row.ty,
    };
    if let (Language::Hlsl, Some(count), BuiltIn::ClipDistance | BuiltIn::CullDistance) =
        (language, count, built_in)
    {
        for at in 0..count {
            leaf(
                module,
                vec![at],
                ty,
                &format!("{semantic_name}{}", at / 4),
                format!("{name}{}", at / 4),
                at,
            )
        }
    } else if class == StorageClass::Output && language != Language::Glsl {
        leaf(module, path, ty, semantic_name, name, 0);
    } else if row.name == FROM_HOST {
        let members = vec![member(module, &name, ty)];
        let mut block = Struct {
            name: Some(module.names.intern("Host")),
            members,
            ..Struct::default()
        };
        block.decorations.add(Decoration::Block, &[]);
        let block = module.types.add_struct(block);
        let global = add_global(module, "", StorageClass::Uniform, block);
        shader.slots.resources[global] = Some(shader.slots.host);
        links.push(Link {
            variable,
            path,
            native: Some(Native {
                global,
                path: vec![0],
                component: None,
            }),
            read: None,
        });
    } else {
        let mut known = links
            .iter()
            .filter_map(|link| link.native.as_ref())
            .map(|native| native.global);
        let known =
            known.find(|&id| semantic(module, &module.globals[id].decorations) == Some(row.name));
        let global = known.or_else(|| {
            let global = (!row.name.is_empty()).then(|| add_global(module, &name, class, ty))?;
            set_semantic(module, &mut decorations, row.name);
            module.globals[global].decorations = decorations;
            Some(global)
        });
        links.push(Link {
            variable,
            path,
            native: global.map(|global| Native {
                global,
                path: Vec::new(),
                component: None,
            }),
            read: row.read,
        });
    }
    module.globals[variable].name =
        Some(module.names.intern(&plain_name(module, variable, built_in)));
    Ok(())
}

/// 0 if the shader promises only to raise the depth, and 1 if only to lower it.
fn depth_test(shader: &Shader) -> Option<usize> {
    [ExecutionMode::DepthGreater, ExecutionMode::DepthLess]
        .iter()
        .position(|&mode| shader.entry().modes.has(mode))
}

/// `gl_FragCoord` as `frag_coord`. A name that is not GLSL's is kept.
fn plain_name(module: &Module, variable: GlobalId, built_in: BuiltIn) -> String {
    let own = module.global_name(variable);
    if !own.is_empty() && !own.starts_with("gl_") {
        return own.into();
    }
    let words = format!("{built_in:?}");
    let letters = words
        .trim_end_matches("KHR")
        .trim_end_matches("EXT")
        .chars()
        .enumerate();
    letters
        .flat_map(|(at, letter)| {
            (at > 0 && letter.is_uppercase())
                .then_some('_')
                .into_iter()
                .chain(letter.to_lowercase())
        })
        .collect()
}

fn is_exact(module: &Module, link: &Link) -> bool {
    link.native.as_ref().is_some_and(|native| {
        let ty = native
            .path
            .iter()
            .try_fold(module.global_type(native.global), |ty, &index| {
                module.types.part(ty, index)
            });
        link.path.is_empty()
            && link.read.is_none()
            && native.component.is_none()
            && ty == Some(module.global_type(link.variable))
    })
}

fn pointer(b: &mut Builder, global: GlobalId, path: &[u32]) -> Value {
    let indices: Vec<Value> = path.iter().map(|&index| b.uint(index)).collect();
    b.access(Value::Global(global), &indices)
}

/// Stores a value whose integers may differ in sign from the place's.
fn store_as(b: &mut Builder, place: Value, value: Value) {
    let ty = b.pointee(place).1;
    match ty.component() {
        _ if ty == b.type_of(value) => b.store(place, value),
        Some(scalar) => {
            let value = b.cast(value, scalar);
            b.store(place, value);
        }
        None => {
            for index in 0..default_count(b.module, ty).unwrap_or(0) {
                let place = b.part_pointer(place, index);
                let part = b.extract(value, index);
                store_as(b, place, part);
            }
        }
    }
}

fn copy_in(b: &mut Builder, natives: &mut Natives, link: &Link, workgroup_size: Option<[ConstId; 3]>) {
    let place = pointer(b, link.variable, &link.path);
    let ty = b.pointee(place).1;
    let mut value = b.uint(0);
    if let Some(native) = &link.native {
        let source = pointer(b, native.global, &native.path);
        value = b.load(source);
        if let Some((first, shape)) = native.component.zip(ty.shape()) {
            value = b.swizzle(value, first..first + u32::from(shape.rows));
        }
    }
    if let Some(read) = link.read {
        let axes = workgroup_size
            .filter(|_| read.contains("$1"))
            .into_iter()
            .flatten()
            .map(Value::Const)
            .collect::<Vec<_>>();
        let invocations = axes
            .into_iter()
            .reduce(|a, c| b.folded(Op::IMul, Type::U32, &[a, c]));
        value = natives.build(b, Role::Compute, ty, read, &[value, invocations.unwrap_or(value)]);
    }
    store_as(b, place, value);
}

fn copy_out(b: &mut Builder, link: &Link) {
    let native = link.native.as_ref().expect("an output has a place");
    let source = pointer(b, link.variable, &link.path);
    let place = pointer(b, native.global, &native.path);
    let value = b.load(source);
    let Some(first) = native.component else {
        return store_as(b, place, value);
    };
    for index in 0..b.shape_of(value).rows.into() {
        let place = b.part_pointer(place, first + index);
        let component = b.swizzle(value, [index]);
        store_as(b, place, component);
    }
}
