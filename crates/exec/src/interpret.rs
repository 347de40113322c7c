//! Runs a kernel plainly: all invocations of a workgroup in step, one instruction at a time.
//!
//! It makes no use of the uniformity or stride analyses, which makes it an oracle for the JIT. It tells
//! the sanitizer, if there is one, of everything that may be a fault.

use glisten_base::SideTable;
use glisten_grammar::GroupOperation;
use glisten_ir::*;

use crate::kernel::{self, Access, Code};
use crate::sanitize::{Datum, Place, Sanitizer, Touch};
use crate::worker::Worker;

pub fn run_workgroup<'a>(
    code: &'a Code,
    worker: &mut Worker,
    sanitizer: Option<&mut Sanitizer<'a>>,
) {
    let count = code.invocations() as usize;
    let own = vec![0; count * code.memory.own_bytes() as usize];
    let mut machine = Machine {
        code,
        worker,
        sanitizer,
        own,
        count,
    };
    machine.call(
        code.functions[code.functions.len() - 1],
        (0..count).collect(),
    );
}

/// The indices of the active invocations, in order.
type Active = Vec<usize>;

struct Machine<'a, 'r, 'w> {
    code: &'a Code,
    worker: &'r mut Worker<'w>,
    sanitizer: Option<&'r mut Sanitizer<'a>>,
    own: Vec<u8>,
    count: usize,
}

struct Frame<'a> {
    module: &'a Module,
    func: &'a Function,
    values: SideTable<InstId, Vec<Datum>>,
    waiting: TargetTable<Active>,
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

impl Frame<'_> {
    fn column(&self, value: Value) -> Column<'_> {
        Column {
            scalar: self
                .module
                .type_of(self.func, value)
                .component()
                .unwrap_or(Scalar::U32),
            data: value.as_inst().map_or(&[], |inst| &self.values[inst]),
            constant: self
                .module
                .as_number(value)
                .map_or(0, |number| number.bits)
                .into(),
        }
    }

    fn take(&mut self, target: Target) -> Active {
        let mut active = std::mem::take(&mut self.waiting[target]);
        active.sort_unstable();
        active
    }
}

