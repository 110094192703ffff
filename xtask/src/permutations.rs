//! `cargo xtask bench-build`: how `ferrofx build` does on a large matrix.

use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{fs, thread};

use crate::{Result, shell};

const SHADER: &str = "\
cbuffer Frame { float4 colours[10]; float3 directions[10]; }
Texture2D albedo;
SamplerState smooth;
float4 main(float2 uv : TEXCOORD, float3 normal : NORMAL) : SV_Target
{
    float4 light = colours[A] * saturate(dot(normalize(normal), directions[B]));
    light += colours[C] * pow(saturate(dot(normal, directions[D])), E + 1);
    return albedo.Sample(smooth, uv) * light;
}
";

struct Cost {
    seconds: f64,
    processor_seconds: f64,
    megabytes: u64,
}

/// Takes the path of a `ferrofx` program, or builds one.
pub fn bench(arguments: &[OsString]) -> Result {
    let program = match arguments {
        [program] => fs::canonicalize(program)?,
        [] => {
            shell::run(shell::cargo("build").args(["--release", "-p", "ferrofx-cli"]))?;
            shell::target().join("release/ferrofx")
        }
        _ => return Err("usage: cargo xtask bench-build [PROGRAM]".into()),
    };
    let directory = shell::target().join("bench-build");
    let values: Vec<_> = (0..10).collect();
    let matrix =
        ["A", "B", "C", "D", "E"].map(|name| format!("matrix.{name} = {values:?}\n")).concat();
    let entry =
        "[[shader]]\nfile = 'lit.hlsl'\nprofile = 'ps_5_0'\noutput = '{E}{D}/{C}{B}{A}.cso'\n";
    shell::write(&directory.join("shaders.toml"), format!("{entry}{matrix}"))?;
    shell::write(&directory.join("lit.hlsl"), SHADER)?;

    let from_nothing = |threads| {
        // It is absent on the first run.
        let _ = fs::remove_dir_all(directory.join("build"));
        build(&program, &directory, threads)
    };
    let (one, two) = (from_nothing("1")?, from_nothing("2")?);
    let again = build(&program, &directory, "2")?;
    println!("100,000 permutations    seconds  processor seconds  peak MB");
    for (name, cost) in [("one thread", &one), ("two threads", &two), ("nothing changed", &again)] {
        println!(
            "{name:22}{:9.2}{:19.2}{:9}",
            cost.seconds, cost.processor_seconds, cost.megabytes
        );
    }
    println!("two threads are {:.2} times as fast as one", one.seconds / two.seconds);
    println!("a build with nothing changed takes {:.2} of the time", again.seconds / two.seconds);
    Ok(fs::remove_dir_all(directory)?)
}

/// Reads the costs from Linux's `/proc` until the program ends.
fn build(program: &Path, directory: &Path, threads: &str) -> Result<Cost> {
    const TICKS_IN_A_SECOND: f64 = 100.0;
    let mut command = Command::new(program);
    command.args(["build", "--jobs", threads]).current_dir(directory).stdout(Stdio::null());
    let (started, mut child) = (Instant::now(), command.spawn()?);
    let mut cost = Cost { seconds: 0.0, processor_seconds: 0.0, megabytes: 0 };
    loop {
        let read =
            |name| fs::read_to_string(format!("/proc/{}/{name}", child.id())).unwrap_or_default();
        let peak = read("status")
            .split_whitespace()
            .skip_while(|word| *word != "VmHWM:")
            .nth(1)
            .map(str::parse);
        cost.megabytes = peak.transpose()?.map_or(cost.megabytes, |kilobytes: u64| kilobytes >> 10);
        // Fields 14 and 15 are the ticks in the program and in the kernel.
        let ticks: f64 = read("stat").split(' ').skip(13).take(2).flat_map(str::parse::<f64>).sum();
        cost.processor_seconds = cost.processor_seconds.max(ticks / TICKS_IN_A_SECOND);
        match child.try_wait()? {
            Some(status) if status.success() => {
                return Ok(Cost { seconds: started.elapsed().as_secs_f64(), ..cost });
            }
            Some(status) => return Err(format!("the build failed ({status})").into()),
            None => thread::sleep(Duration::from_millis(10)),
        }
    }
}
