//! Makes HLSL's two functions of a hull shader out of a tessellation control shader.
//!
//! An invocation of a control shader writes its own vertex and any part of the patch, and may read what the others
//! wrote before a barrier. HLSL has one function that returns a vertex, and one that returns the rest. So the outputs
//! become private, and each function runs the shader on them and returns its part. The patch's function runs every
//! invocation, one after another.
//!
//! A barrier ends a *phase*. Both functions then run all invocations once for each phase, each time as far as the end
//! of that phase. On its way there an invocation is shown the outputs as each earlier phase left them.
//!
//! After: in HLSL, a control shader's outputs are not arrays of vertices, and the entry point names the patch's
//! function. The size of a patch is a constant in both tessellation stages.

use glisten_caps::Stage;
use glisten_grammar::{BuiltIn, Decoration, ExecutionMode, StorageClass};
use glisten_ir::interface::has_throughout;
use glisten_ir::*;
use glisten_targets::languages::Language;

use crate::edit::*;
use crate::native::Role;
use crate::shader::Shader;
use crate::support::{Legal, refuse, refuse_with};

/// What the tessellator is set to make.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Domain {
    Isolines,
    Triangles,
    Quads,
}

pub struct Tessellation {
    pub domain: Domain,
    /// How many vertices each patch has as it comes to this stage, and as the control shader hands it on.
    pub inputs: u32,
    pub outputs: u32,
}

impl Tessellation {
    pub fn of(shader: &Shader) -> Legal<Tessellation> {
        let entry = shader.entry();
        let domains = [
            (ExecutionMode::Isolines, Domain::Isolines),
            (ExecutionMode::Triangles, Domain::Triangles),
            (ExecutionMode::Quads, Domain::Quads),
        ];
        let domain = domains.iter().find(|(mode, _)| entry.modes.has(*mode));
        let (Some(&(_, domain)), Some(outputs)) =
            (domain, entry.modes.literal(ExecutionMode::OutputVertices))
        else {
            return refuse_with(
                shader.module.functions[entry.function].span,
                "one tessellation stage without the other's layout",
                "translate the two together, with --pipeline",
            );
        };
        let inputs = match entry.stage {
            Stage::TessControl => shader.patch_size.unwrap_or(outputs),
            _ => outputs,
        };
        Ok(Tessellation {
            domain,
            inputs,
            outputs,
        })
    }
}

pub fn is_per_patch(module: &Module, id: GlobalId) -> bool {
    let built_in = built_in(&module.globals[id].decorations);
    matches!(
        built_in,
        Some(BuiltIn::TessLevelOuter | BuiltIn::TessLevelInner)
    ) || has_throughout(module, id, Decoration::Patch)
}

pub fn split_hull(shader: &mut Shader) -> Legal {
    let stage = shader.support.stage;
    if shader.language() != Language::Hlsl
        || !matches!(stage, Stage::TessControl | Stage::TessEvaluation)
    {
        return Ok(());
    }
    let tessellation = Tessellation::of(shader)?;
    fix_patch_size(shader, tessellation.inputs)?;
    if stage == Stage::TessEvaluation {
        return Ok(());
    }
    refuse_effects(&shader.module)?;
    let body = shader.entry().function;
    let mut hull = Hull::new(shader, tessellation.outputs);
    let module = &mut shader.module;
    hull.cut_at_barriers(module)?;

    let span = module.functions[body].span;
    let name = Some(module.names.intern("patch_constants"));
    let mut b = Builder::new(
        module,
        Function {
            name,
            span,
            ..Function::default()
        },
    );
    hull.run_all(&mut b);
    for output in hull.outputs.iter().filter(|output| output.is_per_patch) {
        copy(
            &mut b,
            Value::Global(output.private),
            Value::Global(output.public),
        );
    }
    b.exit(Target::Return, &[]);
    let patch_function = b.finish();
    let patch_function = module.functions.push(patch_function);

    let name = module.functions[body].name;
    let mut b = Builder::new(
        module,
        Function {
            name,
            span,
            ..Function::default()
        },
    );
    let own = b.built_in_uint(BuiltIn::InvocationId);
    if hull.barriers == 0 {
        hull.run_one(&mut b, own);
    } else {
        hull.run_all(&mut b);
    }
    for output in hull.outputs.iter().filter(|output| !output.is_per_patch) {
        let vertex = b.access(Value::Global(output.private), &[own]);
        copy(&mut b, vertex, Value::Global(output.public));
    }
    let (op, mut args) = shader.natives.instruction(Role::Mention, "unprinted", &[]);
    args.insert(0, Operand::Func(patch_function));
    b.inst(op, Type::VOID, args);
    b.exit(Target::Return, &[]);
    let entry = b.finish();
    module.entry_points[0].function = module.functions.push(entry);
    module.functions[body].name = Some(module.names.intern("invocation"));
    shader.patch_function = Some(patch_function);
    Ok(())
}

