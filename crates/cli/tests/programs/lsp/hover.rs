//! What names are.

use super::Editor;

impl Editor {
    #[track_caller]
    pub fn hover(&mut self, pattern: &str) -> String {
        self.ask("hover", "a.hlsl", pattern)["contents"]["value"]
            .as_str()
            .unwrap_or_default()
            .into()
    }

    #[track_caller]
    fn hovers(&mut self, cases: &[(&str, &[&str])]) {
        // So that the compiles have ended, however busy the machine is.
        self.lenses("a.hlsl");
        for (pattern, parts) in cases {
            let hover = self.hover(pattern);
            assert!(parts.iter().all(|it| hover.contains(it)), "{pattern}: {hover}");
        }
    }
}

#[test]
fn declarations_show_their_types_values_and_comments() {
    let mut editor = Editor::on(
        "typedef float3 Colour;
        static const uint COUNT = 2 * 4;
        struct Light { Colour colour; // In <b>lux</b>.
            float ranges[COUNT]; };
        /// Doubles it.
        /// Or more.
        #define TWICE(x) ((x) * 2)
        // Not this.

        /* Lights a surface. */
        float3 shade(inout Light light, float gain = 1) { return light.colour.zyx * TWICE(gain); }
        float3 shade(int x) { return x; }
        Texture2D<float2> map; SamplerState smooth;
        [numthreads(1, 1, 1)] void main(uint id : SV_GroupIndex) { shade(1); saturate(map.SampleLevel(smooth, 0, 0)); }",
    );
    editor.hovers(&[
        ("[|COUNT]", &["static const uint COUNT = 2 * 4", "Value: `8`"]),
        (
            "light.|colour",
            &["Colour colour", "In \\<b>lux\\</b>.", "Field of `Light`", "Type: `float3`"],
        ),
        ("inout |Light", &["struct Light {\n    Colour colour;\n    float ranges[8];\n}"]),
        (
            "|shade(inout",
            &["float3 shade(inout Light light, float gain = 1)\n```\n\nLights a surface."],
        ),
        ("|shade(1)", &["float3 shade(int x)"]),
        ("TWICE(|gain)", &["float gain = 1", "Parameter of `shade`"]),
        ("|TWICE(gain)", &["#define TWICE(x) ((x) * 2)", "Doubles it.  \nOr more."]),
        (".zy|x", &["float3 zyx"]),
        ("|saturate", &["saturate(T", "1"]),
        ("map.|SampleLevel", &["float2 SampleLevel(SamplerState"]),
        ("|SV_GroupIndex", &["uint : SV_GroupIndex"]),
        ("|numthreads", &["[numthreads("]),
        ("|Texture2D", &["read-only"]),
    ]);
    assert_eq!(editor.hover("Not |this"), "");
}

#[test]
fn constants_show_their_places_and_resources_their_registers() {
    let mut editor = Editor::on(
        "struct Light { float range; float3 colour; float2 cone; };
        cbuffer Frame : register(b2) { float time; float2 jitter; float3 eye; float4x4 view; Light sun; };
        cbuffer Fixed { float3 tint : packoffset(c3.y); };
        float loose; StructuredBuffer<Light> lights : register(t4);
        Texture2D unused, first, second;
        float4 main() : SV_Target { return first[uint2(0, 0)] + second[uint2(0, 0)] + tint.x + sun.cone.x; }",
    );
    editor.hovers(&[
        ("|jitter", &["Offset: 4 (`c0.yz`), size: 8 bytes in `Frame` (`b2`)"]),
        ("|eye", &["Offset: 16 (`c1.xyz`)"]),
        ("|view", &["Offset: 32 (`c2` to `c5`), size: 64 bytes"]),
        ("|tint.x", &["Offset: 52 (`c3.yzw`), size: 12 bytes in `Fixed` (`b0`)"]),
        ("|loose", &["Offset: 0 (`c0.x`), size: 4 bytes in `$Globals`"]),
        (
            "sun.|cone",
            &[
                "Offset: 112 (`c7.xy`), size: 8 bytes as `sun.cone` in `Frame`",
                "Offset: 16, size: 8 bytes in an element of `lights`",
            ],
        ),
        ("|Frame", &["cbuffer Frame : register(b2)", "Register: `b2`", "Size: 128 bytes"]),
        ("|lights", &["Register: `t4`"]),
        ("|second[", &["Register: `t1` in `main` (ps_5_0)"]),
        ("|unused", &["Not used by `main`"]),
    ]);
    editor.edit("a.hlsl", "sun.cone.x", "sun.");
    editor.hovers(&[("|eye", &["Offset: 16"])]);
    editor.set("a.hlsl", "float4x4 view; float4 tint; float4 main(float4 p : POSITION) : POSITION { return mul(p, view) + tint; }");
    editor.hovers(&[("|tint", &["Register: `c4` in `main` (vs_3_0)"])]);
}
