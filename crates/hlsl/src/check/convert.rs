//! Conversions between types, and what each costs when overloads compete.

use glisten_base::{Code, Span};
use glisten_ir::Value;

use super::{Checker, Form, Term};
use crate::predeclared::ObjectKind;
use crate::types::*;
use crate::{Checked, Edition};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cast {
    Implicit,
    Explicit,
}

/// Each kind of change costs more than any number of the lesser ones that a call can hold. The order was found by
/// asking DXC, which would rather drop a fraction than turn an integer into a float.
mod cost {
    /// Decides where DXC finds a call ambiguous.
    pub const TIE: u64 = 1;
    pub const RESHAPE: u64 = 1 << 5;
    pub const SPREAD: u64 = 1 << 10;
    pub const PROMOTE: u64 = 1 << 15;
    pub const TO_SIGNED: u64 = 1 << 25;
    pub const TO_UNSIGNED: u64 = 1 << 30;
    /// To fewer bits, from a float to an integer, or from either to `bool`.
    pub const NARROW: u64 = 1 << 35;
    pub const CHANGE_CLASS: u64 = 1 << 40;
    pub const AGGREGATE: u64 = 1 << 45;
    pub const TRUNCATE: u64 = 1 << 50;
}

/// The argument goes up to the common type of the two, and from there down to the parameter's.
fn base_cost(from: Base, to: Base) -> u64 {
    if from == to {
        return 0;
    }
    let common = from.join(to);
    let step = |base: Base, [width, sign, class]: [u64; 3]| match base {
        _ if base == common => 0,
        _ if base == Base::Bool || base.is_float() != common.is_float() => class,
        _ if base.is_unsigned() != common.is_unsigned() && !base.is_literal() => sign,
        _ => width,
    };
    let up = step(from, [cost::PROMOTE, cost::TO_UNSIGNED, cost::CHANGE_CLASS]);
    let down = step(to, [cost::NARROW, cost::TO_SIGNED, cost::NARROW]);
    let loses_digits =
        from.is_integer() && !from.is_literal() && to.is_float() && to.rank() < Base::Float.rank();
    let tie = match to {
        Base::Int => 0,
        Base::Float => cost::TIE,
        _ => 2 * cost::TIE,
    };
    up + down + tie + if loses_digits { cost::NARROW } else { 0 }
}

