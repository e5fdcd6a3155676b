//! The second pass: joins the rows of the file's chunks into the graph.

use super::Graph;
use super::rows::RowReader;
use super::starts::StartsBuilder;
use super::weak::WeakCounts;
use crate::error::{Problems, Result};
use crate::objects::{ObjectId, Objects};
use crate::pipeline::in_order_then;
use crate::progress::Progress;
use crate::references::References;
use crate::roots::Roots;
use crate::storage::Storage;

/// What the pass learns besides the graph.
#[derive(Debug, Default)]
pub(crate) struct Findings {
    /// References to ids that name no object.
    pub dangling: u64,
    pub problems: Problems,
}

/// Builds the graph, showing each run of new targets to `observe` while it is in the processor's cache.
pub(crate) fn build(
    objects: &Objects,
    references: &References,
    roots: &Roots,
    storage: &Storage,
    progress: &dyn Progress,
    mut observe: impl FnMut(&[ObjectId]) + Send,
) -> Result<(Graph, Findings)> {
    progress.begin("Following references", objects.source.len() as u64);
    let reader = RowReader::new(objects, references, roots, storage);
    let mut starts = StartsBuilder::new(objects.count(), storage)?;
    let mut targets = storage.column(objects.chunks.iter().map(|chunk| reader.room(chunk)).sum())?;
    let mut weak_counts = WeakCounts::new(objects.count(), storage)?;
    let mut findings = Findings::default();
    let mut free_targets = &mut *targets;
    in_order_then(
        objects.chunks.iter(),
        |chunk| Ok((chunk, reader.read(chunk)?)),
        |(chunk, mut rows)| {
            starts.append(&rows.ends);
            observe(rows.targets());
            for &(row, count) in &rows.weak_counts {
                weak_counts.set(ObjectId(chunk.objects.start + row as u32), count);
            }
            findings.dangling += rows.findings.dangling;
            findings.problems.append(std::mem::take(&mut rows.findings.problems));
            progress.step(chunk.bytes.end as u64)?;
            let place = free_targets.split_off_mut(..rows.targets().len()).expect("there is room for the worst case");
            Ok((rows, place))
        },
        |(rows, place)| place.copy_from_slice(rows.targets()),
    )?;
    objects.source.release_all();
    objects.class_of.release_all();
    Ok((Graph { starts: starts.finish(), targets, weak_counts }, findings))
}
