//! Reads a script word by word. A statement ends with its line, unless `\` continues it.

use std::str::FromStr;

use glisten_base::limits::Limit;
use glisten_base::{Code, Diagnostic, Span};

use super::Result;
use crate::format::Datum;
use crate::script::Tolerance;

#[derive(Clone)]
pub(super) struct Cursor<'a> {
    text: &'a str,
    at: usize,
    /// The word that was read last.
    pub span: Span,
}

fn is_gap(c: char) -> bool {
    c != '\n' && (c.is_whitespace() || matches!(c, '(' | ')' | ','))
}

fn span(start: usize, end: usize) -> Span {
    Span {
        start: start as u32 + 1,
        end: end as u32 + 1,
    }
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str) -> Self {
        Cursor {
            text,
            at: 0,
            span: Span::NONE,
        }
    }

    /// The next word of the statement; empty at its end.
    pub fn peek(&mut self) -> &'a str {
        let mut rest = self.text[self.at..].trim_start_matches(is_gap);
        while let Some(next) = rest
            .strip_prefix('\\')
            .and_then(|rest| rest.trim_start_matches(is_gap).strip_prefix('\n'))
        {
            rest = next.trim_start_matches(is_gap);
        }
        self.at = self.text.len() - rest.len();
        &rest[..rest
            .find(|c| is_gap(c) || c == '\n' || c == '#')
            .unwrap_or(rest.len())]
    }

    pub fn next(&mut self) -> &'a str {
        let word = self.peek();
        self.span = span(self.at, self.at + word.len());
        self.at += word.len();
        word
    }

    pub fn has_more(&mut self) -> bool {
        !self.peek().is_empty()
    }

    /// Skips the rest of the line and returns it.
    pub fn rest_of_line(&mut self) -> &'a str {
        let line = self.text[self.at..]
            .split_inclusive('\n')
            .next()
            .unwrap_or("");
        self.at += line.len();
        line
    }

    /// Moves to the next word on any line, and says whether there is one.
    pub fn find_word(&mut self) -> bool {
        while !self.has_more() && !self.rest_of_line().is_empty() {}
        self.has_more()
    }

    /// The next word on any line; `None` once it is `END`.
    pub fn next_in_block(&mut self) -> Result<Option<&'a str>> {
        self.find_word();
        self.word("`END`")
            .map(|word| Some(word).filter(|&word| word != "END"))
    }

    pub fn end_statement(&mut self) -> Result {
        if self.next().is_empty() {
            Ok(())
        } else {
            Err(self.expected("the end of the line"))
        }
    }

    /// Skips the lines after this one, up to the first that `ends` the text.
    pub fn raw_lines(&mut self, ends: impl Fn(&str) -> bool) -> Span {
        self.rest_of_line();
        let start = self.at;
        self.at += self.text[start..]
            .split_inclusive('\n')
            .take_while(|line| !ends(line))
            .map(str::len)
            .sum::<usize>();
        span(start, self.at)
    }

    pub fn text(&self, span: Span) -> &'a str {
        &self.text[span.start as usize - 1..span.end as usize - 1]
    }

    /// An error at the word that was read last.
    pub fn error(&self, message: impl Into<String>) -> Diagnostic {
        Code::Script.error(self.span, message)
    }

    pub fn expected(&self, what: &str) -> Diagnostic {
        match self.text(self.span) {
            "" => self.error(format!("expected {what}")),
            found => self.error(format!("expected {what}, found `{found}`")),
        }
    }

    pub fn unsupported(&self, what: impl std::fmt::Display) -> Diagnostic {
        Code::Unsupported.refusal(self.span, format!("{what} is not supported"))
    }

    /// Refuses a count that is past its limit.
    pub fn within(&self, limit: Limit, count: u64) -> Result {
        limit
            .check(count)
            .map_err(|message| Code::Unsupported.refusal(self.span, message))
    }

    pub fn eat(&mut self, word: &str) -> bool {
        self.peek() == word && self.next() == word
    }

    pub fn expect(&mut self, word: &str) -> Result {
        if self.next() == word {
            Ok(())
        } else {
            Err(self.expected(&format!("`{word}`")))
        }
    }

    pub fn read<T>(&mut self, what: &str, read: impl FnOnce(&'a str) -> Option<T>) -> Result<T> {
        read(self.next()).ok_or_else(|| self.expected(what))
    }

    pub fn word(&mut self, what: &str) -> Result<&'a str> {
        self.read(what, |word| Some(word).filter(|word| !word.is_empty()))
    }

    pub fn parse<T: FromStr>(&mut self, what: &str) -> Result<T> {
        self.read(what, |word| word.parse().ok())
    }

    pub fn count<T: TryFrom<u32>>(&mut self) -> Result<T> {
        self.read("a whole number", |word| match word.parse().ok()? {
            Datum::Integer(value) => u32::try_from(value).ok()?.try_into().ok(),
            Datum::Float(_) => None,
        })
    }

    /// The count after `keyword`, if that comes next.
    pub fn count_after<T: TryFrom<u32>>(&mut self, keyword: &str) -> Result<Option<T>> {
        self.eat(keyword).then(|| self.count()).transpose()
    }

    pub fn array<T: FromStr + Default + Copy, const N: usize>(&mut self) -> Result<[T; N]> {
        let mut values = [T::default(); N];
        for value in &mut values {
            *value = self.parse("a number")?;
        }
        Ok(values)
    }

    pub fn topology(&mut self) -> Result<glisten_device::state::Topology> {
        if self.eat("PATCH_LIST") || self.eat("GL_PATCHES") {
            return Ok(glisten_device::state::Topology::PatchList);
        }
        // VkScript also has OpenGL's names, in which a list is a plural.
        let name = |word: &str| {
            word.trim_start_matches("VK_PRIMITIVE_TOPOLOGY_")
                .trim_start_matches("GL_")
                .to_owned()
        };
        self.read("a topology", |word| {
            let name = name(word)
                .replace("S_ADJ", "_LIST_ADJ")
                .replace("WITH_", "")
                .replace("ADJ", "WITH_ADJ");
            name.strip_suffix('S')
                .map_or(name.parse(), |one| format!("{one}_LIST").parse())
                .ok()
        })
    }

    pub fn switch(&mut self) -> Result<bool> {
        self.read("`on` or `off`", |word| {
            ["off", "on"].contains(&word).then_some(word == "on")
        })
    }

    /// As many of the next words as parse.
    pub fn many<T: FromStr>(&mut self) -> Vec<T> {
        std::iter::from_fn(|| self.peek().parse().ok().inspect(|_| _ = self.next())).collect()
    }

    /// One or more numbers.
    pub fn values(&mut self) -> Result<Vec<Datum>> {
        Ok([self.parse("a number")?]
            .into_iter()
            .chain(self.many())
            .collect())
    }

    pub fn tolerances(&mut self) -> Result<Vec<Tolerance>> {
        let mut all = Vec::new();
        while let Ok(value) = self.peek().trim_end_matches('%').parse() {
            let is_percent = self.next().ends_with('%') || self.eat("%");
            all.push(if is_percent {
                Tolerance::Percent(value)
            } else {
                Tolerance::Absolute(value)
            });
        }
        if all.is_empty() {
            Err(self.error("expected a tolerance"))
        } else {
            Ok(all)
        }
    }
}
