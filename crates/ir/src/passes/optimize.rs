//! The passes of `-O`, in order.
//!
//! Before: valid IR. After: the same behaviour with less code, and exits that SPIR-V can express.

use glisten_base::SideTable;

use super::inline::take_inlined;
use super::*;
use crate::*;

/// Small, since a driver inlines what is left, and a call is shorter than a copy.
const INLINE_BUDGET: usize = 48;

pub fn optimize(module: &mut Module) {
    let mut is_simple = module.functions.table(false);
    if module.functions.len() > 1 {
        for_each_function(module, promote);
        let inlined =
            take_inlined(module, INLINE_BUDGET, choice).expect("nothing has to be inlined");
        for id in module.functions.ids().filter(|&id| inlined.is_live[id]) {
            module.functions[id]
                .for_each_callee(|callee, _| is_simple[id] |= inlined.bodies[callee].is_some());
            if is_simple[id] {
                let policy = Policy {
                    inlined: &inlined.bodies,
                    unroll_budget: 0,
                };
                module.with_function(id, |module, func| *func = simplify(module, func, policy));
            }
        }
    }
    localize(module);
    for id in module.live_functions() {
        module.with_function(id, |module, func| {
            if func.regions.is_empty() {
                return;
            }
            // Inlining has simplified the function. Only a variable that it freed is worth another round.
            let locals = func.locals.len();
            promote(module, func);
            if !is_simple[id] || func.locals.len() < locals {
                *func = simplify(
                    module,
                    func,
                    Policy {
                        inlined: &SideTable::new(None),
                        unroll_budget: 0,
                    },
                );
            }
            remove_dead_code(func);
            narrow_exits(module, func);
        });
    }
}

/// SPIR-V lets no continuing part end the invocation, and a caller may be in one.
fn choice(_: &Module, func: &Function) -> Inlining {
    let ends = func
        .insts
        .values()
        .any(|inst| ops::row(inst.op).effect == ops::Effect::Ends);
    if ends {
        Inlining::Never
    } else {
        Inlining::IfSmall
    }
}
