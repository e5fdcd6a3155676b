//! The application's class files: folders, jars, wildcards, and the jars inside a Spring Boot jar or a war.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, BufReader, Cursor, Read, Seek};
use std::path::{Path, PathBuf};

use heapglass_classfile::jars_in;
use percent_encoding::percent_decode_str;
use rustc_hash::FxHashMap;
use zip::ZipArchive;
use zip::result::ZipError;

/// Where an archive may keep its own classes, and its libraries.
const CLASS_FOLDERS: [&str; 3] = ["", "BOOT-INF/classes/", "WEB-INF/classes/"];
const LIBRARY_FOLDERS: [&str; 3] = ["BOOT-INF/lib/", "WEB-INF/lib/", "WEB-INF/lib-provided/"];
/// No real class file or nested jar comes near these.
const LARGEST_CLASS: u64 = 64 << 20;
const LARGEST_NESTED_JAR: u64 = 1 << 30;

/// A part of the class path that cannot be read.
#[derive(Debug, thiserror::Error)]
#[error("class path entry {place}: {cause}")]
pub struct Error {
    place: String,
    cause: String,
}

pub(crate) fn at<E: ToString>(place: impl std::fmt::Display) -> impl FnOnce(E) -> Error {
    move |cause| Error { place: place.to_string(), cause: cause.to_string() }
}

trait Input: Read + Seek + Send {}
impl<T: Read + Seek + Send> Input for T {}

enum Entry {
    Folder(PathBuf),
    Archive(String, ZipArchive<Box<dyn Input>>),
}

/// An open class path.
#[derive(Default)]
pub struct ClassPath {
    entries: Vec<Entry>,
    opened: Vec<PathBuf>,
    /// For each folder of classes that any archive has, the indexes of those archives.
    archives_by_folder: FxHashMap<String, Vec<usize>>,
}

impl ClassPath {
    /// Opens a list as `java -cp` takes it.
    pub fn open(list: &OsStr) -> Result<Self, Error> {
        let mut all = Self::default();
        for path in std::env::split_paths(list).filter(|path| !path.as_os_str().is_empty()) {
            if !path.ends_with("*") && !path.ends_with("*.jar") {
                all.add(&path)?;
                continue;
            }
            let jars = jars_in(&path.with_file_name("")).map_err(at(path.display()))?;
            jars.iter().try_for_each(|jar| all.add(jar))?;
        }
        for (index, entry) in all.entries.iter().enumerate() {
            let Entry::Archive(_, archive) = entry else { continue };
            let mut last_folder = None;
            for file in archive.file_names().flatten() {
                let folder = folder_of(without_class_folder(&file));
                if last_folder.as_deref() != Some(folder) {
                    let archives = all.archives_by_folder.entry(folder.to_owned()).or_default();
                    archives.extend((archives.last() != Some(&index)).then_some(index));
                    last_folder = Some(folder.to_owned());
                }
            }
        }
        Ok(all)
    }

    /// The names of the classes in a package.
    pub fn classes_in(&self, package: &str) -> Vec<String> {
        let folder = package.replace('.', "/");
        let archives = self.archives_by_folder.get(&folder).map_or(&[][..], Vec::as_slice);
        let mut files: Vec<Cow<'_, str>> = Vec::new();
        for (index, entry) in self.entries.iter().enumerate() {
            match entry {
                Entry::Folder(root) if is_plain_name(package) || package.is_empty() => {
                    let listed = fs::read_dir(root.join(&folder)).into_iter().flatten().flatten();
                    files.extend(listed.filter_map(|file| file.file_name().into_string().ok().map(Cow::Owned)));
                }
                Entry::Archive(_, archive) if archives.contains(&index) => {
                    let names = archive.file_names().flatten();
                    files.extend(names.filter(|file| folder_of(without_class_folder(file)) == folder));
                }
                _ => {}
            }
        }
        let simple_names = files.iter().filter_map(|file| file.rsplit('/').next()?.strip_suffix(".class"));
        let simple_names = simple_names.filter(|simple| *simple != "module-info");
        let mut names: Vec<String> =
            simple_names.map(|simple| format!("{package}.{simple}").trim_start_matches('.').to_owned()).collect();
        names.sort_unstable();
        names
    }

