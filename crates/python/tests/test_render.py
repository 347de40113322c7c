import base64
import io

import glisten
import numpy as np
import PIL.Image
import pytest
from IPython.core.formatters import DisplayFormatter
from numpy.testing import assert_array_equal

RAMP = glisten.Source("""layout(location = 0) in vec2 uv;
    layout(location = 0) out vec4 color;
    uniform float time, gain;
    void main() { color = vec4(uv * gain, time, 1); }""")


def test_floats_are_not_clamped():
    picture = glisten.render(RAMP, {"gain": 8}, width=4, height=2, time=-1.5, dtype=np.float32)
    assert picture[..., 0].tolist() == [[1, 3, 5, 7]] * 2
    assert picture[:, 0].tolist() == [[1, 2, -1.5, 1], [1, 6, -1.5, 1]]
    assert np.isscalar(picture.mean())


@pytest.mark.parametrize("dtype", [np.uint8, np.float16, np.float32])
def test_a_notebook_shows_it(dtype):
    picture = glisten.render(RAMP, {"gain": 4}, width=2, height=3, dtype=dtype)
    shown, _ = DisplayFormatter().format(picture)
    png = shown["image/png"]
    pixels = np.asarray(PIL.Image.open(io.BytesIO(base64.b64decode(png) if isinstance(png, str) else png)))
    assert (pixels.shape, pixels[0, 0].tolist()) == ((3, 2, 4), [255, 170, 0, 255])
    assert "image/png" not in DisplayFormatter().format(picture[0, 0])[0]


@pytest.mark.parametrize(
    "text",
    [
        "void mainImage(out vec4 c, vec2 at) { c = texture(iChannel0, at / iResolution.xy); }",
        "in vec2 uv; out vec4 c; uniform sampler2D iChannel0; void main() { c = texture(iChannel0, uv); }",
    ],
)
def test_a_texture_is_upright_whichever_way_y_points(text):
    texels = np.random.default_rng(0).integers(0, 256, (4, 2, 3), np.uint8)
    picture = glisten.render(glisten.Source(text, "a.frag"), {"iChannel0": texels}, width=2, height=4)
    assert_array_equal(picture[..., :3], texels)


def test_a_mesh(tmp_path):
    (tmp_path / "a.obj").write_text("v -1 -1 0\nv 1 -1 0\nv 0 1 0\nf 1 2 3\n")
    grey = glisten.Source("out vec4 c; void main() { c = vec4(0.5, 0.5, 0.5, 1); }")
    scene = {"mesh": tmp_path / "a.obj", "eye": (0, 0, 4), "background": (0, 0, 1, 1), "samples": 4, "srgb": True}
    picture = glisten.render(grey, width=16, height=16, **scene)
    assert (picture[0, 0].tolist(), picture[8, 8].tolist()) == ([0, 0, 255, 255], [188, 188, 188, 255])


@pytest.mark.parametrize("keywords", [{"width": 0}, {"width": 10**6}, {"dtype": int}, {"samples": 3}])
def test_mistakes(keywords):
    with pytest.raises(glisten.Error):
        glisten.render(RAMP, **keywords)
