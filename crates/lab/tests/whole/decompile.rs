//! Decompiled sources: they compile to the same interface and values, and they read as they were written.

use ferrofx::{DecompileOptions, Options};
use ferrofx_d3d::{Container, ContainerWriter, Tag};
use ferrofx_lab::compare::{Effort, Verdict};
use ferrofx_lab::jobs::{self, Job};
use ferrofx_lab::{catch, decompiled};

use crate::corpus::expect_known_failures;
use crate::{on_small_stack, root};

fn compile(text: &str, profile: &str) -> Vec<u8> {
    Job::new("test.hlsl", text, Options::new(profile).unwrap()).compile().unwrap()
}

fn decompile(bytecode: &[u8]) -> String {
    ferrofx::decompile(bytecode, &Default::default()).unwrap().text
}

fn round_trip(bytecode: &[u8], strips: bool) -> Result<Verdict, String> {
    on_small_stack(|| catch(|| decompiled::check(bytecode, strips, Effort::QUICK)))
}

fn assert_has(text: &str, wanted: &str) {
    assert!(text.contains(wanted), "no `{wanted}` in:\n{text}");
}

/// The first line of each file lists its profiles.
#[test]
fn each_feature_keeps_its_interface_and_values() {
    let mut failures = Vec::new();
    for entry in std::fs::read_dir(root().join("tests/decompile")).unwrap() {
        let Some(path) = Some(entry.unwrap().path()).filter(|it| it.is_file()) else { continue };
        let text = std::fs::read_to_string(&path).unwrap();
        for profile in text.lines().next().unwrap().split(' ').skip(1) {
            let bytecode = compile(&text, profile);
            for strips in [false, true] {
                let outcome = round_trip(&bytecode, strips).and_then(Verdict::into_result);
                failures.extend(
                    outcome
                        .err()
                        .map(|why| format!("{} {profile}, strips {strips}: {why}", path.display())),
                );
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn a_buffer_that_only_has_the_name_of_the_globals_keeps_its_register() {
    let buffer = "cbuffer $Globals : register(b3) { float4 a; };";
    for (loose, sum) in [("", "a"), ("float4 $b;", "a + $b")] {
        let source = format!("{buffer} {loose} float4 main() : SV_Target {{ return {sum}; }}");
        let text = decompile(&compile(&source, "ps_6_0"));
        assert_has(&text, "Globals : register(b3)\n{\n    float4 a;\n};");
        assert!(!text.contains("uniform"), "{text}");
    }
}

fn check_list(list: &str, step: usize) {
    let outcome = |mut job: Job| {
        let verdict = job.compile().and_then(|bytecode| round_trip(&bytecode, false));
        (job.to_string(), verdict.and_then(Verdict::into_result))
    };
    expect_known_failures(
        "decompiled",
        list,
        jobs::corpus(list).into_iter().step_by(step).map(outcome),
    );
}

#[test]
fn the_samples_keep_their_interfaces_and_values() {
    check_list("samples.tsv", 5);
}

#[test]
fn the_legacy_shaders_keep_their_interfaces_and_values() {
    check_list("legacy.tsv", 1);
}

#[test]
fn expressions_come_back_as_they_were_written() {
    const EXPRESSIONS: [&str; 22] = [
        "mul(m, float4(a, 1)).xyz",
        "mul(a, (float3x3)m)",
        "mul(rows, float4(a, s))",
        "normalize(a - b)",
        "length(a)",
        "lerp(a, b, s)",
        "pow(abs(a), 2.2)",
        "smoothstep(a, b, c)",
        "smoothstep(0.25, 0.75, a)",
        "reflect(a, b)",
        "cross(a, b)",
        "normalize(cross(b - a, c))",
        "acos(a)",
        "asin(a)",
        "atan(a)",
        "atan2(a, b)",
        "fmod(a, b)",
        "fmod(a, 3)",
        "(float3)sign(a)",
        "a * 0.1 + 16777216",
        "saturate(a.zxy * b) - c",
        "clamp(exp(a), 1e-20, s)",
    ];
    for expression in EXPRESSIONS {
        let source = format!(
            "float4x4 m; row_major float3x4 rows; float3 a, b, c; float s;
             float3 main() : TEXCOORD {{ return {expression}; }}"
        );
        for profile in ["vs_5_0", "vs_6_0"] {
            assert_has(&decompile(&compile(&source, profile)), &format!(" = {expression};"));
        }
    }
}

fn assemble(listing: &str) -> Vec<u8> {
    ferrofx::assemble(ferrofx::Source::new("test.asm", listing), Default::default()).unwrap().value
}

/// Each file is a listing in the manner of some version of FXC. After `//+` comes what its source must say, and after
/// `//~` why that has another interface.
#[test]
fn what_only_fxc_writes_is_read_too() {
    for entry in std::fs::read_dir(root().join("tests/decompile/listings")).unwrap() {
        let listing = std::fs::read_to_string(entry.unwrap().path()).unwrap();
        let bytecode = assemble(&listing);
        let text = decompile(&bytecode);
        listing
            .lines()
            .filter_map(|it| it.strip_prefix("//+ "))
            .for_each(|it| assert_has(&text, it));
        let verdict = round_trip(&bytecode, true);
        assert!(verdict == Ok(Verdict::Same) || listing.contains("//~"), "{verdict:?}: {text}");
        decompiled::job(&bytecode).unwrap().compile().unwrap();
    }
}

#[test]
fn a_long_sum_grows_in_one_variable() {
    let source = "float4 bone_rows[64];
        float4 main(float4 weights : BLENDWEIGHT, uint4 at : BLENDINDICES) : SV_Position {
            return normalize(weights.x * bone_rows[at.x] + weights.y * bone_rows[at.y]
                + weights.z * bone_rows[at.z] + weights.w * bone_rows[at.w]);
        }";
    assert_has(&decompile(&compile(source, "vs_5_0")), "v1 += input.blendweight.");
}

/// The code reads plain rows as DXC would read the structs, and gets their reflection data.
#[test]
fn an_index_that_each_arm_scales_finds_its_member() {
    let source = "struct Camera { float4 eye, ahead, up; }; Camera cameras[4]; float4 rows[16];
        float4 main(uint at : AT, uint side : SIDE) : SV_Position {
            uint row = 1;
            [branch] if (side > 7) row = at * 3 + 4;
            return rows[row];
        }";
    let bytecode = compile(&source.replace("Camera cameras[4]; ", ""), "vs_5_0");
    let described = compile(&source.replace("rows[row]", "cameras[row].eye"), "vs_5_0");
    let (code, reflection) =
        (Container::read(&bytecode).unwrap(), Container::read(&described).unwrap());
    let mut writer = ContainerWriter::new();
    for chunk in &code.chunks {
        let chunk =
            if chunk.tag == Tag::RDEF { reflection.find(&[Tag::RDEF]).unwrap() } else { *chunk };
        writer.chunk(chunk.tag, |out| out.extend(chunk.data));
    }
    assert_has(&decompile(&writer.finish()), "output.position = cameras[n1 / 3].ahead;");
}

#[test]
fn only_what_was_precise_in_the_source_is() {
    let bytecode = include_bytes!("../../../../tests/dxil/lost-fast-flag.dxil");
    assert!(!decompile(bytecode).contains("precise"));
    assert_eq!(round_trip(bytecode, false), Ok(Verdict::Same));
}

#[test]
fn a_payload_needs_no_array() {
    let source = "struct Payload { float3 colour; int depth; };
        RaytracingAccelerationStructure scene : register(t0); RWBuffer<float3> image : register(u0);
        [shader(\"raygeneration\")] void shoot() {
            Payload payload = { 1, 2, 3, 0 };
            TraceRay(scene, 0, 1, 0, 0, 0, (RayDesc)1, payload);
            image[0] = payload.colour;
        }";
    let text = decompile(&compile(source, "lib_6_3"));
    assert_has(&text, " = float3(1, 2, 3);");
    assert!(!text.contains("array"), "{text}");
    let more =
        compile(&format!("{source} export float twice(float x) {{ return x + x; }}"), "lib_6_3");
    let mut options = DecompileOptions::default();
    assert_has(&ferrofx::decompile(&more, &options).unwrap_err().to_string(), "has more than");
    options.entry = Some("shoot".into());
    assert_has(&ferrofx::decompile(&more, &options).unwrap().text, "void shoot()");
}

#[test]
fn patch_constants_beside_the_factors_are_kept_apart_for_fxc() {
    let source = "struct Patch { float edge[2] : SV_TessFactor; float3 a : A, b : B, c : C; };
        float3 u, v;
        Patch constants() { Patch patch = { 1, 1, u * v, u + v, u - v }; return patch; }
        [domain(\"isoline\")] [partitioning(\"integer\")] [outputtopology(\"line\")]
        [outputcontrolpoints(1)] [patchconstantfunc(\"constants\")]
        float main() : P { return 0; }";
    for profile in ["hs_5_0", "hs_6_0"] {
        let text = decompile(&compile(source, profile));
        assert_has(&text, "patch.a = u * v * 1;");
        assert_has(&text, "patch.c = u - v;");
    }
}

#[test]
fn a_counted_loop_is_a_for_loop_in_every_model() {
    let source = "float4 weights[32]; int count;
        float4 main(float4 sum : POSITION) : SV_Position {
            for (int n = 0; n < count; n++) sum += weights[n];
            return sum;
        }";
    for profile in ["vs_3_0", "vs_5_0", "vs_6_0"] {
        let text = decompile(&compile(source, profile));
        assert_has(&text, "for (int i = 0; i < count; i++)");
        assert_has(&text, " += weights[i];");
    }
}

#[test]
fn an_index_finds_its_array() {
    let source = "float4 first[2], sides[2]; float4x3 bones[8];
        float4 main(float4 p : POSITION, float4 c : COLOR) : SV_Position {
            return sides[p.x < 0] * 0.3 + first[1] + mul(p, bones[D3DCOLORtoUBYTE4(c).y]).xyzz;
        }";
    for profile in ["vs_2_0", "vs_5_0", "vs_6_0"] {
        let text = decompile(&compile(source, profile));
        assert_has(&text, "sides[");
        assert!(!text.contains("table") && !text.contains("% 3"), "{text}");
    }
}

#[test]
fn stripped_constants_are_typed_by_their_use() {
    let source =
        "cbuffer Hidden : register(b3) { float4 unused; float2 scale; int bias; uint mask; }
        float2 main(uint id : ID) : SV_Target { return scale * bias + (id >> 1 < mask); }";
    for profile in ["ps_5_0", "ps_6_0"] {
        let text = decompile(&decompiled::stripped(&compile(source, profile)).unwrap());
        for member in
            ["float2 cb3_1xy : packoffset(c1);", "int cb3_1z : packoffset(c1.z);", "uint cb3_1w"]
        {
            assert_has(&text, member);
        }
        assert!(
            !text.contains("asfloat") && !text.contains("asint") && !text.contains("asuint"),
            "{text}"
        );
    }
}

#[test]
fn a_loop_reads_no_bare_bits_of_an_indexed_buffer() {
    let source = "float4 lights[40]; int count;
        float4 main() : SV_Target {
            float4 sum = 0;
            for (int n = 0; n < min(count, 40); n++) sum += lights[n];
            return sum;
        }";
    let bytecode = compile(source, "ps_5_0");
    assert_has(&decompile(&decompiled::stripped(&bytecode).unwrap()), "asint(cb0[40].x) | 0");
    assert_eq!(round_trip(&bytecode, true), Ok(Verdict::Same));
}

#[test]
fn precise_is_kept() {
    let source = "float2 main(float a : A, float b : B) : SV_Target { precise float sum = (a + b) - b; return float2(sum, a * b); }";
    for profile in ["ps_5_0", "ps_6_0"] {
        let text = decompile(&compile(source, profile));
        assert_has(&text, "precise float f1 = input.a + input.b - input.b;");
        assert_eq!(text.matches("precise").count(), 1, "{text}");
    }
}

#[test]
fn a_projected_sample_keeps_its_depth() {
    let source = "sampler2D shadow; float4 main(float4 p : TEXCOORD) : COLOR { return tex2Dproj(shadow, p); }";
    assert_has(&decompile(&compile(source, "ps_2_0")), "tex2Dproj(shadow, input.texcoord)");
}

/// The bytecode with other text of the same length in it.
fn renamed(bytecode: &[u8], old: &str, new: &str) -> Vec<u8> {
    let mut writer = ContainerWriter::new();
    for chunk in &Container::read(bytecode).unwrap().chunks {
        let mut data = chunk.data.to_vec();
        if let Some(at) = data.windows(old.len()).position(|it| it == old.as_bytes()) {
            data[at..][..old.len()].copy_from_slice(new.as_bytes());
        }
        writer.chunk(chunk.tag, |out| out.extend(data));
    }
    writer.finish()
}

#[test]
fn names_are_written_only_as_identifiers() {
    let source = "float NAMED_IT, gain; float main(float x : SEMANTIC) : SV_Target { return saturate(x * NAMED_IT) + gain; }";
    let bytecode = compile(source, "ps_5_0");
    for name in [
        "a;}\n#if/",
        "register",
        "saturate",
        "float4x4",
        "__LINE__",
        "4 $#~@\"\\",
        "gain\0\0\0\0",
        "\0_______",
    ] {
        let bytecode = renamed(&bytecode, "NAMED_IT", name);
        assert_eq!(round_trip(&bytecode, true), Ok(Verdict::Same));
        let again = decompiled::job(&bytecode).unwrap().compile().unwrap();
        assert_eq!(
            ferrofx_lab::interface::lines(&again)
                .unwrap()
                .iter()
                .filter(|it| it.contains("Size: 4"))
                .count(),
            2
        );
    }
    let error =
        ferrofx::decompile(&renamed(&bytecode, "SEMANTIC", "A; int b"), &Default::default())
            .unwrap_err();
    assert_has(&error.to_string(), "HLSL cannot express the semantic `A; int b`");
}

#[test]
fn the_entry_point_can_be_named() {
    let bytecode = compile("float4 main() : SV_Target { return 1; }", "ps_5_0");
    let mut options = DecompileOptions::default();
    options.entry = Some("Shade".into());
    assert_has(&ferrofx::decompile(&bytecode, &options).unwrap().text, "Output Shade()");
    options.entry = Some("two words".into());
    assert!(ferrofx::decompile(&bytecode, &options).is_err());
}

#[test]
fn what_hlsl_cannot_say_is_named() {
    let bytecode = assemble("ps_1_1\ntex t0\ntexbem t1, t0\nmov r0, t1");
    let error = ferrofx::decompile(&bytecode, &Default::default()).unwrap_err();
    assert_has(&error.to_string(), "HLSL cannot express the bump-mapping state");
}

#[test]
fn a_long_chain_and_a_deep_nest_need_little_stack() {
    let chain = "x = sin(x) * y + 1;\n".repeat(2000);
    let nest = (0..60).fold("x += y;".to_owned(), |inner, depth| {
        format!("[branch] if (x > {depth}) {{ x = x * x - y; {inner} }}")
    });
    let source =
        format!("float main(float x : X, float y : Y) : SV_Target {{ {chain} {nest} return x; }}");
    let bytecode = compile(&source, "ps_5_0");
    let text = on_small_stack(|| decompile(&bytecode));
    assert_eq!((text.matches("sin(").count(), text.matches("if (").count()), (2000, 60));
}

#[test]
fn the_manual_shows_what_comes_out() {
    let [manual, source] = ["docs/decompiling.md", "examples/tonemap.hlsl"]
        .map(|path| std::fs::read_to_string(root().join(path)).unwrap());
    assert_has(&manual, &source);
    assert_has(&manual, &decompile(&compile(&source, "ps_5_0")));
}
