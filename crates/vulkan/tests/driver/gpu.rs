//! A device, with what every test does to one.

use std::ffi::{CStr, c_void};
use std::sync::{Mutex, MutexGuard};

use ash::vk;
use glisten_base::unpoisoned;
use glisten_caps::{Client, Stage};
use glisten_compiler::{Compilation, FileIncluder, Input, Options};

/// The settings are the process's variables, and one test counts the process's memory.
pub fn alone() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    unpoisoned(TURN.lock())
}

pub fn spirv(extension: &str, text: &str) -> Vec<u32> {
    let stage = match extension {
        "vert" => Stage::Vertex,
        "geom" => Stage::Geometry,
        "frag" => Stage::Fragment,
        _ => Stage::Compute,
    };
    let mut options = Options::default();
    options.glsl.client = Some(Client::Vulkan { minor: 3 });
    options.debug = true;
    let input = Input {
        name: format!("test.{extension}").into(),
        text: format!("#version 460\n{text}").into(),
    };
    let mut compilation = Compilation::default();
    let module = compilation.source_to_ir(&[input], stage, &options, &FileIncluder::default());
    let words = module.and_then(|module| compilation.ir_to_spirv(module, &options));
    words.unwrap_or_else(|| panic!("{:?}", compilation.diagnostics))
}

type Destroy = Box<dyn FnOnce(&ash::Device) + Send>;

pub struct Gpu {
    pub entry: ash::Entry,
    pub instance: ash::Instance,
    pub physical: vk::PhysicalDevice,
    pub device: ash::Device,
    debug: ash::ext::debug_utils::Instance,
    messenger: vk::DebugUtilsMessengerEXT,
    messages: Box<Mutex<Vec<String>>>,
    queue: Mutex<vk::Queue>,
    made: Mutex<Vec<Destroy>>,
}

/// Makes an object that lives as long as the device.
macro_rules! make {
    ($gpu:expr, $create:ident, $destroy:ident, $info:expr) => {{
        let handle = $gpu.device.$create(&$info, None).unwrap();
        $gpu.at_end(move |device| device.$destroy(handle, None));
        handle
    }};
}
pub(crate) use make;

unsafe extern "system" fn keep_message(
    _: vk::DebugUtilsMessageSeverityFlagsEXT,
    _: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT,
    messages: *mut c_void,
) -> vk::Bool32 {
    unsafe {
        let text = CStr::from_ptr((*data).p_message).to_string_lossy();
        unpoisoned((*messages.cast::<Mutex<Vec<String>>>()).lock()).push(text.into());
    }
    vk::FALSE
}

impl Gpu {
    /// The caller is [`alone`].
    pub fn new(variables: &[(&str, &str)]) -> Gpu {
        unsafe {
            let get_instance_proc_addr = vulkan_glisten::vk_icdGetInstanceProcAddr;
            let entry = ash::Entry::from_static_fn(ash::StaticFn {
                get_instance_proc_addr,
            });
            let program = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
            let extensions = [
                ash::ext::debug_utils::NAME,
                ash::khr::surface::NAME,
                ash::ext::headless_surface::NAME,
            ]
            .map(CStr::as_ptr);
            let info = vk::InstanceCreateInfo::default()
                .application_info(&program)
                .enabled_extension_names(&extensions);
            for (name, value) in variables {
                std::env::set_var(name, value);
            }
            let instance = entry.create_instance(&info, None).unwrap();
            for (name, _) in variables {
                std::env::remove_var(name);
            }

            let messages = Box::<Mutex<Vec<String>>>::default();
            let info = vk::DebugUtilsMessengerCreateInfoEXT::default()
                .message_severity(vk::DebugUtilsMessageSeverityFlagsEXT::ERROR)
                .message_type(vk::DebugUtilsMessageTypeFlagsEXT::GENERAL)
                .pfn_user_callback(Some(keep_message))
                .user_data((&raw const *messages).cast_mut().cast());
            let debug = ash::ext::debug_utils::Instance::new(&entry, &instance);
            let physical = instance.enumerate_physical_devices().unwrap()[0];
            let offered = instance
                .enumerate_device_extension_properties(physical)
                .unwrap();
            let names: Vec<_> = offered
                .iter()
                .map(|each| each.extension_name.as_ptr())
                .collect();
            let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
            let device = instance
                .create_device(
                    physical,
                    &vk::DeviceCreateInfo::default()
                        .queue_create_infos(&queues)
                        .enabled_extension_names(&names),
                    None,
                )
                .unwrap();
            Gpu {
                messenger: debug.create_debug_utils_messenger(&info, None).unwrap(),
                queue: device.get_device_queue(0, 0).into(),
                made: Mutex::default(),
                entry,
                instance,
                physical,
                device,
                debug,
                messages,
            }
        }
    }

