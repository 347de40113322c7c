//! Remembers a few accesses to each word of shared memory, and finds the one that a new access races with.

use glisten_base::{HashMap, Span};
use glisten_ir::ops;

use super::Touch;
use super::order::{Order, Time, Who};

const PAGE_WORDS: usize = 1024;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Kind {
    #[default]
    Read,
    Write,
    /// An atomic that left the value as it was, such as an atomic load.
    AtomicRead,
    AtomicWrite,
}

impl Kind {
    pub fn of(touch: &Touch) -> Kind {
        match touch.inst.op {
            ops::ATOMIC if touch.changes => Kind::AtomicWrite,
            ops::ATOMIC => Kind::AtomicRead,
            ops::STORE_SHARED | ops::STORE_OWN => Kind::Write,
            _ => Kind::Read,
        }
    }

    pub fn noun(self) -> &'static str {
        ["read", "write", "atomic", "atomic"][self as usize]
    }

    pub fn preposition(self) -> &'static str {
        [
            "the read of",
            "the write to",
            "the atomic on",
            "the atomic on",
        ][self as usize]
    }

    fn conflicts_with(self, other: Kind) -> bool {
        matches!(
            (self, other),
            (Kind::Write, _)
                | (_, Kind::Write)
                | (Kind::Read, Kind::AtomicWrite)
                | (Kind::AtomicWrite, Kind::Read)
        )
    }
}

/// An access that another races with.
pub struct Earlier {
    pub who: Who,
    pub kind: Kind,
    pub span: Span,
}

#[derive(Clone, Copy, Default)]
struct Record {
    who: Who,
    time: Time,
    /// An index into the spans.
    site: u16,
    kind: Kind,
    /// A bit for each byte of the word; none in an empty record.
    bytes: u8,
}

/// Room for a write and two reads: of two readers, one differs from whoever writes next.
type Word = [Record; 3];

#[derive(Default)]
pub struct Shadow {
    pages: HashMap<usize, Box<[Word]>>,
    spans: Vec<Span>,
    sites: HashMap<Span, usize>,
}

impl Shadow {
    pub fn clear(&mut self) {
        for page in self.pages.values_mut() {
            page.fill(Word::default());
        }
    }

    /// Notes an access that is within its memory, and gives one that it races with.
    pub fn record(&mut self, touch: &Touch, order: &mut Order) -> Option<Earlier> {
        let &Touch {
            inst,
            invocation,
            place,
            ..
        } = touch;
        let start = place.start + place.offset as usize;
        let kind = Kind::of(touch);
        let mut rival = None;
        let site = *self.sites.entry(inst.span).or_insert_with(|| {
            self.spans.push(inst.span);
            self.spans.len() - 1
        });
        let who = order.who(invocation);
        let time = order.now();
        let site = site.try_into().unwrap_or(u16::MAX);
        if inst.op == ops::ATOMIC {
            order.atomic(invocation, start);
        }
        let all_bytes = ((1u32 << place.length) - 1) << (start % 4);
        for (index, word) in (start / 4..(start + place.length).div_ceil(4)).enumerate() {
            let page = self
                .pages
                .entry(word / PAGE_WORDS)
                .or_insert_with(|| vec![Word::default(); PAGE_WORDS].into());
            let records = &mut page[word % PAGE_WORDS];
            let bytes = (all_bytes >> (4 * index)) as u8 & 15;
            for old in records.iter_mut().filter(|old| old.bytes & bytes != 0) {
                if !order.precedes(old.who, old.time, invocation) {
                    rival = rival.or(Some(*old).filter(|old| old.kind.conflicts_with(kind)));
                } else if kind == Kind::Write || kind == old.kind {
                    // Whatever would race with the old access also races with the new one.
                    old.bytes &= !bytes;
                }
            }
            let find = |test: &dyn Fn(&Record) -> bool| records.iter().rposition(test);
            let slot = find(&|old| old.bytes == 0)
                .or_else(|| find(&|old| old.kind == kind))
                .or_else(|| find(&|old| old.kind != Kind::Write));
            records[slot.unwrap_or(0)] = Record {
                who,
                time,
                site,
                kind,
                bytes,
            };
        }
        let span = |site: u16| match self.spans.get(usize::from(site)) {
            Some(&span) if site != u16::MAX => span,
            _ => Span::NONE,
        };
        rival.map(
            |Record {
                 who, kind, site, ..
             }| Earlier {
                who,
                kind,
                span: span(site),
            },
        )
    }
}
