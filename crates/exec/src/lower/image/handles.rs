//! Descriptors. A handle is a descriptor's position counted from 1, so 0 is an empty image. A sampled
//! image has its sampler's handle in the upper half, and a pointer to a descriptor is the handle itself.

use std::ops::Range;

use glisten_base::{Diagnostic, limits};
use glisten_ir::*;

use crate::image::{Descriptor, Format, MAX_LEVELS, Sampler};
use crate::kernel::{Memory, NOWHERE};
use crate::lower::pointer::{Pointer, Space};
use crate::lower::scalars::Word;
use crate::lower::{Leaves, Lowered, Lowering, leaves_of};
use crate::{Resource, Slot};

/// The words of a descriptor's row in the table.
#[derive(Clone, Copy)]
pub enum Field {
    Extent = 0,
    Layers = 3,
    Levels,
    Samples,
    /// The first handle with the same format, and the first with the same sampler.
    Format,
    Sampler,
    LevelStarts,
}

const ROW_BYTES: u32 = 4 * (Field::LevelStarts as u32 + MAX_LEVELS);

pub struct Descriptors {
    /// Sorted by slot.
    all: Vec<Descriptor>,
    /// The memory of the table, once a shader needs it.
    table: Option<u32>,
    used: Vec<Used>,
}

/// A variable that the code has named so far. A handle that is not constant is one of these.
#[derive(Clone)]
struct Used {
    global: GlobalId,
    image: Option<Image>,
    handles: Range<u32>,
    /// For an array, this holds its run of memories.
    memory: u32,
}

/// One format that the image of a handle may have.
#[derive(Clone)]
pub struct View<'a, 'm> {
    pub handle: Word<'a, 'm>,
    pub format: Format,
    pub chosen: Word<'a, 'm>,
    /// No memory unless it is chosen.
    pub memory: Word<'a, 'm>,
}

impl Descriptors {
    pub fn new(descriptors: &[Descriptor]) -> Self {
        let mut all = descriptors.to_vec();
        all.sort_by_key(|descriptor| descriptor.slot);
        Descriptors {
            all,
            table: None,
            used: Vec::new(),
        }
    }

    fn get(&self, handle: u32) -> &Descriptor {
        &self.all[handle as usize - 1]
    }

    fn first_alike<'s, T: PartialEq>(
        &'s self,
        handle: u32,
        key: impl Fn(&'s Descriptor) -> T,
    ) -> u32 {
        (1..handle)
            .find(|&other| key(self.get(other)) == key(self.get(handle)))
            .unwrap_or(handle)
    }

    fn format_id(&self, handle: u32) -> u32 {
        self.first_alike(handle, |descriptor| {
            descriptor.image.as_ref().map(|image| &image.format)
        })
    }

    fn sampler_id(&self, handle: u32) -> u32 {
        self.first_alike(handle, |descriptor| descriptor.sampler)
    }

    fn row(&self, handle: u32) -> Vec<u32> {
        let image = self.get(handle).image.as_ref();
        let sizes = image.map_or([0; 6], |image| {
            let [width, height, depth] = image.extent;
            [
                width,
                height,
                depth,
                image.layers,
                image.levels,
                image.samples,
            ]
        });
        let starts =
            (0..MAX_LEVELS).map(|level| image.map_or(0, |image| image.level_start(level) as u32));
        sizes
            .into_iter()
            .chain([self.format_id(handle), self.sampler_id(handle)])
            .chain(starts)
            .collect()
    }
}

