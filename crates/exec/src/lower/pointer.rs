//! Pointers, kept as a memory and a sum of terms until something needs them as a value.

use glisten_grammar::{BuiltIn, StorageClass};
use glisten_ir::layout::Placed;
use glisten_ir::*;

use super::scalars::{Scalars, Word};
use super::{Lowered, Lowering};
use crate::addresses;
use crate::kernel::{self, MAX_BYTES, space};
use crate::rays::ray::Query;

#[derive(Clone, Copy, PartialEq)]
pub enum Space {
    /// Does not change during a dispatch.
    Fixed,
    /// Like `Fixed`, but laid out like `Own`: a variable that only ever holds one constant.
    Table,
    Shared,
    /// Like `Shared`, but reached through this device address. The first term is where that lies in its memory.
    Addressed(Value),
    Own,
    BuiltIn(BuiltIn),
    /// An array of buffers, none of them chosen yet. `memory` is that of the first.
    Descriptors {
        fixed: bool,
        count: u32,
    },
}

#[derive(Clone)]
pub struct Pointer {
    pub space: Space,
    pub memory: Value,
    pub offset: u64,
    pub terms: SmallVec<[(Value, u32); 2]>,
    pub placed: Placed,
    /// What the source calls it.
    pub name: Option<glisten_base::Symbol>,
}

/// The size of a type when each scalar takes whole words.
pub fn own_size(module: &Module, ty: Type) -> u64 {
    match module.types.kind(ty) {
        TypeKind::Void => 0,
        TypeKind::Numeric(shape) => u64::from(shape.scalar.bytes().max(4) * shape.components()),
        TypeKind::Array { element, .. } => {
            own_size(module, element).saturating_mul(module.part_count(ty).unwrap_or(0).into())
        }
        TypeKind::Struct(id) => module.types.structs[id]
            .members
            .iter()
            .fold(0, |sum, member| {
                sum.saturating_add(own_size(module, member.ty))
            }),
        _ if module.types.other_op(ty) == Some(Op::TypeRayQueryKHR) => size_of::<Query>() as u64,
        _ => 8,
    }
}

/// Part `index` of a composite, and its offset.
pub fn part_of(
    module: &Module,
    whole: Placed,
    is_in_words: bool,
    index: u32,
) -> Option<(Placed, u64)> {
    if !is_in_words {
        return whole.part(module, index);
    }
    let (part, offset) = match module.types.as_struct(whole.ty) {
        Some(definition) => {
            let before = definition.members.get(..index as usize)?.iter();
            let sizes = before.map(|member| own_size(module, member.ty));
            (
                module.types.part(whole.ty, index)?,
                sizes.fold(0, u64::saturating_add),
            )
        }
        None => {
            let element = module.types.part(whole.ty, 0)?;
            (
                element,
                own_size(module, element).saturating_mul(index.into()),
            )
        }
    };
    Some((Placed::new(part), offset))
}

impl Pointer {
    pub fn new(s: &Scalars, space: Space, memory: u32, ty: Type) -> Pointer {
        Pointer {
            space,
            memory: s.u32(memory).part.value,
            offset: 0,
            terms: SmallVec::new(),
            name: None,
            placed: Placed::new(ty),
        }
    }

    pub fn to_own(s: &Scalars, memory: u32, ty: Type) -> Pointer {
        Pointer::new(s, Space::Own, memory, ty)
    }

    /// To a scalar at `offset` plus each index times its stride.
    pub fn to_scalar(
        space: Space,
        memory: Word,
        offset: u32,
        terms: &[(Word, u32)],
        scalar: Scalar,
    ) -> Pointer {
        let mut pointer = Pointer {
            space,
            memory: memory.part.value,
            offset: offset.into(),
            terms: SmallVec::new(),
            placed: Placed::new(Type::scalar(scalar)),
            name: None,
        };
        for &(index, stride) in terms {
            pointer.advance(index, stride);
        }
        pointer
    }

    pub fn advance(&mut self, index: Word, stride: u32) {
        match index.emit.known(index) {
            Some(known) => {
                self.offset = self
                    .offset
                    .saturating_add(u64::from(known) * u64::from(stride))
            }
            None => self.terms.push((index.part.value, stride)),
        }
    }

