//! Statements.

use super::declaration::Place;
use super::*;

impl Parser<'_> {
    pub(super) fn block(&mut self) -> Parsed<Block> {
        let start = self.span();
        self.expect(Punct::LeftBrace)?;
        self.scoped(|this| {
            let mut statements = Vec::new();
            while !this.is(Punct::RightBrace) && this.token().kind != TokenKind::End {
                statements.extend(this.recovering(Self::statement)?);
            }
            let close = this.span();
            this.expect(Punct::RightBrace)?;
            let span = start.to(close);
            this.note_block(span);
            Ok(Block { statements, span })
        })
    }

    pub(super) fn statement(&mut self) -> Parsed<Statement> {
        let mut attributes = self.attributes()?;
        let span = self.span();
        if let Some(kind) = self.slang_statement(&mut attributes)? {
            return Ok(Statement {
                kind,
                attributes,
                span,
            });
        }
        let is_declaration =
            self.is(Punct::Semicolon) || (!self.is_slang() && self.starts_declaration());
        let kind = match self.word() {
            "if" => self.scoped(Self::branch)?,
            "for" => {
                let kind = self.scoped(Self::for_loop)?;
                self.note_block(self.since(span));
                kind
            }
            "while" => self.scoped(|this| {
                this.advance();
                let condition = Some(this.parenthesized_condition()?);
                let body = this.statement()?;
                Ok(StatementKind::Loop(Box::new(Loop {
                    start: None,
                    condition,
                    tests_last: false,
                    step: None,
                    body,
                })))
            })?,
            "do" => self.scoped(Self::do_loop)?,
            "switch" => self.scoped(|this| {
                this.advance();
                let selector = this.parenthesized_condition()?;
                let span = this.span();
                Ok(StatementKind::Switch(
                    selector,
                    Block {
                        statements: vec![this.statement()?],
                        span,
                    },
                ))
            })?,
            "case" | "default" => {
                let is_case = self.word() == "case";
                self.advance();
                let value = if is_case {
                    Some(self.conditional()?)
                } else {
                    None
                };
                self.expect(Punct::Colon)?;
                StatementKind::Label(value)
            }
            "break" => self.jump(StatementKind::Break)?,
            "continue" => self.jump(StatementKind::Continue)?,
            "discard" => self.jump(StatementKind::Discard)?,
            "return" => {
                self.advance();
                let value = if self.is(Punct::Semicolon) {
                    None
                } else if self.is_slang() && self.is(Punct::LeftBrace) {
                    Some(self.initializer()?)
                } else {
                    Some(self.expression()?)
                };
                self.expect(Punct::Semicolon)?;
                StatementKind::Return(value)
            }
            _ if self.is(Punct::LeftBrace) => StatementKind::Block(self.block()?),
            _ if is_declaration => {
                let attributes = std::mem::take(&mut attributes);
                StatementKind::Declaration(
                    self.attributed_declaration(attributes, Place::Function)?,
                )
            }
            _ => {
                let value = self.expression()?;
                self.expect(Punct::Semicolon)?;
                StatementKind::Expr(value)
            }
        };
        Ok(Statement {
            kind,
            attributes,
            span,
        })
    }

    fn starts_declaration(&mut self) -> bool {
        matches!(
            self.word(),
            "typedef" | "using" | "static_assert" | "_Static_assert"
        ) || self.starts_with_keyword_of_type(0)
            || self.look_at_path(0).is_some_and(|path| {
                self.peek(path.end).word().is_some() && (path.is_type || self.declares_at(path.end))
            })
    }

    /// Whether the name that lies ahead goes on as a declared one does. Else a semicolon is missing before it.
    fn declares_at(&self, ahead: usize) -> bool {
        !is_reserved(self.word_at(ahead)) && !self.peek(ahead + 1).is(Punct::Dot)
    }

    fn jump(&mut self, kind: StatementKind) -> Parsed<StatementKind> {
        self.advance();
        self.expect(Punct::Semicolon)?;
        Ok(kind)
    }

    fn condition(&mut self) -> Parsed<Condition> {
        if self.is_slang() || !self.starts_declaration() {
            return Ok(Condition {
                declaration: None,
                value: self.expression()?,
            });
        }
        let ty = self.ty()?;
        let name = self.name()?;
        let declarators = vec![self.declarator(Path::of(name), Place::Function)?];
        let variables = Variables {
            attributes: Vec::new(),
            ty,
            declarators,
        };
        Ok(Condition {
            declaration: Some(Declaration::Variables(Box::new(variables))),
            value: self.add(ExprKind::Path(Path::of(name)), name.span),
        })
    }

    fn parenthesized_condition(&mut self) -> Parsed<Condition> {
        self.expect(Punct::LeftParen)?;
        let condition = self.condition()?;
        self.expect(Punct::RightParen)?;
        Ok(condition)
    }

    fn branch(&mut self) -> Parsed<StatementKind> {
        self.advance();
        let condition = self.parenthesized_condition()?;
        let then = self.statement()?;
        let otherwise = if self.eat_word("else") {
            Some(self.statement()?)
        } else {
            None
        };
        Ok(StatementKind::If(Box::new(If {
            condition,
            then,
            otherwise,
        })))
    }

    fn for_loop(&mut self) -> Parsed<StatementKind> {
        self.advance();
        self.expect(Punct::LeftParen)?;
        let start = self.statement()?;
        if !matches!(
            start.kind,
            StatementKind::Declaration(_) | StatementKind::Expr(_)
        ) {
            return Err(Box::new(
                Code::Syntax.error(start.span, "expected a declaration or an expression"),
            ));
        }
        let condition = if self.is(Punct::Semicolon) {
            None
        } else {
            Some(self.condition()?)
        };
        self.expect(Punct::Semicolon)?;
        let step = if self.is(Punct::RightParen) {
            None
        } else {
            Some(self.expression()?)
        };
        self.expect(Punct::RightParen)?;
        let body = self.statement()?;
        Ok(StatementKind::Loop(Box::new(Loop {
            start: Some(start),
            condition,
            tests_last: false,
            step,
            body,
        })))
    }

    fn do_loop(&mut self) -> Parsed<StatementKind> {
        self.advance();
        let body = self.statement()?;
        if self.is_slang() && self.word() == "catch" {
            return self.handlers(body);
        }
        if !self.eat_word("while") {
            return Err(self.unexpected("`while`"));
        }
        let condition = Some(self.parenthesized_condition()?);
        self.expect(Punct::Semicolon)?;
        Ok(StatementKind::Loop(Box::new(Loop {
            start: None,
            condition,
            tests_last: true,
            step: None,
            body,
        })))
    }
}
