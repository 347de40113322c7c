//! Splits the text form into tokens.

#[derive(Clone, Copy)]
pub(super) struct Token<'a> {
    /// Empty at the end of the text.
    pub text: &'a str,
    pub offset: usize,
    pub starts_line: bool,
}

fn is_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '.' | '-' | '|')
}

/// A token is one punctuation mark, or a word or string with an optional sigil.
pub(super) fn tokens(text: &str) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    let mut rest = text;
    let mut starts_line = true;
    while let Some(first) = rest.chars().next() {
        if first.is_whitespace() || rest.starts_with("//") {
            starts_line |= first == '\n';
            rest = &rest[if first == '/' {
                rest.find('\n').unwrap_or(rest.len())
            } else {
                first.len_utf8()
            }..];
            continue;
        }
        let mut end = usize::from("%@$'#+".contains(first));
        if rest[end..].starts_with('"') {
            end += rest[end + 1..].find('"').map_or(0, |length| length + 2);
        }
        end += rest[end..]
            .find(|c| !is_word(c))
            .unwrap_or(rest.len() - end);
        let end = if rest.starts_with("->") {
            2
        } else {
            end.max(first.len_utf8())
        };
        tokens.push(Token {
            text: &rest[..end],
            offset: text.len() - rest.len(),
            starts_line,
        });
        rest = &rest[end..];
        starts_line = false;
    }
    tokens.push(Token {
        text: "",
        offset: text.len(),
        starts_line: true,
    });
    tokens
}

/// Quotes text. A backslash and two hexadecimal digits stand for an ASCII character.
pub(super) fn quote(text: &str) -> String {
    let escape = |c: char| {
        if c.is_ascii_control() || c == '"' || c == '\\' {
            format!("\\{:02x}", c as u32)
        } else {
            c.into()
        }
    };
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}

/// The text within the quotes that `token` starts with.
pub(super) fn unquote(token: &str) -> Option<String> {
    let mut pieces = token.strip_prefix('"')?.split_once('"')?.0.split('\\');
    let first = pieces.next()?.to_owned();
    pieces.try_fold(first, |text, piece| {
        Some(format!(
            "{text}{}{}",
            char::from(u8::from_str_radix(piece.get(..2)?, 16).ok()?),
            &piece[2..]
        ))
    })
}
