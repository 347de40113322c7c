//! Arithmetic, geometry and linear algebra.

use std::f64::consts::LOG10_2;

use super::Class::*;
use super::*;

pub(super) static TABLE: &[Intrinsic] = &[
    whole("mul", "**", Any, multiply),
    whole("dot", "VV", Number, |c, call| {
        call.scalar(call.ty.base, dot(c, call.values[0], call.values[1]))
    }),
    op("normalize", "V", Float, Op::Normalize),
    // Direct3D's `min` and `max` prefer a number to a NaN.
    ops("max", "TT", Number, [Op::NMax, Op::SMax, Op::UMax]),
    ops("min", "TT", Number, [Op::NMin, Op::SMin, Op::UMin]),
    ops("clamp", "TTT", Number, [Op::NClamp, Op::SClamp, Op::UClamp]),
    rows("saturate", "T", Real, |c, x| {
        let [zero, one] = [0.0, 1.0].map(|bound| c.filled(c.b.type_of(x[0]), bound));
        c.alike(Op::NClamp, &[x[0], zero, one])
    }),
    op("lerp", "TTT", Float, Op::FMix),
    op("pow", "TT", Float, Op::Pow),
    ops("abs", "T", Number, [Op::FAbs, Op::SAbs, Op::Nop]),
    op("acos", "T", Float, Op::Acos),
    op("asin", "T", Float, Op::Asin),
    op("atan", "T", Float, Op::Atan),
    op("atan2", "TT", Float, Op::Atan2),
    op("ceil", "T", Float, Op::Ceil),
    op("cos", "T", Float, Op::Cos),
    op("cosh", "T", Float, Op::Cosh),
    op("degrees", "T", Float, Op::Degrees),
    op("exp", "T", Float, Op::Exp),
    op("exp2", "T", Float, Op::Exp2),
    op("faceforward", "VVV", Float, Op::FaceForward),
    op("floor", "T", Float, Op::Floor),
    op("fma", "TTT", Real, Op::Fma),
    op("fmod", "TT", Float, Op::FRem),
    op("frac", "T", Float, Op::Fract),
    op("log", "T", Float, Op::Log),
    op("log2", "T", Float, Op::Log2),
    op("radians", "T", Float, Op::Radians),
    op("reflect", "VV", Float, Op::Reflect),
    op("round", "T", Float, Op::RoundEven),
    op("rsqrt", "T", Float, Op::InverseSqrt),
    op("sin", "T", Float, Op::Sin),
    op("sinh", "T", Float, Op::Sinh),
    op("smoothstep", "TTT", Float, Op::SmoothStep),
    op("sqrt", "T", Float, Op::Sqrt),
    op("step", "TT", Float, Op::Step),
    op("tan", "T", Float, Op::Tan),
    op("tanh", "T", Float, Op::Tanh),
    op("trunc", "T", Float, Op::Trunc),
    op("and", "TT", Only(Base::Bool), Op::LogicalAnd),
    op("or", "TT", Only(Base::Bool), Op::LogicalOr),
    rows("log10", "T", Float, |c, x| {
        let log = c.alike(Op::Log2, x);
        c.with_number(Op::FMul, log, LOG10_2)
    }),
    rows("rcp", "T", Real, |c, x| {
        let one = c.filled(c.b.type_of(x[0]), 1.0);
        c.alike(Op::FDiv, &[one, x[0]])
    }),
    rows("ldexp", "TT", Float, |c, x| {
        let scale = c.alike(Op::Exp2, &x[1..]);
        c.alike(Op::FMul, &[x[0], scale])
    }),
    rows("mad", "TTT", Number, |c, x| {
        if is_float(c, x[0]) {
            return c.alike(Op::Fma, x);
        }
        let product = c.alike(Op::IMul, &x[..2]);
        c.alike(Op::IAdd, &[product, x[2]])
    }),
    rows_of("sign", "T", Number, Base::Int, |c, x| {
        let sign = match c.b.type_of(x[0]).component().map(ir::Scalar::class) {
            Some(ir::Class::Float) => c.alike(Op::FSign, x),
            Some(ir::Class::Signed) => c.alike(Op::SSign, x),
            _ => c.compare_with(Op::INotEqual, x[0], 0.0),
        };
        c.convert_scalars(sign, ir::Scalar::I32)
    }),
    rows_of("isnan", "T", Real, Base::Bool, |c, x| {
        classify(c, Op::IsNan, x[0])
    }),
    rows_of("isinf", "T", Real, Base::Bool, |c, x| {
        classify(c, Op::IsInf, x[0])
    }),
    rows_of("isfinite", "T", Real, Base::Bool, |c, x| {
        let tests = [Op::IsNan, Op::IsInf].map(|op| classify(c, op, x[0]));
        let either = c.alike(Op::LogicalOr, &tests);
        c.alike(Op::LogicalNot, &[either])
    }),
    whole("all", "T", Only(Base::Bool), |c, call| {
        any_or_all(c, call, Op::All, Op::LogicalAnd)
    }),
    whole("any", "T", Only(Base::Bool), |c, call| {
        any_or_all(c, call, Op::Any, Op::LogicalOr)
    }),
    whole("select", "***", Any, |c, call| {
        let terms = call.given.terms;
        c.choose(&terms[0], &terms[1], &terms[2], call.span)
    }),
    whole("length", "V", Float, |c, call| {
        to_scalar(c, call, Op::Length)
    }),
    whole("distance", "VV", Float, |c, call| {
        to_scalar(c, call, Op::Distance)
    }),
    whole("cross", "VV", Float, |c, call| {
        let ty = call.ty.base.vector(3);
        let sides = [
            c.implicit(&call.given.terms[0], ty)?,
            c.implicit(&call.given.terms[1], ty)?,
        ];
        call.result(ty, c.alike(Op::Cross, &sides))
    }),
    whole("refract", "VV*", Float, |c, call| {
        let ratio = c.implicit(&call.given.terms[2], call.ty.base.vector(1))?;
        call.result(
            call.ty,
            c.alike(Op::Refract, &[call.values[0], call.values[1], ratio]),
        )
    }),
    whole("determinant", "T", Float, |c, call| match call.ty.shape {
        Shape::Matrix(1, 1) => call.scalar(call.ty.base, call.values[0]),
        Shape::Matrix(rows, columns) if rows == columns => to_scalar(c, call, Op::Determinant),
        _ => c.no_overload(call.given),
    }),
    whole("transpose", "T", Any, transpose),
    whole("sincos", "T&&", Float, |c, call| {
        for (op, place) in [Op::Sin, Op::Cos].into_iter().zip(&call.given.terms[1..]) {
            let value = c.by_rows(call.ty, &call.values, |c, x| c.alike(op, x));
            c.put(place, call.ty, value)?;
        }
        call.void()
    }),
    whole("modf", "T&", Float, |c, call| {
        split(c, call, Op::ModfStruct, call.ty)
    }),
    whole("frexp", "T&", Float, |c, call| {
        split(c, call, Op::FrexpStruct, call.ty.with(Base::Int))
    }),
    whole("lit", "fff", Any, lighting),
    whole("dst", "VV", Number, |c, call| {
        if call.ty.count() != 4 {
            return c.no_overload(call.given);
        }
        let [a, b] = [0, 1].map(|index| c.parts(call.values[index]));
        let one = c.filled(c.b.type_of(a[0]), 1.0);
        let product = c.alike(
            if call.ty.base.is_float() {
                Op::FMul
            } else {
                Op::IMul
            },
            &[a[1], b[1]],
        );
        call.result(call.ty, c.vector(&[one, product, a[2], b[3]]))
    }),
    whole("dot2add", "VVf", Only(Base::Float), |c, call| {
        let product = dot(c, call.values[0], call.values[1]);
        call.scalar(Base::Float, c.alike(Op::FAdd, &[product, call.values[2]]))
    }),
    missing("noise"),
];