impl Machine<'_, '_, '_> {
    fn call(&mut self, id: FuncId, active: Active) {
        let module = &self.code.module;
        let func = &self.code.module.functions[id];
        let values = func.insts.table(Vec::new());
        let waiting = TargetTable::default();
        self.region(
            &mut Frame {
                module,
                func,
                values,
                waiting,
            },
            func.body(),
            active,
        );
    }

    /// Has invocations wait at a target, whose parameters take `args` all at once.
    fn send(&self, frame: &mut Frame, active: &[usize], target: Target, args: &[Value]) {
        let mut sent = Vec::with_capacity(args.len() * active.len());
        for column in args.iter().map(|&arg| frame.column(arg)) {
            sent.extend(active.iter().map(|&invocation| column.at(invocation)));
        }
        for (&param, data) in frame
            .func
            .params_of(target)
            .iter()
            .zip(sent.chunks(active.len().max(1)))
        {
            let column = &mut frame.values[param];
            column.resize(self.count, Datum::default());
            for (&invocation, &datum) in active.iter().zip(data) {
                column[invocation] = datum;
            }
        }
        frame.waiting[target].extend(active);
    }

    fn region(&mut self, frame: &mut Frame, id: RegionId, mut active: Active) {
        let region = &frame.func.regions[id];
        for &node in &region.nodes {
            match node {
                _ if active.is_empty() => return,
                Node::Inst(inst) => self.inst(frame, inst, &active),
                Node::Construct(construct) => active = self.construct(frame, construct, &active),
            }
        }
        self.send(frame, &active, region.exit.target, &region.exit.args);
    }

    fn construct(&mut self, frame: &mut Frame, id: ConstructId, active: &[usize]) -> Active {
        let func = frame.func;
        let Construct {
            kind, arms, span, ..
        } = &func.constructs[id];
        let selector = kind.selector().map(|value| frame.column(value));
        let mut parties = vec![Active::new(); arms.len()];
        for &invocation in active {
            let datum = selector.map(|selector| selector.at(invocation));
            if let Some((sanitizer, datum)) = self.sanitizer.as_mut().zip(datum) {
                sanitizer.depend_on(datum, *span, invocation);
            }
            parties[datum.map_or(0, |datum| kind.chosen_arm(datum.bits))].push(invocation);
        }
        for (&arm, party) in arms
            .iter()
            .zip(parties)
            .filter(|(_, party)| !party.is_empty())
        {
            let initial: Values = func.regions[arm]
                .params
                .iter()
                .map(|&param| func.insts[param].value(0))
                .collect();
            self.send(frame, &party, Target::Enter(arm), &initial);
        }
        while arms
            .iter()
            .any(|&arm| !frame.waiting[Target::Enter(arm)].is_empty())
            && !self.worker.is_stopped()
        {
            for &arm in arms {
                let active = frame.take(Target::Enter(arm));
                self.region(frame, arm, active);
            }
        }
        frame.take(Target::After(id))
    }

    fn inst(&mut self, frame: &mut Frame, id: InstId, active: &[usize]) {
        let inst = &frame.func.insts[id];
        if let Some(callee) = inst.callee() {
            return self.call(callee, active.into());
        }
        let mut results = std::mem::take(&mut frame.values[id]);
        results.resize(self.count, Datum::default());
        self.compute(
            inst,
            &inst
                .values()
                .map(|value| frame.column(value))
                .collect::<SmallVec<[_; 4]>>(),
            active,
            &mut results,
        );
        frame.values[id] = results;
    }

    fn compute(&mut self, inst: &Inst, args: &[Column], active: &[usize], results: &mut [Datum]) {
        let size = self.code.subgroup_size as usize;
        let mut each = |result: &mut dyn FnMut(usize) -> Datum| {
            for &invocation in active {
                results[invocation] = result(invocation);
            }
        };
        match (inst.op, ops::row(inst.op).eval, &mut self.sanitizer) {
            (_, Some(eval), _) => self.evaluate(inst, eval, args, active, results),
            (ops::BARRIER | ops::OBSERVE, _, Some(sanitizer)) => {
                sanitizer.observe(inst, active, |index, invocation| args[index].at(invocation));
            }
            (ops::BARRIER, ..) => {}
            (ops::UNINITIALIZED, _, Some(sanitizer)) => {
                let datum = sanitizer.uninitialized(inst);
                each(&mut |_| datum)
            }
            (ops::INVOCATION_INDEX, ..) => each(&mut |invocation| (invocation as u64).into()),
            (ops::SHUFFLE, ..) => each(&mut |invocation| {
                args[0].at(invocation / size * size + args[1].at(invocation).bits as usize % size)
            }),
            (ops::MEMORY_SIZE, ..) => each(&mut |invocation| {
                (self.worker.memory(args[0].at(invocation).bits as u32).len() as u64).into()
            }),
            (ops::COMBINE | ops::BALLOT, ..) => {
                for subgroup in active.chunk_by(|a, b| a / size == b / size) {
                    let lanes = if inst.op == ops::COMBINE {
                        combine(inst, args, subgroup, size)
                    } else {
                        ballot(inst, args, subgroup, size)
                    };
                    for &invocation in subgroup {
                        if let Some(sanitizer) = &mut self.sanitizer {
                            sanitizer.depend_on(args[0].at(invocation), inst.span, invocation)
                        }
                        results[invocation] = lanes[invocation % size].into();
                    }
                }
            }
            _ => each(&mut |invocation| self.access(inst, args, invocation)),
        }
    }

    fn evaluate(
        &mut self,
        inst: &Inst,
        eval: ops::Eval,
        args: &[Column],
        active: &[usize],
        results: &mut [Datum],
    ) {
        let scalar = inst.ty.component().expect("kernels compute with scalars");
        let [a, b, c] = [0, 1, 2].map(|index| args[index.min(args.len() - 1)]);
        for &invocation in active {
            let data = [a.at(invocation), b.at(invocation), c.at(invocation)];
            let number = |column: Column, datum: Datum| Number {
                scalar: column.scalar,
                bits: datum.bits,
            };
            let numbers = [number(a, data[0]), number(b, data[1]), number(c, data[2])];
            results[invocation] = Number::new(scalar, eval(&numbers[..args.len()], scalar))
                .bits
                .into();
            if let Some(sanitizer) = self
                .sanitizer
                .as_mut()
                .filter(|_| data.iter().any(Datum::is_tainted))
            {
                sanitizer.propagate(inst, &data[..args.len()], &mut results[invocation]);
            }
        }
    }

    /// A load, store or atomic. Gives the value that was there.
    fn access(&mut self, inst: &Inst, args: &[Column], invocation: usize) -> Datum {
        let access = Access::of(inst);
        let (operands, address) = args.split_at(args.len() - access.terms().count() - 1);
        let offset = access.terms().zip(&address[1..]).fold(
            u64::from(access.offset()),
            |sum, ((_, stride), index)| {
                sum.saturating_add(index.at(invocation).bits * u64::from(stride))
            },
        );
        let memory = address[0].at(invocation).bits as u32;
        let length = access.bytes() as usize;
        let whole = match inst.op {
            ops::LOAD_OWN | ops::STORE_OWN => {
                &mut self.own[invocation * self.code.memory.own_bytes() as usize..]
                    [self.code.memory.range(memory)]
            }
            _ => self.worker.memory(memory),
        };
        let place = Place {
            memory,
            start: whole.as_ptr().addr(),
            size: whole.len(),
            offset,
            length,
        };
        let mut old = 0;
        let mut new = None;
        if let Some(bytes) = whole
            .get_mut(offset as usize..)
            .and_then(|rest| rest.get_mut(..length))
        {
            old = bytes
                .iter()
                .rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
            new = (!operands.is_empty()).then(|| updated(inst, old, operands, invocation));
            for (slot, byte) in bytes.iter_mut().zip(new.unwrap_or(old).to_le_bytes()) {
                *slot = byte;
            }
        }
        let mut result = Datum::from(old);
        if let Some(sanitizer) = &mut self.sanitizer {
            let data: SmallVec<[Datum; 4]> = args.iter().map(|arg| arg.at(invocation)).collect();
            let touch = Touch {
                inst,
                invocation,
                place,
                changes: new.is_some_and(|new| new != old),
            };
            sanitizer.access(&touch, &data, &mut result);
        }
        result
    }
}

