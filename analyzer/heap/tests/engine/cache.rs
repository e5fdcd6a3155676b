//! The index cache: used when it is right, rebuilt when it is not, private and bounded.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use heapglass_heap::{CacheOptions, Heap, Options, Progress, Type};
use heapglass_hprof::DumpBuilder;
use tempfile::TempDir;

#[derive(Default)]
struct Log(Mutex<Vec<String>>);

impl Progress for Log {
    fn begin(&self, phase: &'static str, _: u64) {
        self.warn(phase);
    }

    fn warn(&self, message: &str) {
        self.0.lock().expect("no panic").push(message.to_owned());
    }
}

struct Fixture {
    folder: TempDir,
    limit_bytes: u64,
}

impl Fixture {
    fn new() -> Self {
        Self { folder: TempDir::new().expect("a folder"), limit_bytes: u64::MAX }
    }

    fn write(&self, name: &str, element: Type) {
        let mut dump = DumpBuilder::new();
        let array = dump.primitive_array(element, &[0; 64]);
        dump.root(array);
        fs::write(self.folder.path().join(name), dump.to_bytes()).expect("room");
    }

    fn cache(&self) -> PathBuf {
        self.folder.path().join("cache")
    }

    fn files(&self) -> Vec<PathBuf> {
        fs::read_dir(self.cache()).expect("a cache").flatten().map(|file| file.path()).collect()
    }

    /// The class of the dump's one array, and all that opening it reported.
    fn open(&self, name: impl AsRef<Path>) -> (String, String) {
        let (log, cache) = (Log::default(), Some(CacheOptions { folder: self.cache(), limit_bytes: self.limit_bytes }));
        let heap =
            Heap::open(&self.folder.path().join(name), &Options { cache, ..Options::default() }, &log).expect("a dump");
        let array = heap.objects().last().expect("an array");
        assert_eq!(heap.tree().node(array).map(|node| heap.tree().retained_bytes(node)), Some(80));
        (heap.class_of(array).name.clone(), log.0.into_inner().expect("no panic").join("\n"))
    }

    fn is_cached(&self, name: &str) -> bool {
        self.open(name).1.is_empty()
    }
}

/// Windows may hand a file's time of creation on to the next of that name.
#[cfg(unix)]
#[test]
fn a_second_open_builds_nothing_until_the_dump_changes() {
    let fixture = Fixture::new();
    fixture.write("a", Type::Byte);
    assert!(!fixture.is_cached("a") && fixture.is_cached("a"));

    // The same size and the same time of modification.
    let path = fixture.folder.path().join("a");
    let modified = path.metadata().unwrap().modified().unwrap();
    fixture.write("b", Type::Long);
    fs::File::options().write(true).open(fixture.folder.path().join("b")).unwrap().set_modified(modified).unwrap();
    fs::rename(fixture.folder.path().join("b"), path).unwrap();
    assert_eq!(fixture.open("a").0, "long[]");
}

#[test]
fn any_damaged_file_is_rebuilt() {
    let fixture = Fixture::new();
    fixture.write("a", Type::Byte);
    fixture.open("a");
    for file in fixture.files() {
        let mut bytes = fs::read(&file).unwrap();
        match bytes.first_mut() {
            Some(byte) => *byte ^= 1,
            None => bytes.extend([1; 8]),
        }
        fs::write(&file, bytes).unwrap();
        assert!(!fixture.is_cached("a") && fixture.is_cached("a"), "{}", file.display());
    }
}

#[test]
#[cfg(unix)]
fn the_cache_is_private() {
    use std::os::unix::fs::PermissionsExt;
    let fixture = Fixture::new();
    fixture.write("a", Type::Byte);
    fixture.open("a");
    let mode = |path: &PathBuf| path.metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!(mode(&fixture.cache()), 0o700);
    assert_eq!(fixture.files().iter().map(mode).collect::<Vec<_>>(), [0o600; 12]);
}

#[test]
fn the_limit_evicts_old_indexes_and_nothing_else() {
    let mut fixture = Fixture::new();
    fixture.write("a", Type::Byte);
    fixture.write("b", Type::Byte);
    fixture.open("a");
    fixture.limit_bytes = fixture.files().iter().map(|file| file.metadata().unwrap().len()).sum::<u64>() * 3 / 2;
    fs::write(fixture.cache().join("notes.catalog"), [0; 9999]).unwrap();
    assert!(!fixture.is_cached("b") && fixture.is_cached("b") && !fixture.is_cached("a"));
    assert!(fixture.cache().join("notes.catalog").exists());
}

#[test]
fn an_unwritable_cache_is_only_a_warning() {
    let fixture = Fixture::new();
    fixture.write("a", Type::Byte);
    fs::write(fixture.cache(), "a file where the folder should be").unwrap();
    assert!(fixture.open("a").1.contains(&format!("cannot write the index in {}", fixture.cache().display())));
}

#[test]
fn the_stamp_covers_the_parsers_too() {
    let hashed: Vec<&str> = env!("ENGINE_SOURCES").split(';').collect();
    assert!(hashed.iter().any(|folder| Path::new(folder).join("heap_record.rs").exists()), "{hashed:?}");
}
