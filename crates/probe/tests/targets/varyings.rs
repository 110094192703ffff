//! The locations and names of inputs and outputs, and the linking of pairs.

use ferrofx::Shader;
use ferrofx::spirv::{Attribute, Conventions, Options};

use crate::spirv::Listing;
use crate::{by_both_routes, pair, shader, stages};

/// The inputs and the outputs, each as `location name components`.
fn interface(shader: &Shader, options: &Options) -> [String; 2] {
    let module = shader.to_spirv(options).unwrap();
    Listing::of(shader, options);
    [module.inputs, module.outputs].map(|mut list| {
        list.sort_by_key(|it| (it.location, it.mask));
        let row = |it: &Attribute| format!("{} {} {:04b}", it.location, it.name, it.mask);
        Vec::from_iter(list.iter().map(row)).join(", ")
    })
}

fn conventions(conventions: Conventions) -> Options {
    let mut options = Options::default();
    options.conventions = Some(conventions);
    options
}

const PACKED: &str = "struct V { float4 p : SV_Position; float2 a : A; float2 b : B; };
    V main(uint id : SV_VertexID, float4 unread : UNREAD, float2x2 a : A) { V o = { (float4)id, a[0], a[1] }; return o; }";

#[test]
fn each_varying_has_a_location_and_a_system_value_has_none() {
    let shader = shader("vs_5_0", PACKED);
    assert_eq!(
        interface(&shader, &Options::default()),
        ["1 a_0 0011, 2 a_1 0011", "0 out_a 0011, 1 b 0011"]
    );
    assert_eq!(
        interface(&shader, &conventions(Conventions::Direct3d)),
        ["2 a_0 0011, 3 a_1 0011", "1 out_a 0011, 1 b 1100"]
    );
}

#[test]
fn bytecode_for_an_engine_has_whole_registers() {
    let [_, lifted] = by_both_routes("vs_5_0", PACKED);
    assert_eq!(interface(&lifted, &conventions(Conventions::Engine))[1], "1 out_A0 1111");
    assert_eq!(interface(&lifted, &Options::default())[1], "1 out_A0 0011, 1 out_B0 1100");
}

#[test]
fn tessellation_sorts_by_semantic_as_dxc_does() {
    let types = "struct Point { float4 p : SV_Position; float3 z : Z; float a : A; float2 c : SV_ClipDistance; };
        struct Patch { float edges[3] : SV_TessFactor; float inside : SV_InsideTessFactor; float m : M; };";
    let hull = format!(
        "{types} Patch patch(OutputPatch<Point, 3> done) {{ return (Patch)done[1].c.y; }}
        [domain(\"tri\")] [partitioning(\"integer\")] [outputtopology(\"triangle_cw\")] [outputcontrolpoints(3)]
        [patchconstantfunc(\"patch\")]
        Point main(InputPatch<Point, 3> all, uint id : SV_OutputControlPointID) {{ return all[2 - id]; }}"
    );
    let domain = format!(
        "{types} [domain(\"tri\")] float4 main(Patch patch, OutputPatch<Point, 3> all) : SV_Position {{
            return all[0].p + all[1].z.x + all[2].a + patch.m + all[0].c.y; }}"
    );
    assert_eq!(
        interface(&shader("hs_5_0", &hull), &Options::default()),
        ["0 z 0111, 1 a 0001", "0 out_a 0001, 1 m 0001, 2 out_z 0111"]
    );
    assert_eq!(
        interface(&shader("ds_5_0", &domain), &Options::default()),
        ["0 a 0001, 1 m 0001, 2 z 0111", ""]
    );
}

#[test]
fn an_attribute_of_shader_model_3_keeps_its_location_when_another_is_unread() {
    let hlsl =
        "float4 main(float4 unread : NORMAL, float4 place : POSITION) : POSITION { return place; }";
    let shader = shader("vs_3_0", hlsl);
    assert_eq!(interface(&shader, &Options::default())[0], "1 place 1111");
    assert_eq!(interface(&shader, &conventions(Conventions::Direct3d))[0], "0 place 1111");
}

const VERTEX: &str = "void VS(out float4 p : SV_Position, out float4 a : TEXCOORD0, out float3 b : TEXCOORD1, out uint n : N)
    { p = a = 1; b = n = 2; }\n";

#[test]
fn a_pair_is_linked_by_semantic() {
    let hlsl = VERTEX.to_owned()
        + "float4 PS(uint n : n, noperspective float2 b : TexCoord1) : SV_Target { return b.xyxy * n; }";
    let [vertex, pixel] = pair("5_0", &hlsl).unwrap();
    assert_eq!(interface(&vertex, &Options::default())[1], "0 a 1111, 1 b 0111, 2 n 0001");
    assert_eq!(interface(&pixel, &Options::default())[0], "1 b 0111, 2 n 0001");
    for shader in [&vertex, &pixel] {
        Listing::of(shader, &Options::default()).has(&["%b NoPerspective", "%n Flat"]);
    }
    assert!(vertex.check_registers(&pixel).unwrap_err().to_string().contains("register 0.x"));
    let [_, alone] = stages("5_0", &hlsl);
    assert_eq!(interface(&alone, &Options::default())[0], "0 n 0001, 1 b 0011");
}

#[test]
fn a_pair_of_shader_model_3_links_any_semantic() {
    let hlsl = "void VS(out float4 p : POSITION, out float4 a : TEXCOORD9, out float2 b : COLOR3) { p = a = 1; b = 2; }
        float4 PS(float2 b : COLOR3) : COLOR { return b.xyxy; }";
    let [vertex, pixel] = pair("3_0", hlsl).unwrap();
    assert_eq!(interface(&vertex, &Options::default())[1], "0 a 1111, 1 b 1111");
    assert_eq!(interface(&pixel, &Options::default())[0], "1 b 1111");
}

#[test]
fn a_pair_that_does_not_fit_is_refused_at_the_input() {
    let cases = [
        ("float x : TEXCOORD2", "`VS` has no output `TEXCOORD2`"),
        ("float4 x : TEXCOORD1", "is read as `float4`, and `VS` writes it as `float3`"),
        ("float x : N", "is read as `float`, and `VS` writes it as `uint`"),
        ("int x : N", "is read as `int`"),
        ("float x : SV_ClipDistance", "has no output `SV_ClipDistance`"),
    ];
    for (input, expected) in cases {
        let hlsl = format!(
            "{VERTEX}float4 PS({input}, bool front : SV_IsFrontFace) : SV_Target {{ return x * front; }}"
        );
        let error = pair("5_0", &hlsl).err().unwrap();
        assert!(error.messages[0].text.contains(expected), "{error}");
        assert_eq!(error.messages[0].location.as_ref().unwrap().line, 3);
    }
}

#[test]
fn only_the_position_changes_its_clip_space() {
    let shader = shader(
        "vs_5_0",
        "void main(float4 a : A, out float4 p : SV_Position, out float4 b : B) { p = b = a; }",
    );
    let count = |flip_y, remap_depth, text| {
        let mut options = Options::default();
        (options.flip_y, options.remap_depth) = (flip_y, remap_depth);
        Listing::of(&shader, &options).0.matches(text).count()
    };
    assert_eq!([count(true, false, "OpFNegate"), count(true, false, "OpFSub")], [1, 0]);
    assert_eq!([count(false, true, "OpFNegate"), count(false, true, "OpFSub")], [0, 1]);
}
