//! Makes a function for an op that the language lacks, from the formula that the folder and the executor use.

use std::cell::RefCell;

use glisten_base::HashMap;
use glisten_ir::expand::{self, Emit, Part, Term};
use glisten_ir::*;
use glisten_targets::languages::{Language, types};

use super::composites::compose;

#[derive(Default)]
pub struct Helpers {
    known: HashMap<(Op, Type, Vec<Type>), FuncId>,
    new: Vec<FuncId>,
}

impl Helpers {
    pub fn take_new(&mut self) -> Vec<FuncId> {
        std::mem::take(&mut self.new)
    }

    /// `None` if the op has no formula for these types.
    pub fn call(
        &mut self,
        b: &mut Builder,
        language: Language,
        name: &str,
        op: Op,
        ty: Type,
        args: &[Value],
    ) -> Option<Value> {
        let key = (
            op,
            ty,
            args.iter().map(|&arg| b.type_of(arg)).collect::<Vec<_>>(),
        );
        let function = match self.known.get(&key) {
            Some(&function) => function,
            None => {
                let mut function = define(b.module, op, ty, &key.2)?;
                let subject = ty
                    .shape()
                    .filter(|shape| !shape.is_scalar())
                    .or(key.2[0].shape())?;
                let suffix = types::numeric_name(language, subject).replace(['<', '>'], "");
                function.name = Some(b.module.names.intern(&format!("{name}_{suffix}")));
                let function = b.module.functions.push(function);
                self.known.insert(key, function);
                self.new.push(function);
                function
            }
        };
        Some(
            b.inst(
                Op::FunctionCall,
                ty,
                [Operand::Func(function)]
                    .into_iter()
                    .chain(args.iter().map(|&arg| arg.into()))
                    .collect(),
            ),
        )
    }
}

fn define(module: &mut Module, op: Op, result: Type, types: &[Type]) -> Option<Function> {
    let shapes: Vec<Shape> = types.iter().map(|ty| ty.shape()).collect::<Option<_>>()?;
    let first = result
        .shape()
        .or_else(|| module.types.part(result, 0)?.shape())?;
    let mut b = Builder::new(
        module,
        Function {
            result,
            ..Function::default()
        },
    );
    let name = |(&ty, name): (&Type, &str)| {
        let param = b.param(ty);
        b.func.insts[param].name = Some(b.module.names.intern(name));
        Value::Inst(param)
    };
    let params: Vec<Value> = types.iter().zip(["a", "b", "c", "d"]).map(name).collect();
    // These have entries for scalars only. Other formulas work on whole vectors if all their operands are.
    let is_per_component = matches!(op, Op::Select | Op::QuantizeToF16)
        || op == Op::Bitcast && shapes[0].rows == first.rows;
    let is_whole = ops::row(op).componentwise
        && !is_per_component
        && shapes.iter().all(|shape| shape.rows == first.rows);
    let has_narrow = shapes
        .iter()
        .chain([&first])
        .any(|shape| matches!(shape.scalar.bits(), 8 | 16));
    let code = Code {
        f: RefCell::new(Folder::new(b)),
        rows: if is_whole { first.rows } else { 1 },
        has_narrow,
    };
    let operands: Vec<_> = params
        .iter()
        .zip(&shapes)
        .map(|(&param, &shape)| code.operand(param, shape, is_whole))
        .collect();
    let term = |at: usize| Term {
        emit: &code,
        part: operands[at].parts[0],
    };
    let parts: Vec<Value> = match primitive_formula(op, term) {
        Some(result) => vec![result.part.value],
        None if is_per_component => {
            let component = |at: usize| {
                code.primitive(
                    op,
                    first.scalar,
                    &operands.iter().map(|arg| arg.parts[at]).collect::<Vec<_>>(),
                )
            };
            (0..first.rows.into()).map(component).collect()
        }
        None => {
            let shape = if is_whole {
                Shape::vector(first.scalar, 1)
            } else {
                first
            };
            expand::expand(&code, op, shape, &operands)?
                .iter()
                .map(|part| part.value)
                .collect()
        }
    };
    let mut b = code.f.into_inner().b;
    let value = if is_whole {
        parts[0]
    } else {
        assemble(&mut b, result, &mut parts.into_iter())
    };
    b.exit(Target::Return, &[value]);
    Some(b.finish())
}

