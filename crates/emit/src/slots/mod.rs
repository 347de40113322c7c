//! Where each resource is bound in an API.
//!
//! The stages that are numbered together state their *wishes*: the slot that each resource would have if no other
//! wanted it. Pinned wishes are granted first, and what does not fit takes the next free place.
//!
//! Stages that are translated apart agree only if a slot follows from the set and the binding, which by default it
//! does wherever the API allows. Metal's few slots belong to one stage, and are filled from zero.

mod map;
mod sdl;
mod wishes;

use std::ops::Range;

use glisten_base::{SideTable, Span};
use glisten_caps::Stage;
use glisten_grammar::{Decoration, Dim, StorageClass};
use glisten_ir::*;
pub use map::{Pin, Resource, Scheme, SlotApi, SlotMap};
use wishes::Wish;

use crate::edit::{default_count, holds, is_array};
use crate::support::{Legal, refuse_with};

/// The count of an array without a size, which takes all the registers from its own on.
pub(crate) const UNBOUNDED: u32 = u32::MAX;
/// A register space has room for one such array. The others go to spaces of their own, from this one on.
const FIRST_SPARE_SPACE: u32 = 1000;
/// The part of each of OpenGL's ranges that a descriptor set has, in a stage that shares them with others.
const OPENGL_SETS: [Range<u32>; 4] = [0..32, 32..48, 48..64, 64..80];
/// The uniform buffer that stands for push constants in such a stage.
const OPENGL_PUSH_CONSTANTS: u32 = 31;
/// A unit holds one sampler, and each stage may use a texture with others. So the separate textures of a vertex
/// shader have units of their own, and so have a fragment shader's second and later samplers of a texture.
const OPENGL_VERTEX_UNITS: Range<u32> = 80..96;
const OPENGL_FRAGMENT_UNITS: Range<u32> = 96..128;
const WEBGPU_GROUPS: u32 = 4;
/// The range of the places within one of Metal's argument buffers. The space is the buffer's own slot.
pub(crate) const ARGUMENTS: &str = "id";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SlotClass {
    UniformBuffer,
    ReadOnlyBuffer,
    StorageBuffer,
    Texture,
    Image,
    Sampler,
    AccelerationStructure,
}

impl SlotClass {
    /// What the API calls the range of numbers that this class takes its slots from, and how many that has.
    /// OpenGL's are those of common drivers.
    fn range(self, api: SlotApi) -> (&'static str, u32) {
        let [opengl, direct3d, metal] = match self {
            SlotClass::UniformBuffer => [("uniform_buffer", 84), ("b", 14), ("buffer", 31)],
            SlotClass::ReadOnlyBuffer | SlotClass::AccelerationStructure => {
                [("storage_buffer", 80), ("t", 128), ("buffer", 31)]
            }
            SlotClass::StorageBuffer => [("storage_buffer", 80), ("u", 64), ("buffer", 31)],
            SlotClass::Texture => [("texture", 192), ("t", 128), ("texture", 128)],
            SlotClass::Image => [("image", 192), ("u", 64), ("texture", 128)],
            SlotClass::Sampler => [("sampler", 192), ("s", 16), ("sampler", 16)],
        };
        match api {
            SlotApi::Vulkan => ("binding", UNBOUNDED),
            SlotApi::OpenGl => opengl,
            SlotApi::Direct3d11 => direct3d,
            SlotApi::Direct3d12 => (direct3d.0, UNBOUNDED),
            SlotApi::Metal => metal,
            SlotApi::WebGpu => ("binding", 1000),
        }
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
    /// Such as `t` or `buffer`.
    pub range: &'static str,
    /// The register space or bind group; zero where the API has none.
    pub space: u32,
    /// Of the first element, for an array.
    pub index: u32,
}

/// The slots of one stage.
#[derive(Clone, Debug)]
pub struct Slots {
    /// The blocks that view one buffer have one slot.
    pub resources: SideTable<GlobalId, Option<Slot>>,
    /// For the sampler of a combined sampler, where the language has the two apart.
    pub samplers: SideTable<GlobalId, Option<Slot>>,
    /// The uniform buffer for what the language cannot ask the API: HLSL's count of workgroups and start of a
    /// draw, and Metal's sizes of buffers.
    pub host: Slot,
    pub(crate) api: SlotApi,
    pub(crate) scheme: Scheme,
    /// Other stages use the same slots, and are not known.
    pub(crate) has_unknown_neighbours: bool,
    /// In WebGPU, whether the push constants of all stages can be immediate data, and need no buffer.
    pub(crate) has_immediates: bool,
    stage: Stage,
    pub(crate) taken: Taken,
}

/// The slots that have been given out.
#[derive(Clone, Debug, Default)]
pub(crate) struct Taken(Vec<(Slot, u32)>);

impl Taken {
    fn first_free(&self, wanted: Slot, count: u32) -> u32 {
        let mut index = wanted.index;
        while let Some((other, length)) = self.0.iter().find(|(other, length)| {
            (other.range, other.space) == (wanted.range, wanted.space)
                && other.index < index.saturating_add(count)
                && index < other.index.saturating_add(*length)
        }) {
            index = other.index.saturating_add(*length);
        }
        index
    }

