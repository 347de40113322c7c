//! The intrinsics that only Slang has, and that its library cannot spell in Slang.

use glisten_grammar::{MemorySemantics, StorageClass};

use super::Class::*;
use super::wave::{self, AND, MAX, MIN, OR, PREFIX, PRODUCT, SUM, XOR, combine};
use super::*;
use crate::Reported;
use crate::check::Form;

pub(super) static TABLE: &[Intrinsic] = &[
    whole("sizeof", "*?*", Any, |c, call| {
        measure(c, call, |extent| extent.size)
    }),
    whole("alignof", "*?*", Any, |c, call| {
        measure(c, call, |extent| extent.align)
    }),
    whole("reinterpret", "*", Any, |c, call| {
        reinterpret(c, call, false)
    }),
    whole("bit_cast", "*", Any, |c, call| reinterpret(c, call, true)),
    whole("ReorderThread", "*?**", Any, super::reorder::reorder_thread),
    whole(
        "MaybeReorderThread",
        "*?**",
        Any,
        super::reorder::reorder_thread,
    ),
    whole("getStringHash", "*", Any, string_hash),
    whole("createDynamicObject", "u?*", Any, |c, call| {
        let interface = stated(c, call, 0)?;
        if c.slang.is_checking {
            return Ok(c.unknown(interface, call.span));
        }
        c.admit_all_variants(interface, call.span)?;
        let nothing = Term::value(Ty::UINT, c.uint(0), call.span);
        c.tagged(
            interface,
            call.values[0],
            call.given.terms.get(1).unwrap_or(&nothing),
        )
    }),
    whole("__conformance", "i", Any, |c, call| {
        let ty = stated(c, call, 0)?;
        let interface = stated(c, call, 1)?;
        let tag =
            c.b.module
                .as_u32(call.values[0])
                .filter(|&tag| tag != u32::MAX);
        c.state_conformance(ty, interface, tag, call.span)?;
        call.scalar(Base::Bool, c.b.module.bool(true).into())
    }),
    whole("static_assert", "b?*", Any, static_assert),
    whole("__getAddress", "&", Any, |c, call| {
        c.address_of(&call.given.terms[0])
    }),
    whole("__atomic", "*&+", Any, atomic),
    whole("WorkgroupSize", "", Any, |c, call| {
        let size = match c.interface.workgroup_size {
            Some(size) => size.map(Value::from),
            None => return Ok(c.unknown(Base::Int.vector(3).ty(), call.span)),
        };
        let size = c.vector(&size);
        call.result(
            Base::Int.vector(3),
            c.convert_scalars(size, ir::Scalar::I32),
        )
    }),
];

/// The intrinsics on numbers that HLSL lacks, or that mean something else there.
pub(super) static OF_NUMBERS: &[Intrinsic] = &[
    whole("WavePrefixMin", "T", Number, |c, call| {
        combine(c, call, MIN, PREFIX)
    }),
    whole("WavePrefixMax", "T", Number, |c, call| {
        combine(c, call, MAX, PREFIX)
    }),
    whole("WavePrefixBitAnd", "T", Integer, |c, call| {
        combine(c, call, AND, PREFIX)
    }),
    whole("WavePrefixBitOr", "T", Integer, |c, call| {
        combine(c, call, OR, PREFIX)
    }),
    whole("WavePrefixBitXor", "T", Integer, |c, call| {
        combine(c, call, XOR, PREFIX)
    }),
    whole("__partitioned", "T*ii", Number, |c, call| {
        // The operation, and whether it is a reduction, an inclusive prefix or an exclusive one.
        let [operation, scan] =
            [1, 2].map(|index| c.b.module.as_u32(call.values[index]).unwrap_or(u32::MAX) as usize);
        let scans = [
            wave::PARTITIONED,
            wave::PARTITIONED_INCLUSIVE,
            wave::PARTITIONED_PREFIX,
        ];
        let (Some(&ops), Some(&scan)) = (
            [SUM, PRODUCT, MIN, MAX, AND, OR, XOR].get(operation),
            scans.get(scan),
        ) else {
            return c.no_overload(call.given);
        };
        combine(
            c,
            &Call {
                values: call.values[..1].into(),
                ..*call
            },
            ops,
            scan,
        )
    }),
    whole("WaveActiveAllEqual", "*", Any, |c, call| {
        let each = as_in_hlsl(c, call)?;
        let each = c.load(&each)?;
        call.scalar(Base::Bool, c.reduce(Op::LogicalAnd, each))
    }),
    whole("f16tof32", "T", Any, |c, call| match call.ty.base {
        Base::Float16 => c.converted(&call.given.terms[0], call.ty.with(Base::Float).ty()),
        _ => as_in_hlsl(c, call),
    }),
];

fn as_in_hlsl(c: &mut Checker, call: &Call) -> Checked<Term> {
    c.call_intrinsic(
        find(call.given.name, false).expect("HLSL has it too"),
        call.given,
    )
}

