//! The layout that `--reflection` writes.

use serde_json::{Value, json};

use super::*;

pub const LIT: &str = "
cbuffer Frame : register(b0) { row_major float3x4 view; float2 taps[3]; float gain; };
struct Bone { float4x3 matrix_; uint parent; };
StructuredBuffer<Bone> bones : register(t3);
Texture2D albedo : register(t0);
TextureCube<float> shadow : register(t1);
Texture2DArray<uint2> ids : register(t2);
SamplerState smooth : register(s0);
SamplerComparisonState nearer : register(s1);

struct Varyings { float4 position : SV_Position; float2 uv : TEXCOORD0; };

Varyings VS(float3 position : POSITION, uint id : SV_VertexID, uint2 joints : BLENDINDICES, float2 uv : TEXCOORD1) {
    Varyings result = { float4(mul(view, float4(position, id)), bones[joints.x + joints.y].parent), uv };
    return result;
}

float4 PS(Varyings input, out int2 object : SV_Target2, out float depth : SV_Depth) : SV_Target {
    object = ids.Load(0);
    depth = shadow.SampleCmp(nearer, input.uv.xyx, 0.5);
    return albedo.Sample(smooth, input.uv) * gain;
}";

const PAIR: &str = "lit.hlsl -T vs_5_0+ps_5_0 -E VS+PS";

fn layout(source: &str, arguments: &str) -> Value {
    let project = Project::new();
    project.write("lit.hlsl", source);
    project.run(FERROFX, &format!("{arguments} --reflection lit.json")).ok();
    serde_json::from_str(&project.text("lit.json")).unwrap()
}

#[track_caller]
fn named<'a>(list: &'a Value, name: &str) -> &'a Value {
    list.as_array()
        .unwrap()
        .iter()
        .find(|it| it["name"] == name)
        .unwrap_or_else(|| panic!("no {name} in {list:#}"))
}

/// Checks the fields that `wanted` has.
#[track_caller]
fn has(value: &Value, wanted: Value) {
    for (key, wanted) in wanted.as_object().unwrap() {
        match wanted {
            Value::Object(_) => has(&value[key], wanted.clone()),
            _ => assert_eq!(&value[key], wanted, "`{key}` of {value:#}"),
        }
    }
}

#[test]
fn a_pair_has_all_that_a_pipeline_needs() {
    let layout = layout(
        LIT,
        &format!("{PAIR} -o lit.spv --shift b=0 --shift t=10 --shift s=20 --entry-name start"),
    );
    let resource = |name| named(&layout["resources"], name);
    assert_eq!(layout["resources"].as_array().unwrap().len(), 7);
    has(
        resource("Frame"),
        json!({ "type": "uniform_buffer", "set": 0, "binding": 0, "stages": ["vs", "ps"] }),
    );
    has(
        resource("bones"),
        json!({ "type": "storage_buffer", "binding": 13, "access": "read", "stages": ["vs"] }),
    );
    has(
        resource("albedo"),
        json!({ "binding": 10, "image": { "dimension": "2d", "sample_type": "float", "sampled": true } }),
    );
    has(
        resource("shadow"),
        json!({ "type": "sampled_image", "image": { "dimension": "cube", "sample_type": "depth" } }),
    );
    has(
        resource("ids"),
        json!({ "image": { "dimension": "2d_array", "sample_type": "uint", "sampled": false } }),
    );
    has(
        resource("smooth"),
        json!({ "type": "sampler", "binding": 20, "comparison": false, "stages": ["ps"] }),
    );
    has(resource("nearer"), json!({ "register": "s1", "binding": 21, "comparison": true }));

    let frame = &resource("Frame")["buffer"];
    has(frame, json!({ "size": 96, "structured": false }));
    let member = |name| named(&frame["contents"]["members"], name);
    has(
        member("view"),
        json!({ "offset": 0, "rows": 3, "columns": 4, "row_major": true, "matrix_stride": 16 }),
    );
    has(
        member("taps"),
        json!({ "offset": 48, "length": 3, "array_stride": 16, "element": { "type": "float2" } }),
    );
    has(member("gain"), json!({ "offset": 88, "size": 4 }));
    has(
        &resource("bones")["buffer"],
        json!({ "size": 52, "structured": true, "contents": { "type": "Bone" } }),
    );

    let summary = |key: &str| -> Value {
        layout[key]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| json!([it["location"], it["semantic"], it["format"]]))
            .collect()
    };
    let inputs = json!([
        [0, "POSITION", "float32x3"],
        [1, "BLENDINDICES", "uint32x2"],
        [2, "TEXCOORD", "float32x2"]
    ]);
    assert_eq!(summary("vertex_inputs"), inputs);
    assert_eq!(
        summary("color_outputs"),
        json!([[0, "SV_Target", "float32x4"], [2, "SV_Target", "sint32x2"]])
    );
    let entry_points =
        json!([{ "stage": "vs", "name": "start" }, { "stage": "ps", "name": "start" }]);
    has(
        &layout,
        json!({ "entry_points": entry_points, "writes_depth": true, "thread_group": null }),
    );
}

