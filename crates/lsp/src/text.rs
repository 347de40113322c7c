//! What raw text says where the parser cannot tell: half-typed code does not parse, and `#if` leaves code out.

use std::ops::Range;

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

pub fn is_name(text: &str) -> bool {
    text.chars().all(is_word) && text.starts_with(|first: char| !first.is_numeric())
}

/// The word that holds or touches an offset; it may be empty.
pub fn word_at(text: &str, offset: usize) -> Range<usize> {
    text[..offset].trim_end_matches(is_word).len()
        ..text.len() - text[offset..].trim_start_matches(is_word).len()
}

/// The offset of the last character of the `.`, `::` or `->` that code ends in.
pub fn selector_before(code: &str) -> Option<usize> {
    let code = code.trim_end();
    let has_selector = [".", "::", "->"]
        .iter()
        .any(|selector| code.ends_with(selector));
    has_selector.then(|| code.len() - 1)
}

/// The offset just after the `;` or `,` that ends the declarator of a name, if that is on the name's line.
pub fn declarator_end(text: &str, name_end: usize) -> usize {
    let mut depth = 0;
    for (at, byte) in text[name_end..].bytes().enumerate() {
        match byte {
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' if depth > 0 => depth -= 1,
            b';' | b',' if depth == 0 => return name_end + at + 1,
            b'\n' | b')' => break,
            _ => {}
        }
    }
    name_end
}

/// The name of a line's directive, and the rest of the line.
fn directive(line: &str) -> Option<(&str, &str)> {
    let rest = line.trim_start().strip_prefix('#')?.trim_start();
    Some(rest.split_at(word_at(rest, 0).end))
}

/// Whether a text includes nothing, and has all the branches of each `#if` that it touches.
pub fn is_self_contained(text: &str) -> bool {
    let mut depth = 0;
    for (name, _) in without_comments(text).0.lines().filter_map(directive) {
        match name {
            "if" | "ifdef" | "ifndef" => depth += 1,
            "elif" | "else" | "endif" if depth == 0 => return false,
            "endif" => depth -= 1,
            "include" => return false,
            _ => {}
        }
    }
    depth == 0
}

/// A file that another names.
#[derive(Clone)]
pub struct Dependency {
    /// The first that exists counts.
    pub names: Vec<String>,
    /// It is included, and not imported.
    pub is_part: bool,
    pub is_angled: bool,
}

/// Those of `#include`, and of Slang's `import` and `__include`, whatever `#if` says.
pub fn dependencies(text: &str) -> Vec<Dependency> {
    let code = without_comments(text).0;
    let mut found = Vec::new();
    for (keyword, is_part) in [("include", true), ("import", false)] {
        for (at, _) in code.match_indices(keyword) {
            let word = word_at(&code, at);
            let rest = text[word.end..].trim_start();
            if code[..word.start].trim_end().ends_with('#') {
                let name = rest
                    .strip_prefix(['"', '<'])
                    .and_then(|rest| rest.split(['"', '>', '\n']).next());
                found.extend(name.map(|name| Dependency {
                    names: vec![name.replace('\\', "/")],
                    is_part,
                    is_angled: rest.starts_with('<'),
                }));
            } else if ["import", "__import", "__include"].contains(&&code[word]) {
                let path = rest.split([';', '\n']).next().unwrap_or("").trim();
                let stem = match path.strip_prefix('"') {
                    Some(quoted) => quoted
                        .trim_end_matches('"')
                        .trim_end_matches(".slang")
                        .into(),
                    None => path.replace('.', "/"),
                };
                found.push(Dependency {
                    names: [&stem, &stem.replace('_', "-")]
                        .map(|stem| format!("{stem}.slang"))
                        .into(),
                    is_part,
                    is_angled: false,
                });
            }
        }
    }
    found
}

/// A word that may name something.
pub struct Word {
    pub range: Range<usize>,
    pub follows_dot: bool,
    /// The name of the macro in whose `#define` it stands.
    pub definition: Option<Range<usize>>,
}

