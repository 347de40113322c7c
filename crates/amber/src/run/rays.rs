//! Builds a script's acceleration structures, and runs its ray tracing pipelines.

use std::sync::Arc;

use glisten_base::{Arena, Diagnostic};
use glisten_device::image::Format;
use glisten_device::rays::{self, Indirection, Primitives, RayPipeline, RayShader, Triangles};
use glisten_device::{Device, Memory, Shader};

use super::Runner;
use super::resources::error;
use crate::rays::*;
use crate::script::PipelineId;

pub(super) fn build_all(
    device: &Device,
    structures: &Arena<StructureId, Structure>,
) -> Result<Arena<StructureId, Memory>, String> {
    let mut built = Arena::<StructureId, Memory>::default();
    for structure in structures.values() {
        let memory = match structure {
            Structure::Bottom(geometries) => build_bottom_level(device, geometries)?,
            Structure::Top(instances) => {
                let placed = |&(bottom, description)| rays::InstanceDescription {
                    structure: Memory::address(&built[bottom]).unwrap_or(0),
                    ..description
                };
                device.build_top_level(&instances.iter().map(placed).collect::<Vec<_>>())?
            }
        };
        built.push(memory);
    }
    Ok(built)
}

fn build_bottom_level(device: &Device, geometries: &[Geometry]) -> Result<Memory, String> {
    let all: Vec<f32> = geometries
        .iter()
        .flat_map(|each| &each.coordinates)
        .copied()
        .collect();
    let (_memory, mut address) = device.upload(&all)?;
    let mut described = Vec::new();
    for Geometry {
        shape,
        coordinates,
        is_opaque,
    } in geometries
    {
        let primitives = match shape {
            Shape::Boxes => Primitives::Boxes {
                address,
                stride: 24,
            },
            Shape::Triangles => Primitives::Triangles(Triangles {
                format: Format::R32G32B32_SFLOAT,
                vertices: address,
                stride: 12,
                indices: 0,
                index_bytes: 0,
                transform: 0,
            }),
        };
        let geometry = rays::Geometry {
            primitives,
            is_opaque: *is_opaque,
        };
        described.push((geometry, (coordinates.len() / shape.coordinates()) as u32));
        address += size_of_val(&coordinates[..]) as u64;
    }
    device.build_structure(&described)
}

impl Runner<'_> {
    pub(super) fn compile_rays(&mut self, id: PipelineId) -> Option<Arc<RayPipeline>> {
        let pipeline = &self.script.pipelines[id];
        let state = pipeline.rays.as_ref()?;
        let mut compiled = RayPipeline {
            groups: state.groups.iter().map(|group| group.1).collect(),
            recursion_depth: state.recursion_depth.unwrap_or(1) as usize,
            ..RayPipeline::default()
        };
        for attachment in &pipeline.shaders {
            let source = &self.script.shaders[attachment.shader];
            let Shader { module, options } = self.shader(id, attachment)?;
            let shader = RayShader::compile(module, source.stage, &options);
            compiled
                .shaders
                .push(Arc::new(self.check(shader, source.span)?));
        }
        Some(Arc::new(compiled))
    }

    pub(super) fn trace(&mut self, id: PipelineId, trace: &Trace) -> Result<(), Diagnostic> {
        let pipeline = &self.tracers[&id];
        if pipeline.shaders.is_empty() {
            return Err(error("the pipeline has no shaders"));
        }
        let mut commands = self.begin(id, pipeline.resources())?;
        let table = |index: usize| {
            self.buffers
                .device
                .binding_table(&trace.tables[index])
                .map_err(error)
        };
        let tables = [table(0)?, table(1)?, table(2)?, table(3)?];
        let [raygen, miss, hit, callable] = tables.each_ref().map(|each| each.1);
        let work = rays::Trace {
            raygen: [raygen.address, raygen.stride],
            miss,
            hit,
            callable,
            size: trace.size,
            padding: 0,
        };
        commands.trace_rays(pipeline, work, Indirection::None);
        self.submit(&commands)
    }
}
