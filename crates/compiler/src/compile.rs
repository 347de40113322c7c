//! From source to IR, and from IR to SPIR-V.

use std::sync::{Arc, LazyLock};

use glisten_base::{Code, Diagnostic, FileId, HashSet, Sources, Span, has_errors, limits};
use glisten_caps::{Atom, AtomSet, Profile, Stage, Vocabulary};
use glisten_glsl::{
    self as glsl, IncludeKind, Includer, LintPragma, Listing, LowerOptions, Program, Roots, Session,
};
use glisten_grammar::{Extension, StorageClass};
use glisten_ir::{Module, passes};
use glisten_spirv::{Forms, WriteOptions};
use memchr::memmem::Finder;

use crate::Options;
use crate::declared::declared_profile;
use crate::fit::{Goal, check_promises};
use crate::profiles::unknown_atoms;
use crate::sketch::WithCommonTab;

/// The text of one compilation unit.
#[derive(Clone, Debug)]
pub struct Input {
    pub name: Arc<str>,
    pub text: Arc<str>,
}

/// The files read and the problems found on the way from inputs to an output.
///
/// Each step returns `None` if it reported an error. Steps recurse as deeply as the shader nests: run
/// them under [`crate::with_deep_stack`].
#[derive(Default)]
pub struct Compilation {
    pub sources: Sources,
    pub diagnostics: Vec<Diagnostic>,
}

impl Compilation {
    pub(crate) fn unless_failed<T>(&self, value: T) -> Option<T> {
        (!has_errors(&self.diagnostics)).then_some(value)
    }

    /// Runs steps that the errors so far do not stop, such as those of a pipeline's next stage.
    pub fn apart<T>(&mut self, steps: impl FnOnce(&mut Compilation) -> T) -> T {
        let earlier = std::mem::take(&mut self.diagnostics);
        let result = steps(self);
        self.diagnostics.splice(..0, earlier);
        result
    }

    /// Keeps the diagnostic of a step that failed.
    pub fn report<T>(&mut self, result: Result<T, Diagnostic>) -> Option<T> {
        result.map_err(|error| self.diagnostics.push(error)).ok()
    }

    /// Parses, checks, links and lowers the units of one stage.
    pub fn source_to_ir(
        &mut self,
        units: &[Input],
        stage: Stage,
        options: &Options,
        includer: &dyn Includer,
    ) -> Option<Module> {
        if units[0].is_hlsl(options) {
            let module = self.lower_hlsl(units, stage, options, includer)?;
            return self.for_target(module, &[], options);
        }
        let reading = options.for_reading();
        let program = self.linked(units, stage, &reading, includer)?;
        if program.has_promises() {
            return self.lower(&program, options);
        }
        let pragmas = program.lint_pragmas().to_vec();
        let module = self.lower_by(options, |lowering, diagnostics| {
            glsl::lower_last(program, lowering, diagnostics)
        })?;
        self.for_target(module, &pragmas, options)
    }

    /// Parses, checks and links the units of one stage.
    pub fn linked(
        &mut self,
        units: &[Input],
        stage: Stage,
        options: &Options,
        includer: &dyn Includer,
    ) -> Option<Program> {
        let mut programs = [self.parse(units, stage, options, includer)?];
        self.link(&mut programs, options)?;
        programs.into_iter().next()
    }

    /// Runs a step of the front end on the units' files.
    pub(crate) fn in_session<T>(
        &mut self,
        units: &[Input],
        options: &Options,
        includer: &dyn Includer,
        step: impl FnOnce(&mut Session, &[FileId]) -> T,
    ) -> Option<T> {
        let files = units.iter().map(|unit| {
            let text = match options.epilogue {
                // The unit's last line may end in a backslash.
                Some(epilogue) => format!("{}\n\n{epilogue}", unit.text).into(),
                None => unit.text.clone(),
            };
            self.sources.add(unit.name.clone(), text, Span::NONE)
        });
        let files = files
            .collect::<Option<Vec<_>>>()
            .ok_or_else(|| Code::TooLarge.error(Span::NONE, limits::SOURCE_BYTES));
        let files = self.report(files)?;
        let known = self.diagnostics.len();
        let Compilation {
            sources,
            diagnostics,
        } = self;
        let result = step(
            &mut Session {
                options: &options.glsl,
                includer: &WithCommonTab::new(options, includer),
                sources,
                diagnostics,
            },
            &files,
        );
        // The preprocessor runs ahead of the parser, so their reports are merged here.
        diagnostics[known..]
            .sort_by_cached_key(|diagnostic| sources.reading_order(diagnostic.span));
        Some(result)
    }

