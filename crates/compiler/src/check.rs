//! Checks one shader against several profiles, and finds the least that it needs.

use glisten_base::HashSet;
use glisten_caps::vulkan::Enabling;
use glisten_caps::{Atom, AtomSet, Client, Conjunction, Platform, Stage, Vocabulary};
use glisten_glsl::{Includer, LintPragma, Program};
use glisten_ir::{DemandKind, Module};

use crate::fit::{Goal, Inference, Raising, Scope, excesses};
use crate::spirv::version_of;
use crate::{Compilation, Input, Options};

/// A shader that has been read once, for any profile.
pub struct Shader {
    /// As its front end made it, before selection.
    pub module: Module,
    pub origin: Origin,
}

pub enum Origin {
    Source(Vec<LintPragma>),
    /// With its minor version.
    Spirv(u8),
}

impl Shader {
    pub fn vocabulary(&self) -> &Vocabulary {
        self.module.vocabulary()
    }
}

/// How a shader would be written in a source language.
#[derive(Clone, Copy, PartialEq)]
enum Expressed {
    Alone,
    InPipeline,
}

/// The least that an entry point needs.
pub struct Least {
    pub name: String,
    pub stage: Stage,
    /// For each of [`Atom::TARGETS`], a value for `--profile`, unless the target cannot have the shader.
    pub profiles: [Option<String>; 5],
    /// `None` if there is no SPIR-V for Vulkan.
    pub vulkan: Option<Enabling>,
}

impl Compilation {
    /// Reads source, and holds its functions to their promises.
    pub fn read_source(
        &mut self,
        units: &[Input],
        stage: Stage,
        options: &Options,
        includer: &dyn Includer,
    ) -> Option<Shader> {
        if units[0].is_hlsl(options) {
            let module = self.lower_hlsl(units, stage, options, includer)?;
            return Some(Shader {
                module,
                origin: Origin::Source(Vec::new()),
            });
        }
        let program = self.linked(units, stage, options, includer)?;
        let shader = self.shader_of(&program, options)?;
        self.unless_failed(shader)
    }

    pub(crate) fn shader_of(&mut self, program: &Program, options: &Options) -> Option<Shader> {
        self.check_promises_of(program);
        Some(Shader {
            module: self.lower_for_any_target(program, options)?,
            origin: Origin::Source(program.lint_pragmas().to_vec()),
        })
    }

    pub fn read_spirv(&mut self, bytes: &[u8]) -> Option<Shader> {
        let words = self.report(glisten_spirv::words(bytes))?;
        let module = glisten_spirv::read_words(&words, Some(&mut self.sources));
        Some(Shader {
            module: self.report(module)?,
            origin: Origin::Spirv(version_of(&words)),
        })
    }

    /// Lints what a profile selects, and reports what the profile lacks. Gives the module if it fits.
    ///
    /// Without a profile, any version of SPIR-V will do, unless `options` name one.
    pub fn check(
        &mut self,
        shader: &Shader,
        platform: Option<&Platform>,
        options: &Options,
    ) -> Option<Module> {
        self.reporting_once(|this| this.fit(shader, platform, options, Expressed::Alone))
    }

    /// The same for the stages of a pipeline, which are then held to one another.
    pub fn check_stages(
        &mut self,
        shaders: &[Shader],
        platform: Option<&Platform>,
        options: &Options,
    ) -> bool {
        let check = |this: &mut Compilation| {
            let mut modules = Vec::new();
            for shader in shaders {
                modules.push(
                    this.apart(|this| this.fit(shader, platform, options, Expressed::InPipeline)),
                );
            }
            let pipeline = this.pipeline(modules.into_iter().collect::<Option<_>>()?, options)?;
            let Some(platform) = platform else {
                return Some(());
            };
            let options = Options {
                platform: Some(platform.clone()),
                strict: true,
                ..options.clone()
            };
            if options.source_language().is_some() {
                this.pipeline_to_source(pipeline, &options).map(drop)
            } else {
                this.pipeline_to_spirv(pipeline, &options).map(drop)
            }
        };
        self.reporting_once(check).is_some()
    }

    /// Drops what was reported again when a file was read for another entry point.
    pub fn drop_repeats(&mut self) {
        let mut seen = HashSet::default();
        let sources = &self.sources;
        self.diagnostics.retain(|diagnostic| {
            let place = sources.locate(diagnostic.span);
            let place = place.map(|place| (place.name, place.line, place.column));
            seen.insert((place, diagnostic.message.clone()))
        });
    }

    fn reporting_once<T>(&mut self, check: impl FnOnce(&mut Compilation) -> T) -> T {
        let earlier = std::mem::take(&mut self.diagnostics);
        let result = check(self);
        // Most of what lints find does not depend on the profile.
        let known: HashSet<_> = earlier.iter().collect();
        self.diagnostics
            .retain(|diagnostic| !known.contains(diagnostic));
        self.diagnostics.splice(..0, earlier);
        result
    }

    fn fit(
        &mut self,
        shader: &Shader,
        platform: Option<&Platform>,
        options: &Options,
        expressed: Expressed,
    ) -> Option<Module> {
        let raising = match platform {
            Some(_) => Raising::Never,
            None if options.spirv_version.is_some() => Raising::FeaturesOnly,
            None => Raising::Silent,
        };
        let platform = match platform {
            Some(platform) => platform.clone(),
            None if raising == Raising::Silent => own_platform(shader, options),
            None => options.platform_or_default(),
        };
        let goal = self.report(Goal::new(
            &platform,
            options.client(),
            raising,
            shader.vocabulary(),
        ))?;
        let (mut module, version) = self.module_for(shader, &goal, options)?;
        let pragmas = match &shader.origin {
            Origin::Source(pragmas) => &pragmas[..],
            Origin::Spirv(_) => &[],
        };
        self.lint(&mut module, pragmas, options);
        self.diagnostics
            .extend(goal.fit(&mut module, version, &self.sources));
        if expressed == Expressed::InPipeline {
            return self.unless_failed(module);
        }
        for entry in 0..module.entry_points.len() {
            self.unless_failed(())?;
            goal.express(&module, entry, options, &mut self.diagnostics);
        }
        self.unless_failed(module)
    }

