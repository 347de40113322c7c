// A fragment shader in ESSL, linked for WebGL and supplied with all that it reads.

/** The values of uniforms, by their plain names. */
export type Inputs = Map<string, number[]>;

interface Member {
  name: string;
  offset: number;
  isFloat: boolean;
  components: number;
}

interface Block {
  buffer: WebGLBuffer;
  data: DataView<ArrayBuffer>;
  members: Member[];
}

const GL = WebGL2RenderingContext;
const FLOAT_TYPES: number[] = [GL.FLOAT, GL.FLOAT_VEC2, GL.FLOAT_VEC3, GL.FLOAT_VEC4];
const INT_TYPES: number[] = [GL.INT, GL.INT_VEC2, GL.INT_VEC3, GL.INT_VEC4];
const UINT_TYPES: number[] = [GL.UNSIGNED_INT, GL.UNSIGNED_INT_VEC2, GL.UNSIGNED_INT_VEC3, GL.UNSIGNED_INT_VEC4];

export class Program {
  readonly #gl: WebGL2RenderingContext;
  readonly #program: WebGLProgram;
  readonly #shaders: WebGLShader[] = [];
  readonly #blocks: Block[] = [];

  /** Starts to link. */
  constructor(gl: WebGL2RenderingContext, essl: string) {
    this.#gl = gl;
    this.#program = gl.createProgram();
    this.#attach(gl.VERTEX_SHADER, vertexShaderFor(essl));
    this.#attach(gl.FRAGMENT_SHADER, essl);
    gl.linkProgram(this.#program);
  }

  /** Whether `finish` can be called without a long wait, as far as the browser can tell. */
  get isLinked(): boolean {
    const parallel = this.#gl.getExtension('KHR_parallel_shader_compile');
    return !parallel || (this.#gl.getProgramParameter(this.#program, parallel.COMPLETION_STATUS_KHR) as boolean);
  }

  /** Makes this the program that draws, or gives the reason why WebGL refuses it. */
  finish(): string | null {
    const gl = this.#gl;
    if (!gl.getProgramParameter(this.#program, gl.LINK_STATUS)) {
      const logs = this.#shaders.map((shader) => gl.getShaderInfoLog(shader));
      return [...logs, gl.getProgramInfoLog(this.#program)].join(' ');
    }
    gl.useProgram(this.#program);
    this.#bindBlocks();
    this.#bindUniforms();
    return null;
  }

  draw(inputs: Inputs): void {
    const gl = this.#gl;
    for (const [index, { buffer, data, members }] of this.#blocks.entries()) {
      for (const { name, offset, isFloat, components } of members) {
        const values = inputs.get(name)?.slice(0, components) ?? [];
        for (const [component, value] of values.entries()) {
          data[isFloat ? 'setFloat32' : 'setInt32'](offset + 4 * component, value, true);
        }
      }
      gl.bindBufferBase(gl.UNIFORM_BUFFER, index, buffer);
      gl.bufferData(gl.UNIFORM_BUFFER, data, gl.DYNAMIC_DRAW);
    }
    gl.drawArrays(gl.TRIANGLES, 0, 3);
  }

  delete(): void {
    this.#gl.deleteProgram(this.#program);
    for (const shader of this.#shaders) {
      this.#gl.deleteShader(shader);
    }
    for (const { buffer } of this.#blocks) {
      this.#gl.deleteBuffer(buffer);
    }
  }

  #attach(type: number, text: string): void {
    const shader = this.#gl.createShader(type);
    if (shader) {
      this.#gl.shaderSource(shader, text);
      this.#gl.compileShader(shader);
      this.#gl.attachShader(this.#program, shader);
      this.#shaders.push(shader);
    }
  }

  #bindBlocks(): void {
    const gl = this.#gl;
    const count = gl.getProgramParameter(this.#program, gl.ACTIVE_UNIFORM_BLOCKS) as number;
    for (let index = 0; index < count; index++) {
      const size = gl.getActiveUniformBlockParameter(this.#program, index, gl.UNIFORM_BLOCK_DATA_SIZE) as number;
      gl.uniformBlockBinding(this.#program, index, index);
      this.#blocks.push({ buffer: gl.createBuffer(), data: new DataView(new ArrayBuffer(size)), members: [] });
    }
  }

  /** In glisten's output every uniform but a sampler is in a block. */
  #bindUniforms(): void {
    const gl = this.#gl;
    const count = gl.getProgramParameter(this.#program, gl.ACTIVE_UNIFORMS) as number;
    const indices = [...Array(count).keys()];
    const blocks = gl.getActiveUniforms(this.#program, indices, gl.UNIFORM_BLOCK_INDEX) as number[];
    const offsets = gl.getActiveUniforms(this.#program, indices, gl.UNIFORM_OFFSET) as number[];
    // Unit 0 has the checkerboard. Samplers of different types may not share a unit.
    const samplerTypes: number[] = [gl.SAMPLER_2D];
    for (const index of indices) {
      const uniform = gl.getActiveUniform(this.#program, index);
      if (!uniform) {
        continue;
      }
      const { name, type, size } = uniform;
      const block = this.#blocks[blocks[index] ?? -1];
      if (block) {
        const components = 1 + Math.max(...[FLOAT_TYPES, INT_TYPES, UINT_TYPES].map((types) => types.indexOf(type)));
        const isFloat = FLOAT_TYPES.includes(type);
        block.members.push({ name: plainName(name), offset: offsets[index] ?? 0, isFloat, components });
        continue;
      }
      if (!samplerTypes.includes(type)) {
        samplerTypes.push(type);
      }
      const units = new Int32Array(size).fill(samplerTypes.indexOf(type));
      gl.uniform1iv(gl.getUniformLocation(this.#program, name), units);
    }
  }
}

/** As in `glisten render`, `Frame.iTime`, `u_time` and `time` are the same. */
function plainName(name: string): string {
  const member = name.slice(name.lastIndexOf('.') + 1);
  return member
    .replace(/^(in|i|u|a)(?=[_A-Z])/, '')
    .replaceAll('_', '')
    .toLowerCase();
}

/** Draws a triangle over the whole picture, and gives each input of the fragment shader the texture coordinate. */
function vertexShaderFor(essl: string): string {
  let outputs = '';
  let stores = '';
  for (const [, qualifiers = '', type = '', name = '', size = ''] of essl.matchAll(/^((?:\w+ )*)in ((?:\w+p )?\w+) (\w+)(\[\d+\])?;$/gm)) {
    outputs += `${qualifiers}out ${type} ${name}${size};\n`;
    const constructor = /\b(float|vec\d)$/.exec(type)?.[0];
    if (constructor && !size) {
      stores += `${name} = ${constructor}(vec4(glistenCorner, 1, 1));\n`;
    }
  }
  return `#version 300 es
    ${outputs}
    void main() {
      vec2 glistenCorner = vec2(2 * (gl_VertexID & 1), gl_VertexID & 2);
      gl_Position = vec4(2.0 * glistenCorner - 1.0, 0, 1);
      ${stores}
    }`;
}
