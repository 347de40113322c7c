//! The shape of a built-in function's row: a generic signature, and how a call becomes IR.

use glisten_ir::{Class, Number, Op, Scalar, Shape, SmallVec};

use super::{ExprId, ExprKind, Opaque, Program, Storage, Ty, Types};
use crate::dialect::Gate;

/// A family of overloads. It has two variables: a component type out of `scalars`, and the dimensions
/// of the first argument whose pattern has free ones.
#[derive(Clone, Copy, Debug)]
pub struct Builtin {
    pub name: &'static str,
    pub result: Pattern,
    pub params: &'static [Pattern],
    pub scalars: Scalars,
    /// For floats, signed integers, unsigned integers and booleans.
    pub ops: [Op; 4],
    pub form: Form,
    pub gate: &'static Gate,
    /// Takes the place of the patterns, where they cannot describe the overloads.
    pub rule: Option<Rule>,
}

/// Gives the site the parameters of the one overload that its arguments could mean, and returns the result.
pub type Rule = fn(&Builtin, &mut Site) -> Option<Ty>;

pub type Params = SmallVec<[(Ty, Mode); 4]>;

/// A call, as a [`Rule`] sees it.
pub struct Site<'a> {
    pub program: &'a mut Program,
    pub args: &'a [ExprId],
    pub params: Params,
    /// A gate of this overload alone that is shut.
    pub shut: Option<&'static Gate>,
    /// Why there is no such overload.
    pub problem: Option<&'static str>,
}

