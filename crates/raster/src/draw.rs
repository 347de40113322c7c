//! A draw call, from its indices to its tiles.

use std::ops::Range;
use std::sync::Mutex;

use glisten_exec::image::ImageView;
use glisten_exec::memory::Memory;
use glisten_exec::{Bindings, DispatchError, Execution, unpoisoned};
use rayon::prelude::*;

use crate::assemble::{self, Primitive};
use crate::batch::{self, Job};
use crate::coverage::{Rectangle, intersection};
use crate::depth_stencil::Tests;
use crate::state::Topology;
use crate::tile::Bins;
use crate::vertices::Vertices;
use crate::{Pipeline, setup};

/// The greatest width and height of a framebuffer or a viewport.
pub const MAX_SIZE: u32 = glisten_base::limits::FRAME_SIDE.most as u32;
/// The primitives that go through each step together, which bounds a draw's memory.
const WAVE: usize = 1 << 17;
/// The primitives of one job of set-up.
const SHARE: usize = 1 << 10;

#[derive(Clone, Copy, Debug)]
pub struct Viewport {
    pub corner: [f32; 2],
    /// A negative height turns the picture over.
    pub size: [f32; 2],
    /// At the near and far planes.
    pub depth: [f32; 2],
}

impl Viewport {
    pub fn whole(size: [u32; 2]) -> Viewport {
        Viewport {
            corner: [0.0; 2],
            size: size.map(|length| length as f32),
            depth: [0.0, 1.0],
        }
    }

    pub(crate) fn pixels(&self) -> Rectangle {
        [0, 1].map(|axis| {
            let from = self.corner[axis];
            let to = self.corner[axis] + self.size[axis];
            from.min(to) as u32..from.max(to) as u32
        })
    }
}

#[derive(Clone)]
pub struct Draw {
    pub topology: Topology,
    /// Vertex indices, or positions among the `indices`.
    pub vertices: Range<u32>,
    pub instances: Range<u32>,
    pub indices: Option<Indices>,
    pub vertex_buffers: Vec<Memory>,
    pub viewport: Viewport,
    /// The columns and the rows that may be drawn to.
    pub scissor: [Range<u32>; 2],
}

impl Draw {
    /// One instance of a list of triangles.
    pub fn new(vertices: Range<u32>, viewport: Viewport) -> Self {
        let topology = Topology::TriangleList;
        let scissor = [0..MAX_SIZE, 0..MAX_SIZE];
        Draw {
            topology,
            vertices,
            instances: 0..1,
            indices: None,
            vertex_buffers: Vec::new(),
            viewport,
            scissor,
        }
    }
}

#[derive(Clone)]
pub struct Indices {
    /// Of 32 bits each.
    pub values: Memory,
    /// The value that starts a new strip, fan or list.
    pub restart: Option<u32>,
    pub base_vertex: i32,
}

/// The first level and layer of each view is drawn to.
#[derive(Clone)]
pub struct Framebuffer {
    pub size: [u32; 2],
    /// One for each of the pipeline's colour targets.
    pub colors: Vec<ImageView>,
    pub depth_stencil: Option<ImageView>,
}

/// The memory that draws work in. It only ever grows, so that a draw like an earlier one allocates nothing.
#[derive(Default)]
pub struct Scratch {
    runs: Vec<Range<u32>>,
    primitives: Vec<Primitive>,
    vertices: Vertices,
    /// One for each job of set-up.
    shares: Vec<setup::Share>,
    bins: Bins,
    /// One for each worker.
    tiles: Vec<Mutex<batch::Scratch>>,
}

impl Pipeline {
    /// Draws on the current rayon thread pool.
    pub fn draw(
        &self,
        draw: &Draw,
        framebuffer: &Framebuffer,
        bindings: Bindings,
        execution: &mut Execution,
        scratch: &mut Scratch,
    ) -> Result<(), DispatchError> {
        self.check(draw, framebuffer)
            .map_err(|problem| DispatchError::Bindings(vec![problem]))?;
        let Execution { turn, stop, .. } = *execution;
        let Scratch {
            runs,
            primitives,
            vertices,
            shares,
            bins,
            tiles,
        } = scratch;
        let scissor = intersection(&draw.scissor, &framebuffer.size.map(|length| 0..length));
        let tests = self
            .depth_stencil
            .and_then(|layout| Tests::new(layout, &self.state));
        let [near, far] = if self.state.depth.clamp {
            draw.viewport.depth
        } else {
            [f32::MIN, f32::MAX]
        };
        tiles.resize_with(
            tiles.len().max(rayon::current_num_threads()),
            Mutex::default,
        );
        let mut all = assemble::primitives(draw, turn, runs).peekable();
        while all.peek().is_some() && !stop.is_set() {
            primitives.clear();
            primitives.extend(all.by_ref().take(WAVE));
            vertices.shade(self, draw, primitives, bindings, execution)?;

            let share_count = primitives.len().div_ceil(SHARE);
            shares.resize_with(shares.len().max(share_count), Default::default);
            let shares = &mut shares[..share_count];
            shares
                .par_iter_mut()
                .zip(primitives.par_chunks(SHARE))
                .for_each(|(share, primitives)| {
                    share.set_up(self, draw, &scissor, vertices, primitives)
                });
            bins.fill(framebuffer.size, shares, stop);

            let job = Job {
                pipeline: self,
                framebuffer,
                turn,
                vertices,
                shares,
                tests: tests.as_ref(),
                depth_range: [near.min(far), near.max(far)],
            };
            self.fragment
                .kernel
                .drive(bindings, execution, bins.tiles(), |worker, tile| {
                    let mut scratch = unpoisoned(tiles[worker.number()].lock());
                    batch::draw(job, worker, &mut scratch, tile)
                })?;
        }
        Ok(())
    }

    fn check(&self, draw: &Draw, framebuffer: &Framebuffer) -> Result<(), String> {
        let [width, height] = framebuffer.size;
        let Viewport {
            corner,
            size,
            depth,
        } = draw.viewport;
        if framebuffer
            .size
            .iter()
            .any(|length| !(1..=MAX_SIZE).contains(length))
        {
            return Err(format!(
                "a framebuffer is 1 to {MAX_SIZE} pixels wide and high, not {width} by {height}"
            ));
        }
        if !corner
            .iter()
            .chain(&size)
            .chain(&depth)
            .all(|number| number.abs() <= 2.0 * MAX_SIZE as f32)
        {
            return Err(format!(
                "the viewport reaches past the limit of {} pixels",
                2 * MAX_SIZE
            ));
        }
        let fits = |view: &ImageView, format| {
            let info = view.info();
            let is_large_enough =
                info.extent[0] >= width && info.extent[1] >= height && info.bytes() > 0;
            is_large_enough && info.format == format && info.samples == self.state.samples
        };
        let mut colors = framebuffer.colors.iter().zip(&self.state.colors);
        let colors_fit = framebuffer.colors.len() == self.state.colors.len()
            && colors.all(|(view, color)| fits(view, color.format));
        let depth_fits = match (&framebuffer.depth_stencil, self.state.depth_stencil_format) {
            (Some(view), Some(format)) => fits(view, format),
            (view, format) => view.is_none() && format.is_none(),
        };
        if !colors_fit || !depth_fits {
            return Err(format!(
                "the attachments are not all {width} by {height}, with the pipeline's formats and samples"
            ));
        }
        Ok(())
    }
}
