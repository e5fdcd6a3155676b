//! The second pass: joins the rows of the file's chunks into the graph.

use super::Graph;
use super::rows::RowReader;
use super::starts::StartsBuilder;
use super::weak::WeakCounts;
use crate::error::{Problems, Result};
use crate::objects::{ObjectId, Objects};
use crate::pipeline::in_order;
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
    let (mut findings, mut edges) = (Findings::default(), 0);
    in_order(
        objects.chunks.iter(),
        |chunk| Ok((chunk, reader.read(chunk)?)),
        |(chunk, rows)| {
            let new_targets = rows.targets();
            starts.append(&rows.ends);
            targets[edges..][..new_targets.len()].copy_from_slice(new_targets);
            edges += new_targets.len();
            observe(new_targets);
            for (row, count) in rows.weak_counts {
                weak_counts.set(ObjectId(chunk.objects.start + row as u32), count);
            }
            findings.dangling += rows.findings.dangling;
            findings.problems.append(rows.findings.problems);
            progress.step(chunk.bytes.end as u64)
        },
    )?;
    objects.source.release_all();
    objects.class_of.release_all();
    Ok((Graph { starts: starts.finish(), targets, weak_counts }, findings))
}
