//! Long input compiles, and deep input is refused by name, all on a 256 KB stack.

use ferrofx::Options;
use ferrofx_lab::excess::EXCESSES;
use ferrofx_lab::jobs::Job;
use ferrofx_lab::scaling::SHAPES;

use crate::on_small_stack;

fn compile(source: String) -> Result<(), String> {
    on_small_stack(|| {
        let bytecode =
            Job::new("limits.hlsl", source, Options::new("ps_5_0").unwrap()).compile()?;
        ferrofx::translate(&bytecode, &Default::default())
            .map(drop)
            .map_err(|error| error.to_string())
    })
}

fn shader(globals: &str, body: &str) -> String {
    format!("{globals}\nfloat4 main(float4 a : A) : SV_Target {{ {body} return a; }}")
}

fn numbered(count: usize, text: impl Fn(usize) -> String) -> String {
    (0..count).map(text).collect()
}

#[test]
fn long_shaders_compile() {
    for shape in SHAPES {
        assert_eq!(compile((shape.source)(1000)), Ok(()), "{}", shape.name);
    }
    let sum = shader("", &format!("a = a{};", numbered(1000, |i| format!(" + a.yzwx * {i}"))));
    assert_eq!(compile(sum), Ok(()));
    let chain =
        shader("", &(numbered(200, |i| format!("if (a.x < {i}) a *= {i}; else ")) + "a = 0;"));
    assert_eq!(compile(chain), Ok(()));
}

/// Gives a shader that nests `depth` deep in one way.
type Nest = fn(usize) -> String;

const NESTS: &[(&str, Nest)] = &[
    ("blocks", |depth| shader("", &format!("{}a *= a;{}", "{".repeat(depth), "}".repeat(depth)))),
    ("branches", |depth| {
        shader("", &format!("{}a *= a;", numbered(depth, |i| format!("if (a.x > {i}) "))))
    }),
    ("loops", |depth| {
        shader("", &format!("{}a *= a;", numbered(depth, |i| format!("while (a.x < {i}) "))))
    }),
    ("arguments", |depth| {
        shader("", &format!("a = {}a{};", "sin(".repeat(depth), ")".repeat(depth)))
    }),
    ("negations", |depth| shader("", &format!("a = {}a;", "- ".repeat(depth)))),
    ("indices", |depth| {
        shader("int t[8];", &format!("a = {}0{};", "t[".repeat(depth), "]".repeat(depth)))
    }),
    ("assignments", |depth| shader("", &format!("{}a;", "a += ".repeat(depth)))),
    ("initialisers", |depth| {
        shader("", &format!("float4 b = {}a{}; a = b;", "{".repeat(depth), "}".repeat(depth)))
    }),
    ("calls", |depth| {
        let functions =
            numbered(depth, |i| format!("float4 f{}(float4 x) {{ return f{i}(x) * x; }}\n", i + 1));
        shader(
            &format!("float4 f0(float4 x) {{ return x; }}\n{functions}"),
            &format!("a = f{depth}(a);"),
        )
    }),
    ("structs", |depth| {
        let structs = numbered(depth, |i| format!("struct S{} {{ S{i} s; }};\n", i + 1));
        shader(&format!("struct S0 {{ float4 s; }};\n{structs}S{depth} g;"), "a = (float4)g;")
    }),
    ("namespaces", |depth| {
        shader(&format!("{}{}", "namespace n {".repeat(depth), "}".repeat(depth)), "")
    }),
];

#[test]
fn any_depth_compiles_or_names_a_limit() {
    for (name, source) in NESTS {
        assert_eq!(compile(source(12)), Ok(()), "{name}");
        for depth in [30, 48, 60, 95, 120, 190, 5000] {
            match compile(source(depth)) {
                Ok(()) => {
                    assert!(depth < 5000 || *name == "negations", "{depth} {name} are accepted")
                }
                Err(error) => assert!(
                    error.contains("limit") || error.contains("nested"),
                    "{depth} {name}: {error}"
                ),
            }
        }
    }
}

#[test]
fn a_refusal_names_its_limit() {
    for excess in EXCESSES.iter().filter(|excess| excess.is_quick) {
        let error = on_small_stack(|| excess.job().compile()).unwrap_err();
        assert!(error.contains(&format!("limit of {}", excess.limit)), "{}: {error}", excess.name);
    }
}
