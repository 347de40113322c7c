//! Expressions.

use glisten_base::{Code, Span};
use glisten_ir::{Number, Op, Value};
use glisten_preprocess::Punct;

use super::record::Owner;
use super::{Cast, Checker, Form, Term};
use crate::layout::{self, Rules};
use crate::scope::Entity;
use crate::syntax::*;
use crate::types::{Base, Ty};
use crate::{Checked, Edition};

impl<'a> Checker<'a> {
    pub fn expression(&mut self, id: ExprId) -> Checked<Term> {
        let expr = &self.tree.exprs[id];
        let outer = std::mem::replace(&mut self.b.span, expr.span);
        let shared = |this: &mut Self| this.expression_of_kind(&expr.kind, expr.span);
        let term = if self.is_slang() {
            self.slang_expression(id, shared)
        } else {
            shared(self)
        };
        self.b.span = outer;
        Ok(Term {
            span: expr.span,
            ..term?
        })
    }

    fn expression_of_kind(&mut self, kind: &'a ExprKind, span: Span) -> Checked<Term> {
        match *kind {
            ExprKind::Literal(literal) => Ok(self.literal(literal, span)),
            ExprKind::Repeated(literal, count) => {
                let scalar = self.literal(literal, span);
                self.pick(&scalar, &[0; 4][..count.into()])
            }
            ExprKind::String(text) => Ok(Term::new(Ty::String, Form::Text(text), span)),
            ExprKind::Path(ref path) => {
                let entity = self.resolve(path)?;
                self.entity_term(entity, path)
            }
            ExprKind::This => self.this(span),
            ExprKind::Slang(_) => unreachable!("only Slang has this"),
            ExprKind::Unary(op @ (Punct::Increment | Punct::Decrement), operand) => {
                Ok(self.step(op, operand, span)?.0)
            }
            ExprKind::Postfix(op, operand) => Ok(self.step(op, operand, span)?.1),
            ExprKind::Unary(op, operand) => {
                let operand = self.expression(operand)?;
                self.unary(op, &operand, span)
            }
            ExprKind::Binary(op @ (Punct::AndAnd | Punct::OrOr), left, right)
                if self.short_circuits() =>
            {
                self.short_circuit(op, left, right, span)
            }
            ExprKind::Binary(op, left, right) => {
                let left = self.operand_before(left, &[right])?;
                let right = self.expression(right)?;
                self.binary(op, &left, &right, span)
            }
            ExprKind::Assign(op, place, source) => self.assignment(op, place, source, span),
            ExprKind::Conditional(condition, yes, no) => self.conditional(condition, yes, no, span),
            ExprKind::Comma(first, second) => {
                self.expression(first)?;
                self.expression(second)
            }
            ExprKind::Call(callee, ref arguments) => self.call(callee, arguments, span),
            ExprKind::Member(whole, ref path) => {
                let whole = self.expression(whole)?;
                self.note_dot(whole.span, path.last.name, Owner::Value(whole.ty));
                self.member(&whole, path)
            }
            ExprKind::Index(whole, index) => {
                let whole = self.expression(whole)?;
                let index = self.expression(index)?;
                match self.overloaded_operator("[]", &whole, std::slice::from_ref(&index), span) {
                    Some(result) => result,
                    None => self.subscript(&whole, &index, span),
                }
            }
            ExprKind::Cast(ref syntax, operand) => {
                let ty = self.value_type(syntax, &[])?;
                if matches!(self.tree.exprs[operand].kind, ExprKind::List(_)) {
                    return self.initial_value(ty, operand);
                }
                let operand = self.expression(operand)?;
                self.cast(&operand, ty)
            }
            ExprKind::SizeOf(ref argument) => self.size_of(argument, span),
            ExprKind::List(_) => self.fail(
                Code::Syntax,
                span,
                "a list in braces can only initialize a variable",
            ),
        }
    }

    /// An operand, which is read at once if those after it may change it.
    pub(super) fn operand_before(&mut self, id: ExprId, later: &[ExprId]) -> Checked<Term> {
        let term = self.expression(id)?;
        let may_change = later.iter().any(|&id| self.tree.exprs[id].has_effects);
        if may_change && self.types.numeric(term.ty).is_some() {
            self.loaded(&term)
        } else {
            Ok(term)
        }
    }

