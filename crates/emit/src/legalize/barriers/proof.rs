//! Tells which values WGSL's uniformity analysis takes to vary.
//!
//! This is a little coarser than the specification, which is safe: a variable varies throughout its function if
//! it does anywhere. Each function is walked until nothing more varies, once for each set of varying arguments.

use glisten_base::{HashMap, SideTable};
use glisten_grammar::{BuiltIn, Decoration, StorageClass};
use glisten_ir::ops::Effect;
use glisten_ir::*;

use super::{Conditions, Control};
use crate::edit::built_in;
use glisten_ir::interface::has_throughout;

/// The conditions that a barrier depends on and that WGSL takes to vary, given that those before them do not.
pub fn unproven_conditions(module: &Module) -> Conditions {
    let entry = module.entry_points[0].function;
    let mut callees = module.live_functions();
    callees.retain(|&id| id != entry);
    let mut proof = Proof {
        module,
        control: Control::of(module),
        in_callees: module.globals_used_by(callees),
        known: HashMap::default(),
        unproven: Conditions::default(),
    };
    proof.call(entry, Arguments(0));
    proof.unproven
}

/// Which arguments vary. Those from the eighth on share a bit, which bounds the walks of one function.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Arguments(u8);

impl Arguments {
    fn bit(position: usize) -> u8 {
        1 << position.min(7)
    }
}

/// What varies after a call.
#[derive(Clone)]
struct Outcome {
    result: bool,
    /// For each parameter that is a pointer, what it points to.
    params: Vec<bool>,
}

struct Proof<'a> {
    module: &'a Module,
    control: Control,
    in_callees: SideTable<GlobalId, bool>,
    known: HashMap<(FuncId, Arguments), Outcome>,
    unproven: Conditions,
}

impl Proof<'_> {
    fn call(&mut self, function: FuncId, arguments: Arguments) -> Outcome {
        if let Some(outcome) = self.known.get(&(function, arguments)) {
            return outcome.clone();
        }
        let func = &self.module.functions[function];
        let mut walk = Walk {
            proof: self,
            function,
            func,
            varies: func.insts.table(false),
            turns_vary: func.constructs.table(false),
            result_varies: false,
            has_changed: true,
        };
        for (position, &param) in func.params().iter().enumerate() {
            walk.varies[param] = arguments.0 & Arguments::bit(position) != 0;
        }
        while std::mem::take(&mut walk.has_changed) {
            walk.region(func.body(), false);
        }
        let outcome = Outcome {
            result: walk.result_varies,
            params: func.params().iter().map(|&id| walk.varies[id]).collect(),
        };
        self.known.insert((function, arguments), outcome.clone());
        outcome
    }

    fn global_varies(&self, id: GlobalId) -> bool {
        match self.module.effective_class(id) {
            StorageClass::Uniform | StorageClass::UniformConstant | StorageClass::PushConstant => {
                false
            }
            StorageClass::StorageBuffer => !self.is_read_only(id),
            // Only the entry point has the input itself. For a callee it is copied to a private variable.
            StorageClass::Input if !self.in_callees[id] => !matches!(
                built_in(&self.module.globals[id].decorations),
                Some(
                    BuiltIn::WorkgroupId
                        | BuiltIn::NumWorkgroups
                        | BuiltIn::SubgroupSize
                        | BuiltIn::NumSubgroups
                )
            ),
            _ => true,
        }
    }

    /// Whether no view of a storage buffer can write it.
    fn is_read_only(&self, id: GlobalId) -> bool {
        let module = self.module;
        let place = module.globals[id].set_and_binding();
        let mut views = module.globals.ids().filter(|&other| {
            other == id || place.is_some() && module.globals[other].set_and_binding() == place
        });
        views.all(|view| has_throughout(module, view, Decoration::NonWritable))
    }
}

struct Walk<'p, 'a> {
    proof: &'p mut Proof<'a>,
    function: FuncId,
    func: &'a Function,
    /// For a pointer, whether a load through it does.
    varies: SideTable<InstId, bool>,
    /// The loops whose turns not all invocations take together.
    turns_vary: SideTable<ConstructId, bool>,
    result_varies: bool,
    has_changed: bool,
}

