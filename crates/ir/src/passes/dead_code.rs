//! Removes what no effect depends on.
//!
//! Before: valid IR. After: every instruction, parameter, local and construct is needed, except that
//! a loop always stays, since it may never end.

use glisten_base::SideTable;

use crate::ops::Effect;
use crate::*;

pub fn remove_dead_code(func: &mut Function) {
    let regions = func.live_regions();
    let Marks {
        insts: live,
        constructs: live_constructs,
        ..
    } = mark(func, &regions);
    func.locals.retain(|&local| live[local]);
    for &id in &regions {
        let params = func.params_of(func.regions[id].exit.target);
        if params.iter().any(|&param| !live[param]) {
            let args = func.regions[id]
                .exit
                .args
                .iter()
                .zip(params)
                .filter(|(_, param)| live[**param]);
            func.regions[id].exit.args = args.map(|(&arg, _)| arg).collect();
        }
    }
    for &id in &regions {
        func.regions[id].params.retain(|&param| live[param]);
        func.regions[id].nodes.retain(|&node| match node {
            Node::Inst(inst) => live[inst],
            Node::Construct(construct) => live_constructs[construct],
        });
    }
    for construct in func.constructs.values_mut() {
        construct.results.retain(|&result| live[result]);
    }
}

/// A list of values for each instruction, linked within one vector since few have any.
struct Sources {
    last: SideTable<InstId, Option<u32>>,
    links: Vec<(Value, Option<u32>)>,
}

impl Sources {
    fn add(&mut self, inst: InstId, value: Value) {
        let previous = self.last[inst].replace(self.links.len() as u32);
        self.links.push((value, previous));
    }

    fn of(&self, inst: InstId) -> impl Iterator<Item = Value> {
        let link = |at: Option<u32>| at.map(|at| self.links[at as usize]);
        std::iter::successors(link(self.last[inst]), move |&(_, previous)| link(previous))
            .map(|(value, _)| value)
    }
}

struct Marks {
    insts: SideTable<InstId, bool>,
    constructs: SideTable<ConstructId, bool>,
    work: Vec<Node>,
}

impl Marks {
    fn add(&mut self, node: Node) {
        let mark = match node {
            Node::Inst(inst) => &mut self.insts[inst],
            Node::Construct(construct) => &mut self.constructs[construct],
        };
        if !std::mem::replace(mark, true) {
            self.work.push(node);
        }
    }

    fn add_values(&mut self, values: impl IntoIterator<Item = Value>) {
        for inst in values.into_iter().filter_map(Value::as_inst) {
            self.add(Node::Inst(inst));
        }
    }
}

fn mark(func: &Function, regions: &[RegionId]) -> Marks {
    let mut marks = Marks {
        insts: func.insts.table(false),
        constructs: func.constructs.table(false),
        work: Vec::with_capacity(64),
    };
    let mut arm_of = func.regions.table(None);
    let mut construct_parent = func.constructs.table(None);
    let mut inst_parent = func.insts.table(None);
    // What else a live value needs: a parameter its arguments, and a local the stores to it.
    let mut sources = Sources {
        last: func.insts.table(None),
        links: Vec::new(),
    };
    for &param in func.params() {
        marks.add(Node::Inst(param));
    }
    for &id in regions {
        let region = &func.regions[id];
        let parent = arm_of[id];
        for inst in region.params.iter().copied().chain(func.insts_in(id)) {
            inst_parent[inst] = parent;
            let op = func.insts[inst].op;
            let root = (op == Op::Store).then(|| func.root_pointer(func.insts[inst].value(0)));
            match root.filter(|&root| func.defined_by(root, Op::Variable).is_some()) {
                Some(Value::Inst(local)) => sources.add(local, Value::Inst(inst)),
                _ if ops::row(op).effect >= Effect::Writes => marks.add(Node::Inst(inst)),
                _ => {}
            }
        }
        for inner in func.constructs_in(id) {
            let construct = &func.constructs[inner];
            construct_parent[inner] = parent;
            for &arm in &construct.arms {
                arm_of[arm] = Some(inner);
            }
            for &result in &construct.results {
                inst_parent[result] = Some(inner);
            }
        }
        let Exit { target, args } = &region.exit;
        for (&param, &arg) in func.params_of(*target).iter().zip(args) {
            sources.add(param, arg);
        }
        if *target == Target::Return {
            marks.add_values(args.iter().copied());
        }
        if let Some(parent) = parent.filter(|&parent| *target != Target::After(parent)) {
            marks.add(Node::Construct(parent));
        }
    }
    while let Some(node) = marks.work.pop() {
        let parent = match node {
            Node::Inst(inst) => {
                marks.add_values(func.insts[inst].values());
                marks.add_values(sources.of(inst));
                inst_parent[inst]
            }
            Node::Construct(construct) => {
                marks.add_values(func.constructs[construct].kind.selector());
                construct_parent[construct]
            }
        };
        if let Some(parent) = parent {
            marks.add(Node::Construct(parent));
        }
    }
    marks
}
