//! The keywords, types, constants and macros that a shader's version and extensions give it.

use glisten_base::{Edit, Span};
use glisten_caps::GlslExtension;
use glisten_index::{Item, ItemKind};

use crate::builtins::{self, Word};
use crate::preprocess::predefined_macros;
use crate::tree::{Flag, Program, numeric_types, type_names};

impl Program {
    /// The edit that turns an extension on, unless it is on.
    pub fn enabling(&self, extension: GlslExtension) -> Option<Edit> {
        let span = self.record().after_version?;
        let replacement = crate::check::enabling_line(extension);
        (!self.extensions_used.contains(extension)).then_some(Edit { span, replacement })
    }

    pub(super) fn legal_words(&self) -> Vec<Item> {
        let mut names = numeric_types::names();
        names.extend(type_names::candidates());
        names.extend(builtins::KEYWORDS.iter().map(|&name| name.into()));
        names.extend(Flag::ALL.iter().map(|flag| flag.name().into()));
        let mut items = Vec::new();
        for name in names {
            let kind = match builtins::classify(&name) {
                Some((_, gate)) if !self.dialect.allows(gate) => continue,
                None | Some((Word::Reserved | Word::Identifier, _)) => continue,
                Some((Word::Type(_) | Word::Template(_), _)) => ItemKind::Type,
                Some(_) => ItemKind::Keyword,
            };
            items.push(Item::word(&name, kind));
        }
        for &(name, gate) in builtins::CONSTANTS {
            if self.dialect.allows(gate) {
                items.push(Item::word(name, ItemKind::Constant));
            }
        }
        for (name, value) in predefined_macros(&self.dialect) {
            let declaration = format!("#define {name} {value}");
            items.push(Item::new(name, ItemKind::Macro, declaration, Span::NONE));
        }
        items
    }
}
