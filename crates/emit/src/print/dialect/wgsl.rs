//! The WebGPU Shading Language.

use glisten_caps::{Stage, formula};
use glisten_grammar::{Decoration, Dim, StorageClass};

use super::*;
use crate::edit::semantic;

pub struct Wgsl;

/// A constant expression must not be infinite, so such a value comes from a function.
const FROM_BITS: &str = "float_from_bits";

/// Each extension, and the text that shows the need for it.
const EXTENSIONS: &[(&str, &str)] = &[
    ("clip_distances", "@builtin(clip_distances)"),
    ("dual_source_blending", "@blend_src("),
    ("primitive_index", "@builtin(primitive_index)"),
];

impl Dialect for Wgsl {
    fn is_reserved(&self, name: &str) -> bool {
        reserved::in_wgsl(name) || name == FROM_BITS
    }

    fn type_name(&self, unit: &Unit, ty: Type, usage: Usage) -> String {
        let image = match (unit.module.types.kind(ty), unit.module.types.as_image(ty)) {
            (
                TypeKind::Array {
                    element,
                    length: None,
                    ..
                },
                _,
            ) => {
                return format!("array<{}>", unit.type_name(element));
            }
            (TypeKind::Array { element, .. }, _) => {
                return format!("array<{}, {}>", unit.type_name(element), unit.length(ty));
            }
            (_, None) => {
                return if usage.compared {
                    "sampler_comparison"
                } else {
                    "sampler"
                }
                .into();
            }
            (_, Some(image)) => image,
        };
        let words = [
            (usage.compared, "_depth"),
            (image.storage, "_storage"),
            (image.multisampled, "_multisampled"),
            (image.dim == Dim::D1, "_1d"),
            (image.dim == Dim::D2, "_2d"),
            (image.dim == Dim::D3, "_3d"),
            (image.dim == Dim::Cube, "_cube"),
            (image.arrayed, "_array"),
        ];
        let name = joined(&words, "");
        let access = if !usage.written {
            "read"
        } else if usage.read {
            "read_write"
        } else {
            "write"
        };
        match types::format(image.format) {
            _ if usage.compared => format!("texture{name}"),
            Some(format) if image.storage => format!("texture{name}<{}, {access}>", format.wgsl),
            _ => format!(
                "texture{name}<{}>",
                unit.type_name(Type::scalar(image.texel))
            ),
        }
    }

    fn literal(&self, unit: &Unit, number: Number) -> Expr {
        let suffix = match number.scalar {
            Scalar::U32 => "u",
            Scalar::F16 => "h",
            // Read as an abstract float, its shortest digits are above it.
            Scalar::F32 if number.as_f64().abs() == f64::from(f32::MAX) => {
                return Expr::term(format!("{:e}", number.as_f64()));
            }
            _ => "",
        };
        literal(unit, number, Some(suffix), FROM_BITS)
    }

    fn preamble(&self, unit: &Unit, text: &mut Text, rest: &str) {
        let used = EXTENSIONS
            .iter()
            .map(|&(name, sign)| (rest.contains(sign), name));
        let asked = [
            (unit.has_scalar(Scalar::F16), "f16"),
            (
                unit.shader.support.has(formula![wgsl_subgroups]),
                "subgroups",
            ),
        ];
        for name in present(used.chain(asked)) {
            text.line(format!("enable {name};"));
        }
        // WGSL proves less about uniformity than a shader's author knows, and SPIR-V asks for no proof.
        let takes_derivatives = [
            "textureSample(",
            "textureSampleBias(",
            "textureSampleCompare(",
            "dpd",
            "fwidth",
        ]
        .iter()
        .any(|call| rest.contains(call));
        let branches = |&id: &FuncId| unit.module.functions[id].live_regions().len() > 1;
        let may_diverge =
            unit.functions.iter().any(branches) || rest.contains("&&") || rest.contains("||");
        if may_diverge && takes_derivatives {
            text.line("diagnostic(off, derivative_uniformity);");
        }
        if unit.shader.support.has(formula![wgsl_subgroups]) {
            text.line("diagnostic(off, subgroup_uniformity);");
        }
        if rest.contains(FROM_BITS) {
            text.block(
                &format!("fn {FROM_BITS}(bits: u32) -> f32"),
                ["return bitcast<f32>(bits);".into()],
                "",
            );
        }
    }

    fn constant(&self, unit: &Unit, text: &mut Text, id: ConstId, derived: Option<&str>) {
        let (spec_id, default) = unit.settable(id);
        let spec_id = if derived.is_some() { None } else { spec_id };
        let rest = format!(
            "{}: {} = {};",
            unit.names.constants[&id],
            unit.type_name(unit.module.consts[id].ty),
            derived.unwrap_or(&default)
        );
        text.line(match spec_id {
            Some(spec_id) if unit.shader.lengths.contains(&id) => {
                format!(
                    "const {rest} // Constant {spec_id} sizes an array, so it cannot be overridden."
                )
            }
            None if unit.shader.lengths.contains(&id) => format!("const {rest}"),
            Some(spec_id) => format!("@id({spec_id}) override {rest}"),
            None => format!("override {rest}"),
        });
    }

