//! Slang's names for capabilities.
//!
//! Slang knows targets and versions that glisten does not write, and its `sm_6_0` holds for every target that can do
//! what that model can. So a `[require]` is judged in Slang's own terms, and only what is left for the profile to select
//! or to raise becomes a [`Requirement`].

use std::collections::BTreeSet;

use glisten_caps::{Atom, AtomSet, Conjunction, Requirement, Stage, Stages, Vocabulary};

/// The first five are [`Atom::TARGETS`].
const TARGETS: [&str; 10] = [
    "spirv", "glsl", "hlsl", "metal", "wgsl", "cuda", "cpp", "c", "llvm", "slangvm",
];

/// The prefix of each target's versions. The digits that follow are the version's number.
const VERSIONS: [(&str, usize); 8] = [
    ("_spirv_", 0),
    ("spirv_", 0),
    ("_GLSL_", 1),
    ("_sm_", 2),
    ("metallib_", 3),
    ("_cuda_sm_", 5),
    ("cuda_sm_", 5),
    ("glsl_spirv_", 1),
];

/// What each Shader Model takes of GLSL and of SPIR-V, up to the next entry.
const MODELS: [(u32, u32, u32); 6] = [
    (40, 150, 10),
    (50, 330, 10),
    (51, 450, 10),
    (60, 450, 13),
    (63, 460, 14),
    (65, 460, 15),
];

/// What each version of GLSL takes of HLSL and of SPIR-V, up to the next entry.
const GLSL_VERSIONS: [(u32, u32, u32); 5] = [
    (130, 40, 10),
    (330, 50, 10),
    (400, 51, 10),
    (410, 51, 13),
    (460, 66, 15),
];

/// The names that follow from no rule. glisten's own aliases are known too.
static ALIASES: &[(&str, &str)] = &[
    (
        "any_target",
        "spirv|glsl|hlsl|metal|wgsl|cuda|cpp|c|llvm|slangvm",
    ),
    ("any_textual_target", "glsl|hlsl|metal|wgsl|cuda|cpp|c"),
    ("textualTarget", "any_textual_target"),
    ("any_gfx_target", "spirv|glsl|hlsl|metal|wgsl"),
    ("any_cpp_target", "cpp|cuda"),
    ("any_stage", "any_target"),
    ("spirv_latest", "spirv_1_6"),
    ("metallib_latest", "metallib_4_0"),
    ("nvapi", "hlsl_nvapi"),
    (
        "raytracingstages",
        "raygen|intersection|anyhit|closesthit|miss|callable",
    ),
    ("raytracing_stages", "raytracingstages"),
    ("raytracing", "ray_tracing|cuda"),
    ("rayquery", "ray_query"),
    ("meshshading", "mesh_shading"),
    ("atomic64", "atomic_int64|cuda|cpp"),
    ("atomicfloat", "atomic_float32_add|hlsl_nvapi|cuda"),
    ("atomicfloat2", "atomic_float16_add|hlsl_nvapi"),
    (
        "bufferreference",
        "spvPhysicalStorageBufferAddresses|_GL_EXT_buffer_reference",
    ),
    ("bufferreference_int64", "bufferreference+int64"),
    (
        "shaderclock",
        "spvShaderClockKHR|_GL_EXT_shader_realtime_clock|hlsl_nvapi|cpp|cuda",
    ),
    (
        "fragmentshaderinterlock",
        "spvFragmentShaderPixelInterlockEXT|_GL_ARB_fragment_shader_interlock|hlsl_nvapi",
    ),
    (
        "fragmentshaderbarycentric",
        "spvFragmentBarycentricKHR|_GL_EXT_fragment_shader_barycentric|_sm_6_1",
    ),
    (
        "fragmentprocessing",
        "fragment+_sm_5_0|fragment+glsl|fragment+spirv|fragment+metal|fragment+wgsl|fragment+cpp|fragment+cuda",
    ),
    (
        "vk_mem_model",
        "spvVulkanMemoryModel|_GL_KHR_memory_scope_semantics",
    ),
    (
        "ser",
        "spvShaderInvocationReorderEXT|_GL_EXT_shader_invocation_reorder|hlsl_nvapi|_sm_6_9|cuda",
    ),
    ("nonuniformqualifier", "sm_5_1"),
    ("image_loadstore", "GL_EXT_shader_image_load_store+GLSL_420"),
    ("wave", "subgroup_basic"),
    ("subgroup_basic_ballot", "subgroup_ballot"),
    ("subgroup_shufflerelative", "subgroup_shuffle_relative"),
    (
        "subgroup_partitioned",
        "spvGroupNonUniformPartitionedNV|_GL_NV_shader_subgroup_partitioned|_sm_6_5",
    ),
    (
        "descriptor_handle",
        "spirv|glsl|_sm_6_6|metal|wgsl|cuda|cpp",
    ),
];

