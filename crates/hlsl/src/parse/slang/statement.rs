//! The statements that HLSL lacks, and local declarations.

use super::item::is_item_keyword;
use super::*;

fn control(control: Control) -> StatementKind {
    StatementKind::Slang(Box::new(control))
}

impl Parser<'_> {
    /// `None` for a statement that is as in HLSL.
    pub(in crate::parse) fn slang_statement(
        &mut self,
        attributes: &mut Vec<Attribute>,
    ) -> Parsed<Option<StatementKind>> {
        if !self.is_slang() {
            return Ok(None);
        }
        let parsed = match self.word() {
            "if" if self.word_at(2) == "let" => self.scoped(Self::if_let)?,
            "defer" if !self.is_local_at(0) => {
                self.advance();
                Control::Defer(self.scoped(Self::statement)?)
            }
            "throw" => {
                self.advance();
                let error = self.expression()?;
                self.expect(Punct::Semicolon)?;
                Control::Throw(error)
            }
            "break" if self.peek(1).word().is_some() => {
                self.advance();
                let label = self.name()?;
                self.expect(Punct::Semicolon)?;
                Control::BreakTo(label)
            }
            "__target_switch" | "__stage_switch" => {
                Control::TargetSwitch(self.nested(Self::target_cases)?)
            }
            "__intrinsic_asm" => {
                self.advance();
                self.expression()?;
                self.expect(Punct::Semicolon)?;
                Control::ForeignText
            }
            "" if self.token().kind == TokenKind::Stray('$') => self.scoped(Self::unrolled)?,
            word if word != "default"
                && self.is_name()
                && self.peek(1).is(Punct::Colon)
                && !self.is_scope_at(1) =>
            {
                let label = self.name()?;
                self.advance();
                Control::Labelled(label, self.nested(Self::statement)?)
            }
            _ if self.starts_item() => {
                let mut items = Vec::new();
                self.item(std::mem::take(attributes), Place::Function, &mut items)?;
                return Ok(Some(StatementKind::Declaration(Declaration::Slang(items))));
            }
            _ => return Ok(None),
        };
        Ok(Some(control(parsed)))
    }

    fn starts_item(&self) -> bool {
        let word = self.word();
        // A value may name its associated type, as in `shape.Vertex v`.
        let may_name_type =
            self.peek(1).word().is_some() || self.peek(1).is(Punct::Dot) || self.is_scope_at(1);
        if self.is_local_at(0) && !may_name_type {
            return false;
        }
        if is_item_keyword(word) || (word != "no_diff" && self.slang_modifier_at(0).is_some()) {
            return true;
        }
        if is_reserved(word) || matches!(word, "expand" | "each" | "try" | "spirv_asm") {
            return false;
        }
        let start = usize::from(word == "no_diff");
        let is_computed = word.starts_with("__") && self.peek(1).is(Punct::LeftParen);
        let end = if is_computed || self.is(Punct::LeftParen) {
            self.after_brackets(
                usize::from(is_computed),
                Punct::LeftParen,
                Punct::RightParen,
            )
            .filter(|&end| is_computed || (1..end).any(|ahead| self.peek(ahead).is(Punct::Comma)))
        } else {
            self.after_type(start)
        };
        end.is_some_and(|end| {
            !matches!(self.word_at(end), "" | "is" | "as") && !self.peek(end + 1).is(Punct::Dot)
        })
    }

    fn if_let(&mut self) -> Parsed<Control> {
        self.at += 3;
        let name = self.name()?;
        self.expect(Punct::Assign)?;
        let optional = self.expression()?;
        self.expect(Punct::RightParen)?;
        self.shadow(name, Role::VALUE);
        let then = self.statement()?;
        let otherwise = if self.eat_word("else") {
            Some(self.statement()?)
        } else {
            None
        };
        Ok(Control::IfLet(name, optional, then, otherwise))
    }

    fn unrolled(&mut self) -> Parsed<Control> {
        self.advance();
        if !self.eat_word("for") {
            return Err(self.unexpected("`for`"));
        }
        self.expect(Punct::LeftParen)?;
        let name = self.name()?;
        if !self.eat_word("in") || !self.eat_word("Range") {
            return Err(self.unexpected("`in Range`"));
        }
        self.expect(Punct::LeftParen)?;
        let bounds = self.separated(Punct::RightParen, Self::assignment)?;
        self.expect(Punct::RightParen)?;
        self.shadow(name, Role::VALUE);
        Ok(Control::Unrolled(name, bounds, self.statement()?))
    }

    pub(in crate::parse) fn handlers(&mut self, body: Statement) -> Parsed<StatementKind> {
        let mut handlers = Vec::new();
        while self.eat_word("catch") {
            let mut caught = None;
            if self.eat(Punct::LeftParen) {
                caught = Some(self.typed_name()?);
                self.expect(Punct::RightParen)?;
            }
            handlers.push(Handler {
                caught,
                body: self.statement()?,
            });
        }
        Ok(control(Control::Catch(body, handlers)))
    }

    fn target_cases(&mut self) -> Parsed<Vec<TargetCase>> {
        let is_by_stage = self.word() == "__stage_switch";
        self.advance();
        self.expect(Punct::LeftBrace)?;
        let mut cases = Vec::new();
        while !self.eat(Punct::RightBrace) {
            let span = self.span();
            let mut labels = Vec::new();
            let mut is_default = false;
            loop {
                if self.eat_word("case") {
                    if crate::stage_named(self.word().trim_start_matches('_')).is_some()
                        != is_by_stage
                    {
                        return Err(self.unexpected(if is_by_stage {
                            "a stage"
                        } else {
                            "a capability that is no stage"
                        }));
                    }
                    labels.push(self.conditional()?);
                } else if self.eat_word("default") {
                    is_default = true;
                } else {
                    break;
                }
                self.expect(Punct::Colon)?;
            }
            if labels.is_empty() && !is_default {
                return Err(self.unexpected("`case` or `default`"));
            }
            let mut statements = Vec::new();
            while !self.is(Punct::RightBrace) && !matches!(self.word(), "case" | "default") {
                statements.push(self.statement()?);
            }
            cases.push(TargetCase {
                labels,
                is_default,
                body: Block { statements, span },
                span,
            });
        }
        Ok(cases)
    }
}
