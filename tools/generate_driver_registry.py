#!/usr/bin/env python3
"""Writes crates/vulkan/src/registry.txt from Khronos's vk.xml, for the extensions that physical/offer.rs names."""

import argparse
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

SOURCES = Path(__file__).resolve().parents[1] / "crates/vulkan/src"
VERSIONS = [f"VK_VERSION_1_{minor}" for minor in range(5)]
HEADER = """\
# Made by tools/generate_driver_registry.py from vk.xml revision {revision}, copyright The Khronos Group Inc., Apache-2.0 OR MIT.
# revision HEADER_VERSION
# extension NAME REVISION
# command NAME NAME_OF_WHAT_IT_IS_AN_ALIAS_OF instance|device PROVIDERS
# requires VERSION FEATURES
# features STRUCTURE_TYPE MEMBERS
# properties STRUCTURE_TYPE MEMBER:OFFSET:TYPE:LENGTH... (a `list` points to as many words as the `count` before it)
"""
SCALARS = {"char": "u8", "uint8_t": "u8", "int32_t": "i32", "float": "f32"}
SCALARS |= dict.fromkeys(["uint64_t", "size_t", "VkDeviceSize"], "u64")
BYTES = {"u8": 1, "u32": 4, "i32": 4, "f32": 4, "u64": 8, "count": 4, "list": 8}


def is_vulkan(element: Element) -> bool:
    return "vulkan" in element.get("api", element.get("supported", "vulkan")).split(",")


class Registry:
    def __init__(self, root: Element, extensions: list[str]) -> None:
        self.root = root
        self.types = {t.attrib["name"]: t for t in root.iterfind("types/type[@category='struct']")}
        self.constants = {e.get("name"): e.get("value") for e in root.iterfind("enums/enum")}
        self.sections: list[tuple[str, Element]] = []
        for section in [*root.iterfind("feature"), *root.iterfind("extensions/*")]:
            name = re.sub(r"VK_(BASE|COMPUTE|GRAPHICS)_VERSION", "VK_VERSION", section.attrib["name"])
            if is_vulkan(section) and name in VERSIONS + extensions:
                self.sections.append((name, section))
            self.constants |= {e.get("name"): e.get("value") for e in section.iterfind("require/enum[@value]")}
            for enum in section.iterfind("require/enum[@offset]"):
                number = int(enum.get("extnumber", section.get("number", "")))
                self.constants[enum.get("name")] = str(10**9 + 1000 * (number - 1) + int(enum.attrib["offset"]))

    def extensions(self) -> Iterator[str]:
        for name, section in self.sections:
            for enum in section.iterfind("require/enum[@value]"):
                if enum.attrib["name"].endswith("_SPEC_VERSION"):
                    yield f"extension {name} {enum.get('value')}"

    def commands(self) -> Iterator[str]:
        providers: dict[str, dict[str, None]] = defaultdict(dict)
        offered = {name for name, _ in self.sections}
        for name, section in self.sections:
            for block in filter(is_vulkan, section.iterfind("require")):
                if not block.get("depends") or offered & set(re.findall(r"\w+", block.attrib["depends"])):
                    for command in block.iterfind("command"):
                        providers[command.attrib["name"]][name] = None
        aliases = {c.get("name"): c.attrib["alias"] for c in self.root.iterfind("commands/command[@alias]")}
        first = {c.findtext("proto/name"): c.findtext("param/type") for c in self.root.iterfind("commands/command")}
        for name, places in sorted(providers.items()):
            target = aliases.get(name, name)
            level = "device" if first[target] in ("VkDevice", "VkQueue", "VkCommandBuffer") else "instance"
            yield f"command {name} {target} {level} {' '.join(places)}"

    def requirements(self) -> Iterator[str]:
        for name, section in self.sections:
            blocks = [block for block in section.iterfind("require") if "depends" not in block.attrib]
            features = [feature.attrib["name"] for block in blocks for feature in block.iterfind("feature")]
            if name in VERSIONS and features:
                yield f"requires {name} {' '.join(dict.fromkeys(features))}"

    def members(self, name: str) -> Iterator[tuple[str, str, int]]:
        """Each has a name, a scalar type and a length. Those of a nested struct stand in its place."""
        counts = {member.get("len") for member in self.types[name].iterfind("member")}
        for member in filter(is_vulkan, self.types[name].iterfind("member")):
            kind, label = member.findtext("type", ""), member.findtext("name", "")
            if label in counts:
                yield label, "count", 1
            elif member.get("len", "null-terminated") != "null-terminated":
                yield label, "list", 1
            elif kind == "VkExtent2D":
                yield label, "u32", 2
            elif kind in self.types:
                inner = list(self.members(kind))
                # An empty member gives the struct its alignment.
                padding = ("", max((scalar for _, scalar, _ in inner), key=BYTES.__getitem__), 0)
                yield from [padding, *inner, padding]
            elif label not in ("sType", "pNext"):
                size = re.search(r"\[(\w+)\]", "".join(member.itertext()))
                length = int(self.constants.get(size[1]) or size[1]) if size else 1
                yield label, SCALARS.get(kind, "u32"), length

    def structures(self) -> Iterator[str]:
        names = {t.attrib["name"] for _, section in self.sections for t in section.iterfind("require/type")}
        for name in sorted({self.types[name].get("alias", name) for name in names if name in self.types}):
            roles = [name, *self.types[name].get("structextends", "").split(",")]
            tag = self.types[name].find("member[@values]")
            start = "" if tag is None else self.constants.get(tag.get("values"))
            if "VkPhysicalDeviceFeatures2" in roles:
                yield f"features {start} {' '.join(label for label, _, _ in self.members(name) if label)}"
            elif "VkPhysicalDeviceProperties2" in roles:
                offset, fields = 16, []
                for label, scalar, length in self.members(name):
                    offset += -offset % BYTES[scalar]
                    if label:
                        fields.append(f"{label}:{offset}:{scalar}:{length}")
                    offset += BYTES[scalar] * length
                yield f"properties {start} {' '.join(fields)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("registry", type=Path, help="vk.xml")
    root = ElementTree.parse(parser.parse_args().registry).getroot()
    registry = Registry(root, re.findall(r"VK_[A-Z]+_[a-z0-9]\w+", (SOURCES / "physical/offer.rs").read_text()))
    defines = ("".join(t.itertext()) for t in root.iterfind("types/type[name='VK_HEADER_VERSION']") if is_vulkan(t))
    revision = next(defines).split()[-1]
    lines = [*registry.extensions(), *registry.commands(), *registry.requirements(), *registry.structures()]
    text = HEADER.format(revision=revision) + "\n".join([f"revision {revision}", *lines])
    (SOURCES / "registry.txt").write_text(text + "\n")


if __name__ == "__main__":
    main()