    fn literal(&mut self, literal: Literal, span: Span) -> Term {
        let is_conforming = self.options.edition >= Edition::Hlsl202x || self.is_slang();
        let (base, number) = match literal {
            Literal::Bool(value) => (Base::Bool, Number::int(Base::Bool.scalar(), value.into())),
            Literal::Integer {
                value,
                is_unsigned,
                longs,
                is_decimal,
            } => {
                // One `l` means 64 bits only where literals conform.
                let is_long = longs + u8::from(is_conforming) > 1;
                let fits_uint = u32::try_from(value).is_ok() && !is_long;
                let base = if is_unsigned && fits_uint {
                    Base::Uint
                } else if is_unsigned || i64::try_from(value).is_err() {
                    Base::Uint64
                } else if is_long {
                    Base::Int64
                } else if !is_conforming && longs == 0 {
                    Base::LiteralInt
                } else if i32::try_from(value).is_ok() {
                    Base::Int
                } else if fits_uint && !is_decimal {
                    Base::Uint
                } else {
                    Base::Int64
                };
                (base, Number::new(base.scalar(), value))
            }
            Literal::Float(value, suffix) => {
                let base = match suffix {
                    Some('h') if self.options.has_16_bit_types || self.is_slang() => Base::Float16,
                    Some('l') => Base::Double,
                    None if !is_conforming => Base::LiteralFloat,
                    _ => Base::Float,
                };
                (base, Number::float(base.scalar(), value))
            }
        };
        Term::value(base.ty(), self.b.module.number(number).into(), span)
    }

    pub(super) fn this(&mut self, span: Span) -> Checked<Term> {
        match &self.frame.this {
            Some(this) => Ok(Term {
                span,
                ..this.clone()
            }),
            None => self.fail(
                Code::Undeclared,
                span,
                "this needs an object, but is not in a method that has one",
            ),
        }
    }

    /// The term for a name that is used as a value.
    pub(super) fn entity_term(&mut self, entity: Entity, path: &Path) -> Checked<Term> {
        let span = path.span;
        match entity {
            Entity::Variable(id) => {
                let mut term = Term {
                    span,
                    ..self.variables[id].clone()
                };
                self.use_variable(id);
                if let Form::BlockMember(global, index, ty) = term.form {
                    let index = self.uint(index);
                    term.form = Form::Pointer(self.b.op(
                        Op::AccessChain,
                        ty,
                        &[Value::Global(global), index],
                    ));
                }
                // A local struct's method is another function, in which the locals around it do not exist.
                if matches!(term.form, Form::Pointer(Value::Inst(_)))
                    && !self.frame.owns(id)
                    && !matches!(self.variables[id].form, Form::BlockMember(..))
                {
                    return self.fail(
                        Code::Undeclared,
                        span,
                        "this variable belongs to another function",
                    );
                }
                Ok(term)
            }
            Entity::Field(owner, index) => {
                let this = self.this(span)?;
                let base = self.upcast(&this, owner)?;
                self.field(&base, index)
            }
            Entity::Faulty => Err(crate::Reported),
            _ => self.fail(
                Code::TypeMismatch,
                span,
                format!("`{}` is not a value", self.text(path.last.name.symbol)),
            ),
        }
    }

    pub(super) fn cast(&mut self, operand: &Term, to: Ty) -> Checked<Term> {
        if to == Ty::Void {
            return Ok(Term::void(operand.span));
        }
        // These casts name a place, and so can be written.
        match (operand.ty, to) {
            _ if operand.ty == to => return Ok(operand.clone()),
            (Ty::Struct(derived), Ty::Struct(base))
                if self.types.path_to_base(derived, base).is_some() =>
            {
                return self.upcast(operand, base);
            }
            _ => {}
        }
        Ok(Term::value(
            to,
            self.convert(operand, to, Cast::Explicit)?,
            operand.span,
        ))
    }

    fn assignment(
        &mut self,
        op: Punct,
        place: ExprId,
        source: ExprId,
        span: Span,
    ) -> Checked<Term> {
        // As in C++17, the right side comes first. In Slang the left does.
        let (place, mut source) = if self.is_slang() {
            let place = self.expression(place)?;
            let source = self.expression_for(source, place.ty)?;
            (place, source)
        } else {
            let source = self.operand_before(source, &[place])?;
            (self.expression(place)?, source)
        };
        if let Some(result) =
            self.overloaded_operator(op.text(), &place, std::slice::from_ref(&source), span)
        {
            return result;
        }
        if self.is_ray_query(place.ty) {
            return self.refuse(span, "a `RayQuery` cannot be assigned");
        }
        self.require_writable(&place)?;
        if let Some(applied) = op.applied_operator() {
            if !self.is_slang()
                && matches!(place.ty, Ty::Numeric(own) if own.base == Base::Bool)
                && matches!(
                    applied,
                    Punct::Plus | Punct::Minus | Punct::Star | Punct::Slash | Punct::Percent
                )
            {
                return self.fail(
                    Code::TypeMismatch,
                    span,
                    format!("`{}` cannot change a `bool`", op.text()),
                );
            }
            source = self.binary(applied, &place, &source, span)?;
        }
        let value = self.assign(&place, &source)?;
        Ok(self.written(place, value))
    }

