//! The contents of an invocation's variables at one point of a function.
//!
//! Every branch takes a copy and every join compares two, so this is a persistent binary tree: a copy shares all
//! nodes, a write copies one path, and a comparison skips what is shared. The work then follows the number of
//! variables that a branch writes, not the number that the function has.

use std::rc::Rc;

use super::fact::Fact;

#[derive(Clone)]
pub struct Memory(Rc<Node>);

#[derive(Clone)]
struct Node {
    len: usize,
    /// The greatest time of an origin below this node.
    latest: u32,
    content: Content,
}

#[derive(Clone)]
enum Content {
    One(Fact),
    Halves(Memory, Memory),
}

impl Memory {
    /// There must be at least one fact.
    pub fn new(facts: &[Fact]) -> Memory {
        let content = if let [fact] = facts {
            Content::One(fact.clone())
        } else {
            let (low, high) = facts.split_at(facts.len() / 2);
            Content::Halves(Memory::new(low), Memory::new(high))
        };
        Memory(Rc::new(Node {
            len: facts.len(),
            latest: content.latest(),
            content,
        }))
    }

    pub fn set(&mut self, slot: usize, fact: Fact) {
        let node = Rc::make_mut(&mut self.0);
        match &mut node.content {
            Content::One(old) => *old = fact,
            Content::Halves(low, _) if slot < low.0.len => low.set(slot, fact),
            Content::Halves(low, high) => high.set(slot - low.0.len, fact),
        }
        node.latest = node.content.latest();
    }

    /// The slots whose facts differ in another memory of the same function.
    pub fn differences(&self, other: &Memory) -> Vec<usize> {
        let mut slots = Vec::new();
        self.find_differences(other, 0, &mut slots);
        slots
    }

    fn find_differences(&self, other: &Memory, first: usize, slots: &mut Vec<usize>) {
        if Rc::ptr_eq(&self.0, &other.0) {
            return;
        }
        match (&self.0.content, &other.0.content) {
            (Content::Halves(low, high), Content::Halves(other_low, other_high)) => {
                low.find_differences(other_low, first, slots);
                high.find_differences(other_high, first + low.0.len, slots);
            }
            (Content::One(fact), Content::One(other)) if fact == other => {}
            _ => slots.push(first),
        }
    }

    /// The slots of which some part was made at `time` or later.
    pub fn made_since(&self, time: u32) -> Vec<usize> {
        let mut slots = Vec::new();
        self.find_made_since(time, 0, &mut slots);
        slots
    }

    fn find_made_since(&self, time: u32, first: usize, slots: &mut Vec<usize>) {
        if self.0.latest < time {
            return;
        }
        match &self.0.content {
            Content::One(_) => slots.push(first),
            Content::Halves(low, high) => {
                low.find_made_since(time, first, slots);
                high.find_made_since(time, first + low.0.len, slots);
            }
        }
    }
}

impl std::ops::Index<usize> for Memory {
    type Output = Fact;

    fn index(&self, slot: usize) -> &Fact {
        match &self.0.content {
            Content::One(fact) => fact,
            Content::Halves(low, _) if slot < low.0.len => &low[slot],
            Content::Halves(low, high) => &high[slot - low.0.len],
        }
    }
}

impl Content {
    fn latest(&self) -> u32 {
        match self {
            Content::One(fact) => {
                let mut latest = 0;
                fact.for_each_leaf(&mut |leaf| latest = latest.max(leaf.origin.time));
                latest
            }
            Content::Halves(low, high) => low.0.latest.max(high.0.latest),
        }
    }
}
