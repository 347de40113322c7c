//! Gives resources their sets and bindings, as DXC does.
//!
//! `vk::binding` comes first, then registers with their shifts. What is left takes the lowest free bindings of its
//! set, in the order of the declarations.

use std::collections::BTreeSet;

use glisten_base::{Code, Diagnostic, HashMap, Span};

use crate::{Bindings, Register, Slot};

#[derive(Clone, Copy, Debug, Default)]
pub struct Request {
    /// The class of register that its type takes.
    pub class: char,
    pub binding: Option<u32>,
    pub register: Option<(char, u32)>,
    /// From `vk::binding`, or else the register's space.
    pub set: Option<u32>,
    /// How many bindings in a row it takes.
    pub count: u32,
    pub is_shifted_as_texture: bool,
    /// The source has no declaration of it, and so no register.
    pub is_implicit: bool,
    /// It is a `ParameterBlock`, which takes the lowest set that nothing else is in.
    pub has_own_set: bool,
    /// How many more such blocks its parameter has. They take the next sets.
    pub sets_after: u32,
    pub span: Span,
}

impl Request {
    /// For something that only a flag can place.
    pub fn at(slot: Option<Slot>) -> Request {
        Request {
            binding: slot.map(|slot| slot.binding),
            set: slot.map(|slot| slot.set),
            count: 1,
            is_implicit: true,
            ..Request::default()
        }
    }
}

/// Gives a set to each request that needs its own. Gives the lowest set that is then free.
pub fn assign_sets(requests: Vec<&mut Request>, reserved: Option<u32>, options: &Bindings) -> u32 {
    let set_of = |request: &&mut Request| {
        request
            .set
            .or((!request.has_own_set).then_some(options.default_space))
    };
    let mut taken: BTreeSet<u32> = requests.iter().filter_map(set_of).chain(reserved).collect();
    let mut take = |count: u32| {
        let mut rows = (0..).map(|first| first..first + count);
        let row = rows
            .find(|row| taken.range(row.clone()).next().is_none())
            .unwrap_or_default();
        taken.extend(row.clone());
        row
    };
    let mut row = 0..0;
    for request in requests {
        if request.has_own_set && request.set.is_none() {
            if row.is_empty() {
                row = take(1 + request.sets_after);
            }
            request.set = row.next();
        }
    }
    take(1).start
}

pub fn assign(requests: &[Request], options: &Bindings) -> Result<Vec<Slot>, Box<Diagnostic>> {
    let mut taken = Taken::default();
    let mut slots = Vec::new();
    for request in requests {
        let slot = stated_slot(request, options)?;
        if let Some(slot) = slot {
            taken.take(slot, request.count);
        }
        slots.push(slot);
    }
    let fill = |(request, slot): (&Request, Option<Slot>)| {
        slot.unwrap_or_else(|| {
            let set = request.set.unwrap_or(options.default_space);
            let least = if options.shifts_all {
                shift(request, request.class, set, options)
            } else {
                0
            };
            let slot = taken.first_free(set, least, request.count);
            taken.take(slot, request.count);
            slot
        })
    };
    Ok(requests.iter().zip(slots).map(fill).collect())
}

fn stated_slot(request: &Request, options: &Bindings) -> Result<Option<Slot>, Box<Diagnostic>> {
    let set = request.set.unwrap_or(options.default_space);
    if !options.registers.is_empty() && !request.is_implicit {
        let register = request.register.map(|(class, number)| Register {
            class,
            number,
            space: set,
        });
        return match options
            .registers
            .iter()
            .find(|pair| Some(pair.0) == register)
        {
            Some(pair) => Ok(Some(pair.1)),
            None => Err(Box::new(Code::Numbering.error(
                request.span,
                "this resource has no register that `-fvk-bind-register` names",
            ))),
        };
    }
    if let Some(moved) = options
        .moved
        .iter()
        .rfind(|moved| Some(moved.register) == request.register)
    {
        return Ok(Some(moved.slot));
    }
    let shifted = request
        .register
        .map(|(class, number)| number.saturating_add(shift(request, class, set, options)));
    Ok(request
        .binding
        .or(shifted)
        .map(|binding| Slot { set, binding }))
}

/// A shift for one space goes before one for all.
fn shift(request: &Request, class: char, set: u32, options: &Bindings) -> u32 {
    let class = if request.is_shifted_as_texture {
        't'
    } else {
        class
    };
    let find = |space| {
        options
            .shifts
            .iter()
            .rfind(|shift| shift.class == class && shift.space == space)
    };
    find(Some(set))
        .or(find(None))
        .map_or(0, |shift| shift.amount)
}

#[derive(Default)]
struct Taken {
    bindings: BTreeSet<(u32, u32)>,
    /// For a set and a binding, one up to which all are known to be taken.
    full_until: HashMap<(u32, u32), u32>,
}

impl Taken {
    fn take(&mut self, slot: Slot, count: u32) {
        self.bindings
            .extend((0..count).map(|index| (slot.set, slot.binding.saturating_add(index))));
    }

    fn first_free(&mut self, set: u32, least: u32, count: u32) -> Slot {
        let start = self.full_until.entry((set, least)).or_insert(least);
        while *start < u32::MAX && self.bindings.contains(&(set, *start)) {
            *start += 1;
        }
        let mut binding = *start;
        for &(_, used) in self.bindings.range((set, binding)..=(set, u32::MAX)) {
            if used >= binding.saturating_add(count) {
                break;
            }
            binding = used.saturating_add(1);
        }
        Slot { set, binding }
    }
}
