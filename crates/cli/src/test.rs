//! `glisten test`: runs Amber scripts, many at a time.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use glisten_amber::script::Target;
use glisten_amber::{Options, Verdict};
use glisten_base::{Diagnostic, Sources, Span};
use indicatif::ProgressBar;
use rayon::prelude::*;

use crate::report::{self, Failure, Outcome, Style};
use crate::run::ExecutorFlags;

#[derive(clap::Args)]
pub struct Args {
    /// Scripts in AmberScript or VkScript
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// What shaders without a TARGET_ENV are compiled for, such as spv1.4 or vulkan1.2
    #[arg(short, long, default_value = "spv1.0", value_name = "ENV")]
    target: Target,
    #[command(flatten)]
    executor: ExecutorFlags,
}

pub fn main(args: &Args) -> ExitCode {
    match run(args) {
        Ok(Verdict::Passed) => ExitCode::SUCCESS,
        Ok(Verdict::Failed) => ExitCode::from(1),
        Ok(Verdict::NotRun) => ExitCode::from(2),
        Err(failure) => report::exit_code(Err(failure)),
    }
}

/// The worst verdict of all files.
fn run(args: &Args) -> Outcome<Verdict> {
    let options = Options { target: args.target, executor: args.executor.options() };
    if let [path] = &args.files[..] {
        let (verdict, messages) = args.executor.in_pool(|| test(path, &options))?;
        report::print_error(&messages);
        return Ok(verdict);
    }
    let progress = ProgressBar::new(args.files.len() as u64);
    let test_aloud = |path: &PathBuf| {
        let (verdict, messages) = test(path, &options);
        if !messages.is_empty() {
            progress.suspend(|| report::print_error(&messages));
        }
        progress.inc(1);
        verdict
    };
    let verdicts: Vec<Verdict> = args.executor.in_pool(|| args.files.par_iter().map(test_aloud).collect())?;
    progress.finish_and_clear();
    let [passed, failed, not_run] = [Verdict::Passed, Verdict::Failed, Verdict::NotRun]
        .map(|kind| verdicts.iter().filter(|&&each| each == kind).count());
    writeln!(std::io::stdout(), "{passed} passed, {failed} failed, {not_run} could not run")
        .map_err(Failure::other)?;
    Ok(verdicts.into_iter().max().unwrap_or(Verdict::Passed))
}

/// One file's verdict, and what there is to say about it.
fn test(path: &Path, options: &Options) -> (Verdict, String) {
    let (verdict, sources, diagnostics) = match std::fs::read(path) {
        Ok(bytes) => {
            let report = glisten_amber::run(path, glisten_base::decode(&bytes), options);
            (report.verdict, report.sources, report.diagnostics)
        }
        Err(error) => {
            (Verdict::NotRun, Sources::default(), vec![Diagnostic::error(Span::NONE, error.to_string())])
        }
    };
    (verdict, report::render(Style::Glisten, &path.to_string_lossy(), &sources, &diagnostics))
}
