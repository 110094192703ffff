//! The file that `ferrofx build --ninja` writes.

use std::time::{Duration, SystemTime};

use super::build::project;
use super::*;

/// Runs Ninja, and counts the compiles.
#[track_caller]
fn compiles(project: &Project, arguments: &str) -> usize {
    ferrofx_testing::need_tool("ninja");
    // Ninja compares times, which the kernel keeps only to a few milliseconds.
    let pause = || std::thread::sleep(Duration::from_millis(20));
    pause();
    let count = project.run("ninja", arguments).ok().matches("] ferrofx ").count();
    pause();
    count
}

#[test]
fn it_builds_the_same_bytes() {
    let (direct, project) = (project(), project());
    direct.run(FERROFX, "build").ok();
    project.run(FERROFX, "build --ninja build.ninja").ok();
    assert_eq!(compiles(&project, ""), 5);
    for name in ["build/a.ps_4_0.GAIN-2.5.cso", "build/vulkan/it's f.spv"] {
        assert_eq!(project.bytes(name), direct.bytes(name));
    }
    assert_eq!(compiles(&project, ""), 0);
    let later = SystemTime::now() + Duration::from_secs(5);
    fs::File::open(project.path("common/gain.hlsli")).unwrap().set_modified(later).unwrap();
    assert_eq!(compiles(&project, ""), 5);
    assert!(!project.path("owned").exists());
}

#[test]
fn it_follows_the_manifest_and_new_headers() {
    for (file, arguments) in
        [("build.ninja", ""), ("src/build.ninja", "-C src"), ("src/x.ninja", "-f src/x.ninja")]
    {
        let project = Project::with_include_directory();
        project.run(FERROFX, &format!("build --ninja {file}")).ok();
        let rebuilds_with = |gain| {
            assert_eq!(compiles(&project, arguments), 1, "{file}, {gain}");
            project.has_gain("build/a.cso", gain);
        };
        rebuilds_with(2);
        project.write("src/notes.txt", "");
        assert_eq!(compiles(&project, arguments), 0, "{file}");
        project.write("src/Gain.hlsli", GAIN.replace('2', "3"));
        rebuilds_with(3);
        project.write("src/gain.hlsli", GAIN.replace('2', "4"));
        rebuilds_with(4);
        fs::remove_file(project.path("src/gain.hlsli")).unwrap();
        rebuilds_with(3);
        project.write("shaders.toml", project.text("shaders.toml") + "options = ['-DGAIN=5']");
        rebuilds_with(5);
    }
}

#[test]
fn it_has_pairs_globs_and_every_other_file() {
    let (direct, project) = (manifest::engine(), manifest::engine());
    project.run(FERROFX, "build --ninja build.ninja").ok();
    let is_the_same = |names: &[&str]| {
        direct.run(FERROFX, "build").ok();
        for name in names.iter().map(|name| format!("build/{name}")) {
            assert!(project.bytes(&name) == direct.bytes(&name), "{name}");
        }
    };
    assert_eq!(compiles(&project, ""), 3);
    is_the_same(&[
        "all.rs",
        "dxbc/lit.vs.bin",
        "spirv/lit.ps.bin",
        "spirv/lit.bin.json",
        "spirv/lit.bin.h",
    ]);
    assert_eq!(compiles(&project, ""), 0);
    for it in [&direct, &project] {
        it.write("post/glow.hlsl", "float2 size; float2 main() : SV_Target { return size; }");
    }
    assert_eq!(compiles(&project, ""), 1);
    is_the_same(&["all.rs", "post/glow.cso"]);
    for it in [&direct, &project] {
        fs::remove_file(it.path("post/blur.hlsl")).unwrap();
    }
    assert_eq!(compiles(&project, ""), 0);
    is_the_same(&["all.rs"]);
}
