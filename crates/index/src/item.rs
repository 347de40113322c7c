//! Whatever a name can stand for, as an editor shows it.

use glisten_base::{HashSet, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ItemKind {
    Variable,
    Constant,
    Parameter,
    Member,
    Function,
    Method,
    Struct,
    Interface,
    Enum,
    Enumerator,
    /// An alias, a template's parameter, or a type of the language.
    Type,
    Namespace,
    Macro,
    /// Also any other word that no code can refer to, such as a layout qualifier or a semantic.
    Keyword,
}

#[derive(Clone, Debug)]
pub struct Item {
    pub name: String,
    pub kind: ItemKind,
    /// As its language would declare it.
    pub declaration: String,
    /// Of its name; none for a built-in.
    pub span: Span,
    /// All of a function's definition.
    pub extent: Span,
    /// Only in an outline.
    pub members: Vec<Item>,
    pub signature: Option<Signature>,
}

impl Item {
    pub fn new(name: &str, kind: ItemKind, declaration: String, span: Span) -> Item {
        Item {
            name: name.into(),
            kind,
            declaration,
            span,
            extent: span,
            members: Vec::new(),
            signature: None,
        }
    }

    /// A word of the language, of which there is no more to say.
    pub fn word(name: &str, kind: ItemKind) -> Item {
        Item::new(name, kind, name.into(), Span::NONE)
    }

    pub fn function(name: &str, kind: ItemKind, signature: Signature, span: Span) -> Item {
        let declaration = signature.to_string();
        Item {
            signature: Some(signature),
            ..Item::new(name, kind, declaration, span)
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signature {
    /// The result and the name.
    pub head: String,
    pub params: Vec<String>,
}

impl std::fmt::Display for Signature {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}({})", self.head, self.params.join(", "))
    }
}

/// The usual swizzles of a vector with `count` components, and `typed` if that is one too. The first two of `sets` are
/// the usual letters, and `spell` names the type of so many components.
pub fn swizzles(sets: &[&str], count: u8, typed: &str, spell: impl Fn(u8) -> String) -> Vec<Item> {
    let sets: Vec<&str> = sets.iter().map(|set| &set[..count.into()]).collect();
    let mut words = Vec::new();
    for set in &sets[..2] {
        words.extend((0..set.len()).map(|at| &set[at..=at]));
        words.extend((2..=set.len()).map(|end| &set[..end]));
    }
    let is_within = |set: &&str| typed.chars().all(|letter| set.contains(letter));
    if (1..=4).contains(&typed.len()) && sets.iter().any(is_within) {
        words.push(typed);
    }
    let mut seen = HashSet::default();
    words.retain(|word| seen.insert(*word));
    let item = |word: &str| {
        let declaration = format!("{} {word}", spell(word.len() as u8));
        Item::new(word, ItemKind::Member, declaration, Span::NONE)
    };
    words.into_iter().map(item).collect()
}
