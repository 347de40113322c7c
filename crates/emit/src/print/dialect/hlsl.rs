//! HLSL, in the part that FXC's language, DXC's HLSL 2018 and HLSL 2021 share.

use glisten_caps::{Stage, formula};
use glisten_grammar::{BuiltIn, Decoration, Dim, LoopControl, StorageClass};

use super::*;
use crate::edit::{built_in, default_scalars, is_array, semantic};

pub struct Hlsl;

/// Larger variables stay in memory, where DXC does not look for undefined values, and are not worth clearing.
const MAX_CLEARED_SCALARS: u64 = 256;

impl Dialect for Hlsl {
    fn is_reserved(&self, name: &str) -> bool {
        reserved::in_hlsl(name)
    }

    fn type_name(&self, unit: &Unit, ty: Type, usage: Usage) -> String {
        if let TypeKind::Other(id) = unit.module.types.kind(ty) {
            return match unit.module.types.others[id].op {
                Op::TypeRayQueryKHR => "RayQuery<RAY_FLAG_NONE>",
                _ => "RaytracingAccelerationStructure",
            }
            .into();
        }
        let Some(image) = unit.module.types.as_image(ty) else {
            return if usage.compared {
                "SamplerComparisonState"
            } else {
                "SamplerState"
            }
            .into();
        };
        // A cube that is written is an array of its faces.
        let is_faces = image.storage && image.dim == Dim::Cube;
        let kind = match image.dim {
            Dim::Buffer => "Buffer",
            Dim::D1 => "Texture1D",
            Dim::D3 => "Texture3D",
            Dim::Cube if !is_faces => "TextureCube",
            _ => "Texture2D",
        };
        let words = [
            (image.storage, "RW"),
            (true, kind),
            (image.multisampled, "MS"),
            (image.arrayed || is_faces, "Array"),
        ];
        let name = joined(&words, "");
        let format = if image.storage {
            types::format(image.format)
        } else {
            None
        };
        let texel = Type::vector(
            image.texel,
            if format.is_some_and(types::Format::is_word) {
                1
            } else {
                4
            },
        );
        format!(
            "{name}<{}{}>",
            format.map_or("", types::Format::hlsl_range),
            unit.type_name(texel)
        )
    }

    fn literal(&self, unit: &Unit, number: Number) -> Expr {
        let suffix = match number.scalar {
            Scalar::I16 | Scalar::U16 | Scalar::F16 => None,
            Scalar::U32 => Some("u"),
            Scalar::I64 => Some("ll"),
            Scalar::U64 => Some("ull"),
            Scalar::F32 => Some("f"),
            Scalar::F64 => Some("L"),
            _ => Some(""),
        };
        literal(unit, number, suffix, "asfloat")
    }

    fn preamble(&self, unit: &Unit, text: &mut Text, _: &str) {
        let support = &unit.shader.support;
        let model = support
            .atoms
            .iter()
            .filter_map(|atom| Some(atom.to_string().strip_prefix("sm_")?.to_string()))
            .max();
        let target = match support.stage {
            Stage::Vertex => "vs",
            Stage::TessControl => "hs",
            Stage::TessEvaluation => "ds",
            Stage::Geometry => "gs",
            Stage::Task => "as",
            Stage::Mesh => "ms",
            Stage::Fragment => "ps",
            Stage::Compute => "cs",
            _ => "lib",
        };
        let is_narrow = [Scalar::F16, Scalar::I16, Scalar::U16]
            .into_iter()
            .any(|scalar| unit.has_scalar(scalar));
        let flags = [
            (is_narrow, "-enable-16bit-types"),
            (support.has(formula![hlsl_spirv]), "-spirv"),
        ];
        let flags = joined(&flags, " and ");
        let with = if flags.is_empty() { "" } else { " with " };
        text.line(format!(
            "// Compile as {target}_{}{with}{flags}.",
            model.unwrap_or_default()
        ));
    }

    fn constant(&self, unit: &Unit, text: &mut Text, id: ConstId, derived: Option<&str>) {
        let value = unit.by_macro(text, id, derived);
        text.line(format!(
            "static const {} {} = {value};",
            unit.type_name(unit.module.consts[id].ty),
            unit.names.constants[&id]
        ));
    }

