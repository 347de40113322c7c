//! The passes of `-O`, in order.
//!
//! Before: valid IR. After: the same behaviour with less code, and exits that SPIR-V can express.

use glisten_base::SideTable;

use super::inline::take_inlined;
use super::*;
use crate::*;

/// Small, since a driver inlines what is left, and a call is shorter than a copy.
const INLINE_BUDGET: usize = 48;

pub fn optimize(module: &mut Module, runner: &Runner) {
    let mut is_simple = module.functions.table(false);
    if module.functions.len() > 1 {
        runner.run("promote", module, |module| {
            for_each_function(module, promote)
        });
        runner.run("inline", module, |module| {
            inline_small(module, &mut is_simple)
        });
    }
    runner.run("localize", module, localize);
    let mut bodies = module.live_functions();
    bodies.retain(|&id| !module.functions[id].regions.is_empty());
    runner.run("promote", module, |module| {
        for &id in &bodies {
            // Inlining has simplified the function. Only a variable that it freed is worth another round.
            let locals = module.functions[id].locals.len();
            module.with_function(id, promote);
            is_simple[id] &= module.functions[id].locals.len() == locals;
        }
    });
    runner.run("simplify", module, |module| {
        for &id in bodies.iter().filter(|&&id| !is_simple[id]) {
            let policy = Policy {
                inlined: &SideTable::new(None),
                unroll_budget: 0,
            };
            module.with_function(id, |module, func| *func = simplify(module, func, policy));
        }
    });
    runner.run("remove_dead_code", module, |module| {
        for &id in &bodies {
            remove_dead_code(&mut module.functions[id]);
        }
    });
    runner.run("narrow_exits", module, |module| {
        for &id in &bodies {
            module.with_function(id, narrow_exits);
        }
    });
}

/// A function that takes in a callee is simplified on the way.
fn inline_small(module: &mut Module, is_simple: &mut SideTable<FuncId, bool>) {
    let inlined = take_inlined(module, INLINE_BUDGET, choice).expect("nothing has to be inlined");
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

/// SPIR-V lets no continuing part end the invocation, and a caller may be in one. The function that an entry point
/// merely wraps is in none.
fn choice(module: &Module, func: &Function) -> Inlining {
    let ends = func
        .insts
        .values()
        .any(|inst| ops::row(inst.op).effect == ops::Effect::Ends);
    if ends && !is_only_wrapped(module, func) {
        Inlining::Never
    } else {
        Inlining::IfSmall
    }
}

/// Whether the one call in the module's one entry point is of `func`, and is in no construct.
fn is_only_wrapped(module: &Module, func: &Function) -> bool {
    let [entry] = &module.entry_points[..] else {
        return false;
    };
    let wrapper = &module.functions[entry.function];
    let mut callees = wrapper.insts_naming_functions().filter_map(Inst::callee);
    wrapper.constructs.is_empty()
        && callees
            .next()
            .is_some_and(|id| std::ptr::eq(&module.functions[id], func))
        && callees.next().is_none()
}
