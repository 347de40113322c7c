//! One test for each shader under `cases`. The messages and, on request, the IR follow the marker line;
//! `UPDATE_EXPECT=1 cargo test -p glisten-glsl` rewrites them.
//!
//! A line that must draw a message ends in `// error` or `// warning`, and no other line may draw one.
//! That command leaves these marks alone, so it cannot bless a wrong verdict.
//!
//! A line `// options: WORD...` sets options; see [`Case::set`]. A line `// ---- file NAME` starts
//! another file, which is a unit if its name ends in a stage and a header otherwise.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use glisten_base::{Diagnostic, FileId, Severity, Sources, Span, has_errors};
use glisten_caps::{Client, Stage};
use glisten_glsl::{self as glsl, Include, IncludeKind, Includer, LowerOptions, Options, Session};
use libtest_mimic::{Arguments, Trial};

const RESULT: &str = "// ---- result\n";
const FILE: &str = "// ---- file ";

#[derive(Default)]
struct Case {
    /// Names and texts.
    files: Vec<(String, String)>,
    options: Options,
    shows_ir: bool,
    only_preprocesses: bool,
}

impl Case {
    fn parse(name: &str, text: &str) -> Case {
        let mut case = Case::default();
        case.options.client = Some(Client::Vulkan { minor: 2 });
        let mut sections = text.split(FILE);
        case.files
            .push((name.into(), sections.next().unwrap().into()));
        for section in sections {
            let (name, text) = section.split_once('\n').unwrap();
            case.files.push((name.into(), text.into()));
        }
        if let Some(words) = text
            .lines()
            .find_map(|line| line.strip_prefix("// options:"))
        {
            for word in words.split_whitespace() {
                case.set(word);
            }
        }
        case
    }

    fn set(&mut self, word: &str) {
        let options = &mut self.options;
        match word {
            "ir" => self.shows_ir = true,
            "preprocess" => self.only_preprocesses = true,
            "no-spirv" => options.client = None,
            "opengl" => options.client = Some(Client::OpenGl),
            "relaxed" => options.relaxed_vulkan = Some(Default::default()),
            "library" => options.is_library = true,
            "glslang-limits" => options.resource_limits = glsl::Limits::of_glslang(),
            "auto" => {
                options.numbering.auto_bindings = true;
                options.numbering.auto_locations = true;
            }
            _ => panic!("there is no option `{word}`"),
        }
    }

    /// The text that the options ask for.
    fn run(&self, sources: &mut Sources, diagnostics: &mut Vec<Diagnostic>) -> String {
        let mut stages: Vec<(Stage, Vec<FileId>)> = Vec::new();
        for (name, text) in &self.files {
            let Some(stage) = Stage::from_file_name(name) else {
                continue;
            };
            let file = sources
                .add(name[..].into(), text[..].into(), Span::NONE)
                .unwrap();
            match stages.iter_mut().find(|known| known.0 == stage) {
                Some((_, units)) => units.push(file),
                None => stages.push((stage, vec![file])),
            }
        }
        let options = &self.options;
        let mut session = Session {
            options,
            includer: self,
            sources,
            diagnostics,
        };
        if self.only_preprocesses {
            let listing = glsl::list(&mut session, stages[0].0, stages[0].1[0]).text;
            return listing
                .lines()
                .filter(|line| !line.is_empty())
                .map(|line| format!("{line}\n"))
                .collect();
        }
        let mut programs: Vec<_> = stages
            .iter()
            .map(|(stage, units)| glsl::parse(&mut session, *stage, units))
            .collect();
        if has_errors(diagnostics) {
            return String::new();
        }
        glsl::unify_gathered_blocks(&mut programs, diagnostics);
        glsl::check_stages(&programs, options, diagnostics);
        for program in &mut programs {
            glsl::link(program, options, diagnostics);
        }
        if has_errors(diagnostics) || options.client.is_none() {
            return String::new();
        }
        programs
            .iter()
            .map(|program| self.lower(program, diagnostics))
            .collect()
    }

    fn lower(&self, program: &glsl::Program, diagnostics: &mut Vec<Diagnostic>) -> String {
        let options = LowerOptions {
            entry_name: "main".into(),
            ..LowerOptions::default()
        };
        let module = glsl::lower(program, &options, diagnostics);
        if has_errors(diagnostics) {
            return String::new();
        }
        assert_eq!(glisten_ir::validate(&module), [""; 0], "{module:#}");
        if self.shows_ir {
            module.to_string()
        } else {
            String::new()
        }
    }

    fn marks(&self) -> BTreeSet<String> {
        let mut marks = BTreeSet::new();
        for (name, text) in &self.files {
            for (number, line) in (1..).zip(text.lines()) {
                if let Some((_, kind @ ("error" | "warning"))) = line.rsplit_once("// ") {
                    marks.insert(format!("{name}:{number}: {kind}"));
                }
            }
        }
        marks
    }
}

impl Includer for Case {
    fn include(&self, name: &str, _: IncludeKind, _: &str) -> Result<Include, String> {
        let (_, text) = self
            .files
            .iter()
            .find(|file| file.0 == name)
            .ok_or("no such file")?;
        Ok(Include {
            name: name.into(),
            identity: name.into(),
            text: text[..].into(),
        })
    }
}

fn check(path: &Path) {
    let file = std::fs::read_to_string(path).unwrap();
    let input = file.split(RESULT).next().unwrap();
    let case = Case::parse(path.file_name().unwrap().to_str().unwrap(), input);
    let mut sources = Sources::default();
    let mut diagnostics = Vec::new();
    let output = case.run(&mut sources, &mut diagnostics);

    diagnostics.sort_by_key(|diagnostic| diagnostic.span.start);
    let mut messages = String::new();
    let mut blamed = BTreeSet::new();
    for diagnostic in &diagnostics {
        let place = sources
            .locate(diagnostic.span)
            .expect("every message has a place");
        let kind = if diagnostic.severity == Severity::Warning {
            "warning"
        } else {
            "error"
        };
        blamed.insert(format!("{}:{}: {kind}", place.name, place.line));
        writeln!(
            messages,
            "{}:{}: {kind} [{}]: {}",
            place.line,
            place.column,
            diagnostic.code.name(),
            diagnostic.message
        )
        .unwrap();
        if let Some(edit) = &diagnostic.edit {
            let place = sources.locate(edit.span).unwrap();
            writeln!(
                messages,
                "  {}:{}: write {:?}",
                place.line, place.column, edit.replacement
            )
            .unwrap();
        }
    }
    let wrong: Vec<_> = blamed
        .symmetric_difference(&case.marks())
        .cloned()
        .collect();
    assert!(
        wrong.is_empty(),
        "marks and messages differ at {wrong:?}\n{messages}"
    );
    expect_test::expect_file![path].assert_eq(&format!("{input}{RESULT}{messages}{output}"));
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    folder
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path())
}

fn main() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases");
    let trials = entries(&root)
        .flat_map(|folder| entries(&folder))
        .map(|path| {
            let name = path.strip_prefix(&root).unwrap().display().to_string();
            Trial::test(name, move || {
                check(&path);
                Ok(())
            })
        });
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit()
}
