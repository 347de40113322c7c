import multiprocessing
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import glisten
import numpy as np
import pytest
from numpy.testing import assert_array_equal


def kernel(declarations, body, **options):
    text = f"#version 450\n{declarations}\nvoid main() {{ uint i = gl_GlobalInvocationID.x; {body} }}"
    return glisten.Kernel(glisten.Source(text, "k.comp"), **options)


def doubler(element, **options):
    return kernel(f"layout(binding = 0) buffer B {{ {element} values[]; }};", "values[i] *= 2;", **options)


PARTICLES = "struct P { vec3 at; uint id; };\nlayout(binding = 0) buffer B { P particles[]; };"


@pytest.mark.parametrize(
    "element, array, write",
    [
        ("float", np.zeros((2, 3), np.float32), "a[0] = 5;"),
        ("vec4", np.zeros((2, 4), np.float32), "a[0].x = 5;"),
        ("vec3", np.zeros((2, 4), np.float32), "a[0].x = 5;"),
        ("P", np.zeros(2, [("at", "f4", 3), ("id", "u4")]), "a[0].at.x = 5;"),
    ],
)
def test_an_array_with_the_buffers_layout_is_not_copied(element, array, write):
    """The shader sees through one binding what it wrote through another."""
    declarations = f"""struct P {{ vec3 at; uint id; }};
        layout(binding = 0) volatile buffer A {{ {element} a[]; }};
        layout(binding = 1) volatile buffer B {{ float b[]; }};"""
    floats = array.reshape(-1).view(np.float32)
    kernel(declarations, write + "b[1] = b[0] + 1;").dispatch(1, a=array, b=floats)
    assert floats[:2].tolist() == [5, 6]


@pytest.mark.parametrize(
    "element, view",
    [
        ("vec3", lambda whole: whole.reshape(8, 3)),
        ("float", lambda whole: whole[::2]),
        ("float", lambda whole: whole[3:9]),
        ("vec4", lambda whole: whole.reshape(4, 6).T),
        ("mat3", lambda whole: whole[:18].reshape(2, 3, 3)),
    ],
)
@pytest.mark.parametrize("dtype", ["<f4", ">f4"])
def test_any_layout_gets_the_result_and_nothing_else_changes(element, view, dtype):
    whole = np.arange(24).astype(dtype)
    expected = whole.copy()
    view(expected)[...] *= 2
    doubler(element).dispatch(len(view(whole)), values=view(whole))
    assert_array_equal(whole, expected)


@pytest.mark.parametrize("fields", [["id", "at"], ["at", "id"]])
def test_records_in_another_order_and_with_more_fields(fields):
    move = kernel(PARTICLES, "particles[i].at += particles[i].id;")
    whole = np.ones(3, [("id", "u4"), ("weight", "f8"), ("at", "f4", 3)])
    whole["id"] = [1, 2, 3]
    move.dispatch(3, particles=whole[fields])
    assert whole["at"][:, 1].tolist() == [2, 3, 4]
    assert whole["weight"].tolist() == [1, 1, 1]


def test_members_booleans_and_raw_bytes():
    declarations = """layout(binding = 0) buffer A { uint count; bool odd[]; };
        layout(set = 1, binding = 2) buffer B { uint word; };"""
    count, odd, word = np.zeros((), np.uint32), np.zeros(4, bool), bytearray(4)
    body = "atomicAdd(count, 1); odd[i] = i % 2 == 1; word = 0x64636261;"
    kernel(declarations, body).dispatch(4, {"1.2": word}, count=count, odd=odd)
    assert (count, odd.tolist(), word) == (4, [False, True, False, True], b"abcd")


def test_a_read_only_array_is_never_written():
    values = np.broadcast_to(np.float32(3), 4)
    out = np.zeros(4, np.float32)
    declarations = "layout(binding = 0) buffer A { float a[]; }; layout(binding = 1) buffer B { float b[]; };"
    kernel(declarations, "b[i] = a[i];").dispatch(4, a=values, b=out)
    assert out.tolist() == [3] * 4
    out.flags.writeable = False
    with pytest.raises(glisten.UsageError, match="read-only"):
        doubler("float").dispatch(4, values=out)
    assert out.tolist() == [3] * 4


def test_uniforms_and_constants():
    declarations = """layout(local_size_x_id = 0) in;
        layout(constant_id = 1) const bool NEGATE = false;
        layout(binding = 0) buffer B { vec2 values[]; };
        layout(binding = 1) uniform U { mat2 turn; };
        layout(push_constant) uniform P { vec2 shift; int times; };"""
    body = "values[i] = (turn * values[i] + shift) * (NEGATE ? -times : times);"
    turned = kernel(declarations, body, constants={0: 4, "NEGATE": True})
    assert (turned.workgroup_size, turned.groups_for(np.array([5, 2]))) == ((4, 1, 1), (2, 2, 1))
    values = np.arange(8, dtype=np.float32).reshape(4, 2)
    matrix = np.array([[1.0, 2.0], [3.0, 4.0]])
    expected = (values @ matrix.T + (0.5, 1)) * -3
    turned.dispatch(1, values=values, turn=matrix.T, shift=(0.5, 1), times=np.int64(3))
    assert_array_equal(values, expected)


