import { Instance } from './instance.js';
import type { Reflection } from './reflection.js';
import type { Diagnostic, Language, Options, Output, Source } from './types.js';

/** The compiler. Each method runs to its end on the calling thread, and throws a `GlistenError` if it fails. */
export class Compiler {
  readonly #instance: Instance;

  /** @internal */
  constructor(module: WebAssembly.Module) {
    this.#instance = new Instance(module);
  }

  /** Compiles GLSL, HLSL or Slang to SPIR-V. */
  compile(source: Source, options: Options = {}): Output<Uint32Array> {
    const output = this.#instance.call('compile', source, options) as Output<number[]>;
    return { ...output, code: Uint32Array.from(output.code) };
  }

  /** Translates a shader to another language. What that cannot express is an error. */
  translate(source: Source, language: Language, options: Options = {}): Output<string> {
    return this.#instance.call('translate', source, language, options) as Output<string>;
  }

  /** Checks that a shader will run on a profile, such as `vulkan1.1`, `sm_6_0` or `wgsl`, and gives its warnings. */
  check(source: Source, profile: string, options: Options = {}): Diagnostic[] {
    return this.#instance.call('check', source, profile, options) as Diagnostic[];
  }

  /** Describes a shader's interface. */
  reflect(source: Source, options: Options = {}): Reflection {
    return this.#instance.call('reflect', source, options) as Reflection;
  }

  /** Compiles the stages of a pipeline to SPIR-V, and gives the modules in the order of the sources. */
  compilePipeline(stages: Source[], options: Options = {}): Output<Uint32Array[]> {
    const output = this.#instance.call('compilePipeline', stages, options) as Output<number[][]>;
    return { ...output, code: output.code.map((words) => Uint32Array.from(words)) };
  }

  /** Translates the stages of a pipeline, so that their interfaces and slots match. */
  translatePipeline(stages: Source[], language: Language, options: Options = {}): Output<string[]> {
    return this.#instance.call('translatePipeline', stages, language, options) as Output<string[]>;
  }

  /** Does what `check` does for each stage, and holds the stages to one another. */
  checkPipeline(stages: Source[], profile: string, options: Options = {}): Diagnostic[] {
    return this.#instance.call('checkPipeline', stages, profile, options) as Diagnostic[];
  }

  /** Describes the layout of a pipeline: each resource once, with the stages that use it. */
  reflectPipeline(stages: Source[], options: Options = {}): Reflection {
    return this.#instance.call('reflectPipeline', stages, options) as Reflection;
  }

  /** Whether a shader is written for WebGL or Shadertoy, and so needs the option `webgl`. In such a shader y points up. */
  isWebgl(source: Source, options: Options = {}): boolean {
    return this.#instance.call('isWebgl', source, options) as boolean;
  }

  /** Writes SPIR-V as text, in the syntax of SPIRV-Tools. */
  disassemble(words: Uint32Array): string {
    return this.#instance.call('disassemble', Array.from(words)) as string;
  }
}