    /// Loads so many `bytes`, `skip` bytes on, into a `u32` or an `f32`.
    pub fn read<'a, 'm>(
        &self,
        s: &'a Scalars<'m>,
        held: Scalar,
        skip: u64,
        bytes: u32,
    ) -> Word<'a, 'm> {
        let op = match self.space {
            Space::Fixed | Space::Table => ops::LOAD_FIXED,
            Space::Own => ops::LOAD_OWN,
            _ => ops::LOAD_SHARED,
        };
        let operands = self.operands(skip, bytes).collect();
        s.word(held, s.named(self.name, op, Type::scalar(held), operands))
    }

    /// Stores the low `bytes` of a word, `skip` bytes on.
    pub fn write(&self, word: Word, skip: u64, bytes: u32) {
        let op = match self.space {
            Space::Own => ops::STORE_OWN,
            _ => ops::STORE_SHARED,
        };
        let operands = [word.part.value.into()]
            .into_iter()
            .chain(self.operands(skip, bytes));
        word.emit
            .named(self.name, op, Type::VOID, operands.collect());
    }

    pub fn is_in_words(&self) -> bool {
        matches!(self.space, Space::Own | Space::Table | Space::BuiltIn(_))
    }

    /// A pointer to part `index`.
    pub fn part(&self, module: &Module, index: u32) -> Option<Pointer> {
        let (placed, offset) = part_of(module, self.placed, self.is_in_words(), index)?;
        Some(Pointer {
            placed,
            offset: self.offset.saturating_add(offset),
            ..self.clone()
        })
    }

    fn elements(&self, module: &Module) -> Option<(Placed, u64)> {
        let element = module.types.part(self.placed.ty, 0)?;
        if self.is_in_words() {
            Some((Placed::new(element), own_size(module, element)))
        } else {
            self.placed.elements(module)
        }
    }

    /// The operands that name `bytes` bytes, `skip` bytes on.
    pub fn operands(&self, skip: u64, bytes: u32) -> impl Iterator<Item = Operand> {
        let offset = self.offset.saturating_add(skip).min(MAX_BYTES.into()) as u32;
        let terms = self
            .terms
            .iter()
            .flat_map(|&(index, stride)| [index.into(), Operand::Literal(stride)]);
        [
            self.memory.into(),
            Operand::Literal(bytes),
            Operand::Literal(offset),
        ]
        .into_iter()
        .chain(terms)
    }
}

/// A word that the dispatch has put in a memory.
pub fn fixed_word<'a, 'm>(s: &'a Scalars<'m>, memory: u32, offset: u32) -> Word<'a, 'm> {
    table_word(s, memory, offset, &[])
}

fn table_word<'a, 'm>(
    s: &'a Scalars<'m>,
    memory: u32,
    offset: u32,
    terms: &[(Word, u32)],
) -> Word<'a, 'm> {
    Pointer::to_scalar(Space::Fixed, s.u32(memory), offset, terms, Scalar::U32).read(
        s,
        Scalar::U32,
        0,
        4,
    )
}

/// The lower and the upper word of a `u64`.
pub fn halves<'a, 'm>(bits: Word<'a, 'm>) -> [Word<'a, 'm>; 2] {
    [bits, bits >> 32].map(|half| half.convert(Scalar::U32))
}

pub fn joined<'a, 'm>([lower, upper]: [Word<'a, 'm>; 2]) -> Word<'a, 'm> {
    lower.convert(Scalar::U64) | upper.convert(Scalar::U64) << 32
}

// Generated code trusts the index of a memory. One that is not a constant comes from one of the next three.

/// The memory at `index` among `count` that start at `first`, or none.
pub fn element<'a, 'm>(first: u32, count: u32, index: Word<'a, 'm>) -> Word<'a, 'm> {
    index
        .lt(i64::from(count))
        .select(index + i64::from(first), i64::from(kernel::NOWHERE))
}

