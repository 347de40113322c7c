//! Inlines calls within a budget, since inlining them all can take exponential space.
//!
//! Before: valid IR. After: each function that is still called has been simplified; the rest are
//! left without a body.

use glisten_base::SideTable;
use glisten_grammar::{Decoration, FunctionControl};

use super::{Policy, simplify};
use crate::*;

/// No function is let grow past this, even by calls that have to be inlined.
pub const MAX_NODES: usize = 1 << 21;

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
    let order = module.live_functions();
    let (mut sites, mut is_root) = (module.functions.table(0usize), module.functions.table(false));
    module.entry_points.iter().for_each(|entry| is_root[entry.function] = true);
    for func in order.iter().map(|&id| &module.functions[id]) {
        for inst in func.live_insts().map(|id| &func.insts[id]) {
            for arg in &inst.args {
                if let Operand::Func(callee) = *arg {
                    sites[callee] += 1;
                    is_root[callee] |= inst.op != Op::FunctionCall;
                }
            }
        }
    }
    let mut inlined: SideTable<FuncId, Option<Function>> = module.functions.table(None);
    let (mut sizes, mut choices) = (module.functions.table(0usize), module.functions.table(Inlining::Never));
    for &id in &order {
        let func = &module.functions[id];
        let mut choice = choose(module, func);
        let mut size: usize =
            func.live_regions().iter().map(|&region| func.regions[region].nodes.len() + 1).sum();
        func.for_each_callee(|callee, _| {
            size = size.saturating_add(if inlined[callee].is_some() { sizes[callee] } else { 0 });
            if choices[callee] == Inlining::Always {
                choice = Inlining::Always;
            }
        });
        if size > MAX_NODES && choice == Inlining::Always {
            return Err(id);
        }
        let small = size.saturating_mul(sites[id].saturating_sub(1)) <= budget
            && func.control.0 & FunctionControl::DontInline.0 == 0;
        let is_linked = func.decorations.has(Decoration::LinkageAttributes);
        (sizes[id], choices[id]) = (size, choice);
        if !is_root[id]
            && !is_linked
            && (choice == Inlining::Always || (choice == Inlining::IfSmall && small))
        {
            inlined[id] = Some(std::mem::take(&mut module.functions[id]));
        }
    }
    for id in order.into_iter().filter(|&id| inlined[id].is_none() && sizes[id] > 0) {
        module.with_function(id, |module, func| {
            *func = simplify(module, func, Policy { inlined: &inlined, unroll_budget: 0 })
        });
    }
    Ok(())
}
