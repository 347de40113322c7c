//! Keeps the case of each target switch that a profile selects.
//!
//! Before: valid IR, with the table of [`Capabilities`] if it has target switches or remarks.
//! After: it has none of the three. The header lists what the code that is left demands by name, and the
//! functions that only other cases call have no body.

use glisten_base::{Diagnostic, Id, Note, SideTable, Span};
use glisten_caps::{Choice, Requirement};

use super::remove_unreachable_code;
use crate::*;

/// Gives the errors that the front end left in the selected code.
pub fn select(module: &mut Module, selection: &Selection) -> Vec<Diagnostic> {
    let Some(capabilities) = module.capabilities.take() else {
        return Vec::new();
    };
    let mut selector = Selector {
        capabilities: &capabilities,
        selection,
        errors: Vec::new(),
    };
    let mut pending: Vec<FuncId> = module.roots().collect();
    for root in &capabilities.roots {
        pending.push(selector.root(module, root));
    }
    let mut is_reached = module.functions.table(false);
    while let Some(id) = pending.pop() {
        if std::mem::replace(&mut is_reached[id], true) || module.functions[id].regions.is_empty() {
            continue;
        }
        module.with_function(id, |module, func| selector.function(module, func, id));
        module.functions[id].for_each_callee(|callee, _| pending.push(callee));
    }
    for id in module.functions.ids() {
        if !is_reached[id] {
            module.functions[id] = Function::default();
        }
    }
    selector.errors
}

struct Selector<'a> {
    capabilities: &'a Capabilities,
    selection: &'a Selection,
    errors: Vec<Diagnostic>,
}

