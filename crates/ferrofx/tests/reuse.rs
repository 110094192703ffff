//! A compiler that has seen other jobs must do just what a new one does.
//!
//! Each job includes the same library, after macros, declarations and pragmas that are chosen at random to change
//! what its functions mean, or to break them.

use std::io;

use ferrofx::{
    CompileFlags, Compiler, IncludeHandler, IncludeRequest, IncludedFile, Message, Options, Source,
    Stage,
};

#[path = "reuse/preambles.rs"]
mod preambles;

const LIBRARY: &str = include_str!("reuse/library.hlsl");

/// A job has one line of each list before the library. The first is the likeliest.
const PRELUDES: &[&[&str]] = &[
    &[
        "#define GAIN 2",
        "#define GAIN 3",
        "#define GAIN tint.y",
        "#define GAIN float2(1, 2)",
        "static const float GAIN = 5;",
        "",
    ],
    &[
        "#define REAL float",
        "#define REAL int",
        "typedef uint REAL;",
        "#define REAL precise float",
        "typedef float REAL;",
    ],
    &[
        "#define TWICE(x) x + x",
        "#define TWICE(x) (x * 2)",
        "#define TWICE(x) x + GAIN",
        "float TWICE(float x) { return -x; }",
        "#define TWICE(x) x + x + none",
    ],
    &[
        "",
        "#define FAST 1",
        "#define FAST 0",
        "#define FAST SLOW\n#define SLOW 1",
        "#define FAST 1 / 0",
    ],
    &[
        "",
        "#define JOINED 7",
        "#define JOINED JOINED",
        "#define DROPPED 1, 2",
        "#define SPARE FIRST",
    ],
    &[
        "",
        "#pragma pack_matrix(row_major)",
        "#pragma warning(disable: 3206)",
        "#pragma warning(error: 3206)",
    ],
    &[
        "struct Light { float3 colour; float range; };",
        "struct Light { float range; float3 colour; };",
        "struct Spare { int a; }; struct Light { int3 colour; float range; };",
        "struct Base { float range; }; struct Light : Base { float3 colour; };",
        "struct Light { float3 colour; };",
    ],
    &[
        "float4 tint;",
        "float4 spare, tint;",
        "static float4 tint = 3;",
        "static const float4 tint = { 1, 2, 3, 4 };",
        "int4 tint;",
        "cbuffer Block { float4 spare; float4 tint; }",
    ],
    &[
        "static const int COUNT = 3;",
        "static const int COUNT = 2;",
        "static const int ONE = 1; static const int COUNT = ONE + 3;",
        "static const int ONE = 0; static const int COUNT = ONE + 3;",
        "static int COUNT = 3;",
    ],
    &[
        "float pick(float x) { return x; }",
        "float pick(float x) { return -x; }",
        "float pick(int x) { return x; }",
        "float pick(float x, float y = 4) { return x * y; }",
        "float pick(float x, float y = 5) { return x * y; }",
        "float pick(float x);",
    ],
    &[
        "",
        "float sin(float x) { return 9; }",
        "float pick(half3 x) { return 8; }",
        "namespace lib { static float4 tint = 6; }",
        "namespace lib { float scaled(int x) { return 1; } }",
        "struct lib { float a; };",
    ],
    &[
        "static float offset = 1;",
        "typedef int offset;",
        "#define offset",
        "struct offset { float a; };",
    ],
    &[
        "",
        "",
        "float plain(float x);",
        "float plain(float x) { return 1; }",
        "float broken( { ;",
        "float wrong() { return none; }",
        "#define return return 1 +",
        "#define float3 half3",
    ],
];

/// What comes just before and after the `#include`.
const WRAPPERS: &[(&str, &str)] = &[
    ("", ""),
    ("", "float plain(float x);"),
    ("", "float plain(float x) { return 2; }"),
    ("", "float pick(float x) { return x * x; }"),
    ("", "}"),
    ("", "return 1; }"),
    ("", "namespace again {\n#undef GAIN\n#define GAIN 11\n#include \"library\"\n}"),
    ("namespace again {", "}\n#include \"library\""),
    ("static", ""),
    ("#if 1", "#endif"),
    ("struct Holder {", "};"),
];

