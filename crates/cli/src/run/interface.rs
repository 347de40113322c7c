//! A shader's buffers and specialization constants as people name, write and read them.

use glisten_exec::Slot;
use glisten_ir::layout::Placed;
use glisten_ir::*;

use crate::report::{Failure, Outcome};

/// A module without its code.
pub struct Interface(Module);

/// Reads a value of a type: `true`, a decimal or hexadecimal integer that fits, or a float.
pub fn parse_number(scalar: Scalar, text: &str) -> Option<Number> {
    match (scalar.class(), text) {
        (Class::Bool, "true" | "1") | (Class::Bool, "false" | "0") => {
            Some(Number::new(scalar, matches!(text, "true" | "1").into()))
        }
        (Class::Bool, _) => None,
        (Class::Float, _) => text.parse().ok().map(|value| Number::float(scalar, value)),
        _ => {
            let value = text
                .strip_prefix("0x")
                .map_or_else(|| text.parse(), |digits| i128::from_str_radix(digits, 16))
                .ok()?;
            let fits = (-(1 << (scalar.bits() - 1))..=i128::from(scalar.mask())).contains(&value);
            fits.then(|| Number::new(scalar, value as u64))
        }
    }
}

impl Interface {
    pub fn of(module: &Module) -> Interface {
        let Module { names, types, consts, const_names, globals, .. } = module;
        let (names, types, consts, const_names, globals) =
            (names.clone(), types.clone(), consts.clone(), const_names.clone(), globals.clone());
        Interface(Module { names, types, consts, const_names, globals, ..Module::default() })
    }

    pub fn specialize(&mut self, values: &[(u32, u64)]) {
        passes::specialize(&mut self.0, |id, _| {
            values.iter().rfind(|value| value.0 == id).map(|value| value.1)
        });
    }

    /// Each global that has a slot, with its block.
    fn buffers(&self) -> impl Iterator<Item = (Slot, GlobalId, Type)> {
        self.0.globals.iter().filter_map(|(id, global)| {
            let (set, binding) = global.set_and_binding()?;
            Some((Slot { set, binding }, id, self.0.types.without_arrays(self.0.global_type(id))))
        })
    }

    pub fn declares(&self, slot: Slot) -> bool {
        self.buffers().any(|buffer| buffer.0 == slot)
    }

    pub fn is_array(&self, slot: Slot) -> bool {
        self.buffers().any(|(other, id, block)| other == slot && self.0.global_type(id) != block)
    }

    /// The slot that `SET.BINDING` stands for, or the name of a variable, a block or a member.
    pub fn slot(&self, name: &str) -> Outcome<Slot> {
        if let Some((Ok(set), Ok(binding))) =
            name.split_once('.').map(|(set, binding)| (set.parse(), binding.parse()))
        {
            return Ok(Slot { set, binding });
        }
        let (module, symbol) = (&self.0, self.0.names.get(name));
        let is_named = |&(_, id, ty): &(Slot, GlobalId, Type)| {
            let in_block = |block: &Struct| {
                block.name == symbol || block.members.iter().any(|member| member.name == symbol)
            };
            symbol.is_some()
                && (module.globals[id].name == symbol || module.types.as_struct(ty).is_some_and(in_block))
        };
        let mut slots: Vec<Slot> = self.buffers().filter(is_named).map(|(slot, ..)| slot).collect();
        slots.dedup();
        if let [slot] = slots[..] {
            return Ok(slot);
        }
        let known: Vec<String> =
            self.buffers().map(|(slot, id, _)| format!("{} ({slot})", module.global_name(id))).collect();
        let problem = if slots.is_empty() { "no buffer is" } else { "several buffers are" };
        Err(Failure::other(format!("{problem} called `{name}`; the shader has: {}", known.join(", "))))
    }

    /// The id and the bits for a specialization constant that is given by id or by name.
    pub fn constant(&self, name: &str, value: &str) -> Outcome<(u32, u64)> {
        let module = &self.0;
        let found = module.consts.items().iter().find_map(|(constant, Const { ty, kind })| {
            let ConstKind::Spec { id: Some(id), .. } = *kind else { return None };
            let is_named =
                module.const_names.get(&constant).is_some_and(|&symbol| &module.names[symbol] == name);
            (is_named || name.parse() == Ok(id)).then_some((id, ty.component()?))
        });
        let (id, scalar) = found
            .ok_or_else(|| Failure::other(format!("the shader has no specialization constant `{name}`")))?;
        let number = parse_number(scalar, value).ok_or_else(|| {
            Failure::other(format!("`{value}` is no value for `{name}`, of type {}", scalar.name()))
        })?;
        Ok((id, number.bits))
    }

