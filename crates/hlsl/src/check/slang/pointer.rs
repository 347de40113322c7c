//! Pointers, and the handles of descriptors.
//!
//! A pointer that is a value is a device address. One that is only passed or named may point to any place, since
//! whatever receives it is made again for that place.

use glisten_grammar::StorageClass;
use glisten_preprocess::Punct;

use super::*;
use crate::layout::{self, Rules};
use crate::predeclared::{self, ObjectKind};

impl<'a> Checker<'a> {
    pub(super) fn pointer_to(&mut self, pointee: Ty) -> Ty {
        self.types.object(&predeclared::POINTER, pointee, 0)
    }

    pub(super) fn pointee_type(&self, ty: Ty) -> Option<Ty> {
        self.types
            .as_object(ty)
            .filter(|instance| instance.class.kind == ObjectKind::Pointer)
            .map(|instance| instance.element)
    }

    /// The `T` of a `DescriptorHandle<T>`.
    pub(super) fn handle_target(&mut self, ty: Ty) -> Option<Ty> {
        let &[TemplateArgument::Type(target)] = self.library_arguments(ty, "DescriptorHandle")?
        else {
            return None;
        };
        Some(self.types.without_buffers(target))
    }

    pub(super) fn can_dereference(&mut self, ty: Ty) -> bool {
        self.pointee_type(ty).is_some() || self.handle_target(ty).is_some()
    }

    pub fn address_of(&mut self, place: &Term) -> Checked<Term> {
        if !matches!(place.form, Form::Pointer(_)) {
            return self.fail(
                Code::NotAssignable,
                place.span,
                "this is not in memory, and so has no address",
            );
        }
        Ok(Term::indirect(
            self.pointer_to(place.ty),
            Indirect::Address(place.clone()),
            false,
            place.span,
        ))
    }

    pub(super) fn has_device_address(&self, place: &Term) -> bool {
        matches!(place.form, Form::Pointer(pointer) if self.b.pointee(pointer).0 == StorageClass::PhysicalStorageBuffer)
    }

    pub(super) fn device_address(&mut self, place: &Term, ty: Ty) -> Checked<Term> {
        match place.form {
            _ if self.slang.is_checking => Ok(self.unknown(ty, place.span)),
            Form::Pointer(pointer) if self.has_device_address(place) => Ok(Term::value(
                ty,
                self.b.op(Op::ConvertPtrToU, ir::Type::U64, &[pointer]),
                place.span,
            )),
            _ => self.refuse(
                place.span,
                "only a pointer to device memory can be stored, returned or compared",
            ),
        }
    }

    pub(super) fn dereference(&mut self, pointer: &Term) -> Checked<Term> {
        let span = pointer.span;
        if let Some(Indirect::Address(place)) = pointer.as_indirect() {
            return Ok(place.clone());
        }
        if let Some(target) = self.handle_target(pointer.ty) {
            if self.slang.is_checking {
                return Ok(self.unknown(target, span));
            }
            let indices = self.field(pointer, 0)?;
            let index = self.pick(&indices, &[0])?;
            return self.heap_resource(&index, target);
        }
        match self.pointee_type(pointer.ty) {
            Some(Ty::Void) | None => self.fail(
                Code::TypeMismatch,
                span,
                format!("a `{}` points to nothing", self.spell(pointer.ty)),
            ),
            Some(pointee) if self.slang.is_checking => Ok(self.local(pointee, None)),
            Some(pointee) => {
                let address = self.load(pointer)?;
                self.at_address(address, pointee, span)
            }
        }
    }

    fn as_address(&mut self, pointer: &Term) -> Checked<Term> {
        Ok(Term::value(
            Base::Uint64.ty(),
            self.load(pointer)?,
            pointer.span,
        ))
    }

