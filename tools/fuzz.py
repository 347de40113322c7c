#!/usr/bin/env python3
"""Runs the fuzz targets one after another, and lists the inputs that crash, hang or exhaust memory.

Needs cargo-fuzz. A target without a corpus is seeded from the small files of the suites and of our tests.
Its corpus, log and findings stay in the work folder, so a later run carries on from them.
"""

import argparse
import itertools
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
STAGES = ("vert", "tesc", "tese", "geom", "frag", "comp", "task", "mesh", "rgen", "rint", "rahit", "rchit", "rmiss")
# By the first letters of DXC's profile or of slangc's stage.
SUFFIXES = {"vs": "vert", "ve": "vert", "ps": "frag", "fr": "frag", "gs": "geom", "hs": "tesc", "ds": "tese", "ms": "mesh"}
LONGEST = 6000
DEVICE = {
    "capabilities": {
        "core": {
            "extensions": {"VK_KHR_16bit_storage": 1},
            "features": {"VkPhysicalDeviceFeatures": {"shaderFloat64": True}},
            "properties": {
                "VkPhysicalDeviceProperties": {
                    "limits": {"maxComputeWorkGroupSize": [128, 128, 64], "maxPushConstantsSize": 128}
                },
                "VkPhysicalDeviceVulkan11Properties": {
                    "subgroupSupportedOperations": ["VK_SUBGROUP_FEATURE_ARITHMETIC_BIT"],
                    "subgroupSupportedStages": ["VK_SHADER_STAGE_COMPUTE_BIT"],
                },
            },
        },
        "bare": {},
    },
    "profiles": {
        "old": {"api-version": "1.1.0", "capabilities": ["core"]},
        "new": {"api-version": "1.3.204", "profiles": ["old"], "capabilities": [["core", "bare"]]},
    },
}


class Seeds:
    """The first inputs of each target, in the forms that the headers of fuzz/fuzz_targets state."""

    def __init__(self, suites: Path, glisten: Path) -> None:
        self.folders, self.glisten = [suites, ROOT / "crates", ROOT / "bench"], glisten

    def files(self, *endings: str) -> list[Path]:
        paths = (path for folder in self.folders for ending in endings for path in folder.rglob(f"*.{ending}"))
        return sorted(path for path in paths if path.stat().st_size <= LONGEST)

    def compiled(self, *flags: str) -> Iterator[bytes]:
        with tempfile.TemporaryDirectory() as folder:
            jobs = (shlex.join([str(path), "-o", f"{folder}/{index}"]) for index, path in enumerate(self.files(*STAGES)))
            common = ["--target-env=vulkan1.3", "-fauto-bind-uniforms", "-fauto-map-locations", "-j", "1", *flags]
            command = [str(self.glisten), "compile", "--batch", "-", *common]
            subprocess.run(command, input="\n".join(jobs).encode(), capture_output=True, check=False)
            yield from (path.read_bytes() for path in Path(folder).iterdir() if path.stat().st_size <= LONGEST)

    def glsl(self) -> Iterator[bytes]:
        for path in self.files(*STAGES):
            text = path.read_bytes()
            yield bytes([zlib.crc32(text) % 200]) + f"a{path.suffix}\n".encode() + text

    def cases(self, *suites: str) -> Iterator[bytes]:
        """The first file of each case of some suites for DXC or slangc."""
        for suite in (self.folders[0] / name for name in suites):
            for case in map(json.loads, (suite / "cases.jsonl").read_text().splitlines()):
                flags = dict(itertools.pairwise(case["args"]))
                path = suite / "files" / case["files"][0]
                profile: str = flags.get("-T") or flags.get("-stage") or ""
                stage = SUFFIXES.get(profile[:2], "comp")
                text = path.read_bytes()
                heading = f"a.{stage}{path.suffix} {flags.get('-E', flags.get('-entry', 'main'))}\n"
                text = re.sub(rb"(?m)^\s*//.*\n", b"", text)
                if len(text) <= LONGEST:
                    yield bytes([zlib.crc32(text) % 256]) + heading.encode() + text

    def hlsl(self) -> Iterator[bytes]:
        return self.cases("dxc", "hlsl-run")

    def slang(self) -> Iterator[bytes]:
        return self.cases("slang-run", "slang-check")

    def slots(self) -> Iterator[bytes]:
        pin = {"set": 1, "binding": 4, "stage": "fragment", "space": 2, "index": 8, "sampler": 1}
        pins = {api: [pin, {"set": 0, "binding": 0, "index": 3}] for api in ("spirv", "glsl", "hlsl", "msl", "wgsl")}
        maps: list[object] = [{"scheme": name} for name in ("compact", "sdl", "webgpu", "argument-buffers")]
        maps += [{"slots": {api: rows}, "semantics": {"0": "POSITION"}} for api, rows in pins.items()]
        yield from (bytes([bits]) + json.dumps(each).encode() for bits in (0, 32, 40, 48, 56) for each in maps)

    def dap(self) -> Iterator[bytes]:
        look = 'threads {}\nstackTrace {"threadId":1,"startFrame":0,"levels":2}\nscopes {"frameId":1}\n'
        look += "".join(f'variables {{"variablesReference":{n},"start":0,"count":9}}\n' for n in (1, 3, 4, 5))
        stop = {"line": 8, "condition": "far>1", "hitCondition": "2", "logMessage": "{light}"}
        yield from (
            f"{look}{line}\n{look}".encode()
            for line in (
                *(f'{step} {{"threadId":2}}' for step in ("next", "stepIn", "stepOut", "continue", "pause")),
                'setVariable {"variablesReference":1,"name":"turn","value":"2"}',
                'evaluate {"frameId":2,"expression":"lights[1].color.zx"}',
                'source {"sourceReference":1}\nexceptionInfo {}\nsetExceptionBreakpoints {"filters":["nan"]}',
                f"setBreakpoints {json.dumps({'source': {'path': 'a.comp'}, 'breakpoints': [stop]})}\ncontinue {{}}",
            )
        )
        yield b"turn*vec2(far,1u)\n~tile[0]<<3%2?data.rest[1]:-1.5e3h\nmix(cross(light.color,1),0x10,!true)\nany(isnan(mul(turn,turn)))"

    def spirv(self) -> Iterator[bytes]:
        for module in [*self.compiled(), *self.compiled("-O")]:
            yield module[:8] + bytes([zlib.crc32(module) % 64]) + module[9:]

    def assembly(self) -> Iterator[bytes]:
        yield from (path.read_bytes() for path in self.files("spvasm"))
        yield from (re.sub(rb"(?m)^ +", b"", text) for text in self.compiled("-S"))

    def amber(self) -> Iterator[bytes]:
        # The parser only skips a shader's text.
        shaders = re.compile(rb"(?ms)^(SHADER[^\n]*(?:GLSL|SPIRV-ASM)[^\n]*\n).*?^END")
        return (shaders.sub(rb"\1END", path.read_bytes()) for path in self.files("amber", "vkscript"))

    def profile(self) -> Iterator[bytes]:
        yield from (f"{value}\n{json.dumps(DEVICE)}".encode() for value in ("", "#new", "#old+float64+int8"))
        atoms = re.findall(r"`([\w.]+)`", (ROOT / "docs/atoms.md").read_text())
        bases = ["vulkan1.1", "cpu", "glsl_450", "essl_310", "sm_6_0", "metal_2_0", "wgsl", "spirv_1_3"]
        yield from (f"{bases[index % len(bases)]}+{atom}".encode() for index, atom in enumerate(atoms))


