import assert from "node:assert/strict";
import { join } from "node:path";
import { after, afterEach, test } from "node:test";
import { pathToFileURL } from "node:url";

import { fragment, launch, Playground, serve } from "./browser.js";

const { compile } = await import(pathToFileURL(join(process.env.FERROFX_PACKAGE, "node.js")));

// The preview has tests of its own.
const [server, browser] = [
  await serve(process.env.FERROFX_PLAYGROUND),
  await launch(["--disable-gpu", "--disable-3d-apis"]),
];
const it = await Playground.open(browser, server.url);
const { page } = it;
after(() => Promise.all([server.close(), browser.close()]));
afterEach(() => assert.deepEqual(it.complaints.splice(0), []));

const SHADER = `float gain;
float4 main(float x : TEXCOORD) : SV_Target
{
    float y = sqrt(x);
    return exp2(y) * gain;
}`;
const named = (name, source = SHADER) => `/* ${name} */ ${source}`;
const sourceLine = (text) => page.locator("#source .cm-line", { hasText: text });
const choose = (name, bytes) =>
  page.setInputFiles("#file", { name, mimeType: "application/octet-stream", buffer: Buffer.from(bytes) });

test("it starts with a compiled example, and says that this browser has no preview", async () => {
  assert.match(await it.text("#status"), /^Compiled in .* ms · \d+ instructions/);
  assert.match(await it.text("#code-panel"), /dcl_constantbuffer/);
  assert.ok((await it.texts("#source .tok-typeName")).includes("float3"));
  assert.match(await it.text("#preview-message"), /neither WebGPU nor WebGL 2/);
});

test("every example compiles cleanly, but for the one of errors", async () => {
  for (const title of await it.texts("#example option:enabled")) {
    await it.select("Example", title);
    const expected = title === "Errors in place" ? ["warning", "error", "error", "error"] : [];
    assert.deepEqual(
      (await it.texts("#problems b")).map((text) => text.split(" ")[0]),
      expected,
      await it.text("#status"),
    );
  }
});

test("every profile in the list is one", async () => {
  for (const profile of await it.texts("#profile option"))
    assert.ok(compile("", { profile, target: "preprocessed" }).ok, profile);
});

test("each target downloads what the package gives", async () => {
  const source = named("targets");
  await it.show({ source });
  for (const target of await page.locator("#target option").evaluateAll((all) => all.map((option) => option.value))) {
    await it.select("Target", target);
    const file = { asm: "dxbc", "spirv-asm": "spirv" }[target] ?? target;
    assert.deepEqual(
      await it.download(),
      Buffer.from(compile(source, { profile: "ps_5_0", target: file }).code),
      target,
    );
  }
});

