//! Moves `NonUniform` from where SPIR-V has it to where the languages want it.
//!
//! After: in GLSL and HLSL, each index into an array of descriptors from which a decorated value derives is
//! wrapped in the language's qualifier, and each handle on the way from there has the flag. Metal needs no
//! qualifier, and WGSL has no such arrays.

use glisten_base::HashSet;
use glisten_caps::formula;
use glisten_grammar::StorageClass;
use glisten_ir::*;

use crate::edit::*;
use crate::native::Role;
use crate::shader::Shader;
use crate::support::Legal;

pub fn mark_indices(shader: &mut Shader) -> Legal {
    let qualifier = shader.language().pick([
        Some("nonuniformEXT($0)"),
        Some("NonUniformResourceIndex($0)"),
        None,
        None,
    ]);
    for id in shader.module.live_functions() {
        let marked = marked_handles(&shader.module, &shader.module.functions[id]);
        rewrite(&mut shader.module, id, |b, id| {
            let inst = b.func.insts[id].clone();
            if inst.op == Op::CopyObject {
                return Ok(Edit::Replace(inst.value(0)));
            }
            let Some(qualifier) = qualifier else {
                return Ok(Edit::Keep);
            };
            if !marked.contains(&id) {
                return Ok(Edit::Keep);
            }
            b.flag(Value::Inst(id), Flags::NON_UNIFORM);
            for at in 1..=descriptor_index_count(b, &inst) {
                let index = inst.value(at);
                if index.as_const().is_some() {
                    continue;
                }
                let support = &mut shader.support;
                support.require(formula![non_uniform], inst.span, "a non-uniform index")?;
                let ty = b.type_of(index);
                let natives = &mut shader.natives;
                let wrapped = natives.build(b, Role::NonUniformIndex, ty, qualifier, &[index]);
                b.func.insts[id].args[at] = wrapped.into();
            }
            Ok(Edit::Keep)
        })?;
    }
    Ok(())
}

/// How many of the first indices of an access chain choose a descriptor.
fn descriptor_index_count(b: &Builder, chain: &Inst) -> usize {
    if chain.op != Op::AccessChain {
        return 0;
    }
    let base = chain.value(0);
    let (class, mut ty) = b.pointee(base);
    let holds_descriptors = match class {
        StorageClass::UniformConstant => true,
        StorageClass::Uniform | StorageClass::StorageBuffer => matches!(base, Value::Global(_)),
        _ => false,
    };
    let mut count = 0;
    while holds_descriptors && let TypeKind::Array { element, .. } = b.module.types.kind(ty) {
        ty = element;
        count += 1;
    }
    count.min(chain.args.len() - 1)
}

/// The pointers and handles that are decorated, that have a decorated index, or that one of those derives from.
fn marked_handles(module: &Module, func: &Function) -> HashSet<InstId> {
    let is_marked = |id: InstId| func.insts[id].flags.has(Flags::NON_UNIFORM);
    let operands = |id: InstId| func.insts[id].values().filter_map(Value::as_inst);
    let mut work: Vec<InstId> = func
        .live_insts()
        .filter(|&id| is_marked(id) || operands(id).any(is_marked))
        .collect();
    let mut marked = HashSet::default();
    while let Some(id) = work.pop() {
        if module.types.is_handle(func.insts[id].ty) && marked.insert(id) {
            work.extend(operands(id));
        }
    }
    marked
}
