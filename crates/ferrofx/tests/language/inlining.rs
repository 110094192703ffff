//! What lowering decides for one inlined copy of a function stays with that copy, however deep it lies.

use ferrofx::{Options, Source};

fn compile(source: &str) -> Vec<u8> {
    let options = Options::new("ps_5_0").unwrap();
    ferrofx::compile(Source::new("inlined.hlsl", source), &options).unwrap().value
}

fn listing(source: &str) -> String {
    ferrofx::disassemble(&compile(source), &Default::default()).unwrap()
}

#[test]
fn precise_counts_only_where_it_marks_a_computed_value() {
    let shader = |declarations: &str, statement: &str| {
        compile(&format!(
            "float4 tint; int lane; {declarations}
            float4 main(float4 v : TEXCOORD) : SV_Target {{ {statement} return v[lane] + tint * 0; }}"
        ))
    };
    let (plain, function) =
        (shader("", ""), "float exact(float x) { precise float y = x; return y; }");
    assert_eq!(shader(function, ""), plain);
    assert_eq!(shader(function, "if (false) v.x = exact(v.y);"), plain);
    assert_eq!(shader("struct Unused { precise float x; };", "precise float one = 1;"), plain);
    assert_ne!(shader(function, "v.x = exact(v.y * 0);"), shader(function, "v.x = v.y * 0;"));
}

#[test]
fn an_array_moves_to_memory_only_in_the_copy_that_indexes_it() {
    let shader = |body: &str| {
        listing(&format!(
            "Texture2D layers[4]; int chosen;
            int remap(int at, bool swap) {{
                int order[4] = {{ 3, 1, 0, 2 }};
                [branch] if (swap) order[0] = 2;
                return order[at];
            }}
            float4 main(float2 uv : TEXCOORD) : SV_Target {{ float4 sum = 0; {body} return sum; }}"
        ))
    };
    let two_calls = "sum = layers[remap(1, uv.x > 0)].Load(0) * remap(chosen, uv.y > 0);";
    let two_iterations = "[unroll] for (int i = 0; i < 2; i++) {
        int at = remap(i == 0 ? 1 : chosen, uv[i] > 0);
        if (i == 0) sum += layers[at].Load(0); else sum *= at;
    }";
    for listing in [two_calls, two_iterations].map(shader) {
        assert_eq!(listing.matches("dcl_indexableTemp").count(), 1, "{listing}");
        assert!(listing.contains("(float,float,float,float) t1"), "{listing}");
    }
}

#[test]
fn a_loop_that_one_call_cannot_unroll_is_unrolled_in_the_next() {
    let shader = |result: &str| {
        listing(&format!(
            "Texture2D source; int radius;
            float4 row_sum(int2 at, int radius) {{
                float4 sum = 0;
                for (int i = 0; i < radius; i++) sum += source.Load(int3(at, 0), int2(i, 0));
                return sum;
            }}
            float4 main(float4 at : SV_Position) : SV_Target {{ return {result}; }}"
        ))
    };
    for result in [
        "false ? row_sum(at.xy, radius) : row_sum(at.xy, 3)",
        "true ? row_sum(at.xy, 3) : row_sum(at.xy, radius)",
    ] {
        assert_eq!(shader(result).matches("\nld_").count(), 3);
    }
}

#[test]
fn calls_nest_deeply_in_every_kind_of_expression_on_a_small_stack() {
    let forms = [
        "return INNER(x) + 1;",
        "float a[2] = { x, 1 }; return a[INNER(x) > 0];",
        "return t.Load(INNER(x)).x;",
        "float s, c; sincos(INNER(x), s, c); return s + c;",
        "float2 v = x; v[INNER(x) > 0] += 1; return v.x;",
        "[unroll] for (int i = 0; i < 1; i++) x = INNER(x); return x;",
    ];
    let function = |at: usize| {
        format!(
            "float f{at}(float x) {{ {} }}\n",
            forms[at % forms.len()].replace("INNER", &format!("f{}", at - 1))
        )
    };
    let source = format!(
        "Texture2D t; float f0(float x) {{ return x; }}\n{}float4 main(float x : X) : SV_Target {{ return f1500(x); }}",
        (1..=1500).map(function).collect::<String>()
    );
    let compiling =
        std::thread::Builder::new().stack_size(256 << 10).spawn(move || listing(&source));
    assert_eq!(compiling.unwrap().join().unwrap().matches("\nld_").count(), 250);
}
