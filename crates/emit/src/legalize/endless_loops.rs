//! Bounds the loops that can never end, which DXC and WGSL refuse even in code that does not run.
//!
//! After: in HLSL and WGSL, such a loop ends after 2³² turns, which no device would wait for.

use glisten_base::HashSet;
use glisten_grammar::StorageClass;
use glisten_ir::ops::Effect;
use glisten_ir::*;
use glisten_targets::languages::Language;

use crate::edit::*;
use crate::shader::Shader;
use crate::support::Legal;

pub fn bound_endless_loops(shader: &mut Shader) -> Legal {
    if !matches!(shader.language(), Language::Hlsl | Language::Wgsl) {
        return Ok(());
    }
    for function in shader.module.live_functions() {
        build(&mut shader.module, function, |b| {
            for region in b.func.live_regions() {
                for id in b.func.constructs_in(region).collect::<Vec<_>>() {
                    if matches!(b.func.constructs[id].kind, ConstructKind::Loop) && is_stuck(b, id)
                    {
                        count_turns(b, id);
                    }
                }
            }
        });
    }
    Ok(())
}

/// Whether a loop has no exit, or else changes nothing, so that every turn goes as the first did.
fn is_stuck(b: &Builder, id: ConstructId) -> bool {
    let func = &b.func;
    let arms = &func.constructs[id].arms;
    let regions: Vec<RegionId> = arms
        .iter()
        .flat_map(|&arm| func.regions_within(arm))
        .collect();
    let inner: HashSet<Target> = regions
        .iter()
        .flat_map(|&region| {
            let ends = func.constructs_in(region).map(Target::After);
            ends.chain([Target::Enter(region), Target::Unreachable])
        })
        .collect();
    let has_exit = regions
        .iter()
        .any(|&region| !inner.contains(&func.regions[region].exit.target));
    let is_inert = |inst: InstId| {
        let inst = &func.insts[inst];
        match inst.op {
            Op::Load => matches!(
                b.pointee(inst.value(0)).0,
                StorageClass::Function | StorageClass::Private
            ),
            op => ops::row(op).effect == Effect::Pure,
        }
    };
    let mut insts = regions.iter().flat_map(|&region| func.insts_in(region));
    !has_exit || func.regions[arms[0]].params.is_empty() && insts.all(is_inert)
}

fn count_turns(b: &mut Builder, id: ConstructId) {
    let body = b.arm(id, 0);
    let [zero, one, last] = [0, 1, u32::MAX].map(|value| b.uint(value));
    let name = b.module.names.intern("turn");
    let counter = b.local(Type::U32, Some(name));
    b.store(counter, zero);
    insert_built(b, b.func.body(), 0);

    let turn = b.load(counter);
    let next = b.op(Op::IAdd, Type::U32, &[turn, one]);
    b.store(counter, next);
    let is_over = b.op(Op::IEqual, Type::BOOL, &[turn, last]);
    let mut results = Vec::new();
    for result in b.func.constructs[id].results.clone() {
        results.push(b.module.undef(b.func.insts[result].ty).into());
    }
    b.exit_if(is_over, true, Target::After(id), &results);
    insert_built(b, body, 0);
}
