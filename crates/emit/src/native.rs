//! The ops and types that only a source language has.
//!
//! The IR knows three native ops, which differ in their effect alone, so that its passes can move and remove them.
//! The last operand of each is the id of an entry in [`Natives`], which says how it is spelled and what it does.

use glisten_base::{Id, UniqueArena, id_type};
use glisten_ir::ops::Effect;
use glisten_ir::*;

id_type! {
    struct NativeId;
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Native {
    /// `$N` is operand `N`, and the number after the last is a variable for the result.
    pub template: String,
    pub role: Role,
    pub syntax: Syntax,
}

/// What a native op does, as far as scheduling and printing must know.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    /// A function of its operands.
    Compute,
    /// `!$0`
    Negation,
    /// `?:`, `&&` or `||`, which may skip any operand but the first.
    Conditional,
    /// Marks an index as non-uniform, and must stand within the brackets of each use.
    NonUniformIndex,
    /// Reads the memory that its operands point to, and no other.
    Load,
    /// Writes the memory that its operands point to, and no other.
    Store,
    /// Depends on images or on other invocations.
    Query,
    /// May read and write anything that invocations share.
    Action,
    /// Keeps a function alive that only an attribute names, and is not printed.
    Mention,
    /// A `__target_intrinsic`, whose text is the user's and may do anything.
    Intrinsic,
}

/// The grammatical form of a template.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Syntax {
    Expression,
    /// `PLACE = $1`
    Assignment,
    /// Calls and assignments, with `; ` between them.
    Statements,
    /// A statement that is one word, such as `discard`.
    Keyword,
    /// A statement with braces.
    Block,
    /// A block that may evaluate its operands more than once.
    Loop,
}

impl Role {
    /// The role of whatever spells an op of the IR.
    pub fn of(op: Op) -> Role {
        match (op, ops::row(op).effect) {
            (Op::LogicalNot, _) => Role::Negation,
            (Op::Select | Op::LogicalAnd | Op::LogicalOr, _) => Role::Conditional,
            (_, Effect::Pure) => Role::Compute,
            (_, Effect::Reads) => Role::Query,
            (_, Effect::Writes | Effect::Ends) => Role::Action,
        }
    }

    fn op(self) -> Op {
        match self {
            Role::Compute | Role::Negation | Role::Conditional | Role::NonUniformIndex => {
                ops::NATIVE_PURE
            }
            Role::Load | Role::Query => ops::NATIVE_READ,
            Role::Store | Role::Action | Role::Mention | Role::Intrinsic => ops::NATIVE_WRITE,
        }
    }
}

impl Syntax {
    fn of(template: &str, role: Role) -> Syntax {
        if role == Role::Intrinsic {
            Syntax::Expression
        } else if role == Role::Store && template.ends_with(ASSIGNED) {
            Syntax::Assignment
        } else if template.starts_with("loop")
            || template.contains("while (")
            || template.starts_with("for (")
        {
            Syntax::Loop
        } else if template.contains('{') {
            Syntax::Block
        } else if template.contains(';') {
            Syntax::Statements
        } else if matches!(
            template,
            "discard" | "demote" | "ignoreIntersectionEXT" | "terminateRayEXT"
        ) {
            Syntax::Keyword
        } else {
            Syntax::Expression
        }
    }
}

/// How the template of an assignment ends.
const ASSIGNED: &str = " = $1";

impl Native {
    /// The template of the place that an assignment writes.
    pub fn assigned_place(&self) -> Option<&str> {
        match self.syntax {
            Syntax::Assignment => self.template.strip_suffix(ASSIGNED),
            _ => None,
        }
    }

    /// For `$0 + $1` and its like, the operator, if it has a compound assignment.
    pub fn compound_operator(&self) -> Option<&str> {
        const OPERATORS: [&str; 10] = ["+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>"];
        let operator = self.template.strip_prefix("$0 ")?.strip_suffix(" $1")?;
        OPERATORS.contains(&operator).then_some(operator)
    }
}

