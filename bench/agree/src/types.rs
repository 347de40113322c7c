//! GLSL's types, as the generator sees them.

use std::fmt;
use std::rc::Rc;

use Scalar::*;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scalar {
    Bool,
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F16,
    F32,
    F64,
}

/// The name, the prefix of vectors and matrices, and the bytes in a buffer.
const SCALARS: [(Scalar, &str, &str, usize); 12] = [
    (Bool, "bool", "b", 4),
    (I8, "int8_t", "i8", 1),
    (U8, "uint8_t", "u8", 1),
    (I16, "int16_t", "i16", 2),
    (U16, "uint16_t", "u16", 2),
    (I32, "int", "i", 4),
    (U32, "uint", "u", 4),
    (I64, "int64_t", "i64", 8),
    (U64, "uint64_t", "u64", 8),
    (F16, "float16_t", "f16", 2),
    (F32, "float", "", 4),
    (F64, "double", "d", 8),
];

pub const ALL: &[Scalar] = &[Bool, I8, U8, I16, U16, I32, U32, I64, U64, F16, F32, F64];
pub const INTEGERS: &[Scalar] = &[I8, U8, I16, U16, I32, U32, I64, U64];
pub const SIGNED: &[Scalar] = &[I8, I16, I32, I64];
pub const FLOATS: &[Scalar] = &[F16, F32, F64];
pub const NUMBERS: &[Scalar] = &[I8, U8, I16, U16, I32, U32, I64, U64, F16, F32, F64];

impl Scalar {
    pub fn bytes(self) -> usize {
        SCALARS[self as usize].3
    }

    pub fn is_float(self) -> bool {
        FLOATS.contains(&self)
    }

    /// The value that some bits stand for, if this is a float.
    pub fn float(self, bits: u64) -> Option<f64> {
        match self {
            F16 => Some(half::f16::from_bits(bits as u16).into()),
            F32 => Some(f32::from_bits(bits as u32).into()),
            F64 => Some(f64::from_bits(bits)),
            _ => None,
        }
    }

    /// Those that convert to this one implicitly, and keep a float's value tame.
    pub fn narrower(self) -> &'static [Scalar] {
        match self {
            I32 => &[I8, I16],
            U32 => &[U8, U16, I32],
            I64 => &[I16, I32],
            U64 => &[U32, I32, I64],
            F32 => &[F16],
            F64 => &[F16, F32],
            _ => &[],
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    /// With one component, a scalar.
    Vector(Scalar, usize),
    Matrix {
        scalar: Scalar,
        columns: usize,
        rows: usize,
    },
    Array(Rc<Type>, usize),
    /// The struct `S0`, `S1`..., whose members are `m0`, `m1`...
    Struct(usize, Rc<[Type]>),
}

pub const BOOL: Type = Type::Vector(Bool, 1);
pub const UINT: Type = Type::Vector(U32, 1);

impl Type {
    /// The scalar or vector of this name.
    pub fn named(name: &str) -> Option<Type> {
        let mut all = ALL
            .iter()
            .flat_map(|&scalar| (1..=4).map(move |size| Type::Vector(scalar, size)));
        all.find(|ty| ty.to_string() == name)
    }

    pub fn scalar(&self) -> Option<Scalar> {
        match *self {
            Type::Vector(scalar, _) | Type::Matrix { scalar, .. } => Some(scalar),
            _ => None,
        }
    }

    /// Each component, column, element or member, with the suffix that selects it.
    pub fn parts(&self) -> Vec<(String, Type)> {
        let indexed = |part: Type, count| {
            (0..count)
                .map(|at| (format!("[{at}]"), part.clone()))
                .collect()
        };
        match *self {
            Type::Vector(_, 1) => Vec::new(),
            Type::Vector(scalar, size) => indexed(Type::Vector(scalar, 1), size),
            Type::Matrix {
                scalar,
                columns,
                rows,
            } => indexed(Type::Vector(scalar, rows), columns),
            Type::Array(ref element, length) => indexed(Type::clone(element), length),
            Type::Struct(_, ref members) => members
                .iter()
                .enumerate()
                .map(|(at, member)| (format!(".m{at}"), member.clone()))
                .collect(),
        }
    }

    /// Each scalar, with the suffix that selects it.
    pub fn leaves(&self) -> Vec<(String, Scalar)> {
        if let Type::Vector(scalar, 1) = *self {
            return vec![(String::new(), scalar)];
        }
        let within = |(suffix, part): (String, Type)| {
            part.leaves()
                .into_iter()
                .map(move |(rest, scalar)| (format!("{suffix}{rest}"), scalar))
        };
        self.parts().into_iter().flat_map(within).collect()
    }

    /// Whether indices, members and swizzles that repeat nothing lead from this type to `part`.
    pub fn holds(&self, part: &Type) -> bool {
        match (self, part) {
            (Type::Vector(scalar, size), Type::Vector(wanted, count)) => {
                scalar == wanted && count <= size
            }
            (Type::Vector(..), _) => false,
            _ => self == part || self.parts().iter().any(|(_, each)| each.holds(part)),
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Type::Vector(scalar, 1) => f.write_str(SCALARS[scalar as usize].1),
            Type::Vector(scalar, size) => write!(f, "{}vec{size}", SCALARS[scalar as usize].2),
            Type::Matrix {
                scalar,
                columns,
                rows,
            } => {
                write!(f, "{}mat{columns}x{rows}", SCALARS[scalar as usize].2)
            }
            Type::Array(ref element, length) => {
                let element = element.to_string();
                let (name, inner) = element.split_at(element.find('[').unwrap_or(element.len()));
                write!(f, "{name}[{length}]{inner}")
            }
            Type::Struct(number, _) => write!(f, "S{number}"),
        }
    }
}
