//! The declarations of GLSL's global variables and blocks, with their qualifiers.

use glisten_caps::{Stage, formula};
use glisten_grammar::{Decoration, Dim, ExecutionMode, StorageClass};
use glisten_ir::layout::Packing;

use super::*;
use crate::edit::semantic;
use crate::legalize::interface::{is_arrayed, per_vertex_type};

pub fn declare(unit: &Unit, text: &mut Text, id: GlobalId) {
    let global = &unit.module.globals[id];
    let ty = unit.module.global_type(id);
    let name = &unit.names.globals[&id];
    if semantic(unit.module, &global.decorations).is_some() {
        if !unit.shader.subscripts.contains_key(&id) {
            built_in(unit, text, id);
        }
        return;
    }
    let storage = storage_word(unit, id);
    let is_varying = matches!(global.class, StorageClass::Input | StorageClass::Output);
    let rates = [
        (Decoration::Patch, "patch"),
        (Decoration::PerPrimitiveEXT, "perprimitiveEXT"),
        (Decoration::PerVertexKHR, "pervertexEXT"),
    ];
    let rates = rates.map(|(kind, word)| {
        (
            is_varying && glisten_ir::interface::has_throughout(unit.module, id, kind),
            word,
        )
    });
    // The device decides how long the arrays of a patch's vertices are.
    let stage = unit.shader.support.stage;
    let is_patch = matches!(stage, Stage::TessControl | Stage::TessEvaluation)
        && global.class == StorageClass::Input
        && is_arrayed(unit.shader, id);
    let (ty, name) = match unit.module.types.part(ty, 0) {
        Some(element) if is_patch => (element, &format!("{name}[]")),
        _ => (ty, name),
    };
    let head = format!(
        "{}{}{}{}{}{storage}",
        verbatim::decorations(unit, &global.decorations, global.class),
        layout(variable_layout(unit, id)),
        prefix(present(rates)),
        varying_words(unit, &global.decorations, global.class),
        memory_words(unit, id)
    );
    if let Some((block_name, block)) = unit.names.blocks.get(&id).zip(unit.block_of(id)) {
        let member = |(member, name)| block_member(unit, member, name, global.class);
        let tail = if name.is_empty() || unit.shader.is_by_address(id) {
            ";".into()
        } else {
            format!(" {name}{};", unit.dimensions(ty))
        };
        return text.block(
            &format!("{head}{block_name}"),
            unit.members(block).map(member),
            &tail,
        );
    }
    let value = if global.class == StorageClass::Workgroup && global.initializer.is_some() {
        " = {}".into()
    } else {
        unit.initializer(id)
    };
    text.line(format!(
        "{head}{}{value};",
        qualified(
            unit,
            ty,
            is_relaxed(&global.decorations),
            unit.shader.usage_of(Handle::Global(id)),
            name
        )
    ));
}

fn storage_word(unit: &Unit, id: GlobalId) -> &'static str {
    let global = &unit.module.globals[id];
    match global.class {
        _ if unit.shader.shared_blocks.contains(&id) => "shared ",
        // The stage has no `in`, and this is a built-in that GLSL has no name for.
        StorageClass::Input if unit.shader.support.stage == Stage::Compute => {
            "spirv_storage_class(1) "
        }
        StorageClass::Input => "in ",
        StorageClass::Output => "out ",
        StorageClass::StorageBuffer | StorageClass::ShaderRecordBufferKHR => "buffer ",
        StorageClass::RayPayloadKHR => "rayPayloadEXT ",
        StorageClass::IncomingRayPayloadKHR => "rayPayloadInEXT ",
        StorageClass::CallableDataKHR => "callableDataEXT ",
        StorageClass::IncomingCallableDataKHR => "callableDataInEXT ",
        StorageClass::HitAttributeKHR => "hitAttributeEXT ",
        StorageClass::HitObjectAttributeEXT => "hitObjectAttributeEXT ",
        StorageClass::HitObjectAttributeNV => "hitObjectAttributeNV ",
        StorageClass::TaskPayloadWorkgroupEXT => "taskPayloadSharedEXT ",
        StorageClass::Workgroup => "shared ",
        StorageClass::Private if is_constant(global) => "const ",
        StorageClass::Private => "",
        _ => "uniform ",
    }
}

