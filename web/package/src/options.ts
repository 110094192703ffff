/** A file. Bytes may be bytecode, or text in UTF-8, in UTF-16 with a byte-order mark, or in a Windows code page. */
export type Contents = string | Uint8Array | ArrayBuffer;

/** `dxbc` is the profile's own bytecode, which is DXIL from shader model 6 on. */
export type BinaryTarget = "dxbc" | "spirv";

export type TextTarget =
  /** The listing of the bytecode. */
  | "asm"
  /** HLSL, decompiled from the bytecode. */
  | "hlsl"
  /** SPIR-V as text that `spirv-as` reads. */
  | "spirv-asm"
  | "wgsl"
  /** GLSL ES 3.00 for WebGL 2. */
  | "webgl"
  /** LLVM IR for AMD's GPUs. */
  | "amdgpu"
  /** The compiler's own optimised IR, whose form may change. */
  | "ir"
  | "preprocessed";

export type Target = BinaryTarget | TextTarget;

export type Dialect = "fxc" | "2016" | "2017" | "2018" | "2021" | "202x";

/**
 * Gives the file for an `#include`, or nothing if there is none. What it throws becomes the error's message.
 *
 * `from` is the name of the file with the directive, and `system` is true for `<path>`. A file's name is `path`, unless
 * the callback gives another. Give one if two folders may have files of one name.
 */
export type IncludeCallback = (
  path: string,
  context: { from: string; system: boolean },
) => Contents | { name: string; contents: Contents } | null | undefined;

/** Files by their paths, or a callback. */
export type Includes = Readonly<Record<string, Contents>> | ReadonlyMap<string, Contents> | IncludeCallback;

export interface Options<T extends Target = Target> {
  /** What to make. The default is `dxbc`. */
  target?: T;
  /** The stage and shader model, such as `ps_5_0` or `cs_6_6`. HLSL needs one. */
  profile?: string;
  /** The function to compile, one shader of a DXIL library, or the name of a decompiled one. The default is `main`. */
  entry?: string;
  /** What diagnostics and `__FILE__` call the input. The default is `shader.hlsl`. */
  name?: string;
  /** Macros. `true` and `false` stand for 1 and 0, and one that is `undefined` is not defined. */
  defines?: Readonly<Record<string, string | number | boolean | undefined>>;
  includes?: Includes;
  /** The default is `fxc` up to shader model 5.1, and then `2021`. */
  dialect?: Dialect;
  /**
   * The other shader of a vertex and pixel pair, from the same source unless it has its own. Compile each with the other
   * as its partner, and they agree on every varying and binding.
   */
  partner?: { profile: string; entry?: string; source?: string };

  /** Writes debug information (`/Zi`). */
  debug?: boolean;
  /** Keeps each statement and variable for a debugger (`/Od`). */
  steppable?: boolean;
  /** Fails on any warning that FXC gives too (`/WX`). */
  denyWarnings?: boolean;
  /** The codes of warnings to leave out, such as `X3571`. */
  noWarn?: readonly string[];
  /** Packs matrices by rows (`/Zpr`). */
  rowMajor?: boolean;
  /** Refuses Direct3D 9's syntax (`/Ges`). */
  strict?: boolean;
  /** Allows Direct3D 9's syntax in later models (`/Gec`). */
  compatible?: boolean;
  /** Keeps to IEEE 754 everywhere (`/Gis`). */
  ieee?: boolean;
  /** Makes `half` 16 bits wide, from shader model 6.2. */
  enable16bitTypes?: boolean;
  /** Any other `D3DCOMPILE_` bits. */
  flags?: number;

  /** For SPIR-V and WGSL. */
  interface?: InterfaceOptions;
  /** For `amdgpu`, the GPU as LLVM names it. The default is `gfx1030`. */
  gpu?: string;

  /** Adds `reflection` and `layout` to the result. */
  reflect?: boolean;
  /** Adds `lines` to the result. The code stays the same. */
  lines?: boolean;
}

/** A resource is given by its name, or by its register, as in `t0` or `ps:u2,space1`. */
export interface InterfaceOptions {
  /** The set and binding of resources, as in `{ albedo: [1, 4] }`. Without a shift or a preset, all need one. */
  bind?: Readonly<Record<string, readonly [set: number, binding: number]>>;
  /** Binds a class of registers at their numbers plus an amount, as in `{ t: 16 }`. */
  shift?: Readonly<Record<string, number>>;
  /** Binds as a library expects. */
  preset?: "sdl" | "webgpu";
  /** Is added to every binding that `bind` does not give. */
  firstBinding?: number;
  /** The constant buffer to read from Vulkan's push constants. */
  pushConstants?: string;
  /** Binds each texture together with its sampler, in SPIR-V. */
  combinedSamplers?: boolean;
  /** The formats of typed UAVs, as in `{ bloom: "rgba16f" }`. */
  uavFormats?: Readonly<Record<string, string>>;
  /** The entry point's name in the output, if not `main`. */
  entryName?: string;
  /** Negates the y of a vertex's position. */
  flipY?: boolean;
  /** Moves its depth from Direct3D's range to OpenGL's. */
  remapDepth?: boolean;
  /** Leaves range checks to the device. */
  robustDevice?: boolean;
  /** Leaves out names. */
  strip?: boolean;
}
