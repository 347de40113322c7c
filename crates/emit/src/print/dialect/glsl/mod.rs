//! GLSL for Vulkan and OpenGL, and ESSL.

mod globals;

use glisten_caps::{Atom, GlslExtension, formula};
use glisten_grammar::{Decoration, ExecutionMode};
use glisten_targets::languages::built_ins::FIRST_INSTANCE;
use glisten_targets::languages::types::COOPERATIVE_VECTORS;

use super::*;

pub struct Glsl;

/// `gl_InstanceID` counts from zero. Where the driver cannot tell a draw's first instance, the application can.
const FIRST_INSTANCE_DEFINITION: &str = "\
#ifdef GL_ARB_shader_draw_parameters
#extension GL_ARB_shader_draw_parameters : enable
#define FIRST_INSTANCE gl_BaseInstanceARB
#else
uniform int FIRST_INSTANCE;
#endif";

impl Dialect for Glsl {
    fn is_reserved(&self, name: &str) -> bool {
        reserved::in_glsl(name) || name.contains(FIRST_INSTANCE) && !name.starts_with("v_")
    }

    fn type_name(&self, unit: &Unit, ty: Type, usage: Usage) -> String {
        match (unit.module.types.kind(ty), unit.module.types.as_image(ty)) {
            (kind, Some(image)) => {
                let is_combined = matches!(kind, TypeKind::SampledImage(_));
                types::glsl_image_name(
                    image,
                    is_combined,
                    usage.compared || image.depth == 1 && !usage.filtered,
                )
            }
            (TypeKind::Sampler, _) => if usage.compared {
                "samplerShadow"
            } else {
                "sampler"
            }
            .into(),
            (TypeKind::Other(id), _) => other_type_name(unit, &unit.module.types.others[id]),
            _ => {
                unit.used_type_name(unit.module.types.without_arrays(ty), usage)
                    + &unit.dimensions(ty)
            }
        }
    }

    fn literal(&self, unit: &Unit, number: Number) -> Expr {
        let suffix = match number.scalar {
            Scalar::I8 | Scalar::U8 | Scalar::I16 | Scalar::U16 | Scalar::F16 => None,
            scalar if scalar.encoding().is_some() => None,
            Scalar::U32 => Some("u"),
            Scalar::I64 => Some("l"),
            Scalar::U64 => Some("ul"),
            Scalar::F64 => Some("lf"),
            _ => Some(""),
        };
        literal(unit, number, suffix, "uintBitsToFloat")
    }

    fn preamble(&self, unit: &Unit, text: &mut Text, rest: &str) {
        let support = &unit.shader.support;
        let versions = support.atoms.iter().map(|atom| atom.to_string());
        let version = versions
            .filter_map(|name| {
                name.strip_prefix(if support.is_es() { "essl_" } else { "glsl_" })?
                    .parse::<u32>()
                    .ok()
            })
            .max();
        text.line(format!(
            "#version {}{}",
            version.unwrap_or(450),
            if support.is_es() { " es" } else { "" }
        ));
        let extensions = support
            .atoms
            .iter()
            .filter_map(Atom::as_glsl_extension)
            .filter(|&name| name != GlslExtension::GLISTEN_capabilities);
        for extension in extensions {
            text.line(format!("#extension {} : require", extension.name()));
        }
        if rest.contains(FIRST_INSTANCE) {
            for line in FIRST_INSTANCE_DEFINITION.lines() {
                text.line(line);
            }
        }
        text.gap();
        if support.is_es() {
            text.line("precision highp float;");
            text.line("precision highp int;");
            text.gap();
        }
        for mode in unit.modes().iter().filter(|mode| !is_attribute(mode)) {
            text.line(mode);
        }
        for array in ["gl_in", "gl_out", "gl_MeshVerticesEXT"] {
            globals::per_vertex_block(unit, text, array);
        }
        let conventions = [
            (unit.shader.flips_frag_coord(), "origin_upper_left"),
            (
                unit.shader
                    .entry()
                    .modes
                    .has(ExecutionMode::PixelCenterInteger),
                "pixel_center_integer",
            ),
        ];
        let conventions: Vec<String> = present(conventions).map(String::from).collect();
        if !conventions.is_empty() {
            text.line(format!("{}in vec4 gl_FragCoord;", layout(conventions)));
        }
    }

