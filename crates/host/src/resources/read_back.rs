//! What resources hold after a run, as bytes, arrays, pictures and text.

use glisten_device::image::{Format, ImageInfo};
use glisten_device::{Mapping, Memory};
use glisten_ir::layout::Placed;

use super::{Resources, about, chosen};
use crate::{Array, Result, images, npy, pixels, text};

impl Resources<'_> {
    pub fn bytes(&self, name: &str) -> Result<Mapping<'_>> {
        Ok(self.get(name)?.1.memory.read())
    }

    /// A buffer, a member of one, or the first level of an image.
    pub fn array(&self, name: &str) -> Result<Array> {
        let (named, bound) = self.get(name)?;
        match self.declared_image(named).zip(bound.image.as_ref()) {
            Some((declared, image)) => Ok(pixels::to_array(
                &first_level(image, &bound.memory).read(),
                &image.format,
                images::shape(declared, image),
            )),
            None => about(
                name,
                self.part(named)
                    .map(|part| part.read(&bound.memory.read(), &bound.shape)),
            ),
        }
    }

    /// A `.npy` file of [`Self::array`], or of records like those that were bound.
    pub fn npy(&self, name: &str) -> Result<Vec<u8>> {
        let (named, bound) = self.get(name)?;
        if let Ok(part) = self.part(named)
            && let Some(placement) = bound.placements.get(&part.key())
        {
            return npy::write_records(part.read_records(placement, &bound.memory.read()));
        }
        npy::write(self.array(name)?)
    }

    /// In 8 bits. The layers or slices of an image lie one below another.
    pub fn picture(&self, name: &str) -> Result<Array> {
        let (texels, format, width) = self.texels(name)?;
        let texels = texels.read();
        Ok(pixels::to_picture(&texels, &format, width))
    }

    /// A PNG file of [`Self::picture`], in 16 bits if its values need them.
    pub fn png(&self, name: &str) -> Result<Vec<u8>> {
        let (texels, format, width) = self.texels(name)?;
        let texels = texels.read();
        let mut picture = about(name, pixels::to_full_picture(&texels, &format, width))?;
        if self.is_flipped(self.interface.find(name)?) {
            picture.bytes = pixels::flipped(&picture.bytes, picture.shape[0]);
        }
        picture.to_png()
    }

    /// Fails as [`Self::png`] would, whatever the values.
    pub fn check_picture(&self, name: &str) -> Result {
        self.texels(name).map(drop)
    }

    /// The texels of an image or of the picture in a buffer, their format, and how many make a row.
    fn texels(&self, name: &str) -> Result<(Memory, Format, usize)> {
        let (named, bound) = self.get(name)?;
        if let Some(image) = &bound.image {
            let width = (image.extent[0] * image.samples) as usize;
            return Ok((first_level(image, &bound.memory), image.format, width));
        }
        let [height, width, ..] = bound.shape[..] else {
            return Err(format!(
                "`{name}` has no width and height; bind it to zeros:WIDTHxHEIGHT"
            ));
        };
        let part = about(name, self.part(named))?;
        let stated = chosen(&self.settings, (named.slot, named.element.unwrap_or(0)));
        let format = about(
            name,
            stated
                .and_then(|settings| settings.format)
                .map_or_else(|| part.pixel_format(), Ok),
        )?;
        let size = width
            .saturating_mul(height)
            .saturating_mul(format.bytes() as usize);
        let texels = bound
            .memory
            .slice(part.start..part.start.saturating_add(size));
        if texels.size() < size {
            return Err(format!("`{name}` has fewer than {width}x{height} pixels"));
        }
        Ok((texels, format, width))
    }

    /// One line for each member of a block, or for each row of an image. Without an index, the name of
    /// an array of descriptors stands for all of them.
    pub fn show(&self, name: &str) -> Result<String> {
        let (named, _) = self.get(name)?;
        let mut lines = Vec::new();
        let is_several = named.element.is_none() && self.elements(named.slot).count() > 1;
        for (&(_, element), bound) in self
            .elements(named.slot)
            .filter(|(key, _)| named.element.is_none_or(|only| only == key.1))
        {
            lines.extend(is_several.then(|| format!("{name}[{element}]:")));
            lines.extend(match &bound.image {
                Some(image) => text::rows(&first_level(image, &bound.memory).read(), image),
                None => text::members(
                    &self.interface.0,
                    Placed::new(self.block(named)?),
                    &bound.memory.read(),
                ),
            });
        }
        Ok(lines.into_iter().map(|line| line + "\n").collect())
    }

    /// Those of a block, in order.
    pub(crate) fn scalars(&self, name: &str) -> Result<Vec<f64>> {
        let (named, bound) = self.get(name)?;
        let mut scalars = Vec::new();
        crate::block::for_each_scalar(
            &self.interface.0,
            Placed::new(self.block(named)?),
            0,
            &mut |scalar, offset| {
                let number = crate::array::number_at(scalar, &bound.memory.read()[offset..]);
                scalars.push(if scalar.is_float() {
                    number.as_f64()
                } else {
                    number.as_i128() as f64
                });
            },
        );
        Ok(scalars)
    }

    /// The first member of a block, without its name.
    pub(crate) fn show_value(&self, name: &str) -> Option<String> {
        let (named, bound) = self.get(name).ok()?;
        let (member, _) = Placed::new(self.block(named).ok()?).part(&self.interface.0, 0)?;
        Some(text::value(&self.interface.0, member, &bound.memory.read()))
    }
}

fn first_level(image: &ImageInfo, texels: &Memory) -> Memory {
    texels.slice(0..image.level_start(1) as usize * image.format.bytes() as usize)
}