    /// Takes the first `count` consecutive free slots, from the wanted one on.
    fn claim(&mut self, wanted: Slot, count: u32) -> Slot {
        let index = self.first_free(wanted, count);
        let slot = Slot { index, ..wanted };
        self.0.push((slot, count));
        slot
    }
}

/// Why a slot cannot be used.
pub(crate) struct Misfit {
    /// Completes "from slot 3 of the range `t`,".
    pub fault: String,
    pub advice: &'static str,
}

impl Slots {
    /// Numbers the stages of a pipeline, or one stage whose neighbours are not known.
    pub fn assign(modules: &[&Module], api: SlotApi, map: &SlotMap) -> Legal<Vec<Slots>> {
        let scheme = map.scheme.for_api(api);
        let is_by_stage = |pin: &Pin| pin.api == api && pin.stage.is_some();
        let shares_slots = matches!(api, SlotApi::Vulkan | SlotApi::OpenGl | SlotApi::WebGpu);
        if scheme != Scheme::Sdl && (shares_slots || !map.pins.iter().any(is_by_stage)) {
            return Slots::assign_together(modules, api, map);
        }
        let mut all = Vec::new();
        for module in modules {
            all.extend(Slots::assign_together(&[module], api, map)?);
        }
        Ok(all)
    }

    fn assign_together(modules: &[&Module], api: SlotApi, map: &SlotMap) -> Legal<Vec<Slots>> {
        let scheme = map.scheme.for_api(api);
        let class = SlotClass::UniformBuffer;
        let has_immediates = api == SlotApi::WebGpu
            && scheme != Scheme::WebGpu
            && modules.iter().all(|module| fits_immediates(module));
        let blank = |module: &&Module| Slots {
            resources: SideTable::default(),
            samplers: SideTable::default(),
            host: Slot {
                class,
                range: class.range(api).0,
                space: 0,
                index: 0,
            },
            api,
            scheme,
            has_unknown_neighbours: modules.len() == 1
                && !map.changes(api)
                && stage_of(module) != Stage::Compute,
            has_immediates,
            stage: stage_of(module),
            taken: Taken::default(),
        };
        let mut all: Vec<Slots> = modules.iter().map(blank).collect();
        let mut wishes = wishes::gather(modules, &all, map)?;
        // Where numbers are kept, an array takes those after its own, and must not come before who asked for them.
        let keeps_numbers = scheme == Scheme::Bindings && api != SlotApi::Metal;
        wishes.sort_by_key(|wish| {
            let is_long = keeps_numbers && wish.count > 1 && wish.place.is_some();
            (
                !wish.is_pinned,
                wish.rank,
                wish.place.is_none(),
                is_long,
                wish.place,
            )
        });
        let mut taken = Taken::default();
        for wish in wishes.iter().filter(|wish| wish.slot.range == ARGUMENTS) {
            let buffer = Slot {
                index: wish.slot.space,
                ..all[0].host
            };
            if taken.first_free(buffer, 1) == buffer.index {
                taken.claim(buffer, 1);
            }
        }
        let mut displaced = Vec::new();
        let mut unbounded = Vec::new();
        for wish in wishes {
            let is_free = taken.first_free(wish.slot, wish.count) == wish.slot.index;
            if wish.is_pinned && !is_free {
                return wish.refuse_clash(modules);
            } else if wish.is_pinned || keeps_numbers && is_free && wish.fits_at_once() {
                wish.grant(&mut all, &mut taken);
            } else if wish.count == UNBOUNDED {
                unbounded.push(wish);
            } else {
                displaced.push(wish);
            }
        }
        for wish in displaced {
            wish.grant(&mut all, &mut taken);
        }
        let mut spare_space = FIRST_SPARE_SPACE;
        for mut wish in unbounded {
            while api.has_spaces() && taken.first_free(wish.slot, wish.count) == UNBOUNDED {
                wish.slot.space = spare_space;
                spare_space += 1;
            }
            wish.grant(&mut all, &mut taken);
        }
        for slots in &mut all {
            slots.taken = taken.clone();
        }
        Ok(all)
    }

