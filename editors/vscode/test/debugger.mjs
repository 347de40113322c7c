// Drives `glisten dap` with Microsoft's client, on glisten's front ends and on the SPIR-V of other compilers.
// GLISTEN is the program, with `vkrun` beside it, and GLISTEN_PEERS the prefix that has glslc and the Vulkan loader.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { after, test } from 'node:test';
import { setTimeout } from 'node:timers/promises';
import { DebugClient } from '@vscode/debugadapter-testsupport';

const { GLISTEN: glisten, GLISTEN_PEERS: peers } = process.env;
const folder = mkdtempSync(join(tmpdir(), 'debugger-'));
cpSync(new URL('../../../crates/cli/tests/debugger/shaders', import.meta.url), folder, { recursive: true });
after(() => rmSync(folder, { recursive: true }));

const dispatch = ['--groups', '2', '--bind', '0.0=zeros:32'];
const chosen = { workgroup: [1], invocation: [2] };
const inVulkan = { cwd: folder, env: { ...process.env, LD_LIBRARY_PATH: `${peers}/lib` } };
const vkrun = [join(dirname(glisten), 'vkrun'), 'a.spv', ...dispatch];

function compile(command) {
  const [program, ...flags] = command.split(' ');
  execFileSync(peers + program, flags, { cwd: folder, stdio: 'pipe' });
}

/** Stops in `scale` of the seventh invocation, reads its locals, steps out, and runs to the end. */
async function visit(request, configuration, source) {
  const client = new DebugClient(glisten, 'dap', 'glisten');
  client.defaultTimeout = 60_000;
  await client.start();
  try {
    await client.initializeRequest();
    await Promise.all([client.waitForEvent('initialized'), client.send(request, { ...chosen, ...configuration })]);
    const path = join(folder, source);
    await client.setBreakpointsRequest({ source: { path }, breakpoints: [{ line: 9 }] });
    const stopped = client.waitForEvent('stopped');
    const [trace] = await Promise.all([
      client.assertStoppedLocation('breakpoint', { path, line: 9 }),
      client.configurationDoneRequest(),
    ]);
    const { threadId } = (await stopped).body;
    const [inner, outer] = trace.body.stackFrames;
    assert.deepEqual([inner.name, outer.line], ['scale', 14]);
    const [locals] = (await client.scopesRequest({ frameId: inner.id })).body.scopes;
    const listed = (await client.variablesRequest(locals)).body.variables;
    const found = Object.fromEntries(listed.map(({ name, type, value }) => [name, `${type} ${value}`]));
    const vector = source.endsWith('.comp') ? 'vec2' : 'float2';
    assert.deepEqual([found.v, found.times, found.sum], [`${vector} (6.0, 0.5)`, 'int 6', 'float 3.0']);
    const watched = await client.evaluateRequest({ expression: 'v.y * id + data[0]', frameId: outer.id });
    assert.equal(watched.body.result, '3.0');
    await Promise.all([client.assertStoppedLocation('step', { line: 14 }), client.stepOutRequest({ threadId })]);
    await Promise.all([client.waitForEvent('terminated'), client.continueRequest({ threadId })]);
  } finally {
    await client.stop();
  }
}

for (const program of ['scale.comp', 'scale.hlsl', 'scale.slang']) {
  test(program, () => visit('launch', { program, cwd: folder, args: dispatch }, program));
}

for (const [source, command] of [
  ['scale.comp', '/bin/glslc -g scale.comp -o a.spv'],
  ['scale.comp', '/bin/glslang -V -gVS scale.comp -o a.spv'],
  ['scale.hlsl', '-hlsl/bin/dxc -spirv -T cs_6_0 -Od -Zi scale.hlsl -Fo a.spv'],
  ['scale.hlsl', '-hlsl/bin/dxc -spirv -T cs_6_0 -Od -fspv-debug=vulkan-with-source scale.hlsl -Fo a.spv'],
  ['scale.slang', '-hlsl/bin/slangc -g -O0 -target spirv scale.slang -o a.spv'],
]) {
  test(command, () => {
    compile(command);
    return visit('launch', { program: 'a.spv', cwd: folder, args: dispatch }, source);
  });
}

test('it attaches to a Vulkan program', async () => {
  compile('/bin/glslc -g scale.comp -o a.spv');
  const socket = join(folder, 'socket');
  const program = spawn(glisten, ['vulkan', '--debug', socket, '--', ...vkrun], inVulkan);
  const exited = once(program, 'exit');
  while (!existsSync(socket) && program.exitCode === null) {
    await setTimeout(10);
  }
  await visit('attach', { socket }, 'scale.comp');
  assert.deepEqual(await exited, [0, null]);
});

test("genhtml reads a Vulkan program's coverage", () => {
  compile('/bin/glslc -g scale.comp -o a.spv');
  execFileSync(glisten, ['vulkan', '--coverage', 'a.info', '--', ...vkrun], inVulkan);
  const summary = execFileSync('genhtml', ['--branch-coverage', '-o', 'html', 'a.info'], { cwd: folder }).toString();
  assert.match(summary, /lines\.+: 100\.0%.*\n.*functions\.+: 100\.0% \(2 of 2.*\n.*branches\.+: 100\.0% \(2 of 2/);
  assert.match(readFileSync(join(folder, 'a.info'), 'utf8'), /^DA:7,28$/m);
});
