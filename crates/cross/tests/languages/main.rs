//! GLSL as Mesa and glslang judge it, and MSL as far as it can be judged without Apple's compiler.

#[macro_use]
extern crate ferrofx_testing;

mod glsl;
mod msl;

use std::path::Path;

use ferrofx::{Error, Options, Shader, Source};
use ferrofx_testing::main;

const LIT: &str = "cbuffer Lighting : register(b3) { float4 sun; float3 sky; float haze; }
    Texture2D albedo : register(t2); SamplerState smooth_wrap, sharp;
    static const uint steps[] = { 1, 0x7fc00000, 3 };
    float4 main(float2 uv : TEXCOORD, uint n : N) : SV_Target {
        clip(uv.x);
        return albedo.Sample(smooth_wrap, uv) * sun + albedo.Sample(sharp, uv) * haze + steps[n]; }";

/// The text of a file in `cases`.
fn case(name: &str) -> String {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/languages/cases");
    std::fs::read_to_string(folder.join(format!("{name}.hlsl"))).expect(name)
}

fn shader(text: &str, profile: &str, entry: &str) -> Shader {
    let options = Options::new(profile).unwrap().entry(entry);
    Shader::from_hlsl(Source::new("test.hlsl", text), &options).unwrap().value
}

fn lifted(text: &str, profile: &str, entry: &str) -> Shader {
    let options = Options::new(profile).unwrap().entry(entry);
    Shader::from_bytecode(&ferrofx::compile(Source::new("", text), &options).unwrap().value)
        .unwrap()
}

fn places(translation: &ferrofx_cross::Translation) -> Vec<(&str, &str, u32)> {
    translation.bindings.iter().map(|it| (&*it.name, it.table, it.index)).collect()
}

/// Checks an error's words, and the line of the source that it points at.
#[track_caller]
fn assert_refusal<T>(result: Result<T, Error>, line: u32, words: &str) {
    let error = result.err().expect("it is refused");
    let place = error.messages[0].location.as_ref().map(|it| it.line);
    assert!(place == Some(line) && error.to_string().contains(words), "{error}");
}
