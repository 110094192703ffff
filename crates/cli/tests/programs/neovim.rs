//! The language server in a real editor, set up by the lines that the manual gives.

use std::env;
use std::path::Path;

use super::*;

/// Each name that the test asks about follows characters of two, three and four bytes on its line.
const SOURCE: &str = "#include \"common/größe.hlsli\"\n\
                      cbuffer Frame { float gain; /* é€😀 */ float3 tint; }\n\
                      float3 main() : SV_Target { /* é€😀 */ return scale(tint) * gain; }\n";
const HEADER: &str = "/* é€😀 */ float3 scale(float3 colour) { return colour * 2; }\n";

#[test]
fn the_manuals_lines_give_neovim_the_server() {
    let neovim = env::var("FERROFX_NVIM").unwrap_or("nvim".into());
    let mut version = Command::new(&neovim);
    version.args(["--clean", "--headless", "-c", "execute 'cquit' 1 - has('nvim-0.11')"]);
    let is_there = version.output().is_ok_and(|it| it.status.success());
    ferrofx_testing::need(is_there, "Neovim 0.11 or later");

    let manual = fs::read_to_string(ferrofx_testing::root().join("docs/editors.md")).unwrap();
    let (lines, _) = manual.split_once("```lua").unwrap().1.split_once("```").unwrap();
    let project = Project::new();
    project.write("init.lua", lines);
    project.write("test.lua", include_str!("neovim.lua"));
    project.write("lit.hlsl", SOURCE);
    project.write("common/größe.hlsli", HEADER);

    let mut command = project.command(&neovim, "--clean --headless -n -u init.lua -l test.lua");
    let (ours, rest) = (Path::new(FERROFX).parent().unwrap(), env::var_os("PATH").unwrap());
    let path = env::join_paths([ours.into()].into_iter().chain(env::split_paths(&rest))).unwrap();
    command.env("PATH", path).env("XDG_STATE_HOME", project.path("state"));
    Ended::from(command.output().unwrap()).ok();

    assert_eq!(project.text("lit.hlsl"), SOURCE.replace("scale", "brighten"));
    assert_eq!(project.text("common/größe.hlsli"), HEADER.replace("scale", "brighten"));
}
