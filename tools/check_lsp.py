#!/usr/bin/env python3
"""Drives `glisten lsp` with a real client, pygls, which also holds each message to the protocol's types."""

import argparse
import asyncio
import tempfile
from pathlib import Path

from lsprotocol import types
from pygls.lsp.client import LanguageClient

HEADER = "float square(float x) { return x * x; }\n"
SHADER = """\
#version 450
#include "lib.glsl"
layout(binding = 0) buffer Data { float value; } data;
void main() { /* é🙂 */ data.value = square(float(double(data.value))); }
"""


def after(text: str) -> types.Position:
    """The position just past the first `text` in the shader."""
    lines = SHADER[: SHADER.index(text) + len(text)].split("\n")
    return types.Position(len(lines) - 1, len(lines[-1].encode("utf-16-le")) // 2)


async def session(glisten: Path, folder: Path) -> dict[str, bool]:
    client = LanguageClient("check_lsp", "1")
    published: asyncio.Queue[types.PublishDiagnosticsParams] = asyncio.Queue()
    client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)(lambda params: published.put_nowait(params))
    await client.start_io(str(glisten), "lsp")
    settings = {"profiles": ["metal"], "includeFolders": ["include"]}
    await client.initialize_async(
        types.InitializeParams(types.ClientCapabilities(), root_uri=folder.as_uri(), initialization_options=settings)
    )
    client.initialized(types.InitializedParams())

    header, document = folder / "include/lib.glsl", types.TextDocumentIdentifier((folder / "a.comp").as_uri())
    header.parent.mkdir()
    header.write_text(HEADER)
    client.text_document_did_open(types.DidOpenTextDocumentParams(types.TextDocumentItem(document.uri, "glsl", 1, SHADER)))
    (error,) = (await published.get()).diagnostics
    hover = await client.text_document_hover_async(types.HoverParams(document, after("void ma")))
    definition = await client.text_document_definition_async(types.DefinitionParams(document, after("= squ")))
    members = await client.text_document_completion_async(types.CompletionParams(document, after("*/ data.")))
    signature = await client.text_document_signature_help_async(types.SignatureHelpParams(document, after("square(")))
    symbols = await client.text_document_document_symbol_async(types.DocumentSymbolParams(document))

    edit = types.TextDocumentContentChangeWholeDocument(SHADER.replace("double", "int"))
    client.text_document_did_change(types.DidChangeTextDocumentParams(types.VersionedTextDocumentIdentifier(2, document.uri), [edit]))
    mended = (await published.get()).diagnostics
    await client.shutdown_async(None)
    client.exit(None)
    await client.stop()  # type: ignore[no-untyped-call, unused-ignore]
    return {
        "diagnostics": "`metal`" in error.message and error.range.start.line == 3 and not mended,
        "hover": hover is not None and "spvFloat64" in str(hover.contents),
        "definition": isinstance(definition, types.Location) and definition.uri == header.as_uri(),
        "completion": isinstance(members, list) and [item.label for item in members] == ["value"],
        "signature help": signature is not None and signature.signatures[0].label == "float square(float x)",
        "symbols": [symbol.name for symbol in symbols or []] == ["data", "main"],
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--glisten", required=True, type=Path)
    glisten = parser.parse_args().glisten.resolve()
    with tempfile.TemporaryDirectory(prefix="é ") as folder:
        results = asyncio.run(asyncio.wait_for(session(glisten, Path(folder).resolve()), timeout=60))
    print(", ".join(f"{name}: {'right' if is_right else 'WRONG'}" for name, is_right in results.items()))
    return int(not all(results.values()))


if __name__ == "__main__":
    raise SystemExit(main())
