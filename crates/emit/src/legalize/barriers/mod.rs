//! Makes each barrier's control flow uniform in a way that WGSL can see.
//!
//! Vulkan asks only that a whole workgroup does reach a barrier. WGSL wants that proved by a coarse analysis, to
//! which a private or shared variable, or a vector with one varying component, always varies. Where that analysis
//! would fail, three steps help it:
//!
//! 1. Calls are inlined and variables become SSA values, which is often enough and costs nothing at run time.
//! 2. A `continue` leaves a block instead, since WGSL does not count on invocations meeting again after one.
//! 3. Each condition that is left goes through `workgroupUniformLoad`. That gives all invocations the first one's
//!    value, so it is done only where the IR's finer analysis shows that they all have it anyway.
//!
//! After: WGSL accepts each barrier. That includes memory barriers, since all of WGSL's make the workgroup wait.

mod control;
mod proof;

use glisten_base::{HashMap, Span};
use glisten_caps::Stage;
use glisten_grammar::{BuiltIn, Scope, StorageClass};
use glisten_ir::analysis::uniformity::{Fault, divergence};
use glisten_ir::passes::{Exits, Inlining};
use glisten_ir::*;
use glisten_targets::languages::Language;

use crate::edit::*;
use crate::native::{Natives, Role};
use crate::shader::Shader;
use crate::support::{Legal, refuse_with};
use control::Control;
use proof::unproven_conditions;

/// How many nodes the further copies of one function may add.
const INLINING_BUDGET: usize = 2000;

/// For each construct whose condition must be uniform, the place of a barrier that depends on it.
type Conditions = HashMap<(FuncId, ConstructId), Span>;

pub fn prove_uniformity(shader: &mut Shader) -> Legal {
    if shader.language() != Language::Wgsl || shader.support.stage != Stage::Compute {
        return Ok(());
    }
    let module = &mut shader.module;
    fold_fences(module)?;
    if !Control::of(module).has_barriers() {
        return Ok(());
    }
    narrow_exits(module);
    if unproven_conditions(module).is_empty() {
        return Ok(());
    }

    passes::inline(module, INLINING_BUDGET, |_, _| Inlining::IfSmall)
        .expect("nothing is inlined without a limit");
    passes::localize(module);
    passes::for_each_function(module, |module, func| passes::tidy(module, func, 0));
    let control = Control::of(module);
    for id in module.live_functions() {
        for repeat in control.loops_with_barriers(&module.functions[id], id) {
            continue_through_block(&mut module.functions[id], repeat);
        }
    }
    narrow_exits(module);

    let conditions = unproven_conditions(module);
    if conditions.is_empty() {
        return Ok(());
    }
    if let Some(barrier) = divergent_barrier(module, &conditions) {
        return refuse_with(
            barrier,
            "a barrier that only some invocations may reach",
            "in WGSL even a memory barrier makes the whole workgroup wait: move it out of the condition, or \
             replace an early `return` by a condition around the work",
        );
    }
    broadcast(module, &mut shader.natives, &conditions);
    Ok(())
}

/// Without atomics, invocations can meet only at barriers that wait. So those can do the work of all fences.
fn fold_fences(module: &mut Module) -> Legal {
    let mut ordered = 0;
    for (_, inst) in live_instructions(module) {
        if ops::is_atomic(inst.op) {
            return Ok(());
        }
        let semantics = match inst.op {
            Op::MemoryBarrier => module.as_u32(inst.value(1)),
            Op::ControlBarrier => module.as_u32(inst.value(2)).and(Some(0)),
            _ => continue,
        };
        let Some(semantics) = semantics else {
            return Ok(());
        };
        ordered |= semantics;
    }
    rewrite_all(module, |b, id| {
        let inst = &b.func.insts[id];
        if inst.op == Op::MemoryBarrier {
            return Ok(Edit::Remove);
        }
        if inst.op == Op::ControlBarrier
            && let Some(own) = b.module.as_u32(inst.value(2))
        {
            b.func.insts[id].args[2] = b.uint(own | ordered).into();
        }
        Ok(Edit::Keep)
    })
}

/// WGSL judges the flags that stand for far exits, and not those exits.
fn narrow_exits(module: &mut Module) {
    passes::for_each_function(module, |module, func| {
        passes::narrow_exits_to(module, func, Exits::C);
    });
}

