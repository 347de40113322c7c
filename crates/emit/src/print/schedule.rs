//! Decides which values are printed inside the expressions that use them.
//!
//! A value moves to its use only if no write in between could change it, and one with effects only if
//! nothing in between could notice. So each statement has at most one order of evaluation that matters,
//! and C++, which promises none among operands, computes what SPIR-V does.

use glisten_base::template::{Piece, pieces};
use glisten_base::{HashMap, SideTable};
use glisten_ir::*;

use super::Unit;
use crate::edit::is_aggregate;
use crate::effects::{Access, Memory, is_load};
use crate::native::{Natives, Role, Syntax};

/// The most operations in one expression. Optimized SPIR-V has no names to end them.
const MAX_WEIGHT: u32 = 48;

/// A place in the order of printing: an instruction, the head of a construct, or the exit of a region.
#[derive(Clone, Copy)]
pub struct Point {
    pub region: RegionId,
    /// The same for the points between which control does not branch.
    run: u32,
}

/// A statement in which a value is evaluated.
#[derive(Clone, Copy)]
pub struct Site {
    pub point: usize,
    /// In an operand that may be skipped.
    is_lazy: bool,
}

#[derive(Default)]
pub struct Schedule {
    pub is_inline: SideTable<InstId, bool>,
    pub sites: SideTable<InstId, Vec<Site>>,
    pub points: Vec<Point>,
    pub inst_points: SideTable<InstId, usize>,
    pub exit_points: SideTable<RegionId, usize>,
    /// The head of each construct, and the first point after it.
    pub extents: SideTable<ConstructId, (usize, usize)>,
    /// The construct that each region is an arm of.
    pub parents: SideTable<RegionId, Option<ConstructId>>,
    /// The innermost loop around each region. A chain of `else if` nests too deeply to search for it.
    loops: SideTable<RegionId, Option<ConstructId>>,
    /// What is at each point.
    steps: Vec<Step>,
}

#[derive(Clone, Copy)]
enum Step {
    Node(Node),
    Exit(RegionId),
}

impl Schedule {
    pub fn new(unit: &Unit, id: FuncId) -> Schedule {
        let module = unit.module;
        let func = &unit.module.functions[id];
        let natives = &unit.shader.natives;
        let mut schedule = Schedule::default();
        schedule.number(func, func.body());
        let is_guarded = |inst| unit.shader.guarded.contains(&(id, inst));
        let mut accesses = func.insts.table(Access::default());
        let mut too_heavy = func.insts.table(false);
        let mut weights = func.insts.table(0);
        let mut timeline = Timeline::default();
        for (point, &step) in schedule.steps.iter().enumerate() {
            let Step::Node(Node::Inst(inst)) = step else {
                continue;
            };
            let mut access = unit.effects.access(module, natives, func, inst);
            timeline.add(point, &access);
            let operands = || func.insts[inst].values().filter_map(Value::as_inst);
            for operand in operands().filter(|&operand| is_guarded(operand)) {
                access.reads.extend(accesses[operand].reads.clone());
            }
            let is_free =
                is_cheap(natives, &func.insts[inst]) || module.types.is_handle(func.insts[inst].ty);
            let weight = operands()
                .map(|operand| weights[operand])
                .fold(u32::from(!is_free), u32::saturating_add);
            too_heavy[inst] = weight > MAX_WEIGHT && Some(id) != unit.shader.definitions;
            weights[inst] =
                if too_heavy[inst] && !is_guarded(inst) || func.insts[inst].name.is_some() {
                    0
                } else {
                    weight
                };
            accesses[inst] = access;
        }
        for point in (0..schedule.steps.len()).rev() {
            let here = [Site {
                point,
                is_lazy: false,
            }];
            match schedule.steps[point] {
                Step::Exit(region) => {
                    for &value in &func.regions[region].exit.args {
                        schedule.add_sites(value, &here, false);
                    }
                }
                Step::Node(Node::Construct(id)) => {
                    if let Some(value) = func.constructs[id].kind.selector() {
                        schedule.add_sites(value, &here, false);
                    }
                }
                Step::Node(Node::Inst(inst)) => {
                    let is_fixed = module.types.is_handle(func.insts[inst].ty)
                        || is_guarded(inst)
                        || Some(id) == unit.shader.definitions;
                    let is_inline = func.insts[inst].ty != Type::VOID
                        && (is_fixed
                            || !too_heavy[inst]
                                && !must_be_named(unit, func, inst)
                                && schedule.can_move(
                                    natives,
                                    func,
                                    inst,
                                    &accesses[inst],
                                    &timeline,
                                ));
                    schedule.is_inline[inst] = is_inline;
                    let sites = if is_inline {
                        schedule.sites[inst].clone()
                    } else {
                        here.into()
                    };
                    let is_conditional = natives.role(&func.insts[inst]) == Some(Role::Conditional);
                    for (position, value) in uses(natives, &func.insts[inst]) {
                        schedule.add_sites(value, &sites, is_conditional && position > 0);
                    }
                }
            }
        }
        schedule
    }

