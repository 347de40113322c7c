//! The `glisten` command, which also answers to the names of the compilers that it stands in for.
//!
//! Each command is a module with its flags and a `run` or `main`. They read and write through `files`, and `report`
//! turns their outcomes into messages and exit statuses. What is done to a shader is the other crates' to decide.

mod animation;
mod check;
mod compile;
mod dxc;
mod explain;
mod files;
mod flags;
mod glslang;
mod install;
mod lsp;
mod output;
mod pass_log;
mod reflect;
mod render;
mod report;
mod run;
mod signals;
mod slangc;
mod source_flags;
mod spirv_opt;
mod test;
mod vulkan;
mod watch;

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use compile::Identity;
use glisten_compiler::{on_deep_thread, with_deep_stack};
use report::Failure;

/// Compiles shaders, and runs them without a GPU.
#[derive(Parser)]
#[command(name = "glisten", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Compile shaders to SPIR-V or to another language, with glslc's flags
    Compile(Foreign),
    /// Check or compile GLSL, with glslangValidator's flags, messages and exit statuses
    Glslang(Foreign),
    /// Compile HLSL to SPIR-V, with DXC's flags
    Dxc(Foreign),
    /// Compile Slang, with slangc's flags
    Slangc(Foreign),
    /// Find errors, likely bugs, and what keeps shaders from running under some profiles
    Check(check::Args),
    /// Give the reason behind a diagnostic's code, with an example
    Explain(explain::Args),
    /// Serve an editor over the Language Server Protocol, on standard input and output
    #[command(after_help = "Example:\n  glisten lsp")]
    Lsp {
        /// Has no effect; some clients pass it
        #[arg(long)]
        stdio: bool,
    },
    /// Serve an editor as a debugger, over the Debug Adapter Protocol on standard input and output
    #[command(after_help = "Example:\n  glisten dap")]
    Dap,
    /// Describe a shader's resources, inputs, outputs and requirements, as JSON
    Reflect(reflect::Args),
    /// Run a compute shader on the CPU
    Run(Box<run::Args>),
    /// Draw a picture with a fragment shader, on the CPU
    Render(Box<render::Args>),
    /// Run AmberScript and VkScript tests on the CPU
    Test(test::Args),
    /// Run a Vulkan program on glisten's driver, without a GPU
    Vulkan(vulkan::Args),
    /// Make the links glslc, glslang and glslangValidator, through which this program acts as those
    Link(install::LinkArgs),
    /// Print completions for a shell
    Completions(install::CompletionsArgs),
}

/// Arguments in another tool's syntax, which its own table reads.
#[derive(clap::Args)]
#[command(disable_help_flag = true)]
struct Foreign {
    #[arg(allow_hyphen_values = true, trailing_var_arg = true)]
    words: Vec<OsString>,
}

fn main() -> ExitCode {
    let mut words = std::env::args_os();
    let program = words.next().unwrap_or_default();
    let mut words = words.collect::<Vec<_>>();
    // Windows and macOS start a program by its name in any letter case.
    let name = Path::new(&program).file_stem().unwrap_or_default();
    let status = match name.to_ascii_lowercase().to_str() {
        Some("glslc") => with_deep_stack(|| compile::main(words, Identity::Glslc)),
        Some("glslang" | "glslangvalidator") => with_deep_stack(|| glslang::main(words)),
        Some("spirv-opt") => with_deep_stack(|| spirv_opt::main(words)),
        Some("dxc") => with_deep_stack(|| dxc::main(words)),
        Some("slangc") => with_deep_stack(|| slangc::main(words)),
        _ if words.first().is_some_and(|command| command == "slangc") => {
            with_deep_stack(|| slangc::main(words.drain(1..)))
        }
        _ if words.first().is_some_and(|command| command == "dxc") => {
            with_deep_stack(|| dxc::main(words.drain(1..)))
        }
        // clap would first describe every other command.
        _ if words.first().is_some_and(|command| command == "compile") => {
            with_deep_stack(|| compile::main(words.drain(1..), Identity::Glisten))
        }
        // The program that it starts would inherit signals that are held back.
        _ if words.first().is_some_and(|command| command == "vulkan") => {
            with_deep_stack(|| dispatch(program, words))
        }
        // The reader of `.npy` headers measures its thread's stack.
        _ => {
            signals::cover_all_threads();
            on_deep_thread(|| dispatch(program, words))
        }
    };
    status.unwrap_or_else(|error| report::exit_code(Err(Failure::other(error))))
}

fn dispatch(program: OsString, mut words: Vec<OsString>) -> ExitCode {
    if words.first().is_some_and(|command| {
        ["check", "reflect", "render", "run"]
            .iter()
            .any(|name| command == name)
    }) {
        words = words.into_iter().map(source_flags::for_clap).collect();
    }
    words.insert(0, program);
    let command = match Cli::try_parse_from(&words) {
        Ok(cli) => cli.command,
        Err(error) if error.use_stderr() => error.exit(),
        // The help or the version. clap would exit with success even if that could not be written.
        Err(text) => {
            return report::exit_code(
                text.print()
                    .map_err(|error| files::cannot_write(Path::new("-"), &error)),
            );
        }
    };
    match command {
        Command::Check(args) if args.watch => watch::repeat(|| execute_anew(&words)),
        Command::Render(args) if args.watch => watch::repeat(|| execute_anew(&words)),
        command => execute(command),
    }
}

/// Some flags name files that are read with them.
fn execute_anew(words: &[OsString]) -> ExitCode {
    match Cli::try_parse_from(words) {
        Ok(cli) => execute(cli.command),
        Err(error) => {
            report::print_error(&error.to_string());
            ExitCode::from(2)
        }
    }
}

fn execute(command: Command) -> ExitCode {
    match command {
        Command::Compile(args) => compile::main(args.words, Identity::Glisten),
        Command::Glslang(args) => glslang::main(args.words),
        Command::Dxc(args) => dxc::main(args.words),
        Command::Slangc(args) => slangc::main(args.words),
        Command::Check(args) => report::exit_code(check::run(&args)),
        Command::Explain(args) => report::exit_code(explain::run(&args)),
        Command::Lsp { .. } => report::exit_code(lsp::run()),
        Command::Dap => report::exit_code(glisten_debug::serve_stdio().map_err(Failure::other)),
        Command::Reflect(args) => report::exit_code(reflect::run(&args)),
        Command::Run(args) => report::exit_code(run::run(&args)),
        Command::Render(args) => report::exit_code(render::run(&args)),
        Command::Test(args) => test::main(&args),
        Command::Vulkan(args) => vulkan::main(&args),
        Command::Link(args) => report::exit_code(install::link(&args)),
        Command::Completions(args) => report::exit_code(install::completions(&args)),
    }
}
