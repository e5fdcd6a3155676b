//! When and where a dump is written: never over a file, and under its name only once it is whole.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Instant;

use heapglass_gc::Cause;
use heapglass_hprof::gzip::Deflate;
use heapglass_serviceability::attach::DUMP_CREATED;

use crate::vm::Vm;

#[derive(Clone, Debug, Default)]
pub struct DumpOptions {
    pub on_out_of_memory: bool,
    pub at_exit: bool,
    /// A file, or a folder for one.
    pub path: Option<PathBuf>,
    /// 0 for none.
    pub gzip_level: u32,
}

impl Vm {
    /// Gives the file's size. With `only_live`, it collects first.
    pub fn dump_heap(&self, path: &Path, gzip_level: u32, only_live: bool, is_out_of_memory: bool) -> io::Result<u64> {
        if path.symlink_metadata().is_ok() {
            return Err(io::Error::new(io::ErrorKind::AlreadyExists, "File exists"));
        }
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let file = tempfile::Builder::new().prefix(".heapglass-").suffix(".part").tempfile_in(folder)?;
        if only_live {
            self.heap.collect_all(Cause::Dump, false, self);
        }
        self.write_dump(Deflate::new(file.as_file(), gzip_level), is_out_of_memory)?;
        file.persist_noclobber(path).map_err(|failure| failure.error)?.metadata().map(|metadata| metadata.len())
    }

    /// Only the first time, as in HotSpot.
    pub(super) fn dump_on_out_of_memory(&self, message: &str) {
        if self.options.dump.on_out_of_memory && !self.memory.has_dumped.get() {
            say(&format!("java.lang.OutOfMemoryError: {message}"));
            self.dump_by_flag(true);
        }
    }

    pub fn dump_at_exit(&self) {
        if self.options.dump.at_exit {
            self.dump_by_flag(false);
        }
    }

    fn dump_by_flag(&self, is_out_of_memory: bool) {
        let (options, process) = (&self.options.dump, std::process::id().to_string());
        let usual_name = format!("java_pid{process}.hprof{}", if options.gzip_level > 0 { ".gz" } else { "" });
        let path = match &options.path {
            Some(folder) if folder.is_dir() => folder.join(usual_name),
            Some(file) => file.to_string_lossy().replace("%p", &process).into(),
            None => usual_name.into(),
        };
        let path = if self.memory.has_dumped.replace(true) { path.with_added_extension("1") } else { path };
        self.dump_aloud(&path, options.gzip_level, !is_out_of_memory, is_out_of_memory, &mut say);
    }

    /// As [`dump_heap`](Self::dump_heap), with HotSpot's lines for its start and its outcome.
    pub fn dump_aloud(
        &self,
        path: &Path,
        gzip_level: u32,
        only_live: bool,
        is_out_of_memory: bool,
        say: &mut dyn FnMut(&str),
    ) {
        say(&format!("Dumping heap to {} ...", path.display()));
        let started = Instant::now();
        match self.dump_heap(path, gzip_level, only_live, is_out_of_memory) {
            Ok(bytes) => say(&format!("{DUMP_CREATED} [{bytes} bytes in {:.3} secs]", started.elapsed().as_secs_f64())),
            Err(cause) => say(&format!("Unable to create {}: {cause}", path.display())),
        }
    }
}

/// On standard output, where HotSpot says it. If that is closed, the dump matters more.
fn say(line: &str) {
    let _ = writeln!(io::stdout(), "{line}");
}
