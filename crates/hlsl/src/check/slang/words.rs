//! Any value as a run of 32-bit words. Each scalar follows the last at a multiple of its own size; a `bool` is a word.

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

/// The offset of the next scalar, given the end of the last.
fn place(end: &mut u32, scalar: Scalar) -> u32 {
    let bytes = stored(scalar).bytes();
    let offset = end.next_multiple_of(bytes);
    *end = offset + bytes;
    offset
}

impl Checker<'_> {
    fn scalar_types(&self, ty: ir::Type, scalars: &mut Vec<Scalar>) {
        match self.b.module.part_count(ty) {
            Some(count) => {
                for part in (0..count).filter_map(|index| self.b.module.types.part(ty, index)) {
                    self.scalar_types(part, scalars);
                }
            }
            None => scalars.extend(ty.as_scalar()),
        }
    }

    pub fn byte_count_of(&mut self, ty: Ty, span: Span) -> Checked<u32> {
        self.require_few_scalars(ty, span)?;
        let lowered = self.lower(ty);
        let mut scalars = Vec::new();
        self.scalar_types(lowered, &mut scalars);
        let mut end = 0;
        for scalar in scalars {
            place(&mut end, scalar);
        }
        Ok(end)
    }

    pub(super) fn word_count_of(&mut self, ty: Ty, span: Span) -> Checked<u32> {
        Ok(self.byte_count_of(ty, span)?.div_ceil(4))
    }

    pub fn split_into_words(&mut self, value: Value) -> Vec<Value> {
        let zero = self.uint(0);
        let mut words = Vec::new();
        let mut end = 0;
        for value in self.scalars(value) {
            let Some(scalar) = self.b.type_of(value).as_scalar() else {
                continue;
            };
            let offset = place(&mut end, scalar);
            let index = offset as usize / 4;
            words.resize(end.div_ceil(4) as usize, zero);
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
        let mut scalars = Vec::new();
        self.scalar_types(ty, &mut scalars);
        let mut values = Vec::new();
        let mut end = 0;
        for scalar in scalars {
            let offset = place(&mut end, scalar);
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