    fn structure(&self, unit: &Unit, text: &mut Text, id: StructId) {
        let is_target = unit.shader.support.stage == Stage::Fragment
            && unit.interface_class(id) == Some(StorageClass::Output);
        let is_attribute = unit.shader.support.stage == Stage::Vertex
            && unit.interface_class(id) == Some(StorageClass::Input);
        let line = |(member, name): (&Member, &str)| {
            let decorations = &member.decorations;
            let place = match (
                semantic(unit.module, decorations),
                decorations.literal(Decoration::Location),
            ) {
                _ if unit.interface_class(id).is_none() => {
                    return member_line(unit, member, name, "");
                }
                (Some(built_in), _) => built_in.into(),
                (_, Some(location)) if is_target => {
                    format!(
                        "SV_Target{}",
                        location + decorations.literal(Decoration::Index).unwrap_or(0)
                    )
                }
                (_, location) => {
                    let location = location.unwrap_or(0);
                    match unit.shader.slot_map.semantic(location) {
                        Some(own) if is_attribute => own.into(),
                        _ => format!("TEXCOORD{location}"),
                    }
                }
            };
            let words = decorations
                .has(Decoration::Invariant)
                .then_some("precise")
                .into_iter()
                .chain(unit.interpolation(decorations));
            prefix(words) + &member_line(unit, member, name, &format!(" : {place}"))
        };
        text.block(
            &format!("struct {}", unit.names.structs[&id]),
            unit.members(id).map(line),
            ";",
        );
    }

    fn global(&self, unit: &Unit, text: &mut Text, id: GlobalId) {
        let mut parameters = unit
            .shader
            .signatures
            .values()
            .flat_map(|it| &it.parameters);
        if unit.shader.is_by_address(id) || parameters.any(|parameter| parameter.0 == id) {
            return;
        }
        let global = &unit.module.globals[id];
        let ty = unit.module.global_type(id);
        let name = &unit.names.globals[&id];
        let register = unit.shader.slots.resources[id].map_or(String::new(), |slot| {
            let space = if unit.shader.support.has(formula![sm_5_1]) {
                format!(", space{}", slot.space)
            } else {
                String::new()
            };
            format!(" : register({}{}{space})", slot.range, slot.index)
        });
        if let Some((block_name, block)) = unit.names.blocks.get(&id).zip(unit.block_of(id)) {
            let line = |(member, name): (&Member, &str)| {
                let place = |offset: u32| {
                    format!(
                        " : packoffset(c{}{})",
                        offset / 16,
                        ["", ".y", ".z", ".w"][offset as usize / 4 % 4]
                    )
                };
                member_line(
                    unit,
                    member,
                    name,
                    &member
                        .decorations
                        .literal(Decoration::Offset)
                        .map_or(String::new(), place),
                )
            };
            return text.block(
                &format!("cbuffer {block_name}{register}"),
                unit.members(block).map(line),
                ";",
            );
        }
        let declarator = || unit.declarator(ty, unit.shader.usage_of(Handle::Global(id)), name);
        let line = match global.class {
            StorageClass::Input | StorageClass::Output => return,
            StorageClass::Private
            | StorageClass::RayPayloadKHR
            | StorageClass::CallableDataKHR
            | StorageClass::HitAttributeKHR => format!(
                "static {}{}{};",
                if is_constant(global) { "const " } else { "" },
                declarator(),
                unit.initializer(id)
            ),
            StorageClass::Workgroup | StorageClass::TaskPayloadWorkgroupEXT => {
                format!("groupshared {};", declarator())
            }
            StorageClass::Uniform
            | StorageClass::PushConstant
            | StorageClass::ShaderRecordBufferKHR => {
                // DXC warns of these marks unless it makes SPIR-V.
                let marks = [
                    (StorageClass::PushConstant, "[[vk::push_constant]]"),
                    (
                        StorageClass::ShaderRecordBufferKHR,
                        "[[vk::shader_record_ext]]",
                    ),
                ];
                if let Some((_, mark)) = marks.iter().find(|mark| mark.0 == global.class) {
                    // DXC warns of the mark when it makes DXIL. Slang needs it, and defines neither macro.
                    let guard = "#if defined(__spirv__) || !defined(__hlsl_dx_compiler)";
                    for line in [guard, mark, "#endif"] {
                        text.line(line);
                    }
                }
                format!(
                    "ConstantBuffer<{}> {name}{}{register};",
                    unit.type_name(unit.module.types.without_arrays(ty)),
                    unit.dimensions(ty)
                )
            }
            _ => {
                let is_coherent = global.decorations.has(Decoration::Coherent)
                    || global.decorations.has(Decoration::Volatile);
                format!(
                    "{}{}{register};",
                    if is_coherent && declarator().starts_with("RW") {
                        "globallycoherent "
                    } else {
                        ""
                    },
                    declarator()
                )
            }
        };
        text.line(line);
    }

