//! A function's instructions.
//!
//! Each phi, and each value that is used outside its region, goes through a temporary variable, which
//! SSA promotion then turns into parameters.

mod marks;
mod structure;

use glisten_base::{HashMap, SideTable, Span};
use glisten_grammar::{Category, FunctionControl};
use glisten_ir::*;

use super::flow::{BlockId, Flow};
use super::{Entity, Reader, at, declarations, literal};
use crate::binary::{self, Instruction, Result, invalid};

/// Reads from `OpFunction` up to `OpFunctionEnd`. Returns the function and its temporaries.
pub(super) fn read_function(
    reader: &Reader,
    module: &mut Module,
    instructions: &[Instruction],
    span: Span,
) -> Result<(Function, Vec<InstId>)> {
    let first_label = instructions.iter().position(|inst| inst.op == Op::Label);
    let (head, blocks) = instructions.split_at(first_label.unwrap_or(instructions.len()));
    let func = Function {
        name: reader.annotations.name(module, head[0].result, None),
        span,
        result: reader.ty(head[0].ty)?,
        control: FunctionControl(head[0].words[0]),
        decorations: reader.decorations(module, head[0].result, None)?,
        ..Function::default()
    };
    let is_wide = |ty: Type| ty.component().is_some_and(|scalar| scalar.bits() == 64);
    let wide: Vec<u32> = instructions
        .iter()
        .filter(|inst| inst.ty != 0 && reader.ty(inst.ty).is_ok_and(is_wide))
        .map(|inst| inst.result)
        .collect();
    let flow = Flow::new(blocks, |selector| {
        let constant = reader
            .constant(selector)
            .is_ok_and(|id| is_wide(module.consts[id].ty));
        1 + usize::from(constant || wide.contains(&selector))
    })?;
    let mut code = Code {
        reader,
        flow: &flow,
        out: Builder::new(module, func),
        values: HashMap::default(),
        homes: SideTable::default(),
        closed: SideTable::default(),
        spills: HashMap::default(),
        phis: HashMap::default(),
        phi_inputs: SideTable::default(),
        temporaries: Vec::new(),
        exits: SideTable::default(),
        visited: SideTable::default(),
        depth: 0,
        marking: Default::default(),
    };
    for inst in &head[1..] {
        code.located(inst, |code| match inst.op {
            Op::FunctionParameter => {
                let param = code.out.param(reader.data_type(inst.ty)?);
                code.define(inst.result, param)?;
                code.mark_by_name(param);
                Ok(())
            }
            Op::Line | Op::NoLine | Op::ExtInst => code.inst(inst),
            _ => Err(invalid("this instruction must be in a block")),
        })?;
    }
    code.declare_phis()?;
    if let Some(entry) = flow.blocks.ids().next() {
        code.follow(entry)?;
    }
    code.store_spills();
    Ok((code.out.finish(), code.temporaries))
}

/// Promotes the temporaries alone: the module's own variables stay as they were written.
pub(super) fn promote_temporaries(
    module: &mut Module,
    func: &mut Function,
    temporaries: Vec<InstId>,
) {
    let mut own = std::mem::replace(&mut func.locals, temporaries);
    own.retain(|local| func.locals.binary_search(local).is_err());
    passes::promote(module, func);
    func.locals.extend(own);
    passes::remove_dead_code(func);
}

struct Code<'a> {
    reader: &'a Reader<'a>,
    flow: &'a Flow<'a>,
    out: Builder<'a>,
    values: HashMap<u32, Value>,
    /// The region that holds an instruction; none for variables.
    homes: SideTable<InstId, Option<RegionId>>,
    /// Regions whose values are out of scope.
    closed: SideTable<RegionId, bool>,
    /// The temporary of each value that is used outside its region.
    spills: HashMap<InstId, Value>,
    /// The temporary of each phi.
    phis: HashMap<u32, Value>,
    /// The temporaries that a block must set before it ends, and the ids of their values.
    phi_inputs: SideTable<BlockId, Vec<(Value, u32)>>,
    temporaries: Vec<InstId>,
    /// For the blocks that enclosing constructs have claimed: the exit that a branch to them is.
    exits: SideTable<BlockId, Option<Target>>,
    visited: SideTable<BlockId, bool>,
    depth: u32,
    marking: marks::Marking,
}