def test_arrays_of_descriptors():
    parts = [np.zeros(1, np.int32) for _ in range(3)]
    kernel("layout(binding = 0) buffer B { int n; } parts[3];", "parts[i].n = int(i) + 1;").dispatch(3, parts=parts)
    assert np.concatenate(parts).tolist() == [1, 2, 3]


def test_images_and_samplers():
    declarations = "layout(binding = 0) uniform sampler2D from; layout(binding = 1, r32f) uniform image2D to;"
    copy = kernel(declarations, "imageStore(to, ivec2(i, 0), textureLod(from, vec2(i * 0.5 + 0.375, 0), 0));")
    source, target = np.array([[0, 8]], np.float32), np.zeros((1, 3), np.float32)
    copy.dispatch(3, {"from": source}, to=target)
    assert target.tolist() == [[2, 6, 2]]
    nearest = glisten.Sampler(filter="nearest", wrap="clamp_to_edge")
    copy.dispatch(3, {"from": glisten.Image(source, nearest)}, to=target)
    assert target.tolist() == [[0, 8, 8]]
    with pytest.raises(glisten.UsageError, match="give one of float32"):
        copy.dispatch(3, {"from": source}, to=target.astype(np.float16))
    with pytest.raises(glisten.UsageError, match="astype"):
        copy.dispatch(3, {"from": source.astype(float)}, to=target)


@pytest.mark.parametrize(
    "groups, bindings, words",
    [
        (1, {"values": np.zeros((2, 4))}, r"astype\('float32'\)"),
        (1, {"values": np.zeros((4, 3), np.float32)}, "shape"),
        (1, {"value": np.zeros(4, np.float32)}, "the shader has: B"),
        (1, {"values": np.array([None])}, "objects"),
        (1, {"values": np.zeros(4, np.complex64)}, "no type like"),
        (1, {"values": "text"}, "not str"),
        (1, {}, "missing"),
        (-1, {}, "counts"),
        ((1, 1, 1, 1), {}, "counts"),
    ],
)
def test_mistakes(groups, bindings, words):
    with pytest.raises(glisten.UsageError, match=words):
        doubler("vec4").dispatch(groups, bindings)


def test_printing_and_the_sanitizer(capsys):
    declarations = "#extension GL_EXT_debug_printf : require\nlayout(binding = 0) buffer B { float values[]; };"
    checked = kernel(declarations, 'debugPrintfEXT("at %u", i); values[i] = 1;', sanitize=True)
    checked.dispatch(2, values=np.zeros(2, np.float32))
    assert capsys.readouterr().out == "at 0\nat 1\n"
    whole = np.zeros(3, np.float32)
    with pytest.raises(glisten.ShaderError, match="out of bounds") as caught:
        checked.dispatch(3, values=whole[:2])
    assert (caught.value.location.file, caught.value.location.line) == ("k.comp", 4)
    assert "at 2" in caught.value.printed and whole[2] == 0


def test_python_runs_while_a_shader_does():
    """The shader waits for an answer from a Python thread, which waits for the shader."""
    flags = np.zeros(2, np.uint32)

    def answer():
        while not flags[0]:
            time.sleep(0.001)
        flags[1] = 1

    threading.Thread(target=answer, daemon=True).start()
    body = "atomicExchange(flags[0], 1); while (atomicAdd(flags[1], 0) == 0) {}"
    kernel("layout(binding = 0) volatile buffer B { uint flags[]; };", body, timeout=60).dispatch(1, flags=flags)
    assert flags.tolist() == [1, 1]


def test_timeout():
    endless = kernel("layout(binding = 0) volatile buffer B { uint n; };", "while (n == 0) {}", timeout=0.05)
    with pytest.raises(glisten.ShaderError) as caught:
        endless.dispatch(1, n=np.zeros(1, np.uint32))
    assert caught.value.code == "timeout"


def doubled(number, shared=doubler("int")):  # noqa: B008
    values = np.full(5000, number, np.int32)
    shared.dispatch(len(values), values=values)
    return set(values.tolist())


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_threads_and_child_processes():
    expected = [{2 * number} for number in range(8)]
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(doubled, range(8))) == expected
    method = "fork" if "fork" in multiprocessing.get_all_start_methods() else "spawn"
    with multiprocessing.get_context(method).Pool(2) as processes:
        assert processes.map_async(doubled, range(8)).get(60) == expected
