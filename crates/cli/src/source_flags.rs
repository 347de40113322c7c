//! The flags that say how source is read, which every command that takes source shares.
//!
//! They are flags of `compile`, whose table alone gives them a meaning. Here they are only described to clap.

use std::ffi::OsString;
use std::path::Path;
use std::sync::OnceLock;

use glisten_caps::{Client, Stage};
use glisten_compiler::{
    Compilation, Entry, FileIncluder, Input, Options, Shader, Sketch, name_of, stage_of,
};
use glisten_glsl::{Includer, Version};
use glisten_ir::Module;

use crate::report::{Failure, Outcome};
use crate::{compile, files, flags, watch};

#[derive(clap::Args, Default)]
pub struct SourceFlags {
    /// Define a macro
    #[arg(short = 'D', value_name = "NAME[=VALUE]", value_parser = joined("-D"))]
    defines: Vec<String>,
    /// Look for included files here too
    #[arg(short = 'I', value_name = "FOLDER")]
    include_folders: Vec<OsString>,
    /// The API to compile for: vulkan1.0 to vulkan1.4, or opengl
    #[arg(long, value_name = "ENV", value_parser = joined("--target-env="))]
    target_env: Option<String>,
    /// The SPIR-V version: spv1.0 to spv1.6
    #[arg(long, value_name = "VERSION", value_parser = joined("--target-spv="))]
    target_spv: Option<String>,
    /// The language: glsl, hlsl or slang [default: as a name that ends in .hlsl or .slang tells]
    #[arg(short = 'x', value_name = "LANGUAGE", value_parser = joined("-x"))]
    language: Option<String>,
    /// Keep source text, lines and local variables in the module
    #[arg(short = 'g')]
    debug: bool,
    /// One of the -f flags of `compile`, such as -fshader-stage=compute or -fauto-bind-uniforms
    #[arg(short = 'f', value_name = "FLAG", value_parser = joined("-f"))]
    features: Vec<String>,
    /// One of -O, -Os, -O0, -w, -Werror, -Wall, -W[no-]LINT, -std=VERSION, --strict-profile and
    /// --auto-nonuniform, each of which may also stand alone
    #[arg(long, value_name = "FLAG", value_parser = joined(""), allow_hyphen_values = true)]
    compile_flag: Vec<String>,
    /// Select for and check against NAME[+atom...]: a version, vulkan1.N, cpu or a Vulkan Profiles JSON file
    #[arg(long, value_name = "PROFILE", value_parser = parse_profile)]
    profile: Vec<Platforms>,
    /// One more compilation unit of the same stage
    #[arg(long, value_name = "FILE")]
    link: Vec<String>,
    /// Shadertoy's Common tab, which comes before each of its shaders
    #[arg(long, value_name = "FILE")]
    common: Option<OsString>,
    /// Number resources by bindings, compact, sdl, webgpu or argument-buffers, or by a JSON file
    #[arg(long, value_name = "SCHEME|FILE", value_parser = joined("--slots="))]
    slots: Vec<String>,
    /// Print the IR after a pass, or after all, to standard error
    #[arg(long, value_name = "PASS")]
    print_ir_after: Vec<String>,
    /// Print the time of each pass, to standard error
    #[arg(long)]
    time_passes: bool,
    #[arg(skip)]
    meaning: OnceLock<compile::Args>,
}

/// How many of a file's entry points a command takes.
#[derive(Clone, Copy)]
pub enum Entries {
    One,
    All,
}

/// A JSON file may hold several.
#[derive(Clone, Debug)]
struct Platforms(Vec<glisten_caps::Platform>);

fn parse_profile(text: &str) -> Result<Platforms, String> {
    platforms(text).map(Platforms)
}

/// Those that a value of `--profile` names.
pub fn platforms(text: &str) -> Result<Vec<glisten_caps::Platform>, String> {
    if let Some(file) = glisten_compiler::profile_file(text) {
        watch::note_read(Path::new(file));
    }
    glisten_compiler::platforms(text)
}

