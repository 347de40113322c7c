//! Gathers a mesh shader's outputs in shared memory, if HLSL could not write them where they stand.
//!
//! DXC wants one `SetMeshOutputCounts`, which every path to an output passes, and lets no output be read.
//!
//! After: in HLSL that holds. The entry point may be a new one, which calls the shader and then hands on its outputs.

use glisten_base::HashMap;
use glisten_caps::Stage;
use glisten_grammar::{BuiltIn, MemorySemantics, Scope, StorageClass};
use glisten_ir::*;
use glisten_targets::languages::Language;

use super::inlining::inline_where_needed;
use super::interface::{Rate, invocations_for};
use crate::edit::*;
use crate::shader::Shader;
use crate::support::Legal;

const COUNTS: Type = Type::vector(Scalar::U32, 2);

/// An output, and the array that stands for it until the end.
struct Gathered {
    output: GlobalId,
    copy: GlobalId,
    /// Which of the counts it has.
    axis: u32,
}

pub fn gather_mesh_outputs(shader: &mut Shader) -> Legal {
    if shader.language() != Language::Hlsl
        || shader.support.stage != Stage::Mesh
        || is_plain(shader)
    {
        return Ok(());
    }
    let mut gathered = Vec::new();
    for output in shader.used_globals() {
        if shader.module.globals[output].class == StorageClass::Output {
            gathered.push(Gathered {
                axis: is_of_primitives(shader, output).into(),
                copy: declare_copy(&mut shader.module, output),
                output,
            });
        }
    }
    let workgroup_size = shader.entry().workgroup_size;
    let module = &mut shader.module;
    let own = add_global(module, "own_counts", StorageClass::Private, COUNTS);
    module.globals[own].initializer = Some(module.zero(COUNTS));
    let agreed = add_global(module, "mesh_counts", StorageClass::Workgroup, COUNTS);
    redirect(module, &gathered, own)?;
    wrap_entry_point(module, "make_mesh", |b, body| {
        b.inst(Op::FunctionCall, Type::VOID, smallvec![Operand::Func(body)]);
        let invocation = b.built_in_uint(BuiltIn::LocalInvocationIndex);
        let counts = agree(b, invocation, own, agreed);
        let each = [0, 1].map(|axis| b.extract(counts, axis));
        b.op(Op::SetMeshOutputsEXT, Type::VOID, &each);
        let invocations = invocations_for(b, workgroup_size);
        for array in &gathered {
            let steps = [invocation, each[array.axis as usize], invocations];
            count_by(b, steps, |b, index| hand_on(b, array, index));
        }
    });
    // Only the entry point has the inputs.
    inline_where_needed(shader)
}

fn is_of_primitives(shader: &Shader, output: GlobalId) -> bool {
    let indices = BuiltIn::PrimitivePointIndicesEXT..=BuiltIn::PrimitiveTriangleIndicesEXT;
    let built_in = built_in(&shader.module.globals[output].decorations);
    built_in.is_some_and(|it| indices.contains(&it)) || Rate::of(shader, output) == Rate::Primitive
}

fn is_plain(shader: &Shader) -> bool {
    let module = &shader.module;
    let mut calls = 0;
    for (func, inst) in live_instructions(module) {
        calls += usize::from(inst.op == Op::SetMeshOutputsEXT);
        let pointer = || module.types.as_pointer(module.type_of(func, inst.value(0)));
        if inst.op == Op::Load && matches!(pointer(), Some((StorageClass::Output, _))) {
            return false;
        }
    }
    let main = &module.functions[shader.entry().function];
    let is_call =
        |node: &Node| matches!(*node, Node::Inst(id) if main.insts[id].op == Op::SetMeshOutputsEXT);
    calls == 0 || calls == 1 && main.regions[main.body()].nodes.iter().any(is_call)
}

fn declare_copy(module: &mut Module, output: GlobalId) -> GlobalId {
    let name = format!("{}_copy", module.global_name(output));
    let mut ty = module.global_type(output);
    if let Some(block) = module.types.as_struct(module.element_type(output)) {
        let mut members = block.members.clone();
        for member in &mut members {
            member.decorations = Decorations::default();
        }
        let plain = add_struct(module, "Gathered", members);
        ty = with_element(module, ty, plain);
    }
    add_global(module, &name, StorageClass::Workgroup, ty)
}

fn redirect(module: &mut Module, gathered: &[Gathered], counts: GlobalId) -> Legal {
    let copies: HashMap<_, _> = gathered.iter().map(|it| (it.output, it.copy)).collect();
    rewrite_all(module, |b, id| {
        let inst = b.func.insts[id].clone();
        if inst.op == Op::SetMeshOutputsEXT {
            let each = [0, 1].map(|at| b.cast(inst.value(at), Scalar::U32));
            let both = b.op(Op::CompositeConstruct, COUNTS, &each);
            b.store(Value::Global(counts), both);
            return Ok(Edit::Remove);
        }
        if matches!(inst.op, Op::Load | Op::Store)
            && let (Value::Global(output), indices) = path(&b.func, inst.value(0))
            && let Some(&copy) = copies.get(&output)
        {
            b.func.insts[id].args[0] = b.access(Value::Global(copy), &indices).into();
        }
        Ok(Edit::Keep)
    })
}

/// Waits for all invocations, and gives the counts of the first.
fn agree(b: &mut Builder, invocation: Value, own: GlobalId, agreed: GlobalId) -> Value {
    let zero = b.uint(0);
    let is_first = b.op(Op::IEqual, Type::BOOL, &[invocation, zero]);
    let after = Target::After(b.open(ConstructKind::If(is_first)));
    b.enter(0);
    let counts = b.load(Value::Global(own));
    b.store(Value::Global(agreed), counts);
    b.exit(after, &[]);
    b.enter(1);
    b.exit(after, &[]);
    b.close();
    let semantics = MemorySemantics::AcquireRelease.0 | MemorySemantics::WorkgroupMemory.0;
    let operands = [Scope::Workgroup.0, Scope::Workgroup.0, semantics].map(|word| b.uint(word));
    b.op(Op::ControlBarrier, Type::VOID, &operands);
    b.load(Value::Global(agreed))
}

fn hand_on(b: &mut Builder, array: &Gathered, index: Value) {
    let element = b.module.types.part(b.module.global_type(array.copy), 0);
    let block = element.and_then(|ty| b.module.types.as_struct(ty));
    let paths = match block.map(|block| block.members.len() as u32) {
        Some(count) => (0..count).map(|at| vec![index, b.uint(at)]).collect(),
        None => vec![vec![index]],
    };
    for path in paths {
        let source = b.access(Value::Global(array.copy), &path);
        let value = b.load(source);
        let place = b.access(Value::Global(array.output), &path);
        b.store(place, value);
    }
}
