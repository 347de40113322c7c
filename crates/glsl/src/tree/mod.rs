//! The checked tree. Every expression has its type, and every implicit conversion is a node.

mod callable;
mod capabilities;
mod flags;
mod generic;
mod interface;
mod last_value;
mod layouts;
pub mod numeric_types;
mod opaque;
mod paths;
mod qualifiers;
pub mod signature;
pub mod type_names;
mod types;

pub use callable::{Callable, Parameter};
pub use capabilities::*;
pub use flags::{Flag, Rank};
pub use generic::*;
use glisten_base::{Arena, Interner, Span, Symbol, id_type};
use glisten_caps::{Atom, Stage};
use glisten_grammar::{ExecutionMode, FunctionControl};
use glisten_ir::{Attributes, ConstId, Mention, Module, Op};
pub use interface::*;
pub use layouts::{Layout, LayoutEffect, Places};
pub use opaque::*;
pub use qualifiers::*;
pub use signature::Builtin;
pub use types::*;

use crate::Options;
use crate::dialect::{Dialect, Extensions};

id_type! {
    pub struct ExprId;
    pub struct VarId;
    pub struct FunctionId;
}

/// All compilation units of one stage.
pub struct Program {
    /// Holds names, constants and the IR types of constants. Lowering fills in the rest.
    pub(crate) module: Module,
    /// As it stands at the current token, or at the end.
    pub(crate) dialect: Dialect,
    /// Every extension that was on at some point.
    pub(crate) extensions_used: Extensions,
    pub(crate) units: Vec<UnitFacts>,
    pub(crate) types: Types,
    pub(crate) exprs: Arena<ExprId, Expr>,
    lists: Vec<ExprId>,
    pub(crate) vars: Arena<VarId, Var>,
    pub(crate) functions: Arena<FunctionId, Function>,
    /// In the order of declaration, which is the order of initialization.
    pub(crate) globals: Vec<VarId>,
    /// The calls in the initializers of globals.
    pub(crate) initializer_calls: Vec<(FunctionId, Span)>,
    /// The resources that the initializers of globals mention.
    pub(crate) initializer_uses: Vec<VarId>,
    /// The layout of the stage as a whole, such as its primitives. Each id stands once.
    pub(crate) stage_layout: Qualifiers,
    /// Execution modes that no layout id stands for.
    pub(crate) modes: Attributes<ExecutionMode>,
    /// By buffer. Empty unless transform feedback is on.
    pub(crate) captures: std::collections::BTreeMap<u32, Capture>,
    /// A layout names a vertex stream other than the first.
    pub(crate) has_streams: bool,
    /// The built-in variables and blocks that a unit has declared again.
    pub(crate) redeclared: Vec<VarId>,
    /// The blocks into which relaxed Vulkan rules put loose uniforms and atomic counters.
    pub(crate) gathered: Vec<VarId>,
    /// The qualifiers of each `buffer_type` block.
    pub(crate) buffer_types: glisten_base::HashMap<StructId, Qualifiers>,
    /// The text of each scope inside a function.
    pub(crate) scopes: Vec<Span>,
    /// What fragment colors are written to.
    pub(crate) color_output: Option<&'static str>,
    pub(crate) is_all_invariant: bool,
    /// Buffer blocks must not be written in the old form, as a kind of uniform.
    pub(crate) use_storage_buffer: bool,
    pub(crate) numbering: glisten_ir::Numbering,
    pub(crate) hlsl_offsets: bool,
    pub(crate) combine_samplers: bool,
    pub(crate) nan_clamp: bool,
    /// A `uint` index is widened, so that its top bit is no sign.
    pub(crate) promotes_indices: bool,
    pub(crate) workgroup: [WorkgroupAxis; 3],
    pub(crate) capabilities: Capabilities,
    pub(crate) index: Option<crate::index::Record>,
    /// Functions without a body are left for the IR's linker.
    pub(crate) has_imports: bool,
    /// Set by linking.
    pub(crate) entry: Option<FunctionId>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct WorkgroupAxis {
    pub size: Option<u32>,
    pub spec_id: Option<u32>,
    /// Made on first use, after which the axis cannot change.
    pub constant: Option<ConstId>,
}

/// What linking needs to know of a compilation unit.
pub struct UnitFacts {
    pub version: crate::Version,
    /// How many structs the units before it define.
    pub first_struct: usize,
    pub end: Span,
}

impl WorkgroupAxis {
    pub fn constant(&mut self, module: &mut Module) -> ConstId {
        let size = glisten_ir::Number::new(glisten_ir::Scalar::U32, self.size.unwrap_or(1).into());
        *self.constant.get_or_insert_with(|| match self.spec_id {
            Some(id) => module.spec_constant(Some(id), size),
            None => module.number(size),
        })
    }
}

impl Program {
    pub(crate) fn new(stage: Stage, options: &Options) -> Program {
        Program {
            module: Module {
                names: Interner::with_capacity(256),
                ..Module::default()
            },
            dialect: Dialect::new(stage, options),
            extensions_used: Extensions::default(),
            units: Vec::new(),
            types: Types::default(),
            exprs: Arena::default(),
            lists: Vec::new(),
            vars: Arena::default(),
            functions: Arena::default(),
            globals: Vec::new(),
            initializer_calls: Vec::new(),
            initializer_uses: Vec::new(),
            stage_layout: Qualifiers::default(),
            modes: Attributes::default(),
            captures: Default::default(),
            has_streams: false,
            redeclared: Vec::new(),
            gathered: Vec::new(),
            buffer_types: Default::default(),
            scopes: Vec::new(),
            color_output: None,
            is_all_invariant: false,
            use_storage_buffer: false,
            numbering: options.numbering.clone(),
            hlsl_offsets: options.hlsl_offsets,
            combine_samplers: options.combine_samplers,
            nan_clamp: options.nan_clamp,
            promotes_indices: false,
            workgroup: Default::default(),
            capabilities: Capabilities::default(),
            index: options.indexes.then(Default::default),
            has_imports: options.has_imports,
            entry: None,
        }
    }

