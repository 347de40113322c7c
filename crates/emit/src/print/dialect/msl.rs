//! The Metal Shading Language. It has no variables outside functions: the entry point declares them, or
//! takes them as parameters, and hands them down by reference under the same names.

use std::collections::BTreeMap;

use glisten_caps::{Stage, formula};
use glisten_grammar::{Decoration, Dim, StorageClass};

use super::*;
use crate::Slot;
use crate::edit::{is_unbounded, live_instructions, semantic};
use crate::slots::{ARGUMENTS, element_count};

pub struct Msl;

impl Dialect for Msl {
    fn is_reserved(&self, name: &str) -> bool {
        reserved::in_msl(name) || ["Descriptor", "raytracing", RAY_PARAMETERS].contains(&name)
    }

    fn type_name(&self, unit: &Unit, ty: Type, usage: Usage) -> String {
        let image = match (unit.module.types.kind(ty), unit.module.types.as_image(ty)) {
            (TypeKind::Array { element, .. }, _) => {
                return format!(
                    "array<{}, {}>",
                    unit.used_type_name(element, usage),
                    unit.length(ty)
                );
            }
            (TypeKind::Other(id), _) => {
                let name = match unit.module.types.others[id].op {
                    Op::TypeRayQueryKHR => {
                        "intersection_query<raytracing::instancing, raytracing::triangle_data>"
                    }
                    _ => "acceleration_structure<raytracing::instancing>",
                };
                return format!("raytracing::{name}");
            }
            (_, None) => return "sampler".into(),
            (_, Some(image)) => image,
        };
        let words = [
            (usage.compared, "depth"),
            (!usage.compared, "texture"),
            (image.dim == Dim::D1, "1d"),
            (image.dim == Dim::D2, "2d"),
            (image.dim == Dim::D3, "3d"),
            (image.dim == Dim::Cube, "cube"),
            (image.dim == Dim::Buffer, "_buffer"),
            (image.multisampled, "_ms"),
            (image.arrayed, "_array"),
        ];
        let name = joined(&words, "");
        let access = match (usage.read, usage.written) {
            _ if !image.storage => "",
            (true, true) => ", access::read_write",
            (false, true) => ", access::write",
            (_, false) => ", access::read",
        };
        format!(
            "{name}<{}{access}>",
            unit.type_name(Type::scalar(image.texel))
        )
    }

    fn literal(&self, unit: &Unit, number: Number) -> Expr {
        let suffix = match number.scalar {
            Scalar::I8 | Scalar::U8 | Scalar::I16 | Scalar::U16 | Scalar::F16 => None,
            Scalar::U32 => Some("u"),
            Scalar::I64 => Some("l"),
            Scalar::U64 => Some("ul"),
            Scalar::F32 => Some("f"),
            _ => Some(""),
        };
        literal(unit, number, suffix, "as_type<float>")
    }

    fn preamble(&self, unit: &Unit, text: &mut Text, rest: &str) {
        let versions =
            unit.shader.support.atoms.iter().filter_map(|atom| {
                Some(atom.to_string().strip_prefix("metal_")?.replace('_', "."))
            });
        let version = versions.max().unwrap_or_default();
        let is_precise =
            live_instructions(unit.module).any(|(_, inst)| inst.flags.has(Flags::NO_CONTRACTION));
        let flags = if is_precise {
            ", with -fno-fast-math"
        } else {
            ""
        };
        text.line(format!("// Compile as Metal {version} or later{flags}."));
        text.line("#include <metal_stdlib>");
        if rest.contains("raytracing::") {
            text.line("#include <metal_raytracing>");
        }
        if is_precise {
            text.line("#pragma STDC FP_CONTRACT OFF");
            text.line("#pragma clang fp reassociate(off)");
        }
        text.gap();
        text.line("using namespace metal;");
        if rest.contains(&format!("{RAY_PARAMETERS}(")) {
            define_ray_parameters(text);
        }
        if unit.globals.iter().any(|&id| is_descriptor_array(unit, id)) {
            text.gap();
            text.line("template <typename T>");
            text.block("struct Descriptor", ["T value;".to_owned()], ";");
        }
    }

