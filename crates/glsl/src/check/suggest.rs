//! Offers the name that a misspelled one was meant to be.

use glisten_base::{Span, Symbol};

use super::Checker;
use crate::builtins::{self, Word};
use crate::preprocess::Punct;
use crate::spelling::{nearest, one_edit_from};
use crate::tree::Layout;
use crate::tree::Ty;

/// Past this many reports, searching costs more than its answers help.
const MOST_REPORTS: usize = 100;

impl Checker<'_> {
    /// Adds a note to the last report, which is about a name that is not declared.
    pub(super) fn suggest_name(&mut self, name: Symbol, span: Span) {
        if self.diagnostics.len() > MOST_REPORTS {
            return;
        }
        let names = &self.program.module.names;
        let dialect = &self.program.dialect;
        let declared = names
            .symbols()
            .filter(|&other| self.scopes.lookup(other).is_some())
            .map(|other| &names[other]);
        let variables = builtins::block_instances()
            .flat_map(|block| builtins::members(block.ty))
            .chain(builtins::all_variables())
            .filter(|row| dialect.allows(row.gate))
            .map(|row| row.name);
        let functions = builtins::all_functions().map(|row| row.name);
        let near = nearest(
            &names[name],
            declared.chain(variables.chain(functions).map(|name| -> &str { name })),
        );
        let is_operand = self.peek().is(Punct::Assign) || self.peek().is(Punct::Dot);
        let is_word = |word: &str| {
            builtins::classify(word).is_some_and(|(kind, gate)| {
                kind != Word::Reserved
                    && dialect.allows(gate)
                    && (!is_operand || matches!(kind, Word::Type(_)))
            })
        };
        self.offer(
            near.map(str::to_string)
                .or_else(|| one_edit_from(&names[name], is_word)),
            span,
        );
    }

    /// Adds a note to the last report, which is about an unknown layout qualifier.
    pub(super) fn suggest_layout(&mut self, name: Symbol, span: Span) {
        self.offer(
            one_edit_from(self.name(name), |word| Layout::from_name(word).is_some()),
            span,
        );
    }

    /// Adds a note to the last report, which is about a member that `ty` lacks.
    pub(super) fn suggest_member(&mut self, ty: Ty, name: Symbol, span: Span) {
        let fields = self
            .program
            .types
            .as_struct(ty)
            .into_iter()
            .flat_map(|definition| &definition.fields);
        let near = nearest(self.name(name), fields.map(|field| self.name(field.name)));
        self.offer(near.map(str::to_string), span);
    }

    fn offer(&mut self, near: Option<String>, span: Span) {
        if let Some(near) = near
            && let Some(report) = self.diagnostics.pop()
        {
            self.diagnostics.push(report.suggest(span, &near));
        }
    }
}
