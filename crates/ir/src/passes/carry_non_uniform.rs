//! Carries `nonuniformEXT` to the operands on which Vulkan looks for it.
//!
//! Before: [`Flags::NON_UNIFORM`] is on the values that the source marks.
//! After: it is on each descriptor index that derives from such a value, on the pointers, images and
//! samplers that derive from such an index, and nowhere else.
//!
//! The analysis ignores order and calling context. That can only decorate too much, which is harmless.

use glisten_base::SideTable;
use glisten_grammar::StorageClass;

use crate::analysis::uniformity::descriptor_indices;
use crate::ops::{ResultScope, Scope};
use crate::*;

pub fn carry_non_uniform(module: &mut Module) {
    let has_marks = |func: &Function| {
        func.insts
            .values()
            .any(|inst| inst.flags.has(Flags::NON_UNIFORM))
    };
    if !module.functions.values().any(has_marks) {
        return;
    }
    let order = module.live_functions();
    for &id in &order {
        module.with_function(id, mark_sources);
    }
    let mut flow = Flow {
        module,
        facts: SideTable::default(),
        results: SideTable::default(),
        globals: SideTable::default(),
        changed: true,
    };
    while std::mem::take(&mut flow.changed) {
        // Callees first carries results up; callers first carries arguments down.
        for &id in order.iter().chain(order.iter().rev()) {
            flow.region(id, module.functions[id].body());
        }
    }
    let facts = flow.facts;
    for id in order {
        module.with_function(id, |module, func| decorate(module, func, &facts[id]));
    }
}

/// `nonuniformEXT(sampler2D(textures[i], s))` speaks of `i`: marks the indices behind a marked handle.
fn mark_sources(module: &mut Module, func: &mut Function) {
    let is_marked = |id: &InstId| func.insts[*id].flags.has(Flags::NON_UNIFORM);
    let mut stack: Vec<InstId> = func.live_insts().filter(is_marked).collect();
    while let Some(id) = stack.pop() {
        let inst = &func.insts[id];
        if module.types.is_handle(inst.ty) {
            stack.extend(inst.values().filter_map(Value::as_inst));
            if descriptor_indices(module, func, inst).any(|index| index.as_const().is_none()) {
                func.insts[id].flags |= Flags::NON_UNIFORM;
            }
        }
    }
}

#[derive(Clone, Copy, Default)]
struct Fact {
    /// The value, or the resource that a handle names, differs between invocations.
    varies: bool,
    /// For a variable or a pointer parameter: a bit for each of its parts that may hold such a value.
    contents: u64,
}

struct Flow<'a> {
    module: &'a Module,
    facts: SideTable<FuncId, SideTable<InstId, Fact>>,
    results: SideTable<FuncId, bool>,
    globals: SideTable<GlobalId, u64>,
    changed: bool,
}