/// Puts a flag of `compile` that clap's syntax cannot express into a form that it can.
pub fn for_clap(word: OsString) -> OsString {
    match word.to_str() {
        Some(flag)
            if matches!(
                flag,
                "-O" | "-Os" | "-O0" | "-w" | "--strict-profile" | "--auto-nonuniform"
            ) || flag.starts_with("-W")
                || flag.starts_with("-std=") =>
        {
            format!("--compile-flag={flag}").into()
        }
        _ => word,
    }
}

/// Turns a value into a word for `compile`, and checks that word.
fn joined(flag: &'static str) -> impl Fn(&str) -> Result<String, String> + Clone {
    move |value| {
        let word = format!("{flag}{value}");
        compile::Args::default().read_literally(vec![word.clone()])?;
        Ok(word)
    }
}

/// A version and a profile in one word, such as `450core`.
pub fn parse_version(text: &str) -> Result<Version, String> {
    let (number, profile) = text.split_at(
        text.find(|c: char| !c.is_ascii_digit())
            .unwrap_or(text.len()),
    );
    Version::new(
        flags::number(number)?,
        Some(profile).filter(|profile| !profile.is_empty()),
    )
}

pub fn parse_spirv_version(text: &str) -> Result<u8, &'static str> {
    text.strip_prefix("spv1.")
        .and_then(|minor| minor.parse().ok())
        .filter(|&minor| minor <= 6)
        .ok_or("expected spv1.0 to spv1.6")
}

impl SourceFlags {
    fn meaning(&self) -> &compile::Args {
        self.meaning.get_or_init(|| {
            let mut words = [&self.features[..], &self.compile_flag, &self.slots].concat();
            words.extend(self.language.clone());
            words.extend(self.target_env.clone());
            words.extend(self.target_spv.clone());
            words.extend_from_slice(&self.defines);
            for folder in &self.include_folders {
                words.extend(["-I".into(), name_of(folder)]);
            }
            for pass in &self.print_ir_after {
                words.extend(["--print-ir-after".into(), pass.clone()]);
            }
            words.extend(self.debug.then(|| "-g".into()));
            words.extend(self.time_passes.then(|| "--time-passes".into()));
            let mut args = compile::Args::default();
            args.read_literally(words)
                .expect("clap has checked each word");
            args
        })
    }

    pub fn platforms(&self) -> Vec<glisten_caps::Platform> {
        self.profile
            .iter()
            .flat_map(|platforms| platforms.0.clone())
            .collect()
    }

    pub fn names_stage(&self) -> bool {
        self.meaning().stage.is_some()
    }

    pub fn names_target(&self) -> bool {
        self.target_env.is_some() || self.target_spv.is_some()
    }

    pub fn warnings(&self) -> crate::report::Warnings {
        self.meaning().warnings
    }

    /// Reads each entry point of the source in `bytes` once, for any profile. `None` if a shader is at fault.
    pub fn read_source(
        &self,
        compilation: &mut Compilation,
        path: &Path,
        bytes: &[u8],
        options: &Options,
    ) -> Outcome<Option<Vec<Shader>>> {
        let units = self.units(path, bytes)?;
        let read = |compilation: &mut Compilation, stage, options: &Options| {
            compilation.read_source(&units, stage, options, &self.includer())
        };
        self.each_entry(compilation, &units[0], options, Entries::All, read)
    }

    /// The same to IR, for the options' profile.
    pub fn source_to_ir(
        &self,
        compilation: &mut Compilation,
        units: &[Input],
        options: &Options,
        wanted: Entries,
    ) -> Outcome<Option<Vec<Module>>> {
        let read = |compilation: &mut Compilation, stage, options: &Options| {
            compilation.source_to_ir(units, stage, options, &self.includer())
        };
        self.each_entry(compilation, &units[0], options, wanted, read)
    }

