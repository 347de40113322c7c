//! Functions: trees of regions over SSA values.
//!
//! - A region is a list of nodes and one exit. A node is an instruction or a construct, whose arms
//!   are regions.
//! - An exit names its target and gives the target's parameters their values. There are no phis.
//! - A value is visible later in its own region and in the regions nested there, and nowhere else,
//!   except that a loop's continuing part also sees the parameters of its body.
//! - An exit may leave any enclosing construct, go from a loop's body to its continuing part, from
//!   there back to the body, or from a case to the next.
//! - A continuing part leaves its loop only by a final `if` that holds nothing but the exit.

use glisten_base::{Arena, Id, SideTable, Span, Symbol, id_type};
use glisten_grammar::{FunctionControl, Op, StorageClass};
use smallvec::{SmallVec, smallvec};

use crate::{Decorations, FuncId, InstId, Operand, Operands, Type, Value, ops};

id_type! {
    pub struct RegionId;
    pub struct ConstructId;
}

pub type Values = SmallVec<[Value; 2]>;

#[derive(Clone, Debug)]
pub struct Function {
    pub name: Option<Symbol>,
    pub span: Span,
    pub result: Type,
    pub control: FunctionControl,
    pub decorations: Decorations,
    /// `Variable` instructions. They are in no region and visible in all.
    pub locals: Vec<InstId>,
    /// The arenas may hold nodes that the tree no longer reaches.
    pub insts: Arena<InstId, Inst>,
    pub regions: Arena<RegionId, Region>,
    pub constructs: Arena<ConstructId, Construct>,
    /// The rare decorations of instructions that are not [`Flags`].
    pub inst_decorations: Vec<(InstId, Decorations)>,
}

#[derive(Debug)]
pub struct Inst {
    pub op: Op,
    /// `VOID` if there is no result.
    pub ty: Type,
    pub args: Operands,
    pub flags: Flags,
    pub name: Option<Symbol>,
    pub span: Span,
}

impl Clone for Inst {
    /// A `SmallVec` clones item by item, and passes copy every instruction.
    #[inline]
    fn clone(&self) -> Inst {
        Inst {
            args: Operands::from_slice(&self.args),
            ..*self
        }
    }
}

/// The common decorations of an instruction's result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Flags(u8);

impl Flags {
    pub const NONE: Flags = Flags(0);
    pub const NON_UNIFORM: Flags = Flags(1);
    pub const NO_CONTRACTION: Flags = Flags(2);
    pub const RELAXED_PRECISION: Flags = Flags(4);
    pub const DECORATIONS: [(Flags, glisten_grammar::Decoration); 3] = [
        (Flags::NON_UNIFORM, glisten_grammar::Decoration::NonUniform),
        (
            Flags::NO_CONTRACTION,
            glisten_grammar::Decoration::NoContraction,
        ),
        (
            Flags::RELAXED_PRECISION,
            glisten_grammar::Decoration::RelaxedPrecision,
        ),
    ];

    pub fn set(&mut self, flag: Flags, on: bool) {
        self.0 = if on {
            self.0 | flag.0
        } else {
            self.0 & !flag.0
        };
    }

    pub fn has(self, flag: Flags) -> bool {
        self.0 & flag.0 != 0
    }
}

