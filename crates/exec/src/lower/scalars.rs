//! Emits primitive ops in the few types and ops that kernels have.

use std::cell::{Cell, Ref, RefCell, RefMut};

use glisten_base::{Code, Diagnostic, limits};
use glisten_ir::expand::{Emit, Part, Term};
use glisten_ir::*;

use super::float_controls::{FloatControls, rounded_to_odd};
use super::{Lowered, math, wide};
use crate::carrier;
use crate::kernel::MemoryMap;
use crate::routine::Request;

pub type Word<'a, 'm> = Term<'a, Scalars<'m>>;

pub struct Scalars<'m> {
    folder: RefCell<Folder<'m>>,
    /// Whether what is emitted now must not be contracted.
    pub precise: Cell<bool>,
    pub controls: Cell<FloatControls>,
}

impl<'m> Scalars<'m> {
    pub fn new(folder: Folder<'m>) -> Self {
        Scalars {
            folder: RefCell::new(folder),
            precise: Cell::new(false),
            controls: Cell::default(),
        }
    }

    pub fn finish(self) -> Function {
        self.folder.into_inner().b.finish()
    }

    pub fn folder(&self) -> RefMut<'_, Folder<'m>> {
        self.folder.borrow_mut()
    }

    pub fn module(&self) -> Ref<'_, Module> {
        Ref::map(self.folder.borrow(), |folder| &*folder.b.module)
    }

    pub fn unsupported(&self, what: impl std::fmt::Display) -> Diagnostic {
        Code::Unsupported.refusal(
            self.folder().b.span,
            format!("the executor does not support {what}"),
        )
    }

    /// Refuses a count that is past its limit.
    pub fn within(&self, limit: limits::Limit, count: u64) -> Lowered<()> {
        limit
            .check(count)
            .map_err(|message| Code::TooLarge.refusal(self.folder().b.span, message))
    }

    pub fn word(&self, scalar: Scalar, value: Value) -> Word<'_, 'm> {
        Term {
            emit: self,
            part: Part { scalar, value },
        }
    }

    pub fn number(&self, scalar: Scalar, bits: u64) -> Word<'_, 'm> {
        Term::constant(self, Number::new(scalar, bits))
    }

    pub fn u32(&self, value: u32) -> Word<'_, 'm> {
        self.number(Scalar::U32, value.into())
    }

    /// The value of a `u32` that is a constant.
    pub fn known(&self, word: Word) -> Option<u32> {
        self.module().as_u32(word.part.value)
    }

    /// Emits arithmetic that is the same in any shader: nothing is contracted, and no float controls hold.
    pub fn plainly<T>(&self, emit: impl FnOnce() -> T) -> T {
        let precise = self.precise.replace(true);
        let controls = self.controls.take();
        let result = emit();
        self.precise.set(precise);
        self.controls.set(controls);
        result
    }

    /// Adds an instruction as it is.
    pub fn inst(&self, op: Op, ty: Type, args: Operands) -> Value {
        self.named(None, op, ty, args)
    }

    /// The same, with the name of the variable that the sanitizer is to speak of.
    pub fn named(
        &self,
        name: Option<glisten_base::Symbol>,
        op: Op,
        ty: Type,
        args: Operands,
    ) -> Value {
        let mut folder = self.folder();
        let flags = if self.precise.get() && matches!(op, Op::FAdd | Op::FSub | Op::FMul) {
            Flags::NO_CONTRACTION
        } else {
            Flags::NONE
        };
        let inst = Inst {
            flags,
            name,
            ..Inst::new(op, ty, args, folder.b.span)
        };
        folder.add(inst)
    }

    /// Each operand takes one row of the call.
    pub fn call_host(&self, map: &mut MemoryMap, request: Request, operands: &[Word]) -> Value {
        let mut args: Operands = smallvec![Operand::Literal(map.requests.len() as u32)];
        args.extend(operands.iter().map(|word| Operand::from(word.part.value)));
        map.requests.push(request);
        self.inst(ops::ROUTINE, Type::U32, args)
    }

    pub fn call_result(&self, call: Value, row: u32) -> Word<'_, 'm> {
        let operands = smallvec![call.into(), Operand::Literal(row)];
        self.word(
            Scalar::U32,
            self.inst(ops::ROUTINE_RESULT, Type::U32, operands),
        )
    }

    /// What `body` gives where `condition` holds, and `otherwise` elsewhere. No lane may need `body` at all.
    pub fn only_if<'a, const N: usize>(
        &'a self,
        condition: Word<'a, 'm>,
        otherwise: [Word<'a, 'm>; N],
        body: impl FnOnce() -> [Word<'a, 'm>; N],
    ) -> [Word<'a, 'm>; N] {
        let after = Target::After(
            self.folder()
                .b
                .open(ConstructKind::If(condition.part.value)),
        );
        let mark = self.folder().mark();
        self.folder().b.enter(0);
        let taken = body();
        let mut folder = self.folder();
        folder.b.exit(after, &taken.map(|word| word.part.value));
        folder.leave(mark);
        folder.b.enter(1);
        folder.b.exit(after, &otherwise.map(|word| word.part.value));
        folder.b.close();
        let result = |word: Word| {
            self.word(
                word.scalar(),
                Value::Inst(folder.b.func.add_param(
                    after,
                    Type::scalar(carrier(word.scalar())),
                    None,
                )),
            )
        };
        otherwise.map(result)
    }

    /// Applies `step` so many times, and at least once. It is given the number of steps before it, as an `i32`.
    pub fn repeat<'a, const N: usize>(
        &'a self,
        count: Word<'a, 'm>,
        initial: [Word<'a, 'm>; N],
        step: impl FnOnce(Word<'a, 'm>, [Word<'a, 'm>; N]) -> [Word<'a, 'm>; N],
    ) -> [Word<'a, 'm>; N] {
        let param = |target: Target, like: Word, first: Option<Value>| {
            let ty = Type::scalar(carrier(like.scalar()));
            let id = self.folder().b.func.add_param(target, ty, first);
            self.word(like.scalar(), Value::Inst(id))
        };
        let zero = count.like(0);
        let mark = self.folder().mark();
        let id = self.folder().b.open(ConstructKind::Loop);
        let [body, continuing] = [0, 1].map(|arm| Target::Enter(self.folder().b.arm(id, arm)));
        let index = param(body, zero, Some(zero.part.value));
        let before = initial.map(|word| param(body, word, Some(word.part.value)));
        let passed = initial.map(|word| param(continuing, word, None));

        self.folder().b.enter(0);
        let after = step(index, before).map(|word| word.part.value);
        let goes_on = (index + 1).lt(count).part.value;
        self.folder()
            .b
            .exit_if(goes_on, false, Target::After(id), &after);
        self.folder().b.exit(continuing, &after);
        self.folder().leave(mark);

        self.folder().b.enter(1);
        let mut next = vec![(index + 1).part.value];
        next.extend(passed.map(|word| word.part.value));
        self.folder().b.exit(body, &next);
        self.folder().leave(mark);
        self.folder().b.close();
        initial.map(|word| param(Target::After(id), word, None))
    }

    pub fn raw<'a>(&'a self, op: Op, result: Scalar, args: &[Word<'a, 'm>]) -> Word<'a, 'm> {
        self.word(
            result,
            self.inst(
                op,
                Type::scalar(carrier(result)),
                args.iter().map(|arg| arg.part.value.into()).collect(),
            ),
        )
    }

    fn legalize<'a>(&'a self, op: Op, result: Scalar, args: &[Word<'a, 'm>]) -> Word<'a, 'm> {
        let x = args[0];
        let involves =
            |test: fn(Scalar) -> bool| test(result) || args.iter().any(|arg| test(arg.scalar()));
        match op {
            Op::Select => self.raw(op, result, args),
            Op::FConvert if result == x.scalar() => x,
            Op::Bitcast | Op::UConvert | Op::SConvert
                if carrier(result) == carrier(x.scalar()) && result.bits() == x.scalar().bits() =>
            {
                self.word(result, x.part.value)
            }
            Op::Bitcast => self.raw(op, result, args),
            Op::FConvert if (x.scalar(), result.bits()) == (Scalar::F64, 16) => {
                rounded_to_odd(x).convert(result)
            }
            _ if involves(is_half) => self.half(op, result, args),
            _ if involves(|scalar| scalar.is_integer() && scalar.bits() < 32) => {
                self.narrow(op, result, args)
            }
            Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic => {
                self.raw(op, result, &[x, args[1].convert(result)])
            }
            Op::BitCount => count_bits(x.as_unsigned()).convert(result),
            Op::BitReverse => reverse_bits(x.as_unsigned()),
            Op::FindUMsb => {
                let smeared = (0..x.scalar().bits().ilog2())
                    .fold(x.as_unsigned(), |x, step| x | x >> (1 << step));
                count_bits(smeared).convert(result) - 1
            }
            Op::InverseSqrt => x.like(1) / x.sqrt(),
            Op::Pow => {
                let exponent = self.module().as_number(args[1].part.value);
                math::power(x, args[1], exponent.map(Number::as_f64))
            }
            _ => math::transcendental(op, args)
                .or_else(|| self.plainly(|| wide::spell(op, result, args)))
                .map_or_else(
                    || self.raw(op, result, args),
                    |word| self.word(result, word.part.value),
                ),
        }
    }

    /// Computes in `f32`, which holds every result of 16 bits closely enough to round it rightly.
    fn half<'a>(&'a self, op: Op, result: Scalar, args: &[Word<'a, 'm>]) -> Word<'a, 'm> {
        let bits = |word: Word| self.word(Scalar::U32, word.part.value);
        let contracts = matches!(op, Op::FAdd | Op::FSub) && !self.precise.get();
        let widen = |&arg: &Word<'a, 'm>| match arg.scalar() {
            Scalar::BF16 => (bits(arg) << 16).bitcast(Scalar::F32),
            Scalar::F16 => match self.unrounded_product(arg) {
                Some(product) if contracts => product,
                _ => self.raw(ops::HALF_TO_FLOAT, Scalar::F32, &[arg]),
            },
            _ => arg,
        };
        match op {
            Op::FNegate => return bits(args[0]) ^ 0x8000,
            Op::FAbs => return bits(args[0]) & 0x7fff,
            _ => {}
        }
        let args: SmallVec<[Word; 3]> = args.iter().map(widen).collect();
        if !is_half(result) {
            return self.legalize(op, result, &args);
        }
        let wide = self.legalize(op, Scalar::F32, &args);
        let wide = self.word(Scalar::F32, wide.part.value);
        match result {
            Scalar::F16 => self.raw(ops::FLOAT_TO_HALF, result, &[wide]),
            _ => to_bfloat(wide),
        }
    }

    /// For an `f16` that is the product of two others, and may be contracted: that product as an `f32`, which is exact.
    fn unrounded_product(&self, half: Word) -> Option<Word<'_, 'm>> {
        let folder = self.folder.borrow();
        let Builder { func, module, .. } = &folder.b;
        let wide = func
            .defined_by(half.part.value, ops::FLOAT_TO_HALF)?
            .value(0);
        let product = func.defined_by(wide, Op::FMul)?;
        let is_half = |factor: Value| match module.as_number(factor).map(Number::as_f64) {
            Some(number) => Number::float(Scalar::F16, number).as_f64() == number,
            None => func.defined_by(factor, ops::HALF_TO_FLOAT).is_some(),
        };
        let may_contract = !product.flags.has(Flags::NO_CONTRACTION);
        (may_contract && product.values().all(is_half)).then(|| self.word(Scalar::F32, wide))
    }

    /// Computes 8- and 16-bit integers in 32 bits.
    fn narrow<'a>(&'a self, op: Op, result: Scalar, args: &[Word<'a, 'm>]) -> Word<'a, 'm> {
        let is_narrow = |scalar: Scalar| scalar.is_integer() && scalar.bits() < 32;
        let signed = [
            Op::SDiv,
            Op::SRem,
            Op::SMin,
            Op::SMax,
            Op::SAbs,
            Op::ShiftRightArithmetic,
            Op::SLessThan,
            Op::SLessThanEqual,
            Op::SConvert,
            Op::ConvertSToF,
            ops::SMUL_HIGH,
        ];
        let widen = |&arg: &Word<'a, 'm>| match 32 - i64::from(arg.scalar().bits()) {
            _ if !is_narrow(arg.scalar()) => arg,
            spare if signed.contains(&op) => {
                self.word(Scalar::I32, arg.part.value) << spare >> spare
            }
            _ => self.word(Scalar::U32, arg.part.value),
        };
        let mut args: SmallVec<[Word; 3]> = args.iter().map(widen).collect();
        if !is_narrow(result) {
            return self.legalize(op, result, &args);
        }
        let bits = i64::from(result.bits());
        let max = result.mask() as i64;
        if matches!(
            op,
            Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic
        ) {
            args[1] = args[1] & (bits - 1);
        }
        let wide = match op {
            ops::UMUL_HIGH | ops::SMUL_HIGH => (args[0] * args[1]) >> bits,
            Op::BitReverse => reverse_bits(args[0]) >> (32 - bits),
            Op::ConvertFToS => self
                .legalize(op, Scalar::I32, &args)
                .clamp(!(max >> 1), max >> 1),
            Op::ConvertFToU => self.legalize(op, Scalar::U32, &args).min(max),
            _ => self.legalize(op, Scalar::U32, &args),
        };
        self.word(result, (wide & max).part.value)
    }
}

