//! Where each resource is bound in a language's API.
//!
//! A resource keeps its set and binding wherever the API allows, so that the stages of a pipeline agree.
//! What does not fit there takes the next free place. Metal's few slots are filled from zero.

use glisten_base::{HashSet, SideTable};
use glisten_caps::{Atom, AtomSet};
use glisten_grammar::{Decoration, Dim, StorageClass};
use glisten_ir::*;
use glisten_targets::languages::Language;

use crate::edit::default_count;

/// WGSL has one range of bindings for everything. A combined sampler's second half goes this far after the first.
const SAMPLER_DISTANCE: u32 = 500;
/// How many registers shader model 5.0 has for samplers.
const SAMPLER_REGISTERS: u32 = 16;
/// The room that an array without a size is given in HLSL's registers.
const UNBOUNDED: u32 = 1 << 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SlotClass {
    UniformBuffer,
    ReadOnlyBuffer,
    StorageBuffer,
    Texture,
    Image,
    Sampler,
}

impl SlotClass {
    /// What the language calls the range of numbers that this class takes its slots from.
    pub fn range(self, language: Language) -> &'static str {
        language.pick(match self {
            SlotClass::UniformBuffer => ["uniform_buffer", "b", "buffer", "binding"],
            SlotClass::ReadOnlyBuffer => ["storage_buffer", "t", "buffer", "binding"],
            SlotClass::StorageBuffer => ["storage_buffer", "u", "buffer", "binding"],
            SlotClass::Texture => ["texture", "t", "texture", "binding"],
            SlotClass::Image => ["image", "u", "texture", "binding"],
            SlotClass::Sampler => ["sampler", "s", "sampler", "binding"],
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot {
    pub class: SlotClass,
    /// The register space or bind group; zero where the API has none.
    pub space: u32,
    /// Of the first element, for an array.
    pub index: u32,
}

#[derive(Clone, Debug)]
pub struct Slots {
    pub resources: SideTable<GlobalId, Option<Slot>>,
    /// For the sampler of a combined sampler, where the language has the two apart.
    pub samplers: SideTable<GlobalId, Option<Slot>>,
    /// The uniform buffer for what the language cannot ask the API: HLSL's count of workgroups, and
    /// Metal's sizes of buffers.
    pub host: Slot,
    language: Language,
    /// The range, the space and the indices of each slot in use.
    taken: Vec<(&'static str, u32, std::ops::Range<u32>)>,
}

impl Slots {
    /// For GLSL these are OpenGL's slots.
    pub fn assign(module: &Module, language: Language, profile: &AtomSet) -> Slots {
        let has_spaces = language == Language::Wgsl || profile.contains(Atom::sm_5_1);
        let host = Slot {
            class: SlotClass::UniformBuffer,
            space: 0,
            index: 0,
        };
        let (resources, samplers) = Default::default();
        let mut slots = Slots {
            resources,
            samplers,
            host,
            language,
            taken: Vec::new(),
        };
        let mut wishes = Vec::new();
        for id in module.globals.ids() {
            let Some(class) = class_of(module, id) else {
                continue;
            };
            let place = module.globals[id].set_and_binding();
            let (set, binding) = place.unwrap_or_default();
            let index = if language == Language::Msl {
                0
            } else {
                binding
            };
            let slot = Slot {
                class,
                space: if has_spaces { set } else { 0 },
                index,
            };
            let order = place.unwrap_or((u32::MAX, 0));
            let count = element_count(module, module.global_type(id));
            wishes.push((order, id, false, slot, count));
            let element = module.element_type(id);
            if language != Language::Glsl && needs_sampler(module, element) {
                let index = index.saturating_add(if language == Language::Wgsl {
                    SAMPLER_DISTANCE
                } else {
                    0
                });
                wishes.push((
                    order,
                    id,
                    true,
                    Slot {
                        class: SlotClass::Sampler,
                        index,
                        ..slot
                    },
                    count,
                ));
            }
        }
        for (.., slot, _) in wishes
            .iter_mut()
            .filter(|_| language == Language::Hlsl && !has_spaces)
        {
            if slot.class == SlotClass::Sampler && slot.index >= SAMPLER_REGISTERS {
                slot.index = 0;
            }
        }
        // An array takes the numbers after its own, so it must not come before those who asked for them.
        wishes.sort_by_key(|&(order, .., count)| {
            (
                order.0 == u32::MAX,
                count > 1 && language != Language::Msl,
                order,
            )
        });
        let mut placed = HashSet::default();
        for only_exact in [language != Language::Msl, false] {
            for &(_, id, is_sampler, wanted, count) in &wishes {
                if (!only_exact || slots.first_free(wanted, count) == wanted.index)
                    && placed.insert((id, is_sampler))
                {
                    let slot = Some(slots.claim(wanted, count));
                    *if is_sampler {
                        &mut slots.samplers[id]
                    } else {
                        &mut slots.resources[id]
                    } = slot;
                }
            }
        }
        slots.host = slots.claim(host, 1);
        slots
    }

    fn first_free(&self, wanted: Slot, count: u32) -> u32 {
        let range = wanted.class.range(self.language);
        let mut index = wanted.index;
        while let Some((.., other)) = self.taken.iter().find(|(name, space, other)| {
            (*name, *space) == (range, wanted.space)
                && other.start < index.saturating_add(count)
                && index < other.end
        }) {
            index = other.end;
        }
        index
    }

    /// Takes the first `count` free slots in a row, from the wanted one on.
    pub(crate) fn claim(&mut self, wanted: Slot, count: u32) -> Slot {
        let index = self.first_free(wanted, count);
        self.taken.push((
            wanted.class.range(self.language),
            wanted.space,
            index..index.saturating_add(count),
        ));
        Slot { index, ..wanted }
    }
}

/// How many descriptors a type stands for.
pub(crate) fn element_count(module: &Module, ty: Type) -> u32 {
    let TypeKind::Array { element, .. } = module.types.kind(ty) else {
        return 1;
    };
    default_count(module, ty)
        .unwrap_or(UNBOUNDED)
        .saturating_mul(element_count(module, element))
}

/// Whether a type is a combined sampler that can be filtered, and not only fetched from.
pub(crate) fn needs_sampler(module: &Module, ty: Type) -> bool {
    matches!(module.types.kind(ty), TypeKind::SampledImage(_))
        && module
            .types
            .as_image(ty)
            .is_some_and(|image| !image.multisampled && image.dim != Dim::Buffer)
}

/// Whether a global, or else every member of its block, has a decoration.
pub(crate) fn is_wholly(module: &Module, id: GlobalId, decoration: Decoration) -> bool {
    let block = module.types.as_struct(module.element_type(id));
    module.globals[id].decorations.has(decoration)
        || block.is_some_and(|block| {
            block
                .members
                .iter()
                .all(|member| member.decorations.has(decoration))
        })
}

fn class_of(module: &Module, id: GlobalId) -> Option<SlotClass> {
    let element = module.element_type(id);
    Some(
        match (module.effective_class(id), module.types.as_image(element)) {
            (StorageClass::Uniform | StorageClass::PushConstant, _) => SlotClass::UniformBuffer,
            (StorageClass::StorageBuffer, _) if is_wholly(module, id, Decoration::NonWritable) => {
                SlotClass::ReadOnlyBuffer
            }
            (StorageClass::StorageBuffer, _) => SlotClass::StorageBuffer,
            (StorageClass::UniformConstant, Some(image))
                if image.storage && image.dim != Dim::SubpassData =>
            {
                SlotClass::Image
            }
            (StorageClass::UniformConstant, Some(_)) => SlotClass::Texture,
            (StorageClass::UniformConstant, None)
                if module.types.kind(element) == TypeKind::Sampler =>
            {
                SlotClass::Sampler
            }
            _ => return None,
        },
    )
}
