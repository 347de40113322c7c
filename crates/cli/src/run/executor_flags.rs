//! The flags that say how shaders are run, which every command that runs them shares.

use std::num::NonZeroUsize;
use std::time::Duration;

use glisten_device::{Backend, Options};

use super::observer_flags::ObserverFlags;
use crate::report::{Failure, Outcome};

#[derive(clap::Args, Debug)]
pub struct ExecutorFlags {
    /// How many threads to use [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// Stop a dispatch that takes longer than this
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds)]
    timeout: Option<Duration>,
    /// The number of invocations in a subgroup: 4, 8, 16, 32 or 64
    #[arg(long, value_name = "N", default_value_t = 8)]
    subgroup_size: u32,
    /// auto, avx2, avx512, portable or interpreter
    #[arg(long, default_value = "auto", value_parser = parse_backend)]
    backend: Backend,
    /// Report accesses out of bounds, races, uninitialized reads and divergent barriers; runs on the interpreter
    #[arg(long)]
    sanitize: bool,
    #[command(flatten)]
    pub observers: ObserverFlags,
}

pub fn parse_seconds(text: &str) -> Result<Duration, &'static str> {
    text.parse()
        .ok()
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
        .ok_or("expected a number of seconds")
}

pub fn parse_backend(text: &str) -> Result<Backend, &'static str> {
    match text {
        "auto" => Ok(Backend::Auto),
        "avx2" => Ok(Backend::Avx2),
        "avx512" => Ok(Backend::Avx512),
        "portable" => Ok(Backend::Portable),
        "interpreter" => Ok(Backend::Interpreter),
        _ => Err("the back ends are auto, avx2, avx512, portable and interpreter"),
    }
}

impl ExecutorFlags {
    pub fn options(&self) -> Options {
        // Time passes at a breakpoint.
        let is_debugged = self.observers.debugger().is_some();
        Options {
            subgroup_size: self.subgroup_size,
            backend: self.backend,
            timeout: if is_debugged { None } else { self.timeout },
            sanitize: self.sanitize || is_debugged,
            observer: self.observers.observer(),
            ..Options::default()
        }
    }

    /// Has a shader read so that the sanitizer or the observer can see all of it.
    pub fn adjust(&self, options: &mut glisten_compiler::Options) {
        options.marks = self.observers.observer().is_some();
        // The optimizer would fold away the reads of uninitialized variables.
        options.optimize &= !self.sanitize && !options.marks;
    }

    /// Runs `work` on a pool of the chosen number of threads.
    pub fn in_pool<T: Send>(&self, work: impl FnOnce() -> T + Send) -> Outcome<T> {
        let pool =
            rayon::ThreadPoolBuilder::new().num_threads(self.threads.map_or(0, NonZeroUsize::get));
        Ok(pool
            .stack_size(glisten_compiler::STACK_BYTES)
            .build()
            .map_err(Failure::other)?
            .install(work))
    }
}
