//! Removes the instructions and block parameters that no effect or branch depends on.

use glisten_base::SideTable;

use crate::*;

pub(crate) fn remove_dead_code(func: &mut Function) {
    let mut live = func.insts.table(false);
    let mut sources: SideTable<Val, Args> = SideTable::default();
    let mut work = Vec::new();
    for block in func.order.iter().map(|&id| &func.blocks[id]) {
        work.extend(
            block
                .insts
                .iter()
                .filter(|&&value| func.insts[value].op.has_effect()),
        );
        match &block.end {
            Terminator::Jump(to, args) => {
                for (&param, &arg) in func.blocks[*to].params.iter().zip(args) {
                    sources[param].push(arg);
                }
            }
            other => work.extend(other.args()),
        }
    }
    while let Some(value) = work.pop() {
        if !std::mem::replace(&mut live[value], true) {
            work.extend(
                func.insts[value]
                    .args
                    .iter()
                    .chain(&std::ops::Index::index(&sources, value)[..]),
            );
        }
    }
    for &id in &func.order {
        if let Terminator::Jump(to, args) = &func.blocks[id].end {
            let kept = args
                .iter()
                .zip(&func.blocks[*to].params)
                .filter(|(_, param)| live[**param]);
            func.blocks[id].end = Terminator::Jump(*to, kept.map(|(&arg, _)| arg).collect());
        }
    }
    for block in func.blocks.values_mut() {
        block.params.retain(|&param| live[param]);
        block.insts.retain(|&value| live[value]);
    }
}
