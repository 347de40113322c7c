//! Evaluates the integer expressions of `#if`, `#elif` and `#line`.

use glisten_base::{Code, Diagnostic, Span, limits};

use super::{Construct, IncludeKind, Preprocessor, Punct, Token, TokenKind, parse_integer};

type Evaluated = Result<i64, Diagnostic>;

impl Preprocessor<'_> {
    pub(super) fn condition(&mut self, line: &[Token], span: Span) -> bool {
        self.pending.push(Token::new(TokenKind::End, span));
        self.pending.extend(line.iter().rev());
        let mut tokens = Vec::with_capacity(line.len());
        loop {
            let token = self.next_expanded();
            match token.kind {
                TokenKind::End => break,
                TokenKind::Word(name)
                    if &self.names[name] == "true" && self.dialect.switches().follows_cpp =>
                {
                    tokens.push(Token {
                        kind: TokenKind::Number(self.names.intern("1")),
                        ..token
                    })
                }
                TokenKind::Word(name)
                    if &self.names[name] == "__has_include"
                        && self.dialect.switches().follows_cpp =>
                {
                    tokens.push(self.has_include(token))
                }
                TokenKind::Word(name) if &self.names[name] == "defined" => {
                    let is_written = line
                        .iter()
                        .any(|written| written.span == token.span && written.kind == token.kind);
                    if !is_written {
                        self.check(Construct::DefinedFromMacro, token.span);
                    }
                    tokens.push(self.defined(token))
                }
                _ => tokens.push(token),
            }
        }
        let mut rest = &tokens[..];
        let value = self.expression(&mut rest, span);
        if let Some(extra) = rest.first()
            && value.is_some()
            && self.dialect.switches().follows_cpp
        {
            self.error(
                Code::Directive,
                extra.span,
                format!("expected an operator, not `{}`", extra.spelling(self.names)),
            );
        } else if value.is_some() {
            self.expect_end(rest);
        }
        value.is_some_and(|value| value != 0)
    }

    /// Reads the operand of `__has_include`, and gives the answer as a token.
    fn has_include(&mut self, operator: Token) -> Token {
        let mut operand = String::new();
        while !operand.ends_with(')') {
            let token = self.next_raw();
            if token.kind == TokenKind::End {
                self.pending.push(token);
                break;
            }
            operand += &token.spelling(self.names);
        }
        let between = |opener, closer| operand.strip_prefix(opener)?.strip_suffix(closer);
        let quoted = between("(\"", "\")").map(|name| (name, IncludeKind::Quoted));
        let from = self.input().file;
        let is_there = match quoted.or(between("(<", ">)").map(|name| (name, IncludeKind::Angled)))
        {
            Some((name, kind)) => self
                .includer
                .include(name, kind, &self.sources.files[from].name)
                .is_ok(),
            None => {
                self.error(
                    Code::Directive,
                    operator.span,
                    "`__has_include` takes a file name",
                );
                false
            }
        };
        Token {
            kind: TokenKind::Number(self.names.intern(if is_there { "1" } else { "0" })),
            ..operator
        }
    }

    /// Reads the operand of `defined`, unexpanded, and gives the answer as a token.
    fn defined(&mut self, operator: Token) -> Token {
        let mut last = self.next_raw();
        let parenthesized = last.is(Punct::LeftParen);
        if parenthesized {
            last = self.next_raw();
        }
        let name = last.word();
        if let Some(name) = name {
            self.record_mention(name, last.span);
        }
        if parenthesized && name.is_some() {
            last = self.next_raw();
        }
        if name.is_none() || (parenthesized && !last.is(Punct::RightParen)) {
            self.error(
                Code::Directive,
                operator.span,
                "`defined` takes one macro name",
            );
            self.pending.push(last);
        }
        let answer = if name.is_some_and(|name| {
            self.is_defined(name)
                || (&self.names[name] == "__has_include" && self.dialect.switches().follows_cpp)
        }) {
            "1"
        } else {
            "0"
        };
        Token {
            kind: TokenKind::Number(self.names.intern(answer)),
            ..operator
        }
    }

    /// Evaluates the expression at the start of `tokens`, and moves past it.
    pub(super) fn expression(&mut self, tokens: &mut &[Token], span: Span) -> Option<i64> {
        let mut evaluator = Evaluator {
            source: self,
            tokens,
            span,
            depth: 0,
            is_unsigned: false,
        };
        match evaluator.conditional(true) {
            Ok(value) => Some(value),
            Err(_) if self.gave_up => None,
            Err(error) => {
                self.diagnostics.push(error);
                None
            }
        }
    }
}

struct Evaluator<'a, 't, 'p> {
    source: &'a Preprocessor<'p>,
    tokens: &'a mut &'t [Token],
    span: Span,
    depth: u32,
    /// Of the latest value. Only C++ has such.
    is_unsigned: bool,
}

