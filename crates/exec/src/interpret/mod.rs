//! Runs a kernel plainly: all invocations of a workgroup in step, one instruction at a time.
//!
//! It makes no use of the uniformity or stride analyses, which makes it an oracle for the JIT. It tells
//! the sanitizer, if there is one, of everything that may be a fault, and an observer of each probe.
//!
//! Invocations that run in step are a *strand*. A workgroup is one strand, unless its subgroups may wait for each
//! other. Then each is a strand, and they take turns at barriers and in wait loops.

mod control;
mod instruction;
mod watch;

use control::{Pause, Strand};
use glisten_base::SideTable;
use glisten_ir::*;

use crate::Stop;
use crate::kernel::Code;
use crate::observe::Watcher;
use crate::routine::Caller;
use crate::sanitize::{Datum, Sanitizer};
use crate::worker::Memories;

pub fn run_workgroup<'a>(
    code: &'a Code,
    memories: Memories,
    stop: &Stop,
    caller: Option<&mut Caller<'a>>,
    sanitizer: Option<&mut Sanitizer<'a>>,
) {
    let count = code.invocations() as usize;
    let observer = match &caller {
        Some(caller) if code.memory.has_probes => caller.launch.options.observer.as_deref(),
        _ => None,
    };
    let mut machine = Machine {
        watcher: observer.map(|observer| observer.watch()),
        code,
        memories,
        stop,
        caller,
        sanitizer,
        own: vec![0; count * code.memory.own_bytes() as usize],
        count,
    };
    let mut values = code.module.functions.table(Columns::default());
    let all: Active = (0..count).collect();
    let length = if code.has_wait_loops {
        code.subgroup_size as usize
    } else {
        count
    };
    let mut ready: Vec<Strand> = all
        .chunks(length)
        .map(|members| Strand::new(code, members.into()))
        .collect();
    let mut at_barriers = Vec::new();
    while !ready.is_empty() {
        for mut strand in std::mem::take(&mut ready) {
            match machine.resume(&mut strand, &mut values) {
                Pause::Yielded => ready.push(strand),
                Pause::AtBarrier(inst, active) => at_barriers.push((strand, inst, active)),
                Pause::Ended => {}
            }
        }
        if ready.is_empty() {
            if let Some(sanitizer) = &mut machine.sanitizer {
                for met in at_barriers.chunk_by(|a, b| std::ptr::eq(a.1, b.1)) {
                    let mut active: Active = met
                        .iter()
                        .flat_map(|(_, _, active)| active)
                        .copied()
                        .collect();
                    active.sort_unstable();
                    sanitizer.barrier(met[0].1, &active);
                }
            }
            machine.pass_on_findings();
            ready.extend(at_barriers.drain(..).map(|(strand, ..)| strand));
            ready.sort_by_key(Strand::first_invocation);
        }
    }
}

/// The indices of the active invocations, in order.
type Active = Vec<usize>;

/// The values of one function in every invocation. Shaders do not recurse, so all calls share them.
type Columns = SideTable<InstId, Vec<Datum>>;

struct Machine<'a, 'r> {
    code: &'a Code,
    memories: Memories<'r>,
    stop: &'r Stop,
    caller: Option<&'r mut Caller<'a>>,
    sanitizer: Option<&'r mut Sanitizer<'a>>,
    watcher: Option<Box<dyn Watcher + 'a>>,
    /// The own memory of each invocation.
    own: Vec<u8>,
    count: usize,
}

/// One value in every invocation.
#[derive(Clone, Copy)]
struct Column<'f> {
    scalar: Scalar,
    /// Empty for a constant.
    data: &'f [Datum],
    constant: Datum,
}

impl Column<'_> {
    fn at(&self, invocation: usize) -> Datum {
        self.data.get(invocation).copied().unwrap_or(self.constant)
    }

    fn number(&self, invocation: usize) -> Number {
        Number {
            scalar: self.scalar,
            bits: self.at(invocation).bits,
        }
    }
}

impl Machine<'_, '_> {
    fn column<'c>(&self, func: &Function, columns: &'c Columns, value: Value) -> Column<'c> {
        let module = &self.code.module;
        Column {
            scalar: module
                .type_of(func, value)
                .component()
                .unwrap_or(Scalar::U32),
            data: value.as_inst().map_or(&[], |inst| &columns[inst]),
            constant: module
                .as_number(value)
                .map_or(0, |number| number.bits)
                .into(),
        }
    }
}
