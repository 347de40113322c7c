//! Calls.

use glisten_base::{Code, Span, Symbol};
use glisten_ir::SmallVec;

use super::Checker;
use super::overloads::{Callee, Overloads};
use super::scope::Entity;
use crate::builtins;
use crate::index::Target;
use crate::tree::*;

impl Checker<'_> {
    /// `word` is the place of the name, and `span` that of the whole call.
    pub(super) fn call(&mut self, name: Symbol, word: Span, args: &[ExprId], span: Span) -> ExprId {
        let rows = builtins::overloads(self.name(name));
        match self.scopes.lookup(name) {
            Some(Entity::Functions) => {}
            Some(Entity::Var(var)) if self.program.vars[var].ty == Ty::Error => {
                return self.poison(span);
            }
            Some(Entity::Var(var)) if matches!(self.program.vars[var].ty, Ty::Subroutine(_)) => {
                self.program
                    .note(name, word, || Target::Entity(Entity::Var(var)));
                let callee = self.variable(var, span);
                return self.call_subroutine(callee, args, span);
            }
            Some(_) => {
                return self.fail(
                    Code::Undeclared,
                    span,
                    format!("`{}` is not a function", self.name(name)),
                );
            }
            None if rows.is_empty() => {
                self.undeclared(name, span);
                return self.poison(span);
            }
            None => {}
        }
        let args = &self.with_split_parts(args);
        if self.any_poisoned(args) {
            self.note_overloads(name, word);
            return self.poison(span);
        }
        let types: SmallVec<[Ty; 4]> = args.iter().map(|&arg| self.ty(arg)).collect();
        let home = self.stage();
        if self.sees_all_stages()
            && rows
                .iter()
                .any(|row| row.rule.is_some() || row.gate.is_staged())
        {
            self.borrow_stage(name, span, |this| {
                this.overloads(name, &rows, args, &types)
                    .resolve(span)
                    .is_ok()
            });
        }
        let call = match self.overloads(name, &rows, args, &types).resolve(span) {
            Ok(chosen) => {
                self.program.note(name, word, || match chosen.callee {
                    Callee::User(id) => Target::Function(id),
                    Callee::Builtin(_) => Target::BuiltIn(
                        chosen.result,
                        chosen.params.iter().map(|param| param.0).collect(),
                    ),
                });
                self.finish_call(&chosen, args, span)
            }
            Err(error) => {
                self.note_overloads(name, word);
                self.diagnostics.push(error);
                self.poison(span)
            }
        };
        self.program.dialect.stage = home;
        call
    }

    /// A call that is at fault may mean any function of its name.
    fn note_overloads(&mut self, name: Symbol, word: Span) {
        for &id in self.scopes.overloads(name) {
            self.program.note(name, word, || Target::Function(id));
        }
    }

    fn overloads<'a>(
        &'a mut self,
        name: Symbol,
        rows: &'a [&'static Builtin],
        args: &'a [ExprId],
        types: &'a [Ty],
    ) -> Overloads<'a> {
        Overloads {
            program: self.program,
            gates: &self.gates,
            name,
            declared: self.scopes.overloads(name),
            rows,
            args,
            types,
        }
    }

    /// A call through a subroutine uniform, whose type has the one signature.
    pub(super) fn call_subroutine(
        &mut self,
        callee: ExprId,
        args: &[ExprId],
        span: Span,
    ) -> ExprId {
        if self.any_poisoned(args) {
            return self.poison(span);
        }
        let Ty::Subroutine(id) = self.ty(callee) else {
            return self.poison(span);
        };
        let types: Vec<Ty> = args.iter().map(|&arg| self.ty(arg)).collect();
        let overloads = self.overloads(self.program.functions[id].name, &[], args, &types);
        let candidate = overloads.user_candidate(id);
        if overloads.ranks(&candidate, &types).is_some() {
            return self.finish_call(&candidate, args, span);
        }
        let wanted = overloads.signature(candidate.params.iter().map(|param| param.0));
        self.fail(
            Code::NoOverload,
            span,
            format!("these arguments do not match `{wanted}`"),
        )
    }
}
