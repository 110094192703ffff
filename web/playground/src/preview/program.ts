// What the worker hands to a renderer.

import type { Reflection, Resource } from "ferrofx";

export type Language = "wgsl" | "webgl";

export const API_NAMES: Record<Language, string> = { wgsl: "WebGPU", webgl: "WebGL 2" };

/** The user's pixel shader, and a vertex shader that feeds it from a `float2` position in location 0. */
export interface Program {
  language: Language;
  vertex: string;
  pixel: string;
  /** The pixel shader's: constant buffers, samplers, and textures of floats. */
  resources: Resource[];
  /** Direct3D's view of those buffers, which has their initial values and says what is used. */
  buffers: Reflection["buffers"];
}

/** One clockwise triangle that covers the screen. */
export const TRIANGLE = new Float32Array([-1, -1, -1, 3, 3, -1]);

export interface Renderer {
  canvas: HTMLCanvasElement;
  /** Rejects with the browser's own message, if that refuses the program. */
  load(program: Program): Promise<Pipeline>;
}

export interface Pipeline {
  /** Takes the contents of each constant buffer, and resolves when the device has finished the frame. */
  draw(buffers: Map<Resource, ArrayBuffer>): Promise<void>;
  destroy(): void;
}
