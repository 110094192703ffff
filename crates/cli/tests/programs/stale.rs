//! `ferrofx build` removes what it no longer makes, and nothing else.

use super::manifest::outputs;
use super::*;

fn build(project: &Project, values: &str) -> String {
    let entry = "[[shader]]\nfile = 'a.hlsl'\nprofile = 'ps_5_0'\noutput = '{NAME}/{NAME}.cso'";
    project.write("shaders.toml", format!("{entry}\nmatrix.NAME = [{values}]"));
    project.run(FERROFX, "build").ok()
}

#[test]
fn only_untouched_outputs_go() {
    let project = Project::new();
    build(&project, "1, 2, 3, 4, 5");
    project.write("build/3/3.cso", "edited");
    project.write("build/4/notes.txt", "mine");
    fs::rename(project.path("build/5/5.cso"), project.path("kept.cso")).unwrap();
    std::os::unix::fs::symlink("../../kept.cso", project.path("build/5/5.cso")).unwrap();
    // Another compiler's state still tells what it wrote.
    let state = project.text("build/.shaders.toml.state");
    project.write(
        "build/.shaders.toml.state",
        format!("{{\"compiler\":1,{}", state.split_once(',').unwrap().1),
    );
    assert_eq!(build(&project, "1"), "1 built, 0 up to date, 0 failed, 2 removed\n");
    assert_eq!(outputs(&project, "build"), ["1", "3", "4", "5"]);
    assert_eq!(
        (project.text("build/3/3.cso"), outputs(&project, "build/4")),
        ("edited".into(), vec!["notes.txt".into()])
    );
    project.has_gain("build/5/5.cso", 2);
}

#[test]
fn a_failed_compile_keeps_its_old_output() {
    let project = Project::new();
    build(&project, "1");
    project.write("a.hlsl", "broken");
    project.run(FERROFX, "build").fails(1, "1 failed");
    project.has_gain("build/1/1.cso", 2);
    project.write("a.hlsl", SHADER);
    assert_eq!(build(&project, "2"), "1 built, 0 up to date, 0 failed, 1 removed\n");
}

#[test]
fn an_output_that_is_still_in_use_stays() {
    let project = Project::new();
    let entry = |output: &str| {
        format!("[[shader]]\nfile = 'a.hlsl'\nprofile = 'ps_5_0'\noutput = '{output}'\n")
    };
    let made = ["input.cso", "shared.cso", "linked.cso"].map(entry).concat();
    project.write("shaders.toml", made + &entry("included.h") + "emit = 'preprocessed'");
    project.write("other.toml", entry("shared.cso"));
    project.run(FERROFX, "build").ok();
    project.run(FERROFX, "build other.toml").ok();
    std::os::unix::fs::symlink(".", project.path("build/again")).unwrap();
    project.write("a.hlsl", "#include \"build/included.h\"");
    project.write(
        "shaders.toml",
        entry("again/linked.cso") + "[[shader]]\nfile = 'build/input.cso'\ntarget = 'asm'",
    );
    assert_eq!(project.run(FERROFX, "build").ok(), "2 built, 0 up to date, 0 failed\n");
    assert_eq!(
        outputs(&project, "build"),
        ["again", "included.h", "input.asm", "input.cso", "linked.cso", "shared.cso"]
    );
}
