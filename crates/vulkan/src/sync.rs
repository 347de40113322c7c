//! Fences, semaphores and events. A fence or an event is a signal that is 0 or 1.

use ash::vk;
use glisten_device::Signal;

use crate::abi::{Outcome, find, list};
use crate::device::Device;
use crate::object::{Allocator, Handle, Object, Out, create};

pub enum Semaphore {
    /// Its signal is submitted before its wait, and the one queue keeps that order. So it has nothing to do.
    Binary,
    Timeline(Signal),
}

impl Semaphore {
    fn value(&self) -> u64 {
        match self {
            Semaphore::Binary => 0,
            Semaphore::Timeline(signal) => signal.get(),
        }
    }
}

pub fn create_fence(
    device: &Object<Device>,
    info: &vk::FenceCreateInfo,
    _: Allocator,
    out: Out<Signal>,
) -> Outcome {
    create(
        out,
        device
            .core
            .signal(info.flags.contains(vk::FenceCreateFlags::SIGNALED).into()),
    )
}

pub fn reset_fences(_: vk::Device, count: u32, fences: *const vk::Fence) -> Outcome {
    for fence in list(fences, count) {
        fence.get().set(0);
    }
    Ok(())
}

pub fn get_fence_status(device: &Object<Device>, fence: &Object<Signal>) -> Outcome {
    device.check()?;
    if fence.get() == 0 {
        return not_yet(vk::Result::NOT_READY);
    }
    Ok(())
}

pub fn wait_for_fences(
    device: &Object<Device>,
    count: u32,
    fences: *const vk::Fence,
    all: vk::Bool32,
    timeout: u64,
) -> Outcome {
    let needed = if all != 0 { count as usize } else { 1 };
    let is_set = |fence: &&vk::Fence| fence.get().get() != 0;
    device.wait(timeout, || {
        list(fences, count).iter().filter(is_set).count() >= needed
    })
}

pub fn create_semaphore(
    device: &Object<Device>,
    info: &vk::SemaphoreCreateInfo,
    _: Allocator,
    out: Out<Semaphore>,
) -> Outcome {
    let semaphore = match find::<vk::SemaphoreTypeCreateInfo>(info.p_next) {
        Some(ty) if ty.semaphore_type == vk::SemaphoreType::TIMELINE => {
            Semaphore::Timeline(device.core.signal(ty.initial_value))
        }
        _ => Semaphore::Binary,
    };
    create(out, semaphore)
}

pub fn get_semaphore_value(
    device: &Object<Device>,
    semaphore: &Object<Semaphore>,
    out: &mut u64,
) -> Outcome {
    *out = semaphore.value();
    device.check()
}

pub fn signal_semaphore(_: vk::Device, info: &vk::SemaphoreSignalInfo) -> Outcome {
    if let Semaphore::Timeline(signal) = &**info.semaphore.get() {
        signal.set(info.value);
    }
    Ok(())
}

pub fn wait_semaphores(
    device: &Object<Device>,
    info: &vk::SemaphoreWaitInfo,
    timeout: u64,
) -> Outcome {
    let semaphores = list(info.p_semaphores, info.semaphore_count);
    let values = list(info.p_values, info.semaphore_count);
    let needed = if info.flags.contains(vk::SemaphoreWaitFlags::ANY) {
        1
    } else {
        semaphores.len()
    };
    let is_reached =
        |(semaphore, value): &(&vk::Semaphore, &u64)| semaphore.get().value() >= **value;
    device.wait(timeout, || {
        semaphores.iter().zip(values).filter(is_reached).count() >= needed
    })
}

pub fn create_event(
    device: &Object<Device>,
    _: &vk::EventCreateInfo,
    _: Allocator,
    out: Out<Signal>,
) -> Outcome {
    create(out, device.core.signal(0))
}

pub fn get_event_status(device: &Object<Device>, event: &Object<Signal>) -> Outcome {
    device.check()?;
    if event.get() == 0 {
        return not_yet(vk::Result::EVENT_RESET);
    }
    Err(vk::Result::EVENT_SET)
}

pub fn set_event(_: vk::Device, event: &Object<Signal>) -> Outcome {
    event.set(1);
    Ok(())
}

pub fn reset_event(_: vk::Device, event: &Object<Signal>) -> Outcome {
    event.set(0);
    Ok(())
}

/// The answer to a program that asks whether work is done, while it is not. Many ask in a loop, and their thread
/// would take a core from the work that it waits for.
pub fn not_yet(code: vk::Result) -> Outcome {
    std::thread::yield_now();
    Err(code)
}
