//! The passes of `-O`, in order.
//!
//! Before: valid IR. After: the same behaviour with less code, and exits that SPIR-V can express.

use glisten_base::SideTable;

use super::*;
use crate::*;

/// Small, since a driver inlines what is left, and a call is shorter than a copy.
const INLINE_BUDGET: usize = 48;

pub fn optimize(module: &mut Module) {
    for_each_function(module, promote);
    inline(module, INLINE_BUDGET, |_, func| {
        // SPIR-V lets no continuing part end the invocation, and a caller may be in one.
        let ends = func.live_insts().any(|inst| ops::row(func.insts[inst].op).effect == ops::Effect::Ends);
        if ends { Inlining::Never } else { Inlining::IfSmall }
    })
    .expect("nothing has to be inlined");
    localize(module);
    for_each_function(module, |module, func| {
        tidy(module, func, 0);
        narrow_exits(module, func);
    });
}

/// Runs a pass on each live function that has a body.
pub fn for_each_function(module: &mut Module, mut pass: impl FnMut(&mut Module, &mut Function)) {
    for id in module.live_functions() {
        if !module.functions[id].regions.is_empty() {
            module.with_function(id, &mut pass);
        }
    }
}

/// Promotes, simplifies and removes dead code.
pub fn tidy(module: &mut Module, func: &mut Function, unroll_budget: usize) {
    promote(module, func);
    *func = simplify(module, func, Policy { inlined: &SideTable::new(None), unroll_budget });
    remove_dead_code(func);
}
