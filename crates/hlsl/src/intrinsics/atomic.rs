//! Atomic operations and barriers.

use glisten_grammar::{MemorySemantics, Scope, StorageClass};

use super::Class::*;
use super::*;
use crate::check::Form;

const GROUP: u32 = MemorySemantics::WorkgroupMemory.0;
const DEVICE: u32 = MemorySemantics::UniformMemory.0 | MemorySemantics::ImageMemory.0;

pub(super) static TABLE: &[Intrinsic] = &[
    whole("GroupMemoryBarrier", "", Any, |c, call| {
        barrier(c, call, GROUP, false)
    }),
    whole("GroupMemoryBarrierWithGroupSync", "", Any, |c, call| {
        barrier(c, call, GROUP, true)
    }),
    whole("DeviceMemoryBarrier", "", Any, |c, call| {
        barrier(c, call, DEVICE, false)
    }),
    whole("DeviceMemoryBarrierWithGroupSync", "", Any, |c, call| {
        barrier(c, call, DEVICE, true)
    }),
    whole("AllMemoryBarrier", "", Any, |c, call| {
        barrier(c, call, GROUP | DEVICE, false)
    }),
    whole("AllMemoryBarrierWithGroupSync", "", Any, |c, call| {
        barrier(c, call, GROUP | DEVICE, true)
    }),
    whole("InterlockedAdd", "&*?&", Any, interlocked),
    whole("InterlockedAnd", "&*?&", Any, interlocked),
    whole("InterlockedOr", "&*?&", Any, interlocked),
    whole("InterlockedXor", "&*?&", Any, interlocked),
    whole("InterlockedMin", "&*?&", Any, interlocked),
    whole("InterlockedMax", "&*?&", Any, interlocked),
    whole("InterlockedExchange", "&*&", Any, interlocked),
    whole("InterlockedCompareStore", "&**", Any, interlocked),
    whole("InterlockedCompareExchange", "&**&", Any, interlocked),
    missing("InterlockedCompareStoreFloatBitwise"),
    missing("InterlockedCompareExchangeFloatBitwise"),
];

/// The op for floats, for signed and for unsigned integers, by what follows `Interlocked`.
pub(super) fn atomic_ops(operation: &str) -> Option<[Op; 3]> {
    let integer = |op| [Op::Nop, op, op];
    Some(match operation {
        "Add" => [Op::AtomicFAddEXT, Op::AtomicIAdd, Op::AtomicIAdd],
        "And" => integer(Op::AtomicAnd),
        "Or" => integer(Op::AtomicOr),
        "Xor" => integer(Op::AtomicXor),
        "Min" => [Op::AtomicFMinEXT, Op::AtomicSMin, Op::AtomicUMin],
        "Max" => [Op::AtomicFMaxEXT, Op::AtomicSMax, Op::AtomicUMax],
        "Exchange" => [Op::AtomicExchange; 3],
        "CompareStore" | "CompareExchange" => integer(Op::AtomicCompareExchange),
        _ => return None,
    })
}

fn barrier(c: &mut Checker, call: &Call, memory: u32, waits: bool) -> Checked<Term> {
    c.barrier(memory, waits);
    call.void()
}

impl Checker<'_> {
    pub fn barrier(&mut self, memory: u32, waits: bool) {
        let scope = self.uint(if memory == GROUP {
            Scope::Workgroup.0
        } else {
            Scope::Device.0
        });
        let semantics = self.uint(memory | MemorySemantics::AcquireRelease.0);
        if waits {
            let group = self.uint(Scope::Workgroup.0);
            self.effect(Op::ControlBarrier, &[group, scope, semantics]);
        } else {
            self.effect(Op::MemoryBarrier, &[scope, semantics]);
        }
    }

    pub(super) fn atomic_scope(&mut self, pointer: Value) -> Value {
        self.uint(if self.b.pointee(pointer).0 == StorageClass::Workgroup {
            Scope::Workgroup.0
        } else {
            Scope::Device.0
        })
    }

    /// An atomic op that orders nothing else. The operands are in HLSL's order: any comparand first.
    pub(super) fn atomic(&mut self, op: Op, pointer: Value, operands: &[Value]) -> Value {
        let ty = self.b.pointee(pointer).1;
        let scope = self.atomic_scope(pointer);
        let relaxed = self.uint(0);
        match *operands {
            [comparand, value] => self.b.op(
                op,
                ty,
                &[pointer, scope, relaxed, relaxed, value, comparand],
            ),
            _ => self.b.op(op, ty, &[pointer, scope, relaxed, operands[0]]),
        }
    }
}

fn interlocked(c: &mut Checker, call: &Call) -> Checked<Term> {
    let (place, rest) = call
        .given
        .terms
        .split_first()
        .expect("the pattern has a place");
    let ops = call
        .given
        .name
        .strip_prefix("Interlocked")
        .and_then(atomic_ops)
        .expect("the table has only such names");
    let Some(ty) = c
        .types
        .numeric(place.ty)
        .filter(|ty| ty.count() == 1 && ty.base.bits() >= 32 && ty.base != Base::Bool)
    else {
        return c.no_overload(call.given);
    };
    let op = op_for(ops, ty.base);
    if op == Op::Nop || (ty.base.is_float() && op != Op::AtomicExchange && !c.is_slang()) {
        return c.no_overload(call.given);
    }
    c.require_writable(place)?;
    let (inputs, original) = rest.split_at(if op == Op::AtomicCompareExchange {
        2
    } else {
        1
    });
    let operands = inputs
        .iter()
        .map(|term| c.implicit(term, ty))
        .collect::<Checked<Vec<Value>>>()?;
    let is_own = |pointer| {
        matches!(
            c.b.pointee(pointer).0,
            StorageClass::Function | StorageClass::Private | StorageClass::Output
        )
    };
    let pointer = match &place.form {
        &Form::Pointer(pointer) if !is_own(pointer) => pointer,
        // A parameter refers to shared memory only once a caller passes some.
        &Form::Pointer(pointer) if c.reach == crate::check::Reach::Unreached => pointer,
        Form::Texel(texel) => c.texel_pointer(texel, ty)?,
        _ => {
            let message = "an atomic operation needs a scalar in a buffer or in `groupshared` memory, or a texel that is a scalar";
            return c.fail(Code::Argument, place.span, message);
        }
    };
    let old = c.atomic(op, pointer, &operands);
    if let [original] = original {
        c.put(original, ty, old)?;
    }
    call.void()
}
