import drops from '../../../examples/glisten.frag';
import totalGlsl from '../../../examples/total.comp';
import totalSlang from '../../../examples/total.slang';
import julia from '../examples/julia.hlsl';
import ripples from '../examples/ripples.frag';
import shapes from '../examples/shapes.slang';
import silk from '../examples/silk.frag';
import type { Shader } from './shader.js';

export const FIRST_EXAMPLE: Shader = { language: 'glsl', stage: 'fragment', entry: '', code: silk };

export const EXAMPLES: Record<string, Shader> = {
  'GLSL: silk': FIRST_EXAMPLE,
  'GLSL: a portable sum': { language: 'glsl', stage: 'compute', entry: '', code: totalGlsl },
  'HLSL: Julia set': { language: 'hlsl', stage: 'fragment', entry: '', code: julia },
  'Slang: generic shapes': { language: 'slang', stage: 'fragment', entry: '', code: shapes },
  'Slang: a portable sum': { language: 'slang', stage: 'compute', entry: '', code: totalSlang },
  'Shadertoy: drops': { language: 'glsl', stage: 'fragment', entry: '', code: drops },
  'WebGL 1: ripples': { language: 'glsl', stage: 'fragment', entry: '', code: ripples },
};
