//! Barriers and waits: how the batches of a workgroup take turns on its thread.
//!
//! A batch that suspends goes on when each of the others has had a turn. That alone is a barrier, unless batches
//! also suspend in wait loops. Then the context counts those that do, and a barrier opens once there are none.

use glisten_jit::Width::W32;
use glisten_jit::{Access, Address, IntOp, Relation, Val};

use super::Vectorizer;
use crate::kernel::context;

const WORD: Access = Access::Int(W32);

impl Vectorizer<'_> {
    /// Suspends in a wait loop.
    pub(super) fn give_way(&mut self) {
        self.add_to_counter(context::WAITING_BATCHES, 1);
        self.b.suspend();
        self.add_to_counter(context::WAITING_BATCHES, -1);
    }

    pub(super) fn barrier(&mut self) {
        if !self.code.has_wait_loops {
            return self.b.suspend();
        }
        let opened_before = self.counter(context::OPENED_BARRIERS);
        let after = self.b.block();
        let (header, _) = self.b.begin_loop(&[], true);
        self.b.suspend();
        let opened = self.counter(context::OPENED_BARRIERS);
        let is_open = self
            .b
            .compare(Relation::NotEqual, W32, opened, opened_before);
        let [open, shut] = self.b.branch(is_open);
        self.b.start(open);
        self.b.jump(after, &[]);
        self.b.start(shut);
        let waiting = self.counter(context::WAITING_BATCHES);
        let [some_wait, all_are_here] = self.b.branch(waiting);
        self.b.start(some_wait);
        self.b.jump(header, &[]);
        self.b.end_loop();
        self.b.start(all_are_here);
        self.add_to_counter(context::OPENED_BARRIERS, 1);
        self.b.jump(after, &[]);
        self.b.start(after);
    }

    fn counter(&mut self, offset: u32) -> Val {
        let context = self.b.context();
        self.b.load(WORD, Address::at(context, offset))
    }

    fn add_to_counter(&mut self, offset: u32, amount: i64) {
        let old = self.counter(offset);
        let new = self.b.scalar_with(IntOp::Add, W32, old, amount as u64);
        let context = self.b.context();
        self.b.store(WORD, new, Address::at(context, offset));
    }
}
