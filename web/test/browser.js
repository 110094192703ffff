// Chromium, a static server, and the playground as a user sees it.

import { execFileSync } from "node:child_process";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname, join } from "node:path";
import { deflateSync } from "node:zlib";

import { chromium } from "playwright-core";

/** A WebGPU adapter that needs no GPU. WebGL has one by default. */
export const WITH_WEBGPU = [
  "--enable-unsafe-webgpu",
  "--enable-features=Vulkan",
  "--use-vulkan=swiftshader",
  "--use-webgpu-adapter=swiftshader",
  "--use-angle=swiftshader",
];

export function launch(args = []) {
  const executablePath = process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
  return chromium.launch({ executablePath, args });
}

/** From a sub-path, and without the type of `.wasm`, as the least helpful host would. */
export async function serve(folder) {
  const types = { ".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml" };
  const server = createServer(async (request, response) => {
    const name = /^\/some\/where\/([\w.]*)$/.exec(request.url)?.[1].replace(/^$/, "index.html");
    const body = name && (await readFile(join(folder, name)).catch(() => undefined));
    response
      .writeHead(body ? 200 : 404, { "content-type": types[extname(name ?? "")] ?? "application/octet-stream" })
      .end(body);
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  return {
    url: `http://127.0.0.1:${server.address().port}/some/where/`,
    close: () => server.close().closeAllConnections(),
  };
}

export function fragment(state) {
  return `#s=${deflateSync(JSON.stringify(state)).toString("base64url")}`;
}

export class Playground {
  /** Uncaught errors, breaches of the security policy, and requests to anywhere else. */
  complaints = [];

  static async open(browser, url, options = {}) {
    const it = new Playground();
    const context = await browser.newContext({
      viewport: { width: 1280, height: 800 },
      reducedMotion: "reduce",
      ...options,
    });
    it.page = await context.newPage();
    it.page.setDefaultTimeout(60_000);
    it.page.on("pageerror", (error) => it.complaints.push(error.stack));
    it.page.on("console", (message) => message.type() === "error" && it.complaints.push(message.text()));
    context.on(
      "request",
      (request) =>
        /^(data|blob):/.test(request.url()) ||
        request.url().startsWith(url.split("#")[0]) ||
        it.complaints.push(request.url()),
    );
    await it.page.goto(url);
    await it.settled();
    return it;
  }

  async settled() {
    await this.page.waitForFunction(() =>
      ["output-pane", "screen"].every((id) => document.getElementById(id).ariaBusy === "false"),
    );
  }

  /** Follows a link, as pasting it into the address bar does. */
  async follow(hash) {
    await this.page.evaluate((to) => (location.hash = to), hash);
  }

  /** Shows a state. Its source must differ from the last one in the first line. */
  async show(state) {
    await this.follow(fragment(state));
    await this.page.waitForFunction(
      (first) => document.querySelector("#source .cm-line").textContent === first,
      state.source.split("\n")[0],
    );
    await this.settled();
  }

  async select(label, value) {
    await this.page.getByLabel(label, { exact: true }).selectOption(value);
    await this.settled();
  }

  text(selector) {
    return this.page.locator(selector).innerText();
  }

  texts(selector) {
    return this.page.locator(selector).allTextContents();
  }

  async download() {
    const [download] = await Promise.all([this.page.waitForEvent("download"), this.page.click("#download")]);
    return readFile(await download.path());
  }

  /** The colours on the screen, at places in the preview from 0 to 1. */
  async pixels(...places) {
    await this.settled();
    const png = await this.page.locator("#screen canvas").screenshot();
    const read = async ([bytes, places]) => {
      const image = await createImageBitmap(new Blob([new Uint8Array(bytes)]));
      const context = new OffscreenCanvas(image.width, image.height).getContext("2d");
      context.drawImage(image, 0, 0);
      return places.map(([x, y]) => [
        ...context.getImageData(x * image.width, y * image.height, 1, 1).data.slice(0, 3),
      ]);
    };
    return this.page.evaluate(read, [[...png], places]);
  }
}
