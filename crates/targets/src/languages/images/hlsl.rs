//! The methods of HLSL's texture objects.

use glisten_caps::formula;
use glisten_grammar::{Dim, ImageOperands as O};

use super::{Action, Lookup, arguments};
use crate::languages::{Gives, Spelling, present, types};

const QUERY_LOD: &str = "float2($image.CalculateLevelOfDetail($sampler, $point), \
                         $image.CalculateLevelOfDetailUnclamped($sampler, $point))";

pub(super) fn spell(action: Action, lookup: &Lookup) -> Option<Spelling> {
    let image = lookup.image;
    // The status of a sparse lookup comes after every optional argument.
    let no_offset = format!("(int{})0", lookup.axes());
    let needs_offset = (lookup.is_sparse || lookup.has(O::MinLod)) && image.dim != Dim::Cube;
    let offset = if lookup.has_offset() {
        (true, "$i:offset")
    } else {
        (needs_offset, &no_offset[..])
    };
    let size = lookup.axes() + u8::from(image.arrayed);
    let method = |name: &str, rest: &[(bool, &str)]| {
        let list = arguments(rest);
        Spelling::new(if lookup.is_sparse {
            format!(
                "{{ uint _status; $r.second = $image.{name}({list}, _status); $r.first = _status; }}"
            )
        } else {
            format!("$image.{name}({list})")
        })
    };
    let start = [(true, "$sampler, $coords"), (lookup.compares, "$dref")];
    let is_word = types::format(image.format).is_some_and(types::Format::is_word);
    let texel = "$image[$u:coords]";
    Some(match action {
        Action::Sample => {
            let at_zero = lookup.compares && lookup.has(O::Lod) && lookup.at_base_level;
            let kinds = [
                (at_zero, "LevelZero"),
                (lookup.has(O::Lod), "Level"),
                (lookup.has(O::Grad), "Grad"),
                (lookup.has(O::Bias), "Bias"),
            ];
            let kind = present(kinds).next().unwrap_or("");
            let clamps = lookup.has(O::MinLod) || lookup.is_sparse && !lookup.has(O::Lod);
            let rest = [
                (kind == "Level", "$lod"),
                (kind == "Grad", "$dx, $dy"),
                (kind == "Bias", "$bias"),
                offset,
                (
                    clamps,
                    if lookup.has(O::MinLod) {
                        "$clamp"
                    } else {
                        "0.0f"
                    },
                ),
            ];
            method(
                &format!("Sample{}{kind}", if lookup.compares { "Cmp" } else { "" }),
                &[&start, &rest[..]].concat(),
            )
            .needing_if(lookup.compares && kind == "Level", formula![sm_6_7])
            .needing_if(
                lookup.compares && matches!(kind, "Grad" | "Bias"),
                formula![sm_6_8],
            )
            .needing_if(!image.texel.is_float(), formula![sm_6_7])
        }
        Action::Gather => {
            let channel = if lookup.compares {
                "Cmp"
            } else {
                ["Red", "Green", "Blue", "Alpha"][lookup.component as usize % 4]
            };
            method(&format!("Gather{channel}"), &[start[0], start[1], offset])
        }
        Action::Fetch if image.dim == Dim::Buffer => method("Load", &[(true, "$i:coords")]),
        Action::Fetch if image.multisampled => {
            method("Load", &[(true, "$i:coords, $i:sample"), offset])
        }
        Action::Fetch => {
            let lod = if lookup.has(O::Lod) { "$i:lod" } else { "0" };
            method(
                "Load",
                &[
                    (true, &format!("int{}($i:coords, {lod})", size + 1)),
                    offset,
                ],
            )
        }
        Action::Read if lookup.is_sparse && is_word => return None,
        Action::Read if lookup.is_sparse => method("Load", &[(true, "$i:coords")]),
        Action::Read if is_word => Spelling::new(format!("$T({texel}, 0, 0, 1)")),
        Action::Read => Spelling::new(texel),
        Action::Write => Spelling::new(format!(
            "{texel} = $texel{}",
            if is_word { ".x" } else { "" }
        )),

        Action::Point => Spelling::new(""),
        Action::Size | Action::Levels | Action::Samples => dimensions(action, lookup),
        Action::QueryLod => {
            Spelling::new(QUERY_LOD).needing_if(lookup.is_depth(), formula![sm_6_8])
        }
    })
}

/// `GetDimensions` gives everything at once; what was not asked for goes to a scratch variable.
fn dimensions(action: Action, lookup: &Lookup) -> Spelling {
    let image = lookup.image;
    let count = lookup.size_axes() + u8::from(image.arrayed);
    let has_levels = !image.storage && !image.multisampled && image.dim != Dim::Buffer;
    let takes_level = has_levels && (action == Action::Levels || !lookup.at_base_level);
    let size = match action {
        Action::Size if count == 1 => &["$r"][..],
        Action::Size => &["$r.x", "$r.y", "$r.z"][..count.into()],
        _ => &["_unused.x", "_unused.y", "_unused.z"][..count.into()],
    };
    // A cube that is written is an array of its faces.
    let is_faces = image.storage && image.dim == Dim::Cube;
    let list = arguments(&[
        (
            takes_level,
            if action == Action::Size {
                "$u:lod"
            } else {
                "0u"
            },
        ),
        (true, &size.join(", ")),
        (is_faces && !image.arrayed, "_unused.z"),
        (
            takes_level || image.multisampled,
            if action == Action::Size {
                "_unused.x"
            } else {
                "$r"
            },
        ),
    ]);
    let call = format!(
        "$image.GetDimensions({list});{}",
        if is_faces && image.arrayed {
            " $r.z /= 6u;"
        } else {
            ""
        }
    );
    Spelling::new(if list.contains("_unused") {
        format!("{{ uint3 _unused; {call} }}")
    } else {
        call
    })
    .giving(Gives::Uint)
}
