//! The words, types, intrinsics and methods that every shader has, as completion offers them.

use glisten_base::Span;
use glisten_grammar::Dim;
use glisten_index::{Item, ItemKind, Signature};

use crate::predeclared::{self, Access, ObjectKind, Texture};
use crate::syntax::Modifier;
use crate::{intrinsics, modules, parse};

/// Slang reserves none of these, so its parser has no list of them.
static SLANG_KEYWORDS: &str = "associatedtype catch defer each expand extension func get implementing import \
    interface let module property set This throw throws try typealias var where __include __init __subscript";

pub(super) fn items(is_slang: bool, has_16_bit_types: bool) -> Vec<Item> {
    let mut items = Vec::new();
    for intrinsic in intrinsics::offered(is_slang) {
        let signature = intrinsic.signature();
        items.push(Item::function(
            intrinsic.name,
            ItemKind::Function,
            signature,
            Span::NONE,
        ));
    }
    for name in predeclared::type_names(is_slang, has_16_bit_types) {
        items.push(Item::word(&name, ItemKind::Type));
    }
    for &(name, _) in predeclared::CONSTANTS {
        items.push(Item::word(name, ItemKind::Constant));
    }
    let mut keywords = parse::RESERVED.to_vec();
    for &(modifier, word) in Modifier::ALL {
        if is_slang || modifier < Modifier::Public {
            keywords.push(word);
        }
    }
    if is_slang {
        keywords.extend(SLANG_KEYWORDS.split_whitespace());
    }
    items.extend(
        keywords
            .iter()
            .map(|word| Item::word(word, ItemKind::Keyword)),
    );
    if is_slang {
        items.extend(standard_library());
    }
    items
}

/// The names that make a part of Slang's library be read.
fn standard_library() -> Vec<Item> {
    let mut items = Vec::new();
    for (_, text) in modules::PRELUDE {
        for word in modules::triggers(text) {
            let is_type = ["struct", "interface", "enum", "typealias"]
                .iter()
                .any(|keyword| text.contains(&format!("{keyword} {word}")));
            if is_type {
                items.push(Item::word(word, ItemKind::Type));
            } else if text.contains(&format!(" {word}(")) || text.contains(&format!(" {word}<")) {
                items.push(Item::word(word, ItemKind::Function));
            }
        }
    }
    items
}

/// A method's name and parameters. `S` stands for a sampler, which a combined texture does without.
type Method = (&'static str, &'static str);

static SAMPLING: &[Method] = &[
    ("Sample", "S, location, [offset]"),
    ("SampleBias", "S, location, bias, [offset]"),
    ("SampleLevel", "S, location, lod, [offset]"),
    ("SampleGrad", "S, location, ddx, ddy, [offset]"),
    ("SampleCmp", "S, location, reference, [offset]"),
    ("SampleCmpLevelZero", "S, location, reference, [offset]"),
    ("SampleCmpLevel", "S, location, reference, lod, [offset]"),
    ("CalculateLevelOfDetail", "S, location"),
    ("CalculateLevelOfDetailUnclamped", "S, location"),
];

static GATHERING: &[Method] = &[
    ("Gather", "S, location, [offset]"),
    ("GatherRed", "S, location, [offset]"),
    ("GatherGreen", "S, location, [offset]"),
    ("GatherBlue", "S, location, [offset]"),
    ("GatherAlpha", "S, location, [offset]"),
    ("GatherCmp", "S, location, reference, [offset]"),
];

static BYTE_READS: &[Method] = &[
    ("Load", "address"),
    ("Load2", "address"),
    ("Load3", "address"),
    ("Load4", "address"),
    ("GetDimensions", "out bytes"),
];

static BYTE_WRITES: &[Method] = &[
    ("Store", "address, value"),
    ("Store2", "address, value"),
    ("Store3", "address, value"),
    ("Store4", "address, value"),
    ("InterlockedAdd", "address, value, [out original]"),
    ("InterlockedMin", "address, value, [out original]"),
    ("InterlockedMax", "address, value, [out original]"),
    ("InterlockedAnd", "address, value, [out original]"),
    ("InterlockedOr", "address, value, [out original]"),
    ("InterlockedXor", "address, value, [out original]"),
    ("InterlockedExchange", "address, value, out original"),
    ("InterlockedCompareStore", "address, expected, value"),
    (
        "InterlockedCompareExchange",
        "address, expected, value, out original",
    ),
];

const COUNT: Method = ("GetDimensions", "out count, out stride");

pub(super) fn methods(kind: ObjectKind) -> Vec<Item> {
    let mut methods = Vec::new();
    match kind {
        ObjectKind::Texture(texture) => methods = texture_methods(texture),
        ObjectKind::Structured(access) => {
            methods.extend([("Load", "index"), COUNT]);
            if access != Access::Read {
                methods.extend([("IncrementCounter", ""), ("DecrementCounter", "")]);
            }
        }
        ObjectKind::Append => methods.extend([("Append", "value"), COUNT]),
        ObjectKind::Consume => methods.extend([("Consume", ""), COUNT]),
        ObjectKind::Bytes(Access::Read) => methods.extend(BYTE_READS),
        ObjectKind::Bytes(_) => methods.extend(BYTE_READS.iter().chain(BYTE_WRITES)),
        ObjectKind::Stream(_) => methods.extend([("Append", "vertex"), ("RestartStrip", "")]),
        ObjectKind::RayQuery => methods.extend([
            ("TraceRayInline", "structure, flags, mask, ray"),
            ("CommitProceduralPrimitiveHit", "t"),
        ]),
        _ => {}
    }
    let is_combined = matches!(kind, ObjectKind::Texture(texture) if texture.is_combined);
    let item = |name: &str, params: &str| {
        let params = params
            .split_terminator(", ")
            .filter_map(|param| match param {
                "S" if is_combined => None,
                "S" => Some("sampler".into()),
                _ => Some(param.into()),
            });
        let signature = Signature {
            head: name.into(),
            params: params.collect(),
        };
        Item::function(name, ItemKind::Method, signature, Span::NONE)
    };
    let mut items: Vec<_> = methods
        .iter()
        .map(|method| item(method.0, method.1))
        .collect();
    if kind == ObjectKind::RayQuery {
        items.extend(
            intrinsics::query_getters()
                .iter()
                .map(|name| item(name, "")),
        );
    }
    items
}

fn texture_methods(texture: Texture) -> Vec<Method> {
    if texture.dim == Dim::SubpassData {
        return vec![("SubpassLoad", "[sample]")];
    }
    let mut methods = Vec::new();
    if texture.access == Access::Read && !texture.is_multisampled && texture.dim != Dim::Buffer {
        methods.extend(SAMPLING);
        if matches!(texture.dim, Dim::D2 | Dim::Cube) {
            methods.extend(GATHERING);
        }
    }
    if texture.is_multisampled {
        methods.extend([
            ("Load", "location, sample"),
            ("GetSamplePosition", "sample"),
        ]);
    } else if texture.dim != Dim::Cube {
        methods.push(("Load", "location"));
    }
    methods.push(("GetDimensions", "out width, ..."));
    methods
}