impl<'a, 'm> Lowering<'a, 'm> {
    /// An instruction whose first operand points to descriptors.
    pub(super) fn descriptor_op(&mut self, inst: &Inst) -> Lowered<Leaves> {
        let mut handle = self.handle(inst.value(0))?;
        let Value::Global(global) = self.source.root_pointer(inst.value(0)) else {
            return Err(self.unsupported("choosing between pointers to descriptors"));
        };
        let handles = self.use_global(global)?.handles;
        let bounded = |handle: Word<'a, 'm>| {
            (handle - i64::from(handles.start))
                .lt(handles.len() as i64)
                .select(handle, 0)
        };
        if ops::is_chain(inst.op) {
            let mut ty = self
                .s
                .module()
                .types
                .as_pointer(self.type_of(inst.value(0)))
                .map(|(_, ty)| ty);
            for index in inst.values().skip(1) {
                ty = ty.and_then(|ty| self.s.module().types.part(ty, 0));
                let stride = ty.map_or(1, |ty| self.s.module().leaf_count(ty));
                handle = handle + self.word(index)?.convert(Scalar::U32) * i64::from(stride);
            }
            return Ok(leaves_of([bounded(handle)]));
        } else if inst.op != Op::Load {
            return Err(self.unsupported(format_args!("Op{:?} on a descriptor", inst.op)));
        }
        let element = self.s.module().types.without_arrays(inst.ty);
        let halves = if matches!(
            self.s.module().types.kind(element),
            TypeKind::SampledImage(_)
        ) {
            0x1_0001
        } else {
            1
        };
        Ok(leaves_of(
            (0..self.leaf_types(inst.ty)?.len() as i64)
                .map(|index| bounded(handle + index) * halves),
        ))
    }

    /// The handle that a pointer to a descriptor is.
    pub(super) fn handle(&mut self, pointer: Value) -> Lowered<Word<'a, 'm>> {
        match (pointer, self.source.root_pointer(pointer)) {
            (Value::Global(global), _) => self
                .use_global(global)
                .map(|used| self.s.u32(used.handles.start)),
            (Value::Inst(inst), Value::Global(_)) => {
                Ok(self.s.word(Scalar::U32, self.values[inst][0]))
            }
            _ => Err(self.unsupported("choosing between pointers to descriptors")),
        }
    }

    fn use_global(&mut self, global: GlobalId) -> Lowered<Used> {
        if let Some(used) = self
            .shared
            .descriptors
            .used
            .iter()
            .find(|used| used.global == global)
        {
            return Ok(used.clone());
        }
        let module = self.s.module();
        let all = &self.shared.descriptors.all;
        let (set, binding) = module.globals[global].set_and_binding().unwrap_or((0, 0));
        let slot = Slot { set, binding };
        let name = module.global_name(global).to_owned();
        let ty = module.element_type(global);
        let image = module.types.as_image(ty);
        let kind = module.types.kind(ty);
        let span = module.globals[global].span;
        drop(module);
        let samples = match kind {
            TypeKind::Image(_) => false,
            TypeKind::SampledImage(_) => {
                image.is_some_and(|image| image.dim != glisten_grammar::Dim::Buffer)
            }
            TypeKind::Sampler => true,
            _ => {
                return Err(self.unsupported(format_args!("the kind of resource that `{name}` is")));
            }
        };
        let range = all.partition_point(|each| each.slot < slot)
            ..all.partition_point(|each| each.slot <= slot);
        let serves = |each: &Descriptor| {
            (image.is_none() || each.image.is_some()) && (!samples || each.sampler.is_some())
        };
        if range.is_empty() || !all[range.clone()].iter().all(serves) {
            let what = [image.map(|_| "an image"), samples.then_some("a sampler")]
                .into_iter()
                .flatten()
                .collect::<Vec<_>>();
            return Err(Diagnostic::unsupported(
                span,
                format!("binding {slot} (`{name}`) needs {}", what.join(" and ")),
            ));
        }
        let images = || {
            all[range.clone()]
                .iter()
                .filter_map(|each| each.image.as_ref())
        };
        self.within(limits::DESCRIPTORS, all.len() as u64)?;
        for image in images() {
            self.within(limits::BUFFER_BYTES, image.bytes())?;
            self.within(limits::IMAGE_LEVELS, image.levels.into())?;
        }
        let map = &mut self.shared.map;
        let mut memory = NOWHERE;
        if let Some(least_bytes) = images()
            .map(|image| image.bytes())
            .min()
            .filter(|_| image.is_some())
        {
            map.resources.push(Resource {
                slot: Some(slot),
                name,
                least_bytes,
                elements: 1,
            });
            memory = if range.len() == 1 {
                map.add(Memory::Buffer(slot))
            } else {
                map.add_to_context(8, false)
            };
            map.arrays
                .extend((range.len() > 1).then_some((slot, memory)));
        }
        let used = Used {
            global,
            image,
            handles: range.start as u32 + 1..range.end as u32 + 1,
            memory,
        };
        self.shared.descriptors.used.push(used.clone());
        Ok(used)
    }