/// The names that stand for what a Shader Model has, by their starts. The first entry that fits decides.
static BY_MODEL: &[(&str, &str)] = &[
    ("texture_sm_4_0", "sm_4_0"),
    (
        "texturefootprint",
        "GL_NV_shader_texture_footprint|hlsl_nvapi",
    ),
    ("texture_", "sm_4_1_version"),
    ("image_", "sm_4_1_version"),
    ("structuredbuffer", "sm_4_0"),
    ("byteaddressbuffer", "sm_4_0"),
    ("appendstructuredbuffer", "sm_5_0"),
    ("consumestructuredbuffer", "sm_5_0"),
    ("shader5_sm_4_0", "sm_4_0"),
    ("shader5_sm_5_0", "sm_5_0"),
    ("memorybarrier", "sm_5_0"),
    ("shadermemorycontrol", "sm_5_0"),
    ("atomic_hlsl_nvapi", "hlsl_nvapi"),
    ("atomic_hlsl_sm_6_6", "_sm_6_6"),
    ("atomic_hlsl", "_sm_4_0"),
    ("atomic_glsl", "sm_5_0"),
    ("atomic_reduce", "sm_5_0"),
    (
        "cooperative_vector",
        "spvCooperativeVectorNV|_GL_NV_cooperative_vector|_sm_6_9|cpp|cuda",
    ),
    ("cooperative_matrix", "spvCooperativeMatrixKHR|cuda"),
    ("fragmentprocessing_", "fragmentprocessing"),
    ("implicit_derivatives_sampling", "sm_4_0"),
    ("getattributeatvertex", "fragment+fragmentshaderbarycentric"),
    ("helper_lane", "sm_5_0"),
    (
        "quad_control",
        "spvQuadControlKHR|_GL_EXT_shader_quad_control|_sm_6_7",
    ),
    ("pack_vector", "sm_6_0_version"),
    ("printf", "any_target"),
    ("abort", "any_target"),
    ("breakpoint", "any_target"),
    ("subpass", "fragment"),
    ("subgroup_", "subgroup_basic"),
    ("shaderinvocationgroup", "subgroup_vote"),
    ("mem_model", "vk_mem_model"),
    ("rayquery_", "rayquery"),
    ("GLSL_latest", "GLSL_460"),
    ("sm_latest", "sm_6_9"),
];

/// The features that a Shader Model brings on the targets whose versions say nothing of them.
const MODEL_FEATURES: [(u32, &str); 4] = [
    (60, "subgroup_basic"),
    (63, "raytracing"),
    (65, "rayquery"),
    (65, "meshshading"),
];

/// Features of one target that glisten has no atom for.
static FOREIGN_FEATURES: &[(&str, usize)] = &[
    ("hlsl_nvapi", 2),
    ("hlsl_2018", 2),
    ("dxil_lib", 2),
    ("optix_coopvec", 5),
    ("optix_multilevel_traversal", 5),
    ("SPV_", 0),
    ("spv", 0),
    ("_GL_", 1),
];

/// One way to meet a requirement.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Alternative {
    pub target: usize,
    version: u32,
    pub stages: Stages,
    features: BTreeSet<String>,
}

impl Alternative {
    fn of(target: usize) -> Alternative {
        Alternative {
            target,
            version: 0,
            stages: Stages::ALL,
            features: BTreeSet::new(),
        }
    }

    /// Whether this has all that the other asks for, whatever their stages.
    fn covers(&self, other: &Alternative) -> bool {
        // Every module has the oldest version of SPIR-V.
        let oldest = if self.target == 0 { 10 } else { 0 };
        self.target == other.target
            && self.version.max(oldest) >= other.version
            && self.features.is_superset(&other.features)
    }

