//! Atomics and barriers: GLSL 4.60 sections 8.10, 8.11, 8.16 and 8.17, and `GL_KHR_memory_scope_semantics`.

use glisten_grammar::{MemoryModel, MemorySemantics as Bits, Scope};

use super::*;
use crate::tree::signature::Arg::*;

const BUFFERS: &Gate =
    &Gate::since(430, 310).or(&[ARB_shader_storage_buffer_object, ARB_compute_shader]);
const BARRIERS: &Gate =
    &Gate::since(420, 310).or(&[ARB_shader_storage_buffer_object, ARB_compute_shader]);
const WORKGROUP: &Gate = &Gate::since(430, 310)
    .or(&[ARB_compute_shader])
    .in_stages(Stages::WORKGROUP);
const PATCH: &Gate = &Gate::since(150, 310).in_stages(Stages::TessControl);
const SUBGROUP: &Gate = &Gate::extension(&[KHR_shader_subgroup_basic]);
const SCOPES: &Gate = &Gate::extension(&[KHR_memory_scope_semantics]);
const SPLIT: &Gate = &Gate::extension(&[EXT_split_barrier]).in_stages(Stages::WORKGROUP);
const COUNTERS: &Gate = &Gate::since(420, 310).or(&[ARB_shader_atomic_counters]);
const COUNTER_OPS: &Gate = &Gate::extension(&[ARB_shader_atomic_counter_ops]);
const V460: &Gate = &Gate::since(460, NEVER);
const COUNTER: Pattern = handle(Opaque::AtomicCounter);

const IN_WORKGROUP: Arg = Const(Scope::Workgroup.0);
const IN_SUBGROUP: Arg = Const(Scope::Subgroup.0);
const BUFFER: Arg = Const(Bits::AcquireRelease.0 | Bits::UniformMemory.0);
const SHARED: Arg = Const(Bits::AcquireRelease.0 | Bits::WorkgroupMemory.0);
const IMAGE: Arg = Const(Bits::AcquireRelease.0 | Bits::ImageMemory.0);
const SCOPED: &[Arg] = &[Given(0), Given(1), Semantics(2)];

/// For floats, signed integers and unsigned integers.
pub(super) type AtomicOps = [Op; 4];

pub(super) mod atomic_ops {
    use super::{AtomicOps, Op};

    const fn on_integers(op: Op) -> AtomicOps {
        [Op::Nop, op, op, Op::Nop]
    }

    pub const ADD: AtomicOps = [Op::AtomicFAddEXT, Op::AtomicIAdd, Op::AtomicIAdd, Op::Nop];
    pub const MIN: AtomicOps = [Op::AtomicFMinEXT, Op::AtomicSMin, Op::AtomicUMin, Op::Nop];
    pub const MAX: AtomicOps = [Op::AtomicFMaxEXT, Op::AtomicSMax, Op::AtomicUMax, Op::Nop];
    pub const AND: AtomicOps = on_integers(Op::AtomicAnd);
    pub const OR: AtomicOps = on_integers(Op::AtomicOr);
    pub const XOR: AtomicOps = on_integers(Op::AtomicXor);
    pub const SWAP: AtomicOps = on_integers(Op::AtomicCompareExchange);
    pub const EXCHANGE: AtomicOps = [Op::AtomicExchange; 4];
    pub const LOAD: AtomicOps = [Op::AtomicLoad; 4];
    pub const STORE: AtomicOps = [Op::AtomicStore; 4];
}

fn atomic(row: &Builtin, site: &mut Site) -> Option<Ty> {
    let shape = site
        .accept(if row.ops[1] == Op::AtomicLoad {
            Mode::ReadMemory
        } else {
            Mode::Memory
        })
        .shape();
    let shape = site.some(shape, "takes a number")?;
    atomic_operands(row, site, shape, false)
}

/// The parameters after the place that an atomic function works on. A type that `is_basic` needs no extension.
pub(super) fn atomic_operands(
    row: &Builtin,
    site: &mut Site,
    shape: Shape,
    is_basic: bool,
) -> Option<Ty> {
    let op = row.op_on(shape.scalar);
    let ty = Ty::Numeric(shape);
    let is_transfer = matches!(op, Op::AtomicLoad | Op::AtomicStore);
    let gate: Option<&Gate> = match (shape.scalar, shape.rows, shape.columns) {
        _ if op == Op::Nop => None,
        (I32 | U32, 1, 1) => Some(&Gate::OPEN),
        _ if is_basic => Some(&Gate::OPEN),
        (I64 | U64, 1, 1) => Some(
            &const {
                Gate::extension(&[
                    EXT_shader_atomic_int64,
                    NV_shader_atomic_int64,
                    KHR_memory_scope_semantics,
                ])
            },
        ),
        (F16, 2 | 4, 1) if !is_transfer => {
            Some(&const { Gate::extension(&[NV_shader_atomic_fp16_vector]) })
        }
        (F32 | F64, 1, 1) if !matches!(op, Op::AtomicFMinEXT | Op::AtomicFMaxEXT) => {
            Some(&const { Gate::extension(&[EXT_shader_atomic_float]) })
        }
        (F16 | F32 | F64, 1, 1) => Some(&const { Gate::extension(&[EXT_shader_atomic_float2]) }),
        _ => None,
    };
    let gate = site.some(gate, "does not apply to this type")?;
    site.require(gate);
    let swaps = usize::from(op == Op::AtomicCompareExchange);
    for _ in 0..usize::from(op != Op::AtomicLoad) + swaps {
        site.param(ty, Mode::In);
    }
    if is_transfer || site.has_more() {
        site.require(SCOPES);
        scope(site);
        for index in 0..=swaps {
            semantics(site, op, index == 1)?;
        }
    }
    Some(if op == Op::AtomicStore { Ty::Void } else { ty })
}

