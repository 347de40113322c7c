//! Acceleration structures. Each is a part of a buffer, and all that is known of it lies there.

use ash::vk::{self, GeometryTypeKHR as GeometryType};
use glisten_device::Memory;
use glisten_device::rays::{
    Build, Geometry, Kind, Primitives, Property, Range, Ranges, SERIAL_IDENTITY, StructureCommand,
    Triangles,
};

use crate::abi::{Outcome, list, optional, reinterpret};
use crate::command::Recorder;
use crate::object::{Allocator, Handle, Object, Out, create};
use crate::physical::formats::format_of;

/// A build needs no scratch memory of the program's, but no buffer can be empty.
const SCRATCH_BYTES: u64 = 256;

/// The buffer need not have its memory yet.
pub struct Structure {
    buffer: vk::Buffer,
    offset: u64,
    size: u64,
}

impl Structure {
    pub fn memory(&self) -> Memory {
        self.buffer.get().part(self.offset, self.size)
    }
}

pub fn create_structure(
    _: vk::Device,
    info: &vk::AccelerationStructureCreateInfoKHR,
    _: Allocator,
    out: Out<Structure>,
) -> Outcome {
    let structure = Structure {
        buffer: info.buffer,
        offset: info.offset,
        size: info.size,
    };
    create(out, structure)
}

pub fn get_address(_: vk::Device, info: &vk::AccelerationStructureDeviceAddressInfoKHR) -> u64 {
    let memory = info.acceleration_structure.get().memory();
    memory.address().unwrap_or(0)
}

pub fn get_compatibility(
    _: vk::Device,
    info: &vk::AccelerationStructureVersionInfoKHR,
    out: &mut vk::AccelerationStructureCompatibilityKHR,
) {
    let identities = optional(info.p_version_data).map(|data| data.as_chunks().0);
    *out = if identities == Some(&[SERIAL_IDENTITY; 2]) {
        vk::AccelerationStructureCompatibilityKHR::COMPATIBLE
    } else {
        vk::AccelerationStructureCompatibilityKHR::INCOMPATIBLE
    };
}

fn geometries_of<'a>(
    info: &'a vk::AccelerationStructureBuildGeometryInfoKHR<'a>,
) -> impl Iterator<Item = &'a vk::AccelerationStructureGeometryKHR<'a>> {
    let direct = list(info.p_geometries, info.geometry_count);
    let pointers = list(info.pp_geometries, info.geometry_count);
    let pointed = pointers.iter().filter_map(|&pointer| optional(pointer));
    direct.iter().chain(pointed)
}

pub fn get_build_sizes(
    _: vk::Device,
    _: vk::AccelerationStructureBuildTypeKHR,
    info: &vk::AccelerationStructureBuildGeometryInfoKHR,
    counts: *const u32,
    out: &mut vk::AccelerationStructureBuildSizesInfoKHR,
) {
    let kind = match geometries_of(info).next().map(|each| each.geometry_type) {
        Some(GeometryType::AABBS) => Kind::Boxes,
        Some(GeometryType::INSTANCES) => Kind::Instances,
        _ => Kind::Triangles,
    };
    let counts = list(counts, info.geometry_count).iter();
    let count = counts.map(|&count| count as usize).sum();
    out.acceleration_structure_size = kind.most_bytes(count) as u64;
    out.build_scratch_size = SCRATCH_BYTES;
    out.update_scratch_size = SCRATCH_BYTES;
}

fn geometry(info: &vk::AccelerationStructureGeometryKHR) -> Result<Geometry, String> {
    let primitives = match info.geometry_type {
        GeometryType::TRIANGLES => {
            let data: vk::AccelerationStructureGeometryTrianglesDataKHR =
                reinterpret(&info.geometry);
            let format = format_of(data.vertex_format).filter(|format| !format.is_compressed());
            Primitives::Triangles(Triangles {
                format: format.ok_or("the vertices of a geometry have an unsupported format")?,
                vertices: reinterpret(&data.vertex_data),
                stride: data.vertex_stride,
                indices: reinterpret(&data.index_data),
                index_bytes: match data.index_type {
                    vk::IndexType::NONE_KHR => 0,
                    vk::IndexType::UINT16 => 2,
                    _ => 4,
                },
                transform: reinterpret(&data.transform_data),
            })
        }
        GeometryType::AABBS => {
            let data: vk::AccelerationStructureGeometryAabbsDataKHR = reinterpret(&info.geometry);
            Primitives::Boxes {
                address: reinterpret(&data.data),
                stride: data.stride,
            }
        }
        GeometryType::INSTANCES => {
            let data: vk::AccelerationStructureGeometryInstancesDataKHR =
                reinterpret(&info.geometry);
            Primitives::Instances {
                address: reinterpret(&data.data),
                are_pointers: data.array_of_pointers != 0,
            }
        }
        other => {
            return Err(format!(
                "geometries of the type {other:?} are not supported"
            ));
        }
    };
    Ok(Geometry {
        primitives,
        is_opaque: info.flags.contains(vk::GeometryFlagsKHR::OPAQUE),
    })
}

