//! MSL, as Clang checks it against a stand-in for Metal's library.

use std::cell::RefCell;
use std::fmt::Write;

use ferrofx::spirv::{Options, Preset};
use ferrofx::{Error, Shader};
use ferrofx_cross::{MslOptions, Translation, to_msl};
use ferrofx_lab::jobs::check_shaders;
use ferrofx_probe::tools::filter;
use ferrofx_testing::need_tool;

use crate::{LIT, assert_refusal, case, lifted, places, shader};

const CLANG: &str = "clang++-19 -x c++ -std=c++20 -fsyntax-only -nostdinc -w -flax-vector-conversions=none \
    -Xclang -cl-single-precision-constant -";

fn msl(shader: &Shader) -> Result<Translation, Error> {
    to_msl(shader, &Options::default(), [3, 1])
}

/// Checks named texts in one run, each in a namespace of its own.
fn clang(texts: &[(String, String)]) -> Result<(), String> {
    need_tool("clang++-19");
    let mut unit = include_str!("metal_stdlib").to_owned();
    for (at, (name, text)) in texts.iter().enumerate() {
        let mut text = text.replace("#include", "//").replace("[[function_constant(0)]]", "= 0");
        // Its overloads differ only in their address spaces, which the stand-in lacks.
        if let Some(start) = text.find("struct spvUnsafeArray\n") {
            let end = start + text[start..].find("\n};").unwrap();
            let lines = "\n".repeat(text[start..end].lines().count() - 1);
            text.replace_range(
                start..end,
                &format!("struct spvUnsafeArray : array<T, Num> {{{lines}"),
            );
        }
        writeln!(unit, "namespace shader{at} {{\n#line 1 {name:?}\n{text}\n}}").unwrap();
    }
    filter(CLANG, unit.as_bytes()).map(drop)
}

#[test]
fn the_stand_in_catches_mistakes() {
    let text = msl(&shader(LIT, "ps_5_0", "main")).unwrap().text;
    let check = |from: &str, to: &str| clang(&[("lit".into(), text.replace(from, to))]);
    check("", "").unwrap();
    for (from, to) in [
        ("float2 uv", "float3 uv"),
        ("float2 uv", "uint2 uv"),
        (".sample(", ".read("),
        ("float haze", "double haze"),
    ] {
        assert!(check(from, to).is_err(), "`{to}` passes in\n{text}");
    }
}

#[test]
fn every_lookup_and_store_is_valid() {
    let (textures, names) = (case("textures"), case("names"));
    let pixel = ["Rows", "Planes", "Shadows", "Later", "Interpolated"]
        .map(|entry| (&textures, "ps_5_0", entry));
    let others =
        [(&textures, "cs_5_0", "Stores"), (&names, "vs_5_0", "VS"), (&names, "ps_5_0", "PS")];
    let mut texts = Vec::new();
    for (text, profile, entry) in pixel.into_iter().chain(others) {
        texts.extend(
            [shader, lifted]
                .map(|compile| (entry.into(), msl(&compile(text, profile, entry)).unwrap().text)),
        );
    }
    clang(&texts).unwrap_or_else(|why| panic!("{why}"));
}

#[test]
fn real_shaders_are_valid() {
    let texts = RefCell::new(Vec::new());
    check_shaders("samples.tsv", |job| {
        let is_lacked = |error: &Error| {
            ["geometry shaders", "into lines"].iter().any(|it| error.to_string().contains(it))
        };
        match msl(&job.shaders()?[0]) {
            Ok(translation) => texts.borrow_mut().push((job.to_string(), translation.text)),
            Err(error) if is_lacked(&error) => {}
            Err(error) => return Err(error.to_string()),
        }
        Ok(())
    });
    clang(&texts.borrow()).unwrap_or_else(|why| panic!("{why}"));
}

