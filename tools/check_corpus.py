#!/usr/bin/env python3
"""Checks that glisten compiles whatever glslc does in a list of real shaders, into valid SPIR-V.

Each line of LIST holds glslc's arguments for one compile, without -o; paths are relative to the list.
A compile is our fault if it fails or spirv-val rejects it, unless the same holds of glslc's.
"""

import argparse
import shlex
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from peers import PEERS

DEVICE_FEATURES = ("--scalar-block-layout", "--workgroup-scalar-block-layout", "--allow-localsizeid")


def complaint(command: list[str | Path], folder: Path) -> str | None:
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace", check=False)
    return done.stderr.partition("\n")[0] if done.returncode else None


def invalid(module: Path, job: list[str]) -> str | None:
    env = next((word for word in reversed(job) if word.startswith("--target-env=")), "--target-env=vulkan1.0")
    return complaint([PEERS / "bin/spirv-val", *env.split("="), *DEVICE_FEATURES, module], module.parent)


def verdict(glisten: Path, job: list[str], module: Path, folder: Path) -> str:
    """Takes the module that the batch made of a job, if it made one."""
    problem = invalid(module, job) if module.exists() else None
    if module.exists() and not problem:
        return "valid"
    theirs = module.with_suffix(".glslc")
    # glslc's optimizer is slow, and refuses some of what its front end accepts.
    if complaint([PEERS / "bin/glslc", *job, "-O0", "-o", theirs], folder):
        return "refused by glslc"
    if problem and invalid(theirs, job):
        return "compiled, but invalid from glslc too"
    print(shlex.join(job), problem or complaint([glisten, "compile", *job, "-o", module], folder), sep="\n    ")
    return "our fault"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("list", metavar="LIST", type=Path)
    parser.add_argument("--glisten", required=True, type=Path)
    parser.add_argument("-O", action="store_true", help="optimize every compile")
    options = parser.parse_args()
    glisten, folder = options.glisten.resolve(), options.list.resolve().parent
    jobs = [shlex.split(line) + ["-O"] * options.O for line in options.list.read_text().splitlines() if line]
    with tempfile.TemporaryDirectory() as name:
        batch, modules = Path(name, "batch"), [Path(name, f"{index}.spv") for index in range(len(jobs))]
        pairs = list(zip(jobs, modules, strict=True))
        batch.write_text("".join(shlex.join([*job, "-o", str(module)]) + "\n" for job, module in pairs))
        complaint([glisten, "compile", "--batch", batch], folder)
        counts = Counter(verdict(glisten, job, module, folder) for job, module in pairs)
    print(f"{len(jobs)} compiles:", ", ".join(f"{count} {what}" for what, count in counts.most_common()))
    return int(counts["our fault"] > 0)


if __name__ == "__main__":
    sys.exit(main())
