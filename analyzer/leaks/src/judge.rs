//! Makes a case of each holder, and of the cases findings and cleared holders.

use std::cell::OnceCell;
use std::cmp::Reverse;

use heapglass_java::{Holder, Origin};
use heapglass_memory::account::{Account, Amount, Key};
use heapglass_memory::accumulation::{Container, Finder};
use heapglass_memory::series::{Line, Series};
use heapglass_report::Value::Bytes;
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
            cleared.push(wording::without_case(&scene, &scattered, Verdict::Unknown, "Each has under 1% of the heap."))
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
    let has_many = line.last().entries >= search.thresholds.entries;
    let mut case = Case {
        line,
        holding,
        parts: line.parts.iter().filter_map(|key| scene.account.holding(key)).collect(),
        sample: holding
            .container()
            .filter(|_| has_many)
            .map(|point| point.sample(java, SAMPLED_ENTRIES))
            .unwrap_or_default(),
        named: holding.hold.clone(),
        clues: Vec::new(),
        cause: None,
        code: Vec::new(),
        only_grows: false,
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
    if case.has(Force::Growth)
        && !case.line.grew_by_entries()
        && let Some(inner) = inner_holder(scene, case)
    {
        case.remark(format!(
            "It has about as many entries as before. Those have grown, mostly in {}.",
            code(&inner.name)
        ));
    }
    let holder = &case.holding.hold.holder;
    let is_named_well = holder.class.is_some_and(|class| own.has(class)) || holder.is_thread();
    if !is_named_well
        && case.holding.thread_local_values.is_empty()
        && let Some(hold) = own.hold(java, case.holding.object())
    {
        case.named = hold;
    }
    if case.named.holder.is_thread() && case.line.last().places > 1 {
        case.named.holder.name.clone_from(&case.holding.key.name);
    }
}

/// The holder of the biggest collection within the biggest of some entries.
fn inner_holder(scene: &Scene<'_, '_>, case: &Case<'_>) -> Option<Holder> {
    let java = scene.search.java;
    let entry = java.tree().node(*java.biggest(&case.sample, 1).first()?)?;
    let finder = Finder { java, least_bytes: java.tree().strong_bytes(entry).div_ceil(2).max(1), strong_only: true };
    let point = finder.below(entry).into_iter().find(|point| point.container != Container::Crowd)?;
    Some(java.holder(point.object)).filter(|holder| holder.name != case.holding.hold.holder.name)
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
    Line {
        main: Key { name: SMALLER.to_owned(), parent: None },
        class: String::new(),
        parts: Vec::new(),
        amounts: amounts.collect(),
    }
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
