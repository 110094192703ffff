//! A fuzz target for each reader, and its seeds. Not published.
//!
//! A target may be given any bytes. A panic is a finding; in debug builds that includes the IR's
//! verifier and the bytecode's validator.

mod seeds;
mod targets;

pub use seeds::Seeds;

pub struct Target {
    pub name: &'static str,
    pub run: fn(&[u8]),
    pub seeds: fn(Seeds) -> Vec<Vec<u8>>,
}

pub const TARGETS: &[Target] = &[
    Target { name: "hlsl", run: targets::hlsl, seeds: |all| all.hlsl },
    Target { name: "container", run: targets::container, seeds: |all| all.containers },
    Target { name: "sm4", run: targets::sm4, seeds: |all| all.sm4 },
    Target { name: "sm1", run: targets::sm1, seeds: |all| all.sm1 },
    Target { name: "effect", run: targets::effect, seeds: |all| all.effects },
    Target { name: "root-signature", run: targets::root_signature, seeds: |all| all.roots },
    Target { name: "assembler", run: targets::assembler, seeds: |all| all.listings },
];
