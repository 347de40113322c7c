//! States the order of atomics as fences, since the languages' atomics have none.
//!
//! After: a fence stands before each atomic that releases, and after each that acquires. No atomic loads from memory
//! that cannot be written, where the languages allow none.

use glisten_grammar::{Decoration, MemorySemantics as Semantics};
use glisten_ir::interface::has_throughout;
use glisten_ir::*;

use crate::edit::*;
use crate::shader::Shader;
use crate::support::Legal;

const BOTH: u32 = Semantics::AcquireRelease.0 | Semantics::SequentiallyConsistent.0;
const KINDS: u32 =
    Semantics::UniformMemory.0 | Semantics::WorkgroupMemory.0 | Semantics::ImageMemory.0;

pub fn fence_atomics(shader: &mut Shader) -> Legal {
    rewrite_all(&mut shader.module, |b, id| {
        let inst = b.func.insts[id].clone();
        if !ops::is_atomic(inst.op) {
            return Ok(Edit::Keep);
        }
        let semantics = b.module.as_u32(inst.value(2)).unwrap_or(0);
        let has = |order: Semantics| semantics & KINDS != 0 && semantics & (order.0 | BOTH) != 0;
        let fence = |b: &mut Builder| {
            let ordered = b.uint(semantics & KINDS | Semantics::AcquireRelease.0);
            b.op(Op::MemoryBarrier, Type::VOID, &[inst.value(1), ordered]);
        };
        if has(Semantics::Release) && inst.op != Op::AtomicLoad {
            fence(b);
        }
        let acquires = has(Semantics::Acquire) && inst.op != Op::AtomicStore;
        let is_constant = inst.op == Op::AtomicLoad && is_read_only(b, inst.value(0));
        if !acquires && !is_constant {
            return Ok(Edit::Keep);
        }
        let value = if is_constant {
            b.load(inst.value(0))
        } else {
            Value::Inst(b.push(inst.clone()))
        };
        if acquires {
            fence(b);
        }
        Ok(Edit::Replace(value))
    })
}

fn is_read_only(b: &Builder, pointer: Value) -> bool {
    let is_texel = b.func.defined_by(pointer, Op::ImageTexelPointer).is_some();
    matches!(b.func.root_pointer(pointer), Value::Global(id)
        if !is_texel && has_throughout(b.module, id, Decoration::NonWritable))
}