    fn constant(&self, unit: &Unit, text: &mut Text, id: ConstId, derived: Option<&str>) {
        let ty = unit.type_name(unit.module.consts[id].ty);
        let name = &unit.names.constants[&id];
        let value = match unit.settable(id) {
            // A function constant cannot size an array.
            (Some(spec_id), default) if derived.is_none() && !unit.shader.lengths.contains(&id) => {
                let given = unit.names.scope.clone().claim(&format!("{name}_given"), "");
                text.line(format!(
                    "constant {ty} {given} [[function_constant({spec_id})]];"
                ));
                format!("is_function_constant_defined({given}) ? {given} : {default}")
            }
            _ => unit.by_macro(text, id, derived),
        };
        text.line(format!("constant {ty} {name} = {value};"));
    }

    fn structure(&self, unit: &Unit, text: &mut Text, id: StructId) {
        let line = |(member, name): (&Member, &str)| match (
            unit.padding(member),
            unit.interface_class(id),
            unit.module.types.kind(member.ty),
        ) {
            (Some([bytes, _]), ..) => format!("char {name}[{bytes}];"),
            (_, Some(class), _) => {
                let element = unit.type_name(unit.module.types.without_arrays(member.ty));
                let length = unit.dimensions(member.ty);
                format!(
                    "{element} {name} [[{}]]{}{length};",
                    attributes(unit, &member.decorations, class),
                    if length.is_empty() { "" } else { " " }
                )
            }
            (
                ..,
                TypeKind::Array {
                    element,
                    length: None,
                    ..
                },
            ) => {
                format!("{} {name}[1];", unit.type_name(element))
            }
            _ => format!("{} {name};", unit.type_name(member.ty)),
        };
        text.block(
            &format!("struct {}", unit.names.structs[&id]),
            unit.members(id).map(line),
            ";",
        );
    }

    fn global(&self, unit: &Unit, text: &mut Text, id: GlobalId) {
        if is_table(unit, id) {
            text.line(format!(
                "constant {} {}{};",
                unit.global_type_name(id),
                unit.names.globals[&id],
                unit.initializer(id)
            ));
        }
    }

    fn signature(
        &self,
        unit: &Unit,
        text: &mut Text,
        id: FuncId,
        params: &[String],
    ) -> Vec<String> {
        let func = &unit.module.functions[id];
        let head = format!(
            "{} {}",
            unit.type_name(func.result),
            unit.names.functions[&id]
        );
        if id == unit.shader.entry().function {
            return entry_point(unit, text, &head);
        }
        let param = |(&param, name): (&InstId, &String)| {
            let (direction, ty, usage) = unit.copied_param(id, param);
            if direction.is_empty() {
                format!("{} {name}", unit.used_type_name(ty, usage))
            } else {
                format!("thread {}& {name}", unit.type_name(ty))
            }
        };
        let passed = self
            .passed_globals(unit, id)
            .into_iter()
            .map(|global| reference(unit, global));
        function_head(
            text,
            &format!("static {head}"),
            &func
                .params()
                .iter()
                .zip(params)
                .map(param)
                .chain(passed)
                .collect::<Vec<_>>(),
            "",
        );
        Vec::new()
    }

    fn local(&self, unit: &Unit, local: &Local) -> String {
        with_value(
            format!("{} {}", unit.type_name(local.ty), local.name),
            local.value,
        )
    }

    fn braces(&self, unit: &Unit, ty: Type) -> Option<String> {
        Some(unit.type_name(ty))
    }

    fn zero(&self, unit: &Unit, ty: Type) -> Option<String> {
        Some(format!("{}{{}}", unit.type_name(ty)))
    }

