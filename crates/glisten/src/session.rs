//! One call's use of the driver.

use glisten_base::{Diagnostic as Inner, Severity, has_errors};
use glisten_caps::Stage;
use glisten_driver::{Compilation, FileIncluder, Input, Warnings};
use glisten_glsl::{IncludeKind, Includer};
use glisten_ir::Module;

use crate::source::Code;
use crate::{Diagnostic, Environment, Error, ErrorKind, Include, Options, Output, Source};

/// Why a step stopped.
pub enum Stop {
    /// The session's diagnostics say why.
    Reported,
    Other(Error),
}

pub type Step<T> = Result<T, Stop>;

impl From<Error> for Stop {
    fn from(error: Error) -> Stop {
        Stop::Other(error)
    }
}

pub struct Session<'a> {
    pub compilation: Compilation,
    pub options: glisten_driver::Options,
    pub includes: Includes<'a>,
}

/// Runs `work` on a deep stack, and gathers what it reported.
pub fn session<T: Send>(
    options: &Options,
    default: Environment,
    work: impl FnOnce(&mut Session) -> Step<T> + Send,
) -> Result<Output<T>, Error> {
    let run = || {
        let mut session = Session {
            compilation: Compilation::default(),
            options: options.inner(default)?,
            includes: Includes(options),
        };
        let (result, Compilation { sources, mut diagnostics, .. }) =
            (work(&mut session), session.compilation);
        if options.warnings_are_errors { Warnings::Fatal } else { Warnings::Shown }.apply(&mut diagnostics);
        let all = diagnostics.iter().map(|inner| Diagnostic::new(inner, &sources)).collect();
        match result {
            Err(Stop::Other(error)) => Err(error),
            Ok(code) if !has_errors(&diagnostics) => {
                Ok(Output { code, warnings: all, includes: sources.included().map(String::from).collect() })
            }
            _ => {
                let is_lacking = diagnostics.iter().any(|inner| inner.severity == Severity::Unsupported);
                Err(Error {
                    kind: if is_lacking { ErrorKind::Unsupported } else { ErrorKind::Shader },
                    diagnostics: all,
                })
            }
        }
    };
    glisten_driver::with_deep_stack(run).map_err(|error| Error::new(ErrorKind::Io, error))?
}

impl Session<'_> {
    pub fn report<T>(&mut self, result: Result<T, Inner>) -> Step<T> {
        self.compilation.report(result).ok_or(Stop::Reported)
    }

    /// `fallback` is for a source that does not say.
    pub fn stage(&self, source: &Source, unit: &Input, fallback: Option<Stage>) -> Step<Stage> {
        let stage = source
            .stage
            .map(crate::Stage::inner)
            .or_else(|| glisten_driver::stage_of(unit, &self.options, &self.includes));
        let advice = "use an ending such as .frag, `Source::with_stage` or `#pragma shader_stage`";
        stage.or(fallback).ok_or_else(|| {
            Error::usage(format!("the stage of `{}` is unknown: {advice}", source.name)).into()
        })
    }

    pub fn module(&mut self, source: &Source, fallback: Option<Stage>) -> Step<Module> {
        let module = match &source.code {
            Code::Spirv(bytes) => {
                let words = self.report(glisten_spirv::words(bytes))?;
                self.compilation.spirv_to_ir(&words, &self.options)
            }
            Code::Glsl(unit) => {
                let stage = self.stage(source, unit, fallback)?;
                self.compilation.glsl_to_ir(std::slice::from_ref(unit), stage, &self.options, &self.includes)
            }
        };
        module.ok_or(Stop::Reported)
    }
}

pub struct Includes<'a>(&'a Options);

impl Includer for Includes<'_> {
    fn include(&self, name: &str, kind: IncludeKind, from: &str) -> Result<glisten_glsl::Include, String> {
        let Some(resolver) = &self.0.resolver else {
            return FileIncluder { folders: self.0.include_folders.clone() }.include(name, kind, from);
        };
        match resolver.0(Include { name, from, is_angled: kind == IncludeKind::Angled })?.code {
            Code::Glsl(Input { name, text }) => {
                Ok(glisten_glsl::Include { identity: name.clone(), name, text })
            }
            Code::Spirv(_) => Err("it is SPIR-V".into()),
        }
    }
}