    /// Reserves about what real shaders make of so many tokens, so that little is moved or rehashed later.
    pub(crate) fn make_room_for(&mut self, tokens: usize) {
        self.exprs.reserve(tokens / 2);
        self.lists.reserve(tokens / 8);
        self.vars.reserve(tokens / 32 + 16);
        self.globals.reserve(16);
        self.types.structs.reserve(tokens / 64);
        self.module.types.structs.reserve(tokens / 64);
        self.module.consts.reserve((tokens / 16).max(56));
    }

    /// Notes that the source names a feature which not every target can have.
    pub(crate) fn mention(&mut self, atom: Atom, name: &'static str, span: Span) {
        let mentions = &mut self.module.header.mentions;
        if mentions.iter().all(|known| known.atom != atom) {
            mentions.push(Mention { atom, span, name });
        }
    }

    pub(crate) fn add_list(&mut self, items: &[ExprId]) -> ExprList {
        self.lists.extend(items);
        ExprList {
            start: (self.lists.len() - items.len()) as u32,
            len: items.len() as u32,
        }
    }

    pub(crate) fn list(&self, list: ExprList) -> &[ExprId] {
        &self.lists[list.start as usize..][..list.len as usize]
    }

    pub(crate) fn name(&self, symbol: Symbol) -> &str {
        &self.module.names[symbol]
    }

