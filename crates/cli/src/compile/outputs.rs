//! Where the products of one compile go.

use std::path::Path;

use glisten_caps::Stage;

use super::Args;
use super::flags::Product;

/// Each is a file's name, or `-`.
pub struct Outputs {
    /// For the module, the source or the listing.
    pub product: Option<String>,
    /// For the rule that lists the dependencies.
    pub rule: Option<String>,
    /// The file that the rule is about.
    pub target: String,
}

impl Outputs {
    pub fn of(args: &Args, input: &str) -> Outputs {
        if args.product == Product::Dependencies {
            // With -M, -o names the file for the rule.
            let rule = args.dependency_file.as_ref().or(args.output.as_ref());
            return Outputs {
                product: None,
                rule: Some(rule.map_or("-".into(), String::clone)),
                target: default_name(args, input),
            };
        }
        let target = args
            .output
            .clone()
            .unwrap_or_else(|| default_name(args, input));
        let is_printed = args.product == Product::Preprocessed && args.output.is_none();
        let rule = || {
            args.dependency_file
                .clone()
                .unwrap_or_else(|| format!("{target}.d"))
        };
        Outputs {
            product: Some(if is_printed {
                "-".into()
            } else {
                target.clone()
            }),
            rule: args.dependencies_too.then(rule),
            target,
        }
    }

    /// For a stage of a pipeline, where `-o` names a folder.
    pub fn of_stage(args: &Args, input: &str) -> Outputs {
        let name = default_name(args, input);
        let target = match args.output.as_deref() {
            Some("-") => "-".into(),
            Some(folder) => format!("{}/{name}", folder.trim_end_matches('/')),
            None => name,
        };
        Outputs {
            product: Some(target.clone()),
            rule: args.dependencies_too.then(|| format!("{target}.d")),
            target,
        }
    }

    /// Those that keep what is written to them.
    pub fn files(&self) -> impl Iterator<Item = &str> {
        let names = self.product.iter().chain(&self.rule).map(String::as_str);
        names.filter(|&name| !crate::files::is_stream(Path::new(name)))
    }
}

/// `dir/sky.frag` gives `sky.frag.spv` and `dir/sky.glsl` gives `sky.spv`, in the current folder.
fn default_name(args: &Args, input: &str) -> String {
    let is_unnamed = input == "-" || (args.product == Product::Linked && !args.is_pipeline);
    let path = Path::new(if is_unnamed { "a" } else { input });
    let names_stage = path
        .extension()
        .and_then(|ending| Stage::from_suffix(ending.to_str()?))
        .is_some();
    let base = if names_stage {
        path.file_name()
    } else {
        path.file_stem()
    };
    let ending = match args.options.source_language() {
        // GLSL must not replace the file that it came from.
        Some(language) => language.pick(["out.glsl", "hlsl", "metal", "wgsl"]),
        None if args.product == Product::Assembly => "spvasm",
        None => "spv",
    };
    format!("{}.{ending}", base.unwrap_or_default().display())
}
