//! Appendix A of ESSL 1.00: the loops and indices that every implementation accepts. The resource
//! limits say how far this one goes beyond them.

use glisten_base::{Code, Id};
use glisten_caps::Stage;
use glisten_ir::{Op, Scalar};

use super::Checker;
use crate::builtins::Keyword;
use crate::limits::Limit;
use crate::tree::*;

impl Checker<'_> {
    #[inline]
    fn is_essl_100(&self) -> bool {
        self.program.dialect.version.number == 100
    }

    fn lacks(&self, limit: Limit) -> bool {
        self.options.resource_limits[limit] == 0
    }

    /// Checks a loop's header, and returns the variable that counts it.
    pub(super) fn check_minimal_loop(
        &mut self,
        keyword: Keyword,
        repeat: &Loop,
        start: Option<&Stmt>,
    ) -> Option<VarId> {
        if !self.is_essl_100() {
            return None;
        }
        if keyword != Keyword::For {
            let limit = if repeat.tests_last {
                Limit::doWhileLoops
            } else {
                Limit::whileLoops
            };
            self.forbid(
                Code::ControlFlow,
                self.lacks(limit),
                repeat.span,
                "the resource limits allow only `for` loops",
            );
            return None;
        }
        let index = match start {
            Some(&Stmt::Declare(id))
                if self.program.vars[id]
                    .initializer
                    .is_some_and(|value| self.known(value).is_some()) =>
            {
                Some(id)
            }
            _ => None,
        };
        let index = index.filter(|&id| {
            self.program.vars[id]
                .ty
                .shape()
                .is_some_and(|shape| shape.scalar != Scalar::Bool)
        });
        let counts = |left: ExprId, right: ExprId| {
            matches!(self.expr(left).kind, ExprKind::Var(id) if Some(id) == index)
                && self.known(right).is_some()
        };
        let tests = repeat
            .condition
            .is_some_and(|condition| match self.expr(condition).kind {
                ExprKind::Binary(_, left, right) | ExprKind::Equal { left, right, .. } => {
                    counts(left, right)
                }
                _ => false,
            });
        let steps = repeat.step.is_some_and(|step| {
            matches!(self.expr(step).kind, ExprKind::Assign { target, op: Some(Op::IAdd | Op::ISub | Op::FAdd | Op::FSub), value, .. } if counts(target, value))
        });
        let message = "the resource limits need a loop that declares an index, compares it with a constant and steps it by a constant";
        self.forbid(
            Code::ControlFlow,
            !(tests && steps) && self.lacks(Limit::nonInductiveForLoops),
            repeat.span,
            message,
        );
        index
    }

    /// Reports the writes to a loop's index among the expressions from `first` on.
    pub(super) fn check_index_is_kept(&mut self, index: VarId, first: ExprId) {
        if !self.lacks(Limit::nonInductiveForLoops) {
            return;
        }
        for id in (first.index()..self.program.exprs.len()).map(ExprId::new) {
            let is_index = |target| self.program.root(target) == Some(index);
            let writes = match self.expr(id).kind {
                ExprKind::Assign { target, .. } => is_index(target),
                ExprKind::Call(function, args) => std::iter::zip(
                    &self.program.functions[function].params,
                    self.program.list(args),
                )
                .any(|(&param, &arg)| {
                    self.program.vars[param].qualifiers.storage != Storage::In && is_index(arg)
                }),
                _ => false,
            };
            self.forbid(
                Code::NotAssignable,
                writes,
                self.expr(id).span,
                "the resource limits forbid changing a loop's index in its body",
            );
        }
    }

    #[inline]
    pub(super) fn check_minimal_index(&mut self, base: ExprId, index: ExprId) {
        if !self.is_essl_100() {
            return;
        }
        let root = self
            .program
            .root(base)
            .map(|id| &self.program.vars[id])
            .filter(|var| var.role != Role::Parameter);
        let in_vertex = self.stage() == Stage::Vertex;
        let limit = match root.map_or(Storage::None, |var| var.qualifiers.storage) {
            _ if self.program.types.has_opaque(self.ty(base)) => Limit::generalSamplerIndexing,
            _ if self.constant(base).is_some() => Limit::generalConstantMatrixVectorIndexing,
            Storage::Uniform if in_vertex => return,
            Storage::Uniform => Limit::generalUniformIndexing,
            Storage::In if in_vertex => Limit::generalAttributeMatrixVectorIndexing,
            Storage::In | Storage::Out => Limit::generalVaryingIndexing,
            _ => Limit::generalVariableIndexing,
        };
        if self.lacks(limit) && !self.is_made_of_indices(index) {
            self.error(
                Code::Index,
                self.expr(index).span,
                "the resource limits need an index made of constants and loop indices",
            );
        }
    }

    fn is_made_of_indices(&self, id: ExprId) -> bool {
        match self.expr(id).kind {
            ExprKind::Var(var) => self.body.loop_indices.contains(&var),
            ExprKind::Call(..) => false,
            _ => self
                .program
                .operands(id)
                .into_iter()
                .all(|operand| self.is_made_of_indices(operand)),
        }
    }
}