impl std::ops::BitOrAssign for Flags {
    fn bitor_assign(&mut self, other: Flags) {
        self.0 |= other.0;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Node {
    Inst(InstId),
    Construct(ConstructId),
}

#[derive(Clone, Debug, Default)]
pub struct Region {
    /// [`ops::PARAM`] instructions. In a loop's body and in a case, the operand of each is the value
    /// that it has when control comes from the head of the construct.
    pub params: Vec<InstId>,
    pub nodes: Vec<Node>,
    pub exit: Exit,
}

#[derive(Clone, Debug, Default)]
pub struct Exit {
    pub target: Target,
    pub args: Values,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Target {
    /// The node after an enclosing construct; the arguments become its results.
    After(ConstructId),
    /// Another arm of an enclosing loop or switch.
    Enter(RegionId),
    Return,
    /// Control never gets here, or the last instruction ended the invocation.
    #[default]
    Unreachable,
}

#[derive(Clone, Debug)]
pub struct Construct {
    pub kind: ConstructKind,
    pub arms: SmallVec<[RegionId; 2]>,
    /// [`ops::PARAM`] instructions.
    pub results: Vec<InstId>,
    /// The selection or loop control mask and its parameters; may be empty.
    pub control: SmallVec<[u32; 2]>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum ConstructKind {
    /// One arm.
    Block,
    /// The arms for true and for false.
    If(Value),
    /// The body and the continuing part.
    Loop,
    /// One case for each arm. Exactly one is the default.
    Switch(Value, Vec<Case>),
}

#[derive(Clone, Debug, Default)]
pub struct Case {
    /// The selector's bits, zero-extended.
    pub values: SmallVec<[u64; 1]>,
    pub is_default: bool,
}

impl ConstructKind {
    /// The value that chooses the arm.
    pub fn selector(&self) -> Option<Value> {
        match self {
            ConstructKind::If(value) | ConstructKind::Switch(value, _) => Some(*value),
            _ => None,
        }
    }

    pub fn selector_mut(&mut self) -> Option<&mut Value> {
        match self {
            ConstructKind::If(value) | ConstructKind::Switch(value, _) => Some(value),
            _ => None,
        }
    }

    /// The index of the arm that a selector with these bits chooses.
    pub fn chosen_arm(&self, bits: u64) -> usize {
        let ConstructKind::Switch(_, cases) = self else {
            return usize::from(bits == 0);
        };
        let matching = cases.iter().position(|case| case.values.contains(&bits));
        matching
            .or_else(|| cases.iter().position(|case| case.is_default))
            .expect("a switch has a default")
    }
}

impl Inst {
    pub fn new(op: Op, ty: Type, args: Operands, span: Span) -> Inst {
        Inst {
            op,
            ty,
            args,
            flags: Flags::NONE,
            name: None,
            span,
        }
    }

    /// Operand `index`, which the op's grammar makes a value.
    #[inline]
    pub fn value(&self, index: usize) -> Value {
        self.args[index].as_value().expect("the operand is a value")
    }

    /// Operand `index`, which the op's grammar makes a literal.
    pub fn literal(&self, index: usize) -> u32 {
        self.args[index]
            .as_literal()
            .expect("the operand is a literal")
    }

    pub fn values(&self) -> impl DoubleEndedIterator<Item = Value> + '_ {
        self.args.iter().filter_map(|arg| arg.as_value())
    }

    pub fn literals(&self) -> impl Iterator<Item = u32> + '_ {
        self.args.iter().filter_map(|arg| arg.as_literal())
    }

    pub fn callee(&self) -> Option<FuncId> {
        if let (Op::FunctionCall, Some(&Operand::Func(id))) = (self.op, self.args.first()) {
            Some(id)
        } else {
            None
        }
    }
}

impl Default for Function {
    /// A function without a body, as an import has.
    fn default() -> Self {
        Function {
            name: None,
            span: Span::NONE,
            result: Type::VOID,
            control: FunctionControl::None,
            decorations: Decorations::default(),
            locals: Vec::new(),
            insts: Arena::default(),
            regions: Arena::default(),
            constructs: Arena::default(),
            inst_decorations: Vec::new(),
        }
    }
}

impl Function {
    /// A function with the same header and an empty body.
    pub fn empty_like(&self) -> Function {
        let Function {
            name,
            span,
            result,
            control,
            ..
        } = *self;
        let decorations = self.decorations.clone();
        let insts = Arena::with_capacity(self.insts.len());
        Function {
            name,
            span,
            result,
            control,
            decorations,
            insts,
            ..Function::default()
        }
    }

    /// The outermost region. Its parameters are the function's.
    pub fn body(&self) -> RegionId {
        RegionId::new(0)
    }

    pub fn params(&self) -> &[InstId] {
        &self.regions[self.body()].params
    }

    /// The values that an exit to `target` sets.
    pub fn params_of(&self, target: Target) -> &[InstId] {
        match target {
            Target::After(construct) => &self.constructs[construct].results,
            Target::Enter(region) => &self.regions[region].params,
            Target::Return | Target::Unreachable => &[],
        }
    }

    /// Gives `target` one more parameter. The caller adds an argument to each exit.
    pub fn add_param(&mut self, target: Target, ty: Type, initial: Option<Value>) -> InstId {
        let args = initial.into_iter().map(Operand::Value).collect();
        let param = self.insts.push(Inst::new(ops::PARAM, ty, args, Span::NONE));
        match target {
            Target::After(construct) => self.constructs[construct].results.push(param),
            Target::Enter(region) => self.regions[region].params.push(param),
            Target::Return | Target::Unreachable => unreachable!("{target:?} has no parameters"),
        }
        param
    }

    /// The instruction that defines a value, if it has this op.
    pub fn defined_by(&self, value: Value, op: Op) -> Option<&Inst> {
        Some(&self.insts[value.as_inst()?]).filter(|inst| inst.op == op)
    }

    /// `root` and all regions within it, each before those that it holds.
    pub fn regions_within(&self, root: RegionId) -> Vec<RegionId> {
        let mut order = Vec::with_capacity(self.regions.len().min(64));
        let mut stack = SmallVec::<[RegionId; 32]>::new();
        stack.push(root);
        while let Some(region) = stack.pop() {
            order.push(region);
            for id in self.constructs_in(region).rev() {
                for &arm in self.constructs[id].arms.iter().rev() {
                    stack.push(arm);
                }
            }
        }
        order
    }

    pub fn live_regions(&self) -> Vec<RegionId> {
        if self.regions.is_empty() {
            Vec::new()
        } else {
            self.regions_within(self.body())
        }
    }

    /// The instructions directly in a region.
    pub fn insts_in(&self, region: RegionId) -> impl DoubleEndedIterator<Item = InstId> + '_ {
        self.regions[region].nodes.iter().filter_map(|node| {
            if let Node::Inst(id) = node {
                Some(*id)
            } else {
                None
            }
        })
    }

    /// A region's parameters, and then the instructions directly in it.
    pub fn params_and_insts_in(&self, region: RegionId) -> impl Iterator<Item = &Inst> {
        let params = self.regions[region].params.iter().copied();
        params
            .chain(self.insts_in(region))
            .map(|id| &self.insts[id])
    }

    /// A variable in function memory. `pointer` is the type of its address.
    #[inline]
    pub fn add_local(&mut self, pointer: Type, name: Option<Symbol>, span: Span) -> InstId {
        let args = smallvec![Operand::Literal(StorageClass::Function.0)];
        let id = self.insts.push(Inst {
            name,
            ..Inst::new(Op::Variable, pointer, args, span)
        });
        self.locals.push(id);
        id
    }

    /// The constructs directly in a region.
    pub fn constructs_in(
        &self,
        region: RegionId,
    ) -> impl DoubleEndedIterator<Item = ConstructId> + '_ {
        let nodes = self.regions[region].nodes.iter();
        nodes.filter_map(|node| {
            if let Node::Construct(id) = node {
                Some(*id)
            } else {
                None
            }
        })
    }

