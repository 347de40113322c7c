// A shader in the fragment of an address, which browsers send to no server. People keep such links, so later versions
// must read the format that docs/browser.md describes.

import { isKey, LANGUAGES, STAGES, type Shader } from './shader.js';

const MAX_CODE_BYTES = 256 << 10;
/** Room for that much code that does not compress, in base64. */
const MAX_LINK_LENGTH = 2 * MAX_CODE_BYTES;
const MAX_ENTRY_LENGTH = 256;
/** Deflate expands its input about a thousandfold at most, so a piece of this size cannot give much. */
const PIECE_BYTES = 1 << 10;

const TOO_LARGE = `a link holds at most ${MAX_CODE_BYTES >> 10} KiB of source`;

export async function toFragment(shader: Shader): Promise<string> {
  const code = new Blob([shader.code]);
  if (code.size > MAX_CODE_BYTES) {
    throw new Error(TOO_LARGE);
  }
  const packed = await new Response(code.stream().pipeThrough(new CompressionStream('deflate'))).arrayBuffer();
  const base64 = btoa(Array.from(new Uint8Array(packed), (byte) => String.fromCharCode(byte)).join(''));
  const fields = new URLSearchParams({ language: shader.language, stage: shader.stage });
  if (shader.entry) {
    fields.set('entry', shader.entry);
  }
  fields.set('code', base64.replaceAll('+', '-').replaceAll('/', '_').replaceAll('=', ''));
  return `#${fields.toString()}`;
}

export async function fromFragment(fragment: string): Promise<Shader> {
  if (fragment.length > MAX_LINK_LENGTH) {
    throw new Error(TOO_LARGE);
  }
  const fields = new URLSearchParams(fragment.slice(1));
  const language = fields.get('language');
  const stage = fields.get('stage');
  const entry = fields.get('entry') ?? '';
  if (!isKey(LANGUAGES, language) || !isKey(STAGES, stage)) {
    throw new Error('it names no language and stage that glisten knows');
  }
  if (entry.length > MAX_ENTRY_LENGTH) {
    throw new Error(`the name of an entry point has at most ${MAX_ENTRY_LENGTH} characters`);
  }
  const code = await unpack(fields.get('code') ?? '').catch(() => {
    throw new Error('it is damaged or cut short');
  });
  if (code === null) {
    throw new Error(TOO_LARGE);
  }
  return { language, stage, entry, code };
}

/** Gives null as soon as the text passes the limit. */
async function unpack(base64url: string): Promise<string | null> {
  const packed = Uint8Array.from(atob(base64url.replaceAll('-', '+').replaceAll('_', '/')), (c) => c.charCodeAt(0));
  const input = new ReadableStream<BufferSource>({
    start(controller) {
      for (let start = 0; start < packed.length; start += PIECE_BYTES) {
        controller.enqueue(packed.subarray(start, start + PIECE_BYTES));
      }
      controller.close();
    },
  });
  const reader = input.pipeThrough(new DecompressionStream('deflate')).getReader();
  const pieces = [];
  let size = 0;
  for (let piece = await reader.read(); !piece.done; piece = await reader.read()) {
    size += piece.value.length;
    if (size > MAX_CODE_BYTES) {
      await reader.cancel();
      return null;
    }
    pieces.push(piece.value);
  }
  return new Blob(pieces).text();
}