/// Whether Vulkan has a function only for floats of up to 32 bits.
pub(super) fn lacks_double(name: &str) -> bool {
    [
        "sin", "cos", "tan", "asin", "acos", "atan", "exp", "log", "pow", "ldexp", "radians",
        "degrees", "dd", "fwidth", "Evaluate",
    ]
    .iter()
    .any(|start| name.starts_with(start))
}

fn is_float(c: &Checker, value: Value) -> bool {
    c.b.type_of(value)
        .component()
        .is_some_and(ir::Scalar::is_float)
}

fn classify(c: &mut Checker, op: Op, value: Value) -> Value {
    c.op(op, c.retyped(value, ir::Scalar::Bool), &[value])
}

fn to_scalar(c: &mut Checker, call: &Call, op: Op) -> Checked<Term> {
    call.scalar(
        call.ty.base,
        c.op(op, ir::Type::scalar(call.ty.base.scalar()), &call.values),
    )
}

fn any_or_all(c: &mut Checker, call: &Call, of_vector: Op, of_two: Op) -> Checked<Term> {
    if call.ty.count() > 1 && call.ty.shape.as_grid().is_none() {
        return to_scalar(c, call, of_vector);
    }
    call.scalar(Base::Bool, c.reduce(of_two, call.values[0]))
}

fn dot(c: &mut Checker, a: Value, b: Value) -> Value {
    let shape = c.b.type_of(a).shape().expect("the operands are numeric");
    match (shape.scalar.is_float(), shape.is_scalar()) {
        (true, true) => c.alike(Op::FMul, &[a, b]),
        (true, false) => c.op(Op::Dot, ir::Type::scalar(shape.scalar), &[a, b]),
        (false, _) => {
            let products = c.alike(Op::IMul, &[a, b]);
            c.reduce(Op::IAdd, products)
        }
    }
}

