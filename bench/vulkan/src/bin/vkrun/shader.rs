//! What a module asks of its host.

use std::ffi::CString;
use std::path::Path;

use ash::vk;
use glisten_compiler::reflect::Reflection;
use glisten_vulkan_host::{Binding, Constant, Result};

use crate::flags::Slot;

pub struct Shader {
    pub words: Vec<u32>,
    reflection: Reflection,
}

impl Shader {
    pub fn read(path: &Path) -> Result<Shader> {
        let words = ash::util::read_spv(&mut std::fs::File::open(path)?)?;
        let module = glisten_spirv::read_words(&words, None).map_err(|error| error.message)?;
        let version = glisten_compiler::version_of(&words);
        let reflection =
            glisten_compiler::reflect(&module, version, &glisten_compiler::SlotMap::default())
                .map_err(|error| error.message)?;
        Ok(Shader { words, reflection })
    }

    pub fn entry_point(&self) -> Result<CString> {
        let first = self.reflection.entry_points.first();
        Ok(CString::new(
            first.ok_or("the module has no entry point")?.name.as_str(),
        )?)
    }

    /// Refuses to leave a resource that the shader uses unbound, which could crash the driver.
    pub fn check_bound(&self, slots: &[Slot], push_constants: &[u8]) -> Result<()> {
        for resource in &self.reflection.resources {
            if let (Some(set), Some(binding), Some(true)) =
                (resource.set, resource.binding, resource.used)
                && !slots.contains(&Slot { set, binding })
            {
                return Err(format!("the shader needs --bind {set}.{binding}").into());
            }
        }
        if push_constants.is_empty() && !self.reflection.push_constants.is_empty() {
            return Err("the shader needs --push".into());
        }
        Ok(())
    }

    pub fn binding(&self, Slot { set, binding }: Slot) -> Result<Binding> {
        let mut resources = self.reflection.resources.iter();
        let resource =
            resources.find(|each| each.set == Some(set) && each.binding == Some(binding));
        let ty = match resource.and_then(|resource| resource.kind) {
            // An optimizer may have removed the buffer.
            Some("storage_buffer") | None => vk::DescriptorType::STORAGE_BUFFER,
            Some("uniform_buffer") => vk::DescriptorType::UNIFORM_BUFFER,
            Some("combined_image_sampler") => vk::DescriptorType::COMBINED_IMAGE_SAMPLER,
            Some(other) => return Err(format!("a {other} cannot be bound").into()),
        };
        Ok(Binding { set, binding, ty })
    }

    /// Reads a value as the type that the shader gives the constant.
    pub fn constant(&self, id: u32, text: &str) -> Result<Constant> {
        let mut constants = self.reflection.specialization_constants.iter();
        let declared = constants
            .find(|constant| constant.id == id)
            .ok_or_else(|| format!("no specialization constant has the id {id}"))?;
        let bits: u32 = match declared.type_name.as_str() {
            "bool" => text.parse::<bool>()?.into(),
            "int" => text.parse::<i32>()?.cast_unsigned(),
            "uint" => text.parse()?,
            "float" => text.parse::<f32>()?.to_bits(),
            other => return Err(format!("a constant of type {other} cannot be set").into()),
        };
        Ok(Constant {
            id,
            bits: bits.into(),
            bytes: 4,
        })
    }
}
