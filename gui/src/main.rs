//! The `heapglass-gui` program.

#![cfg_attr(not(debug_assertions), windows_subsystem = "windows")]

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, ValueHint};
use heapglass::browse::investigation::Investigation;
use heapglass::program::{Reading, memory, signals, units};
use heapglass_gui::{App, Setup};

#[global_allocator]
static ALLOCATOR: memory::Allocator = memory::Allocator;

/// Opens Java heap dumps and GC logs, and says what is wrong
#[derive(Debug, Parser)]
#[command(version)]
struct Cli {
    /// Heap dumps, GC logs or folders of rotated logs, each for a tab of its own
    #[arg(value_name = "FILE", value_hint = ValueHint::AnyPath)]
    files: Vec<PathBuf>,
    /// The application's classes, as for `java -cp`. They give lines of code, and keys' `hashCode()` is run in a sealed VM
    #[arg(long, visible_alias = "cp", value_name = "PATH")]
    classpath: Option<std::ffi::OsString>,
    /// A package of your own code; may be repeated [default: worked out]
    #[arg(long, value_name = "PACKAGE", value_delimiter = ',', value_parser = units::package)]
    own: Vec<String>,
    /// A recording of the same JVM by Flight Recorder
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    jfr: Option<PathBuf>,
    /// A folder with the source files
    #[arg(long, value_name = "FOLDER", value_hint = ValueHint::DirPath)]
    source_root: Option<PathBuf>,
    /// The file of accepted findings
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    accept: Option<PathBuf>,
    #[command(flatten)]
    reading: Reading,
}

fn main() -> ExitCode {
    let Cli { files, classpath, own, jfr, source_root, accept, reading } = Cli::parse();
    let investigation = Investigation {
        classpath,
        own_packages: own,
        recording: jfr,
        source_folder: source_root,
        accept_file: accept,
        ..Investigation::default()
    };
    signals::guard("an open file");
    let settings_file = dirs::config_dir().map(|folder| folder.join("heapglass").join("window.json"));
    // The files are read while the window comes up.
    let context = egui::Context::default();
    let app = App::new(&context, Setup { files, options: reading.options(), investigation, settings_file });
    let viewport = egui::ViewportBuilder::default()
        .with_app_id("heapglass")
        .with_icon(heapglass_gui::icon())
        .with_inner_size([1360.0, 860.0])
        .with_min_inner_size([800.0, 520.0]);
    let options = eframe::NativeOptions { viewport, ..Default::default() };
    match eframe::run_native_ext("Heapglass", options, Some(context), Box::new(|_| Ok(Box::new(app)))) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: cannot open a window: {error}\nIt needs a desktop with OpenGL; `heapglass` needs none.");
            ExitCode::from(2)
        }
    }
}