fn fix_patch_size(shader: &mut Shader, size: u32) -> Legal {
    let Some(variable) = shader.used_built_in(BuiltIn::PatchVertices) else {
        return Ok(());
    };
    rewrite_all(&mut shader.module, |b, id| {
        let inst = &b.func.insts[id];
        Ok(match inst.ty.as_scalar() {
            Some(scalar) if inst.op == Op::Load && inst.value(0) == Value::Global(variable) => {
                Edit::Replace(b.module.number(Number::int(scalar, size.into())).into())
            }
            _ => Edit::Keep,
        })
    })
}

/// The shader runs more often than it would in Vulkan, which nobody must be able to tell.
fn refuse_effects(module: &Module) -> Legal {
    for (func, inst) in live_instructions(module) {
        let is_shared =
            |pointer: Value| match module.types.as_pointer(module.type_of(func, pointer)) {
                Some((class, _)) => !matches!(
                    class,
                    StorageClass::Function | StorageClass::Private | StorageClass::Output
                ),
                None => false,
            };
        let writes = inst.op == Op::Store || ops::is_atomic(inst.op);
        if inst.op == Op::ImageWrite || writes && is_shared(inst.value(0)) {
            return refuse(
                inst.span,
                "a tessellation control shader that writes a buffer or an image",
            );
        }
    }
    Ok(())
}

fn copy(b: &mut Builder, from: Value, to: Value) {
    let value = b.load(from);
    b.store(to, value);
}

struct Output {
    /// What the shader's code names.
    private: GlobalId,
    public: GlobalId,
    is_per_patch: bool,
    /// With barriers: an array of its values at the end of each phase.
    history: Option<GlobalId>,
}

struct Hull {
    body: FuncId,
    vertices: u32,
    outputs: Vec<Output>,
    /// The shader's own globals that start with a value.
    initialized: Vec<GlobalId>,
    /// Stands for `gl_InvocationID`.
    invocation: Option<GlobalId>,
    barriers: u32,
    /// The last phase to run.
    phase: GlobalId,
}

impl Hull {
    fn new(shader: &mut Shader, vertices: u32) -> Hull {
        let declared = shader.declared_globals();
        let invocation = shader.used_built_in(BuiltIn::InvocationId);
        let body = shader.entry().function;
        let module = &mut shader.module;
        let is_initialized = |&id: &GlobalId| {
            let global = &module.globals[id];
            global.class == StorageClass::Private && global.initializer.is_some()
        };
        let initialized = declared.iter().copied().filter(is_initialized).collect();
        let mut outputs = Vec::new();
        for &private in &declared {
            if module.globals[private].class != StorageClass::Output {
                continue;
            }
            let is_per_patch = is_per_patch(module, private);
            let mut ty = module.global_type(private);
            if !is_per_patch {
                ty = module.types.part(ty, 0).unwrap_or(ty);
            }
            let public = module.globals.push(Global {
                initializer: None,
                ..module.globals[private].clone()
            });
            retype_global(module, public, StorageClass::Output, ty);
            module.move_global(private, StorageClass::Private);
            make_private(module, private);
            name_plainly(module, private, "vertices");
            outputs.push(Output {
                private,
                public,
                is_per_patch,
                history: None,
            });
        }
        if let Some(id) = invocation {
            module.move_global(id, StorageClass::Private);
            make_private(module, id);
            name_plainly(module, id, "invocation_id");
        }
        let phase = add_global(module, "last_phase", StorageClass::Private, Type::U32);
        Hull {
            body,
            vertices,
            outputs,
            initialized,
            invocation,
            barriers: 0,
            phase,
        }
    }

