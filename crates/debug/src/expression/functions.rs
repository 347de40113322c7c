//! Constructors, and the built-in functions that an expression may call.

use glisten_ir::expand::Operand;
use glisten_ir::*;
use glisten_targets::languages::{Language, types};

use super::Evaluated;
use super::arithmetic::{apply, common_scalar, convert, product, scalar, unify};
use crate::variables::Numbers;

/// How a function's result follows from its arguments, once those have one type.
#[derive(Clone, Copy)]
enum Yields {
    Alike,
    /// One component.
    Scalar,
    /// As many components of another type.
    Each(Scalar),
}

/// Only its names are the debugger's own: an op is evaluated by the IR's formula for it.
struct Function {
    /// In GLSL and in HLSL.
    names: &'static [&'static str],
    arguments: usize,
    /// For floats, signed integers and unsigned ones. `Nop` converts to floats.
    ops: [Op; 3],
    yields: Yields,
}

const fn numbers(
    names: &'static [&'static str],
    arguments: usize,
    ops: [Op; 3],
    yields: Yields,
) -> Function {
    Function {
        names,
        arguments,
        ops,
        yields,
    }
}

const fn floats(
    names: &'static [&'static str],
    arguments: usize,
    op: Op,
    yields: Yields,
) -> Function {
    numbers(names, arguments, [op, Op::Nop, Op::Nop], yields)
}

#[rustfmt::skip]
static FUNCTIONS: &[Function] = &[
    numbers(&["abs"], 1, [Op::FAbs, Op::SAbs, Op::Bitcast], Yields::Alike),
    numbers(&["sign"], 1, [Op::FSign, Op::SSign, Op::Nop], Yields::Alike),
    numbers(&["min"], 2, [Op::FMin, Op::SMin, Op::UMin], Yields::Alike),
    numbers(&["max"], 2, [Op::FMax, Op::SMax, Op::UMax], Yields::Alike),
    numbers(&["clamp"], 3, [Op::FClamp, Op::SClamp, Op::UClamp], Yields::Alike),
    numbers(&["floatBitsToUint", "asuint"], 1, [Op::Bitcast; 3], Yields::Each(Scalar::U32)),
    numbers(&["floatBitsToInt", "asint"], 1, [Op::Bitcast; 3], Yields::Each(Scalar::I32)),
    numbers(&["uintBitsToFloat", "intBitsToFloat", "asfloat"], 1, [Op::Bitcast; 3], Yields::Each(Scalar::F32)),
    floats(&["floor"], 1, Op::Floor, Yields::Alike),
    floats(&["ceil"], 1, Op::Ceil, Yields::Alike),
    floats(&["round"], 1, Op::RoundEven, Yields::Alike),
    floats(&["trunc"], 1, Op::Trunc, Yields::Alike),
    floats(&["fract", "frac"], 1, Op::Fract, Yields::Alike),
    floats(&["mod"], 2, Op::FMod, Yields::Alike),
    floats(&["fmod"], 2, Op::FRem, Yields::Alike),
    floats(&["mix", "lerp"], 3, Op::FMix, Yields::Alike),
    floats(&["step"], 2, Op::Step, Yields::Alike),
    floats(&["smoothstep"], 3, Op::SmoothStep, Yields::Alike),
    floats(&["sqrt"], 1, Op::Sqrt, Yields::Alike),
    floats(&["inversesqrt", "rsqrt"], 1, Op::InverseSqrt, Yields::Alike),
    floats(&["pow"], 2, Op::Pow, Yields::Alike),
    floats(&["exp"], 1, Op::Exp, Yields::Alike),
    floats(&["exp2"], 1, Op::Exp2, Yields::Alike),
    floats(&["log"], 1, Op::Log, Yields::Alike),
    floats(&["log2"], 1, Op::Log2, Yields::Alike),
    floats(&["sin"], 1, Op::Sin, Yields::Alike),
    floats(&["cos"], 1, Op::Cos, Yields::Alike),
    floats(&["tan"], 1, Op::Tan, Yields::Alike),
    floats(&["asin"], 1, Op::Asin, Yields::Alike),
    floats(&["acos"], 1, Op::Acos, Yields::Alike),
    floats(&["atan"], 1, Op::Atan, Yields::Alike),
    floats(&["atan", "atan2"], 2, Op::Atan2, Yields::Alike),
    floats(&["degrees"], 1, Op::Degrees, Yields::Alike),
    floats(&["radians"], 1, Op::Radians, Yields::Alike),
    floats(&["normalize"], 1, Op::Normalize, Yields::Alike),
    floats(&["reflect"], 2, Op::Reflect, Yields::Alike),
    floats(&["cross"], 2, Op::Cross, Yields::Alike),
    floats(&["length"], 1, Op::Length, Yields::Scalar),
    floats(&["distance"], 2, Op::Distance, Yields::Scalar),
    floats(&["dot"], 2, Op::Dot, Yields::Scalar),
    floats(&["isnan"], 1, Op::IsNan, Yields::Each(Scalar::Bool)),
    floats(&["isinf"], 1, Op::IsInf, Yields::Each(Scalar::Bool)),
];

