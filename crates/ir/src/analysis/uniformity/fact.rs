//! What is known of one value or variable, part by part.

use std::rc::Rc;

use glisten_base::{Span, Symbol};

use super::causes::Traced;
use super::walk::Level;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Fact {
    /// Holds for every part.
    Whole(Leaf),
    Parts(Rc<[Fact]>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Leaf {
    pub level: Traced,
    /// For a pointer, image or sampler: the level of the choice of its descriptor.
    pub descriptor: Traced,
    pub origin: Origin,
    pub state: State,
    /// Unless the state is `Set`: where a named variable that holds it was first read.
    pub read: Option<(Span, Symbol)>,
}

/// Numbers a value: two leaves with one origin hold the same value, within an iteration of each loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Origin {
    /// When the walk came to where the value is made; 0 for constants and for what the caller gave.
    pub time: u32,
    /// Tells apart what is made at one time, such as the parts of a vector.
    tag: u64,
}

impl Origin {
    /// Arrivals at a target bring different values.
    pub const MIXED: Origin = Origin::at(u32::MAX);
    /// A loop's iteration ends with the value that it began with.
    pub const UNCHANGED: Origin = Origin::at(u32::MAX - 1);

    pub const fn at(time: u32) -> Origin {
        Origin { time, tag: 0 }
    }

    pub fn part(self, index: usize) -> Origin {
        if self.time >= Origin::UNCHANGED.time {
            return self;
        }
        Origin {
            tag: (self.tag.rotate_left(23) ^ (index as u64 + 1))
                .wrapping_mul(0x9e37_79b9_7f4a_7c15),
            ..self
        }
    }
}

/// Whether something has been given a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum State {
    Set,
    /// By an earlier iteration, if there was one. A loop is trusted to run, so this is `Set` after it.
    AfterFirstIteration,
    /// On some paths. Those may be all that can really be taken.
    Maybe,
    /// Only by an `if` that has no `else`.
    Skipped,
    Unset,
}

impl Leaf {
    pub const fn new(level: Traced, origin: Origin) -> Leaf {
        Leaf {
            level,
            descriptor: Traced::UNIFORM,
            origin,
            state: State::Set,
            read: None,
        }
    }

    /// What holds where control may have come with either.
    pub fn join(self, other: Leaf) -> Leaf {
        Leaf {
            level: self.level.meet(other.level),
            descriptor: self.descriptor.meet(other.descriptor),
            origin: if self.origin == other.origin {
                self.origin
            } else {
                Origin::MIXED
            },
            state: if self.state == other.state {
                self.state
            } else {
                self.state.max(other.state).min(State::Maybe)
            },
            read: self.read.or(other.read),
        }
    }
}

impl Fact {
    /// Of what is set, uniform and never compared.
    pub const BLANK: Fact = Fact::Whole(Leaf::new(Traced::UNIFORM, Origin::at(0)));

    pub fn part(&self, index: usize) -> Fact {
        match self {
            Fact::Whole(leaf) => Fact::Whole(Leaf {
                origin: leaf.origin.part(index),
                ..*leaf
            }),
            Fact::Parts(parts) => parts[index.min(parts.len() - 1)].clone(),
        }
    }

    pub fn for_each_leaf(&self, visit: &mut impl FnMut(&Leaf)) {
        match self {
            Fact::Whole(leaf) => visit(leaf),
            Fact::Parts(parts) => {
                for part in parts.iter() {
                    part.for_each_leaf(visit);
                }
            }
        }
    }

    /// The least uniform of the parts, and the most set.
    pub fn summary(&self, origin: Origin) -> Leaf {
        let mut all = Leaf {
            state: State::Unset,
            ..Leaf::new(Traced::UNIFORM, origin)
        };
        self.for_each_leaf(&mut |leaf| {
            all.level = all.level.meet(leaf.level);
            all.descriptor = all.descriptor.meet(leaf.descriptor);
            all.state = all.state.min(leaf.state);
            all.read = all.read.or(leaf.read);
        });
        all
    }

    /// Changes each leaf, given an origin that is new for its place.
    pub fn map(&self, fresh: Origin, change: &mut impl FnMut(Leaf, Origin) -> Leaf) -> Fact {
        match self {
            Fact::Whole(leaf) => Fact::Whole(change(*leaf, fresh)),
            Fact::Parts(parts) => Fact::Parts(
                parts
                    .iter()
                    .enumerate()
                    .map(|(index, part)| part.map(fresh.part(index), change))
                    .collect(),
            ),
        }
    }

    /// The same fact about a new value.
    pub fn made_at(&self, origin: Origin) -> Fact {
        self.map(origin, &mut |leaf, origin| Leaf { origin, ..leaf })
    }

    /// Combines the leaves of two facts about one type.
    pub fn zip(&self, other: &Fact, combine: &mut impl FnMut(Leaf, Leaf) -> Leaf) -> Fact {
        match (self, other) {
            (Fact::Whole(a), Fact::Whole(b)) => Fact::Whole(combine(*a, *b)),
            (Fact::Parts(parts), _) | (_, Fact::Parts(parts)) => Fact::Parts(
                (0..parts.len())
                    .map(|index| self.part(index).zip(&other.part(index), combine))
                    .collect(),
            ),
        }
    }

    pub fn any(&self, test: impl Fn(&Leaf) -> bool) -> bool {
        let mut found = false;
        self.for_each_leaf(&mut |leaf| found |= test(leaf));
        found
    }
}
