// The same data, by the same names, as `ferrofx reflect --json` prints. Offsets, sizes and strides are in bytes.

/** What Direct3D's bytecode says of its interface. */
export interface Reflection {
  profile: string;
  instructions: number;
  thread_group: [number, number, number] | null;
  inputs: SignatureElement[];
  outputs: SignatureElement[];
  patch_constants: SignatureElement[];
  /** Before shader model 4, the constants too. */
  bindings: Binding[];
  buffers: { name: string; size: number; variables: Variable[] }[];
}

export interface SignatureElement {
  /** The `TEXCOORD` of `TEXCOORD1`. */
  semantic: string;
  index: number;
  register: number | null;
  /** Such as `float` or `uint`. */
  type: string;
  /** Its components of the register, such as `zw`. */
  mask: string;
  used: string;
  stream: number;
}

export interface Binding {
  name: string;
  /** Such as `cbuffer`, `texture` or `sampler`. */
  kind: string;
  dimension: string | null;
  /** The register's letter. */
  class: string;
  register: number;
  space: number;
  /** Null for an unbounded array. */
  count: number | null;
  stride: number | null;
  globally_coherent: boolean;
  rasterizer_ordered: boolean;
}

export interface Variable {
  name: string;
  type: string;
  /** The length of an array. */
  elements: number | null;
  /** From the start of the buffer. */
  offset: number;
  /** Null for a struct's member. */
  size: number | null;
  used: boolean;
  /** The 32-bit words of its initial value. */
  default: number[] | null;
  members: Variable[];
}

/** What a program needs to make a pipeline, with the target's own bindings. */
export interface Layout {
  entry_points: { stage: string; name: string }[];
  /** Those that the code uses. */
  resources: Resource[];
  push_constants: { name: string; stages: string[]; offset: number; size: number; buffer: BufferLayout }[];
  vertex_inputs: Attribute[];
  color_outputs: Attribute[];
  writes_depth: boolean;
  thread_group: [number, number, number] | null;
  class_linkage?: ClassLinkage[];
}

export interface Resource {
  name: string;
  /** Its name in the compiled code, by which WebGL binds it. */
  target_name: string;
  /** Such as `t3` or `u0,space1`. */
  register: string;
  table: "set" | "register" | "descriptor" | "uniform_block" | "texture_unit";
  /** The descriptor set or bind group. */
  set: number | null;
  binding: number;
  type:
    | "uniform_buffer"
    | "storage_buffer"
    | "sampled_image"
    | "storage_image"
    | "sampler"
    | "combined_image_sampler"
    | "uniform_texel_buffer"
    | "storage_texel_buffer"
    | "input_attachment"
    | "acceleration_structure";
  /** Null for an unbounded array. */
  count: number | null;
  stages: string[];
  access: "read" | "write" | "read_write";
  comparison: boolean;
  /** The sampler to bind with a texture, where the target joins the two. */
  sampler: { name: string; register: string } | null;
  image: ImageLayout | null;
  buffer: BufferLayout | null;
}

export interface ImageLayout {
  dimension: "1d" | "1d_array" | "2d" | "2d_array" | "3d" | "cube" | "cube_array" | "buffer";
  multisampled: boolean;
  sample_type: "float" | "depth" | "sint" | "uint";
  components: number;
  /** False if it is only loaded from. */
  sampled: boolean;
  format: string | null;
}

export interface BufferLayout {
  /** Of a constant buffer, or of one element of a structured one. */
  size: number;
  structured: boolean;
  /** Null in bytecode that was stripped. */
  contents: DataType | null;
}

/** `type` is its name in HLSL, and `size` reaches to the end of its last number. */
export type DataType = { type: string; size: number } & (
  | { scalar: string; components?: number }
  | { scalar: string; rows: number; columns: number; row_major: boolean; matrix_stride: number }
  | { length: number; array_stride: number; element: DataType }
  | { members: Member[] }
);

/** Its offset is from the start of its struct. */
export type Member = DataType & { name: string; offset: number };

export interface Attribute {
  name: string;
  semantic: string;
  semantic_index: number;
  location: number;
  /** By WebGPU's name, such as `float32x3`. */
  format: string;
}

export interface ClassLinkage {
  stage: string;
  classes: string[];
  interfaces: { name: string; first: number; count: number; classes: number[] }[];
  instances: { name: string; count: number; value: number[]; step: number[] }[];
}
