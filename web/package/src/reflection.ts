import type { Stage } from './types.js';

/** What `glisten reflect` prints. Sizes and offsets are in bytes, and enumerants are spelled as in SPIR-V. */
export interface Reflection {
  entry_points: EntryPoint[];
  /** Buffers, images and samplers, by set and binding. */
  resources: Variable[];
  push_constants: Variable[];
  /** The blocks that buffer references point to. */
  references: Variable[];
  /** The buffer that HLSL and MSL may ask the application to fill. */
  host_buffer: Slots;
  specialization_constants: { id: number; name: string | null; type: string; default: number | boolean | null }[];
  requirements: { spirv: string; capabilities: string[]; extensions: string[] };
}

export interface EntryPoint {
  name: string;
  stage: Stage;
  workgroup_size?: (number | null)[];
  /** The specialization id of each size. */
  workgroup_size_ids?: (number | null)[];
  modes: { name: string; operands: (number | boolean | null)[] }[];
  inputs: Variable[];
  outputs: Variable[];
}

type Qualifier = 'row_major' | 'readonly' | 'writeonly' | 'flat' | 'noperspective' | 'centroid' | 'sample' | 'patch';

/** A resource, an input, an output, or a member of one. A key that does not apply is left out. */
export interface Variable extends Partial<Record<Qualifier, true>> {
  name: string | null;
  /** Without arrays: a GLSL type such as `vec3`, the name of a struct or block, `image`, `sampler` or `sampled_image`. */
  type: string;
  /** A resource's type of descriptor, such as `uniform_buffer`. */
  kind?: string;
  used?: boolean;
  set?: number;
  binding?: number;
  slots?: Slots;
  /** In a pipeline: the stages that use it. */
  stages?: Stage[];
  by_stage?: Partial<Record<Stage, { slots: Slots; opengl_name: string | null }>>;
  location?: number;
  component?: number;
  index?: number;
  input_attachment_index?: number;
  semantic?: string;
  built_in?: string;
  offset?: number;
  size?: number;
  matrix_stride?: number;
  /** Outermost first. A length that is set at run time is null. */
  array?: { length: number | null; length_id?: number; stride?: number }[];
  image?: { dimension: string; arrayed: boolean; multisampled: boolean; depth: boolean; texel: string; format: string };
  members?: Variable[];
  points_to?: string;
  /** Of a buffer reference: the index of its block in `references`. */
  reference?: number;
}

/** Where each kind of output binds a resource. */
export type Slots = Partial<Record<'spirv' | 'opengl' | 'hlsl' | 'hlsl_5_0' | 'msl' | 'wgsl', Slot>>;

export interface Slot {
  range: string;
  /** The register space or bind group. */
  space: number;
  index: number;
  /** The second half of a combined sampler. */
  sampler?: Slot;
}
