//! glslc's flags, and those that `glisten compile` adds.

use std::borrow::Cow;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use glisten_caps::{Atom, Stage};
use glisten_compiler::{DebugInfo, DepthRange, Language, Options};
use glisten_glsl::{ResourceClass as Class, Shift};

use crate::flags::{self, Applied, Flag, LongFlags, Words, no_effect, push, set};
use crate::output::Format;
use crate::pass_log::PassFlags;
use crate::report::Warnings;
use crate::source_flags::{parse_spirv_version, parse_version, platforms};

#[derive(Clone, Default)]
pub struct Args {
    pub options: Options,
    pub inputs: Vec<InputFile>,
    /// More units of the input's stage.
    pub units: Vec<String>,
    /// Files of slots, on which the outputs depend.
    pub settings: Vec<String>,
    pub include_folders: Vec<PathBuf>,
    /// The inputs are the stages of one pipeline.
    pub is_pipeline: bool,
    /// Where the description of the interface goes.
    pub reflection: Option<String>,
    pub stage: Option<Stage>,
    pub output: Option<String>,
    pub product: Product,
    pub format: Option<Format>,
    pub preserves_bindings: bool,
    pub dependencies_too: bool,
    pub dependency_file: Option<String>,
    pub dependency_target: Option<String>,
    pub warnings: Warnings,
    pub batch: Option<PathBuf>,
    pub watches: bool,
    pub threads: Option<NonZeroUsize>,
    pub query: Option<Query>,
    pub passes: PassFlags,
}

/// With what the `-fshader-stage` and the `-fentry-point` before it gave it.
#[derive(Clone)]
pub struct InputFile {
    pub name: String,
    pub stage: Option<Stage>,
    pub entry: Option<String>,
}

/// Where several are asked for, the one that stops soonest, and is greatest here, wins.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Product {
    #[default]
    Linked,
    Module,
    Assembly,
    Preprocessed,
    Dependencies,
}

#[derive(Clone, Copy)]
pub enum Query {
    Help,
    Version,
    Limits,
}

impl Args {
    /// Adds the words of a command line, in which `@file` stands for the words in that file.
    pub fn read(&mut self, words: Vec<String>) -> Applied {
        let mut expanded = Vec::with_capacity(words.len());
        for word in words {
            match word.strip_prefix('@') {
                Some(path) => expanded.extend(flags::split(&flags::file_text(Path::new(path))?)?),
                None => expanded.push(word),
            }
        }
        self.read_literally(expanded)
    }

    pub fn read_literally(&mut self, words: Vec<String>) -> Applied {
        static SPELLINGS: LazyLock<Vec<flags::Spelling<Args>>> =
            LazyLock::new(|| flags::spellings(FLAGS));
        flags::parse(words, &SPELLINGS, LongFlags::Exact, self, |args, word| {
            args.inputs.push(InputFile {
                name: word,
                stage: args.stage,
                entry: args.options.hlsl.entry.clone(),
            })
        })
    }

    /// Comes after the last word.
    pub fn finish(&mut self) {
        self.options.strip_if_optimizing(self.preserves_bindings);
        self.options.runner = self.passes.runner();
    }

    /// A `-fentry-point` that no input follows holds for all.
    pub fn options_of(&self, input: &InputFile) -> Cow<'_, Options> {
        let mut options = Cow::Borrowed(&self.options);
        let is_followed = self.inputs.iter().any(|other| other.entry.is_some());
        if is_followed && input.entry != options.hlsl.entry {
            options.to_mut().hlsl.entry.clone_from(&input.entry);
        }
        options
    }

    /// The form in which SPIR-V is written.
    pub fn format(&self) -> Format {
        match self.product {
            Product::Assembly => Format::Assembly,
            _ => self.format.clone().unwrap_or_default(),
        }
    }

    fn slots(&mut self, value: &str) -> Applied {
        if !value.to_ascii_lowercase().ends_with(".json") {
            let scheme = glisten_compiler::scheme(value)
                .map_err(|why| why + ", and a file's name ends in .json")?;
            return set(&mut self.options.slots.scheme, scheme);
        }
        let text = flags::file_text(Path::new(value))?;
        self.settings.push(value.into());
        glisten_compiler::read_slot_map(&text, &mut self.options.slots)
            .map_err(|why| format!("{value}: {why}"))
    }

    fn stop_at(&mut self, product: Product) -> Applied {
        self.product = self.product.max(product);
        Ok(())
    }

    fn base(&mut self, class: Class, words: &mut Words) -> Applied {
        let stage = words.optional(Stage::from_word);
        let amount = words.number()?;
        push(
            &mut self.options.glsl.numbering.shifts,
            Shift {
                class,
                stage,
                set: None,
                amount,
            },
        )
    }
}

