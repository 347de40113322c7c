//! What a user asks of the slots.

use glisten_caps::{Atom, AtomSet, Stage};
use glisten_targets::languages::Language;

/// An API, as far as it numbers resources in a manner of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SlotApi {
    Vulkan,
    OpenGl,
    /// Shader model 5.0, which has no register spaces.
    Direct3d11,
    Direct3d12,
    Metal,
    WebGpu,
}

impl SlotApi {
    pub fn of(language: Language, profile: &AtomSet) -> SlotApi {
        match language {
            Language::Glsl if profile.contains(Atom::vulkan) => SlotApi::Vulkan,
            Language::Glsl => SlotApi::OpenGl,
            Language::Hlsl if profile.contains(Atom::sm_5_1) => SlotApi::Direct3d12,
            Language::Hlsl => SlotApi::Direct3d11,
            Language::Msl => SlotApi::Metal,
            Language::Wgsl => SlotApi::WebGpu,
        }
    }

    pub const ALL: [SlotApi; 6] = [
        SlotApi::Vulkan,
        SlotApi::OpenGl,
        SlotApi::Direct3d11,
        SlotApi::Direct3d12,
        SlotApi::Metal,
        SlotApi::WebGpu,
    ];

    /// Its key in reflection and in a file of slots.
    pub fn key(self) -> &'static str {
        ["spirv", "opengl", "hlsl_5_0", "hlsl", "msl", "wgsl"][self as usize]
    }

    pub(super) fn has_spaces(self) -> bool {
        matches!(
            self,
            SlotApi::Vulkan | SlotApi::Direct3d12 | SlotApi::WebGpu
        )
    }
}

/// The rule for the resources that are not placed one by one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Scheme {
    /// A slot follows from the set and the binding, so that stages agree even if they are translated apart.
    #[default]
    Bindings,
    /// Each range counts from zero, without gaps.
    Compact,
    /// What `SDL_CreateGPUShader` and `SDL_CreateGPUComputePipeline` expect.
    Sdl,
    /// Compact, and with nothing that core WebGPU lacks: push constants are a uniform buffer.
    WebGpu,
    /// In Metal, each set is an argument buffer.
    ArgumentBuffers,
}

impl Scheme {
    pub const NAMES: [(&str, Scheme); 5] = [
        ("bindings", Scheme::Bindings),
        ("compact", Scheme::Compact),
        ("sdl", Scheme::Sdl),
        ("webgpu", Scheme::WebGpu),
        ("argument-buffers", Scheme::ArgumentBuffers),
    ];

    /// One API's preset leaves the others as they are, so that one choice serves a build for all.
    pub(super) fn for_api(self, api: SlotApi) -> Scheme {
        use SlotApi::*;
        match (self, api) {
            (Scheme::Compact, _)
            | (Scheme::Sdl, Vulkan | Direct3d11 | Direct3d12 | Metal)
            | (Scheme::WebGpu, WebGpu)
            | (Scheme::ArgumentBuffers, Metal) => self,
            _ => Scheme::Bindings,
        }
    }
}

/// What takes a slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Resource {
    Bound {
        set: u32,
        binding: u32,
    },
    PushConstants,
    /// The buffer for the values that the application supplies.
    HostBuffer,
}

/// One resource's place in one API.
#[derive(Clone, Debug)]
pub struct Pin {
    pub api: SlotApi,
    pub resource: Resource,
    /// Picks one of the variables that have the same binding.
    pub name: Option<String>,
    /// `None` for every stage.
    pub stage: Option<Stage>,
    pub space: u32,
    pub index: u32,
    /// For the second half of a combined sampler.
    pub sampler: Option<u32>,
}

#[derive(Clone, Debug, Default)]
pub struct SlotMap {
    pub scheme: Scheme,
    /// The last that applies wins.
    pub pins: Vec<Pin>,
    /// HLSL's semantics for the vertex inputs at some locations.
    pub semantics: Vec<(u32, String)>,
}

impl SlotMap {
    /// Whether an API's slots are other than by default.
    pub fn changes(&self, api: SlotApi) -> bool {
        self.scheme.for_api(api) != Scheme::Bindings || self.pins.iter().any(|pin| pin.api == api)
    }

    pub(super) fn pin(
        &self,
        api: SlotApi,
        resource: Resource,
        name: &str,
        stage: Stage,
    ) -> Option<&Pin> {
        self.pins.iter().rfind(|pin| {
            pin.api == api
                && pin.resource == resource
                && pin.name.as_ref().is_none_or(|it| it == name)
                && pin.stage.is_none_or(|it| it == stage)
        })
    }

    pub fn semantic(&self, location: u32) -> Option<&str> {
        let (_, name) = self.semantics.iter().rfind(|it| it.0 == location)?;
        Some(name)
    }

    pub fn add_semantic(&mut self, location: u32, name: &str) -> Result<(), String> {
        let is_identifier = name.starts_with(|c: char| c.is_ascii_alphabetic())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        if !is_identifier {
            return Err(format!("`{name}` cannot be a semantic"));
        }
        self.semantics.push((location, name.into()));
        Ok(())
    }
}
