//! Splits a function at its suspensions, so that the back end can run each piece as a loop over tasks.
//!
//! Before: a suspension is an edge. After: the function starts with `Resume`, and no value is live
//! across a suspension; one that was is stored in the frame, and loaded by each block that uses it.

use glisten_base::{HashMap, SideTable};

use crate::*;

/// Returns the size of the frame, whose first `used` bytes are taken.
pub(crate) fn split_at_suspends(func: &mut Function, mut used: u32, vector_bytes: u32) -> u32 {
    let resumes = |&id: &BlockId| {
        if let Terminator::Suspend(next) = func.blocks[id].end {
            Some(next)
        } else {
            None
        }
    };
    let entries: Vec<BlockId> = func.order[..1]
        .iter()
        .copied()
        .chain(func.order.iter().filter_map(resumes))
        .collect();
    if entries.len() == 1 {
        return used;
    }
    let mut slots: SideTable<Val, Option<u32>> = func.insts.table(None);
    let mut kept = live_across_suspends(func);
    kept.sort_by_key(|&value| func.insts[value].ty == Ty::Int);
    used = used.next_multiple_of(vector_bytes);
    for value in kept {
        slots[value] = Some(used);
        used += if func.insts[value].ty == Ty::Int {
            8
        } else {
            vector_bytes
        };
    }
    let frame = func.insts.push(Inst {
        op: Op::Frame,
        ty: Ty::Int,
        args: Args::new(),
    });
    for id in func.order.clone() {
        let mut block = std::mem::take(&mut func.blocks[id]);
        let mut rewriter = Rewriter {
            func,
            slots: &slots,
            frame,
            at_hand: HashMap::default(),
            insts: Vec::new(),
        };
        for &param in &block.params {
            rewriter.defined(param);
        }
        for &value in &block.insts {
            let args = rewriter.func.insts[value].args.clone();
            rewriter.func.insts[value].args =
                args.into_iter().map(|arg| rewriter.used(arg)).collect();
            rewriter.insts.push(value);
            rewriter.defined(value);
        }
        for arg in block.end.args_mut().iter_mut() {
            *arg = rewriter.used(*arg);
        }
        block.insts = rewriter.insts;
        func.blocks[id] = block;
    }
    let dispatch = func.blocks.push(Block {
        end: Terminator::Resume(entries),
        ..Block::default()
    });
    func.order.insert(0, dispatch);
    used
}

/// Walks back from each use to the definition, looking for a suspension on the way.
fn live_across_suspends(func: &Function) -> Vec<Val> {
    let mut predecessors: SideTable<BlockId, Vec<BlockId>> = func.blocks.table(Vec::new());
    let mut homes = func.insts.table(None);
    let mut uses = Vec::new();
    for (id, block) in func.order.iter().map(|&id| (id, &func.blocks[id])) {
        for &next in block.end.successors() {
            predecessors[next].push(id);
        }
        for &value in block.params.iter().chain(&block.insts) {
            homes[value] = Some(id);
        }
        let args = block
            .insts
            .iter()
            .flat_map(|&value| &func.insts[value].args)
            .chain(block.end.args());
        uses.extend(
            args.filter(|&&arg| homes[arg].is_some_and(|home| home != id))
                .map(|&arg| (arg, id)),
        );
    }
    uses.sort_unstable();
    let mut visited = func.blocks.table(None);
    let mut crosses = |uses: &[(Val, BlockId)]| {
        let value = uses[0].0;
        let mut work: Vec<BlockId> = uses.iter().map(|&(_, block)| block).collect();
        while let Some(block) = work.pop() {
            if homes[value] != Some(block) && visited[block].replace(value) != Some(value) {
                if predecessors[block]
                    .iter()
                    .any(|&before| matches!(func.blocks[before].end, Terminator::Suspend(_)))
                {
                    return true;
                }
                work.extend(&predecessors[block]);
            }
        }
        false
    };
    uses.chunk_by(|a, b| a.0 == b.0)
        .filter(|uses| crosses(uses))
        .map(|uses| uses[0].0)
        .collect()
}

struct Rewriter<'a> {
    func: &'a mut Function,
    slots: &'a SideTable<Val, Option<u32>>,
    frame: Val,
    /// What this block has already defined or loaded.
    at_hand: HashMap<Val, Val>,
    insts: Vec<Val>,
}

impl Rewriter<'_> {
    fn slot(&self, value: Val) -> Option<(Access, Mode)> {
        let access = if self.func.insts[value].ty == Ty::Int {
            Access::Int(Width::W64)
        } else {
            Access::Vector
        };
        self.slots[value].map(|offset| {
            (
                access,
                Mode {
                    scale: 0,
                    offset: offset as i32,
                },
            )
        })
    }

    fn add(&mut self, op: Op, ty: Ty, args: &[Val]) -> Val {
        let value = self.func.insts.push(Inst {
            op,
            ty,
            args: args.into(),
        });
        self.insts.push(value);
        value
    }

    fn defined(&mut self, value: Val) {
        if let Some((access, mode)) = self.slot(value) {
            self.add(Op::Store(access, mode), Ty::None, &[value, self.frame]);
            self.at_hand.insert(value, value);
        }
    }

    fn used(&mut self, value: Val) -> Val {
        let Some((access, mode)) = self.slot(value) else {
            return value;
        };
        self.at_hand.get(&value).copied().unwrap_or_else(|| {
            let loaded = self.add(
                Op::Load {
                    access,
                    mode,
                    fixed: false,
                },
                self.func.insts[value].ty,
                &[self.frame],
            );
            *self.at_hand.entry(value).or_insert(loaded)
        })
    }
}
