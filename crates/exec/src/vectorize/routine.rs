//! Calls of routines and of the decoder of blocks, whose operands and results pass through the frame.

use std::mem::offset_of;

use glisten_ir::Inst;
use glisten_jit::Width::{W32, W64};
use glisten_jit::{Access, Address, IntOp, Val};

use super::{Rows, Vectorizer};
use crate::kernel::context;
use crate::routine::{CallHeader, row};

pub(super) const HEADER_BYTES: u32 = size_of::<CallHeader>() as u32;

impl Vectorizer<'_> {
    /// Gives the registers of each word of the result, one word after another.
    pub(super) fn call_routine(&mut self, inst: &Inst) -> Rows {
        let request = self.code.memory.requests[inst.literal(0) as usize];
        let frame = self.b.frame();
        let header = self.batches.routine_call(self.code);
        let width = self.batches.width;
        for (field, value) in [
            (offset_of!(CallHeader, request), inst.literal(0)),
            (offset_of!(CallHeader, words), request.rows() as u32 * width),
        ] {
            let value = self.b.int(value);
            self.b.store(
                Access::Int(W32),
                value,
                Address::at(frame, header + field as u32),
            );
        }
        let address = |this: &Self, word: usize, row: usize| {
            this.row_address(frame, header + HEADER_BYTES + word as u32 * 4 * width, row)
        };
        for row in 0..self.rows {
            let [one, zero] = [1, 0].map(|word| self.b.words(word));
            let is_active = self.b.blend(self.mask[row], one, zero);
            self.b
                .store(Access::Vector, is_active, address(self, row::ACTIVE, row));
            for (word, value) in (row::IMAGE..).zip(inst.values()) {
                let lanes = self.vector(value, row);
                self.b
                    .store(Access::Vector, lanes, address(self, word, row));
            }
        }
        let context = self.b.context();
        let caller = self
            .b
            .load(Access::Int(W64), Address::at(context, context::CALLER));
        let call = self.b.scalar_with(IntOp::Add, W64, frame, header.into());
        self.call_host(context::CALL_ROUTINE, caller, call);
        let mut results = Rows::new();
        for word in row::OPERANDS..row::OPERANDS + request.result_rows() {
            results.extend(
                self.each_row(|this, row| this.b.load(Access::Vector, address(this, word, row))),
            );
        }
        results
    }

    /// `function` is where the context has its address.
    fn call_host(&mut self, function: u32, integer: Val, pointer: Val) {
        let context = self.b.context();
        let function = self
            .b
            .load(Access::Int(W64), Address::at(context, function));
        self.b.call_host(function, integer, pointer);
    }

    pub(super) fn decode_texel(&mut self, inst: &Inst) -> Rows {
        for (array, value) in (0..).zip(inst.values()) {
            let rows = self.each_row(|this, row| this.vector(value, row));
            self.put_in_scratch(array, &rows);
        }
        let request = self
            .b
            .int(u64::from(inst.literal(0)) << 32 | u64::from(self.batches.width));
        let frame = self.b.frame();
        let scratch = self
            .b
            .scalar_with(IntOp::Add, W64, frame, self.batches.array(0).into());
        self.call_host(context::DECODE_TEXELS, request, scratch);
        self.take_from_scratch(0, 2)
    }

    pub(super) fn routine_result(&mut self, inst: &Inst) -> Rows {
        let call = inst.value(0).as_inst().expect("a result is of a call");
        self.values[call][inst.literal(1) as usize * self.rows..][..self.rows].into()
    }
}
