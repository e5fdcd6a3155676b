//! What differs between operating systems.

use std::fs::{self, File, Metadata};
use std::io::{self, Seek};
use std::path::Path;
use std::time::{Duration, SystemTime};

use sysinfo::{MemoryRefreshKind, Process, ProcessRefreshKind, ProcessesToUpdate, System};

/// The least of free memory, what the cgroup has left, and `ulimit -d`.
pub fn memory_limit() -> u64 {
    let (mut available, mut cgroup) = (None, None);
    if let (Ok(mut system), Ok(pid)) = (System::new(), sysinfo::get_current_pid()) {
        system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
        let _ =
            system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, ProcessRefreshKind::nothing());
        let limits = system.process(pid).and_then(Process::cgroup_limits);
        available = Some(system.available_memory());
        cgroup = limits.map(|limits| limits.total_memory.saturating_sub(limits.rss));
    }
    [available, cgroup, data_limit()].into_iter().flatten().min().unwrap_or(u64::MAX)
}

/// `ulimit -d`, in bytes.
pub fn data_limit() -> Option<u64> {
    #[cfg(unix)]
    return rustix::process::getrlimit(rustix::process::Resource::Data).current;
    #[cfg(not(unix))]
    None
}

/// When the system started, to the second.
pub(crate) fn boot_time() -> Option<SystemTime> {
    System::boot_time()
        .ok()
        .filter(|&seconds| seconds > 0)
        .map(|seconds| SystemTime::UNIX_EPOCH + Duration::from_secs(seconds))
}

/// The room that is left for this user in a folder, where the system tells.
#[cfg_attr(not(unix), expect(unused_variables))]
pub fn free_disk_bytes(folder: &Path) -> Option<u64> {
    #[cfg(unix)]
    return rustix::fs::statvfs(folder).ok().map(|disk| disk.f_bavail.saturating_mul(disk.f_frsize));
    #[cfg(not(unix))]
    None
}

/// Makes a folder, and any above it, for this user alone.
pub fn create_private_folder(folder: &Path) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)
}

/// A private file in a folder, which goes with its handle unless it is [given a name](give_name).
pub fn unnamed_file(folder: &Path) -> io::Result<File> {
    let file = tempfile::tempfile_in(folder)?;
    #[cfg(unix)]
    file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o600))?;
    Ok(file)
}

pub(crate) fn memory_file() -> io::Result<File> {
    #[cfg(target_os = "linux")]
    return Ok(rustix::fs::memfd_create("heapglass", rustix::fs::MemfdFlags::CLOEXEC)?.into());
    #[cfg(not(target_os = "linux"))]
    tempfile::tempfile()
}

pub(crate) fn read_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<()> {
    #[cfg(unix)]
    return std::os::unix::fs::FileExt::read_exact_at(file, buffer, offset);
    #[cfg(windows)]
    match std::os::windows::fs::FileExt::seek_read(file, buffer, offset)? {
        read if read == buffer.len() => Ok(()),
        _ => Err(io::ErrorKind::UnexpectedEof.into()),
    }
}

pub(crate) fn write_at(file: &File, bytes: &[u8], offset: u64) -> io::Result<()> {
    #[cfg(unix)]
    return std::os::unix::fs::FileExt::write_all_at(file, bytes, offset);
    #[cfg(windows)]
    match std::os::windows::fs::FileExt::seek_write(file, bytes, offset)? {
        written if written == bytes.len() => Ok(()),
        _ => Err(io::ErrorKind::WriteZero.into()),
    }
}

/// Claims the disk space now: running out of it under a map would be a signal, not an error.
pub(crate) fn reserve(file: &File, bytes: u64) -> io::Result<()> {
    #[cfg(target_os = "linux")]
    match rustix::fs::fallocate(file, rustix::fs::FallocateFlags::empty(), 0, bytes) {
        Err(rustix::io::Errno::OPNOTSUPP) => {}
        result => return Ok(result?),
    }
    file.set_len(bytes)
}

/// Makes an unnamed file appear, whole, at `path`. Only Linux can do that without a copy.
pub fn give_name(mut file: &File, path: &Path, may_replace: bool) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    let rename =
        |from: tempfile::TempPath| Ok(if may_replace { from.persist(path) } else { from.persist_noclobber(path) }?);
    #[cfg(target_os = "linux")]
    {
        use rustix::fs::{AtFlags, CWD, linkat};
        let own = format!("/proc/self/fd/{}", std::os::fd::AsRawFd::as_raw_fd(file));
        let link = |name: &Path| Ok(linkat(CWD, &own, CWD, name, AtFlags::SYMLINK_FOLLOW)?);
        // A link cannot take the place of another, but a renaming can.
        if link(path).is_ok() {
            return Ok(());
        } else if let Ok(linked) = tempfile::Builder::new().make_in(folder, link) {
            return rename(linked.into_temp_path());
        }
    }
    let mut copy = tempfile::NamedTempFile::new_in(folder)?;
    file.rewind()?;
    io::copy(&mut file, &mut copy)?;
    copy.as_file().set_permissions(file.metadata()?.permissions())?;
    rename(copy.into_temp_path())
}

/// Text that changes whenever the file's content may have.
pub(crate) fn change_stamp(file: &Metadata) -> String {
    #[cfg(unix)]
    let unforgeable = {
        use std::os::unix::fs::MetadataExt;
        (file.ino(), file.ctime(), file.ctime_nsec())
    };
    #[cfg(not(unix))]
    let unforgeable = file.created().ok();
    format!("{:?}", (file.len(), file.modified().ok(), unforgeable))
}
