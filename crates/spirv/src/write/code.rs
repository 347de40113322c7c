//! Writes a function's regions as blocks, and their parameters as phis.

use glisten_base::{SideTable, Span};
use glisten_caps::Atom;
use glisten_grammar::Capability;
use glisten_ir::*;

use super::Writer;
use crate::binary;

#[derive(PartialEq)]
pub(super) enum Part {
    Header,
    Whole,
}

pub(super) fn write_function(writer: &mut Writer, id: FuncId, part: Part) {
    let func = &writer.module.functions[id];
    let mut code = Code {
        writer,
        func,
        values: func.insts.table(0),
        joins: TargetTable::default(),
        block: 0,
        line: None,
        scope: None,
        inner_scope: 0,
        globals: Vec::with_capacity(32),
    };
    code.writer.out.code.words.reserve(func.insts.len() * 6);
    code.header(id);
    if part == Part::Whole {
        let entry = code.writer.fresh();
        code.start_block(entry);
        for &local in &func.locals {
            code.inst(local);
        }
        code.scope = code
            .writer
            .options
            .debug_info
            .map(|_| code.writer.describe_function(id, &code.values));
        code.locate(func.span);
        code.region(func.body());
    }
    code.push(Op::FunctionEnd, &[]);
    for (inst, decorations) in func
        .inst_decorations
        .iter()
        .filter(|(inst, _)| code.values[*inst] != 0)
    {
        code.writer.decorate(code.values[*inst], None, decorations);
    }
    code.writer.used_globals[id] = code.globals;
}

/// The block that stands for a target, and the edges into it so far.
#[derive(Clone, Default)]
struct Join {
    label: u32,
    edges: Vec<(u32, SmallVec<[u32; 4]>)>,
}

struct Code<'a, 'w> {
    writer: &'a mut Writer<'w>,
    func: &'w Function,
    values: SideTable<InstId, u32>,
    joins: TargetTable<Join>,
    block: u32,
    /// The file and line of the last `OpLine` in this block.
    line: Option<(u32, u32)>,
    /// The function's `DebugFunction`, once its variables have been written.
    scope: Option<u32>,
    /// What the last `DebugScope` named.
    inner_scope: u32,
    globals: Vec<GlobalId>,
}

impl Code<'_, '_> {
    fn push(&mut self, op: Op, operands: &[u32]) {
        self.writer.out.code.push(op, operands);
    }

    #[inline]
    fn value(&mut self, value: Value) -> u32 {
        match value {
            Value::Inst(inst) => self.values[inst],
            Value::Const(constant) => self.writer.constant(constant),
            Value::Global(global) => {
                self.globals.push(global);
                self.writer.global(global)
            }
        }
    }

    /// Gives an instruction's result its id, name and decorations.
    #[inline]
    fn define(&mut self, id: InstId) -> u32 {
        let inst = &self.func.insts[id];
        let result = self.writer.fresh();
        self.values[id] = result;
        if inst.name.is_some() || inst.flags != Flags::NONE {
            self.annotate(result, inst);
        }
        result
    }

    fn annotate(&mut self, result: u32, inst: &Inst) {
        // Where a narrow type may only be stored, even a name is a use that its values cannot have.
        let capability = match inst.ty.component() {
            Some(Scalar::I8 | Scalar::U8) => Capability::Int8,
            Some(Scalar::I16 | Scalar::U16) => Capability::Int16,
            Some(Scalar::F16) => Capability::Float16,
            _ => Capability::Shader,
        };
        if capability == Capability::Shader
            || self
                .writer
                .options
                .profile
                .atoms
                .contains(Atom::capability(capability))
        {
            self.writer.name(result, inst.name);
        }
        for (_, decoration) in Flags::DECORATIONS
            .iter()
            .filter(|(flag, _)| inst.flags.has(*flag))
        {
            self.writer
                .out
                .annotations
                .push(Op::Decorate, &[result, decoration.0]);
        }
    }

