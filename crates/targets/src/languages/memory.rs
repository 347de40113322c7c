//! Atomics and barriers.

use glisten_caps::{Formula, formula};
use glisten_grammar::{MemorySemantics, Scope, StorageClass};

use super::{Gives, Language, Spelling, joined};
use glisten_ir::{Op, Scalar};

/// Each op's word in the names of the four languages' functions. Passes turn increments into additions.
#[rustfmt::skip]
const ATOMICS: &[(&[Op], [&str; 4])] = &[
    (&[Op::AtomicIAdd, Op::AtomicISub, Op::AtomicIIncrement, Op::AtomicIDecrement, Op::AtomicFAddEXT], ["Add", "Add", "fetch_add", "Add"]),
    (&[Op::AtomicSMin, Op::AtomicUMin, Op::AtomicFMinEXT], ["Min", "Min", "fetch_min", "Min"]),
    (&[Op::AtomicSMax, Op::AtomicUMax, Op::AtomicFMaxEXT], ["Max", "Max", "fetch_max", "Max"]),
    (&[Op::AtomicAnd], ["And", "And", "fetch_and", "And"]),
    (&[Op::AtomicOr], ["Or", "Or", "fetch_or", "Or"]),
    (&[Op::AtomicXor], ["Xor", "Xor", "fetch_xor", "Xor"]),
    (&[Op::AtomicExchange], ["Exchange", "Exchange", "exchange", "Exchange"]),
    (&[Op::AtomicCompareExchange], ["CompSwap", "CompareExchange", "compare_exchange_weak", "CompareExchangeWeak"]),
    (&[Op::AtomicLoad], ["Or", "Or", "load", "Load"]),
    (&[Op::AtomicStore], ["Exchange", "Exchange", "store", "Store"]),
];

/// An atomic on `$place`, on the texel of `$image` at `$coords`, or in HLSL at `$address` of `$buffer`.
/// Its operands are `$value` and `$expected`.
pub fn atomic(language: Language, op: Op, scalar: Scalar, class: StorageClass) -> Option<Spelling> {
    let &(_, words) = ATOMICS.iter().find(|(ops, _)| ops.contains(&op))?;
    let word = language.pick(words);
    let on_image = class == StorageClass::Image;
    if language == Language::Glsl && op == Op::AtomicLoad && scalar == Scalar::F32 && on_image {
        let need = formula![(GL KHR_memory_scope_semantics) & (GL EXT_shader_atomic_float) & glsl_450 & vulkan];
        let template = "imageAtomicLoad($image, $texel_at, gl_ScopeDevice, 0, 0)";
        return Some(Spelling::new(template).needing(need));
    }
    let swaps = op == Op::AtomicCompareExchange;
    let compares_floats = matches!(op, Op::AtomicFMinEXT | Op::AtomicFMaxEXT);
    let need = match (scalar, language) {
        _ if class == StorageClass::AtomicCounter => return None,
        (_, Language::Msl) if class == StorageClass::TaskPayloadWorkgroupEXT => return None,
        (Scalar::I32 | Scalar::U32, _) if on_image => {
            formula![glsl_420 | essl_320 | (GL OES_shader_image_atomic) & essl_310 | hlsl | metal_3_1]
        }
        (Scalar::I32 | Scalar::U32, _) => Formula::ALWAYS,
        (Scalar::I64 | Scalar::U64, Language::Glsl | Language::Hlsl) => formula![atomic_int64],
        (_, Language::Glsl) if compares_floats || scalar == Scalar::F16 && op != Op::AtomicLoad => {
            formula![(GL EXT_shader_atomic_float2) & (GL EXT_shader_atomic_float) & glsl_450]
        }
        _ if compares_floats => return None,
        (Scalar::F32 | Scalar::F64, Language::Glsl) if op != Op::AtomicLoad => {
            formula![(GL EXT_shader_atomic_float) & glsl_450]
        }
        (Scalar::F32, Language::Msl) if class == StorageClass::StorageBuffer => formula![metal_3_0],
        _ => return None,
    };
    let data = match op {
        Op::AtomicLoad => "$T(0)",
        Op::AtomicCompareExchange => "$expected, $value",
        _ => "$value",
    };
    let template = match language {
        Language::Glsl if on_image => format!("imageAtomic{word}($image, $texel_at, {data})"),
        Language::Glsl => format!("atomic{word}($place, {data})"),
        Language::Hlsl => {
            let wide = if scalar.bits() == 64 { "64" } else { "" };
            let call = match class {
                StorageClass::Image => format!("Interlocked{word}($image[$u:coords], {data}"),
                StorageClass::Workgroup => format!("Interlocked{word}($place, {data}"),
                _ => format!("$buffer.Interlocked{word}{wide}($address, {data}"),
            };
            match op {
                Op::AtomicStore => format!("{{ {} _old; {call}, _old); }}", super::types::scalar_name(language, scalar)),
                _ => format!("{call}, $r);"),
            }
        }
        Language::Msl if on_image => match op {
            Op::AtomicLoad => "$image.atomic_load($texel_at).x".into(),
            Op::AtomicStore => "$image.atomic_store($texel_at, $value)".into(),
            Op::AtomicCompareExchange => "{ vec<$T, 4> _old; do { _old = $expected; } while \
                (!$image.atomic_compare_exchange_weak($texel_at, &_old, $value) && _old.x == $expected); $r = _old.x; }".into(),
            _ => format!("$image.atomic_{word}($texel_at, $value).x"),
        },
        Language::Msl => {
            let space = if class == StorageClass::Workgroup { "threadgroup" } else { "device" };
            let name = super::types::scalar_name(language, scalar);
            let call = format!("atomic_{word}_explicit(({space} atomic_{name}*)&$place");
            match op {
                Op::AtomicLoad => format!("{call}, memory_order_relaxed)"),
                // A weak exchange may fail though the values are equal.
                _ if swaps => format!(
                    "do {{ $r = $expected; }} while (!{call}, &$r, $value, memory_order_relaxed, memory_order_relaxed) && $r == $expected);"
                ),
                _ => format!("{call}, $value, memory_order_relaxed)"),
            }
        }
        Language::Wgsl if op == Op::AtomicLoad => "atomicLoad(&$place)".into(),
        Language::Wgsl if swaps => format!(
            "loop {{ let _try = atomic{word}(&$place, {data}); $r = _try.old_value; if (_try.exchanged || $r != $expected) {{ break; }} }}"
        ),
        Language::Wgsl => format!("atomic{word}(&$place, $value)"),
    };
    // The methods of HLSL's buffers are declared on `uint`.
    let is_signless =
        !matches!(op, Op::AtomicSMin | Op::AtomicSMax | Op::AtomicStore) && scalar == Scalar::I32;
    if is_signless && template.starts_with("$buffer") {
        let template = template
            .replace("$value", "$u:value")
            .replace("$expected", "$u:expected");
        return Some(Spelling::new(template).giving(Gives::Uint));
    }
    Some(Spelling::new(template).needing(need))
}

