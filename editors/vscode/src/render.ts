// Draws a shader with `glisten render`.

import { execFile } from 'node:child_process';
import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import * as path from 'node:path';
import { promisify } from 'node:util';

import { cannotStart } from './settings';

export interface Job {
  program: string;
  shader: string;
  flags: string[];
  folder: string;
}

export interface Drawing {
  png?: Buffer;
  /** Errors, or warnings. */
  messages: string;
}

/** Runs one job at a time. */
export class Renderer {
  private running: AbortController | undefined;

  /** Ends the job before it, which then yields nothing. */
  async draw(job: Job): Promise<Drawing | undefined> {
    this.stop();
    this.running = new AbortController();
    const signal = this.running.signal;
    const drawing = await draw(job, signal);
    return signal.aborted ? undefined : drawing;
  }

  stop(): void {
    this.running?.abort();
  }
}

async function draw(job: Job, signal: AbortSignal): Promise<Drawing> {
  const scratch = await mkdtemp(path.join(tmpdir(), 'glisten-'));
  const picture = path.join(scratch, 'preview.png');
  try {
    const words = ['render', job.shader, '-o', picture, ...job.flags];
    const { stdout, stderr } = await promisify(execFile)(job.program, words, { cwd: job.folder, signal });
    return { png: await readFile(picture), messages: stderr + stdout };
  } catch (error) {
    return { messages: describe(error as Failure, job) };
  } finally {
    await rm(scratch, { recursive: true, force: true, maxRetries: 3 });
  }
}

type Failure = NodeJS.ErrnoException & { stderr?: string };

function describe(failure: Failure, job: Job): string {
  if (failure.syscall?.startsWith('spawn')) {
    return cannotStart(job.program);
  }
  return failure.stderr !== undefined && failure.stderr !== '' ? failure.stderr : failure.message;
}