fn block_member(unit: &Unit, member: &Member, name: &str, class: StorageClass) -> String {
    if let Some(padding) = unit.padding_words(member, name) {
        return padding;
    }
    let decorations = &member.decorations;
    let mut items = numbered(unit, decorations, class);
    if class != StorageClass::Output
        && let Some(offset) = decorations.literal(Decoration::Offset)
    {
        items.push(format!("offset = {offset}"));
    }
    if decorations.has(Decoration::RowMajor) {
        items.push("row_major".into());
    }
    format!(
        "{}{}{}{};",
        verbatim::decorations(unit, decorations, class),
        layout(items),
        varying_words(unit, decorations, class),
        qualified(
            unit,
            member.ty,
            is_relaxed(decorations),
            Usage::default(),
            name
        )
    )
}

/// The numbers of an input or output. Where a version has no locations, the stages are matched by name.
fn numbered(unit: &Unit, decorations: &Decorations, class: StorageClass) -> Vec<String> {
    let support = &unit.shader.support;
    let has_locations = match (support.stage, class) {
        (Stage::Vertex, StorageClass::Input) | (Stage::Fragment, StorageClass::Output) => true,
        (_, StorageClass::Input | StorageClass::Output) => {
            support.has(formula![glsl_440 | essl_310 | vulkan])
        }
        _ => support.has(formula![glsl_430 | essl_310]),
    };
    let kinds = [
        (Decoration::Location, "location", has_locations),
        (Decoration::Component, "component", true),
        (Decoration::Index, "index", true),
        (
            Decoration::Stream,
            "stream",
            support.stage == Stage::Geometry && support.has(formula![glsl_400]),
        ),
        (Decoration::XfbBuffer, "xfb_buffer", true),
        (Decoration::XfbStride, "xfb_stride", true),
        (
            Decoration::Offset,
            "xfb_offset",
            class == StorageClass::Output,
        ),
        (
            Decoration::InputAttachmentIndex,
            "input_attachment_index",
            support.is_vulkan(),
        ),
    ];
    let mut items = Vec::new();
    for (kind, word, is_allowed) in kinds {
        if is_allowed && let Some(number) = decorations.literal(kind) {
            items.push(format!("{word} = {number}"));
        }
    }
    items
}

fn variable_layout(unit: &Unit, id: GlobalId) -> Vec<String> {
    let global = &unit.module.globals[id];
    let support = &unit.shader.support;
    let mut items = numbered(unit, &global.decorations, global.class);
    match (global.set_and_binding(), unit.shader.slots.resources[id]) {
        _ if global.class == StorageClass::PushConstant => items.push("push_constant".into()),
        _ if global.class == StorageClass::ShaderRecordBufferKHR => {
            items.push("shaderRecordEXT".into())
        }
        (Some((set, binding)), _) if support.is_vulkan() => {
            items.push(format!("set = {set}, binding = {binding}"))
        }
        (_, Some(slot)) if support.has(formula![glsl_420 | essl_310]) => {
            items.push(format!("binding = {}", slot.index))
        }
        _ => {}
    }
    if global.class == StorageClass::TileAttachmentQCOM {
        items.push("tile_attachmentQCOM".into());
    }
    if let Some(Subscript::Heap { stride }) = unit.shader.subscripts.get(&id) {
        items.push("descriptor_heap".into());
        items.extend(stride.map(|bytes| format!("descriptor_stride = {bytes}")));
    }
    if let Some(Subscript::Address { align }) = unit.shader.subscripts.get(&id) {
        items.push(format!(
            "buffer_reference, buffer_reference_align = {align}"
        ));
    }
    let packing = unit.block_of(id).and_then(|block| {
        unit.module.types.structs[block]
            .decorations
            .literal(Decoration::Block)
    });
    let packings = [
        (Packing::Std140, "std140"),
        (Packing::Std430, "std430"),
        (Packing::Scalar, "scalar"),
    ];
    for (known, word) in packings {
        if packing == Some(known as u32) {
            items.push(word.into());
        }
    }
    let image = unit.module.types.as_image(unit.module.element_type(id));
    items.extend(
        image
            .and_then(|image| types::format(image.format))
            .map(|format| format.glsl.into()),
    );
    items
}

