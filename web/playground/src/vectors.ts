// A buffer's type as the vectors that lie in memory, for its picture and for the preview's constants.

import type { DataType } from "ferrofx";

export interface Vector {
  /** Such as `lamps[1].range`, or `world column 2`. */
  path: string;
  offset: number;
  scalar: string;
  components: number;
  /** Which row or column of a matrix it is. */
  ofMatrix?: number;
}

/** Elements of an array that were left out. */
export interface Elision {
  offset: number;
  size: number;
  elements: number;
}

export function scalarBytes(scalar: string): number {
  if (scalar.endsWith("16_t")) return 2;
  return scalar === "double" || scalar.endsWith("64_t") ? 8 : 4;
}

/** In the order of their declarations. Of an array that is longer than `longest`, it gives only the first two elements and the last. */
export function* vectors(type: DataType, path = "", offset = 0, longest = Infinity): Generator<Vector | Elision> {
  // Arrays of empty structs can have billions of elements.
  if (type.size === 0) return;
  if ("members" in type) {
    for (const member of type.members) {
      yield* vectors(member, path ? `${path}.${member.name}` : member.name, offset + member.offset, longest);
    }
  } else if ("element" in type) {
    for (let at = 0; at < type.length; at++) {
      if (at === 2 && type.length > longest) {
        const elements = type.length - 3;
        yield { offset: offset + at * type.array_stride, size: elements * type.array_stride, elements };
        at += elements;
      }
      yield* vectors(type.element, `${path}[${at}]`, offset + at * type.array_stride, longest);
    }
  } else if ("rows" in type) {
    const [word, length, components] = type.row_major
      ? ["row", type.rows, type.columns]
      : ["column", type.columns, type.rows];
    for (let at = 0; at < length; at++) {
      yield {
        path: `${path} ${word} ${at}`,
        offset: offset + at * type.matrix_stride,
        scalar: type.scalar,
        components,
        ofMatrix: at,
      };
    }
  } else {
    yield { path, offset, scalar: type.scalar, components: type.components ?? 1 };
  }
}

/** The bytes that hold numbers. */
export function payloadBytes(type: DataType): number {
  if ("element" in type) return type.length * payloadBytes(type.element);
  if ("rows" in type) return type.rows * type.columns * scalarBytes(type.scalar);
  if (!("members" in type)) return (type.components ?? 1) * scalarBytes(type.scalar);
  // Bit-fields share their offset.
  const sizes = new Map(type.members.map((member) => [member.offset, payloadBytes(member)]));
  return [...sizes.values()].reduce((sum, size) => sum + size, 0);
}
