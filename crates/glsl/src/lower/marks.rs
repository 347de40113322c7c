//! The [marks](glisten_ir::marks) of statements and variables, where those are asked for.

use glisten_base::Span;
use glisten_ir::marks::GLOBAL_DEPTH;

use super::{Binding, Lowering};
use crate::tree::*;

impl Lowering<'_, '_> {
    pub(super) fn mark_statement(&mut self, span: Span) {
        if self.shared.options.marks {
            self.b.mark_statement(span, self.depth);
        }
    }

    /// For an expression that is a step of its own.
    pub(super) fn mark_expression(&mut self, id: ExprId) {
        self.mark_statement(self.program.exprs[id].span);
    }

    pub(super) fn mark_variable(&mut self, id: VarId) {
        if self.shared.options.marks {
            self.mark_variable_at(id, self.depth);
        }
    }

    /// The other globals have memory, by which they are found.
    pub(super) fn mark_global_constants(&mut self) {
        if self.shared.options.marks {
            for &id in &self.program.globals {
                let var = &self.program.vars[id];
                if var.constant.is_some() && var.used {
                    self.mark_variable_at(id, GLOBAL_DEPTH);
                }
            }
        }
    }

    fn mark_variable_at(&mut self, id: VarId, depth: u32) {
        let var = &self.program.vars[id];
        let variable = match (var.constant, self.shared.bindings[id]) {
            (Some(constant), _) => constant.into(),
            (None, Some(Binding::Pointer(value) | Binding::Value(value))) => value,
            (None, None) => return,
        };
        if let Some(name) = var.name {
            self.b.mark_variable(name, variable, depth, None);
        }
    }
}
