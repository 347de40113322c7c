//! Finds the variables that each construct has to carry as values.
//!
//! Each exit of a construct passes each of its variables, and each enclosing construct does so again. A loop
//! with a thousand `break`s and as many variables would have a million arguments. So a construct with many
//! exits, or with deep nesting within it, carries only its most used variables. The rest stay in memory.

use std::ops::Range;

use glisten_base::SideTable;

use super::Place;
use crate::*;

/// A construct with more exits, or more levels within it, is *crowded*.
const CROWD: usize = 16;
/// The most values that a crowded construct carries, which is about what registers hold.
const MOST_CARRIED: usize = 24;

pub struct Carried {
    /// For each construct: the variables that it stores to, and that may be read after the arm that does.
    pub written: SideTable<ConstructId, Vec<InstId>>,
    pub in_memory: SideTable<InstId, bool>,
}

pub fn carried(
    module: &Module,
    func: &Function,
    places: &SideTable<InstId, Option<Place>>,
) -> Carried {
    let mut survey = Survey {
        func,
        places,
        now: 0,
        outer_loop: None,
        regions: func.regions.table(0..0),
        constructs: func.constructs.table(0..0),
        exits: TargetTable::default(),
        accesses: func.insts.table(None),
    };
    survey.region(func.body());
    let mut chooser = Chooser {
        module,
        survey: &survey,
        carried: Carried {
            written: func.constructs.table(Vec::new()),
            in_memory: func.insts.table(false),
        },
    };
    for construct in func.constructs_in(func.body()) {
        chooser.construct(construct);
    }
    let mut carried = chooser.carried;
    for construct in func.constructs.ids() {
        carried.written[construct].retain(|&local| !carried.in_memory[local]);
    }
    carried
}

/// A point in a walk of the function, and the outermost loop around it.
#[derive(Clone, Copy)]
struct Point {
    time: u32,
    outer_loop: Option<ConstructId>,
}

#[derive(Clone, Copy)]
struct Accesses {
    first: Point,
    last: Point,
    count: u32,
    /// The region of the first access, if that stores the whole variable.
    born_in: Option<RegionId>,
}

/// Numbers the accesses in order, so that a region or a construct is a range of numbers.
struct Survey<'a> {
    func: &'a Function,
    places: &'a SideTable<InstId, Option<Place>>,
    now: u32,
    outer_loop: Option<ConstructId>,
    regions: SideTable<RegionId, Range<u32>>,
    constructs: SideTable<ConstructId, Range<u32>>,
    exits: TargetTable<usize>,
    accesses: SideTable<InstId, Option<Accesses>>,
}

impl Survey<'_> {
    fn tick(&mut self) -> u32 {
        self.now += 1;
        self.now
    }

    /// What a load or a store accesses.
    fn place(&self, id: InstId) -> Option<&Place> {
        let inst = &self.func.insts[id];
        match inst.op {
            Op::Load | Op::Store => self.places[inst.value(0).as_inst()?].as_ref(),
            _ => None,
        }
    }

    fn region(&mut self, id: RegionId) {
        let start = self.tick();
        for &node in &self.func.regions[id].nodes {
            match node {
                Node::Inst(inst) => self.inst(inst, id),
                Node::Construct(construct) => self.construct(construct),
            }
        }
        self.exits[self.func.regions[id].exit.target] += 1;
        self.regions[id] = start..self.tick();
    }

    fn inst(&mut self, id: InstId, region: RegionId) {
        let Some(&(local, ref path)) = self.place(id) else {
            return;
        };
        let stores_whole = path.is_empty() && self.func.insts[id].op == Op::Store;
        let here = Point {
            time: self.tick(),
            outer_loop: self.outer_loop,
        };
        let accesses = self.accesses[local].get_or_insert(Accesses {
            first: here,
            last: here,
            count: 0,
            born_in: stores_whole.then_some(region),
        });
        accesses.last = here;
        accesses.count += 1;
    }

    fn construct(&mut self, id: ConstructId) {
        let construct = &self.func.constructs[id];
        let start = self.tick();
        let outer_loop = self.outer_loop;
        if matches!(construct.kind, ConstructKind::Loop) {
            self.outer_loop = outer_loop.or(Some(id));
        }
        for &arm in &construct.arms {
            self.region(arm);
        }
        self.outer_loop = outer_loop;
        self.constructs[id] = start..self.tick();
    }

    /// Whether nothing outside one run of `arm` reads what it stores to a variable.
    fn is_confined(&self, local: InstId, arm: RegionId) -> bool {
        let Accesses {
            first,
            last,
            born_in,
            ..
        } = self.accesses[local].expect("the arm stores to it");
        let is_born_anew = born_in.is_some_and(|region| self.regions[region].contains(&last.time));
        let arm = &self.regions[arm];
        // Otherwise a value may last from one iteration to the next.
        [first, last].iter().all(|point| match point.outer_loop {
            Some(outer_loop) if !is_born_anew => arm.contains(&self.constructs[outer_loop].start),
            _ => arm.contains(&point.time),
        })
    }
}

struct Chooser<'a> {
    module: &'a Module,
    survey: &'a Survey<'a>,
    carried: Carried,
}

impl Chooser<'_> {
    /// Gives the levels of nesting within the construct.
    fn construct(&mut self, id: ConstructId) -> usize {
        let survey = self.survey;
        let func = survey.func;
        let mut locals = Vec::new();
        let mut levels = 0;
        let mut exits = survey.exits[Target::After(id)];
        for &arm in &func.constructs[id].arms {
            exits += survey.exits[Target::Enter(arm)];
            let is_carried = |local: &InstId| !survey.is_confined(*local, arm);
            for &node in &func.regions[arm].nodes {
                match node {
                    Node::Inst(inst) if func.insts[inst].op == Op::Store => {
                        locals.extend(survey.place(inst).map(|place| place.0).filter(is_carried));
                    }
                    Node::Inst(_) => {}
                    Node::Construct(inner) => {
                        levels = levels.max(self.construct(inner) + 1);
                        locals.extend(
                            self.carried.written[inner]
                                .iter()
                                .copied()
                                .filter(is_carried),
                        );
                    }
                }
            }
        }
        locals.sort_unstable();
        locals.dedup();
        if exits.max(levels) > CROWD {
            self.thin_out(id, &mut locals);
        }
        self.carried.written[id] = locals;
        levels
    }

    /// Leaves a crowded construct the variables that it has room for. What it carries already takes room, so
    /// that promoting again adds nothing.
    fn thin_out(&mut self, id: ConstructId, locals: &mut Vec<InstId>) {
        let survey = self.survey;
        let func = survey.func;
        let construct = &func.constructs[id];
        let taken = construct
            .results
            .len()
            .max(func.regions[construct.arms[0]].params.len());
        let in_memory = &mut self.carried.in_memory;
        locals.retain(|&local| !in_memory[local]);
        let mut ranked = locals.clone();
        // An image or a pointer cannot stay in memory in every target.
        ranked.retain(|&local| {
            let types = &self.module.types;
            types
                .as_pointer(func.insts[local].ty)
                .is_some_and(|(_, ty)| !types.is_handle(ty))
        });
        ranked.sort_by_key(|&local| std::cmp::Reverse(survey.accesses[local].map(|all| all.count)));
        for &local in ranked.iter().skip(MOST_CARRIED.saturating_sub(taken)) {
            in_memory[local] = true;
        }
        locals.retain(|&local| !in_memory[local]);
    }
}