/// What a store or an atomic leaves in place of `old`.
fn updated(inst: &Inst, old: u64, operands: &[Column], invocation: usize) -> u64 {
    let value = operands[0].number(invocation);
    match if inst.op == ops::ATOMIC {
        Op(inst.literal(0))
    } else {
        kernel::EXCHANGE
    } {
        kernel::COMPARE_EXCHANGE if old != operands[1].at(invocation).bits => old,
        kernel::COMPARE_EXCHANGE | kernel::EXCHANGE => value.bits,
        op => {
            let scalar = if Access::of(inst).bytes() == 2 {
                Scalar::F16
            } else {
                value.scalar
            };
            ops::row(op).eval.expect("a primitive op")(
                &[old, value.bits].map(|bits| Number::new(scalar, bits)),
                scalar,
            )
        }
    }
}

fn ballot(inst: &Inst, args: &[Column], active: &[usize], size: usize) -> Vec<u64> {
    let bits = active.iter().fold(0, |bits, &voter| {
        bits | args[0].at(voter).bits << (voter % size)
    });
    vec![bits >> (32 * inst.literal(1)) & u64::from(u32::MAX); size]
}

/// Combines in the JIT's order, since float sums depend on it: by doubling distances.
fn combine(inst: &Inst, args: &[Column], active: &[usize], size: usize) -> Vec<u64> {
    let identity = args[1].number(0);
    let operation = GroupOperation(inst.literal(1));
    let eval = ops::row(Op(inst.literal(0))).eval.expect("a primitive op");
    let mut lanes = vec![identity; size];
    for &invocation in active {
        lanes[invocation % size] = args[0].number(invocation);
    }
    if operation == GroupOperation::ExclusiveScan {
        lanes.insert(0, identity);
    }
    for distance in (0..inst.literal(2).ilog2()).map(|step| 1 << step) {
        let partner = |lane: usize| {
            if operation == GroupOperation::Reduce {
                Some(lane ^ distance)
            } else {
                lane.checked_sub(distance)
            }
        };
        let step = |lane| {
            let other = partner(lane).map_or(identity, |at| lanes[at]);
            Number::new(
                identity.scalar,
                eval(&[lanes[lane], other], identity.scalar),
            )
        };
        lanes = (0..size).map(step).collect();
    }
    lanes.into_iter().map(|number| number.bits).collect()
}
