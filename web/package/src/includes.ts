// Turns the caller's `includes` into answers for the module.

import type { Caller } from "./instance.js";
import type { Contents, IncludeCallback, Includes } from "./options.js";

const encoder = new TextEncoder();

export function toBytes(contents: Contents): Uint8Array {
  if (typeof contents === "string") return encoder.encode(contents);
  if (ArrayBuffer.isView(contents)) return new Uint8Array(contents.buffer, contents.byteOffset, contents.byteLength);
  // Not `instanceof`, which fails for a buffer from another frame or from a test runner's sandbox.
  if (Object.prototype.toString.call(contents) === "[object ArrayBuffer]") return new Uint8Array(contents);
  throw new TypeError("a file's contents must be a string, a Uint8Array or an ArrayBuffer");
}

export function opener(includes: Includes | undefined, mainName: string): Caller["open"] {
  let find = typeof includes === "function" ? includes : undefined;
  return (path, from, system) => {
    if (!includes) return { error: "the options have no `includes`" };
    try {
      find ??= searcher(includes, mainName);
      const found = find(path, { from, system });
      if (found === undefined || found === null) return { error: "`includes` does not have it" };
      if (found instanceof Promise) return { error: "the include callback must not be asynchronous" };
      const file = typeof found === "object" && "contents" in found ? found : { name: path, contents: found };
      if (typeof file.name !== "string") return { error: "the include callback gave a file without a name" };
      return { name: file.name, contents: toBytes(file.contents) };
    } catch (error) {
      return { error: error instanceof Error ? error.message : String(error) };
    }
  };
}

/** Looks beside the file with the directive, then beside the main one, and then takes the path as it is. */
function searcher(files: object, mainName: string): IncludeCallback {
  const entries = (files instanceof Map ? [...files] : Object.entries(files)) as [string, Contents][];
  const byPath = new Map(entries.map(([name, contents]) => [normalised(name), { name, contents }]));
  return (path, { from }) => {
    const places = [`${from}/../${path}`, `${mainName}/../${path}`, path];
    return places.map((place) => byPath.get(normalised(place))).find((file) => file !== undefined);
  };
}

function normalised(path: string): string {
  const parts: string[] = [];
  for (const part of path.split(/[/\\]/)) {
    if (part === ".." && (parts.at(-1) ?? "..") !== "..") parts.pop();
    else if (part !== "." && part !== "") parts.push(part);
  }
  return parts.join("/");
}
