//! Gives locations to the varyings that are no built-ins, as DXC or slangc does.

use super::semantics::*;
use super::signature::{Found, Signature, class_at};
use super::*;

impl<'a> Checker<'a> {
    /// Between hull and domain shaders the order is alphabetical, since they declare patch constants in different places.
    pub(super) fn assign_locations(
        &mut self,
        signature: &mut Signature<'a>,
        class: StorageClass,
    ) -> Checked<()> {
        let mut plain: Vec<&mut Found> = Vec::new();
        for found in &mut signature.found {
            let decorations = self.inline_decorations(found.item.attributes)?;
            if found.system.is_none()
                && class_at(found.item.point) == class
                && !decorations.has(Decoration::BuiltIn)
                && !decorations.has(Decoration::Location)
            {
                plain.push(found);
            }
        }
        if self.is_slang() {
            self.fill_locations(plain);
            return Ok(());
        }
        if plain.iter().all(|found| found.location.is_none()) {
            let is_tessellated = plain.iter().any(|found| {
                found.item.point & (HS_VERTEX_OUT | PATCH_OUT | DS_IN | DS_VERTEX_IN) != 0
            });
            if is_tessellated || self.options.sorts_semantics {
                plain.sort_by(|a, b| a.text.cmp(&b.text));
            }
            let mut next = 0u32;
            for found in &mut plain {
                found.location = Some(next);
                next = next.saturating_add(self.location_count(found.item.ty));
            }
            return Ok(());
        }
        let mut taken = Vec::new();
        for found in plain {
            let span = self
                .attribute(found.item.attributes, "vk::location")
                .map_or(found.item.span, |attribute| attribute.name.span);
            let Some(location) = found.location else {
                return self.fail(
                    Code::Numbering,
                    span,
                    "this needs a `vk::location`, since others on its side of the stage have one",
                );
            };
            let index = self
                .attribute_number(found.item.attributes, "vk::index")?
                .unwrap_or(0);
            let shares = self
                .inline_decorations(found.item.attributes)?
                .has(Decoration::Component);
            let range = location..location.saturating_add(self.location_count(found.item.ty));
            let overlaps = |other: &(std::ops::Range<u32>, u32)| {
                other.1 == index && other.0.start < range.end && range.start < other.0.end
            };
            if !shares && taken.iter().any(overlaps) {
                return self.fail(
                    Code::Numbering,
                    span,
                    format!("location {location} is already taken"),
                );
            }
            taken.push((range, index));
        }
        Ok(())
    }

    /// As in slangc, each varying without a location takes the first that are free.
    fn fill_locations(&self, plain: Vec<&mut Found>) {
        let range = |found: &Found, first: u32| {
            first..first.saturating_add(self.location_count(found.item.ty))
        };
        let mut taken: Vec<_> = plain
            .iter()
            .filter_map(|found| Some(range(found, found.location?)))
            .collect();
        for found in plain.into_iter().filter(|found| found.location.is_none()) {
            let mut wanted = range(found, 0);
            while let Some(other) = taken
                .iter()
                .find(|other| other.start < wanted.end && wanted.start < other.end)
            {
                wanted = range(found, other.end);
            }
            found.location = Some(wanted.start);
            taken.push(wanted);
        }
    }

    pub(super) fn location_count(&self, ty: Ty) -> u32 {
        if let Some(array) = self.types.as_array(ty) {
            return self
                .location_count(array.element)
                .saturating_mul(array.length.unwrap_or(1));
        }
        match (ty, self.types.numeric(ty)) {
            (Ty::Struct(id), _) => self.types.structs[id]
                .members
                .iter()
                .fold(0, |sum, member| {
                    sum.saturating_add(self.location_count(member.ty))
                }),
            (_, Some(numeric)) => {
                let (rows, columns) = numeric.shape.as_grid().unwrap_or((1, numeric.count()));
                u32::from(rows) * (u32::from(columns) * numeric.base.bits()).div_ceil(128)
            }
            _ => 1,
        }
    }
}
