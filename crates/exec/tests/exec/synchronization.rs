//! Subgroups that wait for each other, fences and atomics.

use glisten_ir::ops;

use crate::behaviour::expect;
use crate::*;

#[test]
fn subgroups_share_a_spin_lock() {
    let body = "uint sum = subgroupAdd(1u);
        if (subgroupElect()) {
            while (atomicCompSwap(result[1], 0u, 1u) != 0u) {}
            memoryBarrierBuffer(); result[0] += sum; memoryBarrierBuffer();
            atomicExchange(result[1], 0u);
        }";
    expect(64, "", body, &[0], &[64, 0]);
}

#[test]
fn a_subgroup_waits_for_a_later_one_and_then_meets_it_at_a_barrier() {
    let declarations = "shared uint turn; shared uint order[4];
        void await(uint mine) { while (atomicOr(turn, 0u) != mine) {} }";
    let body = "if (i == 0u) turn = 3u;
        barrier();
        if (subgroupElect()) {
            await(gl_SubgroupID);
            order[gl_SubgroupID] = atomicAdd(given[0], 1u);
            atomicAdd(turn, ~0u);
        }
        barrier();
        if (i < 4u) result[i] = order[i];";
    expect(32, declarations, body, &[0], &[3, 2, 1, 0]);
}

#[test]
fn a_plain_load_can_wait_for_a_flag() {
    let body = "if (i == 15u) given[0] = 7u;
        if (i == 0u) { while (given[0] == 0u) {} result[0] = given[0]; }";
    expect(16, "", body, &[0], &[7]);
}

fn count_in_kernel(body: &str, op: glisten_ir::Op) -> usize {
    let source = format!(
        "{PRELUDE}layout(local_size_x = 64) in; void main() {{ uint i = gl_LocalInvocationIndex; {body} }}"
    );
    let kernel = Kernel::compile(to_ir(&source), &Options::default()).unwrap();
    let module = kernel.ir();
    let main = &module.functions[module.entry_points[0].function];
    let insts = main.live_insts();
    insts.filter(|&inst| main.insts[inst].op == op).count()
}

#[test]
fn a_counted_loop_is_not_taken_for_a_wait() {
    let body = "for (uint k = 0u; k < given[i]; k++) result[i] += k;";
    assert_eq!(count_in_kernel(body, ops::YIELD), 0);
}

#[test]
fn a_memory_barrier_is_a_fence_where_another_thread_can_tell() {
    let fences = |barrier: &str| {
        let body = format!("result[i] = 1u; {barrier}(); result[i + 64u] = given[i];");
        count_in_kernel(&body, ops::FENCE)
    };
    assert_eq!(fences("memoryBarrier"), 1);
    assert_eq!(fences("memoryBarrierBuffer"), 1);
    assert_eq!(fences("memoryBarrierShared"), 0);
    assert_eq!(fences("groupMemoryBarrier"), 0);
}

#[test]
fn an_atomic_takes_its_sign_from_the_op_and_not_from_the_type() {
    let source = format!(
        "{PRELUDE}void main() {{ result[0] = 5u; atomicMin(result[0], given[0]); atomicMax(result[1], given[0]); }}"
    );
    let mut module = to_ir(&source);
    for func in module.functions.values_mut() {
        for inst in func.insts.values_mut() {
            inst.op = match inst.op {
                glisten_ir::Op::AtomicUMin => glisten_ir::Op::AtomicSMin,
                glisten_ir::Op::AtomicUMax => glisten_ir::Op::AtomicSMax,
                other => other,
            };
        }
    }
    for backend in Backend::available() {
        assert_eq!(run(&module, &on(backend), 1, &[u32::MAX], 2), [u32::MAX, 0]);
    }
}
