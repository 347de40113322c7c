//! GLSL's texture and image functions.

use glisten_caps::formula;
use glisten_grammar::{Dim, ImageFormat, ImageOperands as O};

use super::{Action, Lookup, arguments};
use crate::languages::{Gives, Spelling, joined};

pub(super) fn spell(action: Action, lookup: &Lookup) -> Option<Spelling> {
    let image = lookup.image;
    let sample = (image.multisampled, "$i:sample");
    let offset = (lookup.has_offset(), "$i:offset");
    let offset_word = if lookup.has_offset() { "Offset" } else { "" };
    let has_levels =
        !image.multisampled && !image.storage && !matches!(image.dim, Dim::Buffer | Dim::Rect);
    let lod = (has_levels, if lookup.has(O::Lod) { "$i:lod" } else { "0" });
    let kind = if image.storage { "image" } else { "texture" };
    let call = |name: &str, rest: &[(bool, &str)]| function(lookup, name, rest, (false, ""));
    Some(match action {
        Action::Sample => return filter(lookup),
        Action::Gather if lookup.has(O::Offsets) => return None,
        Action::Gather => {
            let four = lookup.has(O::ConstOffsets);
            let component = lookup.component.to_string();
            let name = format!("textureGather{offset_word}{}", if four { "s" } else { "" });
            let offset = if four { (true, "$offset") } else { offset };
            function(
                lookup,
                &name,
                &[(true, "$coords"), (lookup.compares, "$dref"), offset],
                (lookup.component != 0, &component),
            )
            .needing(formula![glsl_400 | essl_310])
            .needing_if(four || lookup.has(O::Offset), formula![glsl_400 | essl_320])
        }
        Action::Fetch => call(
            &format!("texelFetch{offset_word}"),
            &[(true, "$i:coords"), lod, sample, offset],
        ),
        Action::Read if image.dim == Dim::SubpassData => call("subpassLoad", &[sample]),
        Action::Read => call("imageLoad", &[(true, "$i:coords"), sample]).needing_if(
            image.format == ImageFormat::Unknown,
            formula![(GL EXT_shader_image_load_formatted) & glsl_420],
        ),
        Action::Write => call(
            "imageStore",
            &[(true, "$i:coords"), sample, (true, "$texel")],
        ),
        Action::Point => Spelling::new(arguments(&[(true, "$i:coords"), sample])),
        Action::Size => call(&format!("{kind}Size"), &[lod])
            .giving(Gives::Int)
            .needing_if(image.storage, formula![glsl_430 | essl_310]),
        Action::Levels => call("textureQueryLevels", &[])
            .giving(Gives::Int)
            .needing(formula![glsl_430]),
        Action::Samples => call(&format!("{kind}Samples"), &[])
            .giving(Gives::Int)
            .needing(formula![glsl_450]),
        Action::QueryLod => {
            call("textureQueryLod", &[(true, "$point")]).needing(formula![glsl_400])
        }
    })
}

/// A call on the image. A sparse one gives its texel through a parameter, which comes before the optional last one.
fn function(lookup: &Lookup, name: &str, rest: &[(bool, &str)], last: (bool, &str)) -> Spelling {
    let texel = (lookup.is_sparse, "$r.second");
    let list = arguments(&[&[(true, "$image")], rest, &[texel, last]].concat());
    if !lookup.is_sparse {
        return Spelling::new(format!("{name}({list})"));
    }
    let (first, others) = name.trim_end_matches("ARB").split_at(1);
    let first = first.to_uppercase();
    Spelling::new(format!("$r.first = sparse{first}{others}ARB({list});"))
        .needing(formula![(GL ARB_sparse_texture2) & glsl_450])
}

fn filter(lookup: &Lookup) -> Option<Spelling> {
    let image = lookup.image;
    let size = lookup.axes() + u8::from(lookup.image.arrayed);
    let coords = match size {
        _ if !lookup.compares => "$coords",
        1 => "vec3($coords, 0.0, $dref)",
        2 => "vec3($coords, $dref)",
        3 => "vec4($coords, $dref)",
        _ => "$coords, $dref",
    };
    // Core GLSL has no level for these samplers, but gradients of zero choose the first.
    let is_wide = lookup.compares && size >= 3;
    let by_gradients = is_wide && size == 3 && lookup.has(O::Lod) && lookup.at_base_level;
    let zeros = format!("vec{0}(0.0), vec{0}(0.0)", lookup.axes());
    let has_lod = lookup.has(O::Lod) && !by_gradients;
    let has_gradients = lookup.has(O::Grad) || by_gradients;
    if has_gradients && lookup.compares && size == 4 {
        return None;
    }
    let words = [
        (has_lod, "Lod"),
        (has_gradients, "Grad"),
        (lookup.has_offset(), "Offset"),
        (lookup.has(O::MinLod), "ClampARB"),
    ];
    let name = joined(&words, "");
    let rest = [
        (true, coords),
        (has_lod, "$lod"),
        (
            has_gradients,
            if by_gradients { &zeros } else { "$dx, $dy" },
        ),
        (lookup.has_offset(), "$i:offset"),
        (lookup.has(O::MinLod), "$clamp"),
    ];
    let extended = is_wide && (has_lod || image.arrayed && lookup.has(O::Bias));
    let offset_in_array = is_wide && lookup.has_offset() && !has_gradients;
    Some(
        function(
            lookup,
            &format!("texture{name}"),
            &rest,
            (lookup.has(O::Bias), "$bias"),
        )
        .needing_if(
            extended,
            formula![(GL EXT_texture_shadow_lod) & [glsl_330 | essl_320]],
        )
        .needing_if(
            offset_in_array,
            formula![glsl_430 | (GL EXT_texture_shadow_lod) & [glsl_330 | essl_320]],
        )
        .needing_if(
            lookup.has(O::MinLod),
            formula![(GL ARB_sparse_texture_clamp) & glsl_450],
        ),
    )
}
