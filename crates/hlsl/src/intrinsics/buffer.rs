//! Structured buffers and byte address buffers.

use glisten_ir::{Operand, Scalar};

use super::*;
use crate::check::{Cast, Form};
use crate::layout::{self, Rules};
use crate::predeclared::{self, Access};
use crate::syntax::Major;

/// The unsigned type for a scalar of one or two bytes.
fn bits_of(scalar: Scalar) -> Scalar {
    if scalar.bytes() == 1 {
        Scalar::U8
    } else {
        Scalar::U16
    }
}

impl Checker<'_> {
    /// `object[index]`, for a predeclared class.
    pub fn subscript_object(
        &mut self,
        object: &Term,
        instance: Instance,
        index: &Term,
        span: Span,
    ) -> Checked<Term> {
        match instance.class.kind {
            ObjectKind::Structured(_) => {
                let index = self.implicit(index, Base::Uint.vector(1))?;
                self.structured_element(object, instance, index, span)
            }
            ObjectKind::Texture(_) | ObjectKind::Levels | ObjectKind::Level => {
                self.subscript_texture(object, index, span)
            }
            ObjectKind::Heap => {
                let index = self.implicit(index, Base::Uint.vector(1))?;
                Ok(Term::value(
                    self.types.object(&predeclared::HEAP_ELEMENT, Ty::Void, 0),
                    index,
                    span,
                ))
            }
            _ => self.fail(
                Code::Index,
                span,
                format!("`{}` cannot be indexed", self.spell(object.ty)),
            ),
        }
    }

    fn structured_element(
        &mut self,
        buffer: &Term,
        instance: Instance,
        index: Value,
        span: Span,
    ) -> Checked<Term> {
        let block = self.descriptor(buffer)?;
        let pointer = self.word_or_element(block, index);
        Ok(Term {
            ty: instance.element,
            form: Form::Pointer(pointer),
            is_writable: instance.class.kind.access() != Access::Read,
            span,
        })
    }

    fn word_or_element(&mut self, block: Value, index: Value) -> Value {
        let first = self.uint(0);
        self.b.access(block, &[first, index])
    }

    fn length(&mut self, buffer: &Term) -> Checked<Value> {
        let block = self.descriptor(buffer)?;
        Ok(self.b.inst(
            Op::ArrayLength,
            ir::Type::U32,
            ir::smallvec![block.into(), Operand::Literal(0)],
        ))
    }

    /// Adds 1 or -1 to a counter, and gives the index of the element that this claims or frees.
    fn count(&mut self, buffer: &Term, step: i32) -> Checked<Value> {
        let block = self.counter(buffer)?;
        let first = self.uint(0);
        let counter = self.b.access(block, &[first]);
        let amount = self.b.module.i32(step).into();
        let old = self.atomic(Op::AtomicIAdd, counter, &[amount]);
        let index = if step < 0 {
            self.alike(Op::IAdd, &[old, amount])
        } else {
            old
        };
        Ok(self.bitcast(index, ir::Type::U32))
    }

    pub(super) fn structured_method(
        &mut self,
        buffer: &Term,
        instance: Instance,
        given: &Arguments,
    ) -> Checked<Option<Term>> {
        let span = given.span;
        let uint = Base::Uint.vector(1);
        let term = match (given.name, instance.class.kind) {
            ("GetDimensions", _) => {
                self.fit("&&", Class::Any, given)?;
                let length = self.length(buffer)?;
                let stride = self.uint(self.element_stride(instance));
                self.put(&given.terms[0], uint, length)?;
                self.put(&given.terms[1], uint, stride)?;
                Term::void(span)
            }
            ("Load", ObjectKind::Structured(_)) => {
                let call = self.fit("u?&", Class::Any, given)?;
                self.refuse_status(given, 1)?;
                let element = self.structured_element(buffer, instance, call.values[0], span)?;
                self.loaded(&element)?
            }
            (
                "IncrementCounter" | "DecrementCounter",
                ObjectKind::Structured(Access::Write | Access::Ordered),
            ) => {
                self.fit("", Class::Any, given)?;
                Term::value(
                    Ty::UINT,
                    self.count(
                        buffer,
                        if given.name == "IncrementCounter" {
                            1
                        } else {
                            -1
                        },
                    )?,
                    span,
                )
            }
            ("Append", ObjectKind::Append) => {
                self.fit("*", Class::Any, given)?;
                let value = self.convert(&given.terms[0], instance.element, Cast::Implicit)?;
                let index = self.count(buffer, 1)?;
                let element = self.structured_element(buffer, instance, index, span)?;
                self.store(&element, value)?;
                Term::void(span)
            }
            ("Consume", ObjectKind::Consume) => {
                self.fit("", Class::Any, given)?;
                let index = self.count(buffer, -1)?;
                let element = self.structured_element(buffer, instance, index, span)?;
                self.loaded(&element)?
            }
            _ => return Ok(None),
        };
        Ok(Some(term))
    }

    fn refuse_status(&mut self, given: &Arguments, index: usize) -> Checked<()> {
        match given.terms.get(index) {
            Some(status) => self.fail(
                Code::Inexpressible,
                status.span,
                "Vulkan does not tell whether a part of a buffer is mapped",
            ),
            None => Ok(()),
        }
    }

    pub(super) fn bytes_method(
        &mut self,
        buffer: &Term,
        access: Access,
        given: &Arguments,
    ) -> Checked<Option<Term>> {
        // Slang may state an alignment, which changes nothing where each word is read by itself.
        let count = if given.name.starts_with("Store") {
            2
        } else {
            1
        };
        let has_alignment = given.terms.len() == count + 1
            && !given.terms[count].is_writable
            && !given.name.starts_with("Interlocked");
        if self.is_slang() && (has_alignment || given.name.ends_with("Aligned")) {
            let name = given.name.trim_end_matches("Aligned");
            let terms = &given.terms[..count.min(given.terms.len())];
            return self.bytes_method(
                buffer,
                access,
                &Arguments {
                    name,
                    terms,
                    ..*given
                },
            );
        }
        let words = |suffix: &str| {
            ["", "2", "3", "4"]
                .iter()
                .position(|&own| own == suffix)
                .map(|index| Base::Uint.vector(index as u8 + 1).ty())
        };
        if let Some(words) = given.name.strip_prefix("Load").and_then(words) {
            let call = self.fit("u?&", Class::Any, given)?;
            self.refuse_status(given, 1)?;
            let ty = self.stated_type(given)?.unwrap_or(words);
            return Ok(Some(Term::value(
                ty,
                self.load_bytes(buffer, call.values[0], ty)?,
                given.span,
            )));
        }
        if given.name == "GetDimensions" {
            self.fit("&", Class::Any, given)?;
            let length = self.length(buffer)?;
            let size = self.with_number(Op::IMul, length, 4.0);
            self.put(&given.terms[0], Base::Uint.vector(1), size)?;
        } else if access == Access::Read {
            return Ok(None);
        } else if let Some(words) = given.name.strip_prefix("Store").and_then(words) {
            let call = self.fit("u*", Class::Any, given)?;
            let own = if given.name == "Store" {
                self.concrete_type(&given.terms[1])
            } else {
                words
            };
            let ty = self.stated_type(given)?.unwrap_or(own);
            self.require_data(ty, given.span)?;
            let value = self.convert(&given.terms[1], ty, Cast::Implicit)?;
            self.store_bytes(buffer, call.values[0], ty, value)?;
        } else if let Some(operation) = given.name.strip_prefix("Interlocked") {
            return self.interlocked_word(buffer, operation, given);
        } else {
            return Ok(None);
        }
        Ok(Some(Term::void(given.span)))
    }

    fn interlocked_word(
        &mut self,
        buffer: &Term,
        operation: &str,
        given: &Arguments,
    ) -> Checked<Option<Term>> {
        if operation.ends_with("64") {
            return self.refuse(given.span, "64-bit atomics on a `ByteAddressBuffer` are not supported; use a structured buffer");
        }
        let of_floats = operation
            .strip_suffix("Float")
            .or(operation.strip_suffix("FloatBitwise"));
        let Some(ops) = atomic::atomic_ops(of_floats.unwrap_or(operation)) else {
            return Ok(None);
        };
        let count = if ops[1] == Op::AtomicCompareExchange {
            2
        } else {
            1
        };
        let call = self.fit(if count == 2 { "u**?&" } else { "u*?&" }, Class::Any, given)?;
        let is_signed = self
            .types
            .numeric(given.terms[1].ty)
            .is_some_and(|own| own.base.scalar().is_signed());
        let base = if of_floats.is_some() {
            Base::Float
        } else if is_signed {
            Base::Int
        } else {
            Base::Uint
        };
        let mut operands = Vec::new();
        for term in &given.terms[1..=count] {
            let value = self.implicit(term, base.vector(1))?;
            operands.push(self.bitcast(value, ir::Type::U32));
        }
        let block = self.descriptor(buffer)?;
        let (word, _) = self.word_at(block, call.values[0], 0, false);
        let old = self.atomic(ops[1 + usize::from(!is_signed)], word, &operands);
        if let Some(original) = given.terms.get(count + 1) {
            let old = self.bitcast(old, ir::Type::scalar(base.scalar()));
            self.put(original, base.vector(1), old)?;
        }
        Ok(Some(Term::void(given.span)))
    }

    fn scalars_in_bytes(&mut self, ty: Ty, span: Span) -> Checked<Vec<(Scalar, u32)>> {
        let major = if self.options.raw_matrices_are_row_major {
            Major::Row
        } else {
            self.major_in_slang(ty, Major::Column)
        };
        let size = layout::extent(&self.types, ty, Rules::Natural, major).size;
        if let Err(message) = glisten_base::limits::VALUE_SCALARS.check(size / 4) {
            return self.fail(Code::TooLarge, span, message);
        }
        if self
            .types
            .holds(ty, &|leaf| self.types.numeric(leaf).is_none())
            || self.types.is_open_array(ty)
        {
            return self.refuse(
                span,
                "only numbers, and structs and arrays of them, can be in a `ByteAddressBuffer`",
            );
        }
        let mut scalars = Vec::new();
        layout::for_each_scalar(&self.types, ty, major, 0, &mut |scalar, offset| {
            scalars.push((scalar, offset as u32))
        });
        Ok(scalars)
    }

    /// A pointer to the word that holds a byte, and for a part of a word the position of its first bit.
    fn word_at(
        &mut self,
        block: Value,
        address: Value,
        offset: u32,
        is_part: bool,
    ) -> (Value, Option<Value>) {
        let address = if offset == 0 {
            address
        } else {
            self.with_number(Op::IAdd, address, offset.into())
        };
        let index = self.with_number(Op::ShiftRightLogical, address, 2.0);
        let shift = is_part.then(|| {
            let byte = self.with_number(Op::BitwiseAnd, address, 3.0);
            self.with_number(Op::IMul, byte, 8.0)
        });
        (self.word_or_element(block, index), shift)
    }

    fn load_bytes(&mut self, buffer: &Term, address: Value, ty: Ty) -> Checked<Value> {
        let block = self.descriptor(buffer)?;
        let mut values = Vec::new();
        for (scalar, offset) in self.scalars_in_bytes(ty, buffer.span)? {
            let (pointer, shift) = self.word_at(
                block,
                address,
                offset,
                scalar != Scalar::Bool && scalar.bytes() < 4,
            );
            let mut bits = self.b.load(pointer);
            if let Some(shift) = shift {
                let lowered = self.alike(Op::ShiftRightLogical, &[bits, shift]);
                bits = self.convert_scalars(lowered, bits_of(scalar));
            } else if scalar.bytes() == 8 {
                let (next, _) = self.word_at(block, address, offset + 4, false);
                let high = self.b.load(next);
                bits = self.vector(&[bits, high]);
            }
            values.push(if scalar == Scalar::Bool {
                self.convert_scalars(bits, scalar)
            } else {
                self.bitcast(bits, ir::Type::scalar(scalar))
            });
        }
        let lowered = self.lower(ty);
        Ok(self.assemble(lowered, &mut values.into_iter()))
    }

    /// Another invocation may be storing the rest of the word.
    fn store_part(&mut self, block: Value, address: Value, offset: u32, value: Value) {
        let (pointer, shift) = self.word_at(block, address, offset, true);
        let scalar = bits_of(self.b.type_of(value).as_scalar().expect("it is a scalar"));
        let bits = self.bitcast(value, ir::Type::scalar(scalar));
        let halves = [
            self.uint(scalar.mask() as u32),
            self.convert_scalars(bits, Scalar::U32),
        ];
        let [mask, placed] = halves
            .map(|half| self.alike(Op::ShiftLeftLogical, &[half, shift.expect("it is a half")]));
        let others = self.alike(Op::Not, &[mask]);
        self.atomic(Op::AtomicAnd, pointer, &[others]);
        self.atomic(Op::AtomicOr, pointer, &[placed]);
    }

    /// Two halves that follow each other are one plain store, where they lie in one word.
    fn store_halves(&mut self, block: Value, address: Value, offset: u32, values: [Value; 2]) {
        let (pointer, shift) = self.word_at(block, address, offset, true);
        let is_aligned = self.compare_with(Op::IEqual, shift.expect("it is a half"), 0.0);
        self.when(is_aligned, |this| {
            let halves = values.map(|value| this.bitcast(value, ir::Type::U16));
            let pair = this.vector(&halves);
            let word = this.bitcast(pair, ir::Type::U32);
            this.b.store(pointer, word);
        });
        let is_split = self.alike(Op::LogicalNot, &[is_aligned]);
        self.when(is_split, |this| {
            this.store_part(block, address, offset, values[0]);
            this.store_part(block, address, offset + 2, values[1]);
        });
    }

    fn store_bytes(&mut self, buffer: &Term, address: Value, ty: Ty, value: Value) -> Checked<()> {
        let block = self.descriptor(buffer)?;
        let mut scalars = self
            .scalars_in_bytes(ty, buffer.span)?
            .into_iter()
            .zip(self.scalars(value))
            .peekable();
        while let Some(((scalar, offset), value)) = scalars.next() {
            if scalar.bytes() == 2 {
                match scalars.next_if(|&((next, at), _)| next.bytes() == 2 && at == offset + 2) {
                    Some((_, second)) => self.store_halves(block, address, offset, [value, second]),
                    None => self.store_part(block, address, offset, value),
                }
                continue;
            }
            if matches!(scalar, Scalar::I8 | Scalar::U8) {
                self.store_part(block, address, offset, value);
                continue;
            }
            let (pointer, _) = self.word_at(block, address, offset, false);
            let words = match scalar {
                Scalar::Bool => self.convert_scalars(value, Scalar::U32),
                _ => self.bitcast(
                    value,
                    ir::Type::vector(Scalar::U32, (scalar.bytes() / 4) as u8),
                ),
            };
            let words = self.parts(words);
            self.b.store(pointer, words[0]);
            if let Some(&high) = words.get(1) {
                let (next, _) = self.word_at(block, address, offset + 4, false);
                self.b.store(next, high);
            }
        }
        Ok(())
    }
}
