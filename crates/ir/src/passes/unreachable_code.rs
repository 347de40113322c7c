//! Removes the code that control cannot reach.
//!
//! Before: IR that is valid, except that an instruction which ends the invocation may have code after it.
//! After: valid IR. Such an instruction is the last of its region, and so is a construct that nothing
//! leaves. A continuing part that nothing enters is empty, unless values pass through it.

use glisten_base::HashSet;

use crate::*;

pub fn remove_unreachable_code(func: &mut Function) {
    prune(func, func.body(), &mut HashSet::default());
}

/// `arrivals` gathers the targets of the exits that can be reached.
fn prune(func: &mut Function, region: RegionId, arrivals: &mut HashSet<Target>) {
    for index in 0..func.regions[region].nodes.len() {
        let goes_on = match func.regions[region].nodes[index] {
            Node::Inst(id) => ops::row(func.insts[id].op).effect != ops::Effect::Ends,
            Node::Construct(id) => {
                prune_arms(func, id, arrivals);
                arrivals.contains(&Target::After(id))
            }
        };
        if !goes_on {
            func.regions[region].nodes.truncate(index + 1);
            func.regions[region].exit = Exit::default();
            return;
        }
    }
    arrivals.insert(func.regions[region].exit.target);
}

fn prune_arms(func: &mut Function, id: ConstructId, arrivals: &mut HashSet<Target>) {
    let arms = func.constructs[id].arms.clone();
    if !matches!(func.constructs[id].kind, ConstructKind::Loop) {
        for arm in arms {
            prune(func, arm, arrivals);
        }
        return;
    }
    prune(func, arms[0], arrivals);
    let continuing = arms[1];
    if !arrivals.contains(&Target::Enter(continuing))
        && func.regions[continuing].exit.args.is_empty()
    {
        func.regions[continuing].nodes.clear();
    }
    // Nothing in a continuing part ends the invocation, but its last `if` may leave the loop.
    for inner in func.regions_within(continuing) {
        arrivals.insert(func.regions[inner].exit.target);
    }
}
