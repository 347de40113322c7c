//! Inlines the functions whose parameters the language could not declare.
//!
//! After: a parameter is a value, a pointer to a local variable, a texture or a sampler; no function
//! returns a handle; and every pointer and handle is derived from one variable by instructions alone.
//! A `discard` that must return is in the entry point.

use glisten_caps::{Stage, formula};
use glisten_grammar::{Decoration, FunctionControl, StorageClass};
use glisten_ir::passes::{Inlining, inline, promote};
use glisten_targets::languages::Language;

use glisten_ir::*;

use super::exits::{discards, must_return_after_discard};
use crate::edit::{is_array, pointee};
use crate::shader::Shader;
use crate::support::{Legal, refuse};

pub fn inline_where_needed(shader: &mut Shader) -> Legal {
    let rules = ParameterRules::of(shader);
    let language = shader.language();
    let has_plain_stage = shader.has_plain_stage();
    let module = &mut shader.module;
    let choose = |module: &Module, func: &Function| {
        if rules.allow(module, func) {
            Inlining::Never
        } else {
            Inlining::IfSmall
        }
    };
    let first_undeclarable = |module: &Module| {
        let mut functions = module.live_functions().into_iter();
        functions.find(|&id| !rules.allow(module, &module.functions[id]))
    };
    if first_undeclarable(module).is_some() {
        for func in module.functions.values_mut() {
            func.control = FunctionControl::None;
        }
        inline(module, passes::MAX_NODES, choose).expect("nothing is inlined without a limit");
    }
    if language == Language::Hlsl && (!has_plain_stage || reads_vertices(module)) {
        inline_users_of_parameters(module)?;
    }
    if language == Language::Msl && module.entry_points[0].stage == Stage::Task {
        inline_users_of_parameters(module)?;
    }
    if must_return_after_discard(module, language) {
        inline_discards(module)?;
    }
    if let Some(id) = first_undeclarable(module) {
        let span = module.functions[id].span;
        return refuse(
            span,
            "this function's parameters, and it is too large to inline",
        );
    }
    for id in module.live_functions() {
        module.with_function(id, promote_handles);
        check_handles(module, &module.functions[id])?;
    }
    Ok(())
}

/// What a language can pass to a function.
struct ParameterRules {
    /// OpenGL's combined samplers are made from the variables that each lookup names.
    must_combine: bool,
    indexes_freely: bool,
}

impl ParameterRules {
    fn of(shader: &Shader) -> ParameterRules {
        let module = &shader.module;
        let is_apart = |id: GlobalId| match module.types.kind(module.element_type(id)) {
            TypeKind::Sampler => true,
            TypeKind::Image(image) => !image.storage,
            _ => false,
        };
        ParameterRules {
            must_combine: shader.support.is_opengl() && module.globals.ids().any(is_apart),
            indexes_freely: shader
                .support
                .has(formula![glsl_400 | essl_320 | sm_5_1 | metal]),
        }
    }

    fn allow(&self, module: &Module, func: &Function) -> bool {
        let mut types = func.params().iter().map(|&param| func.insts[param].ty);
        !module.types.is_handle(func.result) && types.all(|ty| self.allow_type(module, ty))
    }

    fn allow_type(&self, module: &Module, ty: Type) -> bool {
        let held = pointee(module, ty);
        let element = module.types.without_arrays(held);
        if module.types.is_handle(held) && !matches!(module.types.kind(element), TypeKind::Other(_))
        {
            // A storage image's format and access would be part of the parameter's type.
            let is_storage = module
                .types
                .as_image(element)
                .is_some_and(|image| image.storage);
            return !self.must_combine
                && !is_storage
                && (self.indexes_freely || !is_array(module, held));
        }
        match module.types.as_pointer(ty) {
            Some((class, _)) => matches!(
                class,
                StorageClass::Function
                    | StorageClass::UniformConstant
                    | StorageClass::PhysicalStorageBuffer
            ),
            None => true,
        }
    }
}

/// Whether a fragment shader has an input that is not interpolated, but given for each vertex.
fn reads_vertices(module: &Module) -> bool {
    module
        .globals
        .ids()
        .any(|id| interface::has_throughout(module, id, Decoration::PerVertexKHR))
}

/// In HLSL's other stages, inputs and outputs are parameters that cannot be copied ahead.
pub fn inline_users_of_parameters(module: &mut Module) -> Legal {
    use StorageClass as C;
    let stage = module.entry_points[0].stage;
    let choose = |module: &Module, func: &Function| {
        let is_parameter = |value: Value| match value {
            Value::Global(id) => match module.globals[id].class {
                C::Input | C::Output | C::IncomingRayPayloadKHR | C::IncomingCallableDataKHR => {
                    true
                }
                C::HitAttributeKHR => stage != Stage::Intersection,
                C::TaskPayloadWorkgroupEXT => stage == Stage::Mesh,
                _ => false,
            },
            _ => false,
        };
        let needs_entry = |inst: &Inst| {
            matches!(
                inst.op,
                Op::EmitVertex | Op::EndPrimitive | Op::SetMeshOutputsEXT | Op::EmitMeshTasksEXT
            ) || inst.values().any(is_parameter)
        };
        if func.live_insts().any(|id| needs_entry(&func.insts[id])) {
            Inlining::Always
        } else {
            Inlining::Never
        }
    };
    let entry = module.entry_points[0].function;
    let mut others = module.live_functions();
    others.retain(|&id| id != entry && choose(module, &module.functions[id]) == Inlining::Always);
    if others.is_empty() {
        return Ok(());
    }
    inline(module, 0, choose).or_else(|id| {
        refuse(
            module.functions[id].span,
            "an input or output in a function that is too large to inline",
        )
    })
}

fn inline_discards(module: &mut Module) -> Legal {
    let entry = module.entry_points[0].function;
    let mut functions = module.live_functions().into_iter();
    if !functions.any(|id| id != entry && discards(&module.functions[id])) {
        return Ok(());
    }
    let choose = |_: &Module, func: &Function| {
        if discards(func) {
            Inlining::Always
        } else {
            Inlining::Never
        }
    };
    match inline(module, 0, choose) {
        Ok(()) => Ok(()),
        Err(id) => refuse(
            module.functions[id].span,
            "a `discard` in a function that is too large to inline",
        ),
    }
}

/// No language has variables for textures and samplers.
fn promote_handles(module: &mut Module, func: &mut Function) {
    let holds_handle = |&local: &InstId| {
        let held = pointee(module, func.insts[local].ty);
        module.types.is_handle(held) && !matches!(module.types.kind(held), TypeKind::Other(_))
    };
    if func.locals.iter().any(holds_handle) {
        promote(module, func);
        passes::tidy(module, func, 0);
    }
}

fn check_handles(module: &Module, func: &Function) -> Legal {
    let mut merged: Vec<InstId> = Vec::new();
    for region in func.live_regions() {
        if region != func.body() {
            merged.extend(&func.regions[region].params);
        }
        for id in func.constructs_in(region) {
            merged.extend(&func.constructs[id].results);
        }
        merged.extend(
            func.insts_in(region)
                .filter(|&id| func.insts[id].op == Op::Select),
        );
    }
    let Some(&id) = merged
        .iter()
        .find(|&&id| module.types.is_handle(func.insts[id].ty))
    else {
        return Ok(());
    };
    let own = func.insts[id].span;
    let span = if own.is_none() { func.span } else { own };
    refuse(span, "a pointer or resource that is chosen at run time")
}
