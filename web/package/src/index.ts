import { opener, toBytes } from "./includes.js";
import { load, run, startsAsBytecode, Trap } from "./instance.js";
import type { Contents, Options, Target } from "./options.js";
import type { Diagnostic, Failure, Result } from "./result.js";

export type * from "./options.js";
export type * from "./reflection.js";
export type * from "./result.js";

const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

/**
 * Loads the compiler. A browser must wait for this once; Node need not call it.
 *
 * @param wasm Where `ferrofx.wasm` is, if not beside this module: its URL, a `Response`, its bytes, or a
 * `WebAssembly.Module`.
 */
export function init(wasm?: string | object): Promise<void> {
  return load(wasm ?? new URL("./ferrofx.wasm", import.meta.url));
}

/**
 * Compiles HLSL, or translates bytecode of any shader model. Whatever is wrong with the shader or the options comes back
 * as diagnostics, not as an exception.
 */
export function compile<T extends Target = "dxbc">(input: Contents, options: Options<T> = {}): Result<T> {
  const { includes, defines = {}, ...rest } = options;
  const macros = Object.entries(defines)
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => [name, String(typeof value === "boolean" ? Number(value) : value)]);
  const request = JSON.stringify({ ...rest, defines: macros }, (_, value: unknown) =>
    // JSON would escape half a surrogate pair, which Rust cannot read.
    typeof value === "string" ? decoder.decode(toBytes(value)) : value,
  );
  const isBinary = ["dxbc", "spirv"].includes(options.target ?? "dxbc");
  let result!: Result<T>;
  try {
    run(toBytes(input), request, {
      open: opener(includes, options.name ?? "shader.hlsl"),
      receive(report, code) {
        result = JSON.parse(report) as Result<T>;
        if (result.ok) Object.assign(result, { code: isBinary ? code.slice() : decoder.decode(code) });
      },
    });
    return result;
  } catch (error) {
    if (error instanceof Trap) return trapped(error.message);
    throw error;
  }
}

function trapped(message: string): Failure {
  const unplaced = { code: null, help: null, location: null, offset: null, notes: [] };
  return { ok: false, diagnostics: [{ severity: "error", kind: "trap", message, ...unplaced }] };
}

/** Whether a file starts as compiled code does, and so will not be read as HLSL. */
export function isBytecode(contents: Contents): boolean {
  return startsAsBytecode(toBytes(contents));
}

/** One line, as in `lit.hlsl(3,12): error X3004: ...`, which editors and build tools know from FXC. */
export function formatDiagnostic({ location, severity, code, message, offset, help }: Diagnostic): string {
  return [
    location ? `${location.file}(${location.line},${location.column}): ` : "",
    `${severity}${code ? ` ${code}` : ""}: ${message}`,
    offset === null ? "" : ` (at byte ${offset})`,
    help ? `; ${help}` : "",
  ].join("");
}