impl Selector<'_> {
    /// Gives the function that stands for a root, and records its promise or the lack of one.
    fn root(&self, module: &mut Module, root: &Root) -> FuncId {
        let outcome = root.choice.map_or(Choice::Default, |id| self.selection[id]);
        let definition = match outcome {
            Choice::Label(index) => &root.definitions[index],
            _ => root.definitions.last().expect("there is a general one"),
        };
        let function = match (outcome, definition.function) {
            (Choice::Label(_) | Choice::Default, Some(function)) => function,
            _ => module.functions.push(Function {
                name: Some(root.name),
                span: root.span,
                ..Function::default()
            }),
        };
        if let Some(choice) = root.choice {
            let demand = self.demand(choice, function, root.span);
            module.header.demands.extend(demand);
        }
        let promise = definition.promise.as_ref();
        module.header.demands.push(Demand {
            function,
            span: promise.map_or(root.span, |promise| promise.span),
            subject: format!("`{}`", &module.names[root.name]),
            kind: DemandKind::Root(root.span, promise.map(|it| it.requirement.clone())),
            notes: Vec::new(),
        });
        function
    }

    fn function(&mut self, module: &mut Module, func: &mut Function, id: FuncId) {
        if func.insts.values().any(|inst| inst.op == ops::CHOSEN) {
            let mut replaced = func.insts.table(None);
            // Inner regions come first, so that a case is final when it is moved.
            for region in func.live_regions().into_iter().rev() {
                self.resolve_switches(module, func, region, &mut replaced);
            }
            func.replace_uses(&replaced);
            remove_unreachable_code(func);
        }
        for region in func.live_regions() {
            let mut nodes = std::mem::take(&mut func.regions[region].nodes);
            nodes.retain(|&node| match node {
                Node::Inst(inst) => !self.takes(module, &func.insts[inst], id),
                Node::Construct(_) => true,
            });
            func.regions[region].nodes = nodes;
        }
        forget_unplaced(func);
    }

    /// Puts the selected case in the place of each target switch of a region.
    fn resolve_switches(
        &self,
        module: &mut Module,
        func: &mut Function,
        region: RegionId,
        replaced: &mut SideTable<InstId, Option<Value>>,
    ) {
        let mut nodes = Vec::new();
        for node in std::mem::take(&mut func.regions[region].nodes) {
            let Some((id, choice)) = as_target_switch(func, node) else {
                nodes.push(node);
                continue;
            };
            let results = func.constructs[id].results.clone();
            let label = match self.selection[choice] {
                Choice::Label(index) => index as u64,
                Choice::Default | Choice::Nothing => u64::MAX,
                Choice::Tie(..) => {
                    for result in results {
                        replaced[result] = Some(module.zero(func.insts[result].ty).into());
                    }
                    continue;
                }
            };
            let construct = &func.constructs[id];
            let arm = construct.arms[construct.kind.chosen_arm(label)];
            for param in std::mem::take(&mut func.regions[arm].params) {
                replaced[param] = Some(func.insts[param].value(0));
            }
            let after = Target::After(id);
            let inner = func.regions_within(arm).into_iter().skip(1);
            if inner
                .map(|it| func.regions[it].exit.target)
                .any(|it| it == after)
            {
                func.constructs[id].kind = ConstructKind::Block;
                func.constructs[id].arms = smallvec![arm];
                nodes.push(node);
                continue;
            }
            let case = std::mem::take(&mut func.regions[arm]);
            nodes.extend(case.nodes);
            if case.exit.target != after {
                func.regions[region].exit = case.exit;
                break;
            }
            for (result, value) in results.into_iter().zip(case.exit.args) {
                if let Value::Inst(inst) = value {
                    let Inst { flags, name, .. } = func.insts[result];
                    func.insts[inst].flags |= flags;
                    func.insts[inst].name = func.insts[inst].name.or(name);
                }
                replaced[result] = Some(value);
            }
        }
        func.regions[region].nodes = nodes;
    }

    /// Acts on an instruction that is there for selection. Returns whether it is one.
    fn takes(&mut self, module: &mut Module, inst: &Inst, function: FuncId) -> bool {
        match inst.op {
            ops::CHOSEN => {
                let choice = ChoiceId::new(inst.literal(0) as usize);
                let demand = self.demand(choice, function, inst.span);
                module.header.demands.extend(demand);
            }
            ops::REMARK => {
                let remark = &self.capabilities.remarks[inst.literal(0) as usize];
                let error = module.header.heed(remark.clone(), function, inst.span);
                self.errors.extend(error);
            }
            _ => return false,
        }
        true
    }

    /// What the outcome of a choice demands of `function` at `span`.
    fn demand(&self, id: ChoiceId, function: FuncId, span: Span) -> Option<Demand> {
        let Alternatives {
            subject, labels, ..
        } = &self.capabilities.choices[id];
        let requirement = |index: usize| labels[index].requirement.clone();
        let note = |index: usize, message: &str| Note {
            span: labels[index].span,
            message: message.into(),
        };
        let (kind, notes) = match self.selection[id] {
            Choice::Default => return None,
            Choice::Label(index) => (
                DemandKind::Requirement(requirement(index)),
                vec![note(index, "this is the nearest choice")],
            ),
            Choice::Tie(a, b) => (
                DemandKind::Tie([a, b].map(requirement)),
                vec![note(a, "one of the two"), note(b, "one of the two")],
            ),
            Choice::Nothing => {
                let any = Requirement::any((0..labels.len()).map(requirement));
                (DemandKind::Requirement(any), Vec::new())
            }
        };
        Some(Demand {
            function,
            span,
            subject: subject.clone(),
            kind,
            notes,
        })
    }
}

fn as_target_switch(func: &Function, node: Node) -> Option<(ConstructId, ChoiceId)> {
    let Node::Construct(id) = node else {
        return None;
    };
    let selector = func.defined_by(func.constructs[id].kind.selector()?, ops::CHOSEN)?;
    Some((id, ChoiceId::new(selector.literal(0) as usize)))
}

/// Some passes look through a function's arenas rather than its tree, and a variable asks for its type's
/// capabilities. So nothing may be left of the cases that were not selected.
fn forget_unplaced(func: &mut Function) {
    let mut is_placed = func.insts.table(false);
    for id in func.live_insts() {
        is_placed[id] = true;
    }
    let mut lost_a_use = func.insts.table(false);
    for id in func.insts.ids() {
        let inst = &mut func.insts[id];
        if !is_placed[id] && inst.op != ops::PARAM && inst.op != Op::Variable {
            for used in inst.values().filter_map(Value::as_inst) {
                lost_a_use[used] = true;
            }
            *inst = Inst::new(Op::Nop, Type::VOID, Operands::new(), inst.span);
        }
    }
    let mut is_used = func.insts.table(false);
    func.for_each_use(|value| {
        if let Value::Inst(id) = value {
            is_used[id] = true;
        }
    });
    func.locals.retain(|&id| is_used[id] || !lost_a_use[id]);
}