    fn element(&self, unit: &Unit, id: GlobalId, index: &dyn Fn() -> Expr) -> Option<String> {
        if unit.shader.is_by_address(id) {
            let block = unit.type_name(unit.module.element_type(id));
            return Some(format!(
                "(*reinterpret_cast<device {block}*>({}))",
                index().text
            ));
        }
        if !is_descriptor_array(unit, id) {
            return None;
        }
        let descriptor = format!("{}[{}].value", unit.names.globals[&id], index().text);
        Some(if unit.block_of(id).is_some() {
            format!("(*{descriptor})")
        } else {
            descriptor
        })
    }

    fn passed_globals(&self, unit: &Unit, id: FuncId) -> Vec<GlobalId> {
        unit.reached[id]
            .iter()
            .copied()
            .filter(|&global| !is_table(unit, global) && !unit.shader.is_by_address(global))
            .collect()
    }
}

fn is_table(unit: &Unit, id: GlobalId) -> bool {
    unit.module.globals[id].class == StorageClass::Private && is_constant(&unit.module.globals[id])
}

/// Whether a global is an array of resources without a size, which is a buffer of its own.
fn is_descriptor_array(unit: &Unit, id: GlobalId) -> bool {
    is_unbounded(unit.module, id) && !unit.shader.is_by_address(id)
}

/// The function that turns SPIR-V's ray flags into Metal's.
const RAY_PARAMETERS: &str = "intersection_params_of";

fn define_ray_parameters(text: &mut Text) {
    let settings = [
        (1, "force_opacity(raytracing::forced_opacity::opaque)"),
        (2, "force_opacity(raytracing::forced_opacity::non_opaque)"),
        (4, "accept_any_intersection(true)"),
        (
            16,
            "set_triangle_cull_mode(raytracing::triangle_cull_mode::back)",
        ),
        (
            32,
            "set_triangle_cull_mode(raytracing::triangle_cull_mode::front)",
        ),
        (
            64,
            "set_opacity_cull_mode(raytracing::opacity_cull_mode::opaque)",
        ),
        (
            128,
            "set_opacity_cull_mode(raytracing::opacity_cull_mode::non_opaque)",
        ),
        (
            256,
            "set_geometry_cull_mode(raytracing::geometry_cull_mode::triangle)",
        ),
        (
            512,
            "set_geometry_cull_mode(raytracing::geometry_cull_mode::bounding_box)",
        ),
    ];
    let mut lines = vec!["raytracing::intersection_params params;".to_owned()];
    lines.extend(settings.map(|(bit, call)| format!("if ((flags & {bit}u) != 0u) params.{call};")));
    lines.push("return params;".into());
    text.gap();
    text.block(
        &format!("static raytracing::intersection_params {RAY_PARAMETERS}(uint flags)"),
        lines,
        "",
    );
}

/// The address space of a global that is no texture or sampler.
fn space(unit: &Unit, id: GlobalId) -> Option<&'static str> {
    let global = &unit.module.globals[id];
    let is_mesh = unit.shader.support.stage == Stage::Mesh;
    Some(match global.class {
        StorageClass::Output if is_mesh => "threadgroup",
        StorageClass::TaskPayloadWorkgroupEXT if is_mesh => "const object_data",
        StorageClass::TaskPayloadWorkgroupEXT => "object_data",
        StorageClass::UniformConstant => return None,
        StorageClass::StorageBuffer if is_constant(global) => "const device",
        StorageClass::StorageBuffer => "device",
        StorageClass::Uniform | StorageClass::PushConstant => "constant",
        StorageClass::Workgroup => "threadgroup",
        _ => "thread",
    })
}

/// The type that a resource has in an argument buffer.
fn argument_type(unit: &Unit, id: GlobalId, ty: Type) -> String {
    let name = unit.used_type_name(ty, unit.shader.usage_of(Handle::Global(id)));
    match space(unit, id) {
        Some(space) => format!("{space} {name}*"),
        None => name,
    }
}

