//! A workgroup that has paused, and its variables.

use std::ops::Range;

use glisten_ir::layout::Placed;
use glisten_ir::*;

use super::Identity;
use crate::kernel::{self, Code, Memory, parameter};
use crate::lower::part_of;
use crate::memory::Bytes;
use crate::routine::Caller;
use crate::sanitize::{Cells, Sanitizer};
use crate::worker::Memories;
use crate::{Log, print};

/// A variable, or a part of one.
#[derive(Clone, Copy, Debug)]
pub struct Variable {
    pub(crate) placed: Placed,
    pub(crate) home: Home,
    pub(crate) offset: u64,
    /// The shader would not see a change to it.
    pub is_copy: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Home {
    Own,
    /// A constant, laid out like own memory.
    Table(u32),
    /// A memory that does not change, and one that may.
    Fixed(u32),
    Shared(u32),
    /// The offset is a device address.
    Device,
    /// An array of buffers.
    Descriptors {
        first: u32,
        count: u32,
    },
}

impl Variable {
    pub(crate) fn behind(pointer: u64, placed: Placed) -> Variable {
        let home = match (pointer >> 32) as u32 {
            kernel::OWN => Home::Own,
            memory => Home::Shared(memory),
        };
        Variable {
            placed,
            home,
            offset: pointer & u64::from(u32::MAX),
            is_copy: false,
        }
    }

    /// In [`Workgroup::module`].
    pub fn ty(self) -> Type {
        self.placed.ty
    }

    fn is_in_words(self) -> bool {
        matches!(self.home, Home::Own | Home::Table(_))
    }

    /// A device address counts as a `u64`.
    fn scalar(self) -> Scalar {
        self.ty().as_scalar().unwrap_or(Scalar::U64)
    }

    fn scalar_bytes(self) -> usize {
        let least = if self.is_in_words() { 4 } else { 1 };
        self.scalar().bytes().max(least) as usize
    }
}

pub struct Workgroup<'w, 'a, 'r> {
    pub(crate) code: &'a Code,
    pub(crate) caller: &'w Caller<'a>,
    pub(crate) memories: &'w mut Memories<'r>,
    pub(crate) own: &'w mut [u8],
    pub(crate) sanitizer: Option<&'w mut Sanitizer<'a>>,
}

