//! The commands of acceleration structures and ray tracing pipelines. A structure is no more than its memory.

use std::sync::Arc;

use glisten_exec::memory::Turn;
use glisten_exec::rays;
pub use glisten_exec::rays::{
    Geometry, Group, HANDLE_BYTES, InstanceDescription, Kind, Primitives, Property, Range,
    RayPipeline, RayShader, SERIAL_IDENTITY, Table, Trace, Triangles, flag, instance_flag,
};

use crate::commands::Ordered;
use crate::{CommandList, Device, Memory, QueryPool};

pub struct Build {
    /// The structure to update, which may be the target.
    pub source: Option<Memory>,
    pub target: Memory,
    pub geometries: Vec<Geometry>,
    pub ranges: Ranges,
}

/// One for each geometry.
pub enum Ranges {
    Given(Vec<Range>),
    Indirect { address: u64, stride: u64 },
}

/// Each `u64` is a device address.
pub enum StructureCommand {
    Build(Build),
    Copy { from: Memory, to: Memory },
    Serialize { from: Memory, to: u64 },
    Deserialize { from: u64, to: Memory },
    WriteProperty(Memory, Property, QueryPool, u32),
}

impl StructureCommand {
    pub(crate) fn run(&self, turn: &Turn) -> Result<(), String> {
        let addresses = turn.addresses();
        match self {
            StructureCommand::Build(build) => {
                let range = |index: usize| match build.ranges {
                    Ranges::Given(ref ranges) => ranges.get(index).copied(),
                    Ranges::Indirect { address, stride } => {
                        addresses.at(address).get(index * stride as usize)
                    }
                };
                let geometries = build.geometries.iter().enumerate();
                rays::build(
                    &addresses,
                    geometries
                        .map(|(index, &geometry)| (geometry, range(index).unwrap_or_default())),
                    build.source.as_ref().map(|source| turn.bytes(source)),
                    turn.bytes(&build.target),
                )
            }
            StructureCommand::Copy { from, to } => rays::copy(turn.bytes(from), turn.bytes(to)),
            StructureCommand::Serialize { from, to } => {
                rays::serialize(turn.bytes(from), addresses.at(*to))
            }
            StructureCommand::Deserialize { from, to } => {
                rays::deserialize(addresses.at(*from), turn.bytes(to))
            }
            StructureCommand::WriteProperty(structure, property, pool, index) => {
                pool.complete(*index, &[rays::property(turn.bytes(structure), *property)]);
                Ok(())
            }
        }
    }
}

/// How much of a [`Trace`] is read from a device address when the command runs.
#[derive(Clone, Copy)]
pub enum Indirection {
    None,
    Size(u64),
    Whole(u64),
}

impl Indirection {
    pub(crate) fn apply(self, trace: Trace, turn: &Turn) -> Trace {
        match self {
            Indirection::None => trace,
            Indirection::Size(address) => Trace {
                size: turn.addresses().at(address).get(0).unwrap_or_default(),
                ..trace
            },
            Indirection::Whole(address) => {
                // The padding at the end need not be there.
                const WORDS: usize = std::mem::offset_of!(Trace, padding) / 4;
                let given = turn.addresses().at(address).get::<[u32; WORDS]>(0);
                let mut words = [0; WORDS + 1];
                words[..WORDS].copy_from_slice(&given.unwrap_or_default());
                bytemuck::cast(words)
            }
        }
    }
}

impl CommandList {
    pub fn structure_command(&mut self, command: StructureCommand) {
        self.ordered(Ordered::Structure(Box::new(command)));
    }

    pub fn trace_rays(&mut self, pipeline: &Arc<RayPipeline>, trace: Trace, from: Indirection) {
        self.ordered(Ordered::TraceRays(
            pipeline.clone(),
            Box::new((trace, from)),
        ));
    }
}

/// For a user who has data and no memory of its own.
impl Device {
    /// A copy of some items, and its device address.
    pub fn upload<T: bytemuck::Pod>(&self, items: &[T]) -> Result<(Memory, u64), String> {
        let memory = self.allocate(size_of_val(items))?;
        memory.write().copy_from_slice(bytemuck::cast_slice(items));
        let address = memory.address().expect("an allocation has an address");
        Ok((memory, address))
    }

    /// Builds at once, on the current rayon thread pool. Each geometry comes with its number of primitives.
    pub fn build_structure(&self, geometries: &[(Geometry, u32)]) -> Result<Memory, String> {
        let first = geometries.first();
        let kind = first.map_or(Kind::Triangles, |each| each.0.primitives.kind());
        let count = geometries.iter().map(|each| each.1 as usize).sum();
        let target = self.allocate(kind.most_bytes(count))?;
        let range = |&(_, count): &(Geometry, u32)| Range {
            count,
            ..Range::default()
        };
        let build = Build {
            source: None,
            target: target.clone(),
            geometries: geometries.iter().map(|each| each.0).collect(),
            ranges: Ranges::Given(geometries.iter().map(range).collect()),
        };
        StructureCommand::Build(build).run(&self.heap.take_turn())?;
        Ok(target)
    }

    /// The caller keeps the instances' structures alive.
    pub fn build_top_level(&self, instances: &[InstanceDescription]) -> Result<Memory, String> {
        let (_memory, address) = self.upload(instances)?;
        let geometry = Geometry {
            primitives: Primitives::Instances {
                address,
                are_pointers: false,
            },
            is_opaque: false,
        };
        self.build_structure(&[(geometry, instances.len() as u32)])
    }

    /// A table whose records are the handles of these groups, and the memory that it lies in.
    pub fn binding_table(&self, groups: &[usize]) -> Result<(Memory, Table), String> {
        let handles: Vec<_> = groups.iter().copied().map(RayPipeline::handle).collect();
        let (memory, address) = self.upload(&handles)?;
        let table = Table {
            address,
            size: memory.size() as u64,
            stride: HANDLE_BYTES as u64,
        };
        Ok((memory, table))
    }
}