    /// What an assignment yields. A texel is not read again.
    fn written(&self, place: Term, value: Value) -> Term {
        let is_own = match place.form {
            Form::Pointer(pointer) => matches!(
                self.b.pointee(pointer).0,
                glisten_grammar::StorageClass::Function | glisten_grammar::StorageClass::Private
            ),
            _ => false,
        };
        if is_own || matches!(place.form, Form::Bits(..)) {
            place
        } else {
            Term::value(place.ty, value, place.span)
        }
    }

    /// Carries out `++` or `--`, and gives the new value and the old.
    fn step(&mut self, op: Punct, operand: ExprId, span: Span) -> Checked<(Term, Term)> {
        let place = self.expression(operand)?;
        self.step_place(op, place, span)
    }

    pub(super) fn step_place(
        &mut self,
        op: Punct,
        place: Term,
        span: Span,
    ) -> Checked<(Term, Term)> {
        self.require_writable(&place)?;
        let old = self.loaded(&place)?;
        let one = Term::value(Ty::INT, self.filled(glisten_ir::Type::I32, 1.0), span);
        let one = match self.types.numeric(place.ty) {
            Some(own) if own.base != Base::Bool => self.converted(&one, own.base.ty())?,
            _ => one,
        };
        let new = self.binary(
            if op == Punct::Increment {
                Punct::Plus
            } else {
                Punct::Minus
            },
            &old,
            &one,
            span,
        )?;
        let value = self.assign(&place, &new)?;
        Ok((self.written(place, value), old))
    }

    fn size_of(&mut self, argument: &'a Argument, span: Span) -> Checked<Term> {
        let ty = match self.without_code(|this| this.type_or_term(argument))? {
            TypeOrTerm::Type(ty) => ty,
            TypeOrTerm::Term(term) => self.concrete_type(&term),
        };
        self.require_complete(ty, span)?;
        if self.types.holds_resource(ty) {
            return self.fail(
                Code::OpaqueType,
                span,
                format!("`{}` has no size", self.spell(ty)),
            );
        }
        let size = layout::extent(&self.types, ty, Rules::Natural, Major::Column).size;
        Ok(Term::value(Ty::UINT, self.uint(size as u32), span))
    }

    pub(super) fn type_or_term(&mut self, argument: &'a Argument) -> Checked<TypeOrTerm> {
        let syntax = match argument {
            Argument::Value(id) => return self.expression(*id).map(TypeOrTerm::Term),
            Argument::Type(syntax) => syntax,
        };
        if let TypeKind::Named(path) = &syntax.kind {
            match self.resolve(path)? {
                Entity::Field(owner, index) => {
                    return Ok(TypeOrTerm::Type(self.types.structs[owner].fields[index].ty));
                }
                entity @ Entity::Variable(_) => {
                    return self.entity_term(entity, path).map(TypeOrTerm::Term);
                }
                // Resolving the path again would double the work at each level of `A<A<A<T>>>`.
                Entity::Type(ty, _) => {
                    let ty = self.with_sign(ty, syntax)?;
                    let ty = self.with_dimensions(ty, &syntax.dimensions, syntax.span)?;
                    return Ok(TypeOrTerm::Type(self.types.without_buffers(ty)));
                }
                _ => {}
            }
        }
        self.value_type(syntax, &[]).map(TypeOrTerm::Type)
    }

    pub fn constant_integer(&mut self, term: &Term) -> Checked<i128> {
        let number = term.as_const().and_then(|id| self.b.module.as_number(id));
        match number {
            Some(number) if !number.scalar.is_float() => Ok(number.as_i128()),
            Some(_) => self.fail(Code::TypeMismatch, term.span, "expected an integer"),
            None => self.fail(
                Code::NotConstant,
                term.span,
                "this must be a constant integer",
            ),
        }
    }

    pub fn evaluate_integer(&mut self, id: ExprId) -> Checked<i128> {
        let term = self.without_code(|this| {
            let term = this.expression(id)?;
            this.loaded(&term)
        })?;
        self.constant_integer(&term)
    }

    pub fn evaluate_u32(&mut self, id: ExprId) -> Checked<u32> {
        let value = self.evaluate_integer(id)?;
        u32::try_from(value).or_else(|_| {
            self.fail(
                Code::Argument,
                self.tree.exprs[id].span,
                format!("{value} is out of range"),
            )
        })
    }
}

pub(super) enum TypeOrTerm {
    Type(Ty),
    Term(Term),
}
