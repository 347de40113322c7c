"""Builds the wheel. maturin makes the module; this adds the program and the Vulkan driver, which it cannot.

Both are installed as they are among the environment's scripts, so the program starts no interpreter and finds the driver
beside itself. `--config-settings profile=dev` chooses Cargo's profile.
"""

import json
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path

import maturin  # type: ignore[import-untyped, import-not-found, unused-ignore]

ROOT = Path(__file__).resolve().parents[2]


def build_wheel(
    wheel_directory: str, config_settings: Mapping[str, str] | None = None, metadata_directory: str | None = None
) -> str:
    settings = dict(config_settings or {})
    profile = settings.get("profile", "release")
    data = Path(maturin.get_config()["data"])
    if data.exists():
        shutil.rmtree(data)
    add_scripts(data / "scripts", profile)
    add_licences(data / "data/share/doc/glisten")
    arguments = ["--profile", profile, *maturin.get_maturin_pep517_args(settings)]
    name: str = maturin.build_wheel(wheel_directory, {"maturin.build-args": arguments}, metadata_directory)
    return name


def build_sdist(sdist_directory: str, config_settings: Mapping[str, str] | None = None) -> str:
    raise NotImplementedError(
        "the wheel needs glisten's whole repository; build it there with `pip wheel crates/python`"
    )


def add_scripts(folder: Path, profile: str) -> None:
    command = ["cargo", "build", "--locked", "--profile", profile, "-p", "glisten-cli", "-p", "glisten-vulkan"]
    messages = subprocess.check_output([*command, "--message-format=json-render-diagnostics"], cwd=ROOT)
    folder.mkdir(parents=True)
    program = ""
    for message in map(json.loads, messages.splitlines()):
        if message["reason"] != "compiler-artifact":
            continue
        if message["executable"]:
            program = shutil.copy(message["executable"], str(folder))
        elif message["target"]["name"] == "vulkan_glisten":
            for name in message["filenames"]:
                if name.endswith((".so", ".dylib", ".dll")):
                    shutil.copy(name, folder)
    # The program writes the manifest beside itself, which it may not be allowed to do once it is installed.
    subprocess.run([program, "vulkan", "--manifest"], check=True, stdout=subprocess.DEVNULL)


def add_licences(folder: Path) -> None:
    folder.mkdir(parents=True)
    for licence in ROOT.glob("LICENSE-*"):
        shutil.copy(licence, folder)
