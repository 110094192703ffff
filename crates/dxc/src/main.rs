//! The `dxc` program. It has a package of its own, so that installing `ferrofx-cli` does not shadow Microsoft's.

fn main() -> std::process::ExitCode {
    ferrofx_cli::dxc::main(std::env::args_os().skip(1))
}
