// Runs jobs in a worker, one at a time. Only the newest job matters: it takes the place of one that waits, and ends one
// that is slow. WebAssembly cannot be interrupted, so ending a job means replacing the worker.

import type { JOBS } from "./jobs";
import type { Reply, Request } from "./worker";

/** How long a newer job waits for the running one. */
const PATIENCE_MS = 400;
const TIME_LIMIT_MS = 30_000;

type Jobs = typeof JOBS;

interface Task {
  request: Omit<Request, "module">;
  /** With nothing, if a newer job has come. */
  resolve(value?: unknown): void;
  reject(error: Error): void;
}

export async function loadModule(): Promise<WebAssembly.Module> {
  const response = await fetch("ferrofx.wasm");
  if (!response.ok) throw new Error(`the server answered ${response.status} for ferrofx.wasm`);
  // Streaming would need a server that knows the type of `.wasm`.
  return WebAssembly.compile(await response.arrayBuffer());
}

export class Compiler {
  #worker?: Worker;
  /** A new worker spends its first job on starting, and the next one would be no quicker. */
  #isWarm = false;
  #running?: Task;
  #waiting?: Task;
  #timers: number[] = [];

  constructor(private readonly module: Promise<WebAssembly.Module>) {}

  async run<Job extends keyof Jobs>(
    job: Job,
    argument: Parameters<Jobs[Job]>[0],
  ): Promise<ReturnType<Jobs[Job]> | undefined> {
    const module = await this.module;
    return new Promise((resolve, reject) => {
      this.#waiting?.resolve();
      this.#waiting = { request: { job, argument }, resolve, reject };
      if (!this.#running) return this.#next(module);
      this.#running.resolve();
      this.#after(this.#isWarm ? PATIENCE_MS : 5 * PATIENCE_MS, () => this.#replaceWorker(module));
    });
  }

  #after(milliseconds: number, action: () => void): void {
    this.#timers.push(window.setTimeout(action, milliseconds));
  }

  #next(module: WebAssembly.Module): void {
    this.#timers.splice(0).forEach(clearTimeout);
    const task = (this.#running = this.#waiting);
    this.#waiting = undefined;
    if (!task) return;

    const fail = (why: string) => {
      task.reject(new Error(why));
      this.#replaceWorker(module);
    };
    this.#worker ??= new Worker("worker.js", { type: "module" });
    this.#worker.onerror = (event) => fail(event.message || "its worker could not be started");
    this.#worker.onmessage = ({ data }: MessageEvent<Reply>) => {
      if ("error" in data) return fail(data.error);
      this.#isWarm = true;
      task.resolve(data.value);
      this.#next(module);
    };
    this.#worker.postMessage({ ...task.request, module } satisfies Request);
    this.#after(TIME_LIMIT_MS, () => fail(`it took more than ${TIME_LIMIT_MS / 1000} seconds`));
  }

  #replaceWorker(module: WebAssembly.Module): void {
    if (this.#worker) this.#worker.onmessage = this.#worker.onerror = null;
    this.#worker?.terminate();
    this.#worker = undefined;
    this.#isWarm = false;
    this.#next(module);
  }
}