impl Flow<'_> {
    fn varies(&self, f: FuncId, value: Value) -> bool {
        value.as_inst().is_some_and(|id| {
            self.facts[f][id].varies
                || self.module.functions[f].insts[id]
                    .flags
                    .has(Flags::NON_UNIFORM)
        })
    }

    fn mark(&mut self, f: FuncId, id: InstId, varies: bool) {
        self.changed |= varies && !std::mem::replace(&mut self.facts[f][id].varies, true);
    }

    /// The variable behind a pointer, and the bits of the parts that the pointer covers.
    fn parts(&self, f: FuncId, mut pointer: Value) -> (Value, u64) {
        let func = &self.module.functions[f];
        let mut parts = u64::MAX;
        while let Some(chain) = pointer
            .as_inst()
            .map(|id| &func.insts[id])
            .filter(|inst| ops::is_chain(inst.op))
        {
            if let Some(first) = chain.values().nth(1) {
                parts = self
                    .module
                    .as_u32(first)
                    .map_or(u64::MAX, |index| 1 << (index % 64));
            }
            pointer = chain.value(0);
        }
        (pointer, parts)
    }

    fn holds(&self, f: FuncId, pointer: Value) -> bool {
        match self.parts(f, pointer) {
            (Value::Inst(id), parts) => self.facts[f][id].contents & parts != 0,
            (Value::Global(id), parts) => self.globals[id] & parts != 0,
            (Value::Const(_), _) => false,
        }
    }

    /// Notes that a varying value is stored. Only the invocation's own memory keeps the mark.
    fn fill(&mut self, f: FuncId, pointer: Value) {
        let class = self
            .module
            .types
            .as_pointer(self.module.type_of(&self.module.functions[f], pointer));
        if let Some((StorageClass::Function | StorageClass::Private | StorageClass::Output, _)) =
            class
        {
            let (root, parts) = self.parts(f, pointer);
            let contents = match root {
                Value::Inst(id) => &mut self.facts[f][id].contents,
                Value::Global(id) => &mut self.globals[id],
                Value::Const(_) => return,
            };
            self.changed |= parts & !*contents != 0;
            *contents |= parts;
        }
    }

    fn region(&mut self, f: FuncId, id: RegionId) {
        let func = &self.module.functions[f];
        let Some(region) = (!func.regions.is_empty()).then(|| &func.regions[id]) else {
            return;
        };
        for &param in &region.params {
            self.inst(f, param);
        }
        for &node in &region.nodes {
            match node {
                Node::Inst(inst) => self.inst(f, inst),
                Node::Construct(construct) => {
                    let construct = &func.constructs[construct];
                    let chosen = construct
                        .kind
                        .selector()
                        .is_some_and(|selector| self.varies(f, selector));
                    for &result in &construct.results {
                        self.mark(f, result, chosen);
                    }
                    for &arm in &construct.arms {
                        self.region(f, arm);
                    }
                }
            }
        }
        for (&param, &arg) in func
            .params_of(region.exit.target)
            .iter()
            .zip(&region.exit.args)
        {
            self.mark(f, param, self.varies(f, arg));
        }
        if region.exit.target == Target::Return
            && region.exit.args.iter().any(|&arg| self.varies(f, arg))
        {
            self.changed |= !std::mem::replace(&mut self.results[f], true);
        }
    }

    fn inst(&mut self, f: FuncId, id: InstId) {
        let module = self.module;
        let func = &self.module.functions[f];
        let inst = &func.insts[id];
        let any_operand = inst.values().any(|value| self.varies(f, value));
        let varies = match inst.op {
            Op::FunctionCall => inst
                .callee()
                .is_some_and(|callee| self.call(f, inst, callee)),
            Op::Load => {
                any_operand || self.holds(f, inst.value(0)) || self.is_picked(f, inst.value(0))
            }
            Op::Store if self.varies(f, inst.value(1)) => return self.fill(f, inst.value(0)),
            Op::AccessChain | Op::InBoundsAccessChain => {
                self.varies(f, inst.value(0))
                    || descriptor_indices(module, func, inst).any(|index| self.varies(f, index))
            }
            // Broadcasting an index is how a shader makes it uniform by hand.
            op if matches!(ops::row(op).scope, ResultScope::Always(scope) if scope >= Scope::Subgroup) => {
                false
            }
            _ => any_operand,
        };
        self.mark(f, id, varies || inst.flags.has(Flags::NON_UNIFORM));
    }

    /// Whether a varying index chose the element that a pointer leads to.
    fn is_picked(&self, f: FuncId, pointer: Value) -> bool {
        let chain = |value: Value| {
            Some(&self.module.functions[f].insts[value.as_inst()?])
                .filter(|inst| ops::is_chain(inst.op))
        };
        let chains = std::iter::successors(chain(pointer), |inst| chain(inst.value(0)));
        chains
            .flat_map(Inst::values)
            .any(|value| self.varies(f, value))
    }

    /// Passes facts to a callee and back, and says whether its result varies.
    fn call(&mut self, f: FuncId, inst: &Inst, callee: FuncId) -> bool {
        let target = &self.module.functions[callee];
        if target.regions.is_empty() {
            return inst.values().any(|value| self.varies(f, value));
        }
        for (arg, &param) in inst.values().zip(target.params()) {
            self.mark(callee, param, self.varies(f, arg));
            if self.holds(f, arg) {
                self.fill(callee, Value::Inst(param));
            }
            if self.facts[callee][param].contents != 0 {
                self.fill(f, arg);
            }
        }
        self.results[callee]
    }
}

fn decorate(module: &Module, func: &mut Function, facts: &SideTable<InstId, Fact>) {
    let mut wanted = func.insts.table(false);
    for (id, inst) in func.insts.iter().filter(|(id, _)| facts[*id].varies) {
        wanted[id] |= module.types.is_handle(inst.ty);
        // Some drivers look at the index instead.
        for index in descriptor_indices(module, func, inst).filter_map(Value::as_inst) {
            wanted[index] |= facts[index].varies;
        }
    }
    let mut sources = func.insts.table(None);
    for (id, inst) in func.insts.iter() {
        if inst.op == Op::CopyObject && inst.flags.has(Flags::NON_UNIFORM) {
            let source = inst.value(0);
            sources[id] = (!wanted[id] || source.as_inst().is_some_and(|source| wanted[source]))
                .then_some(source);
        }
    }
    for id in func.insts.ids() {
        func.insts[id].flags.set(Flags::NON_UNIFORM, wanted[id]);
    }
    func.replace_uses(&sources);
    for region in func.regions.values_mut() {
        region
            .nodes
            .retain(|node| !matches!(node, Node::Inst(id) if sources[*id].is_some()));
    }
}
