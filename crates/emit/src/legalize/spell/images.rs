//! Takes an image instruction's operands apart into the roles that its template names.

use glisten_caps::formula;
use glisten_grammar::{Dim, ImageOperands};
use glisten_ir::*;
use glisten_targets::languages::images::{self, Action, Lookup};
use glisten_targets::languages::types::glsl_image_name;
use glisten_targets::languages::{Language, Spelling, present};

use super::{Roles, Speller, role};

use crate::edit::*;
use crate::legalize::composites::{compose, part};
use crate::legalize::handles::{lookup, sources};
use crate::native::Role;
use crate::shader::Handle;
use crate::support::{Legal, refuse};

/// The optional operands that have values, in SPIR-V's order.
const OPTIONAL: &[(ImageOperands, &[&str])] = &[
    (ImageOperands::Bias, &["bias"]),
    (ImageOperands::Lod, &["lod"]),
    (ImageOperands::Grad, &["dx", "dy"]),
    (ImageOperands::ConstOffset, &["offset"]),
    (ImageOperands::Offset, &["offset"]),
    (ImageOperands::ConstOffsets, &["offset"]),
    (ImageOperands::Sample, &["sample"]),
    (ImageOperands::MinLod, &["clamp"]),
    (ImageOperands::MakeTexelAvailable, &["scope"]),
    (ImageOperands::MakeTexelVisible, &["scope"]),
    (ImageOperands::Offsets, &["offset"]),
];

pub fn spell(speller: &mut Speller, b: &mut Builder, inst: &Inst) -> Legal<Value> {
    let language = speller.support.language;
    let (lookup, mut roles) = operands(speller, b, inst)?;
    let mut spelling = choose(speller, inst, lookup)?;
    let is_read_too = sources(speller.function, &b.func, inst.value(0))
        .iter()
        .any(|handle| speller.usage.get(handle).is_some_and(|u| u.read));
    if language == Language::Msl && inst.op == Op::ImageWrite && is_read_too {
        // Without this, Metal need not show an invocation its own writes.
        spelling = Spelling {
            template: format!("{}; $image.fence()", spelling.template).into(),
            ..spelling
        };
    }
    if lookup.is_sparse {
        let texel = b.module.types.part(inst.ty, 1);
        let is_whole = lookup.compares || texel == Some(Type::vector(lookup.image.texel, 4));
        if !is_whole
            || b.module.types.part(inst.ty, 0) != Some(Type::I32) && language == Language::Glsl
            || lookup.has(ImageOperands::ConstOffsets) && language != Language::Glsl
        {
            return refuse(inst.span, "a sparse lookup of this form");
        }
        super::name_pair(b.module, inst.ty);
        return Ok(speller.apply(b, inst.op, inst.ty, &spelling, &roles));
    }
    let gives_texel = !lookup.compares
        && matches!(
            lookup.action,
            Some(Action::Sample | Action::Gather | Action::Fetch | Action::Read)
        );
    let ty = if gives_texel {
        Type::vector(lookup.image.texel, 4)
    } else {
        inst.ty
    };
    let offsets = roles
        .iter()
        .position(|role| role.0 == "offset" && is_array(b.module, b.type_of(role.1)));
    let value = match offsets {
        // Each offset names the texel that a plain gather gives last.
        Some(at) if language != Language::Glsl => {
            let all = roles[at].1;
            let gather = |index| {
                roles[at].1 = b.extract(all, index);
                let four = speller.apply(b, inst.op, ty, &spelling, &roles);
                b.extract(four, 3)
            };
            let parts: Vec<Value> = (0..4).map(gather).collect();
            b.op(Op::CompositeConstruct, ty, &parts)
        }
        _ => speller.apply(b, inst.op, ty, &spelling, &roles),
    };
    let Some(shape) = inst.ty.shape() else {
        return Ok(value);
    };
    let value = b.swizzle(value, 0..shape.rows.into());
    Ok(if shape.scalar.is_float() && b.type_of(value) != inst.ty {
        b.op(Op::FConvert, inst.ty, &[value])
    } else {
        b.cast(value, shape.scalar)
    })
}

