//! Tokens, as the preprocessor and the parser both see them.

use glisten_base::{Interner, Span, Symbol};

const fn ascii(bytes: &[u8]) -> &str {
    match std::str::from_utf8(bytes) {
        Ok(text) => text,
        Err(_) => panic!("punctuators are ASCII"),
    }
}

macro_rules! punctuation {
    ($($name:ident [$($byte:literal)+])*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Punct { $($name),* }

        impl Punct {
            pub fn text(self) -> &'static str {
                static TEXTS: &[&str] = &[$(ascii(&[$($byte),+])),*];
                TEXTS[self as usize]
            }

            /// The longest punctuator at the start of `bytes`.
            #[inline]
            pub const fn starting(bytes: [u8; 3]) -> Option<Punct> {
                match bytes {
                    $([$($byte,)+ ..] => Some(Punct::$name),)*
                    _ => None,
                }
            }
        }
    };
}

// Rows with one first character stand together, the longest first.
punctuation! {
    LeftParen [b'('] RightParen [b')'] LeftBracket [b'['] RightBracket [b']'] LeftBrace [b'{']
    RightBrace [b'}'] Dot [b'.'] Comma [b','] Colon [b':'] Semicolon [b';'] Question [b'?'] Tilde [b'~']
    Paste [b'#' b'#'] Hash [b'#'] Increment [b'+' b'+'] AddAssign [b'+' b'='] Plus [b'+']
    Decrement [b'-' b'-'] SubAssign [b'-' b'='] Minus [b'-'] MulAssign [b'*' b'='] Star [b'*']
    DivAssign [b'/' b'='] Slash [b'/'] ModAssign [b'%' b'='] Percent [b'%'] ShlAssign [b'<' b'<' b'=']
    Shl [b'<' b'<'] LessEqual [b'<' b'='] Less [b'<'] ShrAssign [b'>' b'>' b'='] Shr [b'>' b'>']
    GreaterEqual [b'>' b'='] Greater [b'>'] Equal [b'=' b'='] Assign [b'='] NotEqual [b'!' b'='] Bang [b'!']
    AndAnd [b'&' b'&'] AndAssign [b'&' b'='] And [b'&'] OrOr [b'|' b'|'] OrAssign [b'|' b'='] Or [b'|']
    XorXor [b'^' b'^'] XorAssign [b'^' b'='] Xor [b'^']
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    Word(Symbol),
    /// Anything that starts like a number. The parser says whether it is one.
    Number(Symbol),
    /// The text between the quotes, escapes included.
    String(Symbol),
    /// Only after `#include`: a file name with its quotes or angle brackets.
    Header(Symbol),
    Punct(Punct),
    /// A character that GLSL has no use for.
    Stray(char),
    /// An index into the unit's directives.
    Directive(u32),
    /// The end of a line, of a macro argument or of the unit.
    End,
    /// Only in a macro's body: the parameter with this index.
    Parameter(u32),
    /// Only during expansion: past this, the macro may be expanded again.
    Resume(Symbol),
}

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: TokenKind,
    pub span: Span,
    pub after_space: bool,
    /// Names a macro, but appeared in that macro's own expansion.
    pub frozen: bool,
}

impl Token {
    pub fn new(kind: TokenKind, span: Span) -> Token {
        Token {
            kind,
            span,
            after_space: false,
            frozen: false,
        }
    }

    pub fn is(&self, punct: Punct) -> bool {
        self.kind == TokenKind::Punct(punct)
    }

    pub fn word(&self) -> Option<Symbol> {
        if let TokenKind::Word(symbol) = self.kind {
            Some(symbol)
        } else {
            None
        }
    }

    pub fn spelling(&self, names: &Interner) -> String {
        match self.kind {
            TokenKind::Word(text) | TokenKind::Number(text) => names[text].into(),
            TokenKind::String(text) => format!("\"{}\"", &names[text]),
            TokenKind::Punct(punct) => punct.text().into(),
            TokenKind::Stray(character) => character.into(),
            _ => String::new(),
        }
    }
}
