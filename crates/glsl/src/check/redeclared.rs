//! A shader's own declarations of `gl_*` variables and blocks.

use glisten_base::{Code, Span, Symbol};
use glisten_caps::{GlslExtension::*, Stage};
use glisten_grammar::ExecutionMode;

use super::Checker;
use super::scope::Entity;
use crate::builtins;
use crate::limits::Limit;
use crate::tree::*;

const MICROMAP_SWITCH: &str = "gl_EnableOpacityMicromapEXT";

impl Checker<'_> {
    /// A declaration of `gl_PerVertex` or the like. `sizes` is the instance's type with `void` for the block.
    pub(super) fn redeclare_block(
        &mut self,
        name: Symbol,
        mut qualifiers: Qualifiers,
        mut fields: Vec<Field>,
        instance: Option<Symbol>,
        sizes: Ty,
        span: Span,
    ) {
        let is_it = |row: &&Variable| {
            row.ty == self.name(name) && row.storage == qualifiers.storage && self.allows(row.gate)
        };
        // A block that is passed through may have no instance, and is then no array.
        let is_bare = instance.is_none() && qualifiers.layout(Layout::Passthrough).is_some();
        let mut rows = builtins::block_instances().filter(is_it);
        let Some(block) = rows.find(|row| !is_bare || row.name == "_") else {
            return self.error(
                Code::Redeclared,
                span,
                format!(
                    "there is no such built-in block `{}` to redeclare",
                    self.name(name)
                ),
            );
        };
        let array = self.program.types.as_array(sizes);
        if instance.map_or("_", |name| self.name(name)) != block.name
            || array.map(|array| array.element) != instance.map(|_| Ty::Void)
        {
            let wanted = if block.name == "_" {
                "no instance name".into()
            } else {
                format!("the instance `{}[]`", block.name)
            };
            return self.error(
                Code::Redeclared,
                span,
                format!("`{}` must be redeclared with {wanted}", block.ty),
            );
        }
        let earlier = self.instance_of(block);
        if earlier.is_some_and(|id| self.is_in_this_unit(id)) {
            return self.error(
                Code::Redeclared,
                span,
                format!(
                    "`{}` can be redeclared only once, and before it is used",
                    block.ty
                ),
            );
        }
        fields.retain_mut(|field| self.redeclare_member(block, field));
        self.forbid(
            Code::Layout,
            qualifiers.layout(Layout::Location).is_some(),
            span,
            "a built-in takes no location",
        );
        self.forbid(
            Code::Redeclared,
            block.flags.iter().any(|&flag| !qualifiers.has(flag)),
            span,
            "the block must stay per primitive",
        );
        qualifiers.built_in = Some(block);
        self.layouts()
            .place_output(&mut qualifiers, &mut fields, Ty::Void, span);
        let id = match earlier.filter(|&id| self.program.redeclared.contains(&id)) {
            Some(id) => {
                let types = &self.program.types;
                let known = types.as_struct(types.without_arrays(self.program.vars[id].ty));
                let same = known.is_some_and(|known| {
                    known
                        .fields
                        .iter()
                        .map(|f| f.name)
                        .eq(fields.iter().map(|f| f.name))
                });
                self.forbid(
                    Code::Redeclared,
                    !same,
                    span,
                    format_args!("another unit redeclares `{}` with other members", block.ty),
                );
                id
            }
            None => self.add_built_in_block(
                block,
                qualifiers,
                fields,
                array.and_then(|array| array.length),
                span,
            ),
        };
        self.program.redeclared.push(id);
        self.bind_block(id, span);
    }

    /// Says whether the block keeps it.
    fn redeclare_member(&mut self, block: &'static Variable, field: &mut Field) -> bool {
        // A mesh shader may list a member whose extension it does not enable.
        let listed = (self.stage() == Stage::Mesh).then(|| builtins::members(block.ty));
        let Some(row) = self
            .block_members(block)
            .chain(listed.into_iter().flatten())
            .find(|row| row.name == self.name(field.name))
        else {
            self.error(
                Code::NoMember,
                field.span,
                format!(
                    "`{}` has no member `{}` here",
                    block.ty,
                    self.name(field.name)
                ),
            );
            return false;
        };
        let original = self.built_in_field(row, field.span).ty;
        self.check_redeclared_type(row, original, field.ty, field.span);
        let is_kept = |item: &LayoutItem| !matches!(item.id, Layout::Location | Layout::Component);
        self.forbid(
            Code::Layout,
            !field.qualifiers.layout.iter().all(is_kept),
            field.span,
            "a built-in takes no location",
        );
        self.forbid(
            Code::Redeclared,
            row.flags.contains(&Flag::PerView) != field.qualifiers.has(Flag::PerView),
            field.span,
            "`perviewNV` must be as it was",
        );
        field.qualifiers.built_in = Some(row);
        self.unit_dialect().allows(row.gate)
    }

    fn check_redeclared_type(&mut self, row: &Variable, original: Ty, ty: Ty, span: Span) -> bool {
        let fits =
            self.with_sizes_of(original, ty) == self.with_sizes_of(ty, original) || ty == Ty::Error;
        if !fits {
            self.error(
                Code::Redeclared,
                span,
                format!(
                    "`{}` must keep its type, `{}`",
                    row.name,
                    self.spell(original)
                ),
            );
        } else if let Some(count) = self
            .program
            .types
            .as_array(ty)
            .and(self.program.element_count(ty))
        {
            self.check_built_in_length(row, count, span);
        }
        fits
    }

    pub(super) fn check_built_in_length(&mut self, row: &Variable, length: u32, span: Span) {
        let limit = |limit| self.options.resource_limits.count(limit);
        let most = match row.name {
            "gl_ClipDistance" => limit(Limit::MaxClipDistances),
            "gl_CullDistance" => limit(Limit::MaxCullDistances),
            "gl_TexCoord" => limit(Limit::MaxTextureCoords),
            "gl_SampleMask" | "gl_SampleMaskIn" => limit(Limit::MaxSamples).div_ceil(32),
            _ => return,
        };
        self.forbid(
            Code::ArraySize,
            length > most,
            span,
            format_args!("`{}` has at most {most} elements", row.name),
        );
    }

    /// At the end of a unit, passes the value of `gl_EnableOpacityMicromapEXT` to its execution mode.
    pub(super) fn declare_micromap_mode(&mut self) {
        const MODE: ExecutionMode = ExecutionMode::OpacityMicromapIdKHR;
        if !self
            .program
            .dialect
            .is_enabled(EXT_opacity_micromap_ray_query_mode)
            || self.program.modes.has(MODE)
        {
            return;
        }
        let name = self.program.module.names.intern(MICROMAP_SWITCH);
        let value = self.named_value(name, self.peek().span);
        let args = self.constant(value).into_iter().map(Into::into).collect();
        self.program
            .modes
            .0
            .push(glisten_ir::Attribute { kind: MODE, args });
    }

    /// Handles the declaration of a global whose name is a built-in's.
    pub(super) fn redeclare_variable(&mut self, name: Symbol, new: &Var) -> Option<VarId> {
        if self.name(name) == MICROMAP_SWITCH
            && new.ty == Ty::BOOL
            && new.qualifiers.has(Flag::Const)
        {
            let entity = self.entity(name, new.span);
            let value = self.constant(new.initializer?)?;
            let Entity::Var(id) = entity else {
                return None;
            };
            self.program.vars[id].constant = Some(value);
            return Some(id);
        }
        let span = new.span;
        let gate = builtins::redeclaration_gate(self.name(name))?;
        let entity = self
            .scopes
            .lookup(name)
            .or_else(|| self.predeclare(name, span))?;
        let (Entity::Var(id) | Entity::Field(id, _)) = entity else {
            return None;
        };
        let storage = self.program.vars[id].qualifiers.storage;
        let slot = self.slot(entity)?;
        let row = slot.qualifiers.built_in?;
        let original = *slot.ty;
        let used = slot.used;
        let implicit_length = slot.implicit_length;
        self.require(
            &gate,
            span,
            format_args!("a redeclaration of `{}`", row.name),
        );
        self.check_available(row, span);
        self.forbid(
            Code::Redeclared,
            new.qualifiers.storage != storage,
            span,
            "a redeclaration must keep the storage qualifier",
        );
        self.forbid(
            Code::Redeclared,
            new.initializer.is_some(),
            span,
            "a built-in cannot have an initializer",
        );
        let is_color = row.name.ends_with("Color");
        self.check_flags(&new.qualifiers, span, "this built-in", |flag| {
            matches!(flag, Flag::Invariant | Flag::Precise)
                || (is_color && flag.rank() == Rank::Interpolation)
        });
        let modes = self.redeclare_layout(row, &new.qualifiers, storage);
        if matches!(row.name, "gl_FragCoord" | "gl_FragDepth") {
            let is_again = self.program.redeclared.contains(&id);
            let earlier = &self.program.vars[id].qualifiers.layout;
            let differs = earlier.iter().any(|item| !modes.contains(&item.id))
                || modes
                    .iter()
                    .any(|&mode| earlier.iter().all(|item| item.id != mode));
            self.forbid(
                Code::Redeclared,
                is_again && differs,
                span,
                "every redeclaration must have the same layout",
            );
            self.forbid(
                Code::Redeclared,
                !is_again && used,
                span,
                format_args!("`{}` is redeclared after its use", row.name),
            );
        }
        let is_block_member = matches!(entity, Entity::Field(..));
        self.forbid(
            Code::Redeclared,
            is_block_member && self.program.redeclared.contains(&id),
            span,
            "the built-in's block is already redeclared",
        );
        if !is_block_member {
            self.program.redeclared.push(id);
        }
        let is_arrayed = self.program.is_arrayed(&Qualifiers::of_built_in(row));
        if self.check_redeclared_type(row, original, new.ty, span) {
            self.check_resize(new.ty, implicit_length, span);
            let ty = self.with_sizes_of(new.ty, original);
            let slot = self.slot(entity)?;
            *slot.ty = ty;
            for flag in new.qualifiers.flags() {
                slot.qualifiers.set(flag);
            }
            slot.qualifiers.layout.extend(&new.qualifiers.layout);
        }
        if is_arrayed {
            self.layouts().fit_arrayed(id, span);
        }
        Some(id)
    }

    /// Gives the items that are modes of the stage.
    fn redeclare_layout(
        &mut self,
        row: &Variable,
        qualifiers: &Qualifiers,
        storage: Storage,
    ) -> Vec<Layout> {
        self.check_layout(
            qualifiers,
            if storage == Storage::In {
                Places::IN_VARIABLE
            } else {
                Places::OUT_VARIABLE
            },
        );
        let mut modes: Vec<Layout> = Vec::new();
        for &item in &qualifiers.layout {
            match item.id.row().effect {
                LayoutEffect::ModeOf(owner, _) if owner == row.name => {
                    self.layouts().set_stage_layout(item);
                    modes.push(item.id);
                }
                _ if item.id == Layout::OverrideCoverage && row.name == "gl_SampleMask" => {}
                _ if matches!(
                    item.id,
                    Layout::ViewportRelative | Layout::SecondaryViewOffset
                ) && row.name == "gl_Layer" => {}
                _ if matches!(
                    item.id,
                    Layout::XfbBuffer | Layout::XfbOffset | Layout::XfbStride | Layout::Stream
                ) => {}
                _ => self.error(
                    Code::TypeMismatch,
                    item.span,
                    format!("`{}` does not apply to `{}`", item.id.row().name, row.name),
                ),
            }
        }
        modes
    }
}
