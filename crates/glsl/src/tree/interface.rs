//! The shapes and sizes of what a stage exchanges with the pipeline.

use glisten_caps::Stage;
use glisten_grammar::{BuiltIn, ExecutionMode};

use super::*;

/// As an implicit length: the array has been indexed by a variable.
pub const RUN_TIME_LENGTH: u32 = u32::MAX;

/// A transform feedback buffer.
#[derive(Clone, Copy, Debug, Default)]
pub struct Capture {
    pub stride: Option<LayoutItem>,
    /// Where its last output ends, and the strictest alignment among its outputs.
    pub end: u32,
    pub align: u32,
}

impl Capture {
    pub fn stride(&self) -> u32 {
        let implied = || {
            self.end
                .checked_next_multiple_of(self.align)
                .unwrap_or(self.end)
        };
        self.stride.map_or_else(implied, |item| item.value)
    }
}

impl Program {
    /// Before linking: where the globals are declared that have neither a binding nor a location.
    pub fn unnumbered(&self) -> impl Iterator<Item = Span> {
        let is_open = |var: &&Var| {
            [Layout::Binding, Layout::Location]
                .iter()
                .all(|&id| var.qualifiers.layout(id).is_none())
        };
        self.globals
            .iter()
            .map(|&id| &self.vars[id])
            .filter(is_open)
            .map(|var| var.span)
    }

    pub(crate) fn is_passthrough(&self) -> bool {
        self.globals
            .iter()
            .any(|&id| self.passes_through(&self.vars[id]))
    }

    /// Whether a geometry shader hands an input, or a member of it, on to the next stage.
    pub(crate) fn passes_through(&self, var: &Var) -> bool {
        if self.dialect.stage != Stage::Geometry {
            return false;
        }
        let is_marked = |qualifiers: &Qualifiers| qualifiers.layout(Layout::Passthrough).is_some();
        let block = self.types.as_struct(self.types.without_arrays(var.ty));
        is_marked(&var.qualifiers)
            || block.is_some_and(|block| {
                block
                    .fields
                    .iter()
                    .any(|field| is_marked(&field.qualifiers))
            })
    }

    /// Whether the invocations run in quads.
    pub(crate) fn has_derivatives(&self) -> bool {
        self.dialect.stage == Stage::Fragment
            || self.stage_layout.last_of(Layout::DERIVATIVES).is_some()
            || self.modes.has(ExecutionMode::DerivativeGroupQuadsKHR)
            || self.modes.has(ExecutionMode::DerivativeGroupLinearKHR)
    }

    /// Appends a member to a block, or finds the one of that name and type that another unit added.
    pub(crate) fn add_field(&mut self, block: Ty, field: Field) -> Option<u32> {
        let ty = self.plain(field.ty);
        let Ty::Struct(id) = block else {
            return None;
        };
        let definition = &mut self.types.structs[id];
        let glisten_ir::TypeKind::Struct(plain) = self.module.types.kind(definition.plain) else {
            return None;
        };
        let known = definition
            .fields
            .iter()
            .position(|other| (other.name, other.ty) == (field.name, field.ty));
        let index = known.unwrap_or_else(|| {
            let member = glisten_ir::Member {
                name: Some(field.name),
                ty,
                decorations: Default::default(),
            };
            self.module.types.structs[plain].members.push(member);
            definition.fields.push(field);
            definition.fields.len() - 1
        });
        u32::try_from(index).ok()
    }

    /// Whether a geometry shader has more than one vertex stream.
    pub(crate) fn has_streams(&self) -> bool {
        let emits = |expr: &Expr| matches!(expr.kind, ExprKind::Builtin(row, _) if row.ops.contains(&Op::EmitStreamVertex) || row.ops.contains(&Op::EndStreamPrimitive));
        self.dialect.stage == Stage::Geometry
            && (self.has_streams || self.exprs.values().any(emits))
    }

    /// Whether `#pragma STDGL invariant(all)` applies to a global.
    pub(crate) fn is_invariant(&self, qualifiers: &Qualifiers) -> bool {
        self.is_all_invariant && qualifiers.storage == Storage::Out
    }
    pub(crate) fn is_block(&self, ty: Ty) -> bool {
        self.types
            .as_struct(self.types.without_arrays(ty))
            .is_some_and(|definition| definition.is_block)
    }

