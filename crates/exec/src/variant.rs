//! A kernel, and the variants of its code.
//!
//! The *general* variant calls a routine for each image instruction, and so serves whatever is bound. Where a kernel
//! keeps meeting one combination of formats and samplers, it gets a variant with those routines inlined. Both come
//! from the same formulas, so which of them runs changes no result.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use glisten_base::{Diagnostic, Span};
use glisten_ir::Module;
use glisten_jit::{Executable, Isa};

use crate::dispatch::with_stack;
use crate::kernel::Code;
use crate::prepare::{self, Prepared};
use crate::vectorize::{self, Batches};
use crate::{Backend, Kind, Options, PipelineLayout, Resource, Slot};

/// So many calls of routines cost about as much time as compiling a variant.
const CALLS_BEFORE_INLINING: u64 = 50_000;
/// Any further combinations take the general variant.
const MOST_COMBINATIONS: usize = 16;
/// For a variant that is compiled during a dispatch, whose thread may have little. Only touched pages take memory.
const COMPILER_STACK: usize = 1 << 28;

/// A compute shader that is ready to run.
pub struct Kernel {
    options: Options,
    first: Variant,
    /// `None` if the shader has no images, so that one variant is all it needs.
    later: Option<Box<LaterVariants>>,
}

struct LaterVariants {
    source: Prepared,
    /// The bindings of images and samplers.
    slots: Vec<Slot>,
    /// What the first variant is made for, in each of those.
    first_kinds: Vec<Kind>,
    general: OnceLock<Result<Variant, Diagnostic>>,
    combinations: [OnceLock<Combination>; MOST_COMBINATIONS],
}

/// Kinds of images and samplers that have been bound together.
struct Combination {
    kinds: Vec<Kind>,
    calls: AtomicU64,
    variant: OnceLock<Result<Variant, Diagnostic>>,
}

/// The variant that a dispatch runs.
pub(crate) struct Choice<'a> {
    pub variant: &'a Variant,
    /// Where to count its calls of routines, if they may earn it a better one.
    pub calls: Option<&'a AtomicU64>,
}

impl Kernel {
    /// Recurses as deeply as the shader nests.
    pub fn compile(module: Module, options: &Options) -> Result<Kernel, Diagnostic> {
        Kernel::compile_with(module, options, |_| {})
    }

    /// `adjust` may change the module once it is specialized, inlined and in SSA form.
    pub fn compile_with(
        module: Module,
        options: &Options,
        adjust: impl FnOnce(&mut Module),
    ) -> Result<Kernel, Diagnostic> {
        if !(4..=64).contains(&options.subgroup_size) || !options.subgroup_size.is_power_of_two() {
            let size = options.subgroup_size;
            return Err(refusal(format!(
                "the subgroup size must be 4, 8, 16, 32 or 64, not {size}"
            )));
        } else if options.backend == Backend::Auto && !options.sanitize && Isa::detect().is_none() {
            return Err(refusal("there is no JIT for this CPU; use the interpreter"));
        }
        let mut source = prepare::prepare(module, options)?;
        adjust(&mut source.module);
        let slots = source.image_slots();
        let expected = |slot: &Slot| options.expected.iter().find(|each| each.0 == *slot);
        let first_kinds = slots
            .iter()
            .map(|slot| expected(slot).map_or(Kind::default(), |each| each.1));
        let later = (!slots.is_empty()).then(|| {
            Box::new(LaterVariants {
                source: source.clone(),
                first_kinds: first_kinds.collect(),
                slots: slots.clone(),
                general: OnceLock::new(),
                combinations: Default::default(),
            })
        });
        let code = source.lower(options, &options.expected)?;
        Ok(Kernel {
            options: options.clone(),
            first: Variant::compile(code, options)?,
            later,
        })
    }

    /// The buffers, images, samplers and push constants that the shader uses.
    pub fn resources(&self) -> &[Resource] {
        &self.first.code.memory.resources
    }

    pub fn layout(&self) -> &PipelineLayout {
        &self.options.layout
    }

