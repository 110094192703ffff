//! Jobs that have only directives before and between their first headers, so that these may be skipped whole.

use std::io;

use ferrofx::{
    CompileFlags, Compiler, IncludeHandler, IncludeRequest, IncludedFile, Options, Source,
};

use super::{Choices, Outcome};

/// The files, each with its variants. The first is the likeliest.
const FILES: &[(&str, &[&str])] = &[
    ("config", &["#ifndef CONFIG\n#define CONFIG\n#define STEP 2\n#endif", "#define STEP 3"]),
    ("outer", &["#define FAST 1\n#include \"engine\"\nfloat outer(float x) { return x * STEP; }"]),
    (
        "engine",
        &[r#"#ifndef ENGINE
            #define ENGINE
            #include "config"
            #include "types"
            #include "types"
            #undef SPENT
            #define JOIN(a, b) a##b
            float4x4 world;
            float gained(float x) { return x * GAIN + __LINE__; }
            float truncated(float4 p) { float2 less = mul(p, world) + GAIN; return less.y; }
            float joined(float x) { float JOIN(HID, DEN) = 2; return x + JOIN(HID, DEN); }
            float later(float x);
            float stepped(float x, float by = 3);
            float unset(float x) { float y; return x + y * GAIN; }
            namespace lib { static float total = 1; float add(float x) { return total += x; } }
            #ifdef FAST
            float root(float x) { return x; }
            #else
            float root(float x) { return sqrt(x); }
            #endif
            #if __HLSL_VERSION >= 2021
            template <typename T> T twice(T x) { return x + x; }
            float counted() { return twice(__COUNTER__); }
            float heap(uint n) { RWBuffer<float> b = ResourceDescriptorHeap[n]; return b[0]; }
            #endif
            #if __SHADER_TARGET_MAJOR == 6
            Texture2D<uint> texels;
            SamplerState point_wrap;
            struct Fog;
            float raw(Texture2D<uint> t, SamplerState s) { return t.GatherRaw(s, 0).x; }
            #endif
            #include "tail"
            #endif"#],
    ),
    (
        "types",
        &[
            "#ifndef TYPES\n#define TYPES\nstruct Light { float a; float get() { return a * STEP; } };\n#endif",
            "#ifndef TYPES\n#define TYPES\nstruct Light { int a; float get() { return a / STEP; } };\n#endif",
            "#pragma once\nstruct Light { float a; float get() { return -a; } };",
            "#include \"missing\"",
        ],
    ),
    // These two come after the first header, and change what it has declared.
    (
        "second",
        &[
            "#pragma once\nfloat stepped(float x, float by) { return JOIN(b, y) + DEPTH; }",
            "float stepped(float x, float by);\n#undef JOIN\n#define JOIN(a, b) a",
            "#include \"types\"\n#include \"third\"\nfloat stepped(float x, float by) { return x; }",
            "#define ONLY_MACROS",
        ],
    ),
    (
        "third",
        &[
            "#pragma once\nfloat fog(float x) { float2 less = x.xxx + GAIN; return lib::add(less.y * DEPTH); }",
            "#pragma once\nstruct Fog { float a; };\nfloat fog(float x) { return ((Fog)x).a; }",
            "#if __SHADER_TARGET_STAGE == 1\n#define fog(x) 1\n#else\nfloat fog(float x) { return 2; }\n#endif",
        ],
    ),
    (
        "tail",
        &[
            "cbuffer Block { float4 tint; }",
            "#pragma pack_matrix(row_major)\n#pragma warning(disable: 3206)\nfloat4 tint;",
            "float4 tint; static",
            "float4 tint;\n#define GAIN 9",
            "float4 tint;\n#else",
            "float4 tint; float wrong() { return none; }",
        ],
    ),
];

/// A job has one line of each list before the header.
const DIRECTIVES: &[&[&str]] = &[
    &["#define GAIN 2", "#define GAIN 3", "#define GAIN OTHER", "\n\n#define GAIN 2"],
    &["#define OTHER 4", "#define OTHER 5", "#define OTHER float3(1, 2, 3)", ""],
    &["", "#define FAST 1", "#define HIDDEN x2", "#define SPENT 1", "#define UNRELATED 1"],
    &[
        "",
        "#include \"config\"",
        "#define CONFIG\n#define STEP 7",
        "#pragma pack_matrix(row_major)",
        "#pragma warning(error: 3206)",
    ],
];

/// What comes just after the first header.
const SEQUELS: &[&str] = &[
    "#define DEPTH 1\n#include \"second\"\n#include \"third\"",
    "#define DEPTH 2\n#include \"second\"\n#include \"third\"",
    "#define DEPTH 1\n#include \"third\"\n#include \"config\"\n#include \"second\"",
    "#define DEPTH 1\n#include \"second\"\n#undef GAIN\n#define GAIN 5\n#include \"third\"",
    "#define DEPTH 1\n#include \"second\"\nfloat between;\n#include \"third\"",
    "struct Fog { int b, a; };\nfloat fog(float x) { return ((Fog)x).a; }",
    "float stepped(float x, float by) { return by; }\n#define fog(x) x",
];

const ENDINGS: &[&str] = &[
    "float later(float x) { return x; }",
    "#include \"engine\"\n#include \"types\"\nfloat later(float x) { return -x; }",
    "; namespace lib { float more() { return total; } } float later(float x) { return lib::more(); }",
    "float4x4 view; float later(float x) { return view[1].x; }",
    "globallycoherent RWBuffer<float> seen; float later(float x) { return 1; }",
    "#ifdef SPENT\n#error\n#endif\nfloat later(float x) { return JOIN(1, 2); }",
    "float gained(float x) { return 1; }",
    "float later( { ;",
];

const CALLS: &[&str] = &[
    "gained(p.x)",
    "truncated(p)",
    "joined(p.x)",
    "later(p.x)",
    "root(p.x)",
    "lib::add(p.x)",
    "((Light)p.x).get()",
    "tint.x",
    "unset(p.x)",
    "stepped(p.x)",
    "fog(p.x)",
];
const NEWER_CALLS: &[&str] = &[
    "twice(p.x)",
    "counted() + __COUNTER__ + twice(2)",
    "heap(p.x)",
    "fog(p.x)",
    "stepped(p.x)",
    "raw(texels, point_wrap)",
];

struct Handler {
    files: Vec<(&'static str, &'static str)>,
    calls: Vec<String>,
}

impl IncludeHandler for Handler {
    fn open(&mut self, request: &IncludeRequest<'_>) -> io::Result<IncludedFile<'_>> {
        self.calls.push(String::from_utf8_lossy(request.path).into_owned());
        let found = self.files.iter().find(|file| file.0.as_bytes() == request.path);
        let &(name, text) = found.ok_or(io::ErrorKind::NotFound)?;
        Ok(IncludedFile::new(name, text.as_bytes()))
    }

    fn close(&mut self) {
        self.calls.push("close".into());
    }
}

/// `habit` makes the choices that decide whether a preamble fits, so that jobs in a row can share them.
fn run(compiler: &Compiler, habit: u64, seed: u64) -> (String, Outcome) {
    let mut choices = Choices(habit.wrapping_mul(0x9e37_79b9_7f4a_7c15));
    let mut files: Vec<_> = FILES.iter().map(|it| (it.0, choices.mostly_first(it.1))).collect();
    let mut lines: Vec<_> = DIRECTIVES.iter().map(|it| choices.mostly_first(it)).collect();
    let (model, header) = (choices.any(&["5_0", "6_6"]), choices.any(&["engine", "outer"]));
    let flags = if habit % 4 == 3 { CompileFlags::DEBUG } else { CompileFlags::empty() };
    let mut choices = Choices(seed.wrapping_mul(0x9e37_79b9_7f4a_7c15));
    let (file, line) = (choices.below(4 * files.len()), choices.below(2 * lines.len()));
    files.get_mut(file).into_iter().for_each(|it| it.1 = choices.any(FILES[file].1));
    lines.get_mut(line).into_iter().for_each(|it| *it = choices.any(DIRECTIVES[line]));
    let last = choices.any(if model == "6_6" { NEWER_CALLS } else { CALLS });
    let (stage, semantic) = choices.any(&[("ps", "SV_Target"), ("vs", "SV_Position")]);
    let text = format!(
        "{}\n#include \"{header}\"\n{}\n{}\nfloat4 main(float4 p : TEXCOORD) : {semantic} {{ return {} + {last}; }}",
        lines.join("\n"),
        choices.mostly_first(SEQUELS),
        choices.any(ENDINGS),
        choices.any(CALLS),
    );
    let mut handler = Handler { files, calls: Vec::new() };
    let source = Source::new("main.hlsl", &text).includes(&mut handler);
    let options = Options::new(&format!("{stage}_{model}")).unwrap().flags(flags);
    let result = compiler.compile(source, &options);
    let (bytes, messages) =
        result.map_or_else(|error| (None, error.messages), |it| (Some(it.value), it.messages));
    (text, Outcome { messages, include_calls: handler.calls, bytes })
}

#[test]
fn a_skipped_header_changes_nothing() {
    let mut compiled = 0;
    for habit in 0..30 {
        let warm = Compiler::new();
        for seed in habit * 40..(habit + 1) * 40 {
            let (text, cold) = run(&Compiler::new(), habit, seed);
            assert_eq!(run(&warm, habit, seed).1, cold, "seed {seed}:\n{text}");
            compiled += usize::from(cold.bytes.is_some());
        }
    }
    assert!((300..1100).contains(&compiled), "{compiled} jobs compile");
}
