//! Fits the module of any front end to the options' target: its specialization, its profile and its version of SPIR-V.

use glisten_caps::{Atom, AtomSet, Profile, Stage, Vocabulary};
use glisten_glsl::LintPragma;
use glisten_ir::{Module, passes};
use glisten_spirv::Forms;

use crate::fit::Goal;
use crate::profiles::unknown_atoms;
use crate::{Compilation, Options};

impl Compilation {
    /// Takes a module as any front end makes it. Selects for the profile, gives the result the target's forms,
    /// lints it, and checks it against the profile.
    pub fn for_target(
        &mut self,
        mut module: Module,
        pragmas: &[LintPragma],
        options: &Options,
    ) -> Option<Module> {
        self.specialize(&mut module, options)?;
        if options.is_plain() && module.capabilities.is_none() {
            return self.finish_plain(module, pragmas, options);
        }
        let vocabulary = module.vocabulary().clone();
        let goal = self.goal(options, &vocabulary)?;
        let neutral = self.select(module, &goal, options)?;
        let forms = goal.forms(options);
        let mut module = self.legalize(neutral.clone(), forms, options)?;
        self.lint(&mut module, pragmas, options);
        self.diagnostics
            .extend(goal.fit(&mut module, None, &self.sources));
        self.unless_failed(())?;

        let version = module
            .header
            .profile
            .and_then(spirv_version)
            .unwrap_or(forms.version);
        if version == forms.version {
            return Some(module);
        }
        // The profile has risen to a version with other forms. The selection stands, and so do the lints' reports.
        let mut remade = self.legalize(neutral, Forms { version, ..forms }, options)?;
        Compilation::default().lint(&mut remade, &[], options);
        remade.header.profile = module.header.profile;
        remade.header.declared = module.header.declared;
        Some(remade)
    }

    /// The rest of glslc's compile, in which the version is fixed and there is nothing to select.
    fn finish_plain(
        &mut self,
        module: Module,
        pragmas: &[LintPragma],
        options: &Options,
    ) -> Option<Module> {
        let version = options.spirv_version();
        let too_new = glisten_spirv::check_version(&module, version);
        if !too_new.is_empty() {
            self.diagnostics.extend(too_new);
            return None;
        }
        let forms = Forms {
            version,
            discard_terminates: options.discard_terminates,
        };
        let mut module = self.legalize(module, forms, options)?;
        self.lint(&mut module, pragmas, options);
        Some(module)
    }

    pub(crate) fn specialize(&mut self, module: &mut Module, options: &Options) -> Option<()> {
        if options.specialization.is_idle() {
            return Some(());
        }
        let applied = options.runner.try_run("specialize", module, |module| {
            options.specialization.apply(module)
        });
        self.report(applied)
    }

    pub(crate) fn goal<'a>(
        &mut self,
        options: &Options,
        vocabulary: &'a Vocabulary,
    ) -> Option<Goal<'a>> {
        if let Some(platform) = &options.platform {
            let unknown = unknown_atoms(platform, &[vocabulary]);
            if !unknown.is_empty() {
                self.diagnostics.extend(unknown);
                return None;
            }
        }
        self.report(Goal::of(options, vocabulary))
    }

    pub(crate) fn select(
        &mut self,
        mut module: Module,
        goal: &Goal,
        options: &Options,
    ) -> Option<Module> {
        if module.capabilities.is_none() {
            return Some(module);
        }
        let selection = module.selection(&goal.profile.atoms, first_stage(&module));
        let errors = options.runner.run("select", &mut module, |module| {
            passes::select(module, &selection)
        });
        let is_whole = errors.is_empty();
        self.diagnostics.extend(errors);
        is_whole.then_some(module)
    }

    /// Takes a module from the front end to the form in which it is checked and written.
    pub(crate) fn legalize(
        &mut self,
        mut module: Module,
        forms: Forms,
        options: &Options,
    ) -> Option<Module> {
        let legalized = options
            .runner
            .run("legalize_version", &mut module, |module| {
                glisten_spirv::legalize(module, forms)
            });
        self.report(legalized)?;
        options
            .runner
            .run("carry_non_uniform", &mut module, passes::carry_non_uniform);
        if options.invert_y {
            options
                .runner
                .run("invert_y", &mut module, passes::invert_y);
        }
        if options.is_debugging() {
            module.header.processes = options.processes();
        }
        Some(module)
    }
}

/// A library has none of its own, and counts as a compute shader.
pub(crate) fn first_stage(module: &Module) -> Stage {
    let entry = module.entry_points.first();
    entry.map_or(Stage::Compute, |entry| entry.stage)
}

pub(crate) fn spirv_version(atoms: AtomSet) -> Option<u8> {
    atoms.contains(Atom::spirv).then(|| {
        Profile {
            atoms,
            named: atoms,
        }
        .spirv_version()
    })
}