    pub fn messages(&self) -> Vec<String> {
        unpoisoned(self.messages.lock()).clone()
    }

    pub fn at_end(&self, destroy: impl FnOnce(&ash::Device) + Send + 'static) {
        unpoisoned(self.made.lock()).push(Box::new(destroy));
    }

    pub fn memory(&self, size: u64) -> vk::DeviceMemory {
        unsafe {
            make!(
                self,
                allocate_memory,
                free_memory,
                vk::MemoryAllocateInfo::default().allocation_size(size)
            )
        }
    }

    /// A buffer, and a way to read it.
    pub fn buffer(&self, size: usize) -> (vk::Buffer, impl Fn() -> Vec<u8>) {
        unsafe {
            let usage = vk::BufferUsageFlags::STORAGE_BUFFER | vk::BufferUsageFlags::TRANSFER_DST;
            let buffer = make!(
                self,
                create_buffer,
                destroy_buffer,
                vk::BufferCreateInfo::default()
                    .size(size as u64)
                    .usage(usage)
            );
            let memory = self.memory(size as u64);
            self.device.bind_buffer_memory(buffer, memory, 0).unwrap();
            let start = self
                .device
                .map_memory(memory, 0, vk::WHOLE_SIZE, Default::default())
                .unwrap();
            (buffer, move || {
                std::slice::from_raw_parts(start.cast::<u8>(), size).to_vec()
            })
        }
    }

    /// A set with one descriptor of each type, and a layout for it with 16 bytes of push constants.
    pub fn layout(&self, types: &[vk::DescriptorType]) -> (vk::DescriptorSet, vk::PipelineLayout) {
        let stages = vk::ShaderStageFlags::ALL;
        let binding = |(number, &ty)| {
            vk::DescriptorSetLayoutBinding::default()
                .binding(number)
                .descriptor_type(ty)
                .descriptor_count(1)
                .stage_flags(stages)
        };
        let bindings: Vec<_> = (0..).zip(types).map(binding).collect();
        let sizes: Vec<_> = types
            .iter()
            .map(|&ty| vk::DescriptorPoolSize {
                ty,
                descriptor_count: 1,
            })
            .collect();
        unsafe {
            let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
            let layouts = [make!(
                self,
                create_descriptor_set_layout,
                destroy_descriptor_set_layout,
                info
            )];
            let info = vk::DescriptorPoolCreateInfo::default()
                .max_sets(1)
                .pool_sizes(&sizes);
            let pool = make!(self, create_descriptor_pool, destroy_descriptor_pool, info);
            let info = vk::DescriptorSetAllocateInfo::default()
                .descriptor_pool(pool)
                .set_layouts(&layouts);
            let set = self.device.allocate_descriptor_sets(&info).unwrap()[0];
            let ranges = [vk::PushConstantRange::default()
                .stage_flags(stages)
                .size(16)];
            let info = vk::PipelineLayoutCreateInfo::default()
                .set_layouts(&layouts)
                .push_constant_ranges(&ranges);
            (
                set,
                make!(self, create_pipeline_layout, destroy_pipeline_layout, info),
            )
        }
    }

