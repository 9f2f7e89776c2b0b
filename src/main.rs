fn main() -> std::process::ExitCode {
    alfred::cli::main()
}
