//! Operators, through the formulas that the IR folds constants with.

use glisten_ir::expand::{Operand, Part, Term, expand};
use glisten_ir::*;
use glisten_targets::languages::Language;

use super::Evaluated;
use crate::variables::Numbers;

type Constant = Term<'static, Evaluator>;

pub fn scalar(number: Number) -> Numbers {
    Operand::scalar(Term::constant(&Evaluator, number).part)
}

fn term(part: Part<Number>) -> Constant {
    Term::constant(&Evaluator, part.value)
}

fn map(numbers: &Numbers, each: impl Fn(Constant) -> Constant) -> Numbers {
    let parts: SmallVec<[Part<Number>; 4]> = numbers
        .parts
        .iter()
        .map(|&part| each(term(part)).part)
        .collect();
    Operand {
        shape: numbers.shape.with(parts[0].scalar),
        parts,
    }
}

pub fn convert(numbers: &Numbers, to: Scalar) -> Numbers {
    map(numbers, |it| it.convert(to))
}

/// The type that operands are converted to: a float before an integer, then the wider, then the unsigned.
pub fn common_scalar(operands: &[Numbers]) -> Scalar {
    let rank = |it: &Scalar| (it.is_float(), it.is_integer(), it.bits(), !it.is_signed());
    let scalars = operands.iter().map(|operand| operand.shape.scalar);
    scalars.max_by_key(rank).unwrap_or(Scalar::I32)
}

/// Gives operands one type. A scalar is repeated.
pub fn unify(operands: &[Numbers], scalar: Scalar) -> Evaluated<Vec<Numbers>> {
    let shapes = operands.iter().map(|operand| operand.shape.with(scalar));
    let shape = shapes.max_by_key(|shape| shape.components());
    let shape = shape.expect("there is an operand");
    let fit = |operand: &Numbers| {
        let converted = convert(operand, scalar);
        match converted.parts[..] {
            _ if converted.shape == shape => Ok(converted),
            [only] => Ok(Operand {
                shape,
                parts: smallvec![only; shape.components() as usize],
            }),
            _ => Err("the operands differ in size".into()),
        }
    };
    operands.iter().map(fit).collect()
}

pub fn apply(op: Op, result: Shape, operands: &[Numbers]) -> Evaluated<Numbers> {
    let parts = expand(&Evaluator, op, result, operands);
    let parts = parts.filter(|parts| parts.len() == result.components() as usize);
    Ok(Operand {
        shape: result,
        parts: parts.ok_or("the operands do not fit")?,
    })
}

pub fn unary(operator: &str, operand: &Numbers) -> Evaluated<Numbers> {
    let scalar = operand.shape.scalar;
    match operator {
        "!" => Ok(map(operand, |it| !it.convert(Scalar::Bool))),
        "~" if scalar.is_integer() => Ok(map(operand, |it| !it)),
        "-" if scalar != Scalar::Bool => Ok(map(operand, |it| -it)),
        "+" => Ok(operand.clone()),
        _ => Err(format!("`{operator}` does not take that type")),
    }
}

pub fn binary(
    operator: &str,
    left: Numbers,
    right: Numbers,
    language: Language,
) -> Evaluated<Numbers> {
    let has_matrix = left.shape.is_matrix() || right.shape.is_matrix();
    let has_scalar = left.shape.is_scalar() || right.shape.is_scalar();
    if language == Language::Glsl && operator == "*" && has_matrix && !has_scalar {
        return product(left, right);
    }
    let first = left.shape.scalar;
    let operands = [left, right];
    let scalar = match common_scalar(&operands) {
        Scalar::Bool if !matches!(operator, "==" | "!=") => Scalar::I32,
        common if matches!(operator, "<<" | ">>") && common.is_integer() && first.is_integer() => {
            first
        }
        common => common,
    };
    let operands = unify(&operands, scalar)?;
    let each: fn(Constant, Constant) -> Constant = match operator {
        "+" => |a, b| a + b,
        "-" => |a, b| a - b,
        "*" => |a, b| a * b,
        "/" => |a, b| a / b,
        "==" => |a, b| a.equals(b),
        "!=" => |a, b| a.differs(b),
        "<" => |a, b| a.lt(b),
        "<=" => |a, b| a.le(b),
        ">" => |a, b| a.gt(b),
        ">=" => |a, b| a.ge(b),
        "%" if scalar.is_float() => return apply(Op::FRem, operands[0].shape, &operands),
        _ if scalar.is_float() => return Err(format!("`{operator}` takes integers")),
        "%" => |a, b| a % b,
        "&" => |a, b| a & b,
        "|" => |a, b| a | b,
        "^" => |a, b| a ^ b,
        "<<" => |a, b| a << b,
        _ => |a, b| a >> b,
    };
    let pairs = operands[0].parts.iter().zip(&operands[1].parts);
    let parts: SmallVec<[Part<Number>; 4]> =
        pairs.map(|(&a, &b)| each(term(a), term(b)).part).collect();
    // GLSL compares whole values.
    let whole = match (language, operator) {
        (Language::Glsl, "==") => parts.iter().all(|part| part.value.bits != 0),
        (Language::Glsl, "!=") => parts.iter().any(|part| part.value.bits != 0),
        _ => {
            let shape = operands[0].shape.with(parts[0].scalar);
            return Ok(Operand { shape, parts });
        }
    };
    Ok(self::scalar(Number::new(Scalar::Bool, whole.into())))
}

/// Of a matrix and a matrix or a vector, as GLSL has it.
pub fn product(left: Numbers, right: Numbers) -> Evaluated<Numbers> {
    let common = common_scalar(&[left.clone(), right.clone()]);
    let scalar = if common.is_float() {
        common
    } else {
        Scalar::F32
    };
    let [a, b] = [left.shape, right.shape];
    let (op, inner, rows, columns) = match (a.is_matrix(), b.is_matrix()) {
        (true, true) => (Op::MatrixTimesMatrix, a.columns, a.rows, b.columns),
        (true, false) => (Op::MatrixTimesVector, a.columns, a.rows, 1),
        (false, true) => (Op::VectorTimesMatrix, a.rows, b.columns, 1),
        (false, false) => return Err("one factor must be a matrix".into()),
    };
    if inner != b.rows {
        return Err("the factors differ in size".into());
    }
    let factors = [convert(&left, scalar), convert(&right, scalar)];
    apply(
        op,
        Shape {
            scalar,
            rows,
            columns,
        },
        &factors,
    )
}
