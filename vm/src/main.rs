//! The `heapglass-vm` program, which takes `java`'s command line.

use std::process::ExitCode;

use heapglass_vm::{Options, USAGE};

fn main() -> ExitCode {
    let words: Vec<String> = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()).collect();
    if matches!(words.first().map(String::as_str), Some("--help" | "-help" | "-h" | "-?")) {
        print!("{USAGE}");
        return ExitCode::SUCCESS;
    }
    match Options::parse(&words).and_then(heapglass_vm::run) {
        Ok(status) => ExitCode::from(status as u8),
        Err(fault) => {
            eprintln!("Error: {fault}");
            ExitCode::FAILURE
        }
    }
}
