import os
import re
import subprocess
import sys
from pathlib import Path

import glisten

ROOT = Path(__file__).parents[3]


def output(*command, **more):
    return subprocess.run(command, capture_output=True, text=True, check=True, **more).stdout


def test_the_program():
    assert output(glisten.program(), "--version").split() == ["glisten", glisten.__version__]


def test_the_variables_are_those_of_the_command():
    wanted = glisten.vulkan_environment()
    script = f"import os; print({{name: os.environ[name] for name in {list(wanted)}}})"
    assert output(glisten.program(), "vulkan", "--", sys.executable, "-c", script).strip() == str(wanted)


def test_a_wgpu_program_runs_on_the_driver():
    environment = os.environ | glisten.vulkan_environment()
    script = (ROOT / "examples/histogram.py").read_text() + "\nprint(device.adapter.info['device'])"
    assert re.fullmatch(r"\d+ of 64\nglisten.*\n", output(sys.executable, "-c", script, env=environment))


def test_the_command_finds_that_programs_race():
    command = [glisten.program(), "vulkan", "--sanitize", "--", sys.executable, ROOT / "examples/histogram.py"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 1 and "sum.wgsl:4:5: error: data race" in done.stderr


def test_the_guides_examples(monkeypatch):
    monkeypatch.chdir(ROOT)
    monkeypatch.setattr(os, "environ", os.environ.copy())
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
    assert len(blocks) >= 5
    exec("\n".join(blocks), {})  # noqa: S102
