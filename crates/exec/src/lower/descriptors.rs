//! Finds the descriptors of images and samplers in the layout.
//!
//! A descriptor's *handle* is the index of its memory, so that [`NOWHERE`] is a null one. A pointer to a descriptor is
//! the handle too, and a sampled image has its sampler's handle in the upper word.

use std::ops::Range;

use glisten_base::HashSet;
use glisten_ir::*;

use super::image::Record;
use super::scalars::{Scalars, Word};
use super::{Lowered, slot_of};
use crate::descriptor::RECORD_BYTES;
use crate::kernel::{MemoryMap, NOWHERE, RecordCopy, space};
use crate::{Kind, PipelineLayout, Resource, ResourceType, Slot};

pub struct Descriptors {
    layout: PipelineLayout,
    assumed: Vec<(Slot, Kind)>,
    /// The variables that are among the kernel's resources already.
    used: HashSet<GlobalId>,
}

/// A handle, and what is known of its descriptor.
#[derive(Clone, Copy)]
pub struct Handle<'a, 'm> {
    pub memory: Word<'a, 'm>,
    /// It holds unless the descriptor is null.
    pub kind: Kind,
    pub may_be_null: bool,
}

impl Descriptors {
    pub fn new(layout: &PipelineLayout, assumed: &[(Slot, Kind)]) -> Descriptors {
        Descriptors {
            layout: layout.clone(),
            assumed: assumed.into(),
            used: HashSet::default(),
        }
    }

    /// The handles of a variable's descriptors.
    pub fn handles(
        &mut self,
        s: &Scalars,
        map: &mut MemoryMap,
        global: GlobalId,
    ) -> Lowered<Range<u32>> {
        let slot = slot_of(&s.module().globals[global]);
        if self.used.insert(global) {
            let name = s.module().global_name(global).to_owned();
            let ty = resource_type(&s.module(), global);
            map.resources.push(Resource {
                slot: Some(slot),
                ty: ty.ok_or_else(|| {
                    s.unsupported(format_args!("the kind of resource that `{name}` is"))
                })?,
                name,
                span: s.module().globals[global].span,
                elements: 1,
            });
        }
        Ok(self.layout.memories(slot))
    }

    /// For a handle that is null or one of a variable's.
    pub fn handle_in<'a, 'm>(&self, global: GlobalId, memory: Word<'a, 'm>) -> Handle<'a, 'm> {
        let s = memory.emit;
        let slot = slot_of(&s.module().globals[global]);
        let assumed = self.assumed.iter().find(|each| each.0 == slot);
        let is_only = self.layout.memories(slot).len() == 1
            && s.known(memory).is_some_and(|known| known != NOWHERE);
        Handle {
            memory,
            kind: assumed.map_or(Kind::default(), |each| each.1),
            may_be_null: !is_only,
        }
    }
}

fn resource_type(module: &Module, global: GlobalId) -> Option<ResourceType> {
    let ty = module.element_type(global);
    Some(match module.types.kind(ty) {
        TypeKind::Image(_) => ResourceType::Image,
        TypeKind::Sampler => ResourceType::Sampler,
        TypeKind::SampledImage(_) => match module.types.as_image(ty)?.dim {
            glisten_grammar::Dim::Buffer => ResourceType::Image,
            _ => ResourceType::CombinedImageSampler,
        },
        _ if module.types.other_op(ty) == Some(Op::TypeAccelerationStructureKHR) => {
            ResourceType::AccelerationStructure
        }
        _ => return None,
    })
}

impl<'a, 'm> Handle<'a, 'm> {
    /// Where the descriptor's record is: among those of its set, or in the context if the handle is a constant.
    pub fn record(self, map: &mut MemoryMap) -> Record<'a, 'm> {
        let s = self.memory.emit;
        match s.known(self.memory) {
            Some(NOWHERE) => Record::in_memory(s, NOWHERE),
            Some(descriptor) => {
                let known = map
                    .record_copies
                    .iter()
                    .find(|each| each.descriptor == descriptor);
                if let Some(known) = known {
                    return Record::in_memory(s, known.copy);
                }
                let copy = map.add_to_context(RECORD_BYTES, false);
                map.record_copies.push(RecordCopy { descriptor, copy });
                Record::in_memory(s, copy)
            }
            None => Record {
                memory: self.memory >> i64::from(space::SHIFT)
                    | i64::from(space::memory(space::TABLES, 0)),
                position: self.memory & i64::from(space::CAPACITY - 1),
            },
        }
    }
}
