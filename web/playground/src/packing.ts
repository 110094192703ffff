// The picture of a buffer: a row for each 16-byte register, a cell for each vector, and hatching for the padding.

import type { BufferLayout, DataType } from "ferrofx";

import { count, element } from "./dom";
import { payloadBytes, scalarBytes, vectors } from "./vectors";

const REGISTER_BYTES = 16;
const LONGEST_ARRAY = 6;
const MOST_CELLS = 400;
const COLOURS = 6;

interface Cell {
  offset: number;
  size: number;
  label: string;
  className: string;
}

export function packingPicture(name: string, buffer: BufferLayout, type: DataType, unused: Set<string>): HTMLElement {
  const cells = cellsOf(name, type, unused);
  const body = element("tbody");
  let [cursor, row] = [0, element("tr")];

  /** Fills the bytes up to `end`, over as many rows as they take. */
  const fill = (end: number, label: string, className: string) => {
    const isElided = (start: number) => className.includes("elided") || end - start > 2 * REGISTER_BYTES;
    while (cursor < end) {
      const [start, within] = [cursor, cursor % REGISTER_BYTES];
      const whole = within === 0 && isElided(start) ? end - (end % REGISTER_BYTES) : 0;
      cursor = Math.max(whole, Math.min(end, start - within + REGISTER_BYTES));
      if (within === 0) {
        const register = buffer.structured ? "" : `c${start / REGISTER_BYTES}`;
        row = element("tr", {}, element("th", { scope: "row" }, register, element("small", {}, ` ${start}`)));
        body.append(row);
      }
      const title = `${label || "padding"}: ${count(cursor - start, "byte")} at ${start}`;
      const colSpan = Math.min(cursor - start, REGISTER_BYTES);
      row.append(element("td", { colSpan, className, title, ariaLabel: title }, label));
    }
  };
  for (const cell of cells.slice(0, MOST_CELLS)) {
    fill(cell.offset, "", "padding");
    fill(cell.offset + cell.size, cell.label, cell.className);
  }
  if (cells.length > MOST_CELLS) fill(buffer.size, "the rest", "elided");
  else fill(buffer.size, "", "padding");

  const lanes = ["x", "y", "z", "w"].map((lane, at) =>
    element("th", { colSpan: 4 }, buffer.structured ? `+${4 * at}` : lane),
  );
  const padding = Math.max(0, buffer.size - payloadBytes(type));
  const size = count(buffer.size, "byte") + (buffer.structured ? " an element" : "");
  return element(
    "table",
    { className: "packing" },
    element(
      "caption",
      {},
      element("b", {}, name),
      ` ${size}, ${padding ? `${padding} of them padding` : "no padding"}`,
    ),
    element("colgroup", {}, element("col", { className: "register" }), element("col", { span: REGISTER_BYTES })),
    element("thead", {}, element("tr", {}, element("th", {}, "Offset"), ...lanes)),
    body,
  );
}

/** Sorted by offset. Each variable has a colour. */
function cellsOf(name: string, type: DataType, unused: Set<string>): Cell[] {
  const variables = "members" in type ? type.members : [{ ...type, name, offset: 0 }];
  const cells: Cell[] = [];
  for (const [at, variable] of variables.toSorted((a, b) => a.offset - b.offset).entries()) {
    const isUnused = unused.has(variable.name);
    const className = `colour-${at % COLOURS}${isUnused ? " unused" : ""}`;
    for (const it of vectors(variable, variable.name, variable.offset, LONGEST_ARRAY)) {
      if (cells.length > MOST_CELLS) return cells;
      const last = cells.at(-1);
      if ("elements" in it)
        cells.push({ ...it, label: `${it.elements} more elements`, className: `${className} elided` });
      else if (last?.offset === it.offset) last.label += `, ${it.path}`;
      else {
        const label = it.path + (isUnused ? " (unused)" : "");
        cells.push({ offset: it.offset, size: it.components * scalarBytes(it.scalar), label, className });
      }
    }
  }
  return cells;
}
