//! Where each resource is bound in a language's API.
//!
//! Each stage is translated alone, so the stages of a pipeline agree only if a slot follows from the set and the
//! binding. It does wherever the API allows; what does not fit there takes the next free place. Metal's few
//! slots belong to one stage, and are filled from zero.

use std::ops::Range;

use glisten_base::SideTable;
use glisten_caps::{Atom, AtomSet, Stage};
use glisten_grammar::{Decoration, Dim, StorageClass};
use glisten_ir::*;
use glisten_targets::languages::Language;

use crate::edit::default_count;

/// WGSL has one range of bindings for everything. A combined sampler's second half goes this far after the first.
const SAMPLER_DISTANCE: u32 = 500;
/// The count of an array without a size, which takes all the registers from its own on.
const UNBOUNDED: u32 = u32::MAX;
/// A register space has room for one such array. The others go to spaces of their own, from this one on.
const FIRST_SPARE_SPACE: u32 = 1000;
/// The part of each of OpenGL's ranges that a descriptor set has, in a stage that shares them with others.
const OPENGL_SETS: [Range<u32>; 4] = [0..32, 32..48, 48..64, 64..80];
/// The uniform buffers that stand for push constants in such a stage.
const OPENGL_PUSH_CONSTANTS: u32 = 31;
const WGSL_PUSH_CONSTANTS: u32 = 999;
/// A unit holds one sampler, and each stage may use a texture with others. So the separate textures of a vertex
/// shader have units of their own, and so have a fragment shader's second and later samplers of a texture.
const OPENGL_VERTEX_UNITS: Range<u32> = 80..96;
const OPENGL_FRAGMENT_UNITS: Range<u32> = 96..128;
/// In such a stage, each of WGSL's first bindings has this room for an array, away from what is no array.
const WGSL_ARRAY_ROOM: u32 = 16;
const WGSL_ARRAYS: Range<u32> = 240..496;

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

    /// How many slots that range has. OpenGL's are those of common drivers, and HLSL's those of shader model 5.0.
    fn capacity(self, language: Language) -> u32 {
        language.pick(match self {
            SlotClass::UniformBuffer => [84, 14, 31, 1000],
            SlotClass::ReadOnlyBuffer => [80, 128, 31, 1000],
            SlotClass::StorageBuffer => [80, 64, 31, 1000],
            SlotClass::Texture => [192, 128, 128, 1000],
            SlotClass::Image => [192, 64, 128, 1000],
            SlotClass::Sampler => [192, 16, 16, 1000],
        })
    }

    fn is_storage_buffer(self) -> bool {
        matches!(self, SlotClass::ReadOnlyBuffer | SlotClass::StorageBuffer)
    }

    pub(crate) fn is_buffer(self) -> bool {
        self == SlotClass::UniformBuffer || self.is_storage_buffer()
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
    /// The blocks that view one buffer have one slot.
    pub resources: SideTable<GlobalId, Option<Slot>>,
    /// For the sampler of a combined sampler, where the language has the two apart.
    pub samplers: SideTable<GlobalId, Option<Slot>>,
    /// The uniform buffer for what the language cannot ask the API: HLSL's count of workgroups and start of a
    /// draw, and Metal's sizes of buffers.
    pub host: Slot,
    language: Language,
    has_spaces: bool,
    /// Whether other stages of the pipeline use the same slots.
    is_shared: bool,
    is_vertex: bool,
    taken: Vec<Taken>,
}

#[derive(Clone, Debug)]
struct Taken {
    range: &'static str,
    space: u32,
    indices: Range<u32>,
}

/// The slots that a resource would have if no other wanted them.
struct Wish {
    /// More than one if they are views of a buffer.
    globals: Vec<GlobalId>,
    is_sampler_half: bool,
    place: Option<(u32, u32)>,
    slot: Slot,
    count: u32,
}

/// Why a slot cannot be used.
pub(crate) struct Misfit {
    /// The indices that the resource may have.
    pub room: Range<u32>,
    pub advice: &'static str,
}

