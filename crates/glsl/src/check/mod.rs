//! Parses and checks a unit in one pass.
//!
//! Files named for a part of the grammar read tokens; `access`, `call`, `construct`, `convert` and
//! `operators` take checked operands and make checked nodes. A fault in meaning is reported and
//! yields [`Ty::Error`]. A fault in syntax unwinds to the nearest statement or declaration.

mod access;
mod block;
mod call;
mod constant;
mod construct;
mod convert;
mod cursor;
mod declaration;
mod expression;
mod function;
mod literal;
mod operators;
mod qualifiers;
mod scope;
mod statement;
mod type_syntax;

pub(crate) use expression::precedence;
use glisten_base::{Diagnostic, SideTable, Span, Symbol};
pub(crate) use literal::parse_integer;

use crate::Session;
use crate::builtins::Word;
use crate::dialect::Gate;
use crate::preprocess::{Directive, Token, TokenKind, Unit};
use crate::tree::*;

pub(crate) fn check_unit(session: &mut Session, program: &mut Program, unit: Unit) {
    program.dialect.version = unit.version;
    program.dialect.extensions = Default::default();
    let mut checker = Checker {
        program,
        diagnostics: session.diagnostics,
        tokens: &unit.tokens,
        directives: &unit.directives,
        at: 0,
        words: SideTable::default(),
        scopes: scope::Scopes::default(),
        depth: 0,
        body: statement::Body::default(),
        block_defaults: Default::default(),
    };
    checker.apply_directives();
    while checker.peek().kind != TokenKind::End {
        let start = checker.at;
        if checker.external_declaration().is_err() {
            checker.recover(start);
        }
    }
    checker.program.initializer_calls.append(&mut checker.body.calls);
}

/// A syntax error, already reported.
struct Abort;

type Parsed<T> = Result<T, Abort>;

struct Checker<'a> {
    program: &'a mut Program,
    diagnostics: &'a mut Vec<Diagnostic>,
    tokens: &'a [Token],
    directives: &'a [Directive],
    /// The current token, which is never a directive.
    at: usize,
    /// Each word's row in the keyword table, once it has been looked up.
    words: SideTable<Symbol, Option<(Word, &'static Gate)>>,
    scopes: scope::Scopes,
    depth: u32,
    body: statement::Body,
    /// From `layout(...) uniform;` and `layout(...) buffer;`.
    block_defaults: [Vec<LayoutItem>; 2],
}

impl Checker<'_> {
    fn error(&mut self, span: Span, message: impl Into<String>) {
        self.diagnostics.push(Diagnostic::error(span, message));
    }

    fn warn(&mut self, span: Span, message: impl Into<String>) {
        self.diagnostics.push(Diagnostic::warning(span, message));
    }

    /// Reports that `what` is not legal here, unless its gate is open.
    fn require(&mut self, gate: &Gate, span: Span, what: impl std::fmt::Display) -> bool {
        let dialect = &self.program.dialect;
        let allowed = dialect.allows(gate);
        if !allowed {
            self.diagnostics.push(Diagnostic::error(span, format!("{what} {}", dialect.obstacle(gate))));
        }
        allowed
    }

    fn name(&self, symbol: Symbol) -> &str {
        self.program.name(symbol)
    }

    fn spell(&self, ty: Ty) -> String {
        self.program.spell(ty)
    }

    fn expr(&self, id: ExprId) -> &Expr {
        &self.program.exprs[id]
    }

    fn ty(&self, id: ExprId) -> Ty {
        self.expr(id).ty
    }

    fn add(&mut self, kind: ExprKind, ty: Ty, span: Span) -> ExprId {
        self.program.exprs.push(Expr { kind, ty, span })
    }

    /// An expression that stands for one whose fault has been reported.
    fn poison(&mut self, span: Span) -> ExprId {
        self.add(ExprKind::Error, Ty::Error, span)
    }

    fn fail(&mut self, span: Span, message: impl Into<String>) -> ExprId {
        self.error(span, message);
        self.poison(span)
    }

    fn any_poisoned(&self, exprs: &[ExprId]) -> bool {
        exprs.iter().any(|&id| self.ty(id) == Ty::Error)
    }
}