    /// Writes a member of the push constant block into `bytes`, which grow to the block's size.
    pub fn set_push_constant(&self, name: &str, values: &str, bytes: &mut Vec<u8>) -> Outcome {
        let module = &self.0;
        let blocks = module
            .globals
            .iter()
            .filter(|(_, global)| global.class == glisten_grammar::StorageClass::PushConstant);
        let found = blocks.map(|(id, _)| Placed::new(module.global_type(id))).find_map(|block| {
            let members = &module.types.as_struct(block.ty)?.members;
            let index = members
                .iter()
                .position(|member| member.name.is_some_and(|symbol| &module.names[symbol] == name))?;
            Some((block, block.part(module, index as u32)?))
        });
        let (block, (member, offset)) =
            found.ok_or_else(|| Failure::other(format!("the shader has no push constant `{name}`")))?;
        let (wanted, given) = (module.leaf_count(member.ty), values.split(',').count());
        if wanted as usize != given {
            return Err(Failure::other(format!("`{name}` takes {wanted} values, not {given}")));
        }
        bytes.resize(bytes.len().max(block.layout(module).size as usize), 0);
        self.put(member, &mut values.split(','), &mut bytes[offset as usize..])
            .map_err(|problem| Failure::other(format!("`{name}`: {problem}")))
    }

    fn put(
        &self,
        placed: Placed,
        values: &mut std::str::Split<char>,
        bytes: &mut [u8],
    ) -> Result<(), String> {
        if let Some(count) = self.0.part_count(placed.ty) {
            let mut parts = (0..count).filter_map(|index| placed.part(&self.0, index));
            return parts
                .try_for_each(|(part, offset)| self.put(part, values, &mut bytes[offset as usize..]));
        }
        let (scalar, text) =
            (placed.ty.as_scalar().unwrap_or(Scalar::U64), values.next().unwrap_or("").trim());
        let number = parse_number(scalar, text)
            .ok_or_else(|| format!("`{text}` is no value of type {}", scalar.name()))?;
        bytes
            .iter_mut()
            .zip(&number.bits.to_le_bytes()[..scalar.bytes() as usize])
            .for_each(|(slot, &byte)| *slot = byte);
        Ok(())
    }

    /// One line for each member of the block at a slot.
    pub fn show(&self, slot: Slot, bytes: &[u8]) -> String {
        let block = self.buffers().find(|buffer| buffer.0 == slot).map(|(.., ty)| Placed::new(ty));
        block.iter().flat_map(|&block| self.members(block, bytes)).map(|line| line + "\n").collect()
    }

    fn members(&self, placed: Placed, bytes: &[u8]) -> Vec<String> {
        let names = self
            .0
            .types
            .as_struct(placed.ty)
            .into_iter()
            .flat_map(|definition| &definition.members)
            .map(|member| member.name);
        let member = |(index, (name, (part, offset))): (usize, (Option<_>, (Placed, u64)))| {
            let name = name.map_or(format!("_{index}"), |name| self.0.names[name].into());
            format!("{name} = {}", self.value(part, bytes.get(offset as usize..).unwrap_or_default()))
        };
        names.zip(placed.members(&self.0)).enumerate().map(member).collect()
    }

    fn value(&self, placed: Placed, bytes: &[u8]) -> String {
        let module = &self.0;
        if module.types.as_struct(placed.ty).is_some() {
            return format!("{{ {} }}", self.members(placed, bytes).join(", "));
        }
        let Some((element, stride)) = placed.elements(module) else {
            let scalar = placed.ty.as_scalar().unwrap_or(Scalar::U64);
            let bits = bytes
                .iter()
                .take(scalar.bytes() as usize)
                .rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
            return Number::new(scalar, bits).to_string();
        };
        let (size, count) = (
            element.layout(module).size as usize,
            module.part_count(placed.ty).map_or(usize::MAX, |count| count as usize),
        );
        let starts = (0..bytes.len())
            .step_by(stride.max(1) as usize)
            .take(count)
            .filter(|start| start + size <= bytes.len());
        let items = starts.map(|start| self.value(element, &bytes[start..])).collect::<Vec<_>>().join(", ");
        if placed.ty.shape().is_some() { format!("({items})") } else { format!("[{items}]") }
    }
}