    /// Gives a module for Vulkan the sets and bindings that were chosen for it.
    pub fn rebind(&self, module: &mut Module) {
        for id in module.globals.ids() {
            let Some(slot) = self.resources[id] else {
                continue;
            };
            let decorations = &mut module.globals[id].decorations;
            for (kind, number) in [
                (Decoration::DescriptorSet, slot.space),
                (Decoration::Binding, slot.index),
            ] {
                decorations.remove(kind);
                decorations.add(kind, &[number]);
            }
        }
    }

    /// Whether separate textures have units that no other stage uses.
    pub(crate) fn has_vertex_units(&self) -> bool {
        self.api == SlotApi::OpenGl
            && self.scheme == Scheme::Bindings
            && self.stage == Stage::Vertex
    }

    /// Takes OpenGL's units for one more sampler of a texture.
    pub(crate) fn claim_pair(&mut self, texture: Slot, count: u32) -> Slot {
        let index = match self.scheme {
            Scheme::Bindings if self.stage != Stage::Compute => self.own_units().start,
            _ => texture.index,
        };
        self.taken.claim(Slot { index, ..texture }, count)
    }

    fn own_units(&self) -> Range<u32> {
        if self.stage == Stage::Vertex {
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
        let mut count = element_count(module, module.global_type(id));
        let mut end = slot.class.range(self.api).1;
        let is_shared = self.api == SlotApi::OpenGl && self.has_unknown_neighbours;
        let advice = match (self.api, module.globals[id].set_and_binding()) {
            (SlotApi::Vulkan | SlotApi::Direct3d12, _) => return None,
            (SlotApi::Direct3d11, _) => "use fewer resources of this kind, or shader model 5.1",
            (SlotApi::Metal, _) => {
                let is_argument = slot.range == ARGUMENTS;
                if is_argument || count == UNBOUNDED {
                    count = 1;
                    end = SlotClass::UniformBuffer.range(self.api).1;
                }
                if is_argument && slot.space < end {
                    return None;
                } else if is_argument {
                    return Some(Misfit {
                        fault: format!("in argument buffer {}", slot.space),
                        advice: "Metal has buffers 0 to 30",
                    });
                }
                "declare fewer resources of this kind: unused ones keep their slots"
            }
            (SlotApi::WebGpu, _)
                if self.scheme == Scheme::WebGpu && slot.space >= WEBGPU_GROUPS =>
            {
                return Some(Misfit {
                    fault: format!("in group {}", slot.space),
                    advice: "core WebGPU has groups 0 to 3",
                });
            }
            _ if is_shared
                && slot.class == SlotClass::Texture
                && self.own_units().contains(&slot.index) =>
            {
                end = self.own_units().end;
                "use fewer pairs of a texture and a sampler"
            }
            (_, Some((set, _))) if is_shared => {
                end = match (slot.class, set) {
                    (SlotClass::UniformBuffer, 0) => OPENGL_PUSH_CONSTANTS,
                    _ => opengl_share(set).end,
                };
                "OpenGL's stages share their slots: use bindings below 31 in set 0, and below 16 in sets 1 to 3, \
                 or translate the stages together with --pipeline"
            }
            _ => "give it a lower binding, or use --slots compact",
        };
        (slot.index.saturating_add(count) > end).then(|| Misfit {
            fault: format!("where its slots end at {}", end - 1),
            advice,
        })
    }
}

impl Wish {
    /// An array without a size, and the application's own buffer, go after all that has a number to keep.
    fn fits_at_once(&self) -> bool {
        self.count != UNBOUNDED && !self.users.is_empty()
    }

