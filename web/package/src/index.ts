import { Compiler } from './compiler.js';

export type { Compiler };
export * from './error.js';
export type * from './reflection.js';
export type * from './types.js';

/**
 * Loads the compiler.
 *
 * @param wasm The address or the bytes of `glisten.wasm`, if it does not lie beside this module.
 */
export async function load(wasm: URL | Uint8Array = new URL('./glisten.wasm', import.meta.url)): Promise<Compiler> {
  const bytes = ArrayBuffer.isView(wasm) ? (wasm as Uint8Array<ArrayBuffer>) : await download(wasm);
  return new Compiler(await WebAssembly.compile(bytes));
}

async function download(address: URL): Promise<ArrayBuffer> {
  const response = await fetch(address);
  if (!response.ok) {
    throw new Error(`cannot load ${String(address)}: the status is ${response.status}`);
  }
  return response.arrayBuffer();
}
