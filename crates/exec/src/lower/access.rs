//! Loads, stores and atomics, one scalar at a time.

use glisten_grammar::{MemorySemantics, Scope};
use glisten_ir::*;

use super::pointer::{Pointer, Space, halves, joined};
use super::scalars::Word;
use super::{Leaves, Lowered, Lowering, leaves_of};
use crate::{carrier, kernel};

/// The value that an atomic works with.
enum AtomicValue {
    /// The position of an operand.
    At(usize),
    Implied(i64),
}

impl<'a, 'm> Lowering<'a, 'm> {
    /// `None` for an op that does not touch memory.
    pub(super) fn memory_op(&mut self, inst: &Inst) -> Lowered<Option<Leaves>> {
        use AtomicValue::{At, Implied};
        let (op, operand) = match inst.op {
            Op::Load => {
                return self
                    .pointer(inst.value(0))
                    .and_then(|pointer| self.load(&pointer))
                    .map(Some);
            }
            Op::Store => {
                let to = self.pointer(inst.value(0))?;
                match inst.value(1) {
                    Value::Const(constant) => self.store_constant(&to, constant)?,
                    value => {
                        let leaves = self.leaves(value)?;
                        self.store(&to, &leaves)?;
                    }
                }
                return Ok(Some(Leaves::new()));
            }
            Op::ArrayLength => return self.array_length(inst).map(Some),
            Op::PtrDiff => {
                let stride = self
                    .pointer(inst.value(0))
                    .map(|pointer| self.stride(inst.value(0), &pointer))?;
                let distance = (self.word(inst.value(0))? - self.word(inst.value(1))?).as_signed()
                    / stride.max(1) as i64;
                return Ok(Some(leaves_of(
                    inst.ty.component().map(|scalar| distance.convert(scalar)),
                )));
            }
            Op::AtomicLoad => (kernel::COMPARE_EXCHANGE, Implied(0)),
            Op::AtomicIIncrement => (Op::IAdd, Implied(1)),
            Op::AtomicIDecrement => (Op::IAdd, Implied(-1)),
            Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak => {
                (kernel::COMPARE_EXCHANGE, At(4))
            }
            Op::AtomicStore | Op::AtomicExchange => (kernel::EXCHANGE, At(3)),
            Op::AtomicIAdd => (Op::IAdd, At(3)),
            Op::AtomicISub => (Op::ISub, At(3)),
            Op::AtomicSMin => (Op::SMin, At(3)),
            Op::AtomicUMin => (Op::UMin, At(3)),
            Op::AtomicSMax => (Op::SMax, At(3)),
            Op::AtomicUMax => (Op::UMax, At(3)),
            Op::AtomicAnd => (Op::BitwiseAnd, At(3)),
            Op::AtomicOr => (Op::BitwiseOr, At(3)),
            Op::AtomicXor => (Op::BitwiseXor, At(3)),
            Op::AtomicFAddEXT => (Op::FAdd, At(3)),
            Op::AtomicFMinEXT => (Op::FMin, At(3)),
            Op::AtomicFMaxEXT => (Op::FMax, At(3)),
            _ => return Ok(None),
        };
        self.atomic(inst, op, operand).map(Some)
    }

    /// Orders accesses as other threads see them, if a barrier or an atomic asks for that. Accesses stay in
    /// program order, and a workgroup has one thread, so narrower scopes and workgroup memory need nothing.
    pub(super) fn fence(&self, scope: Value, semantics: Value) {
        let scope = self.s.module().as_u32(scope).map(Scope);
        let semantics = self.s.module().as_u32(semantics).unwrap_or(u32::MAX);
        let is_narrow = matches!(
            scope,
            Some(Scope::Workgroup | Scope::Subgroup | Scope::Invocation)
        );
        if !is_narrow
            && semantics & (MemorySemantics::UniformMemory.0 | MemorySemantics::ImageMemory.0) != 0
        {
            self.s.inst(ops::FENCE, Type::VOID, Operands::new());
        }
    }

    fn atomic(&mut self, inst: &Inst, op: Op, operand: AtomicValue) -> Lowered<Leaves> {
        let pointer = self.pointer(inst.value(0))?;
        let scalar = pointer.placed.ty.component().filter(|&scalar| {
            (scalar.bits() >= 32 || scalar == Scalar::F16)
                && matches!(pointer.space, Space::Shared | Space::Addressed(_))
        });
        let scalar = scalar.ok_or_else(|| {
            self.s.unsupported(format_args!(
                "Op{:?} on this type or storage class",
                inst.op
            ))
        })?;
        // A load exchanges zero for zero, and so needs no arithmetic of its type.
        let values = match operand {
            AtomicValue::Implied(integer) => {
                smallvec![self.s.number(scalar.unsigned(), integer as u64)]
            }
            AtomicValue::At(position) => self.words(inst.value(position))?,
        };
        let comparator = if matches!(
            inst.op,
            Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak
        ) {
            Some(self.word(inst.value(5))?)
        } else {
            None
        };
        // Each component of a vector is atomic by itself.
        let update = |((pointer, _), value): ((Pointer, _), Word<'a, 'm>)| {
            self.update(&pointer, op, [value, comparator.unwrap_or(value)])
                .bitcast(scalar)
        };
        Ok(leaves_of(
            self.scalar_pointers(&pointer)?
                .into_iter()
                .zip(values)
                .map(update),
        ))
    }

