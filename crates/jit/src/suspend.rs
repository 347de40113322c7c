//! Splits a function at its suspensions, so that the back end can run each piece as a loop over tasks.
//!
//! Before: a suspension is an edge. After: the function starts with `Resume`, and no value is live
//! across a suspension; one that was is stored in the frame, and loaded by each block that uses it.

use glisten_base::SideTable;

use crate::spill::{FrameSlots, spill};
use crate::*;

pub(crate) fn split_at_suspends(func: &mut Function, frame_slots: &mut FrameSlots) {
    let mut entries = vec![func.order[0]];
    for &id in &func.order {
        if let Terminator::Suspend(next) = func.blocks[id].end {
            entries.push(next);
        }
    }
    if entries.len() == 1 {
        return;
    }
    spill(func, live_across_suspends(func), frame_slots);
    let dispatch = func.blocks.push(Block {
        end: Terminator::Resume(entries),
        ..Block::default()
    });
    func.order.insert(0, dispatch);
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
