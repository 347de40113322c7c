//! What a caller can ask of the front end.

use glisten_caps::Client;
use glisten_ir::Numbering;

use crate::{Profile, Version};

#[derive(Clone, Debug)]
pub struct Options {
    /// The API that SPIR-V is made for. `None` checks plain OpenGL or OpenGL ES GLSL.
    pub client: Option<Client>,

    /// Keeps what an editor asks about.
    pub indexes: bool,
    /// For a shader without `#version`.
    pub default_version: Version,
    /// Used whatever `#version` says.
    pub forced_version: Option<Version>,
    /// Names with their definitions; `None` undefines.
    pub macros: Vec<(String, Option<String>)>,
    /// Lines that are read as if they followed `#version`.
    pub preamble: String,
    /// `#include` needs `GL_GOOGLE_include_directive`, as it does in glslang.
    pub include_needs_extension: bool,
    /// The function that is the entry point; by default `main`.
    pub entry_function: Option<String>,
    /// Functions that nothing calls are linked too.
    pub keep_uncalled: bool,
    /// There is no entry point: functions with a body are exported, and the others imported.
    pub is_library: bool,
    /// Functions without a body are imported, although there is an entry point.
    pub has_imports: bool,
    /// An input that a stage reads and the stage before it lacks is an error.
    pub inputs_need_outputs: bool,
    /// Outputs that the next stage never reads are dropped, and so are the inputs that it leaves unread.
    pub drops_unread_varyings: bool,
    /// Errors that drivers commonly forgive become warnings.
    pub relaxed_errors: bool,
    /// Lets OpenGL's default uniforms, atomic counters and `gl_VertexID` into Vulkan shaders.
    pub relaxed_vulkan: Option<RelaxedVulkan>,
    /// The source is written for WebGL or OpenGL, although the client is Vulkan. It has their built-ins, and what
    /// it leaves uninitialized is zero.
    pub webgl: Option<WebGl>,
    pub numbering: Numbering,

    pub resource_limits: crate::Limits,
    /// Block members follow HLSL's rule: a vector is aligned as its components unless it straddles 16 bytes.
    pub hlsl_offsets: bool,
    /// Separate textures become combined image samplers, and samplers are dropped.
    pub combine_samplers: bool,
    /// `min`, `max` and `clamp` prefer the operand that is not NaN.
    pub nan_clamp: bool,
}

impl Default for Options {
    fn default() -> Self {
        Options {
            client: Some(Client::Vulkan { minor: 0 }),

            indexes: false,
            default_version: Version {
                number: 110,
                profile: Profile::Compatibility,
            },
            forced_version: None,
            macros: Vec::new(),
            preamble: String::new(),
            include_needs_extension: false,
            entry_function: None,
            keep_uncalled: false,
            is_library: false,
            has_imports: false,
            inputs_need_outputs: false,
            drops_unread_varyings: false,
            relaxed_errors: false,
            relaxed_vulkan: None,
            webgl: None,
            numbering: Numbering::default(),

            resource_limits: crate::Limits::default(),
            hlsl_offsets: false,
            combine_samplers: false,
            nan_clamp: false,
        }
    }
}

impl Options {
    pub fn entry_function(&self) -> &str {
        self.entry_function.as_deref().unwrap_or("main")
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WebGl {
    /// By the rules of the unit's `#version`.
    Versioned,
    /// For source whose version is unknown, and which is read as the newest. It has the macros of this version of
    /// ESSL, and may use as a name whatever ESSL 1.00 may.
    Lenient(u16),
}

/// Where the declarations go that only relaxed Vulkan accepts. `None` takes the default.
#[derive(Clone, Debug, Default)]
pub struct RelaxedVulkan {
    /// Name, set and binding of the block of default uniforms.
    pub uniform_block: Option<(String, u32, u32)>,
    /// Name and set of the blocks of atomic counters.
    pub counter_block: Option<(String, u32)>,
    /// Blocks whose storage is changed, by name.
    pub backings: Vec<(String, Backing)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Backing {
    Uniform,
    Buffer,
    PushConstant,
}
