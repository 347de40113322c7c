//! Turns an `if` that only chooses a value into `?:`, `&&` or `||`.
//!
//! The arms' instructions move before the result and are marked as guarded, so that they are printed inside
//! it. Where the language evaluates both arms, they must be harmless to evaluate.

use glisten_ir::*;
use glisten_targets::languages::{Facts, Language, spellings};

use crate::edit::template;
use crate::effects::{Effects, Memory};
use crate::shader::Shader;
use crate::support::Legal;

/// Longer arms read better as statements.
const MAX_INSTRUCTIONS: usize = 32;

pub fn fold_conditionals(shader: &mut Shader) -> Legal {
    let language = shader.language();
    let effects = Effects::of(&shader.module);
    for id in shader.module.live_functions() {
        shader.module.with_function(id, |module, func| {
            for region in func.live_regions().into_iter().rev() {
                let mut nodes = Vec::new();
                for node in std::mem::take(&mut func.regions[region].nodes) {
                    match fold(module, func, language, &effects, node) {
                        Some((arms, result)) => {
                            shader.guarded.extend(arms.iter().map(|&inst| (id, inst)));
                            nodes.extend(arms.into_iter().chain([result]).map(Node::Inst));
                        }
                        None => nodes.push(node),
                    }
                }
                func.regions[region].nodes = nodes;
            }
        });
    }
    Ok(())
}

/// The instructions of the arms, and the one that the result becomes.
fn fold(
    module: &mut Module,
    func: &mut Function,
    language: Language,
    effects: &Effects,
    node: Node,
) -> Option<(Vec<InstId>, InstId)> {
    let Node::Construct(id) = node else {
        return None;
    };
    let Construct {
        kind: ConstructKind::If(condition),
        arms,
        results,
        ..
    } = &func.constructs[id]
    else {
        return None;
    };
    let (&[result], mut insts) = (&results[..], Vec::new()) else {
        return None;
    };
    let shape = func.insts[result]
        .ty
        .shape()
        .filter(|shape| !shape.is_matrix())?;
    for &arm in arms {
        insts.extend(func.insts_in(arm));
        if func.regions[arm].exit.target != Target::After(id)
            || func.constructs_in(arm).next().is_some()
        {
            return None;
        }
    }
    let [yes, no] = [0, 1].map(|at| func.regions[arms[at]].exit.args[0]);
    let condition = *condition;
    let is = |value: Value, truth: bool| {
        value == condition
            || module.as_number(value) == Some(Number::int(Scalar::Bool, truth.into()))
    };
    let negated = func
        .defined_by(condition, Op::LogicalNot)
        .map(|not| not.value(0));
    let (op, values) = match shape.ty() {
        Type::BOOL if is(no, false) => (Op::LogicalAnd, vec![condition, yes]),
        Type::BOOL if is(yes, true) => (Op::LogicalOr, vec![condition, no]),
        Type::BOOL if negated == Some(no) => (Op::LogicalOr, vec![no, yes]),
        _ => (Op::Select, vec![condition, yes, no]),
    };
    let is_lazy = language.pick([true, false, true, op != Op::Select]);
    let can_move = |&id: &InstId| {
        let inst = &func.insts[id];
        let access = effects.access(module, func, id);
        let is_statement = template(module, inst).is_some_and(|text| text.ends_with([';', '}']));
        let is_harmless = inst.op == Op::Load || ops::row(inst.op).effect == ops::Effect::Pure;
        let is_simple = inst.ty.shape().is_some()
            || module.types.is_handle(inst.ty)
            || inst.op != Op::CompositeConstruct;
        let is_reread = access.reads.contains(&Memory::Shared)
            && insts
                .iter()
                .flat_map(|&other| func.insts[other].values())
                .filter(|&v| v == Value::Inst(id))
                .count()
                > 1;
        inst.name.is_none()
            && !inst.flags.has(Flags::NO_CONTRACTION)
            && access.writes.is_empty()
            && !is_statement
            && is_simple
            && !is_reread
            && (is_lazy || is_harmless)
    };
    if insts.len() > MAX_INSTRUCTIONS || !insts.iter().all(can_move) {
        return None;
    }
    let facts = Facts::of(language) | Facts::of_types(Type::BOOL.shape(), Some(shape));
    let text = Operand::Text(module.names.intern(&spellings(op, facts).next()?.template));
    (func.insts[result].op, func.insts[result].args) = (
        op,
        values
            .into_iter()
            .map(Operand::Value)
            .chain([text])
            .collect(),
    );
    Some((insts, result))
}
