//! Sets single members of uniform and push constant blocks.

use glisten_grammar::StorageClass;
use glisten_ir::layout::Placed;
use glisten_ir::{GlobalId, Number};

use super::{Bound, Resources, about};
use crate::block::{checked_size, for_each_scalar};
use crate::{Result, text};

impl Resources<'_> {
    /// Each uniform and push constant block that is not in an array.
    fn uniform_blocks(&self) -> Vec<GlobalId> {
        let module = &self.interface.0;
        let is_block = |&id: &GlobalId| {
            matches!(
                module.effective_class(id),
                StorageClass::Uniform | StorageClass::PushConstant
            ) && module.types.as_struct(module.global_type(id)).is_some()
        };
        module.globals.ids().filter(is_block).collect()
    }

    /// Whether [`Self::set`] knows the name.
    pub(super) fn has_uniform(&self, name: &str) -> bool {
        let has_member = |block| matches!(self.interface.part_called(block, name), Some(Some(_)));
        self.uniform_blocks().into_iter().any(has_member)
    }

    /// Shows `edit` the bytes of a block, which grow to its size.
    fn edit_block<T>(&mut self, block: GlobalId, edit: impl FnOnce(&mut [u8]) -> T) -> Result<T> {
        let module = &self.interface.0;
        let size = checked_size(Placed::new(module.global_type(block)).layout(module).size)?;
        let Some(slot) = self.interface.slot(block) else {
            self.push_constants
                .resize(self.push_constants.len().max(size), 0);
            return Ok(edit(&mut self.push_constants));
        };
        let bound = self
            .bound
            .entry((slot, 0))
            .or_insert_with(|| Bound::empty(&self.device));
        if bound.memory.size() < size {
            let mut bytes = bound.memory.read().to_vec();
            bytes.resize(size, 0);
            bound.memory = self.device.adopt(bytes);
            self.sets = None;
        }
        Ok(edit(&mut bound.memory.write()))
    }

    /// Sets the member of that name in each block that has one. Its scalars are separated by commas.
    pub fn set(&mut self, name: &str, values: &str) -> Result {
        let interface = self.interface;
        let known = self.members_set.len();
        for block in self.uniform_blocks() {
            let Some(Some(index)) = interface.part_called(block, name) else {
                continue;
            };
            let Some((member, offset)) =
                Placed::new(interface.0.global_type(block)).part(&interface.0, index)
            else {
                continue;
            };
            let wanted = interface.0.leaf_count(member.ty);
            let given = values.split(',').count();
            if wanted as usize != given {
                return Err(format!("`{name}` takes {wanted} values, not {given}"));
            }
            let parse = |bytes: &mut [u8]| {
                text::parse_into(&interface.0, member, values, &mut bytes[offset as usize..])
            };
            about(name, self.edit_block(block, parse)?)?;
            self.members_set.push((block, index));
        }
        if self.members_set.len() == known {
            return Err(format!(
                "the shader has no uniform or push constant `{name}`"
            ));
        }
        Ok(())
    }

    /// Gives each member the first scalars that `values` has for its name, or a matrix its upper left
    /// part. A member that was set, and a block that was given whole, stay as they are.
    pub(crate) fn provide(&mut self, values: impl Fn(&str) -> Option<Vec<f64>>) -> Result {
        let interface = self.interface;
        let module = &self.interface.0;
        for block in self.uniform_blocks() {
            if self.given_whole.contains(&interface.slot(block)) {
                continue;
            }
            let whole = Placed::new(module.global_type(block));
            let members = module
                .types
                .as_struct(whole.ty)
                .map_or(&[][..], |definition| &definition.members);
            let wanted: Vec<_> = (0..)
                .zip(members)
                .filter(|&(index, _)| !self.members_set.contains(&(block, index)))
                .collect();
            self.edit_block(block, |bytes| {
                for (index, member) in wanted {
                    let found = member.name.and_then(|name| values(&module.names[name]));
                    let Some((values, (placed, offset))) = found.zip(whole.part(module, index))
                    else {
                        continue;
                    };
                    let rows = member
                        .ty
                        .shape()
                        .filter(|shape| shape.is_matrix())
                        .map_or(4, |shape| shape.rows.into());
                    let mut values = values.chunks(4).flat_map(|column| column.iter().take(rows));
                    for_each_scalar(module, placed, offset as usize, &mut |scalar, at| {
                        let value = values.next().copied().unwrap_or(0.0);
                        let number = if scalar.is_float() {
                            Number::float(scalar, value)
                        } else {
                            Number::int(scalar, value as i64)
                        };
                        for (slot, &byte) in bytes[at..]
                            .iter_mut()
                            .zip(&number.bits.to_le_bytes()[..scalar.bytes() as usize])
                        {
                            *slot = byte;
                        }
                    });
                }
            })?;
        }
        Ok(())
    }

    pub fn set_push_constants(&mut self, bytes: Vec<u8>) {
        self.push_constants = bytes;
        self.given_whole.push(None);
    }
}
