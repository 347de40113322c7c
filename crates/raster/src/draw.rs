//! The draws of a pass, from their indices to their tiles.
//!
//! Draws are cut into *shares* of primitives, and shares are gathered into *waves*. A wave has two steps, each of which
//! keeps all threads busy. First each share is assembled, shaded, set up and binned by one thread; any further stage
//! before the rasterizer is one more link of that job. Then each tile is drawn by one thread, with the triangles of all
//! the wave's draws in their order.

use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::AtomicU64;

use glisten_exec::image::ImageView;
use glisten_exec::{Bindings, DispatchError, Execution, Kernel, Launch, unpoisoned};
use glisten_ir::SmallVec;

use crate::assemble::{Assembly, Primitive, Run};
use crate::batch::{self, Wave};
use crate::coverage::Rectangle;
use crate::depth_stencil::Layout;
use crate::setup::{self, Triangle};
use crate::state::{DynamicState, Viewport};
use crate::tile::{Bins, Tiles};
use crate::vertices::{self, Vertices};
use crate::{Pipeline, Statistic, Statistics};

/// The greatest width and height of a framebuffer or a viewport.
pub const MAX_SIZE: u32 = glisten_base::limits::FRAME_SIDE.most as u32;
/// So many draws can go together without an allocation.
pub const MAX_CALLS: usize = 256;
/// The primitives of a wave, which bounds the memory of any draw.
const WAVE: u64 = 1 << 17;
/// The primitives of a share. Clipping and polygon modes leave it fewer than 2¹⁶ triangles.
const SHARE: u64 = 1 << 10;

/// What a pass draws to. Of each view, that is the first level.
#[derive(Clone, Default)]
pub struct Attachments {
    /// Nothing is drawn outside it.
    pub area: Rectangle,
    pub layers: u32,
    /// If it is not zero, each draw is repeated for the layer of each bit, with that as its view index.
    pub view_mask: u32,
    pub colors: Vec<Option<ImageView>>,
    /// If there are both, they are one view. Without one, its test always passes.
    pub depth: Option<ImageView>,
    pub stencil: Option<ImageView>,
}

impl Attachments {
    pub(crate) fn depth_stencil(&self) -> Option<&ImageView> {
        self.depth.as_ref().or(self.stencil.as_ref())
    }

    /// The layers that a clear or a resolve covers: those of the views, if the pass has any, and else those given.
    pub fn layers_of(&self, given: Range<u32>) -> impl Iterator<Item = Range<u32>> + use<> {
        let views =
            glisten_base::set_bits(self.view_mask.into()).map(|view| view as u32..view as u32 + 1);
        views.chain((self.view_mask == 0).then_some(given))
    }

    pub(crate) fn layer_count(&self) -> u32 {
        match self.view_mask.checked_ilog2() {
            Some(last) => last + 1,
            None => self.layers,
        }
    }
}

/// The numbers of a draw command.
#[derive(Clone, Copy, Debug, Default)]
pub struct DrawRange {
    /// A vertex index, or a position among the indices.
    pub first: u32,
    pub count: u32,
    /// What is added to each index.
    pub base_vertex: i32,
    pub first_instance: u32,
    pub instances: u32,
    /// Its position among the draws of one command.
    pub draw_index: u32,
}

/// One draw, for one view.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub pipeline: &'a Pipeline,
    pub state: &'a DynamicState,
    pub range: DrawRange,
    pub view: u32,
    pub bindings: Bindings<'a>,
    /// Where the samples that pass all tests are counted.
    pub occlusion: Option<&'a AtomicU64>,
    pub statistics: Option<&'a Statistics>,
}

impl Call<'_> {
    pub(crate) fn count(&self, statistic: Statistic, count: u64) {
        if let Some(statistics) = self.statistics {
            statistics.add(statistic, count);
        }
    }
}

/// Some consecutive primitives of one draw, and what becomes of them.
#[derive(Default)]
pub(crate) struct Share {
    /// Its position among the calls.
    pub call: usize,
    assembly: Assembly,
    /// Counted through all instances.
    ordinals: Range<u64>,
    pub vertices: Vertices,
    pub triangles: Vec<Triangle>,
    pub bins: Bins,
}

/// The memory that draws work in. It only ever grows, so that draws like earlier ones allocate nothing.
#[derive(Default)]
pub struct Scratch {
    runs: Vec<Run>,
    shares: Vec<Share>,
    tiles: Tiles,
    workers: Vec<Mutex<WorkerScratch>>,
}

#[derive(Default)]
struct WorkerScratch {
    primitives: Vec<Primitive>,
    cache: vertices::Cache,
    setup: setup::Scratch,
    sorted: Vec<u64>,
    batch: batch::Scratch,
}

