fn main() -> std::process::ExitCode {
    ferrofx_cli::fxc::main()
}
