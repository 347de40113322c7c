// Runs the grammars in vscode-textmate, which is what VS Code highlights with.

import assert from 'node:assert/strict';
import { readFileSync, readdirSync } from 'node:fs';
import { createRequire } from 'node:module';
import { test } from 'node:test';

import oniguruma from 'vscode-oniguruma';
import textmate from 'vscode-textmate';

const read = (path) => readFileSync(new URL(`../${path}`, import.meta.url), 'utf8');
const { grammars } = JSON.parse(read('package.json')).contributes;
await oniguruma.loadWASM(readFileSync(createRequire(import.meta.url).resolve('vscode-oniguruma/release/onig.wasm')));
const registry = new textmate.Registry({
  onigLib: Promise.resolve(oniguruma),
  loadGrammar: async (scope) => JSON.parse(read(grammars.find((grammar) => grammar.scopeName === scope).path)),
});

/** Each token's text and innermost scope, and whether every construct was closed. */
async function tokenize(language, text) {
  const grammar = await registry.loadGrammar(`source.${language}`);
  const tokens = [];
  let state = textmate.INITIAL;
  for (const line of text.split('\n')) {
    const result = grammar.tokenizeLine(line, state);
    state = result.ruleStack;
    tokens.push(...result.tokens.map((token) => [line.slice(token.startIndex, token.endIndex).trim(), token.scopes.at(-1)]));
  }
  return { tokens, isClosed: state.depth === 1 };
}

function highlights(language, text, expected) {
  test(`${language}: ${text.split('\n')[0]}`, async () => {
    const { tokens, isClosed } = await tokenize(language, text);
    const scopeOf = (word) => tokens.find((token) => token[0] === word)?.[1];
    assert.deepEqual(Object.fromEntries(Object.keys(expected).map((word) => [word, scopeOf(word)])), expected);
    assert.ok(isClosed);
  });
}

for (const language of ['glsl', 'hlsl', 'slang']) {
  highlights(language, '#include "a.h" // why\n#if defined(A) && \\\n  B > 2\nreturn;\n#define F(x) float(x)', {
    '#include': 'keyword.control.directive',
    '"a.h"': 'string.quoted.other.include',
    why: 'comment.line.double-slash',
    defined: 'keyword.control.directive',
    B: 'entity.name.function.preprocessor',
    return: 'keyword.control',
    F: 'entity.name.function.preprocessor',
    float: 'storage.type',
  });
  highlights(language, 'x1 = f(0x1Fu, 1.5e-3f, .5, 7u) /* if\nint */ + v.in;', {
    x1: `source.${language}`,
    f: 'entity.name.function',
    '0x1Fu': 'constant.numeric.hex',
    '1.5e-3f': 'constant.numeric.float',
    '.5': 'constant.numeric.float',
    '7u': 'constant.numeric.integer',
    int: 'comment.block',
    in: 'variable.other.member',
  });
  highlights(language, '// goes on \\\nfloat\nint', { float: 'comment.line.double-slash', int: 'storage.type' });
}

highlights('glsl', '#version 450 core\nlayout(set = max(1, (N)), std430) readonly buffer Data { f16vec4 a[]; usampler2DArray t; };', {
  450: 'constant.numeric.integer',
  set: 'entity.other.attribute-name',
  max: 'entity.name.function',
  std430: 'entity.other.attribute-name',
  readonly: 'storage.modifier',
  Data: 'entity.name.type',
  f16vec4: 'storage.type',
  usampler2DArray: 'support.type',
});
highlights('glsl', '[[unroll]] for (;;) gl_FragColor = texture2D(s, a[b[i]]);', {
  unroll: 'entity.other.attribute-name',
  gl_FragColor: 'support.variable',
  texture2D: 'entity.name.function',
});
highlights('hlsl', '[[vk::binding(0)]] RWTexture2D<min16float4> t : register(u0, space1);\n[numthreads(8, 1, 1)][shader("compute")]\nvoid main(uint3 id : SV_DispatchThreadID, float2 uv : TEXCOORD0) { a[i] = t.Load(sample); }', {
  binding: 'entity.other.attribute-name',
  RWTexture2D: 'support.type',
  min16float4: 'storage.type',
  'u0, space1': 'constant.other.register',
  numthreads: 'entity.other.attribute-name',
  shader: 'entity.other.attribute-name',
  compute: 'string.quoted.double',
  SV_DispatchThreadID: 'support.variable.semantic',
  TEXCOORD0: 'support.variable.semantic',
  ') { a[i]': 'source.hlsl',
  Load: 'entity.name.function.member',
  '(sample)': 'source.hlsl',
});
highlights('slang', 'import scene.lights;\npublic interface ILight { associatedtype Sample; property float power { get; } }\nParameterBlock<This> b; let x = y as Sun;', {
  import: 'keyword.control.import',
  'scene.lights': 'entity.name.namespace',
  public: 'storage.modifier',
  ILight: 'entity.name.type',
  Sample: 'entity.name.type',
  get: 'keyword.other',
  ParameterBlock: 'support.type',
  This: 'variable.language',
  let: 'storage.type',
  as: 'keyword.other',
});

for (const [language, folder, ending] of [
  ['glsl', 'examples', /\.(frag|comp)$/],
  ['hlsl', 'crates/cli/tests/hlsl', /\.hlsl$/],
  ['slang', 'crates/hlsl/prelude', /\.slang$/],
]) {
  test(`no construct stays open in ${folder}`, async () => {
    const names = readdirSync(new URL(`../../../${folder}`, import.meta.url)).filter((name) => ending.test(name));
    assert.ok(names.length > 0);
    for (const name of names) {
      assert.ok((await tokenize(language, read(`../../${folder}/${name}`))).isClosed, name);
    }
  });
}