    fn constant(&self, unit: &Unit, text: &mut Text, id: ConstId, derived: Option<&str>) {
        let declaration = format!(
            "const {} {}",
            unit.type_name(unit.module.consts[id].ty),
            unit.names.constants[&id]
        );
        match unit.settable(id) {
            (Some(spec_id), default) if derived.is_none() && unit.shader.support.is_vulkan() => {
                text.line(format!(
                    "layout(constant_id = {spec_id}) {declaration} = {default};"
                ));
            }
            _ => {
                let value = unit.by_macro(text, id, derived);
                text.line(format!("{declaration} = {value};"));
            }
        }
    }

    fn structure(&self, unit: &Unit, text: &mut Text, id: StructId) {
        let member = |(member, name): (&Member, &str)| {
            unit.padding_words(member, name).unwrap_or_else(|| {
                format!(
                    "{};",
                    qualified(
                        unit,
                        member.ty,
                        is_relaxed(&member.decorations),
                        Usage::default(),
                        name
                    )
                )
            })
        };
        let filler = unit.module.types.structs[id]
            .members
            .is_empty()
            .then(|| "int unused;".into());
        text.block(
            &format!("struct {}", unit.names.structs[&id]),
            unit.members(id).map(member).chain(filler),
            ";",
        );
    }

    fn global(&self, unit: &Unit, text: &mut Text, id: GlobalId) {
        globals::declare(unit, text, id);
    }

    fn prototypes(&self, unit: &Unit, text: &mut Text) {
        verbatim::declarations(unit, text);
    }

    fn signature(
        &self,
        unit: &Unit,
        text: &mut Text,
        id: FuncId,
        params: &[String],
    ) -> Vec<String> {
        let func = &unit.module.functions[id];
        if id == unit.shader.entry().function {
            workgroup_size(unit, text);
        }
        let param = |(&param, name): (&InstId, &String)| {
            let (direction, ty, usage) = unit.copied_param(id, param);
            format!(
                "{direction}{}",
                qualified(
                    unit,
                    ty,
                    func.insts[param].flags.has(Flags::RELAXED_PRECISION),
                    usage,
                    name
                )
            )
        };
        let params: Vec<String> = func.params().iter().zip(params).map(param).collect();
        let precision = precision(unit, func.result, is_relaxed(&func.decorations));
        let mut attributes = String::new();
        if id == unit.shader.entry().function {
            let modes = unit.modes();
            let all: Vec<&str> = modes
                .iter()
                .filter(|mode| is_attribute(mode))
                .map(|mode| mode.trim_matches(['[', ']']))
                .collect();
            if !all.is_empty() {
                attributes = format!(" [[{}]]", all.join(", "));
            }
        }
        function_head(
            text,
            &format!(
                "{precision}{} {}",
                unit.type_name(func.result),
                unit.names.functions[&id]
            ),
            &params,
            &attributes,
        );
        Vec::new()
    }

    fn local(&self, unit: &Unit, local: &Local) -> String {
        let precise = match self.precise(unit) {
            Some(qualifier) if local.flags.has(Flags::NO_CONTRACTION) => qualifier,
            _ => "",
        };
        let declaration = qualified(
            unit,
            local.ty,
            local.flags.has(Flags::RELAXED_PRECISION),
            Usage::default(),
            local.name,
        );
        with_value(format!("{precise}{declaration}"), local.value)
    }

    fn element(&self, unit: &Unit, id: GlobalId, index: &dyn Fn() -> Expr) -> Option<String> {
        match unit.shader.subscripts.get(&id)? {
            Subscript::MemberOf(array) => Some(format!(
                "{array}[{}].{}",
                index().text,
                unit.names.globals[&id]
            )),
            Subscript::Address { .. } => {
                Some(format!("{}({})", unit.names.blocks[&id], index().text))
            }
            Subscript::Heap { .. } => None,
        }
    }

    fn is_inline_block(&self, definition: &Struct) -> bool {
        definition.decorations.has(Decoration::Block)
    }

    fn precise(&self, unit: &Unit) -> Option<&'static str> {
        unit.shader
            .support
            .has(formula![glsl_400 | essl_320 | (GL EXT_gpu_shader5)])
            .then_some("precise ")
    }
}

