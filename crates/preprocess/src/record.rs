//! Tells an editor's index of macros, and of the groups that are skipped.

use glisten_base::{HashMap, Span, Symbol};
use glisten_index::{Index, Item, ItemId, ItemKind};

use super::{Preprocessor, Token};

pub(super) struct Record<'a> {
    index: &'a mut Index,
    /// The latest definition of each name.
    latest: HashMap<Symbol, ItemId>,
    /// The names that were tested before any definition.
    early: Vec<(Symbol, Span)>,
}

impl<'a> Record<'a> {
    pub fn new(index: &'a mut Index) -> Record<'a> {
        Record {
            index,
            latest: HashMap::default(),
            early: Vec::new(),
        }
    }

    /// An include guard tests its name and then defines it.
    pub fn finish(self) {
        for (name, span) in self.early {
            if let Some(&item) = self.latest.get(&name) {
                self.index.mention(span, item);
            }
        }
    }
}

impl Preprocessor<'_> {
    /// `line` is all that follows `#define`, and `body` what a use yields.
    pub(super) fn record_definition(&mut self, name: Symbol, line: &[Token], body: &[Token]) {
        let Some(record) = &mut self.record else {
            return;
        };
        let span = line[0].span;
        let mut declaration = format!("#define {}", &self.names[name]);
        for token in &line[1..] {
            if token.after_space {
                declaration.push(' ');
            }
            declaration += &token.spelling(self.names);
        }
        let item = Item::new(&self.names[name], ItemKind::Macro, declaration, span);
        if !span.is_none() {
            record.index.outline.push(item.clone());
            let words = body.iter().filter(|token| token.word().is_some());
            record
                .index
                .add_macro_words(span, words.map(|token| token.span).collect());
        }
        let item = record.index.add(item);
        // `#ifdef` and `#undef` speak of every definition of a name.
        if let Some(earlier) = record.latest.insert(name, item) {
            record.index.ties.push((earlier, item));
        }
    }

    #[inline]
    pub(super) fn record_mention(&mut self, name: Symbol, span: Span) {
        if let Some(record) = &mut self.record {
            match record.latest.get(&name) {
                Some(&item) => record.index.mention(span, item),
                None => record.early.push((name, span)),
            }
        }
    }

    /// [`super::input::Input::skip_group`], with a record of what it passes.
    pub(super) fn skip_group(&mut self) -> bool {
        let input = self.inputs.last_mut().expect("a file is open");
        let Some(record) = &mut self.record else {
            return input.skip_group(self.names);
        };
        let start = input.address();
        let is_closed = input.skip_group(self.names);
        let end = input.address().max(start);
        record.index.skipped.push(Span { start, end });
        is_closed
    }
}
