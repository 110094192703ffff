//! The newer dialects: their preprocessor, their limits, and their reuse. Probes check what they compute.

use std::io;

use ferrofx::{
    Compiler, Dialect, Error, IncludeHandler, IncludeRequest, IncludedFile, Options, Output, Source,
};

fn options(dialect: Dialect) -> Options {
    Options::new("ps_5_0").unwrap().dialect(dialect)
}

/// Has one file, `header`.
struct Header<'a>(&'a str);

impl IncludeHandler for Header<'_> {
    fn open(&mut self, request: &IncludeRequest<'_>) -> io::Result<IncludedFile<'_>> {
        match request.path {
            b"header" => Ok(IncludedFile::new("header", self.0.as_bytes())),
            _ => Err(io::ErrorKind::NotFound.into()),
        }
    }
}

fn preprocessed(text: &str) -> String {
    let mut header = Header("#pragma once\nincluded");
    let source = Source::new("test", text).includes(&mut header);
    let output = Compiler::new().preprocess_for(source, &options(Dialect::Hlsl2021)).unwrap();
    assert!(output.messages.is_empty(), "{text}: {:?}", output.messages);
    let text = String::from_utf8(output.value).unwrap();
    let lines = text.lines().filter(|line| !line.starts_with("#line"));
    lines.flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ")
}

