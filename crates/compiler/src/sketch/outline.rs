//! What can be told of a shader before its language is known, and so without parsing it.

use glisten_base::HashSet;
use glisten_glsl::Version;

/// The names in a preprocessed text.
#[derive(Default)]
pub struct Outline {
    mentioned: HashSet<String>,
    /// Those that a `(` follows.
    called: HashSet<String>,
    /// Those of its functions and globals.
    declared: HashSet<String>,
    /// Those of the functions whose first parameter is `inout`.
    with_inout: HashSet<String>,
}

impl Outline {
    pub fn of(listing: &str) -> Outline {
        let mut outline = Outline::default();
        let code = listing
            .lines()
            .filter(|line| !line.trim_start().starts_with('#'));
        let mut depth = 0_usize;
        let mut previous = "";
        let mut function = "";
        for token in code.flat_map(tokens) {
            if token == "(" {
                outline.called.insert(previous.into());
                function = previous;
            } else if (previous, token) == ("(", "inout") {
                outline.with_inout.insert(function.into());
            }
            match token {
                "(" | "{" | "[" => depth += 1,
                ")" | "}" | "]" => depth = depth.saturating_sub(1),
                _ if is_word(token) => {
                    outline.mentioned.insert(token.into());
                    let is_global = depth == 0 && (is_word(previous) || previous == ",");
                    // An entry point is found even after a bracket that was left open.
                    if is_global || previous == "void" {
                        outline.declared.insert(token.into());
                    }
                }
                _ => {}
            }
            previous = token;
        }
        outline
    }

    pub fn mentions(&self, name: &str) -> bool {
        self.mentioned.contains(name)
    }

    pub fn calls(&self, name: &str) -> bool {
        self.called.contains(name)
    }

    pub fn starts_with_inout(&self, function: &str) -> bool {
        self.with_inout.contains(function)
    }

    pub fn declares(&self, name: &str) -> bool {
        self.declared.contains(name)
    }
}

fn is_letter(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_'
}

fn is_word(token: &str) -> bool {
    token.starts_with(is_letter)
}

/// Words, and each other character but white space.
fn tokens(mut line: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        line = line.trim_start();
        let first = line.chars().next()?;
        let word = line.len() - line.trim_start_matches(is_letter).len();
        let (token, rest) = line.split_at(word.max(first.len_utf8()));
        line = rest;
        Some(token)
    })
}

/// That of a `#version` line which only comments precede. One that is wrong stands for the newest, so that the front
/// end gets to report it.
pub fn stated_version(mut text: &str) -> Option<Version> {
    loop {
        text = text.trim_start();
        if let Some(comment) = text.strip_prefix("//") {
            text = comment.split_once(['\n', '\r'])?.1;
        } else if let Some(comment) = text.strip_prefix("/*") {
            text = comment.split_once("*/")?.1;
        } else {
            break;
        }
    }
    let mut words = tokens(text.split(['\n', '\r']).next()?);
    if words.next()? != "#" || words.next()? != "version" {
        return None;
    }
    let number = words.next().and_then(|word| word.parse().ok());
    let profile = words.next().filter(|word| is_word(word));
    Version::new(number.unwrap_or(0), profile)
        .or_else(|_| Version::new(460, None))
        .ok()
}
