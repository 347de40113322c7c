//! Statements.

use glisten_base::{Code, HashSet, Span};
use glisten_caps::Stages;
use glisten_ir::{Case, Op};

use super::attributes::Attributes;

use super::{Checker, Parsed};
use crate::builtins::{CapabilityWord, Keyword, Word};
use crate::dialect::Gate;
use crate::preprocess::{Punct, TokenKind};
use crate::tree::*;

/// What is known of the function being checked.
#[derive(Default)]
pub(super) struct Body {
    pub result: Option<Ty>,
    pub returns: bool,
    pub calls: Vec<(FunctionId, Span)>,
    pub uses: Vec<VarId>,
    /// In ESSL 1.00, the variables that count the enclosing loops.
    pub loop_indices: Vec<VarId>,
    /// Those of the statements that are still being read.
    pub limits: Vec<StageLimit>,
    pub in_loop: bool,
    pub in_switch: bool,
    /// No scope lies between here and a switch's cases.
    pub directly_in_switch: bool,
}

impl Checker<'_> {
    /// `{ ... }`, in the current scope.
    pub(super) fn braced(&mut self) -> Parsed<Vec<Stmt>> {
        self.expect(Punct::LeftBrace)?;
        let mut statements = Vec::new();
        while !self.peek().is(Punct::RightBrace) && self.peek().kind != TokenKind::End {
            self.statement_or_recover(&mut statements);
            if self.lacks_brace {
                return Ok(statements);
            }
        }
        self.expect(Punct::RightBrace)?;
        Ok(statements)
    }

    pub(super) fn statement_or_recover(&mut self, out: &mut Vec<Stmt>) {
        let start = self.at;
        if self.nested(|this| this.statement(out)).is_err() {
            if self.lacks_brace {
                self.at = start
            } else {
                self.recover(start)
            }
        }
    }

    pub(super) fn inner_scope<T>(&mut self, rule: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::take(&mut self.body.directly_in_switch);
        let start = self.peek().span;
        let result = self.scoped(rule);
        let scope = self.since(start);
        self.program.scopes.push(scope);
        self.body.directly_in_switch = outer;
        result
    }

    /// The statement that another one controls. Its braces open no further scope.
    fn controlled(&mut self) -> Parsed<Vec<Stmt>> {
        if self.peek().is(Punct::LeftBrace) {
            return self.braced();
        }
        let mut statements = Vec::new();
        self.nested(|this| this.statement(&mut statements))?;
        Ok(statements)
    }

    /// A statement, after the limits that its own expressions put on the stage.
    fn statement(&mut self, out: &mut Vec<Stmt>) -> Parsed<()> {
        let start = out.len();
        let known = self.body.limits.len();
        let parsed = self.bare_statement(out);
        if self.body.limits.len() > known {
            out.splice(
                start..start,
                self.body
                    .limits
                    .drain(known..)
                    .map(|limit| Stmt::Limit(limit.into())),
            );
        }
        parsed
    }

    fn bare_statement(&mut self, out: &mut Vec<Stmt>) -> Parsed<()> {
        let mut attributes = Attributes::default();
        self.attributes(&mut attributes)?;
        self.forbid_marks();
        let span = self.peek().span;
        let statement = match self.word() {
            Some(Word::Keyword(Keyword::If)) => self.branches(attributes.selection())?,
            Some(Word::Keyword(Keyword::Capability(
                word @ (CapabilityWord::TargetSwitch | CapabilityWord::StageSwitch),
            ))) => self.capability_switch(word)?,
            Some(Word::Keyword(Keyword::Switch)) => {
                self.inner_scope(|this| this.switch(attributes.selection()))?
            }
            Some(Word::Keyword(keyword @ (Keyword::For | Keyword::While | Keyword::Do))) => {
                let control = attributes.repeat();
                let mut scope = Vec::new();
                self.inner_scope(|this| this.repeat(keyword, control, &mut scope))?;
                Stmt::Block(scope)
            }
            Some(Word::Keyword(
                keyword @ (Keyword::Break
                | Keyword::Continue
                | Keyword::Return
                | Keyword::Discard
                | Keyword::Demote
                | Keyword::Terminate(_)),
            )) => {
                self.advance();
                let jump = self.jump(keyword, span)?;
                self.expect(Punct::Semicolon)?;
                jump
            }
            _ if self.peek().is(Punct::LeftBrace) => Stmt::Block(self.inner_scope(Self::braced)?),
            _ => return self.simple_statement(out),
        };
        out.push(statement);
        Ok(())
    }

    fn simple_statement(&mut self, out: &mut Vec<Stmt>) -> Parsed<()> {
        if self.at_declaration() {
            return self.declaration(Attributes::default(), out);
        }
        if !self.peek().is(Punct::Semicolon) {
            out.push(Stmt::Expr(self.expression()?));
        }
        self.expect(Punct::Semicolon)
    }

    fn parenthesized_condition(&mut self) -> Parsed<ExprId> {
        self.expect(Punct::LeftParen)?;
        let condition = self.expression()?;
        self.expect(Punct::RightParen)?;
        Ok(self.hand_over(condition, Ty::BOOL))
    }

    fn branches(&mut self, mut control: Control) -> Parsed<Stmt> {
        let mut branches = Vec::new();
        let mut is_decided = false;
        while self.eat_keyword(Keyword::If) {
            let condition = self.parenthesized_condition()?;
            let known = self.known(condition).map(|number| number.bits != 0);
            let body = self.arm(is_decided || known == Some(false))?;
            is_decided |= known == Some(true);
            branches.push(Branch {
                condition,
                body,
                control: std::mem::take(&mut control),
            });
            if !self.eat_keyword(Keyword::Else) {
                return Ok(Stmt::If {
                    branches,
                    otherwise: Vec::new(),
                });
            }
        }
        Ok(Stmt::If {
            branches,
            otherwise: self.arm(is_decided)?,
        })
    }

    /// An arm of an `if`. What one that is never taken mentions is not in use.
    fn arm(&mut self, is_dead: bool) -> Parsed<Vec<Stmt>> {
        let mark = self.body.uses.len();
        let body = self.inner_scope(Self::controlled);
        if is_dead {
            self.body.uses.truncate(mark);
        }
        body
    }

    fn repeat(&mut self, keyword: Keyword, control: Control, out: &mut Vec<Stmt>) -> Parsed<()> {
        let mut repeat = Loop {
            tests_last: keyword == Keyword::Do,
            control,
            span: self.advance().span,
            ..Loop::default()
        };
        if !repeat.tests_last {
            self.expect(Punct::LeftParen)?;
            if keyword == Keyword::For {
                self.simple_statement(out)?;
            }
            if keyword == Keyword::While || !self.peek().is(Punct::Semicolon) {
                self.loop_condition(&mut repeat)?;
            }
            if keyword == Keyword::For {
                self.expect(Punct::Semicolon)?;
                repeat.step = if self.peek().is(Punct::RightParen) {
                    None
                } else {
                    Some(self.expression()?)
                };
            }
            self.expect(Punct::RightParen)?;
        }
        let index = self.check_minimal_loop(keyword, &repeat, out.last());
        let first = self.program.exprs.next_id();
        self.body.loop_indices.extend(index);
        let outer = std::mem::replace(&mut self.body.in_loop, true);
        let body = if repeat.tests_last {
            self.inner_scope(Self::controlled)
        } else {
            self.controlled()
        };
        self.body.in_loop = outer;
        if let Some(index) = index {
            self.body.loop_indices.pop();
            self.check_index_is_kept(index, first);
        }
        repeat.body = body?;
        if repeat.tests_last {
            if !self.eat_keyword(Keyword::While) {
                return Err(self.unexpected("`while`"));
            }
            repeat.condition = Some(self.parenthesized_condition()?);
            self.expect(Punct::Semicolon)?;
        }
        out.push(Stmt::Loop(Box::new(repeat)));
        Ok(())
    }

    fn loop_condition(&mut self, repeat: &mut Loop) -> Parsed<()> {
        let condition = if self.at_declaration() {
            let qualifiers = self.qualifiers()?;
            let ty = self.type_specifier()?;
            let id = self.declarator(qualifiers, ty)?;
            if self.program.vars[id].initializer.is_none() {
                return Err(self.unexpected("`=`"));
            }
            // The step reads it from outside the region of the body.
            self.program.vars[id].written = true;
            repeat.declared = Some(id);
            self.variable(id, self.program.vars[id].span)
        } else {
            self.expression()?
        };
        repeat.condition = Some(self.hand_over(condition, Ty::BOOL));
        Ok(())
    }

    fn switch(&mut self, control: Control) -> Parsed<Stmt> {
        let span = self.advance().span;
        self.require(&Gate::since(130, 300), span, "`switch`");
        self.expect(Punct::LeftParen)?;
        let mut selector = self.expression()?;
        self.expect(Punct::RightParen)?;
        if !self.ty(selector).is_integer_scalar() && self.ty(selector) != Ty::Error {
            selector = self.fail(
                Code::TypeMismatch,
                self.expr(selector).span,
                "a switch needs an integer",
            );
        }
        self.expect(Punct::LeftBrace)?;
        let outer = std::mem::replace(&mut self.body.in_switch, true);
        self.body.directly_in_switch = true;
        let cases = self.cases(selector, span);
        self.body.in_switch = outer;
        Ok(Stmt::Switch {
            selector,
            cases: cases?,
            control,
        })
    }

    fn cases(&mut self, selector: ExprId, switch: Span) -> Parsed<Vec<SwitchCase>> {
        let mut cases = Vec::<SwitchCase>::new();
        let mut seen = HashSet::default();
        while !self.peek().is(Punct::RightBrace) && self.peek().kind != TokenKind::End {
            let span = self.peek().span;
            let is_label = matches!(
                self.word(),
                Some(Word::Keyword(Keyword::Case | Keyword::Default))
            );
            if cases.is_empty() && !is_label {
                self.error(Code::ControlFlow, span, "a switch must start with a label");
            }
            let mut case = cases
                .pop_if(|last| !is_label || last.body.is_empty())
                .unwrap_or_default();
            if is_label {
                if self
                    .case_label(selector, &mut case.labels)?
                    .is_some_and(|label| !seen.insert(label))
                {
                    self.error(Code::ControlFlow, span, "the switch already has this label");
                }
            } else {
                self.statement_or_recover(&mut case.body);
            }
            cases.push(case);
            if self.lacks_brace {
                return Ok(cases);
            }
            let version = self.program.dialect.version;
            let is_tolerated = if version.is_es() {
                version.number == 310
            } else {
                (440..460).contains(&version.number)
            };
            if is_label && self.peek().is(Punct::RightBrace) {
                let message = "a statement must follow the last label of this switch";
                if is_tolerated {
                    self.warn(Code::ControlFlow, switch, message)
                } else {
                    self.forgivable(Code::ControlFlow, switch, message)
                }
            }
        }
        self.expect(Punct::RightBrace)?;
        Ok(cases)
    }

    /// Adds a label, and returns its value (`None` for `default`) unless it is faulty.
    fn case_label(&mut self, selector: ExprId, labels: &mut Case) -> Parsed<Option<Option<u64>>> {
        if self.eat_keyword(Keyword::Default) {
            labels.is_default = true;
            return self.expect(Punct::Colon).map(|()| Some(None));
        }
        self.advance();
        let label = self.expression()?;
        self.expect(Punct::Colon)?;
        if self.ty(label) == Ty::Error {
            return Ok(None);
        }
        let Some(shape) = self.ty(selector).shape() else {
            return Ok(None);
        };
        let from = self.ty(label);
        let to = self.ty(selector);
        if from != to
            && from.is_integer_scalar()
            && self
                .program
                .conversion(from, to)
                .or(self.program.conversion(to, from))
                .is_none()
        {
            self.pedantic(
                Code::TypeMismatch,
                self.expr(label).span,
                "a label must have the type of the switch's expression",
            );
        }
        let converted = self.cast(label, shape.scalar);
        let bits = match self.known(converted) {
            Some(number) if from.is_integer_scalar() => Some(number.bits),
            _ => None,
        };
        if bits.is_none() {
            self.error(
                Code::NotConstant,
                self.expr(label).span,
                "a label must be a constant integer expression",
            );
        }
        labels.values.extend(bits);
        Ok(bits.map(Some))
    }

    fn jump(&mut self, keyword: Keyword, span: Span) -> Parsed<Stmt> {
        let (statement, problem) = match keyword {
            Keyword::Break => (
                Stmt::Break(span),
                (!self.body.in_loop && !self.body.in_switch)
                    .then_some("`break` must be in a loop or a switch"),
            ),
            Keyword::Continue => (
                Stmt::Continue(span),
                (!self.body.in_loop).then_some("`continue` must be in a loop"),
            ),
            Keyword::Discard | Keyword::Demote | Keyword::Terminate(_) => {
                let op = match keyword {
                    Keyword::Terminate(op) => op,
                    Keyword::Demote => Op::DemoteToHelperInvocation,
                    _ => glisten_ir::ops::DISCARD,
                };
                let is_ray = matches!(op, Op::TerminateRayKHR | Op::IgnoreIntersectionKHR);
                let word = self.sources.text(span);
                self.limit_to(
                    if is_ray {
                        Stages::AnyHit
                    } else {
                        Stages::Fragment
                    },
                    span,
                    format_args!("`{word}`"),
                );
                (Stmt::Leave(op, span), None)
            }
            _ => {
                let result = self.body.result.unwrap_or(Ty::Error);
                self.body.returns = true;
                if self.peek().is(Punct::Semicolon) {
                    (
                        Stmt::Return(None, span),
                        (!matches!(result, Ty::Void | Ty::Error))
                            .then_some("this function must return a value"),
                    )
                } else {
                    let value = self.expression()?;
                    let value = if result == Ty::Void {
                        value
                    } else {
                        self.hand_over(value, result)
                    };
                    (
                        Stmt::Return(Some(value), span),
                        (result == Ty::Void).then_some("a `void` function cannot return a value"),
                    )
                }
            }
        };
        if let Some(problem) = problem {
            self.error(Code::ControlFlow, span, problem);
        }
        Ok(statement)
    }
}
