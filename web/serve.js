// Serves playground/dist to this computer alone.

import { fileURLToPath } from 'node:url';
import esbuild from 'esbuild';

const context = await esbuild.context({});
const { port } = await context.serve({
  servedir: fileURLToPath(new URL('playground/dist', import.meta.url)),
  host: '127.0.0.1',
  ...(process.env.PORT ? { port: Number(process.env.PORT) } : {}),
});
console.log(`The playground is at http://127.0.0.1:${port}/`);
