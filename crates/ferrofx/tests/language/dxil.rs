//! The interface of DXIL. Beside each shader in `tests/interface/dxil/` is the head of DXC 1.9's listing of it.

use ferrofx::container::{self, Part, Tag};
use ferrofx::dxc::{self, Arguments, Caller};
use ferrofx::{Compiler, ListingOptions, desc};

use crate::files;

/// The first line is `// ARGUMENTS`.
fn compile(text: &str) -> Result<Vec<u8>, String> {
    let words = text.lines().next().unwrap().split_whitespace().skip(1);
    let arguments = Arguments::parse(words, Caller::Library).map_err(|error| error.to_string())?;
    let outcome = dxc::compile(&Compiler::new(), &arguments, text.as_bytes(), &mut dxc::Files);
    outcome.products.and_then(|products| products.object).ok_or(outcome.messages)
}

/// Without padding, table heads, the hash of the code, or LLVM's names for structs.
fn head(bytecode: &[u8]) -> Vec<String> {
    const NOISE: [&str; 5] = ["shader hash", "Name ", "--", "{", "struct "];
    let listing = ferrofx::disassemble(bytecode, &ListingOptions::default()).unwrap();
    let lines = listing.lines().map_while(|line| line.strip_prefix(';'));
    let lines = lines.map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "));
    lines
        .filter(|it| {
            !(it.is_empty() || it == "}" || NOISE.iter().any(|noise| it.starts_with(noise)))
        })
        .collect()
}

fn part(bytecode: &[u8], tag: Tag) -> &[u8] {
    container::chunks(bytecode).unwrap().into_iter().find(|chunk| chunk.tag == tag).unwrap().data
}

fn words(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}

#[test]
fn the_interface_is_dxcs() {
    for (path, text) in files("interface/dxil", "hlsl") {
        let name = path.display();
        let ours = head(&compile(&text).unwrap_or_else(|error| panic!("{name}: {error}")));
        let expected = std::fs::read_to_string(path.with_extension("txt")).unwrap();
        for (ours, expected) in ours.iter().zip(expected.lines()) {
            assert_eq!(ours, expected, "in {name}");
        }
        assert_eq!(ours.len(), expected.lines().count(), "in {name}");
    }
}

#[test]
fn the_last_register_counts_without_its_profile_or_offset() {
    let bytecode = compile(
        "// -T ps_6_0
        Buffer<float> a : register(vs, t1), b : register(t2[3]), c : register(ps, t8) : register(vs, t9);
        float f : register(c1[2]), g : register(ps, c2) : register(vs, c5);
        float main() : SV_Target { return a[0] + b[0] + c[0] + f + g; }",
    );
    let shader = desc::describe(&bytecode.unwrap()).unwrap();
    let registers: Vec<_> = shader.bindings.iter().map(|it| it.register).collect();
    let offsets: Vec<_> = shader.buffers[0].variables.iter().map(|it| it.offset).collect();
    assert_eq!((registers, offsets), (vec![0, 1, 2, 9], vec![16, 80]));
}

#[test]
fn the_pipeline_state_has_the_bindings_elements_and_dependences() {
    let bytecode = compile(
        "// -T vs_6_1
        StructuredBuffer<float> gains[2] : register(t3, space1);
        float4 main(float2 p : P, uint view : SV_ViewID) : SV_Position { return float4(p.y, gains[1][view], p.x, p.x); }",
    );
    let [p, main] = [b"\0P\0m", b"ain\0"].map(|text| u32::from_le_bytes(*text));
    let stage = [52, 1, 0, 0, 0, 0, u32::MAX, 0x0101, 0x0100_0101, 1, 0, 0, 0, 3];
    let bindings = [1, 24, 5, 1, 3, 4, 12, 0];
    let elements = [8, p, main, 1, 0, 16, 1, 0, 0x0042_0001, 3, 0, 0, 0x0344_0001, 0x0403];
    let (on_view, by_input) = ([0b0010], [0b1100, 0b0001, 0, 0]);
    let expected = [&stage[..], &bindings, &elements, &on_view, &by_input].concat();
    assert_eq!(words(part(&bytecode.unwrap(), Tag::PSV0)), expected);
}

const LIT: &str = "// -T ps_6_0
    struct Light { float3 direction; uint kind : 4; uint layer : 6; };
    cbuffer Scene : register(b2) { float4x4 idle; Light lights[2]; };
    Texture2D<float2> maps[] : register(t1, space3);
    [earlydepthstencil] float4 main(nointerpolation uint i : I) : SV_Target {
        return WaveActiveSum(lights[i].direction.x) + maps[i][uint2(0, 0)].y;
    }";

