//! The conventions of SDL's GPU API, from the documentation of `SDL_CreateGPUShader` and
//! `SDL_CreateGPUComputePipeline`.
//!
//! Each stage has its own sets, in which the kinds of resource follow each other without gaps.

use super::wishes::is_separate_texture;
use super::*;

/// In the order of their slots within any one range. Metal has its uniform buffers before its storage buffers.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    SampledTexture,
    ReadOnlyTexture,
    WrittenTexture,
    UniformBuffer,
    ReadOnlyBuffer,
    WrittenBuffer,
}

/// How many of a kind a stage may have.
const LIMITS: [(Kind, u32, &str); 6] = [
    (Kind::SampledTexture, 16, "SDL allows a stage 16 samplers"),
    (
        Kind::ReadOnlyTexture,
        8,
        "SDL allows a stage 8 storage textures",
    ),
    (
        Kind::WrittenTexture,
        8,
        "SDL allows 8 storage textures that are written",
    ),
    (
        Kind::UniformBuffer,
        4,
        "SDL allows a stage 4 uniform buffers",
    ),
    (
        Kind::ReadOnlyBuffer,
        8,
        "SDL allows a stage 8 storage buffers",
    ),
    (
        Kind::WrittenBuffer,
        8,
        "SDL allows 8 storage buffers that are written",
    ),
];

pub(super) fn place(wish: &mut Wish, module: &Module, id: GlobalId, slots: &Slots) -> Legal {
    let kind = kind_of(wish, module, id, slots).or_else(|advice| {
        let what = format!("`{}` in SDL's slots", module.global_name(id));
        refuse_with(module.globals[id].span, what, advice)
    })?;
    wish.rank = kind as u8;
    wish.slot.space = space(kind, slots);
    Ok(())
}

/// The application pushes it as one more uniform buffer, or in Metal binds it after all others.
pub(super) fn place_host_buffer(wish: &mut Wish, slots: &Slots) {
    wish.rank = Kind::UniformBuffer as u8;
    wish.slot.space = space(Kind::UniformBuffer, slots);
    if slots.api == SlotApi::Metal {
        wish.rank = u8::MAX;
    }
}

fn space(kind: Kind, slots: &Slots) -> u32 {
    match (slots.stage, kind) {
        _ if !slots.api.has_spaces() => 0,
        (Stage::Compute, Kind::UniformBuffer) => 2,
        (Stage::Compute, Kind::WrittenTexture | Kind::WrittenBuffer) => 1,
        (Stage::Fragment, Kind::UniformBuffer) => 3,
        (Stage::Fragment, _) => 2,
        (_, Kind::UniformBuffer) => 1,
        _ => 0,
    }
}

/// Fails with advice.
fn kind_of(
    wish: &Wish,
    module: &Module,
    id: GlobalId,
    slots: &Slots,
) -> Result<Kind, &'static str> {
    let is_compute = slots.stage == Stage::Compute;
    if !is_compute && !matches!(slots.stage, Stage::Vertex | Stage::Fragment) {
        return Err("SDL has only vertex, fragment and compute shaders");
    }
    if matches!(
        module.types.kind(module.global_type(id)),
        TypeKind::Array { .. }
    ) {
        return Err("SDL binds no arrays: declare each resource alone");
    }
    let is_read_only = module.globals[id].decorations.has(Decoration::NonWritable);
    match wish.slot.class {
        SlotClass::UniformBuffer if wish.place.is_none() && slots.api == SlotApi::Vulkan => {
            Err("SDL has no push constants: use a uniform block")
        }
        SlotClass::UniformBuffer => Ok(Kind::UniformBuffer),
        SlotClass::ReadOnlyBuffer => Ok(Kind::ReadOnlyBuffer),
        SlotClass::Texture if is_separate_texture(module, id) => Ok(Kind::ReadOnlyTexture),
        SlotClass::Texture => Ok(Kind::SampledTexture),
        SlotClass::Sampler if wish.is_sampler_half => Ok(Kind::SampledTexture),
        SlotClass::Sampler => {
            Err("SDL binds a texture and its sampler together: use `sampler2D` and its kin")
        }
        SlotClass::Image if is_read_only || !is_compute => Err(
            "SDL binds a storage texture that is only read as a texture: use `texture2D` and `texelFetch`",
        ),
        SlotClass::Image => Ok(Kind::WrittenTexture),
        SlotClass::StorageBuffer if is_compute => Ok(Kind::WrittenBuffer),
        SlotClass::StorageBuffer => {
            Err("only compute shaders write buffers in SDL: declare it `readonly`")
        }
        SlotClass::AccelerationStructure => Err("SDL has no ray tracing"),
    }
}

pub(super) fn check_counts(module: &Module, wishes: &[Wish]) -> Legal {
    for (kind, most, advice) in LIMITS {
        let is_counted =
            |wish: &&Wish| !wish.is_pinned && !wish.is_sampler_half && wish.rank == kind as u8;
        if let Some(excess) = wishes.iter().filter(is_counted).nth(most as usize) {
            let (_, id) = excess.users[0];
            let what = format!("`{}` in SDL's slots", module.global_name(id));
            return refuse_with(module.globals[id].span, what, advice);
        }
    }
    Ok(())
}
