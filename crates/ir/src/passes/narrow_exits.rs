//! Rewrites the exits that SPIR-V cannot express as shorter ones and flags.
//!
//! Before: valid IR; an exit may name any enclosing construct.
//! After: an exit ends the construct or case that it is directly in, breaks the innermost loop, switch
//! or block, breaks or continues the innermost loop, or returns.

use glisten_base::{HashMap, SideTable, Span};
use glisten_grammar::StorageClass;

use super::{promote, remove_dead_code};
use crate::*;

/// Whose exits may stay.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Exits {
    SpirV,
    /// C cannot break a loop from within a switch, and a block is a loop there. The flags stay variables.
    C,
    /// As for C, but a switch cannot continue its loop either.
    Innermost,
}

pub fn narrow_exits(module: &mut Module, func: &mut Function) {
    narrow_exits_to(module, func, Exits::SpirV);
}

pub fn narrow_exits_to(module: &mut Module, func: &mut Function, exits: Exits) {
    let mut narrower = Narrower {
        module,
        exits,
        parents: SideTable::new(None),
        homes: SideTable::new(None),
        func,
        relays: HashMap::default(),
    };
    let mut work = narrower.func.live_regions();
    for &region in &work {
        narrower.adopt(region);
    }
    let mut wrappers = HashMap::default();
    // Wrapping an arm moves its exit one level deeper, where it may need wrapping in turn.
    while let Some(region) = work.pop() {
        let known = wrappers.len();
        let wrapper = narrower.make_breakable(region, &mut wrappers);
        if let Some(block) = wrapper
            && wrappers.len() > known
        {
            work.push(narrower.func.constructs[block].arms[0]);
        }
    }
    work = narrower.func.live_regions();
    while let Some(region) = work.pop() {
        work.extend(narrower.relay(region));
    }
    if exits == Exits::SpirV && !narrower.relays.is_empty() {
        promote(module, func);
        remove_dead_code(func);
    }
}

struct Narrower<'a> {
    module: &'a mut Module,
    func: &'a mut Function,
    exits: Exits,
    /// The construct that each region is an arm of, and the region that each construct is in.
    parents: SideTable<RegionId, Option<ConstructId>>,
    homes: SideTable<ConstructId, Option<RegionId>>,
    /// For a construct that is left on the way to a target: the flag, then a variable for each argument.
    relays: HashMap<(ConstructId, Target), Vec<Value>>,
}

