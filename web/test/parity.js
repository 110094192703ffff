// Compares the package with the native program, byte for byte, on the jobs of a list and for every target of both.
//
//     FERROFX=target/debug/ferrofx FERROFX_PACKAGE=target/npm/ferrofx node web/test/parity.js LIST.tsv...

import { spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";

const { compile } = await import(pathToFileURL(resolve(process.env.FERROFX_PACKAGE, "node.js")));

/** Each with the words for the program, and the options for the package. */
const FROM_HLSL = [
  ...["dxbc", "spirv", "wgsl", "amdgpu"].map((target) => [["--target", target], { target }]),
  [["--target", "dxbc", "-g"], { debug: true }],
];
const FROM_BYTECODE = ["asm", "hlsl", "spirv"].map((target) => [["--target", target], { target }]);

/** A row has a file, a profile, an entry point, FXC's flags in hexadecimal or DXC's words, and macros. */
function parse(row) {
  const [name, profile, entry, switches, macros] = row.split("\t").map((it) => (it === "-" ? "" : it));
  const defines = macros ? macros.split(";").map((it) => (it.includes("=") ? it : `${it}=1`)) : [];
  const folders = [...switches.matchAll(/-I ?@\/?(\S*)/g)].map((it) => it[1] || ".");
  const dialect = /-HV (\w+)/.exec(switches)?.[1];
  const flags = switches.includes("-enable-16bit-types") ? 1 << 29 : parseInt(switches.replace(/^-.*/, ""), 16) || 0;
  const words = [name, "-T", profile, "-E", entry || "main", "--flags", flags.toString(16)];
  words.push(
    ...defines.map((it) => `-D${it}`),
    ...folders.map((it) => `-I${it}`),
    ...(dialect ? ["--hlsl", dialect] : []),
  );
  const options = { name, profile, entry: entry || "main", flags, dialect };
  return {
    words,
    folders,
    options: { ...options, defines: Object.fromEntries(defines.map((it) => it.split(/=(.*)/))) },
  };
}

/** Names files as the program does, since debug information has the names. */
function fileIncludes(root, main, folders) {
  const find = (folder, path) => {
    const parts = `${folder}/${path}`.split(/[/\\]/).filter((it, at) => it !== "." || at === 0);
    const inAnyCase = (found, part) => {
      if (!found || !existsSync(join(root, ...found))) return undefined;
      const names = [part]
        .filter((it) => existsSync(join(root, ...found, it)))
        .concat(readdirSync(join(root, ...found)));
      const name = names.find((it) => it.toLowerCase() === part.toLowerCase());
      return name && [...found, name];
    };
    return parts.reduce(inAnyCase, [])?.join("/").replace(/^\.\//, "");
  };
  return (path, { from }) => {
    const name = [dirname(from), dirname(main), ...folders].map((it) => find(it, path)).find(Boolean);
    return name && { name, contents: readFileSync(join(root, name)) };
  };
}

export function compare(list) {
  const [root, scratch] = [dirname(resolve(list)), mkdtempSync(join(tmpdir(), "ferrofx-"))];
  const [output, bytecode] = [join(scratch, "output"), join(scratch, "input.cso")];
  const tally = { same: 0, refusedByBoth: 0, different: [] };
  const check = (words, input, options) => {
    const native = spawnSync(resolve(process.env.FERROFX), [...words, "-o", output], { cwd: root, stdio: "ignore" });
    const ours = compile(input, options);
    const trapped = ours.diagnostics.some((it) => it.kind === "trap");
    if (native.status === 1 && !ours.ok && !trapped) tally.refusedByBoth++;
    else if (native.status === 0 && ours.ok && readFileSync(output).equals(Buffer.from(ours.code))) tally.same++;
    else
      tally.different.push(
        `${options.name}: ${words.join(" ")}: ${ours.ok ? "other bytes" : ours.diagnostics.at(-1).message}`,
      );
    return ours.code;
  };
  for (const row of readFileSync(list, "utf8").trim().split("\n")) {
    const { words, folders, options } = parse(row);
    const [source, includes] = [readFileSync(join(root, options.name)), fileIncludes(root, options.name, folders)];
    const [code] = FROM_HLSL.map(([more, target]) =>
      check([...words, ...more], source, { ...options, ...target, includes }),
    );
    if (!code) continue;
    writeFileSync(bytecode, code);
    for (const [more, target] of FROM_BYTECODE) check([bytecode, ...more], code, { name: options.name, ...target });
  }
  rmSync(scratch, { recursive: true });
  return tally;
}

if (import.meta.url === pathToFileURL(process.argv[1]).href) {
  for (const list of process.argv.slice(2)) {
    const tally = compare(list);
    console.log(list, tally);
    if (tally.different.length) process.exitCode = 1;
  }
}
