//! WGSL's texture functions.

use glisten_grammar::{Dim, ImageOperands as O};

use super::{Action, Lookup, arguments};
use crate::languages::{Gives, Spelling, present};

pub(super) fn spell(action: Action, lookup: &Lookup) -> Option<Spelling> {
    let image = lookup.image;
    let is_depth = lookup.is_depth();
    if lookup.has(O::MinLod) || is_depth && !matches!(image.dim, Dim::D2 | Dim::Cube) {
        return None;
    }
    let call = |name: &str, rest: &[(bool, &str)]| {
        let call = format!("texture{name}({})", arguments(rest));
        let is_one_number =
            is_depth && !lookup.compares && matches!(action, Action::Sample | Action::Fetch);
        Spelling::new(if is_one_number {
            format!("vec4f({call}, 0.0, 0.0, 1.0)")
        } else {
            call
        })
    };
    // An offset must be a constant. A gather reads the first level, so it can move its point by as many texels.
    let moves_point = lookup.has_variable_offset();
    let point = if moves_point {
        "$image, $sampler, $point + vec2f($i:offset) / vec2f(textureDimensions($image))"
    } else {
        "$image, $sampler, $point"
    };
    let start = [
        (true, point),
        (image.arrayed, "i32(round($layer))"),
        (lookup.compares, "$dref"),
    ];
    let offset = (lookup.has_offset() && !moves_point, "$i:offset");
    let texel_at = [
        (
            true,
            if offset.0 {
                "$image, $i:point + $i:offset"
            } else {
                "$image, $point"
            },
        ),
        (image.arrayed, "$layer"),
    ];
    Some(match action {
        Action::Sample => {
            let kinds = [
                (lookup.has(O::Lod), ("Level", "$lod")),
                (lookup.has(O::Grad), ("Grad", "$dx, $dy")),
                (lookup.has(O::Bias), ("Bias", "$bias")),
            ];
            let (kind, level) = present(kinds).next().unwrap_or(("", ""));
            let level = match kind {
                _ if !image.texel.is_float() || image.dim == Dim::D1 && offset.0 => return None,
                "Grad" | "Bias" if is_depth || image.dim == Dim::D1 => return None,
                "Level" if lookup.compares => lookup.at_base_level.then_some("")?,
                "Level" if is_depth => "i32($lod)",
                _ => level,
            };
            let name = format!(
                "Sample{}{kind}",
                if lookup.compares { "Compare" } else { "" }
            );
            call(
                &name,
                &[&start[..], &[(!level.is_empty(), level), offset]].concat(),
            )
        }
        Action::Gather => {
            let component = lookup.component.to_string();
            let name = if lookup.compares {
                "GatherCompare"
            } else {
                "Gather"
            };
            call(
                name,
                &[&[(!is_depth, &component[..])], &start[..], &[offset]].concat(),
            )
        }
        Action::Fetch => {
            let last = if image.multisampled {
                "$i:sample"
            } else if lookup.has(O::Lod) {
                "$i:lod"
            } else {
                "0"
            };
            call("Load", &[texel_at[0], texel_at[1], (true, last)])
        }
        Action::Read => call("Load", &texel_at),
        Action::Write => call("Store", &[texel_at[0], texel_at[1], (true, "$texel")]),
        Action::Size => {
            let size = call(
                "Dimensions",
                &[(true, "$image"), (!lookup.at_base_level, "$lod")],
            );
            let with_layers = || {
                Spelling::new(format!(
                    "vec3u({}, textureNumLayers($image))",
                    size.template
                ))
            };
            if image.arrayed { with_layers() } else { size }.giving(Gives::Uint)
        }
        Action::Levels => call("NumLevels", &[(true, "$image")]).giving(Gives::Uint),
        Action::Samples => call("NumSamples", &[(true, "$image")]).giving(Gives::Uint),
        Action::Point | Action::QueryLod => return None,
    })
}
