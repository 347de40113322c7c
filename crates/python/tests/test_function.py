import glisten
import numpy as np
import pytest
from numpy.testing import assert_array_equal

LIBRARY = glisten.Source(
    """struct Ray { vec3 origin; bool is_shadow; double reach; };
    layout(push_constant) uniform P { float gain; };
    float offset = gain * 2;
    vec3 blend(vec3 a, vec3 b, float t) { return a + (b - a) * t; }
    float twice(float x) { return 2 * x; }
    uint twice(uint x) { return 2 * x; }
    bool split(float x, out float whole, inout int count) { whole = floor(x); count++; return whole == x; }
    vec3 apply(mat2x3 m, vec2 v) { return m * v; }
    Ray step(Ray ray) { return Ray(ray.origin + 1, !ray.is_shadow, ray.reach / 2); }
    float pick(float values[3], int index) { return values[index]; }
    float amplified(float x) { return x * gain + offset; }
    float one() { return 1; }
    vec4 fetch(sampler2D image) { return texelFetch(image, ivec2(0), 0); }
    """,
    "library.glsl",
)


def function(name, **options):
    return glisten.Function(LIBRARY, name, **options)


def test_arguments_are_broadcast():
    a, b, t = np.arange(210).reshape(70, 3), np.array([4, 8, 16]), np.array([[0.0], [0.5]])
    result = function("blend")(a, b, t=t)
    assert (result.shape, result.dtype) == ((2, 70, 3), np.float32)
    assert_array_equal(result, a + (b - a) * t[..., None])


def test_scalars_and_empty_arrays():
    assert function("twice(float)")(1.5) == 3 and np.isscalar(function("one")())
    assert function("twice( uint )")([1, 2]).tolist() == [2, 4]
    assert function("blend")(np.zeros((0, 3)), (1, 2, 3), 0).shape == (0, 3)


def test_outputs_follow_the_value_and_arguments_stay():
    count = np.array([5, 6], np.int32)
    is_whole, whole, after = function("split")([1.5, 2], count)
    assert is_whole.dtype == bool
    assert [each.tolist() for each in (is_whole, whole, after, count)] == [[False, True], [1, 2], [6, 7], [5, 6]]


def test_a_matrix_is_indexed_by_column():
    assert function("apply")([[1, 2, 3], [4, 5, 6]], [[1, 0], [0, 1]]).tolist() == [[1, 2, 3], [4, 5, 6]]


def test_structs():
    step = function("step")
    rays = step({"origin": np.eye(3), "is_shadow": [True, False, True], "reach": 1 / 3})
    assert_array_equal(rays["origin"], np.eye(3) + 1)
    assert (rays["is_shadow"].dtype, rays["is_shadow"].tolist()) == (bool, [False, True, False])
    assert step(rays)["reach"].tolist() == [1 / 12] * 3


def test_uniforms_and_the_initializers_of_globals():
    assert function("amplified")([1, 2], gain=10).tolist() == [30, 40]


def test_the_sanitizer_sees_only_the_calls_that_were_asked_for():
    pick = function("pick", sanitize=True)
    assert pick([7, 8, 9], [2, 0]).tolist() == [9, 7]
    with pytest.raises(glisten.ShaderError, match="out of bounds") as caught:
        pick([7, 8, 9], [0, 3])
    assert (caught.value.location.file, caught.value.location.line) == ("library.glsl", 10)


def test_the_lints_find_nothing_in_the_call():
    assert function("twice(float)", lints=True, warnings_are_errors=True, optimize=True)(2) == 4


@pytest.mark.parametrize(
    "text",
    [
        "#version 450\nlayout(local_size_x = 3) in;\nfloat f(float x) { return -x; }\nvoid main() {}",
        "#version 310 es\n#pragma shader_stage(fragment)\nprecision highp float;\nfloat f(float x) { return -x; }",
        "#version 450\nfloat f(float);\nfloat g() { return f(1); }\nfloat f(in float x) { return -x; }",
    ],
)
def test_whole_shaders(text):
    assert_array_equal(glisten.Function(glisten.Source(text), "f")(np.arange(200)), -np.arange(200))


@pytest.mark.parametrize(
    "mistake, kind, words",
    [
        (lambda: function("twice"), glisten.UsageError, r"twice\(float\), twice\(uint\)"),
        (lambda: function("thrice"), glisten.UsageError, r"it has: blend\(vec3, vec3, float\)"),
        (lambda: function("fetch"), glisten.UnsupportedError, "sampler"),
        (lambda: glisten.Function(glisten.Source("", "a.slang"), "f"), glisten.UnsupportedError, "Slang"),
        (lambda: glisten.Function(glisten.Source("int f() { return x; }"), "f"), glisten.ShaderError, ":1:18:"),
        (lambda: function("twice(uint)")(1.5), glisten.UsageError, "astype"),
        (lambda: function("twice(uint)")([1, -1]), glisten.UsageError, "cannot hold -1"),
        (lambda: function("blend")([1, 2], [1, 2, 3], 0), glisten.UsageError, r"`a` takes the shape \(..., 3\)"),
        (lambda: function("blend")(np.eye(3), np.eye(3), [0, 1]), glisten.UsageError, "broadcast"),
        (lambda: function("blend")([1, 2, 3]), TypeError, "a, b, t"),
        (lambda: function("step")({"origin": 0}), glisten.UsageError, "origin, is_shadow, reach"),
    ],
)
def test_mistakes(mistake, kind, words):
    with pytest.raises(kind, match=words):
        mistake()
