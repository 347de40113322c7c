//! Removes the copies that compilers make around calls.
//!
//! After: a parameter that is only read is passed by value, and a variable that is an `out` or `inout`
//! argument is passed itself where no one could tell.

use glisten_base::SideTable;
use glisten_grammar::StorageClass;
use glisten_ir::*;

use crate::edit::*;
use crate::shader::Shader;
use crate::support::Legal;

pub fn simplify_arguments(shader: &mut Shader) -> Legal {
    let module = &mut shader.module;
    let mut may_be_read = SideTable::<FuncId, Vec<usize>>::default();
    let order = module.live_functions();
    for &id in &order {
        rewrite(module, id, |b, call| {
            let Some(callee) = b.func.insts[call].callee() else {
                return Ok(Edit::Keep);
            };
            for at in 0..b.module.functions[callee].params().len() {
                let callee = &b.module.functions[callee];
                let arg = b.func.insts[call].value(at + 1);
                if callee.insts[callee.params()[at]].ty != b.type_of(arg)
                    && b.module.types.as_pointer(b.type_of(arg)).is_some()
                    && b.module
                        .types
                        .as_pointer(callee.insts[callee.params()[at]].ty)
                        .is_none()
                {
                    b.func.insts[call].args[at + 1] = b.load(arg).into();
                }
            }
            Ok(Edit::Keep)
        })?;
        build(module, id, pass_by_value);
        let func = &mut module.functions[id];
        forward_temporaries(func, &module.names, |callee, at| {
            may_be_read[callee].push(at)
        });
        let unnamed = func
            .locals
            .iter()
            .filter(|&&local| func.insts[local].name.is_none() && is_only_an_argument(func, local));
        shader.temporaries.extend(unnamed.map(|&local| (id, local)));
    }
    for id in order {
        let params = module.functions[id].params().iter().enumerate();
        shader.out_params.extend(
            params
                .filter(|(at, _)| !may_be_read[id].contains(at))
                .map(|(_, &param)| (id, param)),
        );
    }
    Ok(())
}

/// Whether a local is passed to one call, stored to at most once, and loaded at most once.
fn is_only_an_argument(func: &Function, local: InstId) -> bool {
    let mut ops: Vec<Op> = func
        .live_insts()
        .map(|id| &func.insts[id])
        .filter(|i| i.values().any(|v| v == Value::Inst(local)))
        .map(|i| i.op)
        .collect();
    ops.retain(|&op| op != Op::Store);
    ops == [Op::FunctionCall, Op::Load]
}

fn pass_by_value(b: &mut Builder) {
    for param in b.func.params().to_vec() {
        let Some((StorageClass::Function, ty)) = b.module.types.as_pointer(b.func.insts[param].ty)
        else {
            continue;
        };
        let pointer = Value::Inst(param);
        let uses_it = |id: &InstId| {
            b.func.insts[*id]
                .values()
                .any(|value| b.func.root_pointer(value) == pointer)
        };
        let users: Vec<InstId> = b.func.live_insts().filter(uses_it).collect();
        if b.module.types.is_handle(ty)
            || users
                .iter()
                .any(|&id| !matches!(b.func.insts[id].op, Op::Load | Op::AccessChain))
        {
            continue;
        }
        let copy = b.local(ty, b.func.insts[param].name);
        b.func
            .map_uses(|value| if value == pointer { copy } else { value });
        b.func.insts[param].ty = ty;
        b.store(copy, pointer);
        insert_built(b, b.func.body(), 0);
    }
}