/// There is at least one argument.
pub fn call(name: &str, arguments: Vec<Numbers>) -> Evaluated<Numbers> {
    if let Some(shape) = type_named(name) {
        return construct(shape, &arguments);
    }
    match (name, &arguments[..]) {
        ("any" | "all", [only]) => {
            let op = if name == "any" { Op::Any } else { Op::All };
            let truths = convert(only, Scalar::Bool);
            return apply(op, Shape::vector(Scalar::Bool, 1), &[truths]);
        }
        ("saturate", [only]) => {
            let [zero, one] = [0.0, 1.0].map(|bound| scalar(Number::float(Scalar::F16, bound)));
            return call("clamp", vec![only.clone(), zero, one]);
        }
        // HLSL's rows are the IR's columns.
        ("mul", [left, right]) => return product(right.clone(), left.clone()),
        _ => {}
    }
    let fits = |it: &&Function| it.names.contains(&name) && it.arguments == arguments.len();
    let Some(&Function { ops, yields, .. }) = FUNCTIONS.iter().find(fits) else {
        let count = arguments.len();
        return Err(format!(
            "the debugger has no function `{name}` that takes {count}"
        ));
    };
    let [float, signed, unsigned] = ops;
    let common = common_scalar(&arguments);
    let (op, scalar) = match common.class() {
        Class::Float => (float, common),
        Class::Signed if signed != Op::Nop => (signed, common),
        Class::Unsigned if unsigned != Op::Nop => (unsigned, common),
        _ => (float, Scalar::F32),
    };
    let arguments = unify(&arguments, scalar)?;
    let shape = arguments[0].shape;
    let result = match yields {
        Yields::Alike => shape,
        Yields::Scalar => Shape::vector(scalar, 1),
        Yields::Each(scalar) => shape.with(scalar),
    };
    let is_misfit = match op {
        Op::Cross => shape.rows != 3,
        Op::Bitcast => scalar.bits() != result.scalar.bits(),
        _ => false,
    };
    if is_misfit || shape.is_matrix() {
        return Err(format!("`{name}` does not take that type"));
    }
    apply(op, result, &arguments)
}

/// A scalar or a vector, in either language's words.
pub fn type_named(name: &str) -> Option<Shape> {
    use Scalar::*;
    let scalars = [Bool, I32, U32, F32, F16, F64, I16, U16, I64, U64].into_iter();
    let mut shapes =
        scalars.flat_map(|scalar| (1..=4).map(move |rows| Shape::vector(scalar, rows)));
    shapes.find(|&shape| {
        let mut languages = [Language::Glsl, Language::Hlsl].into_iter();
        languages.any(|language| types::numeric_name(language, shape) == name)
    })
}

/// From the components of the arguments, or from one scalar that is repeated.
pub fn construct(shape: Shape, arguments: &[Numbers]) -> Evaluated<Numbers> {
    let count = shape.components() as usize;
    let converted = arguments
        .iter()
        .flat_map(|it| convert(it, shape.scalar).parts);
    let mut parts: SmallVec<[_; 4]> = converted.collect();
    if let [only] = parts[..] {
        parts.resize(count, only);
    }
    if parts.len() < count {
        return Err(format!(
            "that takes {count} components, not {}",
            parts.len()
        ));
    }
    parts.truncate(count);
    Ok(Operand { shape, parts })
}
