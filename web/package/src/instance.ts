// The one instance of the WebAssembly module. A trap leaves its memory in any state, so it is then replaced.

import instantiate, { __wbg_reset_state, answer, initSync, is_bytecode, memory_pages } from "./bindings.js";

/** What the module calls back. An exception here would end the compile as a trap does. */
export interface Caller {
  open(path: string, from: string, isSystem: boolean): { name: string; contents: Uint8Array } | { error: string };
  /** `code` is a view of the module's memory, good until this returns. */
  receive(report: string, code: Uint8Array): void;
}

/** 256 MB. An instance that has grown past this is replaced too, which is the only way to give memory back. */
const MOST_PAGES_KEPT = 4096;

let state: "absent" | "ready" | "running" | "spoilt" = "absent";
let loading: Promise<void> | undefined;
let readModule: (() => Uint8Array) | undefined;

/** The compiler stopped in the middle of a call. */
export class Trap extends Error {}

export function load(wasm: string | object): Promise<void> {
  loading ??= instantiate({ module_or_path: wasm }).then(
    () => {
      if (state === "absent") state = "ready";
    },
    (error: unknown) => {
      loading = undefined;
      throw error;
    },
  );
  return loading;
}

/** Lets the first call load the module, if nothing has by then. */
export function loadOnDemand(read: () => Uint8Array): void {
  readModule = read;
}

function prepare(): void {
  if (state === "running") throw new Error("ferrofx cannot be called from its own include callback");
  if (state === "spoilt") __wbg_reset_state();
  if (state === "absent") {
    if (!readModule) throw new Error("ferrofx is not loaded yet: `await init()` first");
    initSync({ module: readModule() });
  }
  state = "ready";
}

function guarded<T>(call: () => T): T {
  prepare();
  state = "running";
  try {
    const value = call();
    state = memory_pages() > MOST_PAGES_KEPT ? "spoilt" : "ready";
    return value;
  } catch (cause) {
    state = "spoilt";
    throw new Trap(explain(cause), { cause });
  } finally {
    try {
      prepare();
    } catch {
      // There is no stack or memory for a new instance now. The next call tries again.
    }
  }
}

function explain(trap: unknown): string {
  // A panic is thrown with its message, so the only other way to `unreachable` is a failed allocation.
  if (trap instanceof WebAssembly.RuntimeError && trap.message.includes("unreachable")) {
    return "the compiler ran out of memory";
  }
  return `the compiler stopped: ${trap instanceof Error ? trap.message : String(trap)}`;
}

export function run(input: Uint8Array, request: string, caller: Caller): void {
  guarded(() => answer(input, request, caller));
}

export function startsAsBytecode(input: Uint8Array): boolean {
  return guarded(() => is_bytecode(input));
}
