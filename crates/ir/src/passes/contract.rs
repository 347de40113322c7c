//! Fuses multiplications into the additions that use them.
//!
//! Before: valid IR with scalar arithmetic. After: every consumer of the IR rounds alike, because
//! none is left to choose what to fuse. Products that lost their use are dead.

use glisten_base::SideTable;

use crate::*;

pub fn contract(func: &mut Function) {
    let mut uses = func.insts.table(0u32);
    func.for_each_use(|value| {
        if let Some(inst) = value.as_inst() {
            uses[inst] += 1;
        }
    });
    for region in func.live_regions() {
        let mut nodes = Vec::with_capacity(func.regions[region].nodes.len());
        for node in std::mem::take(&mut func.regions[region].nodes) {
            if let Node::Inst(id) = node
                && let Some(side) = fusable_side(func, &uses, id)
            {
                nodes.extend(fuse(func, id, side).map(Node::Inst));
            }
            nodes.push(node);
        }
        func.regions[region].nodes = nodes;
    }
}

/// The operand of a sum or a difference that is a product with no other use.
fn fusable_side(func: &Function, uses: &SideTable<InstId, u32>, id: InstId) -> Option<usize> {
    let may_contract = |inst: &Inst| !inst.flags.has(Flags::NO_CONTRACTION);
    let sum = &func.insts[id];
    if !matches!(sum.op, Op::FAdd | Op::FSub)
        || !matches!(sum.ty, Type::F32 | Type::F64)
        || !may_contract(sum)
    {
        return None;
    }
    [1, 0].into_iter().find(|&side| {
        sum.value(side).as_inst().is_some_and(|operand| {
            let product = &func.insts[operand];
            product.op == Op::FMul && may_contract(product) && uses[operand] == 1
        })
    })
}

/// Makes the instruction a multiply-add. For a difference, gives the negation that has to come before it.
fn fuse(func: &mut Function, id: InstId, side: usize) -> Option<InstId> {
    let sum = &func.insts[id];
    let product = func
        .defined_by(sum.value(side), Op::FMul)
        .expect("the side is a product");
    let mut args = [product.value(0), product.value(1), sum.value(1 - side)];
    let mut negation = None;
    if sum.op == Op::FSub {
        let negated = &mut args[if side == 0 { 2 } else { 0 }];
        let inst = Inst::new(Op::FNegate, sum.ty, smallvec![(*negated).into()], sum.span);
        *negated = Value::Inst(*negation.insert(func.insts.push(inst)));
    }
    func.insts[id].op = Op::Fma;
    func.insts[id].args = args.into_iter().map(Operand::from).collect();
    negation
}
