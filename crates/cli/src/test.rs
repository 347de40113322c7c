//! `glisten test`: runs Amber scripts, many at a time.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use glisten_amber::script::Target;
use glisten_amber::{Options, Pictures, Report, Verdict};
use glisten_base::{Code, Sources, Span};
use indicatif::ProgressBar;
use rayon::prelude::*;

use crate::files;
use crate::report::{self, Outcome, Style};
use crate::run::ExecutorFlags;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  glisten test -t vulkan1.2 tests/*.amber")]
pub struct Args {
    /// Scripts in AmberScript or VkScript
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// What shaders without a TARGET_ENV are compiled for, such as spv1.4 or vulkan1.2
    #[arg(short, long, default_value = "spv1.0", value_name = "ENV")]
    target: Target,
    /// Where a failed comparison of images leaves the actual, expected and difference pictures
    #[arg(long, default_value = "glisten-failures", value_name = "FOLDER")]
    pictures: PathBuf,
    #[command(flatten)]
    executor: ExecutorFlags,
}

pub fn main(args: &Args) -> ExitCode {
    match args.executor.observers.around(|| run(args)) {
        Ok(Verdict::Passed) => ExitCode::SUCCESS,
        Ok(Verdict::Failed) => ExitCode::from(1),
        Ok(Verdict::NotRun) => ExitCode::from(2),
        Err(failure) => report::exit_code(Err(failure)),
    }
}

/// The worst verdict of all files.
fn run(args: &Args) -> Outcome<Verdict> {
    let options = Options {
        target: args.target,
        executor: args.executor.options(),
    };
    if let [path] = &args.files[..] {
        return args
            .executor
            .in_pool(|| test(path, &options, &args.pictures))?
            .print();
    }
    let progress = ProgressBar::new(args.files.len() as u64);
    let test_aloud = |path: &PathBuf| {
        let tested = test(path, &options, &args.pictures);
        progress.inc(1);
        progress.suspend(|| tested.print())
    };
    let verdicts: Outcome<Vec<Verdict>> = args
        .executor
        .in_pool(|| args.files.par_iter().map(test_aloud).collect())?;
    progress.finish_and_clear();
    let verdicts = verdicts?;
    let [passed, failed, not_run] = [Verdict::Passed, Verdict::Failed, Verdict::NotRun]
        .map(|kind| verdicts.iter().filter(|&&each| each == kind).count());
    files::print(&format!(
        "{passed} passed, {failed} failed, {not_run} could not run\n"
    ))?;
    Ok(verdicts.into_iter().max().unwrap_or(Verdict::Passed))
}

/// One file's verdict, and what there is to say about it.
struct Tested {
    verdict: Verdict,
    printed: String,
    messages: String,
}

impl Tested {
    fn print(&self) -> Outcome<Verdict> {
        files::print(&self.printed)?;
        report::print_error(&self.messages);
        Ok(self.verdict)
    }
}

fn test(path: &Path, options: &Options, folder: &Path) -> Tested {
    let Report {
        verdict,
        sources,
        mut diagnostics,
        printed,
        pictures,
    } = match std::fs::read(path) {
        Ok(bytes) => glisten_amber::run(path, glisten_base::decode(&bytes), options),
        Err(error) => {
            let diagnostics = vec![Code::Usage.error(Span::NONE, error.to_string())];
            Report {
                verdict: Verdict::NotRun,
                sources: Default::default(),
                diagnostics,
                printed: Default::default(),
                pictures: Default::default(),
            }
        }
    };
    for each in &pictures {
        let note = save(each, path, folder, &sources)
            .unwrap_or_else(|problem| format!("no pictures were saved: {problem}"));
        if let Some(failure) = diagnostics
            .iter_mut()
            .find(|failure| failure.span == each.span)
        {
            failure.message += &format!("\n  {note}");
        }
    }
    Tested {
        verdict,
        printed,
        messages: report::render(
            Style::Glisten,
            &path.to_string_lossy(),
            &sources,
            &diagnostics,
        ),
    }
}

/// Names the files after the script and the line, and says where they are.
fn save(
    pictures: &Pictures,
    script: &Path,
    folder: &Path,
    sources: &Sources,
) -> Result<String, String> {
    let line = sources.locate(pictures.span).map_or(0, |place| place.line);
    let path = |kind| {
        folder.join(format!(
            "{}-{line}-{kind}.png",
            script.file_stem().unwrap_or_default().display()
        ))
    };
    std::fs::create_dir_all(folder).map_err(|error| format!("{}: {error}", folder.display()))?;
    for (kind, picture) in [
        ("actual", &pictures.actual),
        ("expected", &pictures.expected),
        ("difference", &pictures.difference),
    ] {
        files::write_whole(&path(kind), &picture.to_png()?)
            .map_err(|error| format!("{}: {error}", path(kind).display()))?;
    }
    Ok(format!(
        "pictures: {}",
        path("{actual,expected,difference}").display()
    ))
}
