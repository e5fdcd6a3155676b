//! The sizeable holders that are no findings, each with its verdict and the reason.

use heapglass_java::{Java, Subject, names};
use heapglass_leaks::Cleared;
use heapglass_report::Value::{Bytes, Count};
use heapglass_report::{Audience, Label, Section, Value, counted};

use super::findings::{code_value, growth_values};
use crate::rows::columns::CLASS_KEY;
use crate::rows::{Listing, Row};

/// Any JVM has a few tables of this size. People are spared them.
const LEAST_SHOWN_BYTES: u64 = 512 << 10;

/// A terminal gets the holders that matter, and pages and programs get all.
pub(super) fn sections(java: &Java<'_>, holders: &[Cleared], is_page: bool) -> [Section; 2] {
    let shown = if is_page { rows(java, holders.iter()) } else { listing(java, holders) };
    let hidden = (holders.len() - shown.rows.len()) as u64;
    let note = (hidden > 0 && !shown.rows.is_empty())
        .then(|| format!("JSON lists {} of under {}.", counted(hidden, "more", "more"), Bytes(LEAST_SHOWN_BYTES)));
    [
        Section { audience: Audience::People, ..shown.section("holders").with_note(note) },
        Section { audience: Audience::Programs, ..rows(java, holders.iter()).section("holders") },
    ]
}

fn listing(java: &Java<'_>, holders: &[Cleared]) -> Listing {
    let is_shown = |holder: &&Cleared| {
        let amount = holder.amount;
        let bytes = [amount.memory_bytes(), amount.soft_bytes, amount.mapped_bytes].into_iter().max().unwrap_or(0);
        let change = holder.growth.as_ref().map_or(0, |growth| growth.bytes.unsigned_abs());
        bytes.max(change) >= LEAST_SHOWN_BYTES || amount.descriptors + amount.threads + amount.virtual_threads >= 50
    };
    rows(java, holders.iter().filter(is_shown))
}

fn rows<'a>(java: &Java<'_>, holders: impl Iterator<Item = &'a Cleared> + Clone) -> Listing {
    let has_growth = holders.clone().any(|holder| holder.growth.is_some());
    let columns = [
        Label::key("holder"),
        CLASS_KEY,
        Label::key("count"),
        Label::title("Held"),
        Label::key("retained_bytes"),
        Label::key("soft_bytes"),
        Label::key("native_bytes"),
        if has_growth { Label::both("growth_bytes", "Growth") } else { Label::key("growth_bytes") },
        Label::key("native_growth_bytes"),
        Label::key("growth_bytes_per_second"),
        Label::both("verdict", "Verdict"),
        Label::key("reason"),
        Label::key("code"),
        Label::title("Holder, and why it is no finding"),
    ];
    let row = |holder: &Cleared| {
        let amount = holder.amount;
        let [growth, native_growth, rate] = growth_values(holder.growth.as_ref());
        let reason = holder.reason.replace('`', "");
        let row = Row::new([
            holder.holder.as_str().into(),
            holder.class.as_str().into(),
            Count(amount.entries),
            Bytes(amount.bytes + amount.soft_bytes),
            Bytes(amount.bytes),
            Bytes(amount.soft_bytes),
            Bytes(amount.native_bytes.saturating_add(amount.mapped_bytes)),
            growth,
            native_growth,
            rate,
            holder.verdict.name().into(),
            holder.reason.as_str().into(),
            code_value(&holder.code),
            Value::from(format!("{}{}. {reason}", short_name(&holder.holder), content(holder))),
        ]);
        row.about(holder.object.map(|object| Subject::of(java, object)))
    };
    Listing::new("Other holders", &columns, holders.map(row))
}

/// `Shop.orders` for `com.shop.Shop.orders`.
pub(crate) fn short_name(holder: &str) -> &str {
    match holder.rsplit_once('.') {
        Some((class, _)) if !holder.contains(' ') => &holder[class.len() - names::simple(class).len()..],
        _ => holder,
    }
}

pub(crate) fn content(holder: &Cleared) -> String {
    let amount = holder.amount;
    let threads = amount.threads + amount.virtual_threads;
    let parts = [
        (
            amount.entries > 0 && threads <= 1,
            format!("{} ({})", counted(amount.entries, "entry", "entries"), names::simple(&holder.class)),
        ),
        (amount.soft_bytes > amount.bytes, format!("{} held softly or weakly", Bytes(amount.soft_bytes))),
        (amount.native_bytes > 0, format!("{} outside the heap", Bytes(amount.native_bytes))),
        (amount.mapped_bytes > 0, format!("{} mapped", Bytes(amount.mapped_bytes))),
        (threads > 1, counted(threads, "thread", "threads")),
        (amount.descriptors > 1, format!("{} open files and sockets", Count(amount.descriptors))),
        (amount.loaders > 1, format!("{} class loaders", Count(amount.loaders))),
    ];
    let present: Vec<String> = parts.into_iter().filter(|(is_present, _)| *is_present).map(|(_, text)| text).collect();
    if present.is_empty() || holder.holder.starts_with('(') {
        String::new()
    } else {
        format!(": {}", present.join(", "))
    }
}
