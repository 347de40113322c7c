/** A stage of a pipeline. */
export type Stage =
  | 'vertex'
  | 'tess_control'
  | 'tess_evaluation'
  | 'geometry'
  | 'task'
  | 'mesh'
  | 'fragment'
  | 'compute'
  | 'raygen'
  | 'intersection'
  | 'any_hit'
  | 'closest_hit'
  | 'miss'
  | 'callable';

/** A language that shaders are translated to. The option `profile` chooses its version. */
export type Language = 'glsl' | 'hlsl' | 'msl' | 'wgsl';

/** A shader. */
export interface Source {
  /** What messages call it. A name that ends in `.hlsl` or `.slang` gives the language, and one such as `.frag` the stage. */
  name: string;
  /** Text, the bytes of a file of text or SPIR-V, or the words of SPIR-V. */
  code: string | Uint8Array | Uint32Array;
  /** For a shader whose name and text do not say. */
  stage?: Stage;
}

/** How a shader is compiled. An unknown option is an error. */
export interface Options {
  /** Macros and their definitions. */
  defines?: Record<string, string>;
  /** The text of each file that `#include` or Slang's `import` may name, by its path. */
  files?: Record<string, string>;
  /** Where among `files` an include is looked for, after the folder of the file that has a quoted one. */
  includeFolders?: string[];
  /** The API that SPIR-V is for. By default `vulkan1.0`, and for reflection `vulkan1.3`. */
  environment?: 'vulkan1.0' | 'vulkan1.1' | 'vulkan1.2' | 'vulkan1.3' | 'vulkan1.4' | 'opengl';
  /** What the output is for, such as `vulkan1.1+float64`, `sm_6_2` or `essl_300`. A shader that needs more raises it, with a warning. */
  profile?: string;
  /** Makes it an error to need more than the profile has. */
  strictProfile?: boolean;
  /** The function at which a shader in HLSL or Slang starts; by default `main`. */
  entryPoint?: string;
  /** Optimizes, and leaves out names unless `debug` is set. */
  optimize?: boolean;
  /** Keeps source text, lines and local variables in SPIR-V. */
  debug?: boolean;
  /** Numbers the resources that have no binding, and the inputs and outputs that have no location. */
  autoNumbering?: boolean;
  /** Takes a shader of WebGL or Shadertoy too. Its loose uniforms become a block at set 0 and binding 0. Not for pipelines. */
  webgl?: boolean;
  /** Where resources are bound in the output: what a file for `--slots` holds, such as `{ scheme: 'webgpu' }`. */
  slots?: {
    scheme?: 'bindings' | 'compact' | 'sdl' | 'webgpu' | 'argument-buffers';
    slots?: Record<string, object[]>;
    semantics?: Record<string, string>;
  };
  /** For HLSL output: how many vertices a draw gives each patch. */
  patchSize?: number;
  /** Decorates each descriptor access whose index can diverge. */
  autoNonuniform?: boolean;
  /** Warns of likely bugs, as `check` always does. */
  lints?: boolean;
  /** Fails on any warning. */
  warningsAreErrors?: boolean;
}

/** What a compile gives. */
export interface Output<Code> {
  code: Code;
  warnings: Diagnostic[];
  /** The path of each of `files` that was read. */
  includes: string[];
}

/** One message. */
export interface Diagnostic {
  severity: 'error' | 'warning' | 'note';
  /** The kind of problem, such as `undeclared`, which no release changes. */
  code: string;
  message: string;
  /** Where it starts, as `#line` directives have it. */
  location: Location | null;
  /** The first character after the text that it is about. */
  end: Location | null;
  /** Related places, such as the calls that lead to it. */
  notes: Diagnostic[];
  /** A change that would likely solve the problem. Its places ignore `#line`. */
  edit: { start: Location; end: Location; replacement: string } | null;
}

/** A place in a source. */
export interface Location {
  file: string;
  /** From 1. */
  line: number;
  /** From 1, in code points rather than in the units of a JavaScript string. */
  column: number;
}
