//! What the reader of HLSL can be told.

use glisten_caps::Stage;

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Without one, the entry point's `[shader]` or `[numthreads]` attribute tells the stage.
    pub stage: Option<Stage>,
    /// Every function with `[shader]` is an entry point, and those with `export` are exported.
    pub is_library: bool,
    pub model: ShaderModel,
    pub edition: Edition,
    /// The function at which the shader starts; by default `main`.
    pub entry: Option<String>,
    /// Where there is no `main`, it is the only function whose attributes tell the stage.
    pub finds_entry: bool,
    /// What that is called in the module; by default its own name.
    pub entry_name: Option<String>,
    /// `half` and the minimum-precision types have 16 bits, and `int16_t` and its kin exist.
    pub has_16_bit_types: bool,
    /// Matrices in memory are row-major unless they say otherwise.
    pub is_row_major: bool,
    /// Matrices in a `ByteAddressBuffer` are row-major.
    pub raw_matrices_are_row_major: bool,
    /// An implicit truncation draws no warning.
    pub allows_truncation: bool,
    /// The operands of `##` are expanded first, as FXC does.
    pub expands_before_pasting: bool,
    pub packing: Packing,
    pub bindings: Bindings,
    /// Locations follow the alphabetical order of semantics, and not that of declarations.
    pub sorts_semantics: bool,
    /// Resources that nothing uses are declared too.
    pub keeps_resources: bool,
    /// Inputs and outputs that nothing uses are declared too.
    pub keeps_varyings: bool,
    /// Semantics and the buffers of counters are recorded in decorations.
    pub reflects: bool,
    /// Locals keep their variables, and scopes are recorded.
    pub debug: bool,
    /// Adds [marks](glisten_ir::marks) for statements and variables.
    pub marks: bool,
    /// `SV_InstanceID` counts from 0 whatever the draw's first instance is.
    pub subtracts_base_instance: bool,
    /// `SV_VertexID` counts from 0 whatever the draw's first vertex is.
    pub subtracts_base_vertex: bool,
    /// A pixel shader's `SV_Position.w` is w, as in Direct3D, and not its reciprocal.
    pub inverts_w: bool,
    /// No float operation may be fused with another.
    pub is_precise: bool,
    /// `discard` demotes the invocation to a helper under any target.
    pub discard_demotes: bool,
    /// The built-in `HelperInvocation` changes when an invocation is demoted, so `IsHelperLane` can read it.
    pub built_in_tells_helpers: bool,
    pub reconverges_maximally: bool,
    pub denormals: Option<Denormals>,
    pub mesh_shading: Vendor,
    pub ray_tracing: Vendor,
    pub ray_reordering: Vendor,
    /// `&&`, `||` and `?:` compute all their operands.
    pub never_short_circuits: bool,
    /// The source is Slang.
    pub slang: Option<SlangOptions>,
}

#[derive(Clone, Debug, Default)]
pub struct SlangOptions {
    /// The year of the language where a file states none; 0 for the legacy one.
    pub version: u32,
    /// Without any, each function with `[shader]` is an entry point.
    pub entries: Vec<EntryRequest>,
    /// A lone entry point is called `main` in the module.
    pub renames_entry: bool,
    /// More files, each of which is a module. They may define link-time constants and types.
    pub modules: Vec<String>,
    /// Each is `Type:Interface` or `Type:Interface=id`: a type that a value made at run time may have.
    pub conformances: Vec<String>,
    pub has_unscoped_enums: bool,
    /// slangc's experiments are refused, and not passed over.
    pub is_experimental: bool,
    /// A variable without an initializer starts with its type's default.
    pub initializes_all: bool,
    /// What `-profile` and `-capability` promise. Without it, the entry point's needs are left to the target's check.
    pub target: Option<SlangTarget>,
    pub ignores_capabilities: bool,
    /// The set of the descriptors that a `DescriptorHandle` indexes; by default the first that is free.
    pub bindless_set: Option<u32>,
}

#[derive(Clone, Debug)]
pub struct EntryRequest {
    pub name: String,
    pub stage: Option<Stage>,
}

#[derive(Clone, Debug, Default)]
pub struct SlangTarget {
    /// By Slang's names. The first is that of the target.
    pub capabilities: Vec<String>,
    /// To need more is an error, and not a warning.
    pub is_restrictive: bool,
}

/// The version that `#language` or `-std` names.
pub fn slang_version(name: &str) -> Option<u32> {
    match name {
        "legacy" | "default" | "2018" => Some(0),
        "2025" => Some(2025),
        "2026" | "latest" => Some(2026),
        _ => None,
    }
}