    pub(crate) fn workgroup_size(&mut self) -> [ConstId; 3] {
        self.workgroup
            .each_mut()
            .map(|axis| axis.constant(&mut self.module))
    }
}

#[derive(Clone, Copy, Debug)]
pub struct ExprList {
    start: u32,
    len: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub ty: Ty,
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub enum ExprKind {
    /// Already reported.
    Error,
    /// Every constant expression is folded to this, those of specialization constants too.
    Const(ConstId),
    Var(VarId),
    Member(ExprId, u32),
    Index(ExprId, ExprId),
    Swizzle(ExprId, Swizzle),
    Unary(Op, ExprId),
    /// For a componentwise op, one operand may be a scalar beside a vector or matrix.
    Binary(Op, ExprId, ExprId),
    /// `==` on any type; `!=` if `negated`.
    Equal {
        left: ExprId,
        right: ExprId,
        negated: bool,
    },
    /// `left && right`, or with `decisive` true, `left || right`.
    ShortCircuit {
        left: ExprId,
        right: ExprId,
        decisive: bool,
    },
    Conditional {
        condition: ExprId,
        yes: ExprId,
        no: ExprId,
    },
    /// `target = value`, or `target = op(target, value)`. Yields the old value if `postfix`.
    Assign {
        target: ExprId,
        op: Option<Op>,
        value: ExprId,
        postfix: bool,
    },
    Sequence(ExprId, ExprId),
    /// To the expression's type, which has the operand's shape.
    Convert(ExprId),
    /// The arguments of a numeric constructor keep their own component types.
    Construct(ExprList),
    /// An `out` or `inout` argument is the bare l-value; its conversions are made in lowering.
    Call(FunctionId, ExprList),
    Builtin(&'static Builtin, ExprList),
    /// `.length()` of a run-time array.
    RuntimeLength(ExprId),
    /// The block that a buffer reference points to.
    Deref(ExprId),
    String(Symbol),
    /// A function's name as an argument.
    Function(FunctionId),
    /// `nonuniformEXT(operand)`
    NonUniform(ExprId),
    /// An l-value as the argument of a built-in function. Its type is the parameter's.
    Passed(Passing, ExprId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passing {
    Reference,
    Out,
    InOut,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Swizzle {
    components: [u8; 4],
    len: u8,
}

impl Swizzle {
    pub fn new(picked: impl IntoIterator<Item = u8>) -> Swizzle {
        let mut swizzle = Swizzle {
            components: [0; 4],
            len: 0,
        };
        for (slot, component) in swizzle.components.iter_mut().zip(picked) {
            *slot = component;
            swizzle.len += 1;
        }
        swizzle
    }

    pub fn components(&self) -> &[u8] {
        &self.components[..self.len.into()]
    }
}

#[derive(Clone, Debug)]
pub enum Stmt {
    Expr(ExprId),
    Declare(VarId),
    Block(Vec<Stmt>),
    /// An `else if` chain is one node.
    If {
        branches: Vec<Branch>,
        otherwise: Vec<Stmt>,
    },
    Loop(Box<Loop>),
    Switch {
        selector: ExprId,
        cases: Vec<SwitchCase>,
        control: Control,
    },
    /// `__target_switch` or `__stage_switch`.
    Choice {
        id: ChoiceId,
        cases: Vec<Vec<Stmt>>,
        span: Span,
    },
    /// Stands before the statement that has the mention.
    Limit(Box<StageLimit>),
    Break(Span),
    Continue(Span),
    Return(Option<ExprId>, Span),
    /// `discard`, `demote` and their like, with the instruction.
    Leave(Op, Span),
}

/// A SPIR-V selection or loop control mask and its parameters, from attributes such as `[[unroll]]`.
pub type Control = glisten_ir::SmallVec<[u32; 2]>;

#[derive(Clone, Debug)]
pub struct Branch {
    pub condition: ExprId,
    pub body: Vec<Stmt>,
    pub control: Control,
}

#[derive(Clone, Debug, Default)]
pub struct Loop {
    /// A variable that the condition declares.
    pub declared: Option<VarId>,
    pub condition: Option<ExprId>,
    /// The condition is tested after the body.
    pub tests_last: bool,
    pub step: Option<ExprId>,
    pub body: Vec<Stmt>,
    pub control: Control,
    pub span: Span,
}

#[derive(Clone, Debug, Default)]
pub struct SwitchCase {
    pub labels: glisten_ir::Case,
    pub body: Vec<Stmt>,
}

#[derive(Clone, Debug)]
pub struct Var {
    /// `None` for a nameless block or parameter.
    pub name: Option<Symbol>,
    pub ty: Ty,
    pub qualifiers: Qualifiers,
    pub role: Role,
    pub span: Span,
    pub initializer: Option<ExprId>,
    /// The value of a constant.
    pub constant: Option<ConstId>,
    /// Assigned to after its declaration.
    pub written: bool,
    pub used: bool,
    /// One past the greatest constant index so far, which sizes an array declared without a size.
    pub implicit_length: u32,
}

impl Var {
    pub fn new(
        name: Option<Symbol>,
        ty: Ty,
        qualifiers: Qualifiers,
        role: Role,
        span: Span,
    ) -> Var {
        let initializer = None;
        let constant = None;
        Var {
            name,
            ty,
            qualifiers,
            role,
            span,
            initializer,
            constant,
            written: false,
            used: false,
            implicit_length: 0,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Global,
    BuiltIn,
    Local,
    /// A local that later cases of a switch see without passing its declaration.
    CaseLocal,
    Parameter,
}

#[derive(Clone, Debug)]
pub struct Function {
    pub name: Symbol,
    pub span: Span,
    pub result: Ty,
    pub qualifiers: Qualifiers,
    pub params: Vec<VarId>,
    pub body: Option<Vec<Stmt>>,
    pub calls: Vec<(FunctionId, Span)>,
    /// The interface variables that it mentions outside branches that are never taken.
    pub uses: Vec<VarId>,
    pub control: FunctionControl,
}
