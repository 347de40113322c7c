// What a debug configuration leaves out.

import * as path from 'node:path';

export interface Configuration {
  type?: string;
  name?: string;
  request?: string;
  [key: string]: unknown;
}

/** Without a `launch.json`, VS Code gives an empty configuration, and the shader in the editor is meant. */
export function complete(given: Configuration, file: string | undefined, root: string | undefined): Configuration | undefined {
  let configuration = given;
  if (given.request === undefined) {
    if (file === undefined) {
      return undefined;
    }
    configuration = { ...given, type: 'glisten', name: path.basename(file), request: 'launch', program: file, stopOnEntry: true };
  }
  const folder = root ?? (file === undefined ? undefined : path.dirname(file));
  return configuration.request === 'launch' ? { cwd: folder, ...configuration } : configuration;
}