/// Some scopes and semantics exist only in the Vulkan memory model, and so select it.
fn select_vulkan_model(site: &mut Site, is_needed: bool) {
    if is_needed {
        site.program.module.header.memory_model = Some(MemoryModel::Vulkan);
    }
}

fn scope(site: &mut Site) {
    select_vulkan_model(
        site,
        site.known(site.params.len())
            .is_some_and(|scope| scope.bits == Scope::QueueFamily.0.into()),
    );
    site.param(Ty::INT, Mode::Constant);
}

/// A pair of parameters for storage and ordering, which the extension's section 8.19 constrains.
fn semantics(site: &mut Site, op: Op, is_unequal: bool) -> Option<()> {
    const STORAGE: u32 = Bits::UniformMemory.0
        | Bits::WorkgroupMemory.0
        | Bits::ImageMemory.0
        | Bits::OutputMemory.0;
    const ORDERS: u32 = Bits::Acquire.0 | Bits::Release.0 | Bits::AcquireRelease.0;
    let [storage, ordering] = [0, 1].map(|at| {
        site.known(site.params.len() + at)
            .map(|number| number.bits as u32)
    });
    for _ in 0..2 {
        site.param(Ty::INT, Mode::Constant);
    }
    let (Some(storage), Some(ordering)) = (storage, ordering) else {
        return Some(());
    };
    select_vulkan_model(
        site,
        ordering & !ORDERS != 0 || storage & Bits::OutputMemory.0 != 0,
    );
    let has = |bits: Bits| ordering & bits.0 != 0;
    let acquires = has(Bits::Acquire) || has(Bits::AcquireRelease);
    let releases = has(Bits::Release) || has(Bits::AcquireRelease);
    let is_barrier = matches!(
        op,
        Op::MemoryBarrier
            | Op::ControlBarrier
            | Op::ControlBarrierArriveEXT
            | Op::ControlBarrierWaitEXT
    );
    let faults = [
        (
            storage & !STORAGE != 0,
            "takes only `gl_StorageSemantics` values as its storage",
        ),
        (
            ordering & !(ORDERS | Bits::MakeAvailable.0 | Bits::MakeVisible.0 | Bits::Volatile.0)
                != 0,
            "takes only `gl_Semantics` values as its semantics",
        ),
        (
            (ordering & ORDERS).count_ones() > 1,
            "takes at most one of acquire, release and acquire-release",
        ),
        (
            acquires && matches!(op, Op::AtomicStore | Op::ControlBarrierArriveEXT),
            "cannot acquire",
        ),
        (
            releases && (is_unequal || matches!(op, Op::AtomicLoad | Op::ControlBarrierWaitEXT)),
            "cannot release here",
        ),
        (
            op == Op::MemoryBarrier && ordering & ORDERS == 0,
            "must acquire or release",
        ),
        (
            storage == 0 && ordering & ORDERS != 0,
            "needs storage semantics to acquire or release",
        ),
        (
            storage != 0 && ordering & ORDERS == 0,
            "must acquire or release the storage that it names",
        ),
        (
            has(Bits::MakeAvailable) && !releases,
            "must release what it makes available",
        ),
        (
            has(Bits::MakeVisible) && !acquires,
            "must acquire what it makes visible",
        ),
        (has(Bits::Volatile) && is_barrier, "cannot be volatile"),
    ];
    for (is_fault, problem) in faults {
        site.ensure(!is_fault, problem)?;
    }
    Some(())
}

fn scoped_barrier(row: &Builtin, site: &mut Site) -> Option<Ty> {
    for _ in 0..1 + usize::from(row.ops[0] != Op::MemoryBarrier) {
        scope(site);
    }
    semantics(site, row.ops[0], false).map(|()| Ty::Void)
}

const fn atomic_row(name: &'static str, ops: AtomicOps) -> Builtin {
    Builtin::by_rule(name, atomic, Form::Custom(Custom::Atomic), BUFFERS).ops(ops)
}

const fn counter(name: &'static str, op: Op, gate: &'static Gate) -> Builtin {
    let params: &[Pattern] = match op {
        Op::AtomicLoad | Op::AtomicIIncrement | Op::AtomicIDecrement => &[COUNTER],
        Op::AtomicCompareExchange => &[COUNTER, UINT, UINT],
        _ => &[COUNTER, UINT],
    };
    Builtin::fixed(name, UINT, params, op, gate).custom(Custom::Atomic)
}