    fn from_atoms(target: usize, atoms: &AtomSet, stages: Stages) -> Alternative {
        let mut own = Alternative {
            stages,
            ..Alternative::of(target)
        };
        for atom in atoms.iter().filter(|atom| {
            !Atom::TARGETS.contains(atom) && ![Atom::vulkan, Atom::opengl].contains(atom)
        }) {
            let name = atom.to_string();
            if atom.is_version() {
                own.version = own.version.max(digits(&name).unwrap_or(0));
            } else if atom != Atom::capability(glisten_grammar::Capability::Shader)
                && atom != Atom::capability(glisten_grammar::Capability::Matrix)
            {
                own.features.insert(name);
            }
        }
        own
    }

    fn version_name(&self) -> String {
        let major = self.version / 10;
        let minor = self.version % 10;
        match self.target {
            1 => format!("glsl_{}", self.version),
            2 => format!("sm_{major}_{minor}"),
            other => format!("{}_{major}_{minor}", TARGETS[other]),
        }
    }

    fn atoms(&self) -> Option<Vec<Atom>> {
        let mut atoms = vec![*Atom::TARGETS.get(self.target)?];
        atoms.extend(Atom::from_name(&self.version_name()));
        for feature in self
            .features
            .iter()
            .filter(|feature| !feature.starts_with("glsl_spirv"))
        {
            atoms.push(Atom::from_name(feature)?);
        }
        Some(atoms)
    }

    pub fn spell(&self) -> String {
        let version = (self.version > 0).then(|| self.version_name());
        [TARGETS[self.target].to_string()]
            .into_iter()
            .chain(version)
            .chain(self.features.iter().cloned())
            .collect::<Vec<_>>()
            .join(" + ")
    }
}

/// The number that the last digits of a name spell: 65 for `sm_6_5`.
fn digits(name: &str) -> Option<u32> {
    name.trim_start_matches(|letter: char| !letter.is_ascii_digit())
        .replace('_', "")
        .parse()
        .ok()
}

/// An OR of alternatives.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Needs(pub Vec<Alternative>);

impl Needs {
    pub fn in_stages(stages: Stages) -> Needs {
        Needs(
            (0..TARGETS.len())
                .map(|target| Alternative {
                    stages,
                    ..Alternative::of(target)
                })
                .collect(),
        )
    }

    pub fn nothing() -> Needs {
        Needs::in_stages(Stages::ALL)
    }

    pub fn or(mut self, other: Needs) -> Needs {
        for alternative in other.0 {
            match self
                .0
                .iter_mut()
                .find(|known| known.covers(&alternative) && alternative.covers(known))
            {
                Some(known) => known.stages = known.stages.or(alternative.stages),
                None => self.0.push(alternative),
            }
        }
        self
    }

    pub fn and(&self, other: &Needs) -> Needs {
        let mut both = Needs::default();
        for (left, right) in self
            .0
            .iter()
            .flat_map(|left| other.0.iter().map(move |right| (left, right)))
        {
            let stages = left.stages.and(right.stages);
            if left.target == right.target && stages != Stages::NONE {
                both = both.or(Needs(vec![Alternative {
                    target: left.target,
                    version: left.version.max(right.version),
                    stages,
                    features: &left.features | &right.features,
                }]));
            }
        }
        both
    }

    /// Adds the features of another requirement wherever that has any, and rules nothing out.
    pub fn with_features_of(mut self, name: &str) -> Needs {
        let other = Needs::named(name).expect("it is a capability");
        for own in &mut self.0 {
            if let Some(more) = other.0.iter().find(|more| more.target == own.target) {
                own.version = own.version.max(more.version);
                own.features.extend(more.features.iter().cloned());
            }
        }
        self
    }

    /// Adds what its stages cannot be without.
    pub fn with_features_of_stages(self) -> Needs {
        let stages = self.all_stages();
        let is_meshing = |stage| matches!(stage, Stage::Task | Stage::Mesh);
        let feature = if stages.iter().all(|stage| stage >= Stage::Raygen) {
            "raytracing"
        } else if stages.iter().all(is_meshing) {
            "meshshading"
        } else {
            return self;
        };
        let possible = Needs::named(feature).expect("it is a capability");
        let mut needs = self.with_features_of(feature);
        needs
            .0
            .retain(|own| possible.stages(own.target) != Stages::NONE);
        needs
    }

