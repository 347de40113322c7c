//! Every option of a compile.

use std::borrow::Cow;

use glisten_caps::{Atom, Client, Platform};
use glisten_glsl::{self as glsl, ResourceClass};
use glisten_spirv::DebugInfo;

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub glsl: glsl::Options,
    /// The macros and the client in `glsl` hold for HLSL too.
    pub hlsl: glisten_hlsl::Options,
    /// Source is HLSL whatever its file is called.
    pub reads_hlsl: bool,
    /// The minor version of SPIR-V; by default the newest that the client always accepts.
    pub spirv_version: Option<u8>,
    /// `discard` ends the invocation even where the target could demote it.
    pub discard_terminates: bool,
    /// What the entry point is called in the module; by default `main`.
    pub entry_name: Option<String>,
    /// Keeps source text, lines and every local variable.
    pub debug: bool,
    /// Adds [marks](glisten_ir::marks), for a module that is to be run under an observer and never written.
    pub marks: bool,
    /// Describes functions, types and variables in `NonSemantic.Shader.DebugInfo.100`.
    pub debug_info: Option<DebugInfo>,
    /// Leaves out names and the source's language.
    pub strip: bool,
    /// Leaves out non-semantic instructions, and the decorations that only HLSL's reflection reads.
    pub strips_non_semantic: bool,
    pub optimize: bool,
    /// Optimizing leaves out the resources that no code uses.
    pub drops_unused_resources: bool,
    /// It leaves out the inputs and push constants that no code uses.
    pub drops_unused_inputs: bool,
    /// Without debug information, the names of the variables that optimizing takes away go with them.
    pub drops_value_names: bool,
    /// Negates the `y` of `gl_Position`.
    pub invert_y: bool,
    /// The profile to select for and to check against. It also picks the target and its version.
    pub platform: Option<Platform>,
    /// The profile is never raised.
    pub strict: bool,
    /// The target where there is no profile; by default SPIR-V.
    pub language: Option<Atom>,
    /// Which of a module's entry points is written as source.
    pub chosen_entry: Option<String>,
    /// In source, converts the depth of `gl_Position` to this range.
    pub clip_depth: Option<crate::DepthRange>,
    pub specialization: crate::Specialization,
    /// Where resources are bound in the target.
    pub slots: crate::SlotMap,
    /// For HLSL: how many vertices a draw gives each patch.
    pub patch_size: Option<u32>,
    /// Decorates each descriptor access whose index can diverge.
    pub auto_non_uniform: bool,
    /// Modules of SPIR-V whose exports the shader imports.
    pub libraries: Vec<std::sync::Arc<[u32]>>,
    /// Shadertoy's Common tab, which comes before each of its shaders.
    pub common_tab: Option<crate::Input>,
    /// The set of a sketch's loose uniforms and of Shadertoy's channels. By default it is 0 for WebGL's and
    /// Shadertoy's shaders, and otherwise [`crate::LOOSE_SET`].
    pub loose_set: Option<u32>,
    /// Lines that are read as if they ended each unit of GLSL.
    pub epilogue: Option<&'static str>,
    pub lints: crate::Lints,
    pub runner: glisten_ir::passes::Runner,
}

impl Options {
    pub fn add_library(&mut self, words: Vec<u32>) {
        self.libraries.push(words.into());
        self.glsl.has_imports = true;
    }

    /// The module after `-O`, if that is asked for.
    pub fn optimized(&self, mut module: glisten_ir::Module) -> glisten_ir::Module {
        if self.optimize {
            glisten_ir::passes::optimize(&mut module, &self.runner);
        }
        module
    }

    /// As glslc's `-O` does without `-g`: leaves out names, and resources that nothing uses.
    pub fn strip_if_optimizing(&mut self, preserves_bindings: bool) {
        let is_lean = self.optimize && !self.debug && self.debug_info.is_none();
        self.strip |= is_lean;
        self.drops_unused_resources = is_lean && !preserves_bindings;
    }

    pub fn spirv_version(&self) -> u8 {
        let of_client = self.glsl.client.map(Client::spirv_version);
        self.spirv_version.or(of_client).unwrap_or(0)
    }

