//! Decides where each local variable is declared: as late and as deep as it can be.

use glisten_base::{HashMap, HashSet};
use glisten_ir::*;

use super::Unit;
use super::schedule::Schedule;

#[derive(Default)]
pub struct Declarations {
    /// The variables that are declared without a value before the statement at each point.
    pub before: HashMap<usize, Vec<InstId>>,
    /// The stores that declare their variables.
    pub initializers: HashSet<InstId>,
    /// The last point that names each variable.
    pub last_use: HashMap<InstId, usize>,
}

pub fn declarations(unit: &Unit, id: FuncId, schedule: &Schedule) -> Declarations {
    let func = &unit.module.functions[id];
    let mut declarations = Declarations::default();
    for &local in &func.locals {
        let points = || schedule.sites[local].iter().map(|site| site.point);
        let Some((first, last)) = points().min().zip(points().max()) else {
            continue;
        };
        declarations.last_use.insert(local, last);
        // The heads of the constructs around the first use, from the inside out, and whether each holds all uses.
        let around: Vec<ConstructId> = schedule.enclosing(schedule.points[first].region).collect();
        let mut point = first;
        let holds_all = |region: RegionId| {
            schedule.points[last].region == region
                || schedule
                    .enclosing(schedule.points[last].region)
                    .any(|id| schedule.points[schedule.extents[id].0].region == region)
        };
        let mut outer = around.iter();
        while !holds_all(schedule.points[point].region) {
            point = schedule.extents[*outer.next().expect("the body holds everything")].0;
        }
        let store = schedule.inst_at(point).filter(|&inst| {
            let inst = &func.insts[inst];
            inst.op == Op::Store
                && inst.args.len() == 2
                && inst.value(0) == Value::Inst(local)
                && points().filter(|&at| at == point).count() == 1
        });
        if let Some(store) = store {
            declarations.initializers.insert(store);
            continue;
        }
        // It may keep its value from one turn of a loop to the next.
        if !unit.shader.temporaries.contains(&(id, local))
            && !is_set_first(func, schedule, local, point)
        {
            let mut loops =
                outer.filter(|&&id| matches!(func.constructs[id].kind, ConstructKind::Loop));
            point = loops
                .next_back()
                .map_or(point, |&id| schedule.extents[id].0);
        }
        declarations.before.entry(point).or_default().push(local);
    }
    declarations
}

/// Whether the statement at a point gives a variable a whole new value, on every path, before it reads it.
fn is_set_first(func: &Function, schedule: &Schedule, local: InstId, point: usize) -> bool {
    let points = || schedule.sites[local].iter().map(|site| site.point);
    if let Some(inst) = schedule.inst_at(point).map(|id| &func.insts[id]) {
        return inst.op == Op::Store
            && inst.args.len() == 2
            && inst.value(0) == Value::Inst(local)
            && points().filter(|&at| at == point).count() == 1;
    }
    let Some(id) = func
        .constructs_in(schedule.points[point].region)
        .find(|&id| schedule.extents[id].0 == point)
    else {
        return false;
    };
    let arm_sets_it = |&arm: &RegionId| {
        let in_arm = |&at: &usize| {
            schedule.points[at].region == arm
                || schedule
                    .enclosing(schedule.points[at].region)
                    .any(|inner| schedule.points[schedule.extents[inner].0].region == arm)
        };
        points().filter(in_arm).min().is_some_and(|first| {
            let heads = schedule
                .enclosing(schedule.points[first].region)
                .map(|inner| schedule.extents[inner].0);
            let statement = [first]
                .into_iter()
                .chain(heads)
                .find(|&at| schedule.points[at].region == arm);
            statement.is_some_and(|statement| is_set_first(func, schedule, local, statement))
        })
    };
    matches!(func.constructs[id].kind, ConstructKind::If(_))
        && points().all(|at| at != point)
        && func.constructs[id].arms.iter().all(arm_sets_it)
}
