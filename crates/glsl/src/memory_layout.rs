//! Gives the types in uniform and buffer blocks their offsets and strides.

use glisten_base::{Code, Diagnostic, HashMap, limits};
use glisten_grammar::Decoration;
use glisten_ir::layout::{Layout as Extent, Major, Packing, round_up};
use glisten_ir::{self as ir, Decorations, Module, Scalar, TypeKind};

use crate::dialect::Dialect;
use crate::tree::*;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Rules {
    packing: Packing,
    major: Major,
}

impl Rules {
    fn overridden_by(self, qualifiers: &Qualifiers) -> Rules {
        let packing = match qualifiers.last_of(Layout::PACKINGS) {
            Some(Layout::Std140) => Packing::Std140,
            Some(Layout::Std430) => Packing::Std430,
            Some(Layout::Scalar) => Packing::Scalar,
            _ => self.packing,
        };
        Rules {
            packing,
            major: qualifiers.major(self.major),
        }
    }
}

/// Lays out blocks. A struct is made once for each set of rules that it is met under.
pub(crate) struct MemoryLayout<'a> {
    types: &'a Types,
    /// Members may be placed in any order.
    is_vulkan: bool,
    hlsl_offsets: bool,
    structs: HashMap<(StructId, Rules), (ir::Type, Extent)>,
    problems: Vec<Diagnostic>,
}

impl<'a> MemoryLayout<'a> {
    pub(crate) fn new(types: &'a Types, dialect: &Dialect, hlsl_offsets: bool) -> Self {
        MemoryLayout {
            types,
            is_vulkan: dialect.is_vulkan(),
            hlsl_offsets,
            structs: HashMap::default(),
            problems: Vec::new(),
        }
    }

