//! Leaves SSA form: the parameters of regions and the results of constructs become variables.
//!
//! After: no exit but a return carries values. Each parameter is a load at the start of its region, so the
//! stores before an exit still act as one. A continuing part uses no value of its loop's body, and its stores
//! come before its final test.

use glisten_base::HashMap;
use glisten_ir::*;

use crate::edit::*;
use crate::shader::Shader;
use crate::support::Legal;

pub fn demote_parameters(shader: &mut Shader) -> Legal {
    for id in shader.module.live_functions() {
        let made = build(&mut shader.module, id, demote);
        shader.temporaries.extend(
            made.into_iter()
                .filter_map(Value::as_inst)
                .map(|variable| (id, variable)),
        );
    }
    Ok(())
}

/// Returns the variables that hold results.
fn demote(b: &mut Builder) -> Vec<Value> {
    let regions = b.func.live_regions();
    let constructs: Vec<ConstructId> = regions
        .iter()
        .flat_map(|&region| b.func.constructs_in(region))
        .collect();
    let mut variables = HashMap::default();
    let mut results = Vec::new();
    for &id in &constructs {
        let construct = b.func.constructs[id].clone();
        let params: Vec<InstId> = construct
            .arms
            .iter()
            .flat_map(|&arm| b.func.regions[arm].params.clone())
            .collect();
        for &param in params.iter().chain(&construct.results) {
            let Inst {
                ty, name, flags, ..
            } = b.func.insts[param];
            let variable = b.local(ty, name);
            b.flag(variable, flags);
            variables.insert(param, variable);
        }
        results.extend(construct.results.iter().map(|result| variables[result]));
        if let ConstructKind::Loop = construct.kind {
            reload_in_continuing(b, &construct, &variables);
        }
    }
    let mut is_continuing = b.func.regions.table(false);
    for c in constructs
        .iter()
        .map(|&id| &b.func.constructs[id])
        .filter(|c| matches!(c.kind, ConstructKind::Loop))
    {
        is_continuing[c.arms[1]] = true;
    }
    for &region in &regions {
        let mut end = b.func.regions[region].nodes.len();
        if let Some(&Node::Construct(test)) = b.func.regions[region].nodes.last()
            && is_continuing[region]
            && let Some(arm) = b.func.as_conditional_exit(test)
        {
            store_arguments(b, b.arm(test, arm), &variables);
            end -= 1;
        }
        store_arguments(b, region, &variables);
        insert_built(b, region, end);
    }
    let as_load = |b: &mut Builder, param: InstId| {
        let inst = &mut b.func.insts[param];
        inst.op = Op::Load;
        inst.args = smallvec![variables[&param].into()];
        inst.name = None;
        Node::Inst(param)
    };
    for &region in &regions {
        let mut nodes = Vec::new();
        for node in std::mem::take(&mut b.func.regions[region].nodes) {
            let Node::Construct(id) = node else {
                nodes.push(node);
                continue;
            };
            for arm in b.func.constructs[id].arms.clone() {
                for (at, param) in std::mem::take(&mut b.func.regions[arm].params)
                    .into_iter()
                    .enumerate()
                {
                    let initial = b.func.insts[param].values().next();
                    if let Some(value) = initial {
                        store(b, variables[&param], value);
                    }
                    let load = as_load(b, param);
                    b.func.regions[arm].nodes.insert(at, load);
                }
            }
            nodes.extend(take_built(b));
            nodes.push(node);
            nodes.extend(
                std::mem::take(&mut b.func.constructs[id].results)
                    .into_iter()
                    .map(|result| as_load(b, result)),
            );
        }
        b.func.regions[region].nodes = nodes;
    }
    results
}

fn store(b: &mut Builder, variable: Value, value: Value) {
    if value
        .as_const()
        .is_none_or(|id| b.module.consts[id].kind != ConstKind::Undef)
    {
        b.store(variable, value);
    }
}

fn store_arguments(b: &mut Builder, region: RegionId, variables: &HashMap<InstId, Value>) {
    let params = b
        .func
        .params_of(b.func.regions[region].exit.target)
        .to_vec();
    if !params.is_empty() {
        for (param, value) in params
            .into_iter()
            .zip(std::mem::take(&mut b.func.regions[region].exit.args))
        {
            let is_unchanged = b
                .func
                .defined_by(value, Op::Load)
                .is_some_and(|load| load.value(0) == variables[&param]);
            if !is_unchanged {
                store(b, variables[&param], value);
            }
        }
    }
}

fn reload_in_continuing(b: &mut Builder, repeat: &Construct, variables: &HashMap<InstId, Value>) {
    let params = b.func.regions[repeat.arms[0]].params.clone();
    let loads: HashMap<Value, Value> = params
        .into_iter()
        .map(|param| (Value::Inst(param), b.load(variables[&param])))
        .collect();
    let map = |value: &mut Value| *value = loads.get(value).copied().unwrap_or(*value);
    for region in b.func.regions_within(repeat.arms[1]) {
        let insts: Vec<InstId> = b
            .func
            .insts_in(region)
            .chain(b.func.regions[region].params.iter().copied())
            .collect();
        for inst in insts {
            for arg in &mut b.func.insts[inst].args {
                if let Operand::Value(value) = arg {
                    map(value)
                }
            }
        }
        for id in b.func.constructs_in(region).collect::<Vec<_>>() {
            if let Some(selector) = b.func.constructs[id].kind.selector_mut() {
                map(selector);
            }
        }
        for arg in &mut b.func.regions[region].exit.args {
            map(arg);
        }
    }
    insert_built(b, repeat.arms[1], 0);
}
