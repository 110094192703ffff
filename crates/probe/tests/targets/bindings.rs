//! Where resources are bound, in each API and under each option.

use ferrofx::Shader;
use ferrofx::spirv::{Api, Conventions, DescriptorKind, ImageFormat, Options, Preset, Slot};

use crate::spirv::Listing;
use crate::{pair, shader, stages};

/// Each descriptor as `name set:binding`, sorted by name.
fn slots(shader: &Shader, options: &Options) -> String {
    let descriptors = match shader.to_spirv(options) {
        Ok(module) => module.descriptors,
        Err(error) => return error.messages[0].text.clone(),
    };
    let row =
        |it: ferrofx::spirv::Descriptor| format!("{} {}:{}", it.name, it.slot.set, it.slot.binding);
    let mut rows = Vec::from_iter(descriptors.into_iter().map(row));
    rows.sort();
    rows.join(", ")
}

fn options(api: Api, change: impl FnOnce(&mut Options)) -> Options {
    let mut options = Options::default();
    options.api = api;
    change(&mut options);
    options
}

fn plain(api: Api) -> Options {
    options(api, |_| {})
}

fn shifted(api: Api, shifts: &[&str]) -> Options {
    options(api, |it| {
        it.layout
            .shifts
            .extend(shifts.iter().map(|it| it.parse::<ferrofx::spirv::Shift>().unwrap()))
    })
}

#[test]
fn no_slot_depends_on_what_is_used() {
    let declarations = "float4 loose; cbuffer A { float4 a; } cbuffer B { float4 b; }
        Texture2D bumps, many[2], fixed : register(t1), paint; SamplerState first, second;
        StructuredBuffer<float4> list; RWStructuredBuffer<float4> unused; AppendStructuredBuffer<float4> log;";
    let uses = [
        "0",
        "loose + a + bumps.Sample(first, p) + many[0][p] + fixed[p] + unused[unused.IncrementCounter()]",
    ];
    let expected = [
        (Api::Vulkan, "B 0:10, list 0:26, log 0:8, log_counter 0:9, paint 0:21, second 0:7"),
        (Api::OpenGl, "B 0:2, list 0:5, log 0:9, log_counter 0:1, paint 0:4, second 0:1"),
        (Api::Metal, "B 0:2, list 0:21, log 0:9, log_counter 0:4, paint 0:4, second 0:1"),
    ];
    for more in uses {
        let hlsl = format!(
            "{declarations} float4 main(float2 p : P) : SV_Target {{ log.Append(b + list[0]); return paint.Sample(second, p) + {more}; }}"
        );
        let shader = shader("ps_5_0", &hlsl);
        for (api, expected) in expected {
            let found = slots(&shader, &plain(api));
            assert!(
                expected.split(", ").all(|row| found.split(", ").any(|it| it == row)),
                "{api:?}: {found}"
            );
        }
    }
}

#[test]
fn a_descriptor_tells_fxcs_register_too() {
    let shader = shader(
        "ps_5_0",
        "Texture2D bumps, paint; float4 main(int3 p : P) : SV_Target { return paint.Load(p); }",
    );
    let module = shader.to_spirv(&Options::default()).unwrap();
    let paint = &module.descriptors[0];
    assert_eq!(
        [paint.register.index, paint.declared_register.index, paint.slot.binding],
        [0, 1, 6]
    );
    assert_eq!(
        Vec::from_iter(module.declared.iter().map(|it| (&*it.name, it.slot.binding))),
        [("bumps", 1), ("paint", 6)]
    );
    let direct3d = options(Api::Vulkan, |it| it.conventions = Some(Conventions::Direct3d));
    assert_eq!(slots(&shader, &direct3d), "paint 0:1");
}

#[test]
fn a_sampler_of_shader_model_3_keeps_its_slot() {
    let hlsl = "sampler2D bumps, paint; float4 tint; float4 main(float2 p : TEXCOORD) : COLOR { return tex2D(paint, p) * tint; }";
    assert_eq!(slots(&shader("ps_3_0", hlsl), &Options::default()), "c 0:0, paint 0:6, paint 0:7");
}

const TEXTURED: &str = "cbuffer C : register(b1) { float4 tint; } Texture2D paint : register(t2); SamplerState s : register(s2);
    StructuredBuffer<float4> list : register(t3);
    float4 VS() : SV_Position { return tint; }
    float4 PS(float4 p : SV_Position) : SV_Target { return paint.Sample(s, p.xy) * tint + list[0]; }";

#[test]
fn shifts_and_explicit_bindings_hold_in_every_api() {
    let [_, pixel] = stages("5_0", TEXTURED);
    for api in [Api::Vulkan, Api::OpenGl, Api::Metal, Api::WebGpu] {
        let mut options = shifted(api, &["t=10", "ps:s=4", "vs:b=20"]);
        assert_eq!(slots(&pixel, &options), "C 0:1, list 0:13, paint 0:12, s 0:6");
        options.layout.explicit.push(("paint".parse().unwrap(), Slot { set: 0, binding: 9 }));
        options.first_binding = 1;
        assert_eq!(slots(&pixel, &options), "C 0:2, list 0:14, paint 0:9, s 0:7");
    }
}

