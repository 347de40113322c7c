// Tests the built package, as Node.js loads it.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { GlistenError, load } from '../package/dist/node.js';

const glisten = await load();

const compute = (body) => ({ name: 'a.comp', code: `#version 450\n${body}` });
const COUNTER = compute('layout(set = 1, binding = 2) buffer Counter { uint count; };\nvoid main() { count += 77; }');

function failure(call) {
  try {
    call();
  } catch (error) {
    assert.ok(error instanceof GlistenError, error);
    return error;
  }
  assert.fail('the call succeeded');
}

test('the example in the README and that in the manual run', async (context) => {
  const log = context.mock.method(console, 'log', () => {});
  const address = new URL('../package/dist/node.js', import.meta.url);
  for (const page of ['../package/README.md', '../../docs/browser.md']) {
    const [, example] = /```js\n(.*?)```/s.exec(readFileSync(new URL(page, import.meta.url), 'utf8'));
    log.mock.resetCalls();
    await import(`data:text/javascript,${encodeURIComponent(example.replace("'glisten'", `'${address}'`))}`);
    assert.match(log.mock.calls[0].arguments[0], /@compute/);
  }
});

test('SPIR-V is written, read back as words or bytes, and disassembled', () => {
  const { code } = glisten.compile(COUNTER);
  assert.equal(code[0], 0x07230203);
  assert.match(glisten.disassemble(code), /OpConstant \S+ 77/);
  const padded = Buffer.concat([Buffer.alloc(3), Buffer.from(code.buffer)]);
  for (const form of [code, new Uint8Array(code.buffer), padded.subarray(3)]) {
    assert.match(glisten.translate({ name: 'a.spv', code: form }, 'msl').code, /kernel void main0/);
  }
  assert.equal(failure(() => glisten.disassemble(code.subarray(0, 3))).kind, 'shader');
});

