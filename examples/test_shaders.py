"""Tests shaders against numpy. With glisten's wheel installed, run `pytest test_shaders.py`."""

from pathlib import Path

import glisten
import numpy as np
import pytest

HERE = Path(__file__).parent


def test_a_function_agrees_with_numpy():
    to_linear = glisten.Function(HERE / "color.glsl", "srgbToLinear")
    colors = np.random.default_rng(1).random((1000, 3))
    expected = np.where(colors > 0.04045, ((colors + 0.055) / 1.055) ** 2.4, colors / 12.92)
    np.testing.assert_allclose(to_linear(colors), expected, rtol=1e-5)


def test_a_kernel_agrees_with_numpy():
    blur = glisten.Kernel(HERE / "blur.comp", sanitize=True)
    source = np.random.default_rng(2).random((8, 16, 4), dtype=np.float32)
    target = np.zeros((8, 16, 4), np.uint8)
    blur.dispatch(blur.groups_for((16, 8)), source=source, target=target)
    neighbours = [np.roll(source, (y, x), axis=(0, 1)) for y in range(-2, 3) for x in range(-2, 3)]
    np.testing.assert_allclose(target / 255, np.mean(neighbours, axis=0), atol=1 / 255)


def test_the_sanitizer_finds_the_missing_barrier():
    reverse = glisten.Kernel(HERE / "reverse.comp", sanitize=True)
    with pytest.raises(glisten.ShaderError, match="data race") as caught:
        reverse.dispatch(1, values=np.zeros(64, np.uint32))
    assert caught.value.location.line == 9


def test_a_shader_runs_on_any_vulkan_device():
    assert glisten.check(HERE / "blur.comp", profile="vulkan1.0") == []
