// The profiles in the table, and the tabs of output.

import type { Compiler, Options, Source } from 'glisten';

export const PROFILES = {
  'vulkan1.0': 'Vulkan 1.0',
  'vulkan1.3': 'Vulkan 1.3',
  sm_5_0: 'Direct3D 11',
  sm_6_6: 'Direct3D 12',
  metal_3_0: 'Metal 3',
  glsl_330: 'OpenGL 3.3',
  glsl_460: 'OpenGL 4.6',
  essl_320: 'OpenGL ES 3.2',
  essl_300: 'WebGL 2',
  wgsl: 'WebGPU',
};

type Write = (compiler: Compiler, source: Source, options: Options) => string;

export const OUTPUTS = {
  WGSL: (compiler, source, options) => compiler.translate(source, 'wgsl', options).code,
  MSL: (compiler, source, options) => compiler.translate(source, 'msl', options).code,
  HLSL: (compiler, source, options) => compiler.translate(source, 'hlsl', options).code,
  GLSL: (compiler, source, options) => compiler.translate(source, 'glsl', options).code,
  ESSL: (compiler, source, options) => compiler.translate(source, 'glsl', { ...options, profile: 'essl_300' }).code,
  'SPIR-V': (compiler, source, options) => compiler.disassemble(compiler.compile(source, options).code),
  Reflection: (compiler, source, options) => JSON.stringify(compiler.reflect(source, options), null, 2),
} satisfies Record<string, Write>;

export type OutputName = keyof typeof OUTPUTS;
