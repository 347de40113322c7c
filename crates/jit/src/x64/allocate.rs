//! Presents a function to regalloc2.

use glisten_base::SideTable;
use regalloc2::{self as ra, InstRange, MachineEnv, Operand, PRegSet, RegClass, VReg};

use super::allocatable;
use super::operands::vreg;
use crate::*;

/// The allocator's check of SSA form takes quadratic time, so debug builds ask for it only up to here.
const MOST_CHECKED_BLOCKS: usize = 128;

/// Blocks are numbered by their position. Each ends with one instruction for its terminator.
#[derive(Default)]
pub(super) struct Input {
    /// The size of a vector in units of 8 bytes.
    vector_slots: usize,
    pub operands: Vec<Operand>,
    /// For each instruction: the end of its operands, and what it clobbers.
    pub insts: Vec<(usize, PRegSet)>,
    pub vregs: usize,
    blocks: Vec<Block>,
    /// For each instruction that is a terminator: whether it has successors.
    branches: Vec<Option<bool>>,
}

struct Block {
    insts: InstRange,
    successors: smallvec::SmallVec<[ra::Block; 2]>,
    predecessors: smallvec::SmallVec<[ra::Block; 2]>,
    params: Vec<VReg>,
    args: Vec<VReg>,
    cold: bool,
}

impl Input {
    /// Allocates registers, once every instruction's operands have been recorded.
    pub fn allocate(
        mut self,
        isa: Isa,
        func: &Function,
        positions: &SideTable<BlockId, usize>,
    ) -> std::io::Result<(Input, ra::Output)> {
        self.vector_slots = isa.lanes() as usize / 2;
        for block in func.order.iter().map(|&id| &func.blocks[id]) {
            let start = self.branches.len();
            let successors = if let Terminator::Suspend(_) = block.end {
                &[]
            } else {
                block.end.successors()
            };
            self.branches.extend(
                block
                    .insts
                    .iter()
                    .map(|_| None)
                    .chain([Some(!successors.is_empty())]),
            );
            let vregs =
                |values: &[Val]| values.iter().map(|&value| vreg(isa, func, value)).collect();
            self.blocks.push(Block {
                insts: InstRange::new(ra::Inst::new(start), ra::Inst::new(self.branches.len())),
                successors: successors
                    .iter()
                    .map(|&next| ra::Block::new(positions[next]))
                    .collect(),
                predecessors: Default::default(),
                params: vregs(&block.params),
                args: if let Terminator::Jump(_, args) = &block.end {
                    vregs(args)
                } else {
                    Vec::new()
                },
                cold: block.cold,
            });
        }
        for index in 0..self.blocks.len() {
            for next in self.blocks[index].successors.clone() {
                self.blocks[next.index()]
                    .predecessors
                    .push(ra::Block::new(index));
            }
        }
        let of_class = |class| {
            allocatable(isa)
                .into_iter()
                .filter(|reg| reg.class() == class)
                .fold(PRegSet::empty(), PRegSet::with)
        };
        let machine = MachineEnv {
            preferred_regs_by_class: [RegClass::Int, RegClass::Float, RegClass::Vector]
                .map(of_class),
            non_preferred_regs_by_class: [PRegSet::empty(); 3],
            scratch_by_class: [None; 3],
            fixed_stack_slots: Vec::new(),
        };
        let options = ra::RegallocOptions {
            validate_ssa: cfg!(debug_assertions) && self.blocks.len() <= MOST_CHECKED_BLOCKS,
            algorithm: ra::Algorithm::Ion,
            verbose_log: false,
        };
        let output = ra::run(&self, &machine, &options)
            .map_err(|error| std::io::Error::other(format!("register allocation: {error}")))?;
        Ok((self, output))
    }
}

impl ra::Function for Input {
    fn num_insts(&self) -> usize {
        self.insts.len()
    }

    fn num_blocks(&self) -> usize {
        self.blocks.len()
    }

    fn entry_block(&self) -> ra::Block {
        ra::Block::new(0)
    }

    fn block_insns(&self, block: ra::Block) -> InstRange {
        self.blocks[block.index()].insts
    }

    fn block_succs(&self, block: ra::Block) -> &[ra::Block] {
        &self.blocks[block.index()].successors
    }

    fn block_preds(&self, block: ra::Block) -> &[ra::Block] {
        &self.blocks[block.index()].predecessors
    }

    fn block_params(&self, block: ra::Block) -> &[VReg] {
        &self.blocks[block.index()].params
    }

    fn is_ret(&self, inst: ra::Inst) -> bool {
        self.branches[inst.index()] == Some(false)
    }

    fn is_branch(&self, inst: ra::Inst) -> bool {
        self.branches[inst.index()] == Some(true)
    }

    fn branch_blockparams(&self, block: ra::Block, _: ra::Inst, _: usize) -> &[VReg] {
        &self.blocks[block.index()].args
    }

    fn inst_operands(&self, inst: ra::Inst) -> &[Operand] {
        let start = inst
            .index()
            .checked_sub(1)
            .map_or(0, |previous| self.insts[previous].0);
        &self.operands[start..self.insts[inst.index()].0]
    }

    fn inst_clobbers(&self, inst: ra::Inst) -> PRegSet {
        self.insts[inst.index()].1
    }

    fn num_vregs(&self) -> usize {
        self.vregs
    }

    /// In units of 8 bytes.
    fn spillslot_size(&self, class: RegClass) -> usize {
        if class == RegClass::Float {
            self.vector_slots
        } else {
            1
        }
    }

    fn is_block_cold(&self, block: ra::Block) -> bool {
        self.blocks[block.index()].cold
    }
}
