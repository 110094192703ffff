import type { BinaryTarget, Target } from "./options.js";
import type { Layout, Reflection } from "./reflection.js";

export type Result<T extends Target = Target> = Success<T> | Failure;

export interface Success<T extends Target = Target> {
  ok: true;
  code: T extends BinaryTarget ? Uint8Array : string;
  /** Warnings and notes. */
  diagnostics: Diagnostic[];
  /** With `reflect`: Direct3D's reflection data, or null where there is none, as for an effect. */
  reflection?: Reflection | null;
  /** With `reflect`: what a pipeline needs, with the target's own bindings. It is null for what is no single shader. */
  layout?: Layout | null;
  /**
   * With `lines`: for each line of `asm`, `spirv-asm` or `amdgpu`, the source line that it comes from. It is null for
   * other targets, and where the lines are not known.
   */
  lines?: ({ file: string; line: number } | null)[] | null;
  /** For `hlsl`: the options that compile the decompiled source. */
  recompile?: { profile: string; entry: string; flags: number };
}

export interface Failure {
  ok: false;
  /** At least one error, among any warnings and notes. */
  diagnostics: Diagnostic[];
}

export interface Diagnostic {
  severity: "error" | "warning" | "note";
  kind: DiagnosticKind;
  /** FXC's code for it, such as `X3004`. */
  code: string | null;
  message: string;
  /** What to do about it. */
  help: string | null;
  location: Location | null;
  /** The place in bytecode, in bytes. */
  offset: number | null;
  /** Other places that explain it, such as the definition of a macro. */
  notes: Diagnostic[];
}

/** Later versions may add to these. */
export type DiagnosticKind =
  /** The shader breaks, or strains, a rule of the language or of the target. */
  | "shader"
  | "implicit_truncation"
  /** A warning that FXC does not give. */
  | "advice"
  | "warning_as_error"
  | "include"
  | "unknown_profile"
  | "conflicting_flags"
  | "bad_options"
  /** Bytecode is damaged. */
  | "malformed"
  | "missing_part"
  | "past_limit"
  | "not_implemented"
  /** The compiler ran out of memory or stack, or met a bug of its own. The next call starts afresh. */
  | "trap"
  | "other";

/** A place after any `#line`. Lines and columns count from 1, and columns in UTF-16 code units, as a string's do. */
export interface Location {
  file: string;
  line: number;
  column: number;
  /** The column after the last marked one. */
  endColumn: number;
  /** The line's text, unless it is very long. */
  excerpt: string | null;
}
