//! Text, for a terminal.

use std::borrow::Cow;

use anstyle::{AnsiColor, Style};
use textwrap::core::display_width;

use crate::model::{numeric_columns, shown};
use crate::{Body, Fact, Finding, Report, Status, Table};

const HEADING: Style = Style::new().bold();
pub(crate) const QUIET: Style = Style::new().dimmed();
const FAILURE: Style = AnsiColor::Red.on_default().bold();
const WARNING: Style = AnsiColor::Yellow.on_default().bold();

/// Text with its control characters spelled out, so that a name from a dump cannot command a terminal,
/// start a line of its own or reorder what is shown.
pub fn printable(text: &str) -> Cow<'_, str> {
    let is_active = |c: char| {
        c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
    };
    if !text.contains(is_active) {
        return text.into();
    }
    text.chars().map(|c| if is_active(c) { c.escape_default().to_string() } else { c.to_string() }).collect()
}

pub(crate) fn render(report: &Report) -> String {
    let mut lines = vec![styled(HEADING, &report.title)];
    lines.extend(report.warnings.iter().map(|warning| styled(WARNING, warning)));
    for section in report.sections.iter().filter(|section| section.is_shown()) {
        let body = match &section.body {
            Body::Facts(list) => facts(list),
            Body::Table(rows) => table(rows, QUIET),
            Body::Findings(findings) => {
                let blocks: Vec<_> = findings.for_people().iter().map(|each| finding(each, findings.brief)).collect();
                blocks.join(&String::new())
            }
            Body::Charts(charts) => match charts[0].sparkline() {
                Some(line) => vec![line],
                None => continue,
            },
        };
        lines.extend([String::new(), styled(HEADING, &section.title)]);
        lines.extend(indented(body.into_iter().chain(section.note.iter().map(|note| styled(QUIET, note)))));
    }
    lines.join("\n") + "\n"
}

fn indented(lines: impl IntoIterator<Item = String>) -> impl Iterator<Item = String> {
    lines.into_iter().map(|line| if line.is_empty() { line } else { format!("  {line}") })
}

/// A sentence in lines that a terminal is wide enough for, the first of which has a label.
fn wrapped(label: &str, sentence: &str) -> Vec<String> {
    let hanging = " ".repeat(label.len());
    let options = textwrap::Options::new(110).initial_indent(label).subsequent_indent(&hanging).break_words(false);
    let whole_words = options.word_splitter(textwrap::WordSplitter::NoHyphenation);
    textwrap::wrap(&printable(sentence), whole_words).into_iter().map(Cow::into_owned).collect()
}

fn finding(finding: &Finding, brief: bool) -> Vec<String> {
    let mut lines = vec![styled(if finding.status == Status::Failed { FAILURE } else { WARNING }, &finding.heading())];
    lines.extend(wrapped("", &finding.summary));
    match finding.reason() {
        Some(reason) => lines.extend(indented(wrapped("Reason: ", reason))),
        None if brief => {}
        None => lines.extend(indented(details(finding, QUIET))),
    }
    lines
}

fn details(finding: &Finding, quiet: Style) -> Vec<String> {
    let evidence = finding.evidence.iter().flat_map(|sentence| wrapped("- ", sentence));
    evidence.chain(table(&finding.path, quiet)).chain(wrapped("Fix: ", &finding.fix)).collect()
}

/// A finding's evidence, path and fix, without styles.
pub(crate) fn plain_details(finding: &Finding) -> String {
    details(finding, Style::new()).join("\n")
}

fn styled(style: Style, text: &str) -> String {
    format!("{style}{}{style:#}", printable(text))
}

fn facts(facts: &[Fact]) -> Vec<String> {
    let width = shown(facts).map(|(title, _)| title.len()).max().unwrap_or_default();
    shown(facts)
        .map(|(title, value)| format!("{QUIET}{title:width$}{QUIET:#}  {}", printable(&value.to_string())))
        .collect()
}

fn table(table: &Table, titles_style: Style) -> Vec<String> {
    let titles = table.titles();
    let lines = table.lines();
    if lines.is_empty() {
        return Vec::new();
    }
    let numeric = numeric_columns(&lines, titles.len());
    let last = titles.len() - 1;
    let mut grid = vec![titles.iter().map(|title| printable(title).into_owned()).collect::<Vec<_>>()];
    for line in &lines {
        let mut cells: Vec<String> = line.cells.iter().map(|cell| printable(&cell.to_string()).into_owned()).collect();
        cells[last].insert_str(0, &line.branches);
        grid.push(cells);
    }
    let widths: Vec<usize> =
        (0..=last).map(|at| grid.iter().map(|row| display_width(&row[at])).max().unwrap_or(0)).collect();
    let pad = |(column, cell): (usize, &String)| match " ".repeat(widths[column] - display_width(cell)) {
        padding if numeric[column] => padding + cell,
        _ if column == last => cell.clone(),
        padding => format!("{cell}{padding}"),
    };
    let join = |row: &Vec<String>| row.iter().enumerate().map(pad).collect::<Vec<_>>().join("  ").trim_end().to_owned();
    let mut text: Vec<String> = grid.iter().map(join).collect();
    text[0] = styled(titles_style, &text[0]);
    text
}