    /// One atomic, on as many bytes as the value has. Gives what was there.
    pub(super) fn update(
        &self,
        pointer: &Pointer,
        op: Op,
        [value, comparator]: [Word<'a, 'm>; 2],
    ) -> Word<'a, 'm> {
        let operands = [
            Operand::Literal(op.0),
            value.part.value.into(),
            comparator.part.value.into(),
        ]
        .into_iter()
        .chain(pointer.operands(0, value.scalar().bytes()));
        let ty = Type::scalar(carrier(value.scalar()));
        self.s.word(
            value.scalar(),
            self.s
                .named(pointer.name, ops::ATOMIC, ty, operands.collect()),
        )
    }

    fn array_length(&mut self, inst: &Inst) -> Lowered<Leaves> {
        let block = self.pointer(inst.value(0))?;
        let array = block
            .part(&self.s.module(), inst.literal(1))
            .and_then(|array| Some((array.offset, array.placed.elements(&self.s.module())?.1)));
        let (offset, stride) =
            array.ok_or_else(|| self.s.unsupported("the length of this member"))?;
        Ok(leaves_of(inst.ty.component().map(|scalar| {
            self.elements_after(block.memory, offset, stride)
                .convert(scalar)
        })))
    }

    /// The length of a run-time array.
    pub(super) fn elements_after(&self, memory: Value, offset: u64, stride: u64) -> Word<'a, 'm> {
        let size = self.s.word(
            Scalar::U32,
            self.s
                .inst(ops::MEMORY_SIZE, Type::U32, smallvec![memory.into()]),
        );
        (size.max(offset as i64) - offset as i64) / stride.max(1) as i64
    }

    /// A pointer to each leaf of what `pointer` points to, with the leaf's type.
    fn scalar_pointers(&self, pointer: &Pointer) -> Lowered<Vec<(Pointer, Scalar)>> {
        fn collect(module: &Module, pointer: Pointer, out: &mut Vec<Pointer>) {
            match module.part_count(pointer.placed.ty) {
                Some(count) => {
                    for part in (0..count).filter_map(|index| pointer.part(module, index)) {
                        collect(module, part, out);
                    }
                }
                None => out.push(pointer),
            }
        }
        let types = self.s.leaf_types(pointer.placed.ty)?;
        let mut pointers = Vec::new();
        if let Space::Descriptors { .. } = pointer.space {
            return Err(self.s.unsupported("copying a whole array of buffers"));
        }
        collect(&self.s.module(), pointer.clone(), &mut pointers);
        Ok(pointers.into_iter().zip(types).collect())
    }

    pub(super) fn load(&mut self, pointer: &Pointer) -> Lowered<Leaves> {
        self.scalar_pointers(pointer)?
            .iter()
            .map(|(pointer, scalar)| Ok(self.load_scalar(pointer, *scalar)?.part.value))
            .collect()
    }

    pub(super) fn load_scalar(&self, pointer: &Pointer, scalar: Scalar) -> Lowered<Word<'a, 'm>> {
        let piece = |skip: u64, held: Scalar, bytes: u32| match pointer.space {
            Space::BuiltIn(built_in) => self.invocation.built_in(built_in, pointer),
            Space::Table if pointer.terms.is_empty() => {
                Ok(self.table_entry(pointer, skip).bitcast(held))
            }
            _ => Ok(pointer.read(self.s, held, skip, bytes)),
        };
        Ok(match scalar {
            Scalar::Bool => piece(0, Scalar::U32, 4)?.differs(0),
            _ if scalar.bits() == 64 => {
                joined([piece(0, Scalar::U32, 4)?, piece(4, Scalar::U32, 4)?]).bitcast(scalar)
            }
            _ if pointer.is_in_words() => self.narrowed(piece(0, carrier(scalar), 4)?, scalar),
            _ => self.s.word(
                scalar,
                piece(0, carrier(scalar), scalar.bytes())?.part.value,
            ),
        })
    }

    fn table_entry(&self, pointer: &Pointer, skip: u64) -> Word<'a, 'm> {
        let map = &self.variables.map;
        let memory = self
            .s
            .module()
            .as_u32(pointer.memory)
            .unwrap_or(kernel::NOWHERE);
        let bytes = map.context[map.range(memory)]
            .get(pointer.offset.saturating_add(skip) as usize..)
            .and_then(<[u8]>::first_chunk);
        self.s
            .u32(bytes.map_or(0, |&bytes| u32::from_le_bytes(bytes)))
    }

    pub(super) fn store(&mut self, pointer: &Pointer, leaves: &[Value]) -> Lowered<()> {
        if !matches!(
            pointer.space,
            Space::Own | Space::Shared | Space::Addressed(_)
        ) {
            let span = self.s.folder().b.span;
            return Err(glisten_base::Code::InvalidSpirv
                .error(span, "the shader stores to read-only memory"));
        }
        for ((pointer, scalar), &leaf) in self.scalar_pointers(pointer)?.into_iter().zip(leaves) {
            let word = self.s.word(scalar, leaf);
            match scalar.bits() {
                1 => pointer.write(word.convert(Scalar::U32), 0, 4),
                64 => {
                    let [lower, upper] = halves(word.as_unsigned());
                    pointer.write(lower, 0, 4);
                    pointer.write(upper, 4, 4);
                }
                _ if pointer.is_in_words() => pointer.write(word, 0, 4),
                _ => pointer.write(word, 0, scalar.bytes()),
            }
        }
        Ok(())
    }
}