impl Slots {
    /// For GLSL these are OpenGL's slots.
    pub fn assign(module: &Module, language: Language, profile: &AtomSet) -> Slots {
        let is_graphics = module
            .entry_points
            .iter()
            .any(|entry| entry.stage != Stage::Compute);
        let mut slots = Slots {
            resources: SideTable::default(),
            samplers: SideTable::default(),
            host: Slot {
                class: SlotClass::UniformBuffer,
                space: 0,
                index: 0,
            },
            language,
            has_spaces: language == Language::Wgsl || profile.contains(Atom::sm_5_1),
            is_shared: is_graphics && matches!(language, Language::Glsl | Language::Wgsl),
            is_vertex: module
                .entry_points
                .iter()
                .all(|entry| entry.stage == Stage::Vertex),
            taken: Vec::new(),
        };
        let mut wishes = slots.wishes(module);
        // An array takes the numbers after its own, so it must not come before those who asked for them.
        let keeps_numbers = language != Language::Msl;
        wishes.sort_by_key(|wish| {
            (
                wish.place.is_none(),
                keeps_numbers && wish.count > 1,
                wish.place,
            )
        });
        let (unbounded, bounded): (Vec<_>, Vec<_>) =
            wishes.into_iter().partition(|wish| wish.count == UNBOUNDED);
        let mut displaced = Vec::new();
        for wish in bounded {
            if keeps_numbers && slots.first_free(wish.slot, wish.count) == wish.slot.index {
                slots.grant(&wish);
            } else {
                displaced.push(wish);
            }
        }
        for wish in &displaced {
            slots.grant(wish);
        }
        slots.host = slots.claim(slots.host, 1);
        let mut spare_space = FIRST_SPARE_SPACE;
        for mut wish in unbounded {
            while slots.has_spaces && slots.first_free(wish.slot, wish.count) == UNBOUNDED {
                wish.slot.space = spare_space;
                spare_space += 1;
            }
            slots.grant(&wish);
        }
        slots
    }

    fn wishes(&self, module: &Module) -> Vec<Wish> {
        let mut wishes: Vec<Wish> = Vec::new();
        for id in module.globals.ids() {
            let Some(class) = class_of(module, id) else {
                continue;
            };
            let place = module.globals[id].set_and_binding();
            let count = element_count(module, module.global_type(id));
            let is_same_buffer = |other: &&mut Wish| {
                place.is_some()
                    && (other.place, other.count) == (place, count)
                    && class.is_buffer()
                    && other.slot.class.is_buffer()
                    && class.is_storage_buffer() == other.slot.class.is_storage_buffer()
            };
            if let Some(first_view) = wishes.iter_mut().find(is_same_buffer) {
                first_view.globals.push(id);
                if class == SlotClass::StorageBuffer {
                    first_view.slot = self.wanted(module, id, class);
                }
                continue;
            }
            let mut classes = vec![class];
            if self.language != Language::Glsl && needs_sampler(module, module.element_type(id)) {
                classes.push(SlotClass::Sampler);
            }
            for own_class in classes {
                let is_sampler_half = own_class != class;
                let mut slot = self.wanted(module, id, own_class);
                if is_sampler_half && self.language == Language::Wgsl {
                    slot.index = slot.index.saturating_add(SAMPLER_DISTANCE);
                }
                wishes.push(Wish {
                    globals: vec![id],
                    is_sampler_half,
                    place,
                    slot,
                    count,
                });
            }
        }
        wishes
    }

    fn wanted(&self, module: &Module, id: GlobalId, class: SlotClass) -> Slot {
        let global = &module.globals[id];
        let is_array = element_count(module, module.global_type(id)) > 1;
        let is_separate = class == SlotClass::Texture
            && matches!(
                module.types.kind(module.element_type(id)),
                TypeKind::Image(_)
            );
        let (set, binding) = global.set_and_binding().unwrap_or_default();
        let is_push = global.class == StorageClass::PushConstant;
        let index = match self.language {
            Language::Glsl if self.is_shared && is_push => OPENGL_PUSH_CONSTANTS,
            Language::Wgsl if self.is_shared && is_push => WGSL_PUSH_CONSTANTS,
            Language::Wgsl if self.is_shared && is_array => {
                let mut rooms = WGSL_ARRAYS.step_by(WGSL_ARRAY_ROOM as usize);
                rooms.nth(binding as usize).unwrap_or(binding)
            }
            Language::Glsl if self.has_vertex_units() && is_separate => OPENGL_VERTEX_UNITS.start,
            Language::Glsl if self.is_shared => opengl_share(set).start.saturating_add(binding),
            Language::Hlsl if !self.has_spaces && binding >= class.capacity(Language::Hlsl) => 0,
            Language::Msl => 0,
            _ => binding,
        };
        Slot {
            class,
            space: if self.has_spaces { set } else { 0 },
            index,
        }
    }

    fn grant(&mut self, wish: &Wish) {
        let slot = self.claim(wish.slot, wish.count);
        let table = if wish.is_sampler_half {
            &mut self.samplers
        } else {
            &mut self.resources
        };
        for &id in &wish.globals {
            table[id] = Some(slot);
        }
    }

    fn first_free(&self, wanted: Slot, count: u32) -> u32 {
        let range = wanted.class.range(self.language);
        let mut index = wanted.index;
        while let Some(other) = self.taken.iter().find(|other| {
            (other.range, other.space) == (range, wanted.space)
                && other.indices.start < index.saturating_add(count)
                && index < other.indices.end
        }) {
            index = other.indices.end;
        }
        index
    }

    /// Takes the first `count` consecutive free slots, from the wanted one on.
    pub(crate) fn claim(&mut self, wanted: Slot, count: u32) -> Slot {
        let index = self.first_free(wanted, count);
        self.taken.push(Taken {
            range: wanted.class.range(self.language),
            space: wanted.space,
            indices: index..index.saturating_add(count),
        });
        Slot { index, ..wanted }
    }

