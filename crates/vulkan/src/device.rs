//! Devices and their queue.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use ash::vk;
use glisten_base::{Sources, unpoisoned};
use glisten_device::{Converters, Options, QueueThread, Step, WaitError};

use crate::abi::{Outcome, list, optional, panic_count};
use crate::instance::enable_extensions;
use crate::object::{Allocator, Handle, Object, Out, create};
use crate::physical::PhysicalDevice;
use crate::report::{LogReader, Messengers};
use crate::sync::{Semaphore, not_yet};
use crate::system::with_default_floats;

const VERSIONS: [&str; 5] = [
    "VK_VERSION_1_0",
    "VK_VERSION_1_1",
    "VK_VERSION_1_2",
    "VK_VERSION_1_3",
    "VK_VERSION_1_4",
];

pub struct Device {
    queue: Box<Object<Queue>>,
    pub core: glisten_device::Device,
    pub converters: Converters,
    /// What each shader's own options start from.
    pub options: Options,
    pub messengers: Messengers,
    /// Those of the shaders, if they are sanitized.
    pub sources: Arc<Mutex<Sources>>,
    /// The versions and extensions whose commands the program may use.
    pub enabled: BTreeSet<&'static str>,
}

pub struct Queue {
    core: glisten_device::Device,
    thread: QueueThread,
    /// Those before the device was made.
    earlier_panics: u64,
    /// Why the device was lost, until a call has told the program. Messengers may not be called on our threads.
    loss: Arc<Mutex<Option<String>>>,
    messengers: Messengers,
}

pub fn create_device(
    physical: &Object<PhysicalDevice>,
    info: &vk::DeviceCreateInfo,
    _: Allocator,
    out: Out<Device>,
) -> Outcome {
    let asked = list(
        info.pp_enabled_extension_names,
        info.enabled_extension_count,
    );
    let mut enabled = BTreeSet::from_iter(enable_extensions(&physical.offer.extensions, asked)?);
    enabled.extend(&physical.instance_extensions);
    let [theirs, ours] =
        [physical.program_version, physical.offer.api_version].map(vk::api_version_minor);
    enabled.extend(&VERSIONS[..=theirs.min(ours) as usize]);
    let features = vk::PhysicalDeviceFeatures2 {
        features: optional(info.p_enabled_features)
            .copied()
            .unwrap_or_default(),
        p_next: info.p_next.cast_mut(),
        ..Default::default()
    };
    if let Some(feature) = physical.missing_feature((&raw const features).cast()) {
        physical
            .messengers
            .error(&format!("the device does not have the feature `{feature}`"));
        return Err(vk::Result::ERROR_FEATURE_NOT_PRESENT);
    }

    let settings = &physical.settings;
    let options = crate::observer::options(settings).map_err(|reason| {
        physical.messengers.error(&reason);
        vk::Result::ERROR_INITIALIZATION_FAILED
    })?;
    let core = glisten_device::Device::default();
    let sources = Arc::<Mutex<Sources>>::default();
    let mut reader = LogReader {
        sources: sources.clone(),
        findings_file: settings.findings.clone(),
        seen: Default::default(),
    };
    let loss = Arc::<Mutex<Option<String>>>::default();
    let noted_loss = loss.clone();
    let report = move |log, failure: Option<String>| {
        reader.read(log);
        crate::observer::save_coverage();
        if failure.is_some() {
            *unpoisoned(noted_loss.lock()) = failure;
        }
    };
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(settings.threads)
        .stack_size(glisten_compiler::STACK_BYTES);
    let thread =
        with_default_floats(|| QueueThread::start(&core, pool, report)).map_err(|reason| {
            physical
                .messengers
                .error(&format!("cannot start the device's threads: {reason}"));
            vk::Result::ERROR_OUT_OF_HOST_MEMORY
        })?;
    let device = Device {
        queue: Object::new(Queue {
            core: core.clone(),
            thread,
            earlier_panics: panic_count(),
            loss,
            messengers: physical.messengers.clone(),
        }),
        converters: Converters::new(&core, &settings.options),
        core,
        options,
        messengers: physical.messengers.clone(),
        sources,
        enabled,
    };
    create(out, device)
}

pub fn destroy_device(_: Option<Box<Object<Device>>>, _: Allocator) {}

impl Device {
    /// Reports why a command failed, and gives its code.
    pub fn failure(&self, code: vk::Result, reason: &str) -> vk::Result {
        self.messengers.error(reason);
        code
    }

    pub fn wait(&self, nanoseconds: u64, is_ready: impl Fn() -> bool) -> Outcome {
        self.queue.wait(nanoseconds, is_ready)
    }

    /// For a command that only asks.
    pub fn check(&self) -> Outcome {
        self.wait(0, || true)
    }
}

pub fn get_queue(device: &Object<Device>, _family: u32, _index: u32, out: &mut vk::Queue) {
    *out = device.queue.handle();
}

