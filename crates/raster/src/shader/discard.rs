//! Lets a discarded invocation go on as a helper, so that its neighbours' derivatives stay right.
//!
//! Vulkan leaves derivatives after a discard undefined, but GPUs keep them, and alpha-tested shaders
//! count on it. A loop may end only for invocations that were kept, so the others stop at the next one.

use glisten_base::HashSet;
use glisten_grammar::StorageClass;
use glisten_ir::*;

use super::code::{Exchange, rewrite};
use super::helpers::{takes_derivatives, uses_subgroups};

pub fn keep_derivatives(module: &mut Module, exchange: Exchange, helper: Value) {
    // A subgroup operation would show that the invocation is still there.
    if !takes_derivatives(module) || uses_subgroups(module) {
        return;
    }
    let outside_loops = regions_outside_loops(module);
    let discarded = module.add_global(StorageClass::Private, Type::BOOL);
    module.globals[discarded].initializer = Some(module.bool(false));
    let discarded = Value::Global(discarded);
    let mut changed = false;
    for (id, regions) in &outside_loops {
        let func = &mut module.functions[*id];
        let arms: HashSet<RegionId> = regions
            .iter()
            .flat_map(|&region| discarding_arms(func, region))
            .collect();
        changed |= !arms.is_empty();
        let is_discard = |_: &Module, func: &Function, region, node| {
            arms.contains(&region) && discards(func, node)
        };
        rewrite(module, exchange, &[*id], is_discard, |code, _| {
            code.b().op(Op::DemoteToHelperInvocation, Type::VOID, &[]);
            code.store(discarded, &[], code.load(helper, &[]));
            None
        });
    }
    if !changed {
        return;
    }
    for (id, regions) in &outside_loops {
        let is_loop = |_: &Module, func: &Function, region, node| {
            matches!(node, Node::Construct(id) if matches!(func.constructs[id].kind, ConstructKind::Loop))
                && regions.contains(&region)
        };
        rewrite(module, exchange, &[*id], is_loop, |code, node| {
            code.only_if(code.load(discarded, &[]), Type::VOID, || {
                code.b().op(Op::TerminateInvocation, Type::VOID, &[]);
                code.b().exit(Target::Unreachable, &[]);
                None
            });
            let mut b = code.b();
            if let Some(region) = b.region() {
                b.func.regions[region].nodes.push(node);
            }
            None
        });
    }
}

fn discards(func: &Function, node: Node) -> bool {
    matches!(node, Node::Inst(id) if matches!(func.insts[id].op, Op::Kill | Op::TerminateInvocation))
}

/// Finds the arms that end in a discard among a region's plain `if`s, and has them go on after it.
fn discarding_arms(func: &mut Function, region: RegionId) -> Vec<RegionId> {
    let mut found = Vec::new();
    for id in func.constructs_in(region).collect::<Vec<_>>() {
        let Construct {
            kind: ConstructKind::If(_),
            arms,
            results,
            ..
        } = func.constructs[id].clone()
        else {
            continue;
        };
        let goes_on = results.is_empty()
            && arms
                .iter()
                .any(|&arm| func.regions[arm].exit.target == Target::After(id));
        for arm in arms {
            if goes_on
                && func.regions[arm]
                    .nodes
                    .last()
                    .is_some_and(|&node| discards(func, node))
            {
                func.regions[arm].exit.target = Target::After(id);
                found.push(arm);
            }
        }
    }
    found
}

/// The regions that no loop holds, of each function that no loop calls.
fn regions_outside_loops(module: &Module) -> Vec<(FuncId, HashSet<RegionId>)> {
    let mut looped = module.functions.table(false);
    let mut found = Vec::new();
    for id in module.live_functions().into_iter().rev() {
        let func = &module.functions[id];
        let mut outside = HashSet::default();
        outside.extend((!looped[id]).then(|| func.body()));
        for region in func.live_regions() {
            if outside.contains(&region) {
                let constructs = func
                    .constructs_in(region)
                    .map(|construct| &func.constructs[construct]);
                outside.extend(
                    constructs
                        .filter(|each| !matches!(each.kind, ConstructKind::Loop))
                        .flat_map(|each| &each.arms),
                );
            } else {
                for callee in func
                    .insts_in(region)
                    .filter_map(|inst| func.insts[inst].callee())
                {
                    looped[callee] = true;
                }
            }
        }
        found.push((id, outside));
    }
    found
}
