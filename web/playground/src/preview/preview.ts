// The live picture of a pixel shader. One loop loads and draws, and never starts a frame before the device has finished the
// last, so a slow shader cannot pile up work.

import { byId, say } from "../dom";
import { messageOf } from "../errors";
import { constantControls } from "./constant-controls";
import { bufferContents, type Constant, constantsOf } from "./constants";
import { API_NAMES, type Language, type Pipeline, type Program, type Renderer } from "./program";
import { webGlRenderer } from "./webgl";
import { webGpuRenderer } from "./webgpu";

/** After a frame that takes longer than this, the device gets as long a rest, for the page's own drawing. */
const SLOW_FRAME_MS = 40;

/** The first compile waits to learn which language to write, but not for a driver that never answers. */
const ADAPTER_WAIT_MS = 15_000;

type Chosen = Record<string, number[]>;

interface Scene {
  program: Program;
  constants: Constant[];
  renderer: Renderer;
  pipeline?: Pipeline;
}

export class Preview {
  /** Those that this browser can run, best first. */
  readonly languages: Promise<Language[]>;
  readonly #renderers = new Map<Language, Renderer>();
  readonly #time = byId("time", HTMLInputElement);
  #scene?: Scene;
  #chosen: Chosen = {};
  /** From 0 to 1. */
  #pointer = [0.5, 0.5];
  #seconds = 0;
  #isPlaying = !matchMedia("(prefers-reduced-motion: reduce)").matches;
  #isVisible = true;
  #isOutOfDate = false;
  #isLooping = false;

  constructor(private readonly onChoice: (chosen: Chosen) => void) {
    this.languages = this.#findRenderers();
    this.#play(this.#isPlaying);
    byId("play").onclick = () => this.#play(!this.#isPlaying);
    byId("resolution").onchange = () => this.#redraw();
    this.#time.oninput = () => {
      this.#seconds = this.#time.valueAsNumber || 0;
      this.#play(false);
    };
    new IntersectionObserver((entries) => {
      this.#isVisible = entries.at(-1)?.isIntersecting ?? true;
      this.#redraw();
    }).observe(byId("screen"));
  }

  async #findRenderers(): Promise<Language[]> {
    const timeout = new Promise<undefined>((resolve) => setTimeout(resolve, ADAPTER_WAIT_MS));
    const found = {
      wgsl: await Promise.race([webGpuRenderer().catch(() => undefined), timeout]),
      webgl: webGlRenderer(),
    };
    for (const language of ["wgsl", "webgl"] as const) {
      const renderer = found[language];
      if (!renderer) continue;
      const { canvas } = renderer;
      Object.assign(canvas, { role: "img", ariaLabel: "What the pixel shader draws" });
      canvas.onpointermove = ({ offsetX, offsetY }) => {
        this.#pointer = [offsetX / canvas.clientWidth, offsetY / canvas.clientHeight];
        if (this.#reads("mouse")) this.#redraw();
      };
      this.#renderers.set(language, renderer);
    }
    return [...this.#renderers.keys()];
  }

  setConstants(chosen: Chosen): void {
    if (chosen === this.#chosen) return;
    this.#chosen = chosen;
    this.#showControls();
    this.#redraw();
  }

  /** Another shader is coming. */
  forget(): void {
    this.#seconds = 0;
    this.#stop(undefined);
  }

  /** Without a program or a reason, the compile has failed. */
  show(isPixelShader: boolean, program: Program | string | undefined): void {
    byId("preview").hidden = !isPixelShader;
    byId("screen").classList.toggle("stale", program === undefined && !!this.#scene);
    if (!isPixelShader || typeof program === "string")
      return this.#stop(typeof program === "string" ? program : undefined);
    if (!program) return this.#scene ? undefined : this.#stop("No preview until the shader compiles.");

    const renderer = this.#renderers.get(program.language);
    if (!renderer || JSON.stringify(program) === JSON.stringify(this.#scene?.program)) return;
    this.#scene?.pipeline?.destroy();
    this.#scene = { program, renderer, constants: constantsOf(program) };
    this.#showControls();
    this.#redraw();
  }

  #stop(why: string | undefined): void {
    this.#scene?.pipeline?.destroy();
    this.#scene = undefined;
    this.#showControls();
    for (const { canvas } of this.#renderers.values()) canvas.remove();
    say(byId("preview-message"), why);
    say(byId("renderer"), undefined);
    byId("screen").ariaBusy = "false";
  }

  #showControls(): void {
    const set = (path: string, values: number[]) => {
      this.#chosen = { ...this.#chosen, [path]: values };
      this.onChoice(this.#chosen);
      this.#redraw();
    };
    byId("constants").replaceChildren(...constantControls(this.#scene?.constants ?? [], this.#chosen, set));
    byId("controls").hidden = !this.#scene;
  }

  #play(isPlaying: boolean): void {
    this.#isPlaying = isPlaying;
    byId("play").textContent = isPlaying ? "Pause" : "Play";
    this.#redraw();
  }

  #reads(input: Constant["input"]): boolean {
    return this.#scene?.constants.some((it) => it.input === input && it.isUsed) ?? false;
  }

  #redraw(): void {
    this.#isOutOfDate = true;
    byId("screen").ariaBusy = String(!!this.#scene);
    if (!this.#isLooping) void this.#loop();
  }

  async #loop(): Promise<void> {
    const isMoving = () => this.#isPlaying && this.#isVisible && this.#reads("time");
    this.#isLooping = true;
    let last = performance.now();
    while (this.#isOutOfDate || isMoving()) {
      await new Promise(requestAnimationFrame);
      const [scene, start] = [this.#scene, performance.now()];
      // A hidden tab has no frames, and its time stands still.
      if (isMoving()) this.#seconds += Math.min(start - last, 1000) / 1000;
      [last, this.#isOutOfDate] = [start, false];
      try {
        if (scene) await this.#draw(scene);
      } catch (error) {
        const why = `No preview: the browser's ${API_NAMES[scene?.program.language ?? "wgsl"]} refused it: ${messageOf(error)}`;
        if (scene === this.#scene) this.#stop(why);
      }
      byId("screen").ariaBusy = String(this.#isOutOfDate);
      const spent = performance.now() - start;
      if (spent > SLOW_FRAME_MS && isMoving())
        await new Promise((resolve) => setTimeout(resolve, Math.min(spent, 1000)));
    }
    this.#isLooping = false;
  }

  async #draw(scene: Scene): Promise<void> {
    const { program, renderer, constants } = scene;
    const { canvas } = renderer;
    scene.pipeline ??= await renderer.load(program);
    if (scene !== this.#scene) return scene.pipeline.destroy();
    if (!canvas.isConnected) {
      byId("screen").querySelector("canvas")?.remove();
      byId("screen").append(canvas);
      say(byId("preview-message"), undefined);
      say(byId("renderer"), `Preview by ${API_NAMES[program.language]}.`);
    }
    const [width = 1, height = 1] = byId("resolution", HTMLSelectElement).value.split("x").map(Number);
    if (canvas.width !== width) Object.assign(canvas, { width, height });
    if (document.activeElement !== this.#time) this.#time.value = this.#seconds.toFixed(1);
    const [x = 0, y = 0] = this.#pointer;
    const inputs = { time: [this.#seconds], resolution: [width, height, 1], mouse: [x * width, y * height] };
    await scene.pipeline.draw(bufferContents(program.resources, constants, this.#chosen, inputs));
  }
}