#[test]
fn a_slot_that_cannot_be_had_is_an_error() {
    let [_, pixel] = stages("5_0", TEXTURED);
    assert_eq!(
        slots(&pixel, &shifted(Api::Vulkan, &["b=2"])),
        "`C` (b1) and `list` are both at binding 3 of set 0"
    );
    assert_eq!(
        slots(&pixel, &shifted(Api::Metal, &["s=14"])),
        "`s` (s2) is at sampler 16, and Metal has only 16"
    );
    let partial = options(Api::Vulkan, |it| {
        it.layout.explicit.push(("t2".parse().unwrap(), Slot { set: 1, binding: 0 }))
    });
    assert_eq!(slots(&pixel, &partial), "`s` (s2) has no binding");
}

#[test]
fn a_shared_layout_gives_way_where_an_api_cannot_follow_it() {
    let [_, pixel] = stages("5_0", TEXTURED);
    let mut for_metal = shifted(Api::Metal, &["t=16", "s=32"]);
    for_metal.layout.is_shared = true;
    assert_eq!(slots(&pixel, &for_metal), "C 0:1, list 0:19, paint 0:18, s 0:2");

    let hlsl =
        "cbuffer A { float a; } cbuffer B { float b; } float main() : SV_Target { return a + b; }";
    let shader = shader("ps_5_0", hlsl);
    let mut by_set = plain(Api::OpenGl);
    for (name, set) in [("A", 0), ("B", 1)] {
        by_set.layout.explicit.push((name.parse().unwrap(), Slot { set, binding: 4 }));
    }
    assert_eq!(slots(&shader, &by_set), "`B` (b1) and `A` are both at uniform block 4");
    by_set.layout.is_shared = true;
    assert_eq!(slots(&shader, &by_set), "A 0:4, B 0:1");
}

#[test]
fn explicit_bindings_that_fit_only_fxcs_registers_are_taken_as_those() {
    let hlsl =
        "Texture2D bumps, paint; float4 main(int3 p : P) : SV_Target { return paint.Load(p); }";
    let (shader, mut options) = (shader("ps_5_0", hlsl), Options::default());
    options.layout.explicit.push(("t0".parse().unwrap(), Slot { set: 2, binding: 7 }));
    assert_eq!(slots(&shader, &options), "paint 2:7");
    options.layout.explicit.push(("t1".parse().unwrap(), Slot { set: 2, binding: 8 }));
    assert_eq!(slots(&shader, &options), "paint 2:8");
}

#[test]
fn the_presets_keep_the_stages_apart() {
    let preset = |api, preset| options(api, |it| it.layout.preset = Some(preset));
    let [vertex, pixel] = stages("5_0", TEXTURED);
    assert_eq!(slots(&vertex, &preset(Api::Vulkan, Preset::Sdl)), "C 1:1");
    assert_eq!(slots(&pixel, &preset(Api::Vulkan, Preset::Sdl)), "C 3:1, list 2:3, paint 2:2");
    assert_eq!(slots(&pixel, &preset(Api::Metal, Preset::Sdl)), "C 0:1, list 0:2, paint 0:2");
    assert_eq!(slots(&vertex, &preset(Api::WebGpu, Preset::WebGpu)), "C 0:1");
    assert_eq!(
        slots(&pixel, &preset(Api::WebGpu, Preset::WebGpu)),
        "C 0:501, list 0:603, paint 0:602, s 0:802"
    );
    assert_eq!(
        slots(&pixel, &preset(Api::OpenGl, Preset::Sdl)),
        slots(&pixel, &plain(Api::OpenGl))
    );

    let hlsl =
        "uint n; Texture2D a; ByteAddressBuffer b; RWTexture2D<float4> c; RWByteAddressBuffer d;
        [numthreads(1, 1, 1)] void main() { c[(uint2)n] = a[(uint2)n]; d.Store(0, b.Load(0)); }";
    let compute = shader("cs_5_0", hlsl);
    assert_eq!(
        slots(&compute, &preset(Api::Vulkan, Preset::Sdl)),
        "$Globals 2:0, a 0:0, b 0:1, c 1:0, d 1:1"
    );
    assert_eq!(
        slots(&compute, &preset(Api::Metal, Preset::Sdl)),
        "$Globals 0:0, a 0:0, b 0:1, c 0:1, d 0:2"
    );
    let swapped = shader(
        "cs_5_0",
        &hlsl.replace("Texture2D a; ByteAddressBuffer b;", "ByteAddressBuffer b; Texture2D a;"),
    );
    assert_eq!(
        slots(&swapped, &preset(Api::Vulkan, Preset::Sdl)),
        "`b` (t0) comes before the texture `a`"
    );
}

