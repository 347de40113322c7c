"""Rewrites a shader of any stage as a compute shader, so that `glisten run` shows what it computes.

What the stage receives becomes private variables with seeded values. What it gives out is folded into a buffer: at its
end, at each emitted vertex, and at each ray or mesh that it launches. Seeds and places follow from locations and
built-ins alone, so two compilers' modules for one shader leave the same buffer. Four invocations run, as a quad.
"""

import zlib
from collections import defaultdict
from collections.abc import Iterator

RESULTS = "7.63"
RESULT_WORDS = 2048
RECEIVED = ("Input", "IncomingRayPayloadKHR", "IncomingCallableDataKHR", "HitAttributeKHR", "ShaderRecordBufferKHR")
GIVEN = ("Output", "IncomingRayPayloadKHR", "IncomingCallableDataKHR")
PASSED = ("RayPayloadKHR", "CallableDataKHR", "TaskPayloadWorkgroupEXT")
# The instructions that only a stage has, each with the first of its operands that is a value to compare.
EVENTS = {
    "OpEmitVertex": 0, "OpEndPrimitive": 0, "OpSetMeshOutputsEXT": 0, "OpEmitMeshTasksEXT": 0, "OpTraceRayKHR": 1,
    "OpExecuteCallableKHR": 0, "OpReportIntersectionKHR": 1,
}  # fmt: skip
DISCARDS = ("OpKill", "OpTerminateInvocation", "OpDemoteToHelperInvocation", "OpIgnoreIntersectionKHR")
ENDS = ("OpKill", "OpTerminateInvocation", "OpIgnoreIntersectionKHR", "OpTerminateRayKHR", "OpEmitMeshTasksEXT")
OF_STAGES = ("Location", "BuiltIn", "Flat", "Patch", "NoPerspective", "Centroid", "Sample", "PerPrimitiveEXT", "Index")


def digest(key: str) -> int:
    return zlib.crc32(key.encode())


