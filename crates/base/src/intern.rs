//! Interning: equal things get equal ids.

use std::hash::{BuildHasher, Hash};
use std::ops::Index;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use crate::{Arena, Id, id_type};

id_type! {
    /// An interned string.
    pub struct Symbol;
}

/// Stores each distinct string once.
#[derive(Clone, Debug, Default)]
pub struct Interner {
    text: String,
    ranges: Vec<(u32, u32)>,
    table: HashTable<Symbol>,
}

impl Interner {
    pub fn with_capacity(symbols: usize) -> Self {
        Self {
            text: String::with_capacity(symbols * 8),
            ranges: Vec::with_capacity(symbols),
            table: HashTable::with_capacity(symbols),
        }
    }

    #[inline]
    pub fn intern(&mut self, string: &str) -> Symbol {
        let hash = FxBuildHasher.hash_one(string.as_bytes());
        let Self { text, ranges, table } = self;
        if let Some(&symbol) = table.find(hash, |&s| bytes_of(text, ranges, s) == string.as_bytes()) {
            return symbol;
        }
        let symbol = Symbol::new(ranges.len());
        ranges.push((text.len() as u32, (text.len() + string.len()) as u32));
        text.push_str(string);
        table.insert_unique(hash, symbol, |&s| FxBuildHasher.hash_one(bytes_of(text, ranges, s)));
        symbol
    }

    pub fn get(&self, string: &str) -> Option<Symbol> {
        let hash = FxBuildHasher.hash_one(string.as_bytes());
        self.table.find(hash, |&s| &self[s] == string).copied()
    }

    pub fn symbols(&self) -> impl Iterator<Item = Symbol> + use<> {
        (0..self.ranges.len()).map(Symbol::new)
    }
}

#[inline]
fn bytes_of<'a>(text: &'a str, ranges: &[(u32, u32)], symbol: Symbol) -> &'a [u8] {
    let (start, end) = ranges[symbol.index()];
    &text.as_bytes()[start as usize..end as usize]
}

impl Index<Symbol> for Interner {
    type Output = str;
    #[inline]
    fn index(&self, symbol: Symbol) -> &str {
        let (start, end) = self.ranges[symbol.index()];
        &self.text[start as usize..end as usize]
    }
}

/// An arena that stores each distinct value once.
#[derive(Clone, Debug)]
pub struct UniqueArena<I, T> {
    items: Arena<I, T>,
    table: HashTable<I>,
}

impl<I, T> Default for UniqueArena<I, T> {
    fn default() -> Self {
        Self { items: Arena::default(), table: HashTable::new() }
    }
}

impl<I: Id, T: Hash + Eq> UniqueArena<I, T> {
    pub fn intern(&mut self, item: T) -> I {
        let hash = FxBuildHasher.hash_one(&item);
        let Self { items, table } = self;
        if let Some(&id) = table.find(hash, |&id| items[id] == item) {
            return id;
        }
        let id = items.push(item);
        table.insert_unique(hash, id, |&id| FxBuildHasher.hash_one(&items[id]));
        id
    }

    /// Changes what an id stands for. Interning an equal value may then give either id.
    pub fn replace(&mut self, id: I, item: T) {
        let Self { items, table } = self;
        if let Ok(entry) =
            table.find_entry(FxBuildHasher.hash_one(&items[id]), |other| other.index() == id.index())
        {
            entry.remove();
        }
        items[id] = item;
        table.insert_unique(FxBuildHasher.hash_one(&items[id]), id, |&id| FxBuildHasher.hash_one(&items[id]));
    }

    pub fn items(&self) -> &Arena<I, T> {
        &self.items
    }
}

impl<I: Id, T> Index<I> for UniqueArena<I, T> {
    type Output = T;
    #[inline]
    fn index(&self, id: I) -> &T {
        &self.items[id]
    }
}
