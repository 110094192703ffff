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
