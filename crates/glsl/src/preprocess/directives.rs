//! Carries out the lines that start with `#`.

use glisten_base::{Diagnostic, Span};
use glisten_caps::GlslExtension;

use super::{Behavior, Directive, IncludeKind, Preprocessor, Punct, Token, TokenKind};
use crate::Version;

const MAX_INCLUDE_DEPTH: usize = 200;

/// An `#if` that has not reached its `#endif`.
pub(super) struct Condition {
    pub span: Span,
    taken: bool,
    seen_else: bool,
}

impl Preprocessor<'_, '_> {
    /// Reads a directive whose `#` has been consumed.
    pub(super) fn directive(&mut self) {
        let token = self.lex();
        let (name, span) = (token.spelling(self.names), token.span);
        let first = !std::mem::replace(&mut self.started, true);
        if token.kind == TokenKind::End {
            return;
        } else if name == "include" {
            return self.include(span);
        }
        let line = self.rest_of_line();
        match &*name {
            "define" => self.define(&line, span),
            "undef" => self.undefine(&line, span),
            "if" | "ifdef" | "ifndef" => {
                let taken = if name == "if" {
                    self.condition(&line, span)
                } else {
                    self.test_defined(&line, span) == (name == "ifdef")
                };
                self.conditions.push(Condition { span, taken, seen_else: false });
                if !taken {
                    self.skip_groups();
                }
            }
            "elif" | "else" | "endif" => {
                if !self.next_group(&name, &line, span) {
                    self.skip_groups();
                }
            }
            "version" if first => self.version(&line, span),
            "version" => self.error(span, "`#version` must come before everything else"),
            "extension" => self.extension(&line, span),
            "line" => self.line(&line, span),
            "pragma" => self.pragma(line, span),
            "error" => {
                let text = line.first().zip(line.last()).map(|(first, last)| first.span.to(last.span));
                self.error(span, format!("#error {}", self.session.sources.text(text.unwrap_or_default())));
            }
            _ => self.error(span, format!("there is no directive `#{name}`")),
        }
    }

    fn rest_of_line(&mut self) -> Vec<Token> {
        std::iter::from_fn(|| Some(self.lex()).filter(|token| token.kind != TokenKind::End)).collect()
    }

    pub(super) fn expect_end(&mut self, rest: &[Token]) {
        if let Some(extra) = rest.first() {
            self.error(
                extra.span,
                format!("unexpected `{}` at the end of a directive", extra.spelling(self.names)),
            );
        }
    }

    fn test_defined(&mut self, line: &[Token], span: Span) -> bool {
        let Some(name) = line.first().and_then(Token::word) else {
            self.error(span, "expected a macro name");
            return false;
        };
        self.expect_end(&line[1..]);
        self.is_defined(name)
    }

    /// Handles `#elif`, `#else` or `#endif`, and says whether the text after it is to be read.
    fn next_group(&mut self, name: &str, line: &[Token], span: Span) -> bool {
        let outer = self.input().outer_conditions;
        let Some(mut condition) =
            self.conditions.split_off(outer.max(self.conditions.len().saturating_sub(1))).pop()
        else {
            self.error(span, format!("`#{name}` has no `#if`"));
            return true;
        };
        if name != "elif" {
            self.expect_end(line);
        }
        if name == "endif" {
            return true;
        }
        if std::mem::replace(&mut condition.seen_else, name == "else") {
            self.error(span, format!("`#{name}` comes after `#else`"));
        }
        let enters = !condition.taken && (name == "else" || self.condition(line, span));
        condition.taken |= enters;
        self.conditions.push(condition);
        enters
    }

    /// Skips to the next group that is taken, looking only at the names of directives.
    fn skip_groups(&mut self) {
        let mut depth = 0usize;
        while !self.input().lexer.is_done() {
            if !self.input().lexer.eat_hash() {
                self.input().lexer.skip_line();
                continue;
            }
            let token = self.lex();
            match token.word().map_or("", |name| &self.names[name]) {
                _ if token.kind == TokenKind::End => continue,
                "if" | "ifdef" | "ifndef" => depth += 1,
                "endif" if depth > 0 => depth -= 1,
                name @ ("elif" | "else" | "endif") if depth == 0 => {
                    let (name, line) = (name.to_string(), self.rest_of_line());
                    if self.next_group(&name, &line, token.span) {
                        return;
                    }
                    continue;
                }
                _ => {}
            }
            self.input().lexer.skip_line();
        }
    }

