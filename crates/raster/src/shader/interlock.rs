//! The critical section of a fragment shader. One thread draws all of a tile in order, so it is enough that no two
//! fragments of a pixel share a workgroup. The instructions then have nothing left to do.

use glisten_grammar::{MemorySemantics, Scope, StorageClass};
use glisten_ir::*;

use super::Shader;
use super::code::{Exchange, has_inst, rewrite_insts};

fn is_interlock(op: Op) -> bool {
    op == Op::BeginInvocationInterlockEXT || op == Op::EndInvocationInterlockEXT
}

/// Says whether the shader has such a section.
pub fn remove(shader: &mut Shader, exchange: Exchange) -> bool {
    let module = &mut shader.module;
    if !has_inst(module, |_, inst| is_interlock(inst.op)) {
        return false;
    }
    // The sanitizer knows that a lock orders accesses, so it is shown one.
    let lock = Value::Global(module.add_global(StorageClass::Workgroup, Type::U32));
    let chosen = |_: &Module, _: &Function, inst: &Inst| is_interlock(inst.op);
    rewrite_insts(module, exchange, chosen, |code, _| {
        if shader.options.sanitize {
            let [scope, semantics, value] = [Scope::Device.0, MemorySemantics::AcquireRelease.0, 0]
                .map(|number| code.index(number as usize).part.value);
            code.b().op(
                Op::AtomicExchange,
                Type::U32,
                &[lock, scope, semantics, value],
            );
        }
        None
    });
    true
}
