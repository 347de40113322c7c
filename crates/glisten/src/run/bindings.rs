//! What a shader is given.

use glisten_host::{Contents, Interface, Resources};

use super::{Picture, executor_options};
use crate::{Error, Options};

/// The buffers, images and constants of one run.
///
/// A name is that of a variable, a block or a member, or `SET.BINDING`. Binding an array of descriptors
/// again gives its next element. Data is copied in before the run, and back after one that succeeds.
#[derive(Debug, Default)]
#[must_use]
pub struct Bindings<'a> {
    data: Vec<(String, Data<'a>)>,
    values: Vec<(String, String)>,
    specializations: Vec<(String, String)>,
}

#[derive(Debug)]
enum Data<'a> {
    Input(&'a [u8]),
    Buffer(&'a mut [u8]),
    Texture(&'a Picture),
    Image(&'a mut Picture),
}

impl<'a> Bindings<'a> {
    /// Nothing.
    pub fn new() -> Self {
        Bindings::default()
    }

    fn with(mut self, name: &str, data: Data<'a>) -> Self {
        self.data.push((name.into(), data));
        self
    }

    /// A whole buffer, in the shader's layout, which gets what the shader writes.
    pub fn buffer<T: bytemuck::Pod>(self, name: &str, data: &'a mut [T]) -> Self {
        self.with(name, Data::Buffer(bytemuck::cast_slice_mut(data)))
    }

    /// A whole buffer that the shader only reads.
    pub fn input<T: bytemuck::Pod>(self, name: &str, data: &'a [T]) -> Self {
        self.with(name, Data::Input(bytemuck::cast_slice(data)))
    }

    /// An image that the shader only reads. Its sampler is linear, and repeats.
    pub fn texture(self, name: &str, picture: &'a Picture) -> Self {
        self.with(name, Data::Texture(picture))
    }

    /// An image, which gets what the shader writes.
    pub fn image(self, name: &str, picture: &'a mut Picture) -> Self {
        self.with(name, Data::Image(picture))
    }

    /// A push constant or a member of a uniform block: all its scalars, with a matrix column by column.
    pub fn set<T: ToString>(mut self, name: &str, scalars: impl IntoIterator<Item = T>) -> Self {
        let scalars: Vec<String> = scalars.into_iter().map(|scalar| scalar.to_string()).collect();
        self.values.push((name.into(), scalars.join(",")));
        self
    }

    /// A specialization constant, by name or by id.
    pub fn specialize(mut self, name: &str, value: impl ToString) -> Self {
        self.specializations.push((name.into(), value.to_string()));
        self
    }

    /// Specializes the interface too. The options lack the descriptors.
    pub(super) fn options(
        &self,
        interface: &mut Interface,
        options: &Options,
    ) -> Result<glisten_exec::Options, Error> {
        let values = self.specializations.iter().map(|(name, value)| interface.constant(name, value));
        let specialization: Vec<_> = values.collect::<Result<_, _>>().map_err(Error::usage)?;
        interface.specialize(&specialization);
        Ok(glisten_exec::Options { specialization, ..executor_options(options) })
    }

    pub(super) fn copy_to(&self, resources: &mut Resources) -> Result<(), Error> {
        for (name, data) in &self.data {
            let contents = match data {
                Data::Input(bytes) => Contents::Bytes(bytes.to_vec()),
                Data::Buffer(bytes) => Contents::Bytes(bytes.to_vec()),
                Data::Texture(picture) => Contents::Picture(picture.to_array()),
                Data::Image(picture) => Contents::Picture(picture.to_array()),
            };
            resources.bind(name, contents).map_err(Error::usage)?;
        }
        self.values.iter().try_for_each(|(name, scalars)| resources.set(name, scalars)).map_err(Error::usage)
    }

    pub(super) fn copy_from(mut self, resources: &Resources) -> Result<(), Error> {
        for index in 0..self.data.len() {
            let (name, earlier) = (&self.data[index].0, &self.data[..index]);
            let name = match earlier.iter().filter(|other| other.0 == *name).count() {
                0 => name.clone(),
                element => format!("{name}[{element}]"),
            };
            match &mut self.data[index].1 {
                Data::Buffer(bytes) => {
                    bytes.copy_from_slice(&resources.bytes(&name).map_err(Error::usage)?[..bytes.len()])
                }
                Data::Image(picture) => {
                    **picture = Picture::from_array(&resources.picture(&name).map_err(Error::usage)?)
                }
                Data::Input(_) | Data::Texture(_) => {}
            }
        }
        Ok(())
    }
}
