//! Values, operands, constants and decorations.

use glisten_base::{Symbol, id_type};
use glisten_grammar::{Decoration, Op};
use smallvec::SmallVec;

use crate::Type;

id_type! {
    pub struct InstId;
    pub struct ConstId;
    pub struct GlobalId;
    pub struct FuncId;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Value {
    /// Belongs to one function.
    Inst(InstId),
    Global(GlobalId),
    Const(ConstId),
}

impl Value {
    pub fn as_inst(self) -> Option<InstId> {
        if let Value::Inst(inst) = self {
            Some(inst)
        } else {
            None
        }
    }

    pub fn as_const(self) -> Option<ConstId> {
        if let Value::Const(constant) = self {
            Some(constant)
        } else {
            None
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    Value(Value),
    /// One word: a number or an enumerant.
    Literal(u32),
    Type(Type),
    /// A literal string.
    Text(Symbol),
    /// A string that SPIR-V names by id.
    String(Symbol),
    Func(FuncId),
}

impl Operand {
    pub fn as_value(self) -> Option<Value> {
        if let Operand::Value(value) = self {
            Some(value)
        } else {
            None
        }
    }

    pub fn as_literal(self) -> Option<u32> {
        if let Operand::Literal(word) = self {
            Some(word)
        } else {
            None
        }
    }
}

impl From<Value> for Operand {
    fn from(value: Value) -> Self {
        Operand::Value(value)
    }
}

impl From<ConstId> for Value {
    fn from(constant: ConstId) -> Self {
        Value::Const(constant)
    }
}

impl From<ConstId> for Operand {
    fn from(constant: ConstId) -> Self {
        Operand::Value(Value::Const(constant))
    }
}

pub type Operands = SmallVec<[Operand; 3]>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Const {
    pub ty: Type,
    pub kind: ConstKind,
}

/// A constant's parts always have lower ids than the constant.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ConstKind {
    /// The bits, zero-extended.
    Scalar(u64),
    Composite(Box<[ConstId]>),
    /// Zero in every part. Never a numeric type, whose zero is spelled out.
    Null,
    Undef,
    /// A scalar that the application may set. `serial` tells apart those without an id.
    Spec {
        id: Option<u32>,
        default: u64,
        serial: u32,
    },
    /// A composite with a part that depends on specialization.
    SpecComposite(Box<[ConstId]>),
    /// An instruction that is evaluated at specialization.
    SpecOp(Op, Box<[Operand]>),
    /// Any other SPIR-V instruction that makes a constant.
    Other(Op, Box<[Operand]>),
}

/// A decoration or execution mode with its operands.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Attribute<K> {
    pub kind: K,
    pub args: Operands,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Attributes<K>(pub Vec<Attribute<K>>);

pub type Decorations = Attributes<Decoration>;

impl<K> Default for Attributes<K> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<K: Copy + Eq> Attributes<K> {
    /// Adds an attribute with literal operands, unless it is there.
    pub fn add(&mut self, kind: K, literals: &[u32]) {
        let mut attribute = Attribute {
            kind,
            args: Operands::new(),
        };
        for &word in literals {
            attribute.args.push(Operand::Literal(word));
        }
        if !self.0.contains(&attribute) {
            self.0.push(attribute);
        }
    }

    pub fn get(&self, kind: K) -> Option<&[Operand]> {
        self.0
            .iter()
            .find(|attribute| attribute.kind == kind)
            .map(|attribute| &attribute.args[..])
    }

    pub fn has(&self, kind: K) -> bool {
        self.get(kind).is_some()
    }

    /// The first operand of an attribute.
    pub fn literal(&self, kind: K) -> Option<u32> {
        self.get(kind)?.first()?.as_literal()
    }

    pub fn remove(&mut self, kind: K) {
        self.0.retain(|attribute| attribute.kind != kind);
    }
}
