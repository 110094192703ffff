// Compiles a pixel shader for the preview, in the worker. Its vertex shader is written here in HLSL, with an output for
// each of its inputs, and the two are linked as any pair is.

import { compile, type Failure, type Layout, type Resource, type SignatureElement } from "ferrofx";

import { sourceOptions, type State } from "../state";
import type { Language, Program } from "./program";

/** What an input gets, by its semantic. Any other gets the texture coordinates. */
const VARYINGS: [RegExp, string][] = [
  [/^COLOR/i, "1, 1, 1, 1"],
  [/NORMAL/i, "0, 0, -1, 0"],
  [/TANGENT/i, "1, 0, 0, 1"],
  [/POS/i, "_xy, 0, 1"],
];
const COORDINATES = "_xy * float2(0.5, -0.5) + 0.5, 0, 1";

/** For each pixel, of all its loops together. */
const MOST_ITERATIONS = 20_000;

/** How naga starts each loop and the entry point. Its own names never start with `_` and a capital. */
const SYNTAX = {
  wgsl: { loop: /\bloop \{/g, entry: /^fn main\(.*\{$/m, counter: "var _Iterations = 0;" },
  webgl: { loop: /\bwhile\(true\) \{/g, entry: /^void main\(\) \{$/m, counter: "int _Iterations = 0;" },
};

class Refusal extends Error {}

/** The program in the first of the languages that can have it, or else why none can. */
export function prepare(state: State, languages: Language[]): Program | string {
  let reason = "this browser offers neither WebGPU nor WebGL 2";
  for (const language of languages) {
    try {
      return programIn(language, state);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      reason = error.message;
    }
  }
  return `No preview: ${reason}.`;
}

function programIn(language: Language, state: State): Program {
  const options = { ...sourceOptions(state), target: language };
  const { reflection, layout } = succeeded(compile(state.source, { ...options, target: "wgsl", reflect: true }));
  checkOutputs(language, layout);
  layout?.resources.forEach(checkResource);
  const model = Number(state.profile.split("_")[1]);
  const feeder = {
    source: vertexShader(model, reflection?.inputs ?? []),
    profile: model < 3 ? "vs_2_0" : state.profile.replace("ps", "vs"),
    entry: "_feed",
  };
  const pixel = succeeded(compile(state.source, { ...options, partner: feeder, reflect: true }));
  const { source, ...stage } = feeder;
  const partner = { source: state.source, profile: state.profile, entry: options.entry };
  const vertex = succeeded(compile(source, { ...options, ...stage, partner }));
  const resources = pixel.layout?.resources ?? [];
  return {
    language,
    vertex: vertex.code,
    pixel: withBoundedLoops(language, pixel.code),
    resources,
    buffers: reflection?.buffers ?? [],
  };
}

/** A loop that is half typed often has no end, and would hang the GPU and with it the browser. */
function withBoundedLoops(language: Language, code: string): string {
  const { loop, entry, counter } = SYNTAX[language];
  const [isOver, start] = [`_Iterations > ${MOST_ITERATIONS}`, code.search(entry)];
  // A `discard` in the loop itself would not do: a discarded pixel may go on running, for its neighbours' derivatives.
  const main = code
    .slice(start)
    .replace(entry, `$& ${counter}`)
    .replace(loop, `$& _Iterations++; if (${isOver}) { break; }`)
    .replace(/\breturn\b/g, `if (${isOver}) { discard; } $&`);
  return code.slice(0, start) + main;
}

function succeeded<T extends { ok: true }>(result: T | Failure): T {
  if (result.ok) return result;
  throw new Refusal(result.diagnostics.find((it) => it.severity === "error")?.message);
}

function vertexShader(model: number, inputs: SignatureElement[]): string {
  // Shader model 1 does not declare its inputs.
  const undeclared = ["COLOR0", "COLOR1", ...[0, 1, 2, 3, 4, 5].map((index) => `TEXCOORD${index}`)];
  const declared = inputs.filter((it) => !/^(SV_|VPOS$|VFACE$)/i.test(it.semantic));
  const varyings =
    model === 1
      ? undeclared.map((semantic) => ({ semantic, type: "float", lanes: 4 }))
      : declared.map((it) => ({
          semantic: `${it.semantic}${it.index}`,
          type: it.type.includes("uint") ? "uint" : it.type.includes("int") ? "int" : "float",
          lanes: model < 4 ? 4 : it.mask.length,
        }));
  const parameters = varyings.map((it, at) => `, out ${it.type}${it.lanes} _out${at} : ${it.semantic}`);
  const stores = varyings.map((it, at) => {
    const value = VARYINGS.find(([pattern]) => pattern.test(it.semantic))?.[1] ?? COORDINATES;
    return `_out${at} = (${it.type}${it.lanes})float4(${value});`;
  });
  return `void _feed(float2 _xy : POSITION, out float4 _position : SV_Position${parameters.join("")}) {
    _position = float4(_xy, 0.5, 1); ${stores.join(" ")} }`;
}

function checkOutputs(language: Language, layout: Layout | null | undefined): void {
  const format = layout?.color_outputs.find((it) => it.location === 0)?.format;
  if (!format?.startsWith("float")) throw new Refusal("the shader writes no floats to its first render target");
  if (language === "wgsl" && !format.endsWith("x4")) throw new Refusal("WebGPU needs a color of four components");
  if (language === "wgsl" && layout?.writes_depth)
    throw new Refusal("there is no depth buffer for the shader to write");
}

function checkResource({ name, type, image, comparison }: Resource): void {
  const isPicture = image?.sample_type === "float" && !image.multisampled && image.dimension !== "cube_array";
  const isTexture = type === "sampled_image" && isPicture;
  if (comparison || !(isTexture || type === "sampler" || type === "uniform_buffer")) {
    throw new Refusal(
      `there is nothing to bind to \`${name}\`. The preview has constant buffers, samplers and color textures`,
    );
  }
}
