//! The memory that a dispatch works on.

use std::fmt;
use std::ops::Range;

use glisten_base::{Diagnostic, limits};

use crate::DispatchError;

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

/// Something that a shader needs bound.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Resource {
    /// `None` for the push constants.
    pub slot: Option<Slot>,
    pub name: String,
    /// The size of the block, with a run-time array empty.
    pub least_bytes: u64,
    /// The length of an array of buffers that has one; else 1.
    pub elements: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BufferId(usize);

impl BufferId {
    /// The buffer that is added after `position` others.
    pub fn nth(position: usize) -> BufferId {
        BufferId(position)
    }
    /// The device address of the buffer's first byte.
    pub fn address(self) -> u64 {
        (self.0 as u64 + 1) << 32
    }
}

/// What dispatches have to say, even those that did not finish.
#[derive(Debug, Default)]
pub struct Log {
    /// One line for each call of `debugPrintfEXT`: by workgroup, then by invocation, then in order.
    pub printed: String,
    /// The sanitizer's reports, each once a dispatch, and a warning if lines were lost.
    pub findings: Vec<Diagnostic>,
}

#[derive(Default)]
pub struct Bindings<'a> {
    pub(crate) buffers: Vec<&'a mut [u8]>,
    /// In the order of the elements of each slot.
    pub(crate) descriptors: Vec<(Slot, usize, Range<usize>)>,
    pub push_constants: Vec<u8>,
    pub log: Log,
}

impl<'a> Bindings<'a> {
    /// Adds a buffer, which shaders can then reach by its address.
    pub fn add_buffer(&mut self, bytes: &'a mut [u8]) -> BufferId {
        self.buffers.push(bytes);
        BufferId(self.buffers.len() - 1)
    }

    /// Binds the part of a buffer that lies in `range`. Binding a slot again adds an array element.
    pub fn bind_range(&mut self, slot: Slot, buffer: BufferId, range: Range<usize>) {
        let end = range.end.min(self.buffers[buffer.0].len());
        self.descriptors
            .push((slot, buffer.0, range.start.min(end)..end));
    }

    pub fn bind(&mut self, slot: Slot, bytes: &'a mut [u8]) -> BufferId {
        let buffer = self.add_buffer(bytes);
        self.bind_range(slot, buffer, 0..usize::MAX);
        buffer
    }

    pub(crate) fn elements(&self, slot: Slot) -> impl Iterator<Item = (usize, Range<usize>)> {
        self.descriptors
            .iter()
            .filter(move |descriptor| descriptor.0 == slot)
            .map(|(_, buffer, range)| (*buffer, range.clone()))
    }

    pub(crate) fn check(&self, resources: &[Resource]) -> Result<(), DispatchError> {
        let problem = |Resource {
                           slot,
                           name,
                           least_bytes,
                           elements,
                       }: &Resource| {
            let bound = slot.map_or(1, |slot| self.elements(slot).count());
            let (what, size) = match *slot {
                Some(slot) => (
                    format!("binding {slot} (`{name}`)"),
                    self.elements(slot).map(|(_, range)| range.len()).min(),
                ),
                None => (
                    format!("the push constant block (`{name}`)"),
                    Some(self.push_constants.len()).filter(|&size| size > 0),
                ),
            };
            match size {
                None => Some(format!("{what} is missing")),
                Some(_) if bound < *elements as usize => {
                    Some(format!("{what} has {bound} of its {elements} buffers"))
                }
                Some(size) => ((size as u64) < *least_bytes)
                    .then(|| format!("{what} has {size} bytes, but needs at least {least_bytes}")),
            }
        };
        let mut problems: Vec<String> = resources.iter().filter_map(problem).collect();
        problems.extend(
            self.buffers
                .iter()
                .find_map(|buffer| limits::BUFFER_BYTES.check(buffer.len()).err()),
        );
        if problems.is_empty() {
            Ok(())
        } else {
            Err(DispatchError::Bindings(problems))
        }
    }
}
