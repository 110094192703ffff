// The controls that each show and set one field of the state.

import { byId, element } from "./dom";
import { EXAMPLES } from "./examples";
import { DIALECTS, FLAGS, STAGES, type State, TARGETS } from "./state";

const TEXT_FIELDS = ["profile", "dialect", "entry", "defines", "target"] as const;
const VIEWS = ["code", "reflection"] as const;

const field = (id: string) => byId(id) as HTMLInputElement | HTMLSelectElement;
const option = (value: string, title = value) => element("option", { value }, title);
const checkboxes = FLAGS.map(({ bit, title }) => ({ bit, title, box: element("input", { type: "checkbox" }) }));
/** For the profile of a link or a file, if the list lacks it. */
const otherProfile = option("");

export function connectControls(current: () => State, change: (to: Partial<State>) => void): void {
  const group = ({ title, prefix, models }: (typeof STAGES)[number]) =>
    element("optgroup", { label: title }, ...models.split(" ").map((model) => option(`${prefix}_${model}`)));
  byId("profile").append(...STAGES.map(group));
  byId("dialect").append(
    ...Object.entries(DIALECTS)
      .sort(([a], [b]) => rank(a) - rank(b))
      .map((it) => option(...it)),
  );
  byId("target").append(...Object.entries(TARGETS).map(([name, { title }]) => option(name, title)));
  for (const id of TEXT_FIELDS) field(id).oninput = () => change({ [id]: field(id).value });

  byId("example").append(
    element("option", { value: "", disabled: true }, "Examples"),
    ...Object.keys(EXAMPLES).map((it) => option(it)),
  );
  byId("example").onchange = () => change({ ...EXAMPLES[field("example").value] });

  for (const { bit, title, box } of checkboxes) {
    box.onchange = () => change({ flags: (current().flags ^ bit) >>> 0 });
    byId("flags").append(element("label", {}, box, title));
  }
  byId("flags").addEventListener("beforetoggle", () => {
    const { bottom, right } = byId("show-flags").getBoundingClientRect();
    Object.assign(byId("flags").style, { top: `${bottom + 4}px`, left: `max(8px, ${right}px - 21rem)` });
  });

  for (const view of VIEWS) {
    const tab = byId(`${view}-tab`);
    tab.onclick = () => change({ view });
    tab.onkeydown = ({ key }) => {
      if (key !== "ArrowLeft" && key !== "ArrowRight") return;
      const other = view === "code" ? "reflection" : "code";
      change({ view: other });
      byId(`${other}-tab`).focus();
    };
  }
}

/** An object lists the keys that are numbers first. */
function rank(dialect: string): number {
  return Number(/^\d/.test(dialect));
}

export function showControls(state: State): void {
  otherProfile.remove();
  if (![...byId("profile", HTMLSelectElement).options].some((it) => it.value === state.profile)) {
    otherProfile.value = otherProfile.textContent = state.profile;
    byId("profile").append(otherProfile);
  }
  for (const id of TEXT_FIELDS) if (field(id).value !== state[id]) field(id).value = state[id];
  field("example").value = Object.keys(EXAMPLES).find((it) => EXAMPLES[it]?.source === state.source) ?? "";

  for (const { bit, box } of checkboxes) box.checked = (state.flags & bit) !== 0;
  const chosen = checkboxes.filter((it) => it.box.checked).length;
  byId("show-flags").textContent = chosen ? `Flags (${chosen})` : "Flags";

  for (const view of VIEWS) {
    byId(`${view}-tab`).ariaSelected = String(view === state.view);
    byId(`${view}-panel`).hidden = view !== state.view;
  }
}
