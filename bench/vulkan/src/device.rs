//! A device, its memory and its queue.

use std::ffi::CStr;

use ash::vk;

use crate::Result;
use crate::rays::RayCommands;

const RAY_EXTENSIONS: [&CStr; 4] = [
    ash::khr::acceleration_structure::NAME,
    ash::khr::deferred_host_operations::NAME,
    ash::khr::ray_query::NAME,
    ash::khr::ray_tracing_pipeline::NAME,
];

pub struct Device {
    pub name: String,
    pub vk: ash::Device,
    /// Its commands panic if the device lacks them.
    pub meshes: ash::ext::mesh_shader::Device,
    memory: vk::PhysicalDeviceMemoryProperties,
    pool: vk::CommandPool,
    pub(crate) rays: Option<RayCommands>,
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
    pub fn open(bounds_checks: BoundsChecks) -> Result<Device> {
        let first = Device::open_all(bounds_checks)?.into_iter().next();
        Ok(first.ok_or("there is no Vulkan device")?)
    }

    /// Opens each device, with all the core features that it has, and with the extensions of ours that it has.
    pub fn open_all(bounds_checks: BoundsChecks) -> Result<Vec<Device>> {
        let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
        let info = vk::InstanceCreateInfo::default().application_info(&application);
        // SAFETY: each structure outlives its call. The loader is the system's.
        unsafe {
            let entry = ash::Entry::load()?;
            let instance = entry.create_instance(&info, None)?;
            let open = |physical| Device::new(&entry, &instance, physical, bounds_checks);
            instance
                .enumerate_physical_devices()?
                .into_iter()
                .map(open)
                .collect()
        }
    }

    fn new(
        entry: &ash::Entry,
        instance: &ash::Instance,
        physical: vk::PhysicalDevice,
        bounds_checks: BoundsChecks,
    ) -> Result<Device> {
        // SAFETY: the handles are this instance's and live, and each structure outlives its call.
        unsafe {
            let mut features_11 = vk::PhysicalDeviceVulkan11Features::default();
            let mut features_12 = vk::PhysicalDeviceVulkan12Features::default();
            let mut features_13 = vk::PhysicalDeviceVulkan13Features::default();
            let mut atomics = vk::PhysicalDeviceShaderAtomicFloatFeaturesEXT::default();
            let mut meshes = vk::PhysicalDeviceMeshShaderFeaturesEXT::default();
            let mut features = vk::PhysicalDeviceFeatures2::default()
                .push_next(&mut features_11)
                .push_next(&mut features_12)
                .push_next(&mut features_13);
            let offered = instance.enumerate_device_extension_properties(physical)?;
            let has = |name| {
                offered
                    .iter()
                    .any(|each| each.extension_name_as_c_str() == Ok(name))
            };
            let mut extensions = Vec::new();
            if has(ash::ext::shader_atomic_float::NAME) {
                extensions.push(ash::ext::shader_atomic_float::NAME.as_ptr());
                features = features.push_next(&mut atomics);
            }
            if has(ash::ext::mesh_shader::NAME) {
                extensions.push(ash::ext::mesh_shader::NAME.as_ptr());
                features = features.push_next(&mut meshes);
            }
            let mut structures = vk::PhysicalDeviceAccelerationStructureFeaturesKHR::default();
            let mut queries = vk::PhysicalDeviceRayQueryFeaturesKHR::default();
            let mut pipelines = vk::PhysicalDeviceRayTracingPipelineFeaturesKHR::default();
            let traces_rays = RAY_EXTENSIONS.into_iter().all(has);
            if traces_rays {
                extensions.extend(RAY_EXTENSIONS.map(CStr::as_ptr));
                features = features
                    .push_next(&mut structures)
                    .push_next(&mut queries)
                    .push_next(&mut pipelines);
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
            let rays = traces_rays.then(|| {
                let mut limits = vk::PhysicalDeviceRayTracingPipelinePropertiesKHR::default();
                let mut properties =
                    vk::PhysicalDeviceProperties2::default().push_next(&mut limits);
                instance.get_physical_device_properties2(physical, &mut properties);
                RayCommands {
                    structures: ash::khr::acceleration_structure::Device::new(instance, &vk),
                    pipelines: ash::khr::ray_tracing_pipeline::Device::new(instance, &vk),
                    handle_bytes: limits.shader_group_handle_size as usize,
                }
            });
            Ok(Device {
                name,
                meshes: ash::ext::mesh_shader::Device::new(instance, &vk),
                rays,
                vk,
                memory: instance.get_physical_device_memory_properties(physical),
                pool,
                _entry: entry.clone(),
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
        let mut addressed =
            vk::MemoryAllocateFlagsInfo::default().flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
        let info = vk::MemoryAllocateInfo::default()
            .push_next(&mut addressed)
            .allocation_size(needs.size)
            .memory_type_index(index);
        // SAFETY: the handles are this device's and live, and each structure outlives its call.
        Ok(unsafe { self.vk.allocate_memory(&info, None) }?)
    }

    pub fn buffer(&self, contents: &[u8]) -> Result<Buffer> {
        use vk::BufferUsageFlags as Use;
        let usage = Use::TRANSFER_SRC | Use::TRANSFER_DST | Use::VERTEX_BUFFER | Use::INDEX_BUFFER;
        let mut usage = usage | Use::STORAGE_BUFFER | Use::UNIFORM_BUFFER;
        if self.rays.is_some() {
            usage |= Use::SHADER_DEVICE_ADDRESS | Use::SHADER_BINDING_TABLE_KHR;
            usage |= Use::ACCELERATION_STRUCTURE_STORAGE_KHR
                | Use::ACCELERATION_STRUCTURE_BUILD_INPUT_READ_ONLY_KHR;
        }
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