    fn structure(&self, unit: &Unit, text: &mut Text, id: StructId) {
        let members: Vec<(&Member, &str)> = unit.members(id).collect();
        // Padding is room that the member before it claims.
        let line = |(at, &(member, name)): (usize, &(&Member, &str))| {
            let after = members.get(at + 1).and_then(|next| unit.padding(next.0));
            let size = after.map_or(String::new(), |[bytes, own]| {
                format!("@size({}) ", own + bytes)
            });
            let place = match unit.interface_class(id) {
                Some(_) => attributes(unit, &member.decorations),
                None => size,
            };
            match unit.padding(member) {
                Some([bytes, _]) => (at == 0).then(|| format!("@size({bytes}) {name}: u32,")),
                None => Some(format!("{place}{name}: {},", unit.type_name(member.ty))),
            }
        };
        text.block(
            &format!("struct {}", unit.names.structs[&id]),
            members.iter().enumerate().filter_map(line),
            "",
        );
    }

    fn global(&self, unit: &Unit, text: &mut Text, id: GlobalId) {
        let global = &unit.module.globals[id];
        let (keyword, value) = match global.class {
            StorageClass::Input | StorageClass::Output => return,
            StorageClass::Private => (
                if is_constant(global) {
                    "const"
                } else {
                    "var<private>"
                },
                unit.initializer(id),
            ),
            StorageClass::Workgroup => ("var<workgroup>", String::new()),
            StorageClass::Uniform => ("var<uniform>", String::new()),
            StorageClass::PushConstant => ("var<immediate>", String::new()),
            StorageClass::StorageBuffer => (
                if is_constant(global) {
                    "var<storage, read>"
                } else {
                    "var<storage, read_write>"
                },
                String::new(),
            ),
            _ => ("var", String::new()),
        };
        let place = match unit.shader.slots.resources[id] {
            Some(slot) if global.class != StorageClass::PushConstant => {
                format!("@group({}) @binding({}) ", slot.space, slot.index)
            }
            _ => String::new(),
        };
        text.line(format!(
            "{place}{keyword} {}: {}{value};",
            unit.names.globals[&id],
            unit.global_type_name(id)
        ));
    }

    fn signature(
        &self,
        unit: &Unit,
        text: &mut Text,
        id: FuncId,
        params: &[String],
    ) -> Vec<String> {
        let func = &unit.module.functions[id];
        let param = |(&param, name): (&InstId, &String)| {
            let (direction, ty, usage) = unit.copied_param(id, param);
            let ty = unit.used_type_name(ty, usage);
            if direction.is_empty() {
                format!("{name}: {ty}")
            } else {
                format!("{name}: ptr<function, {ty}>")
            }
        };
        let mut params: Vec<String> = func.params().iter().zip(params).map(param).collect();
        let mut first_lines = Vec::new();
        if id == unit.shader.entry().function {
            let size = unit.shader.entry().workgroup_size.map(|size| {
                format!(
                    " @workgroup_size({})",
                    size.map(|axis| unit.size(axis))
                        .join(", ")
                        .trim_end_matches(", 1")
                )
            });
            debug_assert_eq!(size.is_some(), unit.shader.support.stage == Stage::Compute);
            text.line(format!(
                "@{}{}",
                unit.shader.support.stage.name(),
                size.unwrap_or_default()
            ));
            let declare = |id: GlobalId| {
                format!("{}: {}", unit.names.globals[&id], unit.global_type_name(id))
            };
            params.extend(
                unit.globals_of(StorageClass::Input).map(|id| {
                    attributes(unit, &unit.module.globals[id].decorations) + &declare(id)
                }),
            );
            first_lines.extend(
                unit.globals_of(StorageClass::Output)
                    .map(|id| format!("var {};", declare(id))),
            );
        }
        let result = if func.result == Type::VOID {
            String::new()
        } else {
            format!(" -> {}", unit.type_name(func.result))
        };
        function_head(
            text,
            &format!("fn {}", unit.names.functions[&id]),
            &params,
            &result,
        );
        first_lines
    }

    fn local(&self, unit: &Unit, local: &Local) -> String {
        let keyword = if local.kind == LocalKind::Value {
            "let"
        } else {
            "var"
        };
        match local.value {
            Some(value) => format!("{keyword} {} = {value}", local.name),
            None => format!("{keyword} {}: {}", local.name, unit.type_name(local.ty)),
        }
    }

    fn grammar(&self) -> Grammar {
        Grammar::Wgsl
    }

    fn has_fall_through(&self) -> bool {
        false
    }

    fn zero(&self, unit: &Unit, ty: Type) -> Option<String> {
        Some(format!("{}()", unit.type_name(ty)))
    }
}

fn attributes(unit: &Unit, decorations: &Decorations) -> String {
    let numbers = [
        (Decoration::Location, "location"),
        (Decoration::Index, "blend_src"),
    ];
    let mut all: Vec<String> = numbers
        .iter()
        .filter_map(|&(kind, word)| Some(format!("@{word}({})", decorations.literal(kind)?)))
        .collect();
    let built_in = semantic(unit.module, decorations);
    all.extend(built_in.map(|name| format!("@builtin({name})")));
    all.extend(
        (built_in == Some("position") && decorations.has(Decoration::Invariant))
            .then(|| "@invariant".into()),
    );
    all.extend(match unit.interpolation(decorations)[..] {
        [] => None,
        [kind @ "flat", ..] | [kind @ "linear"] => Some(format!("@interpolate({kind})")),
        ["linear", place, ..] => Some(format!("@interpolate(linear, {place})")),
        [place, ..] => Some(format!("@interpolate(perspective, {place})")),
    });
    prefix(all)
}
