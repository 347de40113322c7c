//! Finds the faults of a shader as the interpreter runs it.
//!
//! `instrument` adds to the module what lowering would lose: names, array lengths, fences and the moment
//! before a variable is first written. The interpreter then shows the [`Sanitizer`] each access and event.

mod definedness;
mod instrument;
mod order;
mod races;
mod taint;

use glisten_base::{Diagnostic, HashSet, Span, Symbol};
use glisten_ir::{Inst, Op, Scalar, ops};
pub use instrument::instrument;
use order::{Order, Who};
use races::{Kind, Shadow};
pub use taint::{Cells, Datum};
use taint::{Origin, Taints};

use crate::kernel::{Code, EXCHANGE, Memory, NOWHERE, update_of};
use crate::observe::{Identity, Naming};
use crate::rays::Tracing;
use crate::rays::trace::FAULTS;
use crate::{PipelineLayout, Resource};

/// What an `OBSERVE` instruction tells of, and the values that follow in its operands.
#[derive(Clone, Copy)]
pub enum Event {
    /// `index, length`: an index into the array, matrix or vector that the instruction names.
    Index,
    /// `index`: an index into an array of descriptors that is not marked NonUniform.
    Descriptor,
    /// `exists, x, y, z`: an integer position in an image.
    Texel,
    /// A memory barrier, or the release of an atomic.
    Fence,
    SubgroupBarrier,
    /// `is valid`: a ray that is about to be traced.
    Ray,
    /// `fault`: what the host found wrong with a call of other shaders.
    Call,
}

impl Event {
    const ALL: [Event; 7] = [
        Event::Index,
        Event::Descriptor,
        Event::Texel,
        Event::Fence,
        Event::SubgroupBarrier,
        Event::Ray,
        Event::Call,
    ];
}

/// The bytes that an access asks for.
#[derive(Clone, Copy)]
pub struct Place {
    pub memory: u32,
    /// The memory's address in the host, which tells whether two bindings overlap.
    pub start: usize,
    pub size: usize,
    pub offset: u64,
    pub length: usize,
}

/// One invocation's load, store or atomic.
pub struct Touch<'a> {
    pub inst: &'a Inst,
    pub invocation: usize,
    pub place: Place,
    /// Whether the bytes differ afterwards.
    pub changes: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Fault {
    Bounds,
    Race,
    Uninitialized,
    Barrier,
    Divergence,
    Ray,
    Call,
}

/// What the sanitizer knows of a shader that has called another.
pub struct Suspended<'a> {
    code: &'a Code,
    taints: Taints,
}

pub struct Sanitizer<'a> {
    code: &'a Code,
    layout: &'a PipelineLayout,
    tracing: Option<&'a Tracing<'a>>,
    /// The id of each workgroup so far.
    workgroups: Vec<[u32; 3]>,
    /// If the host names invocations: how, and the numbers of each so far.
    naming: Option<Naming>,
    numbers: Vec<Option<[u32; 2]>>,
    order: Order,
    buffers: Shadow,
    workgroup_memory: Shadow,
    pub taints: Taints,
    reported: HashSet<(Fault, [Span; 2], Option<Symbol>)>,
    pub findings: Vec<Diagnostic>,
    /// For each of the latest findings, until an observer is told of them: the invocation at fault.
    pub culprits: Vec<usize>,
}

impl<'a> Sanitizer<'a> {
    pub fn new(
        code: &'a Code,
        layout: &'a PipelineLayout,
        tracing: Option<&'a Tracing<'a>>,
    ) -> Self {
        Sanitizer {
            code,
            layout,
            tracing,
            workgroups: Vec::new(),
            naming: None,
            numbers: Vec::new(),
            order: Order::new(code.invocations(), code.subgroup_size),
            buffers: Shadow::default(),
            workgroup_memory: Shadow::default(),
            taints: Taints::default(),
            reported: HashSet::default(),
            findings: Vec::new(),
            culprits: Vec::new(),
        }
    }

    /// Comes before the start of every workgroup, or of none.
    pub fn name_invocations(
        &mut self,
        name: Naming,
        numbers: impl Iterator<Item = Option<[u32; 2]>>,
    ) {
        self.naming = Some(name);
        self.numbers.extend(numbers);
    }

