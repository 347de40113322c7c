//! DXC's flags.

use std::path::{Path, PathBuf};

use glisten_caps::Client;
use glisten_compiler::{DebugInfo, Options, Warnings};
use glisten_grammar::Extension;
use glisten_hlsl::{Denormals, Edition, Packing, Register, Shift, Slot, Vendor};

use crate::flags::{self, Applied, Flag, LongFlags, Words, no_effect, push, set, unsupported};
use crate::pass_log::PassFlags;

#[derive(Default)]
pub struct Args {
    pub options: Options,
    /// As in DXC, only the last counts.
    pub inputs: Vec<String>,
    has_profile: bool,
    is_spirv: bool,
    is_unoptimized: bool,
    pub include_folders: Vec<PathBuf>,
    /// The only ones that may be used, if there are any.
    pub extensions: Vec<String>,
    pub object_file: Option<String>,
    pub assembly_file: Option<String>,
    pub header_file: Option<String>,
    pub variable_name: Option<String>,
    pub error_file: Option<String>,
    pub preprocesses: bool,
    pub preprocessed_file: Option<String>,
    pub only_dependencies: bool,
    dependencies_too: bool,
    pub dependency_file: Option<String>,
    pub warnings: Warnings,
    pub query: Option<Query>,
    passes: PassFlags,
}

#[derive(Clone, Copy)]
pub enum Query {
    Help,
    Version,
}

impl Args {
    pub fn parse(words: Vec<String>) -> Result<Args, String> {
        let mut expanded: Vec<String> = Vec::new();
        for word in words {
            match word.strip_prefix('@') {
                Some(path) => expanded.extend(flags::split(&flags::file_text(Path::new(path))?)?),
                None => expanded.push(word),
            }
        }
        for index in 0..expanded.len() {
            if is_slashed_flag(
                &expanded[index],
                index.checked_sub(1).map(|before| &expanded[before][..]),
            ) {
                expanded[index].replace_range(..1, "-");
            }
        }
        let mut args = Args::default();
        args.options.glsl.client = Some(Client::Vulkan { minor: 0 });
        flags::parse(
            expanded,
            &flags::spellings(FLAGS),
            LongFlags::Exact,
            &mut args,
            |args, word| args.inputs.push(word),
        )?;
        args.finish();
        Ok(args)
    }

    fn finish(&mut self) {
        let has =
            |extension: Extension| self.extensions.iter().any(|name| name == extension.name());
        let options = &mut self.options;
        let has_no_choice = options.spirv_version() < 4 && !has(Extension::SPV_EXT_mesh_shader);
        options.hlsl.built_in_tells_helpers = options.spirv_version() >= 6;
        let hlsl = &mut options.hlsl;
        if has_no_choice
            || (has(Extension::SPV_NV_mesh_shader) && !has(Extension::SPV_EXT_mesh_shader))
        {
            hlsl.mesh_shading = Vendor::Nvidia;
        }
        if has(Extension::SPV_NV_ray_tracing) {
            hlsl.ray_tracing = Vendor::Nvidia;
        }
        hlsl.discard_demotes = has(Extension::SPV_EXT_demote_to_helper_invocation);
        hlsl.debug = options.debug || options.debug_info.is_some();
        hlsl.keeps_resources |= self.is_unoptimized;
        hlsl.keeps_varyings |= self.is_unoptimized;
        options.optimize = !self.is_unoptimized;
        options.runner = self.passes.runner();
        // The older form of `-P` has the name of the output next to it.
        if self.preprocesses && self.preprocessed_file.is_none() && self.inputs.len() == 2 {
            self.preprocessed_file = Some(self.inputs.remove(0));
        }
        let beside_input = |ending| {
            self.inputs.first().map(|name| {
                Path::new(name)
                    .with_extension(ending)
                    .to_string_lossy()
                    .into_owned()
            })
        };
        if self.preprocesses && self.preprocessed_file.is_none() {
            self.preprocessed_file = beside_input("i");
        }
        if self.dependency_file.is_none() && self.dependencies_too {
            self.dependency_file = beside_input("d");
        } else if self.dependency_file.is_none() && self.only_dependencies {
            self.dependency_file = Some("-".into());
        }
    }

