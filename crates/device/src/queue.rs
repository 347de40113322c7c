//! Runs command lists. Once its scratch memory has grown to fit some work, running that again allocates nothing.
//!
//! Draws are held back until a command has to see their results, and then go to the rasterizer together.

use std::ops::Range;
use std::time::Duration;

use glisten_base::{Note, Span, set_bits};
use glisten_exec::memory::Turn;
use glisten_exec::{
    Bindings, DescriptorTable, DispatchError, Execution, Log, PipelineLayout, Timer, Workers,
};
use glisten_ir::SmallVec;
use glisten_raster::{Call, Clear, Feedback, FeedbackBuffer, MAX_CALLS, Statistic, Statistics};

use crate::commands::{Command, Ordered};
use crate::rays::{RayPipeline, Trace};
use crate::state::DynamicState;
use crate::{
    Attachments, ClearValue, CommandList, ComputePipeline, Condition, DescriptorSet, Device,
    DrawRange, FeedbackMemories, GraphicsProgram, IndirectDraws, Memory, QueryPool, crop,
    timestamp,
};

type Outcome = Result<(), DispatchError>;

pub struct Queue {
    device: Device,
    workers: Workers,
    timer: Timer,
    drawing: glisten_raster::Scratch,
    totals: Statistics,
    /// The sets of the work that is about to run, as they were when its commands were read.
    tables: Vec<Option<DescriptorTable>>,
}

impl Queue {
    pub(crate) fn new(device: Device) -> Queue {
        Queue {
            device,
            workers: Workers::default(),
            timer: Timer::default(),
            drawing: Default::default(),
            totals: Statistics::default(),
            tables: Vec::new(),
        }
    }

    /// Runs a list on the current rayon thread pool, up to its end or its first error. What shaders print and the
    /// sanitizer finds is added to `log`. This waits until the host has none of the device's memory mapped.
    pub fn run(&mut self, list: &CommandList, log: &mut Log) -> Outcome {
        let turn = &self.device.heap.take_turn();
        let mut run = Run {
            device: &self.device,
            engine: Engine {
                turn,
                workers: &mut self.workers,
                timer: &mut self.timer,
                log,
                note: None,
            },
            drawing: &mut self.drawing,
            tables: &mut self.tables,
            held: SmallVec::new(),
            attachments: None,
            is_skipping: false,
            feedback: None,
            totals: &self.totals,
            queries: SmallVec::new(),
        };
        let outcome = run.list(list).and_then(|()| run.draw_held());
        run.tables.clear();
        outcome
    }
}

/// What the commands of one list have bound so far.
#[derive(Default)]
struct Bound<'a> {
    /// More sets than this holds in place are rare.
    sets: SmallVec<[(u32, &'a DescriptorSet); 32]>,
    push_constants: &'a [u8],
    state: Option<&'a DynamicState>,
}

/// Runs kernels.
struct Engine<'a> {
    turn: &'a Turn<'a>,
    workers: &'a mut Workers,
    timer: &'a mut Timer,
    log: &'a mut Log,
    note: Option<&'a str>,
}

impl Engine<'_> {
    fn execute(
        &mut self,
        limit: Option<Duration>,
        work: impl FnOnce(&mut Execution) -> Outcome,
    ) -> Outcome {
        let known = self.log.findings.len();
        let outcome = self.timer.limit(limit, |stop| {
            work(&mut Execution {
                turn: self.turn,
                workers: self.workers,
                stop,
                log: self.log,
            })
        });
        for finding in &mut self.log.findings[known..] {
            finding.notes.extend(self.note.map(|note| Note {
                span: Span::NONE,
                message: note.into(),
            }));
        }
        outcome
    }

    /// Zeros where the memory has none.
    fn words<const COUNT: usize>(&self, memory: &Memory, offset: usize) -> [u32; COUNT] {
        let bytes = self.turn.bytes(memory);
        std::array::from_fn(|index| {
            let mut word = [0; 4];
            if bytes.contains(offset, 4 * index + 4) {
                bytes.read(offset + 4 * index, &mut word);
            }
            u32::from_le_bytes(word)
        })
    }
}

