//! Reads on after a fault in syntax, for an editor.
//!
//! What half-typed code most often lacks is taken to be there: a closing bracket, a semicolon, an operand, the name
//! after a dot. Any other fault skips the rest of its statement or declaration.

use super::*;

/// So many faults are forgiven at one token, which ends any loop that makes no progress.
const MOST_FORGIVEN: u32 = 32;

impl Parser<'_> {
    /// Goes on as if nothing were missing, if the tree is for an editor.
    pub(super) fn forgive(&mut self, fault: Box<Diagnostic>) -> Parsed<()> {
        let Some(notes) = &mut self.notes else {
            return Err(fault);
        };
        if self.forgiven.0 != self.at {
            self.forgiven = (self.at, 0);
        }
        self.forgiven.1 += 1;
        if self.forgiven.1 > MOST_FORGIVEN {
            return Err(fault);
        }
        notes.fault.get_or_insert(*fault);
        Ok(())
    }

    /// The empty name, which nothing declares, just after the latest token.
    pub(super) fn missing_name(&mut self, wanted: &str) -> Parsed<Name> {
        self.forgive(self.unexpected(wanted))?;
        let end = self.latest().span.end;
        Ok(Name {
            symbol: self.names.intern(""),
            span: Span { start: end, end },
        })
    }

    pub(super) fn follows_selector(&self) -> bool {
        match self.unit.tokens.get(..self.at) {
            Some([.., last]) if last.is(Punct::Dot) || last.is(Punct::Colon) => true,
            Some([.., shaft, head]) => shaft.is(Punct::Minus) && head.is(Punct::Greater),
            _ => false,
        }
    }

    /// Parses one item of a list. `None` if that was skipped.
    pub(super) fn recovering<T>(
        &mut self,
        parse: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Parsed<Option<T>> {
        let start = self.at;
        let depth = self.depth;
        let parsed = parse(self);
        let Some(notes) = &mut self.notes else {
            return parsed.map(Some);
        };
        match parsed {
            Ok(item) if self.at > start => return Ok(Some(item)),
            Ok(_) => {}
            Err(fault) if fault.code == Code::TooLarge => return Err(fault),
            Err(fault) => _ = notes.fault.get_or_insert(*fault),
        }
        self.depth = depth;
        self.ends_at_greater = false;
        self.skip_rest(start);
        Ok(None)
    }

    /// Skips what is left of the statement or declaration that began at token `start`.
    fn skip_rest(&mut self, start: usize) {
        self.at = self.at.min(self.unit.tokens.len() - 1);
        let count = |punct| {
            let passed = self.unit.tokens[start..self.at].iter();
            passed.filter(|token| token.is(punct)).count()
        };
        let mut open = count(Punct::LeftBrace).saturating_sub(count(Punct::RightBrace));
        while self.token().kind != TokenKind::End {
            let closes = self.is(Punct::RightBrace);
            if closes && open == 0 && self.at > start {
                return;
            }
            let ends = closes || self.is(Punct::Semicolon);
            open += usize::from(self.is(Punct::LeftBrace));
            open = open.saturating_sub(usize::from(closes));
            self.advance();
            if ends && open == 0 {
                return;
            }
        }
    }

    /// Notes that the current word is one that no code can refer to, such as a semantic.
    pub(super) fn note_label(&mut self) {
        let token = *self.token();
        if let Some(notes) = &mut self.notes
            && let Some(symbol) = token.word()
        {
            let span = token.span;
            notes.labels.push(Name { symbol, span });
        }
    }

    pub(super) fn note_block(&mut self, span: Span) {
        if let Some(notes) = &mut self.notes {
            notes.blocks.push(span);
        }
    }
}
