//! The numbered room that globals take: locations, transform feedback buffers and atomic counters.

use std::ops::Range;

use glisten_base::{Code, Span};
use glisten_caps::Stage;
use glisten_ir::Scalar;

use super::LayoutChecker;
use super::claims::{Claim, Space};
use crate::dialect::Gate;
use crate::gates::*;
use crate::limits::Limit;
use crate::tree::*;

fn range(start: u32, length: u32) -> Range<u32> {
    start..start.saturating_add(length)
}

impl LayoutChecker<'_> {
    /// Adds a global that has passed its own checks, and claims its room.
    pub fn add_global(&mut self, mut var: Var) -> VarId {
        let element = self.program.types.without_arrays(var.ty);
        if var.qualifiers.storage == Storage::Out && !self.program.is_block(var.ty) {
            self.place_output(&mut var.qualifiers, &mut [], var.ty, var.span);
        }
        if element == Ty::Opaque(Opaque::AtomicCounter) {
            self.place_counter(&mut var);
        }
        if let Some(location) = var.qualifiers.layout(Layout::Location) {
            self.claim_locations(
                &var.qualifiers,
                self.program.per_vertex_type(&var),
                location,
                var.span,
            );
        }
        let span = var.span;
        let id = self.program.vars.push(var);
        self.program.globals.push(id);
        self.fit_arrayed(id, span);
        id
    }

    fn claim(&mut self, new: Claim) {
        self.diagnostics.extend(self.unit.claims.take(new).err());
    }

    fn claim_bytes(&mut self, space: Space, numbers: Range<u32>, span: Span) {
        self.claim(Claim {
            space,
            numbers,
            components: 0..4,
            kind: Default::default(),
            span,
        });
    }

    fn claim_locations(&mut self, qualifiers: &Qualifiers, ty: Ty, location: u32, span: Span) {
        let storage = match qualifiers.storage {
            Storage::RayPayloadIn => Storage::RayPayload,
            Storage::CallableDataIn => Storage::CallableData,
            other => other,
        };
        let is_vertex_input = (storage, self.program.stage()) == (Storage::In, Stage::Vertex);
        let count = match storage {
            Storage::In | Storage::Out | Storage::TileImage => {
                self.program.location_count(ty, is_vertex_input)
            }
            Storage::Uniform => self.program.uniform_location_count(ty),
            _ => 1,
        };
        let shape = self
            .program
            .types
            .without_arrays(ty)
            .shape()
            .filter(|shape| !shape.is_matrix());
        let words = shape.map_or(4, |shape| {
            u32::from(shape.rows) * shape.scalar.bytes().div_ceil(4)
        });
        let first = qualifiers.layout(Layout::Component);
        if let Some(first) = first {
            let is_wide = shape.is_some_and(|shape| shape.scalar.bits() == 64);
            self.forbid(
                Code::Layout,
                shape.is_none(),
                span,
                "`component` applies only to scalars, vectors and arrays of them",
            );
            self.forbid(
                Code::Layout,
                shape.is_some() && first + words > 4,
                span,
                "this runs past the location's four components",
            );
            self.forbid(
                Code::Layout,
                is_wide && first % 2 != 0,
                span,
                "a 64-bit value starts at component 0 or 2",
            );
        }
        if (storage, self.program.stage()) == (Storage::Out, Stage::Fragment)
            && self.program.dialect.version.is_es()
        {
            let limit = self.limits.count(Limit::MaxDrawBuffers);
            self.forbid(
                Code::Layout,
                location.saturating_add(count) > limit,
                span,
                format_args!("there are only {limit} fragment outputs"),
            );
        }
        if matches!(storage, Storage::Out | Storage::TileImage)
            && self.program.stage() == Stage::Fragment
        {
            self.check_attachment(ty, location, span);
        }
        // Desktop OpenGL lets vertex inputs alias, and before 3.30 leaves all other aliasing to the linker.
        if (is_vertex_input
            && !self.program.dialect.version.is_es()
            && !self.program.dialect.is_vulkan())
            || !self.program.dialect.allows(&Gate::since(130, 100))
        {
            return;
        }
        let index = qualifiers.layout(Layout::Index).unwrap_or(0);
        let space = if qualifiers.has(Flag::Subroutine) {
            Space::Subroutines
        } else {
            Space::Locations(storage, index)
        };
        let flags = [
            Flag::Flat,
            Flag::NoPerspective,
            Flag::Centroid,
            Flag::Sample,
            Flag::Patch,
        ]
        .map(|flag| qualifiers.has(flag));
        let scalar = shape.map(|shape| {
            if shape.scalar.is_integer() {
                shape.scalar.unsigned()
            } else {
                shape.scalar
            }
        });
        let kind = (scalar, flags);
        let components = if matches!(storage, Storage::In | Storage::Out) {
            range(first.unwrap_or(0), words)
        } else {
            0..4
        };
        if words > 4 && count == 2 {
            self.claim(Claim {
                space,
                numbers: range(location, 1),
                components: 0..4,
                kind,
                span,
            });
            return self.claim(Claim {
                space,
                numbers: range(location + 1, 1),
                components: 0..words - 4,
                kind,
                span,
            });
        }
        self.claim(Claim {
            space,
            numbers: range(location, count),
            components,
            kind,
            span,
        });
    }

    /// A tile image and the output at its location are one attachment.
    fn check_attachment(&mut self, ty: Ty, location: u32, span: Span) {
        let class = |ty| {
            let element = self.program.types.without_arrays(ty);
            (
                element.image().is_some(),
                element
                    .image()
                    .map(|image| image.texel)
                    .or(element.shape().map(|shape| shape.scalar))
                    .map(Scalar::class),
            )
        };
        let differs = self
            .program
            .globals
            .iter()
            .map(|&id| &self.program.vars[id])
            .any(|other| {
                matches!(other.qualifiers.storage, Storage::Out | Storage::TileImage)
                    && other.qualifiers.layout(Layout::Location) == Some(location)
                    && class(other.ty).0 != class(ty).0
                    && class(other.ty).1 != class(ty).1
            });
        self.forbid(
            Code::Layout,
            differs,
            span,
            "a tile image and the output at its location must have the same kind of components",
        );
    }

    /// If any member of an input or output block has a location, gives one to each, in place of the block's.
    pub fn place_members(
        &mut self,
        block: &mut Qualifiers,
        fields: &mut [Field],
        sizes: Ty,
        span: Span,
    ) {
        let is_located = |field: &Field| field.qualifiers.layout(Layout::Location).is_some();
        for field in fields.iter() {
            let is_adrift =
                field.qualifiers.layout(Layout::Component).is_some() && !is_located(field);
            self.forbid(
                Code::Numbering,
                is_adrift && block.layout(Layout::Location).is_none(),
                field.span,
                "`component` needs a location",
            );
        }
        let Some(first) = fields.iter().find(|field| is_located(field)) else {
            return;
        };
        let types = &self.program.types;
        let instances = if self.program.is_arrayed(block) {
            types.part(sizes, 0).unwrap_or(sizes)
        } else {
            sizes
        };
        self.forbid(
            Code::Layout,
            instances != Ty::Void,
            first.span,
            "the members of an array of blocks cannot have locations",
        );
        let mut next = block.layout(Layout::Location);
        self.forbid(
            Code::Layout,
            next.is_none() && !fields.iter().all(is_located),
            span,
            "without a location on the block, all members or none must have one",
        );
        block.layout.retain(|item| item.id != Layout::Location);
        for field in fields {
            let Some(value) = field.qualifiers.layout(Layout::Location).or(next) else {
                continue;
            };
            field.qualifiers.layout.push(LayoutItem {
                id: Layout::Location,
                value,
                span: field.span,
            });
            let ty = self.program.per_view_type(&field.qualifiers, field.ty);
            next = Some(value.saturating_add(self.program.location_count(ty, false)));
            let qualifiers = Qualifiers {
                storage: block.storage,
                ..field.qualifiers.clone()
            };
            self.claim_locations(&qualifiers, ty, value, field.span);
        }
    }

    /// Records that a declaration turns transform feedback on, and the stride that it gives.
    pub fn note_capture(&mut self, qualifiers: &Qualifiers, buffer: u32) {
        if qualifiers
            .layout(Layout::Stream)
            .is_some_and(|stream| stream > 0)
        {
            self.program.has_streams = true;
        }
        if qualifiers
            .last_of(&[Layout::XfbBuffer, Layout::XfbOffset, Layout::XfbStride])
            .is_none()
        {
            return;
        }
        let known = self.program.captures.entry(buffer).or_default();
        if let Some(&item) = qualifiers
            .layout
            .iter()
            .rfind(|item| item.id == Layout::XfbStride)
        {
            let earlier = known.stride.get_or_insert(item).value;
            self.forbid(
                Code::Layout,
                earlier != item.value,
                item.span,
                format_args!("buffer {buffer} already has the stride {earlier}"),
            );
        }
    }

    /// Gives an output its stream and its transform feedback buffer and offsets. For a block, `ty` is
    /// the instance's type with `void` in the block's place.
    pub fn place_output(
        &mut self,
        qualifiers: &mut Qualifiers,
        fields: &mut [Field],
        ty: Ty,
        span: Span,
    ) {
        if qualifiers.storage != Storage::Out || !VERTEX_STAGES.contains(self.program.stage()) {
            return;
        }
        let buffer = qualifiers
            .layout(Layout::XfbBuffer)
            .unwrap_or(self.unit.defaults.xfb_buffer);
        let stream = qualifiers
            .layout(Layout::Stream)
            .unwrap_or(self.unit.defaults.stream);
        self.note_capture(qualifiers, buffer);
        let mut next = qualifiers.layout(Layout::XfbOffset);
        if let Some(offset) = next
            && fields.is_empty()
        {
            self.capture(buffer, offset, ty, span);
        }
        let align = fields
            .iter()
            .map(|field| self.program.captured_extent(field.ty).1)
            .max()
            .unwrap_or(1);
        if next.is_some_and(|offset| !offset.is_multiple_of(align)) {
            let message = format!("this block's `xfb_offset` must be a multiple of {align}");
            self.diagnostics
                .push(Code::Layout.diagnostic(self.pedantry, span, message));
        }
        for (index, field) in fields.iter_mut().enumerate() {
            for (id, value) in [(Layout::XfbBuffer, buffer), (Layout::Stream, stream)] {
                let differs = field.qualifiers.layout(id).is_some_and(|own| own != value);
                self.forbid(
                    Code::Layout,
                    differs,
                    field.span,
                    format_args!("a member's `{}` must be its block's", id.row().name),
                );
            }
            self.note_capture(&field.qualifiers, buffer);
            let (size, align) = self.program.captured_extent(field.ty);
            let implied = next.map(|next| {
                if index == 0 {
                    next
                } else {
                    next.checked_next_multiple_of(align).unwrap_or(next)
                }
            });
            if let Some(value) = field.qualifiers.layout(Layout::XfbOffset).or(implied) {
                field.qualifiers.layout.push(LayoutItem {
                    id: Layout::XfbOffset,
                    value,
                    span: field.span,
                });
                self.capture(buffer, value, field.ty, field.span);
                next = next.map(|_| value.saturating_add(size));
            }
        }
        qualifiers
            .layout
            .retain(|item| item.id != Layout::XfbOffset || fields.is_empty());
        qualifiers.layout.push(LayoutItem {
            id: Layout::XfbBuffer,
            value: buffer,
            span,
        });
        if self.program.stage() == Stage::Geometry {
            qualifiers.layout.push(LayoutItem {
                id: Layout::Stream,
                value: stream,
                span,
            });
        }
    }

    fn capture(&mut self, buffer: u32, offset: u32, ty: Ty, span: Span) {
        let (size, align) = self.program.captured_extent(ty);
        self.forbid(
            Code::Layout,
            self.program.types.has_unsized_array(ty),
            span,
            "an array without a size cannot be captured",
        );
        self.forbid(
            Code::Layout,
            !offset.is_multiple_of(align),
            span,
            format_args!("`xfb_offset` must be a multiple of {align}"),
        );
        self.claim_bytes(Space::Capture(buffer), range(offset, size), span);
        let known = self.program.captures.entry(buffer).or_default();
        known.end = known.end.max(offset.saturating_add(size));
        known.align = known.align.max(align);
    }

    /// Gives an atomic counter the next offset of its binding, unless it has one. One without a name
    /// only moves that offset.
    pub fn place_counter(&mut self, var: &mut Var) {
        let binding = var.qualifiers.layout(Layout::Binding).unwrap_or(0);
        let span = var.span;
        let size = var
            .name
            .map_or(0, |_| self.program.flat_length(var.ty).saturating_mul(4));
        let value =
            self.unit
                .claims
                .counter_offset(binding, var.qualifiers.layout(Layout::Offset), size);
        self.forbid(
            Code::Layout,
            !value.is_multiple_of(4),
            span,
            "an atomic counter's offset must be a multiple of 4",
        );
        self.forbid(
            Code::ArraySize,
            self.program.types.has_unsized_array(var.ty),
            span,
            "an array of atomic counters needs a size",
        );
        var.qualifiers.layout.push(LayoutItem {
            id: Layout::Offset,
            value,
            span,
        });
        self.claim_bytes(Space::Counters(binding), range(value, size), span);
    }
}
