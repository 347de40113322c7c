// The compiler's thread. It says when it is ready, and then answers each request.

import { load } from 'glisten';
import { analyse, type Analysis, type Request } from './analysis.js';

export type Outcome = { analysis: Analysis } | { failure: string };
export type Message = Outcome | 'ready';

function send(message: Message): void {
  postMessage(message);
}

function fail(error: unknown): void {
  send({ failure: error instanceof Error ? error.message : String(error) });
}

load().then((compiler) => {
  addEventListener('message', (event: MessageEvent<Request>) => {
    try {
      send({ analysis: analyse(compiler, event.data) });
    } catch (error) {
      fail(error);
    }
  });
  send('ready');
}, fail);
