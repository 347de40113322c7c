//! Scalars, vectors and matrices, and the type in which an operator works on two of them.

use super::*;

macro_rules! bases {
    ($($base:ident $name:literal $scalar:ident $rank:literal;)*) => {
        /// The type of a component.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Base { $($base),* }

        impl Base {
            pub fn name(self) -> &'static str {
                [$($name),*][self as usize]
            }

            pub fn scalar(self) -> Scalar {
                [$(Scalar::$scalar),*][self as usize]
            }

            /// Orders the types of one class by their precision.
            pub fn rank(self) -> u8 {
                [$($rank),*][self as usize]
            }
        }
    };
}

// A literal without a suffix takes the type of what it meets, and until then is as precise as any.
bases! {
    Bool "bool" Bool 0;
    LiteralInt "literal int" I64 0;
    Min12Int "min12int" I32 1;
    Min16Int "min16int" I32 2;
    Min16Uint "min16uint" U32 2;
    Int8 "int8_t" I8 3;
    Uint8 "uint8_t" U8 3;
    Int16 "int16_t" I16 4;
    Uint16 "uint16_t" U16 4;
    Int "int" I32 6;
    Uint "uint" U32 6;
    Int64 "int64_t" I64 7;
    Uint64 "uint64_t" U64 7;
    LiteralFloat "literal float" F64 0;
    Min10Float "min10float" F32 1;
    Min16Float "min16float" F32 2;
    Float16 "half" F16 4;
    WideHalf "half" F32 5;
    Float "float" F32 6;
    Double "double" F64 7;
}

impl Base {
    pub fn is_float(self) -> bool {
        self.scalar().is_float()
    }

    pub fn is_integer(self) -> bool {
        self.scalar().is_integer()
    }

    pub fn is_unsigned(self) -> bool {
        self.is_integer() && !self.scalar().is_signed()
    }

    pub fn is_literal(self) -> bool {
        matches!(self, Base::LiteralInt | Base::LiteralFloat)
    }

    pub fn is_minimum_precision(self) -> bool {
        matches!(self.rank(), 1 | 2)
    }

    pub fn bits(self) -> u32 {
        self.scalar().bytes() * 8
    }

    pub fn unsigned(self) -> Base {
        match self {
            Base::Min12Int | Base::Min16Int => Base::Min16Uint,
            Base::Int8 => Base::Uint8,
            Base::Int16 => Base::Uint16,
            Base::Int => Base::Uint,
            Base::Int64 => Base::Uint64,
            other => other,
        }
    }

    /// The type in which an operator works on the two.
    pub fn join(self, other: Base) -> Base {
        if self == other || other == Base::Bool {
            return self;
        }
        if self == Base::Bool {
            return other;
        }
        if self.is_float() != other.is_float() {
            return if self.is_float() { self } else { other };
        }
        let wider = if self.rank() >= other.rank() {
            self
        } else {
            other
        };
        if self.is_unsigned() || other.is_unsigned() {
            wider.unsigned()
        } else {
            wider
        }
    }

    pub fn ty(self) -> Ty {
        self.shaped(Shape::Scalar).ty()
    }

    /// A scalar if the count is 1.
    pub fn vector(self, count: u8) -> Numeric {
        self.shaped(if count == 1 {
            Shape::Scalar
        } else {
            Shape::Vector(count)
        })
    }

    pub const fn shaped(self, shape: Shape) -> Numeric {
        Numeric { base: self, shape }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Shape {
    Scalar,
    Vector(u8),
    /// Rows and columns.
    Matrix(u8, u8),
}

impl Shape {
    pub fn count(self) -> u8 {
        match self {
            Shape::Scalar => 1,
            Shape::Vector(count) => count,
            Shape::Matrix(rows, columns) => rows * columns,
        }
    }

    /// The rows and columns of a matrix that is not a vector in the IR.
    pub fn as_grid(self) -> Option<(u8, u8)> {
        match self {
            Shape::Matrix(rows @ 2.., columns @ 2..) => Some((rows, columns)),
            _ => None,
        }
    }

    /// Whether a value of this shape converts to the other, by spreading one component or by dropping some.
    pub fn converts_to(self, to: Shape) -> bool {
        match (self, to) {
            _ if self.count() == 1 || to.count() == 1 => true,
            (Shape::Matrix(rows, columns), Shape::Matrix(fewer_rows, fewer_columns)) => {
                fewer_rows <= rows && fewer_columns <= columns
            }
            _ if self.as_grid().or(to.as_grid()).is_some() => self.count() == to.count(),
            _ => self.count() >= to.count(),
        }
    }

    /// The shape in which an operator works on the two.
    pub fn join(self, other: Shape) -> Option<Shape> {
        match (self, other) {
            (_, Shape::Scalar) => Some(self),
            _ if self.count() == 1 => Some(other),
            _ if other.count() == 1 || other.converts_to(self) => Some(self),
            _ if self.converts_to(other) => Some(other),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Numeric {
    pub base: Base,
    pub shape: Shape,
}

impl Numeric {
    pub fn ty(self) -> Ty {
        Ty::Numeric(self)
    }

    pub fn with(self, base: Base) -> Numeric {
        base.shaped(self.shape)
    }

    pub fn count(self) -> u8 {
        self.shape.count()
    }

    /// The IR's type of one row of a grid, or of the whole of anything else.
    pub fn row(self) -> ir::Type {
        let count = self
            .shape
            .as_grid()
            .map_or(self.count(), |(_, columns)| columns);
        ir::Type::vector(self.base.scalar(), count)
    }
}
