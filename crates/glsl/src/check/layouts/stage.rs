//! Declarations that are only qualifiers, and the arrays whose sizes follow from them.

use glisten_base::{Code, Span};
use glisten_caps::{GlslExtension, Stage};
use glisten_grammar::BuiltIn;

use super::LayoutChecker;
use crate::limits::Limit;
use crate::tree::*;

impl LayoutChecker<'_> {
    /// `layout(...) in;` and the like.
    pub fn set_defaults(&mut self, qualifiers: &Qualifiers, place: Places, span: Span) {
        match qualifiers.storage {
            Storage::Uniform => {
                let all = || {
                    self.unit
                        .defaults
                        .uniform
                        .iter()
                        .chain(&qualifiers.layout)
                        .map(|item| item.id)
                };
                let has = |ids: [Layout; 2]| all().any(|id| ids.contains(&id));
                let is_mixed = has([Layout::BindlessSampler, Layout::BindlessImage])
                    && has([Layout::BoundSampler, Layout::BoundImage]);
                self.forbid(
                    Code::Layout,
                    is_mixed,
                    span,
                    "the default for uniforms cannot be both bindless and bound",
                );
                return self.unit.defaults.uniform.extend(&qualifiers.layout);
            }
            Storage::Shared => return self.unit.defaults.shared.extend(&qualifiers.layout),
            Storage::Buffer => return self.unit.defaults.buffer.extend(&qualifiers.layout),
            _ => {}
        }
        self.unit.defaults.stream = qualifiers
            .layout(Layout::Stream)
            .unwrap_or(self.unit.defaults.stream);
        self.unit.defaults.xfb_buffer = qualifiers
            .layout(Layout::XfbBuffer)
            .unwrap_or(self.unit.defaults.xfb_buffer);
        self.note_capture(qualifiers, self.unit.defaults.xfb_buffer);
        for (index, &item) in qualifiers.layout.iter().enumerate() {
            let LayoutItem { id, value, span } = item;
            match id.row().effect {
                _ if !id.row().places.contains(place) => {}
                _ if qualifiers.layout[index + 1..]
                    .iter()
                    .any(|later| later.id == id) => {}
                LayoutEffect::LocalSize(axis) => {
                    self.program.module.header.workgroup_span = span;
                    self.set_axis(axis, span, value, |axis| &mut axis.size)
                }
                LayoutEffect::LocalSizeId(axis) => {
                    self.set_axis(axis, span, value, |axis| &mut axis.spec_id)
                }
                _ if matches!(id, Layout::Stream | Layout::XfbBuffer | Layout::XfbStride) => {}
                _ => self.set_stage_layout(item),
            }
        }

        for index in 0..self.program.globals.len() {
            self.fit_arrayed(self.program.globals[index], span);
        }
    }

    /// At the end of a unit, when the workgroup's size is settled.
    pub fn check_derivative_groups(&mut self, span: Span) {
        let axes = self.program.workgroup;
        let grouping = self.program.stage_layout.last_of(Layout::DERIVATIVES);
        let is_needed = self
            .program
            .dialect
            .is_enabled(GlslExtension::KHR_compute_shader_derivatives)
            && self.program.stage() == Stage::Compute;
        self.forbid(
            Code::Layout,
            is_needed && grouping.is_none(),
            span,
            "`GL_KHR_compute_shader_derivatives` needs a `derivative_group_*KHR` layout",
        );
        if axes.iter().any(|axis| axis.spec_id.is_some())
            || axes.iter().all(|axis| axis.size.is_none())
        {
            return;
        }
        let [x, y, z] = axes.map(|axis| u64::from(axis.size.unwrap_or(1)) % 4);
        match grouping {
            Some(Layout::DerivativeQuads | Layout::DerivativeQuadsNv) => self.forbid(
                Code::Layout,
                x % 2 + y % 2 != 0,
                span,
                "derivatives in quads need a workgroup of even width and height",
            ),
            Some(_) => self.forbid(
                Code::Layout,
                x * y * z % 4 != 0,
                span,
                "linear derivatives need a multiple of 4 invocations in a workgroup",
            ),
            None => {}
        }
    }

    pub fn set_stage_layout(&mut self, item: LayoutItem) {
        let rivals = Layout::EXCLUSIVE
            .iter()
            .find(|set| set.contains(&item.id))
            .copied()
            .unwrap_or_default();
        let known = &mut self.program.stage_layout.layout;
        match known
            .iter()
            .find(|other| other.id == item.id || rivals.contains(&other.id))
            .copied()
        {
            None => known.push(item),
            Some(other) if (other.id, other.value) == (item.id, item.value) => {}
            Some(other) => {
                let message = format!("`{}` contradicts an earlier layout", item.id.row().name);
                self.diagnostics.push(
                    Code::Layout
                        .error(item.span, message)
                        .note(other.span, "the earlier layout"),
                );
            }
        }
    }

    fn set_axis(
        &mut self,
        axis: usize,
        span: Span,
        value: u32,
        field: fn(&mut WorkgroupAxis) -> &mut Option<u32>,
    ) {
        let axis = &mut self.program.workgroup[axis];
        match field(axis).replace(value) {
            Some(earlier) if earlier != value => self.error(
                Code::Layout,
                span,
                format!("this was already declared as {earlier}"),
            ),
            None if axis.constant.is_some() => self.error(
                Code::Layout,
                span,
                "the workgroup's size is declared after `gl_WorkGroupSize` is used",
            ),
            _ => {}
        }
    }

    /// How many vertices or primitives an arrayed input or output has, if that is known yet.
    fn arrayed_length(&self, qualifiers: &Qualifiers) -> Option<u32> {
        let stage = &self.program.stage_layout;
        match (self.program.stage(), qualifiers.storage) {
            (Stage::Geometry, _) => stage
                .last_of(Layout::INPUT_PRIMITIVES)
                .map(Layout::vertex_count),
            (Stage::Fragment, _) => Some(3),
            (_, Storage::In) => Some(self.limits.count(Limit::MaxPatchVertices)),
            (Stage::TessControl, _) => stage.layout(Layout::Vertices),
            _ => match qualifiers.built_in.and_then(|row| row.built_in) {
                Some(BuiltIn::PrimitiveIndicesNV) => Some(
                    stage.layout(Layout::MaxPrimitives)?
                        * stage.last_of(Layout::OUTPUT_PRIMITIVES)?.vertex_count(),
                ),
                built_in if built_in.is_some() || qualifiers.is_per_primitive() => {
                    stage.layout(Layout::MaxPrimitives)
                }
                _ => stage.layout(Layout::MaxVertices),
            },
        }
    }

    /// Sizes a global that has an element for each vertex or primitive, or checks the size that it has.
    pub fn fit_arrayed(&mut self, id: VarId, span: Span) {
        let var = &self.program.vars[id];
        let Some(array) = self.program.types.as_array(var.ty) else {
            return;
        };
        if !self.program.is_arrayed(&var.qualifiers) {
            return;
        }
        let given = self.program.element_count(var.ty);
        let used = var.implicit_length;
        let name = var
            .name
            .map_or("", |name| self.program.name(name))
            .to_owned();
        let Some(length) = self
            .arrayed_length(&var.qualifiers)
            .map(|length| length.max(1))
        else {
            if self.program.stage() != Stage::Mesh
                && let Some(given) = given
            {
                let first = *self.unit.arrayed_length.get_or_insert(given);
                self.forbid(
                    Code::ArraySize,
                    first != given,
                    span,
                    format_args!("`{name}` must have {first} elements, like the arrays before it"),
                );
            }
            return;
        };
        let may_be_shorter = self.program.stage() == Stage::Fragment
            || (self.program.stage() != Stage::Geometry
                && var.qualifiers.storage == Storage::In
                && self
                    .program
                    .dialect
                    .extensions
                    .contains(GlslExtension::NV_gpu_shader5));
        match given {
            Some(given) if given == length || (given < length && may_be_shorter) => return,
            Some(given) => self.error(
                Code::ArraySize,
                span,
                format!("`{name}` has {given} elements, but the stage's layout makes {length}"),
            ),
            None if array.length.is_some() => return,
            None => self.forbid(
                Code::ArraySize,
                used > length,
                span,
                format_args!("`{name}` is indexed past its {length} elements"),
            ),
        }
        let length = Some(self.program.module.u32(length));
        self.program.vars[id].ty = self.program.types.array(array.element, length);
    }

    /// Gives a `perviewNV` output its size for views, which is its outermost one after `skip`.
    pub fn fit_views(&mut self, ty: Ty, skip: bool, span: Span) -> Ty {
        let views = self.limits.count(Limit::MaxMeshViewCountNV);
        let Some(array) = self.program.types.as_array(ty) else {
            self.error(
                Code::ArraySize,
                span,
                "a `perviewNV` output needs an array dimension for the views",
            );
            return ty;
        };
        if skip {
            let element = self.fit_views(array.element, false, span);
            return self.program.types.array(element, array.length);
        }
        let wrong = self
            .program
            .element_count(ty)
            .is_some_and(|count| count != views);
        self.forbid(
            Code::ArraySize,
            wrong,
            span,
            "the dimension for the views must be `gl_MaxMeshViewCountNV` or have no size",
        );
        let length = Some(self.program.module.u32(views));
        self.program.types.array(array.element, length)
    }
}
