//! Samplers that read what a pass has drawn, and those that read nothing.

use glisten_device::image::{Format, Image, ImageInfo, Sampler};
use glisten_grammar::Dim;
use glisten_ir::TypeKind;

use super::{Bound, Resources, chosen};
use crate::interface::Named;
use crate::{Contents, ImageSettings, Result};

pub(super) struct Reader {
    name: String,
    named: Named,
    pass: String,
}

impl<'a> Resources<'a> {
    pub fn has_pass(&self, pass: &str) -> bool {
        self.passes.iter().any(|known| known == pass)
    }

    /// Has a sampler read the latest picture that a pass has finished.
    pub fn bind_pass(&mut self, name: &str, pass: &str) -> Result {
        let named = self.interface.find(name)?;
        let is_sampled = self
            .declared_image(named)
            .is_some_and(|image| !image.storage);
        if !is_sampled || self.interface.is_array(named.slot) {
            return Err(format!(
                "`{name}` is no single sampler, so it cannot read {pass}"
            ));
        }
        // It holds the place until the size of the picture is known.
        self.bind(name, Contents::Zeros(vec![1]))?;
        self.readers.push(Reader {
            name: name.into(),
            named,
            pass: pass.into(),
        });
        Ok(())
    }

    /// One texel, of the opaque black that WebGL reads where there is no texture.
    pub(crate) fn bind_black(&mut self, name: &str) -> Result {
        let declared = self.declared_image(self.interface.find(name)?);
        let is_float = declared.is_some_and(|image| image.texel.is_float());
        let settings = ImageSettings {
            format: is_float.then_some(Format::R8_UNORM),
            ..ImageSettings::default()
        };
        self.describe_image(name, settings)?;
        self.bind(name, Contents::Zeros(vec![1]))
    }

    pub(crate) fn unbound_samplers(&self) -> Vec<(&'a str, Dim)> {
        let module = &self.interface.0;
        let mut samplers: Vec<(&str, Dim)> = Vec::new();
        for (slot, id) in self.interface.resources() {
            let ty = module.element_type(id);
            let name = module.global_name(id);
            if let TypeKind::SampledImage(_) = module.types.kind(ty)
                && let Some(image) = module.types.as_image(ty)
                && self.elements(slot).next().is_none()
            {
                samplers.push((name, image.dim));
            }
        }
        samplers
    }

    /// The most levels that a reader of a pass asks for. `None` if nothing reads it.
    pub(crate) fn levels_read(&self, pass: &str) -> Option<u32> {
        let readers = self.readers.iter().filter(|reader| reader.pass == pass);
        readers.map(|reader| self.levels_of(reader)).max()
    }

    fn levels_of(&self, reader: &Reader) -> u32 {
        let settings = chosen(&self.settings, (reader.named.slot, 0));
        settings.and_then(|settings| settings.levels).unwrap_or(1)
    }

    /// Gives the readers of a pass its image, and a sampler to those that have none.
    pub(crate) fn connect(&mut self, pass: &str, image: &Image, sampler: Sampler) -> Result {
        let (dim, ty) = match image.info().layers {
            6 => (Dim::Cube, "samplerCube"),
            _ => (Dim::D2, "sampler2D"),
        };
        for reader in self.readers.iter().filter(|reader| reader.pass == pass) {
            let suits = |declared: glisten_ir::Image| {
                declared.dim == dim && !declared.arrayed && declared.texel.is_float()
            };
            if !self.declared_image(reader.named).is_some_and(suits) {
                let name = &reader.name;
                return Err(format!("`{name}` cannot read {pass}, which takes a {ty}"));
            }
            let bound = Bound {
                memory: image.memory().clone(),
                image: Some(ImageInfo {
                    levels: self.levels_of(reader).min(image.info().levels),
                    ..*image.info()
                }),
                ..Bound::empty(&self.device)
            };
            self.bound.insert((reader.named.slot, 0), bound);
            self.samplers.insert(0, (reader.named, sampler));
        }
        self.sets = None;
        Ok(())
    }
}