    /// Whether separate textures have units that no other stage uses.
    pub(crate) fn has_vertex_units(&self) -> bool {
        self.is_shared && self.is_vertex
    }

    /// Takes OpenGL's units for one more sampler of a texture.
    pub(crate) fn claim_pair(&mut self, texture: Slot, count: u32) -> Slot {
        let index = if self.is_shared {
            self.own_units().start
        } else {
            texture.index
        };
        self.claim(Slot { index, ..texture }, count)
    }

    fn own_units(&self) -> Range<u32> {
        if self.is_vertex {
            OPENGL_VERTEX_UNITS
        } else {
            OPENGL_FRAGMENT_UNITS
        }
    }

    /// The blocks that view the same buffer as one, that one included.
    pub(crate) fn views(&self, module: &Module, id: GlobalId) -> Vec<GlobalId> {
        let slot = self.resources[id];
        let is_view =
            |&other: &GlobalId| other == id || slot.is_some() && self.resources[other] == slot;
        module.globals.ids().filter(is_view).collect()
    }

    /// Tells whether a resource's slots are ones that its API lacks, or that another stage may give away.
    pub(crate) fn misfit(&self, module: &Module, id: GlobalId) -> Option<Misfit> {
        let slot = self.resources[id]?;
        let whole = 0..slot.class.capacity(self.language);
        let (room, advice) = match (self.language, module.globals[id].set_and_binding()) {
            (Language::Hlsl, _) if self.has_spaces => return None,
            (Language::Hlsl, _) => (
                whole,
                "use fewer resources of this kind, or shader model 5.1",
            ),
            (Language::Msl, _) => (
                whole,
                "declare fewer resources of this kind: unused ones keep their slots",
            ),
            (Language::Glsl, _)
                if self.is_shared
                    && slot.class == SlotClass::Texture
                    && self.own_units().contains(&slot.index) =>
            {
                (
                    self.own_units(),
                    "use fewer pairs of a texture and a sampler",
                )
            }
            (Language::Glsl, Some((set, _))) if self.is_shared => {
                let mut room = opengl_share(set);
                if slot.class == SlotClass::UniformBuffer && set == 0 {
                    room.end = OPENGL_PUSH_CONSTANTS;
                }
                let advice = "OpenGL's stages share their slots: use bindings below 31 in set 0, and below 16 in sets 1 to 3";
                (room, advice)
            }
            _ => (whole, "give it a lower binding"),
        };
        let end = slot
            .index
            .saturating_add(element_count(module, module.global_type(id)));
        (end > room.end).then_some(Misfit { room, advice })
    }
}

/// Empty for a set that has no share.
fn opengl_share(set: u32) -> Range<u32> {
    let end = OPENGL_SETS[OPENGL_SETS.len() - 1].end;
    OPENGL_SETS.get(set as usize).cloned().unwrap_or(end..end)
}

/// How many descriptors a type stands for.
pub(crate) fn element_count(module: &Module, ty: Type) -> u32 {
    let TypeKind::Array { element, .. } = module.types.kind(ty) else {
        return 1;
    };
    let count = default_count(module, ty).unwrap_or(UNBOUNDED);
    count.saturating_mul(element_count(module, element))
}

/// Whether a type is a combined sampler that can be filtered, and not only fetched from.
pub(crate) fn needs_sampler(module: &Module, ty: Type) -> bool {
    let can_filter = |image: Image| !image.multisampled && image.dim != Dim::Buffer;
    matches!(module.types.kind(ty), TypeKind::SampledImage(_))
        && module.types.as_image(ty).is_some_and(can_filter)
}

/// Whether a global, or else every member of its block, has a decoration.
pub(crate) fn is_wholly(module: &Module, id: GlobalId, decoration: Decoration) -> bool {
    let has_it = |member: &Member| member.decorations.has(decoration);
    let block = module.types.as_struct(module.element_type(id));
    module.globals[id].decorations.has(decoration)
        || block.is_some_and(|block| block.members.iter().all(has_it))
}

fn class_of(module: &Module, id: GlobalId) -> Option<SlotClass> {
    let element = module.element_type(id);
    match module.effective_class(id) {
        StorageClass::Uniform | StorageClass::PushConstant => Some(SlotClass::UniformBuffer),
        StorageClass::StorageBuffer if is_wholly(module, id, Decoration::NonWritable) => {
            Some(SlotClass::ReadOnlyBuffer)
        }
        StorageClass::StorageBuffer => Some(SlotClass::StorageBuffer),
        StorageClass::UniformConstant => match module.types.as_image(element) {
            Some(image) if image.storage && image.dim != Dim::SubpassData => Some(SlotClass::Image),
            Some(_) => Some(SlotClass::Texture),
            None if module.types.kind(element) == TypeKind::Sampler => Some(SlotClass::Sampler),
            None => None,
        },
        _ => None,
    }
}
