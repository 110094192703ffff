// The packed tarball, installed outside the checkout as a user would install it.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { copyFileSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";

import { launch, serve } from "./browser.js";
import { compare } from "./parity.js";

const project = mkdtempSync(join(tmpdir(), "ferrofx é "));
after(() => rmSync(project, { recursive: true }));
const write = (name, text) => writeFileSync(join(project, name), text);
const run = (program, ...words) => execFileSync(program, words, { cwd: project, encoding: "utf8" });
const tool = (name) => resolve("node_modules/.bin", name);

write("package.json", '{ "type": "module" }');
run("npm", "install", "--offline", process.env.FERROFX_TARBALL);
write("exports.js", 'export * from "ferrofx";');
const { compile, formatDiagnostic, isBytecode } = await import(pathToFileURL(join(project, "exports.js")));

const profile = "ps_5_0";
const WHITE = "float4 main() : SV_Target { return 1; }";
const returning = (value) => `float4 main() : SV_Target { return ${value}; }`;
const listing = (source, options) => {
  const result = compile(source, { profile, target: "asm", ...options });
  assert.ok(result.ok, result.diagnostics.map(formatDiagnostic).join("\n"));
  return result.code;
};

for (const list of ["../examples/jobs.tsv", "playground/examples/jobs.tsv"]) {
  test(`the native program gives the same bytes for ${list}`, () => {
    const { same, different } = compare(list);
    assert.deepEqual(different, []);
    assert.ok(same >= 40, `only ${same} outputs were compared`);
  });
}

test("bytecode is the caller's own, and is taken back in any form", () => {
  const { code } = compile(WHITE, { profile });
  const copy = [...code];
  compile(returning(2), { profile });
  assert.deepEqual([...code], copy);
  const inside = Buffer.concat([Buffer.from("xyz"), code]).subarray(3);
  for (const input of [code, code.buffer, inside]) assert.match(compile(input, { target: "hlsl" }).code, /SV_Target/);
  assert.deepEqual([isBytecode(code), isBytecode(WHITE)], [true, false]);
  assert.throws(() => compile(42), TypeError);
});

test("macros may be strings, numbers and booleans", () => {
  const source = `#ifndef D\n${returning("float4(A, B, C, 0)")}\n#endif`;
  assert.match(
    listing(source, { defines: { A: "1 + 1", B: 0.5, C: true, D: undefined } }),
    /l\(2\.0+, ?0\.50+, ?1\.0+, ?0/,
  );
});

test("a map of includes is searched beside the including file", () => {
  const files = {
    "lib/a.h": '#include "b.h"\n#include "..\\top.h"',
    "lib/b.h": "#define B 2",
    "b.h": "#error the wrong one",
    "./top.h": Buffer.from("\ufeff#define TOP 3\r\n", "utf16le"),
  };
  for (const includes of [files, new Map(Object.entries(files))]) {
    assert.match(listing(`#include "lib/a.h"\n${returning("B * TOP")}`, { includes }), /l\(6\.0/);
  }
  assert.equal(compile('#include "constructor"', { profile, includes: files }).diagnostics[0].kind, "include");
});

test("what goes wrong in an include callback is an error at the directive", () => {
  const callbacks = [
    [() => assert.fail("no disk"), /no disk/],
    [async () => "", /asynchronous/],
    [() => 7, /must be a string/],
    [() => compile(WHITE, { profile }), /its own include callback/],
  ];
  for (const [includes, message] of callbacks) {
    const [error] = compile('\n#include "a.h"', { profile, includes }).diagnostics;
    assert.match(formatDiagnostic(error), /^shader\.hlsl\(2,10\): error X1507: /);
    assert.match(error.message, message);
  }
});

test("a location slices the source's line", () => {
  const line = `/* é 世界 😀 \ud800 */ ${returning("missing")}`;
  const { location } = compile(`\r\n${line}`, { profile, name: "ß\ud800.hlsl" }).diagnostics[0];
  assert.deepEqual([location.file, location.line], ["ß\ufffd.hlsl", 2]);
  assert.equal(line.slice(location.column - 1, location.endColumn - 1), "missing");
});

test("running out of stack leaves the package usable", () => {
  const nested = `float4 main(float x : X) : SV_Target { return ${"sin(".repeat(120)}x${")".repeat(120)}; }`;
  const expected = listing(nested);
  let starts = 0;
  const includes = () => (starts++, nested);
  // Tries with more and more stack left, so that some compiles start and cannot finish. The arguments make the
  // steps longer.
  const ballast = Array(64).fill(0);
  const deep = () => {
    try {
      return deep(...ballast);
    } catch {
      return listing('#include "nested.h"', { includes });
    }
  };
  assert.equal(deep(), expected);
  assert.ok(starts > 1, "no compile was cut short");
});

test("running out of memory is an error, and the next compile is right", () => {
  write(
    "memory.js",
    `import { compile } from "ferrofx";
    const large = compile(" ".repeat(20e6), { profile: "ps_5_0" }), small = compile("${WHITE}", { profile: "ps_5_0", target: "asm" });
    console.log(JSON.stringify([large.diagnostics[0].message, small.code]));`,
  );
  const printed = run(process.execPath, "--wasm-max-mem-pages=700", "memory.js");
  assert.deepEqual(JSON.parse(printed), ["the compiler ran out of memory", listing(WHITE)]);
});

test("TypeScript knows each target's type, without the types of Node or the DOM", () => {
  write(
    "typed.ts",
    `import { compile, type Layout } from "ferrofx";
    const binary = compile("", { profile: "ps_5_0" }), text = compile("", { target: "wgsl", reflect: true });
    export const all: [Uint8Array, string, Layout | null | undefined] | false = binary.ok && text.ok && [binary.code, text.code, text.layout];
    // @ts-expect-error A failure has no code.
    text.code;
    // @ts-expect-error The package lacks Metal.
    compile("", { target: "msl" });`,
  );
  for (const module of ["nodenext", "preserve"])
    run(tool("tsc"), "--strict", "--noEmit", "--lib", "es2022", "--module", module, "typed.ts");
});

test("a bundle runs on a browser's main thread", async (context) => {
  write(
    "app.js",
    `import { compile, init } from "ferrofx";
    try { compile(""); } catch (error) { window.early = error.message; }
    window.listing = init("missing.wasm").catch(() => init()).then(() => compile("${WHITE}", { profile: "ps_5_0", target: "asm" }).code);`,
  );
  write("index.html", '<script type="module" src="bundle.js"></script>');
  run(tool("esbuild"), "app.js", "--bundle", "--format=esm", "--outfile=bundle.js", "--log-level=warning");
  copyFileSync(join(project, "node_modules/ferrofx/ferrofx.wasm"), join(project, "ferrofx.wasm"));
  const [server, browser] = [await serve(project), await launch()];
  context.after(() => Promise.all([server.close(), browser.close()]));
  const page = await browser.newPage();
  await page.goto(server.url);
  assert.match(await page.evaluate("window.early"), /await init\(\)/);
  assert.equal(await page.evaluate("window.listing"), listing(WHITE));
});
