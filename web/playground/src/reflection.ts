// The reflection view: a picture of each buffer, then tables of variables, resources and signatures.

import type { Layout, Reflection, Resource, SignatureElement, Variable } from "ferrofx";

import { count, element } from "./dom";
import { packingPicture } from "./packing";

const MOST_ROWS = 300;
const MOST_BUFFERS = 40;

type Row = (string | number | null)[];

export function reflectionView(reflection: Reflection | null, layout: Layout | null): HTMLElement[] {
  if (!reflection && !layout) return [element("p", {}, "There is no reflection data for this output.")];
  const threads = layout?.thread_group ?? reflection?.thread_group;
  const placed = layout?.resources.filter((it) => it.table !== "register") ?? [];
  const sections = [
    threads && element("p", {}, `A group has ${threads.join(" × ")} threads.`),
    ...buffers(reflection, layout),
    table("Direct3D's bindings", ["Name", "Register", "Kind", "Count"], reflection?.bindings.map(bindingRow) ?? []),
    table("The target's bindings", ["Name", "Register", "Place", "Type", "Access"], placed.map(placeRow)),
    signature("Inputs", reflection?.inputs),
    signature("Outputs", reflection?.outputs),
    signature("Patch constants", reflection?.patch_constants),
  ];
  return sections.filter((it) => !!it);
}

function buffers(reflection: Reflection | null, layout: Layout | null): (HTMLElement | undefined)[] {
  const described = reflection?.buffers ?? [];
  const laidOut = (layout?.resources ?? []).flatMap(({ name, register, buffer }) =>
    buffer?.contents ? [{ name, register, buffer, type: buffer.contents }] : [],
  );
  laidOut.sort((a, b) => a.register.localeCompare(b.register, "en", { numeric: true }));
  const pictures = laidOut.slice(0, MOST_BUFFERS).map(({ name, buffer, type }) => {
    const unused = described.find((it) => it.name === name)?.variables.filter((it) => !it.used);
    return packingPicture(name, buffer, type, new Set(unused?.map((it) => it.name)));
  });
  const tables = described
    .slice(0, MOST_BUFFERS)
    .map((it) =>
      table(`Variables of ${it.name}`, ["Name", "Type", "Offset", "Size", "Used"], variableRows(it.variables, "")),
    );
  const rest = Math.max(described.length, laidOut.length) - MOST_BUFFERS;
  return [...pictures, ...tables, rest > 0 ? element("p", {}, `And ${count(rest, "more buffer")}.`) : undefined];
}

function variableRows(variables: Variable[], prefix: string): Row[] {
  return variables.flatMap((it) => [
    [prefix + it.name, it.type + (it.elements ? `[${it.elements}]` : ""), it.offset, it.size, it.used ? "yes" : "no"],
    ...variableRows(it.members, `${prefix}${it.name}.`),
  ]);
}

function bindingRow(it: Reflection["bindings"][number]): Row {
  const register = `${it.class}${it.register}${it.space ? `, space${it.space}` : ""}`;
  return [it.name, register, [it.kind, it.dimension].join(" "), it.count ?? "unbounded"];
}

function placeRow(it: Resource): Row {
  const spaced = (name: string) => name.replaceAll("_", " ");
  const place = it.set === null ? `${spaced(it.table)} ${it.binding}` : `set ${it.set}, binding ${it.binding}`;
  return [it.name, it.register, place, spaced(it.type), spaced(it.access)];
}

function signature(title: string, elements: SignatureElement[] = []): HTMLElement | undefined {
  const rows = elements.map((it) => [it.semantic, it.index, it.register, it.type, it.mask, it.used || null]);
  return table(title, ["Semantic", "Index", "Register", "Type", "Mask", "Used"], rows);
}

function table(caption: string, titles: string[], rows: Row[]): HTMLElement | undefined {
  if (rows.length === 0) return undefined;
  const line = (cells: Row) => element("tr", {}, ...cells.map((it) => element("td", {}, String(it ?? "–"))));
  const rest = rows.length > MOST_ROWS && `: the first ${MOST_ROWS} of ${rows.length}`;
  return element(
    "table",
    { className: "data" },
    element("caption", {}, caption, rest),
    element("thead", {}, element("tr", {}, ...titles.map((title) => element("th", { scope: "col" }, title)))),
    element("tbody", {}, ...rows.slice(0, MOST_ROWS).map(line)),
  );
}