fn assemble(b: &mut Builder, ty: Type, scalars: &mut impl Iterator<Item = Value>) -> Value {
    use crate::edit::Build;
    let Some(count) = b.module.part_count(ty) else {
        let scalar = scalars.next().expect("the formula gives every component");
        return b.cast(scalar, ty.component().expect("a leaf is a scalar"));
    };
    let part = |index| {
        assemble(
            b,
            b.module.types.part(ty, index).expect("it has the part"),
            scalars,
        )
    };
    let parts: Vec<Value> = (0..count).map(part).collect();
    compose(b, ty, &parts)
}

/// For the ops that are primitive to the folder and the executor, and so have no formula in `expand`.
fn primitive_formula<'a, E: Emit>(
    op: Op,
    operand: impl Fn(usize) -> Term<'a, E>,
) -> Option<Term<'a, E>> {
    let x = operand(0);
    Some(match op {
        ops::UMUL_HIGH | ops::SMUL_HIGH => high_product(x, operand(1)),
        Op::Floor | Op::Ceil | Op::Trunc | Op::Round | Op::RoundEven => whole_number(op, x),
        Op::Sqrt => double_root(x),
        Op::InverseSqrt => x.like(1) / x.sqrt(),
        Op::Asinh => {
            let magnitude = log_with_root(x.abs(), 1.0);
            odd_series(
                x,
                [-1.0 / 6.0, 3.0 / 40.0],
                x.lt(0).select(-magnitude, magnitude),
            )
        }
        Op::Acosh => log_with_root(x, -1.0),
        Op::Atanh => {
            let ratio = (x + 1) / (x.like(1) - x);
            odd_series(x, [1.0 / 3.0, 1.0 / 5.0], ratio.unary(Op::Log) * 0.5)
        }
        _ => return None,
    })
}

/// `log(x + sqrt(x² + addend))`. Where the square could overflow, the addend no longer counts.
fn log_with_root<E: Emit>(x: Term<'_, E>, addend: f64) -> Term<'_, E> {
    let large = if x.scalar().bits() == 16 {
        128.0
    } else {
        4096.0
    };
    let exact = (x + (x * x + addend).sqrt()).unary(Op::Log);
    x.gt(large)
        .select(x.unary(Op::Log) + std::f64::consts::LN_2, exact)
}

/// `x + a x³ + b x⁵` near zero, where a logarithm's operand rounds to one, and `elsewhere` beyond.
fn odd_series<'a, E: Emit>(
    x: Term<'a, E>,
    [a, b]: [f64; 2],
    elsewhere: Term<'a, E>,
) -> Term<'a, E> {
    let square = x * x;
    let series = x + x * square * (square * b + a);
    x.abs().lt(0.0625).select(series, elsewhere)
}

