//! Reads and writes variables and their parts.

use glisten_base::Code;
use glisten_grammar::StorageClass;
use glisten_ir::layout::Placed;
use glisten_ir::{Op, Operand, Operands, Scalar, SmallVec, Type, Value};

use super::memory_model::{Coherence, Direction};
use super::{Binding, Lowering};
use crate::tree::*;

/// A part of a variable or value. Its indices are evaluated; nothing is loaded yet.
#[derive(Clone)]
pub(super) struct Place {
    base: Binding,
    indices: SmallVec<[Value; 4]>,
    /// Of more than one component.
    swizzle: Option<Swizzle>,
    coherence: Coherence,
    /// What the base is a multiple of, if it is a device address.
    align: u64,
}

impl Lowering<'_, '_> {
    pub(super) fn place(&mut self, id: ExprId) -> Place {
        Place {
            coherence: self.coherence(id),
            ..self.path(id)
        }
    }

    fn path(&mut self, id: ExprId) -> Place {
        let whole = |base| Place {
            base,
            indices: SmallVec::new(),
            swizzle: None,
            coherence: Coherence::default(),
            align: 0,
        };
        match self.program.exprs[id].kind {
            ExprKind::Var(var) => {
                whole(self.shared.bindings[var].expect("a variable is declared before its use"))
            }
            ExprKind::Deref(pointer) => {
                let Ty::Reference(id) = self.program.exprs[pointer].ty else {
                    unreachable!("only a reference is followed")
                };
                Place {
                    align: self.program.types.references[id].align().into(),
                    ..whole(Binding::Pointer(self.value(pointer)))
                }
            }
            // A descriptor is not copied: what picks it is marked.
            ExprKind::NonUniform(operand)
                if self.program.root(operand).is_some() && self.is_descriptor(operand) =>
            {
                let mut place = self.path(operand);
                for index in &mut place.indices {
                    *index = self.non_uniform(*index);
                }
                place
            }
            ExprKind::Member(base, index) => {
                let mut place = self.path(base);
                place.indices.push(self.u32(index));
                place
            }
            ExprKind::Index(base, index) => {
                let mut place = self.path(base);
                let mut index = self.value(index);
                if let Some(swizzle) = place.swizzle.take() {
                    index = self.swizzled_index(swizzle, index);
                }
                place.indices.push(index);
                place
            }
            ExprKind::Swizzle(base, picked) => {
                let mut place = self.path(base);
                let inner = place.swizzle.take();
                let picked = Swizzle::new(
                    picked
                        .components()
                        .iter()
                        .map(|&at| inner.map_or(at, |inner| inner.components()[usize::from(at)])),
                );
                match *picked.components() {
                    [only] => place.indices.push(self.u32(only.into())),
                    _ => place.swizzle = Some(picked),
                }
                place
            }
            _ => whole(Binding::Value(self.value(id))),
        }
    }

    fn is_descriptor(&self, id: ExprId) -> bool {
        let types = &self.program.types;
        types.has_opaque(self.program.exprs[id].ty)
            || self
                .program
                .qualifiers_of(id)
                .any(|q| matches!(q.storage, Storage::Buffer | Storage::Uniform))
    }

    /// What the address of a place is a multiple of; 0 if it is no device address.
    fn alignment(&self, base: Value, place: &Place) -> u64 {
        if place.align == 0 {
            return 0;
        }
        let module = &*self.b.module;
        let mut bits = place.align;
        let mut part = Placed::new(self.b.pointee(base).1);
        for &index in &place.indices {
            // A run-time index moves by any multiple of the offset of element 1.
            let Some((inner, offset)) = part.part(module, module.as_u32(index).unwrap_or(1)) else {
                return 1;
            };
            part = inner;
            bits |= offset;
        }
        1 << bits.trailing_zeros()
    }

    /// The component that `v.zyx[index]` stands for.
    fn swizzled_index(&mut self, swizzle: Swizzle, index: Value) -> Value {
        let module = &mut *self.b.module;
        let components: SmallVec<[_; 4]> = swizzle
            .components()
            .iter()
            .map(|&at| module.u32(at.into()))
            .collect();
        if let Some(&component) = module
            .as_u32(index)
            .and_then(|at| components.get(at as usize))
        {
            return component.into();
        }
        let table = module.composite(
            Type::vector(Scalar::U32, components.len() as u8),
            &components,
        );
        self.b
            .op(Op::VectorExtractDynamic, Type::U32, &[table.into(), index])
    }

    /// Makes the access chain now, for a place that is used more than once.
    pub(super) fn settle(&mut self, place: Place) -> Place {
        let Binding::Pointer(base) = place.base else {
            return place;
        };
        Place {
            align: self.alignment(base, &place),
            base: Binding::Pointer(self.b.access(base, &place.indices)),
            indices: SmallVec::new(),
            ..place
        }
    }

    /// The address of an l-value that is no swizzle.
    pub fn pointer(&mut self, id: ExprId) -> Value {
        let place = self.place(id);
        let Binding::Pointer(base) = place.base else {
            unreachable!("a variable that is written has an address")
        };
        self.b.access(base, &place.indices)
    }

    pub(super) fn read(&mut self, place: &Place, ty: Ty) -> Value {
        let ty = self.plain(ty);
        let mut value = match place.base {
            Binding::Pointer(base) => {
                let pointer = self.b.access(base, &place.indices);
                let args = self.accessing(
                    &[pointer],
                    place.coherence,
                    self.alignment(base, place),
                    Direction::Read,
                );
                self.b.inst(Op::Load, self.b.pointee(pointer).1, args)
            }
            Binding::Value(base) => self.part_of_value(base, &place.indices),
        };
        if let (Some(swizzle), Some(shape)) = (place.swizzle, self.b.type_of(value).shape())
            && !swizzle.components().iter().copied().eq(0..shape.rows)
        {
            value = self.shuffle(value, swizzle.components());
        }
        if self.b.module.types.is_handle(ty) {
            value
        } else {
            self.relayout(value, ty)
        }
    }

