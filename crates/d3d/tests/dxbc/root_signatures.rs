//! The text language and the checks. Codes and words are those that FXC gives.

use ferrofx_base::{DiagnosticPlace, Stage};
use ferrofx_d3d::chunk::rdef::{Binding, BindingFlags, BindingKind, ViewDimension};
use ferrofx_d3d::root_signature::{RootSignature, RootVersion};
use ferrofx_d3d::sm4::ReturnType;

fn parse(text: &str, version: RootVersion) -> Result<RootSignature, u16> {
    RootSignature::parse(text.as_bytes(), version, DiagnosticPlace::Whole)
        .map_err(|error| error.code.number().unwrap_or(0))
}

#[test]
fn the_layout_is_that_of_fxc() {
    let text = "CBV(b0), DescriptorTable(SRV(t0), UAV(u1)), RootConstants(b2, num32BitConstants=3), StaticSampler(s1)";
    let expected: [u32; 45] = [
        1,
        3,
        0x18,
        1,
        0x80,
        0,
        2,
        0,
        0x3c,
        0,
        0,
        0x44,
        1,
        0,
        0x74,
        0,
        0,
        2,
        0x4c,
        0,
        1,
        0,
        0,
        !0,
        1,
        1,
        1,
        0,
        !0,
        2,
        0,
        3,
        0x55,
        1,
        1,
        1,
        0,
        16,
        4,
        2,
        0,
        0x7f7f_ffff,
        1,
        0,
        0,
    ];
    let mut bytes = Vec::new();
    parse(text, RootVersion::V1_0).unwrap().write(&mut bytes);
    assert_eq!(bytes, expected.map(u32::to_le_bytes).as_flattened());
}

#[test]
fn version_1_0_means_volatile() {
    let old =
        parse("SRV(t0), DescriptorTable(Sampler(s0)), DescriptorTable(UAV(u0))", RootVersion::V1_0)
            .unwrap();
    let new =
        "SRV(t0, flags=DATA_VOLATILE), DescriptorTable(Sampler(s0, flags=DESCRIPTORS_VOLATILE)),
        DescriptorTable(UAV(u0, flags=DESCRIPTORS_VOLATILE | data_volatile))";
    let new = parse(new, RootVersion::V1_1).unwrap();
    assert_eq!(old.clone().converted(RootVersion::V1_1), new);
    assert_eq!(new.converted(RootVersion::V1_0), old);
}

#[test]
fn faults_have_the_codes_of_fxc() {
    let cases = [
        ("RootFlags(1)", 4612),
        ("CBV(b0) CBV(b1)", 4612),
        ("CBV(b0, space=1, space=2)", 4612),
        ("CBV(b0, flags=DESCRIPTORS_VOLATILE)", 4612),
        ("RootFlags(0), RootFlags(0)", 4613),
        ("CBV(b0), CBV(b0, visibility=SHADER_VISIBILITY_PIXEL)", 4614),
        ("CBV(b0, space=4294967280)", 4614),
        ("CBV(b0, flags=DATA_STATIC|DATA_VOLATILE)", 4614),
        ("DescriptorTable(CBV(b0), Sampler(s0))", 4614),
        ("DescriptorTable(CBV(b0, numDescriptors=0))", 4614),
        ("DescriptorTable(CBV(b0, numDescriptors=unbounded), SRV(t0))", 4614),
        ("DescriptorTable(CBV(b4294967295, numDescriptors=2))", 4614),
        ("DescriptorTable(Sampler(s0, flags=DATA_STATIC))", 4614),
        ("StaticSampler(s0, maxAnisotropy=17)", 4614),
        ("RootConstants(b0)", 4616),
        ("CBV(space=1)", 4616),
        ("CBV(t0)", 4617),
    ];
    for (text, code) in cases {
        assert_eq!(parse(text, RootVersion::V1_1), Err(code), "{text}");
    }
    assert_eq!(parse("CBV(b0, flags=0)", RootVersion::V1_0), Err(4619));
    assert_eq!(parse("DescriptorTable(SRV(t0, flags=0))", RootVersion::V1_0), Err(4620));
}

#[test]
fn a_shader_must_find_its_bindings() {
    use BindingKind::*;
    let cases = [
        ("DescriptorTable(SRV(t0, numDescriptors=3))", Texture, 2, true),
        ("DescriptorTable(SRV(t0, numDescriptors=2))", Texture, 0, true),
        ("DescriptorTable(SRV(t1), SRV(t2))", Texture, 2, false),
        ("DescriptorTable(SRV(t1), visibility=SHADER_VISIBILITY_VERTEX)", Texture, 1, false),
        ("RootFlags(DENY_PIXEL_SHADER_ROOT_ACCESS), SRV(t1)", Structured, 1, false),
        ("SRV(t1)", Structured, 1, true),
        ("SRV(t1)", Texture, 1, false),
        ("UAV(u1)", Append, 1, true),
        ("UAV(u1)", CounterUav, 1, false),
    ];
    for (text, kind, count, fits) in cases {
        let (return_type, dimension, flags) =
            (ReturnType::Mixed, ViewDimension::Buffer, BindingFlags::empty());
        let binding = Binding {
            name: "a".into(),
            kind,
            return_type,
            dimension,
            samples: 0,
            slot: 1,
            count,
            flags,
            space: 0,
            id: 0,
        };
        let verdict = parse(text, RootVersion::V1_1).unwrap().check_bindings(
            Stage::Pixel,
            &[binding],
            DiagnosticPlace::Whole,
        );
        assert_eq!(verdict.is_ok(), fits, "{text}");
    }
}
