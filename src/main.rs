// The parsers allocate node by node, and spend a tenth of a review in the system's allocator.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    alfred::cli::main()
}