impl<'a> Workgroup<'_, 'a, '_> {
    /// It has the types, names and globals of the shader.
    pub fn module(&self) -> &'a Module {
        &self.code.module
    }

    pub fn invocations(&self) -> usize {
        self.code.invocations() as usize
    }

    pub fn subgroup_size(&self) -> usize {
        self.code.subgroup_size as usize
    }

    /// How many shaders of a ray tracing pipeline are running within one another.
    pub fn nesting(&self) -> usize {
        self.caller.memory.tracer.depth
    }

    pub fn identity(&mut self, invocation: usize) -> Identity {
        if let Some((name, numbers)) = &self.caller.names {
            let numbered = |numbers| Identity::Numbered(numbers, *name);
            return numbers[invocation].map_or(Identity::Helper, numbered);
        }
        let parameters = self.memories.get(&self.code.memory, kernel::PARAMETERS);
        let workgroup = parameters.get(parameter::WORKGROUP_ID as usize);
        let workgroup = workgroup.expect("the parameters hold the id");
        match self.caller.launch.tracing {
            Some(tracing) => Identity::Launched(tracing.launch_id(workgroup, invocation)),
            None => Identity::InWorkgroup {
                workgroup,
                local: Identity::local_id(invocation as u32, self.code.workgroup_size),
            },
        }
    }

    pub fn size(&self) -> [u32; 3] {
        self.code.workgroup_size
    }

    /// The lines that the dispatch has printed so far, which its log will then lack.
    pub fn take_printed(&mut self) -> String {
        let environment = self.caller.environment;
        let codes = environment
            .launches
            .iter()
            .map(|launch| &launch.variant.code);
        let messages: Vec<_> = codes.flat_map(|code| &code.memory.messages).collect();
        let mut log = Log::default();
        if !messages.is_empty() {
            let claimed: u64 = environment.printed.get(0).expect("the log has a counter");
            let used = (claimed as usize).saturating_add(print::COUNTER_BYTES);
            let mut bytes = vec![0; used.min(environment.printed.size())];
            environment.printed.read(0, &mut bytes);
            print::take_log(&messages, &mut bytes, &mut log);
            environment.printed.write(0, &bytes);
        }
        log.printed
    }

    /// Those that the kernel uses, but for images, samplers and built-ins.
    pub fn globals(&self) -> &'a [(GlobalId, Variable)] {
        &self.code.memory.globals
    }

    /// How many members, elements, columns or components it has.
    pub fn part_count(&mut self, variable: Variable) -> Option<u32> {
        let module = self.module();
        if let Home::Descriptors { count, .. } = variable.home {
            return Some(count);
        }
        let TypeKind::Array { length: None, .. } = module.types.kind(variable.ty()) else {
            return module.part_count(variable.ty());
        };
        let (element, stride) = variable.placed.elements(module)?;
        let (bytes, start) = self.bytes(variable, 0);
        let room = bytes.size().saturating_sub(start) as u64;
        let after_first = room.checked_sub(element.layout(module).size);
        Some(after_first.map_or(0, |rest| rest / stride.max(1) + 1) as u32)
    }

    /// `None` past the last.
    pub fn part(&mut self, variable: Variable, index: u32) -> Option<Variable> {
        if index >= self.part_count(variable)? {
            return None;
        }
        let module = self.module();
        if let Home::Descriptors { first, .. } = variable.home {
            return Some(Variable {
                placed: Placed::new(module.types.part(variable.ty(), 0)?),
                home: Home::Shared(first + index),
                ..variable
            });
        }
        let (placed, offset) = part_of(module, variable.placed, variable.is_in_words(), index)?;
        Some(Variable {
            placed,
            offset: variable.offset.saturating_add(offset),
            ..variable
        })
    }

    /// What a variable that holds a device address points to.
    pub fn follow(&mut self, pointer: Variable, invocation: usize) -> Option<Variable> {
        let (_, pointee) = self.module().types.as_pointer(pointer.ty())?;
        Some(Variable {
            placed: Placed::new(pointee),
            home: Home::Device,
            offset: self.read(pointer, invocation)?.bits,
            is_copy: false,
        })
    }

    /// A scalar, unless it lies outside its memory.
    pub fn read(&mut self, variable: Variable, invocation: usize) -> Option<Number> {
        let length = variable.scalar_bytes();
        let (bytes, start) = self.bytes(variable, invocation);
        let mut bits = [0; 8];
        bytes.part(start, length)?.read(0, &mut bits[..length]);
        let bits = u64::from_le_bytes(bits);
        Some(match variable.scalar() {
            Scalar::Bool => Number::new(Scalar::Bool, (bits != 0).into()),
            scalar => Number::new(scalar, bits),
        })
    }

    /// Whether nothing has been written to a scalar, as far as the sanitizer knows.
    pub fn is_undefined(&self, variable: Variable, invocation: usize) -> bool {
        let known = self
            .sanitizer
            .as_ref()
            .zip(self.cells(variable, invocation));
        known.is_some_and(|(sanitizer, cells)| sanitizer.taints.is_undefined(cells))
    }

    /// Sets a scalar. It fails for what the shader takes to be constant, and outside the variable's memory.
    pub fn write(&mut self, variable: Variable, invocation: usize, bits: u64) -> Option<()> {
        if variable.is_copy || matches!(variable.home, Home::Table(_) | Home::Fixed(_)) {
            return None;
        }
        let length = variable.scalar_bytes();
        let (bytes, start) = self.bytes(variable, invocation);
        let place = bytes.part(start, length)?;
        place.write(0, &bits.to_le_bytes()[..length]);
        let cells = self.cells(variable, invocation);
        if let Some((sanitizer, cells)) = self.sanitizer.as_mut().zip(cells) {
            sanitizer.taints.define(cells);
        }
        Some(())
    }

    fn own_range(&self, invocation: usize) -> Range<usize> {
        let size = self.code.memory.own_bytes() as usize;
        invocation * size..(invocation + 1) * size
    }

    /// The memory that holds a variable, and where in that it starts.
    fn bytes(&mut self, variable: Variable, invocation: usize) -> (Bytes<'_>, usize) {
        let start = variable.offset as usize;
        match (variable.home, self.caller.environment.addresses) {
            (Home::Own, _) => {
                let range = self.own_range(invocation);
                (Bytes::from_mut(&mut self.own[range]), start)
            }
            (Home::Table(memory) | Home::Fixed(memory) | Home::Shared(memory), _) => {
                (self.memories.get(&self.code.memory, memory), start)
            }
            (Home::Device, Some(addresses)) => (addresses.at(variable.offset), 0),
            (Home::Device | Home::Descriptors { .. }, _) => (Bytes::from_mut(&mut []), 0),
        }
    }

    /// Where the sanitizer keeps what it knows of a scalar.
    fn cells(&self, variable: Variable, invocation: usize) -> Option<Cells> {
        let map = &self.code.memory;
        let offset = variable.offset as usize;
        match variable.home {
            Home::Own => Some(Cells::Own(self.own_range(invocation).start + offset)),
            Home::Shared(memory) => match map.memories.get(memory as usize)? {
                Memory::Context { .. } => {
                    let start = map.range(memory).start + offset;
                    Some(Cells::Context(start..start + variable.scalar_bytes()))
                }
                _ => None,
            },
            _ => None,
        }
    }
}
