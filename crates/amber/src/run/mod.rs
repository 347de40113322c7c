//! Runs a script's commands.

mod graphics;
mod rays;
mod resources;
mod shader;

use std::mem::{Discriminant, discriminant};
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use glisten_base::{Code, Diagnostic, HashMap, HashSet, Sources, Span, has_errors};
use glisten_caps::Stage;
use glisten_compiler::Compilation;
use glisten_device::rays::RayPipeline;
use glisten_device::{CommandList, ComputePipeline, DispatchError, FittedSets, Log, Queue, Shader};
use resources::{Buffers, error};

use crate::script::*;
use crate::state::{Draw, GraphicsState};
use crate::{Pictures, expect};

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// For shaders that name no target of their own.
    pub target: Target,
    /// A pipeline adds its entry point, specialization and layout to these.
    pub executor: glisten_device::Options,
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
        let buffers = Buffers::new(&script, buffers);
        let mut runner = Runner {
            script: &script,
            options,
            compilation: &mut compilation,
            queue: buffers.device.queue(),
            buffers,
            sets: HashMap::default(),
            kernels: HashMap::default(),
            tracers: HashMap::default(),
            drawers: HashMap::default(),
            clear_values: HashMap::default(),
            record: &mut record,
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
    buffers: Buffers,
    queue: Queue,
    sets: HashMap<PipelineId, FittedSets>,
    kernels: HashMap<PipelineId, ComputePipeline>,
    tracers: HashMap<PipelineId, Arc<RayPipeline>>,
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
                    let kernel = self.compile(*id, *span)?;
                    self.kernels.insert(*id, kernel);
                }
                Action::Trace(id, _) if !self.tracers.contains_key(id) => {
                    let pipeline = self.compile_rays(*id)?;
                    self.tracers.insert(*id, pipeline);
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

    fn compile(&mut self, id: PipelineId, span: Span) -> Option<ComputePipeline> {
        let pipeline = &self.script.pipelines[id];
        let attachment = match &pipeline.shaders[..] {
            [only] if self.script.shaders[only.shader].stage == Stage::Compute => Ok(only),
            _ => Err(Code::Script.error(span, "a compute pipeline must have one compute shader")),
        };
        let attachment = self.compilation.report(attachment)?;
        let Shader { module, options } = self.shader(id, attachment)?;
        self.check(
            ComputePipeline::compile(module, &options),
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
        let mut shaders = Vec::new();
        for attachment in &pipeline.shaders {
            let stage = self.script.shaders[attachment.shader].stage;
            shaders.push((stage, self.shader(id, attachment)?));
        }
        let compiled = graphics::compile(shaders, state, draw, &self.buffers);
        self.check(compiled, span)
    }

    fn shader(&mut self, id: PipelineId, attachment: &Attachment) -> Option<Shader> {
        let module = shader::compile(self.compilation, self.script, attachment, self.options)?;
        let pipeline = &self.script.pipelines[id];
        if !self.sets.contains_key(&id) {
            let sets = self.check(
                self.buffers.sets(pipeline),
                self.script.shaders[attachment.shader].span,
            )?;
            self.sets.insert(id, sets);
        }
        let usual = self.sets[&id].options(&self.options.executor);
        let options = glisten_device::Options {
            entry_point: Some(attachment.entry_point.clone()),
            specialization: attachment
                .specializations
                .iter()
                .map(|&(id, number)| (id, number.bits))
                .collect(),
            subgroup_size: pipeline.subgroup_size.unwrap_or(usual.subgroup_size),
            clamp_indices: pipeline.clamps_indices,
            ..usual
        };
        Some(Shader { module, options })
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
        for _ in 0..count {
            if let Some(limit) = self.options.executor.timeout
                && start.elapsed() > limit
            {
                return self.check(
                    Err(Code::Timeout
                        .error(span, format!("the repeat did not finish in {limit:?}"))),
                    span,
                );
            }
            self.commands(commands)?;
        }
        Some(())
    }

    fn commands(&mut self, commands: &[Command]) -> Option<()> {
        for &Command { ref action, span } in commands {
            let done = match action {
                Action::Dispatch(id, groups) => self.dispatch(*id, *groups),
                Action::Draw(id, draw) => {
                    let state = self.graphics(*id, span)?;
                    self.draw(*id, state, draw)
                }
                Action::Trace(id, trace) => self.trace(*id, trace),
                Action::Clear(id) => {
                    let state = self.graphics(*id, span)?;
                    self.clear(*id, state)
                }
                Action::Copy { from, to } => self.buffers.copy(*from, *to),
                Action::Write {
                    buffer,
                    offset,
                    bytes,
                } => {
                    self.buffers.memory(*buffer).write()[*offset..][..bytes.len()]
                        .copy_from_slice(bytes);
                    Ok(())
                }
                Action::SetClearColor(id, color) => {
                    self.clear_values.entry(*id).or_default().color = *color;
                    continue;
                }
                Action::SetClearDepth(id, depth) => {
                    self.clear_values.entry(*id).or_default().depth = *depth;
                    continue;
                }
                Action::SetClearStencil(id, stencil) => {
                    self.clear_values.entry(*id).or_default().stencil = *stencil;
                    continue;
                }
                Action::Repeat(count, commands) => {
                    self.repeat(*count, commands, span)?;
                    continue;
                }
                Action::Expect(buffer, expectation) => {
                    self.expect(*buffer, expectation, span);
                    continue;
                }
            };
            self.buffers.forget_copies();
            self.check(done, span)?;
        }
        Some(())
    }

    /// A list that has a pipeline's resources bound, if nothing is missing of those that its shaders use.
    fn begin<'r>(
        &self,
        id: PipelineId,
        used: impl Iterator<Item = &'r glisten_device::Resource>,
    ) -> Result<CommandList, Diagnostic> {
        let given = self.script.pipelines[id]
            .push_constants
            .map(|buffer| self.buffers.memory(buffer).read());
        let push_constants = given.as_deref().unwrap_or_default();
        self.sets[&id].check(used, push_constants).map_err(error)?;
        let mut commands = CommandList::default();
        self.sets[&id].bind(&mut commands);
        commands.push_constants(push_constants);
        Ok(commands)
    }

    fn dispatch(&mut self, id: PipelineId, groups: [u32; 3]) -> Result<(), Diagnostic> {
        let pipeline = &self.kernels[&id];
        let mut commands = self.begin(id, pipeline.resources())?;
        commands.dispatch(pipeline, groups);
        self.submit(&commands)
    }

    fn draw(
        &mut self,
        id: PipelineId,
        state: &GraphicsState,
        draw: &Draw,
    ) -> Result<(), Diagnostic> {
        let compiled = &self.drawers[&(id, discriminant(draw))];
        let mut commands = self.begin(id, compiled.pipeline.resources())?;
        graphics::draw(compiled, state, draw, &self.buffers, &mut commands)?;
        self.submit(&commands)
    }

    fn clear(&mut self, id: PipelineId, state: &GraphicsState) -> Result<(), Diagnostic> {
        let values = *self.clear_values.entry(id).or_default();
        let mut commands = CommandList::default();
        graphics::clear(state, values, &self.buffers, &mut commands)?;
        self.submit(&commands)
    }

    fn submit(&mut self, commands: &CommandList) -> Result<(), Diagnostic> {
        let ran = self.queue.run(commands, &mut self.record.log);
        ran.map_err(|failure| match failure {
            DispatchError::TimedOut(_) => Code::Timeout.error(Span::NONE, failure.to_string()),
            DispatchError::Bindings(_) => error(failure),
        })
    }

    fn expect(&mut self, buffer: BufferId, expectation: &Expectation, span: Span) {
        let other = match *expectation {
            Expectation::SameBytes(other)
            | Expectation::RootMeanSquare(other, _)
            | Expectation::Histogram(other, _) => Some(other),
            Expectation::Values { .. } | Expectation::Pixels { .. } => None,
        };
        let buffers = self.buffers.read_back(other.into_iter().chain([buffer]));
        let Record {
            failures, pictures, ..
        } = self.record;
        if let Err(message) = expect::check(buffers, buffer, expectation)
            && failures.iter().all(|failure| failure.span != span)
        {
            failures.push(Code::Expectation.error(span, message));
            pictures.extend(Pictures::new(buffers, buffer, expectation, span));
        }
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
