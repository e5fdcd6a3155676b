//! When and where a dump is written: never over a file, and under its name only once it is whole.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::time::Instant;

use flate2::Compression;
use flate2::write::GzEncoder;
use heapglass_gc::Cause;

use crate::vm::Vm;

/// As HotSpot does, so that readers can inflate the members side by side.
const GZIP_MEMBER_BYTES: usize = 1 << 20;

#[derive(Clone, Debug, Default)]
pub struct DumpOptions {
    pub on_out_of_memory: bool,
    pub at_exit: bool,
    /// A file, or a folder for one.
    pub path: Option<PathBuf>,
    /// 0 for none.
    pub gzip_level: u32,
}

/// Makes a gzip member of each write.
struct Members<W>(W, Compression);

impl<W: Write> Write for Members<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let (mut member, bytes) = (GzEncoder::new(&mut self.0, self.1), &bytes[..bytes.len().min(GZIP_MEMBER_BYTES)]);
        member.write_all(bytes).and_then(|()| member.finish()).map(|_| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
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
        let out: Box<dyn Write> = if gzip_level == 0 {
            Box::new(file.as_file())
        } else {
            Box::new(Members(file.as_file(), Compression::new(gzip_level)))
        };
        self.write_dump(BufWriter::with_capacity(GZIP_MEMBER_BYTES, out), is_out_of_memory)?;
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
        say(&format!("Dumping heap to {} ...", path.display()));
        let started = Instant::now();
        match self.dump_heap(&path, options.gzip_level, !is_out_of_memory, is_out_of_memory) {
            Ok(bytes) => {
                say(&format!("Heap dump file created [{bytes} bytes in {:.3} secs]", started.elapsed().as_secs_f64()));
            }
            Err(cause) => say(&format!("Unable to create {}: {cause}", path.display())),
        }
    }
}

/// On standard output, where HotSpot says it. If that is closed, the dump matters more.
fn say(line: &str) {
    let _ = writeln!(io::stdout(), "{line}");
}
