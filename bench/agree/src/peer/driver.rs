//! Runs programs on a Vulkan driver, all with one device and one set of buffers.
#![allow(unsafe_code)]

use ash::vk;
use glisten_agree::program::{BINDINGS, GROUPS, Memory, Program, UNIFORM_BINDING};
use glisten_vulkan_host::{
    Binding, BoundsChecks, Buffer, Constant, Device, Dispatch, Result, Sets,
};

const BUFFER_BYTES: usize = 1 << 18;
const PUSH_BYTES: u32 = 256;

pub struct Driver {
    device: Device,
    buffers: Vec<Buffer>,
    sets: Sets,
}

fn binding(index: usize) -> Binding {
    let ty = if index == UNIFORM_BINDING {
        vk::DescriptorType::UNIFORM_BUFFER
    } else {
        vk::DescriptorType::STORAGE_BUFFER
    };
    Binding {
        set: 0,
        binding: index as u32,
        ty,
    }
}

impl Driver {
    /// Each that `VK_DRIVER_FILES` names, with glisten first.
    pub fn open_all() -> Result<Vec<Driver>> {
        let mut devices = Device::open_all(BoundsChecks::Off)?;
        devices.sort_by_key(|device| device.name != "glisten");
        devices.into_iter().map(Driver::new).collect()
    }

    pub fn name(&self) -> &str {
        &self.device.name
    }

    fn new(device: Device) -> Result<Driver> {
        let buffers = (0..BINDINGS)
            .map(|_| device.buffer(&vec![0; BUFFER_BYTES]))
            .collect::<Result<_>>()?;
        let sets = device.sets(&std::array::from_fn::<_, BINDINGS, _>(binding), PUSH_BYTES)?;
        Ok(Driver {
            device,
            buffers,
            sets,
        })
    }

    pub fn run(&mut self, program: &Program, words: &[u32]) -> Result<Memory> {
        let Driver {
            device,
            buffers,
            sets,
        } = self;
        for (index, bytes) in program.memory.iter().enumerate() {
            buffers[index].bytes[..bytes.len()].copy_from_slice(bytes);
            device.bind_buffer(sets, binding(index), &buffers[index], bytes.len());
        }
        let constants: Vec<_> = program
            .specialization
            .iter()
            .map(|constant| Constant {
                id: constant.id,
                bits: constant.bits,
                bytes: constant.bytes(),
            })
            .collect();
        let pipeline = device.compute_pipeline(words, c"main", &constants, sets)?;
        device.run(device.record_dispatch(&Dispatch {
            pipeline,
            sets,
            push_constants: &program.push_constants,
            groups: [GROUPS, 1, 1],
        })?)?;
        // SAFETY: `run` has waited, so the pipeline is idle.
        unsafe { device.vk.destroy_pipeline(pipeline, None) };
        Ok(std::array::from_fn(|index| {
            buffers[index].bytes[..program.memory[index].len()].to_vec()
        }))
    }
}