    pub fn stage(
        &self,
        stage: vk::ShaderStageFlags,
        words: &[u32],
    ) -> vk::PipelineShaderStageCreateInfo<'static> {
        let info = vk::ShaderModuleCreateInfo::default().code(words);
        let module = unsafe { make!(self, create_shader_module, destroy_shader_module, info) };
        vk::PipelineShaderStageCreateInfo::default()
            .stage(stage)
            .module(module)
            .name(c"main")
    }

    /// Records commands, runs them, and waits.
    pub fn run(&self, record: impl FnOnce(vk::CommandBuffer)) -> Result<(), vk::Result> {
        let device = &self.device;
        unsafe {
            let pool = make!(
                self,
                create_command_pool,
                destroy_command_pool,
                vk::CommandPoolCreateInfo::default()
            );
            let info = vk::CommandBufferAllocateInfo::default()
                .command_pool(pool)
                .command_buffer_count(1);
            let buffers = device.allocate_command_buffers(&info)?;
            device.begin_command_buffer(buffers[0], &Default::default())?;
            record(buffers[0]);
            device.end_command_buffer(buffers[0])?;
            let fence = make!(
                self,
                create_fence,
                destroy_fence,
                vk::FenceCreateInfo::default()
            );
            let queue = unpoisoned(self.queue.lock());
            device.queue_submit(
                *queue,
                &[vk::SubmitInfo::default().command_buffers(&buffers)],
                fence,
            )?;
            drop(queue);
            device.wait_for_fences(&[fence], true, u64::MAX)
        }
    }

    /// Invocation `i` runs the statement, which is on line 7, on some `words`.
    pub fn compute_shader(statement: &str) -> Vec<u32> {
        let text = format!(
            "#extension GL_KHR_shader_subgroup_arithmetic : require
             #extension GL_ARB_shader_clock : require
             layout(local_size_x = 64) in;
             layout(binding = 0) buffer Words {{ uint words[]; }};
             void main() {{ uint i = gl_GlobalInvocationID.x;
             {statement} }}"
        );
        spirv("comp", &text)
    }

    pub fn compute(&self, statement: &str, groups: u32) -> Result<Vec<u32>, vk::Result> {
        self.dispatch(&Gpu::compute_shader(statement), groups)
    }

    pub fn dispatch(&self, shader: &[u32], groups: u32) -> Result<Vec<u32>, vk::Result> {
        self.dispatch_with(shader, groups, &[])
    }

    /// The textures have the bindings after that of the words.
    pub fn dispatch_with(
        &self,
        shader: &[u32],
        groups: u32,
        textures: &[vk::DescriptorImageInfo],
    ) -> Result<Vec<u32>, vk::Result> {
        let device = &self.device;
        let ty = vk::DescriptorType::STORAGE_BUFFER;
        let sampled = vk::DescriptorType::COMBINED_IMAGE_SAMPLER;
        let (set, layout) = self.layout(&[vec![ty], vec![sampled; textures.len()]].concat());
        let (buffer, read) = self.buffer(4 * 64 * groups as usize);
        unsafe {
            let name = vk::DebugUtilsObjectNameInfoEXT::default()
                .object_handle(buffer)
                .object_name(c"results");
            ash::ext::debug_utils::Device::new(&self.instance, device)
                .set_debug_utils_object_name(&name)?;
            let whole = [vk::DescriptorBufferInfo::default()
                .buffer(buffer)
                .range(vk::WHOLE_SIZE)];
            let write = vk::WriteDescriptorSet::default()
                .dst_set(set)
                .descriptor_type(ty)
                .buffer_info(&whole);
            let images = write
                .dst_binding(1)
                .descriptor_type(sampled)
                .image_info(textures);
            device.update_descriptor_sets(&[write, images], &[]);
            let stage = self.stage(vk::ShaderStageFlags::COMPUTE, shader);
            let info = vk::ComputePipelineCreateInfo::default()
                .stage(stage)
                .layout(layout);
            let pipeline = device
                .create_compute_pipelines(Default::default(), &[info], None)
                .map_err(|error| error.1)?[0];
            self.at_end(move |device| device.destroy_pipeline(pipeline, None));
            self.run(|commands| {
                device.cmd_bind_pipeline(commands, vk::PipelineBindPoint::COMPUTE, pipeline);
                device.cmd_bind_descriptor_sets(
                    commands,
                    vk::PipelineBindPoint::COMPUTE,
                    layout,
                    0,
                    &[set],
                    &[],
                );
                device.cmd_dispatch(commands, groups, 1, 1);
            })?;
        }
        Ok(read()
            .as_chunks()
            .0
            .iter()
            .map(|&word| u32::from_ne_bytes(word))
            .collect())
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        for destroy in unpoisoned(self.made.get_mut()).drain(..).rev() {
            destroy(&self.device);
        }
        unsafe {
            self.device.destroy_device(None);
            self.debug
                .destroy_debug_utils_messenger(self.messenger, None);
            self.instance.destroy_instance(None);
        }
    }
}
