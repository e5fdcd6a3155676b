//! Puts a judged case in words.

use heapglass_code::{Line as CodeLine, Role};
use heapglass_heap::ObjectId;
use heapglass_java::idioms::Idiom;
use heapglass_java::{Java, Subject, lifecycle, names};
use heapglass_memory::account::Amount;
use heapglass_memory::accumulation::Container;
use heapglass_memory::series::Line;
use heapglass_report::Value::{Bytes, Count};
use heapglass_report::code;

use crate::case::{Case, Force};
use crate::evidence::Scene;
use crate::{Basis, Cleared, Confidence, Finding, Growth, Kind, Sentence, Verdict};

const COLLECTION_FIX: &str = "Remove each entry when its use ends, or bound the collection by size or age. \
                              If it is a table that is meant to be this big, accept the finding.";
const LISTENER_FIX: &str = "Unregister each listener when its owner is closed. Keep a lambda in a field for that: \
                            writing it again makes another object.";
const QUEUE_FIX: &str = "The queue is filled faster than it is emptied. Give it a capacity, so that those who fill it \
                         wait or are refused, and see why its consumers are slow or stuck.";
const STREAM_FIX: &str =
    "Call `reset()` on the `ObjectOutputStream` now and then. Both ends of it remember each object until then.";
const EXCEPTION_FIX: &str =
    "Make a new exception each time. One that is kept and thrown again gathers all that is added to it.";
const WRAPPER_FIX: &str =
    "Wrap the collection once. Each call of `unmodifiable…` or `synchronized…` on a wrapper adds another.";
const FUTURE_FIX: &str = "Each future waits for the next, so none completes. Start each round from a callback, and do not \
                          return its future to the round before.";
const BUFFER_FIX: &str = "Write the buffer out and empty it now and then, or keep only its last part.";
const WORK_FIX: &str = "If this is work in progress, do it in batches or as a stream, or give the JVM more heap. \
                        If it is not, let go of the entries as they are done with.";
/// So many lines of each role are given.
const SHOWN_LINES: usize = 5;

pub(crate) fn finding(scene: &Scene<'_, '_>, case: &Case<'_>) -> Finding {
    let java = scene.search.java;
    let all = || std::iter::once(case).chain(&case.joined);
    let amount: Amount = all().map(|part| part.line.last()).sum();
    let blamed = case.cause.as_ref();
    let object = blamed.and_then(|cause| cause.example).unwrap_or(case.holding.object());
    let (class, count) = blamed
        .and_then(|cause| cause.held.clone())
        .unwrap_or((case.line.class.clone(), case.line.last().entries.max(1)));
    let code = first_lines(all().flat_map(|part| &part.code));
    let predicate =
        blamed.and_then(|cause| cause.predicate.clone()).unwrap_or_else(|| holds(java, case, count, amount.bytes));
    let summary = Sentence::default()
        .name(&case.named.holder.name, Subject::of(java, object))
        .then(predicate)
        .then(filled_at(case, &code));
    let basis = all().filter_map(Case::basis).max().unwrap_or(Basis::Size);
    let mut aliases = Vec::new();
    for part in all() {
        let parents = part.parts.iter().filter(|it| it.is_among_alike).filter_map(|it| it.key.above.first().cloned());
        let names = part
            .parts
            .iter()
            .map(|it| it.key.name.clone())
            .chain(parents)
            .chain([names::without_numbers(&part.named.holder.name)]);
        aliases.extend(names.flat_map(|name| [(part.kind(), name.clone()), (part.kind_of_place(), name)]));
    }
    Finding {
        confidence: if blamed.is_some_and(|cause| cause.is_confirmed) {
            Confidence::Confirmed
        } else {
            Confidence::Suspect
        },
        aliases,
        class,
        count,
        retained_bytes: amount.bytes,
        native_bytes: amount.native_bytes.saturating_add(amount.mapped_bytes),
        growth: growth(scene, all().map(|part| part.line)),
        evidence: evidence(java, case),
        code,
        ..Finding::new(
            case.kind(),
            basis,
            summary,
            case.named.holder.clone(),
            object,
            blamed.map_or_else(|| usual_fix(java, case), |cause| cause.fix),
        )
    }
}

