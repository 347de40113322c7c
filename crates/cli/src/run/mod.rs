//! `glisten run`

pub mod executor_flags;
pub mod observer_flags;
mod resource_flags;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

pub use executor_flags::ExecutorFlags;
use glisten_base::{Code, Span};
use glisten_caps::Client;
use glisten_compiler::Compilation;
use glisten_device::{ComputePipeline, DispatchError, Log, Options};
use glisten_host::{Interface, Resources, call};
pub use resource_flags::ResourceFlags;

use crate::files;
use crate::report::{self, Failure, Outcome};
use crate::source_flags::SourceFlags;

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  glisten run examples/primes.comp --bind Result=zeros:128 --print Result"
)]
pub struct Args {
    /// A compute shader in GLSL, HLSL, Slang or SPIR-V, or with --call any GLSL
    input: PathBuf,
    /// Print the value of an expression, in place of running the entry point
    #[arg(
        long,
        value_name = "EXPRESSION",
        allow_hyphen_values = true,
        conflicts_with = "groups"
    )]
    #[arg(value_parser = clap::builder::NonEmptyStringValueParser::new())]
    call: Option<String>,
    /// How many workgroups to run
    #[arg(long, value_name = "X[,Y[,Z]]", default_value = "1", value_parser = parse_groups)]
    groups: [u32; 3],
    #[command(flatten)]
    resources: ResourceFlags,
    /// Dispatch this many times, restoring the buffers in between
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    repeat: u32,
    /// Print the compile time and the fastest dispatch, as JSON
    #[arg(long)]
    time: bool,
    #[command(flatten)]
    executor: ExecutorFlags,
    #[command(flatten)]
    source: SourceFlags,
}

fn parse_groups(text: &str) -> Result<[u32; 3], &'static str> {
    match text
        .split(',')
        .map(str::parse)
        .collect::<Result<Vec<u32>, _>>()
    {
        Ok(counts) if counts.len() <= 3 => {
            Ok([0, 1, 2].map(|axis| counts.get(axis).copied().unwrap_or(1)))
        }
        _ => Err("expected one to three counts, separated by commas"),
    }
}

pub fn run(args: &Args) -> Outcome {
    let mut compilation = Compilation::default();
    let outcome = args
        .executor
        .observers
        .around(|| compile_and_run(args, &mut compilation));
    report::diagnostics(
        &args.input.to_string_lossy(),
        &compilation.sources,
        &compilation.diagnostics,
    )
    .and(outcome)
}

/// The faults of the shader, those found as it runs included, are left in `compilation`.
fn compile_and_run(args: &Args, compilation: &mut Compilation) -> Outcome {
    let bytes = files::read(&args.input)?;
    let start = Instant::now();
    let mut options = args.source.options(Client::Vulkan { minor: 3 });
    args.executor.adjust(&mut options);
    let mut module = args
        .source
        .to_ir(
            compilation,
            &args.input,
            &bytes,
            &options,
            args.call.as_deref(),
        )?
        .ok_or(Failure::Shader)?;
    let mut interface = Interface::of(&module);
    let specialization = args.resources.specialize(&mut interface)?;
    let read_time = start.elapsed();

    let mut inputs = vec![args.input.as_path()];
    inputs.extend(compilation.sources.names().map(Path::new));
    args.resources.check_outputs(None, &inputs)?;
    let mut resources = args.resources.load(Resources::new(&interface))?;
    call::bind_result(&interface, &mut resources).map_err(Failure::Other)?;
    let options = Options {
        specialization,
        runner: options.runner,
        ..args.executor.options()
    };
    let options = resources.options(&options).map_err(Failure::Other)?;
    options.adopt(&mut module, &compilation.sources);
    let start = Instant::now();
    let pipeline = compilation
        .report(ComputePipeline::compile(module, &options))
        .ok_or(Failure::Shader)?;
    let compile_time = read_time + start.elapsed();

    let (dispatched, log) = args
        .executor
        .in_pool(|| dispatch(args, &pipeline, &mut resources))?;
    compilation.diagnostics.extend(log.findings);
    files::print(&log.printed)?;
    let dispatch_time = dispatched.map_err(|error| failure(error, compilation))?;
    if let Some(value) = call::result(&resources) {
        files::print(&(value + "\n"))?;
    }
    args.resources.deliver(&resources)?;
    if args.time {
        let [compile, dispatch] =
            [compile_time, dispatch_time].map(|time| time.as_secs_f64() * 1e3);
        files::print(&format!(
            "{{\"compile_ms\": {compile:.4}, \"dispatch_ms\": {dispatch:.4}}}\n"
        ))?;
    }
    Ok(())
}

/// Running out of time is the shader's fault, and a missing resource is not.
pub fn failure(error: DispatchError, compilation: &mut Compilation) -> Failure {
    match error {
        DispatchError::Bindings(_) => Failure::other(format!(
            "{error}\nnote: --bind gives a buffer or an image, --set a member's value, and in `render` --mesh an acceleration structure"
        )),
        DispatchError::TimedOut(_) => {
            compilation
                .diagnostics
                .push(Code::Timeout.error(Span::NONE, error.to_string()));
            Failure::Shader
        }
    }
}

/// Gives the time of the fastest repeat, and the log of the last.
fn dispatch(
    args: &Args,
    pipeline: &ComputePipeline,
    resources: &mut Resources,
) -> (Result<Duration, DispatchError>, Log) {
    // Restoring also touches every page before the clock starts.
    let original = (args.repeat > 1 || args.time).then(|| resources.snapshot());
    let mut log = Log::default();
    let mut fastest = Duration::MAX;
    for _ in 0..args.repeat {
        if let Some(original) = &original {
            resources.restore(original);
        }
        log = Log::default();
        let start = Instant::now();
        if let Err(error) = resources.dispatch(pipeline, args.groups, &mut log) {
            return (Err(error), log);
        }
        fastest = fastest.min(start.elapsed());
    }
    (Ok(fastest), log)
}
