//! DXIL libraries: their symbols and `RDAT`, and the values that linked shaders compute.

use ferrofx::dxil::Exports;
use ferrofx::{Options, Source, desc};
use ferrofx_base::Version;
use ferrofx_d3d::Container;
use ferrofx_d3d::dxil::{CompiledModule, ShaderKind, unmangled};
use ferrofx_ir::Builtin;
use ferrofx_ir::interpret::{self, BoundRegister, Request, Word, World};
use ferrofx_lab::jobs::COMPILER;
use ferrofx_lab::{on_small_stack, stages};

const THREADS: u32 = 4;

/// Each word of a constant buffer holds ten more than its number, and each id is the thread's number.
struct Counting;

impl World for Counting {
    fn initial(&self, word: &Word, _: bool) -> u32 {
        if let Word::Memory { binding: BoundRegister('b', ..), index } = word {
            10 + index
        } else {
            0
        }
    }

    fn builtin(&self, thread: u32, _: Builtin) -> [u32; 4] {
        [thread, 0, 0, 0]
    }

    fn answer(&self, _: &Request) -> [u32; 4] {
        [0; 4]
    }
}

fn options(profile: &str) -> Options {
    Options::new(profile).unwrap()
}

fn try_compile(text: &str, options: &Options) -> Result<Vec<u8>, String> {
    COMPILER
        .compile(Source::new("a.hlsl", text), options)
        .map(|it| it.value)
        .map_err(|it| it.to_string())
}

fn library(profile: &str, text: &str) -> Vec<u8> {
    try_compile(text, &options(profile)).unwrap()
}

fn link(libraries: &[&[u8]], profile: &str) -> Result<Vec<u8>, String> {
    COMPILER.link(libraries, &options(profile)).map(|it| it.value).map_err(|it| it.to_string())
}

fn read(container: &[u8]) -> CompiledModule {
    CompiledModule::read(&Container::read(container).unwrap()).unwrap()
}

fn symbols(container: &[u8]) -> Vec<String> {
    read(container).functions.iter().map(|it| it.symbol.trim_start_matches('\x01').into()).collect()
}

/// A library whose entry point stores `body`'s `result` for thread `id`.
fn caller(profile: &str, declarations: &str, body: &str) -> Vec<u8> {
    let text = format!(
        "{declarations} RWByteAddressBuffer results;
        [shader(\"compute\")] [numthreads({THREADS}, 1, 1)] void main(uint id : SV_GroupIndex) {{
            uint result = 0; {body} results.Store(4 * id, result);
        }}"
    );
    library(profile, &text)
}

fn results(shader: &[u8]) -> Vec<u32> {
    let written = interpret::run(&stages::lift(shader).unwrap(), &Counting, THREADS, 1 << 20)
        .unwrap()
        .written;
    Vec::from_iter(
        (0..THREADS)
            .map(|index| written[&Word::Memory { binding: BoundRegister('u', 0, 0), index }]),
    )
}

#[test]
fn linked_functions_compute_what_their_sources_say() {
    const TYPES: &str = "struct B { int q; }; struct S : B { bool b; float3 v[2]; float2x3 m; row_major int2x3 r; };";
    for (declarations, definitions, body, expected) in [
        (
            "uint3 f(uint3 v, bool b, bool2 c);",
            "export uint3 f(uint3 v, bool b, bool2 c) { if (b) return v.zxy; return c.y ? v + 1 : v; }",
            "result = dot(f(uint3(id, 5, 7), id == 1, bool2(true, id > 2)), uint3(100, 10, 1));",
            [57, 715, 257, 468],
        ),
        (
            "int2x3 f(int2x3 a, inout int2x3 b, out row_major int2x3 c);",
            "export int2x3 f(int2x3 a, inout int2x3 b, out row_major int2x3 c) { b[0][1] += a[1][0]; c = b; return a * 2; }",
            "int2x3 a = { 1, 2, 3, 4, 5, 6 }, b = a, c; a = f(a, b, c); result = a[0][2] * 100 + b[0][1] * 10 + c[id / 2][id % 2];",
            [661, 666, 664, 665],
        ),
        (
            "S f(S s, inout uint a[2][2], uint i);",
            "export S f(S s, inout uint a[2][2], uint i) { a[i / 2][i % 2] += s.q; s.v[i % 2].y = s.m[1][0]; s.b = !s.b; return s; }",
            "S s = (S)0; s.q = 9; s.m[1][0] = 4; uint a[2][2] = { 1, 2, 3, 4 }; S t = f(s, a, id);
            result = a[1][0] * 100 + t.v[1].y * 10 + s.v[1].y + t.b;",
            [301, 341, 1201, 341],
        ),
        (
            "void seed(uint s); uint next();",
            "cbuffer C { uint k; }; static uint state = 3, step = k * 2;
            export void seed(uint s) { state += s; } export uint next() { return state += step; }",
            "if (id != 0) seed(id); [loop] for (uint i = 0; i <= id; i++) result = next();",
            [23, 44, 65, 86],
        ),
        (
            "groupshared float cells[4]; uint left(uint i);",
            "groupshared float cells[4]; export uint left(uint i) { GroupMemoryBarrierWithGroupSync(); return cells[(i + 3) % 4]; }",
            "cells[id] = id * 2 + 1; result = left(id);",
            [7, 1, 3, 5],
        ),
        (
            "uint f(uint i);",
            "struct K { uint2 k; }; ConstantBuffer<K> c[2] : register(b3); export uint f(uint i) { return c[i % 2].k.y + i; }",
            "result = f(id);",
            [11, 12, 13, 14],
        ),
    ] {
        for (own, other, target) in
            [("lib_6_3", "lib_6_x", "cs_6_0"), ("lib_6_6", "lib_6_3", "cs_6_6")]
        {
            let libraries = [
                caller(own, &format!("{TYPES} {declarations}"), body),
                library(other, &format!("{TYPES} {definitions}")),
            ];
            let libraries = [&libraries[0][..], &libraries[1]];
            assert_eq!(results(&link(&libraries, target).unwrap()), expected, "{definitions}");
            let joined = link(&libraries, own).unwrap();
            assert_eq!(
                results(&link(&[&joined], target).unwrap()),
                expected,
                "{definitions}, by way of {own}"
            );
        }
    }
}

