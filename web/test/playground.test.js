// Tests the built playground in Chromium.

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { after, test } from 'node:test';
import { choose, link, settled, start, write } from './browser.js';

const { visit, stop } = await start();
after(stop);

const fragmentShader = (body, declarations = '') =>
  `#version 450\nlayout(location = 0) out vec4 color;\n${declarations}\nvoid main() { ${body} }`;
const sourceOf = (page) => page.innerText('#source .cm-content');
const row = (page, name) => page.locator('#verdicts tbody', { hasText: name }).first();

/** The colours on the screen along the picture's diagonal, from its top left corner. */
async function diagonal(page) {
  await page.waitForSelector('canvas[data-state=live]');
  const png = await page.locator('canvas').screenshot();
  return page.evaluate(async (base64) => {
    const image = await createImageBitmap(new Blob([Uint8Array.from(atob(base64), (c) => c.charCodeAt(0))]));
    const context = new OffscreenCanvas(image.width, image.height).getContext('2d');
    context.drawImage(image, 0, 0);
    const colorAt = (share) => context.getImageData(share * image.width, share * image.height, 1, 1).data.slice(0, 3).join();
    return [0.1, 0.25, 0.4, 0.6, 0.75, 0.9].map(colorAt);
  }, png.toString('base64'));
}

test('each example compiles, and each fragment shader among them draws', () =>
  visit({ viewport: { width: 390, height: 800 } }, async (page) => {
    const names = await page.locator('#examples option:not([hidden])').allTextContents();
    assert.equal(names.length, 7);
    for (const name of names) {
      await choose(page, name);
      assert.equal(await page.innerText('#problems'), 'No problems', name);
      if ((await page.inputValue('#stage')) === 'fragment') {
        assert.equal(await page.innerText('#count'), '10 of 10', name);
        assert.ok(new Set(await diagonal(page)).size >= 3, name);
      }
      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 390, name);
    }
  }));

