//! Function prototypes and definitions.

use glisten_base::Diagnostic;

use super::scope::Entity;
use super::statement::Body;
use super::{Checker, Parsed};
use crate::builtins::Places;
use crate::preprocess::Punct;
use crate::tree::*;

impl Checker<'_> {
    pub(super) fn function(&mut self, qualifiers: Qualifiers, result: Ty) -> Parsed<()> {
        let (name, span) = self.identifier()?;
        self.expect(Punct::LeftParen)?;
        self.eat_lone_void();
        let mut params = Vec::new();
        self.separated(Punct::RightParen, |this| this.parameter().map(|param| params.push(param)))?;
        self.check_layout(&qualifiers, Places::NOWHERE);
        if qualifiers.storage != Storage::None || self.program.types.has_unsized_array(result) {
            self.error(span, "a function's result takes no storage qualifier, and needs all its array sizes");
        }
        if self.name(name) == "main" && (result != Ty::Void || !params.is_empty()) {
            self.error(span, "`main` takes no parameters and returns `void`");
        }
        let id = self.prototype(Function {
            name,
            span,
            result,
            qualifiers,
            params: params.clone(),
            body: None,
            calls: Vec::new(),
        });
        if !self.scopes.is_global() || !self.peek().is(Punct::LeftBrace) {
            return self.expect(Punct::Semicolon);
        }
        if self.program.functions[id].body.is_some() {
            let error = Diagnostic::error(span, format!("`{}` already has a body", self.name(name)));
            self.diagnostics.push(error.note(self.program.functions[id].span, "the earlier definition"));
        }
        let outer = std::mem::replace(&mut self.body, Body { result: Some(result), ..Body::default() });
        let statements = self.scoped(|this| {
            for &param in &params {
                if let Var { name: Some(name), span, .. } = this.program.vars[param] {
                    this.declare(name, Entity::Var(param), span);
                }
            }
            this.braced()
        });
        let body = std::mem::replace(&mut self.body, outer);
        if !matches!(result, Ty::Void | Ty::Error) && !body.returns && statements.is_ok() {
            self.error(span, format!("`{}` never returns a value", self.name(name)));
        }
        let function = &mut self.program.functions[id];
        (function.span, function.params, function.calls, function.body) =
            (span, params, body.calls, Some(statements?));
        Ok(())
    }

    fn parameter(&mut self) -> Parsed<VarId> {
        let start = self.peek().span;
        let mut qualifiers = self.qualifiers()?;
        let base = self.type_specifier()?;
        let name = self.optional_identifier();
        let span = name.map_or(start, |(_, span)| span);
        let ty = self.array_sizes(base)?;
        let ty = self.value_type(ty, span);
        self.check_layout(&qualifiers, Places::NOWHERE);
        match qualifiers.storage {
            Storage::None | Storage::In => qualifiers.storage = Storage::In,
            Storage::Out | Storage::InOut if !qualifiers.has(Flag::Const) => {}
            _ => self.error(span, "a parameter is `in`, `const in`, `out` or `inout`"),
        }
        if self.program.types.has_unsized_array(ty) {
            self.error(span, "a parameter needs all its array sizes");
        }
        Ok(self.program.vars.push(Var::new(
            name.map(|(name, _)| name),
            ty,
            qualifiers,
            Role::Parameter,
            span,
        )))
    }

    /// The function with this name and these parameter types, declared now if it is new.
    fn prototype(&mut self, new: Function) -> FunctionId {
        self.declare(new.name, Entity::Functions, new.span);
        let program = &*self.program;
        let types =
            |function: &Function| function.params.iter().map(|&id| program.vars[id].ty).collect::<Vec<_>>();
        let modes = |function: &Function| {
            function.params.iter().map(|&id| program.vars[id].qualifiers.storage).collect::<Vec<_>>()
        };
        let known = self.scopes.overloads[new.name]
            .iter()
            .copied()
            .find(|&id| types(&program.functions[id]) == types(&new));
        let Some(id) = known else {
            let (name, id) = (new.name, self.program.functions.push(new));
            self.scopes.overloads[name].push(id);
            return id;
        };
        let earlier = &program.functions[id];
        if earlier.result != new.result
            || earlier.qualifiers.precision != new.qualifiers.precision && program.dialect.version.is_es()
            || modes(earlier) != modes(&new)
        {
            let message = format!(
                "`{}` was declared with another result or other parameter qualifiers",
                self.name(new.name)
            );
            self.diagnostics
                .push(Diagnostic::error(new.span, message).note(earlier.span, "the earlier declaration"));
        }
        id
    }
}
