#!/usr/bin/env python3
"""Builds `examples/bazel` in several checkouts, and holds it to what a build farm needs.

The outputs must be the same bytes in any folder, a second checkout must be served wholly from the cache, and an include
must count just if it is declared. Bazel is kept from the network.
"""

import argparse
import json
import os
import re
import shutil
import tempfile
import zipfile
from dataclasses import dataclass
from pathlib import Path

from check_outside import ROOT, expect, run, write
from peers import PEERS

BAZEL = Path(f"{PEERS}-bazel")
SHADERS = {"cover", "expose", "lit", "lit_debug", "lit_web"}


@dataclass
class Checkout:
    """A copy of the example, with a copy of the program and an output base of its own."""

    folder: Path
    shared: Path

    def __post_init__(self) -> None:
        shutil.copytree(ROOT / "examples/bazel", self.source, ignore=shutil.ignore_patterns("bazel-*"))
        shutil.copytree(self.shared / "bin", self.folder / "bin")

    @property
    def source(self) -> Path:
        return self.folder / "source"

    def bazel(self, cache: str, fails: bool = False) -> str:
        startup = ["--batch", "--nosystem_rc", "--nohome_rc", "--host_jvm_args=-XX:TieredStopAtLevel=1"]
        startup.append(f"--output_base={self.folder}/base")
        offline = [
            *(f"--override_module={module.name}={module}" for module in (self.shared / "modules").iterdir()),
            "--host_platform=@@platforms//:host",
            "--incompatible_autoload_externally=",
            f"--registry={(self.shared / 'modules').as_uri()}",
            "--repository_disable_download",
        ]
        flags = [f"--disk_cache={self.shared / cache}", f"--execution_log_json_file={self.folder}/log.json"]
        command: list[str | Path] = [BAZEL / "bin/bazel", *startup, "build", *offline, *flags, "//shaders:all"]
        path = f"{self.folder}/bin{os.pathsep}{os.environ['PATH']}"
        return run(command, self.source, fails=fails, PATH=path, JAVA_HOME=f"{BAZEL}/lib/jvm")

    def build(self, what: str, compiled: set[str], cached: set[str], cache: str = "cache") -> None:
        self.bazel(cache)
        # The log has one object after another, each starting and ending a line.
        log = (self.folder / "log.json").read_text().replace("}{", "},{").replace("}\n{", "},{")
        found: dict[bool, set[str]] = {False: set(), True: set()}
        for action in json.loads(f"[{log}]"):
            found[action.get("cacheHit", False)].add(action["targetLabel"].partition(":")[2])
        if (found[False], found[True]) != (compiled, cached):
            raise SystemExit(f"{what}: compiled {sorted(found[False])}, and took {sorted(found[True])} from the cache")
        print(f"{what}: {len(compiled)} compiled, {len(cached)} from the cache", flush=True)

    def outputs(self) -> dict[str, bytes]:
        files = (self.source / "bazel-bin/shaders").iterdir()
        return {file.stem: file.read_bytes() for file in files if file.suffix in (".spv", ".wgsl")}

    def replace(self, name: str, old: str, new: str) -> None:
        text = (self.source / name).read_text()
        expect(old, text)
        (self.source / name).write_text(text.replace(old, new))


def write_empty_modules(folder: Path) -> None:
    """For those that Bazel's built-in module would fetch: the rules of other languages, which the example does not use."""
    with zipfile.ZipFile(BAZEL / "bin/bazel-real") as files:
        built_in = files.read("embedded_tools/MODULE.bazel").decode()
    for name, rest in re.findall(r'bazel_dep\(name = "(.*?)"(.*)', built_in):
        # One without a repository's name only bounds a version.
        if "repo_name = None" not in rest:
            write(folder / name, {"MODULE.bazel": f'module(name = "{name}")\n'})
    write(folder / "platforms", {"BUILD.bazel": 'platform(name = "host")\n'})


def check(shared: Path) -> None:
    first, second, third = (Checkout(shared / name, shared) for name in ("first", "deeper/second", "third"))
    first.build("first checkout", SHADERS, set())
    second.build("second checkout", set(), SHADERS)
    third.build("third checkout, with an empty cache", SHADERS, set(), cache="other")
    if first.outputs().keys() != SHADERS or not first.outputs() == second.outputs() == third.outputs():
        raise SystemExit("the checkouts have different outputs")
    for name in "lit", "lit_debug", "expose", "cover":
        run([PEERS / "bin/spirv-val", f"bazel-bin/shaders/{name}.spv"], first.source)

    second.replace("shaders/lib/constants.h", "0.8", "0.9")
    second.build("a nested include changed", SHADERS - {"cover"}, set())
    expect("0.9", second.outputs()["lit_web"].decode())
    second.replace("shaders/BUILD.bazel", 'glob(["lib/*"])', '["lib/lambert.glsl"]')
    expect("constants.h", second.bazel("cache", fails=True))
    print("an include that is not declared is not found")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--glisten", type=Path, required=True)
    glisten = parser.parse_args().glisten
    with tempfile.TemporaryDirectory() as name:
        shared = Path(name)
        write_empty_modules(shared / "modules")
        (shared / "bin").mkdir()
        shutil.copy(glisten, shared / "bin/glisten")
        check(shared)


if __name__ == "__main__":
    main()
