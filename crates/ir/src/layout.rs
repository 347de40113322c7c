//! Sizes, alignments and strides of types in memory.
//!
//! Sizes are in bytes and saturate, so a caller can test a whole type against its limit once.

use glisten_grammar::Decoration;

use crate::{Member, Module, Shape, Type, TypeKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Packing {
    Std140,
    Std430,
    Scalar,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Major {
    #[default]
    Column,
    Row,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    pub size: u64,
    pub align: u64,
}

pub fn round_up(size: u64, align: u64) -> u64 {
    size.checked_next_multiple_of(align).unwrap_or(u64::MAX)
}

impl Packing {
    /// The alignment of an array or struct whose parts have `align`.
    pub fn aggregate_align(self, align: u64) -> u64 {
        if self == Packing::Std140 {
            align.max(16)
        } else {
            align
        }
    }

    pub fn stride(self, element: Layout) -> u64 {
        round_up(element.size, self.aggregate_align(element.align))
    }

    pub fn array(self, element: Layout, length: u64) -> Layout {
        // Under scalar rules the next member may start right after the last element.
        let padding = if self == Packing::Scalar && length > 0 {
            self.stride(element) - element.size
        } else {
            0
        };
        let size = self.stride(element).saturating_mul(length) - padding;
        Layout {
            size,
            align: self.aggregate_align(element.align),
        }
    }

    /// The layout of a struct whose members end at `end`, the strictest being aligned to `align`.
    pub fn structure(self, end: u64, align: u64) -> Layout {
        let align = self.aggregate_align(align);
        Layout {
            size: if self == Packing::Scalar {
                end
            } else {
                round_up(end, align)
            },
            align,
        }
    }

    fn vector(self, component: u64, count: u8) -> Layout {
        let aligned = if self == Packing::Scalar {
            1
        } else {
            count.next_power_of_two()
        };
        Layout {
            size: component * u64::from(count),
            align: component * u64::from(aligned),
        }
    }

    /// The distance between a matrix's columns, or between its rows.
    pub fn matrix_stride(self, shape: Shape, major: Major) -> u64 {
        let count = if major == Major::Row {
            shape.columns
        } else {
            shape.rows
        };
        self.stride(self.vector(shape.scalar.bytes().into(), count))
    }

    pub fn numeric(self, shape: Shape, major: Major) -> Layout {
        let component = shape.scalar.bytes().into();
        match major {
            _ if !shape.is_matrix() => self.vector(component, shape.rows),
            Major::Column => self.array(self.vector(component, shape.rows), shape.columns.into()),
            Major::Row => self.array(self.vector(component, shape.columns), shape.rows.into()),
        }
    }
}

/// A type at a place in memory. The struct member that holds a matrix says how it is laid out.
///
/// Where a type states no offsets or strides, its parts follow each other under scalar rules.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Placed {
    pub ty: Type,
    major: Major,
    matrix_stride: Option<u32>,
}

impl Placed {
    pub fn new(ty: Type) -> Placed {
        Placed {
            ty,
            major: Major::Column,
            matrix_stride: None,
        }
    }

    pub fn of_member(member: &Member) -> Placed {
        let major = if member.decorations.has(Decoration::RowMajor) {
            Major::Row
        } else {
            Major::Column
        };
        Placed {
            ty: member.ty,
            major,
            matrix_stride: member.decorations.literal(Decoration::MatrixStride),
        }
    }

    /// The elements of an array, matrix or vector, and the distance between them.
    pub fn elements(self, module: &Module) -> Option<(Placed, u64)> {
        match module.types.kind(self.ty) {
            TypeKind::Array {
                element, stride, ..
            } => {
                let element = Placed {
                    ty: element,
                    ..self
                };
                Some((
                    element,
                    stride
                        .map_or_else(|| Packing::Scalar.stride(element.layout(module)), u64::from),
                ))
            }
            TypeKind::Numeric(shape) if !shape.is_scalar() => {
                let element = shape.element();
                let component = u64::from(shape.scalar.bytes());
                let stride = match self.matrix_stride {
                    Some(stride) if shape.is_matrix() == (self.major == Major::Column) => {
                        stride.into()
                    }
                    Some(_) => component,
                    None => component * u64::from(element.rows),
                };
                Some((
                    Placed {
                        ty: element.ty(),
                        ..self
                    },
                    stride,
                ))
            }
            _ => None,
        }
    }

    /// The members of a struct, each with its offset.
    pub fn members(self, module: &Module) -> impl Iterator<Item = (Placed, u64)> {
        let members = module
            .types
            .as_struct(self.ty)
            .map_or(&[][..], |definition| &definition.members);
        members.iter().scan(0, |end: &mut u64, member| {
            let placed = Placed::of_member(member);
            if let Some(offset) = member.decorations.literal(Decoration::Offset) {
                return Some((placed, offset.into()));
            }
            let layout = placed.layout(module);
            let offset = round_up(*end, layout.align);
            *end = offset.saturating_add(layout.size);
            Some((placed, offset))
        })
    }

    /// Part `index` of any composite, and its offset.
    pub fn part(self, module: &Module, index: u32) -> Option<(Placed, u64)> {
        match self.elements(module) {
            Some((element, stride)) => Some((element, stride.saturating_mul(index.into()))),
            None => self.members(module).nth(index as usize),
        }
    }

    /// The bytes up to the end of the last scalar, and the widest scalar. A run-time array is empty;
    /// a pointer or other handle takes 8 bytes.
    pub fn layout(self, module: &Module) -> Layout {
        let count = match module.types.kind(self.ty) {
            TypeKind::Numeric(shape) if shape.is_scalar() => {
                return Packing::Scalar.numeric(shape, Major::Column);
            }
            TypeKind::Numeric(shape) => shape.elements().into(),
            TypeKind::Array { length, .. } => length
                .and_then(|id| module.default_number(id))
                .map_or(0, |n| n.bits),
            TypeKind::Struct(_) => {
                return self.members(module).fold(
                    Layout { size: 0, align: 1 },
                    |whole, (member, offset)| {
                        let Layout { size, align } = member.layout(module);
                        Layout {
                            size: whole.size.max(offset.saturating_add(size)),
                            align: whole.align.max(align),
                        }
                    },
                );
            }
            _ => return Layout { size: 8, align: 8 },
        };
        let (element, stride) = self.elements(module).expect("the type has elements");
        let Layout { size, align } = element.layout(module);
        Layout {
            size: count
                .checked_sub(1)
                .map_or(0, |n: u64| stride.saturating_mul(n).saturating_add(size)),
            align,
        }
    }
}
