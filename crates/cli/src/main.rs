//! The `glisten` command.

mod compile;
mod files;
mod report;
mod source_flags;

use std::process::ExitCode;

use clap::{Parser, Subcommand};
use report::{Failure, Outcome};

/// Compiles shaders, and runs them without a GPU.
#[derive(Parser)]
#[command(name = "glisten", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Compile GLSL to SPIR-V, with glslc's flags
    Compile(compile::Args),
}

fn main() -> ExitCode {
    let command = Cli::parse().command;
    let run = || match command {
        Command::Compile(args) => compile::run(&args),
    };
    let outcome: Outcome =
        glisten_driver::with_deep_stack(run).unwrap_or_else(|error| Err(Failure::other(error)));
    report::exit_code(outcome)
}