fn other_type_name(unit: &Unit, other: &OtherType) -> String {
    let element = || match other.args[0] {
        Operand::Type(element) => unit.type_name(element),
        _ => unreachable!("the type has components"),
    };
    let constant = |at: usize| {
        other.args[at]
            .as_value()
            .and_then(Value::as_const)
            .expect("the operand is a constant")
    };
    let size = |at: usize| unit.size(constant(at));
    let named = |at: usize, names: &[(u32, &str)]| {
        let found = names
            .iter()
            .find(|entry| unit.module.as_u32(constant(at)) == Some(entry.0));
        found.map_or_else(|| size(at), |entry| entry.1.into())
    };
    match other.op {
        Op::TypeRayQueryKHR => "rayQueryEXT".into(),
        Op::TypeHitObjectEXT => "hitObjectEXT".into(),
        Op::TypeHitObjectNV => "hitObjectNV".into(),
        Op::TypeVector => {
            let length = other.args[1].as_literal().unwrap_or(0);
            format!("vector<{}, {length}>", element())
        }
        Op::TypeVectorIdEXT if unit.shader.support.has(COOPERATIVE_VECTORS) => {
            format!("coopvecNV<{}, {}>", element(), size(1))
        }
        Op::TypeVectorIdEXT => format!("vector<{}, {}>", element(), size(1)),
        Op::TypeTensorLayoutNV => format!("tensorLayoutNV<{}, {}>", size(0), size(1)),
        Op::TypeTensorViewNV => {
            let mut operands = vec![size(0), unit.constant(constant(1)).text];
            operands.extend((2..other.args.len()).map(size));
            format!("tensorViewNV<{}>", operands.join(", "))
        }
        Op::TypeCooperativeMatrixNV => {
            let scalar = match other.args[0] {
                Operand::Type(ty) => ty.as_scalar(),
                _ => None,
            };
            let scalar = scalar.expect("its components are numbers");
            let letter = &scalar.name()[..1];
            let [scope, rows, columns] = [1, 2, 3].map(size);
            format!(
                "{letter}coopmatNV<{}, {scope}, {rows}, {columns}>",
                scalar.bits()
            )
        }
        Op::TypeTensorARM => format!("tensorARM<{}, {}>", element(), size(1)),
        Op::TypeCooperativeMatrixKHR => {
            let scope = named(1, &[(2, "gl_ScopeWorkgroup"), (3, "gl_ScopeSubgroup")]);
            let uses = [
                (0, "gl_MatrixUseA"),
                (1, "gl_MatrixUseB"),
                (2, "gl_MatrixUseAccumulator"),
            ];
            format!(
                "coopmat<{}, {scope}, {}, {}, {}>",
                element(),
                size(2),
                size(3),
                named(4, &uses)
            )
        }
        _ => "accelerationStructureEXT".into(),
    }
}

/// Whether a mode stands after the parameters of `main`.
fn is_attribute(mode: &str) -> bool {
    mode.starts_with("[[")
}

fn is_relaxed(decorations: &Decorations) -> bool {
    decorations.has(Decoration::RelaxedPrecision)
}

/// The default is `highp`, but ESSL has none for most samplers.
fn precision(unit: &Unit, ty: Type, is_relaxed: bool) -> &'static str {
    let element = unit.module.types.without_arrays(ty);
    let support = &unit.shader.support;
    let is_opaque = unit.module.types.as_image(element).is_some()
        || unit.module.types.kind(element) == TypeKind::Sampler;
    let has_one = is_opaque
        || element
            .component()
            .is_some_and(|scalar| scalar.bits() == 32);
    if has_one && is_relaxed && (support.is_es() || support.is_vulkan()) {
        "mediump "
    } else if is_opaque && support.is_es() {
        "highp "
    } else {
        ""
    }
}

fn qualified(unit: &Unit, ty: Type, is_relaxed: bool, usage: Usage, name: &str) -> String {
    format!(
        "{}{}",
        precision(unit, ty, is_relaxed),
        unit.declarator(ty, usage, name)
    )
}

fn layout(items: Vec<String>) -> String {
    if items.is_empty() {
        String::new()
    } else {
        format!("layout({}) ", items.join(", "))
    }
}

fn workgroup_size(unit: &Unit, text: &mut Text) {
    let Some((size, macros)) = unit
        .shader
        .entry()
        .workgroup_size
        .zip(unit.workgroup_macros())
    else {
        return;
    };
    let axis = |at: usize| {
        let letter = ["x", "y", "z"][at];
        let default = unit
            .module
            .default_number(size[at])
            .map_or(1, |number| number.bits);
        match unit.settable(size[at]).0 {
            Some(id) if unit.shader.support.is_vulkan() => Some(format!(
                "local_size_{letter} = {default}, local_size_{letter}_id = {id}"
            )),
            None if at > 0 && default == 1 => None,
            _ => Some(format!("local_size_{letter} = {}", macros[at])),
        }
    };
    text.line(format!("{}in;", layout((0..3).filter_map(axis).collect())));
    text.gap();
}
