//! A draw call, from its indices to its tiles.

use std::ops::Range;

use glisten_exec::{Bindings, DispatchError, Stop};
use rayon::prelude::*;

use crate::batch::{self, Job};
use crate::coverage::{Rectangle, intersection};
use crate::depth_stencil::Tests;
use crate::state::Topology;
use crate::{Pipeline, assemble, setup, tile, vertices};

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

#[derive(Clone, Debug)]
pub struct Draw<'a> {
    pub topology: Topology,
    /// Vertex indices, or positions among the `indices`.
    pub vertices: Range<u32>,
    pub instances: Range<u32>,
    pub indices: Option<Indices<'a>>,
    pub vertex_buffers: &'a [&'a [u8]],
    pub viewport: Viewport,
    /// The columns and the rows that may be drawn to.
    pub scissor: [Range<u32>; 2],
}

impl Draw<'_> {
    /// One instance of a list of triangles.
    pub fn new(vertices: Range<u32>, viewport: Viewport) -> Self {
        let topology = Topology::TriangleList;
        let scissor = [0..MAX_SIZE, 0..MAX_SIZE];
        Draw {
            topology,
            vertices,
            instances: 0..1,
            indices: None,
            vertex_buffers: &[],
            viewport,
            scissor,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Indices<'a> {
    pub values: &'a [u32],
    /// The value that starts a new strip, fan or list.
    pub restart: Option<u32>,
    pub base_vertex: i32,
}

/// Texels lie as in an [`glisten_exec::image::Image`] of one level and one layer.
pub struct Framebuffer<'a> {
    pub size: [u32; 2],
    /// One for each of the pipeline's colour targets.
    pub colors: Vec<&'a mut [u8]>,
    pub depth_stencil: Option<&'a mut [u8]>,
}

impl Pipeline {
    /// Draws on the current rayon thread pool.
    pub fn draw(
        &self,
        draw: &Draw,
        framebuffer: &mut Framebuffer,
        bindings: &mut Bindings,
    ) -> Result<(), DispatchError> {
        self.check(draw, framebuffer)
            .map_err(|problem| DispatchError::Bindings(vec![problem]))?;
        Stop::after(self.timeout, |stop| {
            self.draw_waves(draw, framebuffer, bindings, stop)
        })?
    }

    fn draw_waves(
        &self,
        draw: &Draw,
        framebuffer: &mut Framebuffer,
        bindings: &mut Bindings,
        stop: &Stop,
    ) -> Result<(), DispatchError> {
        let scissor = intersection(&draw.scissor, &framebuffer.size.map(|length| 0..length));
        let tests = self
            .depth_stencil
            .and_then(|layout| Tests::new(layout, &self.state));
        let [near, far] = if self.state.depth.clamp {
            draw.viewport.depth
        } else {
            [f32::MIN, f32::MAX]
        };
        let mut all = assemble::primitives(draw).peekable();
        while all.peek().is_some() && !stop.is_set() {
            let mut primitives: Vec<_> = all.by_ref().take(WAVE).collect();
            let vertices = vertices::shade(self, draw, &mut primitives, bindings, stop)?;
            let set_up = |share| setup::triangles(self, draw, &scissor, &vertices, share);
            let triangles: Vec<_> = primitives.par_chunks(SHARE).map(set_up).collect();
            let tiles = tile::bin(
                framebuffer,
                triangles.iter().flatten().take_while(|_| !stop.is_set()),
            );
            let depth_range = [near.min(far), near.max(far)];
            let job = Job {
                pipeline: self,
                vertices: &vertices,
                tests: tests.as_ref(),
                depth_range,
            };
            self.fragment
                .kernel
                .drive(bindings, stop, tiles.into_iter(), |worker, tile| {
                    batch::draw(job, worker, tile)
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
        let formats = self
            .state
            .colors
            .iter()
            .map(|color| &color.format)
            .chain(&self.state.depth_stencil_format);
        let samples = width as usize * height as usize * self.state.samples as usize;
        let given = framebuffer
            .colors
            .iter()
            .chain(&framebuffer.depth_stencil)
            .map(|texels| texels.len());
        let agrees = framebuffer.colors.len() == self.state.colors.len()
            && given.eq(formats.map(|format| samples * format.bytes() as usize));
        agrees.then_some(()).ok_or_else(|| {
            format!(
                "the attachments are not all {width} by {height}, with the pipeline's formats and samples"
            )
        })
    }
}
