//! A recording of Flight Recorder's: what stays alive and what is allocated, by line.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io;
use std::ops::ControlFlow;
use std::path::Path;

use heapglass_java::samples::{self, Samples};
use heapglass_java::{Java, names};
use heapglass_jfr::{Allocation, Error, Frame, OldObject, Recording, is_recording};
use heapglass_memory::votes::commonest;
use heapglass_report::Value::{Bytes, Count, Seconds};
use heapglass_report::{Label, Row, Section, Value, more};
use heapglass_unpack::Location;

const NO_STACK: &str = "(no stack recorded)";
const SETTINGS: &str = "`-XX:StartFlightRecording=settings=profile`";
const SHOWN_FRAMES: usize = 8;

/// Reads the first recording in a file, which may be packed.
pub fn read(path: &Path) -> Result<Recording, Error> {
    let location = Location::of(path);
    let mut recording = Err(Error::NotARecording);
    heapglass_unpack::walk(&location.open()?, &|_| true, &mut |member| {
        if !location.includes(member.name) || !is_recording(member.start) {
            return ControlFlow::Continue(());
        }
        recording = Recording::read(member);
        ControlFlow::Break(())
    })?;
    recording
}

/// Whether a path stands for a recording. What an archive has behind its first member is not looked at.
pub fn is_one(path: &Path) -> io::Result<bool> {
    let location = Location::of(path);
    let mut found = false;
    if location.is_file() {
        heapglass_unpack::walk(&location.open()?, &|_| true, &mut |member| {
            let is_meant = location.includes(member.name);
            found = is_meant && is_recording(member.start);
            if is_meant { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
    }
    Ok(found)
}

/// What the reader must know of a recording's samples, and of how they fit a dump.
pub fn warning(recording: &Recording, joined: Option<&Samples>) -> Option<String> {
    if recording.old_objects.is_empty() {
        Some(format!(
            "The recording has no samples of old objects. They are added when it is written, with {SETTINGS}, and not under every collector."
        ))
    } else if recording.old_objects.iter().all(|sample| sample.stack.is_empty()) {
        Some(format!("The recording's samples have no stacks. Record with {SETTINGS}."))
    } else if joined.is_some_and(|joined| !joined.are_exact()) {
        Some("The recording's addresses are not the dump's, so its samples are matched only by path or by class. `heapglass dump` saves the two together.".to_owned())
    } else {
        None
    }
}

fn site_text(stack: &[Frame]) -> String {
    samples::site(stack).map_or(NO_STACK.to_owned(), |frame| {
        format!(
            "{}.{}(){}",
            names::stable(&frame.class),
            frame.method,
            frame.line.map_or_default(|line| format!(" line {line}"))
        )
    })
}

/// The first `count` lines whose objects stay alive, each with a stack that leads to it.
pub fn old_objects<'a>(samples: impl IntoIterator<Item = &'a OldObject>, count: usize) -> Section {
    let mut by_site = BTreeMap::<String, Vec<&OldObject>>::new();
    for sample in samples {
        by_site.entry(site_text(&sample.stack)).or_default().push(sample);
    }
    let total: usize = by_site.values().map(Vec::len).sum();
    let mut sites: Vec<_> = by_site.into_iter().collect();
    sites.sort_by_key(|(_, alike)| Reverse(alike.len()));
    let columns = [
        Label::both("samples", "Samples"),
        Label::title("Share"),
        Label::both("youngest_seconds", "Youngest"),
        Label::both("oldest_seconds", "Oldest"),
        Label::key("class"),
        Label::key("site"),
        Label::key("stack"),
        Label::title("Allocated at"),
    ];
    let row = |(site, alike): &(String, Vec<&OldObject>)| {
        let ages = || alike.iter().map(|sample| sample.age);
        let class = commonest(alike.iter().map(|sample| names::stable(&sample.class))).unwrap_or_default();
        let stack = commonest(alike.iter().map(|sample| &sample.stack)).map_or(&[][..], |stack| stack);
        let callers = stack.iter().skip_while(|&frame| Some(frame) != samples::site(stack)).skip(1);
        let caller = callers
            .map(|frame| format!(", from {}", site_text(std::slice::from_ref(frame))))
            .next()
            .unwrap_or_default();
        Row::new([
            Count(alike.len() as u64),
            Value::share(alike.len() as u64, total as u64),
            ages().reduce(f64::min).map(Seconds).into(),
            ages().reduce(f64::max).map(Seconds).into(),
            class.as_str().into(),
            site.as_str().into(),
            Value::List(stack.iter().take(SHOWN_FRAMES).map(ToString::to_string).collect()),
            format!("{}, at {site}{caller}", names::simple(&class)).into(),
        ])
    };
    let rows = sites.iter().take(count).map(row).collect();
    let note = "These are samples, which favour what takes most bytes. A line with young and old ones keeps adding, as a leak does.";
    let note = [Some(note.to_owned()), more(count, sites.len() as u64, "lines")]
        .into_iter()
        .flatten()
        .collect::<Vec<_>>()
        .join(" ");
    Section::table("old_objects", "What stays alive, by the line that allocated it", &columns, rows)
        .with_note((total > 0).then_some(note))
}

/// As [`old_objects`], for the samples that a dump has.
pub fn old_objects_in(java: &Java<'_>, count: usize) -> Option<Section> {
    let samples = java.samples()?;
    let reachable = samples.objects().into_iter().filter(|&(object, _)| java.is_reachable(object));
    Some(if samples.are_exact() {
        old_objects(reachable.map(|(_, sample)| sample), count)
    } else {
        old_objects(&samples.all, count)
    })
}

/// The `count` lines that allocate most.
pub fn allocations(allocations: &[Allocation], count: usize) -> Section {
    let mut by_site = BTreeMap::<String, BTreeMap<String, u64>>::new();
    for allocation in allocations {
        let bytes = by_site
            .entry(site_text(&allocation.stack))
            .or_default()
            .entry(names::stable(&allocation.class))
            .or_default();
        *bytes = bytes.saturating_add(allocation.bytes);
    }
    let sum = |by_class: &BTreeMap<String, u64>| by_class.values().copied().fold(0, u64::saturating_add);
    let total = by_site.values().map(sum).fold(0, u64::saturating_add);
    let mut sites: Vec<_> = by_site.iter().collect();
    sites.sort_by_key(|(_, by_class)| Reverse(sum(by_class)));
    let columns = [
        Label::both("bytes", "About"),
        Label::title("Share"),
        Label::key("class"),
        Label::key("site"),
        Label::title("Allocated at"),
    ];
    let row = |&(site, by_class): &(&String, &BTreeMap<String, u64>)| {
        let class = by_class.iter().max_by_key(|&(_, bytes)| bytes).map_or("", |(class, _)| class);
        let text = format!("{}, at {site}", names::simple(class));
        Row::new([
            Bytes(sum(by_class)),
            Value::share(sum(by_class), total),
            class.into(),
            site.as_str().into(),
            text.into(),
        ])
    };
    Section::table(
        "allocations",
        "The lines that allocate most, by samples",
        &columns,
        sites.iter().take(count).map(row).collect(),
    )
}