    fn grant(&self, all: &mut [Slots], taken: &mut Taken) {
        let slot = taken.claim(self.slot, self.count);
        if self.users.is_empty() {
            for slots in all.iter_mut() {
                slots.host = slot;
            }
        }
        for &(stage, id) in &self.users {
            if self.is_sampler_half {
                all[stage].samplers[id] = Some(slot);
            } else {
                all[stage].resources[id] = Some(slot);
            }
        }
    }

    fn refuse_clash<T>(&self, modules: &[&Module]) -> Legal<T> {
        let (span, name) = match self.users.first() {
            Some(&(stage, id)) => (
                modules[stage].globals[id].span,
                modules[stage].global_name(id),
            ),
            None => (Span::NONE, "host_buffer"),
        };
        let Slot { index, range, .. } = self.slot;
        let what =
            format!("`{name}` and another resource both in slot {index} of the range `{range}`");
        refuse_with(
            span,
            what,
            "move one of them in the map of slots, by its `name` if they have one binding",
        )
    }
}

/// The stage that a module is numbered for. One with several counts as a fragment shader if any of them draws.
fn stage_of(module: &Module) -> Stage {
    match &module.entry_points[..] {
        [] => Stage::Compute,
        [first, rest @ ..] if rest.iter().all(|entry| entry.stage == first.stage) => first.stage,
        _ => Stage::Fragment,
    }
}

/// WebGPU promises 64 bytes, without arrays.
fn fits_immediates(module: &Module) -> bool {
    let fits = |block| {
        !holds(module, block, &|ty| is_array(module, ty))
            && layout::Placed::new(block).layout(module).size <= 64
    };
    let is_used = module.globals_used_by(module.live_functions());
    let mut all = module.globals.iter();
    all.all(|(id, global)| {
        global.class != StorageClass::PushConstant || !is_used[id] || fits(module.global_type(id))
    })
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

fn class_of(module: &Module, id: GlobalId) -> Option<SlotClass> {
    let element = module.element_type(id);
    match module.effective_class(id) {
        StorageClass::Uniform
        | StorageClass::PushConstant
        | StorageClass::ShaderRecordBufferKHR => Some(SlotClass::UniformBuffer),
        StorageClass::StorageBuffer
            if interface::has_throughout(module, id, Decoration::NonWritable) =>
        {
            Some(SlotClass::ReadOnlyBuffer)
        }
        StorageClass::StorageBuffer => Some(SlotClass::StorageBuffer),
        StorageClass::UniformConstant => match module.types.as_image(element) {
            Some(image) if image.storage && image.dim != Dim::SubpassData => Some(SlotClass::Image),
            Some(_) => Some(SlotClass::Texture),
            None => match module.descriptor_kind(id)? {
                Descriptor::Sampler => Some(SlotClass::Sampler),
                Descriptor::AccelerationStructure => Some(SlotClass::AccelerationStructure),
                Descriptor::Tensor => Some(SlotClass::Image),
                _ => None,
            },
        },
        _ => None,
    }
}
