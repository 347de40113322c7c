//! Tokens, as the preprocessor and the parser both see them.

use glisten_base::{Interner, Span, Symbol};

macro_rules! punctuation {
    ($($name:ident $text:literal)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Punct { $($name),* }

        impl Punct {
            pub fn text(self) -> &'static str {
                static TEXTS: &[&str] = &[$($text),*];
                TEXTS[self as usize]
            }

            /// The longest punctuator at the start of `bytes`.
            #[inline]
            pub fn starting(bytes: [u8; 3]) -> Option<Punct> {
                // Indexed by first byte: where its candidates start among the rows, longest first.
                const ROWS: &[(Punct, &str)] = &[$((Punct::$name, $text)),*];
                const FIRST: [u8; 128] = {
                    let (mut table, mut row) = ([u8::MAX; 128], ROWS.len());
                    while row > 0 {
                        row -= 1;
                        table[ROWS[row].1.as_bytes()[0] as usize] = row as u8;
                    }
                    table
                };
                let rows = ROWS.get(usize::from(*FIRST.get(usize::from(bytes[0]))?)..)?;
                rows.iter().find(|row| row.1.bytes().zip(bytes).all(|(a, b)| a == b)).map(|row| row.0)
            }
        }
    };
}

// Rows with one first character stand together, the longest first.
punctuation! {
    LeftParen "(" RightParen ")" LeftBracket "[" RightBracket "]" LeftBrace "{" RightBrace "}"
    Dot "." Comma "," Colon ":" Semicolon ";" Question "?" Tilde "~" Paste "##" Hash "#"
    Increment "++" AddAssign "+=" Plus "+" Decrement "--" SubAssign "-=" Minus "-"
    MulAssign "*=" Star "*" DivAssign "/=" Slash "/" ModAssign "%=" Percent "%"
    ShlAssign "<<=" Shl "<<" LessEqual "<=" Less "<" ShrAssign ">>=" Shr ">>" GreaterEqual ">=" Greater ">"
    Equal "==" Assign "=" NotEqual "!=" Bang "!"
    AndAnd "&&" AndAssign "&=" And "&" OrOr "||" OrAssign "|=" Or "|" XorXor "^^" XorAssign "^=" Xor "^"
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    Word(Symbol),
    /// Anything that starts like a number. The parser says whether it is one.
    Number(Symbol),
    /// The text between the quotes, escapes included.
    String(Symbol),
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
        Token { kind, span, after_space: false, frozen: false }
    }

    pub fn is(&self, punct: Punct) -> bool {
        self.kind == TokenKind::Punct(punct)
    }

    pub fn word(&self) -> Option<Symbol> {
        if let TokenKind::Word(symbol) = self.kind { Some(symbol) } else { None }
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
