//! From tokens to a syntax tree, by recursive descent. The first fault in syntax ends the parse, unless the
//! tree is for an editor.
//!
//! As in C++, `(a) - b` and `a < b > (c)` cannot be read without knowing whether `a` is a type or a template. The
//! parser keeps just that much about each name; what a name stands for is the checker's business.

mod declaration;
mod expression;
mod literal;
mod recovery;
mod slang;
mod statement;
mod types;

use glisten_base::{Arena, Code, Diagnostic, Interner, SideTable, Span, Symbol, limits};
use glisten_preprocess::{Punct, Token, TokenKind};

use crate::preprocess::Unit;
use crate::syntax::*;
use crate::{Edition, predeclared};

type Parsed<T> = Result<T, Box<Diagnostic>>;

pub(crate) use slang::parse_slang;

pub(crate) fn parse(unit: &Unit, names: &mut Interner, mut tree: Tree) -> Parsed<Tree> {
    tree.allows_truncation = unit.allows_truncation;
    let mut parser = Parser::new(unit, names, &mut tree);
    let mut declarations = Vec::new();
    while parser.token().kind != TokenKind::End {
        declarations
            .extend(parser.recovering(|this| this.declaration(declaration::Place::Namespace))?);
    }
    Ok(Tree {
        declarations,
        ..tree
    })
}

/// What the grammar needs to know of a name.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Role {
    pub is_type: bool,
    pub is_template: bool,
    /// It is a variable of the function that is being read.
    pub is_local: bool,
}

impl Role {
    pub const VALUE: Role = Role {
        is_type: false,
        is_template: false,
        is_local: true,
    };
    pub const TYPE: Role = Role {
        is_type: true,
        is_template: false,
        is_local: false,
    };
}

struct Parser<'a> {
    unit: &'a Unit,
    names: &'a mut Interner,
    at: usize,
    /// The first half of the current `>>` has closed a list of template arguments.
    is_shift_split: bool,
    /// A `>` would close a list of template arguments.
    ends_at_greater: bool,
    depth: u32,
    exprs: &'a mut Arena<ExprId, Expr>,
    program: &'a mut crate::syntax::slang::Program,
    /// The operands of `each` that no `expand` has claimed yet.
    packs: Vec<ExprId>,
    roles: SideTable<Symbol, Option<Role>>,
    /// The roles to restore at the ends of the open blocks.
    shadowed: Vec<(Symbol, Role)>,
    notes: Option<&'a mut Notes>,
    /// The token of the latest fault that was forgiven, and how many it has had.
    forgiven: (usize, u32),
}

macro_rules! reserved {
    ($($word:literal)*) => {
        /// Without the modifiers.
        pub(crate) static RESERVED: &[&str] = &[$($word),*];

        fn is_reserved(word: &str) -> bool {
            matches!(word, $($word)|*) || Modifier::from_word(word).is_some_and(|modifier| !modifier.is_contextual())
        }
    };
}

reserved! {
    "if" "else" "for" "while" "do" "switch" "case" "default" "break" "continue" "return" "discard" "struct" "class"
    "enum" "typedef" "namespace" "using" "template" "typename" "true" "false" "this" "sizeof" "cbuffer" "tbuffer"
    "register" "packoffset"
}

