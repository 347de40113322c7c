//! What a path stands for.

use glisten_base::{Code, Span, Symbol};

use super::expression::TypeOrTerm;
use super::record::Owner;
use super::{Checker, Form, Term};
use crate::predeclared;
use crate::scope::{Entity, Entry, ScopeId};
use crate::syntax::{Argument, Path, Segment};
use crate::types::*;
use crate::{Checked, Reported};

impl<'a> Checker<'a> {
    pub(super) fn resolve(&mut self, path: &'a Path) -> Checked<Entity> {
        match self.find(path)? {
            Some(entity) => Ok(entity),
            None => self.undeclared(path),
        }
    }

    pub(super) fn undeclared<T>(&mut self, path: &Path) -> Checked<T> {
        let name = path.last.name;
        let text = self.text(name.symbol);
        if predeclared::numeric(text, true).is_some() && !path.is_qualified() {
            return self.fail(
                Code::Unavailable,
                name.span,
                format!("`{text}` needs `-enable-16bit-types`"),
            );
        }
        if let Some(qualifier) = path.qualifiers.last() {
            return self.fail(
                Code::NoMember,
                name.span,
                format!(
                    "`{}` has no member `{text}`",
                    self.text(qualifier.name.symbol)
                ),
            );
        }
        let mut error = Code::Undeclared.error(name.span, format!("`{text}` is not declared"));
        let scopes: Vec<ScopeId> = self.scopes.enclosing(self.at.scope).collect();
        if let Some(later) = scopes
            .iter()
            .find_map(|&scope| self.scopes.0[scope].entries.get(&name.symbol))
        {
            error = error.note(later.span, "it is declared here, after its use");
        } else if let Some(other) = self.nearest_name(text, &scopes, crate::intrinsics::names()) {
            error = error.suggest(name.span, other);
        }
        Err(self.report(error))
    }