/// The native ops of one shader.
#[derive(Default)]
pub struct Natives(UniqueArena<NativeId, Native>);

impl Natives {
    /// The op and operands of an instruction that applies a template to values.
    pub fn instruction(&mut self, role: Role, template: &str, values: &[Value]) -> (Op, Operands) {
        let id = self.0.intern(Native {
            template: template.into(),
            role,
            syntax: Syntax::of(template, role),
        });
        let mut args = operands(values);
        args.push(Operand::Literal(id.index() as u32));
        (role.op(), args)
    }

    pub fn build(
        &mut self,
        b: &mut Builder,
        role: Role,
        ty: Type,
        template: &str,
        values: &[Value],
    ) -> Value {
        let (op, args) = self.instruction(role, template, values);
        b.inst(op, ty, args)
    }

    pub fn of(&self, inst: &Inst) -> Option<&Native> {
        if !is_native(inst.op) {
            return None;
        }
        let id = inst.literal(inst.args.len() - 1);
        Some(&self.0[NativeId::new(id as usize)])
    }

    pub fn role(&self, inst: &Inst) -> Option<Role> {
        self.of(inst).map(|native| native.role)
    }

    /// The instruction that defines a value, if it is a native op with this role.
    pub fn defining<'f>(&self, func: &'f Function, value: Value, role: Role) -> Option<&'f Inst> {
        let inst = &func.insts[value.as_inst()?];
        (self.role(inst) == Some(role)).then_some(inst)
    }

    /// Whether an instruction can be printed only as a statement of its own.
    pub fn is_statement(&self, inst: &Inst) -> bool {
        self.of(inst)
            .is_some_and(|native| native.syntax != Syntax::Expression)
    }
}

pub fn is_native(op: Op) -> bool {
    matches!(op, ops::NATIVE_PURE | ops::NATIVE_READ | ops::NATIVE_WRITE)
}

/// A type that the IR lacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NativeType {
    /// WGSL's `atomic<T>`.
    Atomic(Scalar),
    /// One of Metal's vectors without alignment.
    Packed(Shape),
    /// HLSL's `ByteAddressBuffer` or `RWByteAddressBuffer`.
    ByteBuffer { is_writable: bool },
    /// Unused bytes in a struct, after a member of `size_before` bytes.
    Padding { bytes: u32, size_before: u32 },
}

impl NativeType {
    /// The first operand is the type of a part, which is what an access chain looks for.
    pub fn intern(self, module: &mut Module) -> Type {
        let (part, words) = match self {
            NativeType::Atomic(scalar) => (Type::scalar(scalar), [0, 0, 0]),
            NativeType::Packed(shape) => (shape.element().ty(), [1, shape.rows.into(), 0]),
            NativeType::ByteBuffer { is_writable } => (Type::U32, [2, is_writable.into(), 0]),
            NativeType::Padding { bytes, size_before } => (Type::U32, [3, bytes, size_before]),
        };
        let mut args = vec![Operand::Type(part)];
        args.extend(words.map(Operand::Literal));
        module.types.other(ops::NATIVE_TYPE, args)
    }

    pub fn of(module: &Module, ty: Type) -> Option<NativeType> {
        use Operand::Literal;
        let TypeKind::Other(id) = module.types.kind(ty) else {
            return None;
        };
        let other = &module.types.others[id];
        let (ops::NATIVE_TYPE, &[Operand::Type(part), Literal(tag), Literal(a), Literal(b)]) =
            (other.op, &other.args[..])
        else {
            return None;
        };
        let scalar = part.as_scalar()?;
        Some(match tag {
            0 => NativeType::Atomic(scalar),
            1 => NativeType::Packed(Shape::vector(scalar, a as u8)),
            2 => NativeType::ByteBuffer {
                is_writable: a != 0,
            },
            _ => NativeType::Padding {
                bytes: a,
                size_before: b,
            },
        })
    }
}
