//! What the uses of interface variables must obey, and what they reveal: the sizes of arrays.

use glisten_base::{Code, Span};
use glisten_caps::{GlslExtension::*, Stage};
use glisten_grammar::BuiltIn;

use super::Checker;
use crate::dialect::{Gate, NEVER};
use crate::tree::*;

/// Arrays of samplers and of uniform blocks may take an index that is not constant.
const DYNAMIC_INDEX: Gate = Gate::since(400, 320).or(&[
    ARB_gpu_shader5,
    EXT_gpu_shader5,
    OES_gpu_shader5,
    NV_gpu_shader5,
    ARB_bindless_texture,
    EXT_nonuniform_qualifier,
]);

impl Checker<'_> {
    fn field_mut(&mut self, base: ExprId, index: u32) -> Option<&mut Field> {
        let Ty::Struct(id) = self.ty(base) else {
            return None;
        };
        self.program.types.structs[id]
            .fields
            .get_mut(index as usize)
    }

    #[inline]
    pub(super) fn note_member(&mut self, base: ExprId, index: u32, span: Span) {
        let Some(field) = self.field_mut(base, index) else {
            return;
        };
        field.used = true;
        if let Some(row) = field.qualifiers.built_in {
            self.check_available(row, span);
        }
    }

    pub(super) fn note_index(&mut self, base: ExprId, index: ExprId, span: Span) {
        self.check_minimal_index(base, index);
        if self.ty(index) == Ty::Error {
            return;
        }
        let Some(array) = self.program.types.as_array(self.ty(base)) else {
            return;
        };
        let known = self
            .constant(index)
            .and_then(|index| self.program.module.default_number(index));
        if array.length.is_none() {
            let length = self.known(index).and_then(|at| u32::try_from(at.bits).ok());
            self.note_length(
                base,
                length.map_or(RUN_TIME_LENGTH, |at| {
                    at.saturating_add(1).min(RUN_TIME_LENGTH - 1)
                }),
                span,
            );
        }
        if known.is_some() || (array.element.shape().is_some() && !self.is_es()) {
            return;
        }
        let element = self.program.types.without_arrays(array.element);
        let root = self
            .program
            .root(base)
            .map(|var| &self.program.vars[var])
            .filter(|var| var.role != Role::Parameter);
        let (storage, name) = root.map_or((Storage::None, None), |var| {
            (
                var.qualifiers.storage,
                var.qualifiers.built_in.map(|row| row.name),
            )
        });
        let is_block = self.program.is_block(element);
        let is_es = self.is_es();
        let is_opaque = matches!(
            element,
            Ty::Opaque(Opaque::Image(_) | Opaque::Sampler { .. })
        );
        let is_storage = element
            .image()
            .is_some_and(|image| image.kind == ImageKind::Storage);
        if (is_opaque && self.allows(&Gate::since(130, 300)) && (is_es || !is_storage))
            || (is_block && storage == Storage::Uniform)
        {
            self.require(&DYNAMIC_INDEX, span, "a variable index into this array");
        } else if is_block && storage == Storage::Buffer {
            self.require(
                &Gate::since(110, NEVER),
                span,
                "a variable index into an array of buffer blocks",
            );
        } else if is_es
            && (storage, self.stage()) == (Storage::Out, Stage::Fragment)
            && name.is_none()
        {
            self.error(
                Code::Index,
                span,
                "an array of fragment outputs takes only constant indices",
            );
        }
    }

    /// Notes that an array without a size has at least `length` elements.
    fn note_length(&mut self, array: ExprId, length: u32, span: Span) {
        const DESCRIPTORS: Gate = Gate::extension(&[EXT_nonuniform_qualifier, EXT_descriptor_heap]);
        let storage = self
            .program
            .qualifiers_of(array)
            .last()
            .map_or(Storage::None, |q| q.storage);
        let (row, may_run) = match self.expr(array).kind {
            ExprKind::Var(id) => {
                let var = &mut self.program.vars[id];
                var.implicit_length = var.implicit_length.max(length);
                let row = var.qualifiers.built_in;
                let ty = var.ty;
                let is_descriptor = matches!(storage, Storage::Uniform | Storage::Buffer)
                    && (self.program.is_block(ty) || self.program.types.has_opaque(ty));
                if is_descriptor && length == RUN_TIME_LENGTH {
                    self.require(
                        &DESCRIPTORS,
                        span,
                        "a variable index into an array of resources without a size",
                    );
                }
                // The stage's layout may come later, or from another unit.
                let is_arrayed = self.program.is_arrayed(&self.program.vars[id].qualifiers);
                if is_arrayed && length == RUN_TIME_LENGTH {
                    self.program.vars[id].implicit_length = 0;
                }
                (
                    row,
                    is_descriptor || (is_arrayed && self.stage() != Stage::Geometry),
                )
            }
            ExprKind::Member(base, index) => {
                let is_last = self
                    .program
                    .types
                    .part(self.ty(base), index as usize + 1)
                    .is_none();
                let Some(field) = self.field_mut(base, index) else {
                    return;
                };
                field.implicit_length = field.implicit_length.max(length);
                let row = field.qualifiers.built_in;
                let is_open = storage == Storage::Uniform
                    && self
                        .program
                        .dialect
                        .extensions
                        .contains(EXT_uniform_buffer_unsized_array);
                (row, is_last && (storage.is_open_ended() || is_open))
            }
            // The inner size of a built-in that has one array for each view.
            ExprKind::Index(outer, _) => return self.note_length(outer, length, span),
            _ => (None, false),
        };
        match row {
            _ if length == RUN_TIME_LENGTH => {
                let is_mask = row.is_some_and(|row| row.built_in == Some(BuiltIn::SampleMask));
                self.forbid(
                    Code::Index,
                    !may_run && !is_mask,
                    span,
                    "an array without a size takes only constant indices",
                );
            }
            Some(row) => self.check_built_in_length(row, length, span),
            None => {}
        }
    }

    /// Checks a write to an l-value against the rules of its stage.
    pub(super) fn note_write(&mut self, target: ExprId) {
        let Some(id) = self.program.root(target) else {
            return;
        };
        let qualifiers = &self.program.vars[id].qualifiers;
        let span = self.expr(target).span;
        match qualifiers.storage {
            Storage::Buffer => {
                let is_record = qualifiers
                    .last_of(&[
                        Layout::ShaderRecord,
                        Layout::HitObjectRecord,
                        Layout::HitObjectRecordNv,
                    ])
                    .is_some();
                self.forbid(
                    Code::NotAssignable,
                    is_record,
                    span,
                    "cannot write to a shader record",
                );
            }
            Storage::ResourceHeap | Storage::SamplerHeap => self.check_heap_write(target, span),
            Storage::HitAttribute => self.forbid(
                Code::NotAssignable,
                self.stage() != Stage::Intersection,
                span,
                "only an intersection shader can write a hit attribute",
            ),
            Storage::TaskPayload => self.forbid(
                Code::NotAssignable,
                self.stage() == Stage::Mesh,
                span,
                "a mesh shader cannot write the task payload",
            ),
            Storage::Out if self.program.vars[id].role != Role::Parameter => {
                self.note_output_write(target, id, span)
            }
            _ => {}
        }
    }

    fn note_output_write(&mut self, target: ExprId, id: VarId, span: Span) {
        let qualifiers = &self.program.vars[id].qualifiers;
        if self.stage() == Stage::TessControl && self.program.is_arrayed(qualifiers) {
            let is_own = |index: ExprId| {
                matches!(self.expr(index).kind, ExprKind::Var(var)
                    if self.program.vars[var].qualifiers.built_in.is_some_and(|row| row.built_in == Some(BuiltIn::InvocationId)))
            };
            let vertex = self.program.containers(target).find_map(|kind| match kind {
                ExprKind::Index(base, index)
                    if matches!(self.expr(base).kind, ExprKind::Var(_)) =>
                {
                    Some(index)
                }
                _ => None,
            });
            let is_foreign = vertex.is_some_and(|index| !is_own(index));
            return self.forbid(
                Code::NotAssignable,
                is_foreign,
                span,
                "a per-vertex output can be written only at `gl_InvocationID`",
            );
        }
        if self.stage() != Stage::Fragment {
            return;
        }
        let kind = match qualifiers.built_in.map(|row| row.name) {
            Some("gl_FragColor" | "gl_SecondaryFragColorEXT") => "`gl_FragColor`",
            Some("gl_FragData" | "gl_SecondaryFragDataEXT") => "`gl_FragData`",
            None => "outputs of its own",
            Some("gl_FragDepth") => {
                let is_yuv = |id: &VarId| {
                    self.program.vars[*id]
                        .qualifiers
                        .layout(Layout::Yuv)
                        .is_some()
                };
                self.forbid(
                    Code::NotAssignable,
                    self.program.globals.iter().any(is_yuv),
                    span,
                    "cannot write `gl_FragDepth` beside a `yuv` output",
                );
                let is_early = self.is_es()
                    && self
                        .program
                        .stage_layout
                        .layout(Layout::EarlyFragmentTests)
                        .is_some();
                return self.forbid(
                    Code::NotAssignable,
                    is_early,
                    span,
                    "cannot write `gl_FragDepth` with `early_fragment_tests`",
                );
            }
            _ => return,
        };
        let first = *self.program.color_output.get_or_insert(kind);
        self.forbid(
            Code::NotAssignable,
            first != kind,
            span,
            format_args!("a shader cannot write both {first} and {kind}"),
        );
    }
}
