//! Prologues, epilogues, and the loop over tasks.
//!
//! The frame register walks over the tasks' frames. If tasks suspend, the first word of each frame
//! holds the address at which its task goes on.

use super::encode::{Alu, Assembler, Label, RAX, RSP, Reg, Rm};
use super::opcodes::{VMOVUPS, VMOVUPS_STORE};
use super::{CONTEXT, FRAME, HOST_ARGUMENTS, SPILL_BASE};
use crate::{Relation, Width::W64};

/// The general registers that a callee preserves in either the System V or the Windows convention.
const SAVED: [Reg; 8] = [3, 5, 6, 7, 12, 13, 14, 15];
const SAVED_VECTORS: std::ops::Range<Reg> = if cfg!(windows) { 6..16 } else { 0..0 };
const PAGE: i32 = 4096;

const HOST_STACK: Rm = Rm::Mem {
    base: RSP,
    index: None,
    offset: 32,
};
const FIRST_FRAME: Rm = Rm::Mem {
    base: RSP,
    index: None,
    offset: 40,
};
const FRAMES_END: Rm = Rm::Mem {
    base: RSP,
    index: None,
    offset: 48,
};
const UNFINISHED: Rm = Rm::Mem {
    base: RSP,
    index: None,
    offset: 56,
};

pub(super) struct Frame {
    /// How far the stack pointer was moved.
    size: i32,
    tasks: Option<Tasks>,
}

#[derive(Clone, Copy)]
struct Tasks {
    frame_bytes: i32,
    /// Where a task that has ended "resumes", if tasks suspend.
    skip: Option<Label>,
    exit: Label,
}

impl Frame {
    /// `tasks` gives the entry their number and frame size; `start` is where they start if they suspend.
    pub fn enter(
        asm: &mut Assembler,
        spill_bytes: i32,
        tasks: Option<(u32, u32)>,
        start: Option<Label>,
    ) -> Frame {
        let size = (SPILL_BASE + spill_bytes + 32 * SAVED_VECTORS.len() as i32 + 63) & !63;
        let Some((count, frame_bytes)) = tasks else {
            // With the return address, this keeps the stack aligned to 64.
            grow_stack(asm, size + 56);
            return Frame {
                size: size + 56,
                tasks: None,
            };
        };
        for reg in SAVED {
            asm.push(reg);
        }
        asm.load(W64, RAX, Rm::Reg(RSP));
        asm.alu_immediate(Alu::And, W64, Rm::Reg(RSP), -64);
        grow_stack(asm, size);
        asm.store(W64, HOST_STACK, RAX);
        for (reg, slot) in saved_vectors(size) {
            asm.vex(VMOVUPS_STORE, reg, 0, slot, None);
        }
        asm.load(W64, CONTEXT, Rm::Reg(HOST_ARGUMENTS[0]));
        asm.store(W64, FIRST_FRAME, HOST_ARGUMENTS[1]);
        asm.constant(FRAME, u64::from(count) * u64::from(frame_bytes));
        asm.alu(Alu::Add, W64, FRAME, FIRST_FRAME);
        asm.store(W64, FRAMES_END, FRAME);
        if let Some(start) = start {
            asm.constant(RAX, count.into());
            asm.store(W64, UNFINISHED, RAX);
            asm.lea(W64, RAX, Rm::Label(start));
            let again = asm.label();
            asm.bind(again);
            asm.alu_immediate(Alu::Sub, W64, Rm::Reg(FRAME), frame_bytes as i32);
            asm.store(W64, Rm::at(FRAME, 0), RAX);
            asm.alu(Alu::Cmp, W64, FRAME, FIRST_FRAME);
            asm.jump_if(Relation::NotEqual, again);
        }
        asm.load(W64, FRAME, FIRST_FRAME);
        Frame {
            size,
            tasks: Some(Tasks {
                frame_bytes: frame_bytes as i32,
                skip: start.map(|_| asm.label()),
                exit: asm.label(),
            }),
        }
    }

    /// Returns from a function, or goes on with the next task. `start` is the function's first block.
    pub fn end_task(&self, asm: &mut Assembler, start: Label) {
        match self.tasks {
            None => {
                asm.alu_immediate(Alu::Add, W64, Rm::Reg(RSP), self.size);
                asm.ret();
            }
            Some(tasks @ Tasks { skip: None, .. }) => {
                tasks.advance(asm);
                asm.jump_if(Relation::NotEqual, start);
                asm.jump(tasks.exit);
            }
            Some(Tasks {
                skip: Some(skip),
                exit,
                ..
            }) => {
                asm.alu_immediate(Alu::Sub, W64, UNFINISHED, 1);
                asm.jump_if(Relation::Equal, exit);
                self.suspend_task(asm, skip);
            }
        }
    }

    pub fn suspend_task(&self, asm: &mut Assembler, resume: Label) {
        asm.lea(W64, RAX, Rm::Label(resume));
        asm.store(W64, Rm::at(FRAME, 0), RAX);
        self.tasks
            .expect("only the entry suspends")
            .resume_next(asm);
    }

    /// The code after the last block.
    pub fn leave(&self, asm: &mut Assembler) {
        let Some(tasks) = self.tasks else { return };
        if let Some(skip) = tasks.skip {
            asm.bind(skip);
            tasks.resume_next(asm);
        }
        asm.bind(tasks.exit);
        for (reg, slot) in saved_vectors(self.size) {
            asm.vex(VMOVUPS, reg, 0, slot, None);
        }
        asm.zero_upper();
        asm.load(W64, RSP, HOST_STACK);
        for reg in SAVED.into_iter().rev() {
            asm.pop(reg);
        }
        asm.ret();
    }
}

impl Tasks {
    /// Moves to the next frame, and compares it with the end.
    fn advance(self, asm: &mut Assembler) {
        asm.alu_immediate(Alu::Add, W64, Rm::Reg(FRAME), self.frame_bytes);
        asm.alu(Alu::Cmp, W64, FRAME, FRAMES_END);
    }

    /// Each suspension has its own copy of the indirect jump, which the CPU predicts well.
    fn resume_next(self, asm: &mut Assembler) {
        self.advance(asm);
        asm.move_if(Relation::Equal, FRAME, FIRST_FRAME);
        asm.jump_through(Rm::at(FRAME, 0));
    }
}

fn saved_vectors(size: i32) -> impl Iterator<Item = (Reg, Rm)> {
    SAVED_VECTORS
        .zip(1..)
        .map(move |(reg, index)| (reg, Rm::at(RSP, size - 32 * index)))
}

/// Touches each page on the way, so that a guard page is never skipped.
fn grow_stack(asm: &mut Assembler, bytes: i32) {
    for _ in 0..bytes / PAGE {
        asm.alu_immediate(Alu::Sub, W64, Rm::Reg(RSP), PAGE);
        asm.store(W64, Rm::at(RSP, 0), RAX);
    }
    asm.alu_immediate(Alu::Sub, W64, Rm::Reg(RSP), bytes % PAGE);
}
