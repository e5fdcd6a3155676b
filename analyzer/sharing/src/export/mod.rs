//! A heap as Parquet files, for an engine that reads those of many JVMs together. They hold no text from the heap but
//! the names of classes and fields, and the plain part of threads' names.

mod dictionary;
mod table;

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use heapglass_heap::{Link, Progress, WholeFile};
use heapglass_java::{Java, names};
use heapglass_leaks as leaks;
use heapglass_memory::account::Amount;
use heapglass_memory::histogram::{Grouping, histogram};
use heapglass_memory::series::Series;
use heapglass_report::{Label, Row, Section, Value};
use rustc_hash::FxHashMap;

use self::table::Column::{Address, Number, Text};
use self::table::{Origin, Table, Written};

/// The files that an export has.
pub const FILES: [&str; 5] =
    ["objects.parquet", "references.parquet", "classes.parquet", "holders.parquet", "findings.parquet"];

/// The [`FILES`] of one dump. They have no names yet, and go with this value unless it is kept.
#[derive(Debug)]
pub struct Export([Written; 5]);

impl Export {
    /// Puts the files in place of any that the folder had, and gives their numbers of rows.
    pub fn keep(self) -> io::Result<[u64; 5]> {
        let rows = self.0.each_ref().map(|table| table.rows);
        WholeFile::finish_together(self.0.map(|table| table.file).into())?;
        Ok(rows)
    }
}

/// Writes the [`FILES`] for a folder that exists.
///
/// `name` tells this dump from the others. `strong` is the same dump with strong ownership.
pub fn write(
    java: &Java<'_>,
    strong: &Java<'_>,
    name: &str,
    folder: &Path,
    progress: &dyn Progress,
) -> io::Result<Export> {
    let origin = Origin { dump: name, millis: java.header().timestamp_millis };
    let paths = FILES.map(|file| folder.join(file));
    let after_release = |written: io::Result<Written>| {
        if written.is_ok() {
            java.release();
            strong.release();
        }
        written
    };
    let findings = after_release(findings(strong, &paths[4], origin, progress))?;
    let holders = after_release(holders(strong, &paths[3], origin))?;
    let classes = after_release(classes(java, &paths[2], origin))?;
    let (objects, references) =
        rayon::join(|| objects(java, &paths[0], origin, progress), || references(java, &paths[1], origin, progress));
    Ok(Export([objects?, references?, classes, holders, findings]))
}

/// What was written, as a report's table.
pub fn section(rows: [u64; 5]) -> Section {
    let rows = FILES.into_iter().zip(rows).map(|(file, rows)| Row::new([Value::Count(rows), file.into()]));
    Section::table("files", "Exported", &[Label::both("rows", "Rows"), Label::both("file", "File")], rows.collect())
}

/// In the dominator tree's order, where each object's dominator has just been seen.
fn objects(java: &Java<'_>, path: &Path, origin: Origin<'_>, progress: &dyn Progress) -> io::Result<Written> {
    // Reading the addresses from the dump in that order would bring all of it into memory.
    let mut addresses = java.scratch_column_of::<u64>().map_err(io::Error::other)?;
    for stretch in java.stretches() {
        for (object, record) in stretch.records() {
            if let Some(object) = object {
                addresses[object.index()] = record.object_id().unwrap_or(0);
            }
        }
    }
    let columns =
        [Address("address"), Text("class"), Number("shallow_bytes"), Number("retained_bytes"), Address("dominator")];
    let mut table = Table::create(path, origin, columns)?;
    let tree = java.tree();
    let class_names: Vec<u64> = java.classes().iter().map(|(_, class)| table.text(&class.name)).collect();
    tree.walk_down(0, |node, &dominator| {
        let Some(object) = tree.object(node) else { return Ok(0) };
        let address = addresses[object.index()];
        let class = class_names[java.class_id(object).index()];
        if table.push([address, class, tree.own_bytes(node), tree.retained_bytes(node), dominator])? {
            java.release();
            if progress.is_cancelled() {
                return Err(io::Error::other(heapglass_heap::Error::Cancelled));
            }
        }
        Ok(address)
    })?;
    table.finish()
}

