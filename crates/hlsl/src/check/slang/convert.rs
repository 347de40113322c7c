//! Slang's conversions, and what each costs when overloads compete.

use super::nominal::Kind;
use super::*;
use crate::predeclared::ObjectKind;

/// Only the order matters, and the sums. They are such that overloads are chosen as slangc chooses them.
mod cost {
    pub const RESHAPE: u32 = 1;
    pub const TO_VECTOR: u32 = 2;
    pub const TO_MATRIX: u32 = 10;
    pub const FITTING_LITERAL: u32 = 23;
    pub const TO_OPEN_ARRAY: u32 = 30;
    pub const LITERAL_TO_UNSIGNED: u32 = 32;
    pub const TO_SUPERTYPE: u32 = 50;
    pub const LITERAL_TO_SIGNED: u32 = 81;
    pub const BOOL_TO_INT: u32 = 120;
    pub const WIDEN: u32 = 150;
    pub const WIDEN_TO_SIGNED: u32 = 200;
    pub const TO_UNSIGNED: u32 = 250;
    pub const TO_SIGNED: u32 = 300;
    pub const TO_FLOAT: u32 = 400;
    pub const TO_HALF: u32 = 500;
    pub const DEFAULT: u32 = 500;
    pub const LOSSY: u32 = 900;
}

fn base_cost(from: Base, to: Base) -> u32 {
    let is_wider = to.bits() > from.bits();
    if from == to {
        0
    } else if from == Base::Bool {
        match to {
            Base::Int => cost::BOOL_TO_INT,
            _ => cost::LOSSY,
        }
    } else if from.is_integer() && to.is_float() {
        match to {
            Base::Float => cost::TO_FLOAT,
            Base::Double => cost::TO_FLOAT + 1,
            _ => cost::TO_HALF,
        }
    } else if from.is_float() != to.is_float() || to == Base::Bool || to.bits() < from.bits() {
        cost::LOSSY + u32::from(!matches!(to, Base::Int | Base::Float))
    } else if from.is_unsigned() == to.is_unsigned() {
        cost::WIDEN + to.bits() / 64
    } else if to.is_unsigned() {
        cost::TO_UNSIGNED + u32::from(is_wider)
    } else if is_wider {
        cost::WIDEN_TO_SIGNED
    } else {
        cost::TO_SIGNED
    }
}

impl<'a> Checker<'a> {
    /// The type in which an operator works on the two.
    pub fn join_bases(&self, left: Base, right: Base) -> Base {
        let keeps_wider = self.is_slang()
            && left.is_integer()
            && right.is_integer()
            && !left.is_literal()
            && !right.is_literal()
            && left.bits() != right.bits();
        if !keeps_wider {
            left.join(right)
        } else if left.bits() > right.bits() {
            left
        } else {
            right
        }
    }

    fn numeric_cost(&self, term: &Term, from: Numeric, to: Numeric) -> Option<u32> {
        let shape = match (from.shape, to.shape) {
            (own, wanted) if own == wanted => 0,
            (Shape::Vector(1), Shape::Scalar) => cost::RESHAPE,
            (Shape::Scalar | Shape::Vector(1), Shape::Vector(_)) => cost::TO_VECTOR,
            (Shape::Scalar, Shape::Matrix(..)) => cost::TO_MATRIX,
            _ => return None,
        };
        let literal = term.as_const().and_then(|id| self.b.module.as_number(id));
        let changes_integer =
            from.base.is_integer() && to.base.is_integer() && from.base != to.base;
        let fits = changes_integer
            && literal.is_some_and(|number| {
                ir::Number::int(to.base.scalar(), number.as_i128() as i64).as_i128()
                    == number.as_i128()
            });
        let base = match (from.base.is_unsigned(), to.base.is_unsigned()) {
            _ if !fits => base_cost(from.base, to.base),
            (false, true) => cost::LITERAL_TO_UNSIGNED + u32::from(to.base != Base::Uint),
            (true, false) => cost::LITERAL_TO_SIGNED + u32::from(to.base != Base::Int),
            _ => cost::FITTING_LITERAL + u32::from(to.base.bits() < from.base.bits()),
        };
        Some(shape + base)
    }

    /// `None` if there is no implicit conversion.
    pub(super) fn coercion_cost(&mut self, term: &Term, to: Ty) -> Checked<Option<u32>> {
        let from = term.ty;
        if let Some(named) = term.as_named() {
            let is_list = matches!(named, Named::List(_));
            return Ok((is_list
                && self
                    .attempt(|this| this.coerce(term, to, Cast::Implicit))?
                    .is_some())
            .then_some(cost::DEFAULT));
        }
        if from == to {
            return Ok(Some(0));
        }
        if let (Some(own), Ty::Numeric(wanted)) = (self.types.numeric(from), to) {
            let step = if matches!(from, Ty::Enum(_)) {
                cost::DEFAULT
            } else {
                0
            };
            return Ok(self.numeric_cost(term, own, wanted).map(|cost| cost + step));
        }
        if self.is_subtype(from, to) {
            let nearness = self
                .as_interface(to)
                .map_or(0, |id| self.inherited(id).len() as u32);
            return Ok(Some(cost::TO_SUPERTYPE - nearness.min(20)));
        }
        if let (Some(own), Some(wanted)) = (self.types.as_array(from), self.types.as_array(to))
            && own.element == wanted.element
            && (wanted.length.is_none() || own.length == wanted.length)
        {
            return Ok(Some(cost::TO_OPEN_ARRAY));
        }
        let kinds = [from, to].map(|ty| self.types.object_kind(ty));
        let is_direct = match kinds {
            [Some(ObjectKind::Pointer), Some(ObjectKind::Pointer)] => {
                self.pointee_type(to) == Some(Ty::Void)
            }
            [Some(ObjectKind::Pointer), _] => to == Ty::BOOL,
            [_, Some(ObjectKind::Pointer)] => self.library_arguments(from, "NullPtr").is_some(),
            [Some(ObjectKind::HeapElement), _] => true,
            _ => {
                self.handle_target(from) == Some(to)
                    || self
                        .slang
                        .conformances
                        .conversions
                        .contains(&(from, to, true))
            }
        };
        if is_direct {
            return Ok(Some(cost::WIDEN));
        }
        self.wait_for_numbers(from, to)?;
        Ok(self.implicit_constructor(term, to)?.map(|(_, cost)| cost))
    }

