//! Reinterpreting, counting and packing bits. Vulkan's ops on bits take 32 of them, so other widths are pieced together.

use glisten_ir::Scalar;

use super::Class::*;
use super::*;

pub(super) static TABLE: &[Intrinsic] = &[
    whole("asfloat", "T", Number, |c, call| {
        reinterpret(c, call, Base::Float)
    }),
    whole("asint", "T", Number, |c, call| {
        reinterpret(c, call, Base::Int)
    }),
    whole("asuint", "T?&&", Number, |c, call| match call.given.terms {
        [_] => reinterpret(c, call, Base::Uint),
        [source, low, high] => {
            let whole = c.implicit(source, call.ty.with(Base::Double))?;
            let pairs: Vec<Value> = c
                .scalars(whole)
                .into_iter()
                .map(|double| c.bitcast(double, HANDLE))
                .collect();
            let ty = call.ty.with(Base::Uint);
            let lowered = c.lower(ty.ty());
            for (index, place) in [(0, low), (1, high)] {
                let words: Vec<Value> = pairs.iter().map(|&pair| c.extract(pair, index)).collect();
                let value = c.assemble(lowered, &mut words.into_iter());
                c.put(place, ty, value)?;
            }
            call.void()
        }
        _ => c.no_overload(call.given),
    }),
    whole("asfloat16", "T", Number, |c, call| {
        reinterpret(c, call, Base::Float16)
    }),
    whole("asint16", "T", Number, |c, call| {
        reinterpret(c, call, Base::Int16)
    }),
    whole("asuint16", "T", Number, |c, call| {
        reinterpret(c, call, Base::Uint16)
    }),
    rows_of("asdouble", "TT", Only(Base::Uint), Base::Double, |c, x| {
        each_component(c, x, |c, words| {
            let pair = c.vector(words);
            c.bitcast(pair, ir::Type::F64)
        })
    }),
    rows_of("f16tof32", "T", Only(Base::Uint), Base::Float, |c, x| {
        each_component(c, x, |c, word| {
            let pair = c.op(Op::UnpackHalf2x16, ir::Type::vector(Scalar::F32, 2), word);
            c.extract(pair, 0)
        })
    }),
    rows_of("f32tof16", "T", Only(Base::Float), Base::Uint, |c, x| {
        each_component(c, x, |c, float| {
            let zero = c.filled(ir::Type::F32, 0.0);
            let pair = c.vector(&[float[0], zero]);
            c.op(Op::PackHalf2x16, ir::Type::U32, &[pair])
        })
    }),
    rows_of("countbits", "T", Integer, Base::Uint, |c, x| {
        let (low, high) = words(c, x[0]);
        let count = c.alike(Op::BitCount, &[low]);
        let Some(high) = high else { return count };
        let more = c.alike(Op::BitCount, &[high]);
        c.alike(Op::IAdd, &[count, more])
    }),
    rows_of("firstbitlow", "T", Integer, Base::Uint, |c, x| {
        first_bit(c, x[0], Op::FindILsb, Op::UMin)
    }),
    rows_of("firstbithigh", "T", Integer, Base::Uint, |c, x| {
        let mut value = x[0];
        // That of a negative number is its highest 0.
        if let Some(scalar) =
            c.b.type_of(value)
                .component()
                .filter(|scalar| scalar.is_signed())
        {
            let sign = c.with_number(Op::ShiftRightArithmetic, value, (scalar.bits() - 1).into());
            value = c.alike(Op::BitwiseXor, &[value, sign]);
        }
        first_bit(c, value, Op::FindUMsb, Op::SMax)
    }),
    rows("reversebits", "T", Integer, reverse),
    whole("AddUint64", "VV", Only(Base::Uint), add_pairs),
    whole("D3DCOLORtoUBYTE4", "*", Any, |c, call| {
        let color = c.implicit(&call.given.terms[0], Base::Float.vector(4))?;
        let turned = c.shuffle(color, Shape::Vector(4), &[2, 1, 0, 3]);
        let scaled = c.with_number(Op::FMul, turned, 255.001953);
        call.result(Base::Int.vector(4), c.convert_scalars(scaled, Scalar::I32))
    }),
    whole("dot4add_u8packed", "uuu", Any, |c, call| {
        packed_dot(c, call, Base::Uint)
    }),
    whole("dot4add_i8packed", "uui", Any, |c, call| {
        packed_dot(c, call, Base::Int)
    }),
    whole("msad4", "u**", Any, masked_differences),
    whole("unpack_s8s16", "u", Any, |c, call| {
        unpack(c, call, Base::Int16)
    }),
    whole("unpack_u8u16", "u", Any, |c, call| {
        unpack(c, call, Base::Uint16)
    }),
    whole("unpack_s8s32", "u", Any, |c, call| {
        unpack(c, call, Base::Int)
    }),
    whole("unpack_u8u32", "u", Any, |c, call| {
        unpack(c, call, Base::Uint)
    }),
    whole("pack_s8", "*", Any, |c, call| pack(c, call, None)),
    whole("pack_u8", "*", Any, |c, call| pack(c, call, None)),
    whole("pack_clamp_s8", "*", Any, |c, call| {
        pack(c, call, Some([-128.0, 127.0]))
    }),
    whole("pack_clamp_u8", "*", Any, |c, call| {
        pack(c, call, Some([0.0, 255.0]))
    }),
];

