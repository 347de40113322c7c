//! Moves `NonUniform` from where SPIR-V has it to where the languages want it.
//!
//! After: in GLSL and HLSL, each index into an array of descriptors from which a decorated value derives is
//! wrapped in the language's qualifier. Metal needs none, and WGSL has no such arrays.

use glisten_base::HashSet;
use glisten_caps::formula;
use glisten_grammar::StorageClass;
use glisten_ir::*;

use crate::edit::*;
use crate::shader::Shader;
use crate::support::Legal;

pub fn mark_indices(shader: &mut Shader) -> Legal {
    let Shader {
        module, support, ..
    } = shader;
    let wrapper = support.language.pick([
        Some("nonuniformEXT($0)"),
        Some("NonUniformResourceIndex($0)"),
        None,
        None,
    ]);
    for id in module.live_functions() {
        let marked = marked_handles(module, &module.functions[id]);
        rewrite(module, id, |b, id| {
            let inst = b.func.insts[id].clone();
            if inst.op == Op::CopyObject {
                return Ok(Edit::Replace(inst.value(0)));
            }
            let Some(wrapper) =
                wrapper.filter(|_| inst.op == Op::AccessChain && marked.contains(&id))
            else {
                return Ok(Edit::Keep);
            };
            let (class, mut ty) = b.pointee(inst.value(0));
            let is_resource = matches!(
                class,
                StorageClass::UniformConstant | StorageClass::Uniform | StorageClass::StorageBuffer
            );
            let is_outermost =
                matches!(inst.value(0), Value::Global(_)) || class == StorageClass::UniformConstant;
            for (at, index) in inst
                .values()
                .enumerate()
                .skip(1)
                .take_while(|_| is_resource && is_outermost)
            {
                let TypeKind::Array { element, .. } = b.module.types.kind(ty) else {
                    break;
                };
                ty = element;
                if index.as_const().is_none() {
                    support.require(formula![non_uniform], inst.span, "a non-uniform index")?;
                    let wrapped = spelled(b, FORMULA, b.type_of(index), wrapper, &[index]);
                    b.flag(wrapped, Flags::NON_UNIFORM);
                    b.func.insts[id].args[at] = wrapped.into();
                }
            }
            Ok(Edit::Keep)
        })?;
    }
    Ok(())
}

/// The pointers and handles that are decorated, that have a decorated index, or that one of those derives from.
fn marked_handles(module: &Module, func: &Function) -> HashSet<InstId> {
    let is_marked = |id: InstId| func.insts[id].flags.has(Flags::NON_UNIFORM);
    let seeds = func.live_insts().filter(|&id| {
        is_marked(id)
            || func.insts[id]
                .values()
                .filter_map(Value::as_inst)
                .any(is_marked)
    });
    let mut work: Vec<InstId> = seeds.collect();
    let mut marked = HashSet::default();
    while let Some(id) = work.pop() {
        if module.types.is_handle(func.insts[id].ty) && marked.insert(id) {
            work.extend(func.insts[id].values().filter_map(Value::as_inst));
        }
    }
    marked
}