#[test]
fn the_stages_of_a_pair_do_not_collide() {
    let hlsl = "cbuffer Object : register(b0) { float4 shift; } cbuffer Material : register(b0) { float4 tint; }
        cbuffer Frame : register(b1) { float4 fog; }
        float4 VS() : SV_Position { return shift + fog; } float4 PS() : SV_Target { return tint + fog; }";
    let both = |options: Options| pair("5_0", hlsl).unwrap().map(|it| slots(&it, &options));
    assert_eq!(both(plain(Api::OpenGl)), ["Frame 0:1, Object 0:0", "Frame 0:1, Material 0:2"]);
    assert_eq!(both(plain(Api::Vulkan)), ["Frame 0:5, Object 0:0", "Frame 0:5, Material 0:1"]);
    assert_eq!(both(plain(Api::Metal)), ["Frame 0:1, Object 0:0", "Frame 0:1, Material 0:0"]);
    assert_eq!(
        both(shifted(Api::Vulkan, &["ps:b=1"]))[1],
        "`Material` (b0) and `Frame` are both at binding 1 of set 0"
    );

    let hlsl = "float4 shift, tint; float4 VS() : POSITION { return shift; } float4 PS() : COLOR { return tint; }";
    assert_eq!(
        pair("3_0", hlsl).unwrap().map(|it| slots(&it, &plain(Api::OpenGl))),
        ["c 0:0", "c 0:3"]
    );
}

#[test]
fn a_texture_is_combined_with_its_one_sampler() {
    let combined = options(Api::Vulkan, |it| it.layout.combined_samplers = true);
    let hlsl = "Texture2D paint; SamplerState other, smooth;
        float4 main(float2 p : P) : SV_Target { return paint[p] + paint.Sample(smooth, p) + paint.SampleLevel(smooth, p, 2); }";
    let shader_with_one = shader("ps_5_0", hlsl);
    Listing::of(&shader_with_one, &combined).lacks(&["OpTypeSampler"]);
    let descriptors = shader_with_one.to_spirv(&combined).unwrap().descriptors;
    let found = Vec::from_iter(descriptors.iter().map(|it| (it.kind, it.sampler.is_some())));
    assert_eq!(found, [(DescriptorKind::CombinedImageSampler, true)]);
    let with_two = shader("ps_5_0", &hlsl.replace("SampleLevel(smooth", "SampleLevel(other"));
    assert!(
        slots(&with_two, &combined)
            .starts_with("`paint` is sampled with `smooth` and with `other`")
    );
}

#[test]
fn a_uav_takes_a_format_that_suits_it() {
    let hlsl = "RWTexture2D<float4> a; RWTexture2D<uint> b;
        [numthreads(1, 1, 1)] void main(uint2 p : SV_DispatchThreadID) { a[p] += 1; InterlockedAdd(b[p], 1); }";
    let shader = shader("cs_5_0", hlsl);
    let with = |uav: &str, format| {
        options(Api::Vulkan, |it| it.formats.push((uav.parse().unwrap(), format)))
    };
    let listing = Listing::of(&shader, &with("u0", ImageFormat::Rg16f));
    listing.has(&["Rg16f", "StorageImageExtendedFormats"]);
    listing.lacks(&["WithoutFormat"]);
    assert!(slots(&shader, &with("a", ImageFormat::R32ui)).contains("does not suit"));
    assert!(slots(&shader, &with("b", ImageFormat::R8ui)).contains("has no atomics"));
}

#[test]
fn a_pushed_buffer_keeps_its_members_and_gets_only_constant_indices() {
    let hlsl = "cbuffer Draw { uint n; float4 tints[3]; } float4 main(uint i : I) : SV_Target { return tints[i] * n; }";
    let shader = shader("ps_5_0", hlsl);
    let pushed = |api| options(api, |it| it.layout.push_constants = "Draw".parse().ok());
    let module = shader.to_spirv(&pushed(Api::Vulkan)).unwrap();
    assert!(module.descriptors.is_empty());
    assert_eq!(
        Vec::from_iter(module.push_constants.iter().map(|it| (&*it.name, it.size))),
        [("Draw", 64)]
    );
    let listing = Listing::of(&shader, &pushed(Api::Vulkan));
    listing.has(&["OpMemberName %Draw 1 \"tints\""]);
    let chains =
        listing.0.lines().filter(|it| it.contains("OpAccessChain %_ptr_PushConstant_v4float"));
    let indices = Vec::from_iter(chains.map(|it| it.rsplit(' ').next().unwrap()));
    assert_eq!(indices, ["%uint_0", "%uint_1", "%uint_2"]);
    assert_eq!(slots(&shader, &pushed(Api::OpenGl)), "Draw 0:0");
}