#[test]
fn reflection_has_names_layouts_and_needs() {
    let desc = desc::describe(&compile(LIT).unwrap()).unwrap();
    let (early_depth, waves) = (0x2, 0x4000);
    assert_eq!((desc.requirements, desc.statistics.loads), (early_depth | waves, 1));
    let bindings =
        desc.bindings.iter().map(|it| (&*it.name, it.register, it.space, it.count, it.flags));
    assert_eq!(Vec::from_iter(bindings), [("Scene", 2, 0, 1, 1), ("maps", 1, 3, 0, 4)]);
    assert_eq!(desc.signatures.outputs[0].semantic, "SV_TARGET");
    let scene = &desc.buffers[0];
    let variables = scene.variables.iter().map(|it| (&*it.name, it.offset, it.size, it.flags));
    assert_eq!(
        (scene.size, Vec::from_iter(variables)),
        (96, vec![("idle", 0, 64, 0), ("lights", 64, 32, 2)])
    );
    let light = &desc.types[scene.variables[1].ty];
    assert_eq!((light.name.as_deref(), light.elements, light.columns), (Some("Light"), 2, 4));
    let layer = &desc.types[light.members[1].ty].members[1];
    assert_eq!((&*layer.name, layer.offset, desc.types[layer.ty].columns), ("layer", 4, 6));
}

#[test]
fn either_module_alone_can_be_reflected() {
    let whole = compile(LIT).unwrap();
    let full = ferrofx::reflect(&whole).unwrap();
    let alone = container::from_chunks(
        container::chunks(&whole).unwrap().into_iter().filter(|it| it.tag == Tag::STAT),
    );
    assert_eq!(ferrofx::reflect(&alone).unwrap(), full);
    let stripped = container::strip(&whole, &[Part::Reflection]).unwrap();
    assert!(!stripped.windows(6).any(|bytes| bytes == b"lights"));
    let bare = ferrofx::reflect(&stripped).unwrap();
    assert_eq!((&bare.inputs, bare.instructions), (&full.inputs, full.instructions));
    assert_eq!((&*bare.bindings[1].name, bare.bindings[1].space), ("", 3));
    assert_eq!((bare.buffers[0].size, bare.buffers[0].variables.len()), (96, 0));
}

#[test]
fn unsigned_dxil_is_read_and_a_wrong_digest_is_not() {
    let mut bytecode = compile(LIT).unwrap();
    bytecode[4] ^= 1;
    assert!(ferrofx::reflect(&bytecode).unwrap_err().to_string().contains("checksum"));
    bytecode[4..20].fill(0);
    assert_eq!(ferrofx::reflect(&bytecode).unwrap().bindings[0].name, "Scene");
}