    /// The input, if the flags make sense together.
    pub fn input(&self) -> Result<&str, &'static str> {
        let compiles = !self.preprocesses && !self.only_dependencies;
        match &self.inputs[..] {
            [] => {
                Err("Required input file argument is missing. use -help to get more information.")
            }
            _ if compiles && !self.has_profile => Err("Target profile argument is missing"),
            _ if compiles && !self.is_spirv => Err("DXIL is not supported; pass -spirv"),
            [.., last] => Ok(last),
        }
    }

    pub fn allows(&self, extension: &str) -> bool {
        self.extensions
            .iter()
            .any(|name| name == extension || (name == "KHR" && extension.starts_with("SPV_KHR_")))
    }

    fn shift(&mut self, class: char, amount: &str, words: &mut Words) -> Applied {
        let space = space(&words.text()?)?;
        push(
            &mut self.options.hlsl.bindings.shifts,
            Shift {
                class,
                space,
                amount: flags::number(amount)?,
            },
        )
    }

    fn bind_register(&mut self, register: &str, words: &mut Words) -> Applied {
        let mut letters = register.chars();
        let class = letters
            .next()
            .filter(|class| "bstu".contains(*class))
            .ok_or("expected a register such as t0")?;
        let register = Register {
            class,
            number: flags::number(letters.as_str())?,
            space: words.number()?,
        };
        push(
            &mut self.options.hlsl.bindings.registers,
            (register, slot(&words.text()?, words)?),
        )
    }

    fn target_environment(&mut self, name: &str) -> Applied {
        let (minor, spirv) = match name {
            "vulkan1.1spirv1.4" => (1, Some(4)),
            "universal1.5" => (2, None),
            _ => match Client::from_name(name) {
                Ok(Client::Vulkan { minor }) => (minor, None),
                _ => {
                    return Err(
                        "expected vulkan1.0 to vulkan1.4, vulkan1.1spirv1.4 or universal1.5".into(),
                    );
                }
            },
        };
        self.options.spirv_version = spirv;
        set(
            &mut self.options.glsl.client,
            Some(Client::Vulkan { minor }),
        )
    }

    fn profile(&mut self, name: &str) -> Applied {
        if !self.options.hlsl.set_profile(name) {
            return Err(format!("there is no profile '{name}'"));
        }
        set(&mut self.has_profile, true)
    }

    fn extension(&mut self, name: &str) -> Applied {
        if name != "KHR" && Extension::from_name(name).is_none() {
            return Err("there is no such extension".into());
        }
        push(&mut self.extensions, name.into())
    }

    fn debug(&mut self, kind: &str) -> Applied {
        match kind {
            "file" | "source" | "line" | "tool" | "rich" | "rich-with-source" => set(&mut self.options.debug, true),
            "vulkan" => set(&mut self.options.debug_info, Some(DebugInfo::WithoutText)),
            _ if kind.starts_with("vulkan-with-source") => set(&mut self.options.debug_info, Some(DebugInfo::WithText)),
            _ => Err("expected file, source, line, tool, rich, rich-with-source, vulkan or vulkan-with-source".into()),
        }
    }

    /// Clang's warnings have other names than ours, so a name that is no lint's is passed over, and so is `all`.
    fn warning(&mut self, name: &str) -> Applied {
        match name {
            "no-conversion" | "no-error=conversion" | "no-everything" => {
                self.options.hlsl.allows_truncation = true
            }
            "all" => {}
            _ => _ = self.options.lints.apply(name),
        }
        Ok(())
    }
}

/// `/Zi` is a flag, unless it is the value of the word before it, or a file.
fn is_slashed_flag(word: &str, before: Option<&str>) -> bool {
    let takes_value = |flag: &str| {
        FLAGS
            .iter()
            .flat_map(|row| row.0.split(" | "))
            .any(|spelling| {
                spelling
                    .split_once(" <")
                    .is_some_and(|(name, _)| name == flag)
            })
    };
    let is_start =
        |name: &str| word[1..].starts_with(name[1..].split([' ', '<']).next().unwrap_or_default());
    word.starts_with('/')
        && !before.is_some_and(takes_value)
        && FLAGS
            .iter()
            .flat_map(|row| row.0.split(" | "))
            .any(is_start)
        && !Path::new(word).exists()
}