    fn header(&mut self, id: FuncId) {
        let func = self.func;
        let types = [func.result]
            .into_iter()
            .chain(func.params().iter().map(|&param| func.insts[param].ty));
        let types: Vec<u32> = types.map(|ty| self.writer.ty(ty)).collect();
        let signature = self.writer.unique_type(Op::TypeFunction, &types);
        let result = self.writer.ids.functions[id];
        self.writer.name(result, func.name);
        self.writer.decorate(result, None, &func.decorations);
        self.locate(func.span);
        self.push(Op::Function, &[types[0], result, func.control.0, signature]);
        for (&param, &ty) in func.params().iter().zip(&types[1..]) {
            let result = self.define(param);
            self.push(Op::FunctionParameter, &[ty, result]);
        }
    }

    #[inline]
    fn locate(&mut self, span: Span) {
        if self.writer.options.sources.is_some() {
            self.write_place(span);
        }
    }

    fn write_place(&mut self, span: Span) {
        let Some(place) = self
            .writer
            .options
            .sources
            .and_then(|sources| sources.locate(span))
        else {
            return;
        };
        let file = self.writer.string(place.name);
        if self.writer.options.debug_info.is_some() && self.scope.is_none() {
            return;
        }
        match (self.line.replace((file, place.line)), self.scope) {
            (previous, None) if previous == self.line => {}
            (_, None) => self.push(Op::Line, &[file, place.line, place.column]),
            (previous, Some(function)) => {
                let scope = self.writer.scope_at(function, span);
                if std::mem::replace(&mut self.inner_scope, scope) != scope || previous.is_none() {
                    self.writer.describe_scope(scope);
                }
                if previous != self.line {
                    self.writer.describe_line(span);
                }
            }
        }
    }

    fn inst(&mut self, id: InstId) {
        let inst = &self.func.insts[id];
        self.locate(inst.span);
        // Nothing else is written to the code meanwhile, so the operands go straight there.
        let start = self.writer.out.code.begin();
        let mut words = std::mem::take(&mut self.writer.out.code.words);
        let (has_type, has_result) = match inst.op.info() {
            Some(info) => (info.has_type(), info.has_result()),
            None => (inst.ty != Type::VOID, inst.ty != Type::VOID),
        };
        if has_type {
            words.push(self.writer.ty(inst.ty));
        }
        if has_result {
            words.push(self.define(id));
        }
        let mut op = inst.op;
        let mut args = &inst.args[..];
        if let Some(set) = op.set() {
            words.extend([self.writer.import(set), op.opcode()]);
            op = Op::ExtInst;
        } else if let (Op::ExtInst, [Operand::String(set), rest @ ..]) = (op, args) {
            words.push(self.writer.import(&self.writer.module.names[*set]));
            args = rest;
        }
        for &arg in args {
            match arg {
                Operand::Value(value) => words.push(self.value(value)),
                _ => self.writer.operand(arg, &mut words),
            }
        }
        self.writer.out.code.words = words;
        self.writer.out.code.end(start, op);
        if self.writer.out.declarations.overflowed || self.writer.out.code.overflowed {
            self.writer.too_long.get_or_insert(inst.span);
        }
        if let Some(function) = self.scope
            && has_result
            && self.writer.module.types.as_pointer(inst.ty).is_none()
        {
            self.writer.describe_value(function, inst, self.values[id]);
        }
    }

    fn start_block(&mut self, label: u32) {
        self.push(Op::Label, &[label]);
        self.block = label;
        self.line = None;
    }

    fn label(&mut self, target: Target) -> u32 {
        if self.joins[target].label == 0 {
            self.joins[target].label = self.writer.fresh();
        }
        self.joins[target].label
    }

    /// Records an edge from the current block, and returns the label that it goes to.
    fn edge(&mut self, target: Target, args: impl IntoIterator<Item = Value>) -> u32 {
        let mut ids = SmallVec::new();
        for arg in args {
            ids.push(self.value(arg));
        }
        if !ids.is_empty() {
            self.joins[target].edges.push((self.block, ids));
        }
        self.label(target)
    }

