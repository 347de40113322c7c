//! Replaces local variables by SSA values.
//!
//! Before: valid IR. After: no local is left that is only loaded and stored, whole or at constant
//! indices, but for those that would make the function grow faster than its source. Parameters may be dead or
//! trivial; `simplify` and `remove_dead_code` clear those.

mod carried;

use glisten_base::SideTable;

use crate::*;

/// A larger variable stays in memory: each store to a part would copy the whole value.
const MAX_LEAVES: u32 = 256;

pub fn promote(module: &mut Module, func: &mut Function) {
    if func.locals.is_empty() {
        return;
    }
    let mut places = promotable_places(module, func);
    if func.locals.iter().all(|&local| places[local].is_none()) {
        return;
    }
    let carried::Carried { written, in_memory } = carried::carried(module, func, &places);
    forget(func, &mut places, &in_memory);
    let (promoted, kept): (Vec<InstId>, _) = func
        .locals
        .iter()
        .partition(|&&local| places[local].is_some());
    func.locals = kept;
    if promoted.is_empty() {
        return;
    }
    let mut current = SideTable::new(None);
    for local in promoted {
        let (_, ty) = module
            .types
            .as_pointer(func.insts[local].ty)
            .expect("a variable is a pointer");
        current[local] = Some(module.undef(ty).into());
    }

    let replacements = func.insts.table(None);
    let mut walk = Walk {
        module,
        func,
        places,
        written,
        current,
        replacements,
        joins: TargetTable::default(),
    };
    walk.region(walk.func.body());
    walk.func.replace_uses(&walk.replacements);
}

/// A variable, and the constant indices into it.
type Place = (InstId, SmallVec<[u32; 2]>);

/// The place of each pointer into a variable that can be promoted.
fn promotable_places(module: &Module, func: &Function) -> SideTable<InstId, Option<Place>> {
    let mut places: SideTable<InstId, Option<Place>> = func.insts.table(None);
    let mut escapes = func.insts.table(false);
    let pointee = |inst: InstId| {
        module
            .types
            .as_pointer(func.insts[inst].ty)
            .map_or(Type::VOID, |(_, ty)| ty)
    };
    for &local in &func.locals {
        let is_large = module.leaf_count(pointee(local)) > MAX_LEAVES
            && !module.types.is_handle(pointee(local));
        places[local] = (!is_large).then(|| (local, SmallVec::new()));
    }
    for region in func.live_regions() {
        for id in func.insts_in(region) {
            let inst = &func.insts[id];
            for (position, value) in inst.values().enumerate() {
                let Some((base, &(local, ref path))) = value
                    .as_inst()
                    .and_then(|base| Some((base, places[base].as_ref()?)))
                else {
                    continue;
                };
                match (inst.op, position) {
                    (Op::Load | Op::Store, 0) => {}
                    (Op::AccessChain | Op::InBoundsAccessChain, 0) => {
                        let mut ty = pointee(base);
                        let indices = inst.values().skip(1).map(|index| {
                            let index = module
                                .as_u32(index)
                                .filter(|&index| Some(index) < module.part_count(ty))?;
                            ty = module.types.part(ty, index)?;
                            Some(index)
                        });
                        places[id] = path
                            .iter()
                            .copied()
                            .map(Some)
                            .chain(indices)
                            .collect::<Option<_>>()
                            .map(|path| (local, path));
                        escapes[local] |= places[id].is_none();
                    }
                    _ => escapes[local] = true,
                }
            }
        }
        let Region { params, exit, .. } = &func.regions[region];
        for value in params
            .iter()
            .flat_map(|&param| func.insts[param].values())
            .chain(exit.args.iter().copied())
        {
            if let Some((local, _)) = value.as_inst().and_then(|inst| places[inst].as_ref()) {
                escapes[*local] = true;
            }
        }
    }
    forget(func, &mut places, &escapes);
    places
}

/// Removes the places of the variables that stay in memory.
fn forget(
    func: &Function,
    places: &mut SideTable<InstId, Option<Place>>,
    stays: &SideTable<InstId, bool>,
) {
    if func.locals.iter().any(|&local| stays[local]) {
        for id in func.insts.ids() {
            places[id].take_if(|(local, _)| stays[*local]);
        }
    }
}

/// The exits to one target so far, each with the values then held by the variables of its construct.
#[derive(Clone, Default)]
struct Join {
    construct: Option<ConstructId>,
    arrivals: Vec<(RegionId, Vec<Value>)>,
}

struct Walk<'a> {
    module: &'a mut Module,
    func: &'a mut Function,
    places: SideTable<InstId, Option<Place>>,
    written: SideTable<ConstructId, Vec<InstId>>,
    current: SideTable<InstId, Option<Value>>,
    replacements: SideTable<InstId, Option<Value>>,
    joins: TargetTable<Join>,
}