fn record_build(
    buffer: Recorder,
    info: &vk::AccelerationStructureBuildGeometryInfoKHR,
    ranges: Ranges,
) {
    buffer.attempt(|buffer| {
        let is_update = info.mode == vk::BuildAccelerationStructureModeKHR::UPDATE;
        let build = Build {
            source: is_update.then(|| info.src_acceleration_structure.get().memory()),
            target: info.dst_acceleration_structure.get().memory(),
            geometries: geometries_of(info)
                .map(geometry)
                .collect::<Result<_, _>>()?,
            ranges,
        };
        buffer
            .list
            .structure_command(StructureCommand::Build(build));
        Ok(())
    });
}

pub fn build(
    buffer: Recorder,
    count: u32,
    infos: *const vk::AccelerationStructureBuildGeometryInfoKHR,
    ranges: *const *const Range,
) {
    for (info, &ranges) in list(infos, count).iter().zip(list(ranges, count)) {
        let ranges = Ranges::Given(list(ranges, info.geometry_count).into());
        record_build(buffer, info, ranges);
    }
}

pub fn build_indirect(
    buffer: Recorder,
    count: u32,
    infos: *const vk::AccelerationStructureBuildGeometryInfoKHR,
    addresses: *const u64,
    strides: *const u32,
) {
    let places = list(addresses, count).iter().zip(list(strides, count));
    for (info, (&address, &stride)) in list(infos, count).iter().zip(places) {
        let stride = stride.into();
        record_build(buffer, info, Ranges::Indirect { address, stride });
    }
}

pub fn copy(buffer: Recorder, info: &vk::CopyAccelerationStructureInfoKHR) {
    buffer.list.structure_command(StructureCommand::Copy {
        from: info.src.get().memory(),
        to: info.dst.get().memory(),
    });
}

pub fn serialize(buffer: Recorder, info: &vk::CopyAccelerationStructureToMemoryInfoKHR) {
    buffer.list.structure_command(StructureCommand::Serialize {
        from: info.src.get().memory(),
        to: reinterpret(&info.dst),
    });
}

pub fn deserialize(buffer: Recorder, info: &vk::CopyMemoryToAccelerationStructureInfoKHR) {
    buffer
        .list
        .structure_command(StructureCommand::Deserialize {
            from: reinterpret(&info.src),
            to: info.dst.get().memory(),
        });
}

/// What queries of a type ask of a structure.
pub fn property_of(ty: vk::QueryType) -> Option<Property> {
    match ty {
        vk::QueryType::ACCELERATION_STRUCTURE_COMPACTED_SIZE_KHR
        | vk::QueryType::ACCELERATION_STRUCTURE_SIZE_KHR => Some(Property::Bytes),
        vk::QueryType::ACCELERATION_STRUCTURE_SERIALIZATION_SIZE_KHR => {
            Some(Property::SerializedBytes)
        }
        vk::QueryType::ACCELERATION_STRUCTURE_SERIALIZATION_BOTTOM_LEVEL_POINTERS_KHR => {
            Some(Property::Instances)
        }
        _ => None,
    }
}

pub fn write_properties(
    buffer: Recorder,
    count: u32,
    structures: *const vk::AccelerationStructureKHR,
    ty: vk::QueryType,
    pool: &Object<glisten_device::QueryPool>,
    first: u32,
) {
    buffer.attempt(|buffer| {
        let property = property_of(ty).ok_or("the query is of no acceleration structure")?;
        for (index, structure) in (first..).zip(list(structures, count)) {
            let memory = structure.get().memory();
            let command =
                StructureCommand::WriteProperty(memory, property, (**pool).clone(), index);
            buffer.list.structure_command(command);
        }
        Ok(())
    });
}
