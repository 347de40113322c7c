//! Holds a shader to the rules that only some versions of GLSL have lifted.
//!
//! After: the profile has what the shader's types and interface need, and each integer that is handed from
//! stage to stage is `flat`.

use glisten_caps::{Stage, formula};
use glisten_grammar::{Decoration, ExecutionMode, StorageClass};
use glisten_ir::*;
use glisten_targets::languages::{Language, types};

use crate::edit::*;
use crate::shader::{Handle, Shader};
use crate::support::{Legal, refuse};

pub fn check_versions(shader: &mut Shader) -> Legal {
    if shader.language() != Language::Glsl {
        return Ok(());
    }
    let module = &shader.module;
    let globals = shader.declared_globals();
    let mut typed: Vec<_> = globals
        .iter()
        .map(|&id| {
            (
                super::interface::per_vertex_type(shader, id),
                module.globals[id].span,
            )
        })
        .collect();
    for func in module
        .live_functions()
        .into_iter()
        .map(|id| &module.functions[id])
    {
        let insts = func
            .live_insts()
            .chain(func.locals.iter().copied())
            .map(|id| &func.insts[id]);
        typed.extend(insts.map(|inst| (pointee(module, inst.ty), inst.span)));
    }
    let is_nested = |ty| {
        is_array(module, ty)
            && module
                .types
                .part(ty, 0)
                .is_some_and(|element| is_array(module, element))
    };
    if let Some(&(_, span)) = typed.iter().find(|(ty, _)| holds(module, *ty, &is_nested)) {
        shader
            .support
            .require(formula![glsl_430 | essl_310], span, "an array of arrays")?;
    }
    if let Some(&id) = globals.iter().find(|&&id| {
        super::plain_types::is_buffer(module.globals[id].class) && is_nested(module.global_type(id))
    }) {
        shader.support.require(
            formula![glsl_430],
            module.globals[id].span,
            "an array of arrays of blocks",
        )?;
    }
    for &id in &globals {
        let image = module.types.as_image(module.element_type(id));
        let usage = shader.usage_of(Handle::Global(id));
        if usage.read
            && usage.written
            && image.is_some_and(|image| {
                !types::format(image.format).is_some_and(types::Format::is_word)
            })
        {
            shader.support.require(
                formula![glsl_420],
                module.globals[id].span,
                "an image of this format that is both read and written",
            )?;
        }
    }
    let modes = &shader.entry().modes;
    if modes.has(ExecutionMode::EarlyFragmentTests) && modes.has(ExecutionMode::DepthReplacing) {
        let span = module.functions[shader.entry().function].span;
        shader.support.require(
            formula![glsl_330],
            span,
            "a depth that is written after early fragment tests",
        )?;
    }
    for id in globals {
        let Global {
            class, decorations, ..
        } = &shader.module.globals[id];
        if matches!(*class, StorageClass::Input | StorageClass::Output)
            && !decorations.has(Decoration::BuiltIn)
        {
            flatten_integers(shader, id);
            check_varying(shader, id)?;
        }
    }
    Ok(())
}

/// ESSL wants that said on both sides.
fn flatten_integers(shader: &mut Shader, id: GlobalId) {
    let module = &mut shader.module;
    if !shader.support.is_es()
        || shader.support.stage == Stage::Fragment
        || module.globals[id].class != StorageClass::Output
        || interface::has_throughout(module, id, Decoration::Patch)
    {
        return;
    }
    let has_integer = |module: &Module, ty| {
        holds(module, ty, &|ty: Type| {
            ty.component().is_some_and(Scalar::is_integer)
        })
    };
    match module.types.kind(module.element_type(id)) {
        TypeKind::Struct(block)
            if module.types.structs[block]
                .decorations
                .has(Decoration::Block) =>
        {
            for at in 0..module.types.structs[block].members.len() {
                if has_integer(module, module.types.structs[block].members[at].ty) {
                    module.types.structs[block].members[at]
                        .decorations
                        .add(Decoration::Flat, &[]);
                }
            }
        }
        _ if has_integer(module, module.global_type(id)) => {
            module.globals[id].decorations.add(Decoration::Flat, &[])
        }
        _ => {}
    }
}

fn check_varying(shader: &mut Shader, id: GlobalId) -> Legal {
    let ty = super::interface::per_vertex_type(shader, id);
    let Shader {
        module, support, ..
    } = shader;
    let Global { class, span, .. } = &module.globals[id];
    let element = module.types.without_arrays(ty);
    if module
        .types
        .as_struct(element)
        .is_some_and(|block| block.decorations.has(Decoration::Block))
    {
        support.require(
            formula![glsl_330 | essl_320 | (GL EXT_shader_io_blocks) & essl_310],
            *span,
            "a block of inputs or outputs",
        )?;
        let is_copied = |func: &Function| {
            let accesses = func
                .live_insts()
                .map(|inst| &func.insts[inst])
                .filter(|inst| matches!(inst.op, Op::Load | Op::Store));
            accesses.map(|inst| inst.value(0)).any(|pointer| {
                func.root_pointer(pointer) == Value::Global(id)
                    && module
                        .types
                        .without_arrays(pointee(module, module.type_of(func, pointer)))
                        == element
            })
        };
        if module
            .live_functions()
            .iter()
            .any(|&func| is_copied(&module.functions[func]))
        {
            return refuse(*span, "a copy of a whole block of inputs or outputs");
        }
    } else if support.stage == Stage::Vertex && *class == StorageClass::Input {
        if element != ty {
            support.require(formula![glsl_330], *span, "an array of vertex attributes")?;
        }
        if element.shape().is_none() {
            return refuse(*span, "a struct as a vertex attribute");
        }
    } else if part_types(module, ty).any(|part| is_aggregate(module, part)) {
        support.require(
            formula![glsl_330],
            *span,
            "an input or output of nested arrays or structs",
        )?;
    }
    Ok(())
}
