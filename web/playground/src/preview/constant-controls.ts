// A row of controls for each constant that the user may set.

import { count, element } from "../dom";
import { type Constant, valueOf } from "./constants";

const MOST_ROWS = 48;
const COLOUR_NAME = /colou?r|tint|albedo/i;

export function constantControls(
  constants: Constant[],
  chosen: Record<string, number[]>,
  set: (path: string, values: number[]) => void,
): HTMLElement[] {
  const editable = constants.filter((it) => it.isUsed && !it.input);
  const rows = editable.slice(0, MOST_ROWS).map((it) => row(it, valueOf(it, chosen), (values) => set(it.path, values)));
  const rest = editable.length - rows.length;
  return rest ? [...rows, element("p", {}, `And ${count(rest, "other")}, at their initial values.`)] : rows;
}

/** A control, with how it shows the constant's values and what it makes of them. */
interface Control {
  input: HTMLInputElement;
  show(values: number[]): void;
  read(values: number[]): number[];
}

function row(constant: Constant, initial: number[], set: (values: number[]) => void): HTMLElement {
  const { path, scalar, components } = constant;
  const controls = initial.map((_, lane) => laneControl(constant, lane));
  if (scalar === "float" && components === 1) controls.push(slider(path, initial[0] ?? 0));
  if (scalar === "float" && components >= 3 && COLOUR_NAME.test(path)) controls.push(colourPicker(path));

  let values = initial;
  for (const control of controls) {
    control.show(values);
    control.input.oninput = () => {
      const read = control.read(values);
      if (!read.every(Number.isFinite)) return;
      values = read;
      for (const other of controls) if (other !== control) other.show(values);
      set(values);
    };
  }
  const inputs = element("div", {}, ...controls.map((it) => it.input));
  return element("div", { className: "constant" }, element("span", { title: path }, path), inputs);
}

function laneControl({ path, scalar, components }: Constant, lane: number): Control {
  const ariaLabel = components === 1 ? path : `${path}.${"xyzw"[lane]}`;
  const isBool = scalar === "bool";
  const input = element("input", {
    ariaLabel,
    type: isBool ? "checkbox" : "number",
    step: scalar === "float" ? "any" : "1",
  });
  return {
    input,
    show: (values) => Object.assign(input, isBool ? { checked: values[lane] !== 0 } : { value: String(values[lane]) }),
    read: (values) => values.with(lane, isBool ? Number(input.checked) : input.valueAsNumber),
  };
}

function slider(path: string, initial: number): Control {
  const reach = Math.abs(initial) > 0.1 && Math.abs(initial) < 1 ? 1 : 2 * Math.abs(initial) || 1;
  const [min, max, step] = [initial < 0 ? -reach : 0, reach, reach / 200].map(String);
  const input = element("input", { ariaLabel: `${path} slider`, type: "range", min, max, step });
  return { input, show: ([value]) => (input.value = String(value)), read: () => [input.valueAsNumber] };
}

function colourPicker(path: string): Control {
  const input = element("input", { ariaLabel: `${path} picker`, type: "color" });
  const digits = (value: number) =>
    Math.round(255 * Math.min(1, Math.max(0, value)))
      .toString(16)
      .padStart(2, "0");
  const channel = (lane: number) =>
    Number((parseInt(input.value.slice(1 + 2 * lane, 3 + 2 * lane), 16) / 255).toFixed(3));
  return {
    input,
    show: (values) => (input.value = `#${values.slice(0, 3).map(digits).join("")}`),
    read: (values) => values.map((value, lane) => (lane < 3 ? channel(lane) : value)),
  };
}
