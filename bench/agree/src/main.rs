//! Holds generated programs to one result: on glisten's own paths, and with glslc's module on the Vulkan
//! driver that `VK_DRIVER_FILES` names.

mod peer;

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use glisten_agree::paths::{self, Fault};
use glisten_agree::program::Program;
use glisten_agree::{generate, reduce};
use glisten_vulkan_host::Result;
use peer::Peer;

#[derive(Parser)]
struct Args {
    /// The first seed
    first: u64,
    /// The seed after the last
    end: u64,
    /// A build of bench/shaderc_batch.c; without it, only glisten's own paths are taken
    #[arg(long)]
    shaderc: Option<PathBuf>,
    /// Print each program that fails, made as short as it can be
    #[arg(long)]
    reduce: bool,
    /// Print each program
    #[arg(long)]
    show: bool,
}

fn main() -> Result<ExitCode> {
    let args = Args::parse();
    let mut peer = args.shaderc.as_deref().map(Peer::start).transpose()?;
    // With a path, only as much is run as can show a fault in it.
    let mut check = |program: &Program, path: Option<&str>| {
        // Without a path, all are checked.
        if path.is_none_or(|path| !peer::PATHS.contains(&path))
            && let Err(fault) = paths::check(program)
        {
            return Some(fault);
        }
        if path.is_none_or(|path| peer::PATHS.contains(&path))
            && let Some(peer) = &mut peer
        {
            return peer.check(program, path).err();
        }
        None
    };
    let mut status = ExitCode::SUCCESS;
    for seed in args.first..args.end {
        let program = generate(seed);

        if args.show {
            println!("{}", program.source);
        }
        // The seed comes first, so that a run that crashes or is stopped says where to go on.
        print!("seed {seed}, {} bytes: ", program.source.len());
        std::io::stdout().flush()?;
        let Some(Fault { path, detail }) = check(&program, None) else {
            println!("all agree");
            continue;
        };
        println!("{path}: {detail}");
        status = ExitCode::FAILURE;
        if args.reduce {
            let kind = |detail: &str| {
                (!detail.contains("at byte")).then(|| detail.replace(char::is_numeric, ""))
            };
            let is_same = |fault: Fault| fault.path == path && kind(&fault.detail) == kind(&detail);
            println!(
                "{}",
                reduce(program, |shorter| check(shorter, Some(&path))
                    .is_some_and(is_same))
                .source
            );
        }
    }
    Ok(status)
}