/// All of them, whatever `#if` says. The parameters of macros are left out.
pub fn words(text: &str) -> Vec<Word> {
    let code = without_comments(text).0.replace("\\\n", "  ");
    let mut words = Vec::new();
    let mut start = 0;
    for line in code.split_inclusive('\n') {
        let end = start + line.len();
        match directive(line) {
            None => words.extend(words_in(&code, start..end)),
            Some(("define", rest)) => {
                words.extend(words_of_definition(&code, end - rest.len()..end))
            }
            Some(("if" | "ifdef" | "ifndef" | "elif" | "undef", rest)) => {
                words.extend(words_in(&code, end - rest.len()..end))
            }
            Some(_) => {}
        }
        start = end;
    }
    // A hull shader names a function in a string.
    for (at, attribute) in code.match_indices("patchconstantfunc") {
        let rest = text[at + attribute.len()..].trim_start_matches([' ', '(', '"']);
        let range = word_at(text, text.len() - rest.len());
        words.push(Word {
            range,
            follows_dot: false,
            definition: None,
        });
    }
    words
}

fn words_in(code: &str, range: Range<usize>) -> Vec<Word> {
    let mut words = Vec::new();
    let mut at = range.start;
    while let Some(gap) = code[at..range.end].find(is_word) {
        let start = at + gap;
        let is_number = code[start..].starts_with(|first: char| first.is_ascii_digit());
        let goes_on = |c| is_word(c) || (is_number && c == '.');
        let length = code[start..range.end].find(|c| !goes_on(c));
        at = length.map_or(range.end, |length| start + length);
        if !is_number {
            words.push(Word {
                range: start..at,
                follows_dot: code[..start].trim_end().ends_with('.'),
                definition: None,
            });
        }
    }
    words
}

fn words_of_definition(code: &str, range: Range<usize>) -> Vec<Word> {
    let mut words = words_in(code, range.clone());
    let Some(name) = words.first().map(|word| word.range.clone()) else {
        return words;
    };
    let list = code[name.end..range.end]
        .strip_prefix('(')
        .and_then(|rest| rest.split(')').next());
    let parameters: Vec<_> = list.unwrap_or("").split(',').map(str::trim).collect();
    words.retain(|word| word.range == name || !parameters.contains(&&code[word.range.clone()]));
    for word in &mut words {
        word.definition = Some(name.clone());
    }
    words
}

/// The same text with spaces for its comments and strings, and whether its end is inside one.
pub fn without_comments(text: &str) -> (String, bool) {
    let mut code = String::new();
    let mut rest = text;
    while let Some((start, open, close)) = next_comment(rest) {
        let end = rest[start + open.len()..]
            .find(close)
            .map(|length| start + open.len() + length + close.len());
        code += &rest[..start];
        code += &" ".repeat(end.unwrap_or(rest.len()) - start);
        if end.is_some() && close == "\n" {
            code.pop();
            code.push('\n');
        }
        let Some(end) = end else { return (code, true) };
        rest = &rest[end..];
    }
    (code + rest, false)
}

/// Where the first comment or string starts, what opens it, and what closes it. A string ends with its line at the latest.
fn next_comment(text: &str) -> Option<(usize, &'static str, &'static str)> {
    text.match_indices(['/', '"']).find_map(|(at, _)| {
        let is_closed = || {
            text[at + 1..]
                .lines()
                .next()
                .is_some_and(|line| line.contains('"'))
        };
        match text.as_bytes()[at..] {
            [b'/', b'/', ..] => Some((at, "//", "\n")),
            [b'/', b'*', ..] => Some((at, "/*", "*/")),
            [b'"', ..] if is_closed() => Some((at, "\"", "\"")),
            [b'"', ..] => Some((at, "\"", "\n")),
            _ => None,
        }
    })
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
                    let arguments = std::mem::take(&mut arguments);
                    if byte == b'(' && !name.is_empty() {
                        calls.push((name, arguments));
                    }
                }
            }
            _ => {}
        }
    }
    calls
}
