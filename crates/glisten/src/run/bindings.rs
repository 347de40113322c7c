//! What a shader is given.

use std::any::TypeId;

use glisten_host::{Contents, Interface, Resources};
use glisten_ir::Scalar;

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
    foreign: Option<&'a mut dyn Foreign>,
}

/// Data in the forms of another language, which binds itself.
#[doc(hidden)]
pub trait Foreign: std::fmt::Debug + Send + Sync {
    /// Before the run.
    fn give(&mut self, resources: &mut Resources) -> glisten_host::Result;
    /// After one that succeeds.
    fn take(&mut self, resources: &Resources) -> glisten_host::Result;
}

#[derive(Debug)]
enum Data<'a> {
    Input(&'a [u8], Option<Scalar>),
    Buffer(&'a mut [u8], Option<Scalar>),
    Texture(&'a Picture),
    Image(&'a mut Picture),
}

/// For the types that a literal has when nobody chose one.
fn default_type<T: 'static>() -> Option<Scalar> {
    let types = [
        (TypeId::of::<f64>(), Scalar::F64),
        (TypeId::of::<i32>(), Scalar::I32),
    ];
    types
        .into_iter()
        .find(|row| row.0 == TypeId::of::<T>())
        .map(|row| row.1)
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
    ///
    /// Its elements are numbers, arrays of them, or structs that derive the `bytemuck` crate's `Pod`. The run
    /// fails on `f64` for a block without 64-bit numbers, and on `i32` for one that has only floats.
    pub fn buffer<T: bytemuck::Pod>(self, name: &str, data: &'a mut [T]) -> Self {
        self.with(
            name,
            Data::Buffer(bytemuck::cast_slice_mut(data), default_type::<T>()),
        )
    }

    /// A whole buffer that the shader only reads.
    pub fn input<T: bytemuck::Pod>(self, name: &str, data: &'a [T]) -> Self {
        self.with(
            name,
            Data::Input(bytemuck::cast_slice(data), default_type::<T>()),
        )
    }

    /// An image that the shader only reads. Its sampler is linear, and repeats.
    pub fn texture(self, name: &str, picture: &'a Picture) -> Self {
        self.with(name, Data::Texture(picture))
    }

    /// An image, which gets what the shader writes, rounded to 8 bits whatever its format.
    pub fn image(self, name: &str, picture: &'a mut Picture) -> Self {
        self.with(name, Data::Image(picture))
    }

    /// A push constant or a member of a uniform block: all its scalars, with a matrix column by column.
    pub fn set<T: ToString>(mut self, name: &str, scalars: impl IntoIterator<Item = T>) -> Self {
        let scalars: Vec<String> = scalars
            .into_iter()
            .map(|scalar| scalar.to_string())
            .collect();
        self.values.push((name.into(), scalars.join(",")));
        self
    }

    /// A specialization constant, by name or by id.
    pub fn specialize(mut self, name: &str, value: impl ToString) -> Self {
        self.specializations.push((name.into(), value.to_string()));
        self
    }

    #[doc(hidden)]
    pub fn foreign(mut self, data: &'a mut dyn Foreign) -> Self {
        self.foreign = Some(data);
        self
    }

    /// Specializes the interface too. The options lack the layout.
    pub(super) fn options(
        &self,
        interface: &mut Interface,
        options: &Options,
    ) -> Result<glisten_device::Options, Error> {
        let values = self
            .specializations
            .iter()
            .map(|(name, value)| interface.constant(name, value));
        let specialization: Vec<_> = values.collect::<Result<_, _>>().map_err(Error::usage)?;
        interface.specialize(&specialization);
        Ok(glisten_device::Options {
            specialization,
            ..executor_options(options)
        })
    }

    /// Each name then stands for one descriptor.
    pub(super) fn copy_to(&mut self, resources: &mut Resources) -> Result<(), Error> {
        for (name, data) in &mut self.data {
            let slice = |bytes: &[u8], scalar| {
                resources
                    .check_slice(name, scalar)
                    .map(|()| Contents::Bytes(bytes.into()))
            };
            let contents = match data {
                Data::Input(bytes, scalar) => slice(bytes, *scalar).map_err(Error::usage)?,
                Data::Buffer(bytes, scalar) => slice(bytes, *scalar).map_err(Error::usage)?,
                Data::Texture(picture) => Contents::Picture(picture.to_array()),
                Data::Image(picture) => Contents::Picture(picture.to_array()),
            };
            let place = resources.next_place(name).map_err(Error::usage)?;
            resources.bind(name, contents).map_err(Error::usage)?;
            *name = place;
        }
        if let Some(foreign) = &mut self.foreign {
            foreign.give(resources).map_err(Error::usage)?;
        }
        for (name, scalars) in &self.values {
            resources.set(name, scalars).map_err(Error::usage)?;
        }
        Ok(())
    }

    pub(super) fn copy_from(self, resources: &Resources) -> Result<(), Error> {
        if let Some(foreign) = self.foreign {
            foreign.take(resources).map_err(Error::usage)?;
        }
        for (name, data) in self.data {
            match data {
                Data::Buffer(bytes, _) => bytes
                    .copy_from_slice(&resources.bytes(&name).map_err(Error::usage)?[..bytes.len()]),
                Data::Image(picture) => {
                    *picture = Picture::from_array(&resources.picture(&name).map_err(Error::usage)?)
                }
                Data::Input(..) | Data::Texture(_) => {}
            }
        }
        Ok(())
    }
}