    fn add(&mut self, path: &Path) -> Result<(), Error> {
        let real = fs::canonicalize(path).map_err(at(path.display()))?;
        if self.opened.contains(&real) {
            return Ok(());
        }
        self.opened.push(real.clone());
        if real.is_dir() {
            self.entries.push(Entry::Folder(real));
            return Ok(());
        }
        let name = path.display().to_string();
        let file = File::open(&real).map_err(at(path.display()))?;
        let mut archive = ZipArchive::new(Box::new(BufReader::new(file)) as Box<dyn Input>).map_err(at(&name))?;
        let is_library = |file: &str| {
            LIBRARY_FOLDERS.iter().any(|folder| file.starts_with(folder))
                && Path::new(file).extension() == Some("jar".as_ref())
        };
        let libraries: Vec<String> =
            archive.file_names().flatten().filter(|file| is_library(file)).map(String::from).collect();
        let mut nested = Vec::new();
        for library in libraries {
            let place = format!("{name}!/{library}");
            let bytes = read(&mut archive, &library, LARGEST_NESTED_JAR).map_err(at(&place))?.unwrap_or_default();
            let inner = ZipArchive::new(Box::new(Cursor::new(bytes)) as Box<dyn Input>).map_err(at(&place))?;
            nested.push(Entry::Archive(place, inner));
        }
        let manifest =
            read(&mut archive, "META-INF/MANIFEST.MF", LARGEST_CLASS).map_err(at(&name))?.unwrap_or_default();
        self.entries.push(Entry::Archive(name, archive));
        self.entries.extend(nested);
        // As for the JVM, what a manifest lists need not exist.
        for listed in manifest_class_path(&String::from_utf8_lossy(&manifest)) {
            let path = real.with_file_name(listed);
            if path.exists() {
                self.add(&path)?;
            }
        }
        Ok(())
    }

    /// The first class file for this name, and where it is.
    pub fn class_file(&mut self, name: &str) -> Result<Option<(String, Vec<u8>)>, Error> {
        if !is_plain_name(name) {
            return Ok(None);
        }
        let file = name.replace('.', "/") + ".class";
        let archives = self.archives_by_folder.get(folder_of(&file)).map_or(&[][..], Vec::as_slice);
        for (index, entry) in self.entries.iter_mut().enumerate() {
            let (place, found) = match entry {
                Entry::Folder(folder) => {
                    let path = folder.join(&file);
                    (path.display().to_string(), path.is_file().then(|| fs::read(&path)).transpose())
                }
                Entry::Archive(..) if !archives.contains(&index) => continue,
                Entry::Archive(name, archive) => {
                    let mut places =
                        CLASS_FOLDERS.iter().map(|folder| read(archive, &format!("{folder}{file}"), LARGEST_CLASS));
                    (format!("{name}!/{file}"), places.find_map(Result::transpose).transpose())
                }
            };
            if let Some(bytes) = found.map_err(at(&place))? {
                return Ok(Some((place, bytes)));
            }
        }
        Ok(None)
    }
}

/// A name comes from a dump, and must not lead out of a folder.
fn is_plain_name(name: &str) -> bool {
    !name.split('.').any(str::is_empty) && !name.contains(['/', '\\', ':', '\0'])
}

fn without_class_folder(file: &str) -> &str {
    CLASS_FOLDERS.iter().rev().find_map(|folder| file.strip_prefix(folder)).unwrap_or(file)
}

fn folder_of(file: &str) -> &str {
    file.rsplit_once('/').map_or("", |(folder, _)| folder)
}

fn read(archive: &mut ZipArchive<Box<dyn Input>>, name: &str, limit: u64) -> io::Result<Option<Vec<u8>>> {
    let mut bytes = Vec::new();
    match archive.by_name(name) {
        Err(ZipError::FileNotFound) => return Ok(None),
        file => {
            let file = file?;
            bytes.reserve_exact(file.size().min(limit) as usize);
            file.take(limit + 1).read_to_end(&mut bytes)?
        }
    };
    if bytes.len() as u64 > limit {
        Err(io::Error::other(format!("it is over {} MiB", limit >> 20)))
    } else {
        Ok(Some(bytes))
    }
}

/// A manifest's lines are folded at 72 bytes, and go on behind a space.
fn manifest_class_path(manifest: &str) -> Vec<String> {
    let unfolded = manifest.replace("\r\n", "\n").replace("\n ", "");
    let value = unfolded
        .lines()
        .filter_map(|line| line.split_once(':'))
        .find(|(name, _)| name.eq_ignore_ascii_case("Class-Path"));
    let Some((_, urls)) = value else { return Vec::new() };
    urls.split_whitespace().map(|url| percent_decode_str(url).decode_utf8_lossy().into_owned()).collect()
}