    pub(super) fn offset_pointer(
        &mut self,
        pointer: &Term,
        count: &Term,
        span: Span,
    ) -> Checked<Term> {
        if self.slang.is_checking {
            return Ok(self.unknown(pointer.ty, span));
        }
        if let Some(Indirect::Address(place)) = pointer.as_indirect()
            && !self.has_device_address(place)
        {
            let count = self.implicit(count, Base::Int.vector(1))?;
            let moved = self.neighbour(place, count)?;
            return self.address_of(&moved);
        }
        let pointee = self.pointee_type(pointer.ty).expect("it is a pointer");
        let stride = Rules::Scalar.stride(layout::extent(
            &self.types,
            pointee,
            Rules::Scalar,
            self.default_major(),
        ));
        let count = self.implicit(count, Base::Int64.vector(1))?;
        let bytes = self.with_number(Op::IMul, count, stride as f64);
        let operands = [self.load(pointer)?, self.bitcast(bytes, ir::Type::U64)];
        Ok(Term::value(
            pointer.ty,
            self.alike(Op::IAdd, &operands),
            span,
        ))
    }

    /// The element of the same array that is some places further on.
    fn neighbour(&mut self, place: &Term, count: Value) -> Checked<Term> {
        let Form::Pointer(pointer) = place.form else {
            unreachable!("the place has an address")
        };
        if self.b.module.as_u32(count) == Some(0) {
            return Ok(place.clone());
        }
        let chain: Vec<Value> = self
            .b
            .func
            .defined_by(pointer, Op::AccessChain)
            .map_or(Vec::new(), |inst| inst.values().collect());
        if let [base, path @ .., last] = &chain[..] {
            let array = self.b.access(*base, path);
            if matches!(
                self.b.module.types.kind(self.b.pointee(array).1),
                ir::TypeKind::Array { .. }
            ) {
                let count = self.bitcast(count, self.b.type_of(*last));
                let index = self.alike(Op::IAdd, &[*last, count]);
                return Ok(place.part(
                    place.ty,
                    Form::Pointer(self.b.access(*base, &[path, &[index]].concat())),
                ));
            }
        }
        self.refuse(
            place.span,
            "a pointer that is not to device memory can be moved only where its array is named",
        )
    }

    pub(super) fn convert_pointer(&mut self, term: &Term, to: Ty) -> Checked<Option<Term>> {
        let is_number = |ty| {
            self.types
                .numeric(ty)
                .is_some_and(|own| own.shape == Shape::Scalar && !own.base.is_float())
        };
        let address = match [term.ty, to].map(|ty| self.pointee_type(ty).is_some()) {
            [true, true] => self.as_address(term)?,
            [true, false] if is_number(to) => {
                let address = self.as_address(term)?;
                return self.coerce(&address, to, Cast::Explicit).map(Some);
            }
            [false, true] if is_number(term.ty) => term.clone(),
            [false, true] if self.library_arguments(term.ty, "NullPtr").is_some() => {
                self.int_term(0, term.span)
            }
            _ => return Ok(None),
        };
        Ok(Some(Term::value(
            to,
            self.implicit(&address, Base::Uint64.vector(1))?,
            term.span,
        )))
    }

    pub(super) fn pointer_operator(
        &mut self,
        operator: &str,
        operands: &[Term],
        span: Span,
    ) -> Checked<Option<Term>> {
        let Some(pointer) = operands
            .iter()
            .find(|operand| self.pointee_type(operand.ty).is_some())
        else {
            return Ok(None);
        };
        let comparisons = [
            Punct::Equal,
            Punct::NotEqual,
            Punct::Less,
            Punct::LessEqual,
            Punct::Greater,
            Punct::GreaterEqual,
        ];
        let result = match (
            operator,
            operands,
            comparisons
                .into_iter()
                .find(|punct| punct.text() == operator),
        ) {
            ("!", _, _) => {
                let address = self.as_address(pointer)?;
                self.unary(Punct::Bang, &address, span)
            }
            ("+", [_, count], _) | ("+", [count, _], _)
                if self.types.numeric(count.ty).is_some() =>
            {
                self.offset_pointer(pointer, count, span)
            }
            ("-", [_, count], _) if self.types.numeric(count.ty).is_some() => {
                let count = self.converted(count, Base::Int64.ty())?;
                let back = self.unary(Punct::Minus, &count, span)?;
                self.offset_pointer(pointer, &back, span)
            }
            (_, [left, right], Some(comparison)) => {
                let mut addresses = Vec::new();
                for side in [left, right] {
                    let side = self.coerce(side, pointer.ty, Cast::Explicit)?;
                    addresses.push(self.as_address(&side)?);
                }
                self.binary(comparison, &addresses[0], &addresses[1], span)
            }
            _ => return Ok(None),
        };
        result.map(Some)
    }
}
