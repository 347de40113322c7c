//! A device, its memory and its queue.

use ash::vk;

use crate::Result;

pub struct Device {
    pub name: String,
    pub vk: ash::Device,
    /// Its commands panic if the device lacks them.
    pub meshes: ash::ext::mesh_shader::Device,
    memory: vk::PhysicalDeviceMemoryProperties,
    pool: vk::CommandPool,
    /// The library has to stay loaded.
    _entry: ash::Entry,
}

/// A buffer that stays mapped.
pub struct Buffer {
    pub handle: vk::Buffer,
    pub bytes: &'static mut [u8],
}

/// Vulkan's `robustBufferAccess`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BoundsChecks {
    Off,
    On,
}

impl Device {
    /// Opens the first device, with all the core features that it has and with float atomics and mesh shaders if it has them.
    pub fn open(bounds_checks: BoundsChecks) -> Result<Device> {
        // SAFETY: the handles are this device's and live, and each structure outlives its call. The loader is the system's.
        unsafe {
            let entry = ash::Entry::load()?;
            let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
            let instance = entry.create_instance(
                &vk::InstanceCreateInfo::default().application_info(&application),
                None,
            )?;
            let physical = *instance
                .enumerate_physical_devices()?
                .first()
                .ok_or("there is no Vulkan device")?;
            let mut features_11 = vk::PhysicalDeviceVulkan11Features::default();
            let mut features_12 = vk::PhysicalDeviceVulkan12Features::default();
            let mut features_13 = vk::PhysicalDeviceVulkan13Features::default();
            let mut atomics = vk::PhysicalDeviceShaderAtomicFloatFeaturesEXT::default();
            let mut meshes = vk::PhysicalDeviceMeshShaderFeaturesEXT::default();
            let mut features = vk::PhysicalDeviceFeatures2::default()
                .push_next(&mut features_11)
                .push_next(&mut features_12)
                .push_next(&mut features_13);
            let mut extensions = Vec::new();
            let offered = instance.enumerate_device_extension_properties(physical)?;
            let has = |name| {
                offered
                    .iter()
                    .any(|it| it.extension_name_as_c_str().is_ok_and(|it| it == name))
            };
            if has(ash::ext::shader_atomic_float::NAME) {
                extensions.push(ash::ext::shader_atomic_float::NAME.as_ptr());
                features = features.push_next(&mut atomics);
            }
            if has(ash::ext::mesh_shader::NAME) {
                extensions.push(ash::ext::mesh_shader::NAME.as_ptr());
                features = features.push_next(&mut meshes);
            }
            instance.get_physical_device_features2(physical, &mut features);
            features.features.robust_buffer_access = (bounds_checks == BoundsChecks::On).into();
            let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
            let info = vk::DeviceCreateInfo::default()
                .queue_create_infos(&queues)
                .enabled_extension_names(&extensions)
                .push_next(&mut features);
            let vk = instance.create_device(physical, &info, None)?;
            let name = instance
                .get_physical_device_properties(physical)
                .device_name_as_c_str()?
                .to_string_lossy()
                .into();
            let pool = vk.create_command_pool(&Default::default(), None)?;
            Ok(Device {
                name,
                meshes: ash::ext::mesh_shader::Device::new(&instance, &vk),
                vk,
                memory: instance.get_physical_device_memory_properties(physical),
                pool,
                _entry: entry,
            })
        }
    }

    pub(crate) fn allocate(
        &self,
        needs: vk::MemoryRequirements,
        flags: vk::MemoryPropertyFlags,
    ) -> Result<vk::DeviceMemory> {
        let serves = |&index: &u32| {
            needs.memory_type_bits >> index & 1 != 0
                && self.memory.memory_types[index as usize]
                    .property_flags
                    .contains(flags)
        };
        let index = (0..self.memory.memory_type_count)
            .find(serves)
            .ok_or("no memory serves")?;
        let info = vk::MemoryAllocateInfo::default()
            .allocation_size(needs.size)
            .memory_type_index(index);
        // SAFETY: the handles are this device's and live, and each structure outlives its call.
        Ok(unsafe { self.vk.allocate_memory(&info, None) }?)
    }

    pub fn buffer(&self, contents: &[u8]) -> Result<Buffer> {
        use vk::BufferUsageFlags as Use;
        let usage = Use::TRANSFER_SRC | Use::TRANSFER_DST | Use::VERTEX_BUFFER | Use::INDEX_BUFFER;
        let usage = usage | Use::STORAGE_BUFFER | Use::UNIFORM_BUFFER;
        let flags = vk::MemoryPropertyFlags::HOST_VISIBLE | vk::MemoryPropertyFlags::HOST_COHERENT;
        // SAFETY: the handles are this device's and live, and each structure outlives its call. The mapping has the buffer's size, and is never undone.
        unsafe {
            let handle = self.vk.create_buffer(
                &vk::BufferCreateInfo::default()
                    .size(contents.len().max(4) as u64)
                    .usage(usage),
                None,
            )?;
            let memory = self.allocate(self.vk.get_buffer_memory_requirements(handle), flags)?;
            self.vk.bind_buffer_memory(handle, memory, 0)?;
            let start = self
                .vk
                .map_memory(memory, 0, vk::WHOLE_SIZE, Default::default())?
                .cast::<u8>();
            start.copy_from(contents.as_ptr(), contents.len());
            Ok(Buffer {
                handle,
                bytes: std::slice::from_raw_parts_mut(start, contents.len()),
            })
        }
    }

    /// What the commands write is visible to all that comes later.
    pub fn record(&self, add: impl FnOnce(vk::CommandBuffer)) -> Result<vk::CommandBuffer> {
        let barriers = [vk::MemoryBarrier2::default()
            .src_stage_mask(vk::PipelineStageFlags2::ALL_COMMANDS)
            .src_access_mask(vk::AccessFlags2::MEMORY_WRITE)
            .dst_stage_mask(vk::PipelineStageFlags2::ALL_COMMANDS | vk::PipelineStageFlags2::HOST)
            .dst_access_mask(vk::AccessFlags2::MEMORY_READ | vk::AccessFlags2::MEMORY_WRITE)];
        let info = vk::CommandBufferAllocateInfo::default()
            .command_pool(self.pool)
            .command_buffer_count(1);
        // SAFETY: the handles are this device's and live, and each structure outlives its call.
        unsafe {
            let commands = self.vk.allocate_command_buffers(&info)?[0];
            self.vk
                .begin_command_buffer(commands, &Default::default())?;
            add(commands);
            self.vk.cmd_pipeline_barrier2(
                commands,
                &vk::DependencyInfo::default().memory_barriers(&barriers),
            );
            self.vk.end_command_buffer(commands)?;
            Ok(commands)
        }
    }

    /// Submits, and waits.
    pub fn run(&self, commands: vk::CommandBuffer) -> Result<()> {
        // SAFETY: the handles are this device's and live, and each structure outlives its call.
        unsafe {
            let queue = self.vk.get_device_queue(0, 0);
            self.vk.queue_submit(
                queue,
                &[vk::SubmitInfo::default().command_buffers(&[commands])],
                vk::Fence::null(),
            )?;
            Ok(self.vk.queue_wait_idle(queue)?)
        }
    }
}
