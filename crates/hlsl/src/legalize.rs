//! Finishes what HLSL leaves to the optimizer: which resource a handle stands for, which input a value came from, and
//! whether an offset is constant.
//!
//! Only functions that raise such a question are inlined, with their callers. Most shaders have none.

use glisten_base::{Code, Diagnostic};
use glisten_grammar::{BuiltIn, Decoration, FunctionControl, ImageOperands, StorageClass};
use glisten_ir::passes::{self, Inlining, Runner};
use glisten_ir::*;

/// The most nodes that a loop may grow to, so that the offsets in it become constant.
const UNROLL_BUDGET: usize = 1 << 16;

pub(crate) fn legalize(module: &mut Module, runner: &Runner) -> Result<(), Diagnostic> {
    if module.functions.values().any(needs_inlining) {
        runner.try_run("inline_handles", module, inline)?;
    }
    let has = |module: &Module, op| {
        module
            .functions
            .values()
            .any(|func| func.insts.values().any(|inst| inst.op == op))
    };
    if has(module, ops::RESOURCE) || has(module, ops::RESOURCE_ID) {
        runner.try_run("resolve_resources", module, passes::resolve_resources)?;
    }
    if has(module, ops::INTERPOLANT) {
        runner.try_run("resolve_interpolants", module, passes::resolve_interpolants)?;
    }
    if has(module, Op::EmitMeshTasksEXT) {
        runner.run("move_payload", module, move_payload);
    }
    enter_heaps(module)
}

/// The checker marks each array that is a view of a heap, of either kind, as the built-in `ResourceHeapEXT`.
fn enter_heaps(module: &mut Module) -> Result<(), Diagnostic> {
    let mut heaps = passes::heaps::Heaps::default();
    for global in module.globals.ids() {
        let decorations = &mut module.globals[global].decorations;
        if decorations.literal(Decoration::BuiltIn) == Some(BuiltIn::ResourceHeapEXT.0) {
            *decorations = Decorations::default();
            heaps.add_array(module, global, None, None);
        }
    }
    heaps
        .redirect(module)
        .into_iter()
        .next()
        .map_or(Ok(()), Err)
}

fn needs_inlining(func: &Function) -> bool {
    let asks = |inst: &Inst| {
        matches!(inst.op, ops::RESOURCE_ID | ops::INTERPOLANT)
            || (inst.op == ops::RESOURCE && inst.value(0).as_inst().is_some())
            || computed_offset(inst).is_some()
    };
    func.control == FunctionControl::Inline || func.insts.values().any(asks)
}

/// The position of the mask of a sampling instruction whose offset is not constant. Only gathers may have such.
fn computed_offset(inst: &Inst) -> Option<usize> {
    let samples = (Op::ImageSampleImplicitLod..=Op::ImageSampleDrefExplicitLod).contains(&inst.op)
        || (Op::ImageSparseSampleImplicitLod..=Op::ImageSparseSampleDrefExplicitLod)
            .contains(&inst.op);
    if !samples {
        return None;
    }
    inst.args.iter().position(|arg| {
        arg.as_literal()
            .is_some_and(|mask| mask & ImageOperands::Offset.0 != 0)
    })
}

fn inline(module: &mut Module) -> Result<(), Diagnostic> {
    let choose = |_: &Module, func: &Function| {
        if needs_inlining(func) {
            Inlining::Always
        } else {
            Inlining::Never
        }
    };
    if let Err(id) = passes::inline(module, 0, choose) {
        return Err(Code::TooLarge.error(
            module.functions[id].span,
            glisten_base::limits::INLINED_INSTRUCTIONS,
        ));
    }
    passes::localize(module);
    let mut outcome = Ok(());
    passes::for_each_function(module, |module, func| {
        if needs_inlining(func) {
            func.control = FunctionControl::None;
            // An offset or an input is followed only through variables that are promoted.
            let follows =
                |inst: &Inst| inst.op == ops::INTERPOLANT || computed_offset(inst).is_some();
            if func.insts.values().any(follows) {
                marks::remove_marks(func, |mark| mark.op == ops::DECLARE);
            }
            passes::tidy(module, func, 0);
            // An index that has become constant lets an array of handles be promoted too.
            let has_offsets = func.live_insts().any(|id| {
                computed_offset(&func.insts[id])
                    .is_some_and(|at| offset_of(&func.insts[id], at).as_const().is_none())
            });
            passes::tidy(module, func, if has_offsets { UNROLL_BUDGET } else { 0 });
            if has_offsets {
                passes::tidy(module, func, 0);
            }
            outcome = outcome.clone().and(fix_offsets(func));
        }
        passes::narrow_exits(module, func);
    });
    outcome
}

/// Only a least level of detail can follow the offset.
fn offset_of(inst: &Inst, mask_at: usize) -> Value {
    let follows = inst.literal(mask_at) & ImageOperands::MinLod.0 != 0;
    inst.value(inst.args.len() - 1 - usize::from(follows))
}

fn fix_offsets(func: &mut Function) -> Result<(), Diagnostic> {
    for id in func.live_insts().collect::<Vec<_>>() {
        let inst = &mut func.insts[id];
        let Some(at) = computed_offset(inst) else {
            continue;
        };
        if offset_of(inst, at).as_const().is_none() {
            return Err(
                Code::NotConstant.error(inst.span, "the offset of a sample must be constant")
            );
        }
        inst.args[at] = Operand::Literal(
            inst.literal(at) ^ ImageOperands::Offset.0 ^ ImageOperands::ConstOffset.0,
        );
    }
    Ok(())
}

/// Gives the `groupshared` variable that `DispatchMesh` takes the class of a payload.
fn move_payload(module: &mut Module) {
    let class = StorageClass::TaskPayloadWorkgroupEXT;
    let insts = module
        .functions
        .values()
        .flat_map(|func| func.insts.values());
    let payloads: Vec<Value> = insts
        .filter(|inst| inst.op == Op::EmitMeshTasksEXT)
        .filter_map(|inst| inst.values().nth(3))
        .collect();
    for &payload in &payloads {
        if let Value::Global(id) = payload {
            module.globals[id].ty = module.types.pointer(class, module.global_type(id));
            module.globals[id].class = class;
        }
    }
    for func in module.functions.values_mut() {
        for id in func.insts.ids() {
            if let Some((_, pointee)) = module.types.as_pointer(func.insts[id].ty)
                && payloads.contains(&func.root_pointer(Value::Inst(id)))
            {
                func.insts[id].ty = module.types.pointer(class, pointee);
            }
        }
    }
}
