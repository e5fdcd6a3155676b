//! What `java.io.File` asks of the file system, and the system's time zone.

use std::ffi::CString;
use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Component, PathBuf};
use std::time::{Duration, SystemTime};

use super::Natives;
use crate::throw::Result;
use crate::value::{Array, FromJava, Obj, STRINGS};
use crate::vm::Vm;

/// The path of a `java.io.File`.
struct File(String);

impl FromJava for File {
    fn from_slot(vm: &Vm, slot: u64) -> Result<Self> {
        vm.get(Obj::from_slot(vm, slot)?, "path").map(Self)
    }
}

impl File {
    fn change_mode(&self, change: impl FnOnce(u32) -> u32) -> bool {
        fs::metadata(&self.0)
            .and_then(|it| fs::set_permissions(&self.0, Permissions::from_mode(change(it.mode()))))
            .is_ok()
    }

    fn volume(&self) -> io::Result<libc::statvfs> {
        let (name, mut volume) = (CString::new(&*self.0)?, super::zeroed());
        sys!(statvfs(name.as_ptr(), &raw mut volume)).map(|_| volume)
    }
}

/// As much of a path as exists is resolved, and the rest only tidied.
fn canonical(path: &str) -> String {
    let path = PathBuf::from(path);
    let resolved =
        path.ancestors().find_map(|start| Some((start.canonicalize().ok()?, path.strip_prefix(start).ok()?)));
    let (mut result, rest) = resolved.unwrap_or((PathBuf::new(), &path));
    rest.components().for_each(|part| if part == Component::ParentDir { _ = result.pop() } else { result.push(part) });
    result.display().to_string()
}

pub(super) fn of(class: &str, n: &mut Natives) {
    match class {
        "java/io/UnixFileSystem" => file_system(n),
        "java/util/TimeZone" => n.add("getSystemTimeZoneID", |_: &Vm| {
            let linked = || Some(fs::read_link("/etc/localtime").ok()?.to_str()?.split_once("zoneinfo/")?.1.to_owned());
            let named = std::env::var("TZ")
                .ok()
                .filter(|it| !it.is_empty())
                .or_else(|| fs::read_to_string("/etc/timezone").ok())
                .or_else(linked);
            Ok(named.map(|name| name.trim().trim_start_matches(':').to_owned()))
        }),
        _ => {}
    }
}

fn file_system(n: &mut Natives) {
    n.add("canonicalize0", |_: &Vm, (): (), path: String| Ok(canonical(&path)));
    n.add("getBooleanAttributes0", |_: &Vm, (): (), File(path): File| {
        Ok(fs::metadata(path).map_or(0, |it| 1 | i32::from(it.is_file()) << 1 | i32::from(it.is_dir()) << 2))
    });
    // The library's bits for reading, writing and running are the system's own.
    n.add("checkAccess", |_: &Vm, (): (), File(path): File, mode: i32| {
        Ok(CString::new(path).is_ok_and(|name| sys!(access(name.as_ptr(), mode)).is_ok()))
    });
    n.add("setPermission", |_: &Vm, (): (), file: File, access: u32, is_on: bool, is_only_owner: bool| {
        let bits = access * if is_only_owner { 0o100 } else { 0o111 };
        Ok(file.change_mode(|mode| if is_on { mode | bits } else { mode & !bits }))
    });
    n.add("setReadOnly", |_: &Vm, (): (), file: File| Ok(file.change_mode(|mode| mode & !0o222)));
    n.add("getLastModifiedTime", |_: &Vm, (): (), File(path): File| {
        Ok(fs::metadata(path).map_or(0, |it| it.mtime() * 1000 + it.mtime_nsec() / 1_000_000))
    });
    n.add("setLastModifiedTime", |_: &Vm, (): (), File(path): File, millis: u64| {
        Ok(fs::File::open(path)
            .and_then(|file| file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_millis(millis)))
            .is_ok())
    });
    n.add("getLength", |_: &Vm, (): (), File(path): File| Ok(fs::metadata(path).map_or(0, |it| it.len())));
    n.add("createFileExclusively", |_: &Vm, (): (), path: String| match fs::File::create_new(path) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(false),
        created => Ok(created.map(|_| true)?),
    });
    n.add("delete0", |_: &Vm, (): (), File(path): File| {
        Ok(fs::remove_file(&path).or_else(|_| fs::remove_dir(&path)).is_ok())
    });
    n.add("createDirectory", |_: &Vm, (): (), File(path): File| Ok(fs::create_dir(path).is_ok()));
    n.add("rename0", |_: &Vm, (): (), File(from): File, File(to): File| Ok(fs::rename(from, to).is_ok()));
    n.add("list", |_: &Vm, (): (), File(path): File| {
        Ok(fs::read_dir(path).ok().map(|entries| {
            Array(STRINGS, entries.flatten().map(|it| it.file_name().to_string_lossy().into_owned()).collect())
        }))
    });
    n.add("getSpace", |_: &Vm, (): (), file: File, kind: u32| {
        Ok(file
            .volume()
            .map_or(0, |it| it.f_frsize * [it.f_blocks, it.f_bavail, it.f_bfree].get(kind as usize).unwrap_or(&0)))
    });
    n.add("getNameMax0", |_: &Vm, (): (), path: Option<String>| {
        Ok(path.and_then(|it| File(it).volume().ok()).map_or(255, |it| it.f_namemax))
    });
}
