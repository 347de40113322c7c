//! The syntax tree. It says what was written, and holds no types and no meanings of names.

pub mod slang;

use glisten_base::{Arena, Diagnostic, Span, Symbol, id_type};
use glisten_ir::SmallVec;
use glisten_preprocess::Punct;

id_type! {
    pub struct ExprId;
}

#[derive(Default)]
pub struct Tree {
    pub declarations: Vec<Declaration>,
    pub exprs: Arena<ExprId, Expr>,
    /// A pragma turns off the warning for an implicit truncation.
    pub allows_truncation: bool,
    /// Slang has these in place of `declarations`.
    pub program: slang::Program,
    /// Only for an editor, for which the parser also reads on after a fault.
    pub notes: Option<Notes>,
}

#[derive(Default)]
pub struct Notes {
    /// The first fault in syntax.
    pub fault: Option<Diagnostic>,
    /// The blocks and the `for` statements.
    pub blocks: Vec<Span>,
    /// The words that no code can refer to: semantics, registers, and the names of attributes and of buffers.
    pub labels: Vec<Name>,
}

impl Tree {
    pub fn new(is_for_editor: bool) -> Tree {
        Tree {
            notes: is_for_editor.then(Notes::default),
            ..Tree::default()
        }
    }

    /// Whether an expression is just a name.
    pub fn is_name(&self, id: ExprId, name: Symbol) -> bool {
        matches!(&self.exprs[id].kind, ExprKind::Path(path) if path.last.name.symbol == name)
    }

