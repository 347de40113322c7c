//! Gives the payloads of rays and of mesh tasks the forms that the languages have.
//!
//! After: in GLSL, each payload has a location, and ops name that in its place. In HLSL and MSL, each payload and hit
//! attribute is a struct, a stage has those that HLSL demands of it, and a task shader dispatches once, as it ends.
//! In both, the interface lists them.

use glisten_caps::Stage;
use glisten_grammar::{Decoration, StorageClass as Class};
use glisten_ir::*;
use glisten_targets::languages::Language;

use crate::edit::*;
use crate::shader::Shader;
use crate::support::Legal;

fn is_payload(class: Class) -> bool {
    matches!(
        class,
        Class::RayPayloadKHR
            | Class::IncomingRayPayloadKHR
            | Class::CallableDataKHR
            | Class::IncomingCallableDataKHR
            | Class::HitAttributeKHR
            | Class::TaskPayloadWorkgroupEXT
    )
}

/// The ops whose last operand is a whole payload.
fn takes_payload(op: Op) -> bool {
    matches!(
        op,
        Op::TraceRayKHR
            | Op::ExecuteCallableKHR
            | Op::EmitMeshTasksEXT
            | Op::HitObjectTraceRayEXT
            | Op::HitObjectExecuteShaderEXT
    )
}

pub fn pass_payloads(shader: &mut Shader) -> Legal {
    if shader.has_plain_stage() {
        return Ok(());
    }
    // One that comes from another stage is declared even if nothing uses it, so that the two agree on its size.
    let mut payloads = shader.used_globals();
    payloads.retain(|&id| is_payload(shader.module.globals[id].class));
    for (id, global) in shader.module.globals.iter() {
        let is_incoming = matches!(
            global.class,
            Class::IncomingRayPayloadKHR | Class::IncomingCallableDataKHR | Class::HitAttributeKHR
        );
        let has_one = payloads
            .iter()
            .any(|&known| shader.module.globals[known].class == global.class);
        if is_incoming && global.kept && !has_one && shader.module.entry_points.len() == 1 {
            payloads.push(id);
        }
    }
    if shader.language() == Language::Glsl {
        name_by_location(&mut shader.module, &payloads)?;
    } else {
        add_missing(&mut shader.module, shader.support.stage, &mut payloads);
        for &id in &payloads {
            make_struct(&mut shader.module, id)?;
        }
        add_operands(shader, &payloads)?;
    }
    shader.module.entry_points[0].interface.extend(payloads);
    Ok(())
}

fn name_by_location(module: &mut Module, payloads: &[GlobalId]) -> Legal {
    for (location, &id) in (0..).zip(payloads) {
        let global = &mut module.globals[id];
        global.decorations.remove(Decoration::Location);
        if !matches!(
            global.class,
            Class::HitAttributeKHR | Class::TaskPayloadWorkgroupEXT
        ) {
            global.decorations.add(Decoration::Location, &[location]);
        }
    }
    rewrite_all(module, |b, id| {
        let inst = &mut b.func.insts[id];
        if takes_payload(inst.op)
            && let Some(last) = inst.args.last_mut()
            && let Operand::Value(Value::Global(payload)) = *last
            && let Some(location) = b.module.globals[payload]
                .decorations
                .literal(Decoration::Location)
        {
            *last = b.module.i32(location as i32).into();
        }
        Ok(Edit::Keep)
    })
}

fn add_missing(module: &mut Module, stage: Stage, payloads: &mut Vec<GlobalId>) {
    let demanded: &[Class] = match stage {
        Stage::Task => &[Class::TaskPayloadWorkgroupEXT],
        Stage::Intersection => &[Class::HitAttributeKHR],
        Stage::AnyHit | Stage::ClosestHit => {
            &[Class::IncomingRayPayloadKHR, Class::HitAttributeKHR]
        }
        Stage::Miss => &[Class::IncomingRayPayloadKHR],
        Stage::Callable => &[Class::IncomingCallableDataKHR],
        _ => &[],
    };
    for &class in demanded {
        if payloads.iter().all(|&id| module.globals[id].class != class) {
            payloads.push(match class {
                Class::HitAttributeKHR => {
                    add_global(module, "attributes", class, Type::vector(Scalar::F32, 2))
                }
                _ => add_global(module, "payload", class, Type::U32),
            });
        }
    }
}

