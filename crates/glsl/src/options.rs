//! What a caller can ask of the front end.

use glisten_caps::{Client, Stage};

use crate::{Profile, Version};

#[derive(Clone, Debug)]
pub struct Options {
    /// The API that SPIR-V is made for. `None` checks plain OpenGL or OpenGL ES GLSL.
    pub client: Option<Client>,
    /// The minor version of SPIR-V; by default the newest that the client always accepts.
    pub spirv_version: Option<u8>,
    /// What needs a newer SPIR-V is no error here, since the capability check will name it.
    pub defers_versions: bool,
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
    /// An input that a stage reads and the stage before it lacks is an error.
    pub inputs_need_outputs: bool,
    /// Outputs that the next stage never reads are dropped, and so are the inputs that it leaves unread.
    pub drops_unread_varyings: bool,
    /// Errors that drivers commonly forgive become warnings.
    pub relaxed_errors: bool,
    /// Lets OpenGL's default uniforms, atomic counters and `gl_VertexID` into Vulkan shaders.
    pub relaxed_vulkan: Option<RelaxedVulkan>,
    pub numbering: Numbering,

    pub resource_limits: crate::Limits,
    /// Block members follow HLSL's rule: a vector is aligned as its components unless it straddles 16 bytes.
    pub hlsl_offsets: bool,
    /// Separate textures become combined image samplers, and samplers are dropped.
    pub combine_samplers: bool,
    /// `min`, `max` and `clamp` prefer the operand that is not NaN.
    pub nan_clamp: bool,
    /// `discard` ends the invocation even where the target could demote it.
    pub discard_terminates: bool,
}

impl Default for Options {
    fn default() -> Self {
        Options {
            client: Some(Client::Vulkan { minor: 0 }),
            spirv_version: None,
            defers_versions: false,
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
            inputs_need_outputs: false,
            drops_unread_varyings: false,
            relaxed_errors: false,
            relaxed_vulkan: None,
            numbering: Numbering::default(),

            resource_limits: crate::Limits::default(),
            hlsl_offsets: false,
            combine_samplers: false,
            nan_clamp: false,
            discard_terminates: false,
        }
    }
}

impl Options {
    pub fn spirv_version(&self) -> u8 {
        self.spirv_version
            .or(self.client.map(|client| client.spirv_version()))
            .unwrap_or(0)
    }

    /// Whether a construct of SPIR-V 1.`minor` is an error. With capabilities, it may never be reached.
    pub(crate) fn lacks_spirv(&self, minor: u8, dialect: &crate::dialect::Dialect) -> bool {
        let is_deferred = self.defers_versions
            || dialect.is_enabled(glisten_caps::GlslExtension::GLISTEN_capabilities);
        self.spirv_version() < minor && !is_deferred
    }

    pub fn entry_function(&self) -> &str {
        self.entry_function.as_deref().unwrap_or("main")
    }
}

/// How sets, bindings and locations are given out and moved.
#[derive(Clone, Debug, Default)]
pub struct Numbering {
    pub auto_bindings: bool,
    pub auto_locations: bool,
    /// In the order given.
    pub shifts: Vec<Shift>,
    /// The set of resources that name none, for one stage or for all. The last that applies wins.
    pub default_sets: Vec<(Option<Stage>, u32)>,
    /// Each class of resource counts its bindings from zero, as in OpenGL.
    pub bindings_per_class: bool,
    /// Sets and bindings may be as large as SPIR-V allows.
    pub unlimited: bool,
    /// The first automatic location of an OpenGL uniform.
    pub uniform_base: u32,
    /// Locations for OpenGL uniforms, by name.
    pub uniform_locations: Vec<(String, u32)>,
}

impl Numbering {
    /// What is added to a binding. A shift for the set wins over one for every set.
    pub fn shift(&self, class: ResourceClass, stage: Stage, set: u32) -> Option<u32> {
        let applies =
            |shift: &&Shift| shift.class == class && shift.stage.is_none_or(|only| only == stage);
        let last = |set| {
            self.shifts
                .iter()
                .filter(applies)
                .rfind(|shift| shift.set == set)
        };
        last(Some(set)).or(last(None)).map(|shift| shift.amount)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Shift {
    pub class: ResourceClass,
    pub stage: Option<Stage>,
    pub set: Option<u32>,
    pub amount: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ResourceClass {
    Sampler,
    Texture,
    Image,
    UniformBuffer,
    StorageBuffer,
    /// HLSL's unordered access views; GLSL has none.
    Uav,
    CombinedSampler,
    AccelerationStructure,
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