    /// The version of SPIR-V against which reflection states what some modules need. Source output has none, and
    /// may use anything.
    pub fn version_to_reflect<'a>(
        &self,
        modules: impl IntoIterator<Item = &'a glisten_ir::Module>,
    ) -> u8 {
        if self.source_language().is_some() {
            return 6;
        }
        let own = modules
            .into_iter()
            .filter_map(|module| crate::target::spirv_version(module.header.profile?));
        own.max().unwrap_or(self.spirv_version())
    }

    pub fn target(&self) -> Atom {
        self.platform
            .as_ref()
            .map(Platform::target)
            .or(self.language)
            .unwrap_or(Atom::spirv)
    }

    /// The target, unless that is SPIR-V.
    pub fn source_language(&self) -> Option<crate::Language> {
        let target = self.target();
        crate::Language::ALL
            .into_iter()
            .find(|language| language.atom() == target)
    }

    /// Whether the compile is glslc's: to SPIR-V, with no profile.
    pub(crate) fn is_plain(&self) -> bool {
        self.platform.is_none() && self.target() == Atom::spirv
    }

    pub(crate) fn client(&self) -> Client {
        self.glsl.client.unwrap_or(Client::OpenGl)
    }

    pub(crate) fn platform_or_default(&self) -> Platform {
        let default = self
            .language
            .filter(|&language| language != Atom::spirv)
            .unwrap_or(Atom::spirv_version(self.spirv_version()));
        self.platform
            .clone()
            .unwrap_or_else(|| Platform::of(default))
    }

    /// The options under which GLSL is read for the profile, which may name its own client.
    pub(crate) fn for_reading(&self) -> Cow<'_, Options> {
        match &self.platform {
            Some(platform) if platform.target() == Atom::spirv && platform.client().is_some() => {
                let mut reading = self.clone();
                reading.glsl.client = platform.client();
                Cow::Owned(reading)
            }
            _ => Cow::Borrowed(self),
        }
    }

    pub(crate) fn entry_name(&self) -> &str {
        self.entry_name.as_deref().unwrap_or("main")
    }

    pub(crate) fn is_debugging(&self) -> bool {
        self.debug || self.debug_info.is_some() || self.marks
    }

    /// The options that change the result, spelled as glslang's flags so that a debugger can compile again.
    pub(crate) fn processes(&self) -> Vec<String> {
        let glsl = &self.glsl;
        let numbering = &self.glsl.numbering;
        let mut list = vec![format!("entry-point {}", self.entry_name())];
        list.extend(
            glsl.macros
                .iter()
                .map(|(name, value)| match value.as_deref() {
                    None => format!("undef-macro {name}"),
                    Some("") => format!("define-macro {name}"),
                    Some(value) => format!("define-macro {name}={value}"),
                }),
        );
        list.extend(
            glsl.preamble
                .lines()
                .map(|line| format!("preamble-text {line}")),
        );
        for shift in &numbering.shifts {
            let class = match shift.class {
                ResourceClass::Sampler => "sampler",
                ResourceClass::Texture => "texture",
                ResourceClass::Image => "image",
                ResourceClass::UniformBuffer => "ubo",
                ResourceClass::StorageBuffer => "ssbo",
                ResourceClass::Uav => "uav",
                ResourceClass::CombinedSampler => "combined-sampler",
                ResourceClass::AccelerationStructure => "as",
            };
            let stage = shift
                .stage
                .map(|stage| format!(" {}", stage.suffix()))
                .unwrap_or_default();
            let set = shift.set.map(|set| format!(" {set}")).unwrap_or_default();
            list.push(format!(
                "shift-{class}-binding{stage} {}{set}",
                shift.amount
            ));
        }
        list.extend(
            numbering
                .default_sets
                .iter()
                .map(|(_, set)| format!("resource-set-binding {set}")),
        );
        let is_opengl = glsl.client == Some(Client::OpenGl);
        list.push(
            if is_opengl {
                "client opengl100"
            } else {
                "client vulkan100"
            }
            .into(),
        );
        list.extend(
            (self.spirv_version() > 0)
                .then(|| format!("target-env spirv1.{}", self.spirv_version())),
        );
        list.push(match glsl.client {
            Some(Client::Vulkan { minor }) => format!("target-env vulkan1.{minor}"),
            _ => "target-env opengl".into(),
        });
        list.extend(
            glsl.entry_function
                .iter()
                .map(|name| format!("source-entrypoint {name}")),
        );
        let switches = [
            (numbering.auto_bindings, "auto-map-bindings"),
            (numbering.auto_locations, "auto-map-locations"),
            (self.invert_y, "invert-y"),
            (glsl.relaxed_errors, "relaxed-errors"),
            (glsl.keep_uncalled, "keep-uncalled"),
            (glsl.hlsl_offsets, "hlsl-offsets"),
            (glsl.nan_clamp, "nan-clamp"),
            (glsl.combine_samplers, "auto-sampled-textures"),
        ];
        list.extend(
            switches
                .iter()
                .filter(|switch| switch.0)
                .map(|switch| switch.1.to_string()),
        );
        list
    }
}
