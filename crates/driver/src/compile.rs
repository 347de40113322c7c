//! From GLSL to IR, and from IR to SPIR-V.

use std::sync::Arc;

use glisten_base::{Diagnostic, Sources, Span, has_errors};
use glisten_caps::{Profile, Stage};
use glisten_glsl::{self as glsl, Includer, LowerOptions, Program, Session};
use glisten_ir::Module;
use glisten_ir::analysis::needs::needs;
use glisten_spirv::WriteOptions;

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub glsl: glsl::Options,

    /// What the entry point is called in the module; by default `main`.
    pub entry_name: Option<String>,
    /// Keeps source text, lines and every local variable.
    pub debug: bool,
}

impl Options {
    pub fn spirv_version(&self) -> u8 {
        self.glsl.spirv_version()
    }
}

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

    /// Parses and checks the units of one stage.
    pub fn parse(
        &mut self,
        units: &[Input],
        stage: Stage,
        options: &Options,
        includer: &dyn Includer,
    ) -> Option<Program> {
        let files =
            units.iter().map(|unit| self.sources.add(unit.name.clone(), unit.text.clone(), Span::NONE));
        let files = files
            .collect::<Option<Vec<_>>>()
            .ok_or_else(|| Diagnostic::error(Span::NONE, "the source is over the limit of 4 GiB"));
        let files = self.report(files)?;
        let mut session = Session {
            options: &options.glsl,
            includer,
            sources: &mut self.sources,
            diagnostics: &mut self.diagnostics,
        };
        let program = glsl::parse(&mut session, stage, &files);
        self.unless_failed(program)
    }

    /// Links each stage of a pipeline.
    pub fn link(&mut self, programs: &mut [Program], options: &Options) -> Option<()> {
        programs.iter_mut().for_each(|program| glsl::link(program, &options.glsl, &mut self.diagnostics));
        self.unless_failed(())
    }

    pub fn lower(&mut self, program: &Program, options: &Options) -> Option<Module> {
        let entry_name = options.entry_name.clone().unwrap_or_else(|| "main".into());
        let lowering =
            LowerOptions { spirv_version: options.spirv_version(), entry_name, debug: options.debug };
        let module = glsl::lower(program, &lowering, &mut self.diagnostics);
        self.unless_failed(module)
    }

    pub fn ir_to_spirv(&mut self, module: Module, options: &Options) -> Option<Vec<u32>> {
        let profile = self.report(spirv_profile(&module, options.spirv_version()))?;
        let sources = options.debug.then_some(&self.sources);
        let written =
            glisten_spirv::write(&module, &WriteOptions { profile: &profile, names: true, sources });
        self.report(written)
    }
}

/// The capabilities and extensions that a module needs under one version of SPIR-V.
fn spirv_profile(module: &Module, version: u8) -> Result<Profile, Diagnostic> {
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
        profile.raise(needs, stage, &module.header.preferred).map(|()| profile)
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