/// One run of a list, and of those that it executes.
struct Run<'a> {
    device: &'a Device,
    engine: Engine<'a>,
    drawing: &'a mut glisten_raster::Scratch,
    tables: &'a mut Vec<Option<DescriptorTable>>,
    /// Each draw that is held back, with the place of its sets among the tables.
    held: SmallVec<[(Call<'a>, Range<usize>); MAX_CALLS]>,
    attachments: Option<&'a Attachments>,
    /// Whether a condition has failed.
    is_skipping: bool,
    feedback: Option<Feedback<'a>>,
    totals: &'a Statistics,
    queries: SmallVec<[ActiveQuery<'a>; 4]>,
}

struct ActiveQuery<'a> {
    pool: &'a QueryPool,
    index: u32,
    /// What it counts, each with its total when the query began.
    starts: SmallVec<[(Statistic, u64); 16]>,
}

fn problem(message: impl Into<String>) -> DispatchError {
    DispatchError::Bindings(vec![message.into()])
}

impl<'a> Run<'a> {
    fn list(&mut self, list: &'a CommandList) -> Outcome {
        let mut bound = Bound::default();
        for command in &list.commands {
            match command {
                Command::BindSet(number, set) => {
                    bound.sets.retain(|each| each.0 != *number);
                    bound.sets.push((*number, set));
                }
                Command::PushConstants(bytes) => bound.push_constants = bytes,
                Command::SetDynamicState(state) => bound.state = Some(state),
                Command::SetCondition(condition) => {
                    let fails = |Condition { word, is_inverted }: &Condition| {
                        (self.engine.words(word, 0) == [0]) != *is_inverted
                    };
                    self.is_skipping = condition.as_ref().is_some_and(fails);
                }
                Command::SetNote(note) => self.engine.note = Some(note),
                Command::Draw(program, range) => self.draw(program, *range, [1; 3], &bound)?,
                Command::DrawIndirect(program, draws) => {
                    self.draw_indirect(program, draws, &bound)?
                }
                Command::DrawMeshes(program, groups) => {
                    self.draw(program, DrawRange::default(), *groups, &bound)?
                }
                Command::DrawCaptured(program, range, source) => {
                    let (counter, start, stride) = &**source;
                    let [end] = self.engine.words(counter, 0);
                    let count = end.saturating_sub(*start).checked_div(*stride);
                    let range = DrawRange {
                        count: count.unwrap_or(0),
                        ..*range
                    };
                    self.draw(program, range, [1; 3], &bound)?
                }
                Command::Execute(list) => self.list(list)?,
                Command::Convert(list) => {
                    let is_skipping = std::mem::take(&mut self.is_skipping);
                    let queries = std::mem::take(&mut self.queries);
                    self.list(list)?;
                    self.queries = queries;
                    self.is_skipping = is_skipping;
                }
                Command::Ordered(command) => {
                    self.draw_held()?;
                    self.ordered(command, &bound)?;
                }
            }
        }
        Ok(())
    }

    fn ordered(&mut self, command: &'a Ordered, bound: &Bound) -> Outcome {
        let turn = self.engine.turn;
        match command {
            Ordered::Barrier => {}
            Ordered::SetAttachments(attachments) => self.attachments = Some(attachments),
            Ordered::Dispatch(pipeline, base, groups) => {
                self.dispatch(pipeline, *base, *groups, bound)?
            }
            Ordered::DispatchIndirect(pipeline, groups) => {
                self.dispatch(pipeline, [0; 3], self.engine.words(groups, 0), bound)?;
            }
            Ordered::Structure(command) => {
                command.run(turn).map_err(problem)?;
                self.device.progress.announce();
            }
            Ordered::TraceRays(pipeline, work) => {
                let (trace, from) = **work;
                self.trace_rays(pipeline, from.apply(trace, turn), bound)?;
            }
            Ordered::Clear(clear) => clear.run(turn),
            Ordered::ClearAttachment(position, value, within) => {
                self.clear_attachment(*position, *value, within)?
            }
            Ordered::Resolve(pipeline, views) => {
                let [from, to] = &**views;
                self.engine
                    .execute(None, |execution| pipeline.0.resolve(from, to, execution))?;
            }
            Ordered::Transfer(transfer) => transfer.run(turn),
            Ordered::Set(signal, value) => signal.set(*value),
            Ordered::Wait(signal, value) => {
                let waited = self.device.wait(Duration::MAX, || signal.get() >= *value);
                waited.map_err(|_| problem("the device was lost during a wait"))?;
            }
            Ordered::ResetQueries(pool, range) => pool.reset(range.clone()),
            Ordered::BeginFeedback(memories) => self.begin_feedback(memories),
            Ordered::EndFeedback(counters) => self.end_feedback(counters),
            Ordered::BeginQuery(pool, index, stream) => {
                let statistics = pool.kind.statistics(*stream).into_iter();
                self.queries.push(ActiveQuery {
                    pool,
                    index: *index,
                    starts: statistics.map(|it| (it, self.totals.get(it))).collect(),
                });
            }
            Ordered::EndQuery(pool, index) => self.end_query(pool, *index),
            Ordered::WriteTimestamp(pool, index) => {
                self.complete_query(pool, *index, &[timestamp()])
            }
            Ordered::CopyQueries(pool, range, target, format) => {
                let (memory, stride) = &**target;
                let bytes = turn.bytes(memory);
                for (position, index) in range.clone().enumerate() {
                    pool.write(index, *format, |offset, number| {
                        let offset = position * stride + offset;
                        if bytes.contains(offset, number.len()) {
                            bytes.write(offset, number);
                        }
                    });
                }
            }
        }
        Ok(())
    }

    fn begin_feedback(&mut self, [buffers, counters]: &'a [FeedbackMemories; 2]) {
        self.feedback = Some(std::array::from_fn(|binding| {
            let counter = counters[binding].as_ref();
            let [offset] = counter.map_or([0], |counter| self.engine.words(counter, 0));
            Some(FeedbackBuffer {
                memory: buffers[binding].as_ref()?,
                offset: offset as usize,
            })
        }));
    }

    fn end_feedback(&mut self, counters: &FeedbackMemories) {
        for pair in self.feedback.take().into_iter().flatten().zip(counters) {
            if let (Some(buffer), Some(counter)) = pair
                && counter.size() >= 4
            {
                let word = (buffer.offset as u32).to_le_bytes();
                self.engine.turn.bytes(counter).write(0, &word);
            }
        }
    }

    /// Where work is counted, if any query is active.
    fn statistics(&self) -> Option<&'a Statistics> {
        (!self.queries.is_empty()).then_some(self.totals)
    }

    fn end_query(&mut self, pool: &QueryPool, index: u32) {
        let mut counts = SmallVec::<[u64; 16]>::new();
        let is_it = |query: &ActiveQuery| query.pool.is_same(pool) && query.index == index;
        if let Some(position) = self.queries.iter().position(is_it) {
            for (statistic, start) in self.queries.remove(position).starts {
                counts.push(self.totals.get(statistic).wrapping_sub(start));
            }
        }
        self.complete_query(pool, index, &counts);
    }

    fn complete_query(&self, pool: &QueryPool, index: u32, numbers: &[u64]) {
        let views = self
            .attachments
            .map_or(0, |pass| pass.view_mask.count_ones());
        pool.complete(index, numbers);
        for view in 1..views {
            pool.complete(index.saturating_add(view), &[]);
        }
        self.device.progress.announce();
    }

    /// Adds the tables of a layout's sets, and gives their place.
    fn take_tables(&mut self, layout: &PipelineLayout, bound: &Bound) -> Range<usize> {
        let start = self.tables.len();
        for (number, _) in layout.sets() {
            let set = bound.sets.iter().find(|each| each.0 == *number);
            self.tables.push(set.map(|(_, set)| set.table()));
        }
        start..self.tables.len()
    }

    fn dispatch(
        &mut self,
        pipeline: &ComputePipeline,
        base: [u32; 3],
        groups: [u32; 3],
        bound: &Bound,
    ) -> Outcome {
        if self.is_skipping {
            return Ok(());
        }
        let kernel = pipeline.kernel();
        if let Some(statistics) = self.statistics() {
            let factors = groups.into_iter().chain(kernel.workgroup_size());
            statistics.add(
                Statistic::COMPUTE_INVOCATIONS,
                factors.map(u64::from).fold(1, u64::wrapping_mul),
            );
        }
        let place = self.take_tables(kernel.layout(), bound);
        let bindings = Bindings {
            sets: &self.tables[place],
            push_constants: bound.push_constants,
        };
        let limit = kernel.options().timeout;
        self.engine.execute(limit, |execution| {
            kernel.dispatch(base, groups, bindings, execution)
        })?;
        self.tables.clear();
        Ok(())
    }

    fn trace_rays(&mut self, pipeline: &RayPipeline, trace: Trace, bound: &Bound) -> Outcome {
        let Some(options) = pipeline.options() else {
            return Ok(());
        };
        let place = self.take_tables(&options.layout, bound);
        let bindings = Bindings {
            sets: &self.tables[place],
            push_constants: bound.push_constants,
        };
        self.engine.execute(options.timeout, |execution| {
            pipeline.trace(trace, bindings, execution)
        })?;
        self.tables.clear();
        Ok(())
    }

    fn pass(&self) -> Result<&'a Attachments, DispatchError> {
        self.attachments
            .ok_or_else(|| problem("a draw needs a framebuffer"))
    }

    fn draw(
        &mut self,
        program: &'a GraphicsProgram,
        range: DrawRange,
        groups: [u32; 3],
        bound: &Bound<'a>,
    ) -> Outcome {
        let has_vertices = range.count != 0 && range.instances != 0;
        if self.is_skipping || !(has_vertices || program.draws_meshes()) {
            return Ok(());
        }
        let pipeline = &*program.0;
        let state = bound
            .state
            .ok_or_else(|| problem("a draw needs its dynamic state"))?;
        for view in set_bits(self.pass()?.view_mask.max(1).into()) {
            if pipeline.reports() || self.held.len() == MAX_CALLS {
                self.draw_held()?;
            }
            let call = Call {
                pipeline,
                state,
                range,
                groups,
                view: view as u32,
                bindings: Bindings {
                    sets: &[],
                    push_constants: bound.push_constants,
                },
                statistics: self.statistics(),
            };
            let place = self.take_tables(&pipeline.options().layout, bound);
            self.held.push((call, place));
            if pipeline.reports() {
                self.draw_held()?;
            }
        }
        Ok(())
    }

    fn draw_indirect(
        &mut self,
        program: &'a GraphicsProgram,
        draws: &IndirectDraws,
        bound: &Bound<'a>,
    ) -> Outcome {
        let [count] = match &draws.count_memory {
            Some(memory) => self.engine.words(memory, 0),
            None => [u32::MAX],
        };
        let is_indexed = bound.state.is_some_and(|state| state.indices.is_some());
        for draw_index in 0..count.min(draws.count) {
            let offset = draw_index as usize * draws.stride;
            let [count, instances, first, fourth, fifth] =
                self.engine.words(&draws.parameters, offset);
            let range = DrawRange {
                first,
                count,
                base_vertex: if is_indexed { fourth as i32 } else { 0 },
                first_instance: if is_indexed { fifth } else { fourth },
                instances,
                draw_index,
            };
            let groups = [count, instances, first];
            self.draw(program, range, groups, bound)?;
        }
        Ok(())
    }

    fn draw_held(&mut self) -> Outcome {
        let Some((first, _)) = self.held.first() else {
            return Ok(());
        };
        let limit = first.pipeline.options().timeout;
        let attachments = self.pass()?;
        let mut calls = SmallVec::<[Call; MAX_CALLS]>::new();
        for (mut call, place) in self.held.drain(..) {
            call.bindings.sets = &self.tables[place];
            calls.push(call);
        }
        let draw = |execution: &mut Execution| {
            let feedback = self.feedback.as_mut();
            glisten_raster::draw(&calls, attachments, feedback, execution, self.drawing)
        };
        self.engine.execute(limit, draw)?;
        drop(calls);
        self.tables.clear();
        Ok(())
    }

    fn clear_attachment(
        &self,
        position: usize,
        value: ClearValue,
        within: &[Range<u32>; 3],
    ) -> Outcome {
        let pass = self.pass()?;
        let value = match value {
            ClearValue::DepthStencil(depth, _) if pass.stencil.is_none() => {
                ClearValue::Depth(depth)
            }
            ClearValue::DepthStencil(_, stencil) if pass.depth.is_none() => {
                ClearValue::Stencil(stencil)
            }
            _ => value,
        };
        let view = match value {
            ClearValue::Color(_) | ClearValue::Words(_) => {
                pass.colors.get(position).and_then(Option::as_ref)
            }
            ClearValue::Stencil(_) => pass.stencil.as_ref(),
            ClearValue::Depth(_) | ClearValue::DepthStencil(..) => pass.depth.as_ref(),
        };
        if self.is_skipping {
            return Ok(());
        }
        let Some(view) = view else {
            return Ok(());
        };
        let [columns, rows, _] = within;
        for layers in pass.layers_of(within[2].clone()) {
            let part = crop(view, &[columns.clone(), rows.clone(), layers]).map_err(problem)?;
            let clear = Clear::new(&part, value).map_err(|error| problem(error.message))?;
            clear.run(self.engine.turn);
        }
        Ok(())
    }
}
