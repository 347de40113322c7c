//! Lets all invocations of a mesh shader set its counts, where only the first did.
//!
//! Many shaders test for the first invocation, and Vulkan's drivers allow it. DXC wants the call before each output,
//! and takes the first invocation's operands anyway.
//!
//! After: in HLSL, no such test at the top of the entry point guards `SetMeshOutputsEXT` alone.

use glisten_caps::Stage;
use glisten_grammar::BuiltIn;
use glisten_ir::ops::Effect;
use glisten_ir::*;
use glisten_targets::languages::Language;

use crate::shader::Shader;
use crate::support::Legal;

pub fn hoist_mesh_counts(shader: &mut Shader) -> Legal {
    if shader.language() != Language::Hlsl || shader.support.stage != Stage::Mesh {
        return Ok(());
    }
    let Some(index) = shader.used_built_in(BuiltIn::LocalInvocationIndex) else {
        return Ok(());
    };
    let entry = shader.entry().function;
    let func = &shader.module.functions[entry];
    let body = func.body();
    let mut nodes = Vec::new();
    for &node in &func.regions[body].nodes {
        match node {
            Node::Construct(id) if guards_counts(&shader.module, func, id, index) => {
                nodes.extend(&func.regions[func.constructs[id].arms[0]].nodes);
            }
            _ => nodes.push(node),
        }
    }
    shader.module.functions[entry].regions[body].nodes = nodes;
    Ok(())
}

fn guards_counts(module: &Module, func: &Function, id: ConstructId, index: GlobalId) -> bool {
    let construct = &func.constructs[id];
    let ConstructKind::If(Value::Inst(test)) = construct.kind else {
        return false;
    };
    let test = &func.insts[test];
    let is_index = |value| matches!(value, Value::Inst(load) if func.insts[load].op == Op::Load && func.insts[load].value(0) == Value::Global(index));
    let is_for_first = test.op == Op::IEqual
        && test.values().any(is_index)
        && test.values().any(|value| module.as_u32(value) == Some(0));
    let [then, otherwise] = [0, 1].map(|arm| &func.regions[construct.arms[arm]]);
    let is_plain = otherwise.nodes.is_empty()
        && construct.results.is_empty()
        && [then, otherwise]
            .iter()
            .all(|arm| arm.exit.target == Target::After(id));
    let op_of = |node: &Node| match *node {
        Node::Inst(inst) => Some(func.insts[inst].op),
        Node::Construct(_) => None,
    };
    let is_harmless = |op| op == Op::Load || ops::row(op).effect == Effect::Pure;
    let only_sets = then.nodes.split_last().is_some_and(|(last, before)| {
        op_of(last) == Some(Op::SetMeshOutputsEXT)
            && before
                .iter()
                .all(|node| op_of(node).is_some_and(is_harmless))
    });
    is_for_first && is_plain && only_sets
}
