//! Where a block's scalars lie. This shares nothing with the compiler's layout, which it checks.

use crate::types::{Scalar, Type};

#[derive(Clone, Copy, PartialEq)]
pub enum Packing {
    Std140,
    Std430,
    Scalar,
}

#[derive(Clone, Copy)]
pub struct Rules {
    pub packing: Packing,
    pub is_row_major: bool,
}

pub struct Layout {
    pub size: usize,
    align: usize,
    /// Each scalar with its offset.
    pub fields: Vec<(usize, Scalar)>,
}

impl Rules {
    pub fn qualifiers(self) -> String {
        let packing = ["std140", "std430", "scalar"][self.packing as usize];
        format!(
            "{packing}, {}_major",
            if self.is_row_major { "row" } else { "column" }
        )
    }

    pub fn layout(self, ty: &Type) -> Layout {
        match *ty {
            Type::Vector(scalar, size) => Layout {
                size: size * scalar.bytes(),
                align: scalar.bytes()
                    * if self.packing == Packing::Scalar {
                        1
                    } else {
                        size.next_power_of_two()
                    },
                fields: (0..size).map(|at| (at * scalar.bytes(), scalar)).collect(),
            },
            Type::Matrix {
                scalar,
                columns,
                rows,
            } => {
                let (count, size) = if self.is_row_major {
                    (rows, columns)
                } else {
                    (columns, rows)
                };
                self.layout(&Type::Array(Type::Vector(scalar, size).into(), count))
            }
            _ => self.aggregate(ty),
        }
    }

    fn aggregate(self, ty: &Type) -> Layout {
        let least = if self.packing == Packing::Std140 {
            16
        } else {
            1
        };
        let mut whole = Layout {
            size: 0,
            align: least,
            fields: Vec::new(),
        };
        for (_, part) in ty.parts() {
            let part = self.layout(&part);
            whole.align = whole.align.max(part.align);
            let align = if matches!(ty, Type::Array(..)) {
                whole.align
            } else {
                part.align
            };
            let offset = whole.size.next_multiple_of(align);
            whole.fields.extend(
                part.fields
                    .iter()
                    .map(|&(at, scalar)| (offset + at, scalar)),
            );
            whole.size = offset + part.size;
        }
        if self.packing != Packing::Scalar {
            whole.size = whole.size.next_multiple_of(whole.align);
        }
        whole
    }
}