    pub fn options(&self) -> &Options {
        &self.options
    }

    /// Whether it prints or is sanitized, and so may add to the log.
    pub fn reports(&self) -> bool {
        self.options.sanitize || !self.first.code.memory.messages.is_empty()
    }

    pub fn workgroup_size(&self) -> [u32; 3] {
        self.first.code.workgroup_size
    }

    /// The IR of the first variant.
    pub fn ir(&self) -> &Module {
        &self.first.code.module
    }

    /// That of the first variant.
    pub fn machine_code(&self) -> Option<&[u8]> {
        let (executable, _) = self.first.machine_code.as_ref()?;
        Some(executable.code())
    }

    /// How often the shader has been compiled so far.
    pub fn variant_count(&self) -> usize {
        let Some(later) = &self.later else { return 1 };
        let inlined = later
            .combinations
            .iter()
            .filter_map(|each| each.get()?.variant.get());
        1 + inlined.chain(later.general.get()).count()
    }

    /// `kind_of` tells what is bound.
    pub(crate) fn choose(&self, kind_of: impl Fn(Slot) -> Kind) -> Result<Choice<'_>, Diagnostic> {
        let settled = |variant| {
            Ok(Choice {
                variant,
                calls: None,
            })
        };
        let Some(later) = &self.later else {
            return settled(&self.first);
        };
        let bound = || later.slots.iter().map(|&slot| kind_of(slot));
        if bound().eq(later.first_kinds.iter().copied()) {
            return settled(&self.first);
        }
        let new = || Combination {
            kinds: bound().collect(),
            calls: AtomicU64::new(0),
            variant: OnceLock::new(),
        };
        let mut combinations = later.combinations.iter().map(|each| each.get_or_init(new));
        let combination = combinations.find(|each| bound().eq(each.kinds.iter().copied()));
        if let Some(Combination {
            kinds,
            calls,
            variant,
        }) = combination
            && calls.load(Relaxed) >= CALLS_BEFORE_INLINING
            && let Ok(variant) = variant.get_or_init(|| later.compile(kinds, &self.options))
        {
            return settled(variant);
        }
        let variant = if later
            .first_kinds
            .iter()
            .all(|&kind| kind == Kind::default())
        {
            &self.first
        } else {
            let general = later
                .general
                .get_or_init(|| later.compile(&[], &self.options));
            general.as_ref().map_err(Diagnostic::clone)?
        };
        Ok(Choice {
            variant,
            calls: combination.map(|combination| &combination.calls),
        })
    }
}

impl LaterVariants {
    fn compile(&self, kinds: &[Kind], options: &Options) -> Result<Variant, Diagnostic> {
        let assumed: Vec<(Slot, Kind)> = self
            .slots
            .iter()
            .copied()
            .zip(kinds.iter().copied())
            .collect();
        with_stack(COMPILER_STACK, || {
            Variant::compile(self.source.clone().lower(options, &assumed)?, options)
        })
    }
}

/// Lowered IR, with its machine code unless it is to be interpreted.
pub(crate) struct Variant {
    pub code: Code,
    pub machine_code: Option<(Executable, Batches)>,
}

impl Variant {
    pub fn compile(code: Code, options: &Options) -> Result<Variant, Diagnostic> {
        let machine_code = match options.backend.isa() {
            Some(isa) if !options.sanitize && !code.memory.has_probes => {
                let isa = vectorize::fit_vectors(&code, isa, options);
                let runner = &options.runner;
                let (program, batches) =
                    runner.time("vectorize", || vectorize::vectorize(&code, isa, options));
                let executable = runner.time("machine_code", || {
                    glisten_jit::compile(program, isa, options.cache.as_deref())
                });
                Some((executable.map_err(refusal)?, batches))
            }
            _ => None,
        };
        Ok(Variant { code, machine_code })
    }
}

fn refusal(message: impl ToString) -> Diagnostic {
    glisten_base::Code::Unsupported.refusal(Span::NONE, message.to_string())
}