    /// Also gives the version of a module that came as SPIR-V.
    fn module_for(
        &mut self,
        shader: &Shader,
        goal: &Goal,
        options: &Options,
    ) -> Option<(Module, Option<u8>)> {
        let module = shader.module.clone();
        Some(match shader.origin {
            Origin::Source(_) => {
                let neutral = self.select(module, goal, options)?;
                (self.legalize(neutral, goal.forms(options), options)?, None)
            }
            Origin::Spirv(version) => (module, Some(version)),
        })
    }
}

/// The default platform, or the first target that is left if the shader's switches and promises rule that out.
fn own_platform(shader: &Shader, options: &Options) -> Platform {
    let default = options.platform_or_default();
    if shader.module.capabilities.is_none() {
        return default;
    }
    let is_left = |platform: &Platform| {
        let goal = Goal::new(
            platform,
            options.client(),
            Raising::Silent,
            shader.vocabulary(),
        )
        .ok()?;
        let (module, _) = Compilation::default().module_for(shader, &goal, options)?;
        let is_for_target = |alternative: &Conjunction| {
            alternative
                .atoms
                .target()
                .is_none_or(|it| it == platform.target())
        };
        Some(
            module
                .header
                .demands
                .iter()
                .all(|demand| match &demand.kind {
                    DemandKind::Requirement(it) | DemandKind::Declaration(it) => {
                        it.alternatives().iter().any(is_for_target)
                    }
                    _ => true,
                }),
        )
    };
    let mut candidates = [default.clone()]
        .into_iter()
        .chain(Atom::TARGETS.map(Platform::of));
    candidates
        .find(|it| is_left(it) == Some(true))
        .unwrap_or(default)
}

/// For each entry point of a shader, the least profile of each target. SPIR-V is at least that of `options`.
pub fn least(shader: &Shader, options: &Options) -> Vec<Least> {
    let module = &shader.module;
    let entries = module.entry_points.iter();
    let entries = entries.map(|entry| (module.names[entry.name].to_owned(), entry.stage));
    let starts: [&[&[Atom]]; 5] = [
        &[&[Atom::spirv_version(options.spirv_version())]],
        &[&[Atom::glsl_330], &[Atom::glsl_450, Atom::vulkan]],
        &[&[Atom::sm_5_0]],
        &[&[Atom::metal_2_0]],
        &[&[Atom::wgsl]],
    ];
    let describe = |(index, (name, stage))| {
        let found = starts.map(|starts| {
            starts
                .iter()
                .find_map(|start| least_from(shader, index, start, options))
        });
        let vulkan = match (options.client(), &found[0]) {
            (Client::Vulkan { minor }, Some((_, taken))) => Some(Enabling::of(taken, minor)),
            _ => None,
        };
        Least {
            name,
            stage,
            profiles: found.map(|found| Some(found?.0)),
            vulkan,
        }
    };
    entries.enumerate().map(describe).collect()
}

/// The least profile above a start, and the atoms that the entry point's uses take from it.
fn least_from(
    shader: &Shader,
    entry: usize,
    start: &[Atom],
    options: &Options,
) -> Option<(String, AtomSet)> {
    let vocabulary = shader.vocabulary();
    let options = Options {
        lints: Default::default(),
        ..options.clone()
    };
    let mut platform = start[1..]
        .iter()
        .fold(Platform::of(start[0]), |platform, atom| {
            platform.with(&atom.to_string())
        });
    // A richer profile may select other code, and a newer version needs fewer extensions. So the version is
    // settled first, and the rest is added until nothing is missing.
    loop {
        let mut goal = Goal::new(&platform, options.client(), Raising::Silent, vocabulary).ok()?;
        let mut scratch = Compilation::default();
        let (mut module, version) = scratch.module_for(shader, &goal, &options)?;
        scratch.lint(&mut module, &[], &options);
        let index = entry;
        let entry = &module.entry_points[entry];
        let atoms = goal.profile.atoms;
        let mut inference = Inference::new(
            &module,
            &module.call_order([entry.function]),
            atoms,
            entry.stage,
            Scope::Entry { version },
        );
        let mut added = inference.upgrade(entry.function)?;
        if added.is_empty() {
            added = crate::source::further_needs(&module, index, atoms)?;
        }
        if added.is_empty() {
            let taken = inference
                .alternatives_taken(&atoms)
                .fold(AtomSet::EMPTY, |all, (_, alternative)| {
                    all.union(&alternative)
                });
            let mut spelled = goal.profile.spell(vocabulary);
            if let Some(limits) = platform_of(&spelled)?.limits {
                for excess in excesses(&inference, entry, &limits, "") {
                    spelled = format!("{spelled}+{}", excess.remedy);
                }
            }
            return Some((spelled, taken));
        }
        match added.iter().filter(|atom| atom.is_version()).last() {
            Some(version) => goal.profile.add(version),
            None => goal.profile.atoms = atoms.union(&added),
        }
        let spelled = goal.profile.spell(vocabulary);
        if spelled == platform.name {
            return None;
        }
        platform = platform_of(&spelled)?;
    }
}

fn platform_of(spelled: &str) -> Option<Platform> {
    crate::platforms(spelled).ok()?.pop()
}