const CALLS: &[&str] = &[
    "plain(p.x)",
    "gained(p.x)",
    "real(p.x)",
    "doubled(p.y)",
    "branched(p.x)",
    "joined(p.x)",
    "dropped(p.x)",
    "transformed(p)",
    "lit((Light)p.x)",
    "tinted(p)",
    "summed(p.z)",
    "picked(p.w)",
    "waved(p.x)",
    "cast(p.x)",
    "lib::scaled(p.x)",
    "lib::inner::both(p.y)",
    "truncated(p)",
    "counted()",
    "twin(p.x)",
    "twin(p.xy).y",
    "defaulted(p.x)",
    "uninitialised(p.x)",
    "chosen(p.x)",
    "remembered(p.x)",
    "numbered()",
    "method(p.x)",
    "table(p.x)",
    "undone(p.x)",
    "redone(p.x)",
    "halves(p.x)",
    "ignored(p.x)",
    "sampled(p.xy)",
    "exact(p.x)",
    "total",
    "late()",
    "globals(p.x)",
    "globals(p.y)",
    "again::gained(p.x)",
];

struct Choices(u64);

impl Choices {
    fn below(&mut self, count: usize) -> usize {
        self.0 =
            self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % count
    }

    fn any<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }

    fn mostly_first<T: Copy>(&mut self, items: &[T]) -> T {
        if self.below(6) == 0 { self.any(items) } else { items[0] }
    }
}

struct Job {
    text: String,
    library: String,
    options: Options,
    is_staged: bool,
}

fn job(seed: u64) -> Job {
    let mut choices = Choices(seed.wrapping_mul(0x9e37_79b9_7f4a_7c15));
    let prelude: Vec<_> = PRELUDES.iter().map(|lines| choices.mostly_first(lines)).collect();
    let (before, after) = choices.mostly_first(WRAPPERS);
    let calls = [(); 3].map(|()| choices.any(CALLS)).join(" + ");
    let text = format!(
        "{}\n{before}\n#include \"library\"\n{after}\nfloat4 main(float4 p : TEXCOORD) : SV_Target {{ return {calls}; }}",
        prelude.join("\n")
    );
    // Files of one name and length.
    let (from, to) = choices.mostly_first(&[
        ("", ""),
        ("x + 1", "x + 2"),
        ("x + 1", "y + 1"),
        ("x + 1;", "x + 1 "),
    ]);
    let profile = choices.mostly_first(&["ps_5_0", "ps_4_0", "ps_3_0"]);
    let flags = choices.mostly_first(&[
        CompileFlags::empty(),
        CompileFlags::PACK_MATRIX_ROW_MAJOR,
        CompileFlags::ENABLE_BACKWARDS_COMPATIBILITY,
        CompileFlags::WARNINGS_ARE_ERRORS,
    ]);
    let entry = choices.mostly_first(&["main", "entry", "lib::entry"]);
    let options = Options::new(profile).unwrap().flags(flags).entry(entry);
    Job { text, library: LIBRARY.replace(from, to), options, is_staged: choices.below(8) == 0 }
}

struct Handler<'a> {
    library: &'a str,
    calls: Vec<String>,
}

impl IncludeHandler for Handler<'_> {
    fn open(&mut self, request: &IncludeRequest<'_>) -> io::Result<IncludedFile<'_>> {
        let name = String::from_utf8_lossy(request.path).into_owned();
        let text = if name == "library" { self.library } else { "x *= GAIN;" };
        self.calls.push(name.clone());
        Ok(IncludedFile::new(&name, text.as_bytes()))
    }

    fn close(&mut self) {
        self.calls.push("close".into());
    }
}

#[derive(Debug, PartialEq)]
struct Outcome {
    messages: Vec<Message>,
    include_calls: Vec<String>,
    bytes: Option<Vec<u8>>,
}

fn run(compiler: &Compiler, job: &Job) -> Outcome {
    let mut handler = Handler { library: &job.library, calls: Vec::new() };
    let source = Source::new("main.hlsl", &job.text).includes(&mut handler);
    let mut messages = Vec::new();
    let result = match job.is_staged {
        true => compiler.check_for_bytecode(source, &job.options).and_then(|unit| {
            messages = unit.messages;
            compiler.emit(&unit.value, Stage::Pixel, &job.options.entry)
        }),
        false => compiler.compile(source, &job.options),
    };
    let (bytes, last) =
        result.map_or_else(|error| (None, error.messages), |it| (Some(it.value), it.messages));
    messages.extend(last);
    Outcome { messages, include_calls: handler.calls, bytes }
}

