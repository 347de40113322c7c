//! slangc's flags.

use std::path::PathBuf;

use glisten_base::{Code, Diagnostic, Severity};
use glisten_caps::{Atom, Client, Platform, Stage};
use glisten_compiler::{DebugInfo, Options, Warnings};
use glisten_hlsl::{EntryRequest, Packing, Shift, SlangOptions, SlangTarget, Slot, Vendor};

use crate::dxc::definition;
use crate::flags::{self, Applied, Flag, LongFlags, Words, no_effect, push, set, unsupported};
use crate::pass_log::PassFlags;

#[derive(Default)]
pub struct Args {
    pub options: Options,
    slang: SlangOptions,
    pub inputs: Vec<String>,
    pub include_folders: Vec<PathBuf>,
    pub target: Option<Target>,
    pub output: Option<String>,
    pub dependency_file: Option<String>,
    pub preprocesses: bool,
    pub only_checks: bool,
    warnings: Warnings,
    /// The warnings that flags name by slangc's numbers, and what becomes of each.
    numbered_warnings: Vec<(Code, Warnings)>,
    pub query: Option<Query>,
    /// For the entry points that no `-stage` follows.
    stage: Option<Stage>,
    capabilities: Vec<String>,
    is_restrictive: bool,
    keeps_entry_name: bool,
    is_unoptimized: bool,
    passes: PassFlags,
}

#[derive(Clone, Copy)]
pub enum Query {
    Help,
    Version,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Target {
    Spirv,
    SpirvAssembly,
    Source(Atom),
}

/// Each target, its names, and the endings of files that imply it.
const TARGETS: &[(Target, &[&str])] = &[
    (Target::Spirv, &["spirv", "spv"]),
    (
        Target::SpirvAssembly,
        &["spirv-asm", "spirv-assembly", "spv-asm"],
    ),
    (
        Target::Source(Atom::glsl),
        &["glsl", "vert", "frag", "comp"],
    ),
    (Target::Source(Atom::hlsl), &["hlsl"]),
    (Target::Source(Atom::metal), &["metal"]),
    (Target::Source(Atom::wgsl), &["wgsl"]),
];

/// slangc's numbers for the warnings that glisten has too.
const WARNINGS: &[(&str, Code)] = &[
    ("30856", Code::Declaration),
    ("41010", Code::Function),
    ("41012", Code::Profile),
];

fn target_named(name: &str) -> Option<Target> {
    TARGETS
        .iter()
        .find(|entry| entry.1.contains(&name))
        .map(|entry| entry.0)
}

impl Args {
    pub fn parse(words: Vec<String>) -> Result<Args, String> {
        let mut args = Args::default();
        flags::parse(
            words,
            &flags::spellings(FLAGS),
            LongFlags::Exact,
            &mut args,
            |args, word| args.inputs.push(word),
        )?;
        args.finish();
        Ok(args)
    }

    fn finish(&mut self) {
        let ending = self
            .output
            .as_deref()
            .and_then(|name| name.rsplit_once('.'))
            .map(|(_, ending)| ending);
        self.target = self.target.or(ending.and_then(target_named));
        let mut slang = std::mem::take(&mut self.slang);
        slang.modules = self.inputs.iter().skip(1).cloned().collect();
        slang.renames_entry = !self.keeps_entry_name;
        for entry in &mut slang.entries {
            entry.stage = entry.stage.or(self.stage);
        }
        let options = &mut self.options;
        if slang.entries.is_empty() {
            options.hlsl.stage = self.stage;
        }
        if let Some(target) = self.target {
            let atom = if let Target::Source(language) = target {
                language
            } else {
                Atom::spirv
            };
            let name = atom.to_string();
            let stated = glisten_hlsl::platform_atoms(&name, &self.capabilities);
            let default = match atom {
                Atom::spirv => Atom::spirv_1_5,
                other => other.default_version(),
            };
            let version = stated
                .iter()
                .copied()
                .filter(|atom| atom.is_version())
                .max()
                .unwrap_or(default);
            let mut platform = Platform::of(version);
            for feature in stated
                .iter()
                .filter(|&&feature| !feature.is_version() && feature != atom)
            {
                platform = platform.with(&feature.to_string());
            }
            options.platform = Some(if atom == Atom::glsl {
                platform.with("vulkan")
            } else {
                platform
            });
            slang.target = Some(SlangTarget {
                capabilities: [&[name][..], &self.capabilities].concat(),
                is_restrictive: self.is_restrictive,
            });
        }
        options.glsl.client = Some(Client::Vulkan { minor: 2 });
        if self.capabilities.iter().any(|name| {
            name.ends_with("InvocationReorderNV") || name.ends_with("NV_shader_invocation_reorder")
        }) {
            options.hlsl.ray_reordering = Vendor::Nvidia;
        }
        options.hlsl.slang = Some(slang);
        options.hlsl.debug = options.debug || options.debug_info.is_some();
        options.optimize = !self.is_unoptimized;
        options.runner = self.passes.runner();
    }

