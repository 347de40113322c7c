//! `--batch`: many compiles in one process.

use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use glisten_compiler::IncludeCache;

use super::{Args, Identity};
use crate::flags;
use crate::report::{self, Failure, Outcome};

/// Runs each line of `list` as more arguments after `common`. Gives the worst exit status.
pub fn run(common: &Args, list: &Path, identity: Identity) -> Outcome<u8> {
    let text = flags::file_text(list).map_err(Failure::Other)?;
    let lines = text.lines().collect::<Vec<_>>();
    let next = AtomicUsize::new(0);
    let includes = IncludeCache::for_many_compiles();
    let progress = report::progress_bar(lines.len());
    let compile = |index: usize, line: &str| {
        let mut args = Args {
            batch: None,
            ..common.clone()
        };
        let located =
            |why: String| Failure::Other(format!("{}:{}: {why}", list.display(), index + 1));
        let words = flags::split(line).map_err(located)?;
        if words.is_empty() {
            return Ok(());
        }
        args.read(words).map_err(located)?;
        if args.batch.is_some() {
            Err(located("a batch cannot hold --batch".into()))
        } else {
            super::run(args, &includes, identity)
        }
    };
    let work = || {
        let claim =
            || Some(next.fetch_add(1, Ordering::Relaxed)).filter(|&index| index < lines.len());
        std::iter::from_fn(claim)
            .map(|index| identity.status(compile(index, lines[index])))
            .inspect(|_| {
                if let Some(bar) = &progress {
                    bar.inc(1);
                }
            })
            .max()
            .unwrap_or(0)
    };
    let threads = common
        .threads
        .or_else(|| thread::available_parallelism().ok())
        .map_or(1, NonZeroUsize::get);
    thread::scope(|scope| {
        // If a thread cannot start, the others do its share.
        let spawn = |_| {
            thread::Builder::new()
                .stack_size(glisten_compiler::STACK_BYTES)
                .spawn_scoped(scope, work)
                .ok()
        };
        let helpers: Vec<_> = (1..threads.min(lines.len())).map_while(spawn).collect();
        let own = work();
        let joined = helpers.into_iter().map(|helper| {
            helper
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        });
        let worst = joined.fold(own, u8::max);
        if let Some(bar) = &progress {
            bar.finish_and_clear();
        }
        Ok(worst)
    })
}
