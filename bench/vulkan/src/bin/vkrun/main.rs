//! Runs and times one compute shader on a Vulkan driver, with the flags of `glisten run`.

mod flags;
mod shader;
mod texture;

use std::fs;
use std::time::{Duration, Instant};

use clap::Parser;
use flags::{Flags, Slot};
use glisten_vulkan_host::{BoundsChecks, Buffer, Device, Dispatch, Result, Sets};
use shader::Shader;

struct BoundBuffer {
    slot: Slot,
    initial: Vec<u8>,
    buffer: Buffer,
}

fn main() -> Result<()> {
    let flags = Flags::parse();
    let shader = Shader::read(&flags.module)?;
    let push_constants = flags
        .push
        .as_ref()
        .map(fs::read)
        .transpose()?
        .unwrap_or_default();
    let slots: Vec<Slot> = flags.bind.iter().map(|bind| bind.key).collect();
    shader.check_bound(&slots, &push_constants)?;
    let bindings = slots
        .iter()
        .map(|&slot| shader.binding(slot))
        .collect::<Result<Vec<_>>>()?;
    let constants = flags
        .spec
        .iter()
        .map(|spec| shader.constant(spec.key, &spec.value))
        .collect::<Result<Vec<_>>>()?;

    // glisten always checks bounds, so its peers must too.
    let device = Device::open(BoundsChecks::On)?;
    let sets = device.sets(&bindings, push_constants.len() as u32)?;
    let mut buffers = bind(&device, &sets, &shader, &flags)?;

    let start = Instant::now();
    let pipeline =
        device.compute_pipeline(&shader.words, &shader.entry_point()?, &constants, &sets)?;
    let mut compile = start.elapsed();
    let mut run = |groups| {
        let dispatch = Dispatch {
            pipeline,
            sets: &sets,
            push_constants: &push_constants,
            groups,
        };
        time_dispatch(&device, &dispatch, &mut buffers)
    };
    if flags.time {
        // Drivers compile lazily. One workgroup shows that without the jitter of a long dispatch.
        let first = run([1; 3])?;
        compile += first.saturating_sub(run([1; 3])?);
    }
    let groups = [0, 1, 2].map(|axis| flags.groups.get(axis).copied().unwrap_or(1));
    let mut fastest = Duration::MAX;
    for _ in 0..flags.repeat {
        fastest = fastest.min(run(groups)?);
    }

    for save in &flags.save {
        let bound = buffers.iter().find(|bound| bound.slot == save.key);
        fs::write(
            &save.value,
            &bound.ok_or("--save names no buffer")?.buffer.bytes,
        )?;
    }
    if flags.time {
        let [compile_ms, dispatch_ms] = [compile, fastest].map(|time| time.as_secs_f64() * 1e3);
        println!(
            "{}",
            serde_json::json!({ "compile_ms": compile_ms, "dispatch_ms": dispatch_ms })
        );
    }
    // Dropping the device would unload the driver under its own threads.
    std::process::exit(0)
}

fn bind(device: &Device, sets: &Sets, shader: &Shader, flags: &Flags) -> Result<Vec<BoundBuffer>> {
    let mut buffers = Vec::new();
    for bind in &flags.bind {
        let slot = bind.key;
        let binding = shader.binding(slot)?;
        let initial = match bind.value.strip_prefix("zeros:") {
            Some(bytes) => vec![0; bytes.parse()?],
            None => fs::read(&bind.value).map_err(|error| format!("{}: {error}", bind.value))?,
        };
        if let Some(sample) = flags.sample.iter().find(|sample| sample.key == slot) {
            sample.value.bind(device, sets, binding, &initial)?;
        } else {
            let buffer = device.buffer(&initial)?;
            device.bind_buffer(sets, binding, &buffer, initial.len());
            buffers.push(BoundBuffer {
                slot,
                initial,
                buffer,
            });
        }
    }
    Ok(buffers)
}

/// Restores the buffers, and then times a dispatch from submission to idle.
fn time_dispatch(
    device: &Device,
    dispatch: &Dispatch,
    buffers: &mut [BoundBuffer],
) -> Result<Duration> {
    for bound in buffers {
        bound.buffer.bytes.copy_from_slice(&bound.initial);
    }
    let commands = device.record_dispatch(dispatch)?;
    let start = Instant::now();
    device.run(commands)?;
    Ok(start.elapsed())
}
