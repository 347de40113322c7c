//! Atomics and barriers: GLSL 4.60 sections 8.11, 8.16 and 8.17.

use glisten_caps::{GlslExtension::*, Stages};
use glisten_grammar::{MemorySemantics as Semantics, Scope};
use glisten_ir::Op;

use super::*;
use crate::builtins::signature::{Arg, Arg::*, Form, Mode, Pattern, patterns::*};
use crate::dialect::Gate;

const BUFFERS: &Gate = &Gate::since(430, 310).or(&[ARB_shader_storage_buffer_object, ARB_compute_shader]);
const WORKGROUP: &Gate = &Gate::since(430, 310).or(&[ARB_compute_shader]).in_stages(Stages::WORKGROUP);
const LONG: &Gate = &Gate::extension(&[EXT_shader_atomic_int64, NV_shader_atomic_int64]);
const FLOAT_ADD: &Gate = &Gate::extension(&[EXT_shader_atomic_float]);
const SUBGROUP: &Gate = &Gate::extension(&[KHR_shader_subgroup_basic]);
const MEMORY: Pattern = S.mode(Mode::Memory);
const DEVICE: Arg = Const(Scope::Device.0);
const RELAXED: Arg = Const(0);

const BUFFER: Arg = Const(Semantics::AcquireRelease.0 | Semantics::UniformMemory.0);
const SHARED: Arg = Const(Semantics::AcquireRelease.0 | Semantics::WorkgroupMemory.0);
const IMAGE: Arg = Const(Semantics::AcquireRelease.0 | Semantics::ImageMemory.0);
const EVERYTHING: Arg = Const(
    Semantics::AcquireRelease.0
        | Semantics::UniformMemory.0
        | Semantics::WorkgroupMemory.0
        | Semantics::ImageMemory.0,
);

const fn atomic(name: &'static str, [signed, unsigned]: [Op; 2]) -> Builtin {
    let row = Builtin::new(name, S, &[MEMORY, S], Scalars::of(&[I32, U32])).ops([
        Op::Nop,
        signed,
        unsigned,
        Op::Nop,
    ]);
    row.operands(&[Given(0), DEVICE, RELAXED, Given(1)]).gate(BUFFERS)
}

const fn long(row: Builtin) -> Builtin {
    Builtin { scalars: Scalars::of(&[I64, U64]), ..row }.gate(LONG)
}

const fn float(row: Builtin, op: Op) -> Builtin {
    Builtin { scalars: Scalars::of(&[F32, F64]), ..row }.op(op).gate(FLOAT_ADD)
}

const fn barrier(name: &'static str, operands: &'static [Arg], gate: &'static Gate) -> Builtin {
    let op = if operands.len() == 3 { Op::ControlBarrier } else { Op::MemoryBarrier };
    Builtin::new(name, VOID, &[], NONE).op(op).operands(operands).gate(gate)
}

const ADD: Builtin = atomic("atomicAdd", [Op::AtomicIAdd; 2]);
const MIN: Builtin = atomic("atomicMin", [Op::AtomicSMin, Op::AtomicUMin]);
const MAX: Builtin = atomic("atomicMax", [Op::AtomicSMax, Op::AtomicUMax]);
const AND: Builtin = atomic("atomicAnd", [Op::AtomicAnd; 2]);
const OR: Builtin = atomic("atomicOr", [Op::AtomicOr; 2]);
const XOR: Builtin = atomic("atomicXor", [Op::AtomicXor; 2]);
const EXCHANGE: Builtin = atomic("atomicExchange", [Op::AtomicExchange; 2]);
const SWAP: Builtin = Builtin {
    params: &[MEMORY, S, S],
    form: Form::Operands(&[Given(0), DEVICE, RELAXED, RELAXED, Given(2), Given(1)]),
    ..atomic("atomicCompSwap", [Op::AtomicCompareExchange; 2])
};

#[rustfmt::skip]
pub(super) const ROWS: &[Builtin] = &[
    ADD, long(ADD), float(ADD, Op::AtomicFAddEXT),
    MIN, long(MIN),
    MAX, long(MAX),
    AND, long(AND),
    OR, long(OR),
    XOR, long(XOR),
    EXCHANGE, long(EXCHANGE), float(EXCHANGE, Op::AtomicExchange),
    SWAP, long(SWAP),
    barrier("barrier", &[Const(Scope::Workgroup.0), Const(Scope::Workgroup.0), SHARED], WORKGROUP),
    barrier("memoryBarrier", &[DEVICE, EVERYTHING], &Gate::since(420, 310).or(&[ARB_shader_image_load_store])),
    barrier("memoryBarrierBuffer", &[DEVICE, BUFFER], BUFFERS),
    barrier("memoryBarrierImage", &[DEVICE, IMAGE], BUFFERS),
    barrier("memoryBarrierShared", &[DEVICE, SHARED], WORKGROUP),
    barrier("groupMemoryBarrier", &[Const(Scope::Workgroup.0), EVERYTHING], WORKGROUP),
    barrier("subgroupBarrier", &[Const(Scope::Subgroup.0), Const(Scope::Subgroup.0), EVERYTHING], SUBGROUP),
    barrier("subgroupMemoryBarrier", &[Const(Scope::Subgroup.0), EVERYTHING], SUBGROUP),
    barrier("subgroupMemoryBarrierBuffer", &[Const(Scope::Subgroup.0), BUFFER], SUBGROUP),
    barrier("subgroupMemoryBarrierImage", &[Const(Scope::Subgroup.0), IMAGE], SUBGROUP),
    barrier("subgroupMemoryBarrierShared", &[Const(Scope::Subgroup.0), SHARED], &const { SUBGROUP.in_stages(Stages::WORKGROUP) }),
];
