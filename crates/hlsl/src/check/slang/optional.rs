//! The conversion of a `T` to an `Optional<T>`.
//!
//! If `T` is itself optional, slangc converts what is inside it, so an empty value stays empty. A generic parameter is
//! never optional in this sense, whatever its argument: an instance converts as its definition does.

use super::*;

impl Checker<'_> {
    pub(super) fn is_optional_of(&self, optional: Ty, inner: Ty) -> bool {
        self.optional_element(optional) == Some(inner)
    }

    pub(super) fn make_optional(&mut self, term: &Term, optional: Ty) -> Checked<Term> {
        let layers = std::iter::successors(Some(term.ty), |&ty| self.optional_element(ty));
        let mut depth = layers.count() as u32 - 1;
        if self.is_in_abstract_scope() {
            self.slang.optional_depths.insert(term.span, depth);
        } else if self.at.instantiation.is_some() {
            let defined = self.slang.optional_depths.get(&term.span);
            depth = depth.min(defined.copied().unwrap_or(0));
        }
        let value = self.loaded(term)?;
        self.wrap_at_depth(value, optional, depth)
    }

    fn wrap_at_depth(&mut self, value: Term, optional: Ty, depth: u32) -> Checked<Term> {
        let span = value.span;
        let fields = if depth == 0 {
            vec![self.truth_term(true, span), value]
        } else {
            let has_value = self.field(&value, 0)?;
            let inner = self.field(&value, 1)?;
            vec![has_value, self.wrap_at_depth(inner, value.ty, depth - 1)?]
        };
        self.struct_of(optional, fields, span)
    }

    fn optional_element(&self, ty: Ty) -> Option<Ty> {
        match self.library_arguments(ty, "Optional")? {
            &[TemplateArgument::Type(element)] => Some(element),
            _ => None,
        }
    }
}
