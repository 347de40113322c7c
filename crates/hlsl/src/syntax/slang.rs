//! What Slang adds to the syntax tree. Its types are expressions, since `a.b<c>` may be either.

use glisten_base::{HashSet, Span, Symbol};

use super::{Attribute, Block, ExprId, Function, Major, Modifiers, Name, Statement, Variables};

#[derive(Default)]
pub struct Program {
    /// The file that is compiled comes first.
    pub modules: Vec<SourceModule>,
    /// The parts of the standard library that the modules name.
    pub prelude: Vec<Item>,
    /// The names that are assigned to anywhere.
    pub assigned: HashSet<Symbol>,
    /// The names that are arguments anywhere.
    pub passed: HashSet<Symbol>,
    /// The names that an interface or an extension gives to other types.
    pub lent: HashSet<Symbol>,
}

#[derive(Default)]
pub struct SourceModule {
    pub items: Vec<Item>,
    pub imports: Vec<Import>,
    /// Those of the `module` declaration.
    pub attributes: Vec<Attribute>,
    /// It says what is visible, so what it leaves unsaid is internal and not public.
    pub controls_access: bool,
    pub version: u32,
}

#[derive(Clone, Copy)]
pub struct Import {
    pub module: usize,
    pub is_exported: bool,
}

/// The declaration of one name.
pub struct Item {
    pub name: Name,
    pub attributes: Vec<Attribute>,
    pub modifiers: Modifiers,
    pub generics: Generics,
    pub kind: ItemKind,
}

pub enum ItemKind {
    Struct(Aggregate),
    Interface(Aggregate),
    /// With the type that it extends.
    Extension(ExprId, Aggregate),
    Enum(Vec<ExprId>, Vec<(Name, Option<ExprId>)>),
    /// With the interfaces that a link-time type must conform to.
    Alias(ExprId, Vec<ExprId>),
    /// `associatedtype`, with its default. What it must conform to is among the item's constraints.
    Associated(Option<ExprId>),
    /// With the type of what it throws. A constructor is named `__init`.
    Function(Box<Function>, Option<ExprId>),
    /// A header without a body, and the accessors. A subscript is named `operator[]`.
    Property(Box<Function>, Vec<Function>),
    /// With one declarator.
    Variable(Box<Variables>),
    /// A member of a `cbuffer`, which stands for an expression.
    Shorthand(ExprId),
    Namespace(Vec<Item>),
    Using(ExprId),
    /// A call of `static_assert`.
    Assertion(ExprId),
    Link(Link, String),
}

/// A declaration that names another file, or the module of this one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Link {
    Module,
    Implementing,
    Import,
    Include,
}

pub struct Aggregate {
    pub bases: Vec<ExprId>,
    pub members: Vec<Item>,
}

#[derive(Clone, Default)]
pub struct Generics {
    pub parameters: Vec<GenericParameter>,
    pub constraints: Vec<Constraint>,
}

#[derive(Clone, Copy)]
pub struct GenericParameter {
    pub name: Name,
    /// The type of a parameter that is a value.
    pub ty: Option<ExprId>,
    pub is_pack: bool,
    pub default: Option<ExprId>,
}

#[derive(Clone, Copy)]
pub struct Constraint {
    pub subject: ExprId,
    pub relation: Relation,
    pub is_optional: bool,
}

#[derive(Clone, Copy)]
pub enum Relation {
    Conforms(ExprId),
    Equals(ExprId),
    /// `Subject(From)`, and whether the conversion must be implicit.
    ConvertsFrom(ExprId, bool),
    /// The subject is a constant that must be true.
    Holds,
}

impl Relation {
    /// The type on the right.
    pub fn other(self) -> Option<ExprId> {
        match self {
            Relation::Conforms(other)
            | Relation::Equals(other)
            | Relation::ConvertsFrom(other, _) => Some(other),
            Relation::Holds => None,
        }
    }
}

pub enum Operation {
    /// A type after `row_major` or `column_major`, in an alias or a generic argument.
    Ordered(Major, ExprId),
    /// Also the type of an array.
    Subscript(ExprId, Vec<ExprId>),
    PointerTo(ExprId),
    /// `functype(parameters) -> result`, with the result first.
    FunctionType(Vec<ExprId>),
    Tuple(Vec<ExprId>),
    Is(ExprId, ExprId),
    As(ExprId, ExprId),
    /// With the operands of each `each` in it.
    Expand(ExprId, Vec<ExprId>),
    Each(ExprId),
    Try(ExprId),
    /// Its `operator()`, and every name in its body.
    Lambda(Box<Item>, Vec<Symbol>),
    Assembly(Vec<Instruction>),
}

impl Operation {
    pub fn has_effects(&self, any: impl Fn(&[ExprId]) -> bool) -> bool {
        match self {
            Operation::Subscript(whole, indices) => any(&[*whole]) || any(indices),
            Operation::Tuple(items) => any(items),
            &Operation::Is(inner, _)
            | &Operation::As(inner, _)
            | &Operation::Expand(inner, _)
            | &Operation::Each(inner) => any(&[inner]),
            Operation::Try(_) | Operation::Assembly(_) => true,
            Operation::Ordered(..)
            | Operation::PointerTo(_)
            | Operation::FunctionType(_)
            | Operation::Lambda(..) => false,
        }
    }
}

/// A line of `spirv_asm`. The type and the result are the first operands, wherever they were written.
pub struct Instruction {
    pub opcode: Name,
    pub operands: Vec<AssemblyOperand>,
}

pub enum AssemblyOperand {
    /// `%name`, or `result`.
    Id(Name),
    /// `$value` or `$$Type`.
    Expr(ExprId),
    /// `&variable`
    Address(ExprId),
    /// A number, a string, or `!(constant)`.
    Literal(ExprId),
    /// Enumerants or numbers between bars, or the name of a set of instructions.
    Words(Vec<Name>),
    /// `builtin(Name : Type)`
    BuiltIn(Name, ExprId),
}

pub enum Control {
    /// `if (let name = optional)`
    IfLet(Name, ExprId, Statement, Option<Statement>),
    Defer(Statement),
    Throw(ExprId),
    /// `do ... catch`
    Catch(Statement, Vec<Handler>),
    Labelled(Name, Statement),
    BreakTo(Name),
    /// `$for (name in Range(start, end))`, which is unrolled as it is checked.
    Unrolled(Name, Vec<ExprId>, Statement),
    /// `__target_switch` or `__stage_switch`.
    TargetSwitch(Vec<TargetCase>),
    /// `__intrinsic_asm`
    ForeignText,
}

pub struct Handler {
    /// The name and the type of what it catches; else it catches all.
    pub caught: Option<(Name, ExprId)>,
    pub body: Statement,
}

pub struct TargetCase {
    /// Each is a sum of capabilities.
    pub labels: Vec<ExprId>,
    pub is_default: bool,
    pub body: Block,
    pub span: Span,
}