    pub fn preprocess(
        &mut self,
        unit: &Input,
        stage: Stage,
        options: &Options,
        includer: &dyn Includer,
    ) -> Option<Listing> {
        if unit.is_hlsl(options) {
            return self
                .preprocess_hlsl(unit, options, includer)
                .map(|text| Listing { text, stage: None });
        }
        let step = |session: &mut Session, files: &[FileId]| glsl::list(session, stage, files[0]);
        self.in_session(std::slice::from_ref(unit), options, includer, step)
            .and_then(|listing| self.unless_failed(listing))
    }

    /// Parses and checks the units of one stage.
    pub fn parse(
        &mut self,
        units: &[Input],
        stage: Stage,
        options: &Options,
        includer: &dyn Includer,
    ) -> Option<Program> {
        let program = self.in_session(units, options, includer, |session, files| {
            options
                .runner
                .time("parse", || glsl::parse(session, stage, files))
        })?;
        self.unless_failed(program)
    }

    /// Links each stage of a pipeline, and checks the stages against each other.
    pub fn link(&mut self, programs: &mut [Program], options: &Options) -> Option<()> {
        glsl::unify_gathered_blocks(programs, &mut self.diagnostics);
        glsl::check_stages(programs, &options.glsl, &mut self.diagnostics);
        for program in programs.iter_mut() {
            glsl::link(program, &options.glsl, &mut self.diagnostics);
        }
        if options.glsl.drops_unread_varyings {
            glsl::drop_unread_varyings(programs);
        }
        self.unless_failed(())
    }

    /// Lowers a program, and fits it to the options' target.
    pub fn lower(&mut self, program: &Program, options: &Options) -> Option<Module> {
        self.check_promises_of(program);
        let module = self.lower_for_any_target(program, options)?;
        self.for_target(module, program.lint_pragmas(), options)
    }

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

    /// [`Self::spirv_to_ir`] for the bytes of a file.
    pub fn spirv_file_to_ir(&mut self, bytes: &[u8], options: &Options) -> Option<Module> {
        self.report(glisten_spirv::words(bytes))
            .and_then(|words| self.spirv_to_ir(&words, options))
    }

    /// Reads a module, and checks it against the profile.
    pub fn spirv_to_ir(&mut self, words: &[u32], options: &Options) -> Option<Module> {
        let read = options.runner.time("read", || {
            glisten_spirv::read_to_run(words, &mut self.sources, options.marks)
        });
        let mut module = self.report(read)?;
        options.runner.inspect("read", &module);
        if !options.libraries.is_empty() {
            let forms = Forms {
                version: version_of(words),
                discard_terminates: true,
            };
            glisten_spirv::use_storage_buffers(&mut module);
            self.link_libraries(&mut module, options)?;
            self.report(glisten_spirv::legalize(&mut module, forms))?;
        }
        self.specialize(&mut module, options)?;
        self.shift_bindings(&mut module, options)?;
        self.lint(&mut module, &[], options);
        if options.invert_y {
            options
                .runner
                .run("invert_y", &mut module, passes::invert_y);
        }
        if !options.is_plain() {
            let goal = self.goal(options, Vocabulary::BUILT_IN)?;
            self.diagnostics
                .extend(goal.fit(&mut module, Some(version_of(words)), &self.sources));
        }
        self.unless_failed(module)
    }

    /// The same for a stage of a pipeline, which keeps its own version of SPIR-V.
    pub fn spirv_stage_to_ir(&mut self, words: &[u32], options: &Options) -> Option<Module> {
        let mut module = self.spirv_to_ir(words, options)?;
        let own = Profile::spirv(version_of(words)).atoms;
        module.header.profile.get_or_insert(own);
        Some(module)
    }

    fn specialize(&mut self, module: &mut Module, options: &Options) -> Option<()> {
        if options.specialization.is_idle() {
            return Some(());
        }
        let applied = options.runner.try_run("specialize", module, |module| {
            options.specialization.apply(module)
        });
        self.report(applied)
    }

    fn shift_bindings(&mut self, module: &mut Module, options: &Options) -> Option<()> {
        let numbering = &options.glsl.numbering;
        if numbering.shifts.is_empty() {
            return Some(());
        }
        let stage = first_stage(module);
        let bound = module
            .globals
            .iter()
            .filter(|(_, global)| global.set_and_binding().is_some());
        let resources = bound
            .map(|(global, _)| passes::Resource {
                global,
                is_live: true,
            })
            .collect();
        self.report(options.runner.try_run("number_bindings", module, |module| {
            passes::number_bindings(module, resources, numbering, stage, options.client())
        }))
    }

