//! Inlines the functions whose parameters the language could not declare.
//!
//! After: a parameter is a value, a pointer to a local variable, a texture or a sampler; no function
//! returns a handle; and every pointer and handle is derived from one variable by instructions alone.
//! A `discard` that must return is in the entry point.

use glisten_grammar::StorageClass;
use glisten_ir::passes::{Inlining, inline, promote};

use glisten_ir::*;

use super::exits::{discards, must_return_after_discard};
use crate::edit::{is_array, pointee};
use crate::shader::Shader;
use crate::support::{Legal, refuse};

pub fn inline_where_needed(shader: &mut Shader) -> Legal {
    let Shader {
        module, support, ..
    } = shader;
    let is_apart = |ty| {
        matches!(
            module.types.kind(module.types.without_arrays(ty)),
            TypeKind::Sampler
        ) || matches!(module.types.kind(module.types.without_arrays(ty)), TypeKind::Image(image) if !image.storage)
    };
    let must_combine = support.is_opengl()
        && module
            .globals
            .ids()
            .any(|id| is_apart(module.global_type(id)));
    let indexes_freely = support.has(glisten_caps::formula![glsl_400 | essl_320 | sm_5_1 | metal]);
    let is_awkward = |module: &Module, ty: Type| {
        let held = pointee(module, ty);
        let element = module.types.without_arrays(held);
        match module.types.as_pointer(ty) {
            // A storage image's format and access would be part of the parameter's type.
            _ if module.types.is_handle(held)
                && !matches!(module.types.kind(element), TypeKind::Other(_)) =>
            {
                must_combine
                    || module
                        .types
                        .as_image(element)
                        .is_some_and(|image| image.storage)
                    || !indexes_freely && is_array(module, held)
            }
            Some((class, _)) => !matches!(
                class,
                StorageClass::Function | StorageClass::UniformConstant
            ),
            None => false,
        }
    };
    let choose = |module: &Module, func: &Function| {
        let must = module.types.is_handle(func.result)
            || func
                .params()
                .iter()
                .any(|&p| is_awkward(module, func.insts[p].ty));
        if must {
            Inlining::IfSmall
        } else {
            Inlining::Never
        }
    };
    if module
        .live_functions()
        .iter()
        .any(|&id| choose(module, &module.functions[id]) != Inlining::Never)
    {
        for func in module.functions.values_mut() {
            func.control = glisten_grammar::FunctionControl::None;
        }
        inline(module, passes::MAX_NODES, choose).expect("nothing is inlined without a limit");
    }
    if must_return_after_discard(module, support.language) {
        let choose = |_: &Module, func: &Function| {
            if discards(func) {
                Inlining::Always
            } else {
                Inlining::Never
            }
        };
        let callees = module
            .live_functions()
            .into_iter()
            .filter(|&id| id != module.entry_points[0].function);
        if callees
            .collect::<Vec<_>>()
            .iter()
            .any(|&id| discards(&module.functions[id]))
            && let Err(id) = inline(module, 0, choose)
        {
            return refuse(
                module.functions[id].span,
                "a `discard` in a function that is too large to inline",
            );
        }
    }
    for id in module.live_functions() {
        if choose(module, &module.functions[id]) != Inlining::Never {
            return refuse(
                module.functions[id].span,
                "this function's parameters, and it is too large to inline",
            );
        }
        module.with_function(id, |module, func| {
            let holds_handle = |func: &Function, local: InstId| {
                let held = pointee(module, func.insts[local].ty);
                module.types.is_handle(held)
                    && !matches!(module.types.kind(held), TypeKind::Other(_))
            };
            if func.locals.iter().any(|&local| holds_handle(func, local)) {
                promote(module, func);
                passes::tidy(module, func, 0);
            }
        });
        check_handles(module, &module.functions[id])?;
    }
    Ok(())
}

fn check_handles(module: &Module, func: &Function) -> Legal {
    for region in func.live_regions() {
        let inner_params = func.regions[region]
            .params
            .iter()
            .filter(|_| region != func.body());
        let results = func
            .constructs_in(region)
            .flat_map(|id| &func.constructs[id].results);
        let choices = func
            .insts_in(region)
            .filter(|&id| func.insts[id].op == Op::Select);
        let mut merged = inner_params
            .chain(results)
            .copied()
            .chain(choices)
            .map(|id| &func.insts[id]);
        if let Some(inst) = merged.find(|inst| module.types.is_handle(inst.ty)) {
            return refuse(
                if inst.span.is_none() {
                    func.span
                } else {
                    inst.span
                },
                "a pointer or resource that is chosen at run time",
            );
        }
    }
    Ok(())
}