/// The root of a `double`: scaled into the range of `float`, rooted there, and refined by two of Newton's steps.
fn double_root<E: Emit>(mut x: Term<'_, E>) -> Term<'_, E> {
    let mut scale = x.like(1);
    for exponent in [256, 128, 64, 32] {
        let root = 2f64.powi(exponent);
        let unless_large = x.lt((root * root).recip()).select(x.like(root), 1);
        let step = x.gt(root * root).select(x.like(root.recip()), unless_large);
        x = x * step * step;
        scale = scale / step;
    }
    let estimate = x.convert(Scalar::F32).sqrt().convert(x.scalar());
    let mut root = estimate;
    for _ in 0..2 {
        root = (root + x / root) * 0.5;
    }
    let is_exact = estimate.equals(0) | estimate.gt(f64::from(f32::MAX));
    is_exact.select(estimate, root * scale)
}

/// The upper half of a product, from the products of quarters.
fn high_product<'a, E: Emit>(a: Term<'a, E>, b: Term<'a, E>) -> Term<'a, E> {
    let half = i64::from(a.scalar().bits() / 2);
    let x = a.as_unsigned();
    let y = b.as_unsigned();
    let mask = (1i64 << half) - 1;
    let middle = (x >> half) * (y & mask) + (((x & mask) * (y & mask)) >> half);
    let other = (x & mask) * (y >> half) + (middle & mask);
    let high = (x >> half) * (y >> half) + (middle >> half) + (other >> half);
    if a.scalar().is_signed() {
        high.as_signed() - (a >> (2 * half - 1) & b) - (b >> (2 * half - 1) & a)
    } else {
        high
    }
}

/// Rounds a `double` through two 32-bit integers. From 2⁵² on, it is whole already.
fn whole_number<E: Emit>(op: Op, x: Term<'_, E>) -> Term<'_, E> {
    const HALF: f64 = (1u64 << 26) as f64;
    let high = (x * HALF.recip()).convert(Scalar::I32).convert(x.scalar()) * HALF;
    let low = (x - high).convert(Scalar::I32);
    let toward_zero = x
        .abs()
        .lt(HALF * HALF)
        .select(high + low.convert(x.scalar()), x);
    let rest = x - toward_zero;
    let goes_away = match op {
        Op::Trunc => return toward_zero,
        Op::Floor => rest.lt(0),
        Op::Ceil => rest.gt(0),
        _ => rest.abs().gt(0.5) | rest.abs().equals(0.5) & (low & 1).equals(1),
    };
    goes_away.select(toward_zero + x.lt(0).select(x.like(-1), 1), toward_zero)
}

struct Code<'a> {
    f: RefCell<Folder<'a>>,
    /// Each of the formula's scalars is a vector of this length.
    rows: u8,
    /// Whether the shader has 8- or 16-bit types. If not, narrow integers are held in 32 bits.
    has_narrow: bool,
}

impl Code<'_> {
    fn operand(&self, value: Value, shape: Shape, is_whole: bool) -> expand::Operand<Value> {
        if is_whole {
            return expand::Operand::scalar(Part {
                scalar: shape.scalar,
                value,
            });
        }
        let b = &mut self.f.borrow_mut().b;
        let mut values = vec![value];
        while b.type_of(values[0]).as_scalar().is_none() {
            let count = b
                .module
                .part_count(b.type_of(values[0]))
                .expect("it is a vector or matrix");
            values = values
                .iter()
                .flat_map(|&whole| (0..count).map(move |at| (whole, at)))
                .map(|(whole, at)| b.extract(whole, at))
                .collect();
        }
        expand::Operand {
            shape,
            parts: values
                .into_iter()
                .map(|value| Part {
                    scalar: shape.scalar,
                    value,
                })
                .collect(),
        }
    }

    fn held(&self, scalar: Scalar) -> Scalar {
        let is_widened = scalar.is_integer() && scalar.bits() < 32 && !self.has_narrow;
        match Scalar::of(scalar.class(), 32) {
            Some(wide) if is_widened => wide,
            _ => scalar,
        }
    }
}

impl Emit for Code<'_> {
    type Value = Value;

    fn constant(&self, number: Number) -> Value {
        let held = self.held(number.scalar);
        let number = if held == number.scalar {
            number
        } else {
            Number::int(held, number.as_i128() as i64)
        };
        self.f
            .borrow_mut()
            .b
            .module
            .splat(Shape::vector(held, self.rows), number)
            .into()
    }

    fn primitive(&self, op: Op, result: Scalar, args: &[Part<Value>]) -> Value {
        let held = self.held(result);
        let values: Vec<Value> = args.iter().map(|arg| arg.value).collect();
        let ty = Type::vector(held, self.rows);
        let is_resize = matches!(op, Op::UConvert | Op::SConvert | Op::Bitcast)
            && self.held(args[0].scalar).bits() == held.bits();
        let value = match self.held(args[0].scalar) {
            same if is_resize && same == held => values[0],
            _ => self
                .f
                .borrow_mut()
                .op(if is_resize { Op::Bitcast } else { op }, ty, &values),
        };
        if held == result {
            return value;
        }
        let wide = Term {
            emit: self,
            part: Part {
                scalar: held,
                value,
            },
        };
        let spare = i64::from(32 - result.bits());
        if result.is_signed() {
            wide << spare >> spare
        } else {
            wide & result.mask() as i64
        }
        .part
        .value
    }
}
