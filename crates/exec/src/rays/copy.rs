//! Copies structures, to each other and to and from Vulkan's serialized form.
//!
//! That form is a [`Preamble`], the address of each instance's structure, and the bytes of the structure itself.

use bytemuck::{Pod, Zeroable};

use super::structure::{Instance, Structure};
use crate::memory::Bytes;

/// Only the same version of glisten takes a serialized structure back.
pub const SERIAL_IDENTITY: [u8; 16] = {
    let text = concat!("glisten ", env!("CARGO_PKG_VERSION")).as_bytes();
    let mut bytes = [0; 16];
    bytes.split_at_mut(text.len()).0.copy_from_slice(text);
    bytes
};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Preamble {
    /// Of the driver, and of the format.
    identities: [[u8; 16]; 2],
    serialized_bytes: u64,
    structure_bytes: u64,
    instances: u64,
}

impl Preamble {
    fn of(structure: &Structure) -> Preamble {
        let instances = structure.instances().count();
        let structure_bytes = structure.bytes.size();
        Preamble {
            identities: [SERIAL_IDENTITY; 2],
            serialized_bytes: (address_offset(instances) + structure_bytes) as u64,
            structure_bytes: structure_bytes as u64,
            instances: instances as u64,
        }
    }
}

fn address_offset(instance: usize) -> usize {
    instance
        .saturating_mul(8)
        .saturating_add(size_of::<Preamble>())
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Property {
    /// What a copy needs, compacting or not.
    Bytes,
    SerializedBytes,
    Instances,
}

/// Zero for memory that holds no structure.
pub fn property(bytes: Bytes, property: Property) -> u64 {
    let Some(structure) = Structure::open(bytes) else {
        return 0;
    };
    let preamble = Preamble::of(&structure);
    match property {
        Property::Bytes => preamble.structure_bytes,
        Property::SerializedBytes => preamble.serialized_bytes,
        Property::Instances => preamble.instances,
    }
}

fn open(bytes: Bytes<'_>) -> Result<Structure<'_>, String> {
    Structure::open(bytes)
        .ok_or_else(|| "an acceleration structure is read that has not been built".into())
}

fn room(bytes: Bytes<'_>, size: usize) -> Result<Bytes<'_>, String> {
    bytes.part(0, size).ok_or_else(|| {
        let given = bytes.size();
        format!("an acceleration structure of {size} bytes is copied to {given} bytes")
    })
}

/// A structure has no gaps, so this also compacts.
pub fn copy(from: Bytes, to: Bytes) -> Result<(), String> {
    let from = open(from)?.bytes;
    from.copy(0, room(to, from.size())?, 0, from.size());
    Ok(())
}

pub fn serialize(from: Bytes, to: Bytes) -> Result<(), String> {
    let structure = open(from)?;
    let preamble = Preamble::of(&structure);
    let to = room(to, preamble.serialized_bytes as usize)?;
    to.set(0, preamble);
    for (_, instance) in structure.instances() {
        to.set(address_offset(instance.index as usize), instance.structure);
    }
    let start = address_offset(preamble.instances as usize);
    structure.bytes.copy(0, to, start, structure.bytes.size());
    Ok(())
}

/// The program has put the instances' new addresses in the place of their old ones.
pub fn deserialize(from: Bytes, to: Bytes) -> Result<(), String> {
    let preamble = from
        .get::<Preamble>(0)
        .filter(|preamble| preamble.identities == [SERIAL_IDENTITY; 2]);
    let bytes = preamble.and_then(|preamble| {
        let start = address_offset(preamble.instances as usize);
        from.part(start, preamble.structure_bytes as usize)
    });
    let foreign = "the bytes are no acceleration structure that this version of glisten serialized";
    copy(bytes.ok_or(foreign)?, to)?;
    let structure = open(to)?;
    for (leaf, instance) in structure.instances() {
        let address = from.get(address_offset(instance.index as usize));
        let instance = Instance {
            structure: address.unwrap_or(0),
            ..instance
        };
        structure.bytes.set(structure.row(leaf, 0), instance);
    }
    Ok(())
}
