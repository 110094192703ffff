// The state as a URL's fragment, which no server sees: JSON, compressed with a checksum, in base64url.

import { BLANK, DIALECTS, MOST_BYTES, type State, TARGETS } from "./state";

const PREFIX = "#s=";

/** Browsers refuse addresses of a few times this length. */
const LONGEST_FRAGMENT = 500_000;

export class TooLarge extends Error {}

export function holdsState(fragment: string): boolean {
  return fragment.length > 1;
}

export async function encode(state: State): Promise<string> {
  const file = state.file && { name: state.file.name, bytes: toBase64(state.file.bytes) };
  const json = new TextEncoder().encode(JSON.stringify({ ...state, file }));
  if (json.length > MOST_BYTES) throw new TooLarge();
  const fragment = PREFIX + toBase64(await piped(json, new CompressionStream("deflate")));
  if (fragment.length > LONGEST_FRAGMENT) throw new TooLarge();
  return fragment;
}

/** Anyone may have written the link, so nothing in it is taken on trust. */
export async function decode(fragment: string): Promise<State> {
  if (fragment.length > LONGEST_FRAGMENT) throw new TooLarge();
  if (!fragment.startsWith(PREFIX)) throw new Error("not a link of this page");
  const json = await piped(fromBase64(fragment.slice(PREFIX.length)), new DecompressionStream("deflate"));
  const state = { ...BLANK, ...(JSON.parse(new TextDecoder().decode(json)) as object) };
  const { source, profile, entry, dialect, defines, flags, target, view, constants } = state;
  const file = state.file as { name: unknown; bytes: string } | null;
  const isSound =
    [source, profile, entry, dialect, defines, target].every((value) => typeof value === "string") &&
    profile.length <= 32 &&
    Object.hasOwn(DIALECTS, dialect) &&
    Object.hasOwn(TARGETS, target) &&
    flags === flags >>> 0 &&
    ["code", "reflection"].includes(view) &&
    Object.values(constants).every((values) => Array.isArray(values) && values.every(Number.isFinite));
  if (!isSound) throw new Error("a field is not as this page writes it");
  const opened = file && { name: String(file.name), bytes: fromBase64(file.bytes) };
  return { source, profile, entry, dialect, defines, flags, target, view, constants, file: opened };
}

/** Stops at the limit, as a short link can expand a thousand times. */
async function piped(bytes: Uint8Array<ArrayBuffer>, through: CompressionStream): Promise<Uint8Array<ArrayBuffer>> {
  const reader = new Blob([bytes]).stream().pipeThrough(through).getReader();
  const chunks = [];
  let size = 0;
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    size += read.value.length;
    if (size > MOST_BYTES) throw new TooLarge();
    chunks.push(read.value);
  }
  return new Uint8Array(await new Blob(chunks).arrayBuffer());
}

function toBase64(bytes: Uint8Array): string {
  const text = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
  return text.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

function fromBase64(text: string): Uint8Array<ArrayBuffer> {
  return Uint8Array.from(atob(text.replaceAll("-", "+").replaceAll("_", "/")), (letter) => letter.charCodeAt(0));
}
