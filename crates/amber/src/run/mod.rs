//! Runs a script's commands.

mod graphics;
mod resources;
mod shader;

use std::mem::{Discriminant, discriminant};
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use glisten_base::{Arena, Code, Diagnostic, HashMap, HashSet, Sources, Span, has_errors};
use glisten_caps::Stage;
use glisten_compiler::Compilation;
use glisten_exec::{Bindings, Kernel, Log};
use glisten_raster::Shader;

use crate::script::*;
use crate::state::{Draw, GraphicsState};
use crate::{Pictures, expect};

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
    /// The script or a shader is wrong, needs what glisten lacks, or has a fault that the sanitizer found.
    NotRun,
}

pub struct Report {
    pub verdict: Verdict,
    pub sources: Sources,
    pub diagnostics: Vec<Diagnostic>,
    /// The lines of `debugPrintfEXT`.
    pub printed: String,
    pub pictures: Vec<Pictures>,
}

/// Runs the script that `path` holds. Shaders are compiled on the caller's stack, which must be deep.
pub fn run(path: &Path, text: Arc<str>, options: &Options) -> Report {
    let mut compilation = Compilation::default();
    compilation
        .sources
        .add(path.to_string_lossy().into(), text.clone(), Span::NONE);
    let mut record = Record::default();
    let script = crate::parse(&text, path.parent().unwrap_or(path)).and_then(unless_empty);
    if let Some(mut script) = compilation.report(script) {
        let buffers = std::mem::take(&mut script.buffers);
        let (kernels, drawers, clear_values) = Default::default();
        let script = &script;
        let compilation = &mut compilation;
        let record = &mut record;
        let mut runner = Runner {
            script,
            options,
            compilation,
            buffers,
            kernels,
            drawers,
            clear_values,
            record,
        };
        runner
            .prepare(&script.commands)
            .and_then(|()| runner.commands(&script.commands));
    }
    let Compilation {
        sources,
        mut diagnostics,
        ..
    } = compilation;
    let Record {
        failures,
        pictures,
        log,
    } = record;
    let mut seen = HashSet::default();
    diagnostics.extend(
        log.findings
            .into_iter()
            .filter(|finding| seen.insert((finding.span, finding.message.clone()))),
    );
    let verdict = match (has_errors(&diagnostics), failures.is_empty()) {
        (true, _) => Verdict::NotRun,
        (false, false) => Verdict::Failed,
        (false, true) => Verdict::Passed,
    };
    diagnostics.splice(..0, failures);
    Report {
        verdict,
        sources,
        diagnostics,
        printed: log.printed,
        pictures,
    }
}

fn unless_empty(script: Script) -> Result<Script, Diagnostic> {
    if script.commands.is_empty() {
        let start = Span { start: 1, end: 1 };
        return Err(Code::Script.error(start, "the script has no commands, so it tests nothing"));
    }
    Ok(script)
}

/// What the commands have found so far.
#[derive(Default)]
struct Record {
    /// Within a repeat, each expectation fails once.
    failures: Vec<Diagnostic>,
    pictures: Vec<Pictures>,
    log: Log,
}

/// Each step returns `None` if it reported an error that ends the run.
struct Runner<'a> {
    script: &'a Script,
    options: &'a Options,
    compilation: &'a mut Compilation,
    buffers: Arena<BufferId, Buffer>,
    kernels: HashMap<PipelineId, Kernel>,
    /// A pipeline is compiled apart for grids, which do not use its vertex data.
    drawers: HashMap<(PipelineId, Discriminant<Draw>), graphics::Compiled>,
    clear_values: HashMap<PipelineId, graphics::ClearValues>,
    record: &'a mut Record,
}

impl<'a> Runner<'a> {
    /// Compiles every pipeline that will run, so that what cannot run is refused before anything does.
    fn prepare(&mut self, commands: &[Command]) -> Option<()> {
        for Command { action, span } in commands {
            match action {
                Action::Dispatch(id, _) if !self.kernels.contains_key(id) => {
                    let kernel = self.compile(&self.script.pipelines[*id], *span)?;
                    self.kernels.insert(*id, kernel);
                }
                Action::Repeat(_, commands) => self.prepare(commands)?,
                Action::Draw(id, draw)
                    if !self.drawers.contains_key(&(*id, discriminant(draw))) =>
                {
                    let compiled = self.compile_graphics(*id, draw, *span)?;
                    self.drawers.insert((*id, discriminant(draw)), compiled);
                }
                _ => {}
            }
        }
        Some(())
    }

    fn compile(&mut self, pipeline: &Pipeline, span: Span) -> Option<Kernel> {
        let attachment = match &pipeline.shaders[..] {
            [only] if self.script.shaders[only.shader].stage == Stage::Compute => Ok(only),
            _ => Err(Code::Script.error(span, "a compute pipeline must have one compute shader")),
        };
        let attachment = self.compilation.report(attachment)?;
        let Shader { module, options } = self.shader(pipeline, attachment)?;
        self.check(
            Kernel::compile(module, &options),
            self.script.shaders[attachment.shader].span,
        )
    }

