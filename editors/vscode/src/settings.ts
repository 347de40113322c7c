// The user's settings, as the language server and `glisten render` take them.

import * as path from 'node:path';

/** Gives the setting `glisten.KEY`. */
export type ReadSetting = (key: string) => unknown;

/** The server refuses any others, such as the extension's own. */
export const SERVER_KEYS = [
  'profiles',
  'includeFolders',
  'defines',
  'lints',
  'targetEnv',
  'stage',
  'autoNumbering',
  'commands',
] as const;

export function serverSettings(read: ReadSetting): { glisten: Record<string, unknown> } {
  const glisten: Record<string, unknown> = {};
  for (const key of SERVER_KEYS) {
    const value = read(key);
    glisten[key] = value === '' ? null : (value ?? null);
  }
  return { glisten };
}

/** A bare name is left to the `PATH`, and any other relative path starts from the workspace. */
export function program(read: ReadSetting, root: string | undefined): string {
  const setting = read('path');
  const name = typeof setting === 'string' && setting !== '' ? setting : 'glisten';
  return root === undefined || path.basename(name) === name ? name : path.resolve(root, name);
}

/** The preview reads a shader with the macros and folders that the server does. */
export function renderFlags(read: ReadSetting): string[] {
  return [
    ...strings(read('includeFolders')).map((folder) => `-I${folder}`),
    ...strings(read('defines')).map((definition) => `-D${definition}`),
    ...strings(read('preview.args')),
  ];
}

function strings(value: unknown): string[] {
  return Array.isArray(value) ? value.filter((item) => typeof item === 'string') : [];
}

export function cannotStart(name: string): string {
  return `Cannot start \`${name}\`. Install glisten, or name the program in the setting glisten.path.`;
}