    fn is_helper(&self, invocation: usize) -> bool {
        self.numbers.get(self.order.who(invocation).0 as usize) == Some(&None)
    }

    pub fn start_workgroup(&mut self, id: [u32; 3]) {
        self.order.start_workgroup(self.workgroups.len() as u32);
        self.workgroups.push(id);
        self.workgroup_memory.clear();
        self.taints.start_workgroup(self.code);
    }

    /// Turns to a shader that runs for the same invocations, with variables of its own.
    pub fn enter(&mut self, code: &'a Code) -> Suspended<'a> {
        let suspended = Suspended {
            code: std::mem::replace(&mut self.code, code),
            taints: std::mem::take(&mut self.taints),
        };
        self.taints.start_workgroup(code);
        suspended
    }

    pub fn resume(&mut self, Suspended { code, taints }: Suspended<'a>) {
        self.code = code;
        self.taints = taints;
    }

    /// An [`Event`]. `operand` gives a value of the instruction in an invocation.
    pub fn observe(
        &mut self,
        inst: &Inst,
        active: &[usize],
        operand: impl Fn(usize, usize) -> Datum,
    ) {
        let bits = |index: usize, invocation: usize| operand(index, invocation).bits;
        let first_where = |test: &dyn Fn(usize) -> bool| {
            active
                .iter()
                .copied()
                .find(|&at| !operand(0, at).is_tainted() && !self.is_helper(at) && test(at))
        };
        match Event::ALL[inst.literal(0) as usize] {
            Event::Fence => self.order.fence(active),
            Event::SubgroupBarrier => self.order.subgroup_barrier(active),
            Event::Ray => {
                if let Some(at) = first_where(&|at| bits(0, at) == 0) {
                    self.report(Fault::Ray, inst, at, |_, who| {
                        format!("a ray needs a finite origin and direction, and 0 <= tMin <= tMax, unlike that of {who}")
                    });
                }
            }
            Event::Call => {
                if let Some(at) = first_where(&|at| bits(0, at) != 0) {
                    let fault = FAULTS[bits(0, at) as usize - 1];
                    self.report(Fault::Call, inst, at, |_, who| format!("{fault}, in {who}"));
                }
            }
            Event::Index => {
                let Some(at) = first_where(&|at| bits(0, at) >= bits(1, at)) else {
                    return;
                };
                let index = bits(0, at) as i32;
                let length = bits(1, at);
                self.report(Fault::Bounds, inst, at, |name, who| {
                    format!("index {index} is out of bounds for {name}, whose length is {length}, in {who}")
                });
            }
            Event::Texel => {
                let Some(at) = first_where(&|at| bits(0, at) == 0) else {
                    return;
                };
                self.report(Fault::Bounds, inst, at, |name, who| {
                    let [x, y, z] = [1, 2, 3].map(|axis| bits(axis, at) as i32);
                    format!("texel ({x}, {y}, {z}), or its layer, level or sample, is out of bounds for {name}, in {who}")
                });
            }
            Event::Descriptor => {
                let Some(at) = first_where(&|at| bits(0, at) != bits(0, active[0])) else {
                    return;
                };
                let first = self.neighbour(active[0]);
                let one = bits(0, active[0]);
                let another = bits(0, at);
                self.report(Fault::Divergence, inst, at, |name, who| {
                    format!(
                        "the descriptor index into {name} diverges without NonUniform (`nonuniformEXT` in GLSL): \
                         it is {one} in {first} and {another} in {who}"
                    )
                });
            }
        }
    }

    pub fn barrier(&mut self, inst: &Inst, active: &[usize]) {
        let count = self.code.invocations() as usize;
        if let Some(absent) =
            (0..count).find(|&invocation| active.get(invocation) != Some(&invocation))
        {
            self.report(Fault::Barrier, inst, absent, |_, who| {
                format!(
                    "only {} of {count} invocations reach this barrier; {who} does not",
                    active.len()
                )
            });
        }
        self.order.barrier();
    }

    /// `operands` are the values of the instruction; `result` is what it loaded.
    pub fn access(&mut self, touch: &Touch, operands: &[Datum], result: &mut Datum) {
        let &Touch {
            inst,
            invocation,
            place:
                Place {
                    memory,
                    size,
                    offset,
                    length,
                    ..
                },
            ..
        } = touch;
        let map = &self.code.memory;
        if self.is_helper(invocation) && !matches!(inst.op, ops::LOAD_OWN | ops::STORE_OWN) {
            return;
        }
        // Copying an undefined value does no harm until it leaves the workgroup.
        let is_variable = matches!(
            map.memories.get(memory as usize),
            Some(Memory::Own { .. } | Memory::Context { .. })
        );
        let is_copy = is_variable && Kind::of(touch) == Kind::Write && map.exchange != Some(memory);
        for (position, &operand) in operands.iter().enumerate().skip(usize::from(is_copy)) {
            let is_stored = position == 0 && Kind::of(touch) == Kind::Write;
            let operand = if is_stored {
                operand.low_bytes(length)
            } else {
                operand
            };
            self.depend_on(operand, inst.span, invocation);
        }
        if offset.saturating_add(length as u64) > size as u64 {
            return self.out_of_bounds(touch);
        }
        match map.memories.get(memory as usize) {
            _ if inst.op == ops::LOAD_FIXED || map.exchange == Some(memory) => {}
            Some(Memory::Log) => {}
            Some(Memory::Own { .. }) => self.taints.access(self.code, touch, operands[0], result),
            _ if map.staging.contains(&memory) => {
                self.taints.access(self.code, touch, operands[0], result)
            }
            Some(Memory::Context { .. }) => {
                self.taints.access(self.code, touch, operands[0], result);
                // These can give a word its first value, or a part of it.
                if inst.op == ops::ATOMIC
                    && !matches!(update_of(inst), EXCHANGE | Op::BitwiseAnd | Op::BitwiseOr)
                {
                    self.depend_on(*result, inst.span, invocation);
                }
                self.check_order(touch, true);
            }
            _ => self.check_order(touch, false),
        }
    }

    /// A memory whose size is fixed has had its indices checked, and so has an image, whose texels
    /// have no name.
    fn out_of_bounds(&mut self, touch: &Touch) {
        let &Touch {
            inst,
            invocation,
            place:
                Place {
                    memory,
                    size,
                    offset,
                    length,
                    ..
                },
            ..
        } = touch;
        let is_fixed = matches!(
            self.code.memory.memories.get(memory as usize),
            Some(Memory::Own { .. } | Memory::Context { .. } | Memory::Log)
        );
        let Some(path) = inst.name.map(|name| &self.code.module.names[name]) else {
            return;
        };
        let array = path
            .split_once('.')
            .and_then(|(array, _)| self.code.module.names.get(array));
        // An index past an array of buffers has been reported as such.
        let is_known = || {
            self.reported
                .iter()
                .any(|known| known.0 == Fault::Bounds && known.2 == array)
        };
        if !is_fixed || (memory == NOWHERE && !is_known()) {
            self.report(Fault::Bounds, inst, invocation, |name, who| {
                let place = match size {
                    0 => "no buffer is bound there".into(),
                    _ => format!("{length} bytes at offset {offset} of a buffer of {size} bytes"),
                };
                format!(
                    "{} {name} is out of bounds: {place}, in {who}",
                    Kind::of(touch).preposition()
                )
            });
        }
    }

    fn check_order(&mut self, touch: &Touch, is_workgroup_memory: bool) {
        let shadow = if is_workgroup_memory {
            &mut self.workgroup_memory
        } else {
            &mut self.buffers
        };
        let Some(earlier) = shadow.record(touch, &mut self.order) else {
            return;
        };
        let Touch {
            inst,
            invocation,
            place,
            ..
        } = touch;
        let mut spans = [inst.span, earlier.span];
        spans.sort_by_key(|span| span.start);
        if self.reported.insert((Fault::Race, spans, inst.name)) {
            let name = inst
                .name
                .map_or_else(|| self.image_name(place.memory), |_| self.name(inst.name));
            let who = self.who(self.order.who(*invocation));
            let kind = Kind::of(touch).noun();
            let advice = if self.naming.is_some() || self.tracing.is_some() {
                "nothing orders the two"
            } else if self.order.is_in_workgroup(earlier.who) {
                "no barrier lies between them"
            } else {
                "nothing orders the two workgroups"
            };
            let note = format!(
                "the {} by {} is here; {advice}",
                earlier.kind.noun(),
                self.who(earlier.who)
            );
            let message = format!(
                "data race on {name}: this {kind} by {who} conflicts with another invocation's {}",
                earlier.kind.noun()
            );
            self.add(
                finding(inst.span, message).note(earlier.span, note),
                *invocation,
            );
        }
    }

    /// The value of a variable that has not been written.
    pub fn uninitialized(&mut self, inst: &Inst) -> Datum {
        let scalar = inst.ty.component().expect("kernels compute with scalars");
        self.taints.undefined(
            scalar,
            Origin {
                variable: inst.name,
                read_at: Span::NONE,
            },
        )
    }

    /// Gives the result of a primitive op the taint of its operands, of which `first` is the first's type.
    pub fn propagate(
        &mut self,
        inst: &Inst,
        first: Scalar,
        operands: &[Datum],
        result: &mut Datum,
    ) {
        self.taints.propagate(inst, first, operands, result);
    }

    /// What the shader does now depends on a value: it is stored, is an address, or chooses a branch.
    #[inline]
    pub fn depend_on(&mut self, datum: Datum, span: Span, invocation: usize) {
        if let Some(origin) = self.taints.origin(datum) {
            self.report_uninitialized(origin, span, invocation);
        }
    }

    fn report_uninitialized(
        &mut self,
        Origin { variable, read_at }: Origin,
        used_at: Span,
        invocation: usize,
    ) {
        let span = if read_at.is_none() { used_at } else { read_at };
        if !self.is_helper(invocation)
            && self
                .reported
                .insert((Fault::Uninitialized, [span; 2], variable))
        {
            let name = self.name(variable);
            let who = self.who(self.order.who(invocation));
            let report = finding(
                span,
                format!("{name} is read while it is uninitialized, in {who}"),
            );
            let report = if span == used_at {
                report
            } else {
                report.note(used_at, "the value takes effect here")
            };
            self.add(report, invocation);
        }
    }

    /// Adds a finding unless it is known. `message` gets the instruction's variable and the invocation in words.
    fn report(
        &mut self,
        fault: Fault,
        inst: &Inst,
        invocation: usize,
        message: impl FnOnce(String, String) -> String,
    ) {
        if self.reported.insert((fault, [inst.span; 2], inst.name)) {
            let message = message(self.name(inst.name), self.who(self.order.who(invocation)));
            self.add(finding(inst.span, message), invocation);
        }
    }

    fn add(&mut self, finding: Diagnostic, invocation: usize) {
        self.findings.push(finding);
        self.culprits.push(invocation);
    }

    fn name(&self, symbol: Option<Symbol>) -> String {
        let name = symbol
            .map(|symbol| &self.code.module.names[symbol])
            .filter(|name| !name.is_empty());
        name.map_or("a variable without a name".into(), |name| {
            format!("`{name}`")
        })
    }

    fn image_name(&self, memory: u32) -> String {
        let holds = |resource: &&Resource| {
            resource
                .slot
                .is_some_and(|slot| self.layout.memories(slot).contains(&memory))
        };
        match self.code.memory.resources.iter().find(holds) {
            Some(resource) => format!("`{}`", resource.name),
            None => self.name(None),
        }
    }

    /// An invocation of the workgroup that is running.
    fn neighbour(&self, invocation: usize) -> String {
        if self.naming.is_some() || self.tracing.is_some() {
            self.who(self.order.who(invocation))
        } else {
            let [x, y, z] = Identity::local_id(invocation as u32, self.code.workgroup_size);
            format!("invocation ({x}, {y}, {z})")
        }
    }

    fn who(&self, Who(serial): Who) -> String {
        let count = self.code.invocations();
        let workgroup = self.workgroups[(serial / count) as usize];
        let identity = match (self.naming, self.tracing) {
            (Some(name), _) => self.numbers[serial as usize].map_or(Identity::Helper, |numbers| {
                Identity::Numbered(numbers, name)
            }),
            (None, Some(tracing)) => {
                Identity::Launched(tracing.launch_id(workgroup, (serial % count) as usize))
            }
            (None, None) => Identity::InWorkgroup {
                workgroup,
                local: Identity::local_id(serial % count, self.code.workgroup_size),
            },
        };
        identity.to_string()
    }
}

fn finding(span: Span, message: String) -> Diagnostic {
    glisten_base::Code::Sanitizer.error(span, message)
}
