// Shows what a build made: the code with its links, the reflection view, the status line and the download.

import type { EditorView } from "@codemirror/view";
import type { Success, TextTarget } from "ferrofx";

import { byId, count, element, say } from "./dom";
import { replaceOutput, revealLine } from "./editors";
import type { Build } from "./jobs";
import type { LinkedLines } from "./linked-lines";
import { reflectionView } from "./reflection";
import { SOURCE_NAME, type State, TARGETS } from "./state";

const LINKED_TARGETS: TextTarget[] = ["asm", "spirv-asm", "amdgpu"];

export class Output {
  /** All but the source of the code on show. */
  #settings = "";

  constructor(
    private readonly view: EditorView,
    private readonly links: LinkedLines,
  ) {}

  /** The next code has nothing to do with the last. */
  forget(): void {
    this.#settings = "";
  }

  show(state: State, { result, milliseconds, download }: Build): void {
    if (!result.ok) {
      const errors = result.diagnostics.filter((it) => it.severity === "error");
      return this.showFailure(state, `${count(errors.length, "error")}: ${errors[0]?.message}`);
    }
    const isNew = settingsOf(state) !== this.#settings;
    this.#settings = settingsOf(state);
    replaceOutput(this.view, state.target, result.code);
    if (isNew) revealLine(this.view, firstLineOfCode(state.target, result.code), "start");
    this.links.show(origins(state, result));
    byId("reflection-panel").replaceChildren(...reflectionView(result.reflection ?? null, result.layout ?? null));
    offer(state, download);

    const time = milliseconds < 0.05 ? "under 1" : milliseconds.toFixed(milliseconds < 10 ? 1 : 0);
    const facts = [
      `${state.file ? "Read" : "Compiled"} in ${time} ms`,
      state.target === "asm" && result.reflection && count(result.reflection.instructions, "instruction"),
      download instanceof Uint8Array && count(download.length, "byte"),
      !state.file && !LINKED_TARGETS.includes(state.target) && "this target's lines are not linked",
    ];
    setStatus("ok", facts.filter(Boolean).join(" · "));
    say(byId("output-remark"), undefined);
    byId("output-pane").classList.remove("stale");
  }

  /** While only the source has changed, the last code stays, so that the view does not jump at each half-typed word. */
  showFailure(state: State, why: string): void {
    const keepsCode = settingsOf(state) === this.#settings;
    if (!keepsCode) {
      this.forget();
      replaceOutput(this.view, state.target, "");
      byId("reflection-panel").replaceChildren();
    }
    this.links.show([]);
    offer(state, undefined);
    setStatus("failed", why);
    say(
      byId("output-remark"),
      keepsCode
        ? "Out of date: this is from the last compile that succeeded."
        : "There is no code, because the compile failed.",
    );
    byId("output-pane").classList.toggle("stale", keepsCode);
  }
}

export function setStatus(kind: "ok" | "busy" | "failed", text: string): void {
  Object.assign(byId("status"), { className: kind, textContent: text });
}

function settingsOf({ profile, entry, dialect, defines, flags, target }: State): string {
  return JSON.stringify([profile, entry, dialect, defines, flags, target]);
}

/** The lines of a file's debug information, and those after a `#line`, are not the editor's. */
function origins(state: State, { lines }: Success<TextTarget>): (number | undefined)[] {
  if (state.file || /^\s*#\s*line\b/m.test(state.source)) return [];
  return lines?.map((it) => (it?.file === SOURCE_NAME ? it.line : undefined)) ?? [];
}

/** A listing opens with pages of comments and declarations, which the reflection view shows better. */
function firstLineOfCode(target: TextTarget, code: string): number {
  const start = target === "asm" ? /^(?:define |\s*[a-z]s_\d_\w+$)/ : /^define |= OpFunction /;
  return Math.max(1, code.split("\n").findIndex((line) => start.test(line)) + 1);
}

function offer(state: State, contents: Uint8Array | string | undefined): void {
  const button = byId("download", HTMLButtonElement);
  const name = `shader.${TARGETS[state.target].extension}`;
  button.disabled = contents === undefined;
  button.title = `Save ${name}`;
  button.onclick = () => {
    const href = URL.createObjectURL(new Blob([contents as BlobPart], { type: "application/octet-stream" }));
    element("a", { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  };
}
