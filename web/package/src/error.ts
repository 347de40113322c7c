import type { Diagnostic } from './types.js';

/**
 * Whose fault an error is.
 *
 * - `shader`: the shader is wrong, or needs more than its profile has.
 * - `unsupported`: the shader may be right, but it uses something that glisten lacks.
 * - `usage`: an argument is wrong.
 * - `crash`: the compiler ran out of stack or memory, or has a bug. The next call starts it afresh.
 */
export type ErrorKind = 'shader' | 'unsupported' | 'usage' | 'crash';

/** Why a call failed. Its message has the diagnostics as the command line prints them. */
export class GlistenError extends Error {
  override name = 'GlistenError';

  constructor(
    message: string,
    readonly kind: ErrorKind,
    /** The shader's errors and warnings. */
    readonly diagnostics: Diagnostic[] = [],
  ) {
    super(message);
  }
}
