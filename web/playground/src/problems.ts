// Errors and warnings: marked in the source, and listed below it.

import { setDiagnostics } from "@codemirror/lint";
import type { Text } from "@codemirror/state";
import type { EditorView } from "@codemirror/view";
import type { Diagnostic, Location } from "ferrofx";

import { byId, count, element } from "./dom";
import { SOURCE_NAME } from "./state";

const MOST_SHOWN = 200;

export function showProblems(view: EditorView, all: Diagnostic[]): void {
  // Errors come first only where the list is cut, so that none is lost behind warnings.
  const errorsFirst = () => all.toSorted((a, b) => Number(b.severity === "error") - Number(a.severity === "error"));
  const shown = all.length > MOST_SHOWN ? errorsFirst().slice(0, MOST_SHOWN) : all;
  const marks = shown.flatMap((it) => {
    const range = rangeOf(view.state.doc, it.location);
    const severity = it.severity === "note" ? ("info" as const) : it.severity;
    return range ? [{ ...range, severity, message: text(it), source: it.code ?? undefined }] : [];
  });
  view.dispatch(setDiagnostics(view.state, marks));

  const list = byId("problems");
  list.replaceChildren(...shown.flatMap((it) => [it, ...it.notes]).map((it) => item(view, it)));
  if (all.length > shown.length) list.append(element("li", {}, `And ${count(all.length - shown.length, "other")}.`));
  list.hidden = all.length === 0;
}

function text({ message, help, offset }: Diagnostic): string {
  return message + (offset === null ? "" : ` (at byte ${offset})`) + (help ? `; ${help}` : "");
}

function item(view: EditorView, diagnostic: Diagnostic): HTMLElement {
  const { severity, code, location } = diagnostic;
  const parts = [
    element("b", { className: severity }, code ? `${severity} ${code}` : severity),
    element("span", {}, ` ${text(diagnostic)} `),
    location && element("small", {}, `line ${location.line}:${location.column}`),
  ];
  const onclick = () => {
    const range = rangeOf(view.state.doc, location);
    view.focus();
    if (range) view.dispatch({ selection: { anchor: range.from, head: range.to }, scrollIntoView: true });
  };
  return element("li", {}, location ? element("button", { onclick }, ...parts) : element("div", {}, ...parts));
}

function rangeOf(doc: Text, location: Location | null): { from: number; to: number } | undefined {
  if (!location) return undefined;
  const hasExcerpt = (number: number) => location.excerpt?.trimEnd() === doc.line(number).text.trimEnd();
  const isThere = location.file === SOURCE_NAME && location.line >= 1 && location.line <= doc.lines;
  let number = location.line;
  if (!isThere || (location.excerpt !== null && !hasExcerpt(number))) {
    // `#line` has renumbered it.
    for (number = 1; number <= doc.lines && !hasExcerpt(number);) number++;
    if (number > doc.lines) return undefined;
  }
  const line = doc.line(number);
  const at = (column: number) => Math.min(line.from + column - 1, line.to);
  return { from: at(location.column), to: at(location.endColumn) };
}