/// A global as a parameter.
fn reference(unit: &Unit, id: GlobalId) -> String {
    let name = &unit.names.globals[&id];
    if is_descriptor_array(unit, id) {
        let element = argument_type(unit, id, unit.module.element_type(id));
        return format!("const device Descriptor<{element}>* {name}");
    }
    let ty = unit.global_type_name(id);
    let slot = unit.shader.slots.resources[id];
    let is_in_argument_buffer = slot.is_some_and(|slot| slot.range == ARGUMENTS);
    match space(unit, id) {
        Some(space) => format!("{space} {ty}& {name}"),
        None if is_in_argument_buffer
            && crate::edit::is_array(unit.module, unit.module.global_type(id)) =>
        {
            format!("constant {ty}& {name}")
        }
        None => format!("{ty} {name}"),
    }
}

/// Declares a struct for each set, and gives the parameters. `first_lines` gets a name for each resource in them.
///
/// An argument takes eight bytes, and the ids that this stage does not use are filled, so that every stage has a
/// resource at the same offset.
fn argument_buffers(unit: &Unit, text: &mut Text, first_lines: &mut Vec<String>) -> Vec<String> {
    let mut sets = BTreeMap::<u32, BTreeMap<u32, Vec<GlobalId>>>::new();
    for &id in &unit.globals {
        if let Some(slot) = unit.shader.slots.resources[id].filter(|slot| slot.range == ARGUMENTS) {
            sets.entry(slot.space)
                .or_default()
                .entry(slot.index)
                .or_default()
                .push(id);
        }
    }
    let mut scope = unit.names.scope.clone();
    let mut parameters = Vec::new();
    for (set, arguments) in sets {
        let ty = scope.claim(&format!("Set{set}"), "");
        let buffer = scope.claim(&format!("argument_buffer{set}"), "");
        let mut members = Vec::new();
        let mut next = 0;
        for (index, views) in arguments {
            if index > next {
                let name = scope.claim("unused", "");
                members.push(format!(
                    "constant uint* {name} [[id({next})]] [{}];",
                    index - next
                ));
            }
            let whole = unit.module.global_type(views[0]);
            let name = &unit.names.globals[&views[0]];
            members.push(format!(
                "{} {name} [[id({index})]];",
                argument_type(unit, views[0], whole)
            ));
            next = index + element_count(unit.module, whole);
            for (position, &id) in views.iter().enumerate() {
                let value = match space(unit, id) {
                    None => format!("{buffer}.{name}"),
                    Some(_) if position == 0 => format!("*{buffer}.{name}"),
                    Some(_) => format!(
                        "*({}){buffer}.{name}",
                        argument_type(unit, id, unit.module.global_type(id))
                    ),
                };
                first_lines.push(format!("{} = {value};", reference(unit, id)));
            }
        }
        text.block(&format!("struct {ty}"), members, ";");
        text.gap();
        parameters.push(format!("constant {ty}& {buffer} [[buffer({set})]]"));
    }
    parameters
}

/// The declaration of a global that stands for a mesh or for its grid.
fn special_parameter(unit: &Unit, id: GlobalId) -> Option<String> {
    let signature = unit.shader.signatures.get(&unit.shader.entry().function)?;
    let (_, declaration) = signature
        .parameters
        .iter()
        .find(|parameter| parameter.0 == id)?;
    let element = |id| unit.type_name(unit.module.element_type(id));
    let primitive = signature.output.map_or("void".into(), element);
    Some(
        declaration
            .replace("$T", &element(id))
            .replace("$P", &primitive)
            .replace("$N", &unit.names.globals[&id]),
    )
}

