//! The slot that each resource would have if no other wanted it.

use super::*;

/// WGSL has one range of bindings for everything. A combined sampler's second half goes this far after the first.
const SAMPLER_DISTANCE: u32 = 500;
const WGSL_PUSH_CONSTANTS: u32 = 999;
/// In a stage that draws, each of WGSL's first bindings has this room for an array, away from what is no array.
const WGSL_ARRAY_ROOM: u32 = 16;
const WGSL_ARRAYS: Range<u32> = 240..496;

pub(super) struct Wish {
    /// The variables that share the slot, each with the index of its stage. None for the application's own buffer.
    pub users: Vec<(usize, GlobalId)>,
    pub is_sampler_half: bool,
    pub place: Option<(u32, u32)>,
    pub slot: Slot,
    pub count: u32,
    pub is_pinned: bool,
    /// A scheme may order resources by their kinds before their places.
    pub rank: u8,
}

pub(super) fn gather(modules: &[&Module], all: &[Slots], map: &SlotMap) -> Legal<Vec<Wish>> {
    let mut wishes: Vec<Wish> = Vec::new();
    for (stage, (module, slots)) in modules.iter().zip(all).enumerate() {
        for id in module.globals.ids() {
            let Some(class) = class_of(module, id) else {
                continue;
            };
            let splits = !matches!(slots.api, SlotApi::Vulkan | SlotApi::OpenGl);
            let mut halves = vec![class];
            if splits && needs_sampler(module, module.element_type(id)) {
                halves.push(SlotClass::Sampler);
            }
            for half in halves {
                let Some(mut wish) = wish_of(module, id, half, half != class, slots, map)? else {
                    continue;
                };
                wish.users.push((stage, id));
                match wishes
                    .iter_mut()
                    .find(|known| are_one(modules, known, &wish, slots.api))
                {
                    Some(known) => known.absorb(wish),
                    None => wishes.push(wish),
                }
            }
        }
    }
    let slots = &all[0];
    if slots.scheme == Scheme::Sdl {
        sdl::check_counts(modules[0], &wishes)?;
    }
    if matches!(
        slots.api,
        SlotApi::Direct3d11 | SlotApi::Direct3d12 | SlotApi::Metal
    ) {
        wishes.push(host_wish(slots, map));
    }
    Ok(wishes)
}

impl Wish {
    fn absorb(&mut self, other: Wish) {
        self.users.extend(other.users);
        self.count = self.count.max(other.count);
        if other.slot.class == SlotClass::StorageBuffer {
            self.slot = other.slot;
        }
    }
}

/// Whether two wishes are for one descriptor: in two stages, or as two views of a buffer.
fn are_one(modules: &[&Module], known: &Wish, new: &Wish, api: SlotApi) -> bool {
    let (stage, id) = new.users[0];
    let (first_stage, first_id) = known.users[0];
    let [ours, theirs] = [new.slot.class, known.slot.class];
    let is_push = |stage: usize, id| modules[stage].globals[id].class == StorageClass::PushConstant;
    let has_same_place = new.place.is_some() && new.place == known.place;
    if known.is_sampler_half != new.is_sampler_half || known.is_pinned != new.is_pinned {
        return false;
    }
    if api == SlotApi::Vulkan {
        return has_same_place && (!new.is_pinned || new.slot.index == known.slot.index);
    }
    let is_same_kind = ours == theirs || ours.is_storage_buffer() && theirs.is_storage_buffer();
    if known.users.iter().any(|user| user.0 == stage) {
        return has_same_place && known.count == new.count && ours.is_buffer() && is_same_kind;
    }
    // In OpenGL a unit holds a sampler too, and each stage may pair a separate texture with another.
    let is_own = api == SlotApi::OpenGl
        && (is_separate_texture(modules[stage], id)
            || is_separate_texture(modules[first_stage], first_id));
    (has_same_place || is_push(stage, id) && is_push(first_stage, first_id))
        && is_same_kind
        && new.slot.range == known.slot.range
        && (!new.is_pinned
            || (new.slot.space, new.slot.index) == (known.slot.space, known.slot.index))
        && !is_own
}

pub(super) fn is_separate_texture(module: &Module, id: GlobalId) -> bool {
    class_of(module, id) == Some(SlotClass::Texture)
        && matches!(
            module.types.kind(module.element_type(id)),
            TypeKind::Image(_)
        )
}

