//! `--batch`: many compiles in one process.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use glisten_base::{HashMap, HashSet};
use glisten_compiler::IncludeCache;

use super::{Args, Context, Identity, Outputs};
use crate::report::{self, Failure, Outcome};
use crate::{flags, signals};

/// A line of the list that has arguments.
struct Job<'a> {
    text: &'a str,
    /// As in `list.txt:12`.
    place: String,
    args: Result<Args, String>,
}

impl Job<'_> {
    fn outputs(&self) -> Vec<Outputs> {
        let Ok(args) = &self.args else {
            return Vec::new();
        };
        args.inputs
            .iter()
            .map(|input| Outputs::of(args, &input.name))
            .collect()
    }
}

/// Runs each line of `list` as more arguments after `common`. Gives the worst exit status.
pub fn run(common: &Args, list: &Path, identity: Identity) -> Outcome<u8> {
    let text = flags::file_text(list).map_err(Failure::Other)?;
    let mut jobs = Vec::new();
    for (index, line) in text.lines().enumerate() {
        if let Some(args) = read_line(common, line).transpose() {
            jobs.push(Job {
                text: line.trim(),
                place: format!("{}:{}", list.display(), index + 1),
                args,
            });
        }
    }
    refuse_shared_outputs(&mut jobs);

    let includes = IncludeCache::for_many_compiles();
    let progress = report::progress_bar(jobs.len());
    let next = AtomicUsize::new(0);
    let work = || {
        let mut worst = 0;
        while let Some(job) = jobs.get(next.fetch_add(1, Ordering::Relaxed)) {
            worst = worst.max(identity.status(compile(job, &includes, identity)));
            if let Some(bar) = &progress {
                bar.inc(1);
            }
        }
        worst
    };
    let threads = common
        .threads
        .or_else(|| thread::available_parallelism().ok())
        .map_or(1, NonZeroUsize::get);
    let worst = on_threads(threads.min(jobs.len()), work);
    if let Some(bar) = &progress {
        bar.finish_and_clear();
    }
    Ok(worst)
}

/// `None` for a line without arguments.
fn read_line(common: &Args, line: &str) -> Result<Option<Args>, String> {
    let words = flags::split(line)?;
    if words.is_empty() {
        return Ok(None);
    }
    let mut args = Args {
        batch: None,
        watches: false,
        ..common.clone()
    };
    args.read(words)?;
    if args.batch.is_some() || args.watches {
        return Err("a batch cannot hold --batch or --watch".into());
    }
    args.finish();
    Ok(Some(args))
}

/// Lines run in no order, so a line may not write what another reads or, unless it only repeats that line, writes.
fn refuse_shared_outputs(jobs: &mut [Job]) {
    let outputs: Vec<Vec<Outputs>> = jobs.iter().map(Job::outputs).collect();
    let files_of = |index: usize| outputs[index].iter().flat_map(Outputs::files);
    // Only an input that is named as an output is worth the search for its real folder.
    let written_names: HashSet<&str> = (0..jobs.len())
        .flat_map(files_of)
        .map(|file| folder_and_name(file).1)
        .collect();
    let mut folders = Folders::default();
    let mut readers = HashMap::default();
    for (index, job) in jobs.iter().enumerate() {
        let Ok(args) = &job.args else {
            continue;
        };
        for name in args
            .inputs
            .iter()
            .map(|input| &input.name)
            .chain(&args.units)
        {
            if written_names.contains(folder_and_name(name).1) {
                readers.insert(folders.identity(name), index);
            }
        }
    }
    let mut writers = HashMap::default();
    for index in 0..jobs.len() {
        for name in files_of(index) {
            let file = folders.identity(name);
            if let Some(&reader) = readers.get(&file) {
                jobs[index].args = Err(format!("{name} is an input of {}", jobs[reader].place));
                continue;
            }
            let first = &jobs[*writers.entry(file).or_insert(index)];
            if first.text != jobs[index].text {
                jobs[index].args = Err(format!("{name} is an output of {} already", first.place));
            }
        }
    }
}

/// Numbers folders, so that all spellings of one have one number.
#[derive(Default)]
struct Folders {
    spellings: HashMap<String, usize>,
    real: HashMap<PathBuf, usize>,
}

impl Folders {
    /// A file's folder, and its name there.
    fn identity(&mut self, file: &str) -> (usize, String) {
        let (folder, name) = folder_and_name(file);
        // Their file systems ignore letter case, unless told otherwise.
        let name = if cfg!(any(windows, target_os = "macos")) {
            name.to_lowercase()
        } else {
            name.into()
        };
        if let Some(&number) = self.spellings.get(folder) {
            return (number, name);
        }
        let path = Path::new(".").join(folder);
        let next = self.real.len();
        let number = *self
            .real
            .entry(path.canonicalize().unwrap_or(path))
            .or_insert(next);
        self.spellings.insert(folder.into(), number);
        (number, name)
    }
}

fn folder_and_name(file: &str) -> (&str, &str) {
    file.split_at(file.rfind(std::path::is_separator).map_or(0, |at| at + 1))
}

fn compile(job: &Job, includes: &IncludeCache, identity: Identity) -> Outcome {
    let context = Context {
        includes,
        identity,
        origin: Some((&job.place, job.text)),
    };
    let outcome = match &job.args {
        Ok(args) => super::run(args, &context),
        Err(why) => Err(Failure::other(why)),
    };
    outcome.map_err(|failure| match failure {
        Failure::Other(why) => Failure::Other(format!("{}: {why}", job.place)),
        reported => reported,
    })
}

/// Gives the greatest result. If a thread cannot start, the others do its share.
fn on_threads(count: usize, work: impl Fn() -> u8 + Sync) -> u8 {
    if count > 1 {
        signals::cover_all_threads();
    }
    thread::scope(|scope| {
        let spawn = |_| {
            thread::Builder::new()
                .stack_size(glisten_compiler::STACK_BYTES)
                .spawn_scoped(scope, &work)
                .ok()
        };
        let others: Vec<_> = (1..count).map_while(spawn).collect();
        let mut worst = work();
        for other in others {
            let result = other.join();
            worst = worst.max(result.unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        worst
    })
}