/// Returns how many of the jobs compile.
fn compare(compiler: &Compiler, seeds: std::ops::Range<u64>) -> usize {
    let compiles = |&seed: &u64| {
        let job = job(seed);
        let (warm, cold) = (run(compiler, &job), run(&Compiler::new(), &job));
        assert_eq!(warm, cold, "seed {seed}:\n{}", job.text);
        cold.bytes.is_some()
    };
    seeds.filter(compiles).count()
}

#[test]
fn earlier_jobs_change_nothing() {
    let compiled = compare(&Compiler::new(), 0..1000);
    assert!((300..900).contains(&compiled), "{compiled} jobs compile");
}

#[test]
fn jobs_on_other_threads_change_nothing() {
    let compiler = &Compiler::new();
    std::thread::scope(|scope| {
        for first in (1000..1400).step_by(50) {
            scope.spawn(move || {
                compare(compiler, first..first + 40);
                compiler.clear_cache();
                compare(compiler, first + 40..first + 50);
            });
        }
    });
}

#[test]
fn a_hull_shader_finds_its_patch_function_in_a_header() {
    let library = "struct Factors { float edges[2] : SV_TessFactor; };
        Factors patch() { return (Factors)3; }";
    let text = r#"#include "library"
        [domain("isoline")] [partitioning("integer")] [outputtopology("line")] [outputcontrolpoints(1)]
        [patchconstantfunc("patch")] float4 main() : POSITION { return 1; }"#;
    let options = Options::new("hs_5_0").unwrap();
    let job = Job { text: text.into(), library: library.into(), options, is_staged: false };
    let compiler = Compiler::new();
    let outcomes = [(); 3].map(|()| run(&compiler, &job));
    assert!(outcomes[0].bytes.is_some(), "{:?}", outcomes[0].messages);
    assert_eq!(outcomes[0], outcomes[2]);
}

#[test]
fn what_shader_model_6_declares_by_itself_is_declared_again() {
    let library = "float plain(float x) { return x * 2; }
        float near(float t) { RayDesc ray = (RayDesc)t; return ray.TMin; }
        float across(BuiltInTriangleIntersectionAttributes hit) { return hit.barycentrics.x; }
        float centre(float x) { return across((BuiltInTriangleIntersectionAttributes)x); }
        float heap(uint n) { RWBuffer<float> b = ResourceDescriptorHeap[n]; return b[0]; }
        float twice(uint n) { return heap(n) + heap(n + 1); }
        void store(COHERENT RWBuffer<float> b) { b[0] = 1; }
        [[vk::binding(7, 1)]] Buffer<float> placed;
        float read(uint n) { return placed[n]; }";
    let preludes = [
        "#define COHERENT",
        "#define COHERENT globallycoherent",
        "#define COHERENT\nstruct Early { int a; RayDesc ray; };",
        "#define COHERENT\nfloat early() { RWBuffer<float> b = ResourceDescriptorHeap[9]; return b[0]; }",
    ];
    let calls = ["plain(x)", "near(x)", "centre(x)", "twice(x)", "read(x)"];
    let (options, warm, mut choices) =
        (Options::new("ps_6_6").unwrap(), Compiler::new(), Choices(1));
    for _ in 0..60 {
        let (prelude, call) = (choices.any(&preludes), choices.any(&calls));
        let text = format!(
            "{prelude}\n#include \"library\"\nfloat main(float x : X) : SV_Target {{ return {call}; }}"
        );
        let words = |compiler: &Compiler| {
            let mut handler = Handler { library, calls: Vec::new() };
            let source = Source::new("main.hlsl", &text).includes(&mut handler);
            let shader = compiler.shader(source, &options).unwrap().value;
            shader.to_spirv(&Default::default()).unwrap().words
        };
        assert_eq!(words(&warm), words(&Compiler::new()), "{text}");
    }
}
