//! The draws of a pass, from their indices to their tiles.
//!
//! Each stage before the rasterizer cuts what it is given into pieces, and runs a *round* of them at a time, on all
//! threads. The next stage takes all that a round made before the next round starts, so memory stays bounded however
//! much a draw amplifies. The last stage's jobs also set up and bin their triangles. Those wait until there are enough
//! for a *wave*, in which each tile is drawn by one thread, with the triangles of all the wave's draws in their order.

use std::ops::Range;
use std::sync::Mutex;

use glisten_base::unpoisoned;
use glisten_exec::image::ImageView;
use glisten_exec::{Bindings, DispatchError, Execution, Kernel, Launch};
use glisten_ir::SmallVec;

use crate::chain::{self, Job, Link, Piece};
use crate::coverage::Rectangle;
use crate::depth_stencil::Layout;
use crate::feedback::{self, Feedback};
use crate::limits::{MAX_PATCH_SIZE, MAX_SIZE};
use crate::painter::{self, Wave};
use crate::quad::TriangleId;
use crate::share::Share;
use crate::state::{DynamicState, Topology, Viewport};
use crate::tile::{self, Tiles};
use crate::{Pipeline, Statistic, Statistics, setup};

/// So many draws can go together without an allocation.
pub const MAX_CALLS: usize = 256;
/// The most pieces in a round, and about the most that their weights add up to.
const ROUND_PIECES: usize = 256;
const ROUND_WEIGHT: usize = 1 << 16;
/// A wave is drawn once it has so many shares, or so many triangles and vertices.
const WAVE_SHARES: usize = 256;
const WAVE_LOAD: usize = 1 << 17;
const _: () = assert!(WAVE_SHARES + ROUND_PIECES <= TriangleId::SHARES);

type Outcome = Result<(), DispatchError>;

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
    /// Where the pipeline draws meshes, only its `draw_index` counts, and `groups` has the workgroups.
    pub range: DrawRange,
    pub groups: [u32; 3],
    pub view: u32,
    pub bindings: Bindings<'a>,
    /// Only while a query counts.
    pub statistics: Option<&'a Statistics>,
}

impl Call<'_> {
    pub(crate) fn count(&self, statistic: Statistic, count: u64) {
        if let Some(statistics) = self.statistics {
            statistics.add(statistic, count);
        }
    }
}

/// The memory that draws work in. It only ever grows, so that draws like earlier ones allocate nothing.
#[derive(Default)]
pub struct Scratch {
    /// One for each call, which its first stage takes its units from.
    roots: Vec<Share>,
    /// One for each stage of the longest chain.
    rounds: [Round; 4],
    wave: Vec<Share>,
    tiles: Tiles,
    workers: Vec<Mutex<WorkerScratch>>,
}

#[derive(Default)]
struct Round {
    pieces: Vec<Piece>,
    shares: Vec<Share>,
}

#[derive(Default)]
struct WorkerScratch {
    chain: chain::Scratch,
    setup: setup::Scratch,
    bins: tile::Scratch,
    painter: painter::Scratch,
}

/// The shares at these positions, for which the list grows if it has to.
fn reserve(shares: &mut Vec<Share>, positions: Range<usize>) -> &mut [Share] {
    shares.resize_with(shares.len().max(positions.end), Share::default);
    &mut shares[positions]
}

/// Draws on the current rayon thread pool. Each sample is blended in the order of the calls, but their shaders overlap.
pub fn draw(
    calls: &[Call],
    attachments: &Attachments,
    feedback: Option<&mut Feedback>,
    execution: &mut Execution,
    scratch: &mut Scratch,
) -> Outcome {
    let problem = |problem| DispatchError::Bindings(vec![problem]);
    for call in calls {
        check(call, attachments).map_err(problem)?;
        check_topology(call).map_err(problem)?;
    }
    let layout = Layout::of_pass(attachments).map_err(|error| problem(error.message))?;
    let threads = rayon::current_num_threads().max(scratch.workers.len());
    scratch.workers.resize_with(threads, Mutex::default);
    let roots = reserve(&mut scratch.roots, 0..calls.len());
    for (position, (call, root)) in calls.iter().zip(&mut *roots).enumerate() {
        root.call = position;
        chain::start(call, execution.turn, root);
    }
    let mut drawer = Drawer {
        calls,
        attachments,
        layout,
        feedback,
        execution,
        workers: &scratch.workers,
        tiles: &mut scratch.tiles,
        wave: &mut scratch.wave,
        wave_shares: 0,
        wave_load: 0,
        stipple_counter: 0.0,
    };
    let length = |root: &Share| calls[root.call].pipeline.links.len();
    for alike in roots.chunk_by(|a, b| length(a) == length(b)) {
        drawer.feed(0, alike, &mut scratch.rounds[..length(&alike[0])])?;
    }
    drawer.draw_wave()
}

struct Drawer<'a, 'e, 'f> {
    calls: &'a [Call<'a>],
    attachments: &'a Attachments,
    layout: Option<Layout>,
    feedback: Option<&'a mut Feedback<'f>>,
    execution: &'a mut Execution<'e>,
    workers: &'a [Mutex<WorkerScratch>],
    tiles: &'a mut Tiles,
    /// Its first so many shares wait to be drawn.
    wave: &'a mut Vec<Share>,
    wave_shares: usize,
    wave_load: usize,
    stipple_counter: f64,
}

