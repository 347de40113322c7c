//! Which GLSL a unit is written in, and the gates that say where a name is legal.

use std::fmt;

use glisten_caps::{Client, GlslExtension as Ext, Stage, Stages};

use crate::{Options, WebGl};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Profile {
    Core,
    Compatibility,
    Es,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Version {
    pub number: u16,
    pub profile: Profile,
}

impl Version {
    /// The version that `#version number profile` names.
    pub fn new(number: u16, profile: Option<&str>) -> Result<Version, String> {
        const DESKTOP: [u16; 13] = [
            110, 120, 130, 140, 150, 330, 400, 410, 420, 430, 440, 450, 460,
        ];
        let profile = match (number, profile) {
            (100, None) | (300 | 310 | 320, Some("es")) => Profile::Es,
            (300 | 310 | 320, _) => return Err(format!("version {number} needs the profile `es`")),
            _ if number != 100 && !DESKTOP.contains(&number) => {
                return Err(format!("there is no GLSL version {number}"));
            }
            (..140, None) | (150.., Some("compatibility")) => Profile::Compatibility,
            (_, None) | (150.., Some("core")) => Profile::Core,
            (_, Some(other)) => return Err(format!("version {number} has no profile `{other}`")),
        };
        Ok(Version { number, profile })
    }

    /// The likeliest meaning of a `#version` line that is wrong.
    pub(crate) fn nearest(number: u16) -> Version {
        let guesses = [Version::new(number, None), Version::new(number, Some("es"))];
        guesses.into_iter().flatten().next().unwrap_or(Version {
            number: 460,
            profile: Profile::Core,
        })
    }

    pub fn is_es(self) -> bool {
        self.profile == Profile::Es
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Extensions([u64; Ext::ALL.len().div_ceil(64)]);

impl Extensions {
    pub const fn of(list: &[Ext]) -> Extensions {
        let mut set = Extensions([0; _]);
        let mut index = 0;
        while index < list.len() {
            set.set(list[index], true);
            index += 1;
        }
        set
    }

    pub const fn set(&mut self, extension: Ext, on: bool) {
        let word = extension as usize / 64;
        let bit = extension as usize % 64;
        self.0[word] = self.0[word] & !(1 << bit) | (on as u64) << bit;
    }

    pub fn contains(&self, extension: Ext) -> bool {
        self.0[extension as usize / 64] >> (extension as usize % 64) & 1 != 0
    }

    #[inline]
    pub fn intersects(&self, other: &Extensions) -> bool {
        self.0
            .iter()
            .zip(other.0)
            .fold(0, |both, (a, b)| both | a & b)
            != 0
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        !self.intersects(self)
    }

    pub fn iter(self) -> impl Iterator<Item = Ext> {
        (0..).step_by(64).zip(self.0).flat_map(|(first, word)| {
            glisten_base::set_bits(word).map(move |bit| Ext::ALL[first + bit])
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Behavior {
    Require,
    Enable,
    Warn,
    Disable,
}

/// The extensions that `#extension` turns on along with the one it names.
pub fn implied_extensions(extension: Ext) -> &'static [Ext] {
    use Ext::*;
    match extension {
        EXT_shader_explicit_arithmetic_types => &[
            EXT_shader_explicit_arithmetic_types_int8,
            EXT_shader_explicit_arithmetic_types_int16,
            EXT_shader_explicit_arithmetic_types_int32,
            EXT_shader_explicit_arithmetic_types_int64,
            EXT_shader_explicit_arithmetic_types_float16,
            EXT_shader_explicit_arithmetic_types_float32,
            EXT_shader_explicit_arithmetic_types_float64,
        ],
        KHR_shader_subgroup_vote
        | KHR_shader_subgroup_arithmetic
        | KHR_shader_subgroup_ballot
        | KHR_shader_subgroup_shuffle
        | KHR_shader_subgroup_shuffle_relative
        | KHR_shader_subgroup_clustered
        | KHR_shader_subgroup_quad
        | KHR_shader_subgroup_rotate
        | NV_shader_subgroup_partitioned => &[KHR_shader_subgroup_basic],
        ANDROID_extension_pack_es31a => &[
            KHR_blend_equation_advanced,
            OES_sample_variables,
            OES_shader_image_atomic,
            OES_shader_multisample_interpolation,
            OES_texture_storage_multisample_2d_array,
            EXT_geometry_shader,
            EXT_gpu_shader5,
            EXT_primitive_bounding_box,
            EXT_shader_io_blocks,
            EXT_tessellation_shader,
            EXT_texture_buffer,
            EXT_texture_cube_map_array,
        ],
        EXT_geometry_shader | EXT_tessellation_shader => &[EXT_shader_io_blocks],
        OES_geometry_shader | OES_tessellation_shader => &[OES_shader_io_blocks],
        EXT_buffer_reference2 | EXT_buffer_reference_uvec2 => &[EXT_buffer_reference],
        NV_integer_cooperative_matrix => &[NV_cooperative_matrix],
        NV_cooperative_matrix2 | EXT_cooperative_matrix_maintenance1 => &[KHR_cooperative_matrix],
        EXT_shader_subgroup_extended_types_int8 => &[EXT_shader_explicit_arithmetic_types_int8],
        EXT_shader_subgroup_extended_types_int16 => &[EXT_shader_explicit_arithmetic_types_int16],
        EXT_shader_subgroup_extended_types_int64 => &[EXT_shader_explicit_arithmetic_types_int64],
        EXT_shader_subgroup_extended_types_float16 => {
            &[EXT_shader_explicit_arithmetic_types_float16]
        }
        OVR_multiview2 => &[OVR_multiview],
        GOOGLE_include_directive => &[GOOGLE_cpp_style_line_directive],
        _ => &[],
    }
}

/// Where a name or a construct is legal GLSL: in a range of versions or with any one of some
/// extensions, and in some stages. What a target needs to run it is another matter, stated by its op.
#[derive(Clone, Copy, Debug)]
pub struct Gate {
    /// The first version, and the first that no longer has it.
    desktop: [u16; 2],
    es: [u16; 2],
    extensions: Extensions,
    stages: Stages,
    apis: Apis,
    /// The compatibility profile has it whatever version removed it.
    is_kept: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Apis {
    All,
    Vulkan,
    NotVulkan,
    /// Wherever SPIR-V is made.
    Spirv,
}

/// In place of a version that has something.
pub const NEVER: u16 = u16::MAX;

impl Gate {
    pub const OPEN: Gate = Gate::since(0, 0);

    pub const fn since(desktop: u16, es: u16) -> Gate {
        Gate {
            desktop: [desktop, NEVER],
            es: [es, NEVER],
            extensions: Extensions::of(&[]),
            stages: Stages::ALL,
            apis: Apis::All,
            is_kept: true,
        }
    }

    pub const fn extension(any_of: &[Ext]) -> Gate {
        Gate::since(NEVER, NEVER).or(any_of)
    }

    pub const fn or(self, any_of: &[Ext]) -> Gate {
        Gate {
            extensions: Extensions::of(any_of),
            ..self
        }
    }

    /// Removed in these versions. The compatibility profile keeps it.
    pub const fn until(self, desktop: u16, es: u16) -> Gate {
        Gate {
            desktop: [self.desktop[0], desktop],
            es: [self.es[0], es],
            ..self
        }
    }

    /// The compatibility profile loses it too.
    pub const fn strictly(self) -> Gate {
        Gate {
            is_kept: false,
            ..self
        }
    }

    pub const fn has_stage(&self, stage: Stage) -> bool {
        self.stages.contains(stage)
    }

    pub fn is_staged(&self) -> bool {
        self.stages != Stages::ALL
    }

    pub const fn in_stages(self, stages: Stages) -> Gate {
        Gate { stages, ..self }
    }

    pub const fn for_apis(self, apis: Apis) -> Gate {
        Gate { apis, ..self }
    }
}

fn is_of_vendor(extension: &str) -> bool {
    extension.starts_with("GL_AMD") || extension.starts_with("GL_NV")
}

/// The language at one point of a unit.
#[derive(Clone, Copy, Debug)]
pub struct Dialect {
    pub version: Version,
    pub extensions: Extensions,
    /// Those of `extensions` whose use draws a warning.
    pub warned: Extensions,
    pub stage: Stage,
    pub client: Option<Client>,
    pub webgl: Option<WebGl>,
}

impl Dialect {
    /// Before any directive.
    pub fn new(stage: Stage, options: &Options) -> Dialect {
        let version = options.forced_version.unwrap_or(options.default_version);
        let none = Extensions::default();
        Dialect {
            version,
            extensions: none,
            warned: none,
            stage,
            client: options.client,
            webgl: options.webgl,
        }
    }

    /// Before any `#extension`. The specification of rectangle textures has them on from the start.
    pub fn start_unit(&mut self, version: Version) {
        self.version = version;
        self.extensions = Extensions::default();
        self.warned = Extensions::default();
        self.extensions
            .set(Ext::ARB_texture_rectangle, !version.is_es());
    }

    /// Carries out `#extension`.
    pub fn set_extension(&mut self, extension: Ext, behavior: Behavior) {
        for &extension in [extension].iter().chain(implied_extensions(extension)) {
            self.extensions
                .set(extension, behavior != Behavior::Disable);
            self.warned.set(extension, behavior == Behavior::Warn);
        }
    }

    /// Whether the extension is on, and not just tolerated by `warn`.
    pub fn is_enabled(&self, extension: Ext) -> bool {
        self.extensions.contains(extension) && !self.warned.contains(extension)
    }

    /// The extension to warn of, if a gate is open only through extensions that are set to `warn`.
    #[inline]
    pub fn warning(&self, gate: &Gate) -> Option<Ext> {
        if !self.warned.intersects(&gate.extensions) || self.has_language(&gate.or(&[])) {
            return None;
        }
        let is_quiet = gate
            .extensions
            .iter()
            .any(|extension| self.is_enabled(extension));
        gate.extensions
            .iter()
            .find(|&extension| !is_quiet && self.warned.contains(extension))
    }

    pub fn is_lenient(&self) -> bool {
        matches!(self.webgl, Some(WebGl::Lenient(_)))
    }

    /// The same in a version of ESSL.
    pub fn as_essl(&self, number: u16) -> Dialect {
        let profile = Profile::Es;
        Dialect {
            version: Version { number, profile },
            ..*self
        }
    }

    pub fn is_vulkan(&self) -> bool {
        matches!(self.client, Some(Client::Vulkan { .. }))
    }

    #[inline]
    pub fn allows(&self, gate: &Gate) -> bool {
        self.has_language(gate) && gate.stages.contains(self.stage) && self.has_api(gate)
    }

    #[inline]
    fn has_language(&self, gate: &Gate) -> bool {
        let Version { number, profile } = self.version;
        let [from, until] = if profile == Profile::Es {
            gate.es
        } else {
            gate.desktop
        };
        (from <= number && (number < until || (profile == Profile::Compatibility && gate.is_kept)))
            || self.extensions.intersects(&gate.extensions)
    }

    fn has_api(&self, gate: &Gate) -> bool {
        match gate.apis {
            Apis::All => true,
            Apis::Vulkan => self.is_vulkan(),
            Apis::NotVulkan => !self.is_vulkan() || self.webgl.is_some(),
            Apis::Spirv => self.client.is_some(),
        }
    }

    /// An extension that would open a gate, if the language is all that keeps it shut.
    pub fn remedy(&self, gate: &Gate) -> Option<Ext> {
        if !gate.stages.contains(self.stage) || !self.has_api(gate) {
            return None;
        }
        let foreign = if self.version.is_es() {
            "GL_ARB"
        } else {
            "GL_OES"
        };
        let own = gate
            .extensions
            .iter()
            .filter(|extension| !extension.name().starts_with(foreign));
        own.min_by_key(|extension| is_of_vendor(extension.name()))
    }

    /// Says why a gate is shut, in words that follow the name of what it guards.
    pub fn obstacle(&self, gate: &Gate) -> impl fmt::Display {
        fmt::from_fn(move |f| {
            if !gate.stages.contains(self.stage) {
                return write!(f, "is not available in the {} stage", self.stage.name());
            }
            if !self.has_api(gate) {
                return f.write_str(match gate.apis {
                    Apis::Vulkan => "is available only for Vulkan",
                    Apis::NotVulkan => "is not available for Vulkan",
                    _ => "is available only when compiling to SPIR-V",
                });
            }
            let ([from, until], suffix) = if self.version.is_es() {
                (gate.es, " es")
            } else {
                (gate.desktop, "")
            };
            if until <= self.version.number {
                return write!(f, "was removed in version {until}{suffix}");
            }
            let version = (from != NEVER).then(|| format!("`#version {from}{suffix}`"));
            let mut extensions: Vec<_> = gate.extensions.iter().map(Ext::name).collect();
            extensions.sort_by_key(|name| is_of_vendor(name));
            let extensions = extensions
                .into_iter()
                .map(|name| format!("`#extension {name} : enable`"));
            match version.into_iter().chain(extensions).collect::<Vec<_>>() {
                ways if ways.is_empty() => f.write_str(if self.version.is_es() {
                    "is not in ESSL"
                } else {
                    "is only in ESSL"
                }),
                ways => write!(f, "needs {}", ways.join(" or ")),
            }
        })
    }
}
