//! Keeps inputs and outputs in tables of the exchange, where invocations share them and may index them freely.
//!
//! Before: the variables are private, and no pointer to one passes through a select or a construct.
//! After: each load and store of them is one of a table's words. The chains stay, so that the sanitizer checks their
//! indices.

use glisten_base::{HashMap, HashSet};
use glisten_exec::Worker;
use glisten_ir::expand::Term;
use glisten_ir::*;

use super::code::{Code, Exchange, Word, rewrite_insts};
use super::interface::{Key, Leaf, Path, chain_indices, keys_of};
use crate::exchange::Table;
use crate::share::Records;

/// Some variables, with a record of their words for each vertex, primitive or patch.
pub struct Tabled {
    pub table: Table,
    pub keys: Vec<Key>,
}

impl Tabled {
    pub fn position(&self, key: Key) -> Option<usize> {
        self.keys.iter().position(|&own| own == key)
    }

    /// For outputs, which were made of these leaves. The records of each patch or mesh start anew after `period`.
    /// `wanted` are the words of the record that goes on.
    pub fn into_outputs(
        self,
        module: &mut Module,
        leaves: &[Leaf],
        period: usize,
        wanted: &[Key],
    ) -> SharedOutputs {
        let table = self.table;
        let mut initial = vec![0; table.count * table.stride];
        for leaf in leaves {
            let (Some(whole), Some(word)) = (
                module.globals[leaf.global].initializer,
                self.position(leaf.key),
            ) else {
                continue;
            };
            for (index, record) in initial.chunks_mut(table.stride).enumerate() {
                let element = leaf.is_arrayed.then_some((index % period) as u32);
                let mut path = element.iter().chain(&leaf.path);
                let part = path.try_fold(whole, |part, &index| module.const_part(part, index));
                if let Some(number) = part.and_then(|part| module.as_number(part)) {
                    let words = leaf.split(Term::constant(&Evaluator, number));
                    for (place, word) in record[word..].iter_mut().zip(words) {
                        *place = word.part.value.bits as u32;
                    }
                }
            }
        }
        SharedOutputs {
            table,
            initial,
            positions: wanted.iter().map(|&key| self.position(key)).collect(),
        }
    }
}

/// A table that the invocations of a workgroup write together.
pub struct SharedOutputs {
    pub table: Table,
    /// What it holds before they do: zeros, but for the variables that have initializers.
    initial: Vec<u32>,
    /// For each word of the record that goes on: where in a record of the table it is, if it is there.
    pub positions: Vec<Option<usize>>,
}

impl SharedOutputs {
    pub fn reset(&self, worker: &mut Worker) {
        self.table.words(worker).copy_from_slice(&self.initial);
    }

    /// Adds the words that go on of one record.
    #[inline]
    pub fn pass_on(&self, exchange: &[u32], index: usize, records: &mut Records) {
        records.gather(self.table.record(exchange, index), &self.positions);
    }
}

/// Moves variables to a new table of `count` records. `first_record` gives that of an invocation's element 0.
pub fn move_to_table(
    module: &mut Module,
    exchange: Exchange,
    leaves: &[Leaf],
    count: usize,
    first_record: impl for<'a, 'm> Fn(&'a Code<'m>) -> Word<'a, 'm>,
) -> Tabled {
    let keys = keys_of(leaves);
    let table = exchange.add_table(module, count, keys.len());
    let mut words = HashMap::default();
    let mut next = 0;
    for leaf in leaves {
        words.insert((leaf.global, leaf.path.clone()), (next, leaf));
        next += leaf.keys().count();
    }
    let moved: HashMap<GlobalId, bool> = leaves
        .iter()
        .map(|leaf| (leaf.global, leaf.is_arrayed))
        .collect();
    let globals: HashSet<Value> = moved.keys().map(|&id| Value::Global(id)).collect();
    let is_moved = |func: &Function, value| globals.contains(&func.root_pointer(value));
    let accesses = |_: &Module, func: &Function, inst: &Inst| {
        !ops::is_chain(inst.op) && inst.values().any(|value| is_moved(func, value))
    };
    rewrite_insts(module, exchange, accesses, |code, inst| {
        let access = Access {
            code,
            table,
            words: &words,
        };
        let place = |pointer| {
            let Value::Global(global) = code.b().func.root_pointer(pointer) else {
                return None;
            };
            let ty = code.b().module.global_type(global);
            let whole = Place {
                global,
                ty,
                awaits_element: *moved.get(&global)?,
                record: first_record(code),
                path: SmallVec::new(),
                offset: code.index(0),
            };
            let indices = chain_indices(&code.b().func, pointer);
            let parts = indices.into_iter().map(|index| code.word(index));
            Some(parts.fold(whole, |place, index| place.part(index)))
        };
        access.replace(inst, place)
    });
    Tabled { table, keys }
}