impl Code<'_> {
    fn located<T>(
        &mut self,
        inst: &Instruction,
        read: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        read(self).map_err(|error| at(error, inst, self.out.span))
    }

    fn temporary(&mut self, ty: Type) -> Value {
        let variable = self.out.local(ty, None);
        self.temporaries.extend(variable.as_inst());
        variable
    }

    fn declare_phis(&mut self) -> Result<()> {
        for phi in self
            .flow
            .blocks
            .values()
            .flat_map(|block| block.body)
            .filter(|inst| inst.op == Op::Phi)
        {
            self.located(phi, |code| {
                let variable = code.temporary(code.reader.data_type(phi.ty)?);
                code.phis.insert(phi.result, variable);
                for &[value, label] in phi.words.as_chunks().0 {
                    code.phi_inputs[code.flow.block(label)?].push((variable, value));
                }
                Ok(())
            })?;
        }
        Ok(())
    }

    /// Reads all of a block but its terminator.
    fn instructions(&mut self, id: BlockId) -> Result<()> {
        let block = &self.flow.blocks[id];
        for inst in block.body {
            self.located(inst, |code| code.inst(inst))?;
        }
        self.mark_end_of_block();
        for (variable, input) in std::mem::take(&mut self.phi_inputs[id]) {
            let value = self.located(block.terminator, |code| code.value(input))?;
            self.out.store(variable, value);
        }
        Ok(())
    }

    fn inst(&mut self, inst: &Instruction) -> Result<()> {
        let reader = self.reader;
        let mut op = inst.op;
        let mut words = inst.words;
        let mut set = None;
        self.note_debug_information(inst);
        match op {
            Op::Line | Op::NoLine => {
                self.out.span = reader.lines.span(inst).unwrap_or_default();
                return Ok(());
            }
            Op::Nop | Op::SelectionMerge | Op::LoopMerge => return Ok(()),
            Op::Undef => {
                let undefined = self.out.module.undef(reader.data_type(inst.ty)?);
                return self.bind(inst.result, undefined.into());
            }
            Op::Variable => return self.variable(inst),
            Op::Phi => {
                let load = Inst::new(
                    Op::Load,
                    reader.ty(inst.ty)?,
                    smallvec![self.phis[&inst.result].into()],
                    self.out.span,
                );
                let id = self.out.push(load);
                return self.define(inst.result, id);
            }
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR => match reader.entity(words[0]) {
                Entity::Set(name) => match Op::extended(&self.out.module.names[name], words[1]) {
                    Some(known) => (op, words) = (known, &words[2..]),
                    None => set = Some(name),
                },
                Entity::Dropped => {
                    self.out.span = reader.lines.span(inst).unwrap_or(self.out.span);
                    return Ok(());
                }
                _ => {
                    return Err(invalid(format_args!(
                        "%{} is not an instruction set",
                        words[0]
                    )));
                }
            },
            _ => {}
        }
        let mut args = Operands::new();
        for (kind, words) in binary::operands(binary::inputs(op), words) {
            args.push(match (set.take(), kind.category()) {
                (Some(name), _) => Operand::String(name),
                (_, Category::Id) => self.operand(words[0])?,
                _ => literal(self.out.module, kind, words),
            });
        }
        let ty = if inst.ty == 0 {
            Type::VOID
        } else {
            reader.ty(inst.ty)?
        };
        if op == Op::CompositeConstructReplicateEXT
            && let Some(count) = declarations::replicas(self.out.module, ty)
        {
            op = Op::CompositeConstruct;
            args = smallvec![args[0]; count];
        }
        self.mark_before(&args);
        let id = self.out.push(Inst::new(op, ty, args, self.out.span));
        if inst.result != 0 {
            self.define(inst.result, id)?;
            self.mark_by_name(id);
        }
        Ok(())
    }

    fn variable(&mut self, inst: &Instruction) -> Result<()> {
        let pointer = self.reader.ty(inst.ty)?;
        let id = self.out.func.add_local(pointer, None, self.out.span);
        self.define(inst.result, id)?;
        self.homes[id] = None;
        if let Some(&initializer) = inst.words.get(1) {
            let value = self.value(initializer)?;
            self.out.store(Value::Inst(id), value);
        }
        Ok(())
    }

    fn bind(&mut self, id: u32, value: Value) -> Result<()> {
        if self.values.insert(id, value).is_some() || self.reader.entity(id) != Entity::Undefined {
            return Err(invalid(format_args!("%{id} is defined twice")));
        }
        Ok(())
    }

    /// Gives an instruction its id, name and decorations.
    fn define(&mut self, id: u32, inst: InstId) -> Result<()> {
        let mut decorations = self.reader.decorations(self.out.module, id, None)?;
        self.out.func.insts[inst].name = self.reader.annotations.name(self.out.module, id, None);
        for (flag, decoration) in Flags::DECORATIONS {
            if decorations.has(decoration) {
                decorations.remove(decoration);
                self.out.func.insts[inst].flags |= flag;
            }
        }
        if !decorations.0.is_empty() {
            self.out.func.inst_decorations.push((inst, decorations));
        }
        self.homes[inst] = self.out.region();
        self.bind(id, Value::Inst(inst))
    }

    fn operand(&mut self, id: u32) -> Result<Operand> {
        match self.values.get(&id) {
            Some(&value) => Ok(self.in_scope(value).into()),
            None => self.reader.operand(id),
        }
    }

    fn value(&mut self, id: u32) -> Result<Value> {
        self.operand(id)?
            .as_value()
            .ok_or_else(|| invalid(format_args!("%{id} is not a value")))
    }

    /// The value itself if it is visible here, or else a copy that is.
    fn in_scope(&mut self, value: Value) -> Value {
        let Some(id) = value
            .as_inst()
            .filter(|&id| self.homes[id].is_some_and(|home| self.closed[home]))
        else {
            return value;
        };
        let mut inst = self.out.func.insts[id].clone();
        let types = &self.out.module.types;
        // Pointers and handles cannot be stored, so they are derived again. A pointer that was loaded may
        // have changed since; a descriptor cannot.
        let derived = match inst.op {
            Op::Load => types.as_pointer(inst.ty).is_none(),
            op => {
                ops::is_chain(op)
                    || matches!(op, Op::SampledImage | Op::Image | Op::ImageTexelPointer)
            }
        };
        if derived && types.is_handle(inst.ty) {
            for arg in &mut inst.args {
                if let Operand::Value(value) = arg {
                    *value = self.in_scope(*value);
                }
            }
            return Value::Inst(self.out.push(inst));
        }
        let variable = self
            .spills
            .get(&id)
            .copied()
            .unwrap_or_else(|| self.temporary(inst.ty));
        self.spills.insert(id, variable);
        self.out.load(variable)
    }

    fn store_spills(&mut self) {
        if self.spills.is_empty() {
            return;
        }
        let Function { regions, insts, .. } = &mut self.out.func;
        for region in regions.values_mut() {
            for node in std::mem::take(&mut region.nodes) {
                region.nodes.push(node);
                if let Node::Inst(id) = node
                    && let Some(&variable) = self.spills.get(&id)
                {
                    let args = smallvec![variable.into(), Value::Inst(id).into()];
                    region.nodes.push(Node::Inst(insts.push(Inst::new(
                        Op::Store,
                        Type::VOID,
                        args,
                        Span::NONE,
                    ))));
                }
            }
        }
    }
}
