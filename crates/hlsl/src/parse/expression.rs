//! Expressions, by precedence climbing.

use super::*;

impl Parser<'_> {
    pub(super) fn add(&mut self, kind: ExprKind, span: Span) -> ExprId {
        if self.is_slang() {
            self.note_changes(&kind);
        }
        let any = |ids: &[ExprId]| ids.iter().any(|&id| self.exprs[id].has_effects);
        let has_effects = match kind {
            ExprKind::Assign(..) | ExprKind::Postfix(..) | ExprKind::Call(..) => true,
            ExprKind::Unary(Punct::Increment | Punct::Decrement, _) => true,
            ExprKind::Unary(_, a) | ExprKind::Member(a, _) | ExprKind::Cast(_, a) => any(&[a]),
            ExprKind::Binary(_, a, b) | ExprKind::Comma(a, b) | ExprKind::Index(a, b) => {
                any(&[a, b])
            }
            ExprKind::Conditional(a, b, c) => any(&[a, b, c]),
            ExprKind::List(ref items) => any(items),
            ExprKind::Slang(ref operation) => operation.has_effects(any),
            _ => false,
        };
        self.exprs.push(Expr {
            kind,
            span,
            has_effects,
        })
    }

    /// Adds an expression that starts with `first` and ends at the latest token.
    pub(super) fn extend(&mut self, first: ExprId, kind: ExprKind) -> ExprId {
        self.add(kind, self.since(self.exprs[first].span))
    }

    pub(super) fn initializer(&mut self) -> Parsed<ExprId> {
        let start = self.span();
        if !self.eat(Punct::LeftBrace) {
            return self.assignment();
        }
        let items = self.nested(|this| this.separated(Punct::RightBrace, Self::initializer))?;
        Ok(self.add(ExprKind::List(items), self.since(start)))
    }

    pub(super) fn expression(&mut self) -> Parsed<ExprId> {
        let depth = self.depth;
        let mut left = self.assignment()?;
        while self.eat(Punct::Comma) {
            self.deepen()?;
            let right = self.assignment()?;
            left = self.extend(left, ExprKind::Comma(left, right));
        }
        self.depth = depth;
        Ok(left)
    }

    /// An expression in brackets, where `>` is an operator again.
    pub(super) fn enclosed_expression(&mut self) -> Parsed<ExprId> {
        let outer = std::mem::replace(&mut self.ends_at_greater, false);
        let parsed = self.nested(Self::expression);
        self.ends_at_greater = outer;
        parsed
    }

    pub(super) fn assignment(&mut self) -> Parsed<ExprId> {
        if self.is_slang() && self.word() == "expand" {
            return self.expansion(Self::assignment);
        }
        let target = self.conditional()?;
        match self.token().kind {
            TokenKind::Punct(punct)
                if punct == Punct::Assign || punct.applied_operator().is_some() =>
            {
                self.advance();
                let value = self.nested(if self.is_slang() {
                    Self::initializer
                } else {
                    Self::assignment
                })?;
                Ok(self.extend(target, ExprKind::Assign(punct, target, value)))
            }
            _ => Ok(target),
        }
    }

    pub(super) fn conditional(&mut self) -> Parsed<ExprId> {
        let condition = self.binary(1)?;
        if !self.eat(Punct::Question) {
            return Ok(condition);
        }
        let yes = self.enclosed_expression()?;
        self.expect(Punct::Colon)?;
        let no = self.nested(Self::assignment)?;
        Ok(self.extend(condition, ExprKind::Conditional(condition, yes, no)))
    }

    fn binary(&mut self, least: u8) -> Parsed<ExprId> {
        let depth = self.depth;
        let mut left = self.unary()?;
        if self.is_slang() {
            left = self.type_tests(left)?;
        }
        while let TokenKind::Punct(punct) = self.token().kind
            && let Some(precedence) = punct.precedence()
            && precedence >= least
            && punct != Punct::XorXor
            && !(self.ends_at_greater
                && matches!(punct, Punct::Greater | Punct::Shr | Punct::GreaterEqual))
        {
            self.deepen()?;
            self.advance();
            let right = self.binary(precedence + 1)?;
            left = self.extend(left, ExprKind::Binary(punct, left, right));
        }
        self.depth = depth;
        Ok(left)
    }

    pub(super) fn unary(&mut self) -> Parsed<ExprId> {
        use Punct::*;
        if self.is_slang() {
            return self.slang_unary();
        }
        let start = self.span();
        let token = self.token().kind;
        let kind = match token {
            TokenKind::Punct(punct @ (Plus | Minus | Bang | Tilde | Increment | Decrement)) => {
                self.advance();
                ExprKind::Unary(punct, self.nested(Self::unary)?)
            }
            TokenKind::Punct(LeftParen) if self.starts_cast() => {
                self.advance();
                let ty = self.abstract_type()?;
                self.expect(RightParen)?;
                let operand = if self.is(LeftBrace) {
                    self.initializer()?
                } else {
                    self.nested(Self::unary)?
                };
                ExprKind::Cast(Box::new(ty), operand)
            }
            TokenKind::Word(_) if self.eat_word("sizeof") => {
                let argument = if self.eat(LeftParen) {
                    let outer = std::mem::replace(&mut self.ends_at_greater, false);
                    let argument = self.nested(Self::argument)?;
                    self.ends_at_greater = outer;
                    self.expect(RightParen)?;
                    argument
                } else {
                    Argument::Value(self.nested(Self::unary)?)
                };
                ExprKind::SizeOf(Box::new(argument))
            }
            _ => return self.postfix(),
        };
        Ok(self.add(kind, self.since(start)))
    }

    fn starts_cast(&mut self) -> bool {
        if self.starts_with_keyword_of_type(1) {
            return true;
        }
        let Some(path) = self.look_at_path(1) else {
            return false;
        };
        let next = self.peek(path.end);
        if path.is_type && next.is(Punct::LeftBracket) {
            // A global may have the name of a type, and be indexed.
            let length = (path.end..)
                .take_while(|&ahead| {
                    !self.peek(ahead).is(Punct::RightParen)
                        && self.peek(ahead).kind != TokenKind::End
                })
                .count();
            return self.peek(path.end + length - 1).is(Punct::RightBracket);
        }
        let operand = self.peek(path.end + 1).kind;
        let is_operand = matches!(operand, TokenKind::Word(_) | TokenKind::Number(_));
        let ends = matches!(
            operand,
            TokenKind::Punct(Punct::Dot | Punct::Semicolon | Punct::Comma | Punct::RightParen)
        );
        next.is(Punct::RightParen) && !ends && (path.is_type || is_operand)
    }

    fn postfix(&mut self) -> Parsed<ExprId> {
        let depth = self.depth;
        let mut value = self.primary()?;
        while let TokenKind::Punct(punct) = self.token().kind {
            let kind = match punct {
                Punct::LeftParen => {
                    self.advance();
                    ExprKind::Call(
                        value,
                        self.nested(|this| this.separated(Punct::RightParen, Self::initializer))?,
                    )
                }
                Punct::LeftBracket => {
                    self.advance();
                    let index = self.enclosed_expression()?;
                    self.expect(Punct::RightBracket)?;
                    ExprKind::Index(value, index)
                }
                Punct::Dot => {
                    self.advance();
                    ExprKind::Member(value, self.path()?)
                }
                Punct::Increment | Punct::Decrement => {
                    self.advance();
                    ExprKind::Postfix(punct, value)
                }
                _ => break,
            };
            self.deepen()?;
            value = self.extend(value, kind);
        }
        self.depth = depth;
        Ok(value)
    }

    pub(super) fn primary(&mut self) -> Parsed<ExprId> {
        let start = self.span();
        let token = self.token().kind;
        let kind = match token {
            TokenKind::Number(text) => self.number(text)?,
            TokenKind::String(_) => self.string(),
            TokenKind::Stray('\'') => self.character()?,
            TokenKind::Punct(Punct::LeftParen) => {
                self.advance();
                let inner = self.enclosed_expression()?;
                self.expect(Punct::RightParen)?;
                return Ok(inner);
            }
            _ if self.eat_word("true") => ExprKind::Literal(Literal::Bool(true)),
            _ if self.eat_word("false") => ExprKind::Literal(Literal::Bool(false)),
            _ if self.eat_word("this") => ExprKind::This,
            _ if self.eat_word("typename") || self.is_name() || self.is_scope_at(0) => {
                ExprKind::Path(self.path()?)
            }
            _ => ExprKind::Path(Path::of(self.missing_name("an expression")?)),
        };
        Ok(self.add(kind, self.since(start)))
    }
}
