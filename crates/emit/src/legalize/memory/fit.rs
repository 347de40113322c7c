//! Finds a type that a language lays out exactly as SPIR-V lays out a block.
//!
//! It is the plain type wherever that fits. Otherwise structs gain padding and have their members sorted,
//! vectors are widened or packed, and matrices are transposed or become arrays.

use glisten_grammar::Decoration;
use glisten_ir::layout::{Layout, Packing, round_up};
use glisten_ir::*;

use super::forms::{self, Form, paths_into};
use super::rules::Rules;
use crate::edit::*;
use crate::legalize::plain_types::PlainTypes;
use crate::native::NativeType;

/// One of SPIR-V's types, with what the member that holds it says of its matrices.
#[derive(Clone, Copy)]
pub struct Laid {
    ty: Type,
    by_rows: bool,
    matrix_stride: u64,
    /// Whether the language's declaration says that matrices are held by rows.
    declared_by_rows: bool,
}

impl Laid {
    pub fn new(ty: Type) -> Laid {
        Laid {
            ty,
            by_rows: false,
            matrix_stride: 0,
            declared_by_rows: false,
        }
    }
}

/// What a part must fit into.
#[derive(Clone, Copy)]
struct Room {
    size: u64,
    /// The part's address is a multiple of this, and perhaps of nothing greater.
    align: u64,
    /// For an element of an array or a column: the stride that it must bring about.
    stride: Option<u64>,
}

impl Room {
    fn at(self, offset: u64, size: u64) -> Room {
        Room {
            size,
            align: 1 << (self.align | offset).trailing_zeros(),
            stride: None,
        }
    }

    fn of_elements(self, stride: u64) -> Room {
        Room {
            stride: Some(stride),
            ..self.at(stride, stride)
        }
    }
}

struct Stored {
    ty: Type,
    form: Form,
    layout: Layout,
}

pub struct Fitter<'a> {
    pub module: &'a mut Module,
    pub plain: &'a mut PlainTypes,
    pub rules: Rules,
}