pub fn get_queue2(device: &Object<Device>, info: &vk::DeviceQueueInfo2, out: &mut vk::Queue) {
    *out = if info.flags.is_empty() {
        device.queue.handle()
    } else {
        vk::Queue::null()
    };
}

impl Queue {
    fn wait(&self, nanoseconds: u64, is_ready: impl Fn() -> bool) -> Outcome {
        if panic_count() != self.earlier_panics {
            self.core.lose();
        }
        match self.core.wait(Duration::from_nanos(nanoseconds), is_ready) {
            Ok(()) => Ok(()),
            Err(WaitError::TimedOut) => not_yet(vk::Result::TIMEOUT),
            Err(WaitError::Lost) => {
                let loss = unpoisoned(self.loss.lock()).take();
                if let Some(reason) = loss {
                    let text = format!("the device is lost: {reason}");
                    self.messengers.error(&text);
                }
                Err(vk::Result::ERROR_DEVICE_LOST)
            }
        }
    }

    pub fn submit(&self, mut steps: Vec<Step>, fence: vk::Fence) -> Outcome {
        self.wait(0, || true)?;
        crate::reserve::check()?;
        steps.extend(
            fence
                .optional()
                .map(|fence| Step::Set((**fence).clone(), 1)),
        );
        self.thread.submit(steps);
        Ok(())
    }
}

/// Adds the steps of one batch. Each semaphore comes with its value.
fn add_batch(
    steps: &mut Vec<Step>,
    waits: impl Iterator<Item = (vk::Semaphore, u64)>,
    buffers: impl Iterator<Item = vk::CommandBuffer>,
    signals: impl Iterator<Item = (vk::Semaphore, u64)>,
) {
    for (semaphore, value) in waits {
        if let Semaphore::Timeline(signal) = &**semaphore.get() {
            steps.push(Step::Wait(signal.clone(), value));
        }
    }
    steps.extend(
        buffers
            .filter_map(|buffer| buffer.get().finished.clone())
            .map(Step::Run),
    );
    for (semaphore, value) in signals {
        if let Semaphore::Timeline(signal) = &**semaphore.get() {
            steps.push(Step::Set(signal.clone(), value));
        }
    }
}

pub fn queue_submit2(
    queue: &Object<Queue>,
    count: u32,
    batches: *const vk::SubmitInfo2,
    fence: vk::Fence,
) -> Outcome {
    let valued = |info: &vk::SemaphoreSubmitInfo| (info.semaphore, info.value);
    let mut steps = Vec::new();
    for batch in list(batches, count) {
        let buffers = list(
            batch.p_command_buffer_infos,
            batch.command_buffer_info_count,
        );
        add_batch(
            &mut steps,
            list(
                batch.p_wait_semaphore_infos,
                batch.wait_semaphore_info_count,
            )
            .iter()
            .map(valued),
            buffers.iter().map(|info| info.command_buffer),
            list(
                batch.p_signal_semaphore_infos,
                batch.signal_semaphore_info_count,
            )
            .iter()
            .map(valued),
        );
    }
    queue.submit(steps, fence)
}

pub fn queue_submit(
    queue: &Object<Queue>,
    count: u32,
    batches: *const vk::SubmitInfo,
    fence: vk::Fence,
) -> Outcome {
    let mut steps = Vec::new();
    for batch in list(batches, count) {
        // Without values, the semaphores are all binary ones, which take no step.
        let values = crate::abi::find::<vk::TimelineSemaphoreSubmitInfo>(batch.p_next);
        let values = values.copied().unwrap_or_default();
        let waits = list(batch.p_wait_semaphores, batch.wait_semaphore_count)
            .iter()
            .copied();
        let wait_values = list(
            values.p_wait_semaphore_values,
            values.wait_semaphore_value_count,
        );
        let signals = list(batch.p_signal_semaphores, batch.signal_semaphore_count)
            .iter()
            .copied();
        let signal_values = list(
            values.p_signal_semaphore_values,
            values.signal_semaphore_value_count,
        );
        add_batch(
            &mut steps,
            waits.zip(wait_values.iter().copied()),
            list(batch.p_command_buffers, batch.command_buffer_count)
                .iter()
                .copied(),
            signals.zip(signal_values.iter().copied()),
        );
    }
    queue.submit(steps, fence)
}

pub fn queue_wait_idle(queue: &Object<Queue>) -> Outcome {
    let idle = queue.core.signal(0);
    queue.submit(vec![Step::Set(idle.clone(), 1)], vk::Fence::null())?;
    queue.wait(u64::MAX, || idle.get() == 1)
}

pub fn wait_idle(device: &Object<Device>) -> Outcome {
    queue_wait_idle(&device.queue)
}

pub fn get_peer_memory_features(
    _: vk::Device,
    _heap: u32,
    _local: u32,
    _remote: u32,
    out: &mut vk::PeerMemoryFeatureFlags,
) {
    use vk::PeerMemoryFeatureFlags as Flags;
    *out = Flags::COPY_SRC | Flags::COPY_DST | Flags::GENERIC_SRC | Flags::GENERIC_DST;
}