    fn exit_edge(&mut self, region: RegionId) -> u32 {
        let exit = &self.func.regions[region].exit;
        self.edge(exit.target, exit.args.iter().copied())
    }

    /// The edge from the head of a construct into an arm.
    fn entry_edge(&mut self, arm: RegionId) -> u32 {
        let func = self.func;
        self.edge(
            Target::Enter(arm),
            func.regions[arm]
                .params
                .iter()
                .map(|&param| func.insts[param].value(0)),
        )
    }

    /// Starts the block of a target whose edges are all known.
    fn join(&mut self, target: Target) {
        let label = self.label(target);
        self.start_block(label);
        let edges = std::mem::take(&mut self.joins[target].edges);
        for (index, &param) in self.func.params_of(target).iter().enumerate() {
            let ty = self.writer.ty(self.func.insts[param].ty);
            match edges.first().map(|(_, args)| args[index]) {
                Some(only) if edges.iter().all(|(_, args)| args[index] == only) => {
                    self.values[param] = only
                }
                Some(_) => {
                    let head = [ty, self.define(param)];
                    let pairs = edges.iter().flat_map(|(block, args)| [args[index], *block]);
                    self.push(Op::Phi, &head.into_iter().chain(pairs).collect::<Vec<_>>());
                }
                None => {
                    let result = self.define(param);
                    self.push(Op::Undef, &[ty, result]);
                }
            }
        }
    }

    fn region(&mut self, id: RegionId) {
        let region = &self.func.regions[id];
        self.nodes(&region.nodes);
        let ended = |node: &Node| matches!(node, Node::Inst(id) if ops::row(self.func.insts[*id].op).effect == ops::Effect::Ends);
        match (region.exit.target, region.exit.args.first()) {
            (Target::Unreachable, _) if region.nodes.last().is_some_and(ended) => {}
            (Target::Unreachable, _) => self.push(Op::Unreachable, &[]),
            (Target::Return, None) => self.push(Op::Return, &[]),
            (Target::Return, Some(&value)) => {
                let value = self.value(value);
                self.push(Op::ReturnValue, &[value]);
            }
            _ => {
                let label = self.exit_edge(id);
                self.push(Op::Branch, &[label]);
            }
        }
    }

    fn nodes(&mut self, nodes: &[Node]) {
        for &node in nodes {
            match node {
                Node::Inst(id) => self.inst(id),
                Node::Construct(id) => self.construct(id),
            }
        }
    }

    fn construct(&mut self, id: ConstructId) {
        let construct = &self.func.constructs[id];
        self.locate(construct.span);
        match &construct.kind {
            ConstructKind::If(condition) => self.branch(id, *condition),
            ConstructKind::Loop => self.repeat(id),
            ConstructKind::Switch(selector, cases) => self.switch(id, Some(*selector), cases),
            ConstructKind::Block => self.switch(
                id,
                None,
                &[Case {
                    is_default: true,
                    ..Case::default()
                }],
            ),
        }
        self.join(Target::After(id));
    }

    fn merge(&mut self, op: Op, id: ConstructId, continuing: Option<u32>) {
        let control = &self.func.constructs[id].control;
        let labels = [self.label(Target::After(id))]
            .into_iter()
            .chain(continuing);
        let words: SmallVec<[u32; 4]> = labels
            .chain(control.iter().copied())
            .chain(control.is_empty().then_some(0))
            .collect();
        self.push(op, &words);
    }

