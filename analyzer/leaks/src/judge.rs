//! Makes a case of each holder, and of the cases findings and cleared holders.

use std::cell::OnceCell;
use std::cmp::Reverse;

use heapglass_java::{Hold, Holder, Origin};
use heapglass_memory::account::{Account, Amount, Key};
use heapglass_memory::accumulation::{AccumulationPoint, Container, Finder};
use heapglass_memory::series::{Line, Series};
use heapglass_report::Value::{Bytes, Count};
use heapglass_report::code;

use crate::case::{Case, Force};
use crate::evidence::{self, Scene};
use crate::{Basis, Cleared, Error, Finding, Kind, Search, Verdict, causes, wording};

/// A holder is listed from this part of the heap on.
const LISTED_PART: u64 = 100;
const SAMPLED_ENTRIES: usize = 32;
const SMALLER: &str = "(smaller holders)";
const SCATTERED_FIX: &str =
    "See which classes grew, with `heapglass diff`. If the program was still warming up, take a later baseline.";

/// The findings, the likeliest cause first, and the holders that are none.
pub(crate) fn all(
    search: &Search<'_>,
    account: &Account,
    series: &Series,
) -> Result<(Vec<Finding>, Vec<Cleared>), Error> {
    let scene = Scene { search, account, series, netty: OnceCell::new() };
    let mut cases = Vec::new();
    let mut small: Vec<&Line> = Vec::new();
    let mut gone = Vec::new();
    for line in &series.lines {
        match open(&scene, line)? {
            Some(case) => cases.push(case),
            None if is_sizeable(&scene, line) && !line.is_rest() => gone.push(line),
            None => small.push(line),
        }
    }
    let (suspects, others): (Vec<_>, Vec<_>) = cases.into_iter().partition(|case| case.basis().is_some());
    let suspects = causes::join(&scene, suspects);
    let mut ranked: Vec<(bool, Finding)> =
        suspects.iter().map(|case| (case.has(Force::Thrown), wording::finding(&scene, case))).collect();
    ranked.extend(search.proved.iter().map(|finding| (false, finding.clone())));
    let mut cleared: Vec<Cleared> = others.iter().map(|case| wording::cleared(&scene, case)).collect();
    cleared.extend(gone.into_iter().map(|line| wording::without_case(&scene, line, Verdict::Stable, "It is gone.")));

    let scattered = sum_of(&small, series);
    match scattered_growth(&scene, &scattered) {
        Some(finding) => ranked.push((false, finding)),
        None => {
            cleared.push(wording::without_case(&scene, &scattered, Verdict::Unknown, "Each has under 1% of the heap."));
        }
    }
    ranked.sort_by_key(|(is_thrown, finding)| {
        Reverse((
            *is_thrown,
            finding.is_mistake(),
            finding.basis,
            finding.retained_bytes.saturating_add(finding.native_bytes),
        ))
    });
    Ok((ranked.into_iter().map(|(_, finding)| finding).collect(), cleared))
}

/// Whether a line has, or had, enough of anything to be listed.
fn is_sizeable(scene: &Scene<'_, '_>, line: &Line) -> bool {
    let limits = scene.search.thresholds;
    let least_bytes = (scene.search.java.live_bytes() / LISTED_PART).max(1);
    let bytes =
        |amount: Amount| amount.memory_bytes().saturating_add(amount.soft_bytes).saturating_add(amount.mapped_bytes);
    let last = line.last();
    bytes(last).max(bytes(line.first())) >= least_bytes
        || last.threads + last.virtual_threads >= limits.threads
        || last.descriptors >= limits.descriptors
        || last.loaders >= limits.entries
}

/// The case of a line. None if the last dump has nothing of it, or it is small and nothing speaks for a leak.
fn open<'a>(scene: &Scene<'a, '_>, line: &'a Line) -> Result<Option<Case<'a>>, Error> {
    let search = scene.search;
    let java = search.java;
    let Some(holding) = scene.account.holding(&line.main).filter(|_| !line.is_rest()) else { return Ok(None) };
    let has_many = line.last().entries >= search.thresholds.entries
        && (is_sizeable(scene, line) || scene.has_baseline() || evidence::may_show_state(scene, line));
    let mut case = Case {
        line,
        holding,
        parts: line.parts.iter().filter_map(|key| scene.account.holding(key)).collect(),
        sample: holding.container().filter(|_| has_many).map_or_default(|point| point.sample(java, SAMPLED_ENTRIES)),
        named: holding.hold.clone(),
        inner: None,
        clues: Vec::new(),
        cause: None,
        code: Vec::new(),
        only_grows: false,
        is_added_to_within: false,
        is_sampled: false,
        joined: Vec::new(),
    };
    evidence::gather(scene, &mut case);
    if case.basis().is_none() && !is_sizeable(scene, line) {
        return Ok(None);
    }
    name(scene, &mut case);
    evidence::gather_for_report(scene, &mut case)?;
    if is_explained(search, &case) {
        case.speaks_against(Force::Explained, Verdict::Explained, "It is a part of a finding.");
    }
    Ok(Some(case))
}

