//! Shaders that are past one limit each, to show that the refusal names it and comes soon.

use ferrofx::Options;
use ferrofx_base::limits::*;

use crate::jobs::Job;
use crate::scaling::{repeat, shader};

pub struct Excess {
    pub name: &'static str,
    /// The number in the message.
    pub limit: usize,
    /// Whether an unoptimised build soon gets there.
    pub is_quick: bool,
    source: fn() -> String,
}

impl Excess {
    pub fn job(&self) -> Job {
        let options = Options::new("ps_5_0").expect("it is a profile");
        Job::new(crate::jobs::examples().with_file_name("excess.hlsl"), (self.source)(), options)
    }
}

const fn quick(name: &'static str, limit: usize, source: fn() -> String) -> Excess {
    Excess { name, limit, is_quick: true, source }
}

const fn slow(name: &'static str, limit: usize, source: fn() -> String) -> Excess {
    Excess { name, limit, is_quick: false, source }
}

/// Each function calls the one before it `calls` times.
fn call_tree(depth: usize, calls: usize, leaf: &str) -> String {
    let function =
        |i| format!("void f{}(inout float4 x) {{ {} }}", i + 1, format!("f{i}(x);").repeat(calls));
    let functions = format!("void f0(inout float4 x) {{ {leaf} }}\n{}", repeat(depth, function));
    shader(&functions, &format!("f{depth}(a);"))
}

fn unrolled_nest(body: &str) -> String {
    let loops = repeat(4, |i| format!("[unroll] for (int i{i} = 0; i{i} < 1000; ++i{i})"));
    shader("", &format!("{loops} {{ {body} }}"))
}

/// Keeps 4,000 registers in use across `body`.
fn with_live_values(body: &str) -> String {
    let before = repeat(4000, |i| format!("float4 v{i} = sin(a + {i});"));
    shader("", &format!("{before}{body}{}", repeat(4000, |i| format!("a = a * v{i} + k;"))))
}

/// A loop in which each of 1,000 parts changes a variable of its own.
fn with_changed_values(head: &str, part: fn(usize) -> String) -> String {
    let before = repeat(1000, |i| format!("float4 v{i} = a * {i};"));
    let (parts, after) = (repeat(1000, part), repeat(1000, |i| format!("a += v{i};")));
    shader("", &format!("{before} for (int t = 0; t < n; ++t) {head} {{ {parts} }} {after}"))
}

fn doubling_macro(first: &str, rest: fn(usize) -> String) -> String {
    shader(&format!("#define M0{first}\n{}", repeat(40, rest)), "a = M40(a);")
}

pub const EXCESSES: &[Excess] = &[
    quick("file size", SOURCE_BYTES >> 20, || " ".repeat(SOURCE_BYTES + 1)),
    slow("includes", INCLUDES, || "#include \"lighting.hlsli\"\n".repeat(INCLUDES + 1)),
    quick("macro parameters", MACRO_PARAMETERS, || {
        format!("#define M({}z)", (0..300).map(|i| format!("p{i}, ")).collect::<String>())
    }),
    quick("doubling macros", MACRO_EXPANSION, || {
        doubling_macro("", |i| format!("#define M{} M{i} M{i}", i + 1))
    }),
    slow("doubling arguments", MACRO_EXPANSION, || {
        doubling_macro("(x) x", |i| format!("#define M{}(x) M{i}(x + x)", i + 1))
    }),
    slow("doubling sums", MACRO_EXPANSION, || {
        doubling_macro("(x) x", |i| format!("#define M{}(x) M{i}(x) + M{i}(x)", i + 1))
    }),
    slow("doubling names", MACRO_EXPANSION, || {
        doubling_macro("(x) x", |i| {
            format!("#define M{0}(x) N{0}(x)\n#define N{0}(x) M{i}(x##x)", i + 1)
        })
    }),
    quick("nesting", NESTING, || shader("", &"{".repeat(100_000))),
    quick("overloads", OVERLOADS, || {
        shader(&repeat(OVERLOADS + 1, |i| format!("void f(int x[{}]) {{}}", i + 1)), "")
    }),
    quick("array length", ARRAY_LENGTH as usize, || shader("", "float4 v[60000][60000];")),
    quick("type size", TYPE_COMPONENTS as usize, || {
        shader("struct S { float4x4 m[60000]; };\n", "S v[60000];")
    }),
    quick("local size", VALUE_COMPONENTS, || {
        shader("struct S { float4 m[1000]; };\n", "S v[500];")
    }),
    quick("call depth", INLINED_NESTING, || call_tree(5000, 1, "x *= k;")),
    slow("inlining", INLINED_STEPS, || call_tree(40, 2, "")),
    slow("inlined arithmetic", INLINED_STEPS, || call_tree(40, 2, "x = x.yzwx * k + 1;")),
    slow("inlined intrinsics", INSTRUCTIONS, || call_tree(40, 2, "x = asin(x);")),
    slow("inlined branches", INSTRUCTIONS, || call_tree(40, 2, "[branch] if (x.x) x *= k;")),
    slow("inlined loops", INSTRUCTIONS, || call_tree(40, 2, "while (x.x) x *= k;")),
    slow("inlined arrays", INLINED_STEPS, || {
        call_tree(40, 2, "float4 v[250] = (float4[250])0; v[0] = x;")
    }),
    slow("inlined copies", INLINED_STEPS, || call_tree(40, 2, "float4 v[60000]; v[0] = x;")),
    slow("unrolling", INLINED_STEPS, || unrolled_nest("")),
    slow("unrolled arithmetic", INLINED_STEPS, || unrolled_nest("a = a.yzwx * k + i3;")),
    slow("unrolled exits", INSTRUCTIONS, || unrolled_nest("a *= k; if (a.x) break;")),
    slow("unrolled warnings", INLINED_STEPS, || unrolled_nest("pow(a, 0.5); a.x / 0;")),
    quick("changed in cases", HANDED_AT_EXITS, || {
        with_changed_values("switch (n + t)", |i| format!("case {i}: v{i} += k; break;"))
    }),
    quick("changed before breaks", HANDED_AT_EXITS, || {
        with_changed_values("", |i| format!("v{i} += k; if (t == {i}) break;"))
    }),
    quick("changed before continues", HANDED_AT_EXITS, || {
        with_changed_values("", |i| format!("v{i} += k; if (t == {i}) continue;"))
    }),
    slow("live at branches", LIVE_AT_BRANCHES, || {
        with_live_values(&repeat(20_000, |i| format!("[branch] if (a.x < {i}) a = a.yzwx * k;")))
    }),
    slow("live at cases", LIVE_AT_BRANCHES, || {
        let cases = repeat(20_000, |i| format!("case {i}: a *= {i}; break;"));
        with_live_values(&format!("switch (n) {{ {cases} }}"))
    }),
    slow("live at returns", LIVE_AT_BRANCHES, || {
        with_live_values(&repeat(20_000, |i| format!("if (a.x > {i}) return a; a = a.yzwx - k;")))
    }),
];
