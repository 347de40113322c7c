//! Bounds the work of register allocation, which costs a step for each block in which each value is live. In
//! Cranelift's allocator, the time for a block's parameter is also quadratic in the block's predecessors.
//!
//! Before: no dead code. After: no block with parameters has many predecessors, and in a function where it
//! would add up, no value is live through many blocks. Such values pass through the frame, which is where the
//! allocator would have put nearly all of them.

use glisten_base::SideTable;

use crate::spill::{FrameSlots, frame_pointer, spill};
use crate::*;

/// The most predecessors that pass a block its parameters in registers.
const WIDEST_JOIN: usize = 32;
/// A value that is live in more blocks than this is *far*.
const NEAR: usize = 64;
/// Far values stay in registers while their ranges add up to less than this for each instruction...
const RANGE_BUDGET: usize = 16;
/// ...in a function of at most so many blocks.
const MOST_BLOCKS: usize = 2048;

pub(crate) fn bound_live_ranges(func: &mut Function, frame_slots: &mut FrameSlots) {
    if func.order.len() <= NEAR {
        return;
    }
    pass_wide_joins_through_frame(func, frame_slots);
    let lengths = range_lengths(func);
    let far: Vec<Val> = func
        .insts
        .ids()
        .filter(|&value| lengths[value] > NEAR)
        .collect();
    let total: usize = far.iter().map(|&value| lengths[value]).sum();
    if total > RANGE_BUDGET * func.insts.len() || func.order.len() > MOST_BLOCKS {
        spill(func, far, frame_slots);
    }
}

fn pass_wide_joins_through_frame(func: &mut Function, frame_slots: &mut FrameSlots) {
    let mut jumpers: SideTable<BlockId, Vec<BlockId>> = func.blocks.table(Vec::new());
    for &id in &func.order {
        if let Terminator::Jump(to, _) = func.blocks[id].end {
            jumpers[to].push(id);
        }
    }
    let frame = frame_pointer(func);
    for join in func.blocks.ids() {
        if jumpers[join].len() <= WIDEST_JOIN {
            continue;
        }
        let params = std::mem::take(&mut func.blocks[join].params);
        let mut slots = Vec::new();
        for &param in &params {
            let ty = func.insts[param].ty;
            let slot = frame_slots.add(ty);
            func.insts[param] = slot.load(ty, frame);
            slots.push(slot);
        }
        func.blocks[join].insts.splice(..0, params);
        for &from in &jumpers[join] {
            let block = &mut func.blocks[from];
            let jump = std::mem::replace(&mut block.end, Terminator::Jump(join, Vec::new()));
            for (&arg, slot) in jump.args().iter().zip(&slots) {
                block.insts.push(func.insts.push(slot.store(arg, frame)));
            }
        }
    }
}

/// For each value, the number of blocks in the function's order from its definition to where it dies.
fn range_lengths(func: &Function) -> SideTable<Val, usize> {
    let mut positions = func.blocks.table(None);
    let mut loop_ends = vec![None; func.order.len()];
    for (position, &id) in func.order.iter().enumerate() {
        positions[id] = Some(position);
        for &next in func.blocks[id].end.successors() {
            if let Some(header) = positions[next] {
                loop_ends[header] = Some(position);
            }
        }
    }
    let mut homes = func.insts.table(None);
    let mut lengths = func.insts.table(0);
    let mut open_loops: Vec<std::ops::RangeInclusive<usize>> = Vec::new();
    for (position, &id) in func.order.iter().enumerate() {
        while open_loops.pop_if(|open| *open.end() < position).is_some() {}
        open_loops.extend(loop_ends[position].map(|end| position..=end));
        let block = &func.blocks[id];
        for &value in block.params.iter().chain(&block.insts) {
            homes[value] = Some(position);
        }
        let args = block
            .insts
            .iter()
            .flat_map(|&value| &func.insts[value].args);
        for &arg in args.chain(block.end.args()) {
            let Some(home) = homes[arg] else { continue };
            // A value from outside a loop lives through all of it.
            let entered = open_loops.partition_point(|open| *open.start() <= home);
            let end = open_loops.get(entered).map_or(position, |open| *open.end());
            lengths[arg] = lengths[arg].max(end - home);
        }
    }
    lengths
}
