//! Appends instructions and constructs to a function.

use glisten_base::{Span, Symbol};
use glisten_grammar::{Op, StorageClass};

use crate::*;

/// Values as operands. This is several times as fast as collecting them.
#[inline]
pub fn operands(values: &[Value]) -> Operands {
    let mut inline = [Operand::Literal(0); 3];
    if values.len() > inline.len() {
        return Operands::from_vec(values.iter().map(|&value| value.into()).collect());
    }
    for (slot, &value) in inline.iter_mut().zip(values) {
        *slot = value.into();
    }
    Operands::from_buf_and_len(inline, values.len())
}

/// An open block that goes on with its parent's list of nodes, so that dissolving it copies nothing,
/// however deep such blocks nest.
#[must_use]
pub struct Draft {
    pub block: ConstructId,
    parent: Option<RegionId>,
    /// How many of the nodes are the parent's.
    lent: usize,
}

/// A cursor at the end of one region. It adds exactly what it is asked to; passes simplify.
pub struct Builder<'a> {
    pub module: &'a mut Module,
    pub func: Function,
    /// Given to everything that is added.
    pub span: Span,
    /// `None` after an exit: code added then is dropped.
    region: Option<RegionId>,
    /// Each open construct and the region that holds it.
    open: Vec<(ConstructId, Option<RegionId>)>,
    arrivals: TargetTable<u32>,
}

impl<'a> Builder<'a> {
    /// Starts the body of `func`, which has none yet.
    pub fn new(module: &'a mut Module, mut func: Function) -> Self {
        func.insts.reserve(64);
        let region = Some(func.regions.push(Region::default()));
        Self {
            module,
            span: func.span,
            func,
            region,
            open: Vec::new(),
            arrivals: TargetTable::default(),
        }
    }

    /// Starts the body of another function, and gives back the one that was being built.
    pub fn restart(&mut self, mut func: Function) -> Function {
        self.region = Some(func.regions.push(Region::default()));
        self.span = func.span;
        self.open.clear();
        self.arrivals = TargetTable::default();
        std::mem::replace(&mut self.func, func)
    }

    /// Goes on at the end of a region that has no exit yet, or nowhere. Gives the region that it leaves.
    pub fn move_to(&mut self, region: Option<RegionId>) -> Option<RegionId> {
        std::mem::replace(&mut self.region, region)
    }

    pub fn type_of(&self, value: Value) -> Type {
        self.module.type_of(&self.func, value)
    }

    pub fn region(&self) -> Option<RegionId> {
        self.region
    }

    pub fn is_reachable(&self) -> bool {
        self.region.is_some()
    }

    /// How many exits so far go to `target`.
    pub fn arrivals(&self, target: Target) -> u32 {
        self.arrivals[target]
    }

    pub fn param(&mut self, ty: Type) -> InstId {
        self.func
            .add_param(Target::Enter(self.func.body()), ty, None)
    }

    pub fn local(&mut self, ty: Type, name: Option<Symbol>) -> Value {
        let pointer = self.module.types.pointer(StorageClass::Function, ty);
        Value::Inst(self.func.add_local(pointer, name, self.span))
    }

    #[inline]
    pub fn push(&mut self, inst: Inst) -> InstId {
        let id = self.func.insts.push(inst);
        if let Some(region) = self.region {
            let nodes = &mut self.func.regions[region].nodes;
            if nodes.capacity() == 0 {
                *nodes = Vec::with_capacity(16);
            }
            nodes.push(Node::Inst(id));
        }
        id
    }

    #[inline]
    pub fn inst(&mut self, op: Op, ty: Type, args: Operands) -> Value {
        Value::Inst(self.push(Inst::new(op, ty, args, self.span)))
    }

    /// An instruction whose operands are all values.
    #[inline]
    pub fn op(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        self.inst(op, ty, operands(args))
    }

    /// Sets a flag on a value that an instruction defines.
    pub fn flag(&mut self, value: Value, flags: Flags) {
        if let Value::Inst(inst) = value {
            self.func.insts[inst].flags |= flags;
        }
    }

    pub fn pointee(&self, pointer: Value) -> (StorageClass, Type) {
        self.module
            .types
            .as_pointer(self.type_of(pointer))
            .expect("the value is a pointer")
    }

    pub fn load(&mut self, pointer: Value) -> Value {
        self.op(Op::Load, self.pointee(pointer).1, &[pointer])
    }

    pub fn store(&mut self, pointer: Value, value: Value) {
        self.op(Op::Store, Type::VOID, &[pointer, value]);
    }

