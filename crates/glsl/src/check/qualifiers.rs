//! Qualifier lists.

use glisten_base::{Code, Span};
use glisten_caps::{GlslExtension::*, Stage, Stages};

use super::{Checker, Parsed};
use crate::builtins::{Keyword, Word};
use crate::dialect::{Gate, NEVER};
use crate::gates::*;
use crate::index::Target;
use crate::limits::Limit;
use crate::preprocess::{Punct, TokenKind};
use crate::tree::*;

/// `in` and `out` outside a parameter list.
const IN_AND_OUT: Gate = Gate::since(130, 300).or(&[
    ARB_explicit_attrib_location,
    ARB_separate_shader_objects,
    ARB_fragment_coord_conventions,
]);

impl Checker<'_> {
    #[inline(always)]
    pub(super) fn at_qualifier(&mut self) -> bool {
        match self.word() {
            Some(Word::Flag(Flag::NonUniform)) => !self.peek_ahead(1).is(Punct::LeftParen),
            Some(Word::Storage(_) | Word::Precision(_) | Word::Flag(_)) => true,
            Some(Word::Keyword(keyword)) => keyword.is_qualifier(),
            _ => false,
        }
    }

    #[inline]
    pub(super) fn qualifiers(&mut self) -> Parsed<Qualifiers> {
        if self.at_qualifier() {
            self.qualifier_list()
        } else {
            Ok(Qualifiers::default())
        }
    }

    fn qualifier_list(&mut self) -> Parsed<Qualifiers> {
        let mut qualifiers = Qualifiers::default();
        let mut last = Rank::Any;
        while self.at_qualifier() {
            let word = self.word();
            let span = self.advance().span;
            let rank = self.qualifier(word, span, &mut qualifiers)?;
            if rank != Rank::Any && std::mem::replace(&mut last, rank) > rank {
                self.require(&FREE_QUALIFIERS, span, "this order of qualifiers");
            }
        }
        for item in &mut qualifiers.layout {
            if qualifiers.storage == Storage::Out {
                item.id = item.id.for_output();
            }
        }
        qualifiers.layout.retain(|item| {
            if self.options.relaxed_vulkan.is_some()
                && self.program.dialect.is_vulkan()
                && matches!(item.id, Layout::Shared | Layout::Packed)
            {
                return false;
            }
            self.require(&item.id.row().gate, item.span, format_args!("`{}`", item.id.row().name))
                // Without it, the block would not be the type that later code takes it for.
                || item.id == Layout::BufferReference
        });
        Ok(qualifiers)
    }

    fn qualifier(
        &mut self,
        word: Option<Word>,
        span: Span,
        qualifiers: &mut Qualifiers,
    ) -> Parsed<Rank> {
        let (rank, repeated) = match word {
            Some(Word::Storage(storage)) => {
                let is_global = self.scopes.is_global() && !self.in_parameters;
                if matches!(storage, Storage::In | Storage::Out) && is_global {
                    self.require(&IN_AND_OUT, span, "a global `in` or `out`");
                }
                // A header for all stages may declare what only some of them can use.
                if storage != Storage::Shared || !self.has_capabilities() {
                    self.require(
                        &Gate::OPEN.in_stages(storage.stages()),
                        span,
                        "this storage qualifier",
                    );
                }
                (Rank::Storage, self.set_storage(storage, span, qualifiers))
            }
            Some(Word::Keyword(keyword @ (Keyword::Attribute | Keyword::Varying))) => {
                let (stages, what) = match keyword {
                    Keyword::Attribute => (Stages::Vertex, "`attribute`"),
                    _ => (Stages::Vertex.or(Stages::Fragment), "`varying`"),
                };
                self.require(&Gate::OPEN.until(420, 300).in_stages(stages), span, what);
                self.forbid(
                    Code::Qualifier,
                    self.in_parameters || self.in_members,
                    span,
                    "this qualifier is only for globals",
                );
                self.forbid(
                    Code::Layout,
                    qualifiers.layout(Layout::Location).is_some()
                        && !self.allows(&Gate::since(330, 300))
                        && keyword == Keyword::Attribute,
                    span,
                    "an `attribute` takes no location",
                );
                let is_input = keyword == Keyword::Attribute || self.stage() == Stage::Fragment;
                (
                    Rank::Storage,
                    self.set_storage(
                        if is_input { Storage::In } else { Storage::Out },
                        span,
                        qualifiers,
                    ),
                )
            }
            Some(Word::Precision(precision)) => (
                Rank::Precision,
                qualifiers
                    .precision
                    .replace(precision)
                    .map(|_| "a precision qualifier"),
            ),
            Some(Word::Flag(flag)) => {
                let same_kind = |other: Flag| other.rank() == flag.rank();
                let repeated = match flag.rank() {
                    Rank::Interpolation if qualifiers.flags().any(same_kind) => {
                        Some("an interpolation qualifier")
                    }
                    Rank::Auxiliary if qualifiers.flags().any(same_kind) => {
                        Some("`centroid`, `sample` or `patch`")
                    }
                    _ => qualifiers.has(flag).then_some("this qualifier"),
                };
                qualifiers.set(flag);
                self.has_unreadable |= matches!(flag, Flag::WriteOnly | Flag::ExplicitInterp);
                if flag == Flag::Subroutine {
                    self.subroutine_types(span)?;
                }
                (flag.rank(), repeated)
            }
            Some(Word::Keyword(Keyword::Layout)) => {
                if !qualifiers.layout.is_empty() {
                    self.require(&FREE_QUALIFIERS, span, "a second `layout`");
                }
                if qualifiers.storage != Storage::None {
                    self.require(
                        &FREE_QUALIFIERS,
                        span,
                        "a `layout` after the storage qualifier",
                    );
                }
                self.expect(Punct::LeftParen)?;
                loop {
                    let known = qualifiers.layout.len();
                    self.layout_item(qualifiers)?;
                    self.has_faulty_layout |= qualifiers.layout.len() == known;
                    if !self.eat(Punct::Comma) {
                        break;
                    }
                }
                self.expect(Punct::RightParen)?;
                (Rank::Any, None)
            }
            Some(Word::Keyword(Keyword::Intrinsic(intrinsic))) => {
                self.intrinsic(intrinsic, span, qualifiers)?;
                (Rank::Any, None)
            }
            _ => unreachable!("the word is a qualifier"),
        };
        if let Some(what) = repeated {
            self.error(
                Code::Qualifier,
                span,
                format!("the declaration already has {what}"),
            );
        }
        Ok(rank)
    }

    fn set_storage(
        &mut self,
        storage: Storage,
        span: Span,
        qualifiers: &mut Qualifiers,
    ) -> Option<&'static str> {
        match (std::mem::replace(&mut qualifiers.storage, storage), storage) {
            (Storage::None, _) => None,
            (Storage::In, Storage::Out) | (Storage::Out, Storage::In) => {
                self.pedantic(
                    Code::Qualifier,
                    span,
                    "write `inout` for both `in` and `out`",
                );
                qualifiers.storage = Storage::InOut;
                None
            }
            _ => Some("a storage qualifier"),
        }
    }

    fn layout_item(&mut self, qualifiers: &mut Qualifiers) -> Parsed<()> {
        let items = &mut qualifiers.layout;
        let Some(name) = self.peek().word() else {
            return Err(self.unexpected("a layout qualifier"));
        };
        let span = self.advance().span;
        self.program.note(name, span, || Target::Qualifier);
        let value = if self.eat(Punct::Assign) {
            Some(self.layout_value()?)
        } else {
            None
        };
        let text = self.name(name);
        let Some(id) =
            Layout::from_name(text).or_else(|| Layout::from_name(&text.to_ascii_lowercase()))
        else {
            self.error(
                Code::Layout,
                span,
                format!("there is no layout qualifier `{text}`"),
            );
            self.suggest_layout(name, span);
            return Ok(());
        };
        let id = if id == Layout::Index && self.is_subroutine_declaration() {
            Layout::SubroutineIndex
        } else {
            id
        };
        let row = id.row();
        if row.takes_value != value.is_some() {
            self.error(
                Code::Layout,
                span,
                format!(
                    "`{}` takes {} value",
                    row.name,
                    if row.takes_value { "a" } else { "no" }
                ),
            );
        } else if let (Layout::HeapOffset, Some(value)) = (id, value) {
            qualifiers.heap_offset = self.heap_offset(value);
            items.push(LayoutItem { id, value: 0, span });
        } else if let Some(value) = value.map_or(Some(0), |value| self.natural(value, row.name))
            && self.check_range(id, value, span)
        {
            const REPEATS: Gate =
                Gate::since(420, 300).or(&[ARB_enhanced_layouts, ARB_shading_language_420pack]);
            if row.takes_value && !self.allows(&REPEATS) && items.iter().any(|item| item.id == id) {
                self.pedantic(Code::Layout, span, format!("`{}` is given twice", row.name));
            }
            items.push(LayoutItem { id, value, span });
        }
        Ok(())
    }

    fn layout_value(&mut self) -> Parsed<ExprId> {
        let start = self.at;
        let value = self.conditional()?;
        let is_literal = self.tokens[start..self.at].iter().all(|token| {
            matches!(
                token.kind,
                TokenKind::Number(_) | TokenKind::Punct(Punct::LeftParen | Punct::RightParen)
            )
        });
        if !is_literal {
            self.require(
                &ENHANCED_LAYOUTS,
                self.expr(value).span,
                "a layout value that is no literal",
            );
        }
        Ok(value)
    }

    fn check_range(&mut self, id: Layout, value: u32, span: Span) -> bool {
        let limit = |limit| self.options.resource_limits.count(limit);
        let unlimited = self.options.numbering.unlimited;
        let is_nv = self.program.dialect.extensions.contains(NV_mesh_shader);
        let pick = |nv, ext| limit(if is_nv { nv } else { ext });
        let axes = |axis: usize| {
            use Limit::*;
            match self.stage() {
                Stage::Mesh => pick(
                    [
                        MaxMeshWorkGroupSizeX_NV,
                        MaxMeshWorkGroupSizeY_NV,
                        MaxMeshWorkGroupSizeZ_NV,
                    ][axis],
                    [
                        MaxMeshWorkGroupSizeX_EXT,
                        MaxMeshWorkGroupSizeY_EXT,
                        MaxMeshWorkGroupSizeZ_EXT,
                    ][axis],
                ),
                Stage::Task => pick(
                    [
                        MaxTaskWorkGroupSizeX_NV,
                        MaxTaskWorkGroupSizeY_NV,
                        MaxTaskWorkGroupSizeZ_NV,
                    ][axis],
                    [
                        MaxTaskWorkGroupSizeX_EXT,
                        MaxTaskWorkGroupSizeY_EXT,
                        MaxTaskWorkGroupSizeZ_EXT,
                    ][axis],
                ),
                _ => limit(
                    [
                        MaxComputeWorkGroupSizeX,
                        MaxComputeWorkGroupSizeY,
                        MaxComputeWorkGroupSizeZ,
                    ][axis],
                ),
            }
        };
        let range = match id {
            Layout::Align
            | Layout::DescriptorStride
            | Layout::BufferReferenceAlign
            | Layout::TileRateX
            | Layout::TileRateY
                if !value.is_power_of_two() =>
            {
                self.error(
                    Code::Layout,
                    span,
                    format!("`{}` must be a power of two, not {value}", id.row().name),
                );
                return false;
            }
            Layout::Location if self.allows(&Gate::since(330, 100)) => 0..=4094,
            Layout::Component => 0..=3,
            Layout::Index => 0..=1,
            Layout::SubroutineIndex => 0..=255,
            Layout::Set if !self.program.dialect.is_vulkan() => 0..=0,
            Layout::Set if !unlimited => 0..=62,
            Layout::Binding if !unlimited => 0..=65534,
            Layout::XfbBuffer => 0..=limit(Limit::MaxTransformFeedbackBuffers).saturating_sub(1),
            Layout::XfbStride => {
                0..=limit(Limit::MaxTransformFeedbackInterleavedComponents).saturating_mul(4)
            }
            Layout::Stream
                if !self
                    .allows(&Gate::since(400, NEVER).or(&[ARB_gpu_shader5, NV_gpu_shader5])) =>
            {
                self.pedantic(
                    Code::Layout,
                    span,
                    "`stream` needs `#version 400` or `#extension GL_ARB_gpu_shader5 : enable`",
                );
                return true;
            }
            Layout::Vertices => 1..=limit(Limit::MaxPatchVertices),
            Layout::Invocations | Layout::NumViews | Layout::TileRateZ => 1..=u32::MAX,
            Layout::MaxVertices if self.stage() == Stage::Geometry => {
                0..=limit(Limit::MaxGeometryOutputVertices)
            }
            Layout::MaxVertices => {
                0..=pick(
                    Limit::MaxMeshOutputVerticesNV,
                    Limit::MaxMeshOutputVerticesEXT,
                )
            }
            Layout::MaxPrimitives => {
                0..=pick(
                    Limit::MaxMeshOutputPrimitivesNV,
                    Limit::MaxMeshOutputPrimitivesEXT,
                )
            }
            Layout::LocalSizeX => 1..=axes(0),
            Layout::LocalSizeY => 1..=axes(1),
            Layout::LocalSizeZ => 1..=axes(2),
            _ => return true,
        };
        if !range.contains(&value) {
            let bound = if value < *range.start() {
                format!("at least {}", range.start())
            } else {
                format!("at most {}", range.end())
            };
            self.error(
                Code::Layout,
                span,
                format!("`{}` must be {bound}", id.row().name),
            );
        }
        range.contains(&value)
    }

    /// Reports each layout id that does not belong on this kind of declaration.
    pub(super) fn check_layout(&mut self, qualifiers: &Qualifiers, place: Places) {
        for item in qualifiers
            .layout
            .iter()
            .filter(|item| !item.id.row().places.contains(place))
        {
            self.error(
                Code::Layout,
                item.span,
                format!(
                    "`{}` does not apply to this declaration",
                    item.id.row().name
                ),
            );
        }
    }

    /// Reports each flag that fails `allowed`.
    #[inline]
    pub(super) fn check_flags(
        &mut self,
        qualifiers: &Qualifiers,
        span: Span,
        what: &str,
        allowed: impl Fn(Flag) -> bool,
    ) {
        for flag in qualifiers.flags().filter(|&flag| !allowed(flag)) {
            self.error(
                Code::Qualifier,
                span,
                format!("{what} cannot be `{}`", flag.name()),
            );
        }
    }

    /// `layout(...) in;` and the like.
    pub(super) fn defaults(&mut self, qualifiers: &Qualifiers, span: Span) {
        let place = match qualifiers.storage {
            Storage::In => Places::STAGE_INPUT,
            Storage::Out => Places::STAGE_OUTPUT,
            Storage::Uniform | Storage::Buffer | Storage::Shared => Places::BLOCK_DEFAULT,
            _ => Places::ALONE,
        };
        let is_empty = place == Places::ALONE
            && qualifiers.layout.is_empty()
            && !self.allows(&crate::gates::INTRINSICS);
        self.forbid(Code::Layout, is_empty, span, "this declares nothing");
        self.forbid(
            Code::Precision,
            qualifiers.precision.is_some(),
            span,
            "a default layout takes no precision",
        );
        self.check_flags(qualifiers, span, "a default layout", |_| false);
        self.check_layout(qualifiers, place);
        if qualifiers.storage == Storage::Uniform {
            self.check_packing(qualifiers, span);
        }
        self.layouts().set_defaults(qualifiers, place, span);
    }
}
