#!/usr/bin/env python3
"""Times `glisten lsp` from a keystroke in a shader to that shader's diagnostics, as an editor sees it.

The keystrokes type the name of a variable that `main` reads before it is set. So the shader stays free of errors and goes
through every check, and the warning of the last lint tells which keystroke an answer is for. The time includes the JSON
and the pipes, both ways.
"""

import argparse
import json
import re
import statistics
import subprocess
import time
from pathlib import Path
from typing import Any


class Server:
    def __init__(self, glisten: Path) -> None:
        self.process = subprocess.Popen([glisten, "lsp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def send(self, method: str, params: object, **more: int) -> None:
        assert self.process.stdin
        body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **more}).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def receive(self) -> Any:
        assert self.process.stdout
        length = int(self.process.stdout.readline().split(b":")[1])
        self.process.stdout.readline()
        return json.loads(self.process.stdout.read(length))

    def diagnostics(self, uri: str) -> Any:
        while True:
            message = self.receive()
            if message.get("method") == "window/showMessage":
                raise SystemExit(message["params"]["message"])
            if message.get("method") == "textDocument/publishDiagnostics" and message["params"]["uri"] == uri:
                return message["params"]["diagnostics"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shader", type=Path, help="GLSL, with a `main`")
    parser.add_argument("--list", type=Path, help="a --batch list or a compile_commands.json; by default one is sought")
    parser.add_argument("--glisten", required=True, type=Path)
    parser.add_argument("--keystrokes", type=int, default=200)
    args = parser.parse_args()
    shader = args.shader.resolve()
    uri = shader.as_uri()
    text = shader.read_text()
    body = re.search(r"void\s+main\s*\(\s*\)\s*\{", text)
    if not body:
        raise SystemExit("the shader has no `main`")

    server = Server(args.glisten.resolve())
    settings = {"commands": [str(args.list.resolve())]} if args.list else None
    start = time.perf_counter()
    greeting = {"capabilities": {}, "rootUri": shader.parent.as_uri(), "initializationOptions": settings}
    server.send("initialize", greeting, id=1)
    server.receive()
    server.send("initialized", {})
    server.send("textDocument/didOpen", {"textDocument": {"uri": uri, "languageId": "glsl", "version": 0, "text": text}})
    server.diagnostics(uri)
    opening = (time.perf_counter() - start) * 1000

    times = []
    for version in range(1, args.keystrokes + 1):
        name = f"typed{version}"
        change = {"text": f"{text[: body.end()]} float {name}; {name} *= 2.0;{text[body.end() :]}"}
        document = {"uri": uri, "version": version}
        start = time.perf_counter()
        server.send("textDocument/didChange", {"textDocument": document, "contentChanges": [change]})
        found = server.diagnostics(uri)
        times.append((time.perf_counter() - start) * 1000)
        errors = [each["message"] for each in found if each["severity"] == 1]
        if errors or not any(name in each["message"] for each in found):
            raise SystemExit(f"the shader was not checked whole: {errors}")
    server.send("shutdown", None, id=2)
    server.send("exit", None)
    server.process.communicate()
    print(f"From the start of the server to the first diagnostics: {opening:.1f} ms")
    print(f"From a keystroke to diagnostics: median {statistics.median(times):.1f} ms, worst {max(times):.1f} ms")


if __name__ == "__main__":
    main()
