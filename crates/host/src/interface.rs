//! A shader's resources and constants as people name them.

use glisten_device::Slot;
use glisten_ir::*;

use crate::{Result, text};

/// The descriptor set of the buffers that no shader can name.
pub(crate) const OWN_SET: u32 = u32::MAX;

/// A module without its code.
pub struct Interface(pub(crate) Module);

/// What a name stands for.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Named {
    pub slot: Slot,
    /// The index in `name[index]`.
    pub element: Option<usize>,
    /// `None` for a slot that the shader does not declare.
    pub global: Option<GlobalId>,
    pub member: Option<u32>,
}

impl Interface {
    pub fn of(module: &Module) -> Interface {
        let Module {
            names,
            types,
            consts,
            const_names,
            globals,
            ..
        } = module;
        let names = names.clone();
        let types = types.clone();
        let consts = consts.clone();
        let const_names = const_names.clone();
        let globals = globals.clone();
        Interface(Module {
            names,
            types,
            consts,
            const_names,
            globals,
            entry_points: module.entry_points.clone(),
            ..Module::default()
        })
    }

    /// Adds what another stage of the pipeline has.
    pub fn add(&mut self, module: &Module) {
        crate::import::import_interface(module, &mut self.0);
    }

    pub fn specialize(&mut self, values: &[(u32, u64)]) {
        passes::specialize(&mut self.0, |id, _| {
            values
                .iter()
                .rfind(|value| value.0 == id)
                .map(|value| value.1)
        });
    }

    /// That of a compute shader, once it is specialized.
    pub fn workgroup_size(&self) -> Result<[u32; 3]> {
        let mut entry_points = self.0.entry_points.iter();
        let entry = entry_points.find(|entry| entry.stage == glisten_caps::Stage::Compute);
        let size = entry.and_then(|entry| entry.workgroup_size);
        let size = size.ok_or("the shader is no compute shader")?;
        Ok(size.map(|id| self.0.as_u32(id).unwrap_or(1).max(1)))
    }

    /// Each global that has a slot.
    pub(crate) fn resources(&self) -> impl Iterator<Item = (Slot, GlobalId)> {
        self.0
            .globals
            .ids()
            .filter_map(|id| Some((self.slot(id)?, id)))
    }

    pub(crate) fn slot(&self, global: GlobalId) -> Option<Slot> {
        self.0.globals[global]
            .set_and_binding()
            .map(|(set, binding)| Slot { set, binding })
    }

    /// The type of one descriptor of a global.
    pub(crate) fn element_type(&self, global: GlobalId) -> Type {
        self.0.element_type(global)
    }

    pub(crate) fn is_array(&self, slot: Slot) -> bool {
        self.resources()
            .any(|(other, id)| other == slot && self.0.global_type(id) != self.element_type(id))
    }

    /// Looks up `SET.BINDING`, or the name of a variable, a block or a member. `[index]` may follow.
    pub(crate) fn find(&self, text: &str) -> Result<Named> {
        let indexed = text.strip_suffix(']').and_then(|text| text.split_once('['));
        let (name, element) = indexed
            .and_then(|(name, index)| Some((name, Some(index.parse().ok()?))))
            .unwrap_or((text, None));
        if let Some((Ok(set), Ok(binding))) = name
            .split_once('.')
            .map(|(set, binding)| (set.parse(), binding.parse()))
        {
            let slot = Slot { set, binding };
            let global = self
                .resources()
                .find(|resource| resource.0 == slot)
                .map(|resource| resource.1);
            return Ok(Named {
                slot,
                element,
                global,
                member: None,
            });
        }
        let matches: Vec<Named> = self
            .resources()
            .filter_map(|(slot, id)| {
                Some(Named {
                    slot,
                    element,
                    global: Some(id),
                    member: self.part_called(id, name)?,
                })
            })
            .collect();
        // A variable or block goes before a member of the same name.
        let is_whole = matches.iter().any(|named| named.member.is_none());
        let mut matches = matches
            .into_iter()
            .filter(|named| named.member.is_none() == is_whole);
        let problem = match matches.next() {
            Some(first) if matches.all(|other| other.slot == first.slot) => return Ok(first),
            Some(_) => "several resources are",
            None => "no resource is",
        };
        let known: Vec<String> = self
            .resources()
            .filter(|(slot, _)| slot.set != OWN_SET)
            .map(|(slot, id)| match self.0.global_name(id) {
                "" => slot.to_string(),
                name => format!("{name} ({slot})"),
            })
            .collect();
        Err(format!(
            "{problem} called `{name}`; the shader has: {}",
            known.join(", ")
        ))
    }

    /// Whether a name is a global's own, or else which member's, as `member` or `block.member`.
    pub(crate) fn part_called(&self, global: GlobalId, name: &str) -> Option<Option<u32>> {
        let module = &self.0;
        let block = self.0.types.as_struct(self.element_type(global));
        let is_own = |name| {
            module.names.get(name).is_some_and(|symbol| {
                [
                    module.globals[global].name,
                    block.and_then(|block| block.name),
                ]
                .contains(&Some(symbol))
            })
        };
        if is_own(name) {
            return Some(None);
        }
        let member = module.names.get(
            name.split_once('.')
                .filter(|(owner, _)| is_own(owner))
                .map_or(name, |(_, member)| member),
        )?;
        block?
            .members
            .iter()
            .position(|other| other.name == Some(member))
            .map(|index| Some(index as u32))
    }

    /// The id and the bits for a specialization constant that is given by id or by name.
    pub fn constant(&self, name: &str, value: &str) -> Result<(u32, u64)> {
        let module = &self.0;
        let found = module
            .consts
            .items()
            .iter()
            .find_map(|(constant, Const { ty, kind })| {
                let ConstKind::Spec { id: Some(id), .. } = *kind else {
                    return None;
                };
                let is_named = module
                    .const_names
                    .get(&constant)
                    .is_some_and(|&symbol| &module.names[symbol] == name);
                (is_named || name.parse() == Ok(id)).then_some((id, ty.component()?))
            });
        let (id, scalar) =
            found.ok_or_else(|| format!("the shader has no specialization constant `{name}`"))?;
        let number = text::parse_number(scalar, value).ok_or_else(|| {
            format!(
                "`{value}` is no value for `{name}`, of type {}",
                scalar.name()
            )
        })?;
        Ok((id, number.bits))
    }
}