#[test]
fn macros_expand_as_in_c() {
    for (text, expected) in [
        ("#define N N + 1\nN", "N + 1"),
        ("#define A B\n#define B A\nA B", "A B"),
        ("#define ID(x) x\n#define N N + 1\nID(ID(N))", "N + 1"),
        ("#define F(a) a * G\n#define G(a) F(a)\nF(2)(9)", "2 * 9 * G"),
        ("#define F(x) x\nF /* still */\n(1) F", "1 F"),
        ("#define S(x) #x\n#define X(x) S(x)\n#define N 4\nS(N) X(N) S()", r#""N" "4" """#),
        (
            "#define C(a, b, c) a ## b ## c\nC(1, , 3) C(, , ) C(Texture, 2D, ) C(x y, z w, )",
            "13 Texture2D x yz w",
        ),
        ("#define N 1\n#define C(a) a ## 2 a\nC(N)", "N2 1"),
        ("#define JOINED a ## b\nJOINED", "ab"),
        ("#define F(a, ...) f(a, ## __VA_ARGS__)\nF(1) F(1, 2, (3, 4))", "f(1) f(1, 2, (3, 4))"),
        ("#define F(rest...) rest\n#define E() 1\nF(a, b) F() E()", "a, b 1"),
        ("#define SCOPE a\nSCOPE::b", "a::b"),
        (
            "#define ID(x) x\n#define M -1\n-M ID(a)b ID(1).x ID(v).x ID(<)= ID(/)/",
            "- -1 a b 1 .x v.x < = / /",
        ),
        (
            "__COUNTER__ __COUNTER__ __HLSL_VERSION __SHADER_TARGET_MAJOR __SHADER_TARGET_STAGE",
            "0 1 2021 5 0",
        ),
        ("#define H <header>\n#include H\n#include \"header\"", "included"),
        ("#if __has_include(<header>) && !__has_include(\"other\")\nyes\n#endif", "yes"),
        (
            "#if -1 < 0 && -1 > 0u && 1 << 40 > 1 && 7 % 4 == 3 && (1 || 1 / 0)\nyes\n#elif 1 / 0\n#endif more",
            "yes",
        ),
        (
            "#\n#pragma unknown\n#define P(x) _Pragma(#x)\nP(pack_matrix(row_major)) a",
            "#pragma unknown #pragma pack_matrix(row_major) a",
        ),
        (
            "#define ORDER row_major\n#pragma pack_matrix(ORDER)\na",
            "#pragma pack_matrix(row_major) a",
        ),
    ] {
        assert_eq!(preprocessed(text), expected, "{text}");
    }
}

/// The promise of 256 KB is for optimised builds, whose frames are much smaller.
const SMALL_STACK: usize = if cfg!(debug_assertions) { 512 << 10 } else { 256 << 10 };

fn on_small_stack(globals: String, value: String) -> Result<(), String> {
    let text = format!("{globals}\nfloat4 main(float4 a : A) : SV_Target {{ return {value}; }}");
    let compile = move || ferrofx::compile(Source::new("test", &text), &options(Dialect::Hlsl2021));
    let thread = std::thread::Builder::new().stack_size(SMALL_STACK).spawn(compile).unwrap();
    thread.join().unwrap().map(drop).map_err(|error| error.to_string())
}

fn nest(open: &str, inner: &str, close: &str, depth: usize) -> String {
    format!("{}{inner}{}", open.repeat(depth), close.repeat(depth))
}

/// Gives the globals and the result of a shader that nests `depth` deep in one way.
type Nest = fn(usize) -> (String, String);

const BOX: &str =
    "template <class T> struct B { T v; }; template <int N> struct I { enum { v = N }; };";

const NESTS: &[(&str, Nest)] = &[
    ("struct instances", |depth| {
        let sum = "template <int N> struct S { enum { v = N + S<N - 1>::v }; };";
        (
            format!("{sum} template <> struct S<0> {{ enum {{ v = 0 }}; }};"),
            format!("S<{depth}>::v"),
        )
    }),
    ("function instances", |depth| {
        let step = "template <int N> float f(float x) { return f<N - 1>(x) * x; }";
        (
            format!("{step} template <> float f<0>(float x) {{ return x; }}"),
            format!("f<{depth}>(a.x)"),
        )
    }),
    ("variable instances", |depth| {
        let step = "template <int N> static const int v = 1 + v<N - 1>;";
        let deep_use = nest("abs(", &format!("v<{depth}>"), ")", 110);
        (format!("{step} template <> static const int v<0> = 0;"), deep_use)
    }),
    ("hidden instances", |depth| {
        let value = nest("abs(", "Before::v", ")", depth.min(100) - 4);
        let step = format!(
            "template <int N> struct S {{ typedef S<N - 1> Before; static const int v = {value}; }};"
        );
        (
            format!("{step} template <> struct S<0> {{ enum {{ v = 0 }}; }};"),
            nest("abs(", &format!("S<{depth}>::v"), ")", 110),
        )
    }),
    ("type arguments", |depth| {
        (BOX.into(), format!("({})0", nest("B<", "float", ">", depth)).replace("(B", "(float)(B"))
    }),
    ("value arguments", |depth| (BOX.into(), nest("I<", "1", ">::v", depth))),
    ("calls", |depth| {
        ("template <class T> T f(T x) { return x; }".into(), nest("f(", "a", ")", depth))
    }),
    ("operators", |depth| {
        let globals = "struct S { int operator[](int i) { return i; } }; static S s;";
        (globals.into(), nest("s[", "1", "]", depth))
    }),
    ("short circuits", |depth| (String::new(), nest("sin(a.x) > 0 && (", "true", ")", depth))),
    ("sizes", |depth| (String::new(), nest("sizeof(", "a", ")", depth))),
    ("namespaces", |depth| (nest("namespace n {", "", "}", depth), "a".into())),
    ("structs", |depth| {
        (nest("struct { struct S { void f() {", "", "} }; } s;", depth), "a".into())
    }),
    ("templates", |depth| {
        let opens: String =
            (0..depth).map(|at| format!("template <class T{at}> struct S{at} {{")).collect();
        (opens + &"};".repeat(depth), "a".into())
    }),
    ("blocks", |depth| {
        (
            format!(
                "void f(int i) {{ {} }}",
                nest("switch (i) { case 0: if (i) {", "", "} }", depth)
            ),
            "a".into(),
        )
    }),
];

#[test]
fn any_depth_compiles_or_names_a_limit_on_a_small_stack() {
    for (name, source) in NESTS {
        let too_deep = if name.ends_with("instances") { 5000 } else { 1100 };
        for depth in [6, 12, 20, 30, 40, 60, 120, too_deep] {
            let (globals, value) = source(depth);
            match on_small_stack(globals, value) {
                Ok(()) => assert!(depth < too_deep, "{depth} {name} are accepted"),
                Err(error) => assert!(
                    depth > 6 && (error.contains("limit") || error.contains("nested")),
                    "{depth} {name}: {error}"
                ),
            }
        }
    }
}

#[test]
fn endless_templates_name_their_limit() {
    for (globals, value, limit) in [
        ("template <int N> float f() { return f<N + 1>(); }", "f<0>()", "1024 instances within"),
        (
            "template <class T> struct S { static const int v = S<S<T> >::v; };",
            "S<int>::v",
            "1024 instances within",
        ),
        ("template <int N> static const int v = v<N + 1>;", "v<0>", "1024 instances within"),
        (
            "template <int N> float f() { return f<2 * N>() + f<2 * N + 1>(); }",
            "f<1>()",
            "50000 instances",
        ),
    ] {
        let error = on_small_stack(globals.into(), value.into()).unwrap_err();
        assert!(error.contains(&format!("limit of {limit}")), "{globals}: {error}");
    }
}

/// Its items mean something else after each prelude, and whichever comes first makes an instance.
const LIBRARY: &str = "
    #define SUM(...) (0 + __VA_ARGS__)
    template <class T> T twice(T x) { return x + x; }
    template <class T> struct Box { T v; T get() { return v; } };
    struct Holder { Box<float> box; float get() { return twice(box.get()); } };
    enum Mode { Off, On = STEP };
    struct Bits { uint a : 4; uint b : 4; };
    float byMode(Mode m) { return m; }
    float byMode(int i) { return -i; }
    float plain(float x) { return SUM(x) * STEP + byMode(On); }
    float instance(float x) { return twice(x) + twice(int(x)); }
    float through(Holder h) { return h.box.get() + h.get(); }
    float bits(uint x) { Bits s = {x, 2}; s.b += x; return s.a + s.b; }
    float lazy(float x) { static float first = x; return x > 0 && sin(x) > 0 ? first : pick(x); }
    float counted(float x) { return x + __COUNTER__; }
    float all(float x) { Holder h = {x}; return plain(x) + instance(x) + through(h) + bits(x) + lazy(x) + counted(x); }";

#[test]
fn reuse_is_invisible() {
    const PRELUDES: [&str; 7] = [
        "float pick(float x) { return 1; }",
        "static const int k = __COUNTER__; float pick(float x) { return 1; }",
        "template <class T> T pick(T x) { return 2; }",
        "template <class T> T pick(T x) { return 2; } template <> float pick(float x) { return 3; }",
        "namespace a { float pick(float x) { return 4; } } using namespace a;",
        "namespace a { float pick(float x) { return 4; } }",
        "template <class T> T twice(T x); float pick(float x) { return twice(x); }",
    ];
    let outcome = |result: Result<Output<Vec<u8>>, Error>| {
        result.map(|it| it.value).map_err(|it| it.to_string())
    };
    let (warm, mut compiled) = (Compiler::new(), 0);
    for job in 0..84 {
        let (prelude, step) = (PRELUDES[job / 3 % PRELUDES.len()], job / 42 + 1);
        let dialect = if job % 11 == 10 { Dialect::Fxc } else { Dialect::Hlsl2021 };
        let text = format!(
            "#define STEP {step}\n{prelude}\n#include <header>\nfloat4 main(float x : X) : SV_Target {{ return all(x); }}"
        );
        let [first, second] = [&warm, &Compiler::new()].map(|compiler| {
            outcome(compiler.compile(
                Source::new("test", &text).includes(&mut Header(LIBRARY)),
                &options(dialect),
            ))
        });
        assert_eq!(first, second, "{text}");
        compiled += usize::from(first.is_ok());
    }
    assert!(compiled > 60, "only {compiled} jobs compiled");
}

#[test]
fn a_feature_of_a_later_dialect_names_it() {
    for (dialect, text, later) in [
        (Dialect::Hlsl2016, "enum E { A };", "--hlsl 2017"),
        (Dialect::Hlsl2018, "template <class T> T f(T x) { return x; }", "--hlsl 2021"),
        (Dialect::Hlsl2018, "struct S { uint a : 3; };", "--hlsl 2021"),
    ] {
        let error =
            Compiler::new().check(Source::new("test", text), &options(dialect)).err().unwrap();
        assert!(
            error
                .messages
                .iter()
                .any(|it| it.help.as_ref().is_some_and(|help| help.contains(later))),
            "{text}"
        );
    }
}