/// Moves the end of a loop's body, from its first `continue` on, into a block that each `continue` leaves.
fn continue_through_block(func: &mut Function, repeat: ConstructId) {
    let [body, continuing] = [0, 1].map(|arm| func.constructs[repeat].arms[arm]);
    let onward = Target::Enter(continuing);
    let holds_continue = |node: &Node| {
        let Node::Construct(id) = *node else {
            return false;
        };
        let arms = func.constructs[id].arms.iter();
        arms.flat_map(|&arm| func.regions_within(arm))
            .any(|region| func.regions[region].exit.target == onward)
    };
    let Some(first) = func.regions[body].nodes.iter().position(holds_continue) else {
        return;
    };
    let tail = Region {
        params: Vec::new(),
        nodes: func.regions[body].nodes.split_off(first),
        exit: std::mem::take(&mut func.regions[body].exit),
    };
    let tail = func.regions.push(tail);
    let block = func.constructs.push(Construct {
        kind: ConstructKind::Block,
        arms: smallvec![tail],
        results: Vec::new(),
        control: SmallVec::new(),
        span: Span::NONE,
    });
    for region in func.regions_within(tail) {
        let target = &mut func.regions[region].exit.target;
        if *target == onward {
            *target = Target::After(block);
        }
    }
    let mut args = Values::new();
    for param in func.regions[continuing].params.clone() {
        let result = func.add_param(Target::After(block), func.insts[param].ty, None);
        func.insts[result].name = func.insts[param].name;
        args.push(Value::Inst(result));
    }
    func.regions[body].nodes.push(Node::Construct(block));
    func.regions[body].exit = Exit {
        target: onward,
        args,
    };
}

/// A barrier that depends on a condition which can differ within a workgroup.
///
/// The analysis reports on barriers, so each condition is tried with one in each of its arms.
fn divergent_barrier(module: &Module, conditions: &Conditions) -> Option<Span> {
    let size = module.entry_points[0].workgroup_size?;
    if size.iter().all(|&axis| module.as_u32(axis) == Some(1)) {
        return None;
    }
    let mut probed = module.clone();
    let words = [Scope::Workgroup.0, Scope::Workgroup.0, 0].map(|word| probed.u32(word).into());
    for (&(function, construct), &span) in conditions {
        let func = &mut probed.functions[function];
        for arm in func.constructs[construct].arms.clone() {
            let probe = Inst::new(Op::ControlBarrier, Type::VOID, operands(&words), span);
            let probe = func.insts.push(probe);
            func.regions[arm].nodes.insert(0, Node::Inst(probe));
        }
    }
    let findings = divergence(&probed, &probed.entry_points[0]).findings;
    let barrier = findings.iter().find(|it| it.fault == Fault::Barrier)?;
    Some(barrier.span)
}

/// Replaces each condition by the value that the workgroup's first invocation has for it.
fn broadcast(module: &mut Module, natives: &mut Natives, conditions: &Conditions) {
    let decision = add_global(module, "decision", StorageClass::Workgroup, Type::U32);
    for function in module.live_functions() {
        build(module, function, |b| {
            for region in b.func.live_regions() {
                let mut nodes = Vec::new();
                for node in std::mem::take(&mut b.func.regions[region].nodes) {
                    if let Node::Construct(id) = node
                        && let Some(&span) = conditions.get(&(function, id))
                    {
                        b.span = span;
                        broadcast_selector(b, natives, id, Value::Global(decision));
                        nodes.extend(take_built(b));
                    }
                    nodes.push(node);
                }
                b.func.regions[region].nodes = nodes;
            }
        });
    }
}

fn broadcast_selector(b: &mut Builder, natives: &mut Natives, id: ConstructId, decision: Value) {
    let Some(own) = b.func.constructs[id].kind.selector() else {
        return;
    };
    let scalar = b.shape_of(own).scalar;
    let [zero, one] = [0, 1].map(|value| b.uint(value));
    let index = b.built_in_uint(BuiltIn::LocalInvocationIndex);
    let is_first = b.op(Op::IEqual, Type::BOOL, &[index, zero]);
    let after = Target::After(b.open(ConstructKind::If(is_first)));
    b.enter(0);
    let word = match scalar {
        Scalar::Bool => b.op(Op::Select, Type::U32, &[own, one, zero]),
        _ => b.cast(own, Scalar::U32),
    };
    b.store(decision, word);
    b.exit(after, &[]);
    b.enter(1);
    b.exit(after, &[]);
    b.close();

    let template = "workgroupUniformLoad(&$0)";
    let word = natives.build(b, Role::Action, Type::U32, template, &[decision]);
    let shared = match scalar {
        Scalar::Bool => b.op(Op::INotEqual, Type::BOOL, &[word, zero]),
        _ => b.cast(word, scalar),
    };
    if let Some(selector) = b.func.constructs[id].kind.selector_mut() {
        *selector = shared;
    }
}
