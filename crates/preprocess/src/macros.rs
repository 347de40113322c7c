//! Defines and expands macros.

use std::rc::Rc;

use glisten_base::{Code, Expansion, Id, Interner, Severity, Span, Symbol, limits};

use super::{Construct, Dialect, Lexer, Preprocessor, Punct, Token, TokenKind};

/// How many tokens macros may make in one unit.
const MAX_EXPANDED: usize = limits::MACRO_TOKENS.most as usize;

#[derive(Clone, Default)]
pub(super) struct Slot {
    definition: Definition,
    pub expanding: bool,
}

#[derive(Clone, Default)]
enum Definition {
    /// Not yet compared with the predefined names.
    #[default]
    Unseen,
    None,
    Predefined,
    User(Rc<Macro>),
}

impl Slot {
    #[inline(always)]
    pub fn is_no_macro(&mut self, dialect: &dyn Dialect, names: &Interner, name: Symbol) -> bool {
        matches!(self.definition, Definition::None) || self.proves_no_macro(dialect, names, name)
    }

    #[inline(never)]
    fn proves_no_macro(&mut self, dialect: &dyn Dialect, names: &Interner, name: Symbol) -> bool {
        if matches!(self.definition, Definition::Unseen) {
            let name = &names[name];
            let is_predefined =
                matches!(name, "__LINE__" | "__FILE__") || dialect.predefined(name).is_some();
            self.definition = if is_predefined {
                Definition::Predefined
            } else {
                Definition::None
            };
        }
        matches!(self.definition, Definition::None)
    }
}

struct Macro {
    /// `None` for a macro that takes no argument list.
    parameters: Option<Vec<Symbol>>,
    /// The last parameter takes all further arguments.
    is_variadic: bool,
    body: Vec<Token>,
    name_span: Span,
}

