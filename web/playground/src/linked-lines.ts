// Links lines of the source to the lines of the output that they became. Each source line that has code gets a colour on
// both sides, and the one under the pointer or the caret is marked on both.

import { type Extension, StateEffect, StateField } from "@codemirror/state";
import { Decoration, type DecorationSet, EditorView } from "@codemirror/view";

import { revealLine } from "./editors";

const COLOURS = 6;
const BANDS = Array.from({ length: COLOURS }, (_, at) => Decoration.line({ class: `linked colour-${at}` }));
const MARK = Decoration.line({ class: "marked" });

type Side = "source" | "output";

/** A set of line decorations that is replaced as a whole. */
function layer() {
  const replace = StateEffect.define<DecorationSet>();
  const field = StateField.define({
    create: () => Decoration.none,
    update: (old, { effects, changes }) => effects.find((it) => it.is(replace))?.value ?? old.map(changes),
    provide: (field) => EditorView.decorations.from(field),
  });
  const set = (view: EditorView, lines: [number, Decoration][]) => {
    const { doc } = view.state;
    const ranges = lines.filter(([line]) => line <= doc.lines).map(([line, it]) => it.range(doc.line(line).from));
    view.dispatch({ effects: replace.of(Decoration.set(ranges, true)) });
  };
  return { field, set };
}

const [bands, marks] = [layer(), layer()];

export class LinkedLines {
  #views?: Record<Side, EditorView>;
  /** The source line of each output line. */
  #origins: (number | undefined)[] = [];
  /** The output lines of each source line. */
  #products = new Map<number, number[]>();
  #marked?: number;
  /** The side whose caret moved last. */
  #leader: Side = "source";

  extension(side: Side): Extension {
    const onUpdate = EditorView.updateListener.of((update) => {
      if (!update.selectionSet || update.docChanged) return;
      this.#leader = side;
      this.#markCaret();
      this.#reveal(side === "source" ? "output" : "source");
    });
    const onPointer = EditorView.domEventObservers({
      mousemove: (event, view) => {
        const { from } = view.lineBlockAtHeight(event.clientY - view.documentTop);
        this.#mark(this.#sourceLine(side, view.state.doc.lineAt(from).number));
      },
      mouseleave: () => this.#markCaret(),
    });
    return [bands.field, marks.field, onUpdate, onPointer];
  }

  attach(views: Record<Side, EditorView>): void {
    this.#views = views;
  }

  show(origins: (number | undefined)[]): void {
    if (!this.#views) return;
    this.#origins = origins;
    this.#products = new Map();
    origins.forEach((origin, at) => {
      if (origin === undefined) return;
      if (!this.#products.has(origin)) this.#products.set(origin, []);
      this.#products.get(origin)?.push(at + 1);
    });
    const lines = [...this.#products.keys()].sort((a, b) => a - b);
    const coloured = lines.map((line, at): [number, Decoration] => [line, BANDS[at % COLOURS] ?? MARK]);
    bands.set(this.#views.source, coloured);
    bands.set(
      this.#views.output,
      coloured.flatMap(([line, band]) => this.#decorated(line, band)),
    );
    this.#marked = NaN;
    this.#markCaret();
  }

  #decorated(sourceLine: number, decoration: Decoration): [number, Decoration][] {
    return (this.#products.get(sourceLine) ?? []).map((line) => [line, decoration]);
  }

  #sourceLine(side: Side, line: number): number | undefined {
    if (side === "output") return this.#origins[line - 1];
    return this.#products.has(line) ? line : undefined;
  }

  #markCaret(): void {
    const state = this.#views?.[this.#leader].state;
    if (state) this.#mark(this.#sourceLine(this.#leader, state.doc.lineAt(state.selection.main.head).number));
  }

  #mark(line: number | undefined): void {
    if (!this.#views || line === this.#marked) return;
    this.#marked = line;
    marks.set(this.#views.source, line ? [[line, MARK]] : []);
    marks.set(this.#views.output, line ? this.#decorated(line, MARK) : []);
  }

  #reveal(side: Side): void {
    const line = side === "source" ? this.#marked : this.#products.get(this.#marked ?? 0)?.[0];
    if (this.#views && line) revealLine(this.#views[side], line);
  }
}
