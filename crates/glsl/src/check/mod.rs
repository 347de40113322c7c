//! Parses and checks a unit in one pass.
//!
//! Files named for a part of the grammar read tokens; `access`, `call`, `construct`, `convert` and
//! `operators` take checked operands and make checked nodes. What has rules of its own is a type that
//! the checker owns or makes: `Scopes`, `Gates`, `Overloads` and `Layouts`. A fault in meaning is reported
//! and yields [`Ty::Error`]. A fault in syntax unwinds to the nearest statement or declaration.

mod access;
mod any_stage;
mod arguments;
mod attributes;
mod block;
mod call;
mod capabilities;
mod constant;
mod construct;
mod construct_special;
mod convert;
mod cursor;
mod declaration;
mod expression;
mod function;
mod gates;
mod generic_syntax;
mod heap;
mod intrinsics;
mod layouts;
mod literal;
mod members;
mod minimal;
mod operators;
mod overloads;
mod placement;
mod pragma;
mod precision;
mod predeclared;
mod qualifiers;
mod redeclared;
mod references;
mod relaxed;
mod scope;
mod split_structs;
mod statement;
mod subroutine;
mod suggest;
mod type_syntax;
mod uniform;
mod unrounded;
mod usage;
mod variable;
mod varying;

use glisten_base::{Code, Diagnostic, Severity, SideTable, Span, Symbol};
use glisten_caps::Stage;

pub(crate) use gates::enabling_line;
pub(crate) use scope::Entity;

use crate::builtins::Word;
use crate::dialect::Gate;
use crate::preprocess::{Directive, Token, TokenKind, Unit};
use crate::tree::*;
use crate::{Options, Session};

pub(crate) fn check_unit(session: &mut Session, program: &mut Program, unit: Unit) {
    program.dialect.start_unit(unit.version);
    let gates = gates::Gates::new(&unit, program.dialect, session.sources);
    if let Some(record) = &mut program.index {
        record.after_version = record.after_version.or(gates.line_after_version());
    }
    // Room for the names that checking adds, such as the members of built-in blocks.
    let symbols = program.module.names.symbols().len() + 16;
    program.make_room_for(unit.tokens.len());
    let mut checker = Checker {
        options: session.options,
        gates,
        program,
        diagnostics: session.diagnostics,
        sources: session.sources,
        marks: Default::default(),
        tokens: &unit.tokens,
        directives: &unit.directives,
        at: 0,
        words: SideTable::with_length(None, symbols),
        literals: SideTable::with_length(None, symbols),
        has_unreadable: false,
        has_faulty_layout: false,
        lacks_brace: false,
        scopes: scope::Scopes::for_symbols(symbols),
        depth: 0,
        body: statement::Body::default(),
        in_parameters: false,
        in_members: false,
        layouts: Default::default(),
        block_names: Vec::new(),
        built_in_blocks: Vec::new(),
        implemented: Vec::new(),
        splits: Default::default(),
        unrounded: Default::default(),
    };
    let first = checker.program.exprs.next_id();
    checker.apply_directives();
    while checker.peek().kind != TokenKind::End {
        let start = checker.at;
        if checker.external_declaration().is_err() {
            checker.marks = Default::default();
            checker.recover(start);
        }
        checker.forbid_marks();
    }
    checker.check_placement(first);
    let end = checker.peek().span;
    checker.layouts().check_derivative_groups(end);
    checker.declare_micromap_mode();
    checker
        .program
        .initializer_calls
        .append(&mut checker.body.calls);
    checker
        .program
        .initializer_uses
        .append(&mut checker.body.uses);
}

/// A syntax error, already reported.
struct Abort;

type Parsed<T> = Result<T, Abort>;