    fn treat_warnings(&mut self, list: &str, treatment: Warnings) -> Applied {
        for number in list.split(',') {
            if number == "all" {
                self.warnings = treatment;
            }
            let known = WARNINGS.iter().find(|entry| entry.0 == number);
            self.numbered_warnings
                .extend(known.map(|entry| (entry.1, treatment)));
        }
        Ok(())
    }

    pub fn filter_warnings(&self, diagnostics: &mut Vec<Diagnostic>) {
        diagnostics.retain_mut(|diagnostic| {
            if diagnostic.severity != Severity::Warning {
                return true;
            }
            // As in slangc, a feature that the code uses is declared without a word. The front end has held it to `-profile`.
            if matches!(diagnostic.code, Code::Capability | Code::DeviceLimit) {
                return false;
            }
            let numbered = self
                .numbered_warnings
                .iter()
                .rfind(|entry| entry.0 == diagnostic.code);
            let treatment = numbered.map_or(self.warnings, |entry| entry.1);
            if treatment == Warnings::Fatal {
                diagnostic.severity = Severity::Error;
            }
            treatment != Warnings::Hidden
        });
    }

    /// It belongs to the `-entry` before it, or else to all.
    fn set_stage(&mut self, stage: Stage) -> Applied {
        match self.slang.entries.last_mut() {
            Some(entry) => set(&mut entry.stage, Some(stage)),
            None => set(&mut self.stage, Some(stage)),
        }
    }

    fn add_capabilities(&mut self, names: &str) -> Applied {
        for name in names.split('+') {
            if !glisten_hlsl::is_capability(name) {
                return Err(format!("there is no capability '{name}'"));
            }
            self.capabilities.push(name.into());
        }
        Ok(())
    }

    /// A profile such as `ps_6_0` names a stage too.
    fn profile(&mut self, names: &str) -> Applied {
        let (first, more) = names.split_once('+').unwrap_or((names, ""));
        let mut direct3d = glisten_hlsl::Options::default();
        match first.split_once('_') {
            Some((_, model)) if direct3d.set_profile(first) => {
                self.stage = direct3d.stage.or(self.stage);
                self.add_capabilities(&format!("sm_{model}"))?;
            }
            _ => self.add_capabilities(first)?,
        }
        if more.is_empty() {
            Ok(())
        } else {
            self.add_capabilities(more)
        }
    }

    fn shift(&mut self, class: char, amount: &str, words: &mut Words) -> Applied {
        push(
            &mut self.options.hlsl.bindings.shifts,
            Shift {
                class,
                space: crate::dxc::space(&words.text()?)?,
                amount: flags::number(amount)?,
            },
        )
    }