test('typing brings errors, verdicts and output', () =>
  visit({}, async (page) => {
    await write(page, fragmentShader('/*😀*/ colr = vec4(1);'));
    await settled(page);
    assert.equal(await page.innerText('.cm-lintRange-error'), 'colr');
    assert.match(await page.innerText('#problems'), /^4:21 .*colr/);
    assert.equal(await page.locator('tbody.unknown').count(), 10);
    await page.click('#problems .fix');
    await settled(page);
    assert.match(await sourceOf(page), /\*\/ color = /);
    assert.equal(await page.innerText('#problems'), 'No problems');

    const outputs = { MSL: /metal_stdlib/, HLSL: /SV_Target/, GLSL: /#version 4/, ESSL: /300 es/, 'SPIR-V': /OpCapability/, Reflection: /entry_points/, WGSL: /@fragment/ };
    for (const [name, expected] of Object.entries(outputs)) {
      await page.getByRole('button', { name, exact: true }).click();
      await settled(page);
      assert.match(await page.innerText('#output'), expected);
    }

    await write(page, fragmentShader('color = vec4(third(gl_FragCoord.x));', 'float third(float x) { return float(x / 3.0lf); }'));
    await settled(page);
    assert.match(await row(page, 'OpenGL 4.6').innerText(), /yes/);
    assert.match(await row(page, 'WebGPU').innerText(), /no.*double.*main calls third/s);
    assert.match(await page.innerText('#caption'), /WebGL 2 cannot/);
  }));

test('the picture has the uniforms, the inputs and the direction of y that the shader expects', () =>
  visit({}, async (page) => {
    const corners = async (code) => {
      await write(page, code);
      await settled(page);
      const colors = await diagonal(page);
      return [colors[0], colors.at(-1)];
    };
    const declarations = 'layout(push_constant) uniform P { float other; vec2 u_resolution; };\nlayout(location = 3) in vec2 uv;';
    const vulkan = fragmentShader('color = vec4(gl_FragCoord.y < u_resolution.y / 2, uv.y > 0.5, other, 1);', declarations);
    assert.deepEqual(await corners(vulkan), ['255,0,0', '0,255,0']);
    const shadertoy = 'void mainImage(out vec4 c, vec2 p) { c = vec4(p.y < iResolution.y / 2., 0, 1, 1); }';
    assert.deepEqual(await corners(shadertoy), ['0,0,255', '255,0,255']);

    assert.deepEqual(await corners('void mainImage(out vec4 c, vec2 p) { c = vec4(iTime > 0.); }'), ['0,0,0', '0,0,0']);
    await page.click('#play');
    await page.waitForFunction(() => {
      const context = new OffscreenCanvas(1, 1).getContext('2d');
      context.drawImage(document.querySelector('canvas'), 0, 0);
      return context.getImageData(0, 0, 1, 1).data[0] === 255;
    });
  }));

test('a link holds the shader, which draws only when asked to', () =>
  visit({ permissions: ['clipboard-read', 'clipboard-write'] }, async (page) => {
    const code = 'float4 shade() : SV_Target { return float4(0, 1, 0, 1); } // grün 😀 #&=';
    await page.selectOption('#language', 'hlsl');
    await page.fill('#entry', 'shade');
    await write(page, code);
    await page.click('#share');
    await page.getByText('The link is copied').waitFor();
    const address = await page.evaluate(() => navigator.clipboard.readText());

    await choose(page, 'Slang: a portable sum');
    await page.goBack();
    await page.getByText('grün').waitFor();

    await page.goto('about:blank');
    await page.goto(address);
    await settled(page);
    assert.equal(await sourceOf(page), code);
    assert.equal(await page.getAttribute('canvas', 'data-state'), 'stopped');
    await page.click('#draw');
    assert.equal((await diagonal(page))[0], '0,255,0');
  }));

test('a link of the first release opens', () =>
  visit({ fragment: '#language=slang&stage=compute&entry=go&code=eJyLzivNLckoSk1MKdYw1FEAIc1YhbL8zBSF9HwNTYXqWgDDpQqh' }, async (page) => {
    assert.equal(await sourceOf(page), '[numthreads(1, 1, 1)] void go() {}');
    assert.match(await page.innerText('#output'), /@compute/);
  }));

test('what a link holds stays text, and reaches no other site', async (context) => {
  const asked = [];
  const other = createServer((request, response) => {
    asked.push(request.url);
    response.end();
  }).listen(0, '127.0.0.1');
  context.after(() => other.close());
  await once(other, 'listening');
  const site = `http://127.0.0.1:${other.address().port}`;
  const markup = `</p></script><img src=x onerror=window.ran=1><script>window.ran=1</script>`;
  const links = [
    link(`#version 450\n#error ${markup} \`${markup}\`\n`),
    link(`#version 450\n#include "${site}/${markup}"\n`),
    link('void main() {}', { language: 'hlsl', entry: markup }),
  ];
  for (const fragment of links) {
    await visit({ fragment }, async (page) => {
      assert.ok((await page.innerText('#problems')).includes(markup));
      assert.equal(await page.locator('main img[src], body script').count(), 0);
      assert.equal(await page.evaluate(() => window.ran), undefined);
    });
  }
  await visit({}, async (page) => {
    // The page's policy would stop a request, should the code ever make one.
    await assert.rejects(page.evaluate((address) => fetch(address, { mode: 'no-cors' }), site));
  });
  assert.deepEqual(asked, []);
});

test('a link that is too large or damaged is refused, and the source stays', () =>
  visit({ fragment: link(' '.repeat(256 << 10)) }, async (page) => {
    assert.equal(await page.innerText('#notice'), '');
    await write(page, '// Mine');
    await settled(page);
    const cases = [
      [link(' '.repeat((256 << 10) + 1)), /at most 256 KiB/],
      [link(fragmentShader('')).slice(0, -3), /damaged or cut short/],
      [link(Buffer.alloc(300 << 20)), /at most 256 KiB/],
      [link('', { language: '__proto__' }), /no language and stage/],
      [link('', { code: 'A'.repeat(1 << 20) }), /at most 256 KiB/],
      [link('', { code: '%<' }), /damaged or cut short/],
      [link('', { entry: 'a'.repeat(257) }), /at most 256 characters/],
    ];
    for (const [fragment, message] of cases) {
      await page.evaluate((hash) => void (location.hash = hash), fragment);
      await page.locator('#notice', { hasText: message }).waitFor();
      assert.equal(await sourceOf(page), '// Mine');
    }
  }));

/** Has the WebAssembly trap on a source with the word TRAP, and never return from one with SPIN. */
function injectFaults() {
  // A module whose functions `a` and `b` are `unreachable` and `loop br 0 end`.
  const bytes = [0, 97, 115, 109, 1, 0, 0, 0, 1, 4, 1, 96, 0, 0, 3, 3, 2, 0, 0, 7, 9, 2, 1, 97, 0, 0, 1, 98, 0, 1];
  const bodies = [10, 13, 2, 3, 0, 0, 11, 7, 0, 3, 64, 12, 0, 11, 11];
  const { Instance, Module } = WebAssembly;
  const faulty = new Instance(new Module(Uint8Array.from([...bytes, ...bodies]))).exports;
  WebAssembly.Instance = function (module) {
    const wasm = new Instance(module).exports;
    const answer = () => {
      const request = new TextDecoder().decode(new Uint8Array(wasm.memory.buffer, wasm.buffer_start(), wasm.buffer_length()));
      if (request.includes('TRAP')) {
        wasm.reserve(0);
        faulty.a();
      }
      if (request.includes('SPIN')) faulty.b();
      wasm.answer();
    };
    return { exports: { ...wasm, answer } };
  };
}

async function withFaults(page) {
  await page.context().route('**/worker.js', async (route) => {
    const response = await route.fetch();
    await route.fulfill({ response, body: `(${injectFaults})();${await response.text()}` });
  });
}

test('the page outlives a trap and an endless compile', () =>
  visit({ prepare: withFaults }, async (page) => {
    const problemsOf = async (code) => {
      await write(page, code);
      await settled(page);
      return page.innerText('#problems');
    };
    assert.match(await problemsOf('TRAP'), /The compiler stopped: .*unreachable/);
    assert.equal(await problemsOf(fragmentShader('color = vec4(1);')), 'No problems');
    assert.match(await problemsOf('SPIN'), /The compiler stopped: it took more than 10 seconds/);
    assert.equal(await problemsOf(fragmentShader('color = vec4(2);')), 'No problems');

    // An edit ends a compile that is still running.
    const address = page.url();
    await write(page, 'SPIN');
    await page.waitForURL((url) => url.href !== address);
    assert.equal(await problemsOf(fragmentShader('color = vec4(3);')), 'No problems');
  }));

test('the page says so if the compiler does not load', () => {
  const prepare = (page) => page.context().route('**/glisten.wasm', (route) => route.fulfill({ status: 404 }));
  return visit({ prepare }, async (page) => {
    assert.match(await page.innerText('#problems'), /cannot load .*glisten.wasm: the status is 404/);
  });
});
