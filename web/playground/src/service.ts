// Keeps the compiler in a worker, so that no shader can stall the page.

import type { Request } from './analysis.js';
import type { Message, Outcome } from './worker.js';

const TIME_LIMIT_MS = 10_000;
/** How long a compile may go on once nobody wants its result. A new worker costs about as much. */
const STALE_LIMIT_MS = 1000;

/** Answers only the newest request. */
export class Service {
  readonly #deliver: (request: Request, outcome: Outcome) => void;
  #worker: Worker | undefined;
  #isReady = false;
  #running: Request | undefined;
  #waiting: Request | undefined;
  #timer = 0;

  constructor(deliver: (request: Request, outcome: Outcome) => void) {
    this.#deliver = deliver;
  }

  ask(request: Request): void {
    if (this.#running && !this.#waiting) {
      this.#setDeadline(STALE_LIMIT_MS);
    }
    this.#waiting = request;
    this.#advance();
  }

  #advance(): void {
    if (!this.#waiting || this.#running) {
      return;
    }
    this.#worker ??= this.#start();
    if (this.#isReady) {
      this.#running = this.#waiting;
      this.#waiting = undefined;
      this.#worker.postMessage(this.#running);
      this.#setDeadline(TIME_LIMIT_MS);
    }
  }

  #start(): Worker {
    const worker = new Worker(new URL('worker.js', import.meta.url), { type: 'module' });
    worker.onmessage = ({ data }: MessageEvent<Message>) => {
      if (data === 'ready') {
        this.#isReady = true;
        this.#advance();
      } else {
        this.#finish(data);
      }
    };
    worker.onerror = () => this.#finish({ failure: 'its worker could not run' });
    return worker;
  }

  #setDeadline(milliseconds: number): void {
    clearTimeout(this.#timer);
    const failure = `it took more than ${TIME_LIMIT_MS / 1000} seconds`;
    this.#timer = window.setTimeout(() => this.#finish({ failure }), milliseconds);
  }

  #finish(outcome: Outcome): void {
    clearTimeout(this.#timer);
    if (!this.#isReady) {
      // The compiler did not load. The request that waited for it gets the blame, and the next one tries again.
      this.#running = this.#waiting;
      this.#waiting = undefined;
    }
    if ('failure' in outcome) {
      this.#worker?.terminate();
      this.#worker = undefined;
      this.#isReady = false;
    }
    const request = this.#running;
    this.#running = undefined;
    if (request && !this.#waiting) {
      this.#deliver(request, outcome);
    }
    this.#advance();
  }
}
