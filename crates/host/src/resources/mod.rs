//! The buffers, images and samplers of a dispatch, which are given and read back by name.

mod loans;
mod passes;
mod read_back;
mod running;
mod uniforms;

use std::collections::BTreeMap;

use glisten_base::HashMap;
use glisten_device::image::{ImageInfo, Sampler};
use glisten_device::{Device, FittedSets, Memory, Queue, Slot};
use glisten_ir::{Op, Scalar, Type, TypeKind};

pub use loans::{Form, Loan, Sharing};
pub use running::Snapshot;

use crate::block::{Part, check_raw, checked_size};
use crate::interface::Named;
use crate::records::Placement;
use crate::{Array, ImageSettings, Interface, Records, Result, images, pixels};

/// What a buffer or an image starts with.
pub enum Contents {
    Bytes(Vec<u8>),
    /// For a buffer, one length counts bytes and several count elements. Width comes first.
    Zeros(Vec<usize>),
    Array(Array),
    Records(Records),
    /// Rows of RGBA pixels.
    Picture(Array),
}

/// A slot and an element of its array.
type Key = (Slot, usize);

struct Bound {
    memory: Memory,
    image: Option<ImageInfo>,
    /// The shape in which a buffer was given, if any.
    shape: Vec<usize>,
    /// The members that were given one by one.
    members: Vec<u32>,
    /// How records were placed, by the part that took them.
    placements: HashMap<(usize, Type), Placement>,
}

impl Bound {
    fn empty(device: &Device) -> Bound {
        Bound {
            memory: device.adopt(Vec::new()),
            image: None,
            shape: Vec::new(),
            members: Vec::new(),
            placements: HashMap::default(),
        }
    }
}

pub struct Resources<'a> {
    interface: &'a Interface,
    device: Device,
    queue: Queue,
    bound: BTreeMap<Key, Bound>,
    /// Made when work first needs them, and dropped when a descriptor changes.
    sets: Option<FittedSets>,
    /// Without an element, these hold for all of a slot. Later ones win.
    settings: Vec<(Named, ImageSettings)>,
    samplers: Vec<(Named, Sampler)>,
    push_constants: Vec<u8>,
    /// The slots whose bytes the caller gave; `None` for the push constants.
    given_whole: Vec<Option<Slot>>,
    members_set: Vec<(glisten_ir::GlobalId, u32)>,
    /// Whether pictures are stored with their bottom row first.
    pub(crate) flips_pictures: bool,
    /// For a sampled picture whose settings give none.
    pub(crate) default_levels: Option<u32>,
    /// The names of the passes that are drawn before a picture, which samplers can read.
    pub(crate) passes: Vec<String>,
    readers: Vec<passes::Reader>,
}

fn chosen<T>(list: &[(Named, T)], (slot, element): Key) -> Option<&T> {
    list.iter()
        .rfind(|(named, _)| named.slot == slot && named.element.is_none_or(|only| only == element))
        .map(|entry| &entry.1)
}

fn about<T>(name: &str, result: Result<T>) -> Result<T> {
    result.map_err(|problem| format!("`{name}`: {problem}"))
}

impl<'a> Resources<'a> {
    pub fn new(interface: &'a Interface) -> Self {
        let device = Device::default();
        Resources {
            interface,
            queue: device.queue(),
            device,
            sets: None,
            bound: BTreeMap::new(),
            settings: Vec::new(),
            samplers: Vec::new(),
            push_constants: Vec::new(),
            given_whole: Vec::new(),
            members_set: Vec::new(),
            flips_pictures: false,
            default_levels: None,
            passes: Vec::new(),
            readers: Vec::new(),
        }
    }

    /// The name and the size of each image that is bound.
    pub(crate) fn extents(&self) -> Vec<(&'a str, [u32; 3])> {
        let interface = self.interface;
        let extent = |(slot, id)| {
            let image = self.bound.get(&(slot, 0))?.image?;
            Some((interface.0.global_name(id), image.extent))
        };
        interface.resources().filter_map(extent).collect()
    }

