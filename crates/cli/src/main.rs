//! The `glisten` command.

mod compile;
mod files;
mod flags;
mod glslang;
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
    if std::env::args().nth(1).is_some_and(|word| word == "glslang") {
        let run = || glslang::main(std::env::args().skip(2).collect());
        return glisten_driver::with_deep_stack(run).unwrap_or(ExitCode::FAILURE);
    }
    let command = Cli::parse().command;
    let run = || match command {
        Command::Compile(args) => compile::run(&args),
    };
    let outcome: Outcome =
        glisten_driver::with_deep_stack(run).unwrap_or_else(|error| Err(Failure::other(error)));
    report::exit_code(outcome)
}
