//! Adds what the sanitizer needs to know and a kernel would not show.
//!
//! Before: a specialized module with one entry point, before any variable is promoted.
//! After: each access chain is named by its path, `OBSERVE` instructions precede indices and
//! fences, and each small variable starts with an `UNINITIALIZED` value.

use glisten_base::{HashMap, SideTable, Span, Symbol};
use glisten_grammar::{MemorySemantics, StorageClass};
use glisten_ir::passes::for_each_function;
use glisten_ir::*;

use super::Event;

/// A larger variable stays in memory, where a word that was never written is seen as such.
const MAX_LEAVES: u32 = 256;

pub fn instrument(module: &mut Module) {
    for_each_function(module, |module, func| {
        let marked = marked_non_uniform(module, func);
        for region in func.live_regions() {
            for node in std::mem::take(&mut func.regions[region].nodes) {
                if let Node::Inst(id) = node {
                    Watcher {
                        module,
                        func,
                        region,
                        span: Span::NONE,
                    }
                    .inst(id, marked[id]);
                }
                func.regions[region].nodes.push(node);
            }
        }
        let homes = homes(func);
        for local in func.locals.clone() {
            start_undefined(
                module,
                func,
                homes[local],
                Value::Inst(local),
                func.insts[local].name,
            );
        }
    });
    module.with_function(module.entry_points[0].function, |module, func| {
        for id in module.globals.ids() {
            if let Global {
                class: StorageClass::Private,
                initializer: None,
                name,
                ..
            } = module.globals[id]
            {
                start_undefined(module, func, func.body(), Value::Global(id), name);
            }
        }
    });
}

/// The region at whose start each local comes into being. The IR lists all locals at the head of their
/// function, but one that only a loop's body uses, and that is declared after the loop starts, is the body's.
fn homes(func: &Function) -> SideTable<InstId, RegionId> {
    let uses_within = |root: RegionId| {
        let mut uses = HashMap::<InstId, u32>::default();
        let regions = func.regions_within(root);
        let insts = regions.into_iter().flat_map(|region| func.insts_in(region));
        for used in insts
            .flat_map(|inst| func.insts[inst].values())
            .filter_map(Value::as_inst)
        {
            if func.insts[used].op == Op::Variable {
                *uses.entry(used).or_default() += 1;
            }
        }
        uses
    };
    let mut homes = func.insts.table(func.body());
    let all = uses_within(func.body());
    let constructs = func
        .live_regions()
        .into_iter()
        .flat_map(|region| func.constructs_in(region));
    for Construct { arms, span, .. } in constructs
        .map(|id| &func.constructs[id])
        .filter(|construct| matches!(construct.kind, ConstructKind::Loop))
    {
        for (local, count) in uses_within(arms[0]) {
            if count == all[&local] && !span.is_none() && func.insts[local].span.start > span.start
            {
                homes[local] = arms[0];
            }
        }
    }
    homes
}

fn start_undefined(
    module: &Module,
    func: &mut Function,
    home: RegionId,
    variable: Value,
    name: Option<Symbol>,
) {
    let Some((_, ty)) = module.types.as_pointer(module.type_of(func, variable)) else {
        return;
    };
    if module.leaf_count(ty) <= MAX_LEAVES && !module.types.is_handle(ty) {
        let value = func.insts.push(Inst {
            name,
            ..Inst::new(ops::UNINITIALIZED, ty, Operands::new(), Span::NONE)
        });
        let operands = smallvec![variable.into(), Value::Inst(value).into()];
        let store = func
            .insts
            .push(Inst::new(Op::Store, Type::VOID, operands, Span::NONE));
        func.regions[home]
            .nodes
            .splice(..0, [value, store].map(Node::Inst));
    }
}

/// The instructions that are marked NonUniform, or that a marked pointer or descriptor comes from.
/// Compilers differ in which of these they mark.
fn marked_non_uniform(module: &Module, func: &Function) -> SideTable<InstId, bool> {
    let mut marked = func.insts.table(false);
    let mut work: Vec<InstId> = func
        .live_insts()
        .filter(|&id| func.insts[id].flags.has(Flags::NON_UNIFORM))
        .collect();
    while let Some(id) = work.pop() {
        if !std::mem::replace(&mut marked[id], true) {
            let sources = func.insts[id].values().filter_map(Value::as_inst);
            work.extend(sources.filter(|&source| module.types.is_handle(func.insts[source].ty)));
        }
    }
    marked
}

/// Adds events to the end of a region.
struct Watcher<'a> {
    module: &'a mut Module,
    func: &'a mut Function,
    region: RegionId,
    span: Span,
}

