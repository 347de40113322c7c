//! Any value as a run of 32-bit words. Each scalar or struct follows the last at a multiple of its alignment; a `bool`
//! is a word.

use glisten_ir::Scalar;

use super::*;

fn stored(scalar: Scalar) -> Scalar {
    match scalar.bytes() {
        _ if scalar == Scalar::Bool => Scalar::U32,
        1 => Scalar::U8,
        2 => Scalar::U16,
        4 => Scalar::U32,
        _ => Scalar::U64,
    }
}

impl Checker<'_> {
    fn alignment_of(&self, ty: ir::Type) -> u32 {
        match self
            .b
            .module
            .types
            .as_struct(self.b.module.types.without_arrays(ty))
        {
            Some(definition) => definition
                .members
                .iter()
                .map(|member| self.alignment_of(member.ty))
                .max()
                .unwrap_or(1),
            None => self
                .b
                .module
                .types
                .without_arrays(ty)
                .component()
                .map_or(1, |scalar| stored(scalar).bytes()),
        }
    }

    /// Adds each scalar of a type with its offset, and gives the end of the last.
    fn place_scalars(&self, ty: ir::Type, start: u32, placed: &mut Vec<(Scalar, u32)>) -> u32 {
        let mut end = start.next_multiple_of(self.alignment_of(ty));
        if let Some(scalar) = ty.as_scalar() {
            placed.push((scalar, end));
            return end + stored(scalar).bytes();
        }
        let count = self.b.module.part_count(ty).unwrap_or(0);
        for part in (0..count).filter_map(|index| self.b.module.types.part(ty, index)) {
            end = self.place_scalars(part, end, placed);
        }
        end
    }

    pub fn byte_count_of(&mut self, ty: Ty, span: Span) -> Checked<u32> {
        self.require_few_scalars(ty, span)?;
        let lowered = self.lower(ty);
        Ok(self.place_scalars(lowered, 0, &mut Vec::new()))
    }

    pub fn split_into_words(&mut self, value: Value) -> Vec<Value> {
        let zero = self.uint(0);
        let mut words = Vec::new();
        let mut placed = Vec::new();
        self.place_scalars(self.b.type_of(value), 0, &mut placed);
        let mut scalars = self.scalars(value);
        scalars.retain(|&value| self.b.type_of(value).as_scalar().is_some());
        for (value, (scalar, offset)) in scalars.into_iter().zip(placed) {
            let index = offset as usize / 4;
            words.resize((offset + stored(scalar).bytes()).div_ceil(4) as usize, zero);
            if scalar == Scalar::Bool {
                words[index] = self.convert_scalars(value, Scalar::U32);
                continue;
            }
            if scalar.bytes() == 8 {
                let pair = self.bitcast(value, ir::Type::vector(Scalar::U32, 2));
                words[index..].copy_from_slice(&self.parts(pair));
                continue;
            }
            let bits = self.bitcast(value, ir::Type::scalar(stored(scalar)));
            let mut word = self.convert_scalars(bits, Scalar::U32);
            if !offset.is_multiple_of(4) {
                let moved = self.with_number(Op::ShiftLeftLogical, word, (offset % 4 * 8).into());
                word = self.alike(Op::BitwiseOr, &[words[index], moved]);
            }
            words[index] = word;
        }
        words
    }

    /// The words that are missing are zero.
    pub fn join_words(&mut self, ty: ir::Type, words: &[Value]) -> Value {
        let zero = self.uint(0);
        let word = |index: u32| words.get(index as usize).copied().unwrap_or(zero);
        let mut placed = Vec::new();
        self.place_scalars(ty, 0, &mut placed);
        let mut values = Vec::new();
        for (scalar, offset) in placed {
            let mut bits = word(offset / 4);
            if !offset.is_multiple_of(4) {
                bits = self.with_number(Op::ShiftRightLogical, bits, (offset % 4 * 8).into());
            }
            bits = if scalar.bytes() == 8 {
                self.vector(&[bits, word(offset / 4 + 1)])
            } else {
                self.convert_scalars(bits, stored(scalar))
            };
            values.push(if scalar == Scalar::Bool {
                self.convert_scalars(bits, scalar)
            } else {
                self.bitcast(bits, ir::Type::scalar(scalar))
            });
        }
        self.assemble(ty, &mut values.into_iter())
    }
}
