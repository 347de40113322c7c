//! A compilation, and its steps from source to IR.

use std::sync::Arc;

use glisten_base::{Code, Diagnostic, FileId, Sources, Span, has_errors, limits};
use glisten_caps::Stage;
use glisten_glsl::{self as glsl, Includer, Listing, LowerOptions, Program, Roots, Session};
use glisten_ir::Module;

use crate::Options;
use crate::fit::check_promises;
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
}

/// Lowers functions for their own sake. The entry point's own lowering reports what is wrong in reached code.
pub(crate) fn lower_roots(program: &Program, roots: Roots) -> Module {
    let options = LowerOptions {
        roots,
        ..LowerOptions::default()
    };
    glsl::lower(program, &options, &mut Vec::new())
}
