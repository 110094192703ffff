//! The back ends follow each row of the table of targets, so a new profile is covered as soon as it has one.

use ferrofx::{Options, Stage};
use ferrofx_base::{Features, Target};
use ferrofx_lab::jobs::Job;

/// Compiles a shader that declares `global` and uses `value`.
fn compile(target: &Target, global: &str, value: &str) -> Result<Vec<u8>, String> {
    let main = match target.profile.stage {
        Stage::Vertex => format!("float4 main() : SV_Position {{ return {value}; }}"),
        Stage::Pixel => {
            format!("float4 main(float4 p : TEXCOORD) : SV_Target {{ return {value}; }}")
        }
        _ => format!("[numthreads(1, 1, 1)] void main() {{ {value}; }}"),
    };
    Job::new("test.hlsl", format!("{global} {main}"), Options::from(target.profile)).compile()
}

/// The last of `count` registers can be used in place of the `#` in `global`, and the next cannot.
#[track_caller]
fn assert_limit(target: &Target, count: u64, global: &str, value: &str) {
    let with = |register: u64| compile(target, &global.replace('#', &register.to_string()), value);
    assert_eq!(with(count - 1).err(), None, "{}: {global}", target.name);
    assert!(with(count).is_err(), "{}: {global}", target.name);
}

#[test]
fn a_direct3d_9_profile_has_the_machine_of_its_row() {
    let takes_hlsl = |it: &&Target| it.profile.stage == Stage::Vertex || it.machine.samplers > 0;
    for target in
        Target::all().iter().filter(takes_hlsl).filter(|it| it.profile.has(Features::REGISTER_SETS))
    {
        let (machine, bytecode) = (target.machine, compile(target, "", "1").unwrap());
        assert_eq!(bytecode[..2], [machine.version.1, machine.version.0], "{}", target.name);
        if target.profile.stage == Stage::Pixel {
            assert_limit(target, machine.constants.into(), "float4 c : register(c#);", "c");
            // A dependent read is the one whose sampler `ps_1_1` does not tie to the coordinates.
            assert_limit(
                target,
                machine.samplers.into(),
                "sampler s : register(s#); sampler first;",
                "tex2D(s, tex2D(first, p.xy).gb)",
            );
        } else if machine.samplers > 0 {
            assert_limit(
                target,
                machine.samplers.into(),
                "sampler s : register(s#);",
                "tex2Dlod(s, 0)",
            );
        }
    }
}

#[test]
fn a_later_profile_has_the_slots_of_its_row() {
    let has_slots = |it: &&Target| {
        it.profile.has(Features::INTEGERS) && !it.profile.has(Features::DESCRIPTOR_RANGES)
    };
    for target in Target::all().iter().filter(has_slots) {
        let limits = target.resources;
        match target.profile.stage {
            Stage::Vertex | Stage::Pixel => {
                assert_limit(
                    target,
                    limits.constant_buffers,
                    "cbuffer C : register(b#) { float4 c; }",
                    "c",
                );
                assert_limit(target, limits.textures, "Buffer<float4> t : register(t#);", "t[0]");
            }
            Stage::Compute => {
                assert_limit(
                    target,
                    limits.uavs,
                    "RWByteAddressBuffer u : register(u#);",
                    "u.Store(0, 1)",
                );
            }
            _ => {}
        }
    }
}
