//! glslangValidator's flags.

use std::path::{Path, PathBuf};

use glisten_caps::{Client, Stage};
use glisten_compiler::{DebugInfo, Options};
use glisten_glsl::{Backing, Profile, RelaxedVulkan, ResourceClass as Class, Shift, Version};

use crate::flags::{self, Applied, Flag, LongFlags, Words, no_effect, push, set, unsupported};
use crate::output::Format;
use crate::report::Warnings;
use crate::source_flags::parse_version;

#[derive(Default)]
pub struct Args {
    pub options: Options,
    pub inputs: Vec<String>,
    pub include_folders: Vec<PathBuf>,
    pub stage: Option<Stage>,
    pub output: Option<String>,
    pub format: Format,
    pub dependency_file: Option<PathBuf>,
    pub preprocess_only: bool,
    pub link: bool,
    pub disassemble: bool,
    pub validate: bool,
    pub warnings: Warnings,
    /// The inputs are not named.
    pub quiet: bool,
    /// Nor is anything reported.
    pub silent: bool,
    pub columns: bool,
    pub absolute_paths: bool,
    pub query: Option<Query>,
    relaxed: bool,
    relaxed_blocks: RelaxedVulkan,
}

#[derive(Clone, Copy)]
pub enum Query {
    Help,
    Version,
    BareVersion,
    Limits,
}

impl Args {
    pub fn parse(words: Vec<String>) -> Result<Args, String> {
        let mut args = Args::default();
        args.options.glsl.client = None;
        args.options.glsl.resource_limits = glisten_glsl::Limits::of_glslang();
        args.options.glsl.default_version = Version {
            number: 100,
            profile: Profile::Es,
        };
        args.options.glsl.include_needs_extension = true;
        flags::parse(
            words,
            &flags::spellings(FLAGS),
            LongFlags::AnyCase,
            &mut args,
            |args, word| args.inputs.push(word),
        )?;
        args.options.glsl.relaxed_vulkan = args.relaxed.then(|| args.relaxed_blocks.clone());
        for path in args.inputs.extract_if(.., |name| name.ends_with(".conf")) {
            args.options
                .glsl
                .resource_limits
                .apply(&flags::file_text(Path::new(&path))?)?;
        }
        // For GLSL, glslang renames the entry point only if it is told which function that is.
        args.options.reads_hlsl |= args.inputs.iter().any(|name| name.ends_with(".hlsl"));
        if args.inputs.iter().any(|name| name.ends_with(".slang")) {
            args.options.hlsl.slang.get_or_insert_default();
            args.options.reads_hlsl = true;
        }
        if args.options.glsl.entry_function.is_none() && !args.options.reads_hlsl {
            args.options.entry_name = None;
        }
        let makes_spirv = args.options.glsl.client.is_some();
        if args.inputs.is_empty() && args.query.is_none() {
            return Err("no input files".into());
        } else if !makes_spirv && args.options.spirv_version.is_some() {
            return Err("a version of SPIR-V needs -V or -G".into());
        } else if args.preprocess_only && args.link {
            return Err("-E cannot be used with -l".into());
        } else if !makes_spirv
            && (args.output.is_some() || args.dependency_file.is_some() || args.disassemble)
        {
            return Err("-o, --depfile and --spirv-dis need SPIR-V output, as from -V".into());
        }
        args.link |= makes_spirv && !args.preprocess_only;
        Ok(args)
    }

    /// `-V`, `-G` and `--client` leave a version chosen by `--target-env` alone.
    fn client(&mut self, client: Client, semantics: &str) -> Applied {
        if !matches!(semantics, "" | "100") {
            return Err("the only version of the input semantics is 100".into());
        }
        let current = *self.options.glsl.client.get_or_insert(client);
        if (current == Client::OpenGl) != (client == Client::OpenGl) {
            return Err("Vulkan and OpenGL cannot both be the target".into());
        }
        Ok(())
    }

    fn target(&mut self, name: &str) -> Applied {
        match name.strip_prefix("spirv1.").map(str::parse) {
            Some(Ok(minor @ 0..=6)) => set(&mut self.options.spirv_version, Some(minor)),
            Some(_) => Err("expected spirv1.0 to spirv1.6".into()),
            None => {
                let client = Client::from_name(name)?;
                self.client(client, "")?;
                set(&mut self.options.glsl.client, Some(client))
            }
        }
    }