impl Emit for Scalars<'_> {
    type Value = Value;

    fn constant(&self, number: Number) -> Value {
        self.folder()
            .b
            .module
            .number(Number::new(carrier(number.scalar), number.bits))
            .into()
    }

    fn primitive(&self, op: Op, result: Scalar, args: &[Part<Value>]) -> Value {
        let args: SmallVec<[Word; 3]> =
            args.iter().map(|&part| Term { emit: self, part }).collect();
        let controls = self.controls.take();
        if controls == FloatControls::default() {
            return self.legalize(op, result, &args).part.value;
        }
        let precise = self.precise.replace(true);
        let word = controls.apply(op, result, &args);
        self.precise.set(precise);
        self.controls.set(controls);
        word.part.value
    }
}

fn is_half(scalar: Scalar) -> bool {
    matches!(scalar, Scalar::F16 | Scalar::BF16)
}

/// The upper half of an `f32`, rounded to nearest even. A NaN stays one.
fn to_bfloat<'a, 'm>(x: Word<'a, 'm>) -> Word<'a, 'm> {
    let bits = x.as_unsigned();
    let rounded = bits + 0x7fff + (bits >> 16 & 1);
    x.equals(x).select(rounded, bits | 1 << 22) >> 16
}

/// A mask of the lower half of each group of `2 * width` bits.
fn lower_halves(width: i64) -> i64 {
    (u64::MAX / ((1 << width) + 1)) as i64
}

fn count_bits<E: Emit>(x: Term<'_, E>) -> Term<'_, E> {
    let bytes = [1, 2, 4].into_iter().fold(x, |x, width| {
        (x & lower_halves(width)) + (x >> width & lower_halves(width))
    });
    (bytes * 0x0101_0101_0101_0101) >> i64::from(x.scalar().bits() - 8)
}

fn reverse_bits<E: Emit>(x: Term<'_, E>) -> Term<'_, E> {
    let widths = (0..x.scalar().bits().ilog2()).map(|step| 1 << step);
    widths.fold(x, |x, width| {
        (x & lower_halves(width)) << width | x >> width & lower_halves(width)
    })
}