    fn goal<'a>(&mut self, options: &Options, vocabulary: &'a Vocabulary) -> Option<Goal<'a>> {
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

    /// Holds the functions with a `[[require]]` to it, whether or not anything calls them.
    pub(crate) fn check_promises_of(&mut self, program: &Program) {
        if program.has_promises() {
            let module = lower_roots(program, Roots::Promised);
            self.check_promises(&module);
        }
    }

    /// The same for the roots of a module that any front end has made.
    pub fn check_promises(&mut self, module: &Module) {
        self.diagnostics
            .extend(check_promises(module, &self.sources));
    }

    pub(crate) fn lower_for_any_target(
        &mut self,
        program: &Program,
        options: &Options,
    ) -> Option<Module> {
        self.lower_by(options, |lowering, diagnostics| {
            glsl::lower(program, lowering, diagnostics)
        })
    }

    fn lower_by(
        &mut self,
        options: &Options,
        lower: impl FnOnce(&LowerOptions, &mut Vec<Diagnostic>) -> Module,
    ) -> Option<Module> {
        let lowering = LowerOptions {
            entry_name: options.entry_name().into(),
            debug: options.is_debugging(),
            marks: options.marks,
            roots: Roots::None,
        };
        let known = self.diagnostics.len();
        let mut module = options
            .runner
            .time("lower", || lower(&lowering, &mut self.diagnostics));
        if has_errors(&self.diagnostics[known..]) {
            return None;
        }
        options.runner.inspect("lower", &module);
        self.link_libraries(&mut module, options)?;
        Some(module)
    }

    fn link_libraries(&mut self, module: &mut Module, options: &Options) -> Option<()> {
        if options.libraries.is_empty() {
            return Some(());
        }
        let mut libraries = Vec::new();
        for words in &options.libraries {
            if version_of(words) > options.spirv_version() {
                let message = format!(
                    "a library is SPIR-V 1.{} but the shader is 1.{}: compile both for one --target-env",
                    version_of(words),
                    options.spirv_version()
                );
                return self.report(Err(Code::Link.error(Span::NONE, message)));
            }
            let library = glisten_spirv::read_words(words, Some(&mut self.sources));
            let mut library = self.report(library)?;
            glisten_spirv::use_storage_buffers(&mut library);
            libraries.push(library);
        }
        let linked = options.runner.try_run("link", module, |module| {
            glisten_ir::link(module, &libraries)
        });
        self.report(linked)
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

    pub fn assemble(&mut self, input: &Input, options: &Options) -> Option<Vec<u32>> {
        // The assembler's spans are those of a first file.
        self.sources
            .add(input.name.clone(), input.text.clone(), Span::NONE);
        self.report(glisten_spirv::assemble(
            &input.text,
            options.spirv_version(),
        ))
    }

    /// SPIR-V in its own version, after what the options ask to be done to it. If that is nothing, it is untouched.
    pub fn rewrite(&mut self, words: Vec<u32>, options: &Options) -> Option<Vec<u32>> {
        let is_changed = options.optimize
            || options.strip
            || options.strips_non_semantic
            || !options.specialization.is_idle()
            || options.invert_y
            || options.auto_non_uniform
            || !options.is_plain()
            || !options.libraries.is_empty()
            || options.slots.changes(crate::SlotApi::Vulkan)
            || !options.glsl.numbering.shifts.is_empty();
        if !is_changed {
            return Some(words);
        }
        let mut options = options.clone();
        options.spirv_version = Some(version_of(&words));
        if !options.strip {
            let own = glisten_spirv::Debugging::of(&words);
            options.debug |= own.has_lines;
            if !options.strips_non_semantic {
                options.debug_info = options.debug_info.or(own.info);
            }
        }
        let mut module = self.spirv_to_ir(&words, &options)?;
        for global in module.globals.values_mut() {
            global.kept |=
                global.set_and_binding().is_some() || global.class == StorageClass::PushConstant;
        }
        self.ir_to_spirv(module, &options)
    }

    pub fn ir_to_spirv(&mut self, mut module: Module, options: &Options) -> Option<Vec<u32>> {
        self.rebind(std::slice::from_mut(&mut module), options)?;
        self.write_spirv(module, options)
    }

    pub(crate) fn write_spirv(
        &mut self,
        mut module: Module,
        options: &Options,
    ) -> Option<Vec<u32>> {
        if options.strips_non_semantic {
            options.runner.run(
                "strip-non-semantic",
                &mut module,
                passes::strip_non_semantic,
            );
        }
        if options.optimize {
            passes::optimize(&mut module, &options.runner);
            if options.drops_value_names && !options.is_debugging() {
                drop_value_names(&mut module);
            }
            if options.drops_unused_resources {
                release(&mut module, |global| global.set_and_binding().is_some());
            }
            if options.drops_unused_inputs {
                release(&mut module, |global| {
                    matches!(
                        global.class,
                        StorageClass::Input | StorageClass::PushConstant
                    )
                });
            }
        }
        let version = module
            .header
            .profile
            .and_then(spirv_version)
            .unwrap_or(options.spirv_version());
        if options.debug_info.is_some() && version < 6 {
            module
                .header
                .declared
                .insert(Atom::extension(Extension::SPV_KHR_non_semantic_info));
        }
        let profile = self.report(declared_profile(&module, version))?;
        let sources = options.is_debugging().then_some(&self.sources);
        let writing = WriteOptions {
            profile: &profile,
            names: !options.strip,
            debug_info: options.debug_info,
            sources,
        };
        let written = options
            .runner
            .time("write", || glisten_spirv::write(&module, &writing));
        self.report(written)
    }
}