#[test]
fn an_offline_library_takes_resources() {
    const PUT: &str = "void put(RWByteAddressBuffer b, uint at, uint value)";
    let main = caller(
        "lib_6_x",
        &format!("RWByteAddressBuffer others[2] : register(u5); {PUT};"),
        "put(others[id % 2], id, 7 + id);",
    );
    let other = library("lib_6_x", &format!("{PUT} {{ b.Store(4 * at, value); }}"));
    for target in ["cs_6_0", "cs_6_6"] {
        let shader = stages::lift(&link(&[&main, &other], target).unwrap()).unwrap();
        let written = interpret::run(&shader, &Counting, THREADS, 1 << 20).unwrap().written;
        let word = |register, index| {
            written[&Word::Memory { binding: BoundRegister('u', 0, register), index }]
        };
        assert_eq!([word(5, 0), word(6, 1), word(5, 2), word(6, 3)], [7, 8, 9, 10]);
    }
}

#[test]
fn a_long_chain_of_calls_needs_little_stack() {
    const CALLS: usize = 200;
    let half = |parity: usize| {
        let link = |n| {
            format!("uint f{}(uint x); export uint f{n}(uint x) {{ return f{0}(x) + 1; }}\n", n + 1)
        };
        let last = if parity == 0 {
            format!("export uint f{CALLS}(uint x) {{ return x; }}")
        } else {
            String::new()
        };
        library("lib_6_3", &((parity..CALLS).step_by(2).map(link).collect::<String>() + &last))
    };
    let libraries = [half(0), half(1), caller("lib_6_3", "uint f0(uint x);", "result = f0(id);")];
    let shader = on_small_stack(|| link(&libraries.each_ref().map(|it| &it[..]), "cs_6_0"));
    assert_eq!(results(&shader.unwrap()), [200, 201, 202, 203]);
}

#[test]
fn what_cannot_be_linked_is_named() {
    let main = caller("lib_6_5", "uint f(uint x); uint k;", "result = f(id) + k;");
    for (other, target, expected) in [
        ("uint f(uint x) { return x; }", "cs_6_0", "no library defines `f`"),
        ("export uint f(uint x) { return x; }", "ps_6_0", "not for ps_6_0"),
        ("export uint f(uint x) { return WaveMatch(x).x; }", "cs_6_0", "needs shader model 6.5"),
        (
            "export uint f(uint x) { return DispatchRaysIndex().x; }",
            "cs_6_5",
            "does what cs_6_5 cannot",
        ),
        (
            "uint2 other; export uint f(uint x) { return other.y; }",
            "cs_6_0",
            "declare `$Globals` differently",
        ),
        (
            "[shader(\"compute\")] [numthreads(1, 1, 1)] void main() {}",
            "lib_6_5",
            "two libraries define `main`",
        ),
    ] {
        let error = link(&[&main, &library("lib_6_5", other)], target).unwrap_err();
        assert!(error.contains(expected), "{error}");
    }
    let [f, g] = [["f", "g"], ["g", "f"]].map(|[own, other]| {
        library(
            "lib_6_5",
            &format!("uint {other}(uint x); export uint {own}(uint x) {{ return {other}(x); }}"),
        )
    });
    assert!(link(&[&main, &f, &g], "cs_6_0").unwrap_err().contains("calls itself"));
    let shader = library("vs_6_0", "void main() {}");
    assert!(link(&[&shader], "vs_6_0").unwrap_err().contains("only a library"));
}

