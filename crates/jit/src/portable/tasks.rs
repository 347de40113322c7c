//! The entry's loop over tasks.
//!
//! If tasks suspend, the first word of each frame holds the index of the block at which its task goes on.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{Block, BlockArg, InstBuilder, JumpTableData, Value, types};

use glisten_base::SideTable;

use super::Translator;
use super::memory::ALIGNED;
use crate::*;

pub(super) struct Tasks {
    first_frame: Value,
    frames_end: Value,
    frame_bytes: i64,
    /// Where tasks start and resume; empty if none suspends.
    entries: Vec<BlockId>,
    /// The index of each of those.
    indices: SideTable<BlockId, usize>,
    /// Runs a task. It takes the frame, and the number of tasks that have not ended.
    head: Block,
    unfinished: Value,
    /// Moves to the next frame. It takes that number too.
    next: Block,
    exit: Block,
}

impl Tasks {
    /// Leaves the translator in the head.
    pub fn begin(t: &mut Translator, program: &Program) -> Tasks {
        let entries = if let Terminator::Resume(entries) = &t.func.blocks[t.func.order[0]].end {
            entries.clone()
        } else {
            Vec::new()
        };
        let mut indices = t.func.blocks.table(0);
        for (index, &entry) in entries.iter().enumerate() {
            indices[entry] = index;
        }
        let first_frame = t.frame;
        let frame_bytes = i64::from(program.frame_bytes);
        let count = i64::from(program.tasks);
        let frames_end = t.plus(first_frame, count * frame_bytes);
        let [head, next, exit] = [(); 3].map(|()| t.at.func.dfg.make_block());
        let [frame, unfinished] =
            [(); 2].map(|()| t.at.func.dfg.append_block_param(head, types::I64));
        if !entries.is_empty() {
            for task in 0..count {
                let frame = t.plus(first_frame, task * frame_bytes);
                set_entry(t, frame, 0);
            }
        }
        let count = t.at.ins().iconst(types::I64, count);
        t.at.ins()
            .jump(head, &[first_frame, count].map(BlockArg::Value));
        t.start(head);
        t.frame = frame;
        Tasks {
            first_frame,
            frames_end,
            frame_bytes,
            entries,
            indices,
            head,
            unfinished,
            next,
            exit,
        }
    }

    pub fn end_block(&self, t: &mut Translator, end: &Terminator) {
        let unfinished = [BlockArg::Value(self.unfinished)];
        match end {
            Terminator::Resume(entries) => {
                let blocks: Vec<Block> = entries.iter().map(|&entry| t.block(entry)).collect();
                let dfg = &mut t.at.func.dfg;
                let calls: Vec<_> = blocks
                    .into_iter()
                    .map(|block| dfg.block_call(block, &[]))
                    .collect();
                let table = JumpTableData::new(dfg.block_call(self.next, &unfinished), &calls);
                let table = t.at.func.create_jump_table(table);
                let index = t.at.ins().load(types::I32, ALIGNED, t.frame, 0);
                t.at.ins().br_table(index, table);
            }
            Terminator::Suspend(block) => {
                set_entry(t, t.frame, self.indices[*block]);
                t.at.ins().jump(self.next, &unfinished);
            }
            _ => {
                if !self.entries.is_empty() {
                    set_entry(t, t.frame, self.entries.len());
                }
                let left = t.plus(self.unfinished, -1);
                t.at.ins()
                    .brif(left, self.next, &[BlockArg::Value(left)], self.exit, &[]);
            }
        }
    }

    /// The blocks after the function's own.
    pub fn finish(self, t: &mut Translator) {
        t.start(self.next);
        let unfinished = t.at.func.dfg.append_block_param(self.next, types::I64);
        let mut frame = t.plus(t.frame, self.frame_bytes);
        if !self.entries.is_empty() {
            let is_past = t.at.ins().icmp(IntCC::Equal, frame, self.frames_end);
            frame = t.at.ins().select(is_past, self.first_frame, frame);
        }
        t.at.ins()
            .jump(self.head, &[frame, unfinished].map(BlockArg::Value));
        t.start(self.exit);
        t.at.ins().return_(&[]);
    }
}

fn set_entry(t: &mut Translator, frame: Value, index: usize) {
    let index = t.at.ins().iconst(types::I32, index as i64);
    t.at.ins().store(ALIGNED, index, frame, 0);
}
