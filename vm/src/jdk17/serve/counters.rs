//! The counters of HotSpot's Serial collector, in a file that tools map.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::Path;
use std::time::{Duration, Instant};

use heapglass_gc::{Generation, Usage};
use heapglass_serviceability::counters::{FOLDER_PREFIX, Unit, Writer};
use heapglass_serviceability::{FOLDER, names};
use memmap2::MmapMut;
use tempfile::TempPath;

use crate::jdk17::natives::os;
use crate::jdk17::properties;
use crate::vm::Vm;

/// As often as HotSpot 17 samples.
const PERIOD: Duration = Duration::from_millis(50);

pub(super) struct CounterFile {
    _name: TempPath,
    /// Its lock tells JVMs in other containers that the name is taken.
    _file: File,
    map: MmapMut,
    /// The counters that never change.
    constants: Writer,
    due: Instant,
}

impl CounterFile {
    pub fn create(vm: &Vm) -> io::Result<Self> {
        let user = rustix::process::geteuid().as_raw();
        let (name, _) = os::user(Some(user)).ok_or(io::ErrorKind::NotFound)?;
        let folder = Path::new(FOLDER).join(format!("{FOLDER_PREFIX}{name}"));
        let _ = DirBuilder::new().mode(0o755).create(&folder);
        // Anybody can make that name in /tmp first.
        if !fs::symlink_metadata(&folder).is_ok_and(|it| it.is_dir() && it.uid() == user && it.mode() & 0o022 == 0) {
            return Err(io::ErrorKind::PermissionDenied.into());
        }
        let path = folder.join(std::process::id().to_string());
        let mut file = File::options().read(true).write(true).create(true).truncate(false).mode(0o600).open(&path)?;
        file.try_lock()?;
        let (name, constants) = (TempPath::try_from_path(path)?, constants(vm));
        let (mut bytes, size) = with_figures(vm, constants.clone()).finish();
        bytes.resize(size, 0);
        // Written and not only sized, so that a full disk is an error now and no signal later.
        file.set_len(0).and_then(|()| file.write_all(&bytes))?;
        #[expect(unsafe_code)]
        // SAFETY: only this user can write to the file, and its lock keeps other JVMs off it.
        let map = unsafe { MmapMut::map_mut(&file) }?;
        Ok(Self { _name: name, _file: file, map, constants, due: Instant::now() + PERIOD })
    }
}

impl Vm {
    pub(super) fn publish_counters(&self) {
        if let Some(file) = &mut *self.services.counters.borrow_mut() {
            let (bytes, _) = with_figures(self, file.constants.clone()).finish();
            file.map[..bytes.len()].copy_from_slice(&bytes);
            file.due = Instant::now() + PERIOD;
        }
    }

    /// Publishes the counters if it is time to, and gives how long until it is again.
    pub fn tend_counters(&self) -> Option<Duration> {
        let left = self.services.counters.borrow().as_ref()?.due.checked_duration_since(Instant::now());
        left.or_else(|| {
            self.publish_counters();
            Some(PERIOD)
        })
    }
}

fn constants(vm: &Vm) -> Writer {
    let (mut out, properties) = (Writer::default(), properties::of_vm(vm));
    let published = |key: &str| key.starts_with("java.vm.") || matches!(key, "java.home" | "java.class.path");
    for [key, value] in properties.as_chunks().0 {
        match key.as_str() {
            "sun.java.command" => out.text(names::COMMAND, value),
            key if published(key) => out.text(&names::property(key), value),
            _ => {}
        }
    }
    out.text(&names::property("java.version"), &vm.jdk.version);
    out.text(names::FLAGS, &vm.options.flags.join(" "));
    out.text("java.rt.vmFlags", "");
    out.text(names::CAPABILITIES, &format!("{:0<64}", u8::from(vm.options.serves.attach)));
    out.text(names::POLICY, "Copy:MSC");
    // Collections are over before the counters are next written.
    out.changing_text("sun.gc.cause", names::NO_CAUSE);
    let started = jiff::Timestamp::now().as_millisecond() as u64 - vm.started.elapsed().as_millis() as u64;
    out.number(names::START_MILLIS, Unit::None, started);
    out.number(names::FREQUENCY, Unit::Hertz, Duration::from_secs(1).as_nanos() as u64);
    out.number(names::MAX_TENURING_THRESHOLD, Unit::None, vm.options.heap.max_tenuring_threshold.into());
    out
}

