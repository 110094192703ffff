//! How buffers are declared. `tests/probes/buffer-members.shader_test` checks what is read from them.

use ferrofx::Shader;
use ferrofx::spirv::{Api, Conventions, Options};

use crate::spirv::Listing;
use crate::{shader, stages};

fn options(api: Api) -> Options {
    let mut options = Options::default();
    options.api = api;
    options
}

/// The members of a struct or block, each as `name@offset`.
fn members(shader: &Shader, options: &Options, name: &str) -> String {
    let listing = Listing::of(shader, options).0;
    let last_words = |start: String, has: &str| {
        let lines = listing.lines().filter(|it| it.starts_with(&start) && it.contains(has));
        Vec::from_iter(lines.map(|it| it.rsplit(' ').next().unwrap().trim_matches('"')))
    };
    let names = last_words(format!("OpMemberName %{name} "), "");
    let offsets = last_words(format!("OpMemberDecorate %{name} "), " Offset ");
    Vec::from_iter(names.iter().zip(offsets).map(|(name, offset)| format!("{name}@{offset}")))
        .join(" ")
}

fn with_constants(declarations: &str) -> Shader {
    let hlsl = format!("cbuffer C {{ {declarations} }} float4 main() : SV_Target {{ return a; }}");
    shader("ps_5_0", &hlsl)
}

#[test]
fn a_block_is_the_same_in_every_stage() {
    let hlsl = "cbuffer Frame { float4x4 camera; float3 sky; float haze; float4 lamps[4]; uint which; bool lit; };
        float4 VS(float4 p : P) : SV_Position { return mul(camera, p); } float4 PS() : SV_Target { return lamps[which]; }";
    for shader in stages("5_0", hlsl) {
        for api in [Api::Vulkan, Api::OpenGl, Api::Metal] {
            assert_eq!(
                members(&shader, &options(api), "Frame"),
                "camera@0 sky@64 haze@76 lamps@80 which@144 lit@148"
            );
        }
    }
}

#[test]
fn each_api_gets_what_its_rules_allow() {
    let cases = [
        ("float a; float3 v;", "a@0 v@4", "a@0 v_x@4 v_y@8 v_z@12"),
        (
            "float a : packoffset(c0.y); float2 v : packoffset(c3);",
            "a@4 v@48",
            "C_pad0@0 a@4 C_pad8@8 C_pad12@12 C_pad16@16 v@48",
        ),
        ("float a; double2 d; int2x2 m;", "a@0 d@16 m@32", "a@0 d@16 m@32"),
        ("float3x3 m; float a;", "C_registers@0", "C_registers@0"),
        ("float list[2]; float a;", "C_registers@0", "C_registers@0"),
    ];
    for (declarations, vulkan, opengl) in cases {
        let shader = with_constants(declarations);
        assert_eq!(members(&shader, &options(Api::Vulkan), "C"), vulkan);
        assert_eq!(members(&shader, &options(Api::OpenGl), "C"), opengl);
        let module = shader.to_spirv(&Options::default()).unwrap();
        assert_eq!(module.descriptors[0].has_members, vulkan != "C_registers@0");
    }
}

#[test]
fn one_buffer_falls_back_alone() {
    let hlsl = "cbuffer A { float list[2]; float a; } cbuffer B { float b; } float4 main() : SV_Target { return a + b; }";
    let shader = shader("ps_5_0", hlsl);
    assert_eq!(
        ["A", "B"].map(|it| members(&shader, &Options::default(), it)),
        ["A_registers@0", "b@0"]
    );
}

#[test]
fn direct3ds_conventions_keep_registers() {
    let mut options = Options::default();
    options.conventions = Some(Conventions::Direct3d);
    assert_eq!(members(&with_constants("float3 sky; float a;"), &options, "C"), "sky_a@0");
}

#[test]
fn a_structured_buffer_has_its_members_even_where_vectors_cannot_be_aligned() {
    let hlsl = "struct Vertex { float3 place; float3 normal; float2 uv; }; StructuredBuffer<Vertex> vertices;
        float3 main(uint n : N) : SV_Target { return vertices[n].normal; }";
    let shader = shader("ps_5_0", hlsl);
    for api in [Api::Vulkan, Api::OpenGl, Api::Metal] {
        assert_eq!(members(&shader, &options(api), "Vertex"), "place@0 normal@12 uv@24");
    }
    let listing = Listing::of(&shader, &Options::default());
    listing.has(&["%Vertex = OpTypeStruct %v3float %_arr_float_uint_3 %v2float", "ArrayStride 32"]);
    listing.lacks(&["OpUDiv", "OpBitcast"]);
}

#[test]
fn an_array_takes_its_index_without_arithmetic() {
    let hlsl = "struct Light { float4 place; float3x4 turn; }; cbuffer C { Light lights[7]; }
        float4 main(uint n : N) : SV_Target { return lights[n].turn[1] + lights[n & 3].place; }";
    let listing = Listing::of(&shader("ps_5_0", hlsl), &Options::default());
    listing.has(&["OpULessThan"]);
    listing.lacks(&["OpUDiv", "OpUMod"]);
}
