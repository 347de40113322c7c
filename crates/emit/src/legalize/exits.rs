//! Leaves only the exits that `break`, `continue` and `return` can take.
//!
//! After: no exit crosses a loop, switch or block other than its target, except that `continue` may cross a
//! switch where FXC need not compile it. A function's body ends in a return, and so does a `discard` that must.

use glisten_caps::formula;
use glisten_ir::passes::{Exits, for_each_function, narrow_exits_to};
use glisten_ir::*;
use glisten_targets::languages::Language;

use crate::shader::Shader;
use crate::support::Legal;

pub fn legalize_exits(shader: &mut Shader) -> Legal {
    let must_return = must_return_after_discard(&shader.module, shader.language());
    let is_for_fxc = shader.language() == Language::Hlsl && !shader.support.has(formula![sm_6_0]);
    let exits = if is_for_fxc {
        Exits::Innermost
    } else {
        Exits::C
    };
    for_each_function(&mut shader.module, |module, func| {
        narrow_exits_to(module, func, exits);
        // WGSL cannot return from a continuing part.
        let mut in_continuing = func.regions.table(false);
        for region in func.live_regions() {
            for construct in func.constructs_in(region).map(|id| &func.constructs[id]) {
                for (index, &arm) in construct.arms.iter().enumerate() {
                    in_continuing[arm] = in_continuing[region]
                        || index == 1 && matches!(construct.kind, ConstructKind::Loop);
                }
            }
            let is_discard = matches!(func.regions[region].nodes.last(), Some(&Node::Inst(last)) if ends(&func.insts[last]));
            let returns =
                region == func.body() || must_return && is_discard && !in_continuing[region];
            if func.regions[region].exit.target == Target::Unreachable && returns {
                let args = (func.result != Type::VOID)
                    .then(|| module.undef(func.result).into())
                    .into_iter()
                    .collect();
                func.regions[region].exit = Exit {
                    target: Target::Return,
                    args,
                };
            }
        }
    });
    Ok(())
}

/// Outside GLSL a discarded invocation goes on as a helper, and might then enter a loop that it never leaves.
pub fn must_return_after_discard(module: &Module, language: Language) -> bool {
    let has_loop = |func: &Function| {
        func.live_regions()
            .into_iter()
            .flat_map(|region| func.constructs_in(region))
            .any(|id| matches!(func.constructs[id].kind, ConstructKind::Loop))
    };
    language != Language::Glsl
        && module
            .live_functions()
            .iter()
            .any(|&id| has_loop(&module.functions[id]))
}

pub fn discards(func: &Function) -> bool {
    func.live_insts().any(|id| ends(&func.insts[id]))
}

fn ends(inst: &Inst) -> bool {
    ops::row(inst.op).effect == ops::Effect::Ends
}
