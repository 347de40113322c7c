//! The qualifiers of a declaration.

use glisten_base::Span;

pub use crate::builtins::{Flag, Layout};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Storage {
    #[default]
    None,
    In,
    Out,
    InOut,
    Uniform,
    Buffer,
    Shared,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Precision {
    Low,
    Medium,
    High,
}

#[derive(Clone, Copy, Debug)]
pub struct LayoutItem {
    pub id: Layout,
    /// 0 for an id that takes none.
    pub value: u32,
    pub span: Span,
}

#[derive(Clone, Debug, Default)]
pub struct Qualifiers {
    pub storage: Storage,
    pub precision: Option<Precision>,
    flags: u64,
    /// A later item overrides an earlier one.
    pub layout: Vec<LayoutItem>,
}

impl Qualifiers {
    pub fn of(storage: Storage) -> Qualifiers {
        Qualifiers { storage, ..Qualifiers::default() }
    }

    pub fn has(&self, flag: Flag) -> bool {
        self.flags >> flag as u32 & 1 != 0
    }

    pub fn set(&mut self, flag: Flag) {
        self.flags |= 1 << flag as u32;
    }

    pub fn flags(&self) -> impl Iterator<Item = Flag> + '_ {
        Flag::ALL
            .iter()
            .copied()
            .take_while(|&flag| self.flags >> flag as u32 != 0)
            .filter(|&flag| self.has(flag))
    }

    pub fn layout(&self, id: Layout) -> Option<u32> {
        self.layout.iter().rfind(|item| item.id == id).map(|item| item.value)
    }

    /// The last layout id that is one of `ids`.
    pub fn last_of(&self, ids: &[Layout]) -> Option<Layout> {
        self.layout.iter().map(|item| item.id).rfind(|id| ids.contains(id))
    }
}