/// Adds the roles of an `ImageTexelPointer`, and returns the arguments that name its texel.
pub fn texel_operands(
    speller: &mut Speller,
    b: &mut Builder,
    pointer: &Inst,
    roles: &mut Roles,
) -> Legal<String> {
    let (lookup, own) = operands(speller, b, pointer)?;
    roles.extend(own);
    Ok(choose(speller, pointer, lookup)?.template.into())
}

fn choose(speller: &mut Speller, inst: &Inst, lookup: Lookup) -> Legal<Spelling> {
    let what = format!(
        "the instruction Op{:?} with these operands on this kind of image",
        inst.op
    );
    speller.support.choose(
        images::spell(speller.support.language, lookup),
        inst.span,
        &what,
    )
}

fn operands(speller: &mut Speller, b: &mut Builder, inst: &Inst) -> Legal<(Lookup, Roles)> {
    let mut lookup = lookup(b.module, &b.func, inst).expect("it is an image instruction");
    let action = lookup.action.expect("some language has it");
    lookup.operands.0 |= inst.literals().next().unwrap_or(0);
    let fixed: &[&str] = match action {
        _ if lookup.compares => &["coords", "dref"],
        Action::Gather => &["coords", "component"],
        Action::Write => &["coords", "texel"],
        Action::Point => &["coords", "sample"],
        Action::Size | Action::Levels | Action::Samples => &[],
        _ => &["coords"],
    };
    let optional = present(
        OPTIONAL
            .iter()
            .map(|&(operand, names)| (lookup.has(operand), names)),
    )
    .flatten();
    let mut roles: Roles = fixed
        .iter()
        .chain(optional)
        .copied()
        .zip(inst.values().skip(1))
        .collect();

    lookup.at_base_level = role(&roles, "lod")
        .is_none_or(|lod| b.module.as_number(lod).is_some_and(|lod| lod.bits == 0));
    if let Some(component) = role(&roles, "component") {
        let Some(component) = b.module.as_u32(component) else {
            return refuse(inst.span, "a gather whose component is not a literal");
        };
        lookup.component = component;
    }
    let handles = sources(speller.function, &b.func, inst.value(0));
    // Only HLSL's samplers, and not its textures, know of comparison.
    let typed = if speller.support.language == Language::Hlsl {
        handles.last()
    } else {
        handles.first()
    };
    lookup.image.depth = typed
        .and_then(|handle| speller.usage.get(handle))
        .is_some_and(|usage| usage.compared)
        .into();
    // Roles that come first hide those of the same name.
    let mut derived = handle_roles(speller, b, inst, &lookup)?;
    if lookup.image.dim != Dim::SubpassData
        && let Some(coords) = role(&roles, "coords")
    {
        derived.extend(coordinates(
            speller,
            b,
            &lookup,
            coords,
            role(&roles, "dref"),
        ));
    }
    if let Some(texel) = role(&roles, "texel") {
        let texel = b.cast(texel, lookup.image.texel);
        let zero = b.module.zero(Type::scalar(lookup.image.texel)).into();
        let padding = std::iter::repeat_n(zero, 4 - usize::from(b.shape_of(texel).rows));
        derived.push((
            "texel",
            compose(
                b,
                Type::vector(lookup.image.texel, 4),
                &[texel].into_iter().chain(padding).collect::<Vec<_>>(),
            ),
        ));
    }
    roles.splice(0..0, derived);
    Ok((lookup, roles))
}

fn handle_roles(
    speller: &mut Speller,
    b: &mut Builder,
    inst: &Inst,
    lookup: &Lookup,
) -> Legal<Roles> {
    let handle = inst.value(0);
    if speller.support.language != Language::Glsl {
        return Ok(match halves(b, handle) {
            Some([image, sampler]) => vec![("image", image), ("sampler", sampler)],
            None => vec![("image", handle)],
        });
    }
    if matches!(b.module.types.kind(b.type_of(handle)), TypeKind::Image(image) if !image.storage) {
        speller.support.require(
            formula![(GL EXT_samplerless_texture_functions)],
            inst.span,
            "a texture without a sampler",
        )?;
    }
    let image = handle_in_glsl(speller, b, handle, lookup.image, lookup.compares)?;
    Ok(vec![("image", image)])
}

