import pickle

import glisten
import pytest
from glisten import Source

SUM = Source("#version 450\nlayout(binding = 0) buffer Sums { double sum; };\nvoid main() { sum += 1.0; }", "sum.comp")
VERTEX = Source(
    "#version 450\nlayout(location = 0) out vec4 tint;\nvoid main() { tint = gl_Position = vec4(1); }", "a.vert"
)
FRAGMENT = Source(
    "#version 450\nlayout(location = 0) in vec4 shade;\nlayout(location = 0) out vec4 c;\nvoid main() { c = shade; }",
    "a.frag",
)


def test_files_includes_and_defines(tmp_path):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib/value.glsl").write_text("#if FLAG\n#define VALUE N\n#endif\n", encoding="utf-16")
    shader = tmp_path / "a.comp"
    shader.write_text(
        '#version 450\n#include "value.glsl"\nlayout(binding = 0) buffer B { int n; };\nvoid main() { n = VALUE; }'
    )
    spirv = glisten.compile(shader, include_folders=[tmp_path / "lib"], defines={"N": 7654321, "FLAG": True})
    assert spirv[:4] == b"\x03\x02\x23\x07"
    assert "7654321" in glisten.translate(spirv, "wgsl")


@pytest.mark.parametrize("name", ["a.hlsl", "a.slang"])
def test_hlsl_and_slang(name):
    source = Source("float4 shade() : SV_Target { return 0.25; }", name)
    text = glisten.translate(source, "msl", stage="fragment", entry_point="shade")
    assert "fragment " in text and "0.25" in text


def test_shadertoy():
    source = Source("void mainImage(out vec4 color, vec2 pixel) { color = vec4(iTime); }")
    assert "@fragment" in glisten.translate(source, "wgsl", webgl=True)


def test_pipelines():
    assert len(glisten.compile([VERTEX, FRAGMENT])) == 2
    vertex, fragment = glisten.translate([VERTEX, FRAGMENT], "glsl", profile="essl_300")
    assert "out vec4 tint;" in vertex and "in vec4 tint;" in fragment
    assert [entry["stage"] for entry in glisten.reflect([VERTEX, FRAGMENT])["entry_points"]] == ["vertex", "fragment"]
    assert glisten.check([VERTEX, FRAGMENT], profile="vulkan1.0") == []


def test_slots():
    slots = {"slots": {"spirv": [{"binding": 0, "index": 5}]}}
    assert glisten.reflect(glisten.compile(SUM, slots=slots))["resources"][0]["binding"] == 5


def test_check():
    assert glisten.check(SUM, profile="vulkan1.1+float64") == []
    with pytest.raises(glisten.ShaderError, match="float64"):
        glisten.check(SUM, profile="vulkan1.1")


def test_an_error_has_its_location_in_any_process():
    with pytest.raises(glisten.ShaderError, match="^a.comp:2:30: error: ") as caught:
        glisten.compile(Source("#version 450\nvoid main() { int count = 1; cuont++; }", "a.comp"))
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.code, error.location) == ("undeclared", glisten.Location("a.comp", 2, 30))


def test_a_warning_points_at_the_caller():
    source = Source("#version 450\n#extension GL_unheard_of : enable\nvoid main() {}", "a.comp")
    with pytest.warns(glisten.ShaderWarning, match="a.comp:2:") as caught:
        glisten.compile(source)
    assert caught[0].filename == __file__
    with pytest.raises(glisten.ShaderError):
        glisten.compile(source, warnings_are_errors=True)


@pytest.mark.parametrize(
    "mistake, kind, words",
    [
        (lambda: glisten.compile("#version 450\nvoid main() {}"), glisten.UsageError, "glisten.Source"),
        (lambda: glisten.compile("missing.comp"), FileNotFoundError, "missing.comp"),
        (lambda: glisten.compile(Source("#version 450\nvoid main() {}")), glisten.UsageError, "stage"),
        (lambda: glisten.compile([]), glisten.UsageError, "at least one"),
        (lambda: glisten.compile(SUM, optimise=True), TypeError, "optimise"),
        (lambda: glisten.compile(SUM, include_folders="lib"), TypeError, "include_folders"),
        (lambda: glisten.compile(SUM, environment="dx12"), ValueError, "vulkan1.0"),
        (lambda: glisten.translate(SUM, "cuda"), glisten.UsageError, "wgsl"),
        (lambda: glisten.check(SUM), glisten.UsageError, "profile"),
        (lambda: glisten.reflect(glisten.compile(SUM)[:50]), glisten.ShaderError, "error"),
    ],
)
def test_mistakes(mistake, kind, words):
    with pytest.raises(kind, match=words):
        mistake()
