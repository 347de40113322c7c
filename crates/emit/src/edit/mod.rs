//! Rewrites a function instruction by instruction.

mod declare;
mod shorthand;

pub use declare::*;
use glisten_base::HashMap;
use glisten_ir::*;
pub use shorthand::{Build, count_by, count_up_to};

use crate::support::Legal;

pub enum Edit {
    Keep,
    Replace(Value),
    Remove,
}

/// Visits each instruction, after those that it uses. What `visit` builds goes before the instruction.
pub fn rewrite(
    module: &mut Module,
    id: FuncId,
    mut visit: impl FnMut(&mut Builder, InstId) -> Legal<Edit>,
) -> Legal {
    build(module, id, |b| {
        let mut replaced = b.func.insts.table(None);
        for region in b.func.live_regions() {
            let mut nodes = Vec::new();
            for node in std::mem::take(&mut b.func.regions[region].nodes) {
                let Node::Inst(inst) = node else {
                    nodes.push(node);
                    continue;
                };
                for arg in &mut b.func.insts[inst].args {
                    if let Some(value) = arg
                        .as_value()
                        .and_then(Value::as_inst)
                        .and_then(|id| replaced[id])
                    {
                        *arg = Operand::Value(value);
                    }
                }
                b.span = b.func.insts[inst].span;
                let first_new = b.func.insts.next_id();
                let edit = visit(b, inst)?;
                nodes.extend(take_built(b));
                match edit {
                    Edit::Keep => nodes.push(node),
                    Edit::Remove => {}
                    Edit::Replace(value) => {
                        replaced[inst] = Some(value);
                        if let Some(new) = value.as_inst().filter(|&new| new >= first_new) {
                            let Inst { name, flags, .. } = b.func.insts[inst];
                            b.func.insts[new].name = name;
                            b.func.insts[new].flags |= flags;
                        }
                    }
                }
            }
            b.func.regions[region].nodes = nodes;
        }
        b.func.replace_uses(&replaced);
        Ok(())
    })
}

pub fn rewrite_all(
    module: &mut Module,
    mut visit: impl FnMut(&mut Builder, InstId) -> Legal<Edit>,
) -> Legal {
    for id in module.live_functions() {
        rewrite(module, id, &mut visit)?;
    }
    Ok(())
}

/// Opens a function with a builder whose code goes nowhere until [`take_built`] is called.
pub fn build<R>(module: &mut Module, id: FuncId, change: impl FnOnce(&mut Builder) -> R) -> R {
    let func = std::mem::take(&mut module.functions[id]);
    let mut b = Builder::new(module, func);
    let result = change(&mut b);
    module.functions[id] = b.finish();
    result
}

pub fn take_built(b: &mut Builder) -> Vec<Node> {
    let scratch = b
        .region()
        .expect("what passes build goes on to the next node");
    std::mem::take(&mut b.func.regions[scratch].nodes)
}

/// Puts what has been built before node `at` of a region.
pub fn insert_built(b: &mut Builder, region: RegionId, at: usize) {
    let built = take_built(b);
    b.func.regions[region].nodes.splice(at..at, built);
}

/// Calls `epilogue` for each return, and puts what it builds there.
pub fn before_returns(b: &mut Builder, mut epilogue: impl FnMut(&mut Builder, RegionId)) {
    for region in b.func.live_regions() {
        if b.func.regions[region].exit.target == Target::Return {
            epilogue(b, region);
            insert_built(b, region, b.func.regions[region].nodes.len());
        }
    }
}

pub fn remove_dead_code(module: &mut Module) {
    passes::for_each_function(module, |_, func| passes::remove_dead_code(func));
}

pub fn replace_globals(module: &mut Module, replacements: &HashMap<GlobalId, Value>) {
    for func in module.functions.values_mut() {
        func.map_uses(|value| match value {
            Value::Global(global) => replacements.get(&global).copied().unwrap_or(value),
            _ => value,
        });
    }
}

/// The instructions of all live functions, each with its function.
pub fn live_instructions(module: &Module) -> impl Iterator<Item = (&Function, &Inst)> {
    module.live_functions().into_iter().flat_map(|id| {
        let func = &module.functions[id];
        func.live_insts().map(move |inst| (func, &func.insts[inst]))
    })
}

/// The variable that a pointer is derived from, and all the indices from there.
pub fn path(func: &Function, mut pointer: Value) -> (Value, Vec<Value>) {
    let mut indices = Vec::new();
    while let Some(chain) = func.defined_by(pointer, Op::AccessChain) {
        indices.extend(chain.values().skip(1).collect::<Vec<_>>().into_iter().rev());
        pointer = chain.value(0);
    }
    indices.reverse();
    (pointer, indices)
}

/// Gives the module a new entry point, whose code `fill` builds. `fill` is given the old one, which takes `old_name`.
pub fn wrap_entry_point(
    module: &mut Module,
    old_name: &str,
    fill: impl FnOnce(&mut Builder, FuncId),
) -> FuncId {
    let old = module.entry_points[0].function;
    let Function { name, span, .. } = module.functions[old];
    module.functions[old].name = Some(module.names.intern(old_name));
    let mut b = Builder::new(
        module,
        Function {
            name,
            span,
            ..Function::default()
        },
    );
    fill(&mut b, old);
    b.exit(Target::Return, &[]);
    let function = b.finish();
    let new = module.functions.push(function);
    module.entry_points[0].function = new;
    new
}
