//! `debugPrintfEXT`, and the instructions that are there for the sanitizer and for observers.

use glisten_base::Symbol;
use glisten_ir::*;

use super::pointer::{Pointer, Space, fixed_word};
use super::scalars::Word;
use super::{Leaves, Lowered, Lowering, leaves_of};
use crate::carrier;
use crate::kernel::{Memory, PARAMETERS, parameter};
use crate::print::{COUNTER_BYTES, Header, LOG_BYTES, Message};
use crate::sanitize::Event;

impl<'a, 'm> Lowering<'a, 'm> {
    pub(super) fn print(&mut self, inst: &Inst) -> Lowered<Leaves> {
        let Some(&Operand::String(format)) = inst.args.first() else {
            return Err(self.s.unsupported("printing without a format"));
        };
        let mut message = Message {
            format: self.s.module().names[format].into(),
            arguments: Vec::new(),
            span: inst.span,
        };
        let mut scalars = Vec::new();
        for value in inst.values() {
            let words = self.words(value)?;
            let address = self
                .s
                .module()
                .types
                .as_pointer(self.type_of(value))
                .and(Type::U64.shape());
            let shape = self.type_of(value).shape().or(address);
            message
                .arguments
                .push(shape.ok_or_else(|| self.s.unsupported("printing an array or a struct"))?);
            scalars.extend(leaves_of(
                words
                    .iter()
                    .map(|word| word.as_unsigned().convert(Scalar::U64)),
            ));
        }
        let bytes = self.s.number(Scalar::U64, message.record_bytes() as u64);
        let map = &mut self.variables.map;
        map.messages.push(message);
        let log = map
            .memories
            .iter()
            .position(|&memory| memory == Memory::Log)
            .map_or_else(|| map.add(Memory::Log), |at| at as u32);
        let number =
            fixed_word(self.s, PARAMETERS, parameter::FIRST_MESSAGE) + map.messages.len() as i64;
        let counter = Pointer::new(self.s, Space::Shared, log, Type::U64);
        let start = self
            .update(&counter, Op::IAdd, [bytes; 2])
            .min(LOG_BYTES as i64)
            .convert(Scalar::U32);
        let [z, y, x] =
            [8, 4, 0].map(|axis| fixed_word(self.s, PARAMETERS, parameter::WORKGROUP_ID + axis));
        let header = leaves_of([number, z, y, x, self.invocation.index()]);
        let fields = header
            .into_iter()
            .zip((0..).step_by(4))
            .map(|(word, offset)| (word, Type::U32, offset));
        let arguments = scalars
            .into_iter()
            .zip((size_of::<Header>()..).step_by(8))
            .map(|(bits, offset)| (bits, Type::U64, offset));
        for (value, ty, offset) in fields.chain(arguments) {
            let offset = (COUNTER_BYTES + offset) as u64;
            let terms = smallvec![(start.part.value, 1)];
            self.store(
                &Pointer {
                    offset,
                    terms,
                    ..Pointer::new(self.s, Space::Shared, log, ty)
                },
                &[value],
            )?;
        }
        Ok(Leaves::new())
    }

    pub(super) fn uninitialized(&mut self, inst: &Inst) -> Lowered<Leaves> {
        let leaf = |scalar| {
            let held = carrier(scalar);
            let value = self.s.named(
                inst.name,
                ops::UNINITIALIZED,
                Type::scalar(held),
                Operands::new(),
            );
            self.narrowed(self.s.word(held, value), scalar)
        };
        Ok(leaves_of(self.s.leaf_types(inst.ty)?.into_iter().map(leaf)))
    }

    /// Shows the sanitizer, if there is one, that the bits above a narrow `scalar` are zeros even where it has
    /// never been written.
    pub(super) fn narrowed(&self, held: Word<'a, 'm>, scalar: Scalar) -> Word<'a, 'm> {
        if self.options.sanitize && matches!(scalar.bits(), 8 | 16) {
            held & scalar.mask() as i64
        } else {
            held
        }
    }

    /// A kernel's probe has one more literal: the position of its pointee in the map, counted from 1.
    pub(super) fn probe(&mut self, inst: &Inst) -> Lowered<Leaves> {
        let mut pointee = 0;
        let mut scalars = Leaves::new();
        for value in inst.values() {
            if self.s.module().types.is_handle(self.type_of(value)) {
                let pointer = self.pointer(value)?;
                self.variables.map.pointees.push(pointer.placed);
                pointee = self.variables.map.pointees.len() as u32;
            }
            scalars.extend(self.leaves(value)?);
        }
        let mut operands: Operands = inst
            .literals()
            .chain([pointee])
            .map(Operand::Literal)
            .collect();
        operands.extend(scalars.into_iter().map(Operand::from));
        self.s.inst(ops::PROBE, Type::VOID, operands);
        self.variables.map.has_probes = true;
        Ok(Leaves::new())
    }

    /// An event whose values are indices.
    pub(super) fn event(&mut self, inst: &Inst) -> Lowered<Leaves> {
        let words = inst
            .values()
            .map(|value| self.word(value).map(Self::as_index))
            .collect::<Lowered<Vec<_>>>()?;
        self.observe(inst.literal(0), inst.name, &words);
        Ok(Leaves::new())
    }

    /// Tells the sanitizer, if there is one, whether an instruction's image has a texel.
    pub(super) fn observe_texel(
        &self,
        inst: &Inst,
        exists: Word<'a, 'm>,
        [x, y, z]: [Word<'a, 'm>; 3],
    ) {
        if self.options.sanitize {
            let source = |value: &Value| self.source.insts[value.as_inst()?].values().next();
            let root = std::iter::successors(Some(inst.value(0)), source).last();
            let name = if let Some(Value::Global(global)) = root {
                self.s.module().globals[global].name
            } else {
                None
            };
            self.observe(Event::Texel as u32, name, &[exists, x, y, z]);
        }
    }

    pub(super) fn observe(&self, event: u32, name: Option<Symbol>, words: &[Word]) {
        let operands = [Operand::Literal(event)]
            .into_iter()
            .chain(words.iter().map(|word| word.part.value.into()));
        self.s
            .named(name, ops::OBSERVE, Type::VOID, operands.collect());
    }
}
