//! Prefix and postfix operators, casts and lambdas.

use super::*;

impl Parser<'_> {
    pub(in crate::parse) fn expansion(
        &mut self,
        pattern: fn(&mut Self) -> Parsed<ExprId>,
    ) -> Parsed<ExprId> {
        let start = self.advance();
        let outer = std::mem::take(&mut self.packs);
        let pattern = self.nested(pattern)?;
        let packs = std::mem::replace(&mut self.packs, outer);
        Ok(self.operation(Operation::Expand(pattern, packs), start))
    }

    pub(super) fn each(&mut self, operand: fn(&mut Self) -> Parsed<ExprId>) -> Parsed<ExprId> {
        let start = self.advance();
        let pack = self.nested(operand)?;
        self.packs.push(pack);
        Ok(self.operation(Operation::Each(pack), start))
    }

    /// Any `is` or `as` after an operand.
    pub(in crate::parse) fn type_tests(&mut self, mut operand: ExprId) -> Parsed<ExprId> {
        while let test @ ("is" | "as") = self.word() {
            let make = if test == "is" {
                Operation::Is
            } else {
                Operation::As
            };
            self.deepen()?;
            self.advance();
            let ty = self.type_expression()?;
            operand = self.extend(operand, ExprKind::Slang(make(operand, ty)));
        }
        Ok(operand)
    }

    pub(in crate::parse) fn slang_unary(&mut self) -> Parsed<ExprId> {
        use Punct::*;
        let start = self.span();
        let is_keyword = !self.is_local_at(0);
        let keyword = ["each", "try", "no_diff", "functype", "spirv_asm"]
            .into_iter()
            .find(|&word| word == self.word());
        let kind = match (self.token().kind, keyword.unwrap_or_default()) {
            (
                TokenKind::Punct(
                    punct @ (Plus | Minus | Bang | Tilde | Increment | Decrement | Star | And),
                ),
                _,
            ) => {
                self.advance();
                ExprKind::Unary(punct, self.nested(Self::unary)?)
            }
            (TokenKind::Punct(LeftParen), _) if self.starts_lambda() => {
                return self.nested(Self::lambda);
            }
            (TokenKind::Punct(LeftParen), _) if self.starts_slang_cast() => {
                self.advance();
                let outer = std::mem::replace(&mut self.ends_at_greater, false);
                let ty = self.type_expression()?;
                self.ends_at_greater = outer;
                self.expect(RightParen)?;
                let operand = if self.is(LeftBrace) {
                    self.initializer()?
                } else {
                    self.nested(Self::unary)?
                };
                ExprKind::Cast(
                    Box::new(self.type_syntax(ty, Modifiers::default())),
                    operand,
                )
            }
            (_, "each") if is_keyword => return self.each(Self::unary),
            (_, "try") => {
                self.advance();
                ExprKind::Slang(Operation::Try(self.nested(Self::unary)?))
            }
            (_, "no_diff") => {
                self.advance();
                return self.nested(Self::unary);
            }
            (_, "functype") => return self.function_type(),
            (_, "spirv_asm") => ExprKind::Slang(Operation::Assembly(self.assembly()?)),
            _ => return self.slang_postfix(),
        };
        Ok(self.add(kind, self.since(start)))
    }

    fn starts_slang_cast(&mut self) -> bool {
        use Punct::*;
        if self.slang_modifier_at(1).is_some() && self.word_at(1) != "no_diff" {
            return true;
        }
        let Some(end) = self.after_type(1) else {
            return false;
        };
        if !self.peek(end).is(RightParen) || self.is_local_at(1) {
            return false;
        }
        let last = self.peek(end - 1).word();
        let is_type = last.map_or(!self.peek(end - 1).is(RightBracket), |symbol| {
            self.role(symbol).is_type
        });
        match self.peek(end + 1).kind {
            TokenKind::Word(_) => !matches!(self.word_at(end + 1), "is" | "as"),
            TokenKind::Number(_) | TokenKind::Punct(Bang | Tilde | LeftBrace) => true,
            TokenKind::Punct(LeftParen) => {
                is_type || !(1..end).any(|ahead| self.peek(ahead).is(And))
            }
            TokenKind::Punct(Plus | Minus | Star | And | Increment | Decrement) => is_type,
            _ => false,
        }
    }

    fn starts_lambda(&self) -> bool {
        let has_parameters = self.peek(1).is(Punct::RightParen)
            || self.slang_modifier_at(1).is_some()
            || self.after_type(1).is_some_and(|end| {
                self.peek(end).word().is_some() || self.peek(end).is(Punct::Colon)
            });
        has_parameters
            && self
                .after_brackets(0, Punct::LeftParen, Punct::RightParen)
                .is_some_and(|end| self.is_arrow_at(end, Punct::Assign))
    }

    /// Whether the name that lies here has generic arguments.
    fn has_generic_arguments(&self, is_member: bool) -> bool {
        use Punct::*;
        if !self.peek(1).is(Less) || (!is_member && self.is_local_at(0)) {
            return false;
        }
        self.after_generic_arguments(1).is_some_and(|end| {
            self.is_any_at(
                end,
                &[
                    LeftParen,
                    RightParen,
                    LeftBracket,
                    RightBracket,
                    LeftBrace,
                    RightBrace,
                    Colon,
                    Semicolon,
                    Comma,
                    Dot,
                    Question,
                    Equal,
                    NotEqual,
                    Greater,
                    Shr,
                    Star,
                    And,
                    AndAnd,
                    OrOr,
                    Assign,
                ],
            ) || matches!(self.word_at(end), "is" | "as" | "where")
        })
    }

    pub(super) fn call(&mut self, callee: ExprId) -> Parsed<ExprId> {
        self.advance();
        let arguments = self.nested(|this| this.separated(Punct::RightParen, Self::initializer))?;
        Ok(self.extend(callee, ExprKind::Call(callee, arguments)))
    }

    fn slang_postfix(&mut self) -> Parsed<ExprId> {
        use Punct::*;
        let depth = self.depth;
        let mut value = self.slang_primary()?;
        while let TokenKind::Punct(punct) = self.token().kind {
            if self.eat_arrow(Minus) {
                value = self.extend(value, ExprKind::Unary(Star, value));
                let member = self.segment_path(self.has_generic_arguments(true))?;
                value = self.extend(value, ExprKind::Member(value, member));
            } else if self.eat_scope() || self.eat(Dot) {
                let member = self.segment_path(self.has_generic_arguments(true))?;
                value = self.extend(value, ExprKind::Member(value, member));
            } else if punct == LeftParen {
                value = self.call(value)?;
            } else if self.eat(LeftBracket) {
                let indices = self.nested(|this| this.separated(RightBracket, Self::assignment))?;
                value = self.extend(value, ExprKind::Slang(Operation::Subscript(value, indices)));
            } else if matches!(punct, Increment | Decrement) {
                self.advance();
                value = self.extend(value, ExprKind::Postfix(punct, value));
            } else if punct == Star
                && self.is_any_at(1, &[Comma, Greater, Shr, RightParen, Semicolon])
            {
                self.advance();
                value = self.extend(value, ExprKind::Slang(Operation::PointerTo(value)));
            } else {
                break;
            }
            self.deepen()?;
        }
        self.depth = depth;
        Ok(value)
    }

    pub(super) fn slang_primary(&mut self) -> Parsed<ExprId> {
        let start = self.span();
        // Since 2026, commas in parentheses make a tuple.
        if self.unit.slang_version >= Some(2026) && self.eat(Punct::LeftParen) {
            return Ok(
                match self.nested(|this| this.separated(Punct::RightParen, Self::assignment))?[..] {
                    [only] => only,
                    ref items => self.operation(Operation::Tuple(items.to_vec()), start),
                },
            );
        }
        let is_rooted = self.eat_scope();
        if !self.is_name() {
            return self.primary();
        }
        let path = self.segment_path(self.has_generic_arguments(false))?;
        Ok(self.add(
            ExprKind::Path(Path { is_rooted, ..path }),
            self.since(start),
        ))
    }
}