impl Drawer<'_, '_, '_> {
    /// Runs the stage at `depth` on all of the sources, and the later ones on all that it makes. There is one round
    /// for each of those stages.
    fn feed(&mut self, depth: usize, sources: &[Share], rounds: &mut [Round]) -> Outcome {
        let mut weight = 0;
        rounds[0].pieces.clear();
        for (position, source) in sources.iter().enumerate() {
            let call = &self.calls[source.call];
            let link = &call.pipeline.links[depth];
            let mut left = 0..link.unit_count(call, source);
            while !left.is_empty() && !self.execution.stop.is_set() {
                let (end, own_weight) = link.cut(source, left.clone());
                let piece = Piece {
                    source: position,
                    units: left.start..end,
                };
                rounds[0].pieces.push(piece);
                left.start = end;
                weight += own_weight;
                if weight >= ROUND_WEIGHT || rounds[0].pieces.len() == ROUND_PIECES {
                    self.run_round(depth, sources, rounds)?;
                    rounds[0].pieces.clear();
                    weight = 0;
                }
            }
        }
        self.run_round(depth, sources, rounds)
    }

    fn run_round(&mut self, depth: usize, sources: &[Share], rounds: &mut [Round]) -> Outcome {
        let [
            Round {
                pieces,
                shares: made,
            },
            later @ ..,
        ] = rounds
        else {
            return Ok(());
        };
        let (Some(first), Some(last)) = (pieces.first(), pieces.last()) else {
            return Ok(());
        };
        let Drawer {
            calls,
            attachments,
            layout,
            workers,
            ..
        } = *self;
        let Execution { turn, stop, .. } = *self.execution;
        let is_last = later.is_empty();
        let shares = if is_last {
            reserve(self.wave, self.wave_shares..self.wave_shares + pieces.len())
        } else {
            reserve(made, 0..pieces.len())
        };
        let first_call = sources[first.source].call;
        let own_calls = &calls[first_call..=sources[last.source].call];
        let launches = launch_all(own_calls, |pipeline| pipeline.links[depth].kernel())?;
        let jobs = pieces.iter().zip(&mut *shares).enumerate();
        self.execution
            .drive(&launches, jobs, |worker, (number, (piece, share))| {
                let own = &mut *unpoisoned(workers[worker.number()].lock());
                let source = &sources[piece.source];
                let call = &calls[source.call];
                let job = Job {
                    call,
                    turn,
                    source,
                    units: piece.units.clone(),
                    number: number as u32,
                };
                worker.select(source.call - first_call);
                share.call = source.call;
                call.pipeline.links[depth].run(&job, &mut own.chain, worker, share);
                if is_last && !stop.is_set() {
                    setup::set_up(call, attachments, layout, &mut own.setup, share);
                    share.bins.fill(&share.triangles, &mut own.bins, stop);
                }
            })?;
        if stop.is_set() {
            return Ok(());
        } else if !is_last {
            return self.feed(depth + 1, &made[..pieces.len()], later);
        }

        for share in shares {
            for stroke in &mut share.strokes {
                stroke.count(&mut self.stipple_counter);
            }
            let call = &calls[share.call];
            for (stream, primitives) in share.streams.iter().enumerate() {
                call.count(Statistic::generated(stream), primitives.len() as u64);
            }
            if let Some(feedback) = &mut self.feedback {
                feedback::capture(call, turn, share, feedback);
            }
            self.wave_load += share.triangles.len() + share.records.count() as usize;
        }
        self.wave_shares += pieces.len();
        if self.wave_shares >= WAVE_SHARES || self.wave_load >= WAVE_LOAD {
            self.draw_wave()?;
        }
        Ok(())
    }

    fn draw_wave(&mut self) -> Outcome {
        let shares = &self.wave[..std::mem::take(&mut self.wave_shares)];
        self.wave_load = 0;
        if shares.is_empty() || self.execution.stop.is_set() {
            return Ok(());
        }
        self.tiles.gather(shares);
        let wave = Wave {
            calls: self.calls,
            attachments: self.attachments,
            layout: self.layout,
            turn: self.execution.turn,
            shares,
        };
        let workers = self.workers;
        let launches = launch_all(self.calls, |pipeline| &pipeline.fragment.kernel)?;
        self.execution
            .drive(&launches, self.tiles.iter(), |worker, tile| {
                let own = &mut *unpoisoned(workers[worker.number()].lock());
                painter::draw(wave, worker, &mut own.painter, tile);
            })
    }
}

fn launch_all<'a>(
    calls: &[Call<'a>],
    kernel_of: impl Fn(&Pipeline) -> &Kernel,
) -> Result<SmallVec<[Launch<'a>; MAX_CALLS]>, DispatchError> {
    let mut launches = SmallVec::new();
    for call in calls {
        launches.push(kernel_of(call.pipeline).launch(call.bindings)?);
    }
    Ok(launches)
}

/// Each stage must get the primitives that it is made for.
fn check_topology(call: &Call) -> Result<(), String> {
    let topology = call.state.topology;
    let mut corners = chain::grouping(call).corners();
    match &call.pipeline.links[..] {
        [Link::Vertex(_), Link::Control(_), ..] if topology != Topology::PatchList => {
            return Err(format!(
                "tessellation needs a list of patches, not {topology:?}"
            ));
        }
        [_, Link::Control(_), Link::Evaluation(link), ..] => {
            let size = call.state.patch_size;
            if !(1..=MAX_PATCH_SIZE).contains(&size) {
                return Err(format!(
                    "a patch has 1 to {MAX_PATCH_SIZE} vertices, not {size}"
                ));
            }
            corners = link.modes.subdivision.corners();
        }
        [Link::Vertex(_), ..] if topology == Topology::PatchList => {
            return Err("a list of patches needs tessellation shaders".into());
        }
        _ => {}
    }
    match call.pipeline.links.last() {
        Some(Link::Geometry(link)) if link.input_size != corners => Err(format!(
            "the geometry shader takes primitives of {} vertices, and is given those of {corners}",
            link.input_size
        )),
        _ => Ok(()),
    }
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