impl Site<'_> {
    pub fn ty(&self, index: usize) -> Ty {
        self.args
            .get(index)
            .map_or(Ty::Void, |&arg| self.program.exprs[arg].ty)
    }

    /// The value of an argument that is a scalar constant.
    pub fn known(&self, index: usize) -> Option<Number> {
        let ExprKind::Const(id) = self.program.exprs[*self.args.get(index)?].kind else {
            return None;
        };
        self.program.module.as_number(id)
    }

    /// The type of the argument for the next parameter; `void` past the last.
    pub fn next(&self) -> Ty {
        self.ty(self.params.len())
    }

    pub fn has_more(&self) -> bool {
        self.params.len() < self.args.len()
    }

    pub fn param(&mut self, ty: Ty, mode: Mode) {
        self.params.push((ty, mode));
    }

    /// Adds a parameter of its argument's own type.
    pub fn accept(&mut self, mode: Mode) -> Ty {
        let ty = self.next();
        self.param(ty, mode);
        ty
    }

    pub fn require(&mut self, gate: &'static Gate) {
        if !self.program.dialect.allows(gate) {
            self.shut.get_or_insert(gate);
        }
    }

    pub fn ensure(&mut self, holds: bool, problem: &'static str) -> Option<()> {
        self.some(holds.then_some(()), problem)
    }

    pub fn some<T>(&mut self, value: Option<T>, problem: &'static str) -> Option<T> {
        self.problem = self.problem.or(value.is_none().then_some(problem));
        value
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Form {
    /// The arguments are the operands. Constant ones are folded.
    Plain,
    /// The operands are listed.
    Operands(&'static [Arg]),
    /// The op returns a pair. Each half goes to the argument with this index, or is the result.
    Pair([Option<usize>; 2]),
    /// The op's result goes to the last argument.
    IntoLast,
    /// A texture function, which lowers by the parts of its name.
    Lookup(Lookup),
    Custom(Custom),
}

/// The parts of a texture function's name, as bits.
#[derive(Clone, Copy, Debug)]
pub struct Lookup(pub u16);

/// Each names the function in `lower/builtin` that lowers a call.
#[derive(Clone, Copy, Debug)]
pub enum Custom {
    Abort,
    Atomic,
    BfloatDot,
    Cooperative,
    CounterBarrier,
    Derivative,
    EachComponent,
    EmitMeshTasks,
    HintsLast,
    ImageAccess,
    ImageAtomic,
    ImageProcessing,
    ImageQuery,
    IntegerDot,
    Interpolate,
    MultiplyAdd,
    OnWords,
    PatchBarrier,
    Print,
    Refuse,
    SaturatedConvert,
    TensorTransfer,
    TransposeMatrix,
    WideBallot,
    Zero,
}

#[derive(Clone, Copy, Debug)]
pub enum Arg {
    /// The argument with this index: a pointer if its mode is `Memory`.
    Given(usize),
    /// A `uint` constant, such as a scope.
    Const(u32),
    Literal(u32),
    /// The scope of the whole device, as far as the memory model lets a shader assume it.
    DeviceScope,
    /// The union of the semantics in this argument and the next.
    Semantics(usize),
    /// The semantics of a barrier for every kind of memory that the API has.
    AllMemory,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    In,
    /// A constant expression.
    Constant,
    Out,
    InOut,
    /// A buffer or shared variable, passed by reference.
    Memory,
    /// The same, but only read.
    ReadMemory,
    /// An opaque variable, passed by reference.
    Handle,
    /// A fragment input, passed by reference.
    Interpolant,
    /// The constant location of a variable with one of these storages. The variable is passed by reference.
    Location(&'static [Storage]),
    /// A constant `bool` that picks a ray query's intersection. The operand is an integer.
    Committed,
    /// A constant within these bounds, in each component.
    Range(i8, i8),
    /// A constant texel offset.
    Offset,
    /// A constant power of two.
    ClusterSize,
}

#[derive(Clone, Copy, Debug)]
pub struct Pattern {
    component: Component,
    dimensions: Dimensions,
    /// Of an array; 0 for none.
    pub length: u8,
    pub mode: Mode,
}

#[derive(Clone, Copy, Debug)]
enum Component {
    Exact(Ty),
    Generic,
    Fixed(Scalar),
    /// As wide as the generic one.
    OfClass(Class),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Dimensions {
    Fixed(u8),
    ScalarOrVector,
    Vector,
    Matrix,
    Square,
    Transposed,
    /// A vector as long as the matrix's columns, and one as long as its rows.
    Column,
    Row,
}

const fn pattern(component: Component, dimensions: Dimensions) -> Pattern {
    Pattern {
        component,
        dimensions,
        length: 0,
        mode: Mode::In,
    }
}

/// The patterns that rows are written with.
pub mod patterns {
    use super::*;

    pub const VOID: Pattern = exact(Ty::Void);
    /// The specification's `genType`.
    pub const T: Pattern = pattern(Component::Generic, Dimensions::ScalarOrVector);
    pub const S: Pattern = T.sized(1);
    pub const V: Pattern = pattern(Component::Generic, Dimensions::Vector);
    pub const M: Pattern = pattern(Component::Generic, Dimensions::Matrix);
    pub const SQUARE: Pattern = pattern(Component::Generic, Dimensions::Square);
    pub const TRANSPOSED: Pattern = pattern(Component::Generic, Dimensions::Transposed);
    pub const COLUMN: Pattern = pattern(Component::Generic, Dimensions::Column);
    pub const ROW: Pattern = pattern(Component::Generic, Dimensions::Row);
    pub const BOOLS: Pattern = T.of(Scalar::Bool);
    pub const INTS: Pattern = T.of(Scalar::I32);
    pub const BOOL: Pattern = S.of(Scalar::Bool);
    pub const INT: Pattern = S.of(Scalar::I32);
    pub const UINT: Pattern = S.of(Scalar::U32);
    pub const FLOAT: Pattern = S.of(Scalar::F32);
    pub const VEC2: Pattern = FLOAT.sized(2);
    pub const VEC3: Pattern = FLOAT.sized(3);
    pub const VEC4: Pattern = FLOAT.sized(4);
    pub const CONSTANT_INT: Pattern = INT.mode(Mode::Constant);

    pub const fn exact(ty: Ty) -> Pattern {
        pattern(Component::Exact(ty), Dimensions::Fixed(1))
    }

    pub const fn handle(opaque: Opaque) -> Pattern {
        exact(Ty::Opaque(opaque)).mode(Mode::Handle)
    }
}

impl Pattern {
    pub const fn of(self, scalar: Scalar) -> Pattern {
        Pattern {
            component: Component::Fixed(scalar),
            ..self
        }
    }

    pub const fn of_class(self, class: Class) -> Pattern {
        Pattern {
            component: Component::OfClass(class),
            ..self
        }
    }

    pub const fn sized(self, rows: u8) -> Pattern {
        Pattern {
            dimensions: Dimensions::Fixed(rows),
            ..self
        }
    }

    pub const fn mode(self, mode: Mode) -> Pattern {
        Pattern { mode, ..self }
    }

    pub const fn array(self, length: u8) -> Pattern {
        Pattern { length, ..self }
    }

    /// Whether it is a vector of the call's own length, where that is a vector.
    pub fn follows_length(self) -> bool {
        matches!(
            self.dimensions,
            Dimensions::ScalarOrVector | Dimensions::Vector
        )
    }

    pub fn is_generic(self) -> bool {
        matches!(self.component, Component::Generic)
    }

    /// The type for a choice of the row's variables, if the pattern admits their dimensions.
    #[inline]
    pub fn instantiate(self, generic: Shape) -> Option<Ty> {
        let scalar = match self.component {
            Component::Exact(ty) => return Some(ty),
            Component::Generic => generic.scalar,
            Component::Fixed(scalar) => scalar,
            Component::OfClass(class) => Scalar::of(class, generic.scalar.bits())?,
        };
        let Shape { rows, columns, .. } = generic;
        let (admitted, rows, columns) = match self.dimensions {
            Dimensions::Fixed(rows) => (true, rows, 1),
            Dimensions::ScalarOrVector => (columns == 1, rows, 1),
            Dimensions::Vector => (generic.is_vector(), rows, 1),
            Dimensions::Matrix => (columns > 1, rows, columns),
            Dimensions::Square => (columns > 1 && rows == columns, rows, columns),
            Dimensions::Transposed => (columns > 1, columns, rows),
            Dimensions::Column => (rows > 1, rows, 1),
            Dimensions::Row => (columns > 1, columns, 1),
        };
        admitted.then_some(Ty::Numeric(Shape {
            scalar,
            rows,
            columns,
        }))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scalars(u32);

impl Scalars {
    pub const fn of(scalars: &[Scalar]) -> Scalars {
        match scalars {
            [] => Scalars(0),
            [first, rest @ ..] => Scalars(1 << *first as u32 | Scalars::of(rest).0),
        }
    }

    pub const fn or(self, other: Scalars) -> Scalars {
        Scalars(self.0 | other.0)
    }

    pub fn contains(self, scalar: Scalar) -> bool {
        self.0 >> scalar as u32 & 1 != 0
    }

    pub fn iter(self) -> impl Iterator<Item = Scalar> {
        Scalar::ALL
            .iter()
            .copied()
            .filter(move |&scalar| self.contains(scalar))
    }
}

impl Builtin {
    /// Starts a row that is legal everywhere and has no op yet.
    pub const fn new(
        name: &'static str,
        result: Pattern,
        params: &'static [Pattern],
        scalars: Scalars,
    ) -> Builtin {
        Builtin {
            name,
            result,
            params,
            scalars,
            ops: [Op::Nop; 4],
            form: Form::Plain,
            gate: &Gate::OPEN,
            rule: None,
        }
    }

    /// A row whose overloads follow from a rule.
    pub const fn by_rule(
        name: &'static str,
        rule: Rule,
        form: Form,
        gate: &'static Gate,
    ) -> Builtin {
        Builtin {
            rule: Some(rule),
            form,
            gate,
            ..Builtin::new(name, patterns::VOID, &[], Scalars(0))
        }
    }

    /// A row with one overload.
    pub const fn fixed(
        name: &'static str,
        result: Pattern,
        params: &'static [Pattern],
        op: Op,
        gate: &'static Gate,
    ) -> Builtin {
        Builtin::new(name, result, params, Scalars::of(&[Scalar::F32]))
            .op(op)
            .gate(gate)
    }

    pub const fn custom(self, custom: Custom) -> Builtin {
        self.form(Form::Custom(custom))
    }

    pub const fn op(self, op: Op) -> Builtin {
        Builtin {
            ops: [op; 4],
            ..self
        }
    }

    pub const fn ops(self, ops: [Op; 4]) -> Builtin {
        Builtin { ops, ..self }
    }

    pub const fn form(self, form: Form) -> Builtin {
        Builtin { form, ..self }
    }

    pub const fn operands(self, operands: &'static [Arg]) -> Builtin {
        self.form(Form::Operands(operands))
    }

    pub const fn gate(self, gate: &'static Gate) -> Builtin {
        Builtin { gate, ..self }
    }

    /// The row's variables as the arguments suggest them: the first generic argument's component
    /// type, and the first free dimensions.
    pub fn infer(&self, types: &Types, args: &[Ty]) -> Shape {
        let shapes = || {
            self.params
                .iter()
                .zip(args)
                .filter_map(|(pattern, ty)| Some((pattern, types.acting_shape(*ty)?)))
        };
        let scalar = shapes()
            .find(|(pattern, _)| pattern.is_generic())
            .map(|(_, shape)| shape.scalar);
        let mut generic = Shape::vector(
            scalar
                .or_else(|| self.scalars.iter().next())
                .unwrap_or(Scalar::F32),
            1,
        );
        for (pattern, shape) in shapes() {
            match pattern.dimensions {
                Dimensions::Fixed(_) => {}
                Dimensions::Column => generic.rows = shape.rows,
                Dimensions::Row => generic.columns = shape.rows,
                _ => return shape.with(generic.scalar),
            }
        }
        generic
    }

    /// Whether the result is `highp` whatever the arguments are.
    pub fn is_high_precision(&self) -> bool {
        let op = self.ops[0];
        (Op::ImageQuerySizeLod..=Op::ImageQuerySamples).contains(&op)
            || matches!(op, Op::FrexpStruct | Op::Ldexp)
            || (Op::PackSnorm4x8..=Op::UnpackDouble2x32).contains(&op)
            || matches!(
                op,
                Op::Bitcast | Op::BitReverse | Op::IAddCarry | Op::ISubBorrow
            )
            || self.name.starts_with("imageAtomic")
    }

    /// The op for a call with these argument types.
    pub fn op_for(&self, types: &Types, args: &[Ty]) -> Op {
        let first = || {
            args.first()
                .and_then(|&ty| types.component(ty))
                .unwrap_or(Scalar::F32)
        };
        self.op_on(if self.rule.is_some() {
            first()
        } else {
            self.infer(types, args).scalar
        })
    }

    pub fn op_on(&self, scalar: Scalar) -> Op {
        self.ops[match scalar.class() {
            Class::Float => 0,
            Class::Signed => 1,
            Class::Unsigned => 2,
            Class::Bool => 3,
        }]
    }
}