pub(crate) fn cleared(scene: &Scene<'_, '_>, case: &Case<'_>) -> Cleared {
    let mut against: Vec<_> = case.clues.iter().filter(|clue| clue.verdict.is_some()).collect();
    against.sort_by_key(|clue| std::cmp::Reverse(clue.force));
    if against.len() > 1 {
        against.retain(|clue| clue.force != Force::Presumed || clue.verdict == Some(Verdict::Stable));
    }
    let code = first_lines(&case.code);
    let mut sentences: Vec<String> = against.iter().take(2).map(|clue| clue.text.to_string()).collect();
    if sentences.is_empty() {
        sentences.push(format!("One dump cannot tell.{}", filled_at(case, &code)));
    }
    let verdict = against.first().and_then(|clue| clue.verdict).unwrap_or(Verdict::Unknown);
    Cleared {
        holder: case.named.holder.name.clone(),
        object: Some(case.holding.object()),
        code,
        ..without_case(scene, case.line, verdict, &sentences.join(" "))
    }
}

pub(crate) fn without_case(scene: &Scene<'_, '_>, line: &Line, verdict: Verdict, reason: &str) -> Cleared {
    Cleared {
        holder: line.main.name.clone(),
        class: line.class.clone(),
        amount: line.last(),
        growth: growth(scene, [line]),
        verdict,
        reason: reason.to_owned(),
        object: None,
        code: Vec::new(),
    }
}

pub(crate) fn growth<'a>(scene: &Scene<'_, '_>, lines: impl IntoIterator<Item = &'a Line>) -> Option<Growth> {
    let mut sum = Growth::default();
    for line in lines {
        sum.sizes.resize(line.amounts.len(), 0);
        for (size, amount) in sum.sizes.iter_mut().zip(&line.amounts) {
            *size = size.saturating_add(amount.memory_bytes());
        }
        sum.bytes += line.change(|amount| amount.bytes + amount.soft_bytes);
        sum.native_bytes = sum.native_bytes.saturating_add(line.change(|amount| amount.native_bytes));
        sum.rate = scene.series.rate(line, Amount::memory_bytes).map(|rate| rate + sum.rate.unwrap_or(0.0));
    }
    scene.has_baseline().then_some(sum)
}

/// The first few different lines of each role, those that add first.
fn first_lines<'a>(lines: impl IntoIterator<Item = &'a CodeLine>) -> Vec<CodeLine> {
    let mut kept: Vec<CodeLine> = Vec::new();
    for line in lines {
        if !kept.contains(line) && kept.iter().filter(|other| other.role == line.role).count() < SHOWN_LINES {
            kept.push(line.clone());
        }
    }
    kept.sort_by_key(|line| line.role);
    kept
}

fn holds(java: &Java<'_>, case: &Case<'_>, count: u64, bytes: u64) -> Sentence {
    if case.named.held != case.holding.hold.held
        && case.inner.as_ref().is_some_and(|inner| inner.held == case.named.held)
    {
        return format!(
            " grows within the {} entries of {}, which holds {}.",
            Count(count),
            code(&case.line.main.name),
            Bytes(bytes)
        )
        .into();
    }
    let object = case.holding.object();
    let container =
        Sentence::default().name(names::simple(&java.class_of(object).name), Subject::Class(java.class_id(object)));
    let Some(point) = case.container() else {
        return Sentence::from(format!(" holds {} in its ", Bytes(bytes))).then(container).then(".");
    };
    let class = case.member_class().filter(|&member| names::stable(&java.classes()[member].name) == case.line.class);
    let class = class.unwrap_or(java.class_id(object));
    let is_mixed = {
        let of_class = case.sample.iter().filter(|&&entry| java.class_id(entry) == class).count();
        of_class > 0 && 2 * of_class < case.sample.len()
    };
    let times = if is_mixed { "entries, such as" } else { "×" };
    let entries = Sentence::from(format!(" holds {} {times} ", Count(count))).class(java, class);
    let entries = entries.then(format!(" ({}) in ", Bytes(bytes)));
    match (point.container, case.holding.alike_points().count()) {
        (Container::Linked, _) => entries.then("a linked structure."),
        (_, 1) => entries.then("its ").then(container).then("."),
        (_, several) => entries.then(format!("{} × ", Count(several as u64))).then(container).then("."),
    }
}

