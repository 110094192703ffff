// What the worker does. Only it calls the compiler.

import { compile, formatDiagnostic, isBytecode, type Result, type TextTarget } from "ferrofx";

import { prepare } from "./preview/prepare";
import type { Language, Program } from "./preview/program";
import { BLANK, NOT_DECOMPILED, sourceOptions, type State, TARGETS } from "./state";

export interface Build {
  result: Result<TextTarget>;
  milliseconds: number;
  /** The file that the target stands for. */
  download?: Uint8Array | string;
  /** For a pixel shader that compiles: what to draw with, or why there is nothing. */
  preview?: Program | string;
}

/** The state that shows a file, or why there is none. */
export type Opened = Partial<State> | string;

export const JOBS = { build, open };

function build({ state, languages }: { state: State; languages: Language[] }): Build {
  const input = state.file?.bytes ?? state.source;
  const options = state.file ? {} : sourceOptions(state);
  let start = performance.now();
  const result = compile(input, { ...options, target: state.target, reflect: true, lines: true });
  if (!result.ok) return { result, milliseconds: performance.now() - start };

  // Reflection and lines take compiles of their own, which a user's build would not.
  start = performance.now();
  const plain = compile(input, { ...options, target: TARGETS[state.target].binary ?? state.target });
  const milliseconds = performance.now() - start;
  const preview = state.profile.startsWith("ps_") ? prepare(state, languages) : undefined;
  return { result, milliseconds, download: plain.ok ? plain.code : undefined, preview };
}

function open({ name, bytes }: { name: string; bytes: Uint8Array }): Opened {
  if (!isBytecode(bytes)) {
    const source = /\.(cso|dxbc|dxil|fxo|fxb|spv|bin)$/i.test(name) ? undefined : decodeText(bytes);
    return source === undefined ? "it is neither HLSL nor Direct3D bytecode" : { source, file: null, constants: {} };
  }
  const listing = compile(bytes, { target: "asm", reflect: true });
  if (!listing.ok)
    return listing.diagnostics
      .map(formatDiagnostic)
      .join("; ")
      .replace(/^error.*?: /, "");
  const shown = { ...BLANK, file: { name, bytes } };
  const decompiled = compile(bytes, { target: "hlsl" });
  if (decompiled.ok) return { ...shown, ...decompiled.recompile, source: decompiled.code };
  const effect = listing.reflection ? undefined : /\bfx_\d_\d\b/.exec(listing.code)?.[0];
  const reason = listing.reflection ? decompiled.diagnostics.at(-1)?.message : "it is not a single shader";
  const source = `${NOT_DECOMPILED}:\n// ${reason?.replaceAll("\n", " ") ?? ""}.\n`;
  return { ...shown, profile: listing.reflection?.profile ?? effect ?? "fx_2_0", source };
}

/** As the compiler reads it: UTF-16 by its byte-order mark, or UTF-8, or else a Windows code page. */
function decodeText(bytes: Uint8Array): string | undefined {
  const marked = { "255,254": "utf-16le", "254,255": "utf-16be" }[bytes.subarray(0, 2).join()];
  let text;
  try {
    text = new TextDecoder(marked ?? "utf-8", { fatal: !marked }).decode(bytes);
  } catch {
    text = new TextDecoder("windows-1252").decode(bytes);
  }
  return text.includes("\0") ? undefined : text.replace(/\r\n?/g, "\n");
}
