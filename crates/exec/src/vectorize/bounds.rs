//! Upper bounds of integers that hold in every lane, which make many bounds checks needless.

use glisten_base::SideTable;
use glisten_ir::*;

use crate::kernel::Access;

pub(super) fn upper_bounds(
    module: &Module,
    func: &Function,
    last_invocation: u32,
) -> SideTable<InstId, u32> {
    let mut bounds = func.insts.table(u32::MAX);
    // A region comes after those that hold it, and so after all that it can see.
    for id in func
        .live_insts()
        .filter(|&id| func.insts[id].ty == Type::U32)
    {
        let inst = &func.insts[id];
        let bound = |index: usize| of(module, &bounds, inst.value(index));
        let constant = inst.values().nth(1).and_then(|value| module.as_u32(value));
        let known = match (inst.op, constant) {
            (ops::INVOCATION_INDEX | ops::INDEX_IN_STEP, _) => Some(last_invocation),
            (ops::LOAD_FIXED | ops::LOAD_SHARED, _) => {
                Some(u32::MAX >> (32 - 8 * Access::of(inst).bytes()))
            }
            (Op::UMax, _) => Some(bound(0).max(bound(1))),
            (Op::BitwiseAnd | Op::UMin, _) => Some(bound(0).min(bound(1))),
            (Op::BitwiseOr | Op::BitwiseXor, _) => {
                u32::MAX.checked_shr((bound(0) | bound(1)).leading_zeros())
            }
            (Op::IAdd, _) => bound(0).checked_add(bound(1)),
            (Op::IMul, _) => bound(0).checked_mul(bound(1)),
            (Op::Select, _) => Some(bound(1).max(bound(2))),
            (Op::UDiv, Some(divisor)) => bound(0).checked_div(divisor),
            (Op::UMod, Some(divisor)) => divisor.checked_sub(1),
            (Op::UMod | Op::ShiftRightLogical, None) => Some(bound(0)),
            (Op::ShiftLeftLogical, Some(count)) => bound(0).checked_mul(1 << (count % 32)),
            (Op::ShiftRightLogical, Some(count)) => Some(bound(0) >> (count % 32)),
            _ => None,
        };
        bounds[id] = known.unwrap_or(u32::MAX);
    }
    bounds
}

pub(super) fn of(module: &Module, bounds: &SideTable<InstId, u32>, value: Value) -> u32 {
    value.as_inst().map_or_else(
        || module.as_u32(value).unwrap_or(u32::MAX),
        |inst| bounds[inst],
    )
}
