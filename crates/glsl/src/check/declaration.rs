//! Declarations of variables and constants.

use glisten_base::{Code, Span, Symbol};
use glisten_caps::GlslExtension::*;
use glisten_ir::ConstKind;

use super::attributes::Attributes;
use super::scope::Entity;
use super::{Checker, Parsed};
use crate::builtins::{Keyword, Word};
use crate::dialect::{Gate, NEVER};
use crate::gates::*;
use crate::index::Target;
use crate::preprocess::Punct;
use crate::tree::*;

impl Checker<'_> {
    pub(super) fn external_declaration(&mut self) -> Parsed<()> {
        let span = self.peek().span;
        self.has_faulty_layout = false;
        self.lacks_brace = false;
        if self.eat(Punct::Semicolon) {
            if !self.allows(&Gate::since(460, NEVER)) {
                self.warn(
                    Code::Declaration,
                    span,
                    "before `#version 460`, a `;` should not stand alone outside a function",
                );
            }
            return Ok(());
        }
        if self.capability_declaration()? {
            return Ok(());
        }
        let mut attributes = Attributes::default();
        self.attributes(&mut attributes)?;
        self.declaration(attributes, &mut Vec::new())
    }

    /// Whether a statement that starts here is a declaration.
    pub(super) fn at_declaration(&mut self) -> bool {
        if self.at_qualifier()
            || matches!(
                self.word(),
                Some(
                    Word::Keyword(Keyword::Precision | Keyword::Struct)
                        | Word::Template(Template::Spirv)
                )
            )
        {
            return true;
        }
        if !self.at_type() {
            // Two names in a row can only be a declaration with a misspelled type.
            return self.word() == Some(Word::Identifier) && self.peek_ahead(1).word().is_some();
        }
        !self.at_constructor()
    }

    /// Any declaration. Those of locals are added to `out`.
    pub(super) fn declaration(
        &mut self,
        attributes: Attributes,
        out: &mut Vec<Stmt>,
    ) -> Parsed<()> {
        if self.eat_keyword(Keyword::Precision) {
            return self.precision_statement();
        }
        let start = self.peek().span;
        let qualified = self.at_qualifier();
        let mut qualifiers = self.qualifiers()?;
        if qualified && self.declaration_without_type(&mut qualifiers, start)? {
            return Ok(());
        }
        let base = self.declared_type()?;
        self.resolve_precision(&mut qualifiers, base, start);
        if let Some(image) = self.program.types.without_arrays(base).image() {
            qualifiers.resolve_sized_format(image);
        }
        if qualifiers.has(Flag::Subroutine) {
            return self.subroutine_declaration(qualifiers, base);
        }
        if self.peek_ahead(1).is(Punct::LeftParen)
            && self.word() != Some(Word::Keyword(Keyword::Layout))
        {
            let header = self.function_header(qualifiers, base)?;
            return self.function(attributes, header).map(drop);
        }
        if matches!(base, Ty::Struct(_)) && self.at_next_declaration() {
            // A struct's definition has run into the next declaration.
            return self.expect(Punct::Semicolon);
        }

        if self.eat(Punct::Semicolon) {
            let mut var = Var::new(None, base, qualifiers, Role::Global, start);
            if base == Ty::Opaque(Opaque::AtomicCounter)
                && var.qualifiers.layout(Layout::Binding).is_some()
            {
                self.check_binding(&var);
                self.layouts().place_counter(&mut var);
            } else if !var.qualifiers.layout.is_empty() {
                use crate::tree::Places as P;
                self.check_layout(
                    &var.qualifiers,
                    P::IN_VARIABLE
                        .or(P::OUT_VARIABLE)
                        .or(P::UNIFORM_VARIABLE)
                        .or(P::BLOCK)
                        .or(P::CONSTANT),
                );
                self.warn(
                    Code::Layout,
                    start,
                    "a layout without a variable has no effect",
                );
            }
            return Ok(());
        }
        self.separated(Punct::Semicolon, |this| {
            this.declarator(qualifiers.clone(), base)
                .map(|id| out.push(Stmt::Declare(id)))
        })
    }

    /// Whether what follows cannot be a declarator, and can start a declaration.
    fn at_next_declaration(&mut self) -> bool {
        match self.word() {
            Some(Word::Type(_) | Word::Storage(_)) => true,
            Some(Word::Keyword(Keyword::Struct | Keyword::Layout)) => true,
            Some(Word::Identifier) => self.peek_ahead(1).word().is_some() && self.at_type(),
            _ => false,
        }
    }

    /// The type before a declared name. A `gl_*` struct is declared on the way.
    pub(super) fn declared_type(&mut self) -> Parsed<Ty> {
        if let Some(name) = self
            .peek()
            .word()
            .filter(|&name| self.scopes.lookup(name).is_none())
        {
            self.predeclare_type(name);
        }
        self.type_specifier().map(|ty| match ty.image() {
            Some(image) if image.kind == ImageKind::Texture && self.options.combine_samplers => {
                Ty::Opaque(Opaque::Image(Image {
                    kind: ImageKind::Combined,
                    ..image
                }))
            }
            _ => ty,
        })
    }

    /// Reads the rest of a declaration if it is a default layout, a block or a requalification.
    fn declaration_without_type(
        &mut self,
        qualifiers: &mut Qualifiers,
        start: Span,
    ) -> Parsed<bool> {
        if qualifiers.storage == Storage::None
            && self.peek_ahead(2).is(Punct::LeftBrace)
            && self.peek_ahead(1).word().is_some()
            && let Some((name, span)) = self.optional_identifier()
        {
            // A block whose storage qualifier is misspelled.
            self.undeclared(name, span);
            qualifiers.storage = Storage::Buffer;
        }
        let is_name = self.word() == Some(Word::Identifier);
        let next = self.peek_ahead(1);
        let is_reference = qualifiers.layout(Layout::BufferReference).is_some();
        let is_last = next.is(Punct::Semicolon) || next.is(Punct::Comma);
        let is_global = self.peek().is(Punct::Semicolon)
            || (is_name && (next.is(Punct::LeftBrace) || (is_last && is_reference)));
        self.forbid(
            Code::Declaration,
            is_global && !self.scopes.is_global(),
            start,
            "this declaration must be outside all functions",
        );
        if self.eat(Punct::Semicolon) {
            self.defaults(qualifiers, start);
        } else if is_name && next.is(Punct::LeftBrace) {
            self.block(std::mem::take(qualifiers))?;
        } else if is_global {
            let (name, span) = self.identifier()?;
            self.reference_type(name, qualifiers, span);
            self.expect(Punct::Semicolon)?;
        } else if is_name && is_last && !self.at_type() {
            self.separated(Punct::Semicolon, |this| this.requalify(qualifiers))?;
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    /// One name of `invariant a, b;`.
    fn requalify(&mut self, qualifiers: &Qualifiers) -> Parsed<()> {
        let (name, span) = self.identifier()?;
        let entity = self.entity(name, span);
        let (Entity::Var(id) | Entity::Field(id, _)) = entity else {
            self.error(
                Code::Undeclared,
                span,
                format!("`{}` is not a variable", self.name(name)),
            );
            return Ok(());
        };
        let var = &self.program.vars[id];
        let is_here = self.scopes.lookup_here(name).is_some();
        let storage = var.qualifiers.storage;
        let row = var.qualifiers.built_in;
        let value = var.constant;
        if let (
            [
                item @ LayoutItem {
                    id: Layout::ConstantId,
                    ..
                },
            ],
            Some(default),
        ) = (
            &qualifiers.layout[..],
            value.and_then(|value| self.program.module.as_number(value)),
        ) {
            self.program.vars[id].constant =
                Some(self.specialization_constant(item.value, default, span));
        } else if qualifiers.storage != Storage::None
            || qualifiers.precision.is_some()
            || !qualifiers.layout.is_empty()
            || qualifiers
                .flags()
                .any(|flag| !matches!(flag, Flag::Invariant | Flag::Precise))
        {
            self.error(
                Code::Qualifier,
                span,
                "only `invariant` and `precise` can be added to a declared variable",
            );
        } else if let Some(slot) = self.slot(entity).filter(|slot| *slot.ty != Ty::Error) {
            let used = slot.used;
            for flag in qualifiers.flags() {
                slot.qualifiers.set(flag);
            }
            self.forbid(
                Code::Qualifier,
                used,
                span,
                format_args!(
                    "`{}` cannot be qualified after its use",
                    self.name(name).to_owned()
                ),
            );
            if qualifiers.has(Flag::Invariant) {
                self.forbid(
                    Code::Qualifier,
                    !self.scopes.is_global(),
                    span,
                    "`invariant` must be outside all functions",
                );
                self.check_invariant(storage, span);
                let is_facing = row.is_some_and(|row| row.name == "gl_FrontFacing");
                self.forbid(
                    Code::Qualifier,
                    is_facing && self.is_es(),
                    span,
                    "`gl_FrontFacing` cannot be `invariant`",
                );
            } else if !is_here {
                self.pedantic(
                    Code::Qualifier,
                    span,
                    "`precise` must be added in the variable's own scope",
                );
            }
        }
        Ok(())
    }

    /// A name with its array sizes and initializer.
    pub(super) fn declarator(&mut self, qualifiers: Qualifiers, base: Ty) -> Parsed<VarId> {
        let (name, span) = self.identifier()?;
        let ty = self.array_sizes(base)?;
        let mut ty = self.value_type(ty, span);
        let mut initializer = None;
        let mut is_null = false;
        if self.eat(Punct::Assign) {
            is_null = self.peek().is(Punct::LeftBrace) && self.peek_ahead(1).is(Punct::RightBrace);
            let value = self
                .initializer(ty)
                .inspect_err(|_| self.declare_faulty(name, span))?;
            let is_open = self
                .program
                .types
                .as_array(self.ty(value))
                .is_some_and(|array| array.length.is_none());
            self.forbid(
                Code::ArraySize,
                is_open,
                span,
                "an array without a size cannot be an initializer",
            );
            ty = self.with_sizes_of(ty, self.ty(value));
            initializer = Some(self.coerce(value, ty));
            if ty.shape().is_none()
                && self
                    .program
                    .types
                    .contains(ty, &|ty| matches!(ty, Ty::Array(_)))
            {
                self.require(&Gate::since(120, 300), span, "initializing an array");
            }
        }
        if qualifiers.has(Flag::PerView) {
            ty = self.layouts().fit_views(ty, true, span);
        }
        let role = if self.scopes.is_global() {
            Role::Global
        } else if self.body.directly_in_switch {
            Role::CaseLocal
        } else {
            Role::Local
        };
        let mut var = Var {
            initializer,
            ..Var::new(Some(name), ty, qualifiers, role, span)
        };
        if role == Role::Global
            && let Some(id) = self
                .redeclare_variable(name, &var)
                .or_else(|| self.gather_uniform(name, &var))
        {
            return Ok(id);
        }
        self.check_variable(&var, is_null);
        if var.qualifiers.has(Flag::Const) {
            self.define_constant(name, &mut var);
        } else if let Some(value) = initializer
            && role == Role::Global
            && self.is_es()
            && self.ty(value) != Ty::Error
            && !self.is_constant_after_specialization(value)
            && !self.allows(&Gate::extension(&[
                EXT_shader_non_constant_global_initializers,
            ]))
        {
            self.forgivable(
                Code::NotConstant,
                span,
                "in ESSL, a global's initializer must be constant",
            );
        }
        if let Some(resized) = self.resize(name, &var) {
            self.program
                .note(name, span, || Target::Entity(Entity::Var(resized)));
            return Ok(resized);
        }
        let id = if role == Role::Global {
            self.layouts().add_global(var)
        } else {
            self.program.vars.push(var)
        };
        self.declare(name, Entity::Var(id), span);
        Ok(id)
    }

    /// Keeps the uses of a name quiet when its declaration could not be read.
    fn declare_faulty(&mut self, name: Symbol, span: Span) {
        if self.scopes.lookup_here(name).is_none() {
            let id = self.faulty_var(name, span);
            self.declare(name, Entity::Var(id), span);
        }
    }

    /// Handles a second declaration that gives an array its size.
    fn resize(&mut self, name: Symbol, var: &Var) -> Option<VarId> {
        let new = self.program.types.as_array(var.ty)?;
        let Entity::Var(id) = self.scopes.lookup_here(name)? else {
            return None;
        };
        let known = &self.program.vars[id];
        let earlier = self.program.types.as_array(known.ty)?;
        let is_repeat = self.program.is_arrayed(&known.qualifiers) && earlier.length == new.length;
        if (earlier.length.is_some() && !is_repeat)
            || earlier.element != new.element
            || known.qualifiers.storage != var.qualifiers.storage
        {
            return None;
        }
        self.check_resize(var.ty, known.implicit_length, var.span);
        let known = &mut self.program.vars[id];
        known.ty = var.ty;
        known.initializer = var.initializer;
        self.layouts().fit_arrayed(id, var.span);
        Some(id)
    }

    pub(super) fn check_resize(&mut self, ty: Ty, implicit_length: u32, span: Span) {
        let is_short = implicit_length != RUN_TIME_LENGTH
            && self
                .program
                .element_count(ty)
                .is_some_and(|count| count < implicit_length);
        self.forbid(
            Code::ArraySize,
            is_short,
            span,
            "this size is too small for an index used earlier",
        );
    }

    fn initializer(&mut self, ty: Ty) -> Parsed<ExprId> {
        let start = self.peek().span;
        if !self.eat(Punct::LeftBrace) {
            return self.assignment();
        }
        if self.eat(Punct::RightBrace) {
            self.require(
                &Gate::extension(&[EXT_null_initializer]),
                start,
                "an empty initializer",
            );
            if self.program.types.has_unsized_array(ty) || self.program.types.has_opaque(ty) {
                return Ok(self.fail(
                    Code::Declaration,
                    start,
                    format!("`{}` has no null value", self.spell(ty)),
                ));
            }
            let plain = self.program.plain(ty);
            let zero = self.program.module.zero(plain);
            return Ok(self.add(ExprKind::Const(zero), ty, start));
        }
        self.require(&PACK_420, start, "an initializer list");
        let mut items = Vec::new();
        while items.is_empty() || (self.eat(Punct::Comma) && !self.peek().is(Punct::RightBrace)) {
            let part = self
                .program
                .types
                .part(ty, items.len())
                .unwrap_or(Ty::Error);
            items.push(self.nested(|this| this.initializer(part))?);
        }
        self.expect(Punct::RightBrace)?;
        let span = self.since(start);
        Ok(match self.program.types.part(ty, 0) {
            Some(_) => self.construct_parts(ty, &items, span),
            None if ty == Ty::Error => self.poison(span),
            None => self.fail(
                Code::Declaration,
                span,
                format!("`{}` cannot take an initializer list", self.spell(ty)),
            ),
        })
    }

    fn specialization_constant(
        &mut self,
        id: u32,
        default: glisten_ir::Number,
        span: Span,
    ) -> glisten_ir::ConstId {
        let is_in_unit = |name| self.scopes.lookup(name).is_some();
        if let Some(shared) = self.program.earlier_spec_constant(id, default, is_in_unit) {
            return shared;
        }
        let module = &mut self.program.module;
        let has_id = |&other: &_| matches!(module.consts[other].kind, ConstKind::Spec { id: Some(used), .. } if used == id);
        let is_taken = module.kept_consts.iter().any(has_id);
        let constant = module.spec_constant(Some(id), default);
        module.kept_consts.push(constant);
        self.forbid(
            Code::Numbering,
            is_taken,
            span,
            format_args!("specialization constant id {id} is already used"),
        );
        constant
    }

    fn define_constant(&mut self, name: Symbol, var: &mut Var) {
        let Some(value) = var.initializer else {
            return self.error(
                Code::Declaration,
                var.span,
                "a constant needs an initializer",
            );
        };
        self.forbid(
            Code::Declaration,
            matches!(var.ty, Ty::Reference(_)),
            var.span,
            "a reference cannot be `const`",
        );
        var.constant = self.constant(value);
        let is_derived = var.ty.shape().is_some_and(|shape| shape.is_scalar())
            && var
                .constant
                .is_some_and(|id| self.program.module.is_specialized(id));
        if is_derived && var.qualifiers.layout(Layout::ConstantId).is_some() {
            self.warn(Code::Declaration,
                var.span,
                "`constant_id` is ignored, since the value depends on other specialization constants",
            );
        } else if let Some(id) = var.qualifiers.layout(Layout::ConstantId) {
            let Some(default) = self.known(value) else {
                return self.error(
                    Code::NotConstant,
                    var.span,
                    "a specialization constant must be a scalar with a constant initializer",
                );
            };
            var.constant = Some(self.specialization_constant(id, default, var.span));
        }
        match var.constant {
            Some(id) if self.program.module.is_specialized(id) => {
                self.program.module.const_names.entry(id).or_insert(name);
            }
            Some(_) => {}
            None if self.ty(value) == Ty::Error => var.ty = Ty::Error,
            None if self.is_constant_after_specialization(value) => {}
            None if var.role == Role::Global => self.error(
                Code::NotConstant,
                self.expr(value).span,
                "a global constant needs a constant initializer",
            ),
            None => {
                self.require(
                    &PACK_420,
                    var.span,
                    "a `const` variable whose initializer is not constant",
                );
            }
        }
    }

    /// Whether an expression uses only constants, but in ways that SPIR-V cannot specialize, such as
    /// float arithmetic. It is then computed when the shader starts.
    fn is_constant_after_specialization(&self, id: ExprId) -> bool {
        let all = |ids: &[ExprId]| {
            ids.iter()
                .all(|&id| self.is_constant_after_specialization(id))
        };
        match self.expr(id).kind {
            ExprKind::Const(_) => true,
            ExprKind::Var(var) => {
                self.program.vars[var].qualifiers.has(Flag::Const)
                    && self.program.vars[var].role == Role::Global
            }
            ExprKind::Member(a, _)
            | ExprKind::Swizzle(a, _)
            | ExprKind::Unary(_, a)
            | ExprKind::Convert(a) => all(&[a]),
            ExprKind::Index(left, right)
            | ExprKind::Binary(_, left, right)
            | ExprKind::Equal { left, right, .. }
            | ExprKind::ShortCircuit { left, right, .. } => all(&[left, right]),
            ExprKind::Conditional { condition, yes, no } => all(&[condition, yes, no]),
            ExprKind::Construct(args) => all(self.program.list(args)),
            ExprKind::Builtin(row, args) => {
                row.ops
                    .iter()
                    .any(|&op| glisten_ir::ops::row(op).effect == glisten_ir::ops::Effect::Pure)
                    && all(self.program.list(args))
            }
            _ => false,
        }
    }
}
