// The page. Each control calls `change`, which shows the new state, compiles it and writes it to the address.

import { Compiler, loadModule } from "./compiler";
import { connectControls, showControls } from "./controls";
import { byId, say } from "./dom";
import { outputEditor, replaceSource, sourceEditor } from "./editors";
import { messageOf } from "./errors";
import { FIRST_EXAMPLE } from "./examples";
import { decode, encode, holdsState, TooLarge } from "./link";
import { LinkedLines } from "./linked-lines";
import { Output, setStatus } from "./output";
import { Preview } from "./preview/preview";
import { showProblems } from "./problems";
import { BLANK, MOST_BYTES, NOT_DECOMPILED, type State } from "./state";
import { connectTheme } from "./theme";

/** A compile that takes longer than this says so. */
const BUSY_AFTER_MS = 200;
/** Safari allows only a few changes of address in a second. */
const LINK_AFTER_MS = 350;

/** A change to any of these ends the view of an opened file: from then on, its decompiled source is the input. */
const SOURCE_FIELDS = ["source", "profile", "entry", "dialect", "defines", "flags"] as const;

let state = BLANK;
let builds = 0;
let linkTimer = 0;

const module = loadModule();
const compiler = new Compiler(module);
const links = new LinkedLines();
const source = sourceEditor(byId("source"), links.extension("source"), (text) => change({ source: text }, "typed"));
const code = outputEditor(byId("code-panel"), links.extension("output"));
const output = new Output(code, links);
const preview = new Preview((constants) => change({ constants }));

function change(to: Partial<State>, how?: "typed"): void {
  const editsSource = SOURCE_FIELDS.some((field) => field in to);
  show({ ...state, ...(editsSource && { file: null }), ...to }, how);
  clearTimeout(linkTimer);
  linkTimer = window.setTimeout(() => void writeLink(), LINK_AFTER_MS);
}

function show(next: State, how?: "typed"): void {
  const old = state;
  state = next;
  if (how !== "typed" && state.source !== old.source) {
    replaceSource(source, state.source);
    showProblems(source, []);
    output.forget();
    preview.forget();
  }
  showControls(state);
  preview.setConstants(state.constants);
  const verb = state.source.startsWith(NOT_DECOMPILED) ? "Opened" : "Decompiled from";
  const origin = state.file && `${verb} ${state.file.name}. The output is that file's own, until you edit.`;
  say(byId("origin"), origin ?? undefined);
  const inputs = [...SOURCE_FIELDS, "target", "file"] as const;
  if (builds === 0 || inputs.some((field) => state[field] !== old[field])) void build();
}

async function build(): Promise<void> {
  const [built, number] = [state, ++builds];
  const isNewest = () => number === builds;
  byId("output-pane").ariaBusy = "true";
  let timer;
  try {
    const [languages] = await Promise.all([preview.languages, module]);
    timer = setTimeout(() => isNewest() && setStatus("busy", "Compiling…"), BUSY_AFTER_MS);
    const made = await compiler.run("build", { state: built, languages });
    if (!made || !isNewest()) return;
    showProblems(source, made.result.diagnostics);
    output.show(built, made);
    preview.show(built.profile.startsWith("ps_"), made.preview);
  } catch (error) {
    if (!isNewest()) return;
    showProblems(source, []);
    output.showFailure(built, `The compiler stopped: ${messageOf(error)}.`);
    preview.show(built.profile.startsWith("ps_"), undefined);
  } finally {
    clearTimeout(timer);
  }
  byId("output-pane").ariaBusy = "false";
}

function notify(text: string | undefined): void {
  byId("notice").hidden = !text;
  byId("notice-text").textContent = text ?? "";
}

/** Returns whether the state fits a link. If not, the address loses its old one. */
async function writeLink(): Promise<boolean> {
  const written = state;
  const fragment = await encode(written).catch(() => "");
  if (written === state) history.replaceState(null, "", fragment || location.pathname + location.search);
  return fragment !== "";
}

async function readLink(): Promise<void> {
  clearTimeout(linkTimer);
  try {
    show(holdsState(location.hash) ? await decode(location.hash) : FIRST_EXAMPLE);
    notify(undefined);
  } catch (error) {
    notify(
      `This link is ${error instanceof TooLarge ? "too large" : "damaged or cut short"}, so its shader cannot be shown.`,
    );
    if (state === BLANK) show(FIRST_EXAMPLE);
  }
}

async function share(): Promise<void> {
  if (!(await writeLink())) return notify("This shader is too large for a link.");
  try {
    await navigator.clipboard.writeText(location.href);
    byId("share").textContent = "Copied";
    setTimeout(() => (byId("share").textContent = "Copy link"), 1500);
  } catch {
    notify("The browser does not let this page copy. The link is in the address bar.");
  }
}

async function open(file: File | undefined): Promise<void> {
  if (!file) return;
  try {
    if (file.size > MOST_BYTES) throw new Error(`it is past the limit of ${MOST_BYTES >> 20} MB`);
    const opened = await compiler.run("open", { name: file.name, bytes: new Uint8Array(await file.arrayBuffer()) });
    if (typeof opened === "string") throw new Error(opened);
    notify(undefined);
    if (opened) change(opened);
  } catch (error) {
    notify(`Cannot open ${file.name}: ${messageOf(error)}.`);
  }
  // Opening may have taken the place of a build.
  if (byId("output-pane").ariaBusy === "true") void build();
}

function connectFiles(): void {
  const chooser = byId("file", HTMLInputElement);
  byId("open").onclick = () => chooser.click();
  chooser.onchange = () => void open(chooser.files?.[0]).then(() => (chooser.value = ""));
  const onDrag = (event: DragEvent) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    // The editor would paste the file's bytes as text.
    event.preventDefault();
    event.stopPropagation();
    document.body.classList.toggle("dropping", event.type === "dragover");
    if (event.type === "drop") void open(event.dataTransfer.files[0]);
  };
  for (const type of ["dragover", "dragleave", "drop"] as const) addEventListener(type, onDrag, { capture: true });
}

setStatus("busy", "Loading the compiler…");
links.attach({ source, output: code });
connectControls(() => state, change);
connectFiles();
connectTheme();
byId("share").onclick = () => void share();
byId("dismiss").onclick = () => notify(undefined);
addEventListener("hashchange", () => void readLink());
void readLink();