    pub(super) fn shuffle(&mut self, vector: Value, picked: &[u8]) -> Value {
        let ty = Type::vector(
            self.b.type_of(vector).component().expect("a vector"),
            picked.len() as u8,
        );
        let mut args = Vec::with_capacity(2 + picked.len());
        args.extend([Operand::from(vector); 2]);
        args.extend(picked.iter().map(|&at| Operand::Literal(at.into())));
        self.b.inst(Op::VectorShuffle, ty, Operands::from_vec(args))
    }

    fn part_of_value(&mut self, mut value: Value, indices: &[Value]) -> Value {
        for (done, &index) in indices.iter().enumerate() {
            let ty = self.b.type_of(value);
            value = match (
                self.b.module.as_u32(index),
                ty.shape().filter(|shape| shape.is_vector()),
            ) {
                // A variable's value may be known here, and out of range. That is undefined, not invalid.
                (Some(index), _) => self.b.extract(
                    value,
                    index.min(self.length(ty).map_or(index, |length| length - 1)),
                ),
                (None, Some(shape)) => self.b.op(
                    Op::VectorExtractDynamic,
                    shape.element().ty(),
                    &[value, index],
                ),
                (None, None) => {
                    let copy = self.in_memory(value, ty);
                    let pointer = self.b.access(copy, &indices[done..]);
                    return self.b.load(pointer);
                }
            };
        }
        value
    }

    /// A variable that holds a value, since only memory can be indexed at run time.
    fn in_memory(&mut self, value: Value, ty: Type) -> Value {
        let Value::Const(constant) = value else {
            let copy = self.b.local(ty, None);
            self.b.store(copy, value);
            return copy;
        };
        let module = &mut *self.b.module;
        let span = self.b.span;
        Value::Global(*self.shared.tables.entry(constant).or_insert_with(|| {
            let id = module.add_global(StorageClass::Private, ty);
            module.globals[id].initializer = Some(constant);
            module.globals[id].span = span;
            id
        }))
    }

    pub(super) fn write(&mut self, place: &Place, value: Value) {
        let Binding::Pointer(base) = place.base else {
            unreachable!("a variable that is written has an address")
        };
        let pointer = self.b.access(base, &place.indices);
        let Some(swizzle) = place.swizzle else {
            return self.store(pointer, value, place.coherence, self.alignment(base, place));
        };
        // Each component is stored alone: another invocation may be writing the others.
        for (from, &to) in (0..).zip(swizzle.components()) {
            let index = self.u32(to.into());
            let pointer = self.b.access(pointer, &[index]);
            let component = self.b.extract(value, from);
            self.store(pointer, component, place.coherence, 1);
        }
    }

    fn store(&mut self, pointer: Value, value: Value, coherence: Coherence, align: u64) {
        let value = self.relayout(value, self.b.pointee(pointer).1);
        let args = self.accessing(&[pointer, value], coherence, align, Direction::Write);
        self.b.inst(Op::Store, Type::VOID, args);
    }

    /// The operands of a load or store, whose pointer is the first of `values`.
    #[inline]
    fn accessing(
        &mut self,
        values: &[Value],
        coherence: Coherence,
        align: u64,
        direction: Direction,
    ) -> Operands {
        let mut args = glisten_ir::operands(values);
        if coherence != Coherence::default()
            || align != 0
            || !self.program.types.references.is_empty()
        {
            args.extend(self.memory_operands(values[0], coherence, align, direction));
        }
        args
    }

    /// The same GLSL value in an IR type with another layout.
    fn relayout(&mut self, value: Value, to: Type) -> Value {
        let from = self.b.type_of(value);
        if from == to {
            return value;
        } else if from
            .shape()
            .zip(to.shape())
            .is_some_and(|(from, to)| from.is_matrix() && from.rows != to.rows)
        {
            // `gl_ObjectToWorld3x4EXT` and its kin.
            return self.b.op(Op::Transpose, to, &[value]);
        } else if (from, to) == (Type::vector(Scalar::U32, 4), Type::U64) {
            // `gl_SubGroupEqMaskARB` and its kin.
            let low = self.shuffle(value, &[0, 1]);
            return self.b.op(Op::Bitcast, to, &[low]);
        } else if self.component(to).is_some() {
            return self.convert_to(value, to);
        } else if self.same_leaves(from, to) {
            return self.b.op(Op::CopyLogical, to, &[value]);
        }
        let Some(count) = self.b.module.part_count(to) else {
            let message = "an array of booleans that a specialization constant sizes cannot be copied whole to or from a block";
            self.report(Code::Unsupported.error(self.b.span, message));
            return self.b.module.undef(to).into();
        };
        let part = |index| {
            let part = self.b.extract(value, index);
            let ty = self
                .b
                .module
                .types
                .part(to, index)
                .expect("the types match");
            self.relayout(part, ty)
        };
        let parts: Vec<Value> = (0..count).map(part).collect();
        self.b.op(Op::CompositeConstruct, to, &parts)
    }

    /// Whether two layouts of one type differ in offsets and strides only.
    fn same_leaves(&self, a: Type, b: Type) -> bool {
        let types = &self.b.module.types;
        let parts = types
            .as_struct(a)
            .map_or(1, |definition| definition.members.len() as u32);
        let same = |index| {
            types
                .part(a, index)
                .zip(types.part(b, index))
                .is_some_and(|(a, b)| self.same_leaves(a, b))
        };
        a == b || (self.component(a).is_none() && (0..parts).all(same))
    }
}