/// `None` for `all`.
pub fn space(word: &str) -> Result<Option<u32>, String> {
    if word == "all" {
        Ok(None)
    } else {
        flags::number(word).map(Some)
    }
}

fn slot(binding: &str, words: &mut Words) -> Result<Slot, String> {
    Ok(Slot {
        binding: flags::number(binding)?,
        set: words.number()?,
    })
}

pub fn edition(year: &str) -> Result<Edition, String> {
    Ok(match year {
        "2016" => Edition::Hlsl2016,
        "2017" => Edition::Hlsl2017,
        "2018" => Edition::Hlsl2018,
        "2021" => Edition::Hlsl2021,
        "202x" => Edition::Hlsl202x,
        _ => return Err("expected 2016, 2017, 2018, 2021 or 202x".into()),
    })
}

/// A macro without a value is 1.
pub fn definition(text: &str) -> (String, Option<String>) {
    let (name, value) = text.split_once('=').unwrap_or((text, "1"));
    (name.into(), Some(value.into()))
}

fn no_dxil(_: &mut Args, _: &str, _: &mut Words) -> Applied {
    Err("this is for DXIL, which is not supported".into())
}

#[rustfmt::skip]
pub const FLAGS: &[Flag<Args>] = &[
    ("-spirv", "Write SPIR-V. It must be given, since DXIL is not supported", |a, _, _| set(&mut a.is_spirv, true)),
    ("-T <profile> | -T<profile>", "The stage and the shader model, as in ps_6_0 or lib_6_3", |a, v, _| a.profile(v)),
    ("-E <name> | -E<name>", "The entry point; by default main", |a, v, _| set(&mut a.options.hlsl.entry, Some(v.into()))),
    ("-fspv-entrypoint-name=<name>", "What the entry point is called in the module", |a, v, _| set(&mut a.options.hlsl.entry_name, Some(v.into()))),
    ("-HV <year> | -HV<year>", "The edition of HLSL: 2016, 2017, 2018, 2021 (the default) or 202x", |a, v, _| set(&mut a.options.hlsl.edition, edition(v)?)),
    ("-enable-16bit-types", "half has 16 bits, and int16_t and uint16_t exist", |a, _, _| set(&mut a.options.hlsl.has_16_bit_types, true)),
    ("-D <name[=value]> | -D<name[=value]>", "Define a macro", |a, v, _| push(&mut a.options.glsl.macros, definition(v))),
    ("-flegacy-macro-expansion", "Expand the operands of ## first, as FXC does", |a, _, _| set(&mut a.options.hlsl.expands_before_pasting, true)),
    ("-I <folder> | -I<folder>", "Look for included files here too", |a, v, _| push(&mut a.include_folders, v.into())),
    ("-Fo <file> | -Fo<file>", "Write the module here", |a, v, _| set(&mut a.object_file, Some(v.into()))),
    ("-Fc <file> | -Fc<file>", "Write its assembly here; without any output that goes to standard output", |a, v, _| set(&mut a.assembly_file, Some(v.into()))),
    ("-Fh <file> | -Fh<file>", "Write it as a C header", |a, v, _| set(&mut a.header_file, Some(v.into()))),
    ("-Vn <name> | -Vn<name>", "The name of the array in that header", |a, v, _| set(&mut a.variable_name, Some(v.into()))),
    ("-Fe <file> | -Fe<file>", "Write errors and warnings here", |a, v, _| set(&mut a.error_file, Some(v.into()))),
    ("-P", "Only preprocess, to NAME.i", |a, _, _| set(&mut a.preprocesses, true)),
    ("-Fi <file> | -Fi<file>", "Where that text goes", |a, v, _| set(&mut a.preprocessed_file, Some(v.into()))),
    ("-M", "Only list the dependencies, as a rule for make", |a, _, _| set(&mut a.only_dependencies, true)),
    ("-MD", "Compile, and write the dependencies to NAME.d", |a, _, _| set(&mut a.dependencies_too, true)),
    ("-MF <file> | -MF<file>", "Where the dependencies go", |a, v, _| set(&mut a.dependency_file, Some(v.into()))),
    ("-O1 | -O2 | -O3", "Optimize, and leave out unused resources and inputs. This is the default", |a, _, _| set(&mut a.is_unoptimized, false)),
    ("-O0 | -Od | -fcgl", "Do not optimize", |a, _, _| set(&mut a.is_unoptimized, true)),
    ("-Zi | -Zs", "Keep source text, lines and local variables", |a, _, _| set(&mut a.options.debug, true)),
    ("-fspv-debug=<kind>", "The same; vulkan and vulkan-with-source describe types and variables too", |a, v, _| a.debug(v)),
    ("-Zpr", "Matrices are row-major unless they say otherwise", |a, _, _| set(&mut a.options.hlsl.is_row_major, true)),
    ("-Zpc", "They are column-major. This is the default", |a, _, _| set(&mut a.options.hlsl.is_row_major, false)),
    ("-Gis", "Fuse no operations on floats", |a, _, _| set(&mut a.options.hlsl.is_precise, true)),
    ("-denorm <mode>", "any, preserve or ftz", |a, v, _| set(&mut a.options.hlsl.denormals, match v {
        "any" => None,
        "preserve" => Some(Denormals::Preserve),
        "ftz" => Some(Denormals::Flush),
        _ => return Err("expected any, preserve or ftz".into()),
    })),
    ("-WX | -Werror", "Make warnings errors", |a, _, _| { let worst = a.warnings.max(Warnings::Fatal); set(&mut a.warnings, worst) }),
    ("-no-warnings | -w", "Hide warnings", |a, _, _| set(&mut a.warnings, Warnings::Hidden)),
    ("-W<lint>", "Turn a lint on, or with no- off", |a, v, _| a.warning(v)),
    ("-fspv-target-env=<env>", "vulkan1.0 (the default) to vulkan1.4, vulkan1.1spirv1.4 or universal1.5", |a, v, _| a.target_environment(v)),
    ("-fspv-extension=<name>", "Allow only the extensions that are named; KHR stands for all of Khronos's", |a, v, _| a.extension(v)),
    ("-fspv-preserve-bindings", "Keep unused resources", |a, _, _| set(&mut a.options.hlsl.keeps_resources, true)),
    ("-fspv-preserve-interface", "Keep unused inputs", |a, _, _| set(&mut a.options.hlsl.keeps_varyings, true)),
    ("-fspv-reflect", "Record semantics in decorations", |a, _, _| set(&mut a.options.hlsl.reflects, true)),
    ("-fspv-flatten-resource-arrays", "Give each element of an array of resources its own binding", |a, _, _| set(&mut a.options.hlsl.bindings.flattens_arrays, true)),
    ("-fspv-use-legacy-buffer-matrix-order", "Matrices in a ByteAddressBuffer are row-major", |a, _, _| set(&mut a.options.hlsl.raw_matrices_are_row_major, true)),
    ("-fspv-enable-maximal-reconvergence", "Ask for maximal reconvergence", |a, _, _| set(&mut a.options.hlsl.reconverges_maximally, true)),
    ("-fvk-use-dx-layout", "Lay buffers out as Direct3D does", |a, _, _| set(&mut a.options.hlsl.packing, Packing::Direct3d)),
    ("-fvk-use-gl-layout", "Lay them out by strict std140 and std430", |a, _, _| set(&mut a.options.hlsl.packing, Packing::OpenGl)),
    ("-fvk-use-scalar-layout", "Lay them out by the scalar rules", |a, _, _| set(&mut a.options.hlsl.packing, Packing::Scalar)),
    ("-fvk-b-shift <amount> <space>", "Add to the b registers of a space, or of all", |a, v, w| a.shift('b', v, w)),
    ("-fvk-s-shift <amount> <space>", "The same for s", |a, v, w| a.shift('s', v, w)),
    ("-fvk-t-shift <amount> <space>", "The same for t", |a, v, w| a.shift('t', v, w)),
    ("-fvk-u-shift <amount> <space>", "The same for u", |a, v, w| a.shift('u', v, w)),
    ("-fvk-auto-shift-bindings", "Shift resources without a register too", |a, _, _| set(&mut a.options.hlsl.bindings.shifts_all, true)),
    ("-auto-binding-space <space>", "The space of resources that name none", |a, v, _| set(&mut a.options.hlsl.bindings.default_space, flags::number(v)?)),
    ("-fvk-bind-register <register> <space> <binding> <set> | -vkbr <register> <space> <binding> <set>", "Bind one register; then all must be so bound", |a, v, w| a.bind_register(v, w)),
    ("-fvk-bind-globals <binding> <set>", "Bind $Globals", |a, v, w| set(&mut a.options.hlsl.bindings.globals, Some(slot(v, w)?))),
    ("-fvk-bind-resource-heap <binding> <set>", "Bind ResourceDescriptorHeap", |a, v, w| set(&mut a.options.hlsl.bindings.resource_heap, Some(slot(v, w)?))),
    ("-fvk-bind-sampler-heap <binding> <set>", "Bind SamplerDescriptorHeap", |a, v, w| set(&mut a.options.hlsl.bindings.sampler_heap, Some(slot(v, w)?))),
    ("-fvk-bind-counter-heap <binding> <set>", "Bind the counters of the heap's buffers", |a, v, w| set(&mut a.options.hlsl.bindings.counter_heap, Some(slot(v, w)?))),
    ("-fvk-stage-io-order=<order>", "Give locations in the order of declarations (decl), or of semantics (alpha)", |a, v, _| match v {
        "decl" | "alpha" => set(&mut a.options.hlsl.sorts_semantics, v == "alpha"),
        _ => Err("expected decl or alpha".into()),
    }),
    ("-fvk-invert-y", "Negate SV_Position.y", |a, _, _| set(&mut a.options.invert_y, true)),
    ("-fvk-use-dx-position-w", "A pixel shader's SV_Position.w is w, and not its reciprocal", |a, _, _| set(&mut a.options.hlsl.inverts_w, true)),
    ("-fvk-support-nonzero-base-instance", "SV_InstanceID starts at 0", |a, _, _| set(&mut a.options.hlsl.subtracts_base_instance, true)),
    ("-fvk-support-nonzero-base-vertex", "SV_VertexID starts at 0", |a, _, _| set(&mut a.options.hlsl.subtracts_base_vertex, true)),
    ("--auto-nonuniform", "Decorate every descriptor access whose index can diverge", |a, _, _| set(&mut a.options.auto_non_uniform, true)),
    ("--print-ir-after <pass>", "Print the IR after a pass, or after all", |a, v, _| push(&mut a.passes.print_after, v.into())),
    ("--time-passes", "Print the time of each pass", |a, _, _| set(&mut a.passes.prints_times, true)),
    ("-help | --help | -? | -h", "Print this", |a, _, _| set(&mut a.query, Some(Query::Help))),
    ("--version", "Print the version", |a, _, _| set(&mut a.query, Some(Query::Version))),
    ("-nologo | -Vd | -Ges | -Gec | -Gfa | -Gfp | -Zss | -Zsb | -Qembed_debug | -Qstrip_debug | -Qstrip_priv | -Qstrip_reflect | -Qstrip_rootsignature | -Qunused-arguments | -all-resources-bound | -all_resources_bound | -res-may-alias | -res_may_alias | -pack-prefix-stable | -ffinite-math-only | -fno-finite-math-only | -Vi | -H | -Qsource_in_debug_module | -fnew-inlining-behavior | -opt-disable <name> | -opt-enable <name> | -ftime-report | -validator-version <version> | -rootsig-define <name> | -no-legacy-cbuf-layout | -flegacy-resource-reservation | -enable-payload-qualifiers | -disable-payload-qualifiers | -ignore-line-directives | -fdiagnostics-<option> | -fno-diagnostics-<option> | -fspv-reduce-load-size | -fspv-fix-func-call-arguments | -fvk-allow-rwstructuredbuffer-arrays | -fspv-max-id <limit> | -encoding <name> | -Oconfig=<passes>", "", no_effect),
    ("-Fd <file> | -Fre <file> | -Frs <file> | -Fsh <file> | -dumpbin | -link | -recompile | -setrootsignature <file> | -extractrootsignature | -verifyrootsignature <file>", "", no_dxil),
    ("-pack-optimized | -pack_optimized | -fspv-use-vulkan-memory-model | -fspv-use-unknown-image-format | -exports <names> | -default-linkage <linkage> | -export-shaders-only | -ast-dump | -metal", "", unsupported),
];
