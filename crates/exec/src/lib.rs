//! Runs compute shaders on the CPU. Internal to glisten: not a stable API.
//!
//! [`Kernel::compile`] lowers a module to IR of the same shape whose values are all scalars and whose memory accesses
//! are explicit. The interpreter runs that as it is, and the vectorizer turns it into machine code with one invocation
//! in each lane. [`Kernel::dispatch`] runs it with some [`Bindings`] on some [`Workers`].
//!
//! A kernel knows the layout of its descriptors and finds the rest as it runs. This crate does not know what is bound
//! when, nor any stage that draws. The stages of ray tracing call one another, so they are here: see [`rays`].

mod addresses;
mod descriptor;
mod descriptor_table;
mod dispatch;
pub mod image;
mod interpret;
mod kernel;
mod lane_op;
mod layout;
mod lower;
mod matrix;
pub mod memory;
pub mod observe;
mod prepare;
mod print;
pub mod rays;
mod routine;
mod sanitize;
mod stop;
mod variant;
mod vectorize;
mod wait_loops;
mod worker;

use std::sync::Arc;
use std::time::Duration;

pub use descriptor::{Descriptor, Kind};
pub use descriptor_table::DescriptorTable;
pub use dispatch::{Bindings, Execution, Launch, Workers};
use glisten_base::Diagnostic;
use glisten_ir::Scalar;
use glisten_ir::passes::Runner;
pub use glisten_jit::CodeCache;
use glisten_jit::Isa;
pub use kernel::MAX_BYTES;
pub use layout::{PipelineLayout, Resource, ResourceType, SetLayout, Slot};
pub use prepare::select;
pub use stop::{Stop, Timer};
pub use variant::Kernel;
pub use worker::Worker;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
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

#[derive(Clone, Debug)]
pub struct Options {
    /// By default, the module's first compute entry point.
    pub entry_point: Option<String>,
    /// The bits of specialization constants, by id.
    pub specialization: Vec<(u32, u64)>,
    /// A resource that it lacks is null.
    pub layout: PipelineLayout,
    /// The kinds of images and samplers that are likely to be bound, which the first code is made for. Any others
    /// may be bound all the same.
    pub expected: Vec<(Slot, Kind)>,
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
    /// Watches the modules that it has adopted, which run on the interpreter.
    pub observer: Option<Arc<dyn observe::Observer>>,
    /// Clamps each signed index to its array, where an access would otherwise read zero or be dropped.
    pub clamp_indices: bool,
    /// Where machine code is looked for before it is made, and kept afterwards.
    pub cache: Option<Arc<CodeCache>>,
    pub runner: Runner,
}

impl Default for Options {
    fn default() -> Self {
        Options {
            entry_point: None,
            specialization: Vec::new(),
            layout: PipelineLayout::default(),
            expected: Vec::new(),
            subgroup_size: 8,
            backend: Backend::Auto,
            width: None,
            inline_budget: 2000,
            timeout: None,
            sanitize: false,
            observer: None,
            clamp_indices: false,
            cache: None,
            runner: Runner::default(),
        }
    }
}

impl Options {
    /// Shows the observer, if there is one, a module that has been read with marks.
    pub fn adopt(&self, module: &mut glisten_ir::Module, sources: &glisten_base::Sources) {
        if let Some(observer) = &self.observer {
            observer.adopt(module, sources);
        }
    }

    fn keeps_variables(&self) -> bool {
        let observer = self.observer.as_ref();
        observer.is_some_and(|observer| observer.reads_variables())
    }
}

/// What dispatches have to say, even those that did not finish.
#[derive(Debug, Default)]
pub struct Log {
    /// One line for each call of `debugPrintfEXT`: by workgroup, then by invocation, then in order.
    pub printed: String,
    /// The sanitizer's reports, each once a dispatch, and warnings about what was printed.
    pub findings: Vec<Diagnostic>,
}

/// Why a dispatch did not run, or did not finish.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum DispatchError {
    /// Each resource that is missing or does not fit, in words.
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

/// The type that holds a scalar in a kernel. Narrow integers and `f16` are zero-extended bits.
fn carrier(scalar: Scalar) -> Scalar {
    match scalar {
        Scalar::Bool | Scalar::F32 | Scalar::F64 => scalar,
        Scalar::I64 | Scalar::U64 => Scalar::U64,
        _ => Scalar::U32,
    }
}
