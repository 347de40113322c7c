//! `--coverage`.

use super::*;

#[test]
fn lines_and_branches_are_counted_alike_in_each_language() {
    let folder = scales();
    folder.ok("compile -g scale.comp -o lines.spv");
    for (program, source) in [
        ("scale.comp", "scale.comp"),
        ("scale.hlsl", "scale.hlsl"),
        ("scale.slang", "scale.slang"),
        ("lines.spv", "scale.comp"),
    ] {
        folder.ok(&format!(
            "run {program} --bind 0.0=zeros:16 --coverage a.info"
        ));
        let source = glisten_base::canonical_path(folder.path(source)).unwrap();
        // The four invocations take 0 to 3 turns, so they part at all but the last test.
        let expected = format!(
            "SF:{} FN:4,scale FNDA:4,scale FN:11,main FNDA:4,main FNF:2 FNH:2 \
             BRDA:6,0,0,6 BRDA:6,0,1,4 #DIVERGED:6,0,3,4 BRF:2 BRH:2 \
             DA:5,4 DA:6,10 DA:7,6 DA:9,4 DA:12,4 DA:13,4 DA:14,4 DA:15,4 LF:8 LH:8 end_of_record ",
            source.display()
        );
        // SPIR-V has code for the parameters too.
        let expected = match program {
            "lines.spv" => expected
                .replace("DA:5", "DA:4,4 DA:5")
                .replace(":8 ", ":9 "),
            _ => expected,
        };
        assert_eq!(
            folder.text("a.info").replace('\n', " "),
            expected,
            "{program}"
        );
    }
}

#[test]
fn scripts_add_up_and_a_failure_still_counts() {
    let script = |value: u32| {
        format!(
            "#!amber
SHADER compute pick GLSL FILE pick.comp
BUFFER data DATA_TYPE uint32 DATA {value} END
PIPELINE compute pipeline
  ATTACH pick
  BIND BUFFER data AS storage DESCRIPTOR_SET 0 BINDING 0
END
RUN pipeline 1 1 1
EXPECT data IDX 0 EQ 10
"
        )
    };
    let shader = "#version 450
layout(binding = 0) buffer Data { uint value; };
void main() {
    switch (value) {
    case 0: value = 10; break;
    case 1: value = 11; break;
    default:
        if (value > 5) value = 0;
    }
}
";
    let folder = Folder::with(&[
        ("a.amber", &script(0)),
        ("b.amber", &script(1)),
        ("pick.comp", shader),
    ]);
    assert_eq!(
        folder.run("test a.amber b.amber --coverage a.info").status,
        1
    );
    let counts = folder.text("a.info").replace('\n', " ");
    for expected in [
        "BRDA:4,0,0,1 BRDA:4,0,1,1 BRDA:4,0,2,0",
        "BRDA:8,0,0,-",
        "DA:4,2 DA:5,1 DA:6,1 DA:8,0 LF:4 LH:3",
    ] {
        assert!(counts.contains(expected), "{expected} is not in {counts}");
    }

    assert!(
        folder
            .run("test --coverage a.amber b.amber")
            .err
            .contains("holds no coverage")
    );
    assert_eq!(folder.text("a.amber"), script(0));
}

#[test]
fn helpers_and_discarded_fragments_do_not_count() {
    let shader = "#version 450
layout(location = 0) out vec4 color;
void main() {
    if (gl_FragCoord.x > 1.0)
        discard;
    color = vec4(dFdx(gl_FragCoord.x));
}
";
    let folder = Folder::with(&[("a.frag", shader)]);
    folder.ok("render a.frag --size 3x3 --coverage a.info");
    let counts = folder.text("a.info").replace('\n', " ");
    assert!(counts.contains("DA:4,9 DA:5,6 DA:6,3 LF:3"), "{counts}");
    assert_eq!(counts.matches("SF:").count(), 1, "{counts}");
}

#[test]
fn a_call_counts_only_the_file_and_a_run_that_never_starts_keeps_the_counts() {
    let folder = Folder::with(&[(
        "a.glsl",
        "float twice(float x) {\n    if (false) x = 0.0;\n    return 2.0 * x;\n}\n",
    )]);
    folder.ok("run a.glsl --call 'twice(2.0)' --coverage a.info");
    let counts = folder.text("a.info");
    let records =
        "FN:1,twice FNDA:1,twice FNF:1 FNH:1 BRF:0 BRH:0 DA:2,1 DA:3,1 LF:2 LH:2 end_of_record ";
    assert_eq!(
        counts.split_once('\n').unwrap().1.replace('\n', " "),
        records
    );
    folder.fails("run missing.comp --coverage a.info", 2, "missing.comp");
    assert_eq!(folder.text("a.info"), counts);
}
