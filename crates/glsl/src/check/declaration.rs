//! Declarations of variables and constants.

use glisten_base::{Span, Symbol};
use glisten_caps::{GlslExtension, Stage, Stages};
use glisten_ir::ConstKind;

use super::scope::Entity;
use super::{Checker, Parsed};
use crate::builtins::{Keyword, Places, Word};
use crate::dialect::{Gate, NEVER};
use crate::preprocess::Punct;
use crate::tree::*;

const V420: Gate = Gate::since(420, NEVER).or(&[GlslExtension::ARB_shading_language_420pack]);

impl Checker<'_> {
    pub(super) fn external_declaration(&mut self) -> Parsed<()> {
        if self.eat(Punct::Semicolon) { Ok(()) } else { self.declaration(&mut Vec::new()) }
    }

    /// Whether a statement that starts here is a declaration.
    pub(super) fn at_declaration(&mut self) -> bool {
        if self.at_qualifier()
            || matches!(self.word(), Some(Word::Keyword(Keyword::Precision | Keyword::Struct)))
        {
            return true;
        }
        if !self.at_type() {
            // Two names in a row can only be a declaration with a misspelled type.
            return self.word() == Some(Word::Identifier) && self.peek_ahead(1).word().is_some();
        }
        let mut open = 0;
        let after_sizes = self.tokens[self.at + 1..].iter().find(|token| {
            open += i32::from(token.is(Punct::LeftBracket));
            let outside = open == 0;
            open -= i32::from(token.is(Punct::RightBracket));
            outside
        });
        !after_sizes.is_some_and(|token| token.is(Punct::LeftParen))
    }

    /// Any declaration. Those of locals are added to `out`.
    pub(super) fn declaration(&mut self, out: &mut Vec<Stmt>) -> Parsed<()> {
        if self.eat_keyword(Keyword::Precision) {
            self.qualifiers()?;
            self.type_specifier()?;
            return self.expect(Punct::Semicolon);
        }
        let qualified = self.at_qualifier();
        let qualifiers = self.qualifiers()?;
        if qualified && self.scopes.is_global() {
            if self.eat(Punct::Semicolon) {
                self.defaults(&qualifiers);
                return Ok(());
            }
            if self.word() == Some(Word::Identifier) && self.peek_ahead(1).is(Punct::LeftBrace) {
                return self.block(qualifiers);
            }
        }
        if qualified
            && !self.at_type()
            && [Punct::Semicolon, Punct::Comma].iter().any(|&p| self.peek_ahead(1).is(p))
        {
            return self.separated(Punct::Semicolon, |this| this.requalify(&qualifiers));
        }
        let base = self.type_specifier()?;
        if self.peek_ahead(1).is(Punct::LeftParen) {
            return self.function(qualifiers, base);
        }
        self.separated(Punct::Semicolon, |this| {
            this.declarator(qualifiers.clone(), base).map(|id| out.push(Stmt::Declare(id)))
        })
    }

    /// One name of `invariant a, b;`.
    fn requalify(&mut self, qualifiers: &Qualifiers) -> Parsed<()> {
        let (name, span) = self.identifier()?;
        let value = self.named_value(name, span);
        if qualifiers.storage != Storage::None
            || qualifiers.flags().any(|flag| !matches!(flag, Flag::Invariant | Flag::Precise))
        {
            self.error(span, "only `invariant` and `precise` can be added to a declared variable");
        } else if let ExprKind::Var(id) = self.expr(value).kind {
            qualifiers.flags().for_each(|flag| self.program.vars[id].qualifiers.set(flag));
        }
        Ok(())
    }

    /// A name with its array sizes and initializer.
    pub(super) fn declarator(&mut self, qualifiers: Qualifiers, base: Ty) -> Parsed<VarId> {
        let (name, span) = self.identifier()?;
        let ty = self.array_sizes(base)?;
        let mut ty = self.value_type(ty, span);
        let mut initializer = None;
        if self.eat(Punct::Assign) {
            let value = self.initializer(ty)?;
            ty = self.with_sizes_of(ty, self.ty(value));
            initializer = Some(self.coerce(value, ty));
        }
        let role = match self.scopes.is_global() {
            true => Role::Global,
            false if self.body.directly_in_switch => Role::CaseLocal,
            false => Role::Local,
        };
        let mut var = Var { initializer, ..Var::new(Some(name), ty, qualifiers, role, span) };
        self.check_storage(&var);
        if var.qualifiers.has(Flag::Const) {
            self.define_constant(name, &mut var);
        }
        if let Some(resized) = self.resize(name, ty, span) {
            return Ok(resized);
        }
        let id = self.program.vars.push(var);
        self.declare(name, Entity::Var(id), span);
        if role == Role::Global {
            self.program.globals.push(id);
        }
        Ok(id)
    }

    /// Handles a second declaration that gives an array its size.
    fn resize(&mut self, name: Symbol, ty: Ty, span: Span) -> Option<VarId> {
        let Entity::Var(id) = self.scopes.lookup_here(name)? else { return None };
        let (earlier, new) =
            (self.program.types.as_array(self.program.vars[id].ty)?, self.program.types.as_array(ty)?);
        if earlier.length.is_some() || earlier.element != new.element {
            return None;
        }
        if self.element_count(ty).is_some_and(|count| count < self.program.vars[id].implicit_length) {
            self.error(span, "this size is too small for an index used earlier");
        }
        self.program.vars[id].ty = ty;
        Some(id)
    }

    fn initializer(&mut self, ty: Ty) -> Parsed<ExprId> {
        let start = self.peek().span;
        if !self.eat(Punct::LeftBrace) {
            return self.assignment();
        }
        self.require(&V420, start, "an initializer list");
        let mut items = Vec::new();
        while items.is_empty() || (self.eat(Punct::Comma) && !self.peek().is(Punct::RightBrace)) {
            let part = self.program.types.part(ty, items.len()).unwrap_or(Ty::Error);
            items.push(self.nested(|this| this.initializer(part))?);
        }
        self.expect(Punct::RightBrace)?;
        let span = self.since(start);
        Ok(match self.program.types.part(ty, 0) {
            Some(_) => self.construct_parts(ty, &items, span),
            None if ty == Ty::Error => self.poison(span),
            None => self.fail(span, format!("`{}` cannot take an initializer list", self.spell(ty))),
        })
    }

    fn check_storage(&mut self, var: &Var) {
        let (qualifiers, dialect) = (&var.qualifiers, self.program.dialect);
        let place = match qualifiers.storage {
            _ if var.role != Role::Global => Places::NOWHERE,
            Storage::In | Storage::Out => Places::VARYING,
            Storage::Uniform => Places::UNIFORM_VARIABLE,
            _ if qualifiers.has(Flag::Const) => Places::CONSTANT,
            _ => Places::NOWHERE,
        };
        self.check_layout(qualifiers, place);
        let problem = match qualifiers.storage {
            Storage::None => return,
            _ if var.role != Role::Global => "a local variable takes no storage qualifier",
            _ if qualifiers.has(Flag::Const) => "a constant takes no storage qualifier",
            Storage::InOut => "only a parameter can be `inout`",
            Storage::Buffer => "a `buffer` variable must be in a block",
            Storage::Uniform if dialect.is_vulkan() => {
                "for Vulkan, a uniform that is not opaque must be in a block"
            }
            Storage::In | Storage::Out if dialect.stage == Stage::Compute => {
                "a compute shader has no inputs or outputs of its own"
            }
            Storage::Shared if !Stages::WORKGROUP.contains(dialect.stage) => {
                "this stage has no shared variables"
            }
            Storage::In | Storage::Out | Storage::Shared if var.initializer.is_some() => {
                "this variable cannot have an initializer"
            }
            _ => return,
        };
        self.error(var.span, problem);
    }

    fn define_constant(&mut self, name: Symbol, var: &mut Var) {
        let Some(value) = var.initializer else {
            return self.error(var.span, "a constant needs an initializer");
        };
        var.constant = self.constant(value);
        if let Some(id) = var.qualifiers.layout(Layout::ConstantId) {
            let Some(default) = self.known(value) else {
                return self.error(
                    var.span,
                    "a specialization constant must be a scalar with a constant initializer",
                );
            };
            let module = &mut self.program.module;
            let has_id = |&other: &_| matches!(module.consts[other].kind, ConstKind::Spec { id: Some(used), .. } if used == id);
            let is_taken = module.kept_consts.iter().any(has_id);
            let constant = module.spec_constant(Some(id), default);
            module.kept_consts.push(constant);
            var.constant = Some(constant);
            if is_taken {
                self.error(var.span, format!("specialization constant id {id} is already used"));
            }
        }
        match var.constant {
            Some(id) if self.program.module.is_specialized(id) => {
                self.program.module.const_names.entry(id).or_insert(name);
            }
            Some(_) => {}
            None if self.ty(value) == Ty::Error => var.ty = Ty::Error,
            None if self.is_constant_after_specialization(value) => {}
            None if var.role == Role::Global => {
                self.error(self.expr(value).span, "a global constant needs a constant initializer")
            }
            None => {
                self.require(&V420, var.span, "a `const` variable whose initializer is not constant");
            }
        }
    }

    /// Whether an expression uses only constants, but in ways that SPIR-V cannot specialize, such as
    /// float arithmetic. It is then computed when the shader starts.
    fn is_constant_after_specialization(&self, id: ExprId) -> bool {
        let all = |ids: &[ExprId]| ids.iter().all(|&id| self.is_constant_after_specialization(id));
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
                row.ops.iter().any(|&op| glisten_ir::ops::row(op).effect == glisten_ir::ops::Effect::Pure)
                    && all(self.program.list(args))
            }
            _ => false,
        }
    }
}