#[test]
fn a_root_signature_must_allow_the_heap() {
    let source = |flags: &str| {
        format!(
            "// -T cs_6_6
            [RootSignature(\"RootFlags({flags})\")] [numthreads(1, 1, 1)]
            void main() {{ RWBuffer<uint> out_ = ResourceDescriptorHeap[0]; out_[0] = 1; }}"
        )
    };
    let bytecode = compile(&source("CBV_SRV_UAV_HEAP_DIRECTLY_INDEXED")).unwrap();
    assert_eq!(words(part(&bytecode, Tag::RTS0)).last(), Some(&0x400));
    assert!(compile(&source("0")).unwrap_err().contains("CBV_SRV_UAV_HEAP_DIRECTLY_INDEXED"));
}

#[test]
fn what_does_not_fit_the_interface_is_refused() {
    let compute = "[numthreads(1, 1, 1)] void main()";
    for (source, reason) in [
        (format!("// -T cs_6_6\n[WaveSize(24)] {compute} {{}}"), "power of 2"),
        (format!("// -T cs_6_6\n[WaveSize(16, 32)] {compute} {{}}"), "6.8"),
        (format!("// -T cs_6_6 -validator-version 1.5\n{compute} {{}}"), "validator"),
        (
            format!(
                "// -T cs_6_0\nfloat4 big[4097]; RWBuffer<float4> o; {compute} {{ o[0] = big[0]; }}"
            ),
            "65536",
        ),
        (
            "// -T ps_6_0\nfloat main(float3 a : SV_ClipDistance0, float3 b : SV_ClipDistance1, \
                float2 c : SV_CullDistance) : SV_Target { return 0; }"
                .into(),
            "two rows",
        ),
    ] {
        let error = compile(&source).unwrap_err();
        assert!(error.contains(reason), "{source}\n{error}");
    }
}

fn listing(source: &str) -> String {
    ferrofx::disassemble(&compile(source).unwrap(), &ListingOptions::default()).unwrap()
}

#[test]
fn the_assembler_says_that_it_does_not_read_dxil() {
    let text = listing("// -T ps_6_0\nvoid main() {}");
    let error = ferrofx::assemble(ferrofx::Source::new("a.ll", &text), Default::default());
    assert!(error.unwrap_err().to_string().contains("a listing of DXIL"));
}

#[test]
fn constant_expressions_of_an_unset_variable_are_read() {
    let bytecode = include_bytes!("../../../../tests/dxil/unset-constants.dxil");
    let text = ferrofx::decompile(bytecode, &Default::default()).unwrap().text;
    assert!(text.contains('7') && !text.contains('9'), "{text}");
}

#[test]
fn sources_are_taken_and_refused_as_by_dxc() {
    let rows = include_str!("../../../../tests/dxil/sources.tsv").lines();
    for (words, source) in rows.filter_map(|row| row.split_once('\t')) {
        let main = if source.contains("SV_Target") { "" } else { "void main() {}" };
        match compile(&format!("// -T ps_6_0\n{source} {main}")) {
            Ok(_) => assert_eq!(words, "-", "{source}"),
            Err(error) => assert!(words != "-" && error.contains(words), "{source}: {error}"),
        }
    }
}

#[test]
fn a_root_signature_in_a_macro_needs_no_quotes() {
    let [bare, quoted] = ["CBV(b1, space = 2)", "\"CBV(b1, space = 2)\""].map(|text| {
        compile(&format!("// -T ps_6_0 -rootsig-define RS\n#define RS {text}\nvoid main() {{}}"))
    });
    assert_eq!(part(&bare.unwrap(), Tag::RTS0), part(&quoted.unwrap(), Tag::RTS0));
}

#[test]
fn the_validators_rules_are_kept() {
    let rows = include_str!("../../../../tests/dxil/validator.tsv").lines();
    for row in rows.filter(|row| !row.starts_with('#')) {
        let [profile, words, source] = Vec::from_iter(row.split('\t'))[..] else { panic!("{row}") };
        let text = format!("// -T {profile}\n{source}");
        let (outcome, words) = match words.strip_prefix("error: ") {
            Some(words) => (compile(&text).expect_err(source), words),
            None => (listing(&text), words),
        };
        let outcome = Vec::from_iter(outcome.split_whitespace()).join(" ");
        assert!(outcome.contains(words), "{source}\n{outcome}");
    }
}

#[test]
fn constants_have_the_values_that_dxc_folds_them_to() {
    for (options, body, expected) in [
        (
            "",
            "int x = 1, y = 0, least = 1 << 31; return float4(x / y, x % y, least / -1, 7 / x);",
            [0., 0., 0., 7.],
        ),
        (
            "-T ps_6_2 -enable-16bit-types",
            "int i = 3; return float4(asuint16(1), asint16(-1.5), asfloat16(2), reversebits(i) >> 28);",
            [15360., -16896., 2., -4.],
        ),
        (
            "",
            "float x = 1, y = 0.1; return float4(x % y, 1.0f % 0.1f, 1.0 % 0.1, -7.0 % 2.5);",
            [0., 0., 0., -2.],
        ),
        (
            "",
            "return float4(0x1p3, 0x1.8p-1f, 0x.8P+2, 0x10000000000000000p-62);",
            [8., 0.75, 2., 4.],
        ),
        ("", "const row_major float2x2 m = { 1, 2, 3, 4 }; return m;", [1., 2., 3., 4.]),
        (
            "",
            "const row_major float2x3 m = float2x3(1, 2, 3, 4, 5, 6); return m._11_12_13_21;",
            [1., 4., 2., 5.],
        ),
        (
            "-Zpr",
            "static column_major float2x3 m = float2x3(1, 2, 3, 4, 5, 6); return m._11_12_13_21;",
            [1., 3., 5., 2.],
        ),
        (
            "",
            "const row_major float2x2 m = float2x2(sqrt(1), 2, 3, 4); return m;",
            [1., 2., 3., 4.],
        ),
        (
            "",
            "uint64_t q = 33; uint u = 31; bool b = true; return float4(1 << q, 0x100000000 >> u, (0x80000000 >> b) / 0x10000000, 0x80000000 >> u);",
            [2., 0., -4., 1.],
        ),
        (
            "",
            "float2 v = { 3, 4 }; bool1 b = true; return float4((float2)select(b, v, 0), (float2)and(b, bool2(true, false)));",
            [3., 3., 1., 1.],
        ),
        (
            "-T ps_6_2 -enable-16bit-types",
            "float s, whole; float2 c; half e; sincos(float2(0, 1), s, c); modf(float2(2.5, 7), whole); return float4(s + c.x, whole, f(frexp(1.0h, e)), fma(2.0, 3.0, 1));",
            [1., 2., 1., 7.],
        ),
        (
            "",
            "struct S { float a, none[0], b; }; S s = { 1, 2 }; for (int i = 0; i < 0; i++) s.a += s.none[i]; return float4(s.a, s.b, sizeof(S), sizeof(s.none));",
            [1., 2., 8., 0.],
        ),
        (
            "",
            "float x = -2; bool b = true; return float4(countbits(x), firstbitlow(x), 0x80000000 < b, reversebits(x - 1) >> 30);",
            [31., 1., 1., -2.],
        ),
        (
            "",
            "half h = 0; return float4(f(h), f(h + h), f(sin(h)), f(max(h, h)));",
            [2., 2., 1., 1.],
        ),
    ] {
        let listing = listing(&format!(
            "// -T ps_6_0 {options}
            float f(float x) {{ return 1; }} float f(half x) {{ return 2; }} float4 main() : SV_Target {{ {body} }}"
        ));
        let stores = listing.lines().filter(|line| line.contains("call void @dx.op.storeOutput"));
        let value =
            |line: &str| line.split_once(", float ")?.1.split_once(')')?.0.parse::<f32>().ok();
        assert_eq!(Vec::from_iter(stores.filter_map(value)), expected, "{body}");
    }
}

#[test]
fn load_reads_a_bare_matrix_by_rows() {
    for (load, address) in [
        ("raw.Load<float3x4>(0)", "4, i32 undef"),
        ("raw.Load<column_major float3x4>(0)", "4, i32 undef"),
        ("raw.Load<S>(0).m", "12, i32 undef"),
        ("matrices.Load(0)", "0, i32 4"),
        ("matrices[0]", "0, i32 12"),
        ("structs.Load(0).m", "0, i32 12"),
    ] {
        let listing = listing(&format!(
            "// -T ps_6_2
            struct S {{ float3x4 m; }};
            ByteAddressBuffer raw; StructuredBuffer<float3x4> matrices; StructuredBuffer<S> structs;
            float main() : SV_Target {{ return mul({load}, float4(0, 1, 0, 0)).x; }}"
        ));
        assert!(listing.contains(&format!("%1, i32 {address}, i8 1,")), "{load}\n{listing}");
    }
}

#[test]
fn an_index_reaches_past_a_buffers_array_of_one() {
    let listing = listing(
        "// -T ps_6_0
        float4 rest[1]; float4 main(uint i : I) : SV_Target { return rest[i]; }",
    );
    assert!(listing.contains("(i32 59, %dx.types.Handle %1, i32 %"), "{listing}");
}

#[test]
fn a_matrix_in_a_struct_starts_where_one_of_the_default_order_would() {
    for (options, expected) in [("", [4, 40, 48, 64, 76]), ("-Zpr", [16, 52, 56, 64, 76])] {
        let shader = compile(&format!(
            "// -T ps_6_0 {options}
            struct {{ float x; row_major float3x1 a; float y; row_major float1x2 b; column_major float3x1 c; float z; }} s;
            float main() : SV_Target {{ return s.z; }}"
        ));
        let shader = desc::describe(&shader.unwrap()).unwrap();
        let members = &shader.types[shader.buffers[0].variables[0].ty].members;
        assert_eq!(Vec::from_iter(members[1..].iter().map(|it| it.offset)), expected);
    }
}

#[test]
fn numbers_are_read_and_counted_at_their_own_width() {
    let listing = listing(
        "// -T ps_6_0
        struct { min16float a; float b; min16int c; } s; uint64_t wide;
        float4 main() : SV_Target { return float4(s.a, s.b, s.c, firstbithigh(wide)); }",
    );
    for text in [
        "%dx.types.CBufRet.f16 = type { half, half, half, half }",
        "@dx.op.cbufferLoadLegacy.f32(i32 59",
        "@dx.op.cbufferLoadLegacy.i16(i32 59",
        "@dx.op.unaryBits.i64(i32 33",
    ] {
        assert!(listing.contains(text), "{text}: {listing}");
    }
}

#[test]
fn the_resources_in_a_constant_buffer_are_bound_as_a_structs_are() {
    const TYPES: &str = "// -T ps_6_0
        struct S { float g; Texture2D t; float f; SamplerState s; RWBuffer<float> o[2]; };";
    let shader = compile(&format!(
        "{TYPES} Texture2D a; ConstantBuffer<S> u : register(b3); Texture2D b;
        float4 main() : SV_Target {{ u.o[1][0] = 1; return u.t.Sample(u.s, 0) + u.f + a.Load(0) + b.Load(0); }}"
    ));
    let shader = desc::describe(&shader.unwrap()).unwrap();
    let bindings = Vec::from_iter(shader.bindings.iter().map(|it| (&*it.name, it.register)));
    assert_eq!(bindings, [("u", 3), ("u.s", 0), ("a", 0), ("b", 1), ("u.t", 2), ("u.o.1", 0)]);
    let array = compile(&format!(
        "{TYPES} ConstantBuffer<S> u[2]; float4 main() : SV_Target {{ return u[1].t.Load(0); }}"
    ));
    assert!(array.unwrap_err().contains("not implemented"));
}
