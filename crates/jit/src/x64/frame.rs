//! Prologues, epilogues, and the loop over tasks.
//!
//! The frame register walks over the tasks' frames. If tasks suspend, the first word of each frame
//! holds the address at which its task goes on.

use super::encode::{Alu, Assembler, Label, RAX, RSP, Reg, Rm};
use super::opcodes::{VMOVUPS, VMOVUPS_STORE};
use super::{CONTEXT, FRAME, SPILL_BASE};
use crate::{Convention, Relation, Width::W64};

/// The general registers that a callee preserves in either the System V or the Windows convention.
const SAVED: [Reg; 8] = [3, 5, 6, 7, 12, 13, 14, 15];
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
    convention: Convention,
    frame_bytes: i32,
    /// Where a task that has ended "resumes", if tasks suspend.
    skip: Option<Label>,
    exit: Label,
}

impl Frame {
    /// `tasks` gives the entry their number and frame size; `start` is where they start if they suspend.
    pub fn enter(
        asm: &mut Assembler,
        convention: Convention,
        spill_bytes: i32,
        tasks: Option<(u32, u32)>,
        start: Option<Label>,
    ) -> Frame {
        let saved_bytes = 32 * convention.saved_vectors().len() as i32;
        let size = (SPILL_BASE + spill_bytes + saved_bytes + 63) & !63;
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
        for (reg, slot) in saved_vectors(convention, size) {
            asm.vex(VMOVUPS_STORE, reg, 0, slot, None);
        }
        let [context, frames] = convention.arguments();
        asm.load(W64, CONTEXT, Rm::Reg(context));
        asm.store(W64, FIRST_FRAME, frames);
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
                convention,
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
        for (reg, slot) in saved_vectors(tasks.convention, self.size) {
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

fn saved_vectors(convention: Convention, size: i32) -> impl Iterator<Item = (Reg, Rm)> {
    convention
        .saved_vectors()
        .zip(1..)
        .map(move |(reg, index)| (reg, Rm::at(RSP, size - 32 * index)))
}

/// Touches each page on the way, so that a guard page is never skipped. Windows grows a stack only through that page.
fn grow_stack(asm: &mut Assembler, bytes: i32) {
    for _ in 0..bytes / PAGE {
        asm.alu_immediate(Alu::Sub, W64, Rm::Reg(RSP), PAGE);
        asm.store(W64, Rm::at(RSP, 0), RAX);
    }
    asm.alu_immediate(Alu::Sub, W64, Rm::Reg(RSP), bytes % PAGE);
}

#[cfg(test)]
mod tests {
    use iced_x86::{Decoder, Instruction, Mnemonic, Register};

    use super::*;
    use crate::Isa;

    /// The addresses that a prologue writes on the stack, in order, and then that of a call's return address.
    fn writes(code: &[Instruction], mut stack: i64) -> Vec<i64> {
        let mut addresses = vec![stack];
        for inst in code {
            let moves_stack = inst.op0_register() == Register::RSP;
            match inst.mnemonic() {
                Mnemonic::Push => {
                    stack -= 8;
                    addresses.push(stack);
                }
                Mnemonic::Sub if moves_stack => stack -= inst.immediate(1) as i64,
                Mnemonic::And if moves_stack => stack &= inst.immediate(1) as i64,
                _ if inst.memory_base() == Register::RSP => {
                    addresses.push(stack + inst.memory_displacement64() as i64);
                }
                _ => {}
            }
        }
        addresses.push(stack - 8);
        addresses
    }

    #[test]
    fn no_prologue_skips_a_page_of_the_stack() {
        let page = i64::from(PAGE);
        for spill_bytes in (0..3 * PAGE).step_by(64) {
            // The host aligns its stack to 16, and our own code to 64.
            for (tasks, alignment) in [(Some((1, 64)), 16), (None, 64)] {
                let mut asm = Assembler::new(Isa::Avx2);
                Frame::enter(&mut asm, Convention::Windows, spill_bytes, tasks, None);
                let code: Vec<_> = Decoder::new(64, &asm.finish(), 0).into_iter().collect();
                for start in (100 * page..101 * page).step_by(alignment) {
                    let mut lowest = (start - 8) / page;
                    for address in writes(&code, start - 8) {
                        assert!(
                            address / page >= lowest - 1,
                            "{spill_bytes} bytes from {start}"
                        );
                        lowest = lowest.min(address / page);
                    }
                }
            }
        }
    }
}