fn filled_at(case: &Case<'_>, lines: &[CodeLine]) -> String {
    let first_of = |role| lines.iter().find(|line| line.role == role);
    let Some(first) = first_of(Role::Adds) else {
        let sampled = first_of(Role::Allocates).filter(|_| case.is_sampled);
        return sampled.map_or_default(|line| format!(" What it holds is allocated at {}.", code(&line.place())));
    };
    let place = code(&first.place());
    match case.kind() {
        Kind::Threads => format!(" They are started at {place}."),
        _ if case.only_grows => format!(" It is filled at {place}, and nothing ever removes from it."),
        _ => format!(" It is filled at {place}."),
    }
}

fn evidence(java: &Java<'_>, case: &Case<'_>) -> Vec<Sentence> {
    let mut clues: Vec<_> = case.clues.iter().collect();
    clues.sort_by_key(|clue| std::cmp::Reverse((clue.verdict.is_none() && clue.force != Force::Remark, clue.force)));
    // A guess that measuring has refuted would only confuse.
    clues.retain(|clue| clue.verdict.is_none() || clue.force == Force::Designed);
    let mut sentences: Vec<Sentence> = clues
        .into_iter()
        .map(|clue| Sentence::from(if clue.verdict.is_some() { "In its favour: " } else { "" }).then(clue.text.clone()))
        .collect();
    let nearest = &case.holding.hold.holder;
    if !nearest.is_thread() && *nearest != case.named.holder && nearest.class.is_some() && case.inner.is_none() {
        sentences.push(format!("Within that, it is in {}.", code(&nearest.name)).into());
    }
    sentences.extend(
        case.sample
            .get(case.sample.len() / 2)
            .filter(|_| case.kind() != Kind::Threads)
            .and_then(|&entry| payload(java, entry)),
    );
    for other in &case.joined {
        let name = Sentence::default().name(&other.holding.key.name, Subject::of(java, other.holding.object()));
        sentences.push(name.then(format!(
            " is of the same cause, with {}. It must let go too.",
            Bytes(other.line.last().memory_bytes())
        )));
    }
    sentences
}

/// The application's object that a lambda has captured, or that one of the JDK's wrappers stands for.
fn payload(java: &Java<'_>, entry: ObjectId) -> Option<Sentence> {
    let is_telling = |&object: &ObjectId| {
        java.is_application(java.class_id(object))
            && !java.class_of(object).is_hidden()
            && java.class_of(object).element.is_none()
    };
    let near = lifecycle::wrapped_in(java, entry);
    let inner = near
        .iter()
        .copied()
        .filter(is_telling)
        .max_by_key(|&object| java.retained(object))
        .filter(|&inner| inner != entry)?;
    let lambda = near.iter().find_map(|&object| java.class_of(object).name.split_once("$$Lambda"));
    let start = match lambda {
        Some((host, _)) => format!("Each has a lambda of {}, which has captured a ", code(host)),
        None => "What a typical entry holds is a ".to_owned(),
    };
    Some(Sentence::from(start).class(java, java.class_id(inner)).then("."))
}

fn usual_fix(java: &Java<'_>, case: &Case<'_>) -> &'static str {
    match Idiom::of(java, case.holding.object()) {
        Some(Idiom::ObjectStream) => return STREAM_FIX,
        Some(Idiom::Exception) => return EXCEPTION_FIX,
        Some(Idiom::Wrappers) => return WRAPPER_FIX,
        Some(Idiom::Futures) => return FUTURE_FIX,
        Some(Idiom::Queue) => return QUEUE_FIX,
        None => {}
    }
    let words = format!("{} {}", case.holding.key.name, case.line.class).to_lowercase();
    if case.line.last().buffered_bytes > 0 {
        BUFFER_FIX
    } else if ["listener", "observer", "subscriber", "callback"].iter().any(|word| words.contains(word)) {
        LISTENER_FIX
    } else if case.kind() == Kind::Accumulation && !case.has(Force::Growth) {
        WORK_FIX
    } else {
        COLLECTION_FIX
    }
}