fn halves(b: &Builder, handle: Value) -> Option<[Value; 2]> {
    let both = b.func.defined_by(handle, Op::SampledImage)?;
    Some([both.value(0), both.value(1)])
}

/// An image or a combined sampler, as the argument of a function.
pub fn handle_in_glsl(
    speller: &mut Speller,
    b: &mut Builder,
    handle: Value,
    image: Image,
    compares: bool,
) -> Legal<Value> {
    let halves = halves(b, handle);
    // The index that chose a parameter's descriptor is in the caller, where its mark does not reach the lookup.
    let is_param = matches!(
        sources(speller.function, &b.func, handle)[..],
        [Handle::Param(..)]
    );
    let is_marked = (halves.is_some() || is_param) && is_non_uniform(b, handle);
    if is_marked {
        speller
            .support
            .require(formula![non_uniform], b.span, NON_UNIFORM)?;
    }
    let ty = b.type_of(handle);
    let natives = &mut speller.natives;
    Ok(match halves {
        Some(halves) => {
            let mut template = format!("{}($0, $1)", glsl_image_name(image, true, compares));
            if is_marked {
                template = format!("nonuniformEXT({template})");
            }
            natives.build(b, Role::Query, ty, &template, &halves)
        }
        None if is_marked => natives.build(b, Role::Compute, ty, "nonuniformEXT($0)", &[handle]),
        None => handle,
    })
}

const NON_UNIFORM: &str = "a non-uniform choice of descriptor";

/// Whether a handle, or one that it is made from, has the flag.
fn is_non_uniform(b: &Builder, handle: Value) -> bool {
    let Some(id) = handle.as_inst() else {
        return false;
    };
    let inst = &b.func.insts[id];
    b.module.types.is_handle(inst.ty)
        && (inst.flags.has(Flags::NON_UNIFORM) || inst.values().any(|from| is_non_uniform(b, from)))
}

/// SPIR-V's coordinates may have components to spare, and a divisor.
fn coordinates(
    speller: &mut Speller,
    b: &mut Builder,
    lookup: &Lookup,
    given: Value,
    dref: Option<Value>,
) -> Roles {
    let axes = u32::from(lookup.axes());
    let scalar = b.shape_of(given).scalar;
    // The faces of a cube that is written count as its layers.
    let has_layer = lookup.image.arrayed
        && !(lookup.image.storage && lookup.image.dim == Dim::Cube)
        && lookup.action != Some(Action::QueryLod);
    let pick = |b: &mut Builder, range: std::ops::Range<u32>| {
        if range == (0..b.shape_of(given).rows.into()) {
            return given;
        }
        let parts: Vec<Value> = range.map(|index| part(b, given, index)).collect();
        if parts.len() == 1 {
            parts[0]
        } else {
            compose(b, Type::vector(scalar, parts.len() as u8), &parts)
        }
    };
    let point = pick(b, 0..axes);
    let last = (has_layer || lookup.projects).then(|| pick(b, axes..axes + 1));
    match last {
        Some(divisor) if lookup.projects => {
            let mut divide = |value| {
                let ty = b.type_of(value);
                speller
                    .natives
                    .build(b, Role::Compute, ty, "$0 / $1", &[value, divisor])
            };
            let point = divide(point);
            [("point", point), ("coords", point)]
                .into_iter()
                .chain(dref.map(|dref| ("dref", divide(dref))))
                .collect()
        }
        Some(layer) => vec![
            ("point", point),
            ("layer", layer),
            ("coords", pick(b, 0..axes + 1)),
        ],
        None => vec![("point", point), ("coords", point)],
    }
}
