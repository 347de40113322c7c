#!/usr/bin/env python3
"""Writes crates/caps/src/vulkan/registry.txt from Khronos's vk.xml: what lets a device take which SPIR-V."""

import argparse
import re
from collections import defaultdict
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

FOLDER = Path(__file__).resolve().parent.parent / "crates/caps/src/vulkan"
HEADER = """\
# Made by tools/generate_vulkan.py from vk.xml {version}, copyright The Khronos Group Inc., Apache-2.0 OR MIT.
# ATOM <- GRANTS: any one of these versions, extensions, features or properties allows the atom.
# FEATURE in PLACES: the versions and extensions that define a feature or property.
# GRANT -> FEATURES: every device that has the first has the others.
"""


def grant(enable: Element) -> str:
    """A flag stands for itself, and a boolean property goes by its member's name."""
    value = enable.get("value")
    flag = None if value == "VK_TRUE" else value
    return enable.get("version") or enable.get("extension") or enable.get("feature") or flag or enable.attrib["member"]


def public(name: str) -> str:
    return re.sub(r"VK_(BASE|COMPUTE|GRAPHICS)_VERSION", "VK_VERSION", name)


def table(registry: Element, checked: list[str]) -> str:
    allows: dict[str, dict[str, None]] = defaultdict(dict)
    places: dict[str, dict[str, None]] = defaultdict(dict)
    for prefix, path in ("", "spirvextensions/*"), ("spv", "spirvcapabilities/*"):
        for atom in registry.iterfind(path):
            for enable in atom:
                allows[prefix + atom.attrib["name"]][grant(enable)] = None
                if "requires" in enable.attrib:
                    places[grant(enable)].update(dict.fromkeys(enable.attrib["requires"].split(",")))

    sections = [s for s in [*registry.iterfind("feature"), *registry.iterfind("extensions/*")]
                if "vulkan" in s.get("api", s.get("supported", "")).split(",")]
    for feature in (name for name in checked if name not in places):
        structs = {t.get("name") for t in registry.iterfind("types/type") if t.find(f"member[name='{feature}']") is not None}
        structs |= {t.get("name") for t in registry.iterfind("types/type") if t.get("alias") in structs}
        for section in sections:
            if any(t.get("name") in structs for t in section.iterfind("require/type")):
                places[feature][public(section.attrib["name"])] = None

    implies: dict[str, dict[str, None]] = defaultdict(dict)
    for section in sections:
        for block in section.iterfind("require"):
            # A condition that is one feature is a grant of its own; other conditions are left out.
            condition = re.fullmatch(r"\w+::(\w+)", block.get("depends", ""))
            if condition or "depends" not in block.attrib:
                names = (f.attrib["name"] for f in block.iterfind("feature") if f.attrib["name"] in places)
                implies[condition[1] if condition else public(section.attrib["name"])].update(dict.fromkeys(names))

    defines = ("".join(t.itertext()) for t in registry.iterfind("types/type[name='VK_HEADER_VERSION']"))
    text = HEADER.format(version=f"revision {next(defines).split()[-1]}")
    for sign, rows in ("<-", allows), ("in", places), ("->", implies):
        text += "".join(f"{name} {sign} {' '.join(row)}\n" for name, row in rows.items() if row)
    return text


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("registry", type=Path, help="vk.xml")
    options = parser.parse_args()
    checked = re.findall(r'^    "(\w+)",$', (FOLDER / "features.rs").read_text(), re.MULTILINE)
    text = table(ElementTree.parse(options.registry).getroot(), checked)
    (FOLDER / "registry.txt").write_text(text)


if __name__ == "__main__":
    main()
