//! The ways in which glisten runs a program. The interpreter, straight from GLSL, is the reference.

use std::panic::{AssertUnwindSafe, catch_unwind};

use glisten_caps::{Client, Stage};
use glisten_compiler::{Compilation, FileIncluder, Input};
use glisten_device::{
    Backend, CommandList, ComputePipeline, Descriptor, Device, FittedSets, Log, Options, Slot,
};
use glisten_ir::Module;

use crate::program::{GROUPS, Memory, Program};

/// A path that failed, or whose result is not the reference's.
#[derive(Debug)]
pub struct Fault {
    pub path: String,
    pub detail: String,
}

/// Takes one path, and blames it for a failure or a panic.
pub fn attempt<T>(path: &str, take: impl FnOnce() -> Result<T, String>) -> Result<T, Fault> {
    let result = catch_unwind(AssertUnwindSafe(take)).unwrap_or_else(|_| Err("a panic".into()));
    result.map_err(|detail| Fault {
        path: path.into(),
        detail,
    })
}

/// A program, and the result that each path must give.
pub struct Reference<'a> {
    pub(crate) program: &'a Program,
    module: Module,
    options: Options,
    expected: Memory,
    /// If there is one, the other paths are not taken.
    pub only_path: Option<&'a str>,
}

impl<'a> Reference<'a> {
    pub fn new(program: &'a Program, subgroup_size: u32) -> Result<Reference<'a>, Fault> {
        let module = attempt("the front end", || {
            compile(false, |compilation, options| {
                read(compilation, "program.comp", &program.source, options)
            })
        })?;
        let options = Options {
            subgroup_size,
            specialization: program
                .specialization
                .iter()
                .map(|constant| (constant.id, constant.bits))
                .collect(),
            backend: Backend::Interpreter,
            ..Options::default()
        };
        let expected = attempt("the interpreter", || run(program, module.clone(), &options))?;
        Ok(Reference {
            program,
            module,
            options,
            expected,
            only_path: None,
        })
    }

    pub fn expect(
        &self,
        path: &str,
        take: impl FnOnce() -> Result<Memory, String>,
    ) -> Result<(), Fault> {
        if self.only_path.is_some_and(|only| only != path) {
            return Ok(());
        }
        attempt(path, || {
            self.program
                .difference(&self.expected, &take()?)
                .map_or(Ok(()), Err)
        })
    }

    pub fn spirv(&self, optimize: bool) -> Result<Vec<u32>, String> {
        compile(optimize, |compilation, options| {
            compilation.ir_to_spirv(self.module.clone(), options)
        })
    }

    /// Runs a module of the program on the JIT. Each `turn` has another width.
    pub fn run_spirv(&self, words: &[u32], turn: u64) -> Result<Memory, String> {
        let module = glisten_spirv::read_words(words, None).map_err(|error| error.message)?;
        run(self.program, module, &self.on(Backend::Auto, turn))
    }

    fn on(&self, backend: Backend, turn: u64) -> Options {
        let seed = self.program.seed;
        let widths = [None, Some(8), Some(16), Some(32), Some(64)];
        let inline_budget = if (seed / 5 + turn).is_multiple_of(2) {
            0
        } else {
            self.options.inline_budget
        };
        Options {
            backend,
            width: widths[((seed + turn) % 5) as usize],
            inline_budget,
            ..self.options.clone()
        }
    }
}

/// Takes every path that needs no other program, or only one of them.
pub fn check(program: &Program, only_path: Option<&str>) -> Result<(), Fault> {
    let sizes = if program.uses_subgroups {
        &[4, 8, 16, 32, 64][..]
    } else {
        &[4, 8]
    };
    let mut reference = Reference::new(program, sizes[program.seed as usize / 10 % sizes.len()])?;
    reference.only_path = only_path;
    let direct = |options: Options| run(program, reference.module.clone(), &options);
    // It finds nothing, which shows that the program is free of races, wild indices and unset values.
    reference.expect("the sanitizer", || {
        direct(Options {
            sanitize: true,
            ..reference.options.clone()
        })
    })?;
    for backend in Backend::available().filter(|&backend| backend != Backend::Interpreter) {
        reference.expect(&format!("{backend:?}"), || direct(reference.on(backend, 0)))?;
    }
    reference.expect("SPIR-V", || {
        reference.run_spirv(&reference.spirv(false)?, 1)
    })?;
    reference.expect("-O", || reference.run_spirv(&reference.spirv(true)?, 2))?;
    reference.expect("GLSL", || {
        reference.run_spirv(&reference.through_glsl()?, 3)
    })?;
    if program.suits_hlsl {
        for (path, name) in [("HLSL", "program.hlsl"), ("Slang", "program.slang")] {
            reference.expect(path, || {
                reference.run_spirv(&reference.through_hlsl(name)?, 4)
            })?;
        }
    }
    Ok(())
}

pub(crate) fn read(
    compilation: &mut Compilation,
    name: &str,
    text: &str,
    options: &glisten_compiler::Options,
) -> Option<Module> {
    let unit = Input {
        name: name.into(),
        text: text.into(),
    };
    compilation.source_to_ir(&[unit], Stage::Compute, options, &FileIncluder::default())
}

pub(crate) fn compile<T>(
    optimize: bool,
    step: impl FnOnce(&mut Compilation, &mut glisten_compiler::Options) -> Option<T>,
) -> Result<T, String> {
    let mut compilation = Compilation::default();
    let mut options = glisten_compiler::Options {
        optimize,
        ..Default::default()
    };
    options.glsl.client = Some(Client::Vulkan { minor: 3 });
    step(&mut compilation, &mut options).ok_or_else(|| {
        let worst = compilation
            .diagnostics
            .iter()
            .rev()
            .max_by_key(|diagnostic| diagnostic.severity);
        worst.map_or(String::new(), |error| error.message.clone())
    })
}

fn run(program: &Program, module: Module, options: &Options) -> Result<Memory, String> {
    let device = Device::default();
    let buffers = program.memory.clone().map(|bytes| device.adopt(bytes));
    let slots = (0..).map(|binding| Slot { set: 0, binding });
    let sets = FittedSets::new(&device, slots.zip(buffers.clone().map(Descriptor::Buffer)))?;
    let pipeline =
        ComputePipeline::compile(module, &sets.options(options)).map_err(|error| error.message)?;
    if let Some(problem) = glisten_ir::validate(pipeline.kernel().ir()).first() {
        return Err(format!("an invalid kernel: {problem}"));
    }
    let mut commands = CommandList::default();
    sets.bind(&mut commands);
    commands.push_constants(&program.push_constants);
    commands.dispatch(&pipeline, [GROUPS, 1, 1]);
    let mut log = Log::default();
    device
        .queue()
        .run(&commands, &mut log)
        .map_err(|error| error.to_string())?;
    match log.findings.pop() {
        Some(finding) => Err(finding.message),
        None => Ok(buffers.map(|buffer| buffer.read().to_vec())),
    }
}