    /// Every instruction in the tree, region by region.
    pub fn live_insts(&self) -> impl Iterator<Item = InstId> + '_ {
        self.live_regions()
            .into_iter()
            .flat_map(|region| self.insts_in(region))
    }

    /// The instructions in the tree that may have a function as an operand.
    pub fn insts_naming_functions(&self) -> impl Iterator<Item = &Inst> {
        // Of the core's instructions, only a call names a function.
        let may_name = |inst: &&Inst| {
            matches!(inst.op, Op::FunctionCall | ops::NATIVE_WRITE)
                || inst.op.opcode() >= Op::FIRST_OF_EXTENSIONS
        };
        let regions = if self.insts.values().any(|inst| may_name(&inst)) {
            self.live_regions()
        } else {
            Vec::new()
        };
        regions
            .into_iter()
            .flat_map(|region| self.insts_in(region))
            .map(|id| &self.insts[id])
            .filter(may_name)
    }

    /// Calls `visit` with each function that this one names, and the place that names it.
    pub fn for_each_callee(&self, mut visit: impl FnMut(FuncId, Span)) {
        for inst in self.insts_naming_functions() {
            for arg in &inst.args {
                if let Operand::Func(callee) = arg {
                    visit(*callee, inst.span);
                }
            }
        }
    }

    /// Calls `visit` for each use of a value in the tree.
    pub fn for_each_use(&self, mut visit: impl FnMut(Value)) {
        for id in self.live_regions() {
            let region = &self.regions[id];
            for inst in region.params.iter().copied().chain(self.insts_in(id)) {
                for value in self.insts[inst].values() {
                    visit(value);
                }
            }
            for construct in self.constructs_in(id) {
                if let Some(selector) = self.constructs[construct].kind.selector() {
                    visit(selector);
                }
            }
            for &arg in &region.exit.args {
                visit(arg);
            }
        }
    }

    /// Rewrites every use of a value.
    pub fn map_uses(&mut self, mut map: impl FnMut(Value) -> Value) {
        for arg in self.insts.values_mut().flat_map(|inst| &mut inst.args) {
            if let Operand::Value(value) = arg {
                *value = map(*value);
            }
        }
        let selectors = self
            .constructs
            .values_mut()
            .filter_map(|construct| construct.kind.selector_mut());
        for value in selectors.chain(
            self.regions
                .values_mut()
                .flat_map(|region| &mut region.exit.args),
        ) {
            *value = map(*value);
        }
    }

    /// Replaces uses by the table, following chains of replacements.
    pub fn replace_uses(&mut self, replacements: &SideTable<InstId, Option<Value>>) {
        self.map_uses(|mut value| {
            while let Some(next) = value.as_inst().and_then(|inst| replacements[inst]) {
                value = next;
            }
            value
        });
    }

    /// The variable, parameter or other pointer that an access chain starts from.
    pub fn root_pointer(&self, mut pointer: Value) -> Value {
        while let Some(inst) = pointer
            .as_inst()
            .map(|id| &self.insts[id])
            .filter(|i| ops::is_chain(i.op))
        {
            pointer = inst.value(0);
        }
        pointer
    }

    /// For an `if` that does nothing but leave by one arm: the index of that arm.
    pub fn as_conditional_exit(&self, id: ConstructId) -> Option<usize> {
        let construct = &self.constructs[id];
        let (ConstructKind::If(_), [], &[yes, no]) =
            (&construct.kind, &construct.results[..], &construct.arms[..])
        else {
            return None;
        };
        let stays = |arm: RegionId| self.regions[arm].exit.target == Target::After(id);
        let empty = self.regions[yes].nodes.is_empty() && self.regions[no].nodes.is_empty();
        (empty && stays(yes) != stays(no)).then_some(usize::from(stays(yes)))
    }
}

