//! Running shaders on the CPU. The work is spread over the caller's rayon thread pool, or else the global one.
//!
//! The hidden items are for glisten's Python package. They have types of internal crates, and are not stable.

mod bindings;
mod call;
mod draw;
mod kernel;

pub use bindings::{Bindings, Foreign};
pub use call::{Value, call};
pub use draw::{Frame, Picture, Scene, draw, draw_texels};
use glisten_base::{Code, Span};
use glisten_device::DispatchError;
pub use kernel::Kernel;

use crate::session::{Session, Step, Stop};
use crate::{Error, Options};

/// What a shader had to say as it ran.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Log {
    /// The lines of `debugPrintfEXT`, in the order of the invocations.
    pub printed: String,
    /// Those of compiling the shader, and those of the run.
    pub warnings: Vec<crate::Diagnostic>,
}

fn executor_options(options: &Options) -> glisten_device::Options {
    let usual = glisten_device::Options::default();
    let subgroup_size = options.subgroup_size.unwrap_or(usual.subgroup_size);
    glisten_device::Options {
        subgroup_size,
        sanitize: options.sanitize,
        timeout: options.timeout,
        ..usual
    }
}

impl Session<'_> {
    /// Reports what the sanitizer found, and why a run did not finish.
    fn conclude<T>(
        &mut self,
        result: Result<T, DispatchError>,
        log: glisten_device::Log,
    ) -> Step<(T, Log)> {
        self.compilation.diagnostics.extend(log.findings);
        self.printed.clone_from(&log.printed);
        match result {
            Err(error @ DispatchError::Bindings(_)) => Err(Error::usage(error).into()),
            Err(error) => self.report(Err(Code::Timeout.error(Span::NONE, error.to_string()))),
            Ok(value) => Ok((
                value,
                Log {
                    printed: log.printed,
                    warnings: self.warnings().ok_or(Stop::Reported)?,
                },
            )),
        }
    }
}