impl Walk<'_> {
    fn snapshot(&self, construct: ConstructId) -> Vec<Value> {
        self.written[construct]
            .iter()
            .filter_map(|&local| self.current[local])
            .collect()
    }

    fn region(&mut self, id: RegionId) {
        let mut nodes = std::mem::take(&mut self.func.regions[id].nodes);
        nodes.retain(|&node| match node {
            Node::Inst(inst) => self.inst(inst),
            Node::Construct(construct) => {
                self.construct(construct);
                true
            }
        });
        self.func.regions[id].nodes = nodes;
        let target = self.func.regions[id].exit.target;
        if let Some(construct) = self.joins[target].construct {
            let values = self.snapshot(construct);
            self.joins[target].arrivals.push((id, values));
        }
    }

    /// Rewrites an access, and says whether the instruction stays.
    fn inst(&mut self, id: InstId) -> bool {
        let inst = &self.func.insts[id];
        let place = inst
            .values()
            .next()
            .and_then(|pointer| self.places[pointer.as_inst()?].as_ref());
        let Some((local, path)) = place else {
            return true;
        };
        let whole = self.current[*local].expect("the variable is promoted");
        let indices = path.iter().map(|&index| Operand::Literal(index));
        let (op, ty, args) = match (inst.op, path.is_empty()) {
            (Op::Load, true) => {
                self.replacements[id] = Some(whole);
                return false;
            }
            (Op::Store, true) => {
                let stored = inst.value(1);
                let name = self.func.insts[*local].name;
                let stored = stored
                    .as_inst()
                    .and_then(|load| self.replacements[load])
                    .unwrap_or(stored);
                self.current[*local] = Some(stored);
                if let Some(inst) = stored.as_inst() {
                    self.func.insts[inst].name = self.func.insts[inst].name.or(name)
                }
                return false;
            }
            (Op::Load, false) => (
                Op::CompositeExtract,
                inst.ty,
                [whole.into()].into_iter().chain(indices).collect(),
            ),
            (Op::Store, false) => {
                self.current[*local] = Some(Value::Inst(id));
                let args = [inst.args[1], whole.into()]
                    .into_iter()
                    .chain(indices)
                    .collect();
                (
                    Op::CompositeInsert,
                    self.module.type_of(self.func, whole),
                    args,
                )
            }
            _ => return false,
        };
        self.func.insts[id] = Inst::new(op, ty, args, inst.span);
        true
    }

    fn construct(&mut self, id: ConstructId) {
        let Construct { kind, arms, .. } = &self.func.constructs[id];
        let is_loop = matches!(kind, ConstructKind::Loop);
        let arms = arms.clone();
        for target in arms
            .iter()
            .map(|&arm| Target::Enter(arm))
            .chain([Target::After(id)])
        {
            self.joins[target].construct = Some(id);
        }
        let before = self.snapshot(id);
        if is_loop {
            for (index, &initial) in before.iter().enumerate() {
                self.add_param(id, index, Target::Enter(arms[0]), Some(initial));
            }
            let carried = self.snapshot(id);
            self.region(arms[0]);
            self.join(id, Target::Enter(arms[1]), &carried, false);
            self.region(arms[1]);
            for (region, values) in std::mem::take(&mut self.joins[Target::Enter(arms[0])].arrivals)
            {
                self.func.regions[region].exit.args.extend(values);
            }
        } else {
            for arm in arms {
                self.join(id, Target::Enter(arm), &before, true);
                self.region(arm);
            }
        }
        self.join(id, Target::After(id), &before, false);
    }

    /// Gives `target` a parameter for each variable that some exit brings a new value of.
    fn join(&mut self, construct: ConstructId, target: Target, before: &[Value], from_head: bool) {
        let arrivals = std::mem::take(&mut self.joins[target].arrivals);
        for (index, &old) in before.iter().enumerate() {
            if arrivals.iter().all(|(_, values)| values[index] == old) {
                self.current[self.written[construct][index]] = Some(old);
            } else {
                self.add_param(construct, index, target, from_head.then_some(old));
                for (region, values) in &arrivals {
                    self.func.regions[*region].exit.args.push(values[index])
                }
            }
        }
    }

    fn add_param(
        &mut self,
        construct: ConstructId,
        index: usize,
        target: Target,
        initial: Option<Value>,
    ) {
        let local = self.written[construct][index];
        let (_, ty) = self
            .module
            .types
            .as_pointer(self.func.insts[local].ty)
            .expect("a variable is a pointer");
        let param = self.func.add_param(target, ty, initial);
        self.func.insts[param].name = self.func.insts[local].name;
        self.current[local] = Some(Value::Inst(param));
    }
}
