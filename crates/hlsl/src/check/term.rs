//! What an expression yields, and how that is read and written.

use std::rc::Rc;

use glisten_base::{Code, Span, Symbol};
use glisten_grammar::{MemoryAccess, StorageClass};
use glisten_ir::{self as ir, ConstId, GlobalId, Op, Operand, SmallVec, Value};

use super::Checker;
use super::slang::{Indirect, Named};
use crate::Checked;
use crate::interface::VaryingId;
use crate::types::*;

#[derive(Clone, Debug)]
pub(crate) struct Term {
    pub ty: Ty,
    pub form: Form,
    pub is_writable: bool,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub(crate) enum Form {
    Nothing,
    Value(Value),
    /// What it points to may have a layout.
    Pointer(Value),
    /// Only in the table of variables: a member of a block, and the type of a pointer to it.
    BlockMember(GlobalId, u32, ir::Type),
    /// Components of a vector or a matrix, counted along the rows.
    Picked(Box<Term>, SmallVec<[u8; 4]>),
    /// An element of a place that has no pointer.
    Element(Box<Term>, Value),
    Bits(Box<Term>, Bits),
    Texel(Box<Texel>),
    /// A resource, or an array of them, that is known to be in a variable. The index counts through all dimensions.
    Descriptor(GlobalId, Option<Value>),
    /// A struct or array whose resources each have a variable: those from this place on in the list of such.
    Descriptors(u32),
    /// The same for an array of constant buffers.
    Blocks(u32),
    /// The vertices or primitives that a mesh shader puts out.
    Vertices(VaryingId),
    /// A part of one of those.
    Varying(VaryingId, Value),
    /// `condition ? a : b` of two literals, which have yet to learn their type.
    Choice(Value, ConstId, ConstId),
    Text(Symbol),
    Named(Rc<Named>),
    Indirect(Rc<Indirect>),
}

#[derive(Clone, Debug)]
pub(crate) struct Texel {
    pub texture: Term,
    pub coordinate: Option<Value>,
    /// The level or the sample.
    pub level: Option<Value>,
}

impl Term {
    pub fn new(ty: Ty, form: Form, span: Span) -> Term {
        Term {
            ty,
            form,
            is_writable: false,
            span,
        }
    }

    pub fn value(ty: Ty, value: Value, span: Span) -> Term {
        Term::new(ty, Form::Value(value), span)
    }

    pub fn variable(ty: Ty, pointer: Value, span: Span) -> Term {
        Term {
            ty,
            form: Form::Pointer(pointer),
            is_writable: true,
            span,
        }
    }

    pub fn void(span: Span) -> Term {
        Term::new(Ty::Void, Form::Nothing, span)
    }

    /// A part of this term.
    pub fn part(&self, ty: Ty, form: Form) -> Term {
        Term { ty, form, ..*self }
    }

    pub fn as_const(&self) -> Option<ConstId> {
        if let Form::Value(Value::Const(id)) = self.form {
            Some(id)
        } else {
            None
        }
    }
}

impl Checker<'_> {
    pub fn load(&mut self, term: &Term) -> Checked<Value> {
        Ok(match term.form {
            Form::Value(value) => value,
            Form::Pointer(pointer) => {
                if self.types.is_open_array(term.ty) && self.b.pointee(pointer).1 != HANDLE {
                    return self.fail(
                        Code::ArraySize,
                        term.span,
                        "an array without a length cannot be used whole",
                    );
                }
                let stored = self.b.pointee(pointer).1;
                let mut args = ir::operands(&[pointer]);
                self.add_alignment(pointer, &mut args);
                let value = self.b.inst(Op::Load, stored, args);
                let ty = self.lower(term.ty);
                if ty != stored {
                    self.require_few_scalars(term.ty, term.span)?;
                }
                self.relayout(value, ty)
            }
            Form::Picked(ref whole, ref picks) => {
                let value = self.load(whole)?;
                self.shuffle(value, self.shape_of(whole), picks)
            }
            Form::Element(ref whole, index) => {
                let whole = self.loaded(whole)?;
                let element = self.element(&whole, index)?;
                self.load(&element)?
            }
            Form::Bits(ref word, bits) => {
                let word = self.load(word)?;
                let ty = self.lower(term.ty);
                let value = self.extract_bits(
                    word,
                    bits,
                    ty.component().is_some_and(ir::Scalar::is_signed),
                );
                self.relayout(value, ty)
            }
            Form::Texel(ref texel) => self.read_texel(texel, None)?,
            Form::Descriptor(global, index) => {
                self.require_few_scalars(term.ty, term.span)?;
                self.handles(term.ty, global, index)
            }
            Form::Descriptors(first) => self.scattered_handles(term.ty, first),
            Form::Vertices(varying) => self.read_vertices(varying, term.ty)?,
            Form::Varying(varying, vertex) => self.read_varying(varying, term.ty, Some(vertex))?,
            Form::Choice(condition, yes, no) => self.select(condition, yes.into(), no.into()),
            Form::Named(_) => return self.not_a_value(term),
            Form::Indirect(ref indirect) => self.load_indirect(term, indirect)?,
            Form::Blocks(_) => {
                return self.refuse(
                    term.span,
                    "a flattened array of constant buffers needs a constant index",
                );
            }
            Form::Nothing | Form::BlockMember(..) | Form::Text(_) => {
                return self.fail(
                    Code::TypeMismatch,
                    term.span,
                    format!("a `{}` is not a value", self.spell(term.ty)),
                );
            }
        })
    }

    /// Fails if a value is too large to be taken apart or put together.
    pub fn require_few_scalars(&mut self, ty: Ty, span: Span) -> Checked<()> {
        let limit = glisten_base::limits::VALUE_SCALARS;
        if limit.allows(self.types.leaf_count(ty)) {
            Ok(())
        } else {
            self.fail(Code::TooLarge, span, limit)
        }
    }

