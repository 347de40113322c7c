//! Finds the loops in which a subgroup may wait for another: spin locks, and waits for a flag.
//!
//! A workgroup runs on one thread, and its subgroups share registers, so such a loop would never end. Kernels
//! that have one run each subgroup by itself, which is slower, and so ordinary loops must not be taken for one.
//!
//! A loop *waits* if the decision to leave it depends on memory that it reads, and that another invocation may
//! write. An atomic, a `coherent` or `volatile` load, or a load in a loop with a memory barrier is taken at its
//! word. A plain load counts only if the decision depends on no counter, as that of `i < lengths[0]` does.
//!
//! Before: tidy IR. After: the continuing part of each such loop starts with `YIELD`.

use glisten_base::{HashSet, SideTable, Span};
use glisten_grammar::{Decoration, MemoryAccess, StorageClass};
use glisten_ir::*;

/// Says whether there are any.
pub fn mark_wait_loops(module: &mut Module) -> bool {
    let mut polls = module.functions.table(false);
    let mut found = false;
    for id in module.live_functions() {
        let func = &module.functions[id];
        let finder = Finder {
            module,
            func,
            polls: &polls,
            edges: Edges::of(func),
        };
        let constructs = func
            .live_regions()
            .into_iter()
            .flat_map(|region| func.constructs_in(region));
        let waiting: Vec<ConstructId> = constructs
            .filter(|&construct| finder.waits(construct))
            .collect();
        polls[id] = func
            .live_insts()
            .any(|inst| finder.source(inst) == Source::Polled);
        let func = &mut module.functions[id];
        for construct in waiting {
            let inst = func.insts.push(Inst::new(
                ops::YIELD,
                Type::VOID,
                Operands::new(),
                Span::NONE,
            ));
            let continuing = func.constructs[construct].arms[1];
            func.regions[continuing].nodes.insert(0, Node::Inst(inst));
            found = true;
        }
    }
    found
}

/// Where an instruction's value comes from.
#[derive(Clone, Copy, PartialEq)]
enum Source {
    /// Its operands, or memory that never changes.
    Operands,
    /// The invocation's own memory, which may hold anything that the loop has read.
    Own,
    /// A plain load from memory that invocations share.
    Shared,
    /// A read that expects other invocations to write.
    Polled,
}

/// The tree's edges, backwards.
struct Edges {
    /// The regions that exit to each target.
    exits: TargetTable<Vec<RegionId>>,
    /// The construct of each arm, and the region that holds it.
    parents: SideTable<RegionId, Option<(ConstructId, RegionId)>>,
    /// The target of each parameter, and its position.
    params: SideTable<InstId, Option<(Target, usize)>>,
}

impl Edges {
    fn of(func: &Function) -> Edges {
        let mut edges = Edges {
            exits: TargetTable::default(),
            parents: func.regions.table(None),
            params: SideTable::new(None),
        };
        for region in func.live_regions() {
            edges.exits[func.regions[region].exit.target].push(region);
            for id in func.constructs_in(region) {
                edges.add_params(func, Target::After(id));
                for &arm in &func.constructs[id].arms {
                    edges.parents[arm] = Some((id, region));
                    edges.add_params(func, Target::Enter(arm));
                }
            }
        }
        edges
    }

    fn add_params(&mut self, func: &Function, target: Target) {
        for (position, &param) in func.params_of(target).iter().enumerate() {
            self.params[param] = Some((target, position));
        }
    }
}

struct Finder<'a> {
    module: &'a Module,
    func: &'a Function,
    /// Whether each function that this one calls has a polling read.
    polls: &'a SideTable<FuncId, bool>,
    edges: Edges,
}

impl Finder<'_> {
    fn waits(&self, id: ConstructId) -> bool {
        let func = self.func;
        let Construct {
            kind: ConstructKind::Loop,
            arms,
            ..
        } = &func.constructs[id]
        else {
            return false;
        };
        // At a barrier the others run anyway.
        if func
            .insts_in(arms[0])
            .any(|inst| self.is_workgroup_barrier(inst))
        {
            return false;
        }
        let regions: Vec<RegionId> = arms
            .iter()
            .flat_map(|&arm| func.regions_within(arm))
            .collect();
        let insts = || regions.iter().flat_map(|&region| func.insts_in(region));
        let has_fence = insts().any(|inst| func.insts[inst].op == Op::MemoryBarrier);
        let is_polled = |inst: InstId| match self.source(inst) {
            Source::Polled => true,
            Source::Shared => has_fence,
            Source::Operands | Source::Own => false,
        };
        if !insts().any(|inst| matches!(self.source(inst), Source::Polled | Source::Shared)) {
            return false;
        }
        let body = Body::new(self, id, &regions);
        let decision = body.decision();
        let reads = |source| decision.iter().any(|&inst| self.source(inst) == source);
        decision.iter().copied().any(is_polled)
            || (reads(Source::Own) && insts().any(is_polled))
            || (reads(Source::Shared) && !reads(Source::Own) && !body.has_counter(&decision))
    }

    fn is_workgroup_barrier(&self, id: InstId) -> bool {
        let inst = &self.func.insts[id];
        inst.op == Op::ControlBarrier
            && self.module.as_u32(inst.value(0)) != Some(glisten_grammar::Scope::Subgroup.0)
    }

    fn source(&self, id: InstId) -> Source {
        let inst = &self.func.insts[id];
        match inst.op {
            Op::Load => self.source_of_load(inst),
            Op::ImageRead => {
                let image = self.func.defined_by(inst.value(0), Op::Load);
                if image.is_none_or(|load| self.is_coherent(load.value(0))) {
                    Source::Polled
                } else {
                    Source::Shared
                }
            }
            Op::FunctionCall if inst.callee().is_some_and(|callee| self.polls[callee]) => {
                Source::Polled
            }
            op if ops::row(op).effect == ops::Effect::Writes && ops::is_atomic(op) => {
                Source::Polled
            }
            _ => Source::Operands,
        }
    }

    fn source_of_load(&self, load: &Inst) -> Source {
        let pointer = load.value(0);
        let class = match self.func.root_pointer(pointer) {
            Value::Global(global) => Some(self.module.effective_class(global)),
            root => self
                .module
                .types
                .as_pointer(self.module.type_of(self.func, root))
                .map(|(class, _)| class),
        };
        let wants_news = MemoryAccess::Volatile.0 | MemoryAccess::MakePointerVisible.0;
        let is_marked = load
            .literals()
            .next()
            .is_some_and(|mask| mask & wants_news != 0);
        match class {
            Some(StorageClass::Function | StorageClass::Private) => Source::Own,
            Some(
                StorageClass::Workgroup
                | StorageClass::StorageBuffer
                | StorageClass::PhysicalStorageBuffer,
            ) => {
                if is_marked || self.is_coherent(pointer) {
                    Source::Polled
                } else {
                    Source::Shared
                }
            }
            _ => Source::Operands,
        }
    }

    /// Whether the variable behind a pointer, or a member of its block, is `coherent` or `volatile`.
    fn is_coherent(&self, pointer: Value) -> bool {
        let types = &self.module.types;
        let is_marked = |decorations: &Decorations| {
            decorations.has(Decoration::Coherent) || decorations.has(Decoration::Volatile)
        };
        let root = self.func.root_pointer(pointer);
        let block = types
            .as_pointer(self.module.type_of(self.func, root))
            .and_then(|(_, ty)| types.as_struct(types.without_arrays(ty)));
        matches!(root, Value::Global(global) if is_marked(&self.module.globals[global].decorations))
            || block.is_some_and(|block| {
                block
                    .members
                    .iter()
                    .any(|member| is_marked(&member.decorations))
            })
    }
}