    /// Whether a name is anywhere in the expression of a type or of a constant.
    pub fn mentions(&self, id: ExprId, name: Symbol) -> bool {
        use slang::Operation::*;
        let any = |ids: &[ExprId]| ids.iter().any(|&id| self.mentions(id, name));
        let in_arguments = |path: &Path| {
            let mut arguments = path.last.arguments.iter().flatten();
            arguments.any(|argument| matches!(*argument, Argument::Value(id) if any(&[id])))
        };
        match &self.exprs[id].kind {
            ExprKind::Path(path) => path.last.name.symbol == name || in_arguments(path),
            ExprKind::Member(whole, path) => any(&[*whole]) || in_arguments(path),
            ExprKind::Call(first, rest) | ExprKind::Slang(Subscript(first, rest)) => {
                any(&[*first]) || any(rest)
            }
            ExprKind::Slang(Tuple(items) | FunctionType(items)) => any(items),
            &ExprKind::Binary(_, left, right) => any(&[left, right]),
            &ExprKind::Conditional(condition, yes, no) => any(&[condition, yes, no]),
            &ExprKind::Unary(_, inner)
            | &ExprKind::Cast(_, inner)
            | &ExprKind::Slang(
                PointerTo(inner) | Expand(inner, _) | Each(inner) | Ordered(_, inner),
            ) => any(&[inner]),
            _ => false,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Name {
    pub symbol: Symbol,
    pub span: Span,
}

/// A name with its qualifiers and template arguments, such as `a::b<c>::d`.
pub struct Path {
    /// It starts with `::`.
    pub is_rooted: bool,
    pub qualifiers: Vec<Segment>,
    pub last: Segment,
    pub span: Span,
}

pub struct Segment {
    pub name: Name,
    pub arguments: Option<Vec<Argument>>,
}

impl Path {
    pub fn of(name: Name) -> Path {
        Path {
            is_rooted: false,
            qualifiers: Vec::new(),
            last: Segment {
                name,
                arguments: None,
            },
            span: name.span,
        }
    }

    pub fn is_qualified(&self) -> bool {
        self.is_rooted || !self.qualifiers.is_empty()
    }

    /// The name, if the path is nothing more.
    pub fn as_name(&self) -> Option<Name> {
        (!self.is_qualified() && self.last.arguments.is_none()).then_some(self.last.name)
    }
}

/// An argument of a template or of `sizeof`. A lone path is a `Type` whatever it turns out to name.
pub enum Argument {
    Type(TypeSyntax),
    Value(ExprId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Major {
    Column,
    Row,
}

macro_rules! modifiers {
    ($($modifier:ident $word:literal $($is_contextual:ident)?;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd)]
        pub enum Modifier { $($modifier),* }

        impl Modifier {
            pub const ALL: &[(Modifier, &str)] = &[$((Modifier::$modifier, $word)),*];

            pub fn from_word(word: &str) -> Option<Modifier> {
                match word {
                    $($word => Some(Modifier::$modifier),)*
                    _ => None,
                }
            }

            /// Whether the word may also be a name.
            pub fn is_contextual(self) -> bool {
                [$(!stringify!($($is_contextual)?).is_empty()),*][self as usize]
            }
        }
    };
}

modifiers! {
    Const "const"; Static "static"; Extern "extern"; Uniform "uniform"; Volatile "volatile"; Inline "inline";
    Export "export"; GroupShared "groupshared"; Shared "shared" contextual; Precise "precise" contextual;
    Coherent "globallycoherent" contextual; In "in"; Out "out"; InOut "inout"; RowMajor "row_major";
    ColumnMajor "column_major"; Unsigned "unsigned"; Signed "signed"; Snorm "snorm"; Unorm "unorm";
    Linear "linear" contextual; Centroid "centroid" contextual; Center "center" contextual;
    NoInterpolation "nointerpolation"; NoPerspective "noperspective"; Sample "sample" contextual;
    Point "point" contextual; Line "line" contextual; Triangle "triangle" contextual; LineAdj "lineadj" contextual;
    TriangleAdj "triangleadj" contextual; Vertices "vertices" contextual; Indices "indices" contextual;
    Primitives "primitives" contextual; Payload "payload" contextual;
    // These are Slang's alone.
    Public "public" contextual;
    Internal "internal" contextual;
    Private "private" contextual;
    Override "override" contextual;
    Exported "__exported" contextual;
    Reference "__ref" contextual;
    ConstReference "__constref" contextual;
    NoDiff "no_diff" contextual;
    Constexpr "constexpr" contextual;
    Dyn "dyn" contextual;
    PerVertex "pervertex" contextual;
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Modifiers(u64);

impl Modifiers {
    /// The order of matrices that they state.
    pub fn major(self) -> Option<Major> {
        if self.has(Modifier::RowMajor) {
            Some(Major::Row)
        } else if self.has(Modifier::ColumnMajor) {
            Some(Major::Column)
        } else {
            None
        }
    }

    pub fn has(self, modifier: Modifier) -> bool {
        self.0 >> modifier as u32 & 1 != 0
    }

    pub fn add(&mut self, modifier: Modifier) {
        self.0 |= 1 << modifier as u32;
    }

    pub fn without(self, modifier: Modifier) -> Modifiers {
        Modifiers(self.0 & !(1 << modifier as u32))
    }

    pub fn union(self, other: Modifiers) -> Modifiers {
        Modifiers(self.0 | other.0)
    }
}

/// The lengths in brackets after a name, outermost first.
pub type Dimensions = SmallVec<[Option<ExprId>; 2]>;

pub struct TypeSyntax {
    pub modifiers: Modifiers,
    pub kind: TypeKind,
    /// Only in a cast, an alias or an argument.
    pub dimensions: Dimensions,
    /// What the latest `#pragma pack_matrix` said.
    pub default_major: Option<Major>,
    pub span: Span,
}

impl TypeSyntax {
    pub fn new(kind: TypeKind, modifiers: Modifiers, span: Span) -> TypeSyntax {
        TypeSyntax {
            modifiers,
            kind,
            dimensions: Dimensions::new(),
            default_major: None,
            span,
        }
    }
}

pub enum TypeKind {
    Named(Path),
    Struct(Box<Struct>),
    Enum(Box<Enum>),
    /// `__decltype(value)`
    Of(ExprId),
    /// In Slang a type is an expression.
    Expr(ExprId),
    /// That of the initializer.
    Inferred,
}

pub struct Struct {
    pub name: Option<Segment>,
    pub is_interface: bool,
    pub bases: Vec<TypeSyntax>,
    /// `None` in a forward declaration.
    pub members: Option<Vec<Declaration>>,
    pub span: Span,
}

pub struct Enum {
    pub name: Option<Name>,
    pub is_scoped: bool,
    pub base: Option<TypeSyntax>,
    pub enumerators: Vec<(Name, Option<ExprId>)>,
}

/// `[name(arguments)]` or `[[vk::name(arguments)]]`.
#[derive(Clone)]
pub struct Attribute {
    pub namespace: Option<Symbol>,
    pub name: Name,
    pub arguments: Vec<ExprId>,
}

/// `register(t3, space1)`, of which either part may be missing.
#[derive(Clone, Copy, Debug)]
pub struct RegisterSyntax {
    pub slot: Option<(char, u32)>,
    pub space: Option<u32>,
    /// The target profile for which alone it holds.
    pub profile: Option<Symbol>,
    pub span: Span,
}

/// What may follow a declared name after colons.
#[derive(Default)]
pub struct Annotations {
    pub semantic: Option<Name>,
    pub registers: Vec<RegisterSyntax>,
    /// In bytes.
    pub pack_offset: Option<u32>,
    pub bit_width: Option<ExprId>,
}

pub struct Declarator {
    pub path: Path,
    pub dimensions: Dimensions,
    pub annotations: Annotations,
    pub initializer: Option<ExprId>,
}

impl Declarator {
    pub fn name(&self) -> Name {
        self.path.last.name
    }
}

/// Variables, members or type names that share a type. There may be none, as after a struct.
pub struct Variables {
    pub attributes: Vec<Attribute>,
    pub ty: TypeSyntax,
    pub declarators: Vec<Declarator>,
}

pub struct Parameter {
    pub attributes: Vec<Attribute>,
    pub ty: TypeSyntax,
    pub name: Option<Name>,
    pub dimensions: Dimensions,
    pub semantic: Option<Name>,
    pub default: Option<ExprId>,
}

impl Parameter {
    pub fn span(&self) -> Span {
        self.name.map_or(self.ty.span, |name| name.span)
    }
}

pub struct Function {
    pub attributes: Vec<Attribute>,
    pub result: TypeSyntax,
    pub result_dimensions: Dimensions,
    /// An operator is named as `operator+` is, and a conversion `operator`.
    pub path: Path,
    pub parameters: Vec<Parameter>,
    pub semantic: Option<Name>,
    pub body: Option<Block>,
}

/// A `cbuffer` or a `tbuffer`.
pub struct Buffer {
    pub attributes: Vec<Attribute>,
    pub is_texture: bool,
    pub name: Name,
    pub annotations: Annotations,
    pub members: Vec<Declaration>,
}

pub struct TemplateParameter {
    pub name: Option<Name>,
    /// The type of a parameter that is a value.
    pub ty: Option<TypeSyntax>,
    pub default: Option<Argument>,
}

pub struct Template {
    pub parameters: Vec<TemplateParameter>,
    pub declaration: Declaration,
}

pub enum Declaration {
    Variables(Box<Variables>),
    /// By `typedef` or `using`.
    Aliases(Box<Variables>),
    Function(Box<Function>),
    Buffer(Box<Buffer>),
    Template(Box<Template>),
    Namespace(Option<Name>, Vec<Declaration>),
    UsingNamespace(Path),
    Using(Path),
    StaticAssert(ExprId, Option<ExprId>),
    Slang(Vec<slang::Item>),
    Empty,
}

pub struct Block {
    pub statements: Vec<Statement>,
    pub span: Span,
}

pub struct Statement {
    pub kind: StatementKind,
    pub attributes: Vec<Attribute>,
    pub span: Span,
}

pub enum StatementKind {
    Declaration(Declaration),
    Expr(ExprId),
    Block(Block),
    If(Box<If>),
    Loop(Box<Loop>),
    Switch(Condition, Block),
    /// `case`, or without a value `default`.
    Label(Option<ExprId>),
    Break,
    Continue,
    Discard,
    Return(Option<ExprId>),
    Slang(Box<slang::Control>),
}

/// An expression that is tested. In `if (int i = f())` it names the variable that is declared.
pub struct Condition {
    pub declaration: Option<Declaration>,
    pub value: ExprId,
}

pub struct If {
    pub condition: Condition,
    pub then: Statement,
    pub otherwise: Option<Statement>,
}

pub struct Loop {
    pub start: Option<Statement>,
    pub condition: Option<Condition>,
    pub tests_last: bool,
    pub step: Option<ExprId>,
    pub body: Statement,
}

pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
    /// It holds a call, an assignment or an increment.
    pub has_effects: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum Literal {
    Bool(bool),
    Integer {
        value: u64,
        is_unsigned: bool,
        /// How often its suffix has `l`.
        longs: u8,
        is_decimal: bool,
    },
    /// With its suffix in lower case.
    Float(f64, Option<char>),
}

pub enum ExprKind {
    Literal(Literal),
    /// A number that is swizzled without a second dot, as in `1.xxx`.
    Repeated(Literal, u8),
    String(Symbol),
    Path(Path),
    This,
    Unary(Punct, ExprId),
    /// `++` or `--` after its operand.
    Postfix(Punct, ExprId),
    Binary(Punct, ExprId, ExprId),
    /// With the operator as it is written, such as `+=`.
    Assign(Punct, ExprId, ExprId),
    Conditional(ExprId, ExprId, ExprId),
    Comma(ExprId, ExprId),
    Call(ExprId, Vec<ExprId>),
    Member(ExprId, Path),
    Index(ExprId, ExprId),
    Cast(Box<TypeSyntax>, ExprId),
    SizeOf(Box<Argument>),
    /// In braces.
    List(Vec<ExprId>),
    Slang(slang::Operation),
}
