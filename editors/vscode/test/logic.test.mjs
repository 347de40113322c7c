// The parts that need no VS Code, against the real program. GLISTEN names that.

import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { after, test } from 'node:test';
import { fileURLToPath } from 'node:url';

import { complete } from '../out/launch.js';
import { page } from '../out/page.js';
import { Renderer } from '../out/render.js';
import { SERVER_KEYS, program, renderFlags, serverSettings } from '../out/settings.js';

const glisten = process.env.GLISTEN ?? fileURLToPath(new URL('../../../target/debug/glisten', import.meta.url));
const { properties } = JSON.parse(readFileSync(new URL('../package.json', import.meta.url))).contributes.configuration;
const settings = (own) => (key) => own[key] ?? properties[`glisten.${key}`].default;
const folder = mkdtempSync(path.join(tmpdir(), 'a "b $c '));
after(() => rmSync(folder, { recursive: true }));

function job(text, own = {}) {
  const shader = path.join(folder, 'a.frag');
  writeFileSync(shader, `#version 450\nlayout(location = 0) out vec4 color;\n${text}`);
  return { program: glisten, shader, folder, flags: renderFlags(settings({ 'preview.args': ['--size', '3x2'], ...own })) };
}

function complaintsAbout(initializationOptions) {
  const messages = [
    { id: 1, method: 'initialize', params: { capabilities: {}, initializationOptions } },
    { method: 'initialized', params: {} },
    { id: 2, method: 'shutdown' },
    { method: 'exit' },
  ];
  const framed = messages.map((message) => JSON.stringify({ jsonrpc: '2.0', ...message }));
  const input = framed.map((text) => `Content-Length: ${text.length}\r\n\r\n${text}`).join('');
  const { stdout, status } = spawnSync(glisten, ['lsp'], { input, encoding: 'utf8' });
  assert.equal(status, 0);
  return stdout.split('window/showMessage').slice(1);
}

test('the server takes the settings that the manifest declares', () => {
  const others = Object.keys(properties).filter((key) => !SERVER_KEYS.includes(key.replace('glisten.', '')));
  assert.deepEqual(others, ['glisten.path', 'glisten.preview.args', 'glisten.trace.server']);
  assert.deepEqual(complaintsAbout(serverSettings(settings({ stage: '' }))), []);
  assert.match(complaintsAbout(serverSettings(settings({ stage: 'pixie' })))[0], /no stage `pixie`/);
});

test('the program is on the PATH, or in the workspace', () => {
  assert.equal(program(settings({}), '/work'), 'glisten');
  assert.equal(program(settings({ path: 'bin/glisten' }), '/work'), path.resolve('/work/bin/glisten'));
});

test('a picture is drawn with the settings', async () => {
  mkdirSync(path.join(folder, 'in clude'));
  writeFileSync(path.join(folder, 'in clude/red.glsl'), 'const float red = RED;');
  const own = { includeFolders: ['in clude'], defines: ['RED=1.0'] };
  const { png, messages } = await new Renderer().draw(job('#include <red.glsl>\nvoid main() { color = vec4(red); }', own));
  assert.equal(messages, '');
  assert.deepEqual([png.toString('latin1', 1, 4), png.readUInt32BE(16), png.readUInt32BE(20)], ['PNG', 3, 2]);
});

test('an error is shown as text, over the last picture', async () => {
  const drawing = await new Renderer().draw(job('#error <script>'));
  const html = page(drawing, Buffer.from('old'));
  assert.match(html, /a\.frag:3:\d+: error: #error &lt;script>/);
  assert.match(html, /class="stale"[^>]*base64,b2xk/);
  assert.doesNotMatch(html, /<script/);
});

test('a save ends the drawing before it', async () => {
  const renderer = new Renderer();
  const same = job('void main() { color = vec4(1); }');
  const [first, second] = await Promise.all([renderer.draw(same), renderer.draw(same)]);
  assert.equal(first, undefined);
  assert.ok(second.png);
});

test('a missing program names the setting', async () => {
  const drawing = await new Renderer().draw({ ...job(''), program: path.join(folder, 'none') });
  assert.match(drawing.messages, /glisten\.path/);
});

test('F5 without a configuration debugs the open shader', () => {
  assert.deepEqual(complete({}, '/a/b.comp', undefined), {
    type: 'glisten',
    name: 'b.comp',
    request: 'launch',
    program: '/a/b.comp',
    cwd: '/a',
    stopOnEntry: true,
  });
  assert.equal(complete({}, undefined, '/a'), undefined);
  assert.equal(complete({ request: 'launch', cwd: '/own' }, '/a/b.comp', '/a').cwd, '/own');
  assert.deepEqual(complete({ request: 'attach', socket: 's' }, '/a/b.comp', '/a'), { request: 'attach', socket: 's' });
});