#[test]
fn symbols_are_spelled_as_by_dxc() {
    for (text, symbol) in [
        ("export void f() {}", "?f@@YAXXZ"),
        (
            "export void f(SamplerState s, Texture2DMS<float4> t) {}",
            "?f@@YAXUSamplerState@@V?$Texture2DMS@V?$vector@M$03@@$0A@@@@Z",
        ),
        (
            "export float4 f(float4 a, float4 b, inout float4 c, inout float4 d, float3 e) { return a; }",
            "?f@@YA?AV?$vector@M$03@@V1@0AIAV1@1V?$vector@M$02@@@Z",
        ),
        (
            "namespace N { namespace M { struct T { uint x; }; enum class E : uint { e }; export void f(T t, E e, inout E g) {} } }",
            "?f@M@N@@YAXUT@12@W4E@12@AIAW4412@@Z",
        ),
        (
            "class C { int x; }; typedef float A[3]; export A f(const float a[3], float c[2][20], inout C d[2]) { return a; }",
            "?f@@YA$$BY02MY02$$CBMY11BE@MY01$$CAVC@@@Z",
        ),
    ] {
        assert_eq!(symbols(&library("lib_6_x", text)), [symbol]);
    }
}

#[test]
fn options_choose_the_exports() {
    let text =
        "export void marked() {} void plain() {} static void hidden() {} void takes(Texture2D t) {}
        [shader(\"raygeneration\")] void rays() {}";
    let listed = |pairs: &[(&str, &str)]| {
        Exports::Listed(pairs.iter().map(|&(a, b)| (a.into(), b.into())).collect())
    };
    for (profile, exports, expected) in [
        ("lib_6_3", Exports::ByProfile, Ok("marked rays")),
        ("lib_6_x", Exports::ByProfile, Ok("marked plain takes rays")),
        ("lib_6_3", Exports::External, Ok("marked plain rays")),
        ("lib_6_3", Exports::EntryPoints, Ok("rays")),
        (
            "lib_6_3",
            listed(&[("a", "rays"), ("b", "rays"), ("c", "\x01?plain@@YAXXZ")]),
            Ok("c a b"),
        ),
        ("lib_6_3", listed(&[("a", "absent")]), Err("no function `absent`")),
        ("lib_6_3", listed(&[("a", "rays"), ("a", "plain")]), Err("already exported")),
        ("lib_6_3", listed(&[("takes", "takes")]), Err("only numbers")),
    ] {
        let mut options = options(profile);
        options.dxil.exports = exports;
        let names = |it: Vec<u8>| {
            Vec::from_iter(read(&it).functions.iter().map(|it| unmangled(&it.symbol))).join(" ")
        };
        match (try_compile(text, &options).map(names), expected) {
            (Err(error), Err(expected)) => assert!(error.contains(expected), "{error}"),
            (outcome, expected) => {
                assert_eq!(outcome.as_deref().ok(), expected.ok(), "{outcome:?}")
            }
        }
    }
}

const RAYS: &str = r#"
    struct [raypayload] P { float4 c : read(caller, closesthit) : write(caller, miss, closesthit); double d : read(caller) : write(miss); };
    RaytracingAccelerationStructure scene : register(t2, space1); RWTexture2D<float4> image; Texture2D unused; float gain;
    LocalRootSignature local = { "UAV(u0)" };
    SubobjectToExportsAssociation pair = { "local", "sky;hit" };
    RaytracingPipelineConfig1 config = { 1 + 1, RAYTRACING_PIPELINE_FLAG_SKIP_TRIANGLES };
    TriangleHitGroup group = { "", "hit" };
    float4 tone(float4 c);
    [shader("raygeneration")] void rays() { P p = (P)0; TraceRay(scene, 0, 1, 0, 0, 0, (RayDesc)0, p); image[uint2(0, 0)] = tone(p.c); }
    [shader("miss")] void sky(inout P p) { p.c = gain; p.d = 1; }
    [shader("closesthit")] void hit(inout P p, BuiltInTriangleIntersectionAttributes a) { p.c += GeometryIndex(); }"#;

#[test]
fn runtime_data_describes_each_function_and_subobject() {
    let container = library("lib_6_7", RAYS);
    for compiled in [read(&container), read(&link(&[&container], "lib_6_7").unwrap())] {
        let summaries = compiled.functions.iter().map(|it| {
            (
                it.kind,
                it.payload_bytes,
                it.attribute_bytes,
                it.model,
                &it.resources[..],
                it.imports.len(),
            )
        });
        let expected: [(_, _, _, _, &[u32], _); 3] = [
            (ShaderKind::RayGeneration, 0, 0, Version(6, 3), &[1, 2], 1),
            (ShaderKind::Miss, 24, 0, Version(6, 3), &[0], 0),
            (ShaderKind::ClosestHit, 24, 8, Version(6, 5), &[], 0),
        ];
        assert_eq!(Vec::from_iter(summaries), expected);
        let details = &compiled.description.library;
        assert_eq!(Vec::from_iter(details.payloads[0].1.iter().map(|it| it.0)), [0x233, 0x201]);
        assert_eq!(
            Vec::from_iter(details.subobjects.iter().map(ToString::to_string)),
            [
                "LocalRootSignature local = { <48 bytes> };",
                r#"SubobjectToExportsAssociation pair = { "local", { "sky", "hit" }  };"#,
                "RaytracingPipelineConfig1 config = { MaxTraceRecursionDepth = 2, Flags = RAYTRACING_PIPELINE_FLAG_SKIP_TRIANGLES };",
                r#"HitGroup group = { HitGroupType = Triangle, Anyhit = "", Closesthit = "hit", Intersection = "" };"#,
            ]
        );
    }
    assert!(read(&library("lib_6_6", RAYS)).description.library.payloads.is_empty());
}

#[test]
fn reflection_gives_each_function_its_own_resources() {
    let mut options = options("lib_6_5");
    for (space, image) in [(None, (u32::MAX, u32::MAX)), (Some(4), (4, 0))] {
        options.dxil.auto_binding_space = space;
        let functions =
            desc::describe_library(&try_compile(RAYS, &options).unwrap()).unwrap().functions;
        assert_eq!(
            Vec::from_iter(functions.iter().map(|it| unmangled(&it.name))),
            ["hit", "rays", "sky"]
        );
        let bindings =
            functions[1].shader.bindings.iter().map(|it| (&*it.name, (it.space, it.register)));
        assert_eq!(Vec::from_iter(bindings), [("scene", (1, 2)), ("image", image)]);
        assert_eq!(functions[2].shader.buffers[0].variables[0].name, "gain");
    }
}

#[test]
fn mistakes_in_a_library_are_located() {
    for (text, expected) in [
        ("RaytracingShaderConfig c = { 1 };", "a list of 2 numbers"),
        ("TriangleHitGroup g = { 1, 2 };", "must be a string"),
        ("StateObjectConfig c = { 64 };", "flag that does not exist"),
        ("GlobalRootSignature g = { \"CBV(t0)\" };", "root signature"),
        ("void f() { StateObjectConfig c = { 0 }; }", "only a global"),
        ("struct P { int x : read(nobody); };", "`caller`"),
        ("[shader(\"miss\")] void m() {}", "takes an `inout` struct"),
        ("[shader(\"sky\")] void m() {}", "no kind of shader"),
        ("export void f(SamplerState s) {}", "only numbers"),
        ("Texture2D a; static Texture2D t; export void f() { t = a; }", "holds a resource"),
    ] {
        let error = try_compile(text, &options("lib_6_6")).unwrap_err();
        assert!(error.contains(expected) && error.starts_with("a.hlsl(1,"), "{error}");
    }
}

/// In `g`, the result of a call of `f` is its own argument, so nothing is left of it once `f` is inlined.
#[test]
fn a_library_whose_value_has_no_origin_is_refused() {
    use ferrofx_bitcode::{Builder, Value};
    use ferrofx_d3d::{Chunk, Tag, dxil};

    let text = "export uint f(uint x) { return x; } export uint g(uint x) { return x; }";
    let (whole, mut program) = (library("lib_6_3", text), Vec::new());
    let mut container = Container::read(&whole).unwrap();
    let part = container.chunks.iter_mut().find(|it| it.tag == Tag::DXIL).unwrap();
    let (mut module, description) = dxil::read_module(*part).unwrap();
    let named = |name| module.functions.ids().find(|&id| module.functions[id].name.contains(name));
    let [f, g] = ["?f@", "?g@"].map(|name| named(name).unwrap());
    let mut b = Builder::new(&mut module, g, 2);
    let result = b.call(f, &[Value::argument(0)]);
    b.ret(Some(result));
    let ferrofx_bitcode::Op::Call { arguments, .. } = b.body[result.as_inst().unwrap()].op else {
        unreachable!("it is a call")
    };
    b.body[arguments][0] = result;
    b.finish();
    dxil::write_program(&description, &ferrofx_bitcode::write(&module), &mut program);
    *part = Chunk::new(Tag::DXIL, &program);

    let error = link(&[&container.write()], "lib_6_3").map(drop).unwrap_err();
    assert!(error.contains("a value that nothing computes"), "{error}");
}
