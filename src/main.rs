//! The `modmill` command.

fn main() -> std::process::ExitCode {
    modmill::cli_main()
}
