//! The builder's shorthands.

use glisten_grammar::BuiltIn;
use glisten_ir::*;

use super::built_in_input;

/// Shorthands that fold constants and skip what would do nothing.
pub trait Build {
    fn uint(&mut self, value: u32) -> Value;
    /// Names a value that an instruction defines.
    fn name(&mut self, value: Value, name: &str);
    /// Reads a built-in input that is one integer, as a `uint`.
    fn built_in_uint(&mut self, built_in: BuiltIn) -> Value;
    fn shape_of(&self, value: Value) -> Shape;
    fn folded(&mut self, op: Op, ty: Type, args: &[Value]) -> Value;
    fn part_pointer(&mut self, pointer: Value, index: u32) -> Value;
    fn swizzle(&mut self, vector: Value, picked: impl IntoIterator<Item = u32>) -> Value;
    /// The same bits with another component type of that width; an integer or `bool` as any integer.
    fn cast(&mut self, value: Value, to: Scalar) -> Value;
}

impl Build for Builder<'_> {
    fn uint(&mut self, value: u32) -> Value {
        self.module.u32(value).into()
    }

    fn name(&mut self, value: Value, name: &str) {
        if let Value::Inst(id) = value {
            self.func.insts[id].name = Some(self.module.names.intern(name));
        }
    }

    fn built_in_uint(&mut self, built_in: BuiltIn) -> Value {
        let variable = built_in_input(self.module, built_in, Type::U32);
        let value = self.load(Value::Global(variable));
        self.cast(value, Scalar::U32)
    }

    fn shape_of(&self, value: Value) -> Shape {
        self.type_of(value).shape().expect("the value is numeric")
    }

    fn folded(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        let operands: Operands = args.iter().map(|&arg| arg.into()).collect();
        fold_constant(self.module, op, ty, &operands)
            .map_or_else(|| self.inst(op, ty, operands), Value::from)
    }

    fn part_pointer(&mut self, pointer: Value, index: u32) -> Value {
        let index = self.uint(index);
        self.access(pointer, &[index])
    }

    fn swizzle(&mut self, vector: Value, picked: impl IntoIterator<Item = u32>) -> Value {
        let picked: Vec<u32> = picked.into_iter().collect();
        let shape = self.shape_of(vector);
        if picked.iter().copied().eq(0..shape.rows.into()) {
            return vector;
        } else if let [only] = picked[..] {
            return self.extract(vector, only);
        }
        let ty = Type::vector(shape.scalar, picked.len() as u8);
        let args: Operands = [vector.into(); 2]
            .into_iter()
            .chain(picked.into_iter().map(Operand::Literal))
            .collect();
        fold_constant(self.module, Op::VectorShuffle, ty, &args)
            .map_or_else(|| self.inst(Op::VectorShuffle, ty, args), Value::from)
    }

    fn cast(&mut self, value: Value, to: Scalar) -> Value {
        let from = self.shape_of(value);
        if let Some(earlier) = self.func.defined_by(value, Op::Bitcast)
            && earlier.name.is_none()
            && to.is_integer()
            && from.scalar.is_integer()
            && from.scalar.bits() == to.bits()
            && self.type_of(earlier.value(0)) == from.with(to).ty()
        {
            return earlier.value(0);
        }
        let op = match from.scalar {
            same if same == to => return value,
            from if from.bits() == to.bits() => Op::Bitcast,
            from if from.is_signed() => Op::SConvert,
            _ => Op::UConvert,
        };
        self.folded(op, from.with(to).ty(), &[value])
    }
}

/// Builds `for (i = 0; i < length; i++) body(i)`.
pub fn count_up_to(b: &mut Builder, length: ConstId, body: impl FnOnce(&mut Builder, Value)) {
    let ty = b.module.consts[length].ty;
    let scalar = ty.component().expect("a length is an integer");
    let [zero, one] = [0, 1].map(|value| Value::Const(b.module.number(Number::int(scalar, value))));
    count_by(b, [zero, length.into(), one], body);
}

/// Builds `for (i = first; i < end; i += step) body(i)`.
pub fn count_by(
    b: &mut Builder,
    [first, end, step]: [Value; 3],
    body: impl FnOnce(&mut Builder, Value),
) {
    let ty = b.type_of(end);
    let repeat = b.open(ConstructKind::Loop);
    let [start, continuing] = [0, 1].map(|index| Target::Enter(b.arm(repeat, index)));
    let counter = Value::Inst(b.func.add_param(start, ty, Some(first)));
    b.name(counter, "i");

    b.enter(0);
    let less = if ty.component().is_some_and(Scalar::is_signed) {
        Op::SLessThan
    } else {
        Op::ULessThan
    };
    let goes_on = b.op(less, Type::BOOL, &[counter, end]);
    b.exit_if(goes_on, false, Target::After(repeat), &[]);
    body(b, counter);
    b.exit(continuing, &[]);

    b.enter(1);
    let next = b.op(Op::IAdd, ty, &[counter, step]);
    b.exit(start, &[next]);
    b.close();
}
