//! The [marks](glisten_ir::marks) of statements and variables, where those are asked for.

use glisten_base::{Span, Symbol};
use glisten_ir::marks::{GLOBAL_DEPTH, is_data};
use glisten_ir::{Inst, Node, Operand, Type, Value, ops, smallvec};

use super::{Checker, Form, Term};
use crate::syntax::{Name, Statement, StatementKind};

impl Checker<'_> {
    pub(super) fn mark_step(&mut self, span: Span) {
        if self.options.marks {
            self.b.mark_statement(span, self.frame.depth);
        }
    }

    pub(super) fn mark_scope(&mut self) {
        if self.options.marks {
            self.b.mark_scope(self.frame.depth);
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

    /// Keeps a static variable or constant for [`Self::mark_statics`]. A constant table is found by its memory.
    pub(super) fn note_static(&mut self, name: Name, term: &Term) {
        let variable = match term.form {
            Form::Value(constant @ Value::Const(_)) => constant,
            Form::Pointer(global @ Value::Global(_)) if term.is_writable => global,
            _ => return,
        };
        if self.options.marks && !self.types.holds_resource(term.ty) {
            let lowered = self.lower(term.ty);
            if is_data(&self.b.module.types, lowered) {
                self.statics.push((name, variable));
            }
        }
    }

    /// Comes last, since Slang gives a name its meaning when it is first used.
    pub(super) fn mark_statics(&mut self) {
        let module = &mut *self.b.module;
        for entry in &module.entry_points {
            let func = &mut module.functions[entry.function];
            for &(name, variable) in self.statics.iter().rev() {
                let operands = smallvec![variable.into(), Operand::Literal(GLOBAL_DEPTH)];
                let mark = func.insts.push(Inst {
                    name: Some(name.symbol),
                    ..Inst::new(ops::DECLARE, Type::VOID, operands, name.span)
                });
                let body = func.body();
                func.regions[body].nodes.insert(0, Node::Inst(mark));
            }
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
