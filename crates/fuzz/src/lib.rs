//! A fuzz target for each reader, and its seeds. Not published.
//!
//! It uses `ferrofx`, and `d3d` and `bitcode` to reach the readers directly. A target may be given any bytes. A panic is a finding; in debug builds that includes the IR's
//! verifier and the bytecode's validator.

mod seeds;
mod targets;

pub use seeds::Seeds;

pub struct FuzzTarget {
    pub name: &'static str,
    pub run: fn(&[u8]),
    pub seeds: fn(Seeds) -> Vec<Vec<u8>>,
}

pub const TARGETS: &[FuzzTarget] = &[
    FuzzTarget { name: "hlsl", run: targets::hlsl, seeds: |all| all.hlsl },
    FuzzTarget { name: "container", run: targets::container, seeds: |all| all.containers },
    FuzzTarget { name: "dxil", run: targets::dxil, seeds: |all| all.dxil },
    FuzzTarget { name: "sm4", run: targets::sm4, seeds: |all| all.sm4 },
    FuzzTarget { name: "sm1", run: targets::sm1, seeds: |all| all.sm1 },
    FuzzTarget { name: "debug", run: targets::debug_information, seeds: |all| all.debug },
    FuzzTarget { name: "effect", run: targets::effect, seeds: |all| all.effects },
    FuzzTarget { name: "root-signature", run: targets::root_signature, seeds: |all| all.roots },
    FuzzTarget { name: "bitcode", run: targets::bitcode, seeds: |all| all.bitcode },
    FuzzTarget { name: "library", run: targets::library, seeds: |all| all.libraries },
    FuzzTarget { name: "function", run: targets::function, seeds: |all| all.functions },
    FuzzTarget { name: "compressed", run: targets::compressed, seeds: |all| all.sets },
    FuzzTarget { name: "assembler", run: targets::assembler, seeds: |all| all.listings },
];
