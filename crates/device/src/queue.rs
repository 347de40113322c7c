//! Runs command lists. Once its scratch memory has grown to fit some work, running that again allocates nothing.

use glisten_exec::memory::Heap;
use glisten_exec::{
    Bindings, DescriptorTable, DispatchError, Execution, Log, PipelineLayout, Timer, Workers,
};
use glisten_ir::SmallVec;
use glisten_raster::Framebuffer;

use crate::commands::Command;
use crate::{CommandList, DescriptorSet};

/// One item for each set. A pipeline with more sets than this holds in place is rare.
type PerSet<T> = SmallVec<[T; 32]>;

pub struct Queue {
    heap: Heap,
    workers: Workers,
    drawing: glisten_raster::Scratch,
    timer: Timer,
}

/// What the commands so far have bound.
#[derive(Default)]
struct State<'a> {
    sets: PerSet<(u32, &'a DescriptorSet)>,
    push_constants: &'a [u8],
    framebuffer: Option<&'a Framebuffer>,
}

impl Queue {
    pub(crate) fn new(heap: Heap) -> Queue {
        Queue {
            heap,
            workers: Workers::default(),
            drawing: Default::default(),
            timer: Timer::default(),
        }
    }

    /// Runs a list on the current rayon thread pool, up to its end or its first error. What shaders print and the
    /// sanitizer finds is added to `log`. This waits until the host has none of the device's memory mapped.
    pub fn run(&mut self, list: &CommandList, log: &mut Log) -> Result<(), DispatchError> {
        let Queue {
            heap,
            workers,
            drawing,
            timer,
        } = self;
        let turn = &heap.take_turn();
        let mut state = State::default();
        let mut execute =
            |limit, work: &mut dyn FnMut(&mut Execution) -> Result<(), DispatchError>| {
                timer.limit(limit, |stop| {
                    work(&mut Execution {
                        turn,
                        workers,
                        stop,
                        log,
                    })
                })
            };
        for command in &list.commands {
            match command {
                Command::BindSet(number, set) => {
                    state.sets.retain(|bound| bound.0 != *number);
                    state.sets.push((*number, set));
                }
                Command::PushConstants(bytes) => state.push_constants = bytes,
                Command::SetFramebuffer(framebuffer) => state.framebuffer = Some(framebuffer),
                Command::Dispatch(pipeline, groups) => {
                    let kernel = pipeline.kernel();
                    state.with_bindings(kernel.layout(), |bindings| {
                        execute(kernel.options().timeout, &mut |execution| {
                            kernel.dispatch(*groups, bindings, execution)
                        })
                    })?;
                }
                Command::Draw(pipeline, draw) => {
                    let missing =
                        || DispatchError::Bindings(vec!["a draw needs a framebuffer".into()]);
                    let framebuffer = state.framebuffer.ok_or_else(missing)?;
                    let options = pipeline.0.options();
                    state.with_bindings(&options.layout, |bindings| {
                        execute(options.timeout, &mut |execution| {
                            pipeline
                                .0
                                .draw(draw, framebuffer, bindings, execution, drawing)
                        })
                    })?;
                }
                Command::Clear(clear) => clear.run(turn),
                Command::Resolve(pipeline, views) => {
                    execute(None, &mut |execution| {
                        pipeline.0.resolve(&views[0], &views[1], execution)
                    })?;
                }
            }
        }
        Ok(())
    }
}

impl State<'_> {
    /// Keeps the sets of a layout from being written during `work`.
    fn with_bindings<T>(&self, layout: &PipelineLayout, work: impl FnOnce(Bindings) -> T) -> T {
        // A set that is bound twice is locked once, since a writer could come between two locks.
        let mut locked = PerSet::<(&DescriptorSet, _)>::new();
        let mut positions = PerSet::new();
        for (number, _) in layout.sets() {
            let bound = self.sets.iter().find(|bound| bound.0 == *number);
            positions.push(bound.map(|&(_, set)| {
                locked
                    .iter()
                    .position(|(other, _)| other.is(set))
                    .unwrap_or_else(|| {
                        locked.push((set, set.table()));
                        locked.len() - 1
                    })
            }));
        }
        let sets: PerSet<Option<&DescriptorTable>> = positions
            .iter()
            .map(|position| position.map(|at: usize| &*locked[at].1))
            .collect();
        work(Bindings {
            sets: &sets,
            push_constants: self.push_constants,
        })
    }
}
