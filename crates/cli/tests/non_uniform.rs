//! `nonuniformEXT` reaches the operand on which Vulkan looks for it, and no other access.

mod common;

use common::Folder;

const HEAD: &str = "#version 450
#extension GL_EXT_nonuniform_qualifier : require
layout(location = 0) flat in int slot;
layout(location = 0) out vec4 color;
layout(binding = 0) uniform sampler2D maps[];
layout(binding = 1) uniform texture2D images[];
layout(binding = 2) uniform sampler linear;
layout(binding = 3) buffer Bin { uint hits; uint items[]; } bins[];
struct Pair { int a; int b; };
vec4 look(int index) { return texture(maps[index], vec2(0)); }
vec4 read(sampler2D map) { return texture(map, vec2(0)); }
int pick() { return nonuniformEXT(slot); }
void give(out nonuniformEXT int index) { index = slot; }
";

/// Whether the first operand of the first `op` is decorated, and whether `capability` is declared.
fn decorated(body: &str, flags: &str, op: &str, capability: &str) -> (bool, bool) {
    let source = format!("{HEAD}void main() {{ {body} }}");
    let assembly =
        Folder::with(&[("a.frag", &source)]).ok(&format!("compile -S {flags} a.frag -o -"));
    let mut after = assembly.split_whitespace().skip_while(|word| *word != op);
    let operand = after.nth(if op == "OpStore" { 1 } else { 2 }).expect(op);
    let declared = assembly.contains(&format!("{capability}ArrayNonUniformIndexing"));
    (
        assembly.contains(&format!("OpDecorate {operand} NonUniform")),
        declared,
    )
}

#[test]
fn the_qualifier_is_carried() {
    let sampled = [
        "color = look(nonuniformEXT(slot) * 2 + 1);",
        "color = look(int(float(pick())));",
        "nonuniformEXT int i = slot; color = look(i);",
        "int i = 0; for (int n = 0; n < slot; n++) { color = look(i); i = pick(); }",
        "Pair p; p.b = pick(); color = look(p.b);",
        "int i; give(i); color = look(i);",
        "color = read(maps[pick()]);",
        "color = texture(sampler2D(images[pick()], linear), vec2(0));",
        "color = texture(nonuniformEXT(sampler2D(images[slot], linear)), vec2(0));",
    ];
    let buffers = [
        ("atomicAdd(bins[pick()].hits, 1u);", "OpAtomicIAdd"),
        ("color.x = bins[pick()].items.length();", "OpArrayLength"),
        ("bins[pick()].hits = 1u;", "OpStore"),
    ];
    for flags in ["-O0", "-O"] {
        for body in sampled {
            assert_eq!(
                decorated(body, flags, "OpImageSampleImplicitLod", "SampledImage"),
                (true, true),
                "{flags} {body}"
            );
        }
        for (body, op) in buffers {
            assert_eq!(
                decorated(body, flags, op, "StorageBuffer"),
                (true, true),
                "{flags} {body}"
            );
        }
    }
}

#[test]
fn other_accesses_are_left_alone() {
    for body in [
        "bins[slot].hits = pick();",
        "bins[slot].items[pick()] = 1u;",
    ] {
        assert_eq!(
            decorated(body, "", "OpStore", "StorageBuffer"),
            (false, false),
            "{body}"
        );
    }
    let body = "Pair p; p.a = slot; p.b = pick(); color = look(p.a);";
    assert_eq!(
        decorated(body, "", "OpImageSampleImplicitLod", "SampledImage"),
        (false, false)
    );
}
