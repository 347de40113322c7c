//! Lets a caller see the value of an expression, whose type GLSL gives it no way to spell.

use super::{Program, Stmt, Ty};

impl Program {
    /// Makes a linked program's entry function return the value of its last statement, if that has one.
    pub fn return_last_value(&mut self) {
        let Some(function) = self.entry.map(|entry| &mut self.functions[entry]) else {
            return;
        };
        if let Some(last) = function.body.as_mut().and_then(|body| body.last_mut())
            && let Stmt::Expr(id) = *last
            && !matches!(self.exprs[id].ty, Ty::Void | Ty::String)
        {
            function.result = self.exprs[id].ty;
            *last = Stmt::Return(Some(id), self.exprs[id].span);
        }
    }
}
