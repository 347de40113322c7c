// What the page edits, and what a link holds.

import type { Stage } from 'glisten';

export const LANGUAGES = { glsl: 'GLSL', hlsl: 'HLSL', slang: 'Slang' };

export const STAGES: Record<Stage, string> = {
  fragment: 'Fragment',
  vertex: 'Vertex',
  compute: 'Compute',
  geometry: 'Geometry',
  tess_control: 'Tess. control',
  tess_evaluation: 'Tess. evaluation',
  task: 'Task',
  mesh: 'Mesh',
  raygen: 'Ray generation',
  intersection: 'Intersection',
  any_hit: 'Any hit',
  closest_hit: 'Closest hit',
  miss: 'Miss',
  callable: 'Callable',
};

export interface Shader {
  language: keyof typeof LANGUAGES;
  stage: Stage;
  /** For HLSL and Slang. If it is empty, the compiler finds the entry point. */
  entry: string;
  code: string;
}

export function fileName(shader: Shader): string {
  return `shader.${shader.language}`;
}

export function isKey<Table extends object>(table: Table, key: unknown): key is keyof Table {
  return typeof key === 'string' && Object.hasOwn(table, key);
}