    /// `[stage] amount`, or `[stage]` and pairs of an amount and a set.
    fn shift(&mut self, class: Class, words: &mut Words) -> Applied {
        let stage = words.optional(Stage::from_suffix);
        let mut amount = words.number()?;
        loop {
            let set = words.optional(|word| word.parse().ok());
            self.options.glsl.numbering.shifts.push(Shift {
                class,
                stage,
                set,
                amount,
            });
            match words.optional(|word| word.parse().ok()) {
                Some(next) => amount = next,
                None => return Ok(()),
            }
        }
    }
}

const VULKAN: Client = Client::Vulkan { minor: 0 };

#[rustfmt::skip]
pub const FLAGS: &[Flag<Args>] = &[
    ("-V | -V<100>", "Write SPIR-V for Vulkan, to <stage>.spv by default", |a, v, _| a.client(VULKAN, v)),
    ("-G | -G<100>", "Write SPIR-V for OpenGL", |a, v, _| a.client(Client::OpenGl, v)),
    ("--client <vulkan100|opengl100>", "The same as -V or -G", |a, v, _| match v {
        "vulkan100" => a.client(VULKAN, ""),
        "opengl100" => a.client(Client::OpenGl, ""),
        _ => Err("expected vulkan100 or opengl100".into()),
    }),
    ("--target-env <env>", "vulkan1.0 to vulkan1.4, opengl, or spirv1.0 to spirv1.6; may repeat", |a, v, _| a.target(v)),
    ("-o <file>", "Where the module goes", |a, v, _| set(&mut a.output, Some(v.into()))),
    ("-S <stage>", "The stage, whatever the file is called", |a, v, _| set(&mut a.stage, Some(flags::stage(v)?))),
    ("-l", "Link the inputs", |a, _, _| set(&mut a.link, true)),
    ("--validate-io", "Demand that a stage writes each input that the next one reads", |a, _, _| set(&mut a.options.glsl.inputs_need_outputs, true)),
    ("-E", "Only preprocess, to standard output", |a, _, _| set(&mut a.preprocess_only, true)),
    ("--stdin", "Read standard input; needs -S", |a, _, _| push(&mut a.inputs, "-".into())),
    ("-x", "Write the module as hexadecimal numbers", |a, _, _| if a.format == Format::Binary { set(&mut a.format, Format::Numbers) } else { Ok(()) }),
    ("--variable-name <name> | --vn <name>", "Write a C header with an array of this name", |a, v, _| set(&mut a.format, Format::header(v)?)),
    ("--depfile <file>", "Write the dependencies, as a rule for make", |a, v, _| set(&mut a.dependency_file, Some(v.into()))),
    ("--spirv-dis", "Also print the module as assembly", |a, _, _| set(&mut a.disassemble, true)),
    ("-H", "-V and --spirv-dis", |a, _, _| {
        a.options.glsl.client.get_or_insert(VULKAN);
        set(&mut a.disassemble, true)
    }),
    ("--spirv-val", "Read each module back, and check its structure and types", |a, _, _| set(&mut a.validate, true)),
    ("-O | -Os", "Optimize", |a, _, _| set(&mut a.options.optimize, true)),
    ("--lto", "Drop the outputs that the next stage does not read", |a, _, _| set(&mut a.options.glsl.drops_unread_varyings, true)),
    ("-Od", "Do not optimize", |a, _, _| set(&mut a.options.optimize, false)),
    ("-D", "The inputs are HLSL, whose entry point -e names", |a, _, _| set(&mut a.options.reads_hlsl, true)),
    ("-D<name[=value]> | --D <name[=value]> | --define-macro <name[=value]>", "Define a macro", |a, v, _| push(&mut a.options.glsl.macros, flags::definition(v))),
    ("-U<name> | --U <name> | --undef-macro <name>", "Undefine a macro", |a, v, _| push(&mut a.options.glsl.macros, (v.into(), None))),
    ("-P<text> | --P <text> | --preamble-text <text>", "A line to read after #version", |a, v, _| {
        a.options.glsl.preamble.extend([v, "\n"]);
        Ok(())
    }),
    ("-I<folder>", "Look for included files here too", |a, v, _| push(&mut a.include_folders, v.into())),
    ("-d", "Without #version, assume 110 and not 100", |a, _, _| set(&mut a.options.glsl.default_version, parse_version("110")?)),
    ("--glsl-version <version>", "Override #version, as in 450 or 310es", |a, v, _| set(&mut a.options.glsl.forced_version, Some(parse_version(v)?))),
    ("-e <name> | --entry-point <name>", "With --source-entrypoint, the entry point's name in the module", |a, v, _| set(&mut a.options.entry_name, Some(v.into()))),
    ("--source-entrypoint <name> | --sep <name>", "The function that is the entry point", |a, v, _| set(&mut a.options.glsl.entry_function, Some(v.into()))),
    ("--no-link", "Export every function, and import those without a body", |a, _, _| set(&mut a.options.glsl.is_library, true)),
    ("--keep-uncalled | --ku", "Link functions that nothing calls", |a, _, _| set(&mut a.options.glsl.keep_uncalled, true)),
    ("-g", "Keep source text, lines and local variables", |a, _, _| {
        a.options.strip = false;
        set(&mut a.options.debug, true)
    }),
    ("-g0", "Leave out names and debug information", |a, _, _| {
        a.options.debug = false;
        a.options.debug_info = None;
        set(&mut a.options.strip, true)
    }),
    ("-gV", "Write NonSemantic debug information", |a, _, _| set(&mut a.options.debug_info, Some(DebugInfo::WithoutText))),
    ("-gVS", "The same, with the source text", |a, _, _| set(&mut a.options.debug_info, Some(DebugInfo::WithText))),
    ("--invert-y | --iy", "Negate gl_Position.y", |a, _, _| set(&mut a.options.invert_y, true)),
    ("-r | --relaxed-errors", "Forgive what drivers commonly forgive", |a, _, _| set(&mut a.options.glsl.relaxed_errors, true)),
    ("-R", "Accept default uniforms, atomic counters and gl_VertexID for Vulkan", |a, _, _| set(&mut a.relaxed, true)),
    ("--set-default-uniform-block <name> <set> <binding> | --sdub <name> <set> <binding>", "With -R, the block of default uniforms", |a, v, w| set(&mut a.relaxed_blocks.uniform_block, Some((v.into(), w.number()?, w.number()?)))),
    ("--set-atomic-counter-block <name> <set> | --sacb <name> <set>", "With -R, the blocks of atomic counters", |a, v, w| set(&mut a.relaxed_blocks.counter_block, Some((v.into(), w.number()?)))),
    ("--set-block-storage <name> <uniform|buffer|push_constant> | --sbs <name> <storage> | --set-block-backing <name> <storage>", "With -R, change a block's storage", |a, v, w| {
        let backing = match &*w.text()? {
            "uniform" => Backing::Uniform,
            "buffer" => Backing::Buffer,
            "push_constant" => Backing::PushConstant,
            _ => return Err("expected uniform, buffer or push_constant".into()),
        };
        push(&mut a.relaxed_blocks.backings, (v.into(), backing))
    }),
    ("--auto-map-bindings | --auto-map-binding | --amb", "Number the resources that have no binding", |a, _, _| set(&mut a.options.glsl.numbering.auto_bindings, true)),
    ("--auto-map-locations | --aml", "Number the inputs and outputs that have no location", |a, _, _| set(&mut a.options.glsl.numbering.auto_locations, true)),
    ("--bindings-per-resource-type", "Number each class of resource from zero", |a, _, _| set(&mut a.options.glsl.numbering.bindings_per_class, true)),
    ("--relax-set-binding-limits", "Allow any set and binding", |a, _, _| set(&mut a.options.glsl.numbering.unlimited, true)),
    ("--uniform-base <location>", "The first automatic location of a uniform", |a, v, _| set(&mut a.options.glsl.numbering.uniform_base, flags::number(v)?)),
    ("-u<name:location>", "The location of a uniform under --aml", |a, v, _| {
        let (name, location) = v.split_once(':').ok_or("expected name:location")?;
        push(&mut a.options.glsl.numbering.uniform_locations, (name.into(), flags::number(location)?))
    }),
    ("--resource-set-binding | --resource-set-bindings | --rsb", "[stage] set: the set of resources that name none", |a, _, w| {
        let stage = w.optional(Stage::from_suffix);
        match w.optional(|word| word.parse().ok()) {
            Some(set) => push(&mut a.options.glsl.numbering.default_sets, (stage, set)),
            None if stage.is_some() => {
                flags::move_registers(stage, w, &mut a.options.hlsl.bindings.moved);
                Ok(())
            }
            None => Err("expected the number of a set".into()),
        }
    }),
    ("--shift-sampler-binding | --shift-sampler-bindings | --ssb", "[stage] amount [set [amount set]...]: move the bindings of samplers", |a, _, w| a.shift(Class::Sampler, w)),
    ("--shift-texture-binding | --shift-texture-bindings | --stb", "The same for textures", |a, _, w| a.shift(Class::Texture, w)),
    ("--shift-image-binding | --shift-image-bindings | --sib", "The same for images", |a, _, w| a.shift(Class::Image, w)),
    ("--shift-ubo-binding | --shift-ubo-bindings | --sub | --shift-cbuffer-binding | --shift-cbuffer-bindings | --scb", "The same for uniform buffers", |a, _, w| a.shift(Class::UniformBuffer, w)),
    ("--shift-ssbo-binding | --shift-ssbo-bindings | --sbb", "The same for storage buffers", |a, _, w| a.shift(Class::StorageBuffer, w)),
    ("--shift-uav-binding | --shift-uav-bindings | --suavb", "The same for UAVs, which GLSL lacks", |a, _, w| a.shift(Class::Uav, w)),
    ("--shift-combined-sampler-binding | --shift-combined-sampler-bindings | --scsb", "The same for combined image samplers", |a, _, w| a.shift(Class::CombinedSampler, w)),
    ("--shift-as-binding | --shift-as-bindings | --sab", "The same for acceleration structures", |a, _, w| a.shift(Class::AccelerationStructure, w)),
    ("--hlsl-offsets", "Pack block members as HLSL does", |a, _, _| set(&mut a.options.glsl.hlsl_offsets, true)),
    ("--auto-sampled-textures", "Make textures combined image samplers, and drop samplers", |a, _, _| set(&mut a.options.glsl.combine_samplers, true)),
    ("--nan-clamp", "min, max and clamp prefer the operand that is not NaN", |a, _, _| set(&mut a.options.glsl.nan_clamp, true)),
    ("--discard-is-terminate", "discard ends the invocation", |a, _, _| set(&mut a.options.discard_terminates, true)),
    ("--quiet", "Do not print the names of the inputs", |a, _, _| set(&mut a.quiet, true)),
    ("-s", "Do not print errors", |a, _, _| set(&mut a.silent, true)),
    ("-w | --suppress-warnings", "Hide warnings", |a, _, _| set(&mut a.warnings, Warnings::Hidden)),
    ("--error-column", "Give columns in messages", |a, _, _| set(&mut a.columns, true)),
    ("--absolute-path", "Give absolute paths in messages", |a, _, _| set(&mut a.absolute_paths, true)),
    ("-C | -t | --enhanced-msgs | --no-storage-format | --nsf | -fhlsl_functionality1 | --flatten-uniform-array | --flatten-uniform-arrays | --fua | --hlsl-dx9-compatible | --reflect-<option>", "Accepted; no effect", no_effect),
    ("--hlsl-enable-16bit-types", "HLSL's half has 16 bits", |a, _, _| set(&mut a.options.hlsl.has_16_bit_types, true)),
    ("--hlsl-dx-position-w", "A pixel shader's SV_Position.w is w, and not its reciprocal", |a, _, _| set(&mut a.options.hlsl.inverts_w, true)),
    ("--hlsl-iomap | --hlsl-iomapping | --hlsl-iomapper", "", no_effect),
    ("--hlsl-<option>", "", unsupported),
    ("-i | -m | -q | --dump-builtin-symbols", "", unsupported),
    ("-c", "Print the resource limits, in the form that a .conf input takes", |a, _, _| set(&mut a.query, Some(Query::Limits))),
    ("-v | --version", "Print the version", |a, _, _| set(&mut a.query, Some(Query::Version))),
    ("-dumpversion | -dumpfullversion", "Print only its number", |a, _, _| set(&mut a.query, Some(Query::BareVersion))),
    ("-h | --help", "Print this text", |a, _, _| set(&mut a.query, Some(Query::Help))),
];
