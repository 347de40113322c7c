//! One test for each shader under `cases`. Its messages and its interface follow the marker line;
//! `UPDATE_EXPECT=1 cargo test -p glisten-hlsl` rewrites them.
//!
//! A line that must draw a message ends in `// error` or `// warning`, and no other line may draw one.
//! That command leaves these marks alone, so it cannot bless a wrong verdict.
//!
//! The first line is `// options: PROFILE WORD...`; see [`options`]. Each `|` there starts another compile. In a case
//! of Slang, the modules under `modules` can be imported. The values that shaders compute are tested in
//! `crates/cli/tests/hlsl` and `crates/cli/tests/slang`.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::Path;

use glisten_base::{Severity, Sources, Span};
use glisten_grammar::{BuiltIn, Decoration, StorageClass};
use glisten_hlsl::{Edition, Options, Packing, Session, Shift, SlangTarget};
use glisten_ir::{Decorations, Module, Type, TypeKind};
use glisten_preprocess::{Include, IncludeKind, Includer};
use libtest_mimic::{Arguments, Trial};

const RESULT: &str = "// ---- result\n";

struct Modules;

impl Includer for Modules {
    fn include(&self, name: &str, _: IncludeKind, _: &str) -> Result<Include, String> {
        let path = Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("tests/modules")
            .join(name);
        let text = std::fs::read_to_string(path).map_err(|_| "no such file")?;
        Ok(Include {
            name: name.into(),
            identity: name.into(),
            text: text.into(),
        })
    }
}

fn options(words: &str) -> Options {
    let mut options = Options {
        keeps_resources: true,
        ..Options::default()
    };
    for word in words.split_whitespace() {
        match word {
            "2018" => options.edition = Edition::Hlsl2018,
            "slang" => options.slang = Some(Default::default()),
            _ if word.starts_with("restrict=") => {
                let capabilities = word["restrict=".len()..]
                    .split('+')
                    .map(String::from)
                    .collect();
                options.slang.get_or_insert_default().target = Some(SlangTarget {
                    capabilities,
                    is_restrictive: true,
                });
            }
            "dx" => options.packing = Packing::Direct3d,
            "gl" => options.packing = Packing::OpenGl,
            "scalar" => options.packing = Packing::Scalar,
            "shift-t" => options.bindings.shifts.push(Shift {
                class: 't',
                space: None,
                amount: 100,
            }),
            profile => assert!(options.set_profile(profile), "there is no option {profile}"),
        }
    }
    options
}

fn spell(decorations: &Decorations) -> String {
    let mut text = String::new();
    for decoration in &decorations.0 {
        match (decoration.kind, decorations.literal(decoration.kind)) {
            (Decoration::BuiltIn, Some(built_in)) => write!(text, " {:?}", BuiltIn(built_in)),
            (kind, Some(number)) => write!(text, " {kind:?}={number}"),
            (kind, None) => write!(text, " {kind:?}"),
        }
        .unwrap();
    }
    text
}

fn describe_members(module: &Module, ty: Type, depth: usize, text: &mut String) {
    let Some(block) = module.types.as_struct(module.types.without_arrays(ty)) else {
        return;
    };
    for member in &block.members {
        let name = member.name.map_or("-", |name| &module.names[name]);
        write!(
            text,
            "{}{name}{}",
            "  ".repeat(depth),
            spell(&member.decorations)
        )
        .unwrap();
        if let TypeKind::Array {
            stride: Some(stride),
            ..
        } = module.types.kind(member.ty)
        {
            write!(text, " ArrayStride={stride}").unwrap();
        }
        text.push('\n');
        describe_members(module, member.ty, depth + 1, text);
    }
}

fn interface(module: &Module) -> String {
    let mut text = String::new();
    for entry in &module.entry_points {
        let modes: Vec<_> = entry.modes.0.iter().map(|mode| mode.kind).collect();
        writeln!(
            text,
            "{:?} {} {modes:?}",
            entry.stage, &module.names[entry.name]
        )
        .unwrap();
    }
    for (id, global) in module.globals.iter() {
        if global.class != StorageClass::Private
            && (!global.decorations.0.is_empty() || global.kept)
        {
            let line = format!(
                "{:?} {}{}",
                global.class,
                module.global_name(id),
                spell(&global.decorations)
            );
            writeln!(text, "{}", line.replace("  ", " ")).unwrap();
            describe_members(module, module.global_type(id), 1, &mut text);
        }
    }
    text
}

fn check(path: &Path) {
    let whole = std::fs::read_to_string(path).unwrap();
    let input = whole.split(RESULT).next().unwrap();
    let variants = input
        .lines()
        .next()
        .unwrap()
        .strip_prefix("// options:")
        .unwrap();
    let mut output = String::new();
    for words in variants.split('|') {
        if words != variants {
            writeln!(output, "== {}", words.trim()).unwrap();
        }
        output += &result(input, words);
    }
    expect_test::expect_file![path].assert_eq(&format!("{input}{RESULT}{output}"));
}

fn result(input: &str, words: &str) -> String {
    let mut sources = Sources::default();
    let file = sources
        .add("case".into(), input.into(), Span::NONE)
        .unwrap();
    let mut diagnostics = Vec::new();
    let mut session = Session {
        options: &options(words),
        macros: &[],
        includer: &Modules,
        runner: &Default::default(),
        sources: &mut sources,
        diagnostics: &mut diagnostics,
        index: None,
    };
    let module = glisten_hlsl::compile(&mut session, file);
    diagnostics.sort_by_key(|diagnostic| diagnostic.span.start);

    let line_of = |span| sources.locate(span).map_or(0, |place| place.line);
    let mut output = String::new();
    let mut blamed = BTreeSet::new();
    for diagnostic in &diagnostics {
        let label = if diagnostic.severity == Severity::Warning {
            "warning"
        } else {
            "error"
        };
        blamed.insert((line_of(diagnostic.span), label));
        writeln!(
            output,
            "{}: {label}[{}]: {}",
            line_of(diagnostic.span),
            diagnostic.code.name(),
            diagnostic.message
        )
        .unwrap();
        for note in &diagnostic.notes {
            writeln!(output, "  {}: {}", line_of(note.span), note.message).unwrap();
        }
    }
    let mut marks = BTreeSet::new();
    for (number, line) in (1..).zip(input.lines()) {
        marks.extend(
            ["error", "warning"]
                .into_iter()
                .find(|label| line.ends_with(&format!("// {label}")))
                .map(|label| (number, label)),
        );
    }
    assert_eq!(blamed, marks, "\n{output}");
    output + &module.as_ref().map(interface).unwrap_or_default()
}

fn main() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases");
    let entries = |folder: &Path| {
        folder
            .read_dir()
            .unwrap()
            .map(|entry| entry.unwrap().path())
    };
    let trials = entries(&root)
        .flat_map(|folder| entries(&folder))
        .map(|path| {
            let name = path.strip_prefix(&root).unwrap().display().to_string();
            Trial::test(name, move || {
                // The front end recurses as deeply as a shader nests.
                let thread = std::thread::Builder::new().stack_size(256 << 20);
                thread
                    .spawn(move || check(&path))?
                    .join()
                    .map_err(|_| "see the message above".into())
            })
        });
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit()
}
