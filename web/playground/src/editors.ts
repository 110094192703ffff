// The two CodeMirror views. Neither binds Tab, so that it always moves on to the next control.

import { defaultKeymap, history, historyKeymap, isolateHistory } from "@codemirror/commands";
import { bracketMatching, indentOnInput, indentUnit, syntaxHighlighting } from "@codemirror/language";
import { lintGutter, lintKeymap } from "@codemirror/lint";
import { highlightSelectionMatches, searchKeymap } from "@codemirror/search";
import { Annotation, Compartment, EditorState, type Extension, type SelectionRange } from "@codemirror/state";
import { EditorView, highlightSpecialChars, keymap, lineNumbers } from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";
import type { TextTarget } from "ferrofx";

import { hlsl, languageOf } from "./languages";

/** Marks a change that the page made, not the user. */
const replaced = Annotation.define<true>();
const outputLanguage = new Compartment();

function common(label: string): Extension {
  return [
    lineNumbers(),
    highlightSpecialChars(),
    highlightSelectionMatches(),
    syntaxHighlighting(classHighlighter),
    keymap.of([...defaultKeymap, ...searchKeymap]),
    EditorView.scrollHandler.of(scrollAlone),
    EditorView.contentAttributes.of({ "aria-label": label, tabindex: "0" }),
  ];
}

export function sourceEditor(parent: HTMLElement, extension: Extension, onEdit: (text: string) => void): EditorView {
  const listener = EditorView.updateListener.of((update) => {
    const isUsers = update.docChanged && !update.transactions.some((it) => it.annotation(replaced));
    if (isUsers) onEdit(update.state.doc.toString());
  });
  const editing = [history(), indentUnit.of("    "), indentOnInput(), bracketMatching(), lintGutter()];
  const keys = keymap.of([...historyKeymap, ...lintKeymap]);
  return new EditorView({ parent, extensions: [hlsl, editing, common("HLSL source"), keys, listener, extension] });
}

export function outputEditor(parent: HTMLElement, extension: Extension): EditorView {
  // It keeps a caret, for following lines by keyboard, but calls up no keyboard on a touch screen.
  const readOnly = [EditorState.readOnly.of(true), EditorView.contentAttributes.of({ inputmode: "none" })];
  return new EditorView({ parent, extensions: [common("Compiled code"), readOnly, outputLanguage.of([]), extension] });
}

/** Undo brings the old text back. */
export function replaceSource(view: EditorView, text: string): void {
  if (text === view.state.doc.toString()) return;
  const annotations = [replaced.of(true), isolateHistory.of("full")];
  view.dispatch({
    changes: { from: 0, to: view.state.doc.length, insert: text },
    selection: { anchor: 0 },
    annotations,
  });
  revealLine(view, 1, "start");
}

/** Replaces only from the first difference on, so that the view stays where it is. */
export function replaceOutput(view: EditorView, target: TextTarget, text: string): void {
  const old = view.state.doc.toString();
  let from = 0;
  while (from < old.length && old[from] === text[from]) from++;
  const { scrollTop } = view.scrollDOM;
  view.dispatch({
    changes: { from, to: old.length, insert: text.slice(from) },
    effects: outputLanguage.reconfigure(languageOf(target, text)),
  });
  view.scrollDOM.scrollTop = scrollTop;
}

export function revealLine(view: EditorView, number: number, y: "nearest" | "start" = "nearest"): void {
  const { from } = view.state.doc.line(Math.min(number, view.state.doc.lines));
  view.dispatch({ effects: EditorView.scrollIntoView(from, { y }) });
}

/** On a narrow screen the other editor is out of sight, and CodeMirror would move the page to it. */
function scrollAlone(view: EditorView, { head }: SelectionRange, { y }: { y: string }): boolean {
  if (view.hasFocus) return false;
  const { top, bottom } = view.lineBlockAt(head);
  const { scrollTop, clientHeight } = view.scrollDOM;
  if (y === "start") view.scrollDOM.scrollTo(0, top && top + view.documentPadding.top);
  else if (top < scrollTop || bottom > scrollTop + clientHeight) view.scrollDOM.scrollTop = top - clientHeight / 3;
  return true;
}
