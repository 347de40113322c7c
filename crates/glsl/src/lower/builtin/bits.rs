//! Bit functions on integers of 8, 16 and 64 bits. Vulkan's bit instructions take only 32.

use super::*;

/// Narrow integers are widened and the result cut back. Wide ones are taken in halves, or shifted.
pub fn on_words(this: &mut Lowering, call: &Call) -> Option<Value> {
    let scalar = this.program.types.component(call.types[0])?;
    Some(match (scalar.bits(), call.op) {
        (64, Op::BitCount) => count_wide(this, call),
        (64, Op::BitReverse) => reverse_wide(this, call),
        (64, Op::BitFieldInsert) => insert_wide(this, call),
        (64, Op::BitFieldSExtract | Op::BitFieldUExtract) => extract_wide(this, call),
        (64, _) => find_wide(this, call),
        _ => narrow(this, call, scalar),
    })
}

fn narrow(this: &mut Lowering, call: &Call, scalar: Scalar) -> Value {
    // Only the search for the highest bit that differs from the sign needs the sign extended.
    let widen = if call.op == Op::FindSMsb {
        Op::SConvert
    } else {
        Op::UConvert
    };
    let words = this.retyped(call.result, Scalar::U32);
    let mut args = call.values.to_vec();
    for arg in &mut args[..1 + usize::from(call.op == Op::BitFieldInsert)] {
        *arg = this.b.op(widen, words, &[*arg]);
    }
    let mut value = this.b.op(call.op, words, &args);
    if call.op == Op::BitReverse {
        let spare = this.u32(32 - scalar.bits());
        value = this.apply(Op::ShiftRightLogical, words, &[value, spare]);
    }
    this.convert_to(value, call.result)
}

/// The result of `op` on the low and on the high word of each component.
fn on_halves(this: &mut Lowering, op: Op, value: Value) -> [Value; 2] {
    let ty = this.b.type_of(value);
    let words = this.retyped(ty, Scalar::U32);
    let half = this.u32(32);
    let high = this.apply(Op::ShiftRightLogical, ty, &[value, half]);
    [value, high].map(|part| {
        let word = this.b.op(Op::UConvert, words, &[part]);
        this.b.op(op, words, &[word])
    })
}

fn count_wide(this: &mut Lowering, call: &Call) -> Value {
    let counts = on_halves(this, Op::BitCount, call.values[0]);
    let sum = this.b.op(Op::IAdd, this.b.type_of(counts[0]), &counts);
    this.convert_to(sum, call.result)
}

fn reverse_wide(this: &mut Lowering, call: &Call) -> Value {
    let [high, low] = on_halves(this, Op::BitReverse, call.values[0])
        .map(|word| this.convert_to(word, call.result));
    let half = this.u32(32);
    let high = this.apply(Op::ShiftLeftLogical, call.result, &[high, half]);
    this.b.op(Op::BitwiseOr, call.result, &[high, low])
}

fn find_wide(this: &mut Lowering, call: &Call) -> Value {
    let mut value = call.values[0];
    if call.op == Op::FindSMsb {
        let ty = this.b.type_of(value);
        let top = this.u32(63);
        let sign = this.apply(Op::ShiftRightArithmetic, ty, &[value, top]);
        value = this.apply(Op::BitwiseXor, ty, &[value, sign]);
    }
    let (find, pick) = match call.op {
        Op::FindILsb => (Op::FindILsb, Op::UMin),
        _ => (Op::FindUMsb, Op::SMax),
    };
    let [low, high] = on_halves(this, find, value);
    let words = this.b.type_of(low);
    let half = this.u32(32);
    // A half without such a bit gives -1, which this leaves alone.
    let high = this.apply(Op::BitwiseOr, words, &[high, half]);
    let found = this.b.op(pick, words, &[low, high]);
    this.b.op(Op::SConvert, call.result, &[found])
}

/// How many of 64 bits lie outside a field of `count`.
fn spare_bits(this: &mut Lowering, count: Value) -> Value {
    let width = this.b.module.i32(64).into();
    this.b.op(Op::ISub, Type::I32, &[width, count])
}

/// `value`, or `otherwise` for a field of no bits, whose shifts are undefined.
fn unless_empty(this: &mut Lowering, count: Value, value: Value, otherwise: Value) -> Value {
    let zero = this.b.module.i32(0).into();
    let is_empty = this.b.op(Op::IEqual, Type::BOOL, &[count, zero]);
    this.apply(
        Op::Select,
        this.b.type_of(value),
        &[is_empty, otherwise, value],
    )
}

/// The field is moved to the top, and then down to the bottom.
fn extract_wide(this: &mut Lowering, call: &Call) -> Value {
    let [value, offset, count] = [0, 1, 2].map(|index| call.values[index]);
    let spare = spare_bits(this, count);
    let above = this.b.op(Op::ISub, Type::I32, &[spare, offset]);
    let top = this.apply(Op::ShiftLeftLogical, call.result, &[value, above]);
    let shift = match call.op {
        Op::BitFieldSExtract => Op::ShiftRightArithmetic,
        _ => Op::ShiftRightLogical,
    };
    let field = this.apply(shift, call.result, &[top, spare]);
    let zero = this.b.module.zero(call.result).into();
    unless_empty(this, count, field, zero)
}

/// The bits in which the field differs from the base's are flipped there.
fn insert_wide(this: &mut Lowering, call: &Call) -> Value {
    let [base, field, offset, count] = [0, 1, 2, 3].map(|index| call.values[index]);
    let ty = call.result;
    let spare = spare_bits(this, count);
    let above = this.b.op(Op::ISub, Type::I32, &[spare, offset]);
    let old = this.apply(Op::ShiftRightLogical, ty, &[base, offset]);
    let changes = this.b.op(Op::BitwiseXor, ty, &[old, field]);
    let top = this.apply(Op::ShiftLeftLogical, ty, &[changes, spare]);
    let placed = this.apply(Op::ShiftRightLogical, ty, &[top, above]);
    let changed = this.b.op(Op::BitwiseXor, ty, &[base, placed]);
    unless_empty(this, count, changed, base)
}
