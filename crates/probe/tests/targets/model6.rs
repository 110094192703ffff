//! Each file in `tests/model6/` is a shader that the probes' device cannot run, with what its SPIR-V must say.
//!
//! Its first line is `// PROFILE`. A line `// has TEXT` or `// lacks TEXT` is about the listing of the module, which
//! must be valid. In a file with `// ----` lines, each part is a shader, and `// error TEXT` is about its refusal.
//! After `// dxc ARGUMENTS` in place of a profile, the module is that of `dxc -spirv`.

use ferrofx::{Compiler, Options, dxc};
use ferrofx_probe::tools::filter;
use ferrofx_testing::{need_tool, root};

use crate::shader_with;
use crate::spirv::Listing;

/// The listing, or the errors.
fn by_dxc(arguments: &str, text: &str) -> Result<Listing, String> {
    let words = arguments.split(' ').chain(["-spirv", "test.hlsl"]);
    let parsed = dxc::Arguments::parse(words, dxc::Caller::Library).map_err(|it| it.to_string())?;
    let outcome = dxc::compile(&Compiler::new(), &parsed, text.as_bytes(), &mut dxc::Files);
    let module = outcome.products.and_then(|it| it.object).ok_or(outcome.messages)?;
    let target = arguments.split(' ').find_map(|it| it.strip_prefix("-fspv-target-env="));
    let target = target.unwrap_or("vulkan1.0");
    need_tool("spirv-val");
    filter(&format!("spirv-val --target-env {target} --relax-block-layout -"), &module).unwrap();
    Ok(Listing(filter("spirv-dis --no-indent -", &module).unwrap()))
}

fn by_ferrofx(profile: &str, text: &str) -> Result<Listing, String> {
    let shader = shader_with(&Options::new(profile).unwrap(), text).map_err(|it| it.to_string())?;
    shader.to_spirv(&Default::default()).map_err(|it| it.to_string())?;
    Ok(Listing::of(&shader, &Default::default()))
}

fn check(text: &str) {
    let notes = |word: &str| {
        let prefix = format!("// {word} ");
        Vec::from_iter(text.lines().filter_map(|line| line.strip_prefix(&prefix)))
    };
    let head = &text.lines().next().unwrap()["// ".len()..];
    // The notes are left out, as a module may embed its source.
    let source = String::from_iter(text.split_inclusive('\n').filter(|it| !it.starts_with("// ")));
    let listing = match head.strip_prefix("dxc ") {
        Some(arguments) => by_dxc(arguments, &source),
        None => by_ferrofx(head, text),
    };
    if let [words] = notes("error")[..] {
        let Err(error) = listing else {
            panic!("this must be refused:\n{text}");
        };
        return assert!(error.contains(words), "`{words}` is not in: {error}");
    }
    let listing = listing.unwrap_or_else(|error| panic!("{error}\n{text}"));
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
fn dxc_binds_resources_by_its_own_rules() {
    check_file("dxc-bindings.hlsl");
}

#[test]
fn dxc_declares_buffers_and_varyings_with_their_own_types() {
    check_file("dxc-types.hlsl");
}

#[test]
fn dxc_keeps_a_module_to_its_target() {
    check_file("dxc-target.hlsl");
}

#[test]
fn what_is_missing_or_wrong_is_refused_by_name() {
    check_file("refusals.hlsl");
}

#[test]
fn a_back_end_without_model_6_refuses_by_name() {
    let hlsl = "float4 main(float4 a : A) : SV_Target { return WaveActiveSum(a); }";
    let options = Options::new("ps_6_0").unwrap();
    let error = shader_with(&options, hlsl).unwrap().to_amdgpu(&Default::default()).unwrap_err();
    assert!(error.to_string().contains("`wave`"), "{error}");
}