    /// A pointer to a part of what `base` points to; `base` itself without indices.
    pub fn access(&mut self, base: Value, indices: &[Value]) -> Value {
        if indices.is_empty() {
            return base;
        }
        let (class, mut ty) = self.pointee(base);
        for &index in indices {
            ty = self
                .module
                .types
                .part(ty, self.module.as_u32(index).unwrap_or(0))
                .expect("a composite");
        }
        let ty = self.module.types.pointer(class, ty);
        let mut args = operands(&[base]);
        for &index in indices {
            args.push(index.into());
        }
        self.inst(Op::AccessChain, ty, args)
    }

    pub fn extract(&mut self, composite: Value, index: u32) -> Value {
        if let Some(part) = composite
            .as_const()
            .and_then(|id| self.module.const_part(id, index))
        {
            return part.into();
        }
        let ty = self
            .module
            .types
            .part(self.type_of(composite), index)
            .expect("a composite");
        self.inst(
            Op::CompositeExtract,
            ty,
            smallvec![composite.into(), Operand::Literal(index)],
        )
    }

    /// Starts a construct with empty arms. Fill them after [`Self::enter`], then call [`Self::close`].
    pub fn open(&mut self, kind: ConstructKind) -> ConstructId {
        let count = match &kind {
            ConstructKind::Block => 1,
            ConstructKind::If(_) | ConstructKind::Loop => 2,
            ConstructKind::Switch(_, cases) => cases.len(),
        };
        let arms = (0..count)
            .map(|_| self.func.regions.push(Region::default()))
            .collect();
        let id = self.func.constructs.push(Construct {
            kind,
            arms,
            results: Default::default(),
            control: Default::default(),
            span: self.span,
        });
        if let Some(region) = self.region {
            self.func.regions[region].nodes.push(Node::Construct(id));
        }
        self.open.push((id, self.region.take()));
        id
    }

    pub fn arm(&self, construct: ConstructId, index: usize) -> RegionId {
        self.func.constructs[construct].arms[index]
    }

    /// Moves to an arm of the innermost open construct.
    pub fn enter(&mut self, index: usize) {
        let &(construct, parent) = self.open.last().expect("a construct is open");
        self.region = parent.map(|_| self.arm(construct, index));
    }

    /// Ends the current region, unless it has ended.
    pub fn exit(&mut self, target: Target, args: &[Value]) {
        if let Some(region) = self.region.take() {
            self.func.regions[region].exit = Exit {
                target,
                args: args.into(),
            };
            self.arrivals[target] += 1;
        }
    }

    /// Moves past the innermost open construct. If no exit goes there, its region ends.
    pub fn close(&mut self) {
        let (construct, parent) = self.open.pop().expect("a construct is open");
        let is_reached = self.arrivals[Target::After(construct)] > 0;
        self.region = if is_reached { parent } else { None };
    }

    /// Opens and enters a block that may prove needless. End it with [`Self::dissolve`], or call
    /// [`Self::keep`] before closing it.
    pub fn draft(&mut self) -> Draft {
        let parent = self.region;
        let nodes = parent
            .map(|id| std::mem::take(&mut self.func.regions[id].nodes))
            .unwrap_or_default();
        let block = self.open(ConstructKind::Block);
        let arm = self.arm(block, 0);
        let lent = nodes.len();
        self.func.regions[arm].nodes = nodes;
        self.enter(0);
        Draft {
            block,
            parent,
            lent,
        }
    }

    /// Makes a draft an ordinary block, which is still open.
    pub fn keep(&mut self, draft: Draft) {
        let Some(parent) = draft.parent else { return };
        let arm = self.arm(draft.block, 0);
        let nodes = &mut self.func.regions[arm].nodes;
        let own = nodes.split_off(draft.lent);
        nodes.push(Node::Construct(draft.block));
        self.func.regions[parent].nodes = std::mem::replace(nodes, own);
    }

    /// Closes a draft by giving its nodes and its exit to the parent. No exit may target the block.
    pub fn dissolve(&mut self, draft: Draft) {
        self.open.pop();
        let Some(parent) = draft.parent else { return };
        let arm = self.arm(draft.block, 0);
        let Region { nodes, exit, .. } = std::mem::take(&mut self.func.regions[arm]);
        let region = &mut self.func.regions[parent];
        region.nodes = nodes;
        region.exit = exit;
        self.region = self.region.map(|_| parent);
    }

    /// Leaves for `target` if `condition` equals `when`.
    pub fn exit_if(&mut self, condition: Value, when: bool, target: Target, args: &[Value]) {
        let construct = self.open(ConstructKind::If(condition));
        self.enter(usize::from(!when));
        self.exit(target, args);
        self.enter(usize::from(when));
        self.exit(Target::After(construct), &[]);
        self.close();
    }

    pub fn finish(self) -> Function {
        debug_assert!(self.open.is_empty());
        self.func
    }
}