struct Checker<'a> {
    options: &'a Options,
    gates: gates::Gates<'a>,
    program: &'a mut Program,
    diagnostics: &'a mut Vec<Diagnostic>,
    sources: &'a glisten_base::Sources,
    marks: capabilities::Marks,
    tokens: &'a [Token],
    directives: &'a [Directive],
    /// The current token, which is never a directive.
    at: usize,
    /// The meaning of each word, and the value of each number, that has been found legal. Only
    /// disabling an extension can change that.
    words: SideTable<Symbol, Option<Word>>,
    literals: SideTable<Symbol, Option<literal::Literal>>,
    /// Some declaration has a qualifier that forbids reading.
    has_unreadable: bool,
    /// An id of this declaration's layout was dropped, so none is reported as missing.
    has_faulty_layout: bool,
    /// A function was defined inside another, which is now being left as if it had been closed.
    lacks_brace: bool,
    scopes: scope::Scopes,
    depth: u32,
    body: statement::Body,
    in_parameters: bool,
    in_members: bool,
    layouts: layouts::Layouts,
    block_names: Vec<(Symbol, Storage)>,
    /// The `gl_*` blocks that the unit has mentioned.
    built_in_blocks: Vec<VarId>,
    /// The types that the last `subroutine(...)` listed.
    implemented: Vec<FunctionId>,
    splits: split_structs::Splits,
    unrounded: unrounded::Unrounded,
}

impl Checker<'_> {
    #[cold]
    fn error(&mut self, code: Code, span: Span, message: impl Into<String>) {
        self.diagnostics.push(code.error(span, message));
    }

    fn warn(&mut self, code: Code, span: Span, message: impl Into<String>) {
        self.diagnostics.push(code.warning(span, message));
    }

    #[inline]
    fn forbid(&mut self, code: Code, condition: bool, span: Span, message: impl std::fmt::Display) {
        if condition {
            self.report(code, span, &message);
        }
    }

    #[cold]
    fn report(&mut self, code: Code, span: Span, message: &dyn std::fmt::Display) {
        self.error(code, span, message.to_string());
    }

    /// An error that is only a warning under relaxed errors.
    fn forgivable(&mut self, code: Code, span: Span, message: impl Into<String>) {
        if self.options.relaxed_errors {
            self.warn(code, span, message)
        } else {
            self.error(code, span, message)
        }
    }

    /// A rule of the specification that shaders built with glslang may break. It is an error when a
    /// shader is only checked, and a warning when SPIR-V is made.
    fn pedantic(&mut self, code: Code, span: Span, message: impl Into<String>) {
        self.diagnostics
            .push(code.diagnostic(self.pedantry(), span, message));
    }

    fn pedantry(&self) -> Severity {
        if self.program.dialect.client.is_some() || self.options.relaxed_errors {
            Severity::Warning
        } else {
            Severity::Error
        }
    }

    fn layouts(&mut self) -> layouts::LayoutChecker<'_> {
        layouts::LayoutChecker {
            pedantry: self.pedantry(),
            unit: &mut self.layouts,
            program: self.program,
            limits: &self.options.resource_limits,
            diagnostics: self.diagnostics,
        }
    }

    fn allows(&self, gate: &Gate) -> bool {
        self.program.dialect.allows(gate)
    }

    fn stage(&self) -> Stage {
        self.program.dialect.stage
    }

    fn is_es(&self) -> bool {
        self.program.dialect.version.is_es()
    }

    /// Reports that `what` is not legal here, unless its gate is open.
    #[inline]
    fn require(&mut self, gate: &Gate, span: Span, what: impl std::fmt::Display) -> bool {
        (self.allows(gate) && self.program.dialect.warned.is_empty())
            || self.explain_gate(gate, span, &what)
    }

    #[cold]
    fn explain_gate(&mut self, gate: &Gate, span: Span, what: &dyn std::fmt::Display) -> bool {
        let dialect = &self.program.dialect;
        let allowed = dialect.allows(gate);
        if allowed {
            self.diagnostics
                .extend(self.gates.warning(dialect, gate, span, what));
        } else {
            self.diagnostics
                .push(self.gates.refusal(dialect, gate, span, what));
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

    #[inline]
    fn add(&mut self, kind: ExprKind, ty: Ty, span: Span) -> ExprId {
        self.program.exprs.push(Expr { kind, ty, span })
    }

    /// An expression that stands for one whose fault has been reported.
    fn poison(&mut self, span: Span) -> ExprId {
        self.add(ExprKind::Error, Ty::Error, span)
    }

    #[cold]
    fn fail(&mut self, code: Code, span: Span, message: impl Into<String>) -> ExprId {
        self.error(code, span, message);
        self.poison(span)
    }

    fn any_poisoned(&self, exprs: &[ExprId]) -> bool {
        exprs.iter().any(|&id| self.ty(id) == Ty::Error)
    }
}
