//! The [marks](glisten_ir::marks) of statements and variables, where those are asked for.

use glisten_base::{Span, Symbol};

use super::{Checker, Form, Term};
use crate::syntax::{Statement, StatementKind};

impl Checker<'_> {
    pub(super) fn mark_step(&mut self, span: Span) {
        if self.options.marks {
            self.b.mark_statement(span, self.frame.depth);
        }
    }

    /// A block, a branch or a loop has steps only within it.
    pub(super) fn mark_statement(&mut self, statement: &Statement) {
        use StatementKind::*;
        if !matches!(statement.kind, Block(_) | If(_) | Loop(_) | Switch(..)) {
            self.mark_step(statement.span);
        }
    }

    /// A variable that holds a resource must not stay in memory, or the resource could not be resolved.
    pub(super) fn mark_variable(&mut self, name: Symbol, term: &Term) {
        if self.options.marks
            && self.scopes.0[self.at.scope].is_block
            && !self.types.holds_resource(term.ty)
            && let Form::Pointer(variable) | Form::Value(variable) = term.form
        {
            let type_name = self.spell(term.ty);
            let type_name = self.b.module.names.intern(&type_name);
            self.b
                .mark_variable(name, variable, self.frame.depth, Some(type_name));
        }
    }

    pub(super) fn mark_this(&mut self) {
        if self.options.marks
            && let Some(this) = self.frame.this.clone()
        {
            let name = self.b.module.names.intern("this");
            self.mark_variable(name, &this);
        }
    }
}