/// A memory's index that a shader has had as a value, if there is such a memory.
pub fn existing<'a, 'm>(memory: Word<'a, 'm>) -> Word<'a, 'm> {
    let space = memory >> i64::from(space::SHIFT);
    let count = table_word(
        memory.emit,
        kernel::SPACES,
        kernel::EXTENT_SIZE,
        &[(space, kernel::EXTENT_BYTES)],
    );
    (memory & i64::from(space::CAPACITY - 1))
        .lt(count)
        .select(memory, i64::from(kernel::NOWHERE))
}

/// The memory that a device address lies in, and its offset there. See [`addresses`].
fn look_up<'a, 'm>(address: Word<'a, 'm>) -> [Word<'a, 'm>; 2] {
    let s = address.emit;
    let [lower, upper] = halves(address);
    // The word after the directory is of the empty leaf, and so is zero.
    let entry = upper.min(i64::from(addresses::DIRECTORY_ENTRIES));
    let leaf = table_word(s, kernel::PAGE_TABLE, 0, &[(entry, 4)]);
    let page = lower >> i64::from(addresses::PAGE_BITS);
    let terms = [
        (leaf, addresses::LEAF_BYTES),
        (page, addresses::PAGE_ENTRY_BYTES),
    ];
    let [memory, start] = [0, 4].map(|word| {
        table_word(
            s,
            kernel::PAGE_TABLE,
            addresses::DIRECTORY_BYTES + word,
            &terms,
        )
    });
    [memory, lower - start]
}

impl<'a, 'm> Lowering<'a, 'm> {
    pub(super) fn pointer(&mut self, value: Value) -> Lowered<Pointer> {
        if let Some(known) = value.as_inst().and_then(|inst| self.pointers[inst].clone()) {
            return Ok(Pointer {
                name: value
                    .as_inst()
                    .and_then(|inst| self.source.insts[inst].name)
                    .or(known.name),
                ..known
            });
        } else if let Value::Global(global) = value {
            let name = self.s.module().globals[global].name;
            return Ok(Pointer {
                name,
                ..self.variables.global(self.s, global)?
            });
        }
        let pointee = self.s.module().types.as_pointer(self.type_of(value));
        let (class, ty) = pointee.ok_or_else(|| self.s.unsupported("untyped pointers"))?;
        let bits = self.word(value)?;
        Ok(self.expand_pointer(bits, class, ty))
    }

    fn expand_pointer(&mut self, bits: Word<'a, 'm>, class: StorageClass, ty: Type) -> Pointer {
        let [offset, memory] = halves(bits);
        let (space, [memory, offset]) = match class {
            StorageClass::Function | StorageClass::Private => {
                (Space::Own, [self.s.u32(kernel::OWN), offset])
            }
            StorageClass::PhysicalStorageBuffer => {
                self.variables.map.uses_addresses = true;
                (Space::Addressed(bits.part.value), look_up(bits))
            }
            _ => (Space::Shared, [existing(memory), offset]),
        };
        Pointer {
            space,
            memory: memory.part.value,
            offset: 0,
            terms: smallvec![(offset.part.value, 1)],
            name: Some(self.s.folder().b.module.names.intern("pointer")),
            placed: Placed::new(ty),
        }
    }

    /// A pointer as a value. Its offset wraps, so that pointer arithmetic can go backwards.
    pub(super) fn collapse(&self, pointer: &Pointer) -> Lowered<Value> {
        let memory = self.s.word(Scalar::U32, pointer.memory);
        let known = self.s.module().as_u32(pointer.memory);
        let (high, start) = match (pointer.space, known) {
            (Space::Own, Some(memory)) => (
                self.s.u32(kernel::OWN),
                self.variables.map.range(memory).start as u32,
            ),
            (Space::Shared | Space::Fixed, _) => (memory, 0),
            (Space::Addressed(address), _) => {
                let mut sum = self.s.word(Scalar::U64, address) + pointer.offset as i64;
                for &(index, stride) in &pointer.terms[1..] {
                    sum = sum
                        + self.s.word(Scalar::I32, index).convert(Scalar::U64) * i64::from(stride);
                }
                return Ok(sum.part.value);
            }
            _ => {
                return Err(self
                    .s
                    .unsupported("a pointer to this kind of variable as a value"));
            }
        };
        let terms = pointer
            .terms
            .iter()
            .map(|&(index, stride)| self.s.word(Scalar::U32, index) * i64::from(stride));
        let offset = terms.fold(
            self.s.u32(start.wrapping_add(pointer.offset as u32)),
            |sum, term| sum + term,
        );
        Ok(joined([offset, high]).part.value)
    }

