//! From GLSL to IR, and from IR to SPIR-V.

use std::sync::Arc;

use glisten_base::{Diagnostic, FileId, Sources, Span, has_errors};
use glisten_caps::{Atom, Profile, Stage};
use glisten_glsl::{self as glsl, Includer, Listing, LowerOptions, Program, Session};
use glisten_grammar::Extension;
use glisten_ir::analysis::needs::needs;
use glisten_ir::{Module, passes};
use glisten_spirv::WriteOptions;

use crate::Options;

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
    fn unless_failed<T>(&self, value: T) -> Option<T> {
        (!has_errors(&self.diagnostics)).then_some(value)
    }

    /// Keeps the diagnostic of a step that failed.
    pub fn report<T>(&mut self, result: Result<T, Diagnostic>) -> Option<T> {
        result.map_err(|error| self.diagnostics.push(error)).ok()
    }

    /// Parses, checks, links and lowers the units of one stage.
    pub fn glsl_to_ir(
        &mut self,
        units: &[Input],
        stage: Stage,
        options: &Options,
        includer: &dyn Includer,
    ) -> Option<Module> {
        let mut programs = [self.parse(units, stage, options, includer)?];
        self.link(&mut programs, options)?;
        self.lower(&programs[0], options)
    }

    /// Runs a step of the front end on the units' files.
    fn in_session<T>(
        &mut self,
        units: &[Input],
        options: &Options,
        includer: &dyn Includer,
        step: impl FnOnce(&mut Session, &[FileId]) -> T,
    ) -> Option<T> {
        let files =
            units.iter().map(|unit| self.sources.add(unit.name.clone(), unit.text.clone(), Span::NONE));
        let files = files
            .collect::<Option<Vec<_>>>()
            .ok_or_else(|| Diagnostic::error(Span::NONE, "the source is over the limit of 4 GiB"));
        let (files, known) = (self.report(files)?, self.diagnostics.len());
        let Compilation { sources, diagnostics } = self;
        let result = step(&mut Session { options: &options.glsl, includer, sources, diagnostics }, &files);
        // The preprocessor runs ahead of the parser, so their reports are merged here.
        diagnostics[known..].sort_by_cached_key(|diagnostic| reading_order(sources, diagnostic.span));
        Some(result)
    }

    pub fn preprocess(
        &mut self,
        unit: &Input,
        stage: Stage,
        options: &Options,
        includer: &dyn Includer,
    ) -> Option<Listing> {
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
        let program =
            self.in_session(units, options, includer, |session, files| glsl::parse(session, stage, files))?;
        self.unless_failed(program)
    }

    /// Links each stage of a pipeline, and checks the stages against each other.
    pub fn link(&mut self, programs: &mut [Program], options: &Options) -> Option<()> {
        glsl::unify_gathered_blocks(programs, &mut self.diagnostics);
        glsl::check_stages(programs, &options.glsl, &mut self.diagnostics);
        programs.iter_mut().for_each(|program| glsl::link(program, &options.glsl, &mut self.diagnostics));
        if options.glsl.drops_unread_varyings {
            glsl::drop_unread_varyings(programs);
        }
        self.unless_failed(())
    }

    pub fn lower(&mut self, program: &Program, options: &Options) -> Option<Module> {
        let (entry_name, debug) = (options.entry_name().into(), options.is_debugging());
        let lowering = LowerOptions { spirv_version: options.spirv_version(), entry_name, debug };
        let module = glsl::lower(program, &lowering, &mut self.diagnostics);
        let mut module = self.unless_failed(module)?;
        passes::carry_non_uniform(&mut module);
        if options.invert_y {
            if module.entry_points.iter().any(|entry| entry.stage == Stage::Mesh) {
                return self.report(Err(Diagnostic::unsupported(
                    Span::NONE,
                    "inverting y is not supported in the mesh stage",
                )));
            }
            passes::invert_y(&mut module);
        }
        if debug {
            module.header.processes = options.processes();
        }
        Some(module)
    }

    pub fn assemble(&mut self, input: &Input, options: &Options) -> Option<Vec<u32>> {
        // The assembler's spans are those of a first file.
        self.sources.add(input.name.clone(), input.text.clone(), Span::NONE);
        self.report(glisten_spirv::assemble(&input.text, options.spirv_version()))
    }

    pub fn ir_to_spirv(&mut self, mut module: Module, options: &Options) -> Option<Vec<u32>> {
        // Optimizing would take away the variables and functions that a debugger is told of.
        if options.optimize && options.debug_info.is_none() {
            passes::optimize(&mut module);
        }
        if options.debug_info.is_some() && options.spirv_version() < 6 {
            module.header.declared.insert(Atom::extension(Extension::SPV_KHR_non_semantic_info));
        }
        let profile = self.report(spirv_profile(&module, options.spirv_version()))?;
        let sources = options.is_debugging().then_some(&self.sources);
        let written = glisten_spirv::write(
            &module,
            &WriteOptions {
                profile: &profile,
                names: !options.strip,
                debug_info: options.debug_info,
                sources,
            },
        );
        self.report(written)
    }
}

/// The stage that a unit names in `#pragma shader_stage`. Its errors are left for the compile to report.
pub fn named_stage(unit: &Input, options: &Options, includer: &dyn Includer) -> Option<Stage> {
    let step = |session: &mut Session, files: &[FileId]| glsl::list(session, Stage::Vertex, files[0]);
    Compilation::default().in_session(std::slice::from_ref(unit), options, includer, step)?.stage
}

/// A key that sorts places as they are read: the includes that lead to one, outermost first, then itself.
fn reading_order(sources: &Sources, span: Span) -> Vec<u32> {
    let includer =
        |span: &Span| Some(sources.files[sources.file_of(*span)?].included_at).filter(|at| !at.is_none());
    let mut path: Vec<u32> =
        std::iter::successors(Some(span), includer).map(|span| span.start.wrapping_sub(1)).collect();
    path.reverse();
    path
}

/// The capabilities and extensions that a module needs under one version of SPIR-V.
pub(crate) fn spirv_profile(module: &Module, version: u8) -> Result<Profile, Diagnostic> {
    let uses = needs(module, &module.live_functions());
    let stage = module.entry_points.first().map_or(Stage::Compute, |entry| entry.stage);
    let mut distinct = Vec::new();
    for used in &uses {
        if !distinct.contains(&used.need) {
            distinct.push(used.need);
        }
    }
    let blame = |need, message: String| {
        Diagnostic::error(
            uses.iter().find(|used| used.need == need).map_or(Span::NONE, |used| used.span),
            message,
        )
    };
    let raised = |needs: &[_]| {
        let mut profile = Profile::spirv(version);
        profile.raise(needs, stage, &[&module.header.preferred]).map(|()| profile)
    };
    let profile = raised(&distinct).map_err(|index| {
        blame(distinct[index], format!("SPIR-V has no way to provide {}", distinct[index]))
    })?;
    let needed = profile.spirv_version();
    match distinct
        .iter()
        .find(|&&need| needed > version && raised(&[need]).is_ok_and(|alone| alone.spirv_version() == needed))
    {
        Some(&need) => Err(blame(
            need,
            format!("this needs SPIR-V 1.{needed} for {need}, but the target is SPIR-V 1.{version}"),
        )),
        None => Ok(profile),
    }
}
