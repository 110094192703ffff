// All that the page shows follows from one `State`, which is also what a link holds.

import type { BinaryTarget, Dialect, Options, TextTarget } from "ferrofx";

export interface TargetInfo {
  title: string;
  /** What is timed and downloaded, where the text is only its listing. */
  binary?: BinaryTarget;
  extension: string;
}

export const TARGETS: Record<TextTarget, TargetInfo> = {
  asm: { title: "Direct3D: DXBC or DXIL", binary: "dxbc", extension: "cso" },
  "spirv-asm": { title: "Vulkan: SPIR-V", binary: "spirv", extension: "spv" },
  wgsl: { title: "WebGPU: WGSL", extension: "wgsl" },
  webgl: { title: "WebGL 2: GLSL ES", extension: "glsl" },
  amdgpu: { title: "AMD GPUs: LLVM IR", extension: "ll" },
  hlsl: { title: "Decompiled HLSL", extension: "hlsl" },
  ir: { title: "ferrofx's own IR", extension: "txt" },
  preprocessed: { title: "Preprocessed source", extension: "hlsl" },
};

export const DIALECTS: Record<Dialect | "", string> = {
  "": "Default",
  fxc: "FXC",
  "2016": "2016",
  "2017": "2017",
  "2018": "2018",
  "2021": "2021",
  "202x": "202x",
};

/** By their `D3DCOMPILE_` bits. */
export const FLAGS = [
  { bit: 1 << 0, title: "Debug information (/Zi)" },
  { bit: 1 << 2, title: "Keep the code steppable (/Od)" },
  { bit: 1 << 3, title: "Row-major matrices (/Zpr)" },
  { bit: 1 << 13, title: "Strict IEEE 754 (/Gis)" },
  { bit: 1 << 12, title: "Allow Direct3D 9's syntax (/Gec)" },
  { bit: 1 << 11, title: "Refuse Direct3D 9's syntax (/Ges)" },
  { bit: 1 << 18, title: "Warnings are errors (/WX)" },
  { bit: 1 << 29, title: "16-bit types, from model 6.2" },
];

const MODEL_6 = "6_0 6_1 6_2 6_3 6_4 6_5 6_6 6_7 6_8";
const MODELS_4_TO_6 = `4_0 4_1 5_0 5_1 ${MODEL_6}`;
const LEVEL_9 = "4_0_level_9_1 4_0_level_9_3";

export const STAGES = [
  { title: "Pixel", prefix: "ps", models: `1_1 1_2 1_3 1_4 2_0 2_a 2_b 3_0 ${LEVEL_9} ${MODELS_4_TO_6}` },
  { title: "Vertex", prefix: "vs", models: `1_1 2_0 2_a 3_0 ${LEVEL_9} ${MODELS_4_TO_6}` },
  { title: "Compute", prefix: "cs", models: MODELS_4_TO_6 },
  { title: "Geometry", prefix: "gs", models: MODELS_4_TO_6 },
  { title: "Hull", prefix: "hs", models: `5_0 5_1 ${MODEL_6}` },
  { title: "Domain", prefix: "ds", models: `5_0 5_1 ${MODEL_6}` },
  { title: "Mesh", prefix: "ms", models: "6_5 6_6 6_7 6_8" },
  { title: "Amplification", prefix: "as", models: "6_5 6_6 6_7 6_8" },
  { title: "Library", prefix: "lib", models: "4_0 4_1 5_0 6_3 6_4 6_5 6_6 6_7 6_8" },
  { title: "Effect", prefix: "fx", models: "2_0 4_0 4_1 5_0" },
  { title: "Root signature", prefix: "rootsig", models: "1_0 1_1" },
];

export interface State {
  source: string;
  profile: string;
  entry: string;
  dialect: Dialect | "";
  /** As typed: `A B=2`. */
  defines: string;
  flags: number;
  target: TextTarget;
  view: "code" | "reflection";
  /** The preview's constants that were set, by name. */
  constants: Record<string, number[]>;
  /** Opened bytecode. While it is here, it is the input, and `source` is what it decompiles to. */
  file: { name: string; bytes: Uint8Array } | null;
}

export const BLANK: State = {
  source: "",
  profile: "ps_5_0",
  entry: "main",
  dialect: "",
  defines: "",
  flags: 0,
  target: "asm",
  view: "code",
  constants: {},
  file: null,
};

/** Starts the `source` of a file that can only be listed. */
export const NOT_DECOMPILED = "// This file can be listed, but not decompiled";

export const SOURCE_NAME = "shader.hlsl";

/** The most that a file, or the state in a link, may hold. */
export const MOST_BYTES = 4 << 20;

export function sourceOptions(state: State): Omit<Options, "target"> {
  const define = (word: string) => {
    const [name = "", ...value] = word.split("=");
    return [name, value.length ? value.join("=") : "1"] as const;
  };
  return {
    name: SOURCE_NAME,
    profile: state.profile,
    entry: state.entry.trim() || undefined,
    dialect: state.dialect || undefined,
    defines: Object.fromEntries((state.defines.match(/\S+/g) ?? []).map(define)),
    flags: state.flags,
    includes() {
      throw new Error("the playground has only one file, so paste that one in");
    },
  };
}
