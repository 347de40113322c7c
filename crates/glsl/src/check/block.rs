//! Interface blocks.

use super::scope::Entity;
use super::{Checker, Parsed};
use crate::builtins::Places;
use crate::preprocess::Punct;
use crate::tree::*;

impl Checker<'_> {
    pub(super) fn block(&mut self, mut qualifiers: Qualifiers) -> Parsed<()> {
        let (name, span) = self.identifier()?;
        let fields = self.fields()?;
        let (place, member_place) = match qualifiers.storage {
            Storage::Uniform | Storage::Buffer => (Places::BLOCK, Places::BLOCK_MEMBER),
            Storage::In | Storage::Out => (Places::VARYING, Places::VARYING),
            _ => {
                self.error(span, "a block must be `in`, `out`, `uniform` or `buffer`");
                (Places::BLOCK, Places::BLOCK_MEMBER)
            }
        };
        self.check_layout(&qualifiers, place);
        if place == Places::BLOCK && qualifiers.layout(Layout::PushConstant).is_none() {
            qualifiers.layout.splice(
                ..0,
                self.block_defaults[usize::from(qualifiers.storage == Storage::Buffer)].iter().copied(),
            );
        }
        for (index, field) in fields.iter().enumerate() {
            self.check_layout(&field.qualifiers, member_place);
            self.check_member(&qualifiers, field, index + 1 == fields.len());
        }
        let members: Vec<_> = fields.iter().map(|field| (field.name, field.span)).collect();
        let mut ty = self.program.add_struct(Some(name), fields, true);
        let instance = self.optional_identifier();
        if instance.is_some() {
            ty = self.array_sizes(ty)?;
        }
        let id = self.program.vars.push(Var::new(
            instance.map(|(name, _)| name),
            ty,
            qualifiers,
            Role::Global,
            span,
        ));
        self.program.globals.push(id);
        match instance {
            Some((name, span)) => self.declare(name, Entity::Var(id), span),
            None => (0..)
                .zip(members)
                .for_each(|(index, (name, span))| self.declare(name, Entity::Field(id, index), span)),
        }
        self.expect(Punct::Semicolon)
    }

    fn check_member(&mut self, block: &Qualifiers, field: &Field, is_last: bool) {
        let types = &self.program.types;
        let may_be_unsized = is_last && block.storage == Storage::Buffer;
        let sized_part =
            types.as_array(field.ty).filter(|_| may_be_unsized).map_or(field.ty, |array| array.element);
        if types.has_unsized_array(sized_part) {
            self.error(field.span, "only the last member of a buffer block may be an array without a size");
        }
        if ![Storage::None, block.storage].contains(&field.qualifiers.storage)
            || field.qualifiers.has(Flag::Const)
        {
            self.error(field.span, "a member's storage qualifier must be its block's");
        }
        if let Some(align) = field
            .qualifiers
            .layout(Layout::Align)
            .or(block.layout(Layout::Align))
            .filter(|a| !a.is_power_of_two())
        {
            self.error(field.span, format!("`align` must be a power of two, not {align}"));
        }
    }
}
