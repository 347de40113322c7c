//! Helper invocations: those of a quad that draw nothing, and run only for the sake of derivatives.

use glisten_grammar::{BuiltIn, StorageClass};
use glisten_ir::ops::Effect;
use glisten_ir::*;

use super::code::{Exchange, has_inst, rewrite_insts};
use super::interface::{Interface, Key};

/// What a shader may do beyond giving its outputs.
pub struct Behaviour {
    pub discards: bool,
    pub has_effects: bool,
}

fn uses_op(module: &Module, parts: &[&str]) -> bool {
    has_inst(module, |_, inst| {
        ops::name(inst.op).is_some_and(|name| parts.iter().any(|part| name.contains(part)))
    })
}

pub fn takes_derivatives(module: &Module) -> bool {
    uses_op(module, &["DPd", "Fwidth", "ImplicitLod", "QueryLod"])
}

pub fn uses_subgroups(module: &Module) -> bool {
    uses_op(module, &["Group", "Subgroup"])
}

/// The variable that says whether the invocation is a helper now.
pub fn variable(module: &mut Module, interface: &Interface) -> Value {
    let declared = interface
        .inputs
        .iter()
        .find(|leaf| leaf.key == Key::BuiltIn(BuiltIn::HelperInvocation, 0));
    Value::Global(declared.map_or_else(
        || module.add_global(StorageClass::Private, Type::BOOL),
        |leaf| leaf.global,
    ))
}

/// Keeps helpers from all effects, and spells demotion and discarding in what a compute shader has.
pub fn restrain(module: &mut Module, exchange: Exchange, helper: Value) -> Behaviour {
    let ends = |op| {
        matches!(
            op,
            Op::Kill | Op::TerminateInvocation | Op::DemoteToHelperInvocation
        )
    };
    let behaviour = Behaviour {
        discards: has_inst(module, |_, inst| ends(inst.op)),
        has_effects: has_inst(module, |func, inst| has_effect(module, func, inst)),
    };
    rewrite_insts(module, exchange, has_effect, |code, inst| {
        code.only_if(!code.load(helper, &[]), inst.ty, || {
            Some(Value::Inst(code.b().push(inst)))
        })
    });
    let chosen = |_: &Module, _: &Function, inst: &Inst| {
        ends(inst.op) || inst.op == Op::IsHelperInvocationEXT
    };
    rewrite_insts(module, exchange, chosen, |code, inst| {
        match inst.op {
            Op::IsHelperInvocationEXT => return Some(code.load(helper, &[]).part.value),
            Op::DemoteToHelperInvocation => code.store(helper, &[], code.number(Scalar::Bool, 1)),
            _ => _ = code.b().op(Op::TerminateInvocation, Type::VOID, &[]),
        }
        None
    });
    behaviour
}

/// Whether anything outside the invocation can tell that the instruction ran.
fn has_effect(module: &Module, func: &Function, inst: &Inst) -> bool {
    let is_shared = |value| {
        let class = module
            .types
            .as_pointer(module.type_of(func, value))
            .map(|(class, _)| class);
        class.is_some_and(|class| class != StorageClass::Function && class != StorageClass::Private)
    };
    match inst.op {
        Op::ImageWrite | Op::DebugPrintf => true,
        Op::Store | Op::CopyMemory => is_shared(inst.value(0)),
        Op::FunctionCall | Op::AtomicLoad | ops::PROBE => false,
        op => ops::row(op).effect == Effect::Writes && inst.values().any(is_shared),
    }
}
