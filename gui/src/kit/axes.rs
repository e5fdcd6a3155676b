//! Round steps and short labels for the axes of charts.

use egui_plot::GridMark;
use heapglass::report::{Unit, Value};

/// From where to where on the charts' axis.
pub type Range = (f64, f64);

const CLOCK_STEPS: [f64; 13] =
    [10.0, 15.0, 30.0, 60.0, 120.0, 300.0, 600.0, 900.0, 1800.0, 3600.0, 7200.0, 21600.0, 43200.0];
const DAY: f64 = 86400.0;

/// The smallest round step of a unit that is at least `least`.
fn round_step(least: f64, unit: Unit) -> f64 {
    let decimal = |least: f64| {
        let power = 10f64.powf(least.log10().floor());
        [1.0, 2.0, 5.0, 10.0].into_iter().map(|it| it * power).find(|&step| step >= least).unwrap_or(least)
    };
    match unit {
        Unit::Bytes | Unit::BytesPerSecond => least.max(1.0).log2().ceil().exp2(),
        Unit::Seconds if least > 5.0 => {
            CLOCK_STEPS.into_iter().find(|&it| it >= least).unwrap_or(decimal(least / DAY) * DAY)
        }
        Unit::Count => decimal(least.max(1.0)),
        Unit::Seconds | Unit::Millis | Unit::Share => decimal(least),
    }
}

/// At most about `most` marks at round values.
pub fn marks((low, high): Range, most: f32, unit: Unit) -> Vec<GridMark> {
    let step_size = round_step((high - low) / f64::from(most.max(1.0)), unit);
    let values = (0..100).map(|count| ((low / step_size).ceil() + f64::from(count)) * step_size);
    values.take_while(|&value| value <= high).map(|value| GridMark { value: value + 0.0, step_size }).collect()
}

/// A value on an axis, as exact as its step needs.
pub fn label(GridMark { value, step_size }: GridMark, unit: Unit) -> String {
    let decimals = (-step_size.log10()).ceil().clamp(0.0, 6.0) as usize;
    match unit {
        _ if value == 0.0 => "0".to_owned(),
        Unit::Seconds if value >= 120.0 || step_size >= 60.0 => {
            let scale = 10f64.powi(decimals as i32);
            let rounded = (value * scale).round() / scale;
            let hours = (rounded / 3600.0).floor();
            let minutes = (rounded / 60.0).floor() % 60.0;
            let seconds = rounded % 60.0;
            let parts = [
                (hours > 0.0).then(|| format!("{hours}h")),
                (step_size < 3600.0 || hours == 0.0).then(|| format!("{minutes}m")),
                (step_size < 60.0).then(|| format!("{seconds:.decimals$}s")),
            ];
            parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
        }
        Unit::Seconds => format!("{value:.decimals$} s"),
        Unit::Millis if value < 1000.0 => format!("{value:.decimals$} ms"),
        Unit::Millis => format!("{} s", value / 1000.0),
        _ => unit.of(value).to_string().replace(".0 ", " ").replace(".0%", "%"),
    }
}

/// A place on an axis that is `width` long, finely enough to tell its pixels apart.
pub fn place_text(value: f64, width: f64, unit: Unit) -> String {
    match unit {
        Unit::Seconds if value == 0.0 => "the start".to_owned(),
        Unit::Seconds => label(GridMark { value, step_size: (width / 200.0).min(1.0) }, unit),
        _ => format!("event {}", Value::Count(value.round() as u64)),
    }
}

pub fn range_text((from, to): Range, unit: Unit) -> String {
    format!("{} to {}", place_text(from, to - from, unit), place_text(to, to - from, unit))
}
