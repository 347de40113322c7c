//! What the raw text around a cursor says. The parser cannot tell, since half-typed code does not parse.

use std::ops::Range;

fn is_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

/// The word that holds or touches an offset; it may be empty.
pub fn word_at(text: &str, offset: usize) -> Range<usize> {
    text[..offset].trim_end_matches(is_word).len()
        ..text.len() - text[offset..].trim_start_matches(is_word).len()
}

/// The offset of the `.` that the word at `start` follows.
pub fn dot_before(text: &str, start: usize) -> Option<usize> {
    text[..start].trim_end().strip_suffix('.').map(str::len)
}

/// The same text with spaces for its comments and strings, and whether its end is inside one.
pub fn without_comments(text: &str) -> (String, bool) {
    let mut code = String::new();
    let mut rest = text;
    while let Some((start, open, close)) = rest.match_indices(['/', '"']).find_map(|(at, _)| {
        let is_closed = || {
            rest[at + 1..]
                .lines()
                .next()
                .is_some_and(|line| line.contains('"'))
        };
        let kinds = [
            ("//", "\n"),
            ("/*", "*/"),
            ("\"", if is_closed() { "\"" } else { "\n" }),
        ];
        kinds
            .into_iter()
            .find(|kind| rest[at..].starts_with(kind.0))
            .map(|(open, close)| (at, open, close))
    }) {
        let end = rest[start + open.len()..]
            .find(close)
            .map(|length| start + open.len() + length + close.len());
        code += &rest[..start];
        code += &" ".repeat(end.unwrap_or(rest.len()) - start);
        let Some(end) = end else { return (code, true) };
        rest = &rest[end..];
    }
    (code + rest, false)
}

/// The calls that are open at the end of `before`, innermost first: a name, and each argument so far.
pub fn open_calls(before: &str) -> Vec<(Range<usize>, Vec<Range<usize>>)> {
    let code = without_comments(before).0;
    let mut calls = Vec::new();
    let mut depth = 0;
    let mut arguments = Vec::new();
    let mut end = code.len();
    for (at, byte) in code.bytes().enumerate().rev() {
        match byte {
            b';' | b'{' | b'}' => break,
            b')' | b']' => depth += 1,
            b'(' | b'[' if depth > 0 => depth -= 1,
            b',' | b'(' | b'[' if depth == 0 => {
                arguments.insert(0, at + 1..end);
                let head = code[..at].trim_end();
                let name = word_at(head, head.len());
                end = if byte == b',' { at } else { code.len() };
                if byte != b',' {
                    let call = (name, std::mem::take(&mut arguments));
                    calls.extend(Some(call).filter(|call| byte == b'(' && !call.0.is_empty()));
                }
            }
            _ => {}
        }
    }
    calls
}