#[test]
fn each_target_has_its_own_bindings() {
    let direct3d = layout(LIT, &format!("{PAIR} -o lit.cso"));
    has(
        named(&direct3d["resources"], "bones"),
        json!({ "table": "register", "register": "t3", "binding": 3 }),
    );
    // Direct3D counts the vertex's id as a register.
    has(named(&direct3d["vertex_inputs"], "joints"), json!({ "location": 2 }));
    assert_eq!(direct3d["vertex_inputs"].as_array().unwrap().len(), 3);
    let amd = layout(LIT, "lit.hlsl -T ps_5_0 -E PS -o lit.ll");
    has(named(&amd["resources"], "albedo"), json!({ "table": "descriptor" }));
    if cfg!(feature = "cross") {
        let glsl = layout(LIT, &format!("{PAIR} -o lit.glsl"));
        let joined = json!({ "table": "texture_unit", "binding": 1, "comparison": true, "sampler": { "name": "nearer" } });
        has(named(&glsl["resources"], "shadow"), joined);
        has(
            named(&glsl["resources"], "Frame"),
            json!({ "table": "uniform_block", "stages": ["vs", "ps"] }),
        );
        let metal = layout(LIT, &format!("{PAIR} -o lit.metal"));
        has(named(&metal["resources"], "nearer"), json!({ "table": "sampler", "binding": 1 }));
    }
}

#[test]
fn a_texture_that_one_stage_only_loads_is_still_one_resource() {
    let source = "Texture2D t; SamplerState s;
        float4 VS() : SV_Position { return t.Load(0); } float4 PS() : SV_Target { return t.Sample(s, 0); }";
    let layout = layout(source, &format!("{PAIR} -o lit.spv --combined-samplers"));
    assert_eq!(layout["resources"].as_array().unwrap().len(), 1);
    let wanted = json!({ "type": "combined_image_sampler", "stages": ["vs", "ps"], "sampler": { "name": "s" } });
    has(&layout["resources"][0], wanted);
}

#[test]
fn uavs_have_their_format_and_access() {
    let source = "RWTexture2D<float4> target; RWTexture3D<uint> counts; RWBuffer<float> given; AppendStructuredBuffer<int> list;
        [numthreads(8, 4, 2)] void main(uint3 id : SV_DispatchThreadID) {
            target[id.xy] = given[id.x]; InterlockedAdd(counts[id], 1); list.Append(id.z);
        }";
    let layout = layout(source, "lit.hlsl -T cs_5_0 -o lit.spv --uav-format target=rgba16f");
    let resource = |name| named(&layout["resources"], name);
    has(
        resource("target"),
        json!({ "type": "storage_image", "access": "write", "image": { "format": "rgba16f" } }),
    );
    has(
        resource("counts"),
        json!({ "access": "read_write", "image": { "format": "r32ui", "dimension": "3d" } }),
    );
    has(
        resource("given"),
        json!({ "type": "storage_texel_buffer", "access": "read", "image": { "format": null } }),
    );
    has(
        resource("list_counter"),
        json!({ "register": "counter3", "access": "read_write", "buffer": null }),
    );
    assert_eq!(layout["thread_group"], json!([8, 4, 2]));
}

#[test]
fn direct3d_9s_registers_have_their_uniforms() {
    let source = "float4 tint : register(c2); float4x4 turn : register(c4); sampler2D skin : register(s3);
        float4 main(float4 uv : TEXCOORD) : COLOR { return tex2D(skin, mul(uv, turn).xy + mul(uv, turn).zw) * tint; }";
    for output in ["lit.cso", "lit.spv"] {
        let layout = layout(source, &format!("lit.hlsl -T ps_3_0 -o {output}"));
        let floats = layout["resources"]
            .as_array()
            .unwrap()
            .iter()
            .find(|it| it["register"] == "b0")
            .unwrap();
        let members = &floats["buffer"]["contents"]["members"];
        has(named(members, "tint"), json!({ "offset": 32, "type": "float4" }));
        has(named(members, "turn"), json!({ "offset": 64, "type": "float4[4]" }));
        assert!(named(&layout["resources"], "skin")["register"].as_str().unwrap().ends_with('3'));
    }
}

#[test]
fn reflect_has_the_same_layout_and_an_effect_has_none() {
    let project = Project::new();
    project.run(FERROFX, "a.hlsl -T ps_5_0 -o a.spv --reflection a.json").ok();
    let shown = project.run(FERROFX, "reflect a.hlsl -T ps_5_0 --target spirv --json").ok();
    let [shown, written] =
        [shown, project.text("a.json")].map(|it| serde_json::from_str::<Value>(&it).unwrap());
    assert_eq!(shown["layout"], written);
    project.run(FERROFX, "a.hlsl -T fx_5_0 -o a.fxo --reflection b.json").fails(1, "has no layout");
    project
        .run(FERROFX, "a.hlsl -T ps_5_0 -o a.spv --reflection a.hlsl")
        .fails(1, "it is an input");
}
