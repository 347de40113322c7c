//! Carries out the lines that start with `#`.

use super::listing::Echo;
use super::{Construct, IncludeKind, Line, Outcome, Position, Preprocessor, Token, TokenKind};
use glisten_base::{Code, Span, limits};

/// An `#if` that has not reached its `#endif`.
pub(super) struct Condition {
    pub span: Span,
    taken: bool,
    seen_else: bool,
}

impl Preprocessor<'_> {
    /// Carries out the dialect's opening directive, if the unit starts with it.
    pub(super) fn opening_directive(&mut self) {
        let start = self.input().lexer.clone();
        if !self.read_opening_directive() {
            let input = self.input();
            input.lexer = start;
            input.at_line_start = true;
        }
    }

    fn read_opening_directive(&mut self) -> bool {
        let Some(wanted) = self.dialect.opening_directive() else {
            return false;
        };
        let mut position = Position::FirstLine;
        while !self.input().lexer.eat_hash() {
            if self.input().lexer.is_done() || self.lex().kind != TokenKind::End {
                return false;
            }
            position = Position::Opening;
        }
        let name = self.lex();
        if name.word().is_none_or(|word| &self.names[word] != wanted) {
            return false;
        }
        let line = self.rest_of_line();
        self.hand_to_dialect(name, &line, position);
        true
    }

    /// Reads a directive whose `#` has been consumed, and then skips the groups that are not taken.
    pub(super) fn directive(&mut self) {
        while !self.carry_out() && self.skip_group() {}
    }

    /// Says whether the text after the directive is to be read.
    fn carry_out(&mut self) -> bool {
        let token = self.lex();
        let name = self.directive_name(token);
        let span = token.span;
        if token.kind == TokenKind::End {
            return true;
        } else if name == "include" {
            self.include(span);
            return true;
        }
        let line = self.rest_of_line();
        let mut is_read = true;

        match name {
            "define" => self.define(&line, span),
            "undef" => self.undefine(&line, span),
            "if" | "ifdef" | "ifndef" => {
                let taken = if name == "if" {
                    self.condition(&line, span)
                } else {
                    self.test_defined(&line, span) == (name == "ifdef")
                };
                self.conditions.push(Condition {
                    span,
                    taken,
                    seen_else: false,
                });
                is_read = taken;
            }
            "elif" | "else" | "endif" => is_read = self.next_group(name, &line, span),
            "line" => self.line(&line, span),
            // A C preprocessor marks lines as `# 5 "file" flags`.
            "" if matches!(token.kind, TokenKind::Number(_))
                && self.dialect.switches().follows_cpp =>
            {
                let marker: Vec<Token> = [token].into_iter().chain(line.first().copied()).collect();
                self.line(&marker, span);
            }
            "pragma" if matches!(line[..], [only] if only.word().is_some_and(|word| &self.names[word] == "once")) =>
            {
                self.echo(name, &line, span);
                let identity = self.input().identity.clone();
                self.included_once.insert(identity);
            }
            "error" => {
                let text = line
                    .first()
                    .zip(line.last())
                    .map(|(first, last)| first.span.to(last.span));
                self.error(
                    Code::ErrorDirective,
                    span,
                    format!("#error {}", self.sources.text(text.unwrap_or_default())),
                );
            }
            _ => self.hand_to_dialect(token, &line, Position::Later),
        }
        self.spare_line = line;
        is_read
    }

    /// Empty for a token that names none of C's directives.
    fn directive_name(&self, token: Token) -> &'static str {
        const NAMES: [&str; 12] = [
            "define", "endif", "if", "ifdef", "ifndef", "else", "elif", "undef", "include",
            "pragma", "line", "error",
        ];
        let name = token.word().map_or("", |name| &self.names[name]);
        NAMES.into_iter().find(|&known| known == name).unwrap_or("")
    }

    pub(super) fn rest_of_line(&mut self) -> Vec<Token> {
        let mut line = std::mem::take(&mut self.spare_line);
        line.clear();
        loop {
            match self.lex() {
                Token {
                    kind: TokenKind::End,
                    ..
                } => return line,
                token => line.push(token),
            }
        }
    }

    pub(super) fn expect_end(&mut self, rest: &[Token]) {
        if let Some(extra) = rest.first() {
            let spelling = extra.spelling(self.names);
            self.check(Construct::ExtraToken(&spelling), extra.span);
        }
    }

    fn test_defined(&mut self, line: &[Token], span: Span) -> bool {
        let Some(name) = line.first().and_then(Token::word) else {
            self.error(Code::Directive, span, "expected a macro name");
            return false;
        };
        self.expect_end(&line[1..]);
        self.record_mention(name, line[0].span);
        self.is_defined(name)
    }

    /// Handles `#elif`, `#else` or `#endif`, and says whether the text after it is to be read.
    fn next_group(&mut self, name: &str, line: &[Token], span: Span) -> bool {
        let outer = self.input().outer_conditions;
        let is_open_here = self.conditions.len() > outer;
        let Some(mut condition) = self.conditions.pop_if(|_| is_open_here) else {
            self.error(Code::Directive, span, format!("`#{name}` has no `#if`"));
            return true;
        };
        if name != "elif" {
            self.expect_end(line);
        }
        if name == "endif" {
            return true;
        }
        if std::mem::replace(&mut condition.seen_else, name == "else") {
            self.error(
                Code::Directive,
                span,
                format!("`#{name}` comes after `#else`"),
            );
        }
        let enters = !condition.taken && (name == "else" || self.condition(line, span));
        condition.taken |= enters;
        self.conditions.push(condition);
        enters
    }

    fn hand_to_dialect(&mut self, name: Token, tokens: &[Token], position: Position) {
        let span = name.span;
        if self.echoes.is_some() {
            self.echo(&name.spelling(self.names), tokens, span);
        }
        let text = name.word().map_or("", |word| &self.names[word]);
        let line = Line {
            name: text,
            span,
            tokens,
            names: self.names,
            position,
        };
        match self.dialect.directive(&line, self.diagnostics) {
            Outcome::Done => {}
            Outcome::PassedOn(number) => self
                .tokens
                .push(Token::new(TokenKind::Directive(number), span)),
            Outcome::Unknown => self.error(
                Code::Directive,
                span,
                format!("there is no directive `#{}`", name.spelling(self.names)),
            ),
        }
    }

    /// Keeps a directive for the listing, if one is being made.
    pub(super) fn echo(&mut self, name: &str, line: &[Token], span: Span) {
        if let Some(echoes) = &mut self.echoes {
            let spaced = |token: &Token| {
                [
                    " ".repeat(token.after_space.into()),
                    token.spelling(self.names),
                ]
            };
            let text = format!(
                "#{name}{}",
                line.iter().flat_map(spaced).collect::<String>()
            );
            echoes.push(Echo {
                position: self.tokens.len(),
                span,
                text,
                next_line: None,
            });
        }
    }

    /// Tells the listing that the next line is number `next` of `file`.
    pub(super) fn echo_line(&mut self, next: u32, file: impl std::fmt::Display, span: Span) {
        let number = next.wrapping_sub(self.line_bias());
        if let Some(echoes) = &mut self.echoes {
            let text = format!("#line {number} {file}");
            echoes.push(Echo {
                position: self.tokens.len(),
                span,
                text,
                next_line: Some(next),
            });
        }
    }

    /// How far the next line's number is past the one in `#line`.
    fn line_bias(&self) -> u32 {
        u32::from(!self.dialect.switches().numbers_next_line)
    }

    fn line(&mut self, line: &[Token], span: Span) {
        let tokens = self.expand_list(line);
        let mut rest = &tokens[..];
        let Some(number) = self.expression(&mut rest, span) else {
            return;
        };
        let (name, spelling) = match rest {
            [] => (None, String::new()),
            [
                token @ Token {
                    kind: TokenKind::String(name),
                    ..
                },
                after @ ..,
            ] => {
                self.check(Construct::FileNameInLine, token.span);
                rest = after;
                (Some(self.names[*name].into()), token.spelling(self.names))
            }
            _ => {
                let Some(source) = self.expression(&mut rest, span) else {
                    return;
                };
                (Some(source.to_string().into()), source.to_string())
            }
        };
        self.expect_end(rest);
        let next = (number as u32).wrapping_add(self.line_bias());
        self.echo_line(next, spelling, span);
        let file = self.input().file;
        let address = self.input().address();
        self.sources.renumber(file, address, next, name);
    }

    fn include(&mut self, span: Span) {
        self.check(Construct::Include, span);
        let header = self
            .inputs
            .last_mut()
            .expect("a file is open")
            .header_name(self.names);
        let rest = self.rest_of_line();
        let Some(Token {
            kind: TokenKind::Header(header),
            span,
            ..
        }) = header
        else {
            return self.error(
                Code::Include,
                span,
                "expected a file name in quotes or angle brackets",
            );
        };
        let header = &self.names[header];
        let kind = if header.starts_with('"') {
            IncludeKind::Quoted
        } else {
            IncludeKind::Angled
        };
        let name = header[1..header.len() - 1].to_owned();
        self.expect_end(&rest);
        if !limits::INCLUDE_DEPTH.allows(self.inputs.len()) {
            return self.give_up(
                span,
                format!("{}; does `{name}` include itself?", limits::INCLUDE_DEPTH),
            );
        }
        if !limits::INCLUDES.allows(self.sources.files.len()) {
            return self.give_up(span, limits::INCLUDES.into());
        }

        let from = self.input().file;
        match self
            .includer
            .include(&name, kind, &self.sources.files[from].name)
        {
            Ok(include) if self.included_once.contains(&include.identity) => {}
            Ok(include) => {
                if self.echoes.is_some() && !self.dialect.switches().names_files {
                    let directive = self.dialect.name_files();
                    self.echo(directive, &[], Span::NONE);
                }
                self.echo_line(1, format_args!("\"{}\"", include.name), span);
                match self.sources.add(include.name, include.text, span) {
                    Some(file) => {
                        self.open(file, include.identity);
                        self.start_replay();
                    }
                    None => self.give_up(span, limits::SOURCE_BYTES.into()),
                }
            }
            Err(cause) => {
                self.error(
                    Code::Include,
                    span,
                    format!("cannot include `{name}`: {cause}"),
                );
                self.lacks_include = true;
            }
        }
    }
}
