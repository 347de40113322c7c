//! Atomics and barriers.

use glisten_grammar::{MemorySemantics as Bits, Scope, StorageClass};

use super::*;

pub fn atomic(this: &mut Lowering, call: &Call) -> Option<Value> {
    let value = atomic_at(this, call, call.values[0], &call.values[1..], call.op);
    // Unlike the others, a counter's decrement yields the new value.
    Some(if call.op == Op::AtomicIDecrement {
        let one = this.u32(1);
        this.b.op(Op::ISub, call.result, &[value, one])
    } else {
        value
    })
}

pub fn image_atomic(this: &mut Lowering, call: &Call) -> Option<Value> {
    let image = call.types[0].image()?;
    let (sample, rest) = if image.multisampled {
        (call.values[2], 3)
    } else {
        (this.u32(0), 2)
    };
    let texel = if call.result == Type::VOID {
        Type::scalar(image.texel)
    } else {
        call.result
    };
    let ty = this.b.module.types.pointer(StorageClass::Image, texel);
    let pointer = this.b.op(
        Op::ImageTexelPointer,
        ty,
        &[call.values[0], call.values[1], sample],
    );
    Some(atomic_at(
        this,
        call,
        pointer,
        &call.values[rest..],
        call.row.op_on(image.texel),
    ))
}

/// `rest` is the data, then optionally a scope and pairs of semantics.
fn atomic_at(this: &mut Lowering, call: &Call, pointer: Value, rest: &[Value], op: Op) -> Value {
    let swaps = usize::from(op == Op::AtomicCompareExchange);
    let has_data = !matches!(
        op,
        Op::AtomicLoad | Op::AtomicIIncrement | Op::AtomicIDecrement
    );
    let (data, given) = rest.split_at(usize::from(has_data) + swaps);
    let volatile = this.coherence(call.args[0]).is_volatile;
    let base = this.u32(if volatile { Bits::Volatile.0 } else { 0 });
    let mut args = vec![
        pointer,
        given
            .first()
            .copied()
            .unwrap_or_else(|| this.device_scope()),
    ];
    for index in 0..=swaps {
        let semantics = given
            .get(1 + 2 * index..3 + 2 * index)
            .map_or(base, |pair| this.semantics(pair[0], pair[1]));
        args.push(if volatile {
            this.semantics(semantics, base)
        } else {
            semantics
        });
    }
    args.extend(data.iter().rev());
    this.b.op(op, call.result, &args)
}

/// In the GLSL memory model, this barrier orders a patch's outputs without saying so.
pub fn patch_barrier(this: &mut Lowering, call: &Call) -> Option<Value> {
    let (scope, semantics) = if this.has_vulkan_model() {
        (
            Scope::Workgroup,
            Bits::AcquireRelease.0 | Bits::OutputMemory.0,
        )
    } else {
        (Scope::Invocation, 0)
    };
    let args = [Scope::Workgroup.0, scope.0, semantics].map(|word| this.u32(word));
    Some(this.b.op(call.op, Type::VOID, &args))
}

/// Vulkan has counters only as buffers.
pub fn counter_barrier(this: &mut Lowering, call: &Call) -> Option<Value> {
    let storage = if this.program.dialect.is_vulkan() {
        Bits::UniformMemory
    } else {
        Bits::AtomicCounterMemory
    };
    let args = [
        this.device_scope(),
        this.u32(Bits::AcquireRelease.0 | storage.0),
    ];
    Some(this.b.op(call.op, Type::VOID, &args))
}
