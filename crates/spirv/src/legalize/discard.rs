//! `discard` ends the invocation before SPIR-V 1.6. From then on it demotes it, as it does in glslang.

use glisten_ir::*;

use super::Forms;

pub(super) fn replace(func: &mut Function, forms: Forms) {
    let op = match forms {
        Forms { version: ..6, .. } => Op::Kill,
        Forms {
            discard_terminates: true,
            ..
        } => Op::TerminateInvocation,
        _ => Op::DemoteToHelperInvocation,
    };
    for inst in func.insts.values_mut() {
        if inst.op == ops::DISCARD {
            inst.op = op;
        }
    }
    if op != Op::DemoteToHelperInvocation {
        passes::remove_unreachable_code(func);
    }
}
