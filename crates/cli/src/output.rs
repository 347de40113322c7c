//! The forms in which a module and its dependencies are written.

use glisten_base::Sources;
use glisten_compiler::{name_of, with_real_names};

use crate::report::{Failure, Outcome};

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Format {
    #[default]
    Binary,
    Assembly,
    /// Hexadecimal words between commas.
    Numbers,
    /// Those in braces.
    Initializer,
    /// A C header that defines an array of this name.
    Header(String),
}

impl Format {
    /// Refuses a name that would be read as more than a name. C++ may qualify one.
    pub fn header(name: &str) -> Result<Format, String> {
        let is_identifier = |word: &str| {
            word.starts_with(|first: char| !first.is_ascii_digit())
                && word.chars().all(|letter| {
                    letter.is_alphabetic() || letter.is_ascii_digit() || matches!(letter, '_' | '$')
                })
        };
        if name.split("::").all(is_identifier) {
            Ok(Format::Header(name.into()))
        } else {
            Err(format!("`{name}` is not an identifier of C"))
        }
    }
    pub fn encode(&self, words: &[u32]) -> Outcome<Vec<u8>> {
        let rows = |per_row: usize, indent: &str| {
            let row = |row: &[u32]| {
                row.iter()
                    .map(|word| format!("{word:#010x}"))
                    .collect::<Vec<_>>()
                    .join(",")
            };
            words
                .chunks(per_row)
                .map(|chunk| format!("{indent}{}", row(chunk)))
                .collect::<Vec<_>>()
                .join(",\n")
        };
        Ok(match self {
            Format::Binary => words
                .iter()
                .map(|word| word.to_le_bytes())
                .collect::<Vec<_>>()
                .into_flattened(),
            Format::Assembly => glisten_spirv::disassemble(words)
                .map_err(|error| Failure::Other(error.message))?
                .into(),
            Format::Numbers => format!("{}\n", rows(4, "")).into(),
            Format::Initializer => format!("{{{}}}\n", rows(4, "")).into(),
            Format::Header(name) => format!(
                "#pragma once\nconst uint32_t {name}[] = {{\n{}\n}};\n",
                rows(8, "\t")
            )
            .into(),
        })
    }
}

/// A rule for make or ninja that says that `target` depends on every file that was read.
pub fn dependency_rule(target: &str, inputs: &[&str], sources: &Sources) -> Outcome<Vec<u8>> {
    let included = sources.included().filter(|name| !inputs.contains(name));
    let mut names: Vec<String> = inputs
        .iter()
        .copied()
        .filter(|&name| name != "-")
        .chain(included)
        .map(make_escaped)
        .collect();
    // make reads `=` in the first word as an assignment, and its escape for that is a plain backslash to ninja.
    // The compiler is a true dependency, and can stand first.
    if names.first().is_some_and(|name| name.contains('=')) {
        let compiler = std::env::current_exe().map(|path| make_escaped(&name_of(path)));
        let first = compiler.ok().filter(|name| !name.contains('='));
        names.insert(0, first.unwrap_or_else(|| "/dev/null".into()));
    }
    let mut rule = format!("{target}:");
    for name in names {
        rule.extend([" ", &name]);
    }
    if rule.contains(['\n', '\r']) {
        return Err(Failure::other(
            "a dependency file cannot hold a path with a line break",
        ));
    }
    Ok(with_real_names(&(rule + "\n")).into_owned())
}

/// Spells a path as one word of a rule. Backslashes are plain, except before a character that is escaped.
pub fn make_escaped(name: &str) -> String {
    let mut word = String::new();
    let mut backslashes = 0;
    for letter in name.chars() {
        // On Windows, a colon can only follow a drive's letter, where make and ninja expect it.
        if matches!(letter, ' ' | '\t' | '#' | ';' | '|') || (letter == ':' && !cfg!(windows)) {
            word += &"\\".repeat(backslashes + 1);
        } else if letter == '$' {
            word.push('$');
        }
        word.push(letter);
        backslashes = if letter == '\\' { backslashes + 1 } else { 0 };
    }
    word
}
