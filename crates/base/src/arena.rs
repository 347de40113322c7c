//! Vectors indexed by typed 32-bit ids.

use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

/// A dense index into an [`Arena`].
pub trait Id: Copy {
    fn new(index: usize) -> Self;
    fn index(self) -> usize;
}

/// Declares an id type.
#[macro_export]
macro_rules! id_type {
    ($($(#[$doc:meta])* $vis:vis struct $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        $vis struct $name(u32);

        impl $crate::Id for $name {
            #[inline]
            fn new(index: usize) -> Self {
                Self(index as u32)
            }
            #[inline]
            fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

/// Owns nodes and hands out their ids. Nodes are never removed.
#[derive(Clone, Debug)]
pub struct Arena<I, T>(Vec<T>, PhantomData<I>);

impl<I, T> Default for Arena<I, T> {
    fn default() -> Self {
        Self(Vec::new(), PhantomData)
    }
}

impl<I: Id, T> Arena<I, T> {
    pub fn with_capacity(capacity: usize) -> Self {
        Self(Vec::with_capacity(capacity), PhantomData)
    }

    #[inline]
    pub fn push(&mut self, item: T) -> I {
        self.0.push(item);
        I::new(self.0.len() - 1)
    }

    pub fn reserve(&mut self, more: usize) {
        self.0.reserve(more);
    }

    /// The id that the next `push` will return.
    pub fn next_id(&self) -> I {
        I::new(self.0.len())
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn ids(&self) -> impl DoubleEndedIterator<Item = I> + use<I, T> {
        (0..self.0.len()).map(I::new)
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (I, &T)> {
        self.0
            .iter()
            .enumerate()
            .map(|(index, item)| (I::new(index), item))
    }

    pub fn values(&self) -> std::slice::Iter<'_, T> {
        self.0.iter()
    }

    pub fn values_mut(&mut self) -> std::slice::IterMut<'_, T> {
        self.0.iter_mut()
    }

    /// A side table with `fill` for each present node.
    pub fn table<U: Clone>(&self, fill: U) -> SideTable<I, U> {
        SideTable::with_length(fill, self.len())
    }
}

impl<I: Id, T> Index<I> for Arena<I, T> {
    type Output = T;
    #[inline]
    fn index(&self, id: I) -> &T {
        &self.0[id.index()]
    }
}

impl<I: Id, T> IndexMut<I> for Arena<I, T> {
    #[inline]
    fn index_mut(&mut self, id: I) -> &mut T {
        &mut self.0[id.index()]
    }
}

/// Facts about the nodes of an arena. Ids that were never written read as the fill value.
#[derive(Clone, Debug)]
pub struct SideTable<I, T> {
    items: Vec<T>,
    fill: T,
    id: PhantomData<I>,
}

impl<I, T> SideTable<I, T> {
    pub fn new(fill: T) -> Self {
        Self {
            items: Vec::new(),
            fill,
            id: PhantomData,
        }
    }
}

impl<I, T: Default> Default for SideTable<I, T> {
    fn default() -> Self {
        Self::new(T::default())
    }
}

/// The facts of the first ids, in order.
impl<I, T: Default> FromIterator<T> for SideTable<I, T> {
    fn from_iter<F: IntoIterator<Item = T>>(facts: F) -> Self {
        Self {
            items: facts.into_iter().collect(),
            ..Self::default()
        }
    }
}

impl<I: Id, T> Index<I> for SideTable<I, T> {
    type Output = T;
    #[inline]
    fn index(&self, id: I) -> &T {
        self.items.get(id.index()).unwrap_or(&self.fill)
    }
}

impl<I: Id, T: Clone> IndexMut<I> for SideTable<I, T> {
    #[inline]
    fn index_mut(&mut self, id: I) -> &mut T {
        if id.index() >= self.items.len() {
            self.grow(id.index());
        }
        &mut self.items[id.index()]
    }
}

impl<I, T: Clone> SideTable<I, T> {
    /// With room for the first `length` ids.
    pub fn with_length(fill: T, length: usize) -> Self {
        Self {
            items: vec![fill.clone(); length],
            fill,
            id: PhantomData,
        }
    }

    #[cold]
    fn grow(&mut self, index: usize) {
        self.items
            .resize((index + 1).next_power_of_two().max(16), self.fill.clone());
    }
}
