// The live picture, which WebGL draws from the compiler's ESSL.

import type { Drawable } from './analysis.js';
import { find } from './dom.js';
import { Program, type Inputs } from './program.js';

const CHECKERBOARD_SIDE = 256;
const CHECKER_SIDE = 32;
const MAX_LOG_LENGTH = 300;

export class Picture {
  readonly #canvas = find('canvas', HTMLCanvasElement);
  readonly #caption = find('caption', HTMLElement);
  readonly #drawButton = find('draw', HTMLButtonElement);
  readonly #playButton = find('play', HTMLButtonElement);
  readonly #gl = this.#canvas.getContext('webgl2', { alpha: false, antialias: false, preserveDrawingBuffer: true });

  /** What should be shown, or why nothing is. */
  #wanted: Drawable | string = '';
  #isHeld = false;
  #linking: { program: Program; yPointsUp: boolean } | undefined;
  #program: Program | undefined;
  #yPointsUp = true;
  /** Signalled once the GPU has drawn the last frame. */
  #fence: WebGLSync | null = null;

  #isPlaying = !matchMedia('(prefers-reduced-motion: reduce)').matches;
  #isScheduled = false;
  #lastTick: number | undefined;
  #seconds = 0;
  #frame = 0;
  /** From the top left corner, as fractions of the picture. */
  #mouse = { x: 0.5, y: 0.5 };

