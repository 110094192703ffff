//! Shaders that grow in one way, to show that time and memory grow no faster.

pub struct Shape {
    pub name: &'static str,
    /// A `ps_5_0` shader of the given size.
    pub source: fn(usize) -> String,
}

pub fn repeat(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|index| line(index) + "\n").collect()
}

pub fn shader(globals: &str, body: &str) -> String {
    format!(
        "float4 k; uint n;\n{globals}float4 main(float4 a : A) : SV_Target\n{{\n{body}return a;\n}}\n"
    )
}

pub const SHAPES: &[Shape] = &[
    Shape {
        name: "statements",
        source: |size| shader("", &repeat(size, |i| format!("a = a.yzwx * k + {i};"))),
    },
    Shape {
        name: "branches",
        source: |size| {
            shader("", &repeat(size, |i| format!("[branch] if (a.x < {i}) a = a.yzwx * k;")))
        },
    },
    Shape {
        name: "early returns",
        source: |size| {
            shader("", &repeat(size, |i| format!("if (a.x > {i}) return a * k; a = a.yzwx - k;")))
        },
    },
    Shape {
        name: "loop exits",
        source: |size| {
            shader(
                "",
                &format!(
                    "[loop] while (a.y < k.y) {{\n{}}}\n",
                    repeat(size, |i| format!("a = a.yzwx * k; if (a.x > {i}) break;"))
                ),
            )
        },
    },
    Shape {
        name: "locals",
        source: |size| {
            shader(
                "",
                &format!(
                    "float4 v0 = a;\n{}a = v{size};\n",
                    repeat(size, |i| format!("float4 v{} = v{i}.yzwx * k;", i + 1))
                ),
            )
        },
    },
    Shape {
        name: "functions",
        source: |size| {
            shader(
                &repeat(size, |i| format!("float4 f{i}(float4 x) {{ return x.yzwx * k + {i}; }}")),
                &repeat(size, |i| format!("a = f{i}(a);")),
            )
        },
    },
    Shape {
        name: "macros",
        source: |size| {
            shader(
                &repeat(size, |i| format!("#define M{i}(x) (x.yzwx * k + {i})")),
                &repeat(size, |i| format!("a = M{i}(a);")),
            )
        },
    },
    Shape {
        name: "array length",
        source: |size| {
            shader(
                "",
                &format!(
                    "float4 v[{size}];\n{}a = v[{size} - 1];\n",
                    repeat(size, |i| format!("v[{i}] = a = a.yzwx * k;"))
                ),
            )
        },
    },
    Shape {
        name: "cases",
        source: |size| {
            let cases = repeat(size, |i| format!("case {i}: a = a.yzwx * {i}; break;"));
            shader("", &format!("switch (n) {{\n{cases}}}\n"))
        },
    },
    Shape {
        name: "loops",
        source: |size| shader("", &repeat(size, |i| format!("while (a.x < {i}) a = a.yzwx * k;"))),
    },
    Shape {
        name: "struct members",
        source: |size| {
            shader(
                &format!("struct S {{\n{}}};\n", repeat(size, |i| format!("float m{i};"))),
                &format!("S s;\n{}", repeat(size, |i| format!("a.x = s.m{i} = a.x * k.x;"))),
            )
        },
    },
    Shape {
        name: "types",
        source: |size| {
            shader(
                &repeat(size, |i| format!("struct S{i} {{ float4 m; }};")),
                &repeat(size, |i| format!("S{i} s{i} = {{ a.yzwx * k }}; a = s{i}.m;")),
            )
        },
    },
    Shape {
        name: "statics",
        source: |size| {
            shader(
                &repeat(size, |i| format!("static float4 s{i} = {i};")),
                &repeat(size, |i| format!("a = s{i} += a.yzwx * k;")),
            )
        },
    },
    Shape {
        name: "warnings",
        source: |size| shader("", &repeat(size, |_| "a.xy = a.yzw * k.xyz;".into())),
    },
    // A constant buffer holds at most 16,384 floats.
    Shape {
        name: "buffer members",
        source: |size| {
            shader(
                &format!("cbuffer B {{\n{}}};\n", repeat(size / 4, |i| format!("float m{i};"))),
                &repeat(size / 4, |i| format!("a = a.yzwx * m{i};")),
            )
        },
    },
];