fn with_figures(vm: &Vm, mut out: Writer) -> Writer {
    out.number(names::TICKS, Unit::Ticks, vm.started.elapsed().as_nanos() as u64);
    spaces(vm, &mut out);
    collections(vm, &mut out);

    let threads = vm.threads();
    out.number(names::LIVE_THREADS, Unit::None, threads.len() as u64);
    out.number(names::DAEMON_THREADS, Unit::None, threads.iter().filter(|it| it.is_daemon).count() as u64);
    out.number("java.threads.livePeak", Unit::None, vm.scheduler.peak.get() as u64);
    out.number("java.threads.started", Unit::Events, vm.scheduler.threads_made.get());
    // No class comes from a shared archive.
    for ([own, shared], count) in
        [(names::LOADED_CLASSES, &vm.classes.loaded), (names::UNLOADED_CLASSES, &vm.classes.unloaded)]
    {
        out.number(own, Unit::Events, count.get());
        out.number(shared, Unit::Events, 0);
    }
    out
}

fn spaces(vm: &Vm, out: &mut Writer) {
    let (usages, metaspace) = (vm.heap.usages(), vm.metaspace_usage(vm.memory.metaspace.get()));
    let [first, second] =
        if usages.from.start < usages.to.start { [usages.from, usages.to] } else { [usages.to, usages.from] };
    let parts = [
        (names::generation(0), "new", usages.eden + first + second),
        (names::space(0, 0), "eden", usages.eden),
        (names::space(0, 1), "s0", first),
        (names::space(0, 2), "s1", second),
        (names::generation(1), "old", usages.old),
        (names::space(1, 0), "old", usages.old),
        (names::METASPACE.to_owned(), "metaspace", metaspace),
    ];
    for (prefix, name, Usage { used, capacity, max_capacity, .. }) in parts {
        out.text(&format!("{prefix}.name"), name);
        names::sizes(&prefix)
            .iter()
            .zip([used, capacity, max_capacity])
            .for_each(|(it, bytes)| out.number(it, Unit::Bytes, bytes as u64));
    }
    out.number("sun.gc.policy.desiredSurvivorSize", Unit::Bytes, usages.from.capacity as u64 / 2);
}

fn collections(vm: &Vm, out: &mut Writer) {
    let totals = vm.memory.totals.borrow();
    for (number, ((count, time, _), kind)) in totals.iter().zip(["young", "full"]).enumerate() {
        let [name, invocations, ticks] = names::collector(number);
        out.text(&name, &format!("Serial {kind} collection pauses"));
        out.number(&invocations, Unit::Events, *count);
        out.number(&ticks, Unit::Ticks, time.as_nanos() as u64);
    }
    let last = totals[vm.memory.last_collected.get().unwrap_or(Generation::Young) as usize].2.as_ref();
    out.changing_text(names::LAST_CAUSE, last.map_or(names::NO_CAUSE, |it| it.cause.name()));
    let threshold = last.map_or(vm.options.heap.max_tenuring_threshold, |it| it.tenuring_threshold);
    out.number(names::TENURING_THRESHOLD, Unit::None, threshold.into());
    let ages = last.map_or_default(|it| it.bytes_by_age);
    out.number(&format!("{}.agetable.size", names::generation(0)), Unit::None, ages.len() as u64 + 1);
    [0].into_iter()
        .chain(ages)
        .enumerate()
        .for_each(|(age, bytes)| out.number(&names::age(age), Unit::Bytes, bytes as u64));
}
