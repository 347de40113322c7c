//! Removes the copies that compilers make around calls.
//!
//! After: a parameter that is only read is passed by value, and a variable that is an `out` or `inout`
//! argument is passed itself where no one could tell.

use glisten_base::{HashSet, Interner, SideTable};
use glisten_grammar::StorageClass;
use glisten_ir::*;

use crate::edit::*;
use crate::shader::Shader;
use crate::support::Legal;

pub fn simplify_arguments(shader: &mut Shader) -> Legal {
    let module = &mut shader.module;
    let mut read_params = HashSet::default();
    let order = module.live_functions();
    for &id in &order {
        rewrite(module, id, |b, call| {
            load_value_arguments(b, call);
            Ok(Edit::Keep)
        })?;
        build(module, id, pass_by_value);
        let func = &mut module.functions[id];
        forward_temporaries(func, &module.names, &mut read_params);
        for &local in &func.locals {
            if func.insts[local].name.is_none() && is_only_an_argument(func, local) {
                shader.temporaries.insert((id, local));
            }
        }
    }
    for id in order {
        for (position, &param) in module.functions[id].params().iter().enumerate() {
            if !read_params.contains(&(id, position)) {
                shader.out_params.insert((id, param));
            }
        }
    }
    Ok(())
}

/// Loads each pointer that is passed where the callee now takes a value.
fn load_value_arguments(b: &mut Builder, call: InstId) {
    let Some(callee) = b.func.insts[call].callee() else {
        return;
    };
    for at in 0..b.module.functions[callee].params().len() {
        let callee = &b.module.functions[callee];
        let is_pointer = |ty| b.module.types.as_pointer(ty).is_some();
        let arg = b.func.insts[call].value(at + 1);
        if is_pointer(b.type_of(arg)) && !is_pointer(callee.insts[callee.params()[at]].ty) {
            b.func.insts[call].args[at + 1] = b.load(arg).into();
        }
    }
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

/// Passes variables in place of their copies. Adds to `read_params` each callee and position whose argument may
/// have a value when the call starts.
fn forward_temporaries(
    func: &mut Function,
    names: &Interner,
    read_params: &mut HashSet<(FuncId, usize)>,
) {
    let mut uses = func.insts.table(0u32);
    func.for_each_use(|value| {
        if let Value::Inst(inst) = value {
            uses[inst] += 1;
        }
    });
    let mut replaced = func.insts.table(None);
    for region in func.live_regions() {
        let nodes = func.regions[region].nodes.clone();
        let mut removed = HashSet::default();
        for (at, &node) in nodes.iter().enumerate() {
            let Node::Inst(id) = node else {
                continue;
            };
            let inst = func.insts[id].clone();
            let around = Around {
                before: &nodes[..at],
                after: &nodes[at + 1..],
                uses: &uses,
            };
            if inst.op == Op::Load
                && temporary(func, names, inst.value(0)).is_some_and(|local| uses[local] == 2)
            {
                let store = around.store_to(func, inst.value(0));
                replaced[id] = store.map(|store| func.insts[store].value(1));
            }
            let Some(callee) = inst.callee() else {
                continue;
            };
            for (position, arg) in inst.values().enumerate() {
                if arg.as_inst().is_none() {
                    continue;
                }
                let Some(local) = temporary(func, names, arg) else {
                    read_params.insert((callee, position));
                    continue;
                };
                let copy_in = around.store_to(func, arg);
                let is_only_here = uses[local] == 2 + u32::from(copy_in.is_some());
                if copy_in.is_some() || !is_only_here {
                    read_params.insert((callee, position));
                }
                if is_only_here
                    && let Some((copy_out, home)) = around.copied_back(func, arg)
                    && around.can_stand_in(func, id, home, copy_in, copy_out)
                {
                    func.insts[id].args[position + 1] = home.into();
                    removed.extend(copy_in);
                    removed.insert(copy_out);
                }
            }
        }
        let nodes = &mut func.regions[region].nodes;
        nodes.retain(|node| !matches!(node, Node::Inst(id) if removed.contains(id)));
    }
    func.replace_uses(&replaced);
}

/// A variable that a compiler made. glslang calls each of its own `param`.
fn temporary(func: &Function, names: &Interner, value: Value) -> Option<InstId> {
    let variable = func.defined_by(value, Op::Variable)?;
    match variable.name {
        Some(name) if &names[name] != "param" => None,
        _ => value.as_inst(),
    }
}

/// The nodes on each side of an instruction in its region.
struct Around<'a> {
    before: &'a [Node],
    after: &'a [Node],
    uses: &'a SideTable<InstId, u32>,
}

fn as_inst(node: &Node) -> Option<InstId> {
    match *node {
        Node::Inst(id) => Some(id),
        Node::Construct(_) => None,
    }
}

impl Around<'_> {
    /// Nearest first, as far back as the last construct.
    fn earlier(&self) -> impl Iterator<Item = InstId> {
        self.before.iter().rev().map_while(as_inst)
    }

    /// The loads and stores that follow at once.
    fn copies_after(&self, func: &Function) -> impl Iterator<Item = InstId> {
        let later = self.after.iter().map_while(as_inst);
        later.take_while(|&id| matches!(func.insts[id].op, Op::Load | Op::Store))
    }

    fn store_to(&self, func: &Function, pointer: Value) -> Option<InstId> {
        self.earlier()
            .find(|&id| func.insts[id].op == Op::Store && func.insts[id].value(0) == pointer)
    }

    /// The store that copies a temporary to a whole variable or parameter of the function, and that variable.
    fn copied_back(&self, func: &Function, temporary: Value) -> Option<(InstId, Value)> {
        let find = |op: Op, at: usize, operand: Value| {
            self.copies_after(func)
                .find(|&id| func.insts[id].op == op && func.insts[id].value(at) == operand)
        };
        let load = find(Op::Load, 0, temporary)?;
        let store = find(Op::Store, 1, Value::Inst(load))?;
        let home = func.insts[store].value(0);
        let is_own = matches!(func.insts[home.as_inst()?].op, Op::Variable | ops::PARAM);
        (is_own && self.uses[load] == 1).then_some((store, home))
    }

    /// Whether `home` has the temporary's value at the call, and nothing else touches it until the copy back.
    fn can_stand_in(
        &self,
        func: &Function,
        call: InstId,
        home: Value,
        copy_in: Option<InstId>,
        copy_out: InstId,
    ) -> bool {
        let touches = |id: InstId| {
            func.insts[id]
                .values()
                .any(|value| func.root_pointer(value) == home)
        };
        if let Some(store) = copy_in {
            let source = func.insts[store].value(1);
            let is_of_home = func
                .defined_by(source, Op::Load)
                .is_some_and(|load| load.value(0) == home);
            let is_near = self.earlier().any(|id| Value::Inst(id) == source);
            let mut since = self.earlier().take_while(|&id| Value::Inst(id) != source);
            let may_write = |id: InstId| {
                touches(id) && !matches!(func.insts[id].op, Op::Load | Op::AccessChain)
            };
            if !is_of_home || !is_near || since.any(may_write) {
                return false;
            }
        }
        let mut until_copied = self.copies_after(func).take_while(|&id| id != copy_out);
        !touches(call) && !until_copied.any(touches)
    }
}