    /// Whether an input or output has an element for each vertex or primitive.
    pub(crate) fn is_arrayed(&self, qualifiers: &Qualifiers) -> bool {
        if let Some(row) = qualifiers.built_in {
            return match row.built_in {
                Some(BuiltIn::PrimitiveIndicesNV) => true,
                Some(other) => (BuiltIn::PrimitivePointIndicesEXT
                    ..=BuiltIn::PrimitiveTriangleIndicesEXT)
                    .contains(&other),
                None => row.ty.starts_with("gl_") && row.sizes == [""],
            };
        }
        match (self.dialect.stage, qualifiers.storage) {
            (Stage::Geometry, Storage::In) => true,
            (Stage::TessControl, Storage::In | Storage::Out)
            | (Stage::TessEvaluation, Storage::In) => !qualifiers.has(Flag::Patch),
            (Stage::Fragment, Storage::In) => {
                qualifiers.has(Flag::PerVertex) || qualifiers.has(Flag::PerVertexNv)
            }
            (Stage::Mesh, Storage::Out) => !qualifiers.has(Flag::PerTask),
            _ => false,
        }
    }

    /// What one vertex or primitive has of a variable, in one view.
    pub(crate) fn per_vertex_type(&self, var: &Var) -> Ty {
        match self.types.as_array(var.ty) {
            Some(array) if self.is_arrayed(&var.qualifiers) => {
                self.per_view_type(&var.qualifiers, array.element)
            }
            _ => self.per_view_type(&var.qualifiers, var.ty),
        }
    }

    /// Where textures are turned into combined samplers, separate samplers go.
    pub(crate) fn is_dropped(&self, var: &Var) -> bool {
        self.combine_samplers
            && matches!(
                self.types.without_arrays(var.ty),
                Ty::Opaque(Opaque::Sampler { .. })
            )
    }

    pub(crate) fn per_view_type(&self, qualifiers: &Qualifiers, ty: Ty) -> Ty {
        match self.types.as_array(ty) {
            Some(array) if qualifiers.has(Flag::PerView) => array.element,
            _ => ty,
        }
    }

    /// How many elements a type has, if specialization cannot change that.
    pub(crate) fn element_count(&self, ty: Ty) -> Option<u32> {
        match ty {
            Ty::Numeric(shape) => Some(shape.elements()),
            Ty::Generic(_) => self.module.as_u32(
                self.types
                    .as_generic(ty)
                    .filter(|generic| generic.is_vector())?
                    .args[0],
            ),
            _ => self.module.as_u32(self.types.as_array(ty)?.length?),
        }
    }

    /// How many elements an array has in all its dimensions; 1 for a size that is not known.
    pub(crate) fn flat_length(&self, ty: Ty) -> u32 {
        self.types.as_array(ty).map_or(1, |array| {
            let length = array
                .length
                .and_then(|length| self.module.default_number(length));
            length
                .map_or(1, |length| length.bits as u32)
                .saturating_mul(self.flat_length(array.element))
        })
    }

    fn sum_over_leaves(&self, ty: Ty, leaf: &impl Fn(Ty) -> u32) -> u32 {
        let element = self.types.without_arrays(ty);
        let one = self.types.as_struct(element).map_or_else(
            || leaf(element),
            |definition| {
                let size = |field: &Field| {
                    self.sum_over_leaves(self.per_view_type(&field.qualifiers, field.ty), leaf)
                };
                definition
                    .fields
                    .iter()
                    .map(size)
                    .fold(0, u32::saturating_add)
            },
        );
        one.saturating_mul(self.flat_length(ty))
    }

    /// GLSL 4.60 section 4.4.1. A vertex input's vector takes one location however wide it is.
    pub(crate) fn location_count(&self, ty: Ty, is_vertex_input: bool) -> u32 {
        self.sum_over_leaves(ty, &|ty| {
            ty.shape().map_or(1, |shape| {
                let is_long = shape.scalar.bits() == 64 && shape.rows > 2 && !is_vertex_input;
                u32::from(shape.columns) << u32::from(is_long)
            })
        })
    }

    pub(crate) fn uniform_location_count(&self, ty: Ty) -> u32 {
        self.sum_over_leaves(ty, &|_| 1)
    }

    /// The size and alignment of an output in a transform feedback buffer (section 4.4.2.1).
    pub(crate) fn captured_extent(&self, ty: Ty) -> (u32, u32) {
        let round = |size: u32, align| size.checked_next_multiple_of(align).unwrap_or(u32::MAX);
        let element = self.types.without_arrays(ty);
        let (size, align) = match (element.shape(), self.types.as_struct(element)) {
            (Some(shape), _) => (
                shape.components() * shape.scalar.bytes(),
                shape.scalar.bytes(),
            ),
            (_, Some(definition)) => {
                definition
                    .fields
                    .iter()
                    .fold((0, 1), |(end, strictest), field| {
                        let (size, align) = self.captured_extent(field.ty);
                        (round(end, align).saturating_add(size), strictest.max(align))
                    })
            }
            _ => (8, 8),
        };
        (
            round(size, align).saturating_mul(self.flat_length(ty)),
            align,
        )
    }
}
