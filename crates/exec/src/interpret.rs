//! Runs a kernel plainly: all invocations of a workgroup in step, one instruction at a time.
//!
//! It makes no use of the uniformity or stride analyses, which makes it an oracle for the JIT.

use glisten_base::SideTable;
use glisten_grammar::GroupOperation;
use glisten_ir::*;

use crate::dispatch::Worker;
use crate::kernel::{self, Access, Code};

pub fn run_workgroup(code: &Code, worker: &mut Worker) {
    let count = code.invocations() as usize;
    let own = vec![0; count * code.memory.own_bytes() as usize];
    let mut machine = Machine { code, worker, own, count };
    machine.call(code.functions[code.functions.len() - 1], (0..count).collect());
}

/// The indices of the active invocations, in order.
type Active = Vec<usize>;

struct Machine<'a, 'w> {
    code: &'a Code,
    worker: &'a mut Worker<'w>,
    own: Vec<u8>,
    count: usize,
}

struct Frame<'a> {
    func: &'a Function,
    values: SideTable<InstId, Vec<u64>>,
    waiting: TargetTable<Active>,
}

impl Frame<'_> {
    fn take(&mut self, target: Target) -> Active {
        let mut active = std::mem::take(&mut self.waiting[target]);
        active.sort_unstable();
        active
    }
}

impl Machine<'_, '_> {
    fn call(&mut self, id: FuncId, active: Active) {
        let func = &self.code.module.functions[id];
        self.region(
            &mut Frame { func, values: func.insts.table(Vec::new()), waiting: TargetTable::default() },
            func.body(),
            active,
        );
    }

    fn get(&self, frame: &Frame, value: Value, invocation: usize) -> Number {
        let scalar = self.code.module.type_of(frame.func, value).component().unwrap_or(Scalar::U32);
        let bits = match value {
            Value::Inst(inst) => frame.values[inst].get(invocation).copied(),
            _ => self.code.module.as_number(value).map(|number| number.bits),
        };
        Number::new(scalar, bits.unwrap_or(0))
    }

    fn set(&self, frame: &mut Frame, inst: InstId, invocation: usize, bits: u64) {
        frame.values[inst].resize(self.count, 0);
        frame.values[inst][invocation] = bits;
    }

    fn send(&self, frame: &mut Frame, invocation: usize, target: Target, args: &[Value]) {
        let values: SmallVec<[u64; 8]> =
            args.iter().map(|&arg| self.get(frame, arg, invocation).bits).collect();
        frame
            .func
            .params_of(target)
            .iter()
            .zip(values)
            .for_each(|(&param, bits)| self.set(frame, param, invocation, bits));
        frame.waiting[target].push(invocation);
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
        active
            .into_iter()
            .for_each(|invocation| self.send(frame, invocation, region.exit.target, &region.exit.args));
    }

    fn construct(&mut self, frame: &mut Frame, id: ConstructId, active: &[usize]) -> Active {
        let func = frame.func;
        let Construct { kind, arms, .. } = &func.constructs[id];
        for &invocation in active {
            let arm = arms[kind
                .selector()
                .map_or(0, |selector| kind.chosen_arm(self.get(frame, selector, invocation).bits))];
            let initial: Values =
                func.regions[arm].params.iter().map(|&param| func.insts[param].value(0)).collect();
            self.send(frame, invocation, Target::Enter(arm), &initial);
        }
        while arms.iter().any(|&arm| !frame.waiting[Target::Enter(arm)].is_empty())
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
        let size = self.code.subgroup_size as usize;
        for subgroup in active.chunk_by(|a, b| a / size == b / size) {
            let combined =
                if inst.op == ops::COMBINE { self.combine(frame, inst, subgroup) } else { Vec::new() };
            for &invocation in subgroup {
                let operand = |index: usize| self.get(frame, inst.value(index), invocation).bits;
                let bits = match inst.op {
                    ops::BARRIER => 0,
                    ops::INVOCATION_INDEX => invocation as u64,
                    ops::COMBINE => combined[invocation % size],
                    ops::SHUFFLE => {
                        self.get(frame, inst.value(0), invocation / size * size + operand(1) as usize % size)
                            .bits
                    }
                    ops::BALLOT => {
                        let voters =
                            subgroup.iter().filter(|&&other| self.get(frame, inst.value(0), other).bits != 0);
                        voters.fold(0, |bits, other| bits | 1 << (other % size)) >> (32 * inst.literal(1))
                    }
                    ops::MEMORY_SIZE => {
                        let memory = operand(0) as u32;
                        self.worker.memory(memory).len() as u64
                    }
                    _ => match ops::row(inst.op).eval {
                        Some(eval) => {
                            let args: SmallVec<[Number; 3]> =
                                inst.values().map(|value| self.get(frame, value, invocation)).collect();
                            eval(&args, inst.ty.component().expect("kernels compute with scalars"))
                        }
                        None => self.access(frame, inst, invocation),
                    },
                };
                self.set(frame, id, invocation, bits);
            }
        }
    }

    /// Combines in the JIT's order, since float sums depend on it: by doubling distances.
    fn combine(&self, frame: &Frame, inst: &Inst, active: &[usize]) -> Vec<u64> {
        let (size, identity) = (self.code.subgroup_size as usize, self.get(frame, inst.value(4), 0));
        let (eval, operation) =
            (ops::row(Op(inst.literal(0))).eval.expect("a primitive op"), GroupOperation(inst.literal(1)));
        let mut lanes = vec![identity; size];
        active
            .iter()
            .for_each(|&invocation| lanes[invocation % size] = self.get(frame, inst.value(3), invocation));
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
                Number::new(
                    identity.scalar,
                    eval(&[lanes[lane], partner(lane).map_or(identity, |at| lanes[at])], identity.scalar),
                )
            };
            lanes = (0..size).map(step).collect();
        }
        lanes.into_iter().map(|number| number.bits).collect()
    }

    /// A load, store or atomic. Gives the value that was there.
    fn access(&mut self, frame: &Frame, inst: &Inst, invocation: usize) -> u64 {
        let (access, get) = (Access::of(inst), |value| self.get(frame, value, invocation));
        let offset = access.terms().fold(u64::from(access.offset()), |sum, (index, stride)| {
            sum.saturating_add(get(index).bits * u64::from(stride))
        });
        let (memory, operands): (u32, SmallVec<[Number; 4]>) =
            (get(access.memory()).bits as u32, inst.values().take(2).map(get).collect());
        let memory = match inst.op {
            ops::LOAD_OWN | ops::STORE_OWN => {
                &mut self.own[invocation * self.code.memory.own_bytes() as usize..]
                    [self.code.memory.range(memory)]
            }
            _ => self.worker.memory(memory),
        };
        let Some(bytes) =
            memory.get_mut(offset as usize..).and_then(|rest| rest.get_mut(..access.bytes() as usize))
        else {
            return 0;
        };
        let old = bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
        let new = match inst.op {
            ops::STORE_SHARED | ops::STORE_OWN => operands[0].bits,
            ops::ATOMIC => match Op(inst.literal(0)) {
                kernel::COMPARE_EXCHANGE if old != operands[1].bits => old,
                kernel::COMPARE_EXCHANGE | kernel::EXCHANGE => operands[0].bits,
                op => ops::row(op).eval.expect("a primitive op")(
                    &[Number::new(operands[0].scalar, old), operands[0]],
                    operands[0].scalar,
                ),
            },
            _ => return old,
        };
        bytes.iter_mut().zip(new.to_le_bytes()).for_each(|(slot, byte)| *slot = byte);
        old
    }
}
