//! Sizes, shares and times as people type them.

use bytesize::ByteSize;
use jiff::{SignedDuration, Timestamp};

/// A size with or without a unit. A bare letter is binary, as in `-Xmx512m`.
pub fn size(text: &str) -> Result<u64, &'static str> {
    let text = text.trim();
    let spelled =
        if text.ends_with(['k', 'm', 'g', 't', 'K', 'M', 'G', 'T']) { format!("{text}iB") } else { text.to_owned() };
    spelled
        .parse::<ByteSize>()
        .map(|size| size.as_u64())
        .map_err(|_| "it must be a size such as 512m, 1.5GiB or 200MB, with no comma")
}

/// A percentage, as a part of 1.
pub fn percent(text: &str) -> Result<f64, &'static str> {
    let number = text.trim().trim_end_matches('%').trim().replace(',', ".").parse::<f64>().ok();
    number.filter(|it| (0.0..=100.0).contains(it)).map(|it| it / 100.0).ok_or("it must be a percentage from 0 to 100")
}

/// A duration in seconds. A bare number is of `unit` seconds.
pub(crate) fn seconds(text: &str, unit: f64) -> Option<f64> {
    let bare = text.trim().parse::<f64>().map(|number| number * unit).ok();
    let spelled = || text.trim().to_lowercase().parse::<SignedDuration>().ok().map(|it| it.as_secs_f64());
    bare.or_else(spelled).filter(|seconds| seconds.is_finite() && *seconds >= 0.0)
}

/// A duration in milliseconds, to the nanosecond.
pub fn millis(text: &str) -> Result<f64, &'static str> {
    seconds(text, 0.001)
        .map(|seconds| (seconds * 1e9).round() / 1e6)
        .ok_or("it must be a duration such as 200ms or 1.5s")
}

/// A duration of up to a year. A bare number is of seconds.
pub fn duration(text: &str) -> Result<std::time::Duration, &'static str> {
    let seconds = seconds(text, 1.0).filter(|&seconds| seconds < 366.0 * 86400.0);
    seconds.map(std::time::Duration::from_secs_f64).ok_or("it must be a duration such as 500ms or 2s")
}

/// A point in a log.
#[derive(Clone, Copy, Debug)]
pub enum Moment {
    /// Seconds on its axis.
    Uptime(f64),
    /// Seconds since 1970.
    Date(f64),
}

/// An uptime, or a date with its zone.
pub fn moment(text: &str) -> Result<Moment, &'static str> {
    let date = || text.trim().parse::<Timestamp>().ok().map(|date| Moment::Date(date.as_millisecond() as f64 / 1000.0));
    seconds(text, 1.0)
        .map(Moment::Uptime)
        .or_else(date)
        .ok_or("it must be an uptime such as 90s or 1h30m, or a date with its zone such as 2027-01-02T07:20:00+01:00")
}

/// A package, as in `com.shop`, `com.shop.*` or `com/shop/`.
pub fn package(text: &str) -> Result<String, &'static str> {
    let name = text.trim().trim_end_matches(['*', '.', '/']).replace('/', ".");
    if name.is_empty() { Err("it must be a package, such as com.shop") } else { Ok(name) }
}
