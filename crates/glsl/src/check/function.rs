//! Function prototypes and definitions.

use glisten_base::{Code, Span};

use super::attributes::Attributes;
use super::scope::Entity;
use super::statement::Body;
use super::{Checker, Parsed};
use crate::builtins;
use crate::dialect::{Gate, NEVER};
use crate::index::Target;
use crate::preprocess::Punct;
use crate::tree::*;

impl Checker<'_> {
    /// From a function's name to the end of its parameters.
    pub(super) fn function_header(
        &mut self,
        qualifiers: Qualifiers,
        result: Ty,
    ) -> Parsed<Function> {
        let (name, span) = self.identifier()?;
        self.expect(Punct::LeftParen)?;
        self.eat_lone_void();
        let mut params = Vec::new();
        self.in_parameters = true;
        let parsed = self.separated(Punct::RightParen, |this| {
            this.parameter()
                .map(|id| this.add_parameter(id, &mut params))
        });
        self.in_parameters = false;
        parsed?;
        self.check_result(&qualifiers, result, span);
        if self.name(name) == self.options.entry_function()
            && (result != Ty::Void || !params.is_empty())
        {
            self.error(
                Code::Function,
                span,
                format!(
                    "`{}` takes no parameters and returns `void`",
                    self.name(name)
                ),
            );
        }
        let calls = Vec::new();
        let uses = Vec::new();
        let control = glisten_grammar::FunctionControl::None;
        Ok(Function {
            name,
            span,
            result,
            qualifiers,
            params,
            body: None,
            calls,
            uses,
            control,
        })
    }

    /// What follows the header: a body or a `;`.
    pub(super) fn function(
        &mut self,
        mut attributes: Attributes,
        header: Function,
    ) -> Parsed<FunctionId> {
        self.attributes(&mut attributes)?;
        let Function {
            name, span, result, ..
        } = &header;
        let params = header.params.clone();
        let name = *name;
        let span = *span;
        let result = *result;
        let has_body = self.peek().is(Punct::LeftBrace);
        if has_body && !self.scopes.is_global() {
            self.error(
                Code::Function,
                span,
                "a function cannot be defined inside another: is a `}` missing before it?",
            );
            self.lacks_brace = true;
            return Err(super::Abort);
        }
        let id = self.prototype(header, has_body);
        let id = self.apply_marks(id, span, has_body);
        self.program.note(name, span, || Target::Header(id));
        self.apply_to_function(&attributes, id);
        if !has_body {
            return self.expect(Punct::Semicolon).map(|()| id);
        }
        if self.program.functions[id].body.is_some() {
            let error =
                Code::Redeclared.error(span, format!("`{}` already has a body", self.name(name)));
            self.diagnostics
                .push(error.note(self.program.functions[id].span, "the earlier definition"));
        }
        let outer = std::mem::replace(
            &mut self.body,
            Body {
                result: Some(result),
                ..Body::default()
            },
        );
        let statements = self.scoped(|this| {
            for &param in &params {
                if let Var {
                    name: Some(name),
                    span,
                    ..
                } = this.program.vars[param]
                {
                    this.declare(name, Entity::Var(param), span);
                }
            }
            // ESSL 1.00 alone lets a local hide a parameter.
            if this.allows(&Gate::since(110, 300)) && !this.program.dialect.is_lenient() {
                this.braced()
            } else {
                this.scoped(Self::braced)
            }
        });
        let body = std::mem::replace(&mut self.body, outer);
        if !matches!(result, Ty::Void | Ty::Error)
            && !body.returns
            && statements.is_ok()
            && !self.lacks_brace
        {
            self.error(
                Code::Function,
                span,
                format!("`{}` never returns a value", self.name(name)),
            );
        }
        let extent = self.since(span);
        if let Some(index) = &mut self.program.index {
            index.bodies.push((id, extent));
        }
        let function = &mut self.program.functions[id];
        function.span = span;
        function.params = params;
        function.calls = body.calls;
        function.uses = body.uses;
        function.body = Some(statements?);
        Ok(id)
    }

    fn check_result(&mut self, qualifiers: &Qualifiers, result: Ty, span: Span) {
        let is_bindless = self.allows(&crate::gates::BINDLESS);
        self.check_layout(
            qualifiers,
            Places::SUBROUTINE.or(if is_bindless {
                Places::IMAGE
            } else {
                Places::NOWHERE
            }),
        );
        self.check_flags(qualifiers, span, "a function's result", |flag| {
            matches!(flag, Flag::Precise | Flag::NonUniform | Flag::Subroutine) || flag.is_memory()
        });
        self.forbid(
            Code::Function,
            qualifiers.storage != Storage::None,
            span,
            "a function's result takes no storage qualifier",
        );
        self.forbid(
            Code::Function,
            self.program.types.has_unsized_array(result),
            span,
            "a function's result needs all its array sizes",
        );
        if self.program.types.has_opaque(result)
            && !is_bindless
            && qualifiers.spirv().instruction.is_none()
        {
            self.error(
                Code::Function,
                span,
                "a function cannot return an opaque type",
            );
        }
        if result.shape().is_none()
            && self
                .program
                .types
                .contains(result, &|ty| matches!(ty, Ty::Array(_)))
        {
            self.require(
                &Gate::since(120, 300),
                span,
                "an array in a function's result",
            );
        }
    }

    fn parameter(&mut self) -> Parsed<VarId> {
        let start = self.peek().span;
        let mut qualifiers = self.qualifiers()?;
        let base = self.declared_type()?;
        self.resolve_precision(&mut qualifiers, base, start);
        let name = self.optional_identifier();
        let span = name.map_or(start, |(_, span)| span);
        let ty = self.array_sizes(base)?;
        let ty = self.value_type(ty, span);
        self.require_computable(ty, span);
        self.forbid_buffer_type(ty, span);
        let has_opaque = self.program.types.has_opaque(ty);
        if !self.takes_memory_qualifiers(ty) && qualifiers.flags().any(Flag::is_memory) {
            self.pedantic(Code::Function, span, "this type takes no memory qualifier");
        }
        self.check_layout(
            &qualifiers,
            if has_opaque {
                Places::IMAGE
            } else {
                Places::NOWHERE
            },
        );
        self.check_flags(&qualifiers, span, "this parameter", |flag| {
            (!flag.is_varying() && flag != Flag::Subroutine) || flag == Flag::Precise
        });
        match qualifiers.storage {
            Storage::None | Storage::In | Storage::TileImage => qualifiers.storage = Storage::In,
            Storage::Out | Storage::InOut if !qualifiers.has(Flag::Const) => {
                let is_resource = |ty| matches!(ty, Ty::Opaque(opaque) if !opaque.is_local());
                let is_fixed = self.program.types.contains(ty, &is_resource)
                    && !self.allows(&crate::gates::BINDLESS);
                self.forbid(
                    Code::Function,
                    is_fixed,
                    span,
                    "an opaque parameter cannot be `out` or `inout`",
                );
            }
            _ => self.error(
                Code::Function,
                span,
                "a parameter is `in`, `const in`, `out` or `inout`",
            ),
        }
        self.forbid(
            Code::Function,
            self.program.types.has_unsized_array(ty),
            span,
            "a parameter needs all its array sizes",
        );
        Ok(self.program.vars.push(Var::new(
            name.map(|(name, _)| name),
            ty,
            qualifiers,
            Role::Parameter,
            span,
        )))
    }

    /// The function with this name and these parameter types, declared now if it is new.
    fn prototype(&mut self, new: Function, has_body: bool) -> FunctionId {
        const LOCAL: Gate = Gate::since(110, NEVER).until(120, NEVER).strictly();
        if !self.scopes.is_global() && !self.allows(&LOCAL) {
            self.pedantic(
                Code::Function,
                new.span,
                "a function must be declared outside all functions",
            );
        }
        if self.is_es()
            && self.allows(&Gate::since(NEVER, 300))
            && builtins::overloads(self.name(new.name))
                .iter()
                .any(|row| self.allows(row.gate))
        {
            self.error(
                Code::Function,
                new.span,
                format!(
                    "the built-in function `{}` cannot be overloaded",
                    self.name(new.name)
                ),
            );
        }
        self.declare(new.name, Entity::Functions, new.span);
        let program = &*self.program;
        let pairs = |other: &Function| {
            std::iter::zip(other.params.clone(), &new.params)
                .map(|(a, &b)| (&program.vars[a], &program.vars[b]))
        };
        let is_same = |other: &Function| {
            other.params.len() == new.params.len() && pairs(other).all(|(a, b)| a.ty == b.ty)
        };
        let known = self
            .scopes
            .overloads(new.name)
            .iter()
            .copied()
            .find(|&id| is_same(&program.functions[id]));
        let Some(id) = known else {
            let name = new.name;
            let id = self.program.functions.push(new);
            self.scopes.add_overload(name, id);
            return id;
        };
        let earlier = &program.functions[id];
        let differ = |a: &Qualifiers, b: &Qualifiers| {
            a.storage != b.storage
                || a.has(Flag::Const) != b.has(Flag::Const)
                || (self.is_es() && a.precision != b.precision)
        };
        let problem = if earlier.result != new.result {
            "was declared with another result"
        } else if pairs(earlier).any(|(a, b)| differ(&a.qualifiers, &b.qualifiers)) {
            "was declared with other parameter qualifiers"
        } else if !has_body && earlier.body.is_none() && !self.allows(&Gate::since(110, 300)) {
            "can have only one prototype in ESSL 1.00"
        } else {
            if differ(&earlier.qualifiers, &new.qualifiers) {
                self.pedantic(
                    Code::Function,
                    new.span,
                    "this function was declared with a result of another precision",
                );
            }
            return id;
        };
        let error = Code::Function.error(new.span, format!("`{}` {problem}", self.name(new.name)));
        self.diagnostics
            .push(error.note(earlier.span, "the earlier declaration"));
        id
    }
}
