//! Runs one instruction in all active invocations.

use glisten_grammar::GroupOperation;
use glisten_ir::*;

use super::{Column, Columns, Machine};
use crate::image::{BlockCache, Format};
use crate::kernel::{self, Access};
use crate::memory::Bytes;
use crate::routine::row;
use crate::sanitize::{Datum, Place, Touch};

impl Machine<'_, '_> {
    pub(super) fn inst(
        &mut self,
        func: &Function,
        columns: &mut Columns,
        id: InstId,
        active: &[usize],
    ) {
        let inst = &func.insts[id];
        let mut results = std::mem::take(&mut columns[id]);
        results.resize(self.count, Datum::default());
        let args: SmallVec<[Column; 4]> = inst
            .values()
            .map(|value| self.column(func, columns, value))
            .collect();
        if inst.op == ops::ROUTINE {
            results = self.call_routine(inst, &args, active);
        } else if inst.op == ops::PROBE {
            self.probe(inst, &args, active);
        } else {
            self.compute(inst, &args, active, &mut results);
        }
        drop(args);
        columns[id] = results;
    }

    /// Gives all rows of the result, one after another.
    fn call_routine(&mut self, inst: &Inst, args: &[Column], active: &[usize]) -> Vec<Datum> {
        let request = self.code.memory.requests[inst.literal(0) as usize];
        let count = self.count;
        let mut rows = vec![0; request.rows() * count];
        for &invocation in active {
            rows[row::ACTIVE * count + invocation] = 1;
            for (words, arg) in rows.chunks_mut(count).skip(row::IMAGE).zip(args) {
                words[invocation] = arg.at(invocation).bits as u32;
            }
            if let Some(sanitizer) = &mut self.sanitizer {
                for arg in args.iter().take(request.decisive_operands()) {
                    sanitizer.depend_on(arg.at(invocation), inst.span, invocation);
                }
            }
        }
        let caller = self.caller.as_mut().expect("a routine calls no other");
        caller.call(inst.literal(0), &mut rows, self.sanitizer.as_deref_mut());
        rows[row::OPERANDS * count..]
            .iter()
            .map(|&word| u64::from(word).into())
            .collect()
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
            (ops::OBSERVE, _, Some(sanitizer)) => {
                sanitizer.observe(inst, active, |index, invocation| args[index].at(invocation));
            }
            // The interpreter has one thread.
            (ops::FENCE | ops::OBSERVE, ..) => {}
            (ops::UNINITIALIZED, _, Some(sanitizer)) => {
                let datum = sanitizer.uninitialized(inst);
                each(&mut |_| datum)
            }
            (ops::INVOCATION_INDEX | ops::INDEX_IN_STEP, ..) => {
                each(&mut |invocation| (invocation as u64).into())
            }
            (ops::SHUFFLE, ..) => each(&mut |invocation| {
                args[0].at(invocation / size * size + args[1].at(invocation).bits as usize % size)
            }),
            (ops::MEMORY_SIZE, ..) => each(&mut |invocation| {
                let memory = args[0].at(invocation).bits as u32;
                (self.memories.get(&self.code.memory, memory).size() as u64).into()
            }),
            (ops::DECODE_TEXEL, ..) => each(&mut |invocation| {
                let words = args[1..]
                    .iter()
                    .map(|arg| u128::from(arg.at(invocation).bits));
                let block = words.rfold(0, |block, word| block << 32 | word);
                let format = Format::ALL[inst.literal(0) as usize];
                let position = args[0].at(invocation).bits as u32;
                BlockCache::with(|cache| cache.texel(format, block, position)).into()
            }),
            (ops::ROUTINE_RESULT, ..) => {
                let start = inst.literal(1) as usize * self.count;
                each(&mut |invocation| args[0].at(start + invocation))
            }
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
            if let Some(sanitizer) = &mut self.sanitizer
                && data.iter().any(Datum::is_tainted)
            {
                sanitizer.propagate(
                    inst,
                    a.scalar,
                    &data[..args.len()],
                    &mut results[invocation],
                );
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
        let map = &self.code.memory;
        let whole = match inst.op {
            ops::LOAD_OWN | ops::STORE_OWN => Bytes::from_mut(
                &mut self.own[invocation * map.own_bytes() as usize..][map.range(memory)],
            ),
            _ => self.memories.get(map, memory),
        };
        let place = Place {
            memory,
            start: whole.extent().start as usize,
            size: whole.size(),
            offset,
            length,
        };
        let mut old = 0;
        let mut new = None;
        if whole.contains(offset as usize, length) {
            let mut bytes = [0; 8];
            whole.read(offset as usize, &mut bytes[..length]);
            old = u64::from_le_bytes(bytes);
            if !operands.is_empty() {
                let bits = *new.insert(updated(inst, old, operands, invocation));
                whole.write(offset as usize, &bits.to_le_bytes()[..length]);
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
    match kernel::update_of(inst) {
        kernel::COMPARE_EXCHANGE if old != operands[1].at(invocation).bits => old,
        kernel::COMPARE_EXCHANGE | kernel::EXCHANGE => value.bits,
        op => {
            let scalar = if Access::of(inst).bytes() == 2 {
                Scalar::F16
            } else {
                value.scalar
            };
            let numbers = [old, value.bits].map(|bits| Number::new(scalar, bits));
            // An atomic minimum or maximum passes over a NaN.
            if matches!(op, Op::FMin | Op::FMax) && numbers[0].as_f64().is_nan() {
                return value.bits;
            }
            ops::row(op).eval.expect("a primitive op")(&numbers, scalar)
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