/// `None` for what takes no slot in this API.
fn wish_of(
    module: &Module,
    id: GlobalId,
    class: SlotClass,
    is_sampler_half: bool,
    slots: &Slots,
    map: &SlotMap,
) -> Legal<Option<Wish>> {
    let api = slots.api;
    let global = &module.globals[id];
    let place = global.set_and_binding();
    let mut wish = Wish {
        users: Vec::new(),
        is_sampler_half,
        place,
        slot: Slot {
            class,
            range: class.range(api).0,
            space: 0,
            index: 0,
        },
        count: element_count(module, module.global_type(id)),
        is_pinned: false,
        rank: 0,
    };
    let (set, _) = place.unwrap_or_default();
    match api {
        SlotApi::Vulkan if place.is_none() && slots.scheme != Scheme::Sdl => return Ok(None),
        SlotApi::Vulkan => wish.count = 1,
        // An array without a size is a buffer of descriptors.
        SlotApi::Metal if wish.count == UNBOUNDED => {
            wish.slot.range = SlotClass::UniformBuffer.range(api).0;
            wish.count = 1;
        }
        SlotApi::Metal if slots.scheme == Scheme::ArgumentBuffers && place.is_some() => {
            wish.slot.range = ARGUMENTS;
            wish.slot.space = set;
        }
        _ => {}
    }
    let resource = match place {
        Some((set, binding)) => Some(Resource::Bound { set, binding }),
        None => (global.class == StorageClass::PushConstant).then_some(Resource::PushConstants),
    };
    let name = module.global_name(id);
    if let Some(pin) = resource.and_then(|resource| map.pin(api, resource, name, slots.stage)) {
        let has_spaces = api.has_spaces() || wish.slot.range == ARGUMENTS;
        if pin.space != 0 && !has_spaces {
            let what = format!("`{name}` in space {}", pin.space);
            return refuse_with(global.span, what, "this API has only space 0");
        }
        wish.is_pinned = true;
        wish.slot.space = pin.space;
        wish.slot.index = match pin.sampler {
            Some(sampler) if class == SlotClass::Sampler => sampler,
            None if is_sampler_half && api == SlotApi::WebGpu => {
                pin.index.saturating_add(SAMPLER_DISTANCE)
            }
            _ => pin.index,
        };
        return Ok(Some(wish));
    }
    match slots.scheme {
        Scheme::Sdl => sdl::place(&mut wish, module, id, slots)?,
        Scheme::Bindings => {
            wish.slot.space = if api.has_spaces() { set } else { 0 };
            wish.slot.index = index_by_binding(module, id, &wish, slots);
        }
        _ if api.has_spaces() => wish.slot.space = set,
        _ => {}
    }
    Ok(Some(wish))
}

fn index_by_binding(module: &Module, id: GlobalId, wish: &Wish, slots: &Slots) -> u32 {
    let (set, binding) = wish.place.unwrap_or_default();
    let is_push = module.globals[id].class == StorageClass::PushConstant;
    let draws = slots.stage != Stage::Compute;
    let index = match slots.api {
        SlotApi::OpenGl if draws && is_push => OPENGL_PUSH_CONSTANTS,
        SlotApi::WebGpu if draws && is_push => WGSL_PUSH_CONSTANTS,
        SlotApi::WebGpu if draws && wish.count > 1 => {
            let mut rooms = WGSL_ARRAYS.step_by(WGSL_ARRAY_ROOM as usize);
            rooms.nth(binding as usize).unwrap_or(binding)
        }
        SlotApi::OpenGl if slots.has_vertex_units() && is_separate_texture(module, id) => {
            OPENGL_VERTEX_UNITS.start
        }
        SlotApi::OpenGl if draws => opengl_share(set).start.saturating_add(binding),
        SlotApi::Direct3d11 if binding >= wish.slot.class.range(slots.api).1 => 0,
        SlotApi::Metal => 0,
        _ => binding,
    };
    if wish.is_sampler_half && slots.api == SlotApi::WebGpu {
        index.saturating_add(SAMPLER_DISTANCE)
    } else {
        index
    }
}

fn host_wish(slots: &Slots, map: &SlotMap) -> Wish {
    let mut wish = Wish {
        users: Vec::new(),
        is_sampler_half: false,
        place: None,
        slot: slots.host,
        count: 1,
        is_pinned: false,
        rank: 0,
    };
    if let Some(pin) = map.pin(slots.api, Resource::HostBuffer, "", slots.stage) {
        wish.is_pinned = true;
        wish.slot.space = pin.space;
        wish.slot.index = pin.index;
    } else if slots.scheme == Scheme::Sdl {
        sdl::place_host_buffer(&mut wish, slots);
    }
    wish
}