test("the controls reach the compiler", async () => {
  await it.show({
    source: "template<class T> T id(T x) { return x; } float2x3 m; float3 f() : SV_Target { return id(N) * m[0]; }",
  });
  await it.select("Dialect", "2021");
  await page.getByLabel("Entry").fill("f");
  await page.getByLabel("Defines").fill("UNUSED N=7");
  await it.select("Profile", "ps_4_1");
  await page.getByRole("button", { name: "Flags" }).click();
  await page.getByLabel("Row-major").check();
  await page.keyboard.press("Escape");
  await it.settled();
  assert.match(await it.text("#code-panel"), /row_major float2x3[^]*ps_4_1[^]*l\(7\.0/);
});

test("an error is marked in place as it is typed, after text that is not ASCII", async () => {
  await it.show({ source: named("typing", SHADER.replace("    return", "/* é世😀 */ return")) });
  await sourceLine("return").click();
  for (const key of ["End", "ArrowLeft", "s"]) await page.keyboard.press(key);
  await it.settled();
  assert.deepEqual(await it.texts("#source .cm-lintRange-error"), ["gains"]);
  assert.match(await it.text("#output-remark"), /Out of date/);
  await page.locator("#problems button").click();
  await page.keyboard.type("gain");
  await it.settled();
  assert.deepEqual(await it.texts("#problems li"), []);
});

test("lines are linked both ways", async () => {
  for (const [profile, target, root, power] of [
    ["ps_3_0", "asm", /rsq/, "exp r"],
    ["ps_5_0", "asm", /sqrt/, "exp r"],
    ["ps_6_0", "asm", /Sqrt/, "Exp(value)"],
    ["ps_5_0", "spirv-asm", /Sqrt/, "Exp2"],
    ["ps_5_0", "amdgpu", /sqrt/, "exp2"],
  ]) {
    await it.show({ source: named(profile + target), profile, target });
    await sourceLine("sqrt").click();
    const marked = (await it.texts("#code-panel .marked")).join("\n");
    assert.ok(root.test(marked) && !marked.includes(power), marked);
    await page.locator("#code-panel .cm-line", { hasText: power }).first().click();
    assert.match((await it.texts("#source .marked")).join(), /^ *return exp2[^,]*$/);
  }
});

test("a buffer's picture has each member and gap in its place", async () => {
  const source =
    "cbuffer B { float2 a; float3 b; float c[9]; float d; }; float4 main() : SV_Target { return a.x + b.x + c[8]; }";
  await it.show({ source, view: "reflection" });
  const rows = await page
    .locator(".packing tbody tr")
    .evaluateAll((all) =>
      all.map((row) => [...row.cells].map((cell, at) => cell.textContent + (at ? `:${cell.colSpan}` : "")).join(" ")),
    );
  assert.deepEqual(rows, [
    "c0 0 a:8 :8",
    "c1 16 b:12 :4",
    "c2 32 c[0]:4 :12",
    "c3 48 c[1]:4 :12",
    "c4 64 6 more elements:16",
    "c10 160 c[8]:4 d (unused):4 :8",
  ]);
  assert.match(await it.text(".packing caption"), /176 bytes, 116 of them padding/);
  assert.match(await it.text("#reflection-panel"), /c\s+float\[9\]\s+32\s+132\s+yes[^]*SV_Target/);
});

test("dropped bytecode is listed and decompiled, and an edit compiles that source", async () => {
  for (const [profile, instruction] of [
    ["ps_3_0", /rsq/],
    ["ps_6_0", /dx\.op\.unary/],
    ["ps_5_0", /sqrt r/],
  ]) {
    const { code } = compile(SHADER, { profile });
    const dataTransfer = await page.evaluateHandle(
      ([bytes, name]) => {
        const transfer = new DataTransfer();
        transfer.items.add(new File([new Uint8Array(bytes)], name));
        return transfer;
      },
      [[...code], `${profile}.cso`],
    );
    await page.dispatchEvent("#source .cm-content", "drop", { dataTransfer });
    await page.getByText(`Decompiled from ${profile}.cso`).waitFor();
    await it.settled();
    assert.match(await it.text("#source"), /exp2\(.*gain|gain.*exp2\(/);
    assert.match(await it.text("#code-panel"), instruction);
    assert.deepEqual(await it.download(), Buffer.from(code));
  }
  await sourceLine("exp2").click();
  await page.keyboard.press("End");
  await page.keyboard.type(" ");
  await it.settled();
  assert.match(await it.text("#status"), /^Compiled/);
  assert.ok(await page.locator("#origin").isHidden());
});

test("a file that cannot be opened gives a message and leaves the source", async () => {
  await it.show({ source: named("kept") });
  const { code } = compile(SHADER, { profile: "ps_5_0" });
  for (const [name, bytes, message] of [
    ["short.cso", code.subarray(0, 90), /byte \d+/],
    ["empty.cso", [], /neither HLSL nor/],
    ["picture.png", [137, 80, 78, 71, 0, 0], /neither HLSL nor/],
    ["huge.hlsl", Buffer.alloc(5 << 20, " "), /limit of 4 MB/],
  ]) {
    await choose(name, bytes);
    assert.match(await page.getByText(`Cannot open ${name}`).innerText(), message);
  }
  assert.match(await it.text("#source"), /kept/);
});

test("HLSL opens in any encoding", async () => {
  for (const [mark, encoding] of [
    ["\ufeff", "utf16le"],
    ["\ufeff", "utf8"],
    ["", "latin1"],
  ]) {
    await choose("a.hlsl", Buffer.from(mark + named(`é ${encoding}`).replaceAll("\n", "\r\n"), encoding));
    await sourceLine(`/* é ${encoding} */`).waitFor();
    await it.settled();
    assert.match(await it.text("#status"), /^Compiled/);
  }
});

test("the link brings back the state", async () => {
  await it.show({ source: named("世界") });
  await it.select("Profile", "ps_6_2");
  await it.select("Target", "wgsl");
  await page.getByLabel("Defines").fill("A=1");
  await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  await page.click("#share");
  await page.getByText("Copied").waitFor();
  const other = await Playground.open(browser, await page.evaluate(() => navigator.clipboard.readText()));
  assert.equal(await other.text("#source .cm-content"), await it.text("#source .cm-content"));
  assert.deepEqual(await Promise.all(["#profile", "#target", "#defines"].map((id) => other.page.inputValue(id))), [
    "ps_6_2",
    "wgsl",
    "A=1",
  ]);
  await other.page.context().close();
});

test("a damaged or huge link gives a message", async () => {
  const good = fragment({ source: named("good") });
  const wrong = [
    { source: 1 },
    { target: "constructor" },
    { constants: { a: "1" } },
    { file: { bytes: "!" } },
    { flags: -1 },
  ];
  const damaged = [good.slice(0, -9), "#s=%%", "#other", ...wrong.map(fragment)].map((hash) => [hash, /damaged/]);
  for (const [hash, message] of [...damaged, [fragment({ source: " ".repeat(50e6) }), /too large/]]) {
    await it.follow(hash);
    await page.locator("#notice").waitFor();
    assert.match(await it.text("#notice"), message, hash.slice(0, 50));
    await page.click("#dismiss");
  }
});

test("markup in source, names and messages stays text", async () => {
  const markup = "<img id=planted src=x>";
  await it.show({ source: `#error ${markup}`, defines: markup });
  assert.ok((await it.text("#problems")).includes("<img"));
  await it.show({ source: named("profile"), profile: markup });
  const name = "n".repeat(markup.length);
  const bytecode = Buffer.from(compile(SHADER.replaceAll("gain", name), { profile: "ps_3_0" }).code);
  bytecode.write(markup, bytecode.indexOf(name));
  await choose(`${markup}.cso`, bytecode);
  await page.getByText(`Decompiled from ${markup}`).waitFor();
  await page.getByRole("tab", { name: "Reflection" }).click();
  await it.settled();
  assert.ok((await it.text("#reflection-panel")).includes(markup));
  assert.equal(await page.locator("#planted").count(), 0);
});

test("a slow compile is given up for the next edit", async () => {
  const source =
    "float4 main(float4 x : X) : SV_Target { [unroll] for (int i = 0; i < 900; i++) [unroll] for (int j = 0; j < 200; j++) x = sin(x) * x.yzwx; return x; }";
  await it.follow(fragment({ source, profile: "ps_6_0" }));
  await page.getByText("Compiling…").waitFor();
  const closed = page.workers()[0].waitForEvent("close");
  await page.locator("#source .cm-content").fill(SHADER);
  await Promise.all([closed, it.settled()]);
  assert.match(await it.text("#status"), /^Compiled/);
});

test("Tab reaches every control, each has a name, and none holds on to it", async () => {
  await it.show({ source: named("keyboard") });
  await page.focus("#example");
  const names = [];
  for (let presses = 0; presses < 25 && names.at(-1) !== "Licences"; presses++) {
    await page.keyboard.press("Tab");
    names.push(
      await page.evaluate(() =>
        (({ ariaLabel, labels, textContent }) => ariaLabel ?? labels?.[0]?.textContent ?? textContent)(
          document.activeElement,
        ),
      ),
    );
  }
  const expected =
    "Open file, Copy link, Dark theme, Profile, Dialect, Entry, Defines, Flags, HLSL source, Target, Code, Reflection, Download, Compiled code, Licences";
  assert.equal(names.join(", "), expected);
});

test("text has a contrast of 4.5 in both themes", async () => {
  await it.select("Example", "A planet from noise");
  await sourceLine("p = frac(").click();
  const lowest = () => {
    const context = new OffscreenCanvas(1, 1).getContext("2d");
    const paint = (colour) => {
      context.fillStyle = colour;
      context.fillRect(0, 0, 1, 1);
      const [r, g, b] = [...context.getImageData(0, 0, 1, 1).data].map((it) =>
        it < 11 ? it / 3294 : ((it / 255 + 0.055) / 1.055) ** 2.4,
      );
      return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
    };
    const behind = (node) => (
      node && behind(node.parentElement),
      node && paint(getComputedStyle(node).backgroundColor)
    );
    const hasText = (node) =>
      node.checkVisibility() && [...node.childNodes].some((it) => it.nodeType === Node.TEXT_NODE && it.data.trim());
    const ratios = [...document.body.querySelectorAll("*")]
      .filter(hasText)
      .map((node) => behind(node) / paint(getComputedStyle(node).color));
    return Math.min(...ratios.map((it) => Math.max(it, 1 / it)));
  };
  for (const next of ["Dark theme", "Light theme"]) {
    const ratio = await page.evaluate(lowest);
    assert.ok(ratio >= 4.5, `${ratio} before ${next}`);
    await page.getByRole("button", { name: next }).click();
  }
});

test("a narrow screen needs no scrolling sideways", async () => {
  await page.setViewportSize({ width: 320, height: 640 });
  for (const title of ["Constant buffer packing", "Errors in place"]) {
    await it.select("Example", title);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 320);
    assert.ok((await page.locator("#source").boundingBox()).height > 150);
  }
});