impl Watcher<'_> {
    fn inst(&mut self, id: InstId, is_non_uniform: bool) {
        let inst = self.func.insts[id].clone();
        self.span = inst.span;
        let constant = |index: usize| self.module.as_u32(inst.args.get(index)?.as_value()?);
        let has = |index: usize, wanted: &[MemorySemantics]| {
            constant(index).is_some_and(|bits| wanted.iter().any(|bit| bits & bit.0 != 0))
        };
        let releases = has(
            2,
            &[
                MemorySemantics::Release,
                MemorySemantics::AcquireRelease,
                MemorySemantics::SequentiallyConsistent,
            ],
        );
        let orders_buffers = has(
            2,
            &[MemorySemantics::UniformMemory, MemorySemantics::ImageMemory],
        );
        match inst.op {
            Op::AccessChain | Op::InBoundsAccessChain => self.chain(id, is_non_uniform),
            Op::VectorExtractDynamic | Op::VectorInsertDynamic => {
                let vector = inst.value(0);
                let index = inst.value(inst.args.len() - 1);
                self.index(
                    &self.path(vector),
                    self.module.type_of(self.func, vector),
                    index,
                );
            }
            Op::FunctionCall => self.name_arguments(&inst),
            Op::MemoryBarrier => self.observe(Event::Fence, None, &[]),
            Op::ControlBarrier if orders_buffers => self.observe(Event::Fence, None, &[]),
            op if releases && ops::is_atomic(op) => self.observe(Event::Fence, None, &[]),
            _ => {}
        }
    }

    /// The variable that stands in for an `out` argument takes the name of its parameter.
    fn name_arguments(&mut self, call: &Inst) {
        let Some(callee) = call.callee().map(|id| &self.module.functions[id]) else {
            return;
        };
        for (argument, &param) in call.values().zip(callee.params()) {
            if let Some(local) = argument
                .as_inst()
                .filter(|&local| self.func.insts[local].op == Op::Variable)
            {
                self.func.insts[local].name =
                    self.func.insts[local].name.or(callee.insts[param].name);
            }
        }
    }

    fn observe(&mut self, event: Event, path: Option<&str>, values: &[Value]) {
        let operands = [Operand::Literal(event as u32)]
            .into_iter()
            .chain(values.iter().map(|&value| value.into()));
        let name = path.map(|path| self.module.names.intern(path));
        let id = self.func.insts.push(Inst {
            name,
            ..Inst::new(ops::OBSERVE, Type::VOID, operands.collect(), self.span)
        });
        self.func.regions[self.region].nodes.push(Node::Inst(id));
    }

    /// What the source calls a value; nothing for a block without an instance name.
    fn path(&self, value: Value) -> String {
        if let Value::Global(global) = value
            && self.module.global_name(global).is_empty()
            && let Some((set, binding)) = self.module.globals[global].set_and_binding()
        {
            return format!("set{set}_binding{binding}");
        }
        let name = match value {
            Value::Inst(inst) => self.func.insts[inst].name,
            Value::Global(global) => self.module.globals[global].name,
            Value::Const(constant) => self.module.const_names.get(&constant).copied(),
        };
        match (
            name.map(|name| &self.module.names[name]),
            value.as_inst().map(|inst| &self.func.insts[inst]),
        ) {
            (None, Some(inst)) if matches!(inst.op, Op::Load | Op::CopyObject) => {
                self.path(inst.value(0))
            }
            (name, _) => name.unwrap_or("").into(),
        }
    }

    fn index(&mut self, path: &str, composite: Type, index: Value) {
        let length = self.module.part_count(composite);
        if let Some(length) = length.filter(|&length| {
            self.module
                .as_u32(index)
                .is_none_or(|known| known >= length)
        }) {
            let length = self.module.u32(length).into();
            self.observe(Event::Index, Some(path), &[index, length]);
        }
    }

    fn chain(&mut self, id: InstId, is_non_uniform: bool) {
        let inst = self.func.insts[id].clone();
        let Some((_, mut ty)) = self
            .module
            .types
            .as_pointer(self.module.type_of(self.func, inst.value(0)))
        else {
            return;
        };
        // The host's own code indexes the exchange, and does so for a chain of the shader's that is checked already.
        if matches!(inst.value(0), Value::Global(id) if self.module.globals[id].class == StorageClass::Output)
        {
            return;
        }
        let mut path = self.path(inst.value(0));
        let descriptors =
            analysis::uniformity::descriptor_indices(self.module, self.func, &inst).count();
        for (position, index) in inst.values().skip(1).enumerate() {
            let known = self.module.as_u32(index);
            if let Some(member) = self
                .module
                .types
                .as_struct(ty)
                .and_then(|block| block.members.get(known? as usize))
            {
                let name = member
                    .name
                    .map_or(format!("_{}", known.unwrap_or(0)), |name| {
                        self.module.names[name].into()
                    });
                path = if path.is_empty() {
                    name
                } else {
                    format!("{path}.{name}")
                };
            } else {
                self.index(&path, ty, index);
                let is_marked = index
                    .as_inst()
                    .is_some_and(|index| self.func.insts[index].flags.has(Flags::NON_UNIFORM));
                if position < descriptors && known.is_none() && !is_non_uniform && !is_marked {
                    self.observe(Event::Descriptor, Some(&path), &[index]);
                }
            }
            ty = self.module.types.part(ty, known.unwrap_or(0)).unwrap_or(ty);
        }
        self.func.insts[id].name = Some(self.module.names.intern(&path));
    }
}