    /// Comes before the image is bound. For a buffer, the size and format are those of the picture in it.
    pub fn describe_image(&mut self, name: &str, settings: ImageSettings) -> Result {
        let named = self.interface.find(name)?;
        self.settings.push((named, settings));
        Ok(())
    }

    pub fn set_sampler(&mut self, name: &str, sampler: Sampler) -> Result {
        let named = self.interface.find(name)?;
        if !self
            .interface
            .resources()
            .any(|(slot, id)| slot == named.slot && self.samples(self.interface.element_type(id)))
        {
            return Err(format!("`{name}` has no sampler"));
        }
        self.samplers.push((named, sampler));
        self.sets = None;
        Ok(())
    }

    fn structure_slots(&self) -> impl Iterator<Item = Slot> + use<'a> {
        let interface = self.interface;
        let is_structure = |&(_, id): &(Slot, _)| {
            interface.0.types.other_op(interface.element_type(id))
                == Some(Op::TypeAccelerationStructureKHR)
        };
        interface
            .resources()
            .filter(is_structure)
            .map(|each| each.0)
    }

    pub(crate) fn takes_structure(&self) -> bool {
        self.structure_slots().next().is_some()
    }

    /// To each acceleration structure that the shaders have.
    pub(crate) fn bind_structure(&mut self, top_level: &Memory) {
        for slot in self.structure_slots() {
            let bound = Bound {
                memory: top_level.clone(),
                ..Bound::empty(&self.device)
            };
            self.bound.insert((slot, 0), bound);
        }
        self.sets = None;
    }

    fn samples(&self, ty: Type) -> bool {
        matches!(
            self.interface.0.types.kind(ty),
            TypeKind::Sampler | TypeKind::SampledImage(_)
        )
    }

    fn declared_image(&self, named: Named) -> Option<glisten_ir::Image> {
        self.interface
            .0
            .types
            .as_image(self.interface.element_type(named.global?))
    }

    /// The layers of an array, a volume or a cube keep their order, and a cube's faces have their own directions.
    fn is_flipped(&self, named: Named) -> bool {
        let is_flat = |image: glisten_ir::Image| {
            image.dim == glisten_grammar::Dim::D2 && !image.arrayed && !image.storage
        };
        self.flips_pictures && self.declared_image(named).is_some_and(is_flat)
    }

    fn block(&self, named: Named) -> Result<Type> {
        let ty = named
            .global
            .map(|global| self.interface.element_type(global));
        ty.filter(|&ty| self.interface.0.types.as_struct(ty).is_some())
            .ok_or_else(|| format!("the shader declares no buffer at {}", named.slot))
    }

    fn part(&self, named: Named) -> Result<Part<'a>> {
        Part::new(&self.interface.0, self.block(named)?, named.member)
    }

    fn elements(&self, slot: Slot) -> impl Iterator<Item = (&Key, &Bound)> {
        self.bound.range((slot, 0)..=(slot, usize::MAX))
    }

    /// Without an index, the name of an array of descriptors stands for its next element.
    fn next_key(&self, named: Named) -> Key {
        let next = if self.interface.is_array(named.slot) {
            self.elements(named.slot).count()
        } else {
            0
        };
        (named.slot, named.element.unwrap_or(next))
    }

    /// A name that will go on standing for what is next bound to `name`.
    pub fn next_place(&self, name: &str) -> Result<String> {
        let (Slot { set, binding }, element) = self.next_key(self.interface.find(name)?);
        Ok(format!("{set}.{binding}[{element}]"))
    }

    /// Refuses to let a slice stand for a whole buffer where the shader would misread it.
    pub fn check_slice(&self, name: &str, scalar: Option<Scalar>) -> Result {
        let named = self.interface.find(name)?;
        let Ok(block) = self.block(named) else {
            return Ok(());
        };
        if named.member.is_some_and(|index| index > 0) {
            return Err(format!(
                "`{name}` does not start its block: give the whole block, by that block's name"
            ));
        }
        about(
            name,
            scalar.map_or(Ok(()), |scalar| check_raw(&self.interface.0, block, scalar)),
        )
    }

    pub fn bind(&mut self, name: &str, mut contents: Contents) -> Result {
        let named = self.interface.find(name)?;
        let key = self.next_key(named);
        let is_array = self.interface.is_array(named.slot);
        if key.1 > self.elements(named.slot).count() || (key.1 > 0 && !is_array) {
            return Err(format!(
                "`{name}`: only an array of descriptors has elements, and they are bound in order"
            ));
        }
        let member = match &contents {
            Contents::Bytes(_) => None,
            Contents::Zeros(size) if size.len() == 1 => None,
            _ => named.member,
        };
        let mut bound = match self.bound.remove(&key) {
            Some(old)
                if old.members.is_empty()
                    || member.is_none_or(|member| old.members.contains(&member)) =>
            {
                return Err(format!(
                    "`{name}` is bound twice, and is no array of descriptors"
                ));
            }
            old => old.unwrap_or_else(|| Bound::empty(&self.device)),
        };
        bound.members.extend(member);
        self.given_whole.push(Some(named.slot));
        let mut settings = chosen(&self.settings, key).cloned().unwrap_or_default();
        if let Contents::Picture(picture) = &mut contents
            && self
                .declared_image(named)
                .is_some_and(|image| !image.storage)
        {
            settings.levels = settings.levels.or(self.default_levels);
            if self.is_flipped(named) {
                picture.bytes = pixels::flipped(&picture.bytes, picture.shape[0]);
            }
        }
        let bytes = match self.declared_image(named) {
            Some(declared) => {
                let (image, texels) = about(name, images::load(declared, &settings, contents))?;
                bound.image = Some(image);
                texels
            }
            None => about(
                name,
                self.fill_buffer(named, &settings, contents, &mut bound),
            )?,
        };
        bound.memory = self.device.adopt(bytes);
        self.bound.insert(key, bound);
        self.sets = None;
        Ok(())
    }

    /// Gives the buffer's new bytes, which keep the members that it has.
    fn fill_buffer(
        &self,
        named: Named,
        settings: &ImageSettings,
        contents: Contents,
        bound: &mut Bound,
    ) -> Result<Vec<u8>> {
        let mut bytes = bound.memory.read().to_vec();
        match contents {
            Contents::Bytes(given) => bytes = given,
            Contents::Zeros(size) if size.len() == 1 => {
                bytes = vec![0; checked_size(size[0] as u64)?]
            }
            Contents::Zeros(size) => {
                self.part(named)?.reserve(
                    size.iter()
                        .fold(1, |count, &length| length.saturating_mul(count)),
                    &mut bytes,
                )?;
                bound.shape = size.into_iter().rev().collect();
            }
            Contents::Array(array) => {
                bound.shape = array.shape.clone();
                self.part(named)?.write(array, &mut bytes)?;
            }
            Contents::Records(records) => {
                let part = self.part(named)?;
                let placement = part.write_records(&records, &mut bytes)?;
                bound.placements.insert(part.key(), placement);
                bound.shape = records.shape;
            }
            Contents::Picture(picture) => {
                let part = self.part(named)?;
                let format = settings.format.map_or_else(|| part.pixel_format(), Ok)?;
                if settings.format.is_none() {
                    pixels::check_depth(&picture, &format)?;
                }
                bound.shape = picture.shape[..2].into();
                part.write_bytes(pixels::to_texels(picture, 4, &format)?, &mut bytes)?;
            }
        }
        if !settings.size.is_empty() {
            bound.shape = settings.size.iter().rev().copied().collect();
        }
        Ok(bytes)
    }

    /// Without an index, the name of an array of descriptors stands for its first element.
    fn get(&self, name: &str) -> Result<(Named, &Bound)> {
        let named = self.interface.find(name)?;
        let bound = self.bound.get(&(named.slot, named.element.unwrap_or(0)));
        let bound = bound.ok_or_else(|| format!("nothing is bound to `{name}`"))?;
        Ok((named, bound))
    }
}