    /// Gives up on a conversion between built-in scalars, one of which is known only as an archetype.
    fn wait_for_numbers(&mut self, from: Ty, to: Ty) -> Checked<()> {
        let are_numbers = [from, to]
            .into_iter()
            .all(|ty| self.is_some_number(ty) || self.types.numeric(ty).is_some());
        if (are_numbers && (self.is_abstract(from) || self.is_abstract(to))) || self.is_vague(from)
        {
            Err(Reported)
        } else {
            Ok(())
        }
    }

    /// A constructor that is marked `__implicit_conversion`, with its cost.
    fn implicit_constructor(&mut self, term: &Term, to: Ty) -> Checked<Option<(FunctionId, u32)>> {
        if self.slang.calls.open_conversions >= 2 {
            return Ok(None);
        }
        let Some(symbol) = self.names.get("__init") else {
            return Ok(None);
        };
        let mut hits = self.all_members(to, symbol);
        hits.retain(|hit| {
            self.has_attribute(self.slang.decls[hit.decl].item, "__implicit_conversion")
        });
        if hits.is_empty() {
            return Ok(None);
        }
        let callees = Callees {
            name: Name {
                symbol,
                span: term.span,
            },
            hits,
            receiver: None,
            stated: None,
            may_be_built_in: false,
        };
        self.slang.calls.open_conversions += 1;
        let best = self
            .generated(|this| this.choose_callee(&callees, std::slice::from_ref(term), term.span));
        self.slang.calls.open_conversions -= 1;
        let Some(best) = best? else {
            return Ok(None);
        };
        let attribute = self.attribute(
            &self.functions.all[best.function].syntax.attributes,
            "__implicit_conversion",
        );
        let stated = attribute
            .and_then(|attribute| attribute.arguments.first())
            .map(|&cost| self.evaluate_u32(cost))
            .transpose()?;
        Ok(Some((
            best.function,
            best.cost + stated.unwrap_or(cost::DEFAULT),
        )))
    }

    pub fn coerce(&mut self, term: &Term, to: Ty, cast: Cast) -> Checked<Term> {
        let Term { ty: from, span, .. } = *term;
        match term.as_named() {
            Some(Named::List(items)) => return self.list_value(to, items, span),
            Some(_) => return self.not_a_value(term),
            None if from == to => return Ok(term.clone()),
            None => {}
        }
        let is_implicit = self.coercion_cost(term, to)?.is_some();
        if cast == Cast::Implicit && !is_implicit {
            return self.cannot_convert(from, to, span);
        }
        if let (Some(own), Some(wanted)) = (self.types.numeric(from), self.types.numeric(to))
            && own.shape.converts_to(wanted.shape)
        {
            return Ok(Term::value(
                to,
                self.convert_numbers(term, own, wanted)?,
                span,
            ));
        }
        if self.is_subtype(from, to) {
            return match to {
                Ty::Struct(base) if !self.is_kind(to, Kind::Interface) => self.upcast(term, base),
                _ => self.boxed(term, to),
            };
        }
        if is_implicit
            && self.types.as_array(from).is_some()
            && let Some(wanted) = self.types.as_array(to)
        {
            return if wanted.length.is_none() && self.types.holds_resource(to) {
                Ok(Term::value(to, self.convert_aggregate(term, to)?, span))
            } else {
                Ok(term.clone())
            };
        }
        if let Some(converted) = self.convert_pointer(term, to)? {
            return Ok(converted);
        }
        if self.types.object_kind(from) == Some(ObjectKind::HeapElement) {
            return self.heap_resource(term, to);
        }
        if self.handle_target(from) == Some(to) {
            return self.dereference(term);
        }
        if self
            .slang
            .conformances
            .conversions
            .iter()
            .any(|known| (known.0, known.1) == (from, to))
        {
            return Ok(self.unknown(to, span));
        }
        if self.is_optional_of(to, from) {
            return self.make_optional(term, to);
        }
        if let Some((constructor, _)) = self.implicit_constructor(term, to)? {
            return self.invoke(constructor, None, std::slice::from_ref(term), span);
        }
        self.construct_for_cast(term, to)
    }

    /// The type of a choice between two that are not both numbers.
    pub fn common_supertype(&mut self, yes: &Term, no: &Term) -> Checked<Ty> {
        for (from, to) in [(no, yes.ty), (yes, no.ty)] {
            if self.coercion_cost(from, to)?.is_some() {
                return Ok(to);
            }
        }
        self.cannot_convert(no.ty, yes.ty, no.span)
    }

    pub fn not_a_value<T>(&mut self, term: &Term) -> Checked<T> {
        let what = match term.as_named() {
            Some(Named::Type(_) | Named::Generic(_)) => "a type",
            Some(Named::Namespace(_)) => "a namespace",
            Some(Named::Callees(_)) => "a function that is not called",
            Some(Named::Pack(_)) => "a pack; use `expand` and `each`",
            _ => "a list in braces, with nothing to tell its type",
        };
        self.fail(
            Code::TypeMismatch,
            term.span,
            format!("expected a value, but this is {what}"),
        )
    }
}
