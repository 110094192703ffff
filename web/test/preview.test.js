// The preview's pixels, as they reach the screen, by each of the two ways to draw.

import assert from "node:assert/strict";
import { after, afterEach, before, describe, test } from "node:test";

import { launch, Playground, serve, WITH_WEBGPU } from "./browser.js";

const server = await serve(process.env.FERROFX_PLAYGROUND);
after(() => server.close());

function assertNear(actual, expected) {
  const isNear = actual.flat().every((value, at) => Math.abs(value - 255 * expected.flat()[at]) <= 4);
  assert.ok(isNear, `${JSON.stringify(actual)} should be 255 times ${JSON.stringify(expected)}`);
}

for (const [api, flags] of [
  ["WebGPU", WITH_WEBGPU],
  ["WebGL 2", []],
]) {
  describe(api, () => {
    let browser, it;
    before(async () => {
      browser = await launch(flags);
      it = await Playground.open(browser, server.url);
    });
    after(() => browser.close());
    afterEach(() => assert.deepEqual(it.complaints.splice(0), []));

    const draw = async (state, ...places) => {
      await it.show(state);
      assert.equal(await it.text("#renderer"), `Preview by ${api}.`, await it.text("#preview-message"));
      return it.pixels(...places);
    };

    test("positions, coordinates, derivatives and faces are Direct3D's", async () => {
      for (const profile of ["ps_4_0", "ps_5_1", "ps_6_6"]) {
        const source = `float2 resolution; // ${profile}
          float4 main(float4 p : SV_Position, float2 uv : UV, bool front : SV_IsFrontFace) : SV_Target
          { return float4(p.x / resolution.x, p.y / resolution.y, front * uv.y * ddy(uv.y) * resolution.y, 0); }`;
        assertNear(await draw({ source, profile }, [0.25, 0.2], [0.5, 0.8]), [
          [0.25, 0.2, 0.2],
          [0.5, 0.8, 0.8],
        ]);
      }
    });

    test("constants have Direct3D's layout and their initial values, and can be set", async () => {
      const source = `struct S { float a; float2 b; };
        cbuffer B { float time; float2 pair = { 0.1, 0.2 }; float list[2] = { 0, 0.4 }; float2x2 m; S s; int n = 2; bool on = true; };
        float4 main() : SV_Target { return float4(mul(pair, m).y + time, list[1] * n, on * s.b.y, 1); }`;
      assertNear(await draw({ source, constants: { "s.b": [0, 0.6] } }, [0.5, 0.5]), [[0.2, 0.8, 0.6]]);
      await it.page.getByLabel("Time", { exact: true }).fill("0.5");
      await it.page.getByLabel("list[1]", { exact: true }).fill("0.15");
      await it.page.getByLabel("on", { exact: true }).uncheck();
      assertNear(await it.pixels([0.5, 0.5]), [[0.7, 0.3, 0]]);
    });

    test("the test card is the right way up, in every shader model and kind of texture", async () => {
      // The first and last cells of the first column.
      const expected = [
        [0.922, 0.558, 0.558],
        [0.391, 0.069, 0.069],
      ];
      const modern = (type, read) =>
        `${type} t; SamplerState s; float4 main(float2 uv : TEXCOORD) : SV_Target { return t.${read}; }`;
      for (const [profile, source] of [
        ["ps_1_1", "sampler one; float4 main(float2 uv : TEXCOORD0) : COLOR { return tex2D(one, uv); }"],
        [
          "ps_2_0",
          "sampler two; float4 main(float2 uv : TEXCOORD3, float4 c : COLOR) : COLOR { return c * tex2D(two, uv); }",
        ],
        [
          "ps_3_0",
          "sampler three; float2 resolution; float4 main(float2 p : VPOS) : COLOR { return tex2D(three, p / resolution); }",
        ],
        ["ps_4_0_level_9_3", modern("Texture2D", "Sample(s, uv)")],
        ["ps_5_0", modern("Texture2D", "Load(int3(uv * 512, 0))")],
        ["ps_5_0", modern("Texture2DArray", "SampleLevel(s, float3(uv, 0), 1)")],
        ["ps_5_0", modern("Texture3D", "Sample(s, uv.xyx)")],
        ["ps_6_0", modern("TextureCube", "Sample(s, float3(2 * uv.x - 1, 1 - 2 * uv.y, 1))")],
      ]) {
        assertNear(await draw({ source, profile }, [0.02, 0.03], [0.02, 0.9]), expected);
      }
    });

    test("a color of three components is drawn too", async () => {
      await it.show({ source: "float3 main() : SV_Target { return float3(0.2, 0.4, 0.6); }" });
      assertNear(await it.pixels([0.5, 0.5]), [[0.2, 0.4, 0.6]]);
    });

    test("time runs while it plays", async () => {
      await it.show({ source: "float time; float4 main() : SV_Target { return time > 0.2; }" });
      await it.page.getByRole("button", { name: "Play" }).click();
      await it.page.waitForFunction(() => document.getElementById("time").value > 0.3);
      await it.page.getByRole("button", { name: "Pause" }).click();
      assertNear(await it.pixels([0.5, 0.5]), [[1, 1, 1]]);
    });

    test("a loop without an end leaves its pixels black", async () => {
      const source = `float4 main(float4 p : SV_Position) : SV_Target
        { float n = 0; for (float x = 0; x < 100; x += p.x > 8) n++; return 0.2 + n / 250; }`;
      assertNear(await draw({ source }, [0.008, 0.5], [0.5, 0.5]), [
        [0, 0, 0],
        [0.6, 0.6, 0.6],
      ]);
    });

    test("what cannot be drawn says why", async () => {
      await it.show({ source: "Texture2D<uint> ids; float4 main() : SV_Target { return ids[int2(0, 0)]; }" });
      assert.match(await it.text("#preview-message"), /nothing to bind to `ids`/);
      assert.equal(await it.page.locator("#screen canvas").count(), 0);
    });

    test("the examples draw pictures", async () => {
      for (const title of (await it.texts("#example option:enabled")).slice(0, 5)) {
        await it.select("Example", title);
        assert.equal(await it.text("#renderer"), `Preview by ${api}.`, await it.text("#preview-message"));
        const colours = await it.pixels([0.1, 0.1], [0.4, 0.4], [0.5, 0.7], [0.8, 0.9]);
        assert.ok(new Set(colours.map(String)).size >= 3, `${title}: ${JSON.stringify(colours)}`);
      }
    });
  });
}
