//! `glisten explain`

use glisten_base::Code;

use crate::files;
use crate::report::{Failure, Outcome};

/// A section for each code, under the heading `## NAME`.
const EXPLANATIONS: &str = include_str!("explanations.md");

#[derive(clap::Args, Debug)]
#[command(after_help = "Example:\n  glisten explain no-overload")]
pub struct Args {
    /// A diagnostic's code. Without one, all are listed
    code: Option<String>,
}

pub fn run(args: &Args) -> Outcome {
    let Some(wanted) = &args.code else {
        let mut list = String::new();
        for (name, text) in sections() {
            let summary = text.lines().next().unwrap_or_default();
            list += &format!("{name:22}{summary}\n");
        }
        return files::print(&list);
    };
    if let Some((_, text)) = sections().find(|(name, _)| name == wanted) {
        return files::print(text);
    }
    let hint = match glisten_glsl::nearest(wanted, Code::ALL.iter().map(|code| code.name())) {
        Some(near) => format!("did you mean `{near}`?"),
        None => "`glisten explain` lists them".into(),
    };
    Err(Failure::other(format!(
        "there is no code `{wanted}`; {hint}"
    )))
}

fn sections() -> impl Iterator<Item = (&'static str, &'static str)> {
    let sections = EXPLANATIONS.split("\n## ").skip(1);
    sections.filter_map(|section| section.split_once("\n\n"))
}