    pub(super) fn nearest_name(
        &self,
        text: &str,
        scopes: &[ScopeId],
        more: impl Iterator<Item = &'static str>,
    ) -> Option<&'a str> {
        let reach = (text.len() / 3).min(3);
        let lower = text.to_ascii_lowercase();
        let declared = scopes
            .iter()
            .flat_map(|&scope| self.scopes.0[scope].entries.keys())
            .map(|&symbol| self.text(symbol));
        let candidates = declared
            .chain(more.map(|name| -> &'a str { name }))
            .filter(|other| other.len().abs_diff(text.len()) <= reach);
        let (distance, nearest) = candidates
            .map(|other| {
                (
                    strsim::osa_distance(&lower, &other.to_ascii_lowercase()),
                    other,
                )
            })
            .min()?;
        (distance <= reach && nearest != text).then_some(nearest)
    }

    /// Whether a path is `vk::name`, for a name that the shader has not itself put in such a namespace.
    pub(super) fn is_vulkan(&self, path: &Path) -> bool {
        matches!(&path.qualifiers[..], [only] if self.text(only.name.symbol) == "vk")
    }

    /// `None` if the last name is not declared. The arguments of a function template are left to the call.
    pub(super) fn find(&mut self, path: &'a Path) -> Checked<Option<Entity>> {
        let symbol = path.last.name.symbol;
        let horizon = self.at.horizon;
        let mut from = self.at.scope;
        let found = if self.is_vulkan(path) {
            let own = match self
                .scopes
                .find(self.at.scope, path.qualifiers[0].name.symbol, horizon)
            {
                Some(Entity::Namespace(scope)) => self.scopes.find_member(scope, symbol, horizon),
                _ => None,
            };
            own.or_else(|| self.predeclared_in_vulkan(symbol))
        } else {
            let qualifying = self.qualifying_scope(path)?;
            if let Some(scope) = qualifying {
                from = scope;
                self.note_dot(path.span, path.last.name, Owner::Scope(scope));
            }
            match qualifying {
                Some(scope) if scope != self.root => self.find_member(scope, symbol),
                Some(root) => self
                    .scopes
                    .find(root, symbol, horizon)
                    .or_else(|| self.predeclared(symbol)),
                None => self
                    .scopes
                    .find(self.at.scope, symbol, horizon)
                    .or_else(|| self.predeclared(symbol)),
            }
        };
        if let Some(entity) = &found {
            self.note_entity(path.last.name, entity, from);
        }
        found
            .map(|entity| self.apply_arguments(entity, &path.last))
            .transpose()
    }

    /// The members of a struct are all visible, wherever it was declared or instantiated.
    fn find_member(&self, scope: ScopeId, symbol: Symbol) -> Option<Entity> {
        let horizon = if self.scopes.0[scope].owner.is_some() {
            u32::MAX
        } else {
            self.at.horizon
        };
        self.scopes.find_member(scope, symbol, horizon)
    }

    pub(super) fn qualifying_scope(&mut self, path: &'a Path) -> Checked<Option<ScopeId>> {
        let mut scope = path.is_rooted.then_some(self.root);
        for segment in &path.qualifiers {
            let name = segment.name;
            let found = match scope {
                Some(scope) => self.find_member(scope, name.symbol),
                None => self.find_type_or_namespace(name.symbol),
            };
            let Some(entity) = found else {
                return self.fail(
                    Code::Undeclared,
                    name.span,
                    format!("`{}` is not declared", self.text(name.symbol)),
                );
            };
            self.note_entity(name, &entity, scope.unwrap_or(self.at.scope));
            scope = Some(match self.apply_arguments(entity, segment)? {
                Entity::Namespace(inner) => inner,
                Entity::Type(Ty::Struct(id), _) => self.types.structs[id].scope,
                Entity::Type(Ty::Enum(id), _) => self.types.enums[id].scope,
                Entity::Faulty => return Err(Reported),
                _ => {
                    return self.fail(
                        Code::NoMember,
                        name.span,
                        format!("`{}` has no members", self.text(name.symbol)),
                    );
                }
            });
        }
        Ok(scope)
    }

    /// Looks past the variables that have a name, as in `Light Light;`.
    pub(super) fn find_type_or_namespace(&self, symbol: Symbol) -> Option<Entity> {
        let mut found = self
            .scopes
            .enclosing(self.at.scope)
            .filter_map(|scope| self.scopes.find_member(scope, symbol, self.at.horizon));
        found.find(|entity| {
            !matches!(
                entity,
                Entity::Variable(_) | Entity::Field(..) | Entity::Functions(_)
            )
        })
    }

    /// What `object.path` names.
    pub(super) fn find_in_struct(&mut self, id: StructId, path: &'a Path) -> Checked<Entity> {
        let scope = self.types.structs[id].scope;
        if path.is_qualified() {
            let is_visible = self
                .find_type_or_namespace(path.qualifiers.first().unwrap_or(&path.last).name.symbol)
                .is_some();
            return self.in_scope(if is_visible { self.at.scope } else { scope }, |this| {
                this.resolve(path)
            });
        }
        let name = path.last.name;
        if let Some(entity) = self.find_member(scope, name.symbol) {
            self.note_entity(name, &entity, scope);
            return self.apply_arguments(entity, &path.last);
        }
        self.require_complete(Ty::Struct(id), name.span)?;
        let text = self.text(name.symbol);
        let mut error = Code::NoMember.error(
            name.span,
            format!("`{}` has no member `{text}`", self.spell(Ty::Struct(id))),
        );
        if let Some(other) = self.nearest_name(text, &[scope], std::iter::empty()) {
            error = error.suggest(name.span, other);
        }
        Err(self.report(error))
    }

    /// Declares a predeclared name at its first use.
    pub(super) fn predeclared(&mut self, symbol: Symbol) -> Option<Entity> {
        let text = self.text(symbol);
        let is_slang = self.is_slang();
        let entity = if let Some(numeric) =
            predeclared::numeric(text, self.options.has_16_bit_types || is_slang)
        {
            Entity::Type(numeric.ty(), None)
        } else if is_slang && let Some(generic) = predeclared::slang_generic(text) {
            Entity::Generic(generic)
        } else if is_slang && let Some(numeric) = predeclared::slang_numeric(text) {
            Entity::Type(numeric.ty(), None)
        } else if let Some(generic) = predeclared::generic(text) {
            Entity::Generic(generic)
        } else if let Some(members) = predeclared::structure(text) {
            Entity::Type(self.predeclared_struct(text, members), None)
        } else if let Some(value) = predeclared::constant(text) {
            self.uint_entity(value)
        } else {
            match text {
                "void" => Entity::Type(Ty::Void, None),
                "string" => Entity::Type(Ty::String, None),
                "String" if is_slang => Entity::Type(Ty::String, None),
                "ResourceDescriptorHeap" | "SamplerDescriptorHeap" => {
                    let ty = self.types.object(&predeclared::HEAP, Ty::Void, 0);
                    Entity::Variable(
                        self.variables
                            .push(Term::new(ty, Form::Nothing, Span::NONE)),
                    )
                }
                _ if predeclared::is_flag_type(text) => Entity::Type(Ty::UINT, None),
                _ => return None,
            }
        };
        let entry = Entry {
            entity: entity.clone(),
            span: Span::NONE,
            position: 0,
        };
        self.scopes.0[self.root]
            .entries
            .entry(symbol)
            .or_insert(entry);
        Some(entity)
    }

    fn predeclared_in_vulkan(&mut self, symbol: Symbol) -> Option<Entity> {
        let text = self.text(symbol);
        match predeclared::vulkan_constant(text) {
            Some(value) => Some(self.uint_entity(value)),
            None => predeclared::vulkan_generic(text).map(Entity::Generic),
        }
    }

    fn uint_entity(&mut self, value: u32) -> Entity {
        let value = self.uint(value);
        Entity::Variable(
            self.variables
                .push(Term::value(Ty::UINT, value, Span::NONE)),
        )
    }

    pub(super) fn apply_arguments(
        &mut self,
        entity: Entity,
        segment: &'a Segment,
    ) -> Checked<Entity> {
        let span = segment.name.span;
        let template = match (&entity, &segment.arguments) {
            (&Entity::Generic(generic), arguments) => {
                let ty =
                    self.generic_type(generic, arguments.as_deref().unwrap_or_default(), span)?;
                return Ok(Entity::Type(ty, None));
            }
            (Entity::Template(_), None) => {
                return self.fail(
                    Code::Argument,
                    span,
                    format!(
                        "the template `{}` needs arguments",
                        self.text(segment.name.symbol)
                    ),
                );
            }
            (_, None) | (Entity::Functions(_) | Entity::Faulty, _) => return Ok(entity),
            (&Entity::Template(template), _) => Some(template),
            // Within a template, its name alone stands for the instance.
            (&Entity::Type(Ty::Struct(id), _), _) => self.types.structs[id].origin,
            _ => None,
        };
        let Some(template) = template else {
            return self.fail(
                Code::Argument,
                span,
                format!("`{}` is not a template", self.text(segment.name.symbol)),
            );
        };
        let arguments =
            self.template_arguments(segment.arguments.as_deref().unwrap_or_default())?;
        self.instantiate(template, &arguments, span)
    }

    pub fn template_arguments(
        &mut self,
        arguments: &'a [Argument],
    ) -> Checked<Vec<TemplateArgument>> {
        let evaluate = |argument| {
            self.without_code(|this| match this.type_or_term(argument)? {
                TypeOrTerm::Type(ty) => Ok(TemplateArgument::Type(ty)),
                TypeOrTerm::Term(term) => this.constant_integer(&term).map(TemplateArgument::Value),
            })
        };
        arguments.iter().map(evaluate).collect()
    }
}
