//! The builder's shorthands.

use glisten_ir::*;

/// Shorthands that fold constants and skip what would do nothing.
pub trait Build {
    fn uint(&mut self, value: u32) -> Value;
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
        let op = match from.scalar {
            same if same == to => return value,
            from if from.bits() == to.bits() => Op::Bitcast,
            from if from.is_signed() => Op::SConvert,
            _ => Op::UConvert,
        };
        self.folded(op, from.with(to).ty(), &[value])
    }
}
