//! Reads a command line by a table of flags. glslc's and glslang's syntax (`-mfmt=c`, `-gVS`, operands
//! that may be left out) is neither POSIX's nor GNU's, so no argument library fits it.

use std::collections::VecDeque;
use std::fmt::Write;
use std::path::Path;
use std::str::FromStr;

use glisten_caps::Stage;
use glisten_hlsl::Moved;

/// What went wrong, in words that follow the flag's name.
pub type Applied = Result<(), String>;

/// The spellings, the help text, and what the flag does with its value and the words after it.
///
/// Spellings are separated by ` | `. In `-o <file>` the value is the next word; in `-I<folder>` it is
/// the rest of the same word. The first row that fits wins. A row without help is not listed.
pub type Flag<T> = (
    &'static str,
    &'static str,
    fn(&mut T, &str, &mut Words) -> Applied,
);

/// The words of a command line that have not been read.
pub struct Words(VecDeque<String>);

impl Words {
    pub fn text(&mut self) -> Result<String, String> {
        self.0
            .pop_front()
            .ok_or_else(|| "a value is missing".into())
    }

    pub fn number<N: FromStr>(&mut self) -> Result<N, String> {
        number(&self.text()?)
    }

    /// Takes the next word only if `read` makes something of it.
    pub fn optional<V>(&mut self, read: impl Fn(&str) -> Option<V>) -> Option<V> {
        read(self.0.front()?).inspect(|_| drop(self.0.pop_front()))
    }
}

/// One way to write a flag.
pub struct Spelling<T> {
    name: &'static str,
    value: Value,
    apply: fn(&mut T, &str, &mut Words) -> Applied,
}

enum Value {
    None,
    NextWord,
    RestOfWord,
}

pub fn spellings<T>(table: &[Flag<T>]) -> Vec<Spelling<T>> {
    let read = |text: &'static str, apply| match text.split_once('<') {
        None => Spelling {
            name: text,
            value: Value::None,
            apply,
        },
        Some((name, _)) if name.ends_with(' ') => Spelling {
            name: name.trim_end(),
            value: Value::NextWord,
            apply,
        },
        Some((name, _)) => Spelling {
            name,
            value: Value::RestOfWord,
            apply,
        },
    };
    table
        .iter()
        .flat_map(|row| row.0.split(" | ").map(move |text| read(text, row.2)))
        .collect()
}

/// How the flags that start with `--` are matched.
#[derive(Clone, Copy, PartialEq)]
pub enum LongFlags {
    Exact,
    AnyCase,
}

/// Applies each flag to `state`, and gives every other word to `operand`.
pub fn parse<T>(
    words: Vec<String>,
    spellings: &[Spelling<T>],
    long_flags: LongFlags,
    state: &mut T,
    operand: fn(&mut T, String),
) -> Result<(), String> {
    let mut words = Words(words.into());
    while let Some(word) = words.0.pop_front() {
        if !word.starts_with('-') || word == "-" {
            operand(state, word);
            continue;
        }
        let ignores_case = long_flags == LongFlags::AnyCase && word.starts_with("--");
        let fits = |it: &&Spelling<T>| {
            let Some((start, rest)) = word.split_at_checked(it.name.len()) else {
                return false;
            };
            rest.is_empty() != matches!(it.value, Value::RestOfWord)
                && (start == it.name || (ignores_case && start.eq_ignore_ascii_case(it.name)))
        };
        let Spelling { name, value, apply } = spellings
            .iter()
            .find(fits)
            .ok_or_else(|| format!("unknown argument: '{word}'"))?;
        let applied = match value {
            Value::NextWord => words
                .text()
                .and_then(|value| apply(state, &value, &mut words)),
            Value::None | Value::RestOfWord => apply(state, &word[name.len()..], &mut words),
        };
        applied.map_err(|why| format!("{word}: {why}"))?;
    }
    Ok(())
}

/// Cuts text into words as a shell would, but for a backslash that escapes nothing, as in a path of Windows.
pub fn split(text: &str) -> Result<Vec<String>, String> {
    let words = if text.contains('\\') {
        shlex::split(&with_plain_backslashes(text))
    } else {
        shlex::split(text)
    };
    words.ok_or_else(|| "a quotation is not closed".into())
}

/// Doubles each backslash that escapes nothing. One that ends a folder's name before a line break or a flag is dropped,
/// since it would join the two.
fn with_plain_backslashes(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    let mut quote = None;
    let mut letters = text.char_indices().peekable();
    while let Some((at, letter)) = letters.next() {
        if letter == '\\' && quote.is_none() && ends_word(&text[at + 1..]) {
            continue;
        }
        escaped.push(letter);
        match (letter, quote) {
            ('\\', None | Some('"')) => {
                let is_special =
                    |&(_, next): &(usize, char)| next.is_whitespace() || "\\'\"#".contains(next);
                escaped.push(letters.next_if(is_special).map_or('\\', |(_, next)| next));
            }
            ('\'' | '"', None) => quote = Some(letter),
            (_, Some(open)) if open == letter => quote = None,
            _ => {}
        }
    }
    escaped
}

fn ends_word(rest: &str) -> bool {
    match rest.as_bytes() {
        [b' ', b'-', next, ..] => next.is_ascii_alphabetic() || *next == b'-',
        other => matches!(other, [] | [b'\n', ..]),
    }
}

/// The text of a file that an argument names.
pub fn file_text(path: &Path) -> Result<std::sync::Arc<str>, String> {
    crate::files::read_settings(path).map(|bytes| glisten_base::decode(&bytes))
}

pub fn help<T>([usage, example]: [&str; 2], table: &[Flag<T>]) -> String {
    let mut text = format!("Usage: {usage}\n\nExample:\n  {example}\n\nOptions:\n");
    for (spellings, help, _) in table.iter().filter(|row| !row.1.is_empty()) {
        let _ = writeln!(text, "  {spellings}\n        {help}");
    }
    text
}

/// The body of a flag that only stores a value.
pub fn set<V>(field: &mut V, value: V) -> Applied {
    *field = value;
    Ok(())
}

pub fn push<V>(list: &mut Vec<V>, value: V) -> Applied {
    list.push(value);
    Ok(())
}

pub fn number<N: FromStr>(text: &str) -> Result<N, String> {
    text.parse()
        .map_err(|_| format!("expected a number, not '{text}'"))
}

pub fn stage(text: &str) -> Result<Stage, String> {
    Stage::from_word(text)
        .or(glisten_hlsl::stage_named(text))
        .ok_or_else(|| format!("there is no stage '{text}'"))
}

/// `NAME` or `NAME=VALUE`.
pub fn definition(text: &str) -> (String, Option<String>) {
    let (name, value) = text.split_once('=').unwrap_or((text, ""));
    (name.into(), Some(value.into()))
}

pub fn unsupported<T>(_: &mut T, _: &str, _: &mut Words) -> Applied {
    Err("this option is not supported".into())
}

/// Reads triples of a register, a set and a binding, which mean something only to HLSL.
pub fn move_registers(stage: Option<Stage>, words: &mut Words, moved: &mut Vec<Moved>) {
    while words.0.len() >= 3
        && let Some(next) = Moved::parse(stage, [0, 1, 2].map(|index| &words.0[index][..]))
        && next.register.0 != '-'
    {
        moved.push(next);
        words.0.drain(..3);
    }
}

pub fn no_effect<T>(_: &mut T, _: &str, _: &mut Words) -> Applied {
    Ok(())
}