    fn number(&mut self, func: &Function, region: RegionId) {
        let mut run = self.points.len() as u32;
        for &node in &func.regions[region].nodes {
            let point = self.points.len();
            self.points.push(Point { region, run });
            self.steps.push(Step::Node(node));
            match node {
                Node::Inst(inst) => self.inst_points[inst] = point,
                Node::Construct(id) => {
                    let innermost_loop = match func.constructs[id].kind {
                        ConstructKind::Loop => Some(id),
                        _ => self.loops[region],
                    };
                    for &arm in &func.constructs[id].arms {
                        self.parents[arm] = Some(id);
                        self.loops[arm] = innermost_loop;
                        self.number(func, arm);
                    }
                    self.extents[id] = (point, self.points.len());
                    run = self.points.len() as u32;
                }
            }
        }
        self.exit_points[region] = self.points.len();
        self.points.push(Point { region, run });
        self.steps.push(Step::Exit(region));
    }

    /// The instruction at a point, if there is one.
    pub fn inst_at(&self, point: usize) -> Option<InstId> {
        if let Step::Node(Node::Inst(inst)) = self.steps[point] {
            Some(inst)
        } else {
            None
        }
    }

    /// The constructs around a region, from the inside out.
    pub fn enclosing(&self, region: RegionId) -> impl Iterator<Item = ConstructId> {
        std::iter::successors(self.parents[region], |&id| {
            self.parents[self.points[self.extents[id].0].region]
        })
    }

    fn add_sites(&mut self, value: Value, sites: &[Site], is_lazy: bool) {
        if let Value::Inst(inst) = value {
            self.sites[inst].extend(sites.iter().map(|site| Site {
                is_lazy: is_lazy || site.is_lazy,
                ..*site
            }));
        }
    }

    fn can_move(
        &self,
        natives: &Natives,
        func: &Function,
        id: InstId,
        access: &Access,
        timeline: &Timeline,
    ) -> bool {
        let inst = &func.insts[id];
        let point = self.inst_points[id];
        let sites = &self.sites[id];
        let may_repeat = is_cheap(natives, inst) && !access.reads.contains(&Memory::Shared);
        let may_be_skipped = is_load(natives, inst)
            || access.writes.is_empty() && !access.reads.contains(&Memory::Shared);
        let is_fit = |site: &Site| {
            // In a loop that the value is outside of, all of the loop comes before some evaluation.
            let loop_around = |point: usize| self.loops[self.points[point].region];
            let loops = std::iter::successors(loop_around(site.point), |&id| {
                loop_around(self.extents[id].0)
            });
            let end = loops
                .map(|id| self.extents[id])
                .take_while(|extent| extent.0 > point)
                .last()
                .map_or(site.point, |extent| extent.1);
            (may_repeat || self.points[site.point].run == self.points[point].run)
                && (may_be_skipped || !site.is_lazy)
                && timeline.is_quiet(access, point + 1..end)
        };
        (sites.len() == 1 || may_repeat && !sites.is_empty()) && sites.iter().all(is_fit)
    }
}

/// Whether an instruction only names a place or a part, and so may be printed at each of its uses.
fn is_cheap(natives: &Natives, inst: &Inst) -> bool {
    matches!(inst.op, Op::Load | Op::CompositeExtract | Op::VectorShuffle)
        || natives.role(inst) == Some(Role::NonUniformIndex)
}

fn must_be_named(unit: &Unit, func: &Function, id: InstId) -> bool {
    let inst = &func.insts[id];
    let natives = &unit.shader.natives;
    let is_precise = inst.flags.has(Flags::NO_CONTRACTION)
        && unit.dialect.precise(unit).is_some()
        && ops::row(inst.op).effect == ops::Effect::Pure
        && !is_cheap(natives, inst);
    let needs_initializer = inst.op == Op::CompositeConstruct
        && is_aggregate(unit.module, inst.ty)
        && !unit.dialect.has_constructors();
    inst.name.is_some() || natives.is_statement(inst) || is_precise || needs_initializer
}

/// Each operand with its position, as often as it is printed.
fn uses(natives: &Natives, inst: &Inst) -> Vec<(usize, Value)> {
    let mut values: Vec<(usize, Value)> = inst.values().enumerate().collect();
    let Some(native) = natives.of(inst) else {
        if inst.op == Op::VectorShuffle {
            values.truncate(1);
        }
        return values;
    };
    let all = pieces(&native.template, values.len() + 1);
    let mut printed = Vec::new();
    for piece in all.expect("templates are checked when they are made") {
        if let Piece::Argument(at) = piece {
            printed.extend(values.get(at));
        }
    }
    // What a loop evaluates, it may evaluate any number of times.
    let times = if native.syntax == Syntax::Loop { 2 } else { 1 };
    printed.repeat(times)
}

/// The points at which each memory is read and written.
#[derive(Default)]
struct Timeline {
    reads: HashMap<Memory, Vec<usize>>,
    writes: HashMap<Memory, Vec<usize>>,
}

impl Timeline {
    fn add(&mut self, point: usize, access: &Access) {
        for &memory in &access.reads {
            self.reads.entry(memory).or_default().push(point);
        }
        for &memory in &access.writes {
            self.writes.entry(memory).or_default().push(point);
        }
    }

    /// Whether nothing at the points in a range conflicts with an access.
    fn is_quiet(&self, access: &Access, range: std::ops::Range<usize>) -> bool {
        let touches = |table: &HashMap<Memory, Vec<usize>>, memory| {
            table.get(memory).is_some_and(|points| {
                points
                    .get(points.partition_point(|&point| point < range.start))
                    .is_some_and(|&point| point < range.end)
            })
        };
        !access
            .reads
            .iter()
            .chain(&access.writes)
            .any(|memory| touches(&self.writes, memory))
            && !access
                .writes
                .iter()
                .any(|memory| touches(&self.reads, memory))
    }
}