    /// The pointer that an access chain or a copy yields.
    pub(super) fn chain(&mut self, inst: &Inst) -> Lowered<Pointer> {
        let mut pointer = self.pointer(inst.value(0))?;
        let mut indices = inst.values().skip(1);
        if inst.op == Op::PtrAccessChain
            && let Some(element) = indices.next()
        {
            let base_type = self.type_of(inst.value(0));
            let steps = self.word(element)?.as_signed().convert(Scalar::U64);
            let (class, pointee) = self
                .s
                .module()
                .types
                .as_pointer(base_type)
                .expect("it is a pointer");
            let stride = self.stride(inst.value(0), &pointer);
            let moved = self.s.word(Scalar::U64, self.collapse(&pointer)?) + steps * stride as i64;
            pointer = Pointer {
                placed: pointer.placed,
                ..self.expand_pointer(moved, class, pointee)
            };
        }
        indices.try_fold(pointer, |pointer, index| self.step(pointer, index))
    }

    /// The distance between the elements that pointer arithmetic counts. `ArrayStride` holds only in memory
    /// with an explicit layout.
    pub(super) fn stride(&self, value: Value, pointer: &Pointer) -> u64 {
        match self.s.module().types.kind(self.type_of(value)) {
            TypeKind::Pointer {
                class,
                stride: Some(stride),
                ..
            } if class != StorageClass::Workgroup || self.variables.aliased.is_some() => {
                stride.into()
            }
            _ => layout::Packing::Scalar.stride(pointer.placed.layout(&self.s.module())),
        }
    }

    fn step(&mut self, pointer: Pointer, index: Value) -> Lowered<Pointer> {
        let mut index = self.word(index)?;
        let count = self.s.module().part_count(pointer.placed.ty);
        let elements = pointer.elements(&self.s.module());
        if let Some((_, stride)) = elements
            && self.options.clamp_indices
            && !matches!(pointer.space, Space::Descriptors { .. })
        {
            let length = count.map_or_else(
                || self.elements_after(pointer.memory, pointer.offset, stride),
                |count| self.s.u32(count),
            );
            index = Self::as_index(index.as_signed().max(0)).min(length.max(1) - 1);
        }
        self.step_by(pointer, index)
    }

    /// A `u32`. What is negative or does not fit lies outside every array.
    pub(super) fn as_index(index: Word<'a, 'm>) -> Word<'a, 'm> {
        if index.scalar().bits() > 32 {
            index.as_unsigned().min(i64::from(u32::MAX))
        } else {
            index
        }
        .convert(Scalar::U32)
    }

    pub(super) fn step_by(&self, mut pointer: Pointer, index: Word<'a, 'm>) -> Lowered<Pointer> {
        let index = Self::as_index(index);
        let known = self.s.module().as_u32(index.part.value);
        let first = self.s.module().as_u32(pointer.memory);
        let stepped = match (pointer.space, known, first) {
            (Space::Descriptors { fixed, count }, _, Some(first)) => {
                let memory = element(first, count, index).part.value;
                let block = self.s.module().types.part(pointer.placed.ty, 0);
                let is_block = |&ty: &Type| self.s.module().types.as_struct(ty).is_some();
                block.filter(is_block).map(|ty| Pointer {
                    space: if fixed { Space::Fixed } else { Space::Shared },
                    memory,
                    placed: Placed::new(ty),
                    ..pointer
                })
            }
            (_, Some(index), _) => pointer.part(&self.s.module(), index),
            _ => pointer.elements(&self.s.module()).map(|(placed, stride)| {
                pointer
                    .terms
                    .push((index.part.value, stride.min(MAX_BYTES.into()) as u32));
                Pointer { placed, ..pointer }
            }),
        };
        stepped.ok_or_else(|| self.s.unsupported("an access chain into this type"))
    }
}
