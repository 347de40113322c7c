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

impl Punct {
    /// The operator that a compound assignment applies.
    pub fn applied_operator(self) -> Option<Punct> {
        use Punct::*;
        Some(match self {
            AddAssign => Plus,
            SubAssign => Minus,
            MulAssign => Star,
            DivAssign => Slash,
            ModAssign => Percent,
            ShlAssign => Shl,
            ShrAssign => Shr,
            AndAssign => And,
            OrAssign => Or,
            XorAssign => Xor,
            _ => return None,
        })
    }

    /// How tightly a binary operator binds, from 1 up. This is C's order, with GLSL's `^^` added.
    #[inline]
    pub fn precedence(self) -> Option<u8> {
        use Punct::*;
        Some(match self {
            OrOr => 1,
            XorXor => 2,
            AndAnd => 3,
            Or => 4,
            Xor => 5,
            And => 6,
            Equal | NotEqual => 7,
            Less | Greater | LessEqual | GreaterEqual => 8,
            Shl | Shr => 9,
            Plus | Minus => 10,
            Star | Slash | Percent => 11,
            _ => return None,
        })
    }
}

/// A decimal, octal or hexadecimal integer, and the suffix after it.
pub fn parse_integer(text: &str) -> Option<(u64, &str)> {
    let (radix, body) = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &text[2..]),
        [b'0', ..] => (8, text),
        _ => (10, text),
    };
    let mut value = 0u64;
    let mut length = 0;
    // An 8 or 9 is no suffix, so it makes an octal number invalid.
    for digit in body
        .bytes()
        .map_while(|byte| char::from(byte).to_digit(radix.max(10)))
    {
        if digit >= radix {
            return None;
        }
        value = value.checked_mul(radix.into())?.checked_add(digit.into())?;
        length += 1;
    }
    (length > 0).then(|| (value, &body[length..]))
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
    /// A character that no token starts with.
    Stray(char),
    /// A directive for the parser, by the number that the dialect gave it.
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

    #[inline]
    pub fn is(&self, punct: Punct) -> bool {
        self.kind == TokenKind::Punct(punct)
    }

    #[inline]
    pub fn word(&self) -> Option<Symbol> {
        if let TokenKind::Word(symbol) = self.kind {
            Some(symbol)
        } else {
            None
        }
    }

    /// The token as a message shows it.
    pub fn quoted(&self, names: &Interner) -> String {
        match self.kind {
            TokenKind::Stray(letter) if letter.is_whitespace() => {
                format!("the special space U+{:04X}", u32::from(letter))
            }
            TokenKind::Stray(letter)
                if letter.escape_debug().nth(1) == Some('u') || letter.is_control() =>
            {
                format!("the invisible character U+{:04X}", u32::from(letter))
            }
            _ => format!("`{}`", self.spelling(names)),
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