fn references(java: &Java<'_>, path: &Path, origin: Origin<'_>, progress: &dyn Progress) -> io::Result<Written> {
    let mut table = Table::create(path, origin, [Address("source"), Address("target"), Text("kind"), Text("name")])?;
    let mut labels = FxHashMap::default();
    let mut failure = None;
    progress.begin("Exporting", java.file_bytes());
    for stretch in java.stretches() {
        for (object, record) in stretch.reachable() {
            java.for_each_reference_in(object, &record, |link, _, target| {
                let link = match link {
                    Link::Element(_) => Link::Element(0),
                    Link::Local(_) => Link::Local(None),
                    other => other,
                };
                let [kind, name] = *labels.entry(link).or_insert_with(|| {
                    let field =
                        java.linked_field(link).map(|(class, field)| format!("{}.{field}", java.classes()[class].name));
                    [table.text(Java::link_kind(link)), table.text(&field.unwrap_or_default())]
                });
                match table.push([record.object_id().unwrap_or(0), target, kind, name]) {
                    Ok(true) => java.release(),
                    Ok(false) => {}
                    Err(cause) => failure = Some(cause),
                }
            });
        }
        if let Some(cause) = failure {
            return Err(cause);
        }
        progress.step(stretch.end()).map_err(io::Error::other)?;
    }
    table.finish()
}

fn classes(java: &Java<'_>, path: &Path, origin: Origin<'_>) -> io::Result<Written> {
    let columns = [
        Text("class"),
        Text("lasting_class"),
        Address("loader"),
        Number("objects"),
        Number("shallow_bytes"),
        Number("retained_bytes"),
    ];
    let mut table = Table::create(path, origin, columns)?;
    for group in histogram(java, java.tree().root(), Grouping::Class) {
        let name = table.text(&group.name);
        let lasting = table.text(&names::stable(&group.name));
        let totals = group.totals;
        table.push([
            name,
            lasting,
            group.loader.map_or(0, |it| java.address(it)),
            totals.objects,
            totals.shallow_bytes,
            totals.retained_bytes,
        ])?;
    }
    table.finish()
}

fn holders(java: &Java<'_>, path: &Path, origin: Origin<'_>) -> io::Result<Written> {
    let mut table =
        Table::create(path, origin, [Text("holder"), Text("class"), Number("entries"), Number("retained_bytes")])?;
    let least_bytes = (java.live_bytes() / 5000).max(16 << 10);
    let mut by_name = BTreeMap::<String, (String, Amount)>::new();
    for line in Series::of(&[leaks::baseline(java)]).lines.into_iter().filter(|line| !line.is_rest()) {
        let amount = line.last();
        by_name.entry(line.main.name).or_insert((line.class, Amount::default())).1 += amount;
    }
    for (holder, (class, amount)) in by_name.iter().filter(|(_, (_, amount))| amount.bytes >= least_bytes) {
        let row = [table.text(holder), table.text(class), amount.entries, amount.bytes];
        table.push(row)?;
    }
    table.finish()
}

fn findings(java: &Java<'_>, path: &Path, origin: Origin<'_>, progress: &dyn Progress) -> io::Result<Written> {
    let columns = [
        Text("kind"),
        Text("confidence"),
        Text("holder"),
        Text("class"),
        Number("count"),
        Number("retained_bytes"),
        Address("address"),
    ];
    let mut table = Table::create(path, origin, columns)?;
    let found = leaks::find(java, &mut leaks::Options::default(), progress).map_err(io::Error::other)?;
    for finding in found.findings {
        let kind = table.text(finding.kind.rule().id);
        let confidence = table.text(finding.confidence.name());
        let holder = table.text(&finding.lasting_holder());
        let class = table.text(&finding.class);
        table.push([
            kind,
            confidence,
            holder,
            class,
            finding.count,
            finding.retained_bytes,
            finding.object.map_or(0, |object| java.address(object)),
        ])?;
    }
    table.finish()
}