/// `modf` and `frexp`, whose ops yield a pair.
fn split(c: &mut Checker, call: &Call, op: Op, second: Numeric) -> Checked<Term> {
    let pair = c.b.module.types.tuple(&[call.ty.row(), second.row()]);
    let [first, other] = [(0, call.ty), (1, second)].map(|(index, ty)| {
        c.by_rows(ty, &call.values, |c, x| {
            let both = c.op(op, pair, x);
            c.extract(both, index)
        })
    });
    c.put(&call.given.terms[1], second, other)?;
    call.result(call.ty, first)
}

fn lighting(c: &mut Checker, call: &Call) -> Checked<Term> {
    let [towards_light, towards_half, exponent] = [0, 1, 2].map(|index| call.values[index]);
    let [zero, one] = [0.0, 1.0].map(|number| c.filled(ir::Type::F32, number));
    let diffuse = c.alike(Op::NMax, &[towards_light, zero]);
    let least = c.alike(Op::NMin, &[towards_light, towards_half]);
    let is_dark = c.compare(Op::FOrdLessThan, least, zero);
    let highlight = c.alike(Op::Pow, &[towards_half, exponent]);
    let specular = c.select(is_dark, zero, highlight);
    call.result(
        Base::Float.vector(4),
        c.vector(&[one, diffuse, specular, one]),
    )
}

fn transpose(c: &mut Checker, call: &Call) -> Checked<Term> {
    let Shape::Matrix(rows, columns) = call.ty.shape else {
        return c.no_overload(call.given);
    };
    let ty = call.ty.base.shaped(Shape::Matrix(columns, rows));
    let lowered = c.lower(ty.ty());
    let value = if ty.shape.as_grid().is_none() {
        call.values[0]
    } else if ty.base.is_float() {
        c.op(Op::Transpose, lowered, &call.values)
    } else {
        let scalars = c.scalars(call.values[0]);
        c.assemble(
            lowered,
            &mut (0..ty.count())
                .map(|index| scalars[usize::from(index % rows * columns + index / rows)]),
        )
    };
    call.result(ty, value)
}

/// A vector is a row on the left and a column on the right. The longer of the inner dimensions is truncated.
fn multiply(c: &mut Checker, call: &Call) -> Checked<Term> {
    let [left, right] = [0, 1].map(|index| &call.given.terms[index]);
    let (Some(a), Some(b)) = (c.types.numeric(left.ty), c.types.numeric(right.ty)) else {
        return c.no_overload(call.given);
    };
    let (rows, columns, inner) = match (a.shape, b.shape) {
        (Shape::Scalar, _) | (_, Shape::Scalar) => {
            return c.binary(glisten_preprocess::Punct::Star, left, right, call.span);
        }
        (Shape::Vector(m), Shape::Vector(n)) => (None, None, m.min(n)),
        (Shape::Vector(m), Shape::Matrix(n, columns)) => {
            (None, Some(columns), if m == 1 { n } else { m.min(n) })
        }
        (Shape::Matrix(rows, m), Shape::Vector(n)) => {
            (Some(rows), None, if n == 1 { m } else { m.min(n) })
        }
        (Shape::Matrix(rows, m), Shape::Matrix(n, columns)) => {
            (Some(rows), Some(columns), m.min(n))
        }
    };
    let base = match a.base.join(b.base) {
        Base::Bool | Base::LiteralInt => Base::Int,
        Base::LiteralFloat => Base::Float,
        base => base,
    };
    let first = rows.map_or(Shape::Vector(inner), |rows| Shape::Matrix(rows, inner));
    let second = columns.map_or(Shape::Vector(inner), |columns| {
        Shape::Matrix(inner, columns)
    });
    let ty = base.shaped(match (rows, columns) {
        (Some(rows), Some(columns)) => Shape::Matrix(rows, columns),
        (Some(count), None) | (None, Some(count)) => Shape::Vector(count),
        (None, None) => Shape::Scalar,
    });
    let a = c.implicit(left, base.shaped(first))?;
    let b = c.implicit(right, base.shaped(second))?;
    let lowered = c.lower(ty.ty());
    // The IR's matrices are the transposes of HLSL's, so the operands change places.
    let op = match (first.as_grid(), second.as_grid()) {
        _ if !base.is_float() || inner == 1 => None,
        (Some(_), Some(_)) => Some(Op::MatrixTimesMatrix),
        (Some(_), None) => Some(Op::VectorTimesMatrix),
        (None, Some(_)) => Some(Op::MatrixTimesVector),
        (None, None) => Some(Op::Dot),
    };
    if let Some(op) = op {
        return call.result(ty, c.op(op, lowered, &[b, a]));
    }
    let width = columns.unwrap_or(1);
    let mut sums = Vec::new();
    for row in 0..rows.unwrap_or(1) {
        let across = c.shuffle(
            a,
            first,
            &(0..inner).map(|at| row * inner + at).collect::<Vec<_>>(),
        );
        for column in 0..width {
            let down = c.shuffle(
                b,
                second,
                &(0..inner).map(|at| at * width + column).collect::<Vec<_>>(),
            );
            sums.push(dot(c, across, down));
        }
    }
    call.result(ty, c.assemble(lowered, &mut sums.into_iter()))
}