/// What lies within one loop.
struct Body<'a> {
    func: &'a Function,
    edges: &'a Edges,
    id: ConstructId,
    regions: &'a [RegionId],
    /// Its instructions and parameters.
    values: HashSet<InstId>,
    targets: HashSet<Target>,
}

impl<'a> Body<'a> {
    fn new(finder: &'a Finder, id: ConstructId, regions: &'a [RegionId]) -> Body<'a> {
        let func = finder.func;
        let mut values = HashSet::default();
        let mut targets = HashSet::default();
        for &region in regions {
            values.extend(func.insts_in(region));
            targets.insert(Target::Enter(region));
            targets.extend(func.constructs_in(region).map(Target::After));
        }
        for &target in &targets {
            values.extend(func.params_of(target));
        }
        Body {
            func,
            edges: &finder.edges,
            id,
            regions,
            values,
            targets,
        }
    }

    /// The values that decide whether an iteration is the last.
    fn decision(&self) -> Vec<InstId> {
        let leaves = |region: &&RegionId| {
            !self
                .targets
                .contains(&self.func.regions[**region].exit.target)
        };
        let mut slice = Slice::default();
        // A `continue` decides that a later `break` is not taken.
        let continuing = Target::Enter(self.func.constructs[self.id].arms[1]);
        for &region in self
            .regions
            .iter()
            .filter(leaves)
            .chain(&self.edges.exits[continuing])
        {
            self.add_conditions(region, &mut slice);
        }
        self.complete(slice, true)
    }

    /// Whether a value that the loop carries into `decision` is computed from such a value.
    fn has_counter(&self, decision: &[InstId]) -> bool {
        let func = self.func;
        let head = Target::Enter(func.constructs[self.id].arms[0]);
        let mut slice = Slice::default();
        let carried = decision
            .iter()
            .filter(|&&inst| self.edges.params[inst].is_some_and(|(target, _)| target == head));
        slice.work.extend(carried.copied().map(Value::Inst));
        let is_param = |value: Value| {
            value.as_inst().is_some_and(|inst| {
                self.values.contains(&inst) && self.edges.params[inst].is_some()
            })
        };
        self.complete(slice, false).into_iter().any(|id| {
            let inst = &func.insts[id];
            inst.ty != Type::BOOL
                && !matches!(inst.op, ops::PARAM | Op::Select)
                && inst.values().any(is_param)
        })
    }

    /// Adds the selectors that lead to a region.
    fn add_conditions(&self, mut region: RegionId, slice: &mut Slice) {
        while slice.regions.insert(region)
            && let Some((construct, outer)) = self.edges.parents[region]
            && construct != self.id
        {
            slice
                .work
                .extend(self.func.constructs[construct].kind.selector());
            region = outer;
        }
    }

    /// All values of the loop that those of `slice` depend on.
    fn complete(&self, mut slice: Slice, follows_control: bool) -> Vec<InstId> {
        let mut found = Vec::new();
        let mut seen = HashSet::default();
        while let Some(value) = slice.work.pop() {
            let Some(id) = value
                .as_inst()
                .filter(|id| self.values.contains(id) && seen.insert(*id))
            else {
                continue;
            };
            found.push(id);
            slice.work.extend(self.func.insts[id].values());
            let Some((target, position)) = self.edges.params[id] else {
                continue;
            };
            for &region in &self.edges.exits[target] {
                slice
                    .work
                    .push(self.func.regions[region].exit.args[position]);
                if follows_control {
                    self.add_conditions(region, &mut slice);
                }
            }
        }
        found
    }
}

#[derive(Default)]
struct Slice {
    work: Vec<Value>,
    /// The regions whose conditions have been added.
    regions: HashSet<RegionId>,
}