    /// Word `index` of a field. It is a constant if the handle and the index are.
    pub(super) fn field(
        &mut self,
        handle: Word<'a, 'm>,
        field: Field,
        index: Word<'a, 'm>,
    ) -> Lowered<Word<'a, 'm>> {
        let descriptors = &mut self.shared.descriptors;
        let map = &mut self.shared.map;
        let table = descriptors.table.unwrap_or_else(|| {
            let count = descriptors.all.len() as u32;
            let table = map.add_to_context((count + 1) * ROW_BYTES, false);
            let bytes = (1..=count)
                .flat_map(|handle| descriptors.row(handle))
                .flat_map(u32::to_le_bytes);
            let start = map.range(table).start;
            for (slot, byte) in map.context[start + ROW_BYTES as usize..]
                .iter_mut()
                .zip(bytes)
            {
                *slot = byte;
            }
            table
        });
        descriptors.table = Some(table);
        let mut pointer = Pointer {
            offset: 4 * field as u64,
            ..Pointer::new(self.s, Space::Table, table, Type::U32)
        };
        for (word, stride) in [(handle, ROW_BYTES), (index, 4)] {
            match self.s.module().as_u32(word.part.value) {
                Some(known) => pointer.offset += u64::from(known) * u64::from(stride),
                None => pointer.terms.push((word.part.value, stride)),
            }
        }
        Ok(self.s.word(Scalar::U32, self.load(&pointer)?[0]))
    }

    /// Those of `handles` that `handle` may be, one for each distinct `id`.
    fn candidates(
        &self,
        handle: Word,
        handles: impl Iterator<Item = u32>,
        id: fn(&Descriptors, u32) -> u32,
    ) -> Vec<u32> {
        let known = self.s.module().as_u32(handle.part.value);
        let possible = handles.filter(|&each| known.is_none_or(|known| known == each));
        let mut ids: Vec<u32> = possible
            .map(|each| id(&self.shared.descriptors, each))
            .collect();
        ids.sort_unstable();
        ids.dedup();
        ids
    }

    pub(super) fn views(
        &mut self,
        handle: Word<'a, 'm>,
        image: Image,
    ) -> Lowered<Vec<View<'a, 'm>>> {
        let mut views = Vec::new();
        let format_id = self.field(handle, Field::Format, self.s.u32(0))?;
        let alike = |used: &&Used| {
            used.image.is_some_and(|other| {
                Image {
                    depth: image.depth,
                    ..other
                } == image
            })
        };
        for Used {
            handles, memory, ..
        } in self.shared.descriptors.used.iter().filter(alike)
        {
            let element = handle - i64::from(handles.start);
            for id in self.candidates(handle, handles.clone(), Descriptors::format_id) {
                let memory = if handles.len() == 1 {
                    self.s.u32(*memory)
                } else {
                    self.in_run(*memory, 0, element)
                };
                let chosen = element.lt(handles.len() as i64) & format_id.equals(i64::from(id));
                let format = self
                    .shared
                    .descriptors
                    .get(id)
                    .image
                    .as_ref()
                    .map(|image| image.format.clone());
                views.extend(format.map(|format| View {
                    handle,
                    format,
                    chosen,
                    memory: chosen.select(memory, i64::from(NOWHERE)),
                }));
            }
        }
        Ok(views)
    }

    /// Each state that the sampler of a handle may have, and whether it has.
    pub(super) fn samplers(
        &mut self,
        handle: Word<'a, 'm>,
    ) -> Lowered<Vec<(Sampler, Word<'a, 'm>)>> {
        let sampler_id = self.field(handle, Field::Sampler, self.s.u32(0))?;
        let descriptors = &self.shared.descriptors;
        let ids = self.candidates(
            handle,
            descriptors
                .used
                .iter()
                .flat_map(|used| used.handles.clone()),
            Descriptors::sampler_id,
        );
        Ok(ids
            .into_iter()
            .filter_map(|id| {
                Some((
                    descriptors.get(id).sampler?,
                    sampler_id.equals(i64::from(id)),
                ))
            })
            .collect())
    }
}
