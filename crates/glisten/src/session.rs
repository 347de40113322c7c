//! One call's use of the compiler.

use glisten_base::{Diagnostic as Inner, Severity, has_errors};
use glisten_caps::Stage;
use glisten_compiler::{Compilation, FileIncluder, Input, NoStage, Sketch, Warnings};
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
    pub options: glisten_compiler::Options,
    pub includes: Includes<'a>,
    /// By the shader, for an error to carry.
    pub printed: String,
    policy: Warnings,
    takes_webgl: bool,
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
            printed: String::new(),
            takes_webgl: options.webgl,
            policy: if options.warnings_are_errors {
                Warnings::Fatal
            } else {
                Warnings::Shown
            },
        };
        match (work(&mut session), session.warnings()) {
            (Err(Stop::Other(error)), _) => Err(error),
            (Ok(code), Some(warnings)) => {
                let profile = options
                    .profile
                    .as_deref()
                    .and_then(glisten_compiler::profile_file);
                let includes = session.compilation.sources.included().chain(profile);
                Ok(Output {
                    code,
                    warnings,
                    includes: includes.map(String::from).collect(),
                })
            }
            _ => {
                let is_lacking = session
                    .compilation
                    .diagnostics
                    .iter()
                    .any(|inner| inner.severity == Severity::Unsupported);
                Err(Error {
                    kind: if is_lacking {
                        ErrorKind::Unsupported
                    } else {
                        ErrorKind::Shader
                    },
                    diagnostics: session.diagnostics(),
                    printed: session.printed,
                })
            }
        }
    };
    glisten_compiler::with_deep_stack(run).map_err(|error| Error::new(ErrorKind::Io, error))?
}

impl Session<'_> {
    fn diagnostics(&self) -> Vec<Diagnostic> {
        self.compilation
            .diagnostics
            .iter()
            .map(|inner| Diagnostic::new(inner, &self.compilation.sources))
            .collect()
    }

    /// Those so far; `None` if there is an error, or they count as errors.
    pub fn warnings(&mut self) -> Option<Vec<Diagnostic>> {
        self.policy.apply(&mut self.compilation.diagnostics);
        (!has_errors(&self.compilation.diagnostics)).then(|| self.diagnostics())
    }

    pub fn report<T>(&mut self, result: Result<T, Inner>) -> Step<T> {
        self.compilation.report(result).ok_or(Stop::Reported)
    }

    /// `fallback` is for a source that does not say.
    pub fn stage(&mut self, source: &Source, unit: &Input, fallback: Option<Stage>) -> Step<Stage> {
        if let Some(stage) = source.stage {
            return Ok(stage.inner());
        }
        let found = self
            .compilation
            .only_stage(unit, &self.options, &self.includes);
        match (found, fallback) {
            (Ok(stage), _) | (Err(NoStage::Unstated), Some(stage)) => Ok(stage),
            (Err(NoStage::Reported), _) => Err(Stop::Reported),
            (Err(NoStage::Unstated), None) => {
                let advice = "state it, or use an ending such as .frag or `#pragma shader_stage`";
                let message = format!("the stage of `{}` is unknown: {advice}", source.name);
                Err(Error::usage(message).into())
            }
        }
    }

    /// Finds the stage of a unit that is about to be read, and has the options allow what it was written for.
    pub fn prepare(
        &mut self,
        source: &Source,
        unit: &Input,
        fallback: Option<Stage>,
    ) -> Step<Stage> {
        if self.takes_webgl
            && let Some(sketch) = unit.sketch(&self.options, &self.includes)
        {
            let warning = self.options.allow(sketch, unit, &self.includes);
            self.compilation.diagnostics.extend(warning);
            return Ok(match (sketch, source.stage) {
                (Sketch::WebGl(_), Some(given)) => given.inner(),
                _ => sketch.stage(),
            });
        }
        self.stage(source, unit, fallback)
    }

    pub fn module(&mut self, source: &Source, fallback: Option<Stage>) -> Step<Module> {
        let module = match &source.code {
            Code::Spirv(bytes) => self.compilation.spirv_file_to_ir(bytes, &self.options),
            Code::Glsl(unit) => {
                let stage = self.prepare(source, unit, fallback)?;
                self.compilation.source_to_ir(
                    std::slice::from_ref(unit),
                    stage,
                    &self.options,
                    &self.includes,
                )
            }
        };
        module.ok_or(Stop::Reported)
    }
}

pub struct Includes<'a>(&'a Options);

impl Includer for Includes<'_> {
    fn include(
        &self,
        name: &str,
        kind: IncludeKind,
        from: &str,
    ) -> Result<glisten_glsl::Include, String> {
        let Some(resolver) = &self.0.resolver else {
            return FileIncluder {
                folders: self.0.include_folders.clone(),
            }
            .include(name, kind, from);
        };
        match resolver.0(Include {
            name,
            from,
            is_angled: kind == IncludeKind::Angled,
        })?
        .code
        {
            Code::Glsl(Input { name, text }) => Ok(glisten_glsl::Include {
                identity: name.clone(),
                name,
                text,
            }),
            Code::Spirv(_) => Err("it is SPIR-V".into()),
        }
    }
}