impl Preprocessor<'_> {
    #[inline]
    pub(super) fn is_defined(&mut self, name: Symbol) -> bool {
        !self.macros[name].is_no_macro(self.dialect, self.names, name)
    }

    /// The value of a predefined macro that is used at `span`.
    fn predefined(&mut self, name: Symbol, span: Span) -> Option<TokenKind> {
        let number = match &self.names[name] {
            "__LINE__" => self.sources.locate(span).map_or(0, |place| place.line),
            "__COUNTER__" => {
                self.counter += 1;
                self.counter - 1
            }
            "__FILE__" => {
                let file = self.sources.locate(span).map_or("0", |place| place.name);
                match file.parse() {
                    Ok(number) => number,
                    Err(_) if self.dialect.switches().names_files => {
                        return Some(TokenKind::String(self.names.intern(file)));
                    }
                    Err(_) => 0,
                }
            }
            other => self.dialect.predefined(other)?,
        };
        Some(TokenKind::Number(self.names.intern(&number.to_string())))
    }

    /// Applies `-D` and `-U`.
    pub(super) fn define_all(&mut self, macros: &[(String, Option<String>)]) {
        for (name, value) in macros {
            let mut lexer = Lexer::new(
                format!("{name} {}", value.as_deref().unwrap_or("")).into(),
                0,
            );
            let tokens = std::iter::from_fn(|| {
                Some(lexer.next(self.names)).filter(|token| token.kind != TokenKind::End)
            });
            let tokens: Vec<Token> = tokens
                .map(|token| Token {
                    span: Span::NONE,
                    ..token
                })
                .collect();
            match (tokens.first().and_then(Token::word), value) {
                (Some(name), None) => self.macros[name].definition = Definition::None,
                (Some(name), Some(_)) => {
                    let definition = self.parse_definition(Span::NONE, &tokens[1..]);
                    self.record_definition(name, &tokens, &[]);
                    self.macros[name].definition =
                        definition.map_or(Definition::None, |d| Definition::User(d.into()));
                }
                (None, _) => self.error(
                    Code::Macro,
                    Span::NONE,
                    format!("`{name}` is not a macro name"),
                ),
            }
        }
    }

    /// The name that a `#define` or `#undef` line starts with, if it may be changed.
    fn changeable_name(&mut self, line: &[Token], directive: Span) -> Option<Symbol> {
        let span = line.first().map_or(directive, |token| token.span);
        let Some(name) = line.first().and_then(Token::word) else {
            self.error(Code::Macro, span, "expected a macro name");
            return None;
        };
        if &self.names[name] == "defined" {
            self.error(Code::Macro, span, "`defined` cannot be a macro");
            return None;
        }
        let Some(objection) = self
            .dialect
            .objection(Construct::MacroName(&self.names[name]), span)
        else {
            return Some(name);
        };
        let is_allowed = objection.severity == Severity::Warning;
        self.diagnostics.push(objection);
        is_allowed.then_some(name)
    }

    pub(super) fn define(&mut self, line: &[Token], directive: Span) {
        let Some(name) = self.changeable_name(line, directive) else {
            return;
        };
        if let Some(last) = line
            .last()
            .filter(|last| last.kind == TokenKind::Stray('\\'))
        {
            let message = "this backslash does not continue the macro, since something follows it on its line";
            self.diagnostics
                .push(Code::Macro.warning(last.span, message));
        }
        let Some(new) = self.parse_definition(line[0].span, &line[1..]) else {
            return;
        };
        if let Definition::User(old) = &self.macros[name].definition {
            let spelling = |m: &Macro| {
                m.body
                    .iter()
                    .map(|token| (token.kind, token.after_space))
                    .collect::<Vec<_>>()
            };
            if old.parameters != new.parameters || spelling(old) != spelling(&new) {
                let message = format!("macro `{}` is redefined differently", &self.names[name]);
                let severity = if self.dialect.switches().follows_cpp {
                    Severity::Warning
                } else {
                    Severity::Error
                };
                let error = Code::Macro.diagnostic(severity, new.name_span, message);
                self.diagnostics
                    .push(error.note(old.name_span, "the earlier definition"));
            }
        }
        self.record_definition(name, line, &new.body);
        self.macros[name].definition = Definition::User(new.into());
    }

    pub(super) fn undefine(&mut self, line: &[Token], directive: Span) {
        if let Some(name) = self.changeable_name(line, directive) {
            self.macros[name].definition = Definition::None;
            self.record_mention(name, line[0].span);
            self.expect_end(&line[1..]);
        }
    }

    fn parse_definition(&mut self, name_span: Span, mut rest: &[Token]) -> Option<Macro> {
        let mut parameters = None;
        let mut is_variadic = false;
        if rest
            .first()
            .is_some_and(|token| token.is(Punct::LeftParen) && !token.after_space)
        {
            let close = rest.iter().position(|token| token.is(Punct::RightParen));
            let mut list = rest[1..close.unwrap_or(1)].to_vec();
            if let Some((named, dots)) = list.split_last_chunk::<3>()
                && dots.iter().all(|dot| dot.is(Punct::Dot))
                && self.dialect.switches().follows_cpp
            {
                is_variadic = true;
                list.truncate(named.len());
                if list.last().is_none_or(|last| last.word().is_none()) {
                    list.push(Token::new(
                        TokenKind::Word(self.names.intern("__VA_ARGS__")),
                        name_span,
                    ));
                }
            }
            let names = close.and_then(|_| match &list[..] {
                [] => Some(Vec::new()),
                list => list
                    .split(|t| t.is(Punct::Comma))
                    .map(|item| if let [name] = item { name.word() } else { None })
                    .collect(),
            });
            let distinct =
                |names: &Vec<Symbol>| (1..names.len()).all(|at| !names[..at].contains(&names[at]));
            parameters = names.filter(distinct);
            if parameters.is_none() {
                self.error(
                    Code::Macro,
                    rest[0].span,
                    "expected distinct parameter names, separated by commas, and `)`",
                );
                return None;
            }
            rest = &rest[close? + 1..];
        }
        let mut body = rest.to_vec();
        for token in &mut body {
            if let Some(index) = parameters
                .iter()
                .flatten()
                .position(|&name| token.word() == Some(name))
            {
                token.kind = TokenKind::Parameter(index as u32);
            }
        }
        if let Some(hash) = body.iter().find(|token| token.is(Punct::Hash)) {
            self.check(Construct::Quoting, hash.span);
        }
        if let Some(first) = body.first_mut() {
            first.after_space = false;
        }
        Some(Macro {
            parameters,
            is_variadic,
            body,
            name_span,
        })
    }

    #[inline]
    pub(super) fn next_expanded(&mut self) -> Token {
        loop {
            let mut token = self.next_raw();
            match token.kind {
                TokenKind::Word(name) if !token.frozen && self.is_defined(name) => {
                    token.frozen = self.macros[name].expanding;
                    if token.frozen || !self.expand(name, token) {
                        return token;
                    }
                }
                _ => return token,
            }
        }
    }

    /// Expands a list of tokens on its own.
    pub(super) fn expand_list(&mut self, tokens: &[Token]) -> Vec<Token> {
        self.pending.push(Token::new(TokenKind::End, Span::NONE));
        self.pending.extend(tokens.iter().rev());
        std::iter::from_fn(|| {
            Some(self.next_expanded()).filter(|token| token.kind != TokenKind::End)
        })
        .collect()
    }

    /// Replaces a use of a macro by its body, unless it lacks the argument list that it needs.
    fn expand(&mut self, name: Symbol, used: Token) -> bool {
        let Definition::User(definition) = self.macros[name].definition.clone() else {
            let Some(kind) = self.predefined(name, used.span) else {
                return false;
            };
            self.pending.push(Token { kind, ..used });
            return true;
        };
        let mut arguments = Vec::new();
        let mut end = used.span;
        if let Some(parameters) = &definition.parameters {
            let next = self.next_raw();
            if !next.is(Punct::LeftParen) {
                self.pending.push(next);
                return false;
            }
            let Some(given) =
                self.arguments(name, used.span, parameters.len(), definition.is_variadic)
            else {
                return true;
            };
            (arguments, end) = given;
        }
        self.record_mention(name, used.span);
        let expansions = &mut self.sources.expansions;
        if expansions.len() < MAX_EXPANDED / 64 {
            expansions.push(Expansion {
                used_at: used.span,
                defined_at: definition.name_span,
            });
        }
        let mut body = std::mem::take(&mut self.spare_body);
        body.clear();
        if arguments.is_empty() && !definition.body.iter().any(|token| token.is(Punct::Paste)) {
            body.extend(definition.body.iter().map(|&token| Token {
                span: used.span,
                ..token
            }));
        } else {
            body = self.substitute(&definition.body, &arguments, used.span);
        }
        // `__LINE__` in the body, or in the macros that it uses, is the line on which the use ends.
        if end == used.span && self.latest_use[0] == used.span {
            end = self.latest_use[1];
        }
        self.latest_use = [used.span, end];
        if let Some(line) = (end != used.span)
            .then(|| self.names.get("__LINE__"))
            .flatten()
        {
            let is_own_line =
                |token: &&mut Token| token.word() == Some(line) && token.span == used.span;
            for token in body.iter_mut().filter(is_own_line) {
                token.span = end;
            }
        }
        if let Some(first) = body.first_mut() {
            first.after_space = used.after_space;
        }
        self.count(body.len() + 1, used.span);
        self.macros[name].expanding = true;
        self.pending.push(Token::new(
            TokenKind::Resume(Symbol::new(name.index())),
            used.span,
        ));
        self.pending.extend(body.iter().rev());
        self.spare_body = body;
        true
    }

    fn count(&mut self, tokens: usize, span: Span) {
        self.expanded += tokens;
        if self.expanded > MAX_EXPANDED {
            self.give_up(span, limits::MACRO_TOKENS.into());
        }
    }

    /// Reads the arguments of a use, and gives the place of their `)` too.
    fn arguments(
        &mut self,
        name: Symbol,
        span: Span,
        wanted: usize,
        is_variadic: bool,
    ) -> Option<(Vec<Vec<Token>>, Span)> {
        let mut arguments = Vec::new();
        let mut current = Vec::new();
        let mut depth = 0usize;
        let end = loop {
            let token = self.next_raw();
            match token.kind {
                TokenKind::End => {
                    self.pending.push(token);
                    self.error(
                        Code::Macro,
                        span,
                        format!("the arguments of macro `{}` never end", &self.names[name]),
                    );
                    return None;
                }
                TokenKind::Punct(Punct::RightParen) if depth == 0 => break token.span,
                TokenKind::Punct(Punct::Comma)
                    if depth == 0 && !(is_variadic && arguments.len() + 1 == wanted) =>
                {
                    arguments.push(std::mem::take(&mut current))
                }
                _ => {
                    depth = depth + usize::from(token.is(Punct::LeftParen))
                        - usize::from(token.is(Punct::RightParen));
                    current.push(token);
                }
            }
        };
        self.count(current.len(), span);
        if wanted > 0 || !arguments.is_empty() || !current.is_empty() {
            arguments.push(current);
        }
        if is_variadic && arguments.len() + 1 == wanted {
            arguments.push(Vec::new());
        }
        if arguments.len() != wanted {
            self.error(
                Code::Macro,
                span,
                format!(
                    "macro `{}` takes {wanted} arguments, not {}",
                    &self.names[name],
                    arguments.len()
                ),
            );
            return None;
        }
        Some((arguments, end))
    }

    /// Tokens of the body take the span of the use; those of arguments keep their own.
    fn substitute(&mut self, body: &[Token], arguments: &[Vec<Token>], span: Span) -> Vec<Token> {
        let mut out: Vec<Token> = Vec::with_capacity(body.len());
        let mut expanded: Vec<Option<Vec<Token>>> = vec![None; arguments.len()];
        // Where the left operand of a `##` would start; it may be empty.
        let mut operand_start = 0;
        for (at, &token) in body.iter().enumerate() {
            let pastes = |at: usize| body.get(at).is_some_and(|token| token.is(Punct::Paste));
            let quotes = |at: usize| matches!(body.get(at..), Some([hash, Token { kind: TokenKind::Parameter(_), .. }, ..]) if hash.is(Punct::Hash));
            let start = out.len();
            match token.kind {
                TokenKind::Punct(Punct::Hash) if quotes(at) => continue,
                TokenKind::Parameter(index) if quotes(at.wrapping_sub(1)) => {
                    out.push(self.quote(&arguments[index as usize], span))
                }
                TokenKind::Punct(Punct::Paste) if at == 0 || at + 1 == body.len() => {
                    self.error(Code::Macro, span, "`##` needs a token on each side")
                }
                TokenKind::Punct(Punct::Paste) => continue,
                // `, ## __VA_ARGS__` pastes nothing, but drops the comma if there are no arguments.
                TokenKind::Parameter(index)
                    if at >= 2
                        && pastes(at - 1)
                        && body[at - 2].is(Punct::Comma)
                        && self.dialect.switches().follows_cpp =>
                {
                    if arguments[index as usize].is_empty() {
                        out.pop();
                    }
                    out.extend(&arguments[index as usize]);
                    continue;
                }
                TokenKind::Parameter(index)
                    if (pastes(at + 1) || pastes(at.wrapping_sub(1)))
                        && !self.dialect.switches().expands_before_pasting =>
                {
                    out.extend(&arguments[index as usize])
                }
                TokenKind::Parameter(index) if out.len() <= MAX_EXPANDED => {
                    let index = index as usize;
                    out.extend(
                        &*expanded[index]
                            .get_or_insert_with(|| self.expand_argument(&arguments[index], span)),
                    );
                }
                _ => out.push(Token { span, ..token }),
            }
            if let Some(first) = out.get_mut(start) {
                first.after_space = token.after_space;
            }
            if !pastes(at.wrapping_sub(1)) {
                operand_start = start;
            } else if operand_start < start && start < out.len() {
                let right = out.remove(start);
                out[start - 1] = self.paste(out[start - 1], right, span);
            }
        }
        out
    }

    fn expand_argument(&mut self, argument: &[Token], span: Span) -> Vec<Token> {
        if !limits::NESTING.allows(self.nesting + 1) {
            self.give_up(span, limits::NESTING.into());
        }
        self.nesting += 1;
        let tokens = self.expand_list(argument);
        self.nesting -= 1;
        tokens
    }

    /// `#argument`, which is glslang's addition to GLSL. Unlike C's, it expands the argument first.
    fn quote(&mut self, argument: &[Token], span: Span) -> Token {
        let mut text = String::new();
        for token in self.expand_argument(argument, span) {
            text.extend((token.after_space && !text.is_empty()).then_some(' '));
            match token.kind {
                TokenKind::String(inner) => text += &self.names[inner],
                _ => text += &token.spelling(self.names),
            }
        }
        self.count(text.len(), span);
        Token::new(TokenKind::String(self.names.intern(&text)), span)
    }

    fn paste(&mut self, left: Token, right: Token, span: Span) -> Token {
        self.check(Construct::Pasting, span);
        let text = left.spelling(self.names) + &right.spelling(self.names);
        self.count(text.len(), span);
        let mut lexer = Lexer::new(text.as_str().into(), 0);
        let kind = lexer.next(self.names).kind;
        if !lexer.is_done() || kind == TokenKind::End {
            self.error(
                Code::Macro,
                span,
                format!("`##` makes `{text}`, which is not one token"),
            );
            return left;
        }
        Token {
            kind,
            span,
            frozen: false,
            ..left
        }
    }
}