/// One fact for each target of a function.
#[derive(Clone, Debug)]
pub struct TargetTable<T> {
    after: SideTable<ConstructId, T>,
    enter: SideTable<RegionId, T>,
    outside: [T; 2],
}

impl<T: Clone> TargetTable<T> {
    pub fn new(fill: T) -> Self {
        let after = SideTable::new(fill.clone());
        let enter = SideTable::new(fill.clone());
        Self {
            after,
            enter,
            outside: [fill.clone(), fill],
        }
    }
}

impl<T: Clone + Default> Default for TargetTable<T> {
    fn default() -> Self {
        Self::new(T::default())
    }
}

impl<T> std::ops::Index<Target> for TargetTable<T> {
    type Output = T;
    fn index(&self, target: Target) -> &T {
        match target {
            Target::After(construct) => &self.after[construct],
            Target::Enter(region) => &self.enter[region],
            Target::Return => &self.outside[0],
            Target::Unreachable => &self.outside[1],
        }
    }
}

impl<T: Clone> std::ops::IndexMut<Target> for TargetTable<T> {
    fn index_mut(&mut self, target: Target) -> &mut T {
        match target {
            Target::After(construct) => &mut self.after[construct],
            Target::Enter(region) => &mut self.enter[region],
            Target::Return => &mut self.outside[0],
            Target::Unreachable => &mut self.outside[1],
        }
    }
}
