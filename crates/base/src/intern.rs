//! Interning: equal things get equal ids.

use std::hash::{BuildHasher, Hash};
use std::ops::{Index, Range};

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
    entries: Vec<Entry>,
    table: HashTable<Symbol>,
}

#[derive(Clone, Copy, Debug)]
struct Entry {
    digest: Digest,
    start: u32,
}

/// Tells short strings apart without a loop over their bytes. For a longer one it is only a hash.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Digest {
    ends: [u64; 2],
    length: u32,
}

impl Digest {
    const EXACT: usize = 16;

    #[inline(always)]
    fn of(bytes: &[u8]) -> Digest {
        let ends = if let (Some(&first), Some(&last)) = (bytes.first_chunk(), bytes.last_chunk()) {
            if bytes.len() > Digest::EXACT {
                [FxBuildHasher.hash_one(bytes), 0]
            } else {
                [first, last].map(u64::from_le_bytes)
            }
        } else if let (Some(&first), Some(&last)) = (bytes.first_chunk(), bytes.last_chunk()) {
            [
                u32::from_le_bytes(first).into(),
                u32::from_le_bytes(last).into(),
            ]
        } else if let (Some(&first), Some(&last)) = (bytes.first(), bytes.last()) {
            [
                u64::from(first) << 8 | u64::from(bytes[bytes.len() / 2]),
                last.into(),
            ]
        } else {
            [0, 0]
        };
        Digest {
            ends,
            length: bytes.len() as u32,
        }
    }

    #[inline(always)]
    fn hashed(self) -> u64 {
        FxBuildHasher.hash_one((self.ends[0], self.ends[1]))
    }
}

impl Interner {
    pub fn with_capacity(symbols: usize) -> Self {
        Self {
            text: String::with_capacity(symbols * 8),
            entries: Vec::with_capacity(symbols),
            table: HashTable::with_capacity(symbols),
        }
    }

    /// Grows now to hold this many symbols in all.
    pub fn make_room_for(&mut self, symbols: usize) {
        let Self {
            text,
            entries,
            table,
        } = self;
        let more = symbols.saturating_sub(entries.len());
        text.reserve(more * 8);
        entries.reserve(more);
        table.reserve(more, |symbol| entries[symbol.index()].digest.hashed());
    }

    /// Interns what a symbol of another interner stands for.
    #[inline(never)]
    pub fn import(&mut self, other: &Interner, symbol: Symbol) -> Symbol {
        let digest = other.entries[symbol.index()].digest;
        let string = &other[symbol];
        self.find(digest, string.as_bytes())
            .unwrap_or_else(|| self.insert(digest, string))
    }

    pub fn intern(&mut self, string: &str) -> Symbol {
        self.intern_part(string, 0..string.len())
    }

    /// Interns `text[part]`. A lexer calls this for every word, so it is inlined up to the rare insertion.
    #[inline(always)]
    pub fn intern_part(&mut self, text: &str, part: Range<usize>) -> Symbol {
        let bytes = &text.as_bytes()[part.clone()];
        let digest = Digest::of(bytes);
        match self.find(digest, bytes) {
            Some(symbol) => symbol,
            None => self.insert(digest, &text[part]),
        }
    }

    #[inline(always)]
    fn find(&self, digest: Digest, bytes: &[u8]) -> Option<Symbol> {
        let is_alike = |symbol: &Symbol| self.entries[symbol.index()].digest == digest;
        if bytes.len() <= Digest::EXACT {
            return self.table.find(digest.hashed(), is_alike).copied();
        }
        self.table
            .find(digest.hashed(), |symbol| {
                is_alike(symbol) && self[*symbol].as_bytes() == bytes
            })
            .copied()
    }

    #[inline(never)]
    fn insert(&mut self, digest: Digest, string: &str) -> Symbol {
        let Self {
            text,
            entries,
            table,
        } = self;
        let symbol = Symbol::new(entries.len());
        entries.push(Entry {
            digest,
            start: text.len() as u32,
        });
        text.push_str(string);
        table.insert_unique(digest.hashed(), symbol, |symbol| {
            entries[symbol.index()].digest.hashed()
        });
        symbol
    }

    pub fn get(&self, string: &str) -> Option<Symbol> {
        self.find(Digest::of(string.as_bytes()), string.as_bytes())
    }

    pub fn symbols(&self) -> impl ExactSizeIterator<Item = Symbol> + use<> {
        (0..self.entries.len()).map(Symbol::new)
    }
}

impl Index<Symbol> for Interner {
    type Output = str;

    #[inline]
    fn index(&self, symbol: Symbol) -> &str {
        let Entry { digest, start } = self.entries[symbol.index()];
        &self.text[start as usize..(start + digest.length) as usize]
    }
}

/// Enough for the types or constants of most shaders, which then never rehash.
const FIRST_CAPACITY: usize = 56;

/// An arena that stores each distinct value once.
#[derive(Clone, Debug)]
pub struct UniqueArena<I, T> {
    items: Arena<I, T>,
    table: HashTable<I>,
}

impl<I, T> Default for UniqueArena<I, T> {
    fn default() -> Self {
        Self {
            items: Arena::default(),
            table: HashTable::new(),
        }
    }
}

impl<I: Id, T: Hash + Eq> UniqueArena<I, T> {
    #[inline(always)]
    pub fn intern(&mut self, item: T) -> I {
        let hash = FxBuildHasher.hash_one(&item);
        match self.table.find(hash, |&id| self.items[id] == item) {
            Some(&id) => id,
            None => self.insert(hash, item),
        }
    }

    #[inline(never)]
    fn insert(&mut self, hash: u64, item: T) -> I {
        if self.items.is_empty() {
            self.reserve(FIRST_CAPACITY);
        }
        let Self { items, table } = self;
        let id = items.push(item);
        table.insert_unique(hash, id, |&id| FxBuildHasher.hash_one(&items[id]));
        id
    }

    pub fn reserve(&mut self, more: usize) {
        let Self { items, table } = self;
        items.reserve(more);
        table.reserve(more, |&id| FxBuildHasher.hash_one(&items[id]));
    }

    /// Changes what an id stands for. Interning an equal value may then give either id.
    pub fn replace(&mut self, id: I, item: T) {
        let Self { items, table } = self;
        if let Ok(entry) = table.find_entry(FxBuildHasher.hash_one(&items[id]), |other| {
            other.index() == id.index()
        }) {
            entry.remove();
        }
        items[id] = item;
        table.insert_unique(FxBuildHasher.hash_one(&items[id]), id, |&id| {
            FxBuildHasher.hash_one(&items[id])
        });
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