/// `reads` is told of each argument that may have a value when its call starts.
fn forward_temporaries(
    func: &mut Function,
    names: &glisten_base::Interner,
    mut reads: impl FnMut(FuncId, usize),
) {
    let mut uses = func.insts.table(0u32);
    func.for_each_use(|value| {
        if let Some(inst) = value.as_inst() {
            uses[inst] += 1;
        }
    });
    // glslang calls each of its temporaries `param`.
    let is_temporary = |func: &Function, value: Value| {
        func.defined_by(value, Op::Variable)
            .is_some_and(|local| local.name.is_none_or(|name| &names[name] == "param"))
    };
    let mut replaced = func.insts.table(None);
    for region in func.live_regions() {
        let nodes = func.regions[region].nodes.clone();
        let inst_at = |at: usize| {
            if let Node::Inst(id) = nodes[at] {
                Some(id)
            } else {
                None
            }
        };
        let mut removed = Vec::new();
        for (at, id) in (0..nodes.len()).filter_map(|at| Some((at, inst_at(at)?))) {
            let inst = func.insts[id].clone();
            let before = || (0..at).rev().map_while(inst_at);
            let store_to = |func: &Function, pointer| {
                before().find(|&id| {
                    func.insts[id].op == Op::Store && func.insts[id].value(0) == pointer
                })
            };
            if inst.op == Op::Load
                && is_temporary(func, inst.value(0))
                && inst
                    .value(0)
                    .as_inst()
                    .is_some_and(|local| uses[local] == 2)
            {
                replaced[id] =
                    store_to(func, inst.value(0)).map(|store| func.insts[store].value(1));
            }
            let Some(callee) = inst.callee() else {
                continue;
            };
            for (position, arg) in inst
                .values()
                .enumerate()
                .filter(|(_, arg)| arg.as_inst().is_some())
            {
                if !is_temporary(func, arg) {
                    reads(callee, position);
                    continue;
                }
                let copy_in = store_to(func, arg);
                let is_only_here = arg
                    .as_inst()
                    .is_some_and(|local| uses[local] == 2 + u32::from(copy_in.is_some()));
                if copy_in.is_some() || !is_only_here {
                    reads(callee, position);
                }
                let after = (at + 1..nodes.len())
                    .map_while(inst_at)
                    .take_while(|&id| matches!(func.insts[id].op, Op::Load | Op::Store));
                let after: Vec<InstId> = after.collect();
                let Some((copy_out, home)) =
                    copied_back(func, &uses, &after, arg).filter(|_| is_only_here)
                else {
                    continue;
                };
                let touches = |id: InstId| {
                    func.insts[id]
                        .values()
                        .any(|value| func.root_pointer(value) == home)
                };
                let source = copy_in.map(|store| func.insts[store].value(1));
                let last_write = before()
                    .take_while(|&id| Some(Value::Inst(id)) != source)
                    .find(|&id| touches(id) && func.insts[id].op != Op::Load);
                let is_current = source.is_none_or(|source| {
                    func.defined_by(source, Op::Load)
                        .is_some_and(|load| load.value(0) == home)
                        && before().any(|id| Value::Inst(id) == source)
                        && last_write.is_none_or(|id| func.insts[id].op == Op::AccessChain)
                });
                if is_current
                    && !touches(id)
                    && after
                        .iter()
                        .take_while(|&&id| id != copy_out)
                        .all(|&id| !touches(id))
                {
                    func.insts[id].args[position + 1] = home.into();
                    removed.extend(copy_in.into_iter().chain([copy_out]).map(Node::Inst));
                }
            }
        }
        func.regions[region]
            .nodes
            .retain(|node| !removed.contains(node));
    }
    func.replace_uses(&replaced);
}

/// The store that copies a temporary to a whole variable or parameter of the function, and that variable.
fn copied_back(
    func: &Function,
    uses: &SideTable<InstId, u32>,
    after: &[InstId],
    temporary: Value,
) -> Option<(InstId, Value)> {
    let &load = after
        .iter()
        .find(|&&id| func.insts[id].op == Op::Load && func.insts[id].value(0) == temporary)?;
    let &store = after.iter().find(|&&id| {
        func.insts[id].op == Op::Store && func.insts[id].value(1) == Value::Inst(load)
    })?;
    let home = func.insts[store].value(0);
    let is_own = matches!(func.insts[home.as_inst()?].op, Op::Variable | ops::PARAM);
    (is_own && uses[load] == 1).then_some((store, home))
}
