// The entry for Node, which can read the module at the first call.

import { readFileSync } from "node:fs";
import { readFile } from "node:fs/promises";

import { load, loadOnDemand } from "./instance.js";

export { compile, formatDiagnostic, isBytecode } from "./index.js";

const beside = () => new URL("./ferrofx.wasm", import.meta.url);

loadOnDemand(() => readFileSync(beside()));

/** Node's `fetch` reads no files, so here a string is a path. */
export async function init(wasm: string | object = beside()): Promise<void> {
  const isFile = typeof wasm === "string" || (wasm instanceof URL && wasm.protocol === "file:");
  return load(isFile ? await readFile(wasm) : wasm);
}