impl Walk<'_, '_> {
    fn varies(&self, value: Value) -> bool {
        match value {
            Value::Const(_) => false,
            Value::Global(id) => self.proof.global_varies(id),
            Value::Inst(id) => self.varies[id],
        }
    }

    fn mark(&mut self, id: InstId, varies: bool) {
        if varies && !self.varies[id] {
            self.varies[id] = true;
            self.has_changed = true;
        }
    }

    /// Marks the variable that a value points into, if it is a pointer to one of the function's own.
    fn mark_pointee(&mut self, value: Value, varies: bool) {
        let module = self.proof.module;
        let pointer = module.types.as_pointer(module.type_of(self.func, value));
        if let Some((StorageClass::Function, _)) = pointer
            && let Value::Inst(variable) = self.func.root_pointer(value)
        {
            self.mark(variable, varies);
        }
    }

    /// Given whether control flow has diverged at the start of a region, returns whether it has at the end.
    fn region(&mut self, id: RegionId, mut has_diverged: bool) -> bool {
        let func = self.func;
        let region = &func.regions[id];
        for &param in &region.params {
            let initial = func.insts[param].values().next();
            self.mark(param, initial.is_some_and(|value| self.varies(value)));
        }
        for &node in &region.nodes {
            match node {
                Node::Inst(inst) => self.instruction(inst, has_diverged),
                Node::Construct(inner) => has_diverged = self.construct(inner, has_diverged),
            }
        }
        let exit = &region.exit;
        for (&param, &value) in func.params_of(exit.target).iter().zip(&exit.args) {
            self.mark(param, has_diverged || self.varies(value));
        }
        if exit.target == Target::Return {
            self.result_varies |= has_diverged || exit.args.iter().any(|&value| self.varies(value));
        }
        has_diverged
    }

    fn construct(&mut self, id: ConstructId, has_diverged: bool) -> bool {
        let construct = &self.func.constructs[id];
        let key = (self.function, id);
        let selector = construct.kind.selector();
        let mut splits = selector.is_some_and(|value| self.varies(value));
        if splits && let Some(&barrier) = self.proof.control.conditions.get(&key) {
            self.proof.unproven.insert(key, barrier);
            splits = false;
        }
        let at_head = has_diverged || splits || self.turns_vary[id];
        let follows_on = !matches!(construct.kind, ConstructKind::If(_));
        let mut at_ends = false;
        for &arm in &construct.arms {
            at_ends |= self.region(arm, at_head || follows_on && at_ends);
        }
        if matches!(construct.kind, ConstructKind::Loop) && at_ends && !self.turns_vary[id] {
            self.turns_vary[id] = true;
            self.has_changed = true;
        }
        has_diverged || at_ends && self.proof.control.is_left_early(self.function, id)
    }

    fn instruction(&mut self, id: InstId, has_diverged: bool) {
        let inst = &self.func.insts[id];
        if let Some(callee) = inst.callee() {
            let mut arguments = Arguments(0);
            for (position, value) in inst.values().enumerate() {
                if self.varies(value) {
                    arguments.0 |= Arguments::bit(position);
                }
            }
            let outcome = self.proof.call(callee, arguments);
            self.mark(id, outcome.result);
            for (value, varies) in inst.values().zip(outcome.params) {
                self.mark_pointee(value, varies || has_diverged);
            }
            return;
        }
        let by_operands = inst.values().any(|value| self.varies(value));
        match inst.op {
            Op::Store => self.mark_pointee(inst.value(0), by_operands || has_diverged),
            Op::ArrayLength if matches!(inst.value(0), Value::Global(_)) => {}
            Op::Load | Op::SampledImage | Op::ImageFetch | Op::ImageSampleExplicitLod => {
                self.mark(id, by_operands);
            }
            op if ops::row(op).effect == Effect::Pure => self.mark(id, by_operands),
            _ => {
                self.mark(id, true);
                for value in inst.values() {
                    self.mark_pointee(value, true);
                }
            }
        }
    }
}
