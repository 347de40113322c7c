//! Holds generated programs to one result: on glisten's own paths, through other compilers, and on the Vulkan
//! drivers that `VK_DRIVER_FILES` names.

mod peer;

use std::io::Write;
use std::process::ExitCode;

use clap::Parser;
use glisten_agree::paths::{self, Fault, Reference};
use glisten_agree::program::Program;
use glisten_agree::{generate, reduce};
use glisten_vulkan_host::Result;
use peer::{Peers, Tools};

#[derive(Parser)]
struct Args {
    /// The first seed
    first: u64,
    /// The seed after the last
    end: u64,
    #[command(flatten)]
    tools: Tools,
    /// Print each program that fails, made as short as it can be
    #[arg(long)]
    reduce: bool,
    /// Print each program
    #[arg(long)]
    show: bool,
}

fn main() -> Result<ExitCode> {
    let args = Args::parse();
    let mut peers = Peers::start(&args.tools)?;
    let mut check = |program: &Program, only_path: Option<&str>| {
        paths::check(program, only_path)
            .and_then(|()| peers.check(program, only_path))
            .err()
    };
    let mut status = ExitCode::SUCCESS;
    for seed in args.first..args.end {
        let program = generate(seed);
        if args.show {
            show(&program);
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
            show(&reduce(program, |shorter| {
                check(shorter, Some(&path)).is_some_and(is_same)
            }));
        }
    }
    for (compiler, seeds) in &peers.faults {
        println!(
            "{compiler} crashed or made an invalid module for {} seeds: {seeds:?}",
            seeds.len()
        );
    }
    Ok(status)
}

/// Prints a program, and its HLSL if it has any.
fn show(program: &Program) {
    println!("{}", program.source);
    if program.suits_hlsl
        && let Ok(reference) = Reference::new(program, 8)
        && let Ok(text) = reference.hlsl()
    {
        println!("{text}");
    }
}
