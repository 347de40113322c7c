//! Inlines calls within a budget, since inlining them all can take exponential space.
//!
//! Before: valid IR. After: each function that is still called has been simplified; the rest are
//! left without a body.

use glisten_base::SideTable;
use glisten_grammar::{Decoration, FunctionControl};

use super::{Policy, simplify};
use crate::*;

/// No function is let grow past this, even by calls that have to be inlined.
pub const MAX_NODES: usize = glisten_base::limits::INLINED_INSTRUCTIONS.most as usize;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Inlining {
    Never,
    IfSmall,
    /// Also applies to every function that calls it.
    Always,
}

/// `budget` bounds the nodes that the extra copies of one function may add. Fails if what must be
/// inlined passes [`MAX_NODES`].
pub fn inline(
    module: &mut Module,
    budget: usize,
    choose: impl Fn(&Module, &Function) -> Inlining,
) -> Result<(), FuncId> {
    let inlined = take_inlined(module, budget, choose)?;
    for id in module.functions.ids() {
        if inlined.is_live[id]
            && inlined.bodies[id].is_none()
            && !module.functions[id].regions.is_empty()
        {
            module.with_function(id, |module, func| {
                *func = simplify(
                    module,
                    func,
                    Policy {
                        inlined: &inlined.bodies,
                        unroll_budget: 0,
                    },
                )
            });
        }
    }
    Ok(())
}

pub(super) struct Inlined {
    pub bodies: SideTable<FuncId, Option<Function>>,
    pub is_live: SideTable<FuncId, bool>,
}

/// Takes the functions that are to be inlined out of the module.
pub(super) fn take_inlined(
    module: &mut Module,
    budget: usize,
    choose: impl Fn(&Module, &Function) -> Inlining,
) -> Result<Inlined, FuncId> {
    let order = module.live_functions();
    let mut sites = module.functions.table(0usize);
    let mut is_root = module.functions.table(false);
    for entry in &module.entry_points {
        is_root[entry.function] = true;
    }
    for func in order.iter().map(|&id| &module.functions[id]) {
        for inst in func.insts_naming_functions() {
            for arg in &inst.args {
                if let Operand::Func(callee) = *arg {
                    sites[callee] += 1;
                    is_root[callee] |= inst.op != Op::FunctionCall;
                }
            }
        }
    }
    let mut inlined: SideTable<FuncId, Option<Function>> = module.functions.table(None);
    let mut sizes = module.functions.table(0usize);
    let mut choices = module.functions.table(Inlining::Never);
    for &id in &order {
        let func = &module.functions[id];
        let mut choice = choose(module, func);
        let mut size: usize = func
            .live_regions()
            .iter()
            .map(|&region| func.regions[region].nodes.len() + 1)
            .sum();
        func.for_each_callee(|callee, _| {
            size = size.saturating_add(if inlined[callee].is_some() {
                sizes[callee]
            } else {
                0
            });
            if choices[callee] == Inlining::Always {
                choice = Inlining::Always;
            }
        });
        if size > MAX_NODES && choice == Inlining::Always {
            return Err(id);
        }
        let copies = size.saturating_mul(sites[id].saturating_sub(1));
        let small = copies.saturating_sub(sites[id] * passing_cost(module, func)) <= budget
            && func.control.0 & FunctionControl::DontInline.0 == 0;
        let is_linked = func.decorations.has(Decoration::LinkageAttributes);
        sizes[id] = size;
        choices[id] = choice;
        if !is_root[id]
            && !is_linked
            && (choice == Inlining::Always || (choice == Inlining::IfSmall && small))
        {
            inlined[id] = Some(std::mem::take(&mut module.functions[id]));
        }
    }
    let mut is_live = module.functions.table(false);
    for id in order {
        is_live[id] = true;
    }
    Ok(Inlined {
        bodies: inlined,
        is_live,
    })
}

/// The nodes that inlining frees at each call: for a parameter that is a pointer, its variable, a store and a load.
fn passing_cost(module: &Module, func: &Function) -> usize {
    let is_pointer = |&&param: &&InstId| module.types.as_pointer(func.insts[param].ty).is_some();
    3 * func.params().iter().filter(is_pointer).count()
}