impl Fitter<'_> {
    /// The block's type is always a new one. `atomics` are the paths to what must have an atomic type.
    pub fn block(&mut self, block: Laid, atomics: &[Vec<u32>]) -> Option<(Type, Form)> {
        let room = Room {
            size: u64::MAX,
            align: 256,
            stride: None,
        };
        self.structure(block, room, atomics, true)
            .map(|stored| (stored.ty, stored.form))
    }

    fn fits(&self, layout: Layout, room: Room) -> bool {
        layout.size <= room.size
            && layout.align <= room.align
            && room
                .stride
                .is_none_or(|stride| self.brings_about(layout, stride))
    }

    fn brings_about(&self, element: Layout, stride: u64) -> bool {
        self.rules.stride(element) == stride && (!self.rules.is_tight() || element.size == stride)
    }

    fn fit(&mut self, laid: Laid, room: Room, atomics: &[Vec<u32>]) -> Option<Stored> {
        let stored = match self.module.types.kind(laid.ty) {
            TypeKind::Numeric(shape) if shape.is_matrix() => self.matrix(shape, laid, room),
            TypeKind::Numeric(shape) if atomics.is_empty() => self.vector(shape, room),
            TypeKind::Numeric(shape) => {
                let (ty, form) = forms::with_atomics(self.module, laid.ty, atomics);
                Some(Stored {
                    ty,
                    form,
                    layout: Packing::Scalar.numeric(shape, Default::default()),
                })
            }
            TypeKind::Array {
                element,
                length,
                stride,
            } => {
                let stride = Some(u64::from(stride?))
                    .filter(|stride| stride.is_multiple_of(self.rules.granule()))?;
                let element = self.fit(
                    Laid {
                        ty: element,
                        ..laid
                    },
                    room.of_elements(stride),
                    &paths_into(atomics, 0),
                )?;
                Some(self.array(
                    element,
                    length,
                    default_count(self.module, laid.ty).unwrap_or(1),
                ))
            }
            // A struct's size is a multiple of its alignment, so one with little room must be less aligned.
            TypeKind::Struct(_) => {
                std::iter::successors(Some(room.align), |&align| (align > 1).then_some(align / 2))
                    .find_map(|align| self.structure(laid, Room { align, ..room }, atomics, false))
            }
            _ => None,
        };
        stored.filter(|stored| self.fits(stored.layout, room))
    }

    fn array(&mut self, element: Stored, length: Option<ConstId>, count: u32) -> Stored {
        let ty = array_of(self.module, element.ty, length);
        let layout = self.rules.array(element.layout, count.into());
        Stored {
            ty,
            form: Form::parts(element.form),
            layout,
        }
    }

    fn vector(&mut self, shape: Shape, room: Room) -> Option<Stored> {
        let widths = [shape.rows, 2, 4]
            .into_iter()
            .filter(|&rows| rows == shape.rows || rows > shape.rows && room.stride.is_some());
        let mut native = widths
            .map(|rows| Shape { rows, ..shape })
            .map(|held| (held, self.rules.vector(held)));
        if let Some((held, layout)) = native.find(|&(_, layout)| self.fits(layout, room)) {
            return Some(Stored {
                ty: held.ty(),
                form: if held == shape {
                    Form::Same
                } else {
                    Form::Wider
                },
                layout,
            });
        }
        let tight = Packing::Scalar.numeric(shape, Default::default());
        if shape.is_scalar() || !self.fits(tight, room) {
            None
        } else if self.rules == Rules::Metal {
            Some(Stored {
                ty: NativeType::Packed(shape).intern(self.module),
                form: Form::Packed,
                layout: tight,
            })
        } else if matches!(
            self.rules,
            Rules::Wgsl { is_uniform: false }
                | Rules::Glsl {
                    packing: Packing::Std430,
                    ..
                }
        ) {
            let length = self.module.u32(shape.rows.into());
            let ty = array_of(self.module, shape.element().ty(), Some(length));
            Some(Stored {
                ty,
                form: Form::Parts(Box::new(Form::Same)),
                layout: tight,
            })
        } else {
            None
        }
    }

    fn matrix(&mut self, shape: Shape, laid: Laid, room: Room) -> Option<Stored> {
        let turned = |shape: Shape| Shape {
            rows: shape.columns,
            columns: shape.rows,
            ..shape
        };
        let in_memory = if laid.by_rows { turned(shape) } else { shape };
        let vector = self.vector(in_memory.element(), room.of_elements(laid.matrix_stride))?;
        let layout = self.rules.array(vector.layout, in_memory.columns.into());
        let stored = match vector.ty.shape() {
            Some(held) if !laid.declared_by_rows => Stored {
                ty: Shape {
                    rows: held.rows,
                    ..in_memory
                }
                .ty(),
                form: Form::parts(vector.form),
                layout,
            },
            Some(held) if held == in_memory.element() => Stored {
                ty: turned(in_memory).ty(),
                form: Form::Same,
                layout,
            },
            _ if laid.declared_by_rows => return None,
            _ => {
                let length = self.module.u32(in_memory.columns.into());
                Stored {
                    ty: array_of(self.module, vector.ty, Some(length)),
                    form: Form::Parts(Box::new(vector.form)),
                    layout,
                }
            }
        };
        Some(if laid.by_rows == laid.declared_by_rows {
            stored
        } else {
            Stored {
                form: Form::Transposed(Box::new(stored.form)),
                ..stored
            }
        })
    }

    fn structure(
        &mut self,
        laid: Laid,
        room: Room,
        atomics: &[Vec<u32>],
        is_block: bool,
    ) -> Option<Stored> {
        let source = self.module.types.as_struct(laid.ty)?.clone();
        let offsets: Vec<u64> = source
            .members
            .iter()
            .map(|m| m.decorations.literal(Decoration::Offset).map(u64::from))
            .collect::<Option<_>>()?;
        let mut order: Vec<usize> = (0..offsets.len()).collect();
        order.sort_by_key(|&index| offsets[index]);
        let mut members = Vec::new();
        let mut forms = vec![(0, Form::Same); order.len()];
        // Of the last member so far.
        let mut start = 0;
        let mut end = 0;
        let mut align = 1;
        let granule = self.rules.granule();
        for (at, &index) in order.iter().enumerate() {
            let member = &source.members[index];
            let offset = offsets[index];
            let size = order
                .get(at + 1)
                .map_or(room.size, |&next| offsets[next])
                .checked_sub(offset)?;
            let inner = self.member(member, laid, is_block);
            let stored = self.fit(
                inner,
                room.at(offset, size),
                &paths_into(atomics, index as u32),
            )?;
            let is_struct = self.module.types.as_struct(stored.ty).is_some();
            let is_coarse = !is_aggregate(self.module, stored.ty)
                || offset.is_multiple_of(granule)
                    && (!is_struct || round_up(stored.layout.size, granule) <= size);
            let natural = self.rules.place(end, stored.layout);
            if natural > offset || self.rules.place(offset, stored.layout) != offset || !is_coarse {
                return None;
            }
            let mut decorations = Decorations::default();
            if is_block && self.rules.has_offsets() {
                if natural < offset || matches!(self.rules, Rules::Hlsl { .. }) {
                    decorations.add(Decoration::Offset, &[offset as u32]);
                }
            } else if natural < offset || self.rules.is_tight() && end < offset {
                members.push(self.padding(offset - end, end - start, members.len())?);
            }
            decorations.0.extend(
                member
                    .decorations
                    .0
                    .iter()
                    .filter(|d| d.kind == Decoration::RelaxedPrecision)
                    .cloned(),
            );
            if is_block && inner.declared_by_rows {
                decorations.add(Decoration::RowMajor, &[]);
            }
            forms[index] = (members.len() as u32, stored.form);
            members.push(Member {
                name: member.name,
                ty: stored.ty,
                decorations,
            });
            start = offset;
            end = offset + stored.layout.size;
            align = align.max(stored.layout.align);
        }
        let reach = if self.rules.is_tight() {
            end
        } else {
            self.rules.stride(self.rules.structure(end, align))
        };
        if let Some(stride) = room.stride
            && reach < stride
        {
            members.push(self.padding(stride - end, end - start, members.len())?);
            end = stride;
        }
        let layout = self.rules.structure(end, align);
        if !self.fits(layout, room) {
            return None;
        }
        let is_plain = members.len() == forms.len()
            && (0..)
                .zip(&forms)
                .all(|(index, form)| *form == (index, Form::Same));
        if is_plain && !is_block {
            return Some(Stored {
                ty: self.plain.of(self.module, laid.ty),
                form: Form::Same,
                layout,
            });
        }
        let definition = Struct {
            name: source.name,
            members,
            decorations: self.block_decorations(is_block),
        };
        let twin = self
            .module
            .types
            .structs
            .iter()
            .find(|(_, other)| !is_block && **other == definition)
            .map(|twin| twin.0);
        let ty = match twin {
            Some(twin) => self.module.types.intern(TypeKind::Struct(twin)),
            None => self.module.types.add_struct(definition),
        };
        Some(Stored {
            ty,
            form: Form::Members(forms),
            layout,
        })
    }

    /// GLSL hands a member's matrix order down into structs. HLSL says it on each matrix, where it would
    /// make a struct differ from its plain twin; and DXC indexes such a matrix wrongly unless it is square.
    fn member(&self, member: &Member, parent: Laid, is_block: bool) -> Laid {
        let by_rows = member.decorations.has(Decoration::RowMajor);
        let matrix_stride = member
            .decorations
            .literal(Decoration::MatrixStride)
            .unwrap_or(0)
            .into();
        let declared_by_rows = match self.rules {
            Rules::Glsl { .. } if is_block => holds_rows(self.module, member),
            Rules::Glsl { .. } => parent.declared_by_rows,
            rules => {
                is_block
                    && rules.has_row_major()
                    && by_rows
                    && self
                        .module
                        .types
                        .without_arrays(member.ty)
                        .shape()
                        .is_some_and(|shape| shape.rows == shape.columns)
            }
        };
        Laid {
            ty: member.ty,
            by_rows,
            matrix_stride,
            declared_by_rows,
        }
    }

    fn padding(&mut self, bytes: u64, size_before: u64, position: usize) -> Option<Member> {
        let unit = if self.rules == Rules::Metal { 1 } else { 4 };
        let padding = NativeType::Padding {
            bytes: bytes.try_into().ok()?,
            size_before: size_before.try_into().ok()?,
        };
        let ty = padding.intern(self.module);
        bytes
            .is_multiple_of(unit)
            .then(|| member(self.module, &format!("pad{position}"), ty))
    }

    fn block_decorations(&self, is_block: bool) -> Decorations {
        let mut decorations = Decorations::default();
        match self.rules {
            Rules::Glsl { packing, .. } if is_block => {
                decorations.add(Decoration::Block, &[packing as u32])
            }
            Rules::Hlsl {
                has_offsets: true, ..
            } if is_block => decorations.add(Decoration::Block, &[]),
            _ => {}
        }
        decorations
    }
}

/// Whether the first matrix in a member is held by rows.
fn holds_rows(module: &Module, member: &Member) -> bool {
    fn first<'a>(module: &'a Module, member: &'a Member) -> Option<&'a Member> {
        let ty = module.types.without_arrays(member.ty);
        match module.types.as_struct(ty) {
            Some(inner) => inner
                .members
                .iter()
                .find_map(|member| first(module, member)),
            None => ty.shape().is_some_and(Shape::is_matrix).then_some(member),
        }
    }
    first(module, member).is_some_and(|matrix| matrix.decorations.has(Decoration::RowMajor))
}