    /// Gives `read` the stage and the options of each entry point. The shader may be one that only `render` takes.
    fn each_entry<T>(
        &self,
        compilation: &mut Compilation,
        unit: &Input,
        options: &Options,
        wanted: Entries,
        read: impl Fn(&mut Compilation, Stage, &Options) -> Option<T>,
    ) -> Outcome<Option<Vec<T>>> {
        let mut options = options.clone();
        options.common_tab = self.common_tab()?;
        let includer = self.includer();
        if let Some(sketch) = unit.sketch(&options, &includer) {
            let warning = options.allow(sketch, unit, &includer);
            compilation.diagnostics.extend(warning);
            let stage = match (sketch, self.meaning().stage) {
                (Sketch::WebGl(_), Some(given)) => given,
                _ => sketch.stage(),
            };
            return Ok(read(compilation, stage, &options).map(|only| vec![only]));
        }
        let only = |stage| {
            vec![Entry {
                stage,
                function: None,
            }]
        };
        let found = match (self.meaning().stage, wanted) {
            (Some(given), _) => Ok(only(given)),
            (None, Entries::One) => compilation.only_stage(unit, &options, &includer).map(only),
            (None, Entries::All) => compilation.entries(unit, &options, &includer),
        };
        let Some(entries) = compile::found_stage(found, unit, &options)? else {
            return Ok(None);
        };
        let mut results = Vec::new();
        for entry in &entries {
            let mut options = options.starting_at(entry);
            let warning = options.allow_if_sketch(unit, entry.stage);
            compilation.diagnostics.extend(warning);
            results.push(compilation.apart(|compilation| read(compilation, entry.stage, &options)));
        }
        Ok(results.into_iter().collect())
    }

    pub fn common_tab(&self) -> Outcome<Option<Input>> {
        let read = |name| files::read_source(&name_of(name));
        self.common.as_ref().map(read).transpose()
    }

    /// A file of source, and those that `--link` joins to it.
    pub fn units(&self, path: &Path, bytes: &[u8]) -> Outcome<Vec<Input>> {
        let others = self.link.iter().map(|name| files::read_source(name));
        [files::as_source(&name_of(path), bytes)]
            .into_iter()
            .chain(others)
            .collect()
    }

    pub fn options(&self, default_client: Client) -> Options {
        let mut options = self.meaning().options.clone();
        options.runner = self.meaning().passes.runner();
        if self.target_env.is_none() {
            options.glsl.client = Some(default_client);
        }
        options.platform = self.profile.last().map(|platforms| platforms.0[0].clone());
        options
    }

    pub fn includer(&self) -> impl Includer + '_ {
        let folders = &self.meaning().include_folders;
        let includer = FileIncluder {
            folders: folders.clone(),
        };
        watch::includer(includer, folders)
    }

    /// Drops warnings, or makes them errors, if the flags say so.
    pub fn filter_warnings(&self, compilation: &mut Compilation) {
        self.meaning().warnings.apply(&mut compilation.diagnostics);
    }

    /// Turns the source or SPIR-V in `bytes`, read from `path`, into IR. `None` if the shader is at fault.
    /// With a `call`, the shader evaluates that at the end of the file, whose stage may be unknown.
    pub fn to_ir(
        &self,
        compilation: &mut Compilation,
        path: &Path,
        bytes: &[u8],
        options: &Options,
        call: Option<&str>,
    ) -> Outcome<Option<Module>> {
        let module = match (glisten_spirv::is_spirv(bytes), call) {
            (true, Some(_)) => return Err(Failure::other("--call needs GLSL, not SPIR-V")),
            (false, Some(_)) if options.reads_as_hlsl(&path.to_string_lossy()) => {
                return Err(Failure::other("--call needs GLSL, not HLSL or Slang"));
            }
            (true, None) => compilation.spirv_file_to_ir(bytes, options),
            (false, Some(text)) => {
                let units = self.units(path, bytes)?;
                let stage = self.meaning().stage;
                let stage = stage.or_else(|| stage_of(&units[0], options, &self.includer()));
                let stage = stage.unwrap_or(Stage::Compute);
                glisten_host::call::compile(
                    compilation,
                    units,
                    [text, "--call"],
                    stage,
                    options,
                    &self.includer(),
                )
            }
            (false, None) => {
                let units = self.units(path, bytes)?;
                let modules = self.source_to_ir(compilation, &units, options, Entries::One)?;
                modules.and_then(|mut modules| modules.pop())
            }
        };
        self.filter_warnings(compilation);
        Ok(module.map(|module| options.optimized(module)))
    }
}
