//! Debug information in SPIR-V and for AMD's GPUs.

use std::collections::HashMap;

use ferrofx::spirv::{Api, Features, Options};
use ferrofx::{CompileFlags, Shader};
use ferrofx_probe::tools::filter;
use ferrofx_testing::need_tool;

use crate::spirv::Listing;
use crate::{shader, shader_with};

const SHADER: &str = include_str!("../../../../tests/cases/debugged.hlsl");

fn debugged(profile: &str, hlsl: &str) -> Shader {
    let flags = CompileFlags::DEBUG | CompileFlags::SKIP_OPTIMIZATION;
    shader_with(&ferrofx::Options::new(profile).unwrap().flags(flags), hlsl).unwrap()
}

/// Each instruction's words from its opcode on; for an extended one, from its name. Strings, numbers and the names of
/// functions and variables stand in place of their ids, and an inlined call's line in place of the call.
fn instructions(listing: &Listing) -> Vec<String> {
    let mut meanings = HashMap::<&str, String>::new();
    let spell = |line| {
        let (id, rest) = str::split_once(line, " = ").unwrap_or(("", line));
        let words = rest.split(' ').skip(if rest.starts_with("OpExtInst ") { 3 } else { 0 });
        let words: Vec<_> =
            words.map(|it| meanings.get(it).cloned().unwrap_or_else(|| it.to_owned())).collect();
        match &*words[0] {
            "OpString" | "DebugFunction" | "DebugLocalVariable" | "DebugInlinedAt"
            | "DebugSource" => meanings.insert(id, words[1].trim_matches('"').to_owned()),
            "OpConstant" => meanings.insert(id, words[2].clone()),
            "DebugExpression" => meanings.insert(id, "at".into()),
            _ => None,
        };
        words.join(" ")
    };
    listing.0.lines().map(spell).collect()
}

#[test]
fn spirv_has_sources_calls_and_variables() {
    for profile in ["ps_5_0", "ps_6_0"] {
        let listing = Listing::of(&debugged(profile, SHADER), &Options::default());
        listing.has(&[SHADER, "DebugEntryPoint", "DebugFunctionDefinition"]);
        let all = instructions(&listing);
        let before_root = &all[..all.iter().position(|it| it.starts_with("Sqrt")).unwrap()];
        let last = |name| before_root.iter().rfind(|it| it.starts_with(name)).unwrap();
        assert_eq!(last("DebugScope"), "DebugScope shade 16");
        assert_eq!(last("DebugLine"), "DebugLine test.hlsl 7 7 0 0");
        assert!(last("DebugValue").starts_with("DebugValue facing "));
        assert!(all.contains(&"DebugValue sum 0.25 at".into()));
        let sets =
            |name: &str, path| all.iter().any(|it| it.starts_with(name) && it.ends_with(path));
        assert!(sets("DebugValue turn ", "at 1") && sets("DebugValue taps ", "at 2 1"));
    }
}

#[test]
fn without_the_extension_there_are_only_lines() {
    let hlsl = "float4 main(float4 a : TEXCOORD) : SV_Target\n{\n    return sqrt(a);\n}";
    let (mut lacking, mut opengl) = (Options::default(), Options::default());
    (lacking.missing, opengl.api) = (Features::NON_SEMANTIC_INFO, Api::OpenGl);
    for (profile, options) in [("ps_3_0", &lacking), ("ps_5_0", &lacking), ("ps_5_0", &opengl)] {
        let listing = Listing::of(&debugged(profile, hlsl), options);
        listing.has(&["OpString \"test.hlsl\""]);
        listing.lacks(&["NonSemantic"]);
        let before = &listing.0[..listing.0.find(" Sqrt ").unwrap()];
        assert_eq!(before[before.rfind("OpLine").unwrap()..].split(' ').nth(2), Some("3"));
    }
    Listing::of(&shader("ps_5_0", hlsl), &Options::default()).lacks(&["OpLine", "NonSemantic"]);
}

#[test]
fn machine_code_has_source_lines() {
    need_tool("llc-19");
    let module = debugged("ps_5_0", SHADER).to_amdgpu(&Default::default()).unwrap();
    let code = filter("llc-19 -O1 -mcpu=gfx1030", module.text.as_bytes()).unwrap();
    let before = &code[..code.find("v_sqrt_f32").unwrap()];
    assert!(before[before.rfind(".loc").unwrap()..].contains("; test.hlsl:7:"), "{code}");
}