fn entry_point(unit: &Unit, text: &mut Text, head: &str) -> Vec<String> {
    let mut inputs = Vec::new();
    let mut first_lines = Vec::new();
    let mut resources = argument_buffers(unit, text, &mut first_lines);
    let mut bound: Vec<(Slot, &str)> = Vec::new();
    for &id in unit
        .globals
        .iter()
        .filter(|&&id| !is_table(unit, id) && !unit.shader.is_by_address(id))
    {
        if let Some(parameter) = special_parameter(unit, id) {
            inputs.push(parameter);
            continue;
        }
        let global = &unit.module.globals[id];
        let declaration = format!("{} {}", unit.global_type_name(id), unit.names.globals[&id]);
        match (global.class, unit.shader.slots.resources[id]) {
            (_, Some(slot)) if slot.range == ARGUMENTS => {}
            (_, Some(slot)) => {
                let reference = reference(unit, id);
                // A slot is declared once, so a second view of a buffer is a cast of the first.
                if let Some((_, first)) = bound.iter().find(|(other, _)| *other == slot) {
                    let (ty, _) = reference.rsplit_once(' ').expect("a parameter has a name");
                    first_lines.push(match ty.strip_suffix('&') {
                        Some(referent) => format!("{reference} = *({referent}*)&{first};"),
                        None => format!("{reference} = ({ty}){first};"),
                    });
                } else {
                    resources.push(format!("{reference} [[{}({})]]", slot.range, slot.index));
                    bound.push((slot, &unit.names.globals[&id]));
                }
            }
            (StorageClass::Input, _) => inputs.push(format!(
                "{declaration} [[{}]]",
                semantic(unit.module, &global.decorations).unwrap_or("stage_in")
            )),
            (StorageClass::TaskPayloadWorkgroupEXT, _) => {
                inputs.push(format!("{} [[payload]]", reference(unit, id)))
            }
            _ if space(unit, id) == Some("threadgroup") => {
                first_lines.push(format!("threadgroup {declaration};"))
            }
            (StorageClass::Output, _) => first_lines.push(format!("{declaration} = {{}};")),
            _ => first_lines.push(format!("{declaration}{};", unit.initializer(id))),
        }
    }
    if let Some(size) = unit.shader.entry().workgroup_size {
        text.line(format!(
            "// Dispatch with {} threads per threadgroup.",
            size.map(|axis| unit.size(axis)).join(" x ")
        ));
    }
    for mode in unit.modes() {
        text.line(mode);
    }
    let kind = match unit.shader.support.stage {
        Stage::Compute => "kernel",
        Stage::Task => "[[object]]",
        Stage::Mesh => "[[mesh]]",
        stage => stage.name(),
    };
    function_head(
        text,
        &format!("{kind} {head}"),
        &[inputs, resources].concat(),
        "",
    );
    first_lines
}

fn attributes(unit: &Unit, decorations: &Decorations, class: StorageClass) -> String {
    let location = decorations.literal(Decoration::Location).unwrap_or(0);
    let mut all = vec![match (
        semantic(unit.module, decorations),
        unit.shader.support.stage,
        class,
    ) {
        (Some(built_in), ..) => built_in.into(),
        (_, Stage::Vertex, StorageClass::Input) => format!("attribute({location})"),
        (_, Stage::Fragment, StorageClass::Output) => format!("color({location})"),
        _ => format!("user(location{location})"),
    }];
    all.extend(
        decorations
            .literal(Decoration::Index)
            .map(|index| format!("index({index})")),
    );
    let is_position = all[0] == "position" && unit.shader.support.has(formula![metal_2_1]);
    all.extend((is_position && decorations.has(Decoration::Invariant)).then(|| "invariant".into()));
    all.extend(match unit.interpolation(decorations)[..] {
        [] => None,
        ["flat", ..] => Some("flat".into()),
        ["no_perspective"] => Some("center_no_perspective".into()),
        ["no_perspective", place, ..] => Some(format!("{place}_no_perspective")),
        [place, ..] => Some(format!("{place}_perspective")),
    });
    all.join(", ")
}
