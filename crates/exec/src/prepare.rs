//! The passes from a module to a kernel, in order.

use std::collections::BTreeSet;

use glisten_base::{Code, Diagnostic, Span, limits};
use glisten_caps::Stage;
use glisten_grammar::StorageClass;
use glisten_ir::passes::{self, Inlining, for_each_function, tidy};
use glisten_ir::{Function, Module, Op, Value, ops};

use crate::kernel::{self, MemoryMap};
use crate::wait_loops::mark_wait_loops;
use crate::{Kind, Options, Slot, lower, matrix};

/// Register allocation costs about a microsecond for each machine instruction.
const UNROLL_BUDGET: usize = 320;

/// A module that is specialized, inlined and tidy. Each variant of a kernel is lowered from it.
#[derive(Clone)]
pub struct Prepared {
    pub module: Module,
    workgroup_size: [u32; 3],
    has_wait_loops: bool,
}

pub fn prepare(mut module: Module, options: &Options) -> Result<Prepared, Diagnostic> {
    let runner = &options.runner;
    select(&mut module, Stage::Compute, options)?;
    let workgroup_size = workgroup_size(&module)?;
    if let Some(id) = module
        .live_functions()
        .into_iter()
        .find(|&id| module.functions[id].regions.is_empty())
    {
        return Err(Code::Link.error(
            module.functions[id].span,
            "the shader calls a function that has no body",
        ));
    }
    if options.sanitize {
        runner.run("instrument", &mut module, crate::sanitize::instrument);
    }
    runner.run("promote", &mut module, |module| {
        for_each_function(module, passes::promote)
    });
    inline(&mut module, options)?;
    if !options.keeps_variables() {
        runner.run("localize", &mut module, passes::localize);
    }
    runner.run("unroll", &mut module, |module| {
        for_each_function(module, unroll)
    });
    let has_several_subgroups = workgroup_size.iter().product::<u32>() > options.subgroup_size;
    let has_wait_loops =
        has_several_subgroups && runner.run("mark_wait_loops", &mut module, mark_wait_loops);
    if has_wait_loops {
        inline(&mut module, options)?;
        runner.run("tidy", &mut module, tidy_all);
    }
    // Lowering changes signatures, which the calls in a dead function would no longer fit.
    let mut live = module.functions.table(false);
    for id in module.live_functions() {
        live[id] = true;
    }
    for id in module.functions.ids().filter(|&id| !live[id]) {
        module.functions[id] = Function::default();
    }
    Ok(Prepared {
        module,
        workgroup_size,
        has_wait_loops,
    })
}

impl Prepared {
    /// The bindings of the images and samplers that the code names.
    pub fn image_slots(&self) -> Vec<Slot> {
        let mut slots = BTreeSet::new();
        for id in self.module.live_functions() {
            self.module.functions[id].for_each_use(|value| {
                if let Value::Global(global) = value
                    && self.module.globals[global].class == StorageClass::UniformConstant
                {
                    slots.insert(lower::slot_of(&self.module.globals[global]));
                }
            });
        }
        slots.into_iter().collect()
    }

    /// Inlines the routines of the bindings whose kinds are `assumed`.
    pub fn lower(
        mut self,
        options: &Options,
        assumed: &[(Slot, Kind)],
    ) -> Result<kernel::Code, Diagnostic> {
        let memory = options
            .runner
            .try_run("lower_to_kernel", &mut self.module, |module| {
                lower::lower(module, self.workgroup_size, options, assumed)
            })?;
        Ok(kernel::Code {
            has_wait_loops: self.has_wait_loops,
            ..finish(self.module, memory, self.workgroup_size, options)
        })
    }
}

/// The passes that follow lowering.
pub fn finish(
    mut module: Module,
    memory: MemoryMap,
    workgroup_size: [u32; 3],
    options: &Options,
) -> kernel::Code {
    options.runner.run("tidy", &mut module, tidy_all);
    options.runner.run("contract", &mut module, |module| {
        for_each_function(module, |_, func| {
            passes::contract(func);
            passes::remove_dead_code(func);
        })
    });
    kernel::Code {
        functions: module.live_functions(),
        module,
        memory,
        workgroup_size,
        subgroup_size: options.subgroup_size,
        has_wait_loops: false,
    }
}

