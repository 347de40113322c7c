//! Fuses multiplications into the additions that use them.
//!
//! Before: valid IR with scalar arithmetic. After: every consumer of the IR rounds alike, because
//! none is left to choose what to fuse. Products that lost their use are dead.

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
                && let Inst {
                    op: op @ (Op::FAdd | Op::FSub),
                    ty: ty @ (Type::F32 | Type::F64),
                    flags,
                    span,
                    ..
                } = func.insts[id]
                && !flags.has(Flags::NO_CONTRACTION)
            {
                let product = |side: usize| {
                    let operand = func.insts[id].value(side);
                    let product = func
                        .defined_by(operand, Op::FMul)
                        .filter(|product| !product.flags.has(Flags::NO_CONTRACTION))?;
                    (uses[operand.as_inst()?] == 1).then(|| {
                        (
                            side,
                            [
                                product.value(0),
                                product.value(1),
                                func.insts[id].value(1 - side),
                            ],
                        )
                    })
                };
                if let Some((side, mut args)) = product(1).or_else(|| product(0)) {
                    if op == Op::FSub {
                        let negated = &mut args[if side == 0 { 2 } else { 0 }];
                        let negation = func.insts.push(Inst::new(
                            Op::FNegate,
                            ty,
                            smallvec![(*negated).into()],
                            span,
                        ));
                        nodes.push(Node::Inst(negation));
                        *negated = Value::Inst(negation);
                    }
                    (func.insts[id].op, func.insts[id].args) =
                        (Op::Fma, args.into_iter().map(Operand::from).collect());
                }
            }
            nodes.push(node);
        }
        func.regions[region].nodes = nodes;
    }
}
