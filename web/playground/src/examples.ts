import culling from "../examples/culling.hlsl";
import film from "../examples/film.hlsl";
import mistakes from "../examples/mistakes.hlsl";
import packing from "../examples/packing.hlsl";
import planet from "../examples/planet.hlsl";
import raymarch from "../examples/raymarch.hlsl";
import ripples from "../examples/ripples.hlsl";
import skinning from "../examples/skinning.hlsl";
import templates from "../examples/templates.hlsl";
import { BLANK, type State } from "./state";

export const FIRST_EXAMPLE: State = { ...BLANK, source: planet };

export const EXAMPLES: Record<string, State> = {
  "A planet from noise": FIRST_EXAMPLE,
  "Ray marching, in DXIL": {
    ...BLANK,
    source: raymarch,
    profile: "ps_6_0",
    constants: { blend: [0.7], clayColor: [0.9, 0.25, 0.08] },
  },
  "Ripples on a texture": { ...BLANK, source: ripples, target: "wgsl" },
  "Templates for Direct3D 11": { ...BLANK, source: templates, dialect: "2021", defines: "DEGREE=2" },
  "Old film for Direct3D 9": {
    ...BLANK,
    source: film,
    profile: "ps_2_0",
    constants: { toneColor: [1, 0.82, 0.58], fade: [0.85] },
  },
  "Constant buffer packing": {
    ...BLANK,
    source: packing,
    view: "reflection",
    constants: {
      offset: [0, 0],
      offset2: [0, 0],
      "basis2 column 0": [1, 0, 0, 1],
      "basis2 column 1": [0, 1, 0, 1],
      "basis2 column 2": [0, 0, 1, 1],
    },
  },
  "Skinning, in SPIR-V": { ...BLANK, source: skinning, profile: "vs_5_0", target: "spirv-asm" },
  "Culling with waves": { ...BLANK, source: culling, profile: "cs_6_0" },
  "Errors in place": { ...BLANK, source: mistakes },
};