fn varying_words(unit: &Unit, decorations: &Decorations, class: StorageClass) -> String {
    let is_invariant = decorations.has(Decoration::Invariant)
        && class == StorageClass::Output
        && unit.shader.support.stage != Stage::Fragment;
    prefix(
        is_invariant
            .then_some("invariant")
            .into_iter()
            .chain(unit.interpolation(decorations)),
    )
}

fn memory_words(unit: &Unit, id: GlobalId) -> String {
    let global = &unit.module.globals[id];
    let usage = unit.shader.usage_of(Handle::Global(id));
    let image = unit.module.types.as_image(unit.module.element_type(id));
    let image = image.filter(|image| image.storage && image.dim != Dim::SubpassData);
    let is_tensor = unit.module.descriptor_kind(id) == Some(Descriptor::Tensor);
    let is_buffer =
        global.class == StorageClass::StorageBuffer && !unit.shader.shared_blocks.contains(&id);
    if image.is_none() && !is_buffer && !is_tensor {
        return String::new();
    }
    // ESSL wants most images, and GLSL those without a format, to say which way they are used.
    let must_say = image.is_some_and(|image| {
        types::format(image.format)
            .is_none_or(|format| unit.shader.support.is_es() && !format.is_word())
    });
    let has = |decoration| global.decorations.has(decoration);
    prefix(present([
        (has(Decoration::Coherent), "coherent"),
        (has(Decoration::Volatile), "volatile"),
        (has(Decoration::Restrict), "restrict"),
        (
            has(Decoration::NonWritable) || must_say && usage.read && !usage.written,
            "readonly",
        ),
        (
            has(Decoration::NonReadable) || must_say && !usage.read,
            "writeonly",
        ),
    ]))
}

/// Declares a built-in again, if there is something to say of it.
fn built_in(unit: &Unit, text: &mut Text, id: GlobalId) {
    let global = &unit.module.globals[id];
    let name = &unit.names.globals[&id];
    let modes = &unit.shader.entry().modes;
    let depths = [
        (ExecutionMode::DepthGreater, "greater"),
        (ExecutionMode::DepthLess, "less"),
        (ExecutionMode::DepthUnchanged, "unchanged"),
    ];
    if name.ends_with("Distance") {
        let direction = if global.class == StorageClass::Input {
            "in"
        } else {
            "out"
        };
        text.line(format!(
            "{direction} {};",
            unit.declarator(unit.module.global_type(id), Usage::default(), name)
        ));
    } else if let Some((_, test)) = depths
        .iter()
        .find(|depth| name == "gl_FragDepth" && modes.has(depth.0))
        && unit.shader.support.has(formula![glsl_420])
    {
        text.line(format!("layout(depth_{test}) out float {name};"));
    }
    if global.decorations.has(Decoration::Invariant) && global.class == StorageClass::Output {
        text.line(format!("invariant {name};"));
    }
}

/// Declares an array of built-in blocks again, if it has distances, whose count only that can give.
pub fn per_vertex_block(unit: &Unit, text: &mut Text, array: &'static str) {
    let mut members = unit.globals.clone();
    members.retain(|id| unit.shader.subscripts.get(id) == Some(&Subscript::MemberOf(array)));
    if !members
        .iter()
        .any(|id| unit.names.globals[id].ends_with("Distance"))
    {
        return;
    }
    let line = |id: &GlobalId| {
        let ty = per_vertex_type(unit.shader, *id);
        format!(
            "{};",
            unit.declarator(ty, Usage::default(), &unit.names.globals[id])
        )
    };
    let head = match array {
        "gl_in" => "in gl_PerVertex",
        "gl_out" => "out gl_PerVertex",
        _ => "out gl_MeshPerVertexEXT",
    };
    text.block(head, members.iter().map(line), &format!(" {array}[];"));
}