test('options reach the compiler', () => {
  const source = compute('layout(binding = 0) buffer B { int n; };\nvoid main() { n = VALUE; }');
  assert.match(glisten.translate(source, 'hlsl', { defines: { VALUE: '4321' } }).code, /4321/);
  assert.equal(glisten.compile(COUNTER, { environment: 'vulkan1.2' }).code[1], 0x10500);
  assert.match(glisten.translate(COUNTER, 'glsl', { profile: 'essl_310' }).code, /^#version 310 es/);
  assert.match(glisten.translate(COUNTER, 'wgsl', { slots: { scheme: 'webgpu' } }).code, /@binding\(0\)/);
  assert.doesNotMatch(glisten.disassemble(glisten.compile(COUNTER, { optimize: true }).code), /OpName/);
  const pixel = { name: 'a.hlsl', code: 'float4 shade() : SV_Target { return 1; }', stage: 'fragment' };
  assert.match(glisten.translate(pixel, 'wgsl', { entryPoint: 'shade' }).code, /@fragment/);
});

test('includes and imports come from the files, each under one name', () => {
  const source = { ...compute('#include "../lib/a.glsl"\n#include <b.glsl>\nvoid main() { b(); }'), name: 'src/a.comp' };
  const files = { 'lib/a.glsl': '#include "./b.glsl"', './lib/b.glsl': '#pragma once\nvoid b() {}' };
  assert.deepEqual(glisten.compile(source, { files, includeFolders: ['lib'] }).includes, ['lib/a.glsl', 'lib/b.glsl']);
  assert.match(failure(() => glisten.compile(source)).message, /^src\/a.comp:2:.*not among the `files`/);

  const slang = { name: 'a.slang', code: 'import tint;\n[shader("fragment")] float4 main() : SV_Target { return red(); }' };
  const tint = 'module tint;\npublic float4 red() { return float4(1, 0, 0, 1); }';
  assert.deepEqual(glisten.compile(slang, { files: { 'tint.slang': tint } }).includes, ['tint.slang']);
});

test('an error has its place, its end and its edit', () => {
  const error = failure(() => glisten.compile(compute('void main() { int count; /*😀*/ cuont = 1; }')));
  assert.equal(error.kind, 'shader');
  const [{ code, location, end, edit }] = error.diagnostics;
  assert.deepEqual([code, location, end.column], ['undeclared', { file: 'a.comp', line: 2, column: 32 }, 37]);
  assert.equal(edit.replacement, 'count');
});

test('text as editors save it gives the same module', () => {
  const saved = `\ufeff${COUNTER.code.replaceAll('\n', '\r\n')} // \ud800`;
  for (const code of [saved, Buffer.from(saved), Buffer.from(saved, 'utf16le')]) {
    assert.deepEqual(glisten.compile({ name: 'a.comp', code }).code, glisten.compile(COUNTER).code);
  }
});

test('check says why a profile refuses a shader', () => {
  const source = compute('layout(binding = 0) buffer B { double d; };\nvoid main() { d += 1.0; }');
  assert.deepEqual(glisten.check(source, 'vulkan1.1+float64'), []);
  assert.match(failure(() => glisten.check(source, 'wgsl')).message, /`double`/);
});

test('reflection has bindings and slots', () => {
  const [{ set, binding, slots }] = glisten.reflect(COUNTER).resources;
  assert.deepEqual([set, binding, slots.hlsl], [1, 2, { range: 'u', space: 1, index: 2 }]);
});

test('the stages of a pipeline are held to one another', () => {
  const vertex = { name: 'a.vert', code: '#version 450\nlayout(location = 0) out vec4 tint;\nvoid main() { tint = vec4(1); gl_Position = vec4(0); }' };
  const fragment = { name: 'a.frag', code: '#version 450\nlayout(location = 0) in vec4 shade;\nlayout(location = 0) out vec4 c;\nvoid main() { c = shade; }' };
  const stages = [vertex, fragment];
  assert.match(glisten.translatePipeline(stages, 'glsl', { profile: 'essl_300' }).code[1], /in vec4 tint;/);
  assert.match(glisten.disassemble(glisten.compilePipeline(stages).code[1]), /OpEntryPoint Fragment/);
  assert.deepEqual(glisten.reflectPipeline(stages).entry_points.map(({ stage }) => stage), ['vertex', 'fragment']);
  const unfed = { ...fragment, code: fragment.code.replace('0) in', '1) in') };
  assert.equal(failure(() => glisten.checkPipeline([vertex, unfed], 'vulkan1.0')).kind, 'shader');
  assert.match(failure(() => glisten.compilePipeline(stages, { webgl: true })).message, /not for pipelines/);
});

test('a shader of Shadertoy needs the option webgl', () => {
  const source = { name: 'a.glsl', code: 'void mainImage(out vec4 c, vec2 p) { c = iTime * texture(iChannel0, p); }' };
  assert.deepEqual([glisten.isWebgl(source), glisten.isWebgl(COUNTER)], [true, false]);
  failure(() => glisten.compile(source));
  assert.match(glisten.translate(source, 'wgsl', { webgl: true }).code, /@group\(0\) @binding\(1\)/);
});

test('a wrong argument is named', () => {
  const cases = [
    [() => glisten.compile(COUNTER, { optimise: true }), /unknown field `optimise`/],
    [() => glisten.compile('void main() {}'), /an object with a name and code/],
    [() => glisten.compile({ name: 'a.comp', code: 7 }), /`code` must be a string/],
    [() => glisten.compile({ ...COUNTER, stage: 'pixels' }), /no stage `pixels`/],
    [() => glisten.translate(COUNTER, 'metal'), /`metal`.*`msl`/],
    [() => glisten.check(COUNTER, 'wgls'), /did you mean `wgsl`/],
  ];
  for (const [call, message] of cases) {
    const error = failure(call);
    assert.equal(error.kind, 'usage');
    assert.match(error.message, message);
  }
});

test('the compiler works again after its stack has run out', () => {
  const depth = 500;
  const nested = compute(`void main() { int x = ${'('.repeat(depth)}1${')'.repeat(depth)}; }`);
  glisten.compile(nested);
  // Calls with ever more of the engine's stack, until the compiler gets far enough to run out of it.
  const descend = () => {
    try {
      return descend();
    } catch {
      try {
        return glisten.compile(nested);
      } catch (error) {
        if (error instanceof GlistenError) return error;
        throw error;
      }
    }
  };
  const error = descend();
  assert.equal(error.kind, 'crash');
  assert.match(error.message, /nests too deeply/);
  assert.ok(glisten.compile(COUNTER).code.includes(77));
});
