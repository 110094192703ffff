//! Each file in `tests/model6/` is a shader that the probes' device cannot run, with what its SPIR-V must say.
//!
//! Its first line is `// PROFILE`. A line `// has TEXT` or `// lacks TEXT` is about the listing of the module, which
//! must be valid. In a file with `// ----` lines, each part is a shader, and `// error TEXT` is about its refusal.

use ferrofx::{Options, Source};
use ferrofx_testing::root;

use crate::shader_with;
use crate::spirv::Listing;

fn check(text: &str) {
    let notes = |word: &str| {
        let prefix = format!("// {word} ");
        Vec::from_iter(text.lines().filter_map(|line| line.strip_prefix(&prefix)))
    };
    let options = Options::new(&text.lines().next().unwrap()["// ".len()..]).unwrap();
    let shader = shader_with(&options, text);
    if let [words] = notes("error")[..] {
        let Err(error) = shader.and_then(|shader| shader.to_spirv(&Default::default())) else {
            panic!("this must be refused:\n{text}");
        };
        return assert!(error.to_string().contains(words), "`{words}` is not in: {error}");
    }
    let shader = shader.unwrap_or_else(|error| panic!("{error}\n{text}"));
    let listing = Listing::of(&shader, &Default::default());
    assert!(!notes("has").is_empty(), "this checks nothing:\n{text}");
    listing.has(&notes("has"));
    listing.lacks(&notes("lacks"));
}

fn check_file(name: &str) {
    let text = std::fs::read_to_string(root().join("tests/model6").join(name)).unwrap();
    text.split("// ----\n").for_each(check);
}

#[test]
fn vulkan_attributes_are_obeyed() {
    check_file("attributes.hlsl");
}

#[test]
fn inputs_heaps_and_samples_have_their_vulkan_forms() {
    check_file("features.hlsl");
}

#[test]
fn rays_and_meshes_have_their_vulkan_forms() {
    check_file("stages.hlsl");
}

#[test]
fn what_is_missing_or_wrong_is_refused_by_name() {
    check_file("refusals.hlsl");
}

#[test]
fn dxil_and_the_other_back_ends_refuse_by_name() {
    let hlsl = "float4 main(float4 a : A) : SV_Target { return WaveActiveSum(a); }";
    let options = Options::new("ps_6_0").unwrap();
    let error = ferrofx::compile(Source::new("test.hlsl", hlsl), &options).unwrap_err();
    assert!(error.to_string().contains("DXIL"), "{error}");
    let error = shader_with(&options, hlsl).unwrap().to_amdgpu(&Default::default()).unwrap_err();
    assert!(error.to_string().contains("`wave`"), "{error}");
}
