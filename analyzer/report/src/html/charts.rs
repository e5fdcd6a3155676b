//! Charts on a page: as data for `charts.js` or, for categories, as plain bars.

use maud::{Markup, html};
use serde_json::json;

use crate::{Chart, printable};

pub(super) fn figures(charts: &[Chart]) -> Markup {
    html! {
        p.note {
            "Drag over a chart to zoom. With the keyboard, ← and → go from point to point, ↑ to the highest; + and − zoom, and Home shows all."
        }
        @for chart in charts {
            figure {
                figcaption { (printable(&chart.title)) }
                @if chart.categories.is_empty() { div data-chart=(data(chart)) data-title=(printable(&chart.title)) {} }
                @else { (bars(chart)) }
            }
        }
    }
}

fn bars(chart: &Chart) -> Markup {
    let counts = || chart.series.iter().flat_map(|series| &series.points).map(|point| point.1);
    let most = counts().fold(1.0, f64::max);
    html! {
        dl.bars aria-label=(chart.x.0) {
            @for (category, count) in chart.categories.iter().zip(counts()) {
                dt { "up to " (category) }
                dd style=(format!("--share:{:.1}%", 100.0 * count / most)) { (chart.y.of(count)) }
            }
        }
    }
}

/// What `charts.js` draws. Numbers are rounded to what can be seen, which halves the page.
fn data(chart: &Chart) -> String {
    let rounded = |number: f64| {
        if number.abs() < 1e5 { json!((number * 1e3).round() / 1e3) } else { json!(number.round() as i64) }
    };
    let series = chart.series.iter().map(|series| {
        let x: Vec<f64> = series.points.iter().map(|point| (point.0 * 1e4).round() / 1e4).collect();
        let y: Vec<_> = series.points.iter().map(|point| (!point.1.is_nan()).then(|| rounded(point.1))).collect();
        json!({ "name": printable(&series.name), "mark": format!("{:?}", series.mark), "x": x, "y": y })
    });
    let data = json!({
        "xTitle": chart.x.0,
        "xUnit": format!("{:?}", chart.x.1),
        "range": chart.range,
        "yUnit": format!("{:?}", chart.y),
        "series": series.collect::<Vec<_>>(),
    });
    data.to_string()
}
