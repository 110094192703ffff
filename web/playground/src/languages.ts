// Highlighting. Each language is a list of patterns, of which the first that matches names the token.

import { StreamLanguage, type StringStream } from "@codemirror/language";
import type { TextTarget } from "ferrofx";

type Rule = [pattern: RegExp, token: string | null, before?: RegExp];

const words = (list: string) => new RegExp(`^(?:${list.trim().split(/\s+/).join("|")})\\b`);

const NUMBER: Rule = [/^(?:0x[\da-f.]+(?:p[+-]?\d+)?|(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?)[a-z]*/i, "number"];
const STRING: Rule = [/^"(?:[^"\\]|\\.)*"?/, "string"];
const CALL: Rule = [/^[a-z_]\w*(?=\s*\()/i, "labelName"];
const SLASH_COMMENT: Rule = [/^\/\/.*/, "comment"];
const SEMICOLON_COMMENT: Rule = [/^;.*/, "comment"];
const DIRECTIVE: Rule = [/^#\s*\w+/, "meta"];
const NAME: Rule = [/^\w+/, null];

const C_KEYWORDS = "break case const continue default discard do else false for if return struct switch true while";

const HLSL: Rule[] = [
  SLASH_COMMENT,
  DIRECTIVE,
  STRING,
  NUMBER,
  [
    words(`${C_KEYWORDS} cbuffer centroid class column_major compile enum export extern globallycoherent groupshared in
      indices inline inout interface line lineadj linear namespace nointerpolation noperspective operator out packoffset
      pass payload point precise primitives register row_major sampler_state shared sizeof snorm static tbuffer
      technique\\d* template this triangle triangleadj typedef typename uniform unorm using vertices volatile`),
    "keyword",
  ],
  [
    words(`(?:bool|double|dword|half|(?:min1[026])?(?:float|u?int)(?:(?:16|32|64)_t)?)(?:[1-4](?:x[1-4])?)? void vector matrix
      string (?:RW|RasterizerOrdered|Feedback)?Texture(?:[123]D|Cube)\\w* sampler(?:[123]D|CUBE)? texture
      (?:RW|RasterizerOrdered|Append|Consume)?(?:Structured|ByteAddress|Constant|Texture)?Buffer Sampler(?:Comparison)?State
      (?:Point|Line|Triangle)Stream (?:In|Out)putPatch RayDesc RayQuery RaytracingAccelerationStructure`),
    "typeName",
  ],
  [/^[a-z_][\w:]*/i, "meta", /(?:^\s*\[|\[\[)$/],
  [/^(?:SV_\w+|[A-Z][A-Z_\d]+\b)/, "meta", /:\s*$/],
  CALL,
  NAME,
];

const GLSL: Rule[] = [
  SLASH_COMMENT,
  DIRECTIVE,
  NUMBER,
  [words(`${C_KEYWORDS} centroid flat highp in inout invariant layout out precision smooth uniform`), "keyword"],
  [words("void bool u?int float [biu]?vec[234] mat[234](?:x[234])? [iu]?sampler\\w+"), "typeName"],
  CALL,
  NAME,
];

const WGSL: Rule[] = [
  SLASH_COMMENT,
  NUMBER,
  [/^@\w+/, "meta"],
  [words(`${C_KEYWORDS} continuing diagnostic enable fn let loop override var`), "keyword"],
  [words("bool [fiu](?:16|32) vec[234] mat[234]x[234] array atomic ptr sampler\\w* texture_\\w+"), "typeName"],
  CALL,
  NAME,
];

const DIRECT3D: Rule[] = [
  SLASH_COMMENT,
  DIRECTIVE,
  STRING,
  [/^[a-z]\w*/i, "keyword", /^[\s+]*$/],
  [/^(?:[rvoxctsugbi]|cb|CB|icb|o[A-Z][a-z]*)\d+\b/, "typeName"],
  NUMBER,
  NAME,
];

/** LLVM's IR, SPIR-V's text and our own IR all write `%value = operation`. */
const SSA: Rule[] = [
  SEMICOLON_COMMENT,
  STRING,
  [/^%[\w.$-]+/, "typeName"],
  [/^@[\w.$]+/, "labelName"],
  [/^[!#][\w.]*/, "meta"],
  [/^[a-z]\w*/i, "keyword", /(?:^\s*|= )$/],
  NUMBER,
  NAME,
];

/** How far a rule may look back, so that a long line takes linear time. */
const CONTEXT_LENGTH = 40;

function language(rules: Rule[]) {
  const isAfter = (stream: StringStream, before: RegExp) =>
    before.test(stream.string.slice(Math.max(0, stream.pos - CONTEXT_LENGTH), stream.pos));
  return StreamLanguage.define({
    startState: () => ({ isInComment: false, depth: 0 }),
    token(stream, state) {
      if (stream.eatSpace()) return null;
      if (state.isInComment || stream.match("/*")) {
        state.isInComment = !stream.match(/^.*?\*\//);
        if (state.isInComment) stream.skipToEnd();
        return "comment";
      }
      const rule = rules.find(([pattern, , before]) => (!before || isAfter(stream, before)) && stream.match(pattern));
      if (rule) return rule[1];
      const symbol = stream.next();
      state.depth = Math.max(0, state.depth + Number(symbol === "{") - Number(symbol === "}"));
      return null;
    },
    indent: (state, after, { unit }) => Math.max(0, state.depth - Number(after.startsWith("}"))) * unit,
    languageData: { commentTokens: { line: "//" }, indentOnInput: /^\s*\}$/ },
  });
}

export const hlsl = language(HLSL);
const [direct3d, ssa] = [language(DIRECT3D), language(SSA)];
const OUTPUTS = { wgsl: language(WGSL), webgl: language(GLSL), hlsl, preprocessed: hlsl };

export function languageOf(target: TextTarget, text: string) {
  if (target === "asm") return text.startsWith(";") ? ssa : direct3d;
  return target === "spirv-asm" || target === "amdgpu" || target === "ir" ? ssa : OUTPUTS[target];
}
