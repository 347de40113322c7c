//! Calls through a value whose type is an interface.
//!
//! A method of a wrapped value, or a generic that is given it, is a switch on the tag with a call in each case. Those
//! functions are made again whenever another variant turns up.

use glisten_ir::{Case, ConstructKind, Target};

use super::existential::Existentials;
use super::function::Role;
use super::nominal::Kind;
use super::*;
use crate::syntax::TypeKind;
use crate::syntax::slang::Relation;

/// Which operand of a function tells the type that it is called for: a parameter, or else `this`.
pub(super) type Operand = Option<usize>;

impl Checker<'_> {
    pub(super) fn opened_operand(&self, id: FunctionId) -> Option<Operand> {
        let function = &self.functions.all[id];
        if function
            .owner
            .is_some_and(|owner| self.is_kind(owner, Kind::Interface))
        {
            return Some(None);
        }
        self.opened_parameter(id)
            .map(|(position, _)| Some(position))
    }

    /// The first parameter whose type is a constrained generic parameter that an interface stands for, and the index of that.
    fn opened_parameter(&self, id: FunctionId) -> Option<(usize, usize)> {
        let callable = self.callable(id);
        let generics = &self.slang.decls[callable.decl].item.generics;
        let names = |id: ExprId, name: Name| self.tree.is_name(id, name.symbol);
        for (index, (generic, argument)) in generics
            .parameters
            .iter()
            .zip(&callable.arguments)
            .enumerate()
        {
            let is_interface = match *argument {
                TemplateArgument::Type(ty) => self.is_kind(ty, Kind::Interface),
                _ => false,
            };
            if !is_interface
                || !generics.constraints.iter().any(|constraint| {
                    matches!(constraint.relation, Relation::Conforms(_))
                        && names(constraint.subject, generic.name)
                })
            {
                continue;
            }
            let mut position = 0;
            for (parameter, pack) in self.functions.all[id]
                .syntax
                .parameters
                .iter()
                .zip(&callable.packs)
            {
                if parameter.dimensions.is_empty()
                    && matches!(parameter.ty.kind, TypeKind::Expr(ty) if names(ty, generic.name))
                {
                    return Some((position, index));
                }
                position += pack.unwrap_or(1);
            }
        }
        None
    }

    /// The call, if it would switch on a tag that is known.
    pub(super) fn call_known_variant(
        &mut self,
        id: FunctionId,
        receiver: Option<&Term>,
        arguments: &[Term],
        span: Span,
    ) -> Checked<Option<Term>> {
        if self.slang.is_checking {
            return Ok(None);
        }
        let Some(operand) = self.opened_operand(id) else {
            return Ok(None);
        };
        let inner = operand
            .map(|index| &arguments[index])
            .or(receiver)
            .expect("the operand is there")
            .unboxed();
        if self.is_kind(inner.ty, Kind::Interface) {
            if self.current_module().is_some() && self.b.is_reachable() {
                self.slang.existentials.dispatched.push((inner.ty, span));
            }
            return Ok(None);
        }
        self.call_variant(id, operand, inner, receiver, arguments, span)
            .map(Some)
    }

    /// The body of a function whose operand is wrapped.
    pub(super) fn dispatch(
        &mut self,
        id: FunctionId,
        operand: Operand,
        receiver: Option<&Term>,
        arguments: &[Term],
    ) -> Checked<()> {
        let value = operand
            .map(|index| &arguments[index])
            .or(receiver)
            .expect("the operand is there");
        let span = self.b.span;
        let variants = self
            .slang
            .existentials
            .variants
            .get(&value.ty)
            .cloned()
            .unwrap_or_default();
        self.slang
            .existentials
            .switches
            .push((id, value.ty, variants.len()));
        if variants.is_empty() {
            return Ok(());
        }
        let is_changed = operand.map_or(self.callable(id).is_mutating, |index| {
            self.functions.all[id].parameters[index].direction != Direction::In
        });
        let tag = self.tag(value)?;
        let mut cases: Vec<Case> = variants
            .iter()
            .map(|variant| Case {
                values: [variant.1.into()].into_iter().collect(),
                is_default: false,
            })
            .collect();
        cases[0] = Case {
            is_default: true,
            ..Case::default()
        };
        let construct = self.b.open(ConstructKind::Switch(tag, cases));
        let mut outcome = Ok(());
        for (index, &(ty, _)) in variants.iter().enumerate() {
            self.b.enter(index);
            outcome = outcome.and(self.passing_errors(|this| {
                let inner = this.local(ty, None);
                let held = this.unwrap(value, ty)?;
                this.assign(&inner, &held)?;
                let result = this.call_variant(id, operand, &inner, receiver, arguments, span)?;
                if is_changed {
                    this.assign(value, &inner)?;
                }
                this.give_back(&result)
            }));
            self.b.exit(Target::After(construct), &[]);
        }
        self.b.close();
        outcome
    }

    /// The functions that must be made again, since they lack a variant.
    pub fn stale_switches(&mut self) -> Vec<FunctionId> {
        let Existentials {
            switches, variants, ..
        } = &mut self.slang.existentials;
        switches
            .extract_if(.., |(_, interface, known)| {
                variants
                    .get(interface)
                    .is_some_and(|all| all.len() > *known)
            })
            .map(|switch| switch.0)
            .collect()
    }

    /// The same function for one variant.
    fn for_variant(&mut self, id: FunctionId, ty: Ty, span: Span) -> Checked<FunctionId> {
        let Callable {
            mut decl,
            mut arguments,
            role,
            ..
        } = self.callable(id).clone();
        let own = self.slang.decls[decl];
        match self
            .opened_operand(id)
            .flatten()
            .and(self.opened_parameter(id))
        {
            Some((_, index)) => arguments[index] = TemplateArgument::Type(ty),
            None => {
                let hits = self.all_members(ty, own.item.name.symbol);
                let is_same = |hit: &&Hit| {
                    std::ptr::eq(self.slang.decls[hit.decl].item, own.item)
                        && self.slang.decls[hit.decl].interface == own.interface
                };
                let found = hits.iter().find(is_same).map(|hit| hit.decl);
                let in_view = own.interface.and_then(|interface| {
                    self.view(interface, ty)
                        .1
                        .iter()
                        .copied()
                        .find(|&member| std::ptr::eq(self.slang.decls[member].item, own.item))
                });
                decl = match in_view.or(found) {
                    Some(found) => found,
                    None => {
                        return self.fail(
                            Code::NoMember,
                            span,
                            format!(
                                "`{}` has no `{}`",
                                self.spell(ty),
                                self.text(own.item.name.symbol)
                            ),
                        );
                    }
                };
            }
        }
        let Meaning::Function(function) = self.meaning(decl, &arguments, span)? else {
            return Err(Reported);
        };
        if !matches!(role, Role::Accessor(_)) {
            return Ok(function);
        }
        self.accessor(
            function,
            self.text(self.functions.all[id].syntax.path.last.name.symbol),
        )?
        .ok_or(Reported)
    }

    fn call_variant(
        &mut self,
        id: FunctionId,
        operand: Operand,
        inner: &Term,
        receiver: Option<&Term>,
        arguments: &[Term],
        span: Span,
    ) -> Checked<Term> {
        let target = self.for_variant(id, inner.ty, span)?;
        let declared = self.callable(id).declared.clone();
        let mut passed = Vec::new();
        let mut copies = Vec::new();
        for (index, (parameter, argument)) in self.functions.all[target]
            .parameters
            .clone()
            .iter()
            .zip(arguments)
            .enumerate()
        {
            passed.push(if operand == Some(index) {
                inner.clone()
            } else if declared[index] == parameter.ty {
                argument.clone()
            } else if parameter.direction == Direction::In {
                let argument = self.coerce(argument, declared[index], Cast::Implicit)?;
                self.reshape(&argument, parameter.ty)?
            } else {
                let copy = self.local(parameter.ty, None);
                let first = self.reshape(argument, parameter.ty)?;
                self.assign(&copy, &first)?;
                copies.push((argument, copy.clone()));
                copy
            });
        }
        let result = self.invoke(
            target,
            if operand.is_none() {
                Some(inner)
            } else {
                receiver
            },
            &passed,
            span,
        )?;
        for (place, copy) in copies {
            let last = self.reshape(&copy, place.ty)?;
            self.assign(place, &last)?;
        }
        self.reshape(&result, self.functions.all[id].result)
    }

    /// Converts between a type that mentions an interface and the same type for one of its variants.
    fn reshape(&mut self, term: &Term, to: Ty) -> Checked<Term> {
        if term.ty == to {
            return Ok(term.clone());
        }
        if self.is_kind(to, Kind::Interface) {
            return self.boxed(term, to);
        }
        if self.is_kind(term.ty, Kind::Interface) {
            return self.unwrap(term, to);
        }
        let wanted: Vec<Ty> = match (term.ty, to, self.types.as_array(to)) {
            (Ty::Struct(own), Ty::Struct(id), _)
                if self.types.structs[own].members.len()
                    == self.types.structs[id].members.len() =>
            {
                self.types.structs[id]
                    .members
                    .iter()
                    .map(|member| member.ty)
                    .collect()
            }
            (
                Ty::Array(_),
                _,
                Some(Array {
                    element,
                    length: Some(length),
                }),
            ) => vec![element; length as usize],
            _ => return self.cannot_convert(term.ty, to, term.span),
        };
        let whole = self.loaded(term)?;
        let mut parts = Vec::new();
        for (index, ty) in (0..).zip(wanted) {
            let at = self.uint(index);
            let part = if matches!(to, Ty::Struct(_)) {
                self.struct_member(&whole, index)?
            } else {
                self.element(&whole, at)?
            };
            let part = self.reshape(&part, ty)?;
            parts.push(self.load(&part)?);
        }
        let lowered = self.lower(to);
        Ok(Term::value(to, self.construct(lowered, &parts), term.span))
    }
}
