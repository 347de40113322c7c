//! The registers that wait at the open labels.
//!
//! Each jump remembers all of them, and a chain of `else if` has as many as it has arms. So they lie in pages that
//! copies share, and a comparison passes over the pages that are still shared.

use std::ops::{Index, IndexMut};
use std::rc::Rc;

use glisten_jit::Val;

const PAGE: usize = 128;

/// A slot is `None` until an exit on the way here has filled it.
#[derive(Clone, Default)]
pub(super) struct Slots {
    pages: Vec<Rc<[Option<Val>; PAGE]>>,
    length: usize,
}

impl Slots {
    pub fn len(&self) -> usize {
        self.length
    }

    /// New slots are empty.
    pub fn resize(&mut self, length: usize) {
        self.pages
            .resize_with(length.div_ceil(PAGE), || Rc::new([None; PAGE]));
        for index in std::mem::replace(&mut self.length, length)..length {
            self[index] = None;
        }
    }

    /// The slots in which two of one length differ.
    pub fn differences<'a>(&'a self, other: &'a Slots) -> impl Iterator<Item = usize> + 'a {
        (0..self.pages.len())
            .filter(|&page| !Rc::ptr_eq(&self.pages[page], &other.pages[page]))
            .flat_map(|page| page * PAGE..self.length.min((page + 1) * PAGE))
            .filter(|&index| self[index] != other[index])
    }
}

impl Index<usize> for Slots {
    type Output = Option<Val>;

    fn index(&self, index: usize) -> &Option<Val> {
        &self.pages[index / PAGE][index % PAGE]
    }
}

impl IndexMut<usize> for Slots {
    fn index_mut(&mut self, index: usize) -> &mut Option<Val> {
        &mut Rc::make_mut(&mut self.pages[index / PAGE])[index % PAGE]
    }
}
