//! Finds loops that are sure to end after few iterations, by running what is constant in them.

use glisten_base::HashMap;
use glisten_grammar::LoopControl;

use crate::*;

/// How often a loop's body can start at most, if that many copies stay within `budget` nodes.
///
/// `outside` gives the value of an instruction defined before the loop.
pub(super) fn trip_count(
    module: &mut Module,
    func: &Function,
    id: ConstructId,
    budget: usize,
    outside: &dyn Fn(InstId) -> Option<Value>,
) -> Option<usize> {
    let Construct { arms, control, .. } = &func.constructs[id];
    let body = arms[0];
    let continuing = arms[1];
    // Without a budget only a single trip counts. A loop that tests first and comes round makes none or more.
    let tests_last = func.constructs_in(continuing).next().is_some();
    if budget == 0 && !tests_last && func.regions[body].exit.target == Target::Enter(continuing) {
        return None;
    }
    let mut run = Run {
        module,
        func,
        outside,
        known: HashMap::default(),
        tested: false,
        skips: Target::Enter(continuing),
    };
    let mut args: Vec<_> = func.regions[body]
        .params
        .iter()
        .map(|&param| run.constant(func.insts[param].value(0)))
        .collect();
    let mut most = 1;
    for trips in 1.. {
        run.tested = false;
        let mut exit = run.region(body, args);
        if let Some((Target::Enter(next), args)) =
            exit.take_if(|(target, _)| *target == Target::Enter(continuing))
        {
            exit = run.region(next, args);
        }
        match exit? {
            (target, next) if target == Target::Enter(body) => args = next,
            _ => return Some(trips),
        }
        if trips == 1
            && run.tested
            && control
                .first()
                .is_none_or(|mask| mask & LoopControl::DontUnroll.0 == 0)
        {
            let regions = arms.iter().flat_map(|&arm| func.regions_within(arm));
            most = budget
                / regions
                    .map(|region| func.regions[region].nodes.len() + 1)
                    .sum::<usize>()
                + 1;
        }
        if !run.tested || trips >= most {
            break;
        }
    }
    None
}

type Known = Option<ConstId>;

struct Run<'a> {
    module: &'a mut Module,
    func: &'a Function,
    outside: &'a dyn Fn(InstId) -> Option<Value>,
    known: HashMap<InstId, Known>,
    /// A constant condition was met in this iteration.
    tested: bool,
    /// The target by which an unknown branch could skip the test that ends the loop.
    skips: Target,
}

impl Run<'_> {
    fn constant(&self, value: Value) -> Known {
        let Value::Inst(inst) = value else {
            return value.as_const();
        };
        self.known
            .get(&inst)
            .copied()
            .unwrap_or_else(|| (self.outside)(inst)?.as_const())
    }

    /// The exit that is taken unless the loop is left sooner, or `None` if that is unknown.
    fn region(&mut self, id: RegionId, args: Vec<Known>) -> Option<(Target, Vec<Known>)> {
        let func = self.func;
        self.known
            .extend(func.regions[id].params.iter().copied().zip(args));
        for &node in &func.regions[id].nodes {
            match node {
                Node::Inst(inst) => {
                    let value = self.inst(&func.insts[inst]);
                    self.known.insert(inst, value);
                }
                Node::Construct(construct) => match self.construct(construct)? {
                    (target, results) if target == Target::After(construct) => {
                        self.known.extend(
                            func.constructs[construct]
                                .results
                                .iter()
                                .copied()
                                .zip(results),
                        );
                    }
                    exit => return Some(exit),
                },
            }
        }
        let exit = &func.regions[id].exit;
        Some((
            exit.target,
            exit.args.iter().map(|&arg| self.constant(arg)).collect(),
        ))
    }

    fn inst(&mut self, inst: &Inst) -> Known {
        let operand = |&arg: &Operand| {
            arg.as_value()
                .map_or(Some(arg), |value| self.constant(value).map(Operand::from))
        };
        let args: Operands = inst.args.iter().map(operand).collect::<Option<_>>()?;
        fold_constant(self.module, inst.op, inst.ty, &args)
    }

    fn construct(&mut self, id: ConstructId) -> Option<(Target, Vec<Known>)> {
        let func = self.func;
        let Construct {
            kind,
            arms,
            results,
            ..
        } = &func.constructs[id];
        if let ConstructKind::If(condition) = kind
            && let Some(number) = self
                .constant(*condition)
                .and_then(|constant| self.module.as_number(constant))
        {
            self.tested = true;
            return self.region(arms[kind.chosen_arm(number.bits)], Vec::new());
        }
        // A branch that leaves for an `if` being run here, or that continues, makes the rest unsure.
        let regions: Vec<RegionId> = arms
            .iter()
            .flat_map(|&arm| func.regions_within(arm))
            .collect();
        let is_inside = |outer: ConstructId| {
            outer == id
                || regions
                    .iter()
                    .any(|&region| func.constructs_in(region).any(|c| c == outer))
        };
        let rejoins = |&region: &RegionId| match func.regions[region].exit.target {
            Target::After(outer) => {
                matches!(func.constructs[outer].kind, ConstructKind::If(_)) && !is_inside(outer)
            }
            target => target == self.skips,
        };
        (!regions.iter().any(rejoins)).then(|| (Target::After(id), vec![None; results.len()]))
    }
}
