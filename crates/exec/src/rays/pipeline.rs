//! Ray tracing pipelines. Each shader is a kernel of its own, so a library is no more than a list of them.
//!
//! The launch is cut into *tiles*, each of which is one workgroup of the ray generation shader. An invocation keeps its
//! lane in every shader that runs for it.

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use glisten_base::{Diagnostic, limits};
use glisten_caps::Stage;
use glisten_ir::Module;

use super::stage::{Signature, wrap_stage};
use crate::{Bindings, DispatchError, Execution, Kernel, Launch, Options, Resource, select};

/// A handle starts with its group's index, counted from 1. One of zeros stands for a group without shaders.
pub const HANDLE_BYTES: usize = 32;

pub struct RayShader {
    pub(super) stage: Stage,
    pub(super) signature: Signature,
    kernel: Kernel,
}

impl RayShader {
    /// Recurses as deeply as the shader nests. The shaders of a pipeline have one layout and one size of subgroups.
    pub fn compile(
        mut module: Module,
        stage: Stage,
        options: &Options,
    ) -> Result<Self, Diagnostic> {
        // One batch is a whole workgroup, so that the lanes of a call are those of the exchange on every back end.
        let lanes = options.subgroup_size.clamp(16, 64);
        select(&mut module, stage, options)?;
        let wrap = |module: &mut Module| wrap_stage(module, lanes);
        let signature = options.runner.try_run("wrap_stage", &mut module, wrap)?;
        let options = Options {
            entry_point: None,
            width: Some(lanes),
            ..options.clone()
        };
        Ok(RayShader {
            stage,
            signature,
            kernel: Kernel::compile(module, &options)?,
        })
    }
}

/// The indices of shaders. One of the wrong stage is never run.
#[derive(Clone, Copy, Debug, Default)]
pub struct Group {
    /// A ray generation, miss or callable shader.
    pub general: Option<usize>,
    pub closest_hit: Option<usize>,
    pub any_hit: Option<usize>,
    pub intersection: Option<usize>,
}

impl Group {
    /// The same group, once so many shaders have been put before its own.
    pub fn after(self, count: usize) -> Group {
        let moved = |shader: Option<usize>| shader.map(|index| count + index);
        Group {
            general: moved(self.general),
            closest_hit: moved(self.closest_hit),
            any_hit: moved(self.any_hit),
            intersection: moved(self.intersection),
        }
    }
}

#[derive(Clone, Default)]
pub struct RayPipeline {
    pub shaders: Vec<Arc<RayShader>>,
    pub groups: Vec<Group>,
    /// The ray flags that every ray has.
    pub flags: u32,
    /// How deeply the program says that rays recurse. Only the sanitizer holds it to that.
    pub recursion_depth: usize,
}

/// A shader binding table.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Table {
    pub address: u64,
    pub size: u64,
    pub stride: u64,
}

/// What to trace: `VkTraceRaysIndirectCommand2KHR`.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Trace {
    /// The address and the size of one record.
    pub raygen: [u64; 2],
    pub miss: Table,
    pub hit: Table,
    pub callable: Table,
    pub size: [u32; 3],
    pub padding: u32,
}

/// What all shaders of one trace share.
pub struct Tracing<'a> {
    pub pipeline: &'a RayPipeline,
    pub trace: Trace,
    pub lanes: usize,
    pub tile_width: u32,
    /// How many shaders can be running within one another.
    pub nesting: usize,
}

impl Tracing<'_> {
    /// `origin` is that of the tile.
    pub fn launch_id(&self, [x, y, z]: [u32; 3], lane: usize) -> [u32; 3] {
        let lane = lane as u32;
        let row = lane >> self.tile_width.ilog2();
        let column = lane & (self.tile_width - 1);
        [x.saturating_add(column), y.saturating_add(row), z]
    }
}

impl RayPipeline {
    /// Its groups follow those that are there.
    pub fn add_library(&mut self, library: &RayPipeline) {
        let first = self.shaders.len();
        self.shaders.extend_from_slice(&library.shaders);
        self.groups
            .extend(library.groups.iter().map(|group| group.after(first)));
    }

    /// The buffers, images, samplers, structures and push constants that the shaders use.
    pub fn resources(&self) -> impl Iterator<Item = &Resource> {
        self.shaders
            .iter()
            .flat_map(|shader| shader.kernel.resources())
    }

    /// Those of the first shader, whose layout and timeout all share.
    pub fn options(&self) -> Option<&Options> {
        Some(self.shaders.first()?.kernel.options())
    }

    pub fn handle(group: usize) -> [u8; HANDLE_BYTES] {
        let mut handle = [0; HANDLE_BYTES];
        handle[..4].copy_from_slice(&(group as u32 + 1).to_le_bytes());
        handle
    }

    /// Runs on the current rayon thread pool.
    pub fn trace(
        &self,
        trace: Trace,
        bindings: Bindings,
        execution: &mut Execution,
    ) -> Result<(), DispatchError> {
        let Some(first) = self.shaders.first() else {
            return Ok(());
        };
        let [lanes, ..] = first.kernel.workgroup_size();
        let [width, height, depth] = trace.size;
        let tile_height = if height >= 4 { 4 } else { 1 };
        let recurses =
            |shader: &Arc<RayShader>| shader.signature.invokes && shader.stage != Stage::Raygen;
        let tracing = Tracing {
            pipeline: self,
            trace,
            lanes: lanes as usize,
            tile_width: lanes / tile_height,
            // Else the deepest is an any-hit shader within an intersection shader.
            nesting: if self.shaders.iter().any(recurses) {
                limits::NESTED_SHADERS.most as usize
            } else {
                3
            },
        };
        let mut launches = Vec::with_capacity(self.shaders.len());
        let mut first_message = 0;
        for RayShader { kernel, .. } in self.shaders.iter().map(|shader| &**shader) {
            if kernel.options().subgroup_size != first.kernel.options().subgroup_size {
                let problem = "the shaders of a pipeline differ in the size of their subgroups";
                return Err(DispatchError::Bindings(vec![problem.into()]));
            }
            let launch = Launch {
                groups: trace.size,
                first_message,
                tracing: Some(&tracing),
                ..kernel.launch(bindings)?
            };
            first_message += launch.variant.code.memory.messages.len() as u32;
            launches.push(launch);
        }
        let tile_width = tracing.tile_width;
        let tiles = [
            width.div_ceil(tile_width),
            height.div_ceil(tile_height),
            depth,
        ];
        execution.drive_grid(&launches, tiles, |worker, [x, y, z]| {
            worker.trace_tile([x * tile_width, y * tile_height, z]);
        })
    }
}
