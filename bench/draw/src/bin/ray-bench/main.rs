//! Path-traces one scene on each of the two Vulkan drivers that `VK_DRIVER_FILES` names: with ray queries, and with a
//! ray tracing pipeline.

mod mesh;
mod tracer;

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;

use clap::Parser;
use glisten_vulkan_host::{BoundsChecks, Device, Result};
use tracer::{Frame, Tracer, WORK};

/// A path that grazes an edge may go either way, and then differs in all its later bounces.
const MOST_DIFFERENT: f64 = 0.01;
const STEPS_ALLOWED: u8 = 4;

#[derive(Parser)]
struct Args {
    #[arg(long, default_value_t = 960)]
    width: u32,
    #[arg(long, default_value_t = 540)]
    height: u32,
    /// Paths for each pixel
    #[arg(long, default_value_t = 2)]
    samples: u32,
    #[arg(long, default_value_t = 5)]
    rounds: usize,
    /// A folder for the pictures
    #[arg(long)]
    pictures: Option<PathBuf>,
    /// Only draw with the pipeline on the first driver, and save the picture here
    #[arg(long, conflicts_with = "pictures")]
    only_draw: Option<PathBuf>,
}

fn main() -> Result<ExitCode> {
    let args = Args::parse();
    let frame = Frame {
        size: [args.width, args.height],
        samples: args.samples,
    };
    let mesh = mesh::scene();
    let mut devices = Device::open_all(BoundsChecks::Off)?;
    if let Some(path) = &args.only_draw {
        let tracer = Tracer::new(devices.first().ok_or("there is no driver")?, &mesh, frame)?;
        tracer.run(WORK.len() - 1)?;
        return save(path, frame, tracer.pixels()).map(|()| ExitCode::SUCCESS);
    }
    devices.sort_by_key(|device| device.name == "glisten");
    let [theirs, ours] = &devices[..] else {
        return Err("VK_DRIVER_FILES must name a peer and glisten".into());
    };
    let tracers = [
        Tracer::new(theirs, &mesh, frame)?,
        Tracer::new(ours, &mesh, frame)?,
    ];
    println!("{} triangles", mesh.triangles.len());
    println!(
        "| Work | {} (ms) | {} (ms) | Ratio | Pixels that differ |",
        theirs.name, ours.name
    );
    println!("| --- | --: | --: | --: | --: |");
    let mut agree = true;
    for (work, name) in WORK.into_iter().enumerate() {
        let [their_time, our_time] = race(&tracers, work, args.rounds.max(1))?;
        let share = share_unlike(tracers[0].pixels(), tracers[1].pixels());
        let ratio = their_time / our_time;
        println!(
            "| {name} | {their_time:.0} | {our_time:.0} | {ratio:.2} | {:.3}% |",
            100.0 * share
        );
        agree &= share <= MOST_DIFFERENT;
        if let (Some(folder), 1..) = (&args.pictures, work) {
            std::fs::create_dir_all(folder)?;
            for (who, tracer) in ["driver", "glisten"].into_iter().zip(&tracers) {
                save(
                    &folder.join(format!("{name}.{who}.png")),
                    frame,
                    tracer.pixels(),
                )?;
            }
        }
    }
    Ok(ExitCode::from(u8::from(!agree)))
}

/// Median milliseconds. The two take turns, so that both meet the same noise.
fn race(tracers: &[Tracer; 2], work: usize, rounds: usize) -> Result<[f64; 2]> {
    let mut times = [Vec::new(), Vec::new()];
    for _ in 0..rounds {
        for (tracer, times) in tracers.iter().zip(&mut times) {
            let start = Instant::now();
            tracer.run(work)?;
            times.push(start.elapsed().as_secs_f64() * 1e3);
        }
    }
    Ok(times.map(|mut times| {
        times.sort_by(f64::total_cmp);
        times[rounds / 2]
    }))
}

fn share_unlike(theirs: &[[u8; 4]], ours: &[[u8; 4]]) -> f64 {
    let differs = |(a, b): &(&[u8; 4], &[u8; 4])| {
        (0..4).any(|part| a[part].abs_diff(b[part]) > STEPS_ALLOWED)
    };
    theirs.iter().zip(ours).filter(differs).count() as f64 / ours.len() as f64
}

fn save(path: &Path, Frame { size, .. }: Frame, pixels: &[[u8; 4]]) -> Result<()> {
    let mut encoder = png::Encoder::new(File::create(path)?, size[0], size[1]);
    encoder.set_color(png::ColorType::Rgb);
    let bytes: Vec<u8> = pixels
        .iter()
        .flat_map(|pixel| &pixel[..3])
        .copied()
        .collect();
    Ok(encoder.write_header()?.write_image_data(&bytes)?)
}