    /// The term as it is now, whatever is written later.
    pub fn loaded(&mut self, term: &Term) -> Checked<Term> {
        let is_fixed = matches!(
            term.form,
            Form::Choice(..)
                | Form::Descriptor(..)
                | Form::Descriptors(_)
                | Form::Text(_)
                | Form::Nothing
        );
        if is_fixed {
            return Ok(Term::new(term.ty, term.form.clone(), term.span));
        }
        Ok(Term::value(term.ty, self.load(term)?, term.span))
    }

    pub fn require_writable(&mut self, term: &Term) -> Checked<()> {
        let message = match &term.form {
            Form::Picked(_, picks)
                if (1..picks.len()).any(|at| picks[..at].contains(&picks[at])) =>
            {
                "a swizzle that names a component twice cannot be written"
            }
            _ if term.is_writable => return Ok(()),
            Form::Value(_) | Form::Choice(..) | Form::Nothing => {
                "this is a value, and so cannot be written"
            }
            _ => "this is read-only",
        };
        self.fail(Code::NotAssignable, term.span, message)
    }

    /// Writes a value of the term's own type.
    pub fn store(&mut self, term: &Term, value: Value) -> Checked<()> {
        self.require_writable(term)?;
        match term.form {
            Form::Pointer(pointer) => {
                let stored = self.b.pointee(pointer).1;
                if stored != self.b.type_of(value) {
                    self.require_few_scalars(term.ty, term.span)?;
                }
                let value = self.relayout(value, stored);
                let mut args = ir::operands(&[pointer, value]);
                self.add_alignment(pointer, &mut args);
                self.b.inst(Op::Store, ir::Type::VOID, args);
                Ok(())
            }
            // Other invocations may be writing the other components.
            Form::Picked(ref whole, ref picks) => self.through_pointer(whole, |this, whole| {
                for (&pick, part) in picks.iter().zip(this.parts(value)) {
                    let component = this.pick(whole, &[pick])?;
                    this.store(&component, part)?;
                }
                Ok(())
            }),
            Form::Element(ref whole, index) => self.through_pointer(whole, |this, whole| {
                let element = this.element(whole, index)?;
                this.store(&element, value)
            }),
            Form::Bits(ref word, bits) => {
                let old = self.load(word)?;
                let new = self.insert_bits(old, value, bits);
                self.store(word, new)
            }
            Form::Texel(ref texel) => self.write_texel(texel, value),
            Form::Indirect(ref indirect) => self.store_indirect(term, indirect, value),
            Form::Vertices(varying) => self.write_vertices(varying, term.ty, value),
            Form::Varying(varying, vertex) => self.write_varying(
                varying,
                &Term::value(term.ty, value, term.span),
                Some(vertex),
            ),
            _ => self.fail(Code::NotAssignable, term.span, "this cannot be written"),
        }
    }

    /// Changes a part of a place, in a copy if the place has no pointer.
    pub(super) fn through_pointer(
        &mut self,
        place: &Term,
        change: impl FnOnce(&mut Self, &Term) -> Checked<()>,
    ) -> Checked<()> {
        if matches!(place.form, Form::Pointer(_)) {
            return change(self, place);
        }
        let old = self.load(place)?;
        let copy = Term::variable(place.ty, self.temporary(old), place.span);
        change(self, &copy)?;
        let new = self.load(&copy)?;
        self.store(place, new)
    }

    /// An access by address must state an alignment. That of its widest scalar is the least that is allowed.
    fn add_alignment(&self, pointer: Value, args: &mut ir::Operands) {
        if let (StorageClass::PhysicalStorageBuffer, ty) = self.b.pointee(pointer) {
            let align = ir::layout::Placed::new(ty).layout(self.b.module).align;
            args.extend([
                Operand::Literal(MemoryAccess::Aligned.0),
                Operand::Literal(align as u32),
            ]);
        }
    }

    fn shape_of(&self, term: &Term) -> Shape {
        self.types
            .numeric(term.ty)
            .map_or(Shape::Scalar, |numeric| numeric.shape)
    }

    /// By shifts, since Vulkan has `BitFieldSExtract` and its kin for 32 bits alone.
    fn extract_bits(&mut self, word: Value, bits: Bits, is_signed: bool) -> Value {
        if bits.width == 0 {
            return self.filled(self.b.type_of(word), 0.0);
        }
        let scalar = self
            .b
            .type_of(word)
            .component()
            .expect("a bit-field is in an integer");
        let raised = self.with_number(
            Op::ShiftLeftLogical,
            word,
            (scalar.bits() - bits.offset - bits.width).into(),
        );
        let op = if is_signed {
            Op::ShiftRightArithmetic
        } else {
            Op::ShiftRightLogical
        };
        self.with_number(op, raised, (scalar.bits() - bits.width).into())
    }

    pub fn insert_bits(&mut self, word: Value, value: Value, bits: Bits) -> Value {
        if bits.width == 0 {
            return word;
        }
        let scalar = self
            .b
            .type_of(word)
            .component()
            .expect("a bit-field is in an integer");
        let mask = u64::MAX >> (64 - bits.width) << bits.offset;
        let [inside, outside] = [mask, !mask]
            .map(|mask| Value::from(self.b.module.number(ir::Number::new(scalar, mask))));
        let value = self.convert_scalars(value, scalar);
        let moved = self.with_number(Op::ShiftLeftLogical, value, bits.offset.into());
        let new = self.alike(Op::BitwiseAnd, &[moved, inside]);
        let kept = self.alike(Op::BitwiseAnd, &[word, outside]);
        self.alike(Op::BitwiseOr, &[kept, new])
    }
}
