// The host's side of the protocol that web/wasm/src/lib.rs describes.

import { GlistenError, type ErrorKind } from './error.js';
import type { Diagnostic } from './types.js';

interface Exports {
  memory: WebAssembly.Memory;
  reserve(length: number): number;
  answer(): void;
  buffer_start(): number;
  buffer_length(): number;
}

type Answer = { value: unknown } | { failure: { kind: ErrorKind; message: string; diagnostics: Diagnostic[] } };

/** An instance of the module, which is replaced when it traps. */
export class Instance {
  readonly #module: WebAssembly.Module;
  #exports: Exports | undefined;

  constructor(module: WebAssembly.Module) {
    this.#module = module;
  }

  call(method: string, ...parameters: unknown[]): unknown {
    const request = new TextEncoder().encode(JSON.stringify({ [method]: parameters }, toPlain));
    this.#exports ??= new WebAssembly.Instance(this.#module).exports as unknown as Exports;
    const wasm = this.#exports;
    let isAnswering = false;
    try {
      const start = wasm.reserve(request.length);
      new Uint8Array(wasm.memory.buffer).set(request, start);
      isAnswering = true;
      wasm.answer();
    } catch (trap) {
      this.#exports = undefined;
      throw new GlistenError(describe(trap, isAnswering ? panicMessage(wasm) : ''), 'crash');
    }
    const answer = JSON.parse(readBuffer(wasm)) as Answer;
    if ('failure' in answer) {
      const { message, kind, diagnostics } = answer.failure;
      throw new GlistenError(message, kind, diagnostics);
    }
    return answer.value;
  }
}

/** Rust's strings cannot hold half of a surrogate pair, and JSON has no typed arrays. */
function toPlain(this: Record<string, unknown>, key: string, value: unknown): unknown {
  if (typeof value === 'string') {
    return value.toWellFormed();
  }
  // For a Buffer of Node.js, `value` is what its `toJSON` has made of it.
  const given = this[key];
  if (ArrayBuffer.isView(given)) {
    return Array.from(new Uint8Array(given.buffer, given.byteOffset, given.byteLength));
  }
  return value;
}

function readBuffer(wasm: Exports): string {
  return new TextDecoder().decode(new Uint8Array(wasm.memory.buffer, wasm.buffer_start(), wasm.buffer_length()));
}

function panicMessage(wasm: Exports): string {
  try {
    return readBuffer(wasm);
  } catch {
    // The trap has left the module's own stack full.
    return '';
  }
}

function describe(trap: unknown, panic: string): string {
  if (panic) {
    return `glisten has a bug: it ${panic}`;
  }
  // A failed allocation is a trap. An engine whose own stack is full throws something else, which differs among them.
  if (trap instanceof WebAssembly.RuntimeError) {
    return `the shader needs more memory than glisten has here (${trap.message})`;
  }
  return `the shader nests too deeply for the stack of this JavaScript engine (${String(trap)})`;
}
