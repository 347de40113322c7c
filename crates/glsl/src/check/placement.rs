//! The calls that every invocation must reach exactly once: a patch's barrier and the interlock's ends.

use glisten_base::Code;
use glisten_caps::{GlslExtension, Stage};
use glisten_ir::Op;

use super::Checker;
use crate::tree::*;

impl Checker<'_> {
    /// Checks the expressions from `first` on.
    pub(super) fn check_placement(&mut self, first: ExprId) {
        let is_patch = self.stage() == Stage::TessControl && !self.has_capabilities();
        if !is_patch
            && !self
                .gates
                .unit_extensions
                .contains(GlslExtension::ARB_fragment_shader_interlock)
        {
            return;
        }
        let mut reached = Vec::new();
        let entry = self
            .program
            .functions
            .values()
            .filter(|function| self.name(function.name) == self.options.entry_function());
        for body in entry.filter_map(|function| function.body.as_deref()) {
            always_run(body, &mut reached);
        }
        let mut expected = [
            Op::BeginInvocationInterlockEXT,
            Op::EndInvocationInterlockEXT,
        ]
        .into_iter()
        .peekable();
        for id in self.program.exprs.ids().filter(|&id| id >= first) {
            let Expr {
                kind: ExprKind::Builtin(row, _),
                span,
                ..
            } = *self.expr(id)
            else {
                continue;
            };
            let is_interlock = matches!(
                row.ops[0],
                Op::BeginInvocationInterlockEXT | Op::EndInvocationInterlockEXT
            );
            if (is_interlock || (is_patch && row.name == "barrier")) && !reached.contains(&id) {
                self.error(Code::ControlFlow,
                    span,
                    format!(
                        "`{}` must be called in `main`, outside all control flow and before any return",
                        row.name
                    ),
                );
            }
            if is_interlock && expected.next_if_eq(&row.ops[0]).is_none() {
                self.error(
                    Code::ControlFlow,
                    span,
                    "an interlock begins once, and then ends once",
                );
            }
        }
    }
}

/// Collects the expression statements that run unconditionally. Returns whether what follows does too.
fn always_run(statements: &[Stmt], out: &mut Vec<ExprId>) -> bool {
    statements.iter().all(|statement| match statement {
        Stmt::Expr(id) => {
            out.push(*id);
            true
        }
        Stmt::Block(inner) => always_run(inner, out),
        other => {
            let mut returns = false;
            other.for_each_return(&mut |_| returns = true);
            !returns
        }
    })
}
