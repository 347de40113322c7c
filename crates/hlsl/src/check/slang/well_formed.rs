//! The rules on what a declaration may say, and where it may stand. None of them affects the code that is made.

use super::names::Visibility;
use super::nominal::Kind;
use super::*;
use crate::syntax::slang::Relation;

/// The most bytes that `[anyValueSize]` may state.
const LARGEST_VALUE: u32 = 32767;

impl<'a> Checker<'a> {
    pub(super) fn check_placement(&mut self, decl: DeclId) -> Checked<()> {
        let Decl {
            item, interface, ..
        } = self.slang.decls[decl];
        let complaint = match interface {
            Some(_) => self.fault_of_requirement(item),
            None => self.fault_of_item(decl),
        };
        complaint.map_or(Ok(()), |complaint| {
            self.fail(Code::Declaration, item.name.span, complaint)
        })?;
        let ItemKind::Property(_, accessors) = &item.kind else {
            return Ok(());
        };
        let defined = accessors.iter().find(|accessor| accessor.body.is_some());
        match defined {
            Some(defined)
                if interface.is_some() && accessors.iter().any(|other| other.body.is_none()) =>
            {
                self.fail(
                    Code::Declaration,
                    defined.path.span,
                    "an interface must give a default for all accessors, or for none",
                )
            }
            _ => Ok(()),
        }
    }

    fn fault_of_requirement(&self, item: &'a Item) -> Option<&'static str> {
        let has = |modifier| item.modifiers.has(modifier);
        Some(match &item.kind {
            _ if has(Modifier::Private) => "a requirement cannot be private",
            _ if has(Modifier::Override) => "a requirement cannot override another",
            ItemKind::Variable(_) if !(has(Modifier::Static) && has(Modifier::Const)) => {
                "an interface can require a `static const` or a `property`, but no variable"
            }
            ItemKind::Variable(_) if self.has_default(item) => {
                "a required constant cannot have a default"
            }
            ItemKind::Function(..)
                if self.text(item.name.symbol) == "__init" && self.has_default(item) =>
            {
                "a required constructor cannot have a default"
            }
            ItemKind::Struct(_)
            | ItemKind::Enum(..)
            | ItemKind::Interface(_)
            | ItemKind::Alias(..) => {
                "an interface cannot define a type; require an `associatedtype`"
            }
            ItemKind::Extension(..) => "an extension cannot be a member",
            _ => return None,
        })
    }

    fn fault_of_item(&mut self, decl: DeclId) -> Option<&'static str> {
        let Decl {
            item,
            owner,
            context,
            ..
        } = self.slang.decls[decl];
        let has = |modifier| item.modifiers.has(modifier);
        let is_in_type =
            matches!(owner, Some(Ty::Struct(id)) if self.types.structs[id].scope == context.scope);
        let outer = match owner {
            Some(owner) if is_in_type => self.decl_of(owner),
            _ => None,
        };
        let is_nested = owner.is_some() || self.scopes.0[context.scope].is_block;
        let is_by_reference = has(Modifier::Reference) || has(Modifier::ConstReference);
        let name = self.text(item.name.symbol);
        Some(match &item.kind {
            _ if has(Modifier::Private) && owner.is_none() => {
                "only a member of a struct can be private"
            }
            _ if has(Modifier::Public)
                && outer.is_some_and(|outer| self.visibility(outer) < Visibility::Public) =>
            {
                "a member cannot be more visible than its type"
            }
            _ if has(Modifier::Override) && !self.replaces_default(decl) => {
                "this is marked `override`, but no interface of its type has a default for it"
            }
            ItemKind::Extension(..) | ItemKind::Interface(_) if is_nested => {
                "an interface or an extension must stand in a module or a namespace"
            }
            ItemKind::Associated(_) => {
                "only an interface can have an associated type or a constraint of its own"
            }
            ItemKind::Function(..) | ItemKind::Property(..)
                if owner.is_none() && matches!(name, "__init" | "operator[]") =>
            {
                "a constructor or a subscript must be a member of a type"
            }
            ItemKind::Variable(_)
                if self.is_field(decl) && (is_by_reference || has(Modifier::GroupShared)) =>
            {
                "a field cannot be a reference, or `groupshared`"
            }
            _ => return None,
        })
    }

