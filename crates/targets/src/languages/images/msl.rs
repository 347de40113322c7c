//! The methods of Metal's textures.

use glisten_caps::formula;
use glisten_grammar::{Dim, ImageOperands as O};

use super::{Action, Lookup, arguments};
use crate::languages::{Gives, Spelling};

const QUERY_LOD: &str = "float2($image.calculate_clamped_lod($sampler, $point), \
                         $image.calculate_unclamped_lod($sampler, $point))";

pub(super) fn spell(action: Action, lookup: &Lookup) -> Option<Spelling> {
    let image = lookup.image;
    // A one-dimensional texture has one level, and so takes no level of detail.
    let has_levels = !matches!(image.dim, Dim::D1 | Dim::Buffer) && !image.multisampled;
    if lookup.is_depth() && !matches!(image.dim, Dim::D2 | Dim::Cube) {
        return None;
    }
    let method = |name: &str, rest: &[(bool, &str)]| {
        let call = format!("$image.{name}({})", arguments(rest));
        let is_one_number = lookup.is_depth()
            && !lookup.compares
            && matches!(action, Action::Sample | Action::Fetch);
        Spelling::new(if is_one_number {
            format!("float4({call}, 0.0f, 0.0f, 1.0f)")
        } else {
            call
        })
    };
    let compare = if lookup.compares { "_compare" } else { "" };
    let shifts_point = image.dim == Dim::D1 && lookup.has_offset();
    let start = [
        (
            true,
            if shifts_point {
                "$sampler, $point + float($offset) / $image.get_width()"
            } else {
                "$sampler, $point"
            },
        ),
        (image.arrayed, "uint(rint(max($layer, 0.0f)))"),
        (lookup.compares, "$dref"),
    ];
    let offset = (lookup.has_offset() && !shifts_point, "$i:offset");
    let texel_at = match (image.dim, image.arrayed) {
        (Dim::Cube, false) => "$u:coords.xy, $u:coords.z".into(),
        (Dim::Cube, true) => "$u:coords.xy, $u:coords.z % 6u, $u:coords.z / 6u".into(),
        _ => arguments(&[
            (
                true,
                if lookup.has_offset() {
                    "$u:point + $u:offset"
                } else {
                    "$u:point"
                },
            ),
            (image.arrayed, "$u:layer"),
            (image.multisampled, "$u:sample"),
            (has_levels && !lookup.at_base_level, "$u:lod"),
        ]),
    };
    Some(match action {
        Action::Sample => {
            let kind = if image.dim == Dim::Cube {
                "cube".into()
            } else {
                format!("{}d", lookup.axes())
            };
            let options = [
                (has_levels && lookup.has(O::Lod), "level($lod)"),
                (has_levels && lookup.has(O::Bias), "bias($bias)"),
                (
                    has_levels && lookup.has(O::Grad),
                    &format!("gradient{kind}($dx, $dy)"),
                ),
                (has_levels && lookup.has(O::MinLod), "min_lod_clamp($clamp)"),
                offset,
            ];
            let varies = lookup.has(O::Grad) || lookup.has(O::Bias) || !lookup.at_base_level;
            method(
                &format!("sample{compare}"),
                &[&start, &options[..]].concat(),
            )
            .needing_if(lookup.compares && varies, formula![metal_2_3])
            .needing_if(lookup.has(O::MinLod), formula![metal_2_2])
        }
        Action::Gather => {
            let picks = lookup.component != 0 && !lookup.is_depth();
            let component = format!(
                "component::{}",
                ["x", "y", "z", "w"][lookup.component as usize % 4]
            );
            let rest = [
                offset,
                (picks && !offset.0 && image.dim != Dim::Cube, "int2(0)"),
                (picks, &component),
            ];
            method(&format!("gather{compare}"), &[start, rest].concat())
        }
        Action::Fetch | Action::Read => method("read", &[(true, &texel_at)]),
        Action::Write => method("write", &[(true, "$texel"), (true, &texel_at)]),
        Action::Point => Spelling::new(texel_at),
        Action::Size => {
            let lod = if has_levels && !lookup.at_base_level {
                "$u:lod"
            } else {
                ""
            };
            let sides = ["width", "height", "depth"]
                .iter()
                .take(lookup.size_axes().into());
            let mut parts: Vec<_> = sides
                .map(|side| format!("$image.get_{side}({lod})"))
                .collect();
            parts.extend(image.arrayed.then(|| "$image.get_array_size()".into()));
            Spelling::new(format!("$T({})", parts.join(", ")))
        }
        Action::Levels => method("get_num_mip_levels", &[]).giving(Gives::Uint),
        Action::Samples => method("get_num_samples", &[]).giving(Gives::Uint),
        Action::QueryLod if !has_levels => return None,
        Action::QueryLod => Spelling::new(QUERY_LOD).needing(formula![metal_2_2]),
    })
}