fn tidy_all(module: &mut Module) {
    for_each_function(module, |module, func| tidy(module, func, 0));
}

fn unroll(module: &mut Module, func: &mut Function) {
    tidy(module, func, UNROLL_BUDGET);
    // Unrolling makes indices constant, which lets more variables be promoted.
    if !func.locals.is_empty() {
        tidy(module, func, 0);
    }
}

/// Leaves the module the one entry point that the options name, and specializes it.
pub fn select(module: &mut Module, stage: Stage, options: &Options) -> Result<(), Diagnostic> {
    let Module {
        entry_points,
        names,
        ..
    } = &mut *module;
    let name = options.entry_point.as_deref();
    entry_points
        .retain(|entry| entry.stage == stage && name.is_none_or(|name| &names[entry.name] == name));
    entry_points.truncate(1);
    if entry_points.is_empty() {
        let called = name.map_or(String::new(), |name| format!(" called `{name}`"));
        let message = format!("the module has no {} shader{called}", stage.name());
        return Err(Code::Usage.refusal(Span::NONE, message));
    }
    for func in module.functions.values_mut() {
        func.decorations = Default::default();
    }
    let value_of = |id, scalar| {
        let &(_, bits) = options.specialization.iter().rfind(|given| given.0 == id)?;
        Some(if scalar == glisten_ir::Scalar::Bool {
            (bits != 0).into()
        } else {
            bits
        })
    };
    options.runner.run("specialize", module, |module| {
        let values = passes::specialize(module, value_of);
        // Further constants may depend on the lengths.
        if matrix::resolve_shapes(module, &values, options.subgroup_size) {
            passes::specialize(module, value_of);
        }
    });
    Ok(())
}

fn workgroup_size(module: &Module) -> Result<[u32; 3], Diagnostic> {
    let entry = &module.entry_points[0];
    let size = entry
        .workgroup_size
        .map_or([0; 3], |size| size.map(|id| module.as_u32(id).unwrap_or(0)));
    let span = module.functions[entry.function].span;
    match size
        .iter()
        .fold(1u64, |product, &axis| product.saturating_mul(axis.into()))
    {
        0 => Err(Code::InvalidSpirv.error(span, "the workgroup has no invocations")),
        count if limits::INVOCATIONS.allows(count) => Ok(size),
        _ => Err(Code::TooLarge.refusal(span, limits::INVOCATIONS)),
    }
}

fn inline(module: &mut Module, options: &Options) -> Result<(), Diagnostic> {
    // Each copy of a function would have memory of its own for every variable.
    let budget = if options.keeps_variables() {
        0
    } else {
        options.inline_budget
    };
    let inlined = options.runner.try_run("inline", module, |module| {
        passes::inline(module, budget, inlining)
    });
    inlined.map_err(|id| {
        Code::TooLarge.refusal(module.functions[id].span, limits::INLINED_INSTRUCTIONS)
    })
}

/// Only the entry point can wait or end an invocation, and only pointers to locals pass through a call.
/// A huge table that is an argument stays a table once the call is inlined.
fn inlining(module: &Module, func: &Function) -> Inlining {
    let cannot_pass = |ty| match module.types.as_pointer(ty) {
        Some((StorageClass::Function, pointee)) => {
            !limits::VALUE_SCALARS.allows(module.leaf_count(pointee))
        }
        _ => module.types.is_handle(ty) || !limits::VALUE_SCALARS.allows(module.leaf_count(ty)),
    };
    let waits = func.live_insts().any(|inst| {
        matches!(
            func.insts[inst].op,
            Op::ControlBarrier | ops::YIELD | Op::TerminateInvocation
        )
    });
    if waits
        || func
            .params()
            .iter()
            .any(|&param| cannot_pass(func.insts[param].ty))
    {
        Inlining::Always
    } else {
        Inlining::IfSmall
    }
}
