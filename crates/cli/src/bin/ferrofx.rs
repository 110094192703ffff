fn main() -> std::process::ExitCode {
    ferrofx_cli::program::main()
}
