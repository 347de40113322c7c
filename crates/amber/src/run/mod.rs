//! Runs a script's commands.

mod compute;
mod shader;

use std::path::Path;
use std::sync::Arc;

use glisten_base::{Arena, Diagnostic, HashMap, HashSet, Sources, Span, has_errors};
use glisten_caps::Stage;
use glisten_driver::Compilation;
use glisten_exec::Kernel;

use crate::expect;
use crate::script::*;

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// For shaders that name no target of their own.
    pub target: Target,
    /// A pipeline adds its entry point, specialization and descriptors to these.
    pub executor: glisten_exec::Options,
}

/// Worse is greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Passed,
    /// The script ran to its end, and an expectation did not hold.
    Failed,
    /// The script or a shader is wrong, or needs what glisten lacks.
    NotRun,
}

pub struct Report {
    pub verdict: Verdict,
    pub sources: Sources,
    pub diagnostics: Vec<Diagnostic>,
}

/// Runs the script that `path` holds. Shaders are compiled on the caller's stack, which must be deep.
pub fn run(path: &Path, text: Arc<str>, options: &Options) -> Report {
    let mut compilation = Compilation::default();
    compilation.sources.add(path.to_string_lossy().into(), text.clone(), Span::NONE);
    let mut failures = Vec::new();
    if let Some(mut script) = compilation.report(crate::parse(&text, path.parent().unwrap_or(path))) {
        let buffers = std::mem::take(&mut script.buffers);
        let (kernels, failed) = Default::default();
        let compilation = &mut compilation;
        let mut runner = Runner {
            script: &script,
            options,
            compilation,
            buffers,
            kernels,
            failed,
            failures: &mut failures,
        };
        runner.prepare(&script.commands).and_then(|()| runner.commands(&script.commands));
    }
    let Compilation { sources, mut diagnostics } = compilation;
    let verdict = match (has_errors(&diagnostics), failures.is_empty()) {
        (true, _) => Verdict::NotRun,
        (false, false) => Verdict::Failed,
        (false, true) => Verdict::Passed,
    };
    diagnostics.splice(..0, failures);
    Report { verdict, sources, diagnostics }
}

/// Each step returns `None` if it reported an error that ends the run.
struct Runner<'a> {
    script: &'a Script,
    options: &'a Options,
    compilation: &'a mut Compilation,
    buffers: Arena<BufferId, Buffer>,
    kernels: HashMap<PipelineId, Kernel>,
    /// The expectations that have failed: within a repeat, each is reported once.
    failed: HashSet<Span>,
    failures: &'a mut Vec<Diagnostic>,
}

impl Runner<'_> {
    /// Compiles every pipeline that will run, so that what cannot run is refused before anything does.
    fn prepare(&mut self, commands: &[Command]) -> Option<()> {
        for Command { action, span } in commands {
            match action {
                Action::Dispatch(id, _) if !self.kernels.contains_key(id) => {
                    let kernel = self.compile(&self.script.pipelines[*id], *span)?;
                    self.kernels.insert(*id, kernel);
                }
                Action::Repeat(_, commands) => self.prepare(commands)?,
                Action::Draw(..) | Action::Clear(_) => {
                    let error = Diagnostic::unsupported(*span, "graphics pipelines are not supported");
                    self.compilation.report(Err(error))?
                }
                _ => {}
            }
        }
        Some(())
    }

    fn compile(&mut self, pipeline: &Pipeline, span: Span) -> Option<Kernel> {
        let attachment = match &pipeline.shaders[..] {
            [only] if self.script.shaders[only.shader].stage == Stage::Compute => Ok(only),
            _ => Err(Diagnostic::error(span, "a compute pipeline must have one compute shader")),
        };
        let attachment = self.compilation.report(attachment)?;
        let module = shader::compile(self.compilation, self.script, attachment, self.options.target)?;
        let kernel =
            compute::compile(module, pipeline, attachment, &mut self.buffers, &self.options.executor);
        self.compilation
            .report(kernel.map_err(|error| locate(error, self.script.shaders[attachment.shader].span)))
    }

    fn commands(&mut self, commands: &[Command]) -> Option<()> {
        for &Command { ref action, span } in commands {
            match action {
                Action::Dispatch(id, groups) => {
                    let done = compute::dispatch(
                        &self.kernels[id],
                        &self.script.pipelines[*id],
                        *groups,
                        &mut self.buffers,
                    );
                    self.compilation.report(done.map_err(|error| locate(error, span)))?;
                }
                Action::Write { buffer, offset, bytes } => {
                    self.buffers[*buffer].bytes[*offset..][..bytes.len()].copy_from_slice(bytes)
                }
                Action::Copy { from, to } => {
                    let (from, to) = (self.buffers[*from].clone(), &mut self.buffers[*to]);
                    if !to.bytes.is_empty() && to.bytes.len() != from.bytes.len() {
                        return self
                            .compilation
                            .report(Err(Diagnostic::error(span, "the buffers differ in size")));
                    }
                    (to.bytes, to.extent) = (from.bytes, to.extent.or(from.extent));
                }
                Action::Repeat(count, commands) => (0..*count).try_for_each(|_| self.commands(commands))?,
                Action::Expect(buffer, expectation) => {
                    if let Err(message) = expect::check(&self.buffers, *buffer, expectation)
                        && self.failed.insert(span)
                    {
                        self.failures.push(Diagnostic::error(span, message));
                    }
                }
                // Only drawing and clearing would read these, and `prepare` refuses both.
                Action::SetClearColor(..)
                | Action::SetClearDepth(..)
                | Action::SetClearStencil(..)
                | Action::Draw(..)
                | Action::Clear(_) => {}
            }
        }
        Some(())
    }
}

/// Puts a diagnostic that has no place of its own at `span`.
fn locate(error: Diagnostic, span: Span) -> Diagnostic {
    if error.span.is_none() { Diagnostic { span, ..error } } else { error }
}
