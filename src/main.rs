fn main() -> std::process::ExitCode {
    alfred::main()
}