/// A barrier that orders the memory that `semantics` names, and makes `waits` meet if it is given.
/// Where a language has no exact match, the barrier is a stronger one.
pub fn barrier(
    language: Language,
    waits: Option<Scope>,
    memory: Scope,
    semantics: u32,
) -> Option<Spelling> {
    let has = |kind: MemorySemantics| semantics & kind.0 != 0;
    let shared = has(MemorySemantics::WorkgroupMemory);
    let buffers = has(MemorySemantics::UniformMemory);
    let images = has(MemorySemantics::ImageMemory);
    let in_subgroup = waits.unwrap_or(memory) == Scope::Subgroup;
    let sync = if waits == Some(Scope::Workgroup) {
        "WithGroupSync"
    } else {
        ""
    };

    Some(match language {
        Language::Glsl if in_subgroup => Spelling::new(if waits.is_some() {
            "subgroupBarrier()"
        } else {
            "subgroupMemoryBarrier()"
        })
        .needing(formula![subgroup_basic]),
        Language::Glsl => {
            // `barrier` itself orders shared memory.
            let fence = match (shared && waits.is_none(), buffers, images) {
                (false, false, false) => "",
                (true, false, false) => "memoryBarrierShared()",
                (false, true, false) => "memoryBarrierBuffer()",
                (false, false, true) => "memoryBarrierImage()",
                _ if memory == Scope::Workgroup => "groupMemoryBarrier()",
                _ => "memoryBarrier()",
            };
            Spelling::new(joined(
                &[(!fence.is_empty(), fence), (waits.is_some(), "barrier()")],
                "; ",
            ))
            .needing_if(!fence.is_empty(), formula![glsl_430 | essl_310])
        }
        Language::Hlsl if waits.is_none() && !buffers && !images && !shared => Spelling::new(""),
        Language::Hlsl => {
            let kind = if !buffers && !images {
                "Group"
            } else if shared {
                "All"
            } else {
                "Device"
            };
            Spelling::new(format!("{kind}MemoryBarrier{sync}()"))
        }
        Language::Msl => {
            let kinds = [
                (buffers, "mem_flags::mem_device"),
                (shared, "mem_flags::mem_threadgroup"),
                (images, "mem_flags::mem_texture"),
                (!buffers && !shared && !images, "mem_flags::mem_none"),
            ];
            // Metal 3.1 has no fence that does not wait. That of the SIMD-group is the one that any code may reach.
            let group = if waits == Some(Scope::Workgroup) {
                "threadgroup"
            } else {
                "simdgroup"
            };
            Spelling::new(format!("{group}_barrier({})", joined(&kinds, " | ")))
        }
        // WGSL has no fence that does not wait, and may wait only in uniform control flow.
        Language::Wgsl => {
            let kinds = [
                (buffers, "storageBarrier()"),
                (images, "textureBarrier()"),
                (shared || !buffers && !images, "workgroupBarrier()"),
            ];
            Spelling::new(joined(&kinds, "; ")).needing(formula![compute])
        }
    })
}
