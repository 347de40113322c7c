//! Declarations: what each adds to its scope.

use glisten_base::Code;
use glisten_ir::{Flags, Value};

use super::{Checker, Form, Term};
use crate::predeclared::ObjectKind;
use crate::scope::{Entity, Entry, VariableId};
use crate::syntax::*;
use crate::types::Ty;
use crate::{Checked, Reported};

/// A variable or a member, as it is declared.
#[derive(Clone, Copy)]
pub(super) struct Declared<'a> {
    pub name: Name,
    pub ty: Ty,
    pub major: Major,
    pub modifiers: Modifiers,
    pub attributes: &'a [Attribute],
    pub declarator: &'a Declarator,
}

impl<'a> Checker<'a> {
    pub(super) fn namespace_members(&mut self, members: &'a [Declaration]) {
        for member in members {
            self.at.horizon += 1;
            self.declaration(member, Self::declare_global);
        }
    }

    /// `declare_variable` is what differs between namespaces, structs and functions.
    pub(super) fn declaration(
        &mut self,
        declaration: &'a Declaration,
        declare_variable: fn(&mut Self, &Declared<'a>) -> Checked<()>,
    ) {
        // Errors have been reported, and the next declaration may well be right.
        _ = match declaration {
            Declaration::Variables(variables) => self.each_declared(variables, declare_variable),
            Declaration::Aliases(aliases) => self.declare_aliases(aliases),
            Declaration::Function(function) => self.declare_function(function),
            Declaration::Buffer(buffer) => self.declare_buffer(buffer),
            Declaration::Template(template) => self.declare_template(template),
            Declaration::Namespace(name, members) => self.declare_namespace(*name, members),
            Declaration::UsingNamespace(path) => self.use_namespace(path),
            Declaration::Using(path) => self.use_name(path),
            Declaration::StaticAssert(condition, message) => {
                self.static_assert(*condition, *message)
            }
            Declaration::Slang(items) => {
                let outcome = self.declare_local_items(items);
                self.accounted_for(outcome, self.b.span)
            }
            Declaration::Empty => Ok(()),
        };
    }

    pub(super) fn each_declared(
        &mut self,
        variables: &'a Variables,
        mut declare: impl FnMut(&mut Self, &Declared<'a>) -> Checked<()>,
    ) -> Checked<()> {
        let base = self.base_type(&variables.ty);
        let mut outcome = base.map(drop);
        self.globals.is_precise |= variables.ty.modifiers.has(Modifier::Precise);
        for declarator in &variables.declarators {
            let name = declarator.name();
            let declared = base.and_then(|(base, major)| {
                let ty = self.with_dimensions(base, &declarator.dimensions, name.span)?;
                self.require_complete(ty, name.span)?;
                let major = self.major_or_default(major, &variables.ty);
                declare(
                    self,
                    &Declared {
                        name,
                        ty,
                        major,
                        modifiers: variables.ty.modifiers,
                        attributes: &variables.attributes,
                        declarator,
                    },
                )
            });
            if declared.is_err() {
                self.declare_faulty(name);
                outcome = declared;
            }
        }
        outcome
    }

    pub(super) fn declare_faulty(&mut self, name: Name) {
        let entry = Entry {
            entity: Entity::Faulty,
            span: name.span,
            position: 0,
        };
        self.scopes.0[self.at.scope]
            .entries
            .entry(name.symbol)
            .or_insert(entry);
    }

    /// The position of what is declared now. Only the members of namespaces have one.
    pub(super) fn position(&self) -> u32 {
        if self.at.instantiation.is_some() {
            0
        } else {
            self.at.horizon
        }
    }

    pub(super) fn declare(&mut self, name: Name, entity: Entity) -> Checked<()> {
        let entry = Entry {
            entity,
            span: name.span,
            position: self.position(),
        };
        let scope = self.at.scope;
        if let Some(earlier) = self.scopes.0[scope].entries.get(&name.symbol) {
            let is_harmless = match (&earlier.entity, &entry.entity) {
                (Entity::Type(a, _), Entity::Type(b, _)) if a == b => return Ok(()),
                (Entity::Faulty, _) => true,
                _ => earlier.span.is_none(),
            };
            if !is_harmless {
                let error = Code::Redeclared.error(
                    name.span,
                    format!("`{}` is already declared", self.text(name.symbol)),
                );
                return Err(self.report(error.note(earlier.span, "the earlier declaration")));
            }
        }
        self.scopes.0[scope].entries.insert(name.symbol, entry);
        Ok(())
    }

    pub(super) fn declare_variable(&mut self, name: Name, term: Term) -> Checked<VariableId> {
        self.mark_variable(name.symbol, &term);
        let id = self.variables.push(term);
        // As in C++, a variable may hide a struct of its own scope. The struct moves to a scope that is imported.
        let scope = self.at.scope;
        if matches!(
            self.scopes.0[scope].entries.get(&name.symbol),
            Some(Entry {
                entity: Entity::Type(Ty::Struct(_), _),
                ..
            })
        ) {
            let hidden = self.scopes.open(self.scopes.0[scope].parent);
            let entry = self.scopes.0[scope].entries.remove_entry(&name.symbol);
            self.scopes.0[hidden].entries.extend(entry);
            self.scopes.0[scope].parent = Some(hidden);
        }
        self.declare(name, Entity::Variable(id))?;
        Ok(id)
    }

    fn declare_aliases(&mut self, aliases: &'a Variables) -> Checked<()> {
        let base = self.base_type(&aliases.ty);
        for declarator in &aliases.declarators {
            let name = declarator.name();
            let entity = base.and_then(|(base, major)| {
                let inner = self.with_dimensions(base, &aliases.ty.dimensions, name.span)?;
                let ty = self.with_dimensions(inner, &declarator.dimensions, name.span)?;
                if let Ty::Struct(id) = ty {
                    self.types.structs[id].name.get_or_insert(name.symbol);
                }
                Ok(Entity::Type(ty, major))
            });
            self.declare(name, entity.unwrap_or(Entity::Faulty))?;
        }
        Ok(())
    }

    fn declare_namespace(&mut self, name: Option<Name>, members: &'a [Declaration]) -> Checked<()> {
        let outer = self.at.scope;
        let Some(name) = name else {
            self.namespace_members(members);
            return Ok(());
        };
        let scope = match self.scopes.0[outer].entries.get(&name.symbol) {
            Some(&Entry {
                entity: Entity::Namespace(scope),
                ..
            }) => {
                self.note_redeclaration(name, outer);
                scope
            }
            _ => {
                let scope = self.scopes.open(Some(outer));
                self.scopes.0[scope].hides_intrinsics = true;
                self.declare(name, Entity::Namespace(scope))?;
                scope
            }
        };
        self.in_scope(scope, |this| this.namespace_members(members));
        Ok(())
    }

    fn use_namespace(&mut self, path: &'a Path) -> Checked<()> {
        let Entity::Namespace(scope) = self.resolve(path)? else {
            return self.fail(Code::Declaration, path.span, "this is not a namespace");
        };
        self.scopes.0[self.at.scope].imports.push(scope);
        Ok(())
    }

    fn use_name(&mut self, path: &'a Path) -> Checked<()> {
        let name = path.last.name;
        let scope = self.qualifying_scope(path)?.unwrap_or(self.at.scope);
        let found = self.scopes.find_member(scope, name.symbol, self.at.horizon);
        if let Some(entity) = &found {
            self.note_entity(name, entity, scope);
        }
        match found {
            Some(Entity::Functions(overloads)) => {
                for (callee, _) in overloads {
                    self.add_overload(name, callee)?;
                }
                Ok(())
            }
            Some(entity) => self.declare(name, entity),
            None => self.undeclared(path),
        }
    }

    fn static_assert(&mut self, condition: ExprId, message: Option<ExprId>) -> Checked<()> {
        if self.evaluate_integer(condition)? != 0 {
            return Ok(());
        }
        let reason = message.map(|id| self.evaluate_string(id)).transpose()?;
        let message = reason.map_or("the assertion fails".into(), |reason| {
            format!("the assertion fails: {reason}")
        });
        self.fail(
            Code::ErrorDirective,
            self.tree.exprs[condition].span,
            message,
        )
    }

    pub(super) fn declare_local(&mut self, declared: &Declared<'a>) -> Checked<()> {
        let Declared {
            name, modifiers, ..
        } = *declared;
        self.check_attributes(declared.attributes, super::attributes::Site::Local)?;
        self.note_extensions(declared.attributes)?;
        if [Modifier::GroupShared, Modifier::Extern, Modifier::Uniform]
            .into_iter()
            .any(|modifier| modifiers.has(modifier))
        {
            return self.fail(
                Code::Qualifier,
                name.span,
                "a local variable cannot be `groupshared`, `extern` or `uniform`",
            );
        }
        if modifiers.has(Modifier::Static) || declared.ty == Ty::String {
            return self.declare_local_static(declared);
        }
        let ty = self.types.without_buffers(declared.ty);
        let initializer = declared.declarator.initializer;
        self.b.span = name.span;
        if self.is_ray_query(ty)
            && let Some(initializer) = initializer
        {
            // A ray query is a reference to its state.
            let other = self.expression(initializer)?;
            if other.ty != ty {
                return self.cannot_convert(other.ty, ty, other.span);
            }
            return self.declare_variable(name, other).map(drop);
        }
        let is_const = modifiers.has(Modifier::Const);
        // A variable is in scope in its own initializer, unless that may tell its length or make it a constant.
        if !is_const
            && self
                .types
                .as_array(ty)
                .is_none_or(|array| array.length.is_some())
        {
            self.require_storable(ty, name)?;
            let local = self.local(ty, Some(name));
            self.declare_variable(name, local.clone())?;
            let Some(initializer) = initializer else {
                return Ok(());
            };
            let first = self.initial_value(ty, initializer)?;
            return self.assign(&local, &first).map(drop);
        }
        let first = initializer
            .map(|initializer| self.initial_value(ty, initializer))
            .transpose()?;
        let term = match first {
            Some(first) if is_const && first.as_const().is_some() => first,
            _ => {
                let ty = first.as_ref().map_or(ty, |first| first.ty);
                self.require_storable(ty, name)?;
                let mut local = self.local(ty, Some(name));
                if let Some(first) = first {
                    self.assign(&local, &first)?;
                }
                local.is_writable = !is_const;
                local
            }
        };
        self.declare_variable(name, term).map(drop)
    }

    pub(super) fn local(&mut self, ty: Ty, name: Option<Name>) -> Term {
        let lowered = self.lower(ty);
        let pointer: Value = self.b.local(lowered, name.map(|name| name.symbol));
        if self.is_relaxed(ty) {
            self.b.flag(pointer, Flags::RELAXED_PRECISION);
        }
        Term {
            ty,
            form: Form::Pointer(pointer),
            is_writable: true,
            span: self.b.span,
        }
    }

    pub fn is_relaxed(&self, ty: Ty) -> bool {
        matches!(self.types.without_arrays(ty), Ty::Numeric(numeric) if numeric.base.is_minimum_precision())
    }

    /// A hit object counts too, since it is as much a reference to its variable.
    pub(super) fn is_ray_query(&self, ty: Ty) -> bool {
        matches!(
            self.types.object_kind(ty),
            Some(ObjectKind::RayQuery | ObjectKind::HitObject)
        )
    }

    /// Fails unless a variable can have the type.
    pub(super) fn require_storable(&mut self, ty: Ty, name: Name) -> Checked<()> {
        let text = self.text(name.symbol);
        if self.types.is_open_array(ty) {
            return self.fail(
                Code::ArraySize,
                name.span,
                format!("the array `{text}` needs a length"),
            );
        }
        if self.is_slang()
            && !self.slang.is_checking
            && self.type_has_attribute(self.types.without_arrays(ty), "__class")
        {
            return self.refuse(
                name.span,
                "a `class` is for targets on the CPU; use a `struct`",
            );
        }
        if matches!(self.types.without_arrays(ty), Ty::Void | Ty::String) {
            return self.fail(
                Code::Declaration,
                name.span,
                format!("`{text}` cannot have the type `{}`", self.spell(ty)),
            );
        }
        Ok(())
    }

    pub fn require_complete(&mut self, ty: Ty, span: glisten_base::Span) -> Checked<()> {
        use crate::types::Definition;
        let Ty::Struct(id) = self.types.without_arrays(ty) else {
            return Ok(());
        };
        match self.types.structs[id].state {
            Definition::Complete => Ok(()),
            Definition::Faulty => Err(Reported),
            Definition::Pending => self.fail(
                Code::Declaration,
                span,
                format!("`{}` is not yet defined", self.spell(Ty::Struct(id))),
            ),
        }
    }
}