    pub(crate) fn block(
        &mut self,
        module: &mut Module,
        id: StructId,
        block: &Qualifiers,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> ir::Struct {
        let is_uniform_buffer =
            block.storage == Storage::Uniform && block.layout(Layout::PushConstant).is_none();
        let defaults = Rules {
            packing: if is_uniform_buffer {
                Packing::Std140
            } else {
                Packing::Std430
            },
            major: Major::Column,
        };
        let (definition, _) = self.lay_out_struct(module, id, defaults.overridden_by(block), block);
        diagnostics.append(&mut self.problems);
        definition
    }

    fn lay_out(&mut self, module: &mut Module, ty: Ty, rules: Rules) -> (ir::Type, Extent) {
        match ty {
            Ty::Numeric(shape) => {
                // A boolean has no defined bits, so blocks hold a `uint` in its place.
                let shape = if shape.scalar == Scalar::Bool {
                    shape.with(Scalar::U32)
                } else {
                    shape
                };
                (shape.ty(), rules.packing.numeric(shape, rules.major))
            }
            Ty::Array(id) => {
                let Array { element, length } = self.types.arrays[id];
                let (element, extent) = self.lay_out(module, element, rules);
                let count = length
                    .and_then(|length| module.default_number(length))
                    .map_or(0, |count| count.bits);
                let stride = Some(rules.packing.stride(extent) as u32);
                (
                    module.types.intern(TypeKind::Array {
                        element,
                        length,
                        stride,
                    }),
                    rules.packing.array(extent, count),
                )
            }
            Ty::Struct(id) => self.structs.get(&(id, rules)).copied().unwrap_or_else(|| {
                let (definition, extent) =
                    self.lay_out_struct(module, id, rules, &Qualifiers::default());
                *self
                    .structs
                    .entry((id, rules))
                    .or_insert((module.types.add_struct(definition), extent))
            }),
            _ => self.lay_out_leaf(module, ty, rules.packing),
        }
    }

    fn lay_out_struct(
        &mut self,
        module: &mut Module,
        id: StructId,
        rules: Rules,
        block: &Qualifiers,
    ) -> (ir::Struct, Extent) {
        let source = &self.types.structs[id];
        let mut members = Vec::with_capacity(source.fields.len());
        let mut end = 0u64;
        let mut strictest = 1;
        let mut taken = Vec::new();
        let mut is_unordered = false;
        for field in &source.fields {
            let rules = rules.overridden_by(&field.qualifiers);
            let (ty, extent) = self.lay_out(module, field.ty, rules);
            let placed = if self.hlsl_offsets && rules.packing != Packing::Scalar {
                hlsl_extent(field.ty, extent, end)
            } else {
                extent
            };
            let offset = self.place_member(field, block, end, placed);
            end = offset.saturating_add(extent.size);
            strictest = strictest.max(extent.align);
            if self.is_vulkan && field.qualifiers.layout(Layout::Offset).is_some() || is_unordered {
                is_unordered = true;
                if taken
                    .iter()
                    .any(|other: &std::ops::Range<u64>| other.start < end && offset < other.end)
                {
                    self.problems.push(
                        Code::Layout.error(field.span, "this member overlaps an earlier one"),
                    );
                }
            }
            taken.push(offset..end);
            let mut decorations = Decorations::default();
            decorations.add(Decoration::Offset, &[offset as u32]);
            let element = self.types.without_arrays(field.ty);
            decorate_matrix(&mut decorations, element, rules.packing, rules.major);
            field.qualifiers.decorate(&mut decorations);
            for &decoration in block.flags().flat_map(Flag::decorations) {
                decorations.add(decoration, &[]);
            }
            members.push(ir::Member {
                name: Some(field.name),
                ty,
                decorations,
            });
        }
        (
            ir::Struct {
                name: source.name,
                members,
                ..ir::Struct::default()
            },
            rules.packing.structure(end, strictest),
        )
    }

    /// The layout of a block's member that is neither numeric nor an aggregate.
    pub(crate) fn lay_out_leaf(
        &mut self,
        module: &mut Module,
        ty: Ty,
        packing: Packing,
    ) -> (ir::Type, Extent) {
        let types = self.types;
        // As for a short vector, a `uint` stands for each boolean.
        let is_boolean =
            |generic: &&Generic| generic.is_vector() && generic.component == Some(Scalar::Bool);
        let stored = types
            .as_generic(ty)
            .filter(is_boolean)
            .map(|generic| Generic {
                component: Some(Scalar::U32),
                ..generic.clone()
            });
        let vector = stored
            .as_ref()
            .or(types.as_generic(ty))
            .filter(|generic| generic.is_vector());
        let extent = match vector
            .and_then(|vector| vector.component.zip(module.default_number(vector.args[0])))
        {
            Some((scalar, count)) => {
                let bytes = u64::from(scalar.bytes());
                let aligned = if packing == Packing::Scalar {
                    1
                } else {
                    count.bits.clamp(1, 4).next_power_of_two()
                };
                Extent {
                    size: bytes * count.bits,
                    align: bytes * aligned,
                }
            }
            None if ty == Ty::Opaque(Opaque::AtomicCounter) => Extent { size: 4, align: 4 },
            None => Extent { size: 8, align: 8 },
        };
        match stored {
            Some(stored) => (stored.ir_type(module), extent),
            None => (types.plain(module, ty), extent),
        }
    }

    /// The offset of a member that follows others which end at `end`.
    fn place_member(&mut self, field: &Field, block: &Qualifiers, end: u64, extent: Extent) -> u64 {
        let given = field.qualifiers.layout(Layout::Offset).map(u64::from);
        let align = field
            .qualifiers
            .layout(Layout::Align)
            .or(block.layout(Layout::Align))
            .map_or(1, u64::from);
        let offset = round_up(given.unwrap_or(end), align.max(extent.align));
        let problem = match given {
            Some(given) if given % extent.align != 0 => {
                format!("the offset must be a multiple of {}", extent.align)
            }
            Some(given) if given < end && !self.is_vulkan => {
                format!("the previous member ends at offset {end}")
            }
            _ if limits::BLOCK_BYTES.allows(end)
                && !limits::BLOCK_BYTES.allows(offset.saturating_add(extent.size)) =>
            {
                limits::BLOCK_BYTES.into()
            }
            _ => return offset,
        };
        self.problems.push(Code::Layout.error(field.span, problem));
        offset
    }
}

/// In HLSL a vector is aligned as its components are, unless it would then cross a 16-byte boundary.
fn hlsl_extent(ty: Ty, extent: Extent, end: u64) -> Extent {
    let Some(shape) = ty
        .shape()
        .filter(|shape| shape.is_vector() && shape.scalar.bytes() <= 4)
    else {
        return extent;
    };
    let align = shape.scalar.bytes().into();
    let crosses = round_up(end, align) % 16 + extent.size > 16;
    Extent {
        align: if crosses { 16 } else { align },
        ..extent
    }
}

/// Gives a member its order and its stride, if its `element` is a matrix.
pub(crate) fn decorate_matrix(
    decorations: &mut Decorations,
    element: Ty,
    packing: Packing,
    major: Major,
) {
    let Some(shape) = element.shape().filter(|shape| shape.is_matrix()) else {
        return;
    };
    let order = if major == Major::Row {
        Decoration::RowMajor
    } else {
        Decoration::ColMajor
    };
    decorations.add(order, &[]);
    let stride = packing.matrix_stride(shape, major);
    decorations.add(Decoration::MatrixStride, &[stride as u32]);
}