impl Narrower<'_> {
    fn adopt(&mut self, region: RegionId) {
        for id in self.func.constructs_in(region) {
            self.homes[id] = Some(region);
            for &arm in &self.func.constructs[id].arms {
                self.parents[arm] = Some(id);
            }
        }
    }

    fn enclosing(&self, region: RegionId) -> impl Iterator<Item = ConstructId> + '_ {
        std::iter::successors(self.parents[region], |&id| self.parents[self.homes[id]?])
    }

    fn add_construct(&mut self, kind: ConstructKind, arms: Vec<Region>) -> ConstructId {
        let arms = arms
            .into_iter()
            .map(|arm| self.func.regions.push(arm))
            .collect();
        self.func.constructs.push(Construct {
            kind,
            arms,
            results: Vec::new(),
            control: SmallVec::new(),
            span: Span::NONE,
        })
    }

    /// The end of an `if` and the next case can be reached only from the end of an arm. For a deeper
    /// exit, the arm's nodes move into a block, which can be left from anywhere.
    fn make_breakable(
        &mut self,
        region: RegionId,
        wrappers: &mut HashMap<RegionId, ConstructId>,
    ) -> Option<ConstructId> {
        let target = self.func.regions[region].exit.target;
        let owner = match target {
            Target::After(id) => {
                Some(id).filter(|&id| matches!(self.func.constructs[id].kind, ConstructKind::If(_)))
            }
            Target::Enter(arm) => self.parents[arm]
                .filter(|&id| matches!(self.func.constructs[id].kind, ConstructKind::Switch(..))),
            _ => None,
        };
        let owner = owner.filter(|&owner| self.parents[region] != Some(owner))?;
        let mut homes = self.enclosing(region).filter_map(|id| self.homes[id]);
        let arm = homes
            .find(|&home| self.parents[home] == Some(owner))
            .expect("an exit names an enclosing construct");
        drop(homes);
        let block = *wrappers.entry(arm).or_insert_with(|| {
            let Region { nodes, exit, .. } = &mut self.func.regions[arm];
            let inner = Region {
                params: Vec::new(),
                nodes: std::mem::take(nodes),
                exit: std::mem::take(exit),
            };
            let block = self.add_construct(ConstructKind::Block, vec![inner]);
            let types: Vec<Type> = self
                .func
                .params_of(target)
                .iter()
                .map(|&param| self.func.insts[param].ty)
                .collect();
            let args = types
                .into_iter()
                .map(|ty| Value::Inst(self.func.add_param(Target::After(block), ty, None)))
                .collect();
            self.func.regions[arm].nodes.push(Node::Construct(block));
            self.func.regions[arm].exit = Exit { target, args };
            let inner = self.func.constructs[block].arms[0];
            for region in [arm, inner] {
                self.adopt(region);
            }
            if self.func.regions[inner].exit.target == target {
                self.func.regions[inner].exit.target = Target::After(block);
            }
            block
        });
        self.func.regions[region].exit.target = Target::After(block);
        Some(block)
    }

    /// The construct that an exit has to leave first, if it cannot go straight to its target.
    fn obstacle(&self, region: RegionId) -> Option<ConstructId> {
        let owner = match self.func.regions[region].exit.target {
            Target::After(id) => id,
            Target::Enter(arm) => self.parents[arm]?,
            Target::Return | Target::Unreachable => return None,
        };
        let kind = |id: ConstructId| &self.func.constructs[id].kind;
        let crossed = || self.enclosing(region).take_while(|&id| id != owner);
        if self.exits != Exits::SpirV {
            let continues = matches!(self.func.regions[region].exit.target, Target::Enter(_));
            return crossed().find(|&id| match kind(id) {
                ConstructKind::If(_) => false,
                ConstructKind::Switch(..) => !continues || self.exits == Exits::Innermost,
                ConstructKind::Loop | ConstructKind::Block => true,
            });
        }
        let inner_loop = crossed().find(|&id| matches!(kind(id), ConstructKind::Loop));
        inner_loop.or_else(|| {
            crossed().find(|&id| {
                !matches!(kind(owner), ConstructKind::Loop)
                    && !matches!(kind(id), ConstructKind::If(_))
            })
        })
    }

    fn inst(&mut self, op: Op, ty: Type, args: &[Value]) -> InstId {
        self.func.insts.push(Inst::new(
            op,
            ty,
            args.iter().map(|&arg| arg.into()).collect(),
            Span::NONE,
        ))
    }

    /// Shortens a region's exit, and returns the new region that takes the rest of the way.
    fn relay(&mut self, region: RegionId) -> Option<RegionId> {
        let obstacle = self.obstacle(region)?;
        let Exit { target, args } = std::mem::take(&mut self.func.regions[region].exit);
        let values: Vec<Value> = [self.module.bool(true).into()]
            .into_iter()
            .chain(args)
            .collect();
        let onward = (!self.relays.contains_key(&(obstacle, target)))
            .then(|| self.add_relay(obstacle, target, &values));
        for (variable, value) in self.relays[&(obstacle, target)]
            .clone()
            .into_iter()
            .zip(values)
        {
            let store = self.inst(Op::Store, Type::VOID, &[variable, value]);
            self.func.regions[region].nodes.push(Node::Inst(store));
        }
        let results = self.func.constructs[obstacle].results.iter();
        let args = results
            .map(|&result| self.module.undef(self.func.insts[result].ty).into())
            .collect();
        self.func.regions[region].exit = Exit {
            target: Target::After(obstacle),
            args,
        };
        onward
    }

    /// Adds `flag = false` before a construct, and `if (flag) exit` after it.
    fn add_relay(&mut self, obstacle: ConstructId, target: Target, values: &[Value]) -> RegionId {
        let mut variables = Vec::new();
        let mut loads = Vec::new();
        for &value in values {
            let ty = self.module.type_of(self.func, value);
            let pointer = self.module.types.pointer(StorageClass::Function, ty);
            let variable = self.inst(Op::Variable, pointer, &[]);
            self.func.insts[variable]
                .args
                .push(Operand::Literal(StorageClass::Function.0));
            self.func.locals.push(variable);
            variables.push(Value::Inst(variable));
            loads.push(self.inst(Op::Load, ty, &[Value::Inst(variable)]));
        }
        let exit = Exit {
            target,
            args: loads[1..].iter().copied().map(Value::Inst).collect(),
        };
        let test = self.add_construct(
            ConstructKind::If(Value::Inst(loads[0])),
            vec![
                Region {
                    exit,
                    ..Region::default()
                },
                Region::default(),
            ],
        );
        let [leave, stay] = [0, 1].map(|index| self.func.constructs[test].arms[index]);
        self.func.regions[stay].exit.target = Target::After(test);
        let unset = self.module.bool(false).into();
        let reset = self.inst(Op::Store, Type::VOID, &[variables[0], unset]);
        let home = self.homes[obstacle].expect("it has a region");
        let nodes = &mut self.func.regions[home].nodes;
        let at = nodes
            .iter()
            .position(|&node| node == Node::Construct(obstacle))
            .expect("it is in its region");
        let around = [Node::Inst(reset), Node::Construct(obstacle)]
            .into_iter()
            .chain(loads.into_iter().map(Node::Inst));
        nodes.splice(at..=at, around.chain([Node::Construct(test)]));
        (self.homes[test], self.parents[leave], self.parents[stay]) =
            (Some(home), Some(test), Some(test));
        self.relays.insert((obstacle, target), variables);
        leave
    }
}