    /// Makes each barrier the end of the invocation, or the start of its next phase.
    fn cut_at_barriers(&mut self, module: &mut Module) -> Legal {
        let is_barrier = |inst: &Inst| inst.op == Op::ControlBarrier;
        let func = &module.functions[self.body];
        let outermost = func
            .insts_in(func.body())
            .filter(|&id| is_barrier(&func.insts[id]));
        self.barriers = outermost.count() as u32;
        let all: Vec<_> = live_instructions(module)
            .filter(|(_, inst)| is_barrier(inst))
            .collect();
        if let Some((_, inner)) = all.get(self.barriers as usize) {
            return refuse(
                inner.span,
                "a patch's barrier within a branch, a loop or a called function",
            );
        }
        if self.barriers == 0 {
            return Ok(());
        }
        let length = module.u32(self.barriers + 1);
        for output in &mut self.outputs {
            let name = format!("{}_by_phase", module.global_name(output.private));
            let ty = array_of(module, module.global_type(output.private), Some(length));
            output.history = Some(add_global(module, &name, StorageClass::Private, ty));
        }
        let mut ended = 0;
        rewrite(module, self.body, |b, id| {
            if !is_barrier(&b.func.insts[id]) {
                return Ok(Edit::Keep);
            }
            let last = b.load(Value::Global(self.phase));
            let [this, next] = [ended, ended + 1].map(|phase| b.uint(phase));
            let is_done = b.op(Op::IEqual, Type::BOOL, &[last, this]);
            b.exit_if(is_done, true, Target::Return, &[]);
            // In its last phase, an invocation adds to what those before it have written there.
            let is_last = b.op(Op::IEqual, Type::BOOL, &[last, next]);
            let shown = b.op(Op::Select, Type::U32, &[is_last, next, this]);
            self.restore(b, shown);
            ended += 1;
            Ok(Edit::Remove)
        })
    }

    fn restore(&self, b: &mut Builder, phase: Value) {
        for output in &self.outputs {
            if let Some(history) = output.history {
                let saved = b.access(Value::Global(history), &[phase]);
                copy(b, saved, Value::Global(output.private));
            }
        }
    }

    fn save(&self, b: &mut Builder, phase: Value) {
        for output in &self.outputs {
            if let Some(history) = output.history {
                let saved = b.access(Value::Global(history), &[phase]);
                copy(b, Value::Global(output.private), saved);
            }
        }
    }

    fn run_one(&self, b: &mut Builder, invocation: Value) {
        for &id in &self.initialized {
            let value = b.module.globals[id].initializer.expect("it has one");
            b.store(Value::Global(id), value.into());
        }
        if let Some(id) = self.invocation {
            let scalar = b
                .module
                .global_type(id)
                .as_scalar()
                .expect("it is an integer");
            let value = b.cast(invocation, scalar);
            b.store(Value::Global(id), value);
        }
        b.inst(
            Op::FunctionCall,
            Type::VOID,
            smallvec![Operand::Func(self.body)],
        );
    }

    fn run_all(&self, b: &mut Builder) {
        let count = b.module.u32(self.vertices);
        let first = b.uint(0);
        for phase in 0..=self.barriers {
            let phase = b.uint(phase);
            if self.barriers > 0 {
                b.store(Value::Global(self.phase), phase);
            }
            self.save(b, phase);
            count_up_to(b, count, |b, invocation| {
                self.restore(b, first);
                self.run_one(b, invocation);
                self.save(b, phase);
            });
        }
    }
}

/// Takes `gl_` off a name, or gives one to what has none.
fn name_plainly(module: &mut Module, id: GlobalId, fallback: &str) {
    let name = match module.global_name(id) {
        "" => fallback.to_owned(),
        own => own
            .strip_prefix("gl_")
            .map_or_else(|| own.to_owned(), |rest| format!("own{rest}")),
    };
    module.globals[id].name = Some(module.names.intern(&name));
}
