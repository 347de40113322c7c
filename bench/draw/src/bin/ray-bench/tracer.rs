//! The scene and its shaders on one driver.

use std::path::Path;

use ash::vk;
use glisten_caps::{Client, Stage};
use glisten_compiler::{Compilation, FileIncluder, Input, Options};
use glisten_vulkan_host::{Binding, Buffer, Device, Dispatch, Result, Structure};

use crate::mesh::Mesh;

pub const WORK: [&str; 3] = ["build", "queries", "pipeline"];

/// The push constants.
#[derive(Clone, Copy)]
pub struct Frame {
    pub size: [u32; 2],
    pub samples: u32,
}

pub struct Tracer<'a> {
    device: &'a Device,
    /// For each of [`WORK`].
    commands: [vk::CommandBuffer; 3],
    picture: Buffer,
}

impl<'a> Tracer<'a> {
    pub fn new(device: &'a Device, mesh: &Mesh, frame: Frame) -> Result<Tracer<'a>> {
        let [width, height] = frame.size;
        let picture = device.buffer(&vec![0; 4 * (width * height) as usize])?;
        let vertices = device.buffer(bytemuck::cast_slice(&mesh.vertices))?;
        let triangles = device.buffer(bytemuck::cast_slice(&mesh.triangles))?;
        let geometry = vk::AccelerationStructureGeometryTrianglesDataKHR::default()
            .vertex_format(vk::Format::R32G32B32_SFLOAT)
            .vertex_data(address_of(device, &vertices))
            .vertex_stride(size_of_val(&mesh.vertices[0]) as u64)
            .max_vertex(mesh.vertices.len() as u32 - 1)
            .index_type(vk::IndexType::UINT32)
            .index_data(address_of(device, &triangles));
        let geometry = vk::AccelerationStructureGeometryKHR::default()
            .geometry_type(vk::GeometryTypeKHR::TRIANGLES)
            .geometry(vk::AccelerationStructureGeometryDataKHR {
                triangles: geometry,
            })
            .flags(vk::GeometryFlagsKHR::OPAQUE);
        let (bottom, build) = device.record_build(geometry, mesh.triangles.len() as u32)?;
        device.run(build)?;

        let binding = |binding| Binding {
            set: 0,
            binding,
            ty: match binding {
                0 => vk::DescriptorType::ACCELERATION_STRUCTURE_KHR,
                _ => vk::DescriptorType::STORAGE_BUFFER,
            },
        };
        let constants = [width, height, frame.samples];
        let push_constants = bytemuck::cast_slice(&constants);
        let sets = device.sets(&[0, 1, 2, 3].map(binding), push_constants.len() as u32)?;
        device.bind_structure(&sets, binding(0), top_level(device, bottom)?);
        for (number, buffer) in (1..).zip([&picture, &vertices, &triangles]) {
            device.bind_buffer(&sets, binding(number), buffer, buffer.bytes.len());
        }
        let queries = device.record_dispatch(&Dispatch {
            pipeline: device.compute_pipeline(&compile("paths.comp")?, c"main", &[], &sets)?,
            sets: &sets,
            push_constants,
            groups: [width.div_ceil(8), height.div_ceil(8), 1],
        })?;
        let shaders = [
            compile("paths.rgen")?,
            compile("paths.rmiss")?,
            compile("paths.rchit")?,
        ];
        let pipeline = device.ray_pipeline(shaders.each_ref().map(Vec::as_slice), &sets)?;
        let trace = device.record_trace(&pipeline, &sets, push_constants, frame.size)?;
        Ok(Tracer {
            device,
            commands: [build, queries, trace],
            picture,
        })
    }

    pub fn run(&self, work: usize) -> Result<()> {
        self.device.run(self.commands[work])
    }

    pub fn pixels(&self) -> &[[u8; 4]] {
        self.picture.bytes.as_chunks().0
    }
}

fn address_of(device: &Device, buffer: &Buffer) -> vk::DeviceOrHostAddressConstKHR {
    vk::DeviceOrHostAddressConstKHR {
        device_address: device.address(buffer),
    }
}

fn top_level(device: &Device, bottom: Structure) -> Result<Structure> {
    let instance = glisten_device::rays::InstanceDescription::of(bottom.address);
    let instances = device.buffer(bytemuck::bytes_of(&instance))?;
    let instances = vk::AccelerationStructureGeometryInstancesDataKHR::default()
        .data(address_of(device, &instances));
    let geometry = vk::AccelerationStructureGeometryKHR::default()
        .geometry_type(vk::GeometryTypeKHR::INSTANCES)
        .geometry(vk::AccelerationStructureGeometryDataKHR { instances });
    let (top, build) = device.record_build(geometry, 1)?;
    device.run(build).map(|()| top)
}

fn compile(name: &str) -> Result<Vec<u32>> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("shaders/rays")
        .join(name);
    let input = Input {
        name: path.to_string_lossy().into(),
        text: std::fs::read_to_string(&path)?.into(),
    };
    let stage = Stage::from_file_name(name).ok_or("the shader's name has no stage")?;
    let mut options = Options::default();
    options.glsl.client = Some(Client::Vulkan { minor: 3 });
    let mut compilation = Compilation::default();
    let module = compilation.source_to_ir(&[input], stage, &options, &FileIncluder::default());
    let words = module.and_then(|module| compilation.ir_to_spirv(module, &options));
    Ok(words.ok_or_else(|| format!("{name}: {:?}", compilation.diagnostics))?)
}
