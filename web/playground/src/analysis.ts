// Asks the compiler for all that the page shows. This runs in the worker, and bounds what it sends back.

import { GlistenError, type Compiler, type Diagnostic, type Options, type Source } from 'glisten';
import { fileName, type Shader } from './shader.js';
import { OUTPUTS, PROFILES, type OutputName } from './targets.js';

const MAX_PROBLEMS = 100;
const MAX_REASONS = 4;
const MAX_NOTES = 8;
const MAX_MESSAGE_LENGTH = 1000;
const MAX_OUTPUT_LENGTH = 4 << 20;

export interface Request {
  shader: Shader;
  output: OutputName;
  optimize: boolean;
}

export interface Verdict {
  profile: string;
  fits: boolean;
  /** The errors that are this profile's own. */
  reasons: Diagnostic[];
}

export interface Drawable {
  essl: string;
  /** As in WebGL. In Vulkan, Direct3D and Metal it points down. */
  yPointsUp: boolean;
}

export interface Analysis {
  problems: Diagnostic[];
  verdicts: Verdict[];
  output: string;
  /** Or why there is none. */
  picture: Drawable | string;
}

export function analyse(compiler: Compiler, { shader, output, optimize }: Request): Analysis {
  const source: Source = { name: fileName(shader), code: shader.code, stage: shader.stage };
  const options: Options = { environment: 'vulkan1.3', webgl: true };
  if (shader.language !== 'glsl' && shader.entry) {
    options.entryPoint = shader.entry;
  }

  const compiled = attempt(() => compiler.compile(source, { ...options, lints: true }));
  const problems = compiled instanceof GlistenError ? compiled.diagnostics : compiled.warnings;
  const known = new Set(problems.map(identity));

  const verdicts = Object.keys(PROFILES).map((profile) => {
    const checked = attempt(() => compiler.check(source, profile, options));
    if (!(checked instanceof GlistenError)) {
      return { profile, fits: true, reasons: [] };
    }
    const reasons = checked.diagnostics.filter((each) => each.severity === 'error' && !known.has(identity(each)));
    return { profile, fits: false, reasons: shorten(reasons, MAX_REASONS) };
  });

  const written = attempt(() => OUTPUTS[output](compiler, source, { ...options, optimize }));
  let picture: Drawable | string = 'Only a fragment shader has a picture.';
  if (shader.stage === 'fragment') {
    picture = drawable(compiler, source, options) ?? whyNoPicture(compiled instanceof GlistenError);
  }
  return {
    problems: shorten(problems, MAX_PROBLEMS),
    verdicts,
    output: cut(written instanceof GlistenError ? asComments(written.message) : written, MAX_OUTPUT_LENGTH),
    picture,
  };
}

function drawable(compiler: Compiler, source: Source, options: Options): Drawable | null {
  const essl = attempt(() => compiler.translate(source, 'glsl', { ...options, profile: 'essl_300', strictProfile: true }));
  if (essl instanceof GlistenError || essl.code.length > MAX_OUTPUT_LENGTH) {
    return null;
  }
  return { essl: essl.code, yPointsUp: compiler.isWebgl(source, options) };
}

function whyNoPicture(hasErrors: boolean): string {
  return hasErrors ? 'The shader has errors.' : 'WebGL 2 cannot run this shader.';
}

/** A crash ends the whole analysis, since each further step would only crash again. */
function attempt<T>(step: () => T): T | GlistenError {
  try {
    return step();
  } catch (error) {
    if (error instanceof GlistenError && error.kind !== 'crash') {
      return error;
    }
    throw error;
  }
}

function identity({ location, message }: Diagnostic): string {
  return JSON.stringify([location, message]);
}

function shorten(diagnostics: Diagnostic[], count: number): Diagnostic[] {
  return diagnostics.slice(0, count).map((diagnostic) => ({
    ...diagnostic,
    message: cut(diagnostic.message, MAX_MESSAGE_LENGTH),
    notes: shorten(diagnostic.notes, MAX_NOTES),
  }));
}

function cut(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length)}…` : text;
}

function asComments(text: string): string {
  return text.replace(/^/gm, '// ');
}