    /// Whether of any two alternatives for one target and stage, one has all that the other has.
    pub fn is_ordered_with(&self, other: &Needs) -> bool {
        self.0.iter().all(|own| {
            let mut rivals = other
                .0
                .iter()
                .filter(|rival| {
                    rival.target == own.target && rival.stages.and(own.stages) != Stages::NONE
                })
                .peekable();
            rivals.peek().is_none() || rivals.any(|rival| own.covers(rival) || rival.covers(own))
        })
    }

    /// The stages that it allows for a target.
    pub fn stages(&self, target: usize) -> Stages {
        self.0
            .iter()
            .filter(|own| own.target == target)
            .fold(Stages::NONE, |all, own| all.or(own.stages))
    }

    pub fn all_stages(&self) -> Stages {
        self.0
            .iter()
            .fold(Stages::NONE, |all, own| all.or(own.stages))
    }

    pub fn has_same_targets_and_stages(&self, other: &Needs) -> bool {
        (0..TARGETS.len()).all(|target| self.stages(target) == other.stages(target))
    }

    /// The first alternative under which the other does not hold, in some stage.
    pub fn shortfall(&self, other: &Needs) -> Option<&Alternative> {
        self.0.iter().find(|own| {
            own.stages.iter().any(|stage| {
                !other
                    .0
                    .iter()
                    .any(|wanted| wanted.stages.contains(stage) && own.covers(wanted))
            })
        })
    }

    /// All that is left where the targets and stages of the other are taken away.
    pub fn without(&self, other: &Needs) -> Needs {
        let bare = Needs(
            other
                .0
                .iter()
                .filter(|own| Alternative::of(own.target).covers(own))
                .cloned()
                .collect(),
        );
        let left = self.0.iter().map(|own| Alternative {
            stages: own.stages.without(bare.stages(own.target)),
            ..own.clone()
        });
        Needs(left.filter(|own| own.stages != Stages::NONE).collect())
    }

    /// The same for one stage, in glisten's atoms.
    pub fn requirement(&self, stage: Stage) -> Requirement {
        let possible = self
            .0
            .iter()
            .filter(|own| own.stages.contains(stage))
            .filter_map(Alternative::atoms);
        Requirement::any_of(possible.map(|atoms| Conjunction {
            atoms: AtomSet::closure(atoms),
            stages: Stages::ALL,
        }))
    }

    /// Names between `+` and `|`.
    pub fn of_formula(formula: &str) -> Option<Needs> {
        let mut any = Needs::default();
        for sum in formula.split('|') {
            any = any.or(sum.split('+').try_fold(Needs::nothing(), |all, name| {
                Some(all.and(&Needs::named(name)?))
            })?);
        }
        Some(any)
    }

    pub fn named(name: &str) -> Option<Needs> {
        if let Some(target) = TARGETS.iter().position(|&own| own == name) {
            return Some(Needs(vec![Alternative::of(target)]));
        }
        if let Some(stage) = crate::stage_named(name.strip_prefix('_').unwrap_or(name)) {
            return Some(Needs::in_stages(Stages::of(stage)));
        }
        if let Some(alias) = ALIASES.iter().find(|alias| alias.0 == name) {
            return Needs::of_formula(alias.1);
        }
        Needs::version(name)
            .or_else(|| Needs::list(name))
            .or_else(|| Needs::feature(name))
            .or_else(|| Needs::compound(name))
    }

    /// `raytracing_anyhit_closesthit` is a feature in some stages.
    fn compound(name: &str) -> Option<Needs> {
        if let Some((feature @ ("raytracing" | "ser"), rest)) = name.split_once('_') {
            let stages = rest
                .split('_')
                .filter_map(crate::stage_named)
                .fold(Stages::NONE, |all, stage| all.or(Stages::of(stage)));
            let stages = if stages == Stages::NONE {
                Stages::ALL
            } else {
                stages
            };
            return Some(Needs::named(feature)?.and(&Needs::in_stages(stages)));
        }
        Needs::of_formula(BY_MODEL.iter().find(|entry| name.starts_with(entry.0))?.1)
    }

