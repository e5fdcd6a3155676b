//! Charts as data, which the page and the terminal each draw in their own way.

use crate::Value;

/// What an axis measures.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it")]
pub enum Unit {
    Bytes,
    BytesPerSecond,
    Millis,
    Seconds,
    Count,
    Share,
}

impl Unit {
    /// A number of this unit.
    pub fn of(self, number: f64) -> Value {
        match self {
            Self::Bytes => Value::Bytes(number as u64),
            Self::BytesPerSecond => Value::Rate(number),
            Self::Millis => Value::Millis(number),
            Self::Seconds => Value::Seconds(number),
            Self::Share => Value::Share(number),
            Self::Count => Value::Count(number as u64),
        }
    }
}

/// How a series is drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    /// A line through its points.
    Line,
    /// A dashed line, for a bound.
    Limit,
    /// A dot for each.
    Dots,
    /// A bar for each.
    Bars,
}

/// Points in order of x. A y that is not a number is a gap.
#[derive(Clone, Debug, PartialEq)]
pub struct Series {
    /// Its name in the legend.
    pub name: String,
    /// How it is drawn.
    pub mark: Mark,
    /// Its points.
    pub points: Vec<(f64, f64)>,
}

impl Series {
    /// About the pixels that a chart is wide.
    pub const COLUMNS: usize = 1000;

    /// A series of any length, cut down to the lowest and the highest point in each column of `range`.
    pub fn thinned(
        name: impl Into<String>,
        mark: Mark,
        range: (f64, f64),
        all: impl IntoIterator<Item = (f64, f64)>,
    ) -> Self {
        let scale = Self::COLUMNS as f64 / (range.1 - range.0).max(f64::MIN_POSITIVE);
        let mut points = Vec::<(f64, f64)>::new();
        let mut column = None;
        let mut first = 0;
        for point in all {
            let here = (!point.1.is_nan()).then_some(((point.0 - range.0) * scale) as usize);
            if here.is_none() || here != column {
                column = here;
                first = points.len();
            }
            match &mut points[first..] {
                [one, other] if point.1 < one.1.min(other.1) || point.1 > one.1.max(other.1) => {
                    let (low, high) = if one.1 < other.1 { (*one, *other) } else { (*other, *one) };
                    *one = if point.1 < low.1 { high } else { low };
                    *other = point;
                }
                [_, _] => {}
                _ => points.push(point),
            }
        }
        Self { name: name.into(), mark, points }
    }
}

/// Series over one pair of axes. Charts whose x has the same title share that axis.
#[derive(Clone, Debug, PartialEq)]
pub struct Chart {
    /// What it shows.
    pub title: String,
    /// The title and the unit of x.
    pub x: (&'static str, Unit),
    /// Where x starts and ends.
    pub range: (f64, f64),
    /// For bars, what each x from 0 on stands for.
    pub categories: Vec<String>,
    /// The unit of y.
    pub y: Unit,
    /// The series.
    pub series: Vec<Series>,
}

impl Chart {
    /// The first series in one line of text, with a word on its scale.
    pub(crate) fn sparkline(&self) -> Option<String> {
        const LEVELS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
        const WIDTH: usize = 60;
        let series = self.series.first().filter(|series| series.points.len() > 1)?;
        let mut columns = [None::<f64>; WIDTH];
        for &(x, y) in series.points.iter().filter(|point| !point.1.is_nan()) {
            let column = &mut columns
                [(((x - self.range.0) / (self.range.1 - self.range.0) * WIDTH as f64) as usize).min(WIDTH - 1)];
            *column = Some(column.map_or(y, |other| other.max(y)));
        }
        let top = self.series.iter().flat_map(|it| &it.points).map(|point| point.1).fold(0.0, f64::max);
        let held = columns.iter().scan(None, |last, &column| {
            *last = column.or(*last);
            Some(last.map_or(' ', |y| LEVELS[((y / top * 8.0) as usize).min(7)]))
        });
        Some(format!("{}  {}, {}, of {}", held.collect::<String>(), self.title, series.name, self.y.of(top)))
    }
}
