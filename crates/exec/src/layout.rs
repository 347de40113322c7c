//! Layouts: all that a kernel knows of its resources when it is compiled.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use glisten_base::{Span, limits};

use crate::kernel::space;

/// A descriptor set and a binding in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Slot {
    pub set: u32,
    pub binding: u32,
}

impl fmt::Display for Slot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.set, self.binding)
    }
}

/// The bindings of a set, each with its number of descriptors. Any descriptor can be of any type.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SetLayout {
    /// Sorted. Each has the positions of its descriptors in the set.
    bindings: Arc<[(u32, Range<u32>)]>,
}

impl SetLayout {
    /// From each binding's number and its count of descriptors.
    pub fn new(counts: impl IntoIterator<Item = (u32, u32)>) -> Result<SetLayout, String> {
        let counts: std::collections::BTreeMap<u32, u32> = counts.into_iter().collect();
        let total: u64 = counts.values().copied().map(u64::from).sum();
        limits::DESCRIPTORS.check(total)?;
        let mut bindings = Vec::new();
        let mut next = 0;
        for (binding, count) in counts {
            bindings.push((binding, next..next + count));
            next += count;
        }
        Ok(SetLayout {
            bindings: bindings.into(),
        })
    }

    pub(crate) fn binding_count(&self) -> usize {
        self.bindings.len()
    }

    pub(crate) fn descriptor_count(&self) -> usize {
        self.bindings
            .last()
            .map_or(0, |(_, last)| last.end as usize)
    }

    /// The binding's position among the bindings, and those of its descriptors.
    pub(crate) fn find(&self, binding: u32) -> Option<(usize, Range<u32>)> {
        let found = self.bindings.binary_search_by_key(&binding, |each| each.0);
        found.ok().map(|at| (at, self.bindings[at].1.clone()))
    }
}

/// The layouts of a pipeline's sets. The numbers of the sets may have gaps.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PipelineLayout {
    /// Sorted.
    sets: Vec<(u32, SetLayout)>,
}

impl PipelineLayout {
    pub fn new(sets: impl IntoIterator<Item = (u32, SetLayout)>) -> Result<PipelineLayout, String> {
        let sets: std::collections::BTreeMap<u32, SetLayout> = sets.into_iter().collect();
        limits::DESCRIPTOR_SETS.check(sets.len())?;
        Ok(PipelineLayout {
            sets: sets.into_iter().collect(),
        })
    }

    /// Each with its number.
    pub fn sets(&self) -> &[(u32, SetLayout)] {
        &self.sets
    }

    pub(crate) fn position(&self, set: u32) -> Option<usize> {
        self.sets.binary_search_by_key(&set, |each| each.0).ok()
    }

    /// The memories of a slot's descriptors; none if the layout lacks the slot.
    pub(crate) fn memories(&self, slot: Slot) -> Range<u32> {
        let find = || {
            let position = self.position(slot.set)?;
            let (_, descriptors) = self.sets[position].1.find(slot.binding)?;
            if descriptors.is_empty() {
                return None;
            }
            let first = space::memory(space::FIRST_SET + position as u32, 0);
            Some(first + descriptors.start..first + descriptors.end)
        };
        find().unwrap_or(0..0)
    }
}

/// Something that a shader uses.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Resource {
    /// `None` for the push constants.
    pub slot: Option<Slot>,
    pub name: String,
    pub span: Span,
    pub ty: ResourceType,
    /// The length of an array of descriptors that has one; else 1.
    pub elements: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ResourceType {
    /// A buffer or the push constants, with the size of the block when its run-time array is empty.
    Block {
        least_bytes: u64,
    },
    Image,
    Sampler,
    CombinedImageSampler,
    /// Its descriptor is a buffer.
    AccelerationStructure,
}