#[rustfmt::skip]
pub const FLAGS: &[Flag<Args>] = &[
    ("-o <file> | -o<file>", "Where the output goes; - for standard output", |a, v, _| set(&mut a.output, Some(v.into()))),
    ("-c", "Compile each input to its own module, NAME.spv", |a, _, _| a.stop_at(Product::Module)),
    ("-S", "Write assembly, to NAME.spvasm", |a, _, _| a.stop_at(Product::Assembly)),
    ("-E", "Only preprocess, to standard output", |a, _, _| a.stop_at(Product::Preprocessed)),
    ("-M | -MM", "Only list the dependencies, as a rule for make", |a, _, _| a.stop_at(Product::Dependencies)),
    ("-MD", "Compile, and write the dependencies to OUTPUT.d", |a, _, _| set(&mut a.dependencies_too, true)),
    ("-MF <file>", "Where the dependencies go", |a, v, _| set(&mut a.dependency_file, Some(v.into()))),
    ("-MT <target>", "The target of the dependency rule", |a, v, _| set(&mut a.dependency_target, Some(v.into()))),
    ("-mfmt=<bin|c|num>", "Binary, a C initializer, or a list of numbers", |a, v, _| set(&mut a.format, Some(match v {
        "bin" => Format::Binary,
        "c" => Format::Initializer,
        "num" => Format::Numbers,
        _ => return Err("expected bin, c or num".into()),
    }))),
    ("-D<name[=value]> | -D <name[=value]>", "Define a macro", |a, v, _| push(&mut a.options.glsl.macros, flags::definition(v))),
    ("-U<name> | -U <name>", "Undefine a macro", |a, v, _| push(&mut a.options.glsl.macros, (v.into(), None))),
    ("-I<folder> | -I <folder>", "Look for included files here too", |a, v, _| push(&mut a.include_folders, v.into())),
    ("-fshader-stage=<stage>", "The stage of the inputs that follow, such as vertex or frag", |a, v, _| set(&mut a.stage, Some(flags::stage(v)?))),
    ("-std=<version>", "Override #version, as in 450core or 310es", |a, v, _| set(&mut a.options.glsl.forced_version, Some(parse_version(v)?))),
    ("-x <language> | -x<language>", "glsl, hlsl or slang; by default a name that ends in .hlsl or .slang tells", |a, v, _| match v {
        "glsl" | "hlsl" => set(&mut a.options.reads_hlsl, v == "hlsl"),
        "slang" => set(&mut a.options.hlsl.slang, Some(Default::default())),
        _ => Err("expected glsl, hlsl or slang".into()),
    }),
    ("--target-env=<env> | --target-env <env>", "vulkan1.0 (the default) to vulkan1.4, or opengl", |a, v, _| set(&mut a.options.glsl.client, Some(glisten_caps::Client::from_name(v)?))),
    ("--target-spv=<version> | --target-spv <version>", "spv1.0 to spv1.6; by default the newest that the environment must accept", |a, v, _| set(&mut a.options.spirv_version, Some(parse_spirv_version(v)?))),
    ("-O | -Os", "Optimize, and without -g leave out names", |a, _, _| set(&mut a.options.optimize, true)),
    ("-O0", "Do not optimize", |a, _, _| set(&mut a.options.optimize, false)),
    ("-g", "Keep source text, lines and local variables", |a, _, _| set(&mut a.options.debug, true)),
    ("-gV", "Write NonSemantic debug information", |a, _, _| set(&mut a.options.debug_info, Some(DebugInfo::WithoutText))),
    ("-gVS", "The same, with the source text", |a, _, _| set(&mut a.options.debug_info, Some(DebugInfo::WithText))),
    ("-w", "Hide warnings", |a, _, _| set(&mut a.warnings, Warnings::Hidden)),
    ("-Werror", "Make warnings errors", |a, _, _| { a.warnings = a.warnings.max(Warnings::Fatal); Ok(()) }),
    ("-fauto-bind-uniforms", "Number the resources that have no binding", |a, _, _| set(&mut a.options.glsl.numbering.auto_bindings, true)),
    ("-fauto-map-locations", "Number the inputs and outputs that have no location", |a, _, _| set(&mut a.options.glsl.numbering.auto_locations, true)),
    ("-fsampler-binding-base", "[stage] amount: move the bindings of samplers", |a, _, w| a.base(Class::Sampler, w)),
    ("-ftexture-binding-base", "The same for textures", |a, _, w| a.base(Class::Texture, w)),
    ("-fimage-binding-base", "The same for images", |a, _, w| a.base(Class::Image, w)),
    ("-fubo-binding-base | -fcbuffer-binding-base", "The same for uniform buffers", |a, _, w| a.base(Class::UniformBuffer, w)),
    ("-fssbo-binding-base", "The same for storage buffers", |a, _, w| a.base(Class::StorageBuffer, w)),
    ("-fuav-binding-base", "The same for UAVs, which GLSL lacks", |a, _, w| a.base(Class::Uav, w)),
    ("-fauto-combined-image-sampler", "Make textures combined image samplers, and drop samplers", |a, _, _| set(&mut a.options.glsl.combine_samplers, true)),
    ("-fhlsl-offsets", "Pack block members as HLSL does", |a, _, _| set(&mut a.options.glsl.hlsl_offsets, true)),
    ("-finvert-y", "Negate gl_Position.y", |a, _, _| set(&mut a.options.invert_y, true)),
    ("-fnan-clamp", "min, max and clamp prefer the operand that is not NaN", |a, _, _| set(&mut a.options.glsl.nan_clamp, true)),
    ("-flimit=<settings>", "Resource limits, as names and numbers between spaces", |a, v, _| a.options.glsl.resource_limits.apply(v)),
    ("-flimit-file <file>", "Resource limits from a file", |a, v, _| a.options.glsl.resource_limits.apply(&flags::file_text(Path::new(v))?)),
    ("--show-limits", "Print the resource limits", |a, _, _| set(&mut a.query, Some(Query::Limits))),
    ("-fpreserve-bindings", "With -O, keep the resources that no code uses", |a, _, _| set(&mut a.preserves_bindings, true)),
    ("-fentry-point=<name>", "The entry point of the HLSL or Slang that follows; by default main, or the only one", |a, v, _| set(&mut a.options.hlsl.entry, Some(v.into()))),
    ("-fhlsl-version=<year>", "The edition of HLSL: 2018, 2021 (the default) or 202x", |a, v, _| set(&mut a.options.hlsl.edition, crate::dxc::edition(v)?)),
    ("-fhlsl-16bit-types", "HLSL's half has 16 bits", |a, _, _| set(&mut a.options.hlsl.has_16_bit_types, true)),
    ("-fhlsl_functionality1 | -fhlsl-functionality1", "Record HLSL's semantics in decorations", |a, _, _| set(&mut a.options.hlsl.reflects, true)),
    ("-fmax-id-bound=<limit> | -fhlsl-iomap", "Accepted; no effect", no_effect),
    ("-fresource-set-binding", "[stage] register set binding...: bind registers of HLSL", |a, _, w| {
        let stage = w.optional(Stage::from_word);
        flags::move_registers(stage, w, &mut a.options.hlsl.bindings.moved);
        Ok(())
    }),
    ("--link <file>", "One more compilation unit of the same stage, or a SPIR-V library; may repeat", |a, v, _| push(&mut a.units, v.into())),
    ("--pipeline", "The inputs are the stages of one pipeline; -o names a folder", |a, _, _| set(&mut a.is_pipeline, true)),
    ("--reflect <file>", "Also write what `glisten reflect` would", |a, v, _| set(&mut a.reflection, Some(v.into()))),
    ("--slots <scheme|file> | --slots=<scheme|file>", "Number resources by bindings, compact, sdl, webgpu or argument-buffers, or by a JSON file", |a, v, _| a.slots(v)),
    ("--semantic <location=name> | --semantic=<location=name>", "HLSL's semantic for the vertex input at a location; may repeat", |a, v, _| {
        let (location, name) = v.split_once('=').ok_or("expected LOCATION=NAME")?;
        a.options.slots.add_semantic(flags::number(location)?, name)
    }),
    ("--patch-size <vertices> | --patch-size=<vertices>", "For HLSL, the vertices of a draw's patch; by default as many as the control shader makes", |a, v, _| match flags::number(v)? {
        size @ 1..=32 => set(&mut a.options.patch_size, Some(size)),
        _ => Err("a patch has 1 to 32 vertices".into()),
    }),
    ("--spec <id=value>", "Give a specialization constant another default; may repeat", |a, v, _| {
        let (id, value) = v.split_once('=').ok_or("expected ID=VALUE")?;
        push(&mut a.options.specialization.defaults, (flags::number(id)?, value.into()))
    }),
    ("--freeze-spec-constants", "Make each specialization constant a plain one, with its default", |a, _, _| set(&mut a.options.specialization.freezes, true)),
    ("--strip", "Leave out names, source text, lines and other debug information", |a, _, _| set(&mut a.options.strip, true)),
    ("--print-ir-after <pass|all> | --print-ir-after=<pass|all>", "Print the IR after a pass, to standard error; may repeat", |a, v, _| push(&mut a.passes.print_after, v.into())),
    ("--time-passes", "Print the time of each pass, to standard error", |a, _, _| set(&mut a.passes.prints_times, true)),
    ("--batch <list>", "One compile for each line of arguments in a file, in one process", |a, v, _| set(&mut a.batch, Some(v.into()))),
    ("-j <threads> | -j<threads>", "Threads for --batch; by default one for each core", |a, v, _| set(&mut a.threads, Some(flags::number(v)?))),
    ("--watch", "Compile again whenever a file or an include changes", |a, _, _| set(&mut a.watches, true)),
    ("--emit <language> | --emit=<language>", "spirv (the default), glsl, hlsl, msl or wgsl; for source, the input may be SPIR-V", |a, v, _| {
        let language = Language::ALL.into_iter().find(|language| language.name() == v).map(Language::atom);
        set(&mut a.options.language, Some(language.or((v == "spirv").then_some(Atom::spirv)).ok_or("expected spirv, glsl, hlsl, msl or wgsl")?))
    }),
    ("--entry <name>", "The entry point to write as source, of SPIR-V that has several", |a, v, _| set(&mut a.options.chosen_entry, Some(v.into()))),
    ("--clip-depth <range> | --clip-depth=<range>", "In source, convert gl_Position.z to zero-to-one or minus-one-to-one from the other", |a, v, _| set(&mut a.options.clip_depth, Some(match v {
        "zero-to-one" => DepthRange::ZeroToOne,
        "minus-one-to-one" => DepthRange::MinusOneToOne,
        _ => return Err("expected zero-to-one or minus-one-to-one".into()),
    }))),
    ("--profile <profile> | --profile=<profile>", "Select for and check against NAME[+atom...], such as vulkan1.2+float64, sm_6_0 or a JSON file", |a, v, _| set(&mut a.options.platform, platforms(v)?.into_iter().next())),
    ("--strict-profile", "What the profile lacks is an error, not a reason to raise it", |a, _, _| set(&mut a.options.strict, true)),
    ("--auto-nonuniform", "Decorate each descriptor access whose index can diverge", |a, _, _| set(&mut a.options.auto_non_uniform, true)),
    ("-W<lint>", "Turn on all lints, or one by name; -Wno-NAME turns one off", |a, v, _| a.options.lints.apply(v)),
    ("--version", "Print the version", |a, _, _| set(&mut a.query, Some(Query::Version))),
    ("-h | --help", "Print this text", |a, _, _| set(&mut a.query, Some(Query::Help))),
];