    fn compile_graphics(
        &mut self,
        id: PipelineId,
        draw: &Draw,
        span: Span,
    ) -> Option<graphics::Compiled> {
        let pipeline = &self.script.pipelines[id];
        let state = self.graphics(id, span)?;
        let mut shaders = [None, None];
        for attachment in &pipeline.shaders {
            let &crate::script::Shader { stage, span, .. } =
                &self.script.shaders[attachment.shader];
            let position = [Stage::Vertex, Stage::Fragment]
                .iter()
                .position(|&drawn| drawn == stage);
            let refusal = || {
                Code::Unsupported.refusal(
                    span,
                    format!("the rasterizer does not support {} shaders", stage.name()),
                )
            };
            shaders[self.check(position.ok_or_else(refusal), span)?] =
                Some(self.shader(pipeline, attachment)?);
        }
        let compiled = graphics::compile(shaders, state, draw, &mut self.buffers);
        self.check(compiled, span)
    }

    fn shader(&mut self, pipeline: &Pipeline, attachment: &Attachment) -> Option<Shader> {
        let module = shader::compile(
            self.compilation,
            self.script,
            attachment,
            self.options.target,
        )?;
        let options = resources::options(
            pipeline,
            attachment,
            &mut self.buffers,
            &self.options.executor,
        );
        Some(Shader {
            module,
            options: self.check(options, self.script.shaders[attachment.shader].span)?,
        })
    }

    fn graphics(&mut self, id: PipelineId, span: Span) -> Option<&'a GraphicsState> {
        let state = self.script.pipelines[id].graphics.as_ref();
        self.check(
            state.ok_or_else(|| Code::Script.error(span, "this needs a graphics pipeline")),
            span,
        )
    }

    /// Reports an error, at `span` if it has no place of its own.
    fn check<T>(&mut self, result: Result<T, Diagnostic>, span: Span) -> Option<T> {
        self.compilation
            .report(result.map_err(|error| locate(error, span)))
    }

    /// The timeout bounds all rounds together, since each of billions can be quick.
    fn repeat(&mut self, count: u32, commands: &[Command], span: Span) -> Option<()> {
        let start = Instant::now();
        (0..count).try_for_each(|_| {
            match self
                .options
                .executor
                .timeout
                .filter(|&limit| start.elapsed() > limit)
            {
                Some(limit) => self.check(
                    Err(Code::Timeout
                        .error(span, format!("the repeat did not finish in {limit:?}"))),
                    span,
                ),
                None => self.commands(commands),
            }
        })
    }

    fn commands(&mut self, commands: &[Command]) -> Option<()> {
        for &Command { ref action, span } in commands {
            match action {
                Action::Dispatch(id, groups) => {
                    let dispatch =
                        |bindings: &mut Bindings| self.kernels[id].dispatch(*groups, bindings);
                    let done = resources::with_bindings(
                        &self.script.pipelines[*id],
                        &mut self.buffers,
                        &mut self.record.log,
                        dispatch,
                    );
                    self.check(done, span)?;
                }
                Action::Draw(id, draw) => {
                    let state = self.graphics(*id, span)?;
                    let compiled = &self.drawers[&(*id, discriminant(draw))];
                    let pipeline = &self.script.pipelines[*id];
                    let log = &mut self.record.log;
                    let done =
                        graphics::draw(compiled, pipeline, state, draw, &mut self.buffers, log);
                    self.check(done, span)?;
                }
                Action::Clear(id) => {
                    let values = *self.clear_values.entry(*id).or_default();
                    let done =
                        graphics::clear(self.graphics(*id, span)?, values, &mut self.buffers);
                    self.check(done, span)?;
                }
                Action::SetClearColor(id, color) => {
                    self.clear_values.entry(*id).or_default().color = *color
                }
                Action::SetClearDepth(id, depth) => {
                    self.clear_values.entry(*id).or_default().depth = *depth
                }
                Action::SetClearStencil(id, stencil) => {
                    self.clear_values.entry(*id).or_default().stencil = *stencil
                }
                Action::Write {
                    buffer,
                    offset,
                    bytes,
                } => self.buffers[*buffer].bytes[*offset..][..bytes.len()].copy_from_slice(bytes),
                Action::Copy { from, to } => {
                    let from = self.buffers[*from].clone();
                    let to = &mut self.buffers[*to];
                    if !to.bytes.is_empty() && to.bytes.len() != from.bytes.len() {
                        return self
                            .compilation
                            .report(Err(Code::Script.error(span, "the buffers differ in size")));
                    }
                    (to.bytes, to.extent) = (from.bytes, to.extent.or(from.extent));
                }
                Action::Repeat(count, commands) => self.repeat(*count, commands, span)?,
                Action::Expect(buffer, expectation) => {
                    if let Err(message) = expect::check(&self.buffers, *buffer, expectation)
                        && self
                            .record
                            .failures
                            .iter()
                            .all(|failure| failure.span != span)
                    {
                        self.record
                            .failures
                            .push(Code::Expectation.error(span, message));
                        self.record.pictures.extend(Pictures::new(
                            &self.buffers,
                            *buffer,
                            expectation,
                            span,
                        ));
                    }
                }
            }
        }
        Some(())
    }
}

/// Puts a diagnostic that has no place of its own at `span`.
fn locate(error: Diagnostic, span: Span) -> Diagnostic {
    if error.span.is_none() {
        Diagnostic { span, ..error }
    } else {
        error
    }
}