TARGETS: dict[str, Callable[[Seeds], Iterator[bytes]]] = {
    "glsl": Seeds.glsl,
    "hlsl": Seeds.hlsl,
    "slang": Seeds.slang,
    "spirv": Seeds.spirv,
    "assembly": Seeds.assembly,
    "amber": Seeds.amber,
    "profile": Seeds.profile,
    "slots": Seeds.slots,
    "dap": Seeds.dap,
}
# A target whose seeds run through another's program.
PROGRAMS = {"slang": "hlsl"}


def fuzz(target: str, work: Path, seconds: int) -> list[Path]:
    """Gives the findings. The fuzzer runs in a child process, so that it carries on after each."""
    findings, log = work / "findings", work / "log"
    findings.mkdir(exist_ok=True)
    flags = ["-fork=1", "-ignore_crashes=1", "-keep_seed=1", "-timeout=10", "-rss_limit_mb=3072", f"-max_len={LONGEST}"]
    flags += [f"-max_total_time={seconds}", f"-artifact_prefix={findings}/"]
    # Nothing that is fuzzed is `unsafe`, and sanitizers need a nightly compiler.
    program = PROGRAMS.get(target, target)
    command = ["cargo", "fuzz", "run", "-s", "none", "--codegen-units", "16", program, str(work / "corpus")]
    with log.open("w") as out, tempfile.TemporaryDirectory() as scratch:
        subprocess.run([*command, "--", *flags], cwd=ROOT, env={**os.environ, "TMPDIR": scratch}, stderr=out, check=False)
    progress = re.findall(r"(?m)^#(\d+): cov: (\d+)", log.read_text(errors="replace"))
    if not progress:
        sys.exit(f"{target} did not run: see {log}")
    found = [path for path in sorted(findings.iterdir()) if not path.name.startswith("slow-unit")]
    print(f"{target}: {progress[-1][0]} executions, {progress[-1][1]} edges, {len(found)} findings")
    return found


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=f"of {', '.join(TARGETS)}; by default all")
    parser.add_argument("--glisten", required=True, type=Path)
    parser.add_argument("--suites", required=True, type=Path)
    parser.add_argument("--seconds", type=int, default=900, help="for each target")
    parser.add_argument("--work", type=Path, default=ROOT / "target/fuzz")
    options = parser.parse_args()
    seeds, found = Seeds(options.suites.resolve(), options.glisten.resolve()), []
    for target in options.targets or TARGETS:
        corpus = options.work.resolve() / target / "corpus"
        if not corpus.exists():
            corpus.mkdir(parents=True)
            for index, seed in enumerate(set(TARGETS[target](seeds))):
                (corpus / f"seed-{index}").write_bytes(seed)
        found += fuzz(target, corpus.parent, options.seconds)
    print(*found, sep="\n")
    return int(bool(found))


if __name__ == "__main__":
    sys.exit(main())
