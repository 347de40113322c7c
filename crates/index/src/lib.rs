//! What the front ends record for an editor. Internal to glisten: not a stable API.
//!
//! An [`Index`] lists the *items* that a shader declares or takes from its language, and each *mention* of one. The
//! preprocessor and the front ends fill it only when they are given one. Nothing here knows a language or a protocol.

mod item;

use glisten_base::{Arena, HashMap, Sources, Span, id_type};
pub use item::{Item, ItemKind, Signature, swizzles};

id_type! {
    pub struct ItemId;
}

#[derive(Default)]
pub struct Index {
    pub items: Arena<ItemId, Item>,
    pub mentions: Vec<Mention>,
    /// Items that must have one name, such as an interface's method and the method that implements it.
    pub ties: Vec<(ItemId, ItemId)>,
    /// What is declared outside functions, in all files.
    pub outline: Vec<Item>,
    /// Each function's definition, from its name to its closing brace.
    pub bodies: Vec<Span>,
    /// The lines that `#if` leaves out. Each span ends in the directive that closes its group, or at the file's end.
    pub skipped: Vec<Span>,
    /// The name of each member that lies in a buffer, and its offset in bytes. A struct may be laid out in several ways.
    pub offsets: Vec<(Span, u64)>,
    /// The words in the body of each macro, by the address of the macro's name.
    macro_words: HashMap<u32, Vec<Span>>,
    /// The names in one use of a macro share a span. Built-ins have none, and differ by their declarations.
    known: HashMap<(Span, String), ItemId>,
}

#[derive(Clone, Copy, Debug)]
pub struct Mention {
    /// Of the word, or of the use of the macro that the word came out of.
    pub span: Span,
    pub item: ItemId,
    pub is_declaration: bool,
}

/// Where a name is written.
#[derive(Debug, PartialEq, Eq)]
pub enum Spelling {
    Direct,
    /// At one or more of these words in the bodies of macros.
    InMacros(Vec<Span>),
    /// In no file: `##` makes it, or a flag defines the macro that holds it.
    Hidden,
    /// Nowhere: it is the compiler's own.
    Implied,
}

impl Index {
    /// Adds an item with the mention that declares it, unless it is known.
    pub fn add(&mut self, item: Item) -> ItemId {
        let span = item.span;
        let key = if span.is_none() {
            &item.declaration
        } else {
            &item.name
        };
        let next = self.items.next_id();
        let id = *self.known.entry((span, key.clone())).or_insert(next);
        if id == next {
            self.items.push(item);
            if !span.is_none() {
                self.declare_again(span, id);
            }
        }
        id
    }

    pub fn declared_at(&self, span: Span, name: &str) -> Option<ItemId> {
        self.known.get(&(span, name.into())).copied()
    }

    pub fn mention(&mut self, span: Span, item: ItemId) {
        self.mentions.push(Mention {
            span,
            item,
            is_declaration: false,
        });
    }

    /// Adds a mention such as a prototype.
    pub fn declare_again(&mut self, span: Span, item: ItemId) {
        self.mentions.push(Mention {
            span,
            item,
            is_declaration: true,
        });
    }

    /// Ties each item to the first that has its name.
    pub fn tie_namesakes(&mut self, ids: impl IntoIterator<Item = ItemId>) {
        let mut firsts = HashMap::default();
        for id in ids {
            let first = *firsts.entry(&self.items[id].name).or_insert(id);
            if first != id {
                self.ties.push((first, id));
            }
        }
    }

    pub fn add_macro_words(&mut self, name: Span, words: Vec<Span>) {
        self.macro_words.insert(name.start, words);
    }

    /// Finds the text behind a token with this span and name.
    pub fn spelling(&self, span: Span, name: &str, sources: &Sources) -> Spelling {
        if span.is_none() {
            return Spelling::Hidden;
        }
        if sources.text(span) == name {
            return Spelling::Direct;
        }
        let mut is_expanded = false;
        let mut places = Vec::new();
        for expansion in sources.expansions_at(span.start) {
            is_expanded = true;
            let words = self.macro_words.get(&expansion.defined_at.start);
            for &word in words.into_iter().flatten() {
                if sources.text(word) == name && !places.contains(&word) {
                    places.push(word);
                }
            }
        }
        match (is_expanded, places.is_empty()) {
            (false, _) => Spelling::Implied,
            (true, true) => Spelling::Hidden,
            (true, false) => Spelling::InMacros(places),
        }
    }

    /// The words that spell a mention.
    pub fn words_of(&self, mention: &Mention, sources: &Sources) -> Vec<Span> {
        match self.spelling(mention.span, &self.items[mention.item].name, sources) {
            Spelling::Direct => vec![mention.span],
            Spelling::InMacros(words) => words,
            Spelling::Hidden | Spelling::Implied => Vec::new(),
        }
    }

    /// The outermost function that holds a span, apart from that function's name.
    pub fn body_around(&self, span: Span) -> Option<Span> {
        let around = self
            .bodies
            .iter()
            .filter(|body| body.start < span.start && span.end <= body.end);
        around.min_by_key(|body| body.start).copied()
    }
}
