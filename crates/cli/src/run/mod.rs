//! `glisten run`

mod executor_flags;
mod interface;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

pub use executor_flags::ExecutorFlags;
use glisten_caps::Client;
use glisten_driver::Compilation;
use glisten_exec::{Bindings, DispatchError, Kernel, Slot};
use interface::Interface;

use crate::files;
use crate::report::{self, Failure, Outcome};
use crate::source_flags::SourceFlags;

#[derive(clap::Args, Debug)]
pub struct Args {
    /// A compute shader in GLSL or SPIR-V
    input: PathBuf,
    /// How many workgroups to run
    #[arg(long, value_name = "X[,Y[,Z]]", default_value = "1", value_parser = parse_groups)]
    groups: [u32; 3],
    /// Give a buffer, named or as SET.BINDING, the bytes of a file or zeros
    #[arg(long, value_name = "BUFFER=PATH|zeros:BYTES", value_parser = parse_pair)]
    bind: Vec<(String, String)>,
    /// A file with the bytes of the push constants
    #[arg(long, value_name = "PATH")]
    push: Option<PathBuf>,
    /// Set one push constant; a vector, matrix, array or struct takes all its scalars, with commas
    #[arg(long, value_name = "NAME=VALUE", value_parser = parse_pair)]
    set: Vec<(String, String)>,
    /// Set a specialization constant, named or by id
    #[arg(long, value_name = "ID=VALUE", value_parser = parse_pair)]
    spec: Vec<(String, String)>,
    /// Write a buffer's bytes to a file afterwards
    #[arg(long, value_name = "BUFFER=PATH", value_parser = parse_pair)]
    save: Vec<(String, String)>,
    /// Print a buffer afterwards, with its declared types
    #[arg(long, value_name = "BUFFER")]
    print: Vec<String>,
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
    match text.split(',').map(str::parse).collect::<Result<Vec<u32>, _>>() {
        Ok(counts) if counts.len() <= 3 => Ok([0, 1, 2].map(|axis| counts.get(axis).copied().unwrap_or(1))),
        _ => Err("expected one to three counts, separated by commas"),
    }
}

fn parse_pair(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(key, value)| (key.into(), value.into())).ok_or("expected `=`")
}

pub fn run(args: &Args) -> Outcome {
    let (kernel, interface, compile_time) = compile(args)?;
    let mut buffers = Vec::<(Slot, Vec<u8>)>::new();
    for (name, source) in &args.bind {
        let slot = interface.slot(name)?;
        if !interface.is_array(slot) && buffers.iter().any(|buffer| buffer.0 == slot) {
            return Err(Failure::other(format!("`{name}` is bound twice, and is no array of buffers")));
        }
        buffers.push((slot, contents(source)?));
    }
    let bound = |name: &String| {
        let slot = interface.slot(name)?;
        buffers
            .iter()
            .position(|buffer| buffer.0 == slot)
            .ok_or_else(|| Failure::other(format!("nothing is bound to `{name}`")))
    };
    let saved = args.save.iter().map(|(name, _)| bound(name)).collect::<Outcome<Vec<_>>>()?;
    let printed = args.print.iter().map(bound).collect::<Outcome<Vec<_>>>()?;

    args.save.iter().try_for_each(|(_, path)| require_raw(path))?;
    if let Some(&index) = printed.iter().find(|&&index| !interface.declares(buffers[index].0)) {
        return Err(Failure::other(format!("the shader declares no buffer at {}", buffers[index].0)));
    }

    let mut push_constants = args.push.as_deref().map(files::read).transpose()?.unwrap_or_default();
    args.set
        .iter()
        .try_for_each(|(name, values)| interface.set_push_constant(name, values, &mut push_constants))?;
    let dispatch_time =
        args.executor.in_pool(|| dispatch(args, &kernel, &push_constants, &mut buffers))??;
    for (index, (_, path)) in saved.into_iter().zip(&args.save) {
        files::write(Path::new(path), &buffers[index].1)?;
    }
    let mut text: String =
        printed.into_iter().map(|index| interface.show(buffers[index].0, &buffers[index].1)).collect();
    if args.time {
        let [compile, dispatch] = [compile_time, dispatch_time].map(|time| time.as_secs_f64() * 1e3);
        text += &format!("{{\"compile_ms\": {compile:.4}, \"dispatch_ms\": {dispatch:.4}}}\n");
    }
    files::write(Path::new("-"), text.as_bytes())
}

/// Also gives the time from the input's bytes to code that can be called.
fn compile(args: &Args) -> Outcome<(Kernel, Interface, Duration)> {
    let (bytes, mut compilation) = (files::read(&args.input)?, Compilation::default());
    let start = Instant::now();
    let module = if glisten_spirv::is_spirv(&bytes) {
        compilation.report(glisten_spirv::read(&bytes))
    } else {
        args.source.to_ir(
            &mut compilation,
            &args.input,
            &bytes,
            &args.source.options(Client::Vulkan { minor: 3 }),
        )?
    };
    let mut compiled = None;
    if let Some(module) = module {
        let (mut options, mut interface) = (args.executor.options(), Interface::of(&module));
        options.specialization =
            args.spec.iter().map(|(name, value)| interface.constant(name, value)).collect::<Outcome<_>>()?;
        interface.specialize(&options.specialization);
        compiled = compilation
            .report(Kernel::compile(module, &options))
            .map(|kernel| (kernel, interface, start.elapsed()));
    }
    report::diagnostics(&args.input.to_string_lossy(), &compilation.sources, &compilation.diagnostics)?;
    compiled.ok_or(Failure::Shader)
}

/// Buffers are raw bytes, so a file in a format with a header would be misread.
fn require_raw(path: &str) -> Outcome {
    let format = [".npy", ".png"].into_iter().find(|ending| path.to_lowercase().ends_with(ending));
    format.map_or(Ok(()), |ending| {
        Err(Failure::other(format!("{path}: {ending} files are not supported; buffers are raw bytes")))
    })
}

fn contents(source: &str) -> Outcome<Vec<u8>> {
    require_raw(source)?;
    let Some(size) = source.strip_prefix("zeros:") else { return files::read(Path::new(source)) };
    let size = size.parse::<u32>().ok().filter(|&size| size <= glisten_exec::MAX_BYTES);
    let size = size.ok_or_else(|| {
        Failure::other(format!("`{source}`: expected a number of bytes up to {}", glisten_exec::MAX_BYTES))
    })?;
    Ok(vec![0; size as usize])
}

/// Gives the time of the fastest repeat.
fn dispatch(
    args: &Args,
    kernel: &Kernel,
    push_constants: &[u8],
    buffers: &mut [(Slot, Vec<u8>)],
) -> Outcome<Duration> {
    let originals = if args.repeat > 1 || args.time { buffers.to_vec() } else { Vec::new() };
    let mut fastest = Duration::MAX;
    for _ in 0..args.repeat {
        buffers
            .iter_mut()
            .zip(&originals)
            .for_each(|(buffer, original)| buffer.1.copy_from_slice(&original.1));
        let mut bindings = Bindings::default();
        bindings.push_constants = push_constants.into();
        for (slot, bytes) in buffers.iter_mut() {
            bindings.bind(*slot, bytes);
        }
        let start = Instant::now();
        kernel.dispatch(args.groups, &mut bindings).map_err(|error| match error {
            DispatchError::Bindings(_) => Failure::other(error),
            _ => {
                report::print_error(&format!("{}: error: {error}\n", args.input.display()));
                Failure::Shader
            }
        })?;
        fastest = fastest.min(start.elapsed());
    }
    Ok(fastest)
}