/// Finds the field that the user would look at.
fn name(scene: &Scene<'_, '_>, case: &mut Case<'_>) {
    let java = scene.search.java;
    let own = scene.search.own();
    let is_own = |hold: &Hold| hold.holder.class.is_some_and(|class| own.has(class));
    let is_thread_local = !case.holding.thread_local_values.is_empty();
    if !is_own(&case.named)
        && !case.named.holder.is_thread()
        && !is_thread_local
        && let Some(hold) = own.hold(java, case.holding.object())
    {
        case.named = hold;
    }
    let has_grown_within = case.has(Force::Growth) && !case.line.grew_by_entries();
    if let Some(point) =
        inner_point(scene, case).filter(|point| has_grown_within || point.entries >= scene.search.thresholds.entries)
    {
        let inner = java.hold(point.object);
        let is_elsewhere = inner.holder.name != case.holding.hold.holder.name && !inner.holder.is_thread();
        let place = if is_elsewhere { format!(" in {}", code(&inner.holder.name)) } else { String::new() };
        let size = format!("{}{place}", code(&java.short_label(point.object)));
        let size = if point.container == Container::Linked {
            format!("a chain of {} × {size}", Count(point.entries))
        } else {
            size
        };
        if has_grown_within {
            case.remark(format!("It has about as many entries as before, but they have grown. One has {size}."));
            if is_elsewhere && is_own(&inner) && !is_thread_local {
                case.named = inner.clone();
            }
        }
        case.inner = (is_elsewhere && (has_grown_within || !scene.has_baseline())).then_some(inner);
    }
    if case.named.holder.is_thread() && case.line.last().places > 1 {
        case.named.holder.name.clone_from(&case.holding.key.name);
    }
}

/// Where the memory of the biggest of some entries gathers.
fn inner_point(scene: &Scene<'_, '_>, case: &Case<'_>) -> Option<AccumulationPoint> {
    let java = scene.search.java;
    let mut entries: Vec<_> = case.holding.thread_local_values.iter().map(|value| value.object).collect();
    entries.extend(case.container().into_iter().flat_map(|point| point.sample(java, SAMPLED_ENTRIES)));
    let entry = java.tree().node(*java.biggest(&entries, 1).first()?)?;
    let finder = Finder { java, least_bytes: java.tree().strong_bytes(entry).div_ceil(2).max(1), strong_only: true };
    finder.below(entry).into_iter().find(|point| point.container != Container::Crowd)
}

/// Whether a proof accounts for most of a holder, or for its entries.
fn is_explained(search: &Search<'_>, case: &Case<'_>) -> bool {
    let java = search.java;
    let is_explained = |object| java.tree().node(object).is_some_and(|node| search.is_explained(node));
    let values = case.holding.thread_local_values.iter().map(|value| value.object);
    let loaders = case.holding.loaders.iter().map(|loader| loader.object).filter(|_| case.kind() == Kind::Classloader);
    let members: Vec<_> = case.sample.iter().copied().chain(values).chain(loaders).collect();
    !search.proved.is_empty()
        && (is_explained(case.holding.object())
            || 2 * members.iter().filter(|&&member| is_explained(member)).count() > members.len())
}

fn sum_of(lines: &[&Line], series: &Series) -> Line {
    let amounts = (0..series.lines[0].amounts.len())
        .map(|dump| Amount { entries: 0, ..lines.iter().map(|line| line.amounts[dump]).sum() });
    Line { main: Key::named(SMALLER), class: String::new(), parts: Vec::new(), amounts: amounts.collect() }
}

/// Growth that no holder explains is a finding itself.
fn scattered_growth(scene: &Scene<'_, '_>, line: &Line) -> Option<Finding> {
    // Classes that are loaded late, and their tables, add a little to any heap.
    const NOISE_TIMES: u64 = 4;
    let limits = scene.search.thresholds;
    let least =
        evidence::least_growth(limits, scene.search.strong_bytes).max(limits.growth_bytes.saturating_mul(NOISE_TIMES));
    if !scene.has_baseline() || !scene.series.course(line, Amount::memory_bytes, least).is_growth() {
        return None;
    }
    let bytes = Bytes(line.change(Amount::memory_bytes) as u64);
    let summary = format!("The heap grew by {bytes} in many small places, none of which grew enough by itself.").into();
    let holder = Holder { name: SMALLER.to_owned(), class: None, origin: Origin::Native };
    Some(Finding {
        retained_bytes: line.last().bytes,
        native_bytes: line.last().native_bytes,
        growth: wording::growth(scene, [line]),
        ..Finding::new(Kind::UnexplainedGrowth, Basis::Growth, summary, holder, None, SCATTERED_FIX)
    })
}
