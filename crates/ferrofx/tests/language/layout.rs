//! Pipeline layouts through the Rust API. The programs' tests check each field, and compile the host structs.

use ferrofx::layout::{Access, HostLanguage, Layout, Table, host_structs};
use ferrofx::{Compiler, MessageKind, Options, Source, Stage};
use ferrofx_d3d::chunk::rdef::{BaseType, Class, Member, Type};
use ferrofx_d3d::{CompiledShader, Container};

fn direct3d(source: &str, profile: &str) -> (Vec<u8>, Layout) {
    let options = Options::new(profile).unwrap();
    Compiler::new().compile_with_layout(Source::new("test", source), &options).unwrap().value
}

fn vulkan(source: &str, profile: &str) -> Layout {
    let shader =
        Compiler::new().shader(Source::new("test", source), &Options::new(profile).unwrap());
    let shader = shader.unwrap().value;
    shader.layout(&shader.to_spirv(&Default::default()).unwrap())
}

#[test]
fn permutations_merge_into_one_layout() {
    let permutation = |body: &str| {
        let source = format!(
            "Texture2D<float> a, b; RWTexture2D<float> c, d;
             [numthreads(1, 1, 1)] void main(uint2 at : SV_DispatchThreadID) {{ {body} }}"
        );
        vulkan(&source, "cs_5_0")
    };
    let layout =
        permutation("c[at] = b[at];").merge(permutation("d[at] = a[at] + c[at];")).unwrap();
    let mut found =
        Vec::from_iter(layout.resources.iter().map(|it| (&*it.name, it.register.index, it.access)));
    found.sort_by_key(|it| it.0);
    assert_eq!(
        found,
        [
            ("a", 0, Access::Read),
            ("b", 1, Access::Read),
            ("c", 0, Access::ReadWrite),
            ("d", 1, Access::Write)
        ]
    );
    assert!(
        layout.resources.iter().all(|it| it.stages == [Stage::Compute])
            && layout.entry_points.len() == 1
    );
}

#[test]
fn stages_collide_only_where_they_share_a_table() {
    let vertex =
        "cbuffer A : register(b0) { float4 a; }; float4 main() : SV_Position { return a; }";
    let pixel = "cbuffer B : register(b0) { float4 b; }; float4 main() : SV_Target { return b; }";
    let error = vulkan(vertex, "vs_5_0").merge(vulkan(pixel, "ps_5_0")).unwrap_err().to_string();
    assert!(error.contains("`A` in the vs and `B` in the ps differ"), "{error}");
    let both = direct3d(vertex, "vs_5_0").1.merge(direct3d(pixel, "ps_5_0").1).unwrap();
    assert_eq!(
        Vec::from_iter(both.resources.iter().map(|it| it.binding.table)),
        [Table::Registers; 2]
    );
    assert!(both.merge(direct3d(&pixel.replace('B', "C"), "ps_5_0").1).is_err());
}

#[test]
fn bytecode_gives_the_layout_of_its_source() {
    let source = "struct S { double d; float3x2 m; }; tbuffer T { S t[2]; }; ConstantBuffer<S> c; StructuredBuffer<S> s;
                  float2 main() : SV_Target { return t[1].m[0] + c.m[1] + s[0].m[2]; }";
    let (bytecode, layout) = direct3d(source, "ps_5_1");
    assert_eq!(layout.buffers().count(), 3);
    assert_eq!(Layout::of_bytecode(&bytecode).unwrap().resources, layout.resources);
}

#[test]
fn buffers_of_one_name_get_a_struct_each() {
    let source = "cbuffer B { float a; }; cbuffer B { float2 b; }; float2 main() : SV_Target { return a + b; }";
    let (bytecode, layout) = direct3d(source, "ps_5_0");
    let text = host_structs(HostLanguage::C, [("", &layout)]).unwrap();
    assert!(text.contains("offsetof(B, a)") && text.contains("offsetof(B_2, b)"), "{text}");
    assert!(
        host_structs(HostLanguage::C, [("", &Layout::of_bytecode(&bytecode).unwrap())]).is_err()
    );
}

#[test]
fn reflection_data_that_stands_for_billions_of_members_is_refused() {
    let (bytecode, _) = direct3d("float a; float main() : SV_Target { return a; }", "ps_5_0");
    let mut shader = CompiledShader::read(&Container::read(&bytecode).unwrap()).unwrap();
    let rdef = shader.rdef.as_mut().unwrap();
    for _ in 0..30 {
        let member = Member { name: "m".into(), ty: rdef.buffers[0].variables[0].ty, offset: 0 };
        let twice =
            Type { members: vec![member; 2], ..Type::new(Class::Struct, BaseType::Void, 1, 1) };
        rdef.buffers[0].variables[0].ty = rdef.add_type(twice);
    }
    let bytecode = shader.write();
    assert_eq!(Layout::of_bytecode(&bytecode).unwrap_err().kind(), MessageKind::PastLimit);
    assert_eq!(ferrofx::reflect(&bytecode).unwrap_err().kind(), MessageKind::PastLimit);
}