fn make_struct(module: &mut Module, id: GlobalId) -> Legal {
    let ty = module.global_type(id);
    if let TypeKind::Struct(own) = module.types.kind(ty) {
        module.types.structs[own]
            .decorations
            .remove(Decoration::Block);
        return Ok(());
    }
    let class = module.globals[id].class;
    let name = if class == Class::HitAttributeKHR {
        "Attributes"
    } else {
        "Payload"
    };
    let members = vec![member(module, "value", ty)];
    let wrapper = add_struct(module, name, members);
    retype_global(module, id, class, wrapper);
    rewrite_all(module, |b, inst| {
        for at in 0..b.func.insts[inst].args.len() {
            let user = &b.func.insts[inst];
            if user.args[at] == Operand::Value(Value::Global(id)) && !takes_payload(user.op) {
                b.func.insts[inst].args[at] = b.part_pointer(Value::Global(id), 0).into();
            }
        }
        Ok(Edit::Keep)
    })
}

fn add_operands(shader: &mut Shader, payloads: &[GlobalId]) -> Legal {
    let module = &mut shader.module;
    let of_class = |class| {
        payloads
            .iter()
            .copied()
            .find(|&id| module.globals[id].class == class)
    };
    match (
        shader.support.stage,
        of_class(Class::HitAttributeKHR),
        of_class(Class::TaskPayloadWorkgroupEXT),
    ) {
        (Stage::Intersection, Some(attributes), _) => rewrite_all(module, |b, id| {
            if b.func.insts[id].op == Op::ReportIntersectionKHR {
                b.func.insts[id].args.push(Value::Global(attributes).into());
            }
            Ok(Edit::Keep)
        }),
        (Stage::Task, _, Some(payload)) => dispatch_once(module, payload),
        _ => Ok(()),
    }
}

/// The entry point holds every `EmitMeshTasksEXT` by now. It becomes a function that leaves the counts to a new one.
fn dispatch_once(module: &mut Module, payload: GlobalId) -> Legal {
    let body = module.entry_points[0].function;
    let counts = add_global(
        module,
        "mesh_groups",
        Class::Private,
        Type::vector(Scalar::U32, 3),
    );
    rewrite(module, body, |b, id| {
        let inst = b.func.insts[id].clone();
        if inst.op != Op::EmitMeshTasksEXT {
            return Ok(Edit::Keep);
        }
        let axes = [0, 1, 2].map(|axis| b.cast(inst.value(axis), Scalar::U32));
        let value = b.op(Op::CompositeConstruct, Type::vector(Scalar::U32, 3), &axes);
        b.store(Value::Global(counts), value);
        Ok(Edit::Remove)
    })?;
    for region in module.functions[body].regions.values_mut() {
        let ends_in_instruction = matches!(region.nodes.last(), Some(Node::Inst(_)));
        if region.exit.target == Target::Unreachable && ends_in_instruction {
            region.exit.target = Target::Return;
        }
    }
    wrap_entry_point(module, "task", |b, body| {
        b.inst(Op::FunctionCall, Type::VOID, smallvec![Operand::Func(body)]);
        let value = b.load(Value::Global(counts));
        let [x, y, z] = [0, 1, 2].map(|axis| b.extract(value, axis));
        b.op(
            Op::EmitMeshTasksEXT,
            Type::VOID,
            &[x, y, z, Value::Global(payload)],
        );
    });
    // The body may read inputs, which are parameters of the entry point.
    super::inlining::inline_users_of_parameters(module)
}
