//! Initializer lists, constructors and casts of aggregates. All three flatten what they are given, and fill the wanted
//! type from that in order, whatever the braces say.

use glisten_base::{Code, Span, limits};
use glisten_ir::Value;

use super::values::Parts;
use super::{Cast, Checker, Term};
use crate::Checked;
use crate::syntax::{ExprId, ExprKind};
use crate::types::*;

/// What is left to fill a value from.
enum Supply {
    /// The next is the last.
    Terms(Vec<Term>),
    /// The same in a cast, for which the bit-fields that share an integer are one component.
    Words(Vec<Term>),
    Repeated(Term),
}

impl Checker<'_> {
    /// The first value of something of a type, which gives an array the length that it lacks.
    pub(super) fn initial_value(&mut self, ty: Ty, initializer: ExprId) -> Checked<Term> {
        if self.is_slang() {
            return self.slang_initial_value(ty, initializer);
        }
        let expr = &self.tree.exprs[initializer];
        let open = self
            .types
            .as_array(ty)
            .filter(|array| array.length.is_none());
        if !matches!(expr.kind, ExprKind::List(_)) {
            let source = self.expression(initializer)?;
            let is_like = open.is_some_and(|open| {
                self.types
                    .as_array(source.ty)
                    .is_some_and(|own| own.element == open.element)
            });
            if self.options.edition >= crate::Edition::Hlsl2021
                && let Some(own) = self.types.as_array(source.ty)
                && let Some(wanted) = self.types.as_array(ty)
                && own.element != wanted.element
            {
                return self.cannot_convert(source.ty, ty, source.span);
            }
            return self.converted(&source, if is_like { source.ty } else { ty });
        }
        let mut items = Vec::new();
        self.list_items(initializer, &mut items)?;
        let mut ty = ty;
        if let Some(open) = open {
            let length = self
                .count_leaves(&items)
                .div_ceil(self.types.leaf_count(open.element).max(1));
            ty = self.types.array(open.element, Some(length.max(1)));
        }
        self.construct_from(ty, items, expr.span)
    }

    pub(super) fn list_items(&mut self, id: ExprId, items: &mut Vec<Term>) -> Checked<()> {
        if let ExprKind::List(inner) = &self.tree.exprs[id].kind {
            for &item in inner {
                self.list_items(item, items)?;
            }
        } else {
            let item = self.expression(id)?;
            items.push(self.loaded(&item)?);
        }
        Ok(())
    }

    fn count_leaves(&self, items: &[Term]) -> u32 {
        items.iter().fold(0, |sum, item| {
            sum.saturating_add(self.types.leaf_count(item.ty))
        })
    }

    pub(super) fn construct_from(
        &mut self,
        ty: Ty,
        mut items: Vec<Term>,
        span: Span,
    ) -> Checked<Term> {
        self.require_complete(ty, span)?;
        let given = self.count_leaves(&items);
        let wanted = self.types.leaf_count(ty);
        if given != wanted {
            return self.fail(
                Code::Constructor,
                span,
                format!(
                    "`{}` takes {wanted} components, but {given} are given",
                    self.spell(ty)
                ),
            );
        }
        if let Ty::Numeric(Numeric {
            base,
            shape: Shape::Vector(2..),
        }) = ty
            && items
                .iter()
                .all(|item| matches!(item.ty, Ty::Numeric(own) if own.shape.as_grid().is_none()))
        {
            let mut parts = Parts::new();
            for item in &items {
                let own = self.numeric(item)?;
                parts.push(self.implicit(item, own.with(base))?);
            }
            let lowered = self.lower(ty);
            return Ok(Term::value(ty, self.construct(lowered, &parts), span));
        }
        items.reverse();
        Ok(Term::value(
            ty,
            self.fill(ty, &mut Supply::Terms(items), span)?,
            span,
        ))
    }

    /// A cast in which either type is an array or a struct.
    pub(super) fn flat_cast(&mut self, term: &Term, to: Ty) -> Checked<Value> {
        let is_aggregate = |ty| matches!(ty, Ty::Struct(_)) || self.types.as_array(ty).is_some();
        let is_scalar = self
            .types
            .numeric(term.ty)
            .is_some_and(|numeric| numeric.count() == 1);
        let has_words = self.types.word_count(term.ty) >= self.types.word_count(to);
        let has_enough =
            is_scalar || has_words || self.types.leaf_count(term.ty) >= self.types.leaf_count(to);
        let is_open = self.types.is_open_array(to);
        if !(is_aggregate(term.ty) || is_aggregate(to)) || !has_enough || is_open {
            return self.cannot_convert(term.ty, to, term.span);
        }
        self.require_complete(to, term.span)?;
        let source = self.loaded(term)?;
        if is_scalar
            && source
                .as_const()
                .and_then(|id| self.b.module.as_number(id))
                .is_some_and(|number| number.bits == 0)
        {
            let ty = self.lower(to);
            return Ok(self.b.module.zero(ty).into());
        }
        self.require_few_scalars(to, term.span)?;
        let mut supply = if is_scalar {
            Supply::Repeated(source)
        } else if has_words {
            Supply::Words(vec![source])
        } else {
            Supply::Terms(vec![source])
        };
        self.fill(to, &mut supply, term.span)
    }

    fn fill(&mut self, ty: Ty, supply: &mut Supply, span: Span) -> Checked<Value> {
        if let Supply::Terms(items) | Supply::Words(items) = supply
            && let Some(whole) = items.pop_if(|next| next.ty == ty)
        {
            return self.load(&whole);
        }
        let lowered = self.lower(ty);
        if self.b.module.leaf_count(lowered) == 0 {
            return Ok(self.b.module.zero(lowered).into());
        }
        let mut parts = Parts::new();
        if let (Ty::Struct(id), Supply::Words(_) | Supply::Repeated(_)) = (ty, &*supply) {
            for member in self.types.structs[id].members.clone() {
                parts.push(self.fill(member.ty, supply, span)?);
            }
        } else if let Ty::Struct(id) = ty {
            for field in self.types.structs[id].fields.clone() {
                let mut value = self.fill(field.ty, supply, span)?;
                if let Some(bits) = field.bits {
                    let word = if parts.len() > field.member as usize {
                        parts.pop()
                    } else {
                        None
                    };
                    let word_type =
                        self.lower(self.types.structs[id].members[field.member as usize].ty);
                    let word = word.unwrap_or_else(|| self.b.module.zero(word_type).into());
                    value = self.insert_bits(word, value, bits);
                }
                parts.push(value);
            }
        } else if let Some(Array { element, length }) = self.elements_of(ty) {
            let length = self.whole_length(length, span)?;
            for _ in 0..length {
                parts.push(self.fill(element, supply, span)?);
            }
        } else {
            let leaf = self.next_leaf(supply, span)?;
            return self.convert(&leaf, ty, Cast::Explicit);
        }
        Ok(self.construct(lowered, &parts))
    }

    /// The length of an array that is taken apart or put together.
    fn whole_length(&mut self, length: Option<u32>, span: Span) -> Checked<u32> {
        match length {
            Some(length) if limits::INSTRUCTION_WORDS.allows(length) => Ok(length),
            Some(_) => self.fail(Code::TooLarge, span, limits::INSTRUCTION_WORDS),
            None => self.fail(
                Code::ArraySize,
                span,
                "an array without a length cannot be used whole",
            ),
        }
    }

    fn next_leaf(&mut self, supply: &mut Supply, span: Span) -> Checked<Term> {
        let is_cast = matches!(supply, Supply::Words(_));
        let items = match supply {
            Supply::Repeated(term) => return Ok(term.clone()),
            Supply::Terms(items) | Supply::Words(items) => items,
        };
        while let Some(next) = items.pop() {
            if self.types.leaf_count(next.ty) == 0 {
                continue;
            }
            if let Ty::Struct(id) = next.ty
                && is_cast
            {
                for index in (0..self.types.structs[id].members.len()).rev() {
                    items.push(self.struct_member(&next, index as u32)?);
                }
            } else if let Ty::Struct(id) = next.ty {
                for index in (0..self.types.structs[id].fields.len()).rev() {
                    items.push(self.field(&next, index)?);
                }
            } else if let Some(array) = self.elements_of(next.ty) {
                for index in (0..self.whole_length(array.length, span)?).rev() {
                    let index = self.uint(index);
                    items.push(self.element(&next, index)?);
                }
            } else {
                return Ok(next);
            }
        }
        self.fail(Code::Constructor, span, "too few components")
    }
}
