//! Which guards a module has. A driver that is forgiving hides a missing one from the probes.

use ferrofx::spirv::Options;

use crate::by_both_routes;
use crate::spirv::Listing;

/// `g` fills what every device has, so it gets no padding.
const DECLARATIONS: &str =
    "groupshared uint g[4096]; RWByteAddressBuffer u; uint n; int s; float f;
    void touch(uint i) { InterlockedAdd(g[i], 1); }";

fn listings(declarations: &str, code: &str, options: &Options) -> [Listing; 2] {
    let hlsl = format!(
        "{declarations} [numthreads(64, 1, 1)] void main(uint t : SV_GroupIndex, uint d : SV_DispatchThreadID) {{ {code} }}"
    );
    by_both_routes("cs_5_0", &hlsl).map(|shader| Listing::of(&shader, options))
}

fn robust() -> Options {
    let mut options = Options::default();
    options.robust_device = true;
    options
}

#[test]
fn an_index_is_clamped_unless_its_range_fits() {
    let fits = [
        "x = g[t + 4032];",
        "x = g[n & 4095];",
        "x = g[n % 4096];",
        "if (n < 4096) touch(n);",
        "if (n >= 4096) touch(t); else touch(n);",
        "if (s >= 0 && s < 4096) touch(s);",
        "if (s < 0 || s > 4095) return; touch(s);",
        "if (t < 32) touch(t * 128);",
        "if (n == t) touch(n);",
        "[loop] for (uint i = n; i < 4096; i += 64) x += g[i];",
        "[loop] for (int i = 0; i < 4033; i++) x += g[i + t];",
        "[loop] for (int i = 4095; i >= 0; i -= 3) x += g[i];",
        "[loop] for (uint i = 4032; i > 0; i >>= 1) x += g[i + t];",
        "[loop] for (int i = 0; i < 64; i++) [loop] for (int j = 0; j <= i; j++) x += g[64 * i + j];",
    ];
    let may_not_fit = [
        "x = g[t + 4033];",
        "x = g[t - 1];",
        "x = g[s % 4096];",
        "x = g[(uint)(saturate(f) * 4095)];",
        "if (n <= 4096) touch(n);",
        "if (s < 4096) touch(s);",
        "if (n < 4096) touch(t); else touch(n);",
        "if (n < 4096) touch(t); touch(n);",
        "if (n < 4096 || s > 0) touch(n);",
        "if (n >= 4096 && s > 0) return; touch(n);",
        "if (s > 0) { if (n >= 4096) return; touch(t); } touch(n);",
        "if (n + 1 < 4096) touch(n);",
        "switch (s) { case 0: if (n >= 4096) break; touch(t); break; default: touch(n); break; }",
        "[loop] for (int i = 0; i < 4034; i++) x += g[i + t];",
        "[loop] for (int i = s; i < 4096; i++) x += g[i];",
        "[loop] for (int i = 0; i < 4096; i += s) x += g[i];",
        "[loop] for (int i = 0; i < 4096; i++) { x += g[i]; if (x & 1) { i -= 9; continue; } touch(t); }",
        "[loop] for (int i = 1; i < 4096; i += 0x7fffffff) x += g[i];",
        "uint i = n; [loop] do { x += g[i]; } while (++i < 4096);",
        "uint i = 0; [loop] for (; i < 4096; i++) if (g[i]) break; x = g[i];",
        "uint old = 0; [loop] for (uint i = 0; i < 9; i++) { uint j = g[i]; if (j < 4096) touch(old); old = j; }",
    ];
    for (cases, is_clamped) in [(&fits[..], false), (&may_not_fit[..], true)] {
        for case in cases {
            let code = format!(
                "uint x = 0, n = u.Load(0); int s = u.Load(4); touch(t); {case} u.Store(4 * d, x + g[t]);"
            );
            for listing in listings(DECLARATIONS, &code, &robust()) {
                assert_eq!(listing.0.contains(" UMin "), is_clamped, "{case}\n{}", listing.0);
            }
        }
    }
}

#[test]
fn a_small_array_is_padded_for_reads_just_past_its_end() {
    let declarations = "groupshared uint2 g[64]; RWByteAddressBuffer u;";
    let code = "g[t] = d; GroupMemoryBarrierWithGroupSync(); u.Store2(8 * d, g[t + 32]);";
    for listing in listings(declarations, code, &robust()) {
        listing.has(&["OpConstant %int 192\n"]);
        listing.lacks(&[" UMin "]);
    }
}

#[test]
fn arithmetic_is_guarded_only_where_it_must_be() {
    let cases = [
        ("n << s", "OpBitwiseAnd", true),
        ("n << t", "OpBitwiseAnd", true),
        ("n << (t >> 1)", "OpBitwiseAnd", false),
        ("n / t", "OpSelect", true),
        ("n / (t + 1)", "OpSelect", false),
        ("(uint)f", "NMax", true),
        ("(uint)f", "OpSelect", true),
        ("(uint)abs(f)", "NMax", true),
        ("(uint)(saturate(f) * 255)", "NMax", false),
        ("(uint)(saturate(f) * 255)", "OpSelect", false),
        ("(uint)(saturate(f) * 5e9)", "OpSelect", true),
        ("(int)sin(f)", "OpFOrdEqual", true),
        ("(int)clamp(f, -9, 9)", "OpSelect", false),
    ];
    for (value, guard, is_guarded) in cases {
        for listing in listings(DECLARATIONS, &format!("u.Store(d, {value});"), &robust()) {
            assert_eq!(listing.0.contains(guard), is_guarded, "{value}\n{}", listing.0);
        }
    }
}

#[test]
fn the_pixel_position_converts_without_a_guard() {
    let hlsl =
        "Texture2D t; float4 main(float4 p : SV_Position) : SV_Target { return t[int2(p.xy)]; }";
    for shader in by_both_routes("ps_5_0", hlsl) {
        Listing::of(&shader, &robust()).lacks(&["OpSelect", "NMax"]);
    }
    for shader in by_both_routes("ps_5_0", &hlsl.replace("p.xy", "p.zw")) {
        Listing::of(&shader, &robust()).has(&["OpSelect", "NMax"]);
    }
}

#[test]
fn an_element_address_does_not_wrap_on_a_robust_device() {
    let declarations = "StructuredBuffer<uint4> b; RWByteAddressBuffer u; uint n;";
    for listing in listings(declarations, "u.Store4(d, b[n]);", &robust()) {
        listing.has(&[" UMin ", "%uint_268435454"]);
    }
    for listing in listings(declarations, "u.Store4(d, b[d]);", &robust()) {
        listing.lacks(&[" UMin "]);
    }
}
