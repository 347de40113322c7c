//! Variables that are no shader parameters: locals, statics and constants.

use glisten_grammar::StorageClass;

use super::super::declaration::Declared;
use super::nominal::Kind;
use super::*;
use crate::syntax::{TypeKind, Variables};

impl<'a> Checker<'a> {
    /// A variable whose type is stated, or is that of its initializer.
    pub(super) fn declared_variable(&mut self, variables: &'a Variables) -> Checked<Declared<'a>> {
        let declarator = &variables.declarators[0];
        let name = declarator.name();
        let (base, major) = match (&variables.ty.kind, declarator.initializer) {
            (TypeKind::Inferred, None) => {
                return self.fail(
                    Code::Declaration,
                    name.span,
                    "a variable needs a type or an initializer",
                );
            }
            (TypeKind::Inferred, Some(initializer)) => (
                self.without_code(|this| {
                    this.expression(initializer)
                        .and_then(|first| this.loaded(&first))
                })?
                .ty,
                None,
            ),
            _ => self.base_type(&variables.ty)?,
        };
        self.globals.is_precise |= variables.ty.modifiers.has(Modifier::Precise);
        let ty = self.with_dimensions(base, &declarator.dimensions, name.span)?;
        Ok(Declared {
            name,
            ty,
            major: self.major_in_slang(ty, self.major_or_default(major, &variables.ty)),
            modifiers: variables.ty.modifiers,
            attributes: &variables.attributes,
            declarator,
        })
    }

    pub(super) fn define_variable(
        &mut self,
        decl: DeclId,
        variables: &'a Variables,
    ) -> Checked<Meaning> {
        if self.is_field(decl) {
            return self.define_field(decl, variables);
        }
        if let Some(array) = self.specialized_array(variables)? {
            return Ok(Meaning::Variable(self.variables.push(array)));
        }
        let mut declared = self.declared_variable(variables)?;
        let name = declared.name;
        let has_value = declared.declarator.initializer.is_some();
        if declared.modifiers.has(Modifier::Extern)
            && !has_value
            && self
                .options
                .slang
                .as_ref()
                .is_some_and(|options| options.entries.is_empty() && self.slang.is_checking)
            || (self.is_in_abstract_scope()
                && self.slang.decls[decl]
                    .owner
                    .is_some_and(|owner| self.is_opaque(owner)))
        {
            return Err(Reported);
        }
        if declared.modifiers.has(Modifier::Const)
            && !has_value
            && !self.is_specialization_constant(declared.attributes)
        {
            return self.fail(
                Code::Link,
                name.span,
                format!(
                    "the constant `{}` is never given a value",
                    self.text(name.symbol)
                ),
            );
        }
        let scratch = self.scopes.open(Some(self.at.scope));
        self.in_scope(scratch, |this| {
            if this.is_specialization_constant(declared.attributes) {
                return this.declare_slang_constant(&declared);
            }
            if !declared.modifiers.has(Modifier::GroupShared) {
                declared.modifiers.add(Modifier::Static);
            }
            this.declare_global(&declared)
        })?;
        self.scoped_variable(scratch, name.symbol)
    }

    /// An array whose length is a specialization constant. Its type has no length, so it cannot be used whole.
    fn specialized_array(&mut self, variables: &'a Variables) -> Checked<Option<Term>> {
        let declarator = &variables.declarators[0];
        let (&[Some(length), ref inner @ ..], None) =
            (&declarator.dimensions[..], declarator.initializer)
        else {
            return Ok(None);
        };
        let length = self
            .without_code(|this| this.expression(length))?
            .as_const();
        if !length.is_some_and(|id| self.b.module.is_specialized(id)) {
            return Ok(None);
        }
        let element = self.value_type(&variables.ty, inner)?;
        let kind = ir::TypeKind::Array {
            element: self.lower(element),
            length,
            stride: None,
        };
        let stored = self.b.module.types.intern(kind);
        let Name { symbol, span } = declarator.name();
        let modifiers = variables.ty.modifiers;
        let pointer = if modifiers.has(Modifier::GroupShared) {
            Value::Global(self.add_global(StorageClass::Workgroup, stored, Some(symbol), span))
        } else if self.scopes.0[self.at.scope].is_block && !modifiers.has(Modifier::Static) {
            self.b.local(stored, Some(symbol))
        } else {
            Value::Global(self.add_global(StorageClass::Private, stored, Some(symbol), span))
        };
        Ok(Some(Term::variable(
            self.types.array(element, None),
            pointer,
            span,
        )))
    }

    /// A `static const` of an interface, for a type that is only known to conform.
    pub(super) fn required_constant(
        &mut self,
        decl: DeclId,
        variables: &'a Variables,
    ) -> Checked<Meaning> {
        let declared = self.declared_variable(variables)?;
        if self.slang.decls[decl]
            .owner
            .is_some_and(|owner| self.is_kind(owner, Kind::Interface))
            && !self.slang.is_checking
        {
            return self.refuse(
                declared.name.span,
                "a constant cannot be asked of a value whose type is known only at run time; require a method",
            );
        }
        // Its value is left to the instances.
        Err(Reported)
    }

    pub fn declare_local_items(&mut self, items: &'a [Item]) -> Checked<()> {
        let mut outcome = Ok(());
        for item in items {
            if let ItemKind::Variable(variables) = &item.kind {
                if self.declare_local_variable(variables).is_err() {
                    self.declare_faulty(item.name);
                    outcome = Err(Reported);
                }
                continue;
            }
            let decl = self.enter_items(std::slice::from_ref(item), None, None)[0];
            self.use_namespace_of(decl);
            if self.slang.is_checking {
                self.slang.unchecked.push(decl);
            }
        }
        outcome
    }

    fn declare_local_variable(&mut self, variables: &'a Variables) -> Checked<()> {
        let declarator = &variables.declarators[0];
        let name = declarator.name();
        if let Some(array) = self.specialized_array(variables)? {
            return self.declare_variable(name, array).map(drop);
        }
        let modifiers = variables.ty.modifiers;
        if modifiers.has(Modifier::Static) {
            let declared = self.declared_variable(variables)?;
            return if modifiers.has(Modifier::GroupShared) {
                self.declare_global(&declared)
            } else {
                self.declare_local_static(&declared)
            };
        }
        let mut first = None;
        if let TypeKind::Expr(ty) = variables.ty.kind
            && let Some(types) = self.pack_of_types(ty)?
            && declarator.initializer.is_none()
        {
            let locals = types.into_iter().map(|ty| self.local(ty, None)).collect();
            first = Some(Term::named(Named::Pack(locals), name.span));
        } else if let (TypeKind::Inferred, Some(initializer)) =
            (&variables.ty.kind, declarator.initializer)
        {
            let value = self.expression(initializer)?;
            first = Some(self.as_function_value(value)?);
        }
        let term = match first {
            Some(first) => self.local_with(name, &first, modifiers.has(Modifier::Const))?,
            None => {
                let declared = self.declared_variable(variables)?;
                let ty = self.types.without_buffers(declared.ty);
                if self.is_ray_query(ty) {
                    return self.declare_local(&declared);
                }
                let first = match declarator.initializer {
                    Some(initializer) => Some(self.slang_initial_value(ty, initializer)?),
                    None if self
                        .options
                        .slang
                        .as_ref()
                        .is_some_and(|slang| slang.initializes_all) =>
                    {
                        Some(self.generated(|this| this.default_value(ty, name.span))?)
                    }
                    None => self.implicitly_constructed(ty, name.span)?,
                };
                match first {
                    Some(first) => self.local_with(name, &first, modifiers.has(Modifier::Const))?,
                    None => {
                        self.require_storable(ty, name)?;
                        Term {
                            is_writable: !modifiers.has(Modifier::Const),
                            ..self.local(ty, Some(name))
                        }
                    }
                }
            }
        };
        self.declare_variable(name, term).map(drop)
    }

    pub fn slang_initial_value(&mut self, ty: Ty, initializer: ExprId) -> Checked<Term> {
        let value = self.expression_for(initializer, ty)?;
        let value = self.as_function_value(value)?;
        self.coerce(&value, ty, Cast::Implicit)
    }

    /// A variable that nothing can give another value keeps what is known of its first.
    fn local_with(&mut self, name: Name, first: &Term, is_const: bool) -> Checked<Term> {
        let program = &self.tree.program;
        let is_fixed = is_const || !program.assigned.contains(&name.symbol);
        match (&first.form, first.as_indirect()) {
            (Form::Text(_), _) => return Ok(first.clone()),
            _ if self.is_ray_query(first.ty) => return Ok(first.clone()),
            // The function is made again for the length of the argument that this copies.
            _ if self.slang.is_checking && self.types.is_open_array(first.ty) => {
                return Ok(first.clone());
            }
            (Form::Value(Value::Const(_)), _) if is_const => return Ok(first.clone()),
            (Form::Descriptor(..), _) | (_, Some(Indirect::Bound(..))) if is_const => {
                return Ok(first.clone());
            }
            (_, Some(Indirect::Address(place))) if is_fixed && !self.has_device_address(place) => {
                return Ok(first.clone());
            }
            (_, Some(Indirect::Boxed(inner)))
                if is_fixed && (is_const || !program.passed.contains(&name.symbol)) =>
            {
                let inner = self.local_with(name, inner, is_const)?;
                return Ok(Term::indirect(
                    first.ty,
                    Indirect::Boxed(inner),
                    !is_const,
                    name.span,
                ));
            }
            _ => {}
        }
        if let Some(elements) = first.as_pack() {
            let locals = elements
                .iter()
                .map(|element| self.local_with(name, element, is_const))
                .collect::<Checked<_>>()?;
            return Ok(Term::named(Named::Pack(locals), name.span));
        }
        let value = self.load(first)?;
        self.require_storable(first.ty, name)?;
        self.b.span = name.span;
        let local = self.local(first.ty, Some(name));
        self.store(&local, value)?;
        Ok(Term {
            is_writable: !is_const,
            ..local
        })
    }
}