class Rewriter:
    """Takes the text of `spirv-dis --raw-id`, with one entry point."""

    def __init__(self, text: str) -> None:
        self.lines = [line.split() for line in text.splitlines() if line.strip() and not line.startswith(";")]
        self.defined = {words[0]: words[2:] for words in self.lines if words[1:2] == ["="]}
        self.decorations: dict[str, dict[str, str]] = defaultdict(dict)
        for words in self.lines:
            if words[0] == "OpDecorate":
                self.decorations[words[1]][words[2]] = " ".join(words[3:])
            elif words[0] == "OpMemberDecorate":
                self.decorations[f"{words[1]}.{words[2]}"][words[3]] = " ".join(words[4:])
        self.declarations: list[str] = []
        self.code: list[str] = []
        self.count = 0
        self.uint = self.declare("OpTypeInt 32 0")
        self.float = self.declare("OpTypeFloat 32")
        self.void = self.declare("OpTypeVoid")

    def declare(self, text: str) -> str:
        known = next((name for name, words in self.defined.items() if words == text.split()), None)
        if known is None:
            known = f"%declared{len(self.declarations)}"
            self.declarations.append(f"{known} = {text}")
            self.defined[known] = text.split()
        return known

    def constant(self, kind: str, value: float) -> str:
        self.declarations.append(f"%constant{len(self.declarations)} = OpConstant {kind} {value}")
        return self.declarations[-1].split()[0]

    def add(self, text: str) -> str:
        self.count += 1
        self.code.append(f"%added{self.count} = {text}")
        return f"%added{self.count}"

    def parts(self, kind: str, key: str) -> list[tuple[str, str]]:
        """The type and the key of each part. A member of a block of built-ins has the key of a loose one."""
        op, *operands = self.defined[kind]
        if op == "OpTypeStruct" and len(operands) == 1 and not self.decorations[f"{kind}.0"].get("BuiltIn"):
            return [(operands[0], key)]  # slangc puts a struct around a matrix.
        if op == "OpTypeStruct":
            built_ins = [self.decorations[f"{kind}.{index}"].get("BuiltIn") for index in range(len(operands))]
            return [(part, f"{built_ins[at] or key}.{at}") for at, part in enumerate(operands)]
        length = int(self.defined[operands[1]][-1] if op == "OpTypeArray" else operands[1])
        return [(operands[0], f"{key}.{index}") for index in range(length)]

    def seeded(self, kind: str, key: str) -> str:
        op = self.defined[kind][0]
        if op == "OpTypeBool":
            return self.declare(f"OpConstantTrue {kind}")
        if op == "OpTypeInt":
            is_first = key.startswith("Base")
            return self.constant(kind, 0 if is_first else digest(key) % 2 + ("Index" in key))
        if op == "OpTypeFloat":
            lane = self.add(f"OpConvertUToF {kind} {self.add(f'OpLoad {self.uint} %lane')}")
            step = self.add(f"OpFMul {kind} {lane} {self.constant(kind, digest(key) % 7 / 64)}")
            return self.add(f"OpFAdd {kind} {step} {self.constant(kind, (digest(key) % 53 + 3) / 64)}")
        parts = [self.seeded(*part) for part in self.parts(kind, key)]
        return self.add(f"OpCompositeConstruct {kind} {' '.join(parts)}")

    def scalars(self, value: str, kind: str, key: str) -> Iterator[tuple[str, str]]:
        """Each as a float, with its key."""
        op = self.defined[kind][0]
        if op == "OpTypeBool":
            choices = f"{self.constant(self.float, 1)} {self.constant(self.float, 0)}"
            yield self.add(f"OpSelect {self.float} {value} {choices}"), key
        elif op == "OpTypeInt":
            yield self.add(f"OpConvertUToF {self.float} {value}"), key
        elif op == "OpTypeFloat":
            yield (value if kind == self.float else self.add(f"OpFConvert {self.float} {value}")), key
        elif op != "OpTypePointer":
            for index, (part, inner) in enumerate(self.parts(kind, key)):
                yield from self.scalars(self.add(f"OpCompositeExtract {part} {value} {index}"), part, inner)

    def record(self, value: str, key: str) -> None:
        """Adds a value to its place. That of a pointer is what it points to."""
        kind = self.defined[value][1]
        if self.defined[kind][0] == "OpTypePointer":
            kind = self.defined[kind][2]
            value = self.add(f"OpLoad {kind} {value}")
        lane = self.add(f"OpLoad {self.uint} %lane")
        pointer = self.declare(f"OpTypePointer StorageBuffer {self.float}")
        for scalar, inner in self.scalars(value, kind, key):
            index = self.add(f"OpIAdd {self.uint} {lane} {self.constant(self.uint, 4 * digest(inner) % RESULT_WORDS)}")
            place = self.add(f"OpAccessChain {pointer} %results {self.constant(self.uint, 0)} {index}")
            total = self.add(f"OpFAdd {self.float} {self.add(f'OpLoad {self.float} {place}')} {scalar}")
            self.code.append(f"OpStore {place} {total}")

    def variables(self, classes: tuple[str, ...]) -> Iterator[tuple[str, str]]:
        """Each with its key."""
        for name, words in list(self.defined.items()):
            if words[0] == "OpVariable" and words[2] in classes:
                own = self.decorations[name]
                yield name, own.get("BuiltIn") or words[2] + own.get("Location", "") + own.get("Index", "")

    def record_outputs(self) -> None:
        for name, key in self.variables(GIVEN):
            self.record(name, key)

    def translate(self, words: list[str], result_type: str) -> None:
        """Adds the code for an instruction of a function."""
        op, *operands = words[2:] if words[1:2] == ["="] else words
        for index, operand in list(enumerate(operands))[EVENTS.get(op, len(operands)) :]:
            self.record(operand, f"{op}.{index}")
        if op == "OpEmitVertex":
            self.record_outputs()
        elif op == "OpReportIntersectionKHR":
            self.code.append(f"{words[0]} = OpCopyObject {operands[0]} {self.seeded(operands[0], op)}")
        elif op in DISCARDS:
            self.code.append(f"OpStore %discarded {self.constant(self.uint, 1)}")
        elif op not in EVENTS and op not in ENDS:
            self.code.append(" ".join(words))
        if op in ENDS:
            nothing = f"OpReturnValue {self.declare(f'OpUndef {result_type}')}" if result_type != self.void else ""
            self.code.append(nothing or "OpReturn")

    def add_entry_point(self, function: str) -> None:
        self.code += [f"%start = OpFunction {self.void} None {self.declare(f'OpTypeFunction {self.void}')}"]
        self.add("OpLabel")
        is_mesh = any(words[:2] == ["OpEntryPoint", "MeshEXT"] for words in self.lines)
        for name, key in self.variables(RECEIVED + PASSED[2:] * is_mesh):
            self.code.append(f"OpStore {name} {self.seeded(self.defined[self.defined[name][1]][2], key)}")
        self.add(f"OpFunctionCall {self.void} {function}")
        discarded = self.add(f"OpLoad {self.uint} %discarded")
        is_kept = self.add(f"OpIEqual {self.declare('OpTypeBool')} {discarded} {self.constant(self.uint, 0)}")
        self.code += ["OpSelectionMerge %end None", f"OpBranchConditional {is_kept} %kept %end", "%kept = OpLabel"]
        self.record_outputs()
        self.code += ["OpBranch %end", "%end = OpLabel", "OpReturn", "OpFunctionEnd"]

    def module(self) -> str:
        first = next(index for index, words in enumerate(self.lines) if words[2:3] == ["OpFunction"])
        result_type = self.void
        for words in self.lines[first:]:
            result_type = words[3] if words[2:3] == ["OpFunction"] else result_type
            self.translate(words, result_type)
        self.add_entry_point(next(words[2] for words in self.lines if words[0] == "OpEntryPoint"))
        head = []
        for words in self.lines[:first]:
            if words[0] == "OpEntryPoint":
                head.append(ENTRY_POINT)
            elif words[2:3] in (["OpTypePointer"], ["OpVariable"]):
                head.append(" ".join("Private" if word in RECEIVED + GIVEN + PASSED else word for word in words))
            elif words[2:3] == ["OpTypeImage"]:
                head.append(" ".join(words).replace("SubpassData", "2D"))
            elif words[0] != "OpExecutionMode" and not set(words[2:4]) & set(OF_STAGES):
                head.append(" ".join(words))
        variables = VARIABLES.format(uint=self.uint, float=self.float)
        return "\n".join([*head, *self.declarations, variables, *self.code])


ENTRY_POINT = """\
OpEntryPoint GLCompute %start "main" %lane
OpExecutionMode %start LocalSize 2 2 1
OpExecutionMode %start DerivativeGroupQuadsKHR
OpDecorate %lane BuiltIn LocalInvocationIndex
OpDecorate %floats ArrayStride 4
OpDecorate %block Block
OpMemberDecorate %block 0 Offset 0
OpDecorate %results DescriptorSet {}
OpDecorate %results Binding {}""".format(*RESULTS.split("."))

VARIABLES = """\
%input = OpTypePointer Input {uint}
%lane = OpVariable %input Input
%private = OpTypePointer Private {uint}
%discarded = OpVariable %private Private
%floats = OpTypeRuntimeArray {float}
%block = OpTypeStruct %floats
%buffer = OpTypePointer StorageBuffer %block
%results = OpVariable %buffer StorageBuffer"""
