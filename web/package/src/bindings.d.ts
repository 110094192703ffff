// What wasm-bindgen writes for `crates/wasm/src/bindings.rs`. It is declared here so that a type check needs no build.

export default function instantiate(from: { module_or_path: string | object }): Promise<unknown>;
export function initSync(from: { module: Uint8Array }): unknown;
export function answer(input: Uint8Array, request: string, caller: object): void;
export function is_bytecode(input: Uint8Array): boolean;
export function memory_pages(): number;
/** Replaces the instance with a new one of the same module. */
export function __wbg_reset_state(): void;