/// A part of a variable in a table.
#[derive(Clone)]
struct Place<'a, 'm> {
    global: GlobalId,
    ty: Type,
    /// Whether the next index chooses a vertex or a primitive.
    awaits_element: bool,
    record: Word<'a, 'm>,
    /// It has zero for each index that is computed, and those add up to so many words.
    path: Path,
    offset: Word<'a, 'm>,
}

impl<'a, 'm> Place<'a, 'm> {
    fn part(&self, index: Word<'a, 'm>) -> Self {
        let b = index.emit.b();
        let known = b.module.as_u32(index.part.value);
        let part = b.module.types.part(self.ty, known.unwrap_or(0));
        let ty = part.expect("the index is into a composite");
        let words = |shape: Shape| shape.components() * shape.scalar.bits().div_ceil(32);
        let stride = interface::sum_over_leaves(b.module, ty, &words);
        drop(b);
        let index = index.convert(Scalar::U32);
        let mut place = Place { ty, ..self.clone() };
        if std::mem::take(&mut place.awaits_element) {
            place.record = self.record + index;
        } else if let Some(known) = known {
            place.path.push(known);
        } else {
            place.path.push(0);
            place.offset = self.offset + index * i64::from(stride);
        }
        place
    }

    fn parts(&self) -> impl Iterator<Item = (u32, Self)> {
        let code = self.record.emit;
        let count = code.b().module.part_count(self.ty).unwrap_or(0);
        (0..count).map(move |index| (index, self.part(code.index(index as usize))))
    }
}

/// The first word of each scalar, by its variable and its path.
type Words<'l> = HashMap<(GlobalId, Path), (usize, &'l Leaf)>;

struct Access<'a, 'm> {
    code: &'a Code<'m>,
    table: Table,
    words: &'a Words<'a>,
}

impl<'a, 'm> Access<'a, 'm> {
    fn replace(
        &self,
        mut inst: Inst,
        place: impl Fn(Value) -> Option<Place<'a, 'm>>,
    ) -> Option<Value> {
        match inst.op {
            Op::Load => return Some(self.load(&place(inst.value(0))?)),
            Op::Store => {
                self.store(&place(inst.value(0))?, inst.value(1));
                return None;
            }
            _ => {}
        }
        // Any other instruction works on a copy.
        let mut written = Vec::new();
        for (position, operand) in inst.args.iter_mut().enumerate() {
            let Some(place) = operand.as_value().and_then(&place) else {
                continue;
            };
            let value = self.load(&place);
            let copy = self.code.b().local(place.ty, None);
            self.code.b().store(copy, value);
            *operand = copy.into();
            if inst.op != Op::CopyMemory || position == 0 {
                written.push((place, copy));
            }
        }
        let result = self.code.b().push(inst);
        for (place, copy) in written {
            let value = self.code.b().load(copy);
            self.store(&place, value);
        }
        Some(Value::Inst(result))
    }

    fn load(&self, place: &Place<'a, 'm>) -> Value {
        let code = self.code;
        if place.ty.as_scalar().is_none() {
            let parts: Vec<Value> = place.parts().map(|(_, part)| self.load(&part)).collect();
            return code.b().op(Op::CompositeConstruct, place.ty, &parts);
        }
        // A constant index can be out of bounds once it is specialized.
        let Some(&(first, leaf)) = self.words.get(&(place.global, place.path.clone())) else {
            return code.b().module.zero(place.ty).into();
        };
        let word = |half| {
            let position = place.offset + (first + half) as i64;
            code.read_table(self.table, place.record, position)
        };
        leaf.join(word).convert(leaf.scalar).part.value
    }

    fn store(&self, place: &Place<'a, 'm>, value: Value) {
        let code = self.code;
        if place.ty.as_scalar().is_none() {
            for (index, part) in place.parts() {
                let value = code.b().extract(value, index);
                self.store(&part, value);
            }
        } else if let Some(&(first, leaf)) = self.words.get(&(place.global, place.path.clone())) {
            for (position, word) in (first as i64..).zip(leaf.split(code.word(value))) {
                code.write_table(self.table, place.record, place.offset + position, word);
            }
        }
    }
}