/// The stage that `[shader]` or slangc's `-stage` names.
pub fn stage_named(name: &str) -> Option<Stage> {
    let usual = match name {
        "fragment" => "pixel",
        "task" => "amplification",
        "raygen" => "raygeneration",
        "tesscontrol" => "hull",
        "tesseval" => "domain",
        other => other,
    };
    STAGES
        .iter()
        .find(|entry| entry.2 == usual)
        .map(|entry| entry.0)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ShaderModel {
    pub major: u8,
    pub minor: u8,
}

impl Default for ShaderModel {
    fn default() -> Self {
        ShaderModel { major: 6, minor: 8 }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Edition {
    Hlsl2016 = 2016,
    Hlsl2017 = 2017,
    Hlsl2018 = 2018,
    #[default]
    Hlsl2021 = 2021,
    /// The next edition, in which a literal without a suffix has 32 bits.
    Hlsl202x = 2029,
}

/// Whose rules place the members of buffers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Packing {
    /// Vulkan's `std140` and `std430` with relaxed vectors.
    #[default]
    Relaxed,
    OpenGl,
    Direct3d,
    Scalar,
    /// As a C compiler would.
    C,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Denormals {
    Preserve,
    Flush,
}

/// Which of two extensions for one feature is used.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Vendor {
    #[default]
    Khronos,
    Nvidia,
}

/// A descriptor's set and binding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Slot {
    pub set: u32,
    pub binding: u32,
}

/// A register of Direct3D, such as `t3` in `space1`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Register {
    /// `b`, `s`, `t` or `u`.
    pub class: char,
    pub number: u32,
    pub space: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct Moved {
    pub stage: Option<Stage>,
    pub register: (char, u32),
    pub slot: Slot,
}

impl Moved {
    /// From words such as `t3`, `1` and `5`, as glslc takes them.
    pub fn parse(stage: Option<Stage>, [register, set, binding]: [&str; 3]) -> Option<Moved> {
        let mut letters = register.chars();
        let register = (
            letters.next()?.to_ascii_lowercase(),
            letters.as_str().parse().ok()?,
        );
        Some(Moved {
            stage,
            register,
            slot: Slot {
                set: set.parse().ok()?,
                binding: binding.parse().ok()?,
            },
        })
    }
}

/// What is added to the numbers of one class of register.
#[derive(Clone, Copy, Debug)]
pub struct Shift {
    pub class: char,
    /// `None` for every space.
    pub space: Option<u32>,
    pub amount: u32,
}

#[derive(Clone, Debug, Default)]
pub struct Bindings {
    pub shifts: Vec<Shift>,
    /// Resources without a register are shifted too.
    pub shifts_all: bool,
    /// The space of a resource that names none.
    pub default_space: u32,
    /// If there are any, every resource must have a register that is among them.
    pub registers: Vec<(Register, Slot)>,
    /// Registers of any space that are bound otherwise, in one stage or in all.
    pub moved: Vec<Moved>,
    pub globals: Option<Slot>,
    pub resource_heap: Option<Slot>,
    pub sampler_heap: Option<Slot>,
    pub counter_heap: Option<Slot>,
    /// Each element of an array of resources has a binding of its own.
    pub flattens_arrays: bool,
}

/// The prefix of each target profile, such as `ps` in `ps_6_0`, and what `[shader]` calls its stage.
pub(crate) static STAGES: &[(Stage, &str, &str)] = &[
    (Stage::Vertex, "vs", "vertex"),
    (Stage::TessControl, "hs", "hull"),
    (Stage::TessEvaluation, "ds", "domain"),
    (Stage::Geometry, "gs", "geometry"),
    (Stage::Fragment, "ps", "pixel"),
    (Stage::Compute, "cs", "compute"),
    (Stage::Task, "as", "amplification"),
    (Stage::Mesh, "ms", "mesh"),
    (Stage::Raygen, "lib", "raygeneration"),
    (Stage::Intersection, "lib", "intersection"),
    (Stage::AnyHit, "lib", "anyhit"),
    (Stage::ClosestHit, "lib", "closesthit"),
    (Stage::Miss, "lib", "miss"),
    (Stage::Callable, "lib", "callable"),
];

/// What HLSL calls a stage.
pub(crate) fn stage_name(stage: Stage) -> &'static str {
    STAGES
        .iter()
        .find(|row| row.0 == stage)
        .map_or("", |row| row.2)
}

/// The stage that a name such as `sky.frag.hlsl` or `sky.ps.hlsl` tells.
pub fn stage_of_file(name: &str) -> Option<Stage> {
    let (_, ending) = name
        .strip_suffix(".hlsl")
        .or(name.strip_suffix(".slang"))
        .unwrap_or(name)
        .rsplit_once('.')?;
    Stage::from_suffix(ending).or_else(|| {
        STAGES
            .iter()
            .find(|row| row.1 == ending && ending != "lib")
            .map(|row| row.0)
    })
}

impl Options {
    /// Takes the stage and the shader model from a target profile such as `ps_6_0`. Says whether it is one.
    pub fn set_profile(&mut self, profile: &str) -> bool {
        let parts: Vec<&str> = profile.split('_').collect();
        let [prefix, major, minor] = parts[..] else {
            return false;
        };
        let minor = if minor == "x" { Ok(8) } else { minor.parse() };
        let (Ok(major @ 4..=6), Ok(minor @ 0..=9)) = (major.parse(), minor) else {
            return false;
        };
        let Some(row) = STAGES.iter().find(|row| row.1 == prefix) else {
            return false;
        };
        self.is_library = prefix == "lib";
        self.stage = (!self.is_library).then_some(row.0);
        // DXC raises the older models to its first.
        self.model = ShaderModel { major, minor }.max(ShaderModel { major: 6, minor: 0 });
        true
    }
}
