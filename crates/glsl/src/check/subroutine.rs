//! Subroutines (GLSL 4.60 section 6.1.2). They are checked, but SPIR-V has no form for them.

use glisten_base::{Code, Span};
use glisten_caps::GlslExtension::ARB_explicit_uniform_location;

use super::scope::Entity;
use super::{Checker, Parsed};
use crate::dialect::{Gate, NEVER};
use crate::preprocess::Punct;
use crate::tree::*;

impl Checker<'_> {
    /// Whether the qualifiers that are being read include `subroutine`.
    pub(super) fn is_subroutine_declaration(&self) -> bool {
        let word = self.program.module.names.get("subroutine");
        let (before, after) = self.tokens.split_at(self.at);
        let is_within = |token: &&crate::preprocess::Token| {
            ![Punct::Semicolon, Punct::LeftBrace, Punct::RightBrace]
                .into_iter()
                .any(|end| token.is(end))
        };
        let mut tokens = before
            .iter()
            .rev()
            .take_while(is_within)
            .chain(after.iter().take_while(is_within));
        word.is_some() && tokens.any(|token| token.word() == word)
    }

    /// The list that may follow the word `subroutine`.
    pub(super) fn subroutine_types(&mut self, span: Span) -> Parsed<()> {
        self.forbid(
            Code::Function,
            self.program.dialect.client.is_some(),
            span,
            "SPIR-V has no subroutines",
        );
        self.forbid(
            Code::Function,
            !self.scopes.is_global(),
            span,
            "`subroutine` must be outside all functions",
        );
        self.implemented.clear();
        if !self.eat(Punct::LeftParen) {
            return Ok(());
        }
        self.separated(Punct::RightParen, |this| {
            let span = this.peek().span;
            match this.type_specifier()? {
                Ty::Subroutine(id) => this.implemented.push(id),
                ty => this.forbid(
                    Code::Function,
                    ty != Ty::Error,
                    span,
                    "this is not a subroutine type",
                ),
            }
            Ok(())
        })
    }

    /// From the name on: a subroutine type, a function that implements some, or a uniform that picks one.
    pub(super) fn subroutine_declaration(
        &mut self,
        qualifiers: Qualifiers,
        base: Ty,
    ) -> Parsed<()> {
        let implemented = std::mem::take(&mut self.implemented);
        if !self.peek_ahead(1).is(Punct::LeftParen) {
            self.forbid(
                Code::Function,
                !implemented.is_empty(),
                self.peek().span,
                "only a function implements subroutine types",
            );
            return self.separated(Punct::Semicolon, |this| {
                this.subroutine_uniform(&qualifiers, base)
            });
        }
        let header = self.function_header(qualifiers, base)?;
        let name = header.name;
        let span = header.span;
        if implemented.is_empty() {
            self.check_layout(&header.qualifiers, Places::NOWHERE);
            let id = self.program.functions.push(header);
            self.declare(name, Entity::Type(Ty::Subroutine(id)), span);
            return self.expect(Punct::Semicolon);
        }
        for &ty in &implemented {
            self.check_implementation(&header, ty);
        }
        let index = |function: &Function| function.qualifiers.layout(Layout::SubroutineIndex);
        let is_taken = index(&header).is_some()
            && self
                .program
                .functions
                .values()
                .any(|other| other.name != name && index(other) == index(&header));
        self.forbid(
            Code::Function,
            is_taken,
            span,
            "another subroutine has this index",
        );
        let id = self.function(Default::default(), header)?;
        self.forbid(
            Code::Function,
            self.scopes.overloads(name).len() > 1,
            span,
            "a subroutine cannot be overloaded",
        );
        // A call through a type may come to any of its functions, which counts as recursion too.
        for ty in implemented {
            self.program.functions[ty].calls.push((id, span));
        }
        Ok(())
    }

    fn check_implementation(&mut self, function: &Function, ty: FunctionId) {
        let signature = |function: &Function| {
            let params = function.params.iter().map(|&id| &self.program.vars[id]);
            (
                function.result,
                params
                    .map(|var| (var.ty, var.qualifiers.storage))
                    .collect::<Vec<_>>(),
            )
        };
        let wanted = &self.program.functions[ty];
        if signature(function) != signature(wanted) {
            let message = format!(
                "this function lacks the signature of `{}`",
                self.name(wanted.name)
            );
            self.diagnostics.push(
                Code::Function
                    .error(function.span, message)
                    .note(wanted.span, "the subroutine type"),
            );
        }
    }

    fn subroutine_uniform(&mut self, qualifiers: &Qualifiers, base: Ty) -> Parsed<()> {
        let (name, span) = self.identifier()?;
        let ty = self.array_sizes(base)?;
        let is_subroutine = matches!(
            self.program.types.without_arrays(ty),
            Ty::Subroutine(_) | Ty::Error
        );
        self.forbid(
            Code::Function,
            !is_subroutine,
            span,
            "a `subroutine` variable needs a subroutine type",
        );
        self.forbid(
            Code::Function,
            qualifiers.storage != Storage::Uniform,
            span,
            "a `subroutine` variable must be a uniform",
        );
        self.forbid(
            Code::Function,
            self.program.types.has_unsized_array(ty),
            span,
            "this array needs a size",
        );
        self.check_flags(qualifiers, span, "this variable", |flag| {
            flag == Flag::Subroutine
        });
        self.check_layout(qualifiers, Places::SUBROUTINE_UNIFORM);
        if qualifiers.layout(Layout::Location).is_some() {
            self.require(
                &Gate::since(430, NEVER).or(&[ARB_explicit_uniform_location]),
                span,
                "a uniform's location",
            );
        }
        let id = self.layouts().add_global(Var::new(
            Some(name),
            ty,
            qualifiers.clone(),
            Role::Global,
            span,
        ));
        self.declare(name, Entity::Var(id), span);
        Ok(())
    }
}