    fn branch(&mut self, id: ConstructId, condition: Value) {
        let func = self.func;
        let condition = self.value(condition);
        let arms = &func.constructs[id].arms;
        let bare_exit = func.as_conditional_exit(id).is_some_and(|arm| {
            match func.regions[arms[arm]].exit.target {
                Target::After(outer) => matches!(func.constructs[outer].kind, ConstructKind::Loop),
                _ => false,
            }
        });
        if bare_exit {
            let labels = [self.exit_edge(arms[0]), self.exit_edge(arms[1])];
            return self.push(Op::BranchConditional, &[condition, labels[0], labels[1]]);
        }
        // One arm that does nothing needs no block. Two would be the same edge twice.
        let idle = |&arm: &RegionId| {
            func.regions[arm].nodes.is_empty() && func.regions[arm].exit.target == Target::After(id)
        };
        let skipped = arms.iter().copied().rfind(idle);
        let labels = [0, 1].map(|i| {
            if Some(arms[i]) == skipped {
                self.exit_edge(arms[i])
            } else {
                self.entry_edge(arms[i])
            }
        });
        self.merge(Op::SelectionMerge, id, None);
        self.push(Op::BranchConditional, &[condition, labels[0], labels[1]]);
        for &arm in arms.iter().filter(|&&arm| Some(arm) != skipped) {
            self.join(Target::Enter(arm));
            self.region(arm);
        }
    }

    fn switch(&mut self, id: ConstructId, selector: Option<Value>, cases: &[Case]) {
        let arms = &self.func.constructs[id].arms;
        let scalar =
            selector.and_then(|value| self.writer.module.type_of(self.func, value).component());
        let mut words = vec![selector.map_or(0, |value| self.value(value)), 0];
        if selector.is_none() {
            let ty = self.writer.ty(Type::U32);
            let zero = self.writer.fresh();
            self.writer
                .out
                .declarations
                .push(Op::Constant, &[ty, zero, 0]);
            words[0] = zero;
        }
        for (case, &arm) in cases.iter().zip(arms) {
            let label = self.entry_edge(arm);
            if case.is_default {
                words[1] = label;
            }
            for &bits in &case.values {
                binary::encode_number(Number::new(scalar.unwrap_or(Scalar::U32), bits), &mut words);
                words.push(label);
            }
        }
        self.merge(Op::SelectionMerge, id, None);
        self.push(Op::Switch, &words);
        for &arm in arms {
            self.join(Target::Enter(arm));
            self.region(arm);
        }
    }

    fn repeat(&mut self, id: ConstructId) {
        let func = self.func;
        let body = func.constructs[id].arms[0];
        let continuing = func.constructs[id].arms[1];
        let header = self.label(Target::Enter(body));
        let before = self.block;
        self.push(Op::Branch, &[header]);
        self.start_block(header);
        let mut back_edge_slots = Vec::new();
        for &param in &func.regions[body].params {
            let ty = self.writer.ty(func.insts[param].ty);
            let initial = self.value(func.insts[param].value(0));
            let result = self.define(param);
            self.push(Op::Phi, &[ty, result, initial, before, 0, 0]);
            back_edge_slots.push(self.writer.out.code.words.len() - 2);
        }
        let continue_label = self.label(Target::Enter(continuing));
        let first = self.writer.fresh();
        self.merge(Op::LoopMerge, id, Some(continue_label));
        self.push(Op::Branch, &[first]);
        self.start_block(first);
        self.region(body);
        self.join(Target::Enter(continuing));
        self.continuing(continuing, header);
        for (&slot, &arg) in back_edge_slots
            .iter()
            .zip(&func.regions[continuing].exit.args)
        {
            let pair = [self.value(arg), self.block];
            self.writer.out.code.words[slot..slot + 2].copy_from_slice(&pair);
        }
    }

    /// The block with the back edge is the only one of a continue construct that may leave the loop.
    fn continuing(&mut self, region: RegionId, header: u32) {
        let func = self.func;
        if let [before @ .., Node::Construct(last)] = &func.regions[region].nodes[..]
            && let Some(leaving) = func.as_conditional_exit(*last)
            && let ConstructKind::If(condition) = func.constructs[*last].kind
        {
            self.nodes(before);
            let mut words = [self.value(condition), header, header];
            words[1 + leaving] = self.exit_edge(func.constructs[*last].arms[leaving]);
            return self.push(Op::BranchConditional, &words);
        }
        self.nodes(&func.regions[region].nodes);
        self.push(Op::Branch, &[header]);
    }
}