impl Evaluator<'_, '_, '_> {
    fn conditional(&mut self, live: bool) -> Evaluated {
        let condition = self.binary(1, live)?;
        let Some((question, rest)) = self.tokens.split_first() else {
            return Ok(condition);
        };
        if !question.is(Punct::Question) || !self.source.dialect.switches().follows_cpp {
            return Ok(condition);
        }
        *self.tokens = rest;
        self.depth += 1;
        let yes = self.conditional(live && condition != 0)?;
        if !self
            .tokens
            .split_off_first()
            .is_some_and(|colon| colon.is(Punct::Colon))
        {
            return Err(Code::Directive.error(question.span, "this `?` has no `:`"));
        }
        let no = self.conditional(live && condition == 0)?;
        self.depth -= 1;
        Ok(if condition != 0 { yes } else { no })
    }

    /// `live` is false in an operand that short-circuiting skips.
    fn binary(&mut self, lowest: u8, live: bool) -> Evaluated {
        let mut left = self.unary(live)?;
        while let [
            Token {
                kind: TokenKind::Punct(operator),
                span,
                ..
            },
            rest @ ..,
        ] = *self.tokens
            && let Some(level) = operator
                .precedence()
                .filter(|&level| level >= lowest && *operator != Punct::XorXor)
        {
            *self.tokens = rest;
            let decided = matches!(
                (operator, left != 0),
                (Punct::AndAnd, false) | (Punct::OrOr, true)
            );
            let left_is_unsigned = self.is_unsigned;
            let right = self.binary(level + 1, live && !decided)?;
            let is_unsigned = left_is_unsigned
                || (self.is_unsigned && !matches!(operator, Punct::Shl | Punct::Shr));
            let order = if is_unsigned {
                (left as u64).cmp(&(right as u64))
            } else {
                left.cmp(&right)
            };
            use Punct::{AndAnd, Equal, Greater, GreaterEqual, Less, LessEqual, NotEqual, OrOr};
            self.is_unsigned = is_unsigned
                && !matches!(
                    operator,
                    AndAnd | OrOr | Equal | NotEqual | Less | LessEqual | Greater | GreaterEqual
                );
            left = match operator {
                Punct::Slash | Punct::Percent if right == 0 && live => {
                    return Err(Code::Directive.error(*span, "division by zero"));
                }
                Punct::Slash if is_unsigned => {
                    (left as u64).checked_div(right as u64).unwrap_or(0) as i64
                }
                Punct::Percent if is_unsigned => {
                    (left as u64).checked_rem(right as u64).unwrap_or(0) as i64
                }
                Punct::Shr if is_unsigned => (left as u64).wrapping_shr(right as u32) as i64,
                Punct::Slash => left.checked_div(right).unwrap_or(0),
                Punct::Percent => left.checked_rem(right).unwrap_or(0),
                Punct::Star => left.wrapping_mul(right),
                Punct::Plus => left.wrapping_add(right),
                Punct::Minus => left.wrapping_sub(right),
                Punct::Shl => left.wrapping_shl(right as u32),
                Punct::Shr => left.wrapping_shr(right as u32),
                Punct::Less => order.is_lt().into(),
                Punct::LessEqual => order.is_le().into(),
                Punct::Greater => order.is_gt().into(),
                Punct::GreaterEqual => order.is_ge().into(),
                Punct::Equal => (left == right).into(),
                Punct::NotEqual => (left != right).into(),
                Punct::And => left & right,
                Punct::Xor => left ^ right,
                Punct::Or => left | right,
                Punct::AndAnd => (left != 0 && right != 0).into(),
                _ => (left != 0 || right != 0).into(),
            };
        }
        Ok(left)
    }

    fn unary(&mut self, live: bool) -> Evaluated {
        let token = *self
            .tokens
            .split_off_first()
            .ok_or_else(|| Code::Directive.error(self.span, "expected an expression"))?;
        let spelling = || token.spelling(self.source.names);
        self.depth += 1;
        self.is_unsigned = false;
        let value = match token.kind {
            _ if !limits::NESTING.allows(self.depth) => {
                return Err(Code::TooLarge.error(token.span, limits::NESTING));
            }
            TokenKind::Number(text) => match parse_integer(&self.source.names[text]) {
                Some((value, suffix))
                    if self.source.dialect.switches().follows_cpp
                        && suffix.chars().all(|letter| "uUlL".contains(letter)) =>
                {
                    self.is_unsigned = suffix.contains(['u', 'U']);
                    value as i64
                }
                Some((value, "" | "u" | "U")) => value as i64,
                _ => {
                    return Err(Code::Directive
                        .error(token.span, format!("`{}` is not an integer", spelling())));
                }
            },
            TokenKind::Word(name) => {
                let construct = Construct::UndefinedInCondition(&self.source.names[name]);
                if live && let Some(error) = self.source.dialect.objection(construct, token.span) {
                    return Err(error);
                }
                0
            }
            TokenKind::Punct(Punct::Plus) => self.unary(live)?,
            TokenKind::Punct(Punct::Minus) => self.unary(live)?.wrapping_neg(),
            TokenKind::Punct(Punct::Tilde) => !self.unary(live)?,
            TokenKind::Punct(Punct::Bang) => (self.unary(live)? == 0).into(),
            TokenKind::Punct(Punct::LeftParen) => {
                let value = self.conditional(live)?;
                match self.tokens.split_off_first() {
                    Some(close) if close.is(Punct::RightParen) => value,
                    _ => return Err(Code::Directive.error(token.span, "this `(` is not closed")),
                }
            }
            _ => {
                return Err(Code::Directive.error(
                    token.span,
                    format!("expected an expression, not `{}`", spelling()),
                ));
            }
        };
        self.depth -= 1;
        Ok(value)
    }
}
