//! Shader objects. One that draws is only checked when it is made: it is compiled at its first draw, with the others.
//!
//! A shader's binary is therefore its SPIR-V again, after the cache's UUID. Vulkan has the program give all else anew.

use std::sync::Arc;

use ash::vk;
use glisten_device::{ComputePipeline, PipelineLayout};

use super::program::check;
use super::shader::Stage;
use crate::abi::{Outcome, find, list, list_mut};
use crate::device::Device;
use crate::object::{Allocator, Handle, Object};
use crate::physical::limits::CACHE_UUID;

pub struct ShaderObject {
    pub stage: Arc<Stage>,
    pub compute: Option<ComputePipeline>,
}

pub fn create_shaders(
    device: &Object<Device>,
    count: u32,
    infos: *const vk::ShaderCreateInfoEXT,
    _: Allocator,
    out: *mut vk::ShaderEXT,
) -> Outcome {
    let places = list_mut(out, count);
    places.fill(vk::ShaderEXT::null());
    for (info, place) in list(infos, count).iter().zip(places) {
        let words = words_of(info).ok_or(vk::Result::INCOMPATIBLE_SHADER_BINARY_EXT)?;
        let shader = ShaderObject::new(device, info, &words)
            .map_err(|reason| device.failure(vk::Result::ERROR_INITIALIZATION_FAILED, &reason))?;
        *place = vk::ShaderEXT::new(shader);
    }
    Ok(())
}

/// What comes before the words of a binary: the UUID, and their count.
fn header(words: usize) -> Vec<u8> {
    [&CACHE_UUID[..], &(words as u64).to_le_bytes()].concat()
}

/// `None` for a binary that is not ours, or not whole.
fn words_of(info: &vk::ShaderCreateInfoEXT) -> Option<Vec<u32>> {
    let mut bytes = list(info.p_code.cast::<u8>(), info.code_size);
    if info.code_type == vk::ShaderCodeTypeEXT::BINARY {
        let length = bytes.len().checked_sub(header(0).len())?;
        bytes = bytes.strip_prefix(&header(length / 4)[..])?;
    }
    let words = bytes.as_chunks().0.iter();
    Some(words.map(|&word| u32::from_ne_bytes(word)).collect())
}

impl ShaderObject {
    fn new(device: &Device, info: &vk::ShaderCreateInfoEXT, words: &[u32]) -> Result<Self, String> {
        let sets = (0..).zip(list(info.p_set_layouts, info.set_layout_count));
        let layout = PipelineLayout::new(
            sets.filter_map(|(number, set)| Some((number, set.optional()?.core.clone()))),
        )?;
        let mut module = vk::ShaderModuleCreateInfo::default().code(words);
        let mut as_in_pipeline = vk::PipelineShaderStageCreateInfo {
            stage: info.stage,
            p_name: info.p_name,
            p_specialization_info: info.p_specialization_info,
            ..Default::default()
        }
        .push_next(&mut module);
        let mut size = vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default();
        if let Some(given) = find::<vk::ShaderRequiredSubgroupSizeCreateInfoEXT>(info.p_next) {
            size.required_subgroup_size = given.required_subgroup_size;
            as_in_pipeline = as_in_pipeline.push_next(&mut size);
        }
        let stage = Arc::new(Stage::new(
            &super::Creation::new(device, vk::PipelineCache::null()),
            &as_in_pipeline,
            &layout,
        ));
        let compute = match info.stage {
            vk::ShaderStageFlags::COMPUTE => Some(stage.compile_compute(device)?),
            _ => {
                check(device, &stage)?;
                None
            }
        };
        Ok(ShaderObject { stage, compute })
    }
}

pub fn get_binary(
    _: vk::Device,
    shader: &Object<ShaderObject>,
    size: &mut usize,
    data: *mut u8,
) -> Outcome {
    let words = &shader.stage.words;
    let mut bytes = header(words.len());
    bytes.extend(words.iter().flat_map(|word| word.to_ne_bytes()));
    if !data.is_null() && *size < bytes.len() {
        *size = 0;
        return Err(vk::Result::INCOMPLETE);
    }
    *size = bytes.len();
    if !data.is_null() {
        list_mut(data, bytes.len()).copy_from_slice(&bytes);
    }
    Ok(())
}
