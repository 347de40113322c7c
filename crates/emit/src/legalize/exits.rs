//! Leaves only the exits that `break`, `continue` and `return` can take.
//!
//! After: no exit crosses a loop, switch or block other than its target, except that `continue` may cross a
//! switch. A function's body ends in a return. So does a `discard` in a loop, outside GLSL: there the
//! invocation goes on as a helper, and might never leave the loop.

use glisten_ir::passes::{Exits, for_each_function, narrow_exits_to};
use glisten_ir::targets::languages::Language;
use glisten_ir::*;

use crate::shader::Shader;
use crate::support::Legal;

pub fn legalize_exits(shader: &mut Shader) -> Legal {
    let goes_on = shader.language() != Language::Glsl;
    for_each_function(&mut shader.module, |module, func| {
        narrow_exits_to(module, func, Exits::C);
        let mut in_loop = func.regions.table(false);
        for region in func.live_regions() {
            for construct in func.constructs_in(region).map(|id| &func.constructs[id]) {
                let inside = in_loop[region] || matches!(construct.kind, ConstructKind::Loop);
                construct.arms.iter().for_each(|&arm| in_loop[arm] = inside);
            }
            let discards = matches!(func.regions[region].nodes.last(), Some(&Node::Inst(last)) if ops::row(func.insts[last].op).effect == ops::Effect::Ends);
            if func.regions[region].exit.target == Target::Unreachable
                && (region == func.body() || goes_on && discards && in_loop[region])
            {
                let args = (func.result != Type::VOID)
                    .then(|| module.undef(func.result).into())
                    .into_iter()
                    .collect();
                func.regions[region].exit = Exit { target: Target::Return, args };
            }
        }
    });
    Ok(())
}