impl<'a> Parser<'a> {
    fn new(unit: &'a Unit, names: &'a mut Interner, tree: &'a mut Tree) -> Parser<'a> {
        Parser {
            unit,
            names,
            at: 0,
            is_shift_split: false,
            ends_at_greater: false,
            depth: 0,
            exprs: &mut tree.exprs,
            program: &mut tree.program,
            packs: Vec::new(),
            roles: SideTable::new(None),
            shadowed: Vec::new(),
            notes: tree.notes.as_mut(),
            forgiven: (0, 0),
        }
    }

    fn is_slang(&self) -> bool {
        self.unit.slang_version.is_some()
    }

    fn peek(&self, ahead: usize) -> &Token {
        let tokens = &self.unit.tokens;
        &tokens[(self.at + ahead).min(tokens.len() - 1)]
    }

    fn token(&self) -> &Token {
        self.peek(0)
    }

    fn span(&self) -> Span {
        self.token().span
    }

    fn latest(&self) -> &Token {
        let tokens = &self.unit.tokens;
        &tokens[self.at.clamp(1, tokens.len()) - 1]
    }

    /// From `start` to the end of the latest token. Tokens from two files have no common span.
    fn since(&self, start: Span) -> Span {
        let last = self.latest().span;
        if last.end >= start.end {
            start.to(last)
        } else {
            start
        }
    }

    fn advance(&mut self) -> Span {
        let span = self.span();
        self.at += 1;
        self.is_shift_split = false;
        span
    }

    fn is(&self, punct: Punct) -> bool {
        self.token().is(punct)
    }

    fn eat(&mut self, punct: Punct) -> bool {
        let is_there = self.is(punct);
        if is_there {
            self.advance();
        }
        is_there
    }

    fn expect(&mut self, punct: Punct) -> Parsed<()> {
        if self.eat(punct) {
            return Ok(());
        }
        let mut error = self.unexpected(&format!("`{}`", punct.text()));
        if matches!(
            punct,
            Punct::Semicolon | Punct::RightParen | Punct::RightBracket
        ) && self.at > 0
        {
            let end = self.latest().span.end;
            error.span = Span { start: end, end };
            *error = error.clone().with_edit(error.span, punct.text());
        }
        match punct {
            Punct::Semicolon | Punct::RightParen | Punct::RightBracket => self.forgive(error),
            Punct::RightBrace if self.token().kind == TokenKind::End => self.forgive(error),
            _ => Err(error),
        }
    }

    /// The word some tokens ahead, or nothing.
    fn word_at(&self, ahead: usize) -> &str {
        self.peek(ahead)
            .word()
            .map_or("", |symbol| &self.names[symbol])
    }

    fn word(&self) -> &str {
        self.word_at(0)
    }

    fn eat_word(&mut self, word: &str) -> bool {
        let is_there = self.word() == word;
        if is_there {
            self.advance();
        }
        is_there
    }

    fn is_name(&self) -> bool {
        let word = self.word();
        let is_free =
            self.is_slang() && matches!(word, "sizeof" | "template" | "register" | "default");
        self.token().word().is_some() && (is_free || !is_reserved(word))
    }

    fn name(&mut self) -> Parsed<Name> {
        match self.token().word() {
            Some(symbol) if self.is_name() => Ok(Name {
                symbol,
                span: self.advance(),
            }),
            _ if self.follows_selector() => self.missing_name("a name"),
            _ => Err(self.unexpected("a name")),
        }
    }

    fn optional_name(&mut self) -> Option<Name> {
        if self.is_name() {
            self.name().ok()
        } else {
            None
        }
    }

    /// The lexer makes two tokens of `::`.
    fn is_scope_at(&self, ahead: usize) -> bool {
        let second = self.peek(ahead + 1);
        self.peek(ahead).is(Punct::Colon) && second.is(Punct::Colon) && !second.after_space
    }

    fn eat_scope(&mut self) -> bool {
        let is_there = self.is_scope_at(0);
        if is_there {
            self.at += 2;
        }
        is_there
    }

    fn unexpected(&self, wanted: &str) -> Box<Diagnostic> {
        let found = match self.token().kind {
            TokenKind::End => "the end of the file".into(),
            _ => self.token().quoted(self.names),
        };
        Box::new(Code::Syntax.error(self.span(), format!("expected {wanted}, found {found}")))
    }

    fn require_2021(&self, feature: &str) -> Parsed<()> {
        if self.unit.edition >= Edition::Hlsl2021 {
            return Ok(());
        }
        Err(Box::new(Code::Unavailable.error(
            self.span(),
            format!("{feature} need HLSL 2021; pass `-HV 2021`"),
        )))
    }

    fn deepen(&mut self) -> Parsed<()> {
        self.depth += 1;
        if limits::NESTING.allows(self.depth) {
            return Ok(());
        }
        Err(Box::new(Code::TooLarge.error(self.span(), limits::NESTING)))
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let depth = self.depth;
        self.deepen()?;
        let parsed = parse(self);
        self.depth = depth;
        parsed
    }

    /// Items between commas, up to a closing bracket that it consumes. A comma may follow the last in braces.
    fn separated<T>(
        &mut self,
        closer: Punct,
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let outer = std::mem::replace(&mut self.ends_at_greater, false);
        let mut items = Vec::new();
        if !self.is(closer) {
            items.push(item(self)?);
            while self.eat(Punct::Comma) && !(closer == Punct::RightBrace && self.is(closer)) {
                items.push(item(self)?);
            }
        }
        self.ends_at_greater = outer;
        self.expect(closer)?;
        Ok(items)
    }

    /// Passes over a pair of brackets and all between them.
    fn skip_brackets(&mut self, opener: Punct, closer: Punct) -> Parsed<()> {
        self.expect(opener)?;
        let mut open = 1;
        while open > 0 {
            if self.token().kind == TokenKind::End {
                return self.expect(closer);
            }
            open += i32::from(self.is(opener)) - i32::from(self.is(closer));
            self.advance();
        }
        Ok(())
    }

    fn role(&mut self, symbol: Symbol) -> Role {
        *self.roles[symbol].get_or_insert_with(|| predeclared::role(&self.names[symbol]))
    }

    /// Gives a name its role for the rest of the unit. Namespaces are not told apart.
    fn declare(&mut self, name: Name, role: Role) {
        let known = self.role(name.symbol);
        self.roles[name.symbol] = Some(Role {
            is_type: known.is_type || role.is_type,
            is_template: known.is_template || role.is_template,
            is_local: false,
        });
    }

    /// Gives a name its role until the end of the enclosing [`Self::scoped`].
    fn shadow(&mut self, name: Name, role: Role) {
        let known = self.role(name.symbol);
        self.shadowed.push((name.symbol, known));
        self.roles[name.symbol] = Some(role);
    }

    fn scoped<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let mark = self.shadowed.len();
        let parsed = self.nested(parse);
        for (symbol, role) in self.shadowed.drain(mark..).rev() {
            self.roles[symbol] = Some(role);
        }
        parsed
    }

    fn attributes(&mut self) -> Parsed<Vec<Attribute>> {
        let mut attributes = Vec::new();
        while self.eat(Punct::LeftBracket) {
            let is_double = self.eat(Punct::LeftBracket);
            attributes.extend(self.separated(Punct::RightBracket, Self::attribute)?);
            if is_double {
                self.expect(Punct::RightBracket)?;
            }
        }
        Ok(attributes)
    }

    fn attribute(&mut self) -> Parsed<Attribute> {
        self.note_label();
        let mut name = self.name()?;
        let mut namespace = None;
        if self.eat_scope() {
            namespace = Some(name.symbol);
            self.note_label();
            let inner = self.name()?;
            name = Name {
                symbol: inner.symbol,
                span: self.since(name.span),
            };
        }
        if self.is_slang() {
            self.respell_attribute(&mut namespace, &mut name);
        }
        let mut arguments = Vec::new();
        if self.eat(Punct::LeftParen) {
            arguments = self.separated(Punct::RightParen, Self::assignment)?;
        }
        Ok(Attribute {
            namespace,
            name,
            arguments,
        })
    }
}
