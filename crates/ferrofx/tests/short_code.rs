//! The shape of the code: what a listing must hold, what it must not, and how long it may be.

use ferrofx::{CompileFlags, Options, Source};

fn instructions(profile: &str, hlsl: &str) -> Vec<String> {
    let options = match profile.strip_suffix("+16") {
        Some(profile) => Options::new(profile).unwrap().flags(CompileFlags::ENABLE_16BIT_TYPES),
        None => Options::new(profile).unwrap(),
    };
    let bytecode = ferrofx::compile(Source::new("test.hlsl", hlsl), &options).unwrap().value;
    let listing = ferrofx::disassemble(&bytecode, &Default::default()).unwrap();
    if let Some((_, functions)) = listing.split_once("\ndefine ") {
        let is_code =
            |line: &&str| line.starts_with("  ") && !line.starts_with("   ") && line.trim() != "]";
        return functions.lines().filter(is_code).map(|line| line.trim().into()).collect();
    }
    let others = ["//", "dcl", "def", "{", profile];
    let lines = listing.lines().map(str::trim);
    let code =
        lines.filter(|line| !line.is_empty() && !others.iter().any(|it| line.starts_with(it)));
    code.map(String::from).collect()
}

#[test]
fn each_shader_has_the_code_that_its_row_says() {
    let mut wrong = Vec::new();
    let tables = [include_str!("short_code.tsv"), include_str!("short_dxil.tsv")];
    for row in tables.iter().flat_map(|table| table.lines()).filter(|row| !row.starts_with('#')) {
        let [profile, most, present, absent, hlsl] = row.split('\t').collect::<Vec<_>>()[..] else {
            panic!("a row has five columns: {row}");
        };
        let code = instructions(profile, hlsl);
        let has = |pattern: &str| {
            code.iter().any(|line| pattern.split('*').all(|part| line.contains(part)))
        };
        if code.len() > most.parse().unwrap()
            || !present.split_terminator(';').all(has)
            || absent.split_terminator(';').any(has)
        {
            wrong.push(format!("{row}\n{}", code.join("\n")));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
}

#[test]
fn what_the_validator_would_refuse_is_an_error() {
    const MESH: &str =
        "struct V { float4 p : SV_Position; }; [outputtopology(\"triangle\")] [numthreads(4, 1, 1)]
        void main(uint i : SV_GroupIndex, out vertices V v[4], out indices uint3 t[1])";
    const TASK: &str = "struct P { uint n; }; [numthreads(4, 1, 1)] void main(uint i : SV_GroupID)";
    const COMPUTE: &str = "RWBuffer<uint> b; [numthreads(1, 1, 1)] void main()";
    for (profile, head, body, message) in [
        ("ms_6_5", MESH, "if (i) SetMeshOutputCounts(4, 1); v[i].p = 0;", "every path"),
        (
            "ms_6_5",
            MESH,
            "if (i) SetMeshOutputCounts(4, 1); else SetMeshOutputCounts(0, 0);",
            "only one place",
        ),
        ("ms_6_5", MESH, "SetMeshOutputCounts(4, 1); t[0].y = i;", "all at once"),
        ("as_6_5", TASK, "P p = { i }; if (i) DispatchMesh(1, 1, 1, p);", "cannot be in a branch"),
        (
            "ms_6_5",
            &format!("groupshared float g[7169]; {MESH}"),
            "SetMeshOutputCounts(4, 1); v[i].p = g[i];",
            "past its 28672 bytes",
        ),
        (
            "ms_6_5",
            &MESH.replace("v[4]", "v[225]").replace("};", "float4 a[8] : A; };"),
            "",
            "take 36864 bytes",
        ),
        (
            "as_6_5",
            &TASK.replace("n;", "n[4097];"),
            "P p; DispatchMesh(1, 1, 1, p);",
            "takes 16388 bytes",
        ),
        (
            "as_6_5",
            &TASK.replace("uint n;", ""),
            "P p; DispatchMesh(1, 1, 1, p);",
            "at least 4 bytes",
        ),
        (
            "ps_6_0",
            "float main(float4 p : SV_Position) : SV_DepthLessEqual",
            "return 1;",
            "the pixel's centre",
        ),
        (
            "cs_6_0",
            &COMPUTE.replace("RWBuffer<uint> b", "RWStructuredBuffer<uint> b[2]"),
            "b[0].IncrementCounter(); b[1].DecrementCounter();",
            "but not both",
        ),
        ("cs_6_0", COMPUTE, "if (b[1]) for (;;) b[0]++;", "never ends"),
    ] {
        let hlsl = format!("{head} {{ {body} }}");
        let outcome =
            ferrofx::compile(Source::new("test.hlsl", &hlsl), &Options::new(profile).unwrap());
        let error = outcome.map(drop).expect_err(body).to_string();
        assert!(error.contains(message), "{error}");
    }
}
