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
    let (mut code, mut rest) = (String::new(), text);
    while let Some((start, open, close)) = rest.match_indices(['/', '"']).find_map(|(at, _)| {
        let kinds = [("//", "\n"), ("/*", "*/"), ("\"", "\"")];
        kinds.into_iter().find(|kind| rest[at..].starts_with(kind.0)).map(|(open, close)| (at, open, close))
    }) {
        let end =
            rest[start + open.len()..].find(close).map(|length| start + open.len() + length + close.len());
        code += &rest[..start];
        code += &" ".repeat(end.unwrap_or(rest.len()) - start);
        let Some(end) = end else { return (code, true) };
        rest = &rest[end..];
    }
    (code + rest, false)
}

/// The innermost call that is open at the end of `before`: its name, and each argument so far.
pub fn open_call(before: &str) -> Option<(Range<usize>, Vec<Range<usize>>)> {
    let code = without_comments(before).0;
    let (mut depth, mut arguments, mut end) = (0, Vec::new(), code.len());
    for (at, byte) in code.bytes().enumerate().rev() {
        match byte {
            b';' | b'{' | b'}' => return None,
            b')' | b']' => depth += 1,
            b'(' | b'[' if depth > 0 => depth -= 1,
            b',' | b'(' | b'[' if depth == 0 => {
                arguments.insert(0, at + 1..end);
                let head = code[..at].trim_end();
                let name = word_at(head, head.len());
                match byte {
                    b',' => end = at,
                    b'(' if !name.is_empty() => return Some((name, arguments)),
                    _ => (arguments, end) = (Vec::new(), code.len()),
                }
            }
            _ => {}
        }
    }
    None
}