const fn barrier(name: &'static str, operands: &'static [Arg], gate: &'static Gate) -> Builtin {
    let op = if operands.len() == 3 {
        Op::ControlBarrier
    } else {
        Op::MemoryBarrier
    };
    Builtin::fixed(name, VOID, &[], op, gate).operands(operands)
}

macro_rules! with_counters {
    ([$($row:expr,)*] $($name:literal $op:ident;)*) => {
        &[$($row,)* $(
            counter(concat!("atomicCounter", $name), Op::$op, V460),
            counter(concat!("atomicCounter", $name, "ARB"), Op::$op, COUNTER_OPS),
        )*]
    };
}

pub(super) const ROWS: &[Builtin] = with_counters! {
    [
        atomic_row("atomicAdd", atomic_ops::ADD),
        atomic_row("atomicMin", atomic_ops::MIN),
        atomic_row("atomicMax", atomic_ops::MAX),
        atomic_row("atomicAnd", atomic_ops::AND),
        atomic_row("atomicOr", atomic_ops::OR),
        atomic_row("atomicXor", atomic_ops::XOR),
        atomic_row("atomicExchange", atomic_ops::EXCHANGE),
        atomic_row("atomicCompSwap", atomic_ops::SWAP),
        atomic_row("atomicLoad", atomic_ops::LOAD),
        atomic_row("atomicStore", atomic_ops::STORE),
        counter("atomicCounter", Op::AtomicLoad, COUNTERS),
        counter("atomicCounterIncrement", Op::AtomicIIncrement, COUNTERS),
        counter("atomicCounterDecrement", Op::AtomicIDecrement, COUNTERS),
        barrier("barrier", &[IN_WORKGROUP, IN_WORKGROUP, SHARED], WORKGROUP),
        Builtin::fixed("barrier", VOID, &[], Op::ControlBarrier, PATCH).custom(Custom::PatchBarrier),
        barrier("memoryBarrier", &[DeviceScope, AllMemory], &Gate::since(420, 310).or(&[ARB_shader_image_load_store])),
        Builtin::by_rule("memoryBarrier", scoped_barrier, Form::Operands(&[Given(0), Semantics(1)]), SCOPES).op(Op::MemoryBarrier),
        Builtin::by_rule("controlBarrier", scoped_barrier, Form::Operands(SCOPED), SCOPES).op(Op::ControlBarrier),
        barrier("controlBarrierArrive", &[IN_WORKGROUP, IN_WORKGROUP, Const(Bits::Release.0 | Bits::WorkgroupMemory.0)], SPLIT).op(Op::ControlBarrierArriveEXT),
        Builtin::by_rule("controlBarrierArrive", scoped_barrier, Form::Operands(SCOPED), SPLIT).op(Op::ControlBarrierArriveEXT),
        barrier("controlBarrierWait", &[IN_WORKGROUP, IN_WORKGROUP, Const(Bits::Acquire.0 | Bits::WorkgroupMemory.0)], SPLIT).op(Op::ControlBarrierWaitEXT),
        Builtin::by_rule("controlBarrierWait", scoped_barrier, Form::Operands(SCOPED), SPLIT).op(Op::ControlBarrierWaitEXT),
        barrier("memoryBarrierBuffer", &[DeviceScope, BUFFER], BARRIERS),
        barrier("memoryBarrierImage", &[DeviceScope, IMAGE], BARRIERS),
        Builtin::fixed("memoryBarrierAtomicCounter", VOID, &[], Op::MemoryBarrier, BARRIERS).custom(Custom::CounterBarrier),
        barrier("memoryBarrierShared", &[DeviceScope, SHARED], WORKGROUP),
        barrier("groupMemoryBarrier", &[IN_WORKGROUP, AllMemory], WORKGROUP),
        barrier("subgroupBarrier", &[IN_SUBGROUP, IN_SUBGROUP, AllMemory], SUBGROUP),
        barrier("subgroupMemoryBarrier", &[IN_SUBGROUP, AllMemory], SUBGROUP),
        barrier("subgroupMemoryBarrierBuffer", &[IN_SUBGROUP, BUFFER], SUBGROUP),
        barrier("subgroupMemoryBarrierImage", &[IN_SUBGROUP, IMAGE], SUBGROUP),
        barrier("subgroupMemoryBarrierShared", &[IN_SUBGROUP, SHARED], &const { SUBGROUP.in_stages(Stages::WORKGROUP) }),
    ]
    "Add" AtomicIAdd;
    "Subtract" AtomicISub;
    "Min" AtomicUMin;
    "Max" AtomicUMax;
    "And" AtomicAnd;
    "Or" AtomicOr;
    "Xor" AtomicXor;
    "Exchange" AtomicExchange;
    "CompSwap" AtomicCompareExchange;
};
