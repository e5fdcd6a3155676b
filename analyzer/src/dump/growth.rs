//! How holders went through a series of dumps, as charts.

use heapglass_leaks::{Found, Growth};
use heapglass_report::{Chart, Mark, Series, Unit};

use super::holders::short_name;

/// More lines than these cannot be told apart.
const MOST_LINES: usize = 6;
/// A holder is drawn if it changed by this part of the greatest change.
const SHOWN_PART: u64 = 10;

/// The findings, and then the holders that changed most. None without a baseline.
pub fn of_all(found: &Found) -> Option<Chart> {
    let findings =
        found.findings.iter().filter_map(|finding| Some((finding.holder.name.as_str(), finding.growth.as_ref()?)));
    let change = |growth: &Growth| {
        growth.sizes.iter().max().zip(growth.sizes.iter().min()).map_or(0, |(most, least)| most - least)
    };
    let mut others: Vec<_> =
        found.cleared.iter().filter_map(|holder| Some((holder.holder.as_str(), holder.growth.as_ref()?))).collect();
    others.sort_by_key(|(_, growth)| std::cmp::Reverse(change(growth)));
    // A big holder that stands still would flatten the lines of those that move.
    let most = findings.clone().chain(others.first().copied()).map(|(_, growth)| change(growth)).max()?;
    others.retain(|(_, growth)| change(growth) >= most / SHOWN_PART);
    chart(found, "Holders that changed most", &findings.chain(others).take(MOST_LINES).collect::<Vec<_>>())
}

/// A line for each of some holders, by their names.
pub fn chart(found: &Found, title: &str, holders: &[(&str, &Growth)]) -> Option<Chart> {
    let count = holders.first()?.1.sizes.len();
    let places = found.seconds.clone().unwrap_or_else(|| (1..=count).map(|number| number as f64).collect());
    let series = |&(name, growth): &(&str, &Growth)| Series {
        name: short_name(name).to_owned(),
        mark: Mark::Line,
        points: places.iter().zip(&growth.sizes).map(|(&place, &bytes)| (place, bytes as f64)).collect(),
    };
    Some(Chart {
        title: title.to_owned(),
        x: if found.seconds.is_some() { ("Time", Unit::Seconds) } else { ("Dump", Unit::Count) },
        range: (*places.first()?, *places.last()?),
        categories: Vec::new(),
        y: Unit::Bytes,
        series: holders.iter().map(series).collect(),
    })
}