    fn signature(
        &self,
        unit: &Unit,
        text: &mut Text,
        id: FuncId,
        params: &[String],
    ) -> Vec<String> {
        let func = &unit.module.functions[id];
        let name = &unit.names.functions[&id];
        let param = |(&param, name): (&InstId, &String)| {
            let (direction, ty, usage) = unit.copied_param(id, param);
            format!("{direction}{}", unit.declarator(ty, usage, name))
        };
        let mut params: Vec<String> = func.params().iter().zip(params).map(param).collect();
        let mut first_lines = Vec::new();
        if id == unit.shader.entry().function {
            for mode in unit.modes() {
                text.line(mode);
            }
            if let Some(size) = unit.workgroup_macros() {
                text.line(format!("[numthreads({})]", size.join(", ")));
            }
        }
        if let Some(signature) = unit.shader.signatures.get(&id) {
            let patch_function = unit
                .shader
                .patch_function
                .map_or("", |id| &unit.names.functions[&id]);
            for attribute in &signature.attributes {
                text.line(attribute.replace("$F", patch_function));
            }
            for (id, declaration) in &signature.parameters {
                let ty = unit.type_name(unit.module.element_type(*id));
                params.push(
                    declaration
                        .replace("$T", &ty)
                        .replace("$N", &unit.names.globals[id]),
                );
            }
            first_lines.extend(signature.output.map(|id| cleared(unit, id)));
        } else if id == unit.shader.entry().function {
            let declare =
                |id: GlobalId| format!("{} {}", unit.global_type_name(id), unit.names.globals[&id]);
            // Registers are given out in this order: the position, the locations, and what only this stage has.
            let mut inputs: Vec<GlobalId> = unit.globals_of(StorageClass::Input).collect();
            inputs.sort_by_key(|&id| match built_in(&unit.module.globals[id].decorations) {
                Some(BuiltIn::FragCoord) => 0,
                None => 1,
                Some(_) => 2,
            });
            for id in inputs {
                let decorations = &unit.module.globals[id].decorations;
                let declaration = prefix(unit.interpolation(decorations)) + &declare(id);
                params.push(match semantic(unit.module, decorations) {
                    Some(name) => format!("{declaration} : {name}"),
                    None => declaration,
                });
            }
            first_lines.extend(
                unit.globals_of(StorageClass::Output)
                    .map(|id| cleared(unit, id)),
            );
        }
        // An array can be returned only under a name.
        let result = if is_array(unit.module, func.result) {
            let alias = unit
                .names
                .scope
                .clone()
                .claim(&format!("{name}_result"), "");
            text.line(format!(
                "typedef {};",
                unit.declarator(func.result, Usage::default(), &alias)
            ));
            alias
        } else {
            unit.type_name(func.result)
        };
        function_head(text, &format!("{result} {name}"), &params, "");
        first_lines
    }

    fn local(&self, unit: &Unit, local: &Local) -> String {
        let precise = if local.flags.has(Flags::NO_CONTRACTION) {
            "precise "
        } else {
            ""
        };
        let declaration = format!(
            "{precise}{}",
            unit.declarator(local.ty, Usage::default(), local.name)
        );
        // SPIR-V lets an undefined value be stored, as when a struct is partly set, and DXC does not.
        let must_clear = local.kind == LocalKind::Variable
            && !unit.module.types.is_handle(local.ty)
            && default_scalars(unit.module, local.ty) <= MAX_CLEARED_SCALARS;
        if local.value.is_none() && must_clear {
            let element = unit.type_name(unit.module.types.without_arrays(local.ty));
            return format!("{declaration} = ({element}{})0", unit.dimensions(local.ty));
        }
        with_value(declaration, local.value)
    }

    fn is_inline_block(&self, definition: &Struct) -> bool {
        definition.decorations.has(Decoration::Block)
    }

    fn has_constructors(&self) -> bool {
        false
    }

    fn has_fall_through(&self) -> bool {
        false
    }

    /// Only since HLSL 2021.
    fn scopes_counters(&self) -> bool {
        false
    }

    fn braces(&self, _: &Unit, _: Type) -> Option<String> {
        Some(String::new())
    }

    fn zero(&self, unit: &Unit, ty: Type) -> Option<String> {
        let is_struct = unit.module.types.as_struct(ty).is_some();
        is_struct.then(|| format!("({})0", unit.type_name(ty)))
    }

    fn precise(&self, _: &Unit) -> Option<&'static str> {
        Some("precise ")
    }

    fn loop_hint(&self, control: u32) -> &'static str {
        let hints = [
            (control & LoopControl::Unroll.0 != 0, "[unroll] "),
            (control & LoopControl::DontUnroll.0 != 0, "[loop] "),
        ];
        present(hints).next().unwrap_or("")
    }
}

/// The declaration of a struct of outputs, none of which DXC lets be undefined.
fn cleared(unit: &Unit, id: GlobalId) -> String {
    let ty = unit.global_type_name(id);
    format!("{ty} {} = ({ty})0;", unit.names.globals[&id])
}

/// A matrix is held transposed, so SPIR-V's columns are HLSL's rows.
fn member_line(unit: &Unit, member: &Member, name: &str, place: &str) -> String {
    let order = match unit.module.types.without_arrays(member.ty).shape() {
        Some(shape) if shape.is_matrix() && member.decorations.has(Decoration::RowMajor) => {
            "column_major "
        }
        Some(shape) if shape.is_matrix() => "row_major ",
        _ => "",
    };
    unit.padding_words(member, name).unwrap_or_else(|| {
        format!(
            "{order}{}{place};",
            unit.declarator(member.ty, Usage::default(), name)
        )
    })
}
