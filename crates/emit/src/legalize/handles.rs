//! Finds what is done with each texture, image and sampler.
//!
//! SPIR-V says at each use whether a lookup compares. The languages say it in the type, so a parameter and
//! all that is passed to it must agree.

use glisten_base::{HashMap, Span};
use glisten_grammar::ImageOperands;
use glisten_ir::*;
use glisten_targets::languages::images::{Action, Lookup};

use crate::edit::pointee;
use crate::shader::{Handle, Shader, Usage};
use crate::support::{Legal, refuse};

pub fn find_usage(shader: &mut Shader) -> Legal {
    let module = &shader.module;
    let mut usage = HashMap::<Handle, Usage>::default();
    let mut links = Vec::new();
    let mut first_comparison = HashMap::<Handle, Span>::default();
    for id in module.live_functions() {
        let func = &module.functions[id];
        for inst in func.live_insts().map(|inst| &func.insts[inst]) {
            if let Some(callee) = inst.callee() {
                for (arg, &param) in inst.values().zip(module.functions[callee].params()) {
                    if module
                        .types
                        .is_handle(pointee(module, module.type_of(func, arg)))
                    {
                        links.extend(
                            sources(id, func, arg)
                                .into_iter()
                                .map(|handle| (handle, Handle::Param(callee, param))),
                        );
                    }
                }
            } else if let Some(lookup) = lookup(module, func, inst) {
                for handle in sources(id, func, inst.value(0)) {
                    let usage = usage.entry(handle).or_default();
                    usage.compared |= lookup.compares;
                    usage.filtered |= !lookup.compares
                        && matches!(lookup.action, Some(Action::Sample | Action::Gather));
                    usage.read |= matches!(lookup.action, Some(Action::Read | Action::Point));
                    usage.written |= matches!(lookup.action, Some(Action::Write | Action::Point));
                    if lookup.compares {
                        first_comparison.entry(handle).or_insert(inst.span);
                    }
                }
            }
        }
    }
    agree_across_calls(&mut usage, &links);
    for id in module.globals.ids() {
        let element = module.element_type(id);
        let usage = usage.entry(Handle::Global(id)).or_default();
        // GLSL says at each use how separate samplers compare, and Metal's sampler state says it.
        let is_typed = match module.types.kind(element) {
            TypeKind::SampledImage(_) => shader.support.language.pick([true, true, false, true]),
            TypeKind::Sampler => shader.support.language.pick([false, true, false, true]),
            _ => false,
        };
        if is_typed && usage.compared && usage.filtered {
            let span = first_comparison
                .get(&Handle::Global(id))
                .copied()
                .unwrap_or(module.globals[id].span);
            return refuse(
                span,
                format!(
                    "a sampler, '{}', that is used both with and without comparison",
                    module.global_name(id)
                ),
            );
        }
    }
    shader.usage = usage;
    Ok(())
}

/// Makes each argument and its parameter both compared if either is, and the same for filtering.
fn agree_across_calls(usage: &mut HashMap<Handle, Usage>, links: &[(Handle, Handle)]) {
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for &(argument, param) in links {
            for (from, to) in [(argument, param), (param, argument)] {
                let from = usage.get(&from).copied().unwrap_or_default();
                let to = usage.entry(to).or_default();
                has_changed |= from.compared && !to.compared || from.filtered && !to.filtered;
                to.compared |= from.compared;
                to.filtered |= from.filtered;
            }
        }
    }
}

/// The lookup that an instruction makes, without its optional operands.
pub fn lookup(module: &Module, func: &Function, inst: &Inst) -> Option<Lookup> {
    let image = module
        .types
        .as_image(pointee(module, module.type_of(func, inst.values().next()?)))?;
    Some(Lookup::new(inst.op, image, ImageOperands(0))).filter(|lookup| lookup.action.is_some())
}

/// The variables that a handle comes from: the image first, and then any separate sampler.
pub fn sources(id: FuncId, func: &Function, handle: Value) -> SmallVec<[Handle; 2]> {
    match handle {
        Value::Global(global) => smallvec![Handle::Global(global)],
        Value::Const(_) => SmallVec::new(),
        Value::Inst(inst) => match func.insts[inst].op {
            ops::PARAM | Op::Variable => smallvec![Handle::Param(id, inst)],
            Op::SampledImage => func.insts[inst]
                .values()
                .take(2)
                .flat_map(|half| sources(id, func, half))
                .collect(),
            Op::Image => sources(id, func, func.insts[inst].value(0))
                .into_iter()
                .take(1)
                .collect(),
            _ => sources(id, func, func.insts[inst].value(0)),
        },
    }
}
