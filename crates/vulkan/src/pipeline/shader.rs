//! Shader modules and stages.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use ash::vk;
use glisten_base::{Diagnostic, Sources, unpoisoned};
use glisten_device::{ComputePipeline, Options, PipelineLayout, Shader};

use super::Creation;
use super::program::Programs;
use crate::abi::{Outcome, find, list, optional, text};
use crate::device::Device;
use crate::object::{Allocator, Handle, Out, create};
use crate::report::place;
use crate::system::with_default_floats;

fn words_of(info: &vk::ShaderModuleCreateInfo) -> Arc<[u32]> {
    list(info.p_code, info.code_size / 4).into()
}

/// It is read only for a pipeline, since making a module cannot fail for what is in it.
pub fn create_module(
    _: vk::Device,
    info: &vk::ShaderModuleCreateInfo,
    _: Allocator,
    out: Out<Arc<[u32]>>,
) -> Outcome {
    create(out, words_of(info))
}

pub struct Stage {
    pub flag: vk::ShaderStageFlags,
    pub words: Arc<[u32]>,
    pub options: Options,
    /// That of the module.
    name: Option<Box<str>>,
    /// Those that start with it.
    pub programs: Programs,
}

impl Stage {
    pub fn new(
        device: &Creation,
        info: &vk::PipelineShaderStageCreateInfo,
        layout: &PipelineLayout,
    ) -> Stage {
        let module = info.module.optional();
        let words = match module {
            Some(module) => Arc::clone(module),
            None => find(info.p_next).map(words_of).unwrap_or_default(),
        };
        let required = find::<vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo>(info.p_next);
        let options = Options {
            entry_point: Some(text(info.p_name).into()),
            specialization: optional(info.p_specialization_info)
                .map(specialization)
                .unwrap_or_default(),
            layout: layout.clone(),
            cache: device.cache.clone(),
            subgroup_size: required.map_or(device.options.subgroup_size, |size| {
                size.required_subgroup_size
            }),
            ..device.options.clone()
        };
        Stage {
            flag: info.stage,
            programs: Programs::default(),
            words,
            options,
            name: module.and_then(|module| module.name()),
        }
    }

    pub fn compile_compute(&self, device: &Device) -> Result<ComputePipeline, String> {
        compile(device, &[self], |mut shaders| {
            let shader = shaders.remove(0);
            ComputePipeline::compile(shader.module, &shader.options)
        })
    }
}

fn specialization(info: &vk::SpecializationInfo) -> Vec<(u32, u64)> {
    let data = list(info.p_data.cast::<u8>(), info.data_size);
    let value = |entry: &vk::SpecializationMapEntry| {
        let bytes = data.get(entry.offset as usize..)?.get(..entry.size)?;
        let bits = bytes
            .iter()
            .rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
        Some((entry.constant_id, bits))
    };
    list(info.p_map_entries, info.map_entry_count)
        .iter()
        .filter_map(value)
        .collect()
}

const NO_STACK: &str = "cannot make a stack to compile on";

/// The error for a reason that compiling has given.
pub fn code_of(reason: &str) -> vk::Result {
    if reason.starts_with(NO_STACK) {
        vk::Result::ERROR_OUT_OF_HOST_MEMORY
    } else {
        vk::Result::ERROR_UNKNOWN
    }
}

/// Runs the compiler on a stack that is deep enough for any shader. A panic in it spoils nothing else.
pub fn on_own_stack<T: Send>(work: impl FnOnce() -> T + Send) -> Result<T, String> {
    let work = || catch_unwind(AssertUnwindSafe(work));
    match with_default_floats(|| glisten_compiler::with_deep_stack(work)) {
        Ok(Ok(made)) => Ok(made),
        Ok(Err(_)) => Err("glisten panicked as it compiled a shader, which is a bug in it".into()),
        Err(error) => Err(format!("{NO_STACK}: {error}")),
    }
}

/// Reads the stages and gives them to `finish`.
pub fn compile<T: Send>(
    device: &Device,
    stages: &[&Stage],
    finish: impl FnOnce(Vec<Shader>) -> Result<T, Diagnostic> + Send,
) -> Result<T, String> {
    // A finding comes long after the pipeline is made, so the device keeps the sources that it may point to.
    let own = std::sync::Mutex::<Sources>::default();
    let sources = if device.options.sanitize {
        &*device.sources
    } else {
        &own
    };
    let work = || {
        let mut shaders = Vec::new();
        for stage in stages {
            let mut sources = unpoisoned(sources.lock());
            let marks = stage.options.observer.is_some();
            let mut module = glisten_spirv::read_to_run(&stage.words, &mut sources, marks)?;
            stage.options.adopt(&mut module, &sources);
            shaders.push(Shader {
                module,
                options: stage.options.clone(),
            });
        }
        finish(shaders)
    };
    on_own_stack(work)?.map_err(|error: Diagnostic| {
        let names: Vec<&str> = stages
            .iter()
            .filter_map(|stage| stage.name.as_deref())
            .collect();
        let of = if names.is_empty() {
            String::new()
        } else {
            format!(" of `{}`", names.join("` and `"))
        };
        let sources = unpoisoned(sources.lock());
        let place = place(&sources, error.span).unwrap_or_default();
        format!("cannot make a pipeline{of}: {place}{}", error.message)
    })
}
