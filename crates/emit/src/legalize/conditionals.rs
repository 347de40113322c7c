//! Turns an `if` that only chooses a value into `?:`, `&&` or `||`.
//!
//! The arms' instructions move before the result and are marked as guarded, so that they are printed inside
//! it. Where the language evaluates both arms, they must be harmless to evaluate.

use glisten_ir::*;
use glisten_targets::languages::{Facts, Language, spellings};

use crate::effects::{Effects, Memory, is_load};
use crate::native::{Natives, Role};
use crate::shader::Shader;
use crate::support::Legal;

/// Longer arms read better as statements.
const MAX_INSTRUCTIONS: usize = 32;

pub fn fold_conditionals(shader: &mut Shader) -> Legal {
    let mut folder = Conditionals {
        language: shader.language(),
        effects: Effects::of(&shader.module, &shader.natives),
        natives: &mut shader.natives,
    };
    for id in shader.module.live_functions() {
        shader.module.with_function(id, |module, func| {
            for region in func.live_regions().into_iter().rev() {
                let mut nodes = Vec::new();
                for node in std::mem::take(&mut func.regions[region].nodes) {
                    match folder.fold(module, func, node) {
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

struct Conditionals<'a> {
    language: Language,
    effects: Effects,
    natives: &'a mut Natives,
}

impl Conditionals<'_> {
    /// The instructions of the arms, and the one that the result becomes.
    fn fold(
        &mut self,
        module: &Module,
        func: &mut Function,
        node: Node,
    ) -> Option<(Vec<InstId>, InstId)> {
        let Node::Construct(id) = node else {
            return None;
        };
        let construct = &func.constructs[id];
        let ConstructKind::If(condition) = construct.kind else {
            return None;
        };
        let [result] = construct.results[..] else {
            return None;
        };
        let shape = func.insts[result].ty.shape()?;
        let mut insts = Vec::new();
        for &arm in &construct.arms {
            let is_straight = func.regions[arm].exit.target == Target::After(id)
                && func.constructs_in(arm).next().is_none();
            if !is_straight {
                return None;
            }
            insts.extend(func.insts_in(arm));
        }
        if shape.is_matrix() || insts.len() > MAX_INSTRUCTIONS {
            return None;
        }

        let [yes, no] = [0, 1].map(|at| func.regions[construct.arms[at]].exit.args[0]);
        let is = |value: Value, truth: bool| {
            value == condition
                || module.as_number(value) == Some(Number::int(Scalar::Bool, truth.into()))
        };
        let negation = self.natives.defining(func, condition, Role::Negation);
        let negated = negation.map(|not| not.value(0));
        let (op, values) = match shape.ty() {
            Type::BOOL if is(no, false) => (Op::LogicalAnd, vec![condition, yes]),
            Type::BOOL if is(yes, true) => (Op::LogicalOr, vec![condition, no]),
            Type::BOOL if negated == Some(no) => (Op::LogicalOr, vec![no, yes]),
            _ => (Op::Select, vec![condition, yes, no]),
        };
        let is_lazy = self.language.pick([true, false, true, op != Op::Select]);
        let can_move = |&id: &InstId| {
            let inst = &func.insts[id];
            let is_harmless =
                is_load(self.natives, inst) || ops::row(inst.op).effect == ops::Effect::Pure;
            (is_lazy || is_harmless) && self.is_expression(module, func, &insts, id)
        };
        if !insts.iter().all(can_move) {
            return None;
        }

        let facts = Facts::of(self.language) | Facts::of_types(Type::BOOL.shape(), Some(shape));
        let template = spellings(op, facts).next()?.template;
        let inst = &mut func.insts[result];
        (inst.op, inst.args) = self
            .natives
            .instruction(Role::Conditional, &template, &values);
        Some((insts, result))
    }

    /// Whether one of the instructions of the arms can be printed at each of its uses.
    fn is_expression(&self, module: &Module, func: &Function, arms: &[InstId], id: InstId) -> bool {
        let inst = &func.insts[id];
        let access = self.effects.access(module, self.natives, func, id);
        let makes_aggregate = inst.op == Op::CompositeConstruct
            && inst.ty.shape().is_none()
            && !module.types.is_handle(inst.ty);
        let operands = arms.iter().flat_map(|&other| func.insts[other].values());
        let use_count = operands.filter(|&value| value == Value::Inst(id)).count();
        let is_reread = access.reads.contains(&Memory::Shared) && use_count > 1;
        inst.name.is_none()
            && !inst.flags.has(Flags::NO_CONTRACTION)
            && access.writes.is_empty()
            && !self.natives.is_statement(inst)
            && !makes_aggregate
            && !is_reread
    }
}
