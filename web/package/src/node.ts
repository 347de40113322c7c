// The entry point for Node.js, whose `fetch` reads no files.

import { readFile } from 'node:fs/promises';
import { load as loadAnywhere, type Compiler } from './index.js';

export * from './index.js';

/**
 * Loads the compiler.
 *
 * @param wasm The address or the bytes of `glisten.wasm`, if it does not lie beside this module.
 */
export async function load(wasm: URL | Uint8Array = new URL('./glisten.wasm', import.meta.url)): Promise<Compiler> {
  const isFile = wasm instanceof URL && wasm.protocol === 'file:';
  return loadAnywhere(isFile ? await readFile(wasm) : wasm);
}
