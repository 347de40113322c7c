// Serves the built playground, and opens it in Chromium. CHROMIUM names the program if it is not `chromium` on the PATH.

import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { deflateSync } from 'node:zlib';
import { chromium } from 'playwright-core';

export async function start() {
  const script = fileURLToPath(new URL('../serve.js', import.meta.url));
  const server = spawn(process.execPath, [script], { env: { ...process.env, PORT: '0' }, stdio: ['ignore', 'pipe', 'inherit'] });
  process.on('exit', () => server.kill());
  const [address] = /http\S+/.exec(await once(server.stdout, 'data'));
  const browser = await chromium.launch({
    executablePath: process.env.CHROMIUM ?? execFileSync('which', ['chromium'], { encoding: 'utf8' }).trim(),
    args: ['--use-angle=swiftshader', '--enable-unsafe-swiftshader', '--disable-quic'],
  });

  /** Runs `work` on a page, and fails if that threw an error or asked another site for anything. */
  async function visit({ fragment = '', prepare, ...options }, work) {
    // The picture then stands still, at time 0.
    const context = await browser.newContext({ reducedMotion: 'reduce', viewport: { width: 1440, height: 900 }, ...options });
    context.setDefaultTimeout(120_000);
    const faults = [];
    context.on('weberror', (error) => faults.push(error.error()));
    context.on('request', (request) => {
      if (!request.url().startsWith(address)) faults.push(request.url());
    });
    try {
      const page = await context.newPage();
      await prepare?.(page);
      await page.goto(address + fragment);
      await settled(page);
      await work(page);
      assert.deepEqual(faults, []);
    } finally {
      await context.close();
    }
  }

  async function stop() {
    await browser.close();
    server.kill();
  }
  return { visit, stop };
}

export const settled = (page) => page.waitForSelector('main[aria-busy=false]');

export async function write(page, code) {
  await page.locator('#source .cm-content').focus();
  await page.keyboard.press('ControlOrMeta+a');
  await page.keyboard.insertText(code);
}

export async function choose(page, example) {
  const before = page.url();
  await page.selectOption('#examples', example);
  await page.waitForURL((url) => url.href !== before);
  await settled(page);
}

export function link(code, fields = {}) {
  const packed = deflateSync(code).toString('base64url');
  return `#${new URLSearchParams({ language: 'glsl', stage: 'fragment', code: packed, ...fields })}`;
}