fn reinterpret(c: &mut Checker, call: &Call, to: Base) -> Checked<Term> {
    let mut from = call.ty;
    let mut value = call.values[0];
    if from.base.bits() != to.bits() {
        let is_literal = c
            .types
            .numeric(call.given.terms[0].ty)
            .is_some_and(|own| own.base.is_literal());
        if from.base.bits() > to.bits() && !is_literal {
            return c.no_overload(call.given);
        }
        from.base = match (to.bits(), from.base.is_float()) {
            (16, true) => Base::Float16,
            (16, false) => Base::Int16,
            (_, true) => Base::Float,
            (_, false) => Base::Int,
        };
        value = c.convert_numeric(value, call.ty, from);
    }
    let ty = from.with(to);
    call.result(
        ty,
        c.by_rows(ty, &[value], |c, x| c.bitcast(x[0], ty.row())),
    )
}

fn each_component(c: &mut Checker, vectors: &[Value], apply: OnRows) -> Value {
    let parts: Vec<_> = vectors.iter().map(|&vector| c.parts(vector)).collect();
    let mut results = Vec::new();
    for index in 0..parts[0].len() {
        let scalars: Vec<Value> = parts.iter().map(|components| components[index]).collect();
        results.push(apply(c, &scalars));
    }
    c.vector(&results)
}

/// The low 32 bits of each integer, and the high ones if it has any.
fn words(c: &mut Checker, value: Value) -> (Value, Option<Value>) {
    let scalar =
        c.b.type_of(value)
            .component()
            .expect("the value is numeric");
    let unsigned = c.convert_scalars(value, scalar.unsigned());
    let high = (scalar.bits() == 64).then(|| {
        let shifted = c.with_number(Op::ShiftRightLogical, unsigned, 32.0);
        c.convert_scalars(shifted, Scalar::U32)
    });
    (c.convert_scalars(unsigned, Scalar::U32), high)
}

/// `find` yields all ones for 0, and `prefer` never picks that over a position.
fn first_bit(c: &mut Checker, value: Value, find: Op, prefer: Op) -> Value {
    let (low, high) = words(c, value);
    let in_low = c.alike(find, &[low]);
    let Some(high) = high else { return in_low };
    let found = c.alike(find, &[high]);
    let in_high = c.with_number(Op::BitwiseOr, found, 32.0);
    c.alike(prefer, &[in_low, in_high])
}

fn reverse(c: &mut Checker, x: &[Value]) -> Value {
    let scalar = c.b.type_of(x[0]).component().expect("the value is numeric");
    let (low, high) = words(c, x[0]);
    let mut reversed = c.alike(Op::BitReverse, &[low]);
    if let Some(high) = high {
        let widened = c.convert_scalars(reversed, Scalar::U64);
        let upper = c.with_number(Op::ShiftLeftLogical, widened, 32.0);
        let other = c.alike(Op::BitReverse, &[high]);
        let lower = c.convert_scalars(other, Scalar::U64);
        reversed = c.alike(Op::BitwiseOr, &[upper, lower]);
    } else if scalar.bits() < 32 {
        reversed = c.with_number(Op::ShiftRightLogical, reversed, (32 - scalar.bits()).into());
    }
    c.convert_scalars(reversed, scalar)
}

