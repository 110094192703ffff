#[global_allocator]
static ALLOCATOR: ferrofx_allocator::Allocator = ferrofx_allocator::Allocator;

fn main() -> std::process::ExitCode {
    ferrofx_cli::program::main()
}