/// sdbm's hash, which slangc uses too.
fn string_hash(c: &mut Checker, call: &Call) -> Checked<Term> {
    let Form::Text(text) = call.given.terms[0].form else {
        return c.refuse(call.span, "only a literal string can be hashed");
    };
    let hash = c.text(text).bytes().fold(0i32, |hash, byte| {
        hash.wrapping_mul(65599).wrapping_add(byte.into())
    });
    call.scalar(Base::Int, c.b.module.i32(hash).into())
}

fn stated(c: &mut Checker, call: &Call, index: usize) -> Checked<Ty> {
    match call.given.stated.get(index) {
        Some(&TemplateArgument::Type(ty)) => Ok(ty),
        _ => c.fail(
            Code::Argument,
            call.span,
            format!("`{}` takes a type in its angle brackets", call.given.name),
        ),
    }
}

fn measure(c: &mut Checker, call: &Call, part: fn(crate::layout::Extent) -> u64) -> Checked<Term> {
    let operand = &call.given.terms[0];
    let ty = operand.as_type().unwrap_or(operand.ty);
    if c.is_abstract(ty) {
        return Err(Reported);
    }
    if c.types.holds_resource(ty) {
        return c.fail(
            Code::OpaqueType,
            call.span,
            format!("`{}` has no size", c.spell(ty)),
        );
    }
    let rules = call
        .given
        .terms
        .get(1)
        .and_then(Term::as_type)
        .and_then(|rules| crate::predeclared::data_layout(&c.spell(rules)));
    let extent = match rules.and_then(crate::layout::Rules::numbered) {
        Some(rules) => crate::layout::Extent {
            size: crate::layout::unpadded_size(&c.types, ty, rules, c.default_major()),
            ..crate::layout::extent(&c.types, ty, rules, c.default_major())
        },
        None => crate::layout::packed_extent(&c.types, ty),
    };
    let number = c.b.module.i32(part(extent) as i32);
    call.scalar(Base::Int, number.into())
}

fn reinterpret(c: &mut Checker, call: &Call, is_exact: bool) -> Checked<Term> {
    let source = &call.given.terms[0];
    let ty = stated(c, call, 0)?;
    if c.is_abstract(ty) || c.is_abstract(source.ty) {
        return Ok(c.unknown(ty, call.span));
    }
    if is_exact && c.is_interface(ty) {
        return c.fail(
            Code::TypeMismatch,
            call.span,
            "no bits can be cast to an interface; use `createDynamicObject`",
        );
    }
    let sizes = [
        c.byte_count_of(source.ty, call.span)?,
        c.byte_count_of(ty, call.span)?,
    ];
    if is_exact
        && sizes[0] != sizes[1]
        && [source.ty, ty].iter().all(|&ty| {
            c.types
                .numeric(ty)
                .is_some_and(|own| own.base != Base::Bool)
        })
    {
        return c.fail(
            Code::TypeMismatch,
            call.span,
            format!(
                "`{}` and `{}` differ in size",
                c.spell(source.ty),
                c.spell(ty)
            ),
        );
    }
    let value = c.load(source)?;
    let lowered = c.lower(ty);
    if lowered == c.b.type_of(value) {
        return Ok(Term::value(ty, value, call.span));
    }
    let words = c.split_into_words(value);
    Ok(Term::value(ty, c.join_words(lowered, &words), call.span))
}

/// It holds of each instance of a generic, and not of its definition.
fn static_assert(c: &mut Checker, call: &Call) -> Checked<Term> {
    match c.b.module.as_u32(call.values[0]) {
        Some(0) if !c.slang.is_checking || !(c.b.is_reachable() || c.is_in_abstract_scope()) => {
            let reason = match call.given.terms.get(1).map(|term| &term.form) {
                Some(&Form::Text(text)) => format!(": {}", c.text(text)),
                _ => String::new(),
            };
            c.fail(
                Code::ErrorDirective,
                call.span,
                format!("the assertion fails{reason}"),
            )
        }
        _ => call.void(),
    }
}

/// `__atomic("Add", place, operands...)`, which gives the old value.
fn atomic(c: &mut Checker, call: &Call) -> Checked<Term> {
    let [name, place, rest @ ..] = call.given.terms else {
        return c.no_overload(call.given);
    };
    let (&Form::Text(name), &Form::Pointer(pointer)) = (&name.form, &place.form) else {
        return c.no_overload(call.given);
    };
    let ty = c.numeric(place)?;
    if matches!(
        c.b.pointee(pointer).0,
        StorageClass::Function | StorageClass::Private
    ) {
        return c.fail(
            Code::Argument,
            call.span,
            "an atomic operation needs a place in a buffer or in `groupshared` memory",
        );
    }
    let operands = rest
        .iter()
        .map(|term| c.implicit(term, ty))
        .collect::<Checked<Vec<Value>>>()?;
    if operands.is_empty() {
        let scope = c.atomic_scope(pointer);
        let relaxed = c.uint(MemorySemantics(0).0);
        return call.result(
            ty,
            c.b.op(Op::AtomicLoad, ty.row(), &[pointer, scope, relaxed]),
        );
    }
    match super::atomic::atomic_ops(c.text(name)).map(|ops| op_for(ops, ty.base)) {
        None | Some(Op::Nop) => c.no_overload(call.given),
        Some(op) => call.result(ty, c.atomic(op, pointer, &operands)),
    }
}
