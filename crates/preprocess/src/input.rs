//! A file that is being read, from its text or from the tokens that an earlier compile left.

use std::sync::Arc;

use glisten_base::{FileId, Interner, Symbol};

use super::lexer::Lexer;
use super::replay::Replay;
use super::{Token, TokenKind};

pub(super) struct Input {
    pub lexer: Lexer,
    /// The lexer's text is not quite the file's, whose tokens therefore cannot be replayed.
    pub is_mended: bool,
    /// Takes over from `lexer`, which then has nothing to report.
    pub replay: Option<Replay>,
    pub file: FileId,
    pub identity: Arc<str>,
    pub at_line_start: bool,
    /// How many conditions were open when it was included.
    pub outer_conditions: usize,
}

impl Input {
    pub fn is_done(&self) -> bool {
        self.replay
            .as_ref()
            .map_or_else(|| self.lexer.is_done(), Replay::is_done)
    }

    /// After the end of a line: the address of the next.
    pub fn address(&self) -> u32 {
        self.replay
            .as_ref()
            .map_or_else(|| self.lexer.address(), Replay::address)
    }

    /// Whether a directive starts here. Its `#` is then consumed.
    #[inline]
    pub fn eat_hash(&mut self) -> bool {
        match &mut self.replay {
            Some(replay) => replay.eat_hash(),
            None => self.at_line_start && self.lexer.eat_hash(),
        }
    }

    /// See [`Lexer::skip_group`].
    pub fn skip_group(&mut self, names: &mut Interner) -> bool {
        match &mut self.replay {
            Some(replay) => replay.skip_group(),
            None => self.lexer.skip_group(names),
        }
    }

    pub fn header_name(&mut self, names: &mut Interner) -> Option<Token> {
        match &mut self.replay {
            Some(replay) => replay.header_name(names),
            None => self.lexer.header_name(names),
        }
    }

    #[inline]
    pub fn next(&mut self, names: &mut Interner) -> Token {
        if let Some(replay) = &mut self.replay {
            return replay.next(names);
        }
        let token = self.lexer.next(names);
        self.at_line_start = token.kind == TokenKind::End;
        token
    }

    /// See [`Lexer::copy_plain`].
    #[inline]
    pub fn copy_plain(
        &mut self,
        names: &mut Interner,
        out: &mut Vec<Token>,
        is_plain: impl FnMut(Symbol, &Interner) -> bool,
    ) -> Option<Token> {
        match &mut self.replay {
            Some(replay) => replay.copy_plain(names, out, is_plain),
            None if self.lexer.continuations.is_empty() => {
                self.lexer
                    .copy_plain(names, out, &mut self.at_line_start, is_plain)
            }
            None => None,
        }
    }
}