    fn version(&mut self, line: &[Token], span: Span) {
        let Some(number) = line.first().and_then(|token| token.spelling(self.names).parse().ok()) else {
            return self.error(span, "expected a version number");
        };
        match Version::new(number, line.get(1).map(|token| token.spelling(self.names)).as_deref()) {
            Ok(version) => self.unit.version = self.session.options.forced_version.unwrap_or(version),
            Err(message) => self.error(line[0].span, message),
        }
        self.expect_end(line.get(2..).unwrap_or_default());
    }

    fn pass_on(&mut self, directive: Directive, span: Span) {
        self.unit.tokens.push(Token::new(TokenKind::Directive(self.unit.directives.len() as u32), span));
        self.unit.directives.push(directive);
    }

    fn extension(&mut self, line: &[Token], span: Span) {
        let [name, Token { kind: TokenKind::Punct(Punct::Colon), .. }, behavior, rest @ ..] = line else {
            return self.error(span, "expected `#extension name : behavior`");
        };
        self.expect_end(rest);
        let behavior = match &*behavior.spelling(self.names) {
            "require" => Behavior::Require,
            "enable" => Behavior::Enable,
            "warn" => Behavior::Warn,
            "disable" => Behavior::Disable,
            _ => return self.error(behavior.span, "expected `require`, `enable`, `warn` or `disable`"),
        };
        let (span, name) = (name.span, name.spelling(self.names));
        let unknown = format!("extension not supported: {name}");
        match (GlslExtension::from_name(&name), behavior) {
            (None, Behavior::Warn | Behavior::Disable) if name == "all" => {
                self.pass_on(Directive::Extension(None, behavior), span)
            }
            (None, _) if name == "all" => self.error(span, "`all` takes only `warn` or `disable`"),
            (None, Behavior::Require) => self.error(span, unknown),
            (None, _) => self.session.diagnostics.push(Diagnostic::warning(span, unknown)),
            (known, _) => self.pass_on(Directive::Extension(known, behavior), span),
        }
    }

    fn pragma(&mut self, line: Vec<Token>, span: Span) {
        if matches!(&line[..], [only] if only.spelling(self.names) == "once") {
            let identity = self.input().identity.clone();
            self.included_once.insert(identity);
        } else {
            self.pass_on(Directive::Pragma(line), span);
        }
    }

    fn line(&mut self, line: &[Token], span: Span) {
        let tokens = self.expand_list(line);
        let mut rest = &tokens[..];
        let Some(number) = self.expression(&mut rest, span) else { return };
        let name = match rest {
            [] => None,
            [Token { kind: TokenKind::String(name), .. }] => Some(self.names[*name].into()),
            _ => self.expression(&mut rest, span).map(|source| source.to_string().into()),
        };
        // Before GLSL 3.30 the number is that of the directive's own line.
        let version = self.unit.version;
        let next = (number as u32).wrapping_add(u32::from(!version.is_es() && version.number < 330));
        let (file, address) = (self.input().file, self.input().lexer.address());
        self.session.sources.renumber(file, address, next, name);
    }

    fn include(&mut self, span: Span) {
        let header = self.input().lexer.header_name();
        let rest = self.rest_of_line();
        let Some((name, opener, span)) = header else {
            return self.error(span, "expected a file name in quotes or angle brackets");
        };
        self.expect_end(&rest);
        if self.inputs.len() >= MAX_INCLUDE_DEPTH {
            return self.give_up(
                span,
                format!("includes nest deeper than {MAX_INCLUDE_DEPTH}: does `{name}` include itself?"),
            );
        }
        let kind = if opener == b'"' { IncludeKind::Quoted } else { IncludeKind::Angled };
        let from = self.input().file;
        match self.session.includer.include(&name, kind, &self.session.sources.files[from].name) {
            Ok(include) if self.included_once.contains(&include.identity) => {}
            Ok(include) => match self.session.sources.add(include.name, include.text, span) {
                Some(file) => self.open(file, include.identity),
                None => self.give_up(span, "the included text is over the limit of 4 GiB".into()),
            },
            Err(cause) => self.give_up(span, format!("cannot include `{name}`: {cause}")),
        }
    }
}