    fn replaces_default(&mut self, decl: DeclId) -> bool {
        let Decl { item, owner, .. } = self.slang.decls[decl];
        let Some(owner) = owner else {
            return false;
        };
        let hits = self.all_members(owner, item.name.symbol);
        self.is_abstract(owner)
            || hits
                .iter()
                .any(|hit| self.slang.decls[hit.decl].interface.is_some())
    }

    pub(super) fn check_parameter_list(&mut self, item: &'a Item) -> Checked<()> {
        let generics = &item.generics;
        let mentions = |id, name: Name| self.tree.mentions(id, name.symbol);
        let target = if let ItemKind::Extension(target, _) = item.kind {
            Some(target)
        } else {
            None
        };
        let mut faults = Vec::new();
        for (index, parameter) in generics.parameters.iter().enumerate() {
            let name = parameter.name;
            let earlier = &generics.parameters[..index];
            let mut bounds = generics.constraints.iter().filter_map(|constraint| {
                Some((
                    self.span_of(constraint.subject),
                    constraint.relation.other()?,
                ))
            });
            let is_in_bound = bounds.clone().any(|(_, bound)| mentions(bound, name));
            let is_in_subject = generics.constraints.iter().any(|constraint| {
                matches!(constraint.relation, Relation::Equals(_))
                    && mentions(constraint.subject, name)
            });
            let is_early = bounds.any(|(subject, bound)| {
                mentions(bound, name) && earlier.iter().any(|other| other.name.span == subject)
            });
            let is_in_target = target.is_none_or(|target| mentions(target, name));
            let text = self.text(name.symbol);
            let complaint = if earlier.iter().any(|other| other.name.symbol == name.symbol) {
                "is already declared"
            } else if !parameter.is_pack && earlier.iter().any(|other| other.is_pack) {
                "cannot follow a pack"
            } else if is_early {
                "must come before the parameter whose constraint names it"
            } else if target.is_some() && parameter.default.is_some() {
                "follows from the extended type, and so cannot have a default"
            } else if !is_in_target && !is_in_bound && !is_in_subject {
                "is no part of the extended type, so nothing tells what it is"
            } else {
                if !is_in_target {
                    let message = format!(
                        "`{text}` is no part of the extended type, and follows only from a constraint"
                    );
                    faults.push(Code::Declaration.warning(name.span, message));
                }
                continue;
            };
            faults.push(Code::Declaration.error(name.span, format!("`{text}` {complaint}")));
        }
        let is_faulty = faults
            .iter()
            .any(|fault| fault.severity > glisten_base::Severity::Warning);
        for fault in faults {
            self.report(fault);
        }
        if is_faulty { Err(Reported) } else { Ok(()) }
    }

    /// Holds a generic's constraints and defaults to the rules, given its archetypes.
    pub(super) fn check_constraints(
        &mut self,
        decl: DeclId,
        archetypes: &[TemplateArgument],
    ) -> Checked<()> {
        let item = self.slang.decls[decl].item;
        let generics = &item.generics;
        if generics.constraints.is_empty() {
            return Ok(());
        }
        let context = self.instance_context(decl, archetypes, item.name.span)?;
        let has_equalities = generics
            .constraints
            .iter()
            .any(|constraint| matches!(constraint.relation, Relation::Equals(_)));
        for constraint in &generics.constraints {
            let side = match constraint.relation {
                Relation::Conforms(_) if !has_equalities => constraint.subject,
                Relation::Equals(other) => other,
                _ => continue,
            };
            let Ok(Some(ty)) = self.aside(context, |this| {
                this.attempt(|this| this.declared_type(side))
            }) else {
                continue;
            };
            let complaint = match constraint.relation {
                Relation::Equals(_) if self.is_kind(ty, Kind::Interface) => {
                    "is an interface, which no type is equal to"
                }
                Relation::Conforms(_) if !self.is_abstract(ty) => {
                    "is no generic parameter, and so cannot be constrained"
                }
                _ => continue,
            };
            return self.fail(
                Code::Declaration,
                self.span_of(side),
                format!("`{}` {complaint}", self.spell(ty)),
            );
        }
        let Some(first) = generics
            .parameters
            .iter()
            .find(|parameter| parameter.default.is_some())
        else {
            return Ok(());
        };
        let pairs = generics.parameters.iter().zip(archetypes);
        let given: Vec<_> = pairs
            .map(|(parameter, &archetype)| parameter.default.is_none().then_some(archetype))
            .collect();
        // A default that depends on a value parameter is left to the instances.
        _ = self.complete_arguments(decl, &given, first.name.span);
        Ok(())
    }

