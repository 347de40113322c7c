//! Draws the same scenes with glisten and on the Vulkan driver that `VK_DRIVER_FILES` names.

mod frames;
mod ours;
mod picture;
mod random;
mod scene;
mod vulkan;

use std::error::Error;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use clap::Parser;
use picture::Picture;
use scene::Scene;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// The share of pixels that may differ. Vulkan leaves room at clipped edges, where surfaces meet in
/// depth, and in the level of detail.
const MOST_DIFFERENT: f64 = 0.01;

#[derive(Parser)]
struct Args {
    #[command(subcommand)]
    command: Command,
    /// A folder for both pictures of each scene that differs, and of each that is raced
    #[arg(long, global = true)]
    pictures: Option<PathBuf>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Compares the pictures of seeded random draws
    Compare {
        #[arg(long, default_value_t = 0)]
        first: u64,
        #[arg(long, default_value_t = 300)]
        count: u64,
    },
    /// Times whole frames at 1920 by 1080, and compares their pictures
    Race {
        #[arg(long, default_value_t = 9)]
        frames: usize,
        /// Only the scene of this name
        #[arg(long)]
        only: Option<String>,
    },
}

trait Renderer {
    /// Clears, draws and resolves.
    fn frame(&mut self) -> Result<()>;
    /// Each colour attachment, and then the stencil of a scene that has it and one sample.
    fn read(&mut self) -> Result<Vec<Vec<u8>>>;
}

fn main() -> Result<ExitCode> {
    let args = Args::parse();
    let device = vulkan::Device::open(glisten_vulkan_host::BoundsChecks::Off)?;
    let mut failed = 0;
    match args.command {
        Command::Compare { first, count } => {
            for seed in first..first + count {
                failed += u64::from(!compare(&args, &device, seed)?);
            }
            println!("{} passed, {failed} failed", count - failed);
        }
        Command::Race { frames, ref only } => {
            println!(
                "| Scene | {} (ms) | glisten (ms) | Ratio | Pixels that differ |",
                device.name
            );
            println!("| --- | --: | --: | --: | --: |");
            for (name, make) in frames::ALL
                .iter()
                .filter(|row| only.as_ref().is_none_or(|only| only == row.0))
            {
                let ([theirs, ours], pictures) = run(&device, &make()?, frames.max(1))?;
                let share = difference(&pictures);
                println!(
                    "| {name} | {theirs:.1} | {ours:.1} | {:.2} | {:.3}% |",
                    theirs / ours,
                    100.0 * share
                );
                save(&args, name, &pictures)?;
                failed += u64::from(share > MOST_DIFFERENT);
            }
        }
    }
    Ok(ExitCode::from(u8::from(failed > 0)))
}

/// Whether the pictures agree. If not, it describes the first draw after which they differ.
fn compare(args: &Args, device: &vulkan::Device, seed: u64) -> Result<bool> {
    let mut scene = random::scene(seed)?;
    let mut culprit = None;
    while !scene.passes.is_empty() {
        let (_, pictures) = run(device, &scene, 1)?;
        if difference(&pictures) <= MOST_DIFFERENT {
            break;
        }
        culprit = scene.passes.pop().map(|pass| (pass, pictures));
    }
    let Some((pass, pictures)) = culprit else {
        return Ok(true);
    };
    println!(
        "seed {seed}: {:.1}% of the pixels differ after draw {}",
        100.0 * difference(&pictures),
        scene.passes.len()
    );
    println!(
        "  {:?}, {:?}\n  {:?}\n  {:?}\n  {}",
        pass.topology, pass.viewport, pass.state, scene.texture.sampler, pass.summary
    );
    save(args, &format!("seed-{seed}"), &pictures).map(|()| false)
}

/// The driver's and then glisten's: median milliseconds a frame, and pictures. They take turns, so that
/// both meet the same noise.
fn run(
    device: &vulkan::Device,
    scene: &Scene,
    frames: usize,
) -> Result<([f64; 2], [Vec<Picture>; 2])> {
    let mut renderers: [Box<dyn Renderer>; 2] = [
        Box::new(vulkan::Frame::new(device, scene)?),
        Box::new(ours::Frame::new(scene)?),
    ];
    let mut times = [Vec::new(), Vec::new()];
    for _ in 0..frames {
        for (renderer, times) in renderers.iter_mut().zip(&mut times) {
            let start = Instant::now();
            renderer.frame()?;
            times.push(start.elapsed().as_secs_f64() * 1e3);
        }
    }
    for times in &mut times {
        times.sort_by(f64::total_cmp);
    }
    let [theirs, ours] =
        renderers.map(|mut renderer| renderer.read().map(|texels| Picture::all(scene, &texels)));
    Ok((times.map(|times| times[frames / 2]), [theirs?, ours?]))
}

fn difference([theirs, ours]: &[Vec<Picture>; 2]) -> f64 {
    theirs
        .iter()
        .zip(ours)
        .map(|(theirs, ours)| theirs.share_unlike(ours))
        .fold(0.0, f64::max)
}

fn save(args: &Args, name: &str, pictures: &[Vec<Picture>; 2]) -> Result<()> {
    let Some(folder) = &args.pictures else {
        return Ok(());
    };
    std::fs::create_dir_all(folder)?;
    for (who, pictures) in ["driver", "glisten"].into_iter().zip(pictures) {
        for (index, picture) in pictures.iter().enumerate() {
            picture.save(&folder.join(format!("{name}.{index}.{who}.png")))?;
        }
    }
    Ok(())
}
