//! Shader models 1 to 3 and `level_9`: each uniform gets FXC's register, and each refusal FXC's code.

use ferrofx::{CompileFlags, Options, Severity, Source};

/// The rows of a listing that name a register, or the code of the first error.
fn outcome(profile: &str, flags: &str, hlsl: &str) -> String {
    let flags = CompileFlags::from_bits_retain(u32::from_str_radix(flags, 16).unwrap());
    let options = Options::new(profile).unwrap().flags(flags);
    let bytecode = match ferrofx::compile(Source::new("test.hlsl", hlsl), &options) {
        Ok(output) => output.value,
        Err(error) => {
            let first = error.messages.iter().find(|it| it.severity == Severity::Error);
            return format!("X{}", first.and_then(|it| it.code).unwrap_or(0));
        }
    };
    let listing = ferrofx::disassemble(&bytecode, &Default::default()).unwrap();
    let tables = ["// Registers:", "mappings:"].into_iter().filter_map(|title| listing.find(title));
    let start = tables.min().unwrap_or(listing.len());
    let is_register = |word: &&str| {
        let number = word.strip_prefix("clip").or(word.strip_prefix(['b', 'i', 'c', 's']));
        number.is_some_and(|number| number.parse::<u32>().is_ok())
    };
    let rows = listing[start..].lines().filter_map(|line| line.strip_prefix("// "));
    let rows = rows.map(|row| row.split_whitespace().collect::<Vec<_>>());
    let rows = rows.filter(|words| words.iter().any(is_register)).map(|words| words.join(" "));
    rows.collect::<Vec<_>>().join("; ")
}

#[test]
fn registers_and_refusals_are_fxcs() {
    let mut wrong = Vec::new();
    for row in include_str!("direct3d9.tsv").lines().filter(|row| !row.starts_with('#')) {
        let [profile, flags, expected, hlsl] = row.split('\t').collect::<Vec<_>>()[..] else {
            panic!("a row has four columns: {row}");
        };
        let found = outcome(profile, flags, hlsl);
        if found != expected {
            wrong.push(format!("{profile} {hlsl}\n  expected {expected}\n  found    {found}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

/// Asserts that a `vs_2_0` shader whose `main` has `statements` holds all of `present` and none of `absent`.
fn assert_code(statements: &str, present: &[&str], absent: &[&str]) {
    let hlsl = format!(
        "float4 a[8]; float4x4 m[4]; int n; float4 main(float4 p : POSITION) : POSITION {{ {statements} return p; }}"
    );
    let options = Options::new("vs_2_0").unwrap();
    let bytecode = ferrofx::compile(Source::new("test.hlsl", &hlsl), &options).unwrap().value;
    let listing = ferrofx::disassemble(&bytecode, &Default::default()).unwrap();
    let holds = |text: &&str| listing.contains(text);
    assert!(present.iter().all(holds) && !absent.iter().any(holds), "{statements}\n{listing}");
}

#[test]
fn a_counter_that_only_indexes_is_the_loop_register() {
    let counter = ["mova ", "add ", "rep "];
    assert_code("for (int i = 0; i < n; i++) p *= a[i + 2];", &["loop aL, i0", "c2[aL]"], &counter);
    assert_code(
        "[loop] for (int i = 1; i < 4; i++) p = mul(p, m[i]);",
        &["defi i0, 3, 4, 4, 0", "c3[aL]"],
        &counter,
    );
    assert_code("[loop] for (int i = 0; i < n; i++) p = mul(p, m[i]);", &["rep i0"], &["aL"]);
}

#[test]
fn a_count_that_has_only_an_integer_register_keeps_its_loop() {
    let hlsl = "int n : register(i3); float4 a[2];
        float4 main(float4 p : POSITION) : POSITION { for (int i = 0; i < n; i++) p += a[i]; return p; }";
    assert_eq!(outcome("vs_2_0", "0", hlsl), "n i3 1; a c0 2");
}

#[test]
fn lit_is_one_instruction() {
    let parts = ["slt ", "max ", "min ", "pow ", "log "];
    assert_code("p = lit(p.x, p.y, p.z);", &["lit "], &parts);
    assert_code("p *= lit(dot(p, a[0]), dot(p, a[1]), 8).z;", &["lit "], &parts);
    assert_code("p = p.x > 0 && p.y > 0 ? pow(p.y, p.z) : 0;", &[], &["lit "]);
}

#[test]
fn a_matrix_of_equal_rows_rounds_as_any_other_does() {
    assert_code("p = mul(float4x3(p.xyz, p.xyz, p.xyz, p.xyz), a[0].xyz);", &["dp3 "], &["mad "]);
}

#[test]
fn a_sampler_array_is_listed_as_its_lowest_element_in_use() {
    let hlsl = "sampler s[3]; float4 main(float4 p : TEXCOORD) : COLOR { return tex2D(s[2], p) + texCUBE(s[1], p); }";
    let bytecode =
        ferrofx::compile(Source::new("test.hlsl", hlsl), &Options::new("ps_3_0").unwrap());
    let listing = ferrofx::disassemble(&bytecode.unwrap().value, &Default::default()).unwrap();
    assert!(listing.contains("samplerCUBE s[3];"), "{listing}");
}