#[test]
fn slots_follow_from_the_registers_alone() {
    for bumps in [0, 1] {
        let text = format!("#define BUMPS {bumps}\n{}", case("metal-slots"));
        let text = msl(&shader(&text, "ps_5_0", "PS")).unwrap().text;
        assert!(text.contains("paint [[texture(1)]]"), "{text}");
    }
    let lit = msl(&shader(LIT, "ps_5_0", "main")).unwrap();
    assert_eq!(
        places(&lit)[1..],
        [("albedo", "texture", 2), ("smooth_wrap", "sampler", 0), ("sharp", "sampler", 1)]
    );
    for (name, table, index) in places(&lit).into_iter().skip(1) {
        assert!(lit.text.contains(&format!("{name} [[{table}({index})]]")), "{}", lit.text);
    }
    assert!(
        lit.text.contains("[[buffer(3)]]")
            && lit.text.contains(&format!(" {}(", lit.layout.entry_points[0].name))
    );
}

#[test]
fn sdl_gets_its_own_order_and_no_buffer_of_sizes() {
    let text = "cbuffer A : register(b0, space3) { uint at; }; Texture2D paint : register(t0, space2);
        SamplerState wrap : register(s0, space2); StructuredBuffer<float4> tints : register(t1, space2);
        float4 main(float2 uv : UV) : SV_Target { return paint.Sample(wrap, uv) * tints[at]; }
        float4 Count() : SV_Target { uint count, stride; tints.GetDimensions(count, stride); return count; }";
    let mut options = Options::default();
    options.layout.preset = Some(Preset::Sdl);
    let written = to_msl(&shader(text, "ps_5_1", "main"), &options, [2, 1]).unwrap().text;
    for part in ["[[buffer(0)]]", "tints [[buffer(1)]]", "[[texture(0)]]", "[[sampler(0)]]"] {
        assert!(written.contains(part), "no `{part}` in\n{written}");
    }
    assert!(!written.contains("buffer(25)"), "{written}");
    assert_refusal(
        to_msl(&shader(text, "ps_5_1", "Count"), &options, [2, 1]),
        4,
        "size of a buffer",
    );
}

/// The types of a struct's members.
fn members<'a>(text: &'a str, name: &str) -> Vec<&'a str> {
    let lines = text.lines().skip_while(|line| *line != format!("struct {name}")).skip(2);
    let types = Vec::from_iter(
        lines.take_while(|line| *line != "};").filter_map(|line| line.split_whitespace().next()),
    );
    assert!(!types.is_empty(), "no `{name}` in\n{text}");
    types
}

#[test]
fn tessellation_stages_agree_on_their_buffers() {
    let (text, mut feeding) = (case("tessellation"), MslOptions::default());
    feeding.feeds_hull_shader = true;
    for compile in [shader, lifted] {
        let [vertex, hull, domain] =
            [("vs_5_0", "VS"), ("hs_5_0", "HS"), ("ds_5_0", "DS")].map(|it| {
                to_msl(&compile(&text, it.0, it.1), &Options::default(), feeding).unwrap().text
            });
        assert_eq!(members(&vertex, "main0_out"), members(&hull, "main0_in"));
        assert_eq!(members(&hull, "main0_out"), members(&domain, "main0_in"));
        assert_eq!(members(&hull, "main0_patchOut"), members(&domain, "main0_patchIn"));
        assert!(domain.contains("patch(triangle, 3)"), "{domain}");
        let packed = msl(&compile(&case("msl-packed-patch"), "ds_5_0", "main")).unwrap().text;
        clang(&[vertex, hull, domain, packed].map(|text| ("tessellation".into(), text)))
            .unwrap_or_else(|why| panic!("{why}"));
    }
}

#[test]
fn a_refusal_points_at_the_source() {
    assert_refusal(msl(&shader(&case("geometry"), "gs_5_0", "GS")), 3, "no geometry shaders");
    assert_refusal(msl(&shader(&case("glsl-shadow-lookup"), "ps_5_0", "main")), 2, "1D texture");
    let stores = shader(&case("textures"), "cs_5_0", "Stores");
    assert!(
        to_msl(&stores, &Options::default(), [2, 4])
            .unwrap_err()
            .to_string()
            .contains("use MSL 3.1")
    );
    assert!(
        to_msl(&stores, &Options::default(), [2, 9])
            .unwrap_err()
            .to_string()
            .contains("no MSL 2.9")
    );
}