    fn version(name: &str) -> Option<Needs> {
        let has_features = name.starts_with("sm_") && !name.ends_with("_version");
        let name = name.strip_suffix("_version").unwrap_or(name);
        let number = digits(name)?;
        let stem = name.trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == '_');
        let at = |target, version| Alternative {
            version,
            ..Alternative::of(target)
        };
        let (glsl, hlsl, spirv) = match stem {
            "glsl_spirv" => {
                return Some(Needs(vec![Alternative {
                    features: (10..=number)
                        .map(|older| format!("glsl_spirv_{older}"))
                        .collect(),
                    ..Alternative::of(1)
                }]));
            }
            "sm" => MODELS
                .iter()
                .rfind(|entry| entry.0 <= number)
                .map(|entry| (entry.1, number, entry.2))?,
            "GLSL" | "glsl" => GLSL_VERSIONS
                .iter()
                .rfind(|entry| entry.0 <= number)
                .map(|entry| (number, entry.1, entry.2))?,
            _ => {
                return VERSIONS
                    .iter()
                    .find(|entry| entry.0.strip_suffix('_') == Some(stem))
                    .map(|entry| Needs(vec![at(entry.1, number)]));
            }
        };
        let others = (3..TARGETS.len()).map(Alternative::of);
        let mut needs = Needs(vec![at(0, spirv), at(1, glsl)]);
        for (model, feature) in MODEL_FEATURES {
            if has_features && model <= number {
                needs = needs.with_features_of(feature);
            }
        }
        needs.0.push(at(2, hlsl));
        needs.0.extend(others);
        Some(needs)
    }

    /// `cpp_cuda_spirv` is any of those targets, and `compute_fragment` either stage.
    fn list(name: &str) -> Option<Needs> {
        let is_part = |part: &str| {
            TARGETS.contains(&part)
                || crate::stage_named(part).is_some()
                || matches!(part, "raytracingstages" | "nvapi")
        };
        (name.contains('_') && name != "hlsl_nvapi" && name.split('_').all(is_part))
            .then(|| Needs::of_formula(&name.replace('_', "|")))?
    }

    fn feature(name: &str) -> Option<Needs> {
        // An extension of GLSL stands for its counterpart in SPIR-V too.
        if name.starts_with("GL_") {
            let counterpart = match name {
                "GL_EXT_ray_tracing" => "spvRayTracingKHR",
                "GL_EXT_ray_query" => "spvRayQueryKHR",
                "GL_EXT_mesh_shader" => "spvMeshShadingEXT",
                "GL_EXT_shader_realtime_clock" => "spvShaderClockKHR",
                "GL_EXT_shader_atomic_int64" => "spvInt64Atomics",
                "GL_KHR_shader_subgroup_basic" => "spvGroupNonUniform",
                _ if name.starts_with("GL_KHR_shader_subgroup_") => {
                    let own = Needs::feature(&format!("_{name}"))?.or(Needs::named("spirv")?);
                    return Some(own.with_features_of("subgroup_basic"));
                }
                _ => "spirv",
            };
            return Some(Needs::feature(&format!("_{name}"))?.or(Needs::named(counterpart)?));
        }
        let own = name.strip_prefix('_').unwrap_or(name);
        if let Some(known) = Vocabulary::BUILT_IN.meaning(own) {
            let alternative = |each: &Conjunction| {
                Some(Alternative::from_atoms(
                    Atom::TARGETS
                        .iter()
                        .position(|&target| each.atoms.contains(target))?,
                    &each.atoms,
                    each.stages,
                ))
            };
            return known
                .alternatives()
                .iter()
                .map(alternative)
                .collect::<Option<_>>()
                .map(Needs);
        }
        let is_of_vendor = ["KHR", "EXT", "NV", "Abort"]
            .iter()
            .any(|vendor| name.ends_with(vendor));
        if name.starts_with("spv") && !is_of_vendor {
            return None;
        }
        let &(_, target) = FOREIGN_FEATURES
            .iter()
            .find(|entry| name.starts_with(entry.0))?;
        Some(Needs(vec![Alternative {
            features: [own.to_string()].into(),
            ..Alternative::of(target)
        }]))
    }
}

pub fn is_capability(name: &str) -> bool {
    Needs::named(name).is_some()
}

/// What a target and some of Slang's capabilities give a profile, as far as glisten has atoms for them.
pub fn platform_atoms(target: &str, capabilities: &[String]) -> Vec<Atom> {
    let index = TARGETS.iter().position(|&own| own == target);
    let alternatives = capabilities.iter().filter_map(|name| {
        Needs::named(name)?
            .0
            .into_iter()
            .find(|own| Some(own.target) == index)
    });
    alternatives
        .filter_map(|own| own.atoms())
        .flatten()
        .collect()
}