/// Has some globals written only if code uses them.
fn release(module: &mut Module, is_chosen: fn(&glisten_ir::Global) -> bool) {
    for global in module.globals.values_mut() {
        global.kept &= !is_chosen(global);
    }
    for entry in &mut module.entry_points {
        entry
            .interface
            .retain(|&id| !is_chosen(&module.globals[id]));
    }
}

/// Variables and the parameters of functions keep theirs.
fn drop_value_names(module: &mut Module) {
    passes::for_each_function(module, |_, func| {
        for id in func.insts.ids() {
            if func.insts[id].op != glisten_ir::Op::Variable && !func.params().contains(&id) {
                func.insts[id].name = None;
            }
        }
    });
}

/// A library has none of its own, and counts as a compute shader.
fn first_stage(module: &Module) -> Stage {
    let entry = module.entry_points.first();
    entry.map_or(Stage::Compute, |entry| entry.stage)
}

/// Lowers functions for their own sake. The entry point's own lowering reports what is wrong in reached code.
pub(crate) fn lower_roots(program: &Program, roots: Roots) -> Module {
    let options = LowerOptions {
        roots,
        ..LowerOptions::default()
    };
    glsl::lower(program, &options, &mut Vec::new())
}

/// The stage that a unit names in `#pragma shader_stage`. Its errors are left for the compile to report.
pub fn named_stage(unit: &Input, options: &Options, includer: &dyn Includer) -> Option<Stage> {
    if unit.is_hlsl(options) {
        return crate::hlsl::stated_stage(unit, options, includer);
    }
    let step =
        |session: &mut Session, files: &[FileId]| glsl::list(session, Stage::Vertex, files[0]);
    Compilation::default()
        .in_session(std::slice::from_ref(unit), options, includer, step)?
        .stage
}

/// The stage that `#pragma shader_stage` names, or else the unit's name.
pub fn stage_of(unit: &Input, options: &Options, includer: &dyn Includer) -> Option<Stage> {
    if unit.is_hlsl(options) {
        return glisten_hlsl::stage_of_file(&unit.name)
            .or_else(|| named_stage(unit, options, includer));
    }
    let by_name = Stage::from_file_name(&unit.name);
    let may_say = by_name.is_none() || mentions_stage(unit, includer);
    may_say
        .then(|| named_stage(unit, options, includer))
        .flatten()
        .or(by_name)
}

/// Whether the pragma may be in a unit or in what it includes. This costs far less than preprocessing.
fn mentions_stage(unit: &Input, includer: &dyn Includer) -> bool {
    static PRAGMA: LazyLock<Finder> = LazyLock::new(|| Finder::new("shader_stage"));
    static DIRECTIVE: LazyLock<Finder> = LazyLock::new(|| Finder::new("include"));
    let mut seen = HashSet::default();
    let mut pending = vec![(unit.name.clone(), unit.text.clone())];
    while let Some((from, text)) = pending.pop() {
        if PRAGMA.find(text.as_bytes()).is_some() || !limits::INCLUDES.allows(seen.len()) {
            return true;
        }
        for at in DIRECTIVE.find_iter(text.as_bytes()) {
            if !text[..at].trim_end_matches([' ', '\t']).ends_with('#') {
                continue;
            }
            let rest = text[at + "include".len()..].trim_start_matches([' ', '\t']);
            let (kind, closer) = match rest.as_bytes().first() {
                Some(b'"') => (IncludeKind::Quoted, '"'),
                Some(b'<') => (IncludeKind::Angled, '>'),
                _ => return true,
            };
            let name = rest[1..].split([closer, '\n']).next().unwrap_or_default();
            if let Ok(file) = includer.include(name, kind, &from)
                && seen.insert(file.identity)
            {
                pending.push((file.name, file.text));
            }
        }
    }
    false
}

/// The minor version in a module's header.
pub fn version_of(words: &[u32]) -> u8 {
    words.get(1).map_or(0, |word| (word >> 8) as u8).min(6)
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