  constructor() {
    this.#loadCheckerboard();
    this.#setPlaying(this.#isPlaying);
    this.#playButton.addEventListener('click', () => this.#setPlaying(!this.#isPlaying));
    this.#drawButton.addEventListener('click', () => {
      this.#isHeld = false;
      this.#update();
    });
    this.#canvas.addEventListener('pointerdown', (event) => this.#follow(event));
    this.#canvas.addEventListener('pointermove', (event) => this.#follow(event));
    this.#canvas.addEventListener('webglcontextlost', (event) => {
      // This asks for the context back. The shader may be what lost it, so it does not start again by itself.
      event.preventDefault();
      this.#fence = null;
      this.#isHeld = true;
      this.#update();
    });
    this.#canvas.addEventListener('webglcontextrestored', () => {
      this.#loadCheckerboard();
      this.#update();
    });
    new ResizeObserver(() => this.#redraw()).observe(this.#canvas);
  }

  /** Starts on another shader. One that is held does not run until the user says so, since it could hang the GPU. */
  reset(isHeld: boolean): void {
    this.#isHeld = isHeld;
    this.#seconds = 0;
    this.#frame = 0;
    this.#wanted = '';
    this.#update();
  }

  show(wanted: Drawable | string): void {
    if (JSON.stringify(wanted) !== JSON.stringify(this.#wanted)) {
      this.#wanted = wanted;
      this.#update();
    }
  }

  #update(): void {
    const wanted = this.#wanted;
    this.#linking?.program.delete();
    this.#linking = undefined;
    this.#drawButton.hidden = typeof wanted === 'string' || !this.#isHeld;
    if (typeof wanted === 'string') {
      this.#stop(wanted);
    } else if (!this.#gl) {
      this.#stop('This browser has no WebGL 2.');
    } else if (this.#gl.isContextLost()) {
      this.#stop('The browser has stopped WebGL, perhaps because the shader took too long.');
    } else if (this.#isHeld) {
      this.#stop('A shader can keep the GPU busy, so this one waits for you.');
    } else {
      this.#linking = { program: new Program(this.#gl, wanted.essl), yPointsUp: wanted.yPointsUp };
      this.#redraw();
    }
  }

  /** The last frame stays, dimmed. */
  #stop(reason: string): void {
    this.#program?.delete();
    this.#program = undefined;
    this.#caption.textContent = reason;
    this.#canvas.dataset.state = 'stopped';
  }

  #setPlaying(isPlaying: boolean): void {
    this.#isPlaying = isPlaying;
    this.#playButton.textContent = isPlaying ? 'Pause' : 'Play';
    this.#lastTick = undefined;
    this.#redraw();
  }

  #follow(event: PointerEvent): void {
    if (event.buttons !== 0) {
      const { left, top, width, height } = this.#canvas.getBoundingClientRect();
      this.#mouse = { x: (event.clientX - left) / width, y: (event.clientY - top) / height };
      this.#redraw();
    }
  }

  #redraw(): void {
    const gl = this.#gl;
    if (gl && !this.#isScheduled) {
      this.#isScheduled = true;
      requestAnimationFrame((now) => {
        this.#isScheduled = false;
        this.#tick(gl, now);
      });
    }
  }

  #tick(gl: WebGL2RenderingContext, now: number): void {
    // Frames of a slow shader must not queue up, and a question about a program would wait for them.
    if (this.#fence && gl.getSyncParameter(this.#fence, gl.SYNC_STATUS) === gl.UNSIGNALED) {
      this.#redraw();
      return;
    }
    this.#adoptLinked();
    if (this.#program) {
      this.#draw(gl, this.#program, now);
    } else {
      this.#lastTick = undefined;
    }
    if (this.#linking || (this.#program && this.#isPlaying)) {
      this.#redraw();
    }
  }

  #adoptLinked(): void {
    if (!this.#linking?.program.isLinked) {
      return;
    }
    const { program, yPointsUp } = this.#linking;
    this.#linking = undefined;
    this.#program?.delete();
    this.#program = program;
    const log = program.finish();
    if (log !== null) {
      this.#stop(`WebGL refuses the shader: ${log.slice(0, MAX_LOG_LENGTH)}`);
      return;
    }
    this.#yPointsUp = yPointsUp;
    // WebGL shows row 0 at the bottom.
    this.#canvas.classList.toggle('flipped', !yPointsUp);
    this.#canvas.dataset.state = 'live';
    this.#caption.textContent = '';
  }

  #draw(gl: WebGL2RenderingContext, program: Program, now: number): void {
    const canvas = this.#canvas;
    const width = Math.max(1, Math.round(canvas.clientWidth * devicePixelRatio));
    const height = Math.max(1, Math.round(canvas.clientHeight * devicePixelRatio));
    if (canvas.width !== width || canvas.height !== height) {
      canvas.width = width;
      canvas.height = height;
    }
    const delta = this.#isPlaying ? (now - (this.#lastTick ?? now)) / 1000 : 0;
    this.#lastTick = now;
    this.#seconds += delta;

    gl.viewport(0, 0, width, height);
    gl.clear(gl.COLOR_BUFFER_BIT);
    program.draw(this.#inputs(width, height, delta));
    gl.deleteSync(this.#fence);
    this.#fence = gl.fenceSync(gl.SYNC_GPU_COMMANDS_COMPLETE, 0);
    gl.flush();
    this.#frame += this.#isPlaying ? 1 : 0;
  }

  #inputs(width: number, height: number, delta: number): Inputs {
    const x = width * this.#mouse.x;
    const y = height * (this.#yPointsUp ? 1 - this.#mouse.y : this.#mouse.y);
    return new Map([
      ['resolution', [width, height, 1]],
      ['time', [this.#seconds]],
      ['globaltime', [this.#seconds]],
      ['timedelta', [delta]],
      ['delta', [delta]],
      ['frame', [this.#frame]],
      ['mouse', [x, y, x, y]],
    ]);
  }

  #loadCheckerboard(): void {
    const gl = this.#gl;
    if (!gl) {
      return;
    }
    const side = CHECKERBOARD_SIDE;
    const texels = Uint8Array.from({ length: side * side }, (_, index) => {
      const isLight = (((index % side) ^ Math.floor(index / side)) & CHECKER_SIDE) === 0;
      return isLight ? 230 : 130;
    });
    gl.bindTexture(gl.TEXTURE_2D, gl.createTexture());
    gl.texImage2D(gl.TEXTURE_2D, 0, gl.LUMINANCE, side, side, 0, gl.LUMINANCE, gl.UNSIGNED_BYTE, texels);
    gl.generateMipmap(gl.TEXTURE_2D);
  }
}
