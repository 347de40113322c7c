#!/usr/bin/env python3
"""Holds the profiles that glisten infers for a suite's shaders to spirv-val, and to being the least.

For each shader:
- compiled strictly for its own least profile, it passes spirv-val wherever glslang's module does;
- without any one atom of that profile, or at the version before, `check` fails;
- the Vulkan version, extensions and features that are listed for it are enough;
- if it is a compute shader, the `cpu` profile takes it exactly if the executor does.

Khronos's roadmap profiles and lavapipe's own description must be read as well.
"""

import argparse
import json
import os
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from peers import PEERS, call

ENVIRONMENTS = ["vulkan1.0", "vulkan1.1", "vulkan1.1", "vulkan1.1", "vulkan1.1spv1.4", "vulkan1.2", "vulkan1.3"]


def invalid(module: Path, environment: str) -> str:
    """spirv-val's first complaint. The flags stand for features that a profile of SPIR-V takes for granted."""
    features = "--scalar-block-layout", "--workgroup-scalar-block-layout", "--allow-localsizeid"
    return call(PEERS / "bin/spirv-val", "--target-env", environment, *features, module).stderr.partition("\n")[0]


def check(glisten: Path, shader: Path, *flags: str) -> dict[str, Any]:
    done = call(glisten, "check", shader, "-fauto-bind-uniforms", "--format=json", *flags)
    report: dict[str, Any] = json.loads(done.stdout)["shaders"][0]
    return report


def lesser(profile: str) -> Iterator[str]:
    version, *atoms = profile.split("+")
    if version != "spirv_1_0":
        yield "+".join([f"spirv_1_{int(version[-1]) - 1}", *atoms])
    for atom in atoms:
        yield "+".join([version, *(other for other in atoms if other != atom)])


def with_limits(glisten: Path, shader: Path, profile: str) -> str:
    """The profile, with each limit raised as its error advises."""
    excesses = [it for it in check(glisten, shader, f"--profile={profile}")["diagnostics"] if it["code"] == "device-limit"]
    return profile + "".join(excess["notes"][-1]["message"].split("`")[1] for excess in excesses)


def faults(glisten: Path, shader: Path, case: dict[str, Any], entry: dict[str, Any], temp: Path) -> Iterator[str]:
    profile, vulkan, module = entry["least_profiles"]["spirv"], entry["vulkan"], temp / "ours.spv"
    done = call(glisten, "compile", shader, "-fauto-bind-uniforms", "--profile", profile, "--strict-profile", "-o", module)
    if problem := done.stderr if done.returncode else invalid(module, ENVIRONMENTS[int(profile[8])]):
        target = "spirv1.4" if "spv" in case["env"] else case["env"]
        call(PEERS / "bin/glslang", "-V", "--amb", "--target-env", target, shader, "-o", temp / "theirs.spv")
        if not invalid(temp / "theirs.spv", case["env"]):
            yield f"for {profile}: {problem}"

    wanted = dict.fromkeys(lesser(profile), False) | {profile: True}
    if not vulkan["not_allowed"]:
        device = "+".join([f"vulkan{vulkan['version']}", *vulkan["extensions"], *vulkan["features"], *vulkan["properties"]])
        wanted[with_limits(glisten, shader, device)] = True
    if entry["stage"] == "compute":
        # The executor never sees dead code, so both get the shader without it.
        call(glisten, "compile", shader, "-fauto-bind-uniforms", "--target-env=vulkan1.3", "-O", "-o", module)
        runs = f"{module}: error" not in call(glisten, "run", module, "--backend=interpreter", "--groups=0").stderr
        if check(glisten, module, "--profile=cpu")["profiles"]["cpu"] != runs:
            yield f"the executor {'takes' if runs else 'refuses'} it, unlike the profile `cpu`"
    verdicts = check(glisten, shader, *(f"--profile={name}" for name in wanted))["profiles"]
    yield from (f"`check` {'refuses' if fits else 'accepts'} {name}" for name, fits in wanted.items() if verdicts[name] != fits)


def verdict(glisten: Path, folder: Path, case: dict[str, Any]) -> str:
    shader = folder / case["files"][0]
    entries = check(glisten, shader)["entry_points"]
    if not entries or not entries[0]["least_profiles"]["spirv"]:
        return "not compiled"
    with tempfile.TemporaryDirectory() as temp:
        found = list(faults(glisten, shader, case, entries[0], Path(temp)))
    print("".join(f"{case['id']}: {fault}\n" for fault in found), end="")
    return "wrong" if found else "right"


def published_profiles_hold(glisten: Path) -> bool:
    """Doubles are on no roadmap, and lavapipe has them."""
    with tempfile.TemporaryDirectory() as temp:
        shader, device = Path(temp, "double.comp"), Path(temp, "lavapipe.json")
        shader.write_text("#version 450\nlayout(local_size_x = 256) in; buffer B { double d; }; void main() { d *= d; }")
        driver = {"VK_DRIVER_FILES": str(next(PEERS.glob("share/vulkan/icd.d/lvp*")))}
        call(PEERS / "bin/vulkaninfo", "--json", "-o", device, env=os.environ | driver)
        roadmap = PEERS / "share/vulkan/registry/profiles/VP_KHR_roadmap.json"
        *roadmaps, lavapipe = check(glisten, shader, f"--profile={roadmap}", f"--profile={device}")["profiles"].values()
    return bool(lavapipe and roadmaps and not any(roadmaps))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("suite", type=Path)
    parser.add_argument("--glisten", required=True, type=Path)
    parser.add_argument("--min", type=int, default=0, help="how many shaders must be right")
    parser.add_argument("--only", default="", help="a part of the cases' ids")
    parser.add_argument("-j", type=int, default=os.cpu_count())
    options = parser.parse_args()
    glisten, folder = options.glisten.resolve(), options.suite.resolve() / "files"
    cases = map(json.loads, (options.suite / "cases.jsonl").read_text().splitlines())
    by_file = {case["files"][0]: case for case in cases if options.only in case["id"]}
    with ThreadPoolExecutor(options.j) as pool:
        counts = Counter(pool.map(lambda case: verdict(glisten, folder, case), by_file.values()))
    are_read = published_profiles_hold(glisten)
    print(f"{len(by_file)} shaders:", ", ".join(f"{count} {what}" for what, count in counts.most_common()))
    print("the published profiles", "hold" if are_read else "are read wrongly")
    return int(not are_read or counts["right"] < options.min)


if __name__ == "__main__":
    sys.exit(main())
