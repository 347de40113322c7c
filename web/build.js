// Builds the WebAssembly, the npm package in package/dist, and the playground in playground/dist.

import { execFileSync } from 'node:child_process';
import { copyFileSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import esbuild from 'esbuild';

const TARGET = 'wasm32-unknown-unknown';
const WASM = `../target/web/${TARGET}/wasm/glisten_wasm.wasm`;

function buildWasm() {
  const flags = ['--profile', 'wasm', '--target', TARGET, '--target-dir', '../target/web'];
  execFileSync('cargo', ['build', '--locked', '-p', 'glisten-wasm', ...flags], { stdio: 'inherit' });
}

function buildPackage() {
  rmSync('package/dist', { recursive: true, force: true });
  execFileSync(process.execPath, ['node_modules/typescript/bin/tsc', '-p', 'package'], { stdio: 'inherit' });
  copyFileSync(WASM, 'package/dist/glisten.wasm');
  for (const licence of ['LICENSE-APACHE', 'LICENSE-MIT']) {
    copyFileSync(`../${licence}`, `package/${licence}`);
  }
}

function buildPlayground() {
  rmSync('playground/dist', { recursive: true, force: true });
  const { metafile } = esbuild.buildSync({
    entryPoints: ['index.html', 'icon.svg', 'style.css', 'main.ts', 'worker.ts'].map((name) => `playground/src/${name}`),
    loader: {
      '.html': 'copy',
      '.svg': 'copy',
      '.frag': 'text',
      '.comp': 'text',
      '.hlsl': 'text',
      '.slang': 'text',
    },
    outdir: 'playground/dist',
    bundle: true,
    format: 'esm',
    target: 'es2022',
    minify: true,
    metafile: true,
  });
  copyFileSync(WASM, 'playground/dist/glisten.wasm');
  writeFileSync('playground/dist/licences.txt', licences(Object.keys(metafile.inputs)));
}

/**
 * Our licence, and that of each package that was bundled.
 * @param {string[]} inputs
 */
function licences(inputs) {
  const packages = new Set(inputs.flatMap((path) => /(?<=^node_modules\/)(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []));
  let text = `glisten\n\n${readFileSync('../LICENSE-MIT', 'utf8')}`;
  for (const name of packages) {
    text += `\n\n${name}\n\n${readFileSync(`node_modules/${name}/LICENSE`, 'utf8')}`;
  }
  return text;
}

process.chdir(fileURLToPath(new URL('.', import.meta.url)));
if (!process.argv.includes('--no-rust')) {
  buildWasm();
}
buildPackage();
buildPlayground();
