//! The first page on a dump: the verdict, a treemap, the holders, the biggest retainers and the facts.

use egui::{RichText, ScrollArea, Ui};
use heapglass::browse::{Dump, Verdict};
use heapglass::leaks::Thresholds;
use heapglass::report::Value::{Bytes, Count};
use heapglass::report::counted;

use super::explorer::Explorer;
use super::judgement::{Grounds, Judgement};
use super::leaks;
use super::treemap::Treemap;
use crate::intent::Intent;
use crate::intent::view::View;
use crate::kit::table::Fit;
use crate::kit::tree::Tree;
use crate::kit::{self, finding, tracks};
use crate::theme::colors;

/// More findings than this would push all else out of sight; Leaks has them all.
const SHOWN_FINDINGS: usize = 6;

#[derive(Debug)]
pub struct Overview {
    treemap: Treemap,
    tables: Vec<Tree>,
}

impl Overview {
    pub fn new(verdict: &Verdict) -> Self {
        let tables = [&verdict.holders].into_iter().chain(&verdict.tables).cloned().map(Tree::new).collect();
        Self { treemap: Treemap::default(), tables }
    }

    pub fn show(&mut self, ui: &mut Ui, judgement: &Judgement, explorer: &mut Explorer<'_>) {
        ScrollArea::vertical().auto_shrink(false).content_margin(kit::PAGE_MARGIN).show(ui, |ui| {
            headline(ui, explorer.dump, explorer.verdict);
            grounds(ui, judgement, explorer);
            findings(ui, explorer);
            if let Some(chart) = &explorer.verdict.growth {
                kit::subheading(ui, "Through the dumps");
                tracks::still(ui, chart, 140.0);
            }
            kit::subheading(ui, "Where the memory is");
            self.treemap.show_map(ui, &Vec::new(), Some(220.0), explorer);
            for tree in &mut self.tables {
                let title = tree.listing.title.clone();
                kit::subheading(ui, &title);
                explorer.tree(ui, tree, &title, Fit::Inline);
            }
            kit::subheading(ui, "The JVM");
            kit::card(ui, |ui| kit::facts(ui, &explorer.verdict.facts));
        });
    }
}

fn headline(ui: &mut Ui, dump: &Dump, verdict: &Verdict) {
    let overview = &verdict.analysis.overview;
    let leaks = verdict.cards.iter().filter(|card| card.is_problem).count();
    let suspects = verdict.cards.iter().filter(|card| card.accepted.is_none()).count();
    ui.heading(match (leaks, suspects) {
        (0, _) if !dump.heap().is_complete() => "No leak found in what could be read".to_owned(),
        (0, 0) if verdict.cards.is_empty() => "No leak found".to_owned(),
        (0, 0) => "No leak found but those accepted".to_owned(),
        (0, 1) => "One suspect, by its size alone".to_owned(),
        (0, _) => format!("{suspects} suspects, by their size alone"),
        (1, _) => "One leak found".to_owned(),
        _ => format!("{leaks} leaks found"),
    });
    let state = if dump.heap().is_complete() { "live" } else { "recovered" };
    let java = overview.java_version.as_ref().map_or_default(|version| format!(", on Java {version}"));
    ui.weak(kit::text::safe(&format!(
        "{} {state} in {} objects{java}",
        Bytes(overview.bytes),
        Count(overview.objects)
    )));
    if let Some((thread, frame)) = &overview.out_of_memory {
        let frame = frame.as_ref().map_or_default(|frame| format!(", at {frame}"));
        let words = kit::text::safe(&format!("OutOfMemoryError was thrown in thread {thread}{frame}"));
        ui.label(RichText::new(words).color(colors(ui).bad));
    }
}

/// What the verdict rests on.
fn grounds(ui: &mut Ui, judgement: &Judgement, explorer: &mut Explorer<'_>) {
    let Grounds { investigation, baselines, .. } = &judgement.grounds;
    let earlier = counted(baselines.len() as u64, "earlier dump", "earlier dumps");
    let parts = [
        (!baselines.is_empty(), earlier.as_str()),
        (investigation.classpath.is_some(), "the class path"),
        (investigation.recording.is_some(), "a recording"),
        (investigation.thresholds != Thresholds::default(), "your own thresholds"),
    ];
    let given: Vec<&str> = parts.into_iter().filter(|(is_given, _)| *is_given).map(|(_, name)| name).collect();
    ui.horizontal_wrapped(|ui| {
        ui.weak(match &given[..] {
            _ if judgement.is_pending() => "Judging it again…".to_owned(),
            [] => "Judged from this dump alone.".to_owned(),
            [only] => format!("Judged with {only}."),
            [first @ .., last] => format!("Judged with {} and {last}.", first.join(", ")),
        });
        if ui.link(if given.is_empty() { "Add earlier dumps or the class path" } else { "Change" }).clicked() {
            explorer.request(Intent::Go(View::Investigation, None));
        }
    });
}

fn findings(ui: &mut Ui, explorer: &mut Explorer<'_>) {
    let cards = &explorer.verdict.cards;
    if cards.is_empty() {
        leaks::all_clear(ui, explorer);
    }
    for card in cards.iter().take(SHOWN_FINDINGS) {
        let mut is_wanted = false;
        kit::toned_card(ui, finding::tone(ui, card), |ui| {
            finding::headline(ui, card, &mut |link, subject| explorer.link(link, subject), |ui| {
                is_wanted = ui.link("Evidence").clicked();
            });
        });
        if is_wanted {
            explorer.request(Intent::Go(View::Leaks, card.subject));
        }
    }
    if cards.len() > SHOWN_FINDINGS && ui.link(format!("All {} findings", cards.len())).clicked() {
        explorer.request(Intent::Go(View::Leaks, None));
    }
}