    pub(super) fn check_extended_type(
        &mut self,
        ty: Ty,
        item: &'a Item,
        span: Span,
    ) -> Checked<()> {
        let complaint = if self.is_kind(ty, Kind::Interface) {
            format!(
                "an interface cannot be extended; write `extension<T : {}> T`",
                self.spell(ty)
            )
        } else if self.is_kind(ty, Kind::Archetype) && item.generics.constraints.is_empty() {
            "this would extend every type; give it a constraint".into()
        } else {
            return Ok(());
        };
        self.fail(Code::Declaration, span, complaint)
    }

    pub(super) fn check_interface_attributes(
        &mut self,
        item: &'a Item,
        id: StructId,
    ) -> Checked<()> {
        if let Some(attribute) = self.attribute(&item.attributes, "anyValueSize")
            && self.attribute_number(&item.attributes, "anyValueSize")? > Some(LARGEST_VALUE)
        {
            return self.fail(
                Code::Attribute,
                attribute.name.span,
                format!("`anyValueSize` can be at most {LARGEST_VALUE}"),
            );
        }
        if let Some((guid, span)) = self.attribute_text(&item.attributes, "COM")? {
            let digits = guid.replace('-', "");
            if digits.len() != 32 || !digits.bytes().all(|digit| digit.is_ascii_hexdigit()) {
                return self.fail(Code::Attribute, span, format!("`{guid}` is not a GUID"));
            }
        } else if self
            .inherited(id)
            .into_iter()
            .any(|base| self.type_has_attribute(Ty::Struct(base), "COM"))
        {
            return self.fail(
                Code::Attribute,
                item.name.span,
                "an interface that inherits from one with `[COM]` needs that too",
            );
        }
        Ok(())
    }

    /// What is public cannot mention a type that is not.
    pub(super) fn require_as_visible(&mut self, decl: DeclId, ty: Ty) -> Checked<()> {
        let item = self.slang.decls[decl].item;
        if !item.modifiers.has(Modifier::Public) {
            return Ok(());
        }
        let is_hidden = |&part: &Ty| {
            self.decl_of(part)
                .is_some_and(|other| self.visibility(other) < Visibility::Public)
        };
        let Some(hidden) = self.constituents(ty, false).into_iter().find(is_hidden) else {
            return Ok(());
        };
        let message = format!(
            "`{}` is public, but `{}` is not",
            self.text(item.name.symbol),
            self.spell(hidden)
        );
        self.fail(Code::Declaration, item.name.span, message)
    }

    /// Rejects an `is` or an `as` whose answer the definition shows, or that asks for an interface.
    pub(super) fn check_type_test(
        &mut self,
        own: Ty,
        wanted: Ty,
        is_cast: bool,
        span: Span,
    ) -> Checked<()> {
        if !self.slang.is_checking || self.is_subtype(own, wanted) || self.is_vague(own) {
            return Ok(());
        }
        let complaint = if let Some(interface) = self.as_interface(wanted) {
            if !is_cast && self.prove_optional(own, interface) {
                return Ok(());
            }
            format!(
                "only a type with `where optional T : {}` can be tested for that interface",
                self.spell(wanted)
            )
        } else if [own, wanted]
            .iter()
            .all(|&ty| !self.is_abstract(ty) && !self.is_opaque(ty))
            && !self.is_in_abstract_scope()
            && !self.is_subtype(wanted, own)
        {
            format!(
                "a `{}` is never a `{}`",
                self.spell(own),
                self.spell(wanted)
            )
        } else {
            return Ok(());
        };
        self.fail(Code::TypeMismatch, span, complaint)
    }
}
