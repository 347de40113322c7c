//! Finds generic arguments by laying the syntax of a type over a type.
//!
//! This only proposes them. They stand if they meet the constraints, and the arguments of the call then convert.

use super::generics::Given;
use super::*;
use crate::predeclared::ObjectKind;
use crate::syntax::slang::{GenericParameter, Relation};
use crate::syntax::{Argument, TypeKind};

pub(super) struct Deduction<'a> {
    decl: DeclId,
    parameters: &'a [GenericParameter],
    pub found: Given,
    /// Which of those the caller has stated.
    is_stated: Vec<bool>,
    /// In an `expand`, what each pack has for the current element.
    elements: Vec<(usize, TemplateArgument)>,
    /// The lengths of the vectors that were given a scalar. They are 1 unless another argument tells them.
    lengths_of_scalars: Vec<usize>,
}

impl<'a> Checker<'a> {
    pub(super) fn deduction(&self, decl: DeclId, stated: Option<Given>) -> Deduction<'a> {
        let parameters = &self.slang.decls[decl].item.generics.parameters[..];
        let found = stated.unwrap_or_else(|| vec![None; parameters.len()]);
        Deduction {
            decl,
            parameters,
            is_stated: found.iter().map(Option::is_some).collect(),
            found,
            elements: Vec::new(),
            lengths_of_scalars: Vec::new(),
        }
    }

    fn parameter_named(&self, deduction: &Deduction, pattern: ExprId) -> Option<usize> {
        let ExprKind::Path(path) = &self.tree.exprs[pattern].kind else {
            return None;
        };
        let name = path.as_name()?;
        deduction
            .parameters
            .iter()
            .position(|parameter| parameter.name.symbol == name.symbol)
    }

    fn is_pack_pattern(&self, deduction: &Deduction, pattern: ExprId) -> bool {
        matches!(
            self.tree.exprs[pattern].kind,
            ExprKind::Slang(Operation::Expand(..))
        ) || self
            .parameter_named(deduction, pattern)
            .is_some_and(|index| deduction.parameters[index].is_pack)
    }

    /// Lays the parameters of a function over the arguments of a call.
    pub(super) fn deduce_from_call(
        &mut self,
        deduction: &mut Deduction<'a>,
        syntax: &'a syntax::Function,
        arguments: &[Term],
    ) {
        let pattern_of = |parameter: &syntax::Parameter| {
            if let TypeKind::Expr(id) = parameter.ty.kind {
                Some(id)
            } else {
                None
            }
        };
        let patterns: Vec<ExprId> = syntax.parameters.iter().filter_map(pattern_of).collect();
        let packs = patterns
            .iter()
            .filter(|&&pattern| self.is_pack_pattern(deduction, pattern))
            .count();
        let share = (arguments.len() + packs).saturating_sub(patterns.len()) / packs.max(1);
        let mut rest = arguments;
        for (parameter, &pattern) in syntax.parameters.iter().zip(&patterns) {
            if self.is_pack_pattern(deduction, pattern) {
                let (own, later) = rest.split_at(share.min(rest.len()));
                let types = own
                    .iter()
                    .map(|term| TemplateArgument::Type(term.ty))
                    .collect();
                let pack = self.pack(types);
                self.unify(deduction, pattern, pack);
                rest = later;
            } else if let Some((argument, later)) = rest.split_first() {
                if argument.as_named().is_none() {
                    self.unify_array(deduction, pattern, &parameter.dimensions, argument.ty);
                }
                rest = later;
            }
        }
        self.deduce_from_constraints(deduction);
        for &index in &deduction.lengths_of_scalars {
            deduction.found[index].get_or_insert(TemplateArgument::Value(1));
        }
    }

    fn unify_array(
        &mut self,
        deduction: &mut Deduction<'a>,
        element: ExprId,
        lengths: &[Option<ExprId>],
        mut ty: Ty,
    ) {
        for &length in lengths {
            let Some(array) = self.types.as_array(ty) else {
                return;
            };
            if let (Some(pattern), Some(length)) = (length, array.length) {
                self.unify(deduction, pattern, TemplateArgument::Value(length.into()));
            }
            ty = array.element;
        }
        self.unify(deduction, element, TemplateArgument::Type(ty));
    }

    /// `F : IFunc<R>` tells `R` once `F` is known, and `T.Element == U` tells `U`.
    pub(super) fn deduce_from_constraints(&mut self, deduction: &mut Deduction<'a>) {
        let constraints = &self.slang.decls[deduction.decl].item.generics.constraints;
        for constraint in constraints.iter().chain(constraints) {
            if deduction.found.iter().all(Option::is_some) {
                return;
            }
            let sides = match constraint.relation {
                Relation::Conforms(other) => vec![(constraint.subject, other)],
                Relation::Equals(other) => {
                    vec![(constraint.subject, other), (other, constraint.subject)]
                }
                _ => continue,
            };
            for (known, pattern) in sides {
                let value = self.attempt(|this| {
                    this.beside(deduction.decl, |this| {
                        for (parameter, found) in deduction.parameters.iter().zip(&deduction.found)
                        {
                            this.bind_parameter(
                                parameter,
                                &mut found.unwrap_or(TemplateArgument::Unknown),
                                Span::NONE,
                            )?;
                        }
                        this.generic_argument(known)
                    })
                });
                let Ok(Some(value)) = value else {
                    continue;
                };
                deduction.is_stated = deduction.found.iter().map(Option::is_some).collect();
                self.unify(deduction, pattern, value);
            }
        }
    }

    fn propose(&mut self, deduction: &mut Deduction<'a>, index: usize, argument: TemplateArgument) {
        use TemplateArgument::Type;
        let is_pack = matches!(argument, TemplateArgument::Pack(_));
        if deduction.is_stated[index] || deduction.parameters[index].is_pack != is_pack {
            return;
        }
        deduction.found[index] = Some(match (deduction.found[index], argument) {
            (Some(Type(Ty::Numeric(known))), Type(Ty::Numeric(own))) => Type(
                self.join_bases(known.base, own.base)
                    .shaped(known.shape.join(own.shape).unwrap_or(known.shape))
                    .ty(),
            ),
            (Some(Type(known)), Type(own)) if self.is_subtype(known, own) => argument,
            (Some(known), _) => known,
            (None, _) => argument,
        });
    }

    pub(super) fn unify(
        &mut self,
        deduction: &mut Deduction<'a>,
        pattern: ExprId,
        actual: TemplateArgument,
    ) {
        if let Some(index) = self.parameter_named(deduction, pattern) {
            return self.propose(deduction, index, actual);
        }
        match (&self.tree.exprs[pattern].kind, actual) {
            (&ExprKind::Slang(Operation::Ordered(_, inner)), _) => {
                self.unify(deduction, inner, actual)
            }
            (&ExprKind::Slang(Operation::Each(pack)), _) => deduction.elements.extend(
                self.parameter_named(deduction, pack)
                    .map(|index| (index, actual)),
            ),
            (ExprKind::Slang(Operation::Expand(inner, packs)), TemplateArgument::Pack(id)) => {
                let outer = std::mem::take(&mut deduction.elements);
                let actuals = self.types.packs[id].clone();
                for &element in &actuals {
                    self.unify(deduction, *inner, element);
                }
                let elements = std::mem::replace(&mut deduction.elements, outer);
                for index in packs
                    .iter()
                    .filter_map(|&pack| self.parameter_named(deduction, pack))
                    .collect::<Vec<_>>()
                {
                    let own: Vec<_> = elements
                        .iter()
                        .filter(|found| found.0 == index)
                        .map(|found| found.1)
                        .collect();
                    if own.len() == actuals.len() {
                        let pack = self.pack(own);
                        self.propose(deduction, index, pack);
                    }
                }
            }
            (
                ExprKind::Slang(Operation::Subscript(element, lengths)),
                TemplateArgument::Type(ty),
            ) => self.unify_array(deduction, *element, &[lengths.first().copied()], ty),
            (&ExprKind::Slang(Operation::PointerTo(pointee)), TemplateArgument::Type(ty)) => {
                self.unify_generic(deduction, "Ptr", &[pointee], ty)
            }
            (ExprKind::Slang(Operation::Tuple(items)), TemplateArgument::Type(ty)) => {
                self.unify_generic(deduction, "Tuple", items, ty)
            }
            (ExprKind::Slang(Operation::FunctionType(types)), TemplateArgument::Type(ty)) => {
                self.unify_generic(deduction, "IFunc", types, ty)
            }
            (
                &ExprKind::Binary(glisten_preprocess::Punct::And, left, right),
                TemplateArgument::Type(_),
            ) => {
                self.unify(deduction, left, actual);
                self.unify(deduction, right, actual);
            }
            (
                kind @ (ExprKind::Path(path) | ExprKind::Member(_, path)),
                TemplateArgument::Type(ty),
            ) => {
                let expression = |argument: &Argument| {
                    if let &Argument::Value(id) = argument {
                        Some(id)
                    } else {
                        None
                    }
                };
                let patterns: Vec<ExprId> = path
                    .last
                    .arguments
                    .iter()
                    .flatten()
                    .filter_map(expression)
                    .collect();
                if !patterns.is_empty() {
                    self.unify_generic(deduction, self.text(path.last.name.symbol), &patterns, ty);
                }
                if let &ExprKind::Member(outer, _) = kind
                    && let Some(owner) = self
                        .decl_of(ty)
                        .and_then(|decl| self.slang.decls[decl].owner)
                    && self.parameter_named(deduction, outer).is_none()
                {
                    self.unify(deduction, outer, TemplateArgument::Type(owner));
                }
            }
            _ => {}
        }
    }

    fn unify_generic(
        &mut self,
        deduction: &mut Deduction<'a>,
        name: &str,
        patterns: &[ExprId],
        ty: Ty,
    ) {
        let Some(actuals) = self.arguments_as(deduction.decl, name, ty) else {
            return;
        };
        if let ("vector", [_], &[_, length]) = (name, &actuals[..], patterns) {
            deduction
                .lengths_of_scalars
                .extend(self.parameter_named(deduction, length));
        }
        let is_aligned = |(&pattern, actual): (&ExprId, &TemplateArgument)| {
            self.is_pack_pattern(deduction, pattern) == matches!(actual, TemplateArgument::Pack(_))
        };
        let mut actuals = actuals;
        let packs = patterns
            .iter()
            .filter(|&&pattern| self.is_pack_pattern(deduction, pattern))
            .count();
        if !patterns.iter().zip(&actuals).all(is_aligned)
            || (packs > 0 && patterns.len() != actuals.len())
        {
            // The packs share equally what the other patterns leave.
            let flat = self.flattened(&actuals);
            let share = (flat.len() + packs).saturating_sub(patterns.len()) / packs.max(1);
            let mut rest = flat.into_iter();
            actuals.clear();
            for &pattern in patterns {
                if self.is_pack_pattern(deduction, pattern) {
                    actuals.push(self.pack(rest.by_ref().take(share).collect()));
                } else {
                    actuals.extend(rest.next());
                }
            }
        }
        for (&pattern, actual) in patterns.iter().zip(actuals) {
            if actual != TemplateArgument::Unknown {
                self.unify(deduction, pattern, actual);
            }
        }
    }

    /// The arguments with which a generic of some name yields a type, or something that the type converts to.
    fn arguments_as(&mut self, from: DeclId, name: &str, ty: Ty) -> Option<Vec<TemplateArgument>> {
        use TemplateArgument::Type;
        let interfaces = self
            .facets(ty)
            .interfaces
            .iter()
            .map(|&id| Ty::Struct(id))
            .collect::<Vec<_>>();
        for related in std::iter::successors(Some(ty), |&ty| self.base_struct(ty)).chain(interfaces)
        {
            if let Ty::Struct(id) = related
                && self.types.structs[id]
                    .name
                    .is_some_and(|own| &self.b.module.names[own] == name)
            {
                return Some(self.types.structs[id].arguments.clone());
            }
        }
        if let Some(alias) = self.alias_named(from, name)
            && let ItemKind::Alias(target, _) = self.slang.decls[alias].item.kind
        {
            let mut inner = self.deduction(alias, None);
            self.deeper(Span::NONE, |this| {
                this.unify(&mut inner, target, Type(ty));
                Ok(())
            })
            .ok()?;
            return Some(
                inner
                    .found
                    .into_iter()
                    .map(|found| found.unwrap_or(TemplateArgument::Unknown))
                    .collect(),
            );
        }
        match (name, ty, self.types.as_object(ty)) {
            ("vector" | "matrix", Ty::Numeric(own), _) if own.shape == Shape::Scalar => {
                Some(vec![Type(ty)])
            }
            ("vector" | "matrix", Ty::Numeric(_), _) => Some(self.arguments_of(ty)),
            ("Optional" | "ConstantBuffer" | "ParameterBlock", ..)
                if self.types.without_buffers(ty) == ty =>
            {
                Some(vec![Type(ty)])
            }
            (_, _, Some(instance))
                if instance.class.name == name
                    || (name == "Ptr" && instance.class.kind == ObjectKind::Pointer) =>
            {
                Some(self.arguments_of(ty))
            }
            _ => None,
        }
    }

    fn alias_named(&self, from: DeclId, name: &str) -> Option<DeclId> {
        let symbol = self.names.get(name)?;
        let mut scopes = self.scopes.enclosing(self.slang.decls[from].context.scope);
        scopes.find_map(|scope| self.hits_in(scope, symbol).first().map(|hit| hit.decl))
    }
}
