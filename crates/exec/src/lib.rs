//! Runs compute shaders on the CPU. Internal to glisten: not a stable API.
//!
//! A module is lowered to a *kernel*: IR of the same shape whose values are all scalars and whose
//! memory accesses are explicit. The interpreter runs that as it is, and the vectorizer turns it into
//! machine code with one invocation in each lane.

mod bindings;
mod dispatch;
pub mod image;
mod interpret;
mod kernel;
mod lane_op;
mod lower;
mod prepare;
mod print;
mod sanitize;
mod stop;
mod vectorize;
mod wait_loops;
mod worker;

use std::time::Duration;

pub use bindings::{Bindings, BufferId, Log, Resource, Slot};
use glisten_base::{Diagnostic, Span};
use glisten_ir::{Module, Scalar};
use glisten_jit::{Executable, Isa};
pub use kernel::MAX_BYTES;
pub use prepare::select;
pub use stop::Stop;
pub use worker::Worker;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Backend {
    /// The fastest that this CPU has.
    #[default]
    Auto,
    Avx2,
    Avx512,
    /// Cranelift, on any CPU.
    Portable,
    Interpreter,
}

impl Backend {
    /// Those that this CPU runs, but for `Auto`.
    pub fn available() -> impl Iterator<Item = Backend> {
        let all = [
            Backend::Interpreter,
            Backend::Portable,
            Backend::Avx2,
            Backend::Avx512,
        ];
        all.into_iter()
            .filter(|backend| backend.isa().is_none_or(Isa::is_supported))
    }

    /// `None` for the interpreter, and for `Auto` on a CPU without a JIT.
    fn isa(self) -> Option<Isa> {
        match self {
            Backend::Auto => Isa::detect(),
            Backend::Avx2 => Some(Isa::Avx2),
            Backend::Avx512 => Some(Isa::Avx512),
            Backend::Portable => Some(Isa::Portable),
            Backend::Interpreter => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Options {
    /// By default, the module's first compute entry point.
    pub entry_point: Option<String>,
    /// The bits of specialization constants, by id.
    pub specialization: Vec<(u32, u64)>,
    /// The images and samplers that will be bound, with the elements of an array in order.
    pub descriptors: Vec<image::Descriptor>,
    /// A power of two from 4 to 64.
    pub subgroup_size: u32,
    pub backend: Backend,
    /// How many invocations the JIT runs at once, if it is not to choose. At least a subgroup.
    pub width: Option<u32>,
    /// How many IR nodes the extra copies of one function may add before it is called instead.
    pub inline_budget: usize,
    /// Ends a dispatch that takes longer.
    pub timeout: Option<Duration>,
    /// Looks for faults, and adds them to the [`Log`]. This takes the interpreter, whatever `backend` says.
    pub sanitize: bool,
    /// Clamps each signed index to its array, where an access would otherwise read zero or be dropped.
    pub clamp_indices: bool,
}

impl Default for Options {
    fn default() -> Self {
        Options {
            entry_point: None,
            specialization: Vec::new(),
            descriptors: Vec::new(),
            subgroup_size: 8,
            backend: Backend::Auto,
            width: None,
            inline_budget: 2000,
            timeout: None,
            sanitize: false,
            clamp_indices: false,
        }
    }
}

/// Why a dispatch did not run, or did not finish.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum DispatchError {
    /// Each resource that is missing or too small, in words.
    Bindings(Vec<String>),
    TimedOut(Duration),
}

impl std::fmt::Display for DispatchError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            DispatchError::Bindings(problems) => f.write_str(&problems.join("; ")),
            DispatchError::TimedOut(limit) => write!(f, "the shader did not finish in {limit:?}"),
        }
    }
}

impl std::error::Error for DispatchError {}

/// A compute shader that is ready to run.
pub struct Kernel {
    code: kernel::Code,
    machine_code: Option<(Executable, vectorize::Batches)>,
    timeout: Option<Duration>,
    sanitize: bool,
    /// More than the machine code can take of its thread's stack.
    stack_bytes: usize,
}

impl Kernel {
    /// Recurses as deeply as the shader nests.
    pub fn compile(module: Module, options: &Options) -> Result<Kernel, Diagnostic> {
        let refuse = |message: String| Diagnostic::unsupported(Span::NONE, message);
        if !(4..=64).contains(&options.subgroup_size) || !options.subgroup_size.is_power_of_two() {
            return Err(refuse(format!(
                "the subgroup size must be 4, 8, 16, 32 or 64, not {}",
                options.subgroup_size
            )));
        }
        let isa = options.backend.isa().filter(|_| !options.sanitize);
        if isa.is_none() && options.backend == Backend::Auto && !options.sanitize {
            return Err(refuse(
                "there is no JIT for this CPU; use the interpreter".into(),
            ));
        }
        let code = prepare::prepare(module, options)?;
        let mut stack_bytes = 0;
        let compile = |isa| {
            let isa = vectorize::fit_vectors(&code, isa, options);
            let (program, batches) = vectorize::vectorize(&code, isa, options);
            // Each value may be spilled, and so may a copy of it. No function is on the stack twice.
            stack_bytes = program
                .functions
                .iter()
                .map(|func| 256 + 128 * func.insts.len())
                .sum();
            glisten_jit::compile(program, isa).map(|executable| (executable, batches))
        };
        let machine_code = isa
            .map(compile)
            .transpose()
            .map_err(|error| refuse(error.to_string()))?;
        Ok(Kernel {
            code,
            machine_code,
            timeout: options.timeout,
            sanitize: options.sanitize,
            stack_bytes,
        })
    }

    /// The buffers and push constants that the shader uses.
    pub fn resources(&self) -> &[Resource] {
        &self.code.memory.resources
    }

    pub fn workgroup_size(&self) -> [u32; 3] {
        self.code.workgroup_size
    }

    /// Runs workgroups on the current rayon thread pool.
    pub fn dispatch(&self, groups: [u32; 3], bindings: &mut Bindings) -> Result<(), DispatchError> {
        bindings.check(self.resources())?;
        Stop::after(self.timeout, |stop| {
            dispatch::dispatch(self, groups, bindings, stop)
        })
    }

    /// Like a dispatch whose caller runs each workgroup, and passes values through [`Worker::exchange`].
    /// Jobs start in order, on the current rayon thread pool.
    pub fn drive<Job>(
        &self,
        bindings: &mut Bindings,
        stop: &Stop,
        jobs: impl Iterator<Item = Job> + Send,
        perform: impl Fn(&mut Worker, Job) + Sync,
    ) -> Result<(), DispatchError> {
        bindings.check(self.resources())?;
        dispatch::drive(self, [1; 3], bindings, stop, jobs, perform);
        Ok(())
    }

    /// The kernel's IR.
    pub fn ir(&self) -> &Module {
        &self.code.module
    }

    pub fn machine_code(&self) -> Option<&[u8]> {
        self.machine_code
            .as_ref()
            .map(|(executable, _)| executable.code())
    }
}

/// The type that holds a scalar in a kernel. Narrow integers and `f16` are zero-extended bits.
fn carrier(scalar: Scalar) -> Scalar {
    match scalar {
        Scalar::Bool | Scalar::F32 | Scalar::F64 => scalar,
        Scalar::I64 | Scalar::U64 => Scalar::U64,
        _ => Scalar::U32,
    }
}