    fn debug(&mut self, level: &str) -> Applied {
        self.options.debug = !matches!(level, "0" | "none");
        set(
            &mut self.options.debug_info,
            matches!(level, "" | "2" | "3" | "standard" | "maximal").then_some(DebugInfo::WithText),
        )
    }
}

#[rustfmt::skip]
pub const FLAGS: &[Flag<Args>] = &[
    ("-target <name>", "spirv, spirv-asm, glsl, hlsl, metal or wgsl. Without a target the source is only checked", |a, v, _| match target_named(v) {
        Some(target) => set(&mut a.target, Some(target)),
        None => Err(format!("the target '{v}' is not supported; glisten writes spirv, glsl, hlsl, metal and wgsl")),
    }),
    ("-o <file>", "Write the output here; its ending can tell the target", |a, v, _| set(&mut a.output, Some(v.into()))),
    ("-entry <name>", "An entry point; may repeat. By default, each function with [shader]", |a, v, _| push(&mut a.slang.entries, EntryRequest { name: v.into(), stage: None })),
    ("-stage <name>", "The stage of the entry point before it", |a, v, _| a.set_stage(glisten_hlsl::stage_named(v).ok_or("there is no such stage")?)),
    ("-fvk-use-entrypoint-name", "A lone entry point keeps its name, and is not called main", |a, _, _| set(&mut a.keeps_entry_name, true)),
    ("-profile <name[+capability...]>", "What the target has, such as spirv_1_4 or sm_6_5. To need more draws a warning", |a, v, _| a.profile(v)),
    ("-capability <name[+name...]>", "More that it has", |a, v, _| a.add_capabilities(v)),
    ("-restrictive-capability-check", "To need more is an error", |a, _, _| set(&mut a.is_restrictive, true)),
    ("-ignore-capabilities", "Do not check [require]", |a, _, _| set(&mut a.slang.ignores_capabilities, true)),
    ("-conformance <Type:Interface[=id]>", "A type that a value of the interface may have, if it comes from memory", |a, v, _| push(&mut a.slang.conformances, v.into())),
    ("-std <version>", "legacy (the default), 2025 or 2026", |a, v, _| set(&mut a.slang.version, glisten_hlsl::slang_version(v).ok_or("expected legacy, 2025, 2026 or latest")?)),
    ("-lang <language>", "slang or hlsl; both are read as Slang", |_, v, _| if matches!(v, "slang" | "hlsl") { Ok(()) } else { Err("expected slang or hlsl".into()) }),
    ("-unscoped-enum", "The names in an enum are visible outside it", |a, _, _| set(&mut a.slang.has_unscoped_enums, true)),
    ("-D <name[=value]> | -D<name[=value]>", "Define a macro", |a, v, _| push(&mut a.options.glsl.macros, definition(v))),
    ("-I <folder> | -I<folder>", "Look for modules and included files here too", |a, v, _| push(&mut a.include_folders, v.into())),
    ("-depfile <file>", "Write the dependencies here, as a rule for make", |a, v, _| set(&mut a.dependency_file, Some(v.into()))),
    ("-E | -output-preprocessor", "Only preprocess", |a, _, _| set(&mut a.preprocesses, true)),
    ("-no-codegen | -skip-codegen", "Only check", |a, _, _| set(&mut a.only_checks, true)),
    ("-O | -O<level>", "0 or none does not optimize; any other level does, as is the default", |a, v, _| set(&mut a.is_unoptimized, matches!(v, "0" | "none"))),
    ("-g | -g<level>", "1 keeps source text and lines; 2 and 3 describe types and variables too", |a, v, _| a.debug(v)),
    ("-matrix-layout-row-major", "Matrices are row-major unless they say otherwise", |a, _, _| set(&mut a.options.hlsl.is_row_major, true)),
    ("-matrix-layout-column-major", "They are column-major. This is the default", |a, _, _| set(&mut a.options.hlsl.is_row_major, false)),
    ("-fvk-use-scalar-layout | -force-glsl-scalar-layout", "Lay buffers out by the scalar rules", |a, _, _| set(&mut a.options.hlsl.packing, Packing::Scalar)),
    ("-fvk-use-dx-layout", "Lay them out as Direct3D does", |a, _, _| set(&mut a.options.hlsl.packing, Packing::Direct3d)),
    ("-fvk-use-c-layout", "Lay them out as C does", |a, _, _| set(&mut a.options.hlsl.packing, Packing::C)),
    ("-fvk-b-shift <amount> <space>", "Add to the b registers of a space, or of all", |a, v, w| a.shift('b', v, w)),
    ("-fvk-s-shift <amount> <space>", "The same for s", |a, v, w| a.shift('s', v, w)),
    ("-fvk-t-shift <amount> <space>", "The same for t", |a, v, w| a.shift('t', v, w)),
    ("-fvk-u-shift <amount> <space>", "The same for u", |a, v, w| a.shift('u', v, w)),
    ("-fvk-bind-globals <binding> <set>", "Bind the block of loose uniforms", |a, v, w| set(&mut a.options.hlsl.bindings.globals, Some(Slot { binding: flags::number(v)?, set: w.number()? }))),
    ("-bindless-space-index <set>", "The set that a DescriptorHandle indexes", |a, v, _| set(&mut a.slang.bindless_set, Some(flags::number(v)?))),
    ("-preserve-params", "Keep unused resources", |a, _, _| set(&mut a.options.hlsl.keeps_resources, true)),
    ("-fvk-invert-y", "Negate SV_Position.y", |a, _, _| set(&mut a.options.invert_y, true)),
    ("-fvk-use-dx-position-w", "A pixel shader's SV_Position.w is w, and not its reciprocal", |a, _, _| set(&mut a.options.hlsl.inverts_w, true)),
    ("-fspv-reflect", "Record semantics in decorations", |a, _, _| set(&mut a.options.hlsl.reflects, true)),
    ("-fp-mode <mode> | -floating-point-mode <mode>", "precise fuses no operations on floats", |a, v, _| set(&mut a.options.hlsl.is_precise, v == "precise")),
    ("-warnings-as-errors <list>", "Make warnings errors: all, or slangc's numbers with commas", |a, v, _| a.treat_warnings(v, Warnings::Fatal)),
    ("-warnings-disable <list> | -Wno-<number>", "Hide warnings, by slangc's numbers or a lint's name", |a, v, _| {
        _ = a.options.lints.apply(&format!("no-{v}"));
        a.treat_warnings(v, Warnings::Hidden)
    }),
    ("-experimental-feature", "Refuse __func_extension, which is otherwise passed over", |a, _, _| set(&mut a.slang.is_experimental, true)),
    ("-zero-initialize", "A variable without an initializer starts with its type's default", |a, _, _| set(&mut a.slang.initializes_all, true)),
    ("-disable-short-circuit", "&&, || and ?: compute all their operands", |a, _, _| set(&mut a.options.hlsl.never_short_circuits, true)),
    ("-W<lint>", "Turn a lint on", |a, v, _| { if v != "all" { _ = a.options.lints.apply(v); } Ok(()) }),
    ("--auto-nonuniform", "Decorate every descriptor access whose index can diverge", |a, _, _| set(&mut a.options.auto_non_uniform, true)),
    ("--print-ir-after <pass>", "Print the IR after a pass, or after all", |a, v, _| push(&mut a.passes.print_after, v.into())),
    ("--time-passes", "Print the time of each pass", |a, _, _| set(&mut a.passes.prints_times, true)),
    ("-h | -help | --help", "Print this", |a, _, _| set(&mut a.query, Some(Query::Help))),
    ("-v | -version", "Print the version", |a, _, _| set(&mut a.query, Some(Query::Version))),
    ("-fvk-use-gl-layout | -emit-spirv-directly | -emit-spirv-via-glsl | -line-directive-mode <mode> | -module-name <name> | -minimum-slang-optimization | -disable-non-essential-validations | -disable-source-map | -skip-spirv-validation | -validate-ir | -verbose-paths | -no-mangle | -obfuscate | -enable-effect-annotations | -diagnostic-color <when> | -enable-experimental-rich-diagnostics | -enable-experimental-dynamic-dispatch", "", no_effect),
    ("-specialize <type> | -reflection-json <file> | -emit-ir | -pass-through <compiler> | -allow-glsl | -msvc-style-bitfield-packing | -default-image-format-unknown | -disable-dynamic-dispatch | -disable-specialization | -source-embed-style <style> | -separate-debug-info | -validate-uniformity | -dump-ir | -r <file>", "", unsupported),
];
