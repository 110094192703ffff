//! A loop whose exit reads writable memory stays in every target, with its read.

use ferrofx_probe::tools::{filter, validate};
use ferrofx_testing::need_tool;

use crate::by_both_routes;

/// Each waits on `flags` or `ready`, and has no other effect.
const WAITS: [&str; 9] = [
    "while (flags.Load(0) == 0) {}",
    "while (image[id.xy] == 0) {}",
    "while (ready == 0) {}",
    "uint seen = 0, last = 0; while (last == 0) { last = seen; seen = flags.Load2(0).y; }",
    "for (;;) { if (flags.Load(0) == 0) continue; break; }",
    "for (bool done = false; !done;) { for (uint k = 0; k < n; ++k) { if (flags.Load(4 * k)) done = true; } }",
    "for (;;) { switch (flags.Load(0)) { case 1: return; case 2: break; } }",
    "uint seen[4] = { 0, 0, 0, 0 }; while (seen[n] == 0) { seen[id.x] = flags.Load(0); }",
    "for (uint k = 0; k < 1000 && ready != k; ++k) {}",
];

fn source(wait: &str) -> String {
    format!(
        "RWByteAddressBuffer flags; RWTexture2D<uint> image; groupshared uint ready; uint n;
        [numthreads(64, 1, 1)] void main(uint3 id : SV_GroupThreadID) {{ if (id.x == 0) ready = n; {wait} }}"
    )
}

#[test]
fn spirv_keeps_the_loop_and_its_read_is_volatile() {
    need_tool("spirv-val");
    for wait in WAITS {
        for shader in by_both_routes("cs_5_0", &source(wait)) {
            let module = shader.to_spirv(&Default::default()).unwrap();
            validate(&module).unwrap();
            let listing = filter("spirv-dis -", &module.to_bytes()).unwrap();
            let (declarations, inside) = listing.split_once("OpLoopMerge").expect(wait);
            assert!(declarations.contains(" Volatile\n"), "{wait}\n{listing}");
            assert!(inside.contains(" Volatile\n") || inside.contains("OpImageRead"), "{wait}");
            assert!(!listing.contains("NonWritable"), "{wait}\n{listing}");
        }
    }
}

#[test]
fn llvm_leaves_the_read_in_the_loop() {
    need_tool("opt-19");
    for wait in WAITS {
        let [shader, _] = by_both_routes("cs_5_0", &source(wait));
        let module = shader.to_amdgpu(&Default::default()).unwrap();
        let code = filter("opt-19 -O2 -S -mcpu=gfx1030", module.text.as_bytes()).unwrap();
        let (_, after) = code.split_once("fence syncscope").expect(wait);
        let read =
            after.lines().take_while(|line| !line.contains(" br ")).find(|it| it.contains("load"));
        assert!(read.is_some(), "{wait}\n{code}");
    }
}

#[test]
fn a_loop_that_only_uses_what_was_read_before_it_goes() {
    let idle = "uint count = flags.Load(0), sum = 0; for (uint k = 0; k < count; ++k) sum += flags.Load(4 * k);";
    for shader in by_both_routes("cs_5_0", &source(idle)) {
        assert!(shader.to_spirv(&Default::default()).unwrap().descriptors.is_empty());
    }
}