fn add_pairs(c: &mut Checker, call: &Call) -> Checked<Term> {
    if !matches!(call.ty.count(), 2 | 4) {
        return c.no_overload(call.given);
    }
    let before = c.parts(call.values[0]);
    let sum = c.alike(Op::IAdd, &call.values);
    let mut words = c.parts(sum);
    for low in (0..words.len()).step_by(2) {
        let has_wrapped = c.compare(Op::ULessThan, words[low], before[low]);
        let carry = c.convert_scalars(has_wrapped, Scalar::U32);
        words[low + 1] = c.alike(Op::IAdd, &[words[low + 1], carry]);
    }
    call.result(call.ty, c.vector(&words))
}

fn uints(c: &mut Checker, numbers: [u32; 4]) -> Value {
    let parts = numbers.map(|number| c.uint(number));
    c.vector(&parts)
}

/// The four bytes of a word, each extended to 32 bits.
fn bytes(c: &mut Checker, word: Value, is_signed: bool) -> Value {
    let scalar = if is_signed { Scalar::I32 } else { Scalar::U32 };
    let word = c.convert_scalars(word, scalar);
    let words = c.vector(&[word; 4]);
    let distances = uints(c, [24, 16, 8, 0]);
    let raised = c.alike(Op::ShiftLeftLogical, &[words, distances]);
    c.with_number(
        if is_signed {
            Op::ShiftRightArithmetic
        } else {
            Op::ShiftRightLogical
        },
        raised,
        24.0,
    )
}

fn unpack(c: &mut Checker, call: &Call, base: Base) -> Checked<Term> {
    let wide = bytes(c, call.values[0], !base.is_unsigned());
    call.result(base.vector(4), c.convert_scalars(wide, base.scalar()))
}

fn pack(c: &mut Checker, call: &Call, range: Option<[f64; 2]>) -> Checked<Term> {
    let ty = Base::Int.vector(4);
    let mut value = c.implicit(&call.given.terms[0], ty)?;
    if let Some(range) = range {
        let [least, most] = range.map(|bound| c.filled(ty.row(), bound));
        value = c.alike(Op::SClamp, &[value, least, most]);
    }
    let unsigned = c.convert_scalars(value, Scalar::U32);
    let low = c.with_number(Op::BitwiseAnd, unsigned, 255.0);
    let distances = uints(c, [0, 8, 16, 24]);
    let placed = c.alike(Op::ShiftLeftLogical, &[low, distances]);
    call.scalar(Base::Uint, c.reduce(Op::BitwiseOr, placed))
}

fn packed_dot(c: &mut Checker, call: &Call, base: Base) -> Checked<Term> {
    let factors = [0, 1].map(|index| bytes(c, call.values[index], base == Base::Int));
    let products = c.alike(Op::IMul, &factors);
    let sum = c.reduce(Op::IAdd, products);
    call.scalar(base, c.alike(Op::IAdd, &[sum, call.values[2]]))
}

/// Compares four bytes with each of four windows on eight. A byte of the reference that is 0 does not count.
fn masked_differences(c: &mut Checker, call: &Call) -> Checked<Term> {
    let source = c.implicit(&call.given.terms[1], Base::Uint.vector(2))?;
    let start = c.implicit(&call.given.terms[2], Base::Uint.vector(4))?;
    let reference = bytes(c, call.values[0], false);
    let counts = c.compare_with(Op::INotEqual, reference, 0.0);
    let zero = uints(c, [0; 4]);
    let mut all = Vec::new();
    for word in c.parts(source) {
        let four = bytes(c, word, false);
        all.extend(c.parts(four));
    }
    let mut sums = Vec::new();
    for window in all.windows(4).take(4) {
        let window = c.vector(window);
        let bounds = [Op::UMax, Op::UMin].map(|op| c.alike(op, &[window, reference]));
        let differences = c.alike(Op::ISub, &bounds);
        let counted = c.select(counts, differences, zero);
        sums.push(c.reduce(Op::IAdd, counted));
    }
    let sums = c.vector(&sums);
    call.result(Base::Uint.vector(4), c.alike(Op::IAdd, &[start, sums]))
}