/// Draws on the current rayon thread pool. Each sample is blended in the order of the calls, but their shaders overlap.
pub fn draw(
    calls: &[Call],
    attachments: &Attachments,
    execution: &mut Execution,
    scratch: &mut Scratch,
) -> Result<(), DispatchError> {
    let problem = |problem| DispatchError::Bindings(vec![problem]);
    for call in calls {
        check(call, attachments).map_err(problem)?;
    }
    let layout = Layout::of_pass(attachments).map_err(|error| problem(error.message))?;
    let threads = rayon::current_num_threads().max(scratch.workers.len());
    scratch.workers.resize_with(threads, Mutex::default);
    scratch.runs.clear();

    let mut share_count = 0;
    let mut primitive_count = 0;
    for (position, call) in calls.iter().enumerate() {
        let assembly = Assembly::new(call, execution.turn, &mut scratch.runs);
        let total = u64::from(assembly.per_instance) * u64::from(call.range.instances);
        call.count(
            Statistic::AssembledVertices,
            u64::from(assembly.vertices) * u64::from(call.range.instances),
        );
        call.count(Statistic::AssembledPrimitives, total);
        for first in (0..total).step_by(SHARE as usize) {
            if execution.stop.is_set() {
                return Ok(());
            }
            if share_count == scratch.shares.len() {
                scratch.shares.push(Share::default());
            }
            let share = &mut scratch.shares[share_count];
            share.call = position;
            share.assembly = assembly.clone();
            share.ordinals = first..total.min(first.saturating_add(SHARE));
            share_count += 1;
            primitive_count += share.ordinals.end - first;
            if primitive_count >= WAVE {
                scratch.wave(share_count, calls, attachments, layout, execution)?;
                share_count = 0;
                primitive_count = 0;
            }
        }
    }
    scratch.wave(share_count, calls, attachments, layout, execution)
}

impl Scratch {
    /// Draws the first so many shares.
    fn wave(
        &mut self,
        share_count: usize,
        calls: &[Call],
        attachments: &Attachments,
        layout: Option<Layout>,
        execution: &mut Execution,
    ) -> Result<(), DispatchError> {
        let Scratch {
            runs,
            shares,
            tiles,
            workers,
        } = self;
        let shares = &mut shares[..share_count];
        let turn = execution.turn;
        let stop = execution.stop;

        let launches = launch_all(calls, |pipeline| &pipeline.vertex.kernel)?;
        execution.drive(&launches, shares.iter_mut(), |worker, share| {
            let own = &mut *unpoisoned(workers[worker.number()].lock());
            let call = &calls[share.call];
            worker.select(share.call);
            let primitives = &mut own.primitives;
            let ordinals = share.ordinals.clone();
            share.assembly.list(call, turn, runs, ordinals, primitives);
            share
                .vertices
                .shade(call, turn, primitives, &mut own.cache, worker);
            share.triangles.clear();
            if !call.state.discards && !stop.is_set() {
                let stage = setup::Stage {
                    call,
                    attachments,
                    layout,
                    vertices: &share.vertices,
                };
                call.count(Statistic::ClippingInvocations, primitives.len() as u64);
                stage.set_up(primitives, &mut own.setup, &mut share.triangles);
            }
            share.bins.fill(&share.triangles, &mut own.sorted, stop);
        })?;
        if stop.is_set() {
            return Ok(());
        }

        tiles.gather(shares);
        let wave = Wave {
            calls,
            attachments,
            layout,
            turn,
            shares,
        };
        let launches = launch_all(calls, |pipeline| &pipeline.fragment.kernel)?;
        execution.drive(&launches, tiles.iter(), |worker, tile| {
            let own = &mut *unpoisoned(workers[worker.number()].lock());
            batch::draw(wave, worker, &mut own.batch, tile);
        })
    }
}

fn launch_all<'a>(
    calls: &[Call<'a>],
    kernel_of: fn(&Pipeline) -> &Kernel,
) -> Result<SmallVec<[Launch<'a>; MAX_CALLS]>, DispatchError> {
    let mut launches = SmallVec::new();
    for call in calls {
        launches.push(kernel_of(call.pipeline).launch(call.bindings)?);
    }
    Ok(launches)
}

fn check(call: &Call, attachments: &Attachments) -> Result<(), String> {
    let [width, height] = attachments.area.each_ref().map(|range| range.end);
    if width.max(height) > MAX_SIZE {
        return Err(format!(
            "a framebuffer is at most {MAX_SIZE} pixels wide and high, not {width} by {height}"
        ));
    }
    for (
        Viewport {
            corner,
            size,
            depth,
        },
        _,
    ) in &call.state.viewports
    {
        let mut numbers = corner.iter().chain(size).chain(depth);
        if !numbers.all(|number| number.abs() <= 2.0 * MAX_SIZE as f32) {
            return Err(format!(
                "the viewport reaches past the limit of {} pixels",
                2 * MAX_SIZE
            ));
        }
    }
    let state = &call.pipeline.state;
    let holds_area = |view: &ImageView| {
        let info = view.info();
        info.extent[0] >= width
            && info.extent[1] >= height
            && info.layers * info.extent[2] >= attachments.layer_count()
    };
    let mut fits = attachments.colors.iter().flatten().all(holds_area);
    for (view, target) in attachments.colors.iter().zip(&state.colors) {
        if let (Some(view), Some(target)) = (view, target) {
            fits &= view.info().format == target.format && view.info().samples == state.samples;
        }
    }
    if let Some(view) = attachments.depth_stencil() {
        fits &= holds_area(view) && view.info().samples == state.samples;
    }
    if fits || call.state.discards {
        return Ok(());
    }
    Err(format!(
        "the attachments are not all {width} by {height}, with the pipeline's formats and samples"
    ))
}
