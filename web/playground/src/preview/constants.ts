// The values of a program's constants. Each is the first of these: what the preview sets by name, what the user chose, the
// initial value in the source, or else 1, with the identity for a matrix.

import type { Resource } from "ferrofx";

import { type Vector, vectors } from "../vectors";
import type { Program } from "./program";

/** What the preview sets. The pointer is in pixels from the top left, as `SV_Position` is. */
export interface Inputs {
  time: number[];
  resolution: number[];
  mouse: number[];
}

export interface Constant extends Vector {
  resource: Resource;
  initial: number[];
  input?: keyof Inputs;
  isUsed: boolean;
}

/** Such as `time`, `iTime`, `g_Time` or `frame.time`. */
const INPUT_NAME = /(?:^|\.)(?:[giu]?_?)(time|resolution|mouse)$/i;

/** The most that WebGPU lets a constant buffer have. */
const LARGEST_BUFFER = 65536;

export function constantsOf({ resources, buffers }: Program): Constant[] {
  return resources.flatMap((resource) => {
    const { contents, size = 0 } = resource.buffer ?? {};
    if (!contents || size > LARGEST_BUFFER) return [];
    const variables = buffers.find((it) => it.name === resource.name)?.variables ?? [];
    const prefix = variables.length === 1 && variables[0]?.name === resource.name ? resource.name : "";
    return [...vectors(contents, prefix)].flatMap((vector) => {
      if ("elements" in vector) return [];
      const variable = variables.find((it) => it.offset <= vector.offset && vector.offset < it.offset + (it.size ?? 0));
      const words = variable?.default && new Uint32Array(variable.default.slice((vector.offset - variable.offset) / 4));
      const given = words && new (arrayType(vector.scalar))(words.buffer);
      const usual = (lane: number) => Number(vector.ofMatrix === undefined || vector.ofMatrix === lane);
      // A float has seven digits; more would show 0.3 as 0.30000001.
      const rounded = (value: number) => (vector.scalar === "float" ? Number(value.toPrecision(7)) : value);
      const initial = Array.from({ length: vector.components }, (_, lane) => rounded(given?.[lane] ?? usual(lane)));
      const input = INPUT_NAME.exec(vector.path)?.[1]?.toLowerCase() as keyof Inputs | undefined;
      return [{ ...vector, resource, initial, input, isUsed: variable?.used ?? true }];
    });
  });
}

function arrayType(
  scalar: string,
): new (buffer: ArrayBuffer, offset?: number, length?: number) => Float32Array | Int32Array | Uint32Array {
  return scalar === "float" ? Float32Array : scalar === "int" ? Int32Array : Uint32Array;
}

export function valueOf({ path, initial }: Constant, chosen: Record<string, number[]>): number[] {
  const own = Object.hasOwn(chosen, path) ? chosen[path] : undefined;
  return initial.map((value, lane) => own?.[lane] ?? value);
}

export function bufferContents(
  resources: Resource[],
  constants: Constant[],
  chosen: Record<string, number[]>,
  inputs: Inputs,
): Map<Resource, ArrayBuffer> {
  const contents = new Map(
    resources.flatMap((it) => (it.buffer ? [[it, new ArrayBuffer(it.buffer.size)] as const] : [])),
  );
  for (const constant of constants) {
    const values = constant.input ? inputs[constant.input] : valueOf(constant, chosen);
    const buffer = contents.get(constant.resource);
    if (buffer)
      new (arrayType(constant.scalar))(buffer, constant.offset, constant.components).set(
        values.slice(0, constant.components),
      );
  }
  return contents;
}