impl Checker<'_> {
    /// `None` if there is no implicit conversion.
    pub fn conversion_cost(&self, from: Ty, to: Ty) -> Option<u64> {
        if from == to {
            return Some(0);
        }
        if self.needs_cast(from, to) {
            return self.conversion_operator(from, to).map(|_| cost::AGGREGATE);
        }
        if let (Some(own), Ty::Numeric(wanted)) = (self.types.numeric(from), to) {
            let shape = match own.count().cmp(&wanted.count()) {
                _ if own.shape == wanted.shape => 0,
                _ if !own.shape.converts_to(wanted.shape) => return None,
                std::cmp::Ordering::Equal => cost::RESHAPE,
                std::cmp::Ordering::Less => cost::SPREAD,
                std::cmp::Ordering::Greater => cost::TRUNCATE,
            };
            return Some(
                shape + base_cost(own.base, wanted.base) + u64::from(matches!(from, Ty::Enum(_))),
            );
        }
        if let (Ty::Struct(derived), Ty::Struct(base)) = (from, to)
            && let Some(path) = self.types.path_to_base(derived, base)
        {
            return Some(cost::PROMOTE + path.len() as u64);
        }
        if let (Some(own), Some(wanted)) = (self.types.as_array(from), self.types.as_array(to))
            && own.element == wanted.element
            && (own.length == wanted.length || wanted.length.is_none())
        {
            return Some(cost::RESHAPE);
        }
        let is_heap_element = self.types.object_kind(from) == Some(ObjectKind::HeapElement);
        let is_converted = (is_heap_element
            && (self.types.as_resource(to).is_some() || matches!(to, Ty::Struct(_))))
            || self.flattens_alike(from, to)
            || self.conversion_operator(from, to).is_some();
        is_converted.then_some(cost::AGGREGATE)
    }

    /// Nothing becomes an enum by itself, and a scoped enum becomes nothing else.
    fn needs_cast(&self, from: Ty, to: Ty) -> bool {
        matches!(to, Ty::Enum(_)) || matches!(from, Ty::Enum(id) if self.types.enums[id].is_scoped)
    }

    /// Before HLSL 2021, an aggregate converts to any other of the same parts.
    fn flattens_alike(&self, from: Ty, to: Ty) -> bool {
        let is_aggregate = |ty| matches!(ty, Ty::Array(_) | Ty::Struct(_));
        let is_of_numbers = |ty| matches!(self.types.without_arrays(ty), Ty::Numeric(_));
        let is_allowed =
            self.options.edition < Edition::Hlsl2021 || (is_of_numbers(from) && is_of_numbers(to));
        is_aggregate(from)
            && is_aggregate(to)
            && is_allowed
            && self.types.leaf_count(from) == self.types.leaf_count(to)
    }

    pub fn convert(&mut self, term: &Term, to: Ty, cast: Cast) -> Checked<Value> {
        if term.ty == to {
            return self.load(term);
        }
        if self.is_slang() {
            let converted = self.coerce(term, to, cast)?;
            return self.load(&converted);
        }
        if cast == Cast::Implicit
            && self.needs_cast(term.ty, to)
            && self.conversion_operator(term.ty, to).is_none()
        {
            return self.cannot_convert(term.ty, to, term.span);
        }
        if let (Some(from), Some(wanted)) = (self.types.numeric(term.ty), self.types.numeric(to))
            && from.shape.converts_to(wanted.shape)
        {
            let is_allowed = cast == Cast::Explicit
                || self.options.allows_truncation
                || self.tree.allows_truncation;
            if wanted.count() < from.count() && !is_allowed {
                let message = format!(
                    "`{}` is truncated to `{}`",
                    self.spell(term.ty),
                    self.spell(to)
                );
                self.report(Code::TypeMismatch.warning(term.span, message));
            }
            return self.convert_numbers(term, from, wanted);
        }
        if cast == Cast::Implicit && self.conversion_cost(term.ty, to).is_none() {
            return self.cannot_convert(term.ty, to, term.span);
        }
        self.convert_aggregate(term, to)
    }

    /// Between shapes that convert, whatever is lost.
    pub(super) fn convert_numbers(
        &mut self,
        term: &Term,
        from: Numeric,
        to: Numeric,
    ) -> Checked<Value> {
        if let Form::Choice(condition, yes, no) = term.form {
            let [yes, no] =
                [yes, no].map(|literal| self.convert_scalars(literal.into(), to.base.scalar()));
            let chosen = self.select(condition, yes, no);
            return Ok(self.convert_numeric(chosen, from.with(to.base), to));
        }
        let value = self.load(term)?;
        Ok(self.convert_numeric(value, from, to))
    }

    pub(super) fn cannot_convert<T>(&mut self, from: Ty, to: Ty, span: Span) -> Checked<T> {
        self.fail(
            Code::TypeMismatch,
            span,
            format!(
                "cannot convert `{}` to `{}`",
                self.spell(from),
                self.spell(to)
            ),
        )
    }

    pub(super) fn convert_aggregate(&mut self, term: &Term, to: Ty) -> Checked<Value> {
        if let Some(function) = self.conversion_operator(term.ty, to) {
            let converted = self.call_function(function, Some(term), &[], term.span)?;
            return self.convert(&converted, to, Cast::Explicit);
        }
        if let (Ty::Struct(derived), Ty::Struct(base)) = (term.ty, to)
            && self.types.path_to_base(derived, base).is_some()
        {
            let part = self.upcast(term, base)?;
            return self.load(&part);
        }
        if self.types.object_kind(term.ty) == Some(ObjectKind::HeapElement) {
            let resource = self.heap_resource(term, to)?;
            return self.load(&resource);
        }
        if self.types.is_open_array(to) && self.types.holds_resource(to) {
            return match term.form {
                Form::Descriptor(global, None) => Ok(self.handles(to, global, None)),
                _ => self.refuse(
                    term.span,
                    "only a whole global array can be passed as an array without a length",
                ),
            };
        }
        let is_pointer = |ty| self.types.object_kind(ty) == Some(ObjectKind::Pointer);
        if is_pointer(to) && self.types.numeric(term.ty).is_some() {
            return self.convert(term, Base::Uint64.ty(), Cast::Implicit);
        }
        if is_pointer(term.ty) && self.types.numeric(to).is_some() {
            let address = self.load(term)?;
            return self.convert(
                &Term::value(Base::Uint64.ty(), address, term.span),
                to,
                Cast::Explicit,
            );
        }
        self.flat_cast(term, to)
    }

    pub fn convert_numeric(&mut self, value: Value, from: Numeric, to: Numeric) -> Value {
        let scalar = to.base.scalar();
        if from.shape == to.shape {
            if from.base.scalar() == scalar {
                return value;
            }
            return self.by_rows(to, &[value], |this, rows| {
                this.convert_scalars(rows[0], scalar)
            });
        }
        let ty = lower_numeric(self.b.module, to);
        if from.count() == 1 {
            let value = self.convert_scalars(value, scalar);
            return self.assemble(ty, &mut std::iter::repeat(value));
        }
        let source_of = |index: u8| match (from.shape, to.shape) {
            (Shape::Matrix(_, own), Shape::Matrix(_, columns)) => {
                index / columns * own + index % columns
            }
            _ => index,
        };
        let picks: Vec<u8> = (0..to.count()).map(source_of).collect();
        let width = to
            .shape
            .as_grid()
            .map_or(to.count(), |(_, columns)| columns);
        let mut rows = Vec::new();
        for picks in picks.chunks(width.into()) {
            let row = self.shuffle(value, from.shape, picks);
            rows.push(self.convert_scalars(row, scalar));
        }
        self.construct(ty, &rows)
    }

    /// The type that a literal takes when nothing asks for another: the first of `int`, `uint` and `int64_t` that
    /// holds it, or `float`.
    pub fn concrete_type(&mut self, term: &Term) -> Ty {
        let Ty::Numeric(numeric) = term.ty else {
            return term.ty;
        };
        if numeric.base != Base::LiteralInt {
            return if numeric.base.is_literal() {
                numeric.with(Base::Float).ty()
            } else {
                term.ty
            };
        }
        let literals = match term.form {
            Form::Value(value @ Value::Const(_)) => self.scalars(value),
            Form::Choice(_, yes, no) => vec![yes.into(), no.into()],
            _ => Vec::new(),
        };
        let numbers = || {
            literals
                .iter()
                .filter_map(|&value| self.b.module.as_number(value))
                .map(|number| number.signed())
        };
        let base = if numbers().all(|number| i32::try_from(number).is_ok()) {
            Base::Int
        } else if numbers().all(|number| u32::try_from(number).is_ok()) {
            Base::Uint
        } else {
            Base::Int64
        };
        numeric.with(base).ty()
    }

    pub fn concrete(&mut self, term: &Term) -> Checked<Term> {
        let ty = self.concrete_type(term);
        if ty == term.ty {
            Ok(term.clone())
        } else {
            self.converted(term, ty)
        }
    }

    pub fn converted(&mut self, term: &Term, to: Ty) -> Checked<Term> {
        Ok(Term::value(
            to,
            self.convert(term, to, Cast::Implicit)?,
            term.span,
        ))
    }

    pub fn implicit(&mut self, term: &Term, to: Numeric) -> Checked<Value> {
        // Operators and intrinsics work on the integer under an enum.
        let cast = if matches!(term.ty, Ty::Enum(_))
            || (self.is_slang() && matches!(term.ty, Ty::Numeric(_)))
        {
            Cast::Explicit
        } else {
            Cast::Implicit
        };
        self.convert(term, to.ty(), cast)
    }

    /// Converts and stores.
    pub fn assign(&mut self, place: &Term, source: &Term) -> Checked<Value> {
        self.require_writable(place)?;
        let value = self.convert(source, place.ty, Cast::Implicit)?;
        self.store(place, value)?;
        Ok(value)
    }

    pub fn numeric(&mut self, term: &Term) -> Checked<Numeric> {
        match self.types.numeric(term.ty) {
            Some(numeric) => Ok(numeric),
            None => {
                let message = format!(
                    "expected a scalar, a vector or a matrix, but this is `{}`",
                    self.spell(term.ty)
                );
                self.fail(Code::TypeMismatch, term.span, message)
            }
        }
    }
}
