//! GitHub's Markdown, for a comment on a pull request.
//!
//! Whatever may come from the input is set as code: as plain text, `$` would start a formula and `@` call a person.

use comrak::nodes::{NodeCode, NodeHeading, NodeList, NodeStrong, NodeTable, NodeTableRow, NodeValue, TableAlignment};
use comrak::{Arena, Node, Options};

use crate::finding::pieces;
use crate::model::{numeric_columns, shown};
use crate::{Body, Finding, Report, Table, Value, printable};

pub(crate) fn render(report: &Report) -> Result<String, std::fmt::Error> {
    let arena = Arena::new();
    let md = Builder(&arena);
    let mut blocks = vec![md.heading(2, [md.code(&report.title)])];
    blocks.extend(report.warnings.iter().map(|text| md.node(NodeValue::BlockQuote, [md.paragraph(md.sentence(text))])));
    for section in report.sections.iter().filter(|section| section.is_shown()) {
        blocks.push(md.heading(3, md.sentence(&section.title)));
        match &section.body {
            Body::Facts(facts) => blocks.push(
                md.list(shown(facts).map(|(title, value)| vec![md.text(&format!("{title}: ")), md.value("", value)])),
            ),
            Body::Table(table) => blocks.extend(md.table(table)),
            Body::Findings(findings) => {
                blocks.extend(findings.for_people().iter().flat_map(|it| md.finding(it, findings.brief)));
            }
            Body::Charts(charts) => blocks.extend(charts[0].sparkline().map(|line| md.paragraph([md.code(&line)]))),
        }
        blocks.extend(section.note.iter().map(|note| md.paragraph(md.sentence(note))));
    }
    let mut options = Options::default();
    let mut out = String::new();
    options.extension.table = true;
    comrak::format_commonmark(md.node(NodeValue::Document, blocks), &options, &mut out).map(|()| out)
}

#[derive(Clone, Copy)]
struct Builder<'a>(&'a Arena<'a>);

impl<'a> Builder<'a> {
    fn node(self, value: NodeValue, children: impl IntoIterator<Item = Node<'a>>) -> Node<'a> {
        let node = self.0.alloc(value.into());
        for child in children {
            node.append(child);
        }
        node
    }

    fn text(self, text: &str) -> Node<'a> {
        self.node(NodeValue::Text(printable(text).into_owned().into()), [])
    }

    fn code(self, text: &str) -> Node<'a> {
        self.node(NodeValue::Code(NodeCode::new(printable(text))), [])
    }

    fn sentence(self, text: &str) -> Vec<Node<'a>> {
        pieces(text).map(|(piece, is_name)| if is_name { self.code(piece) } else { self.text(piece) }).collect()
    }

    fn value(self, branches: &str, value: &Value) -> Node<'a> {
        match value {
            // Spaces that do not break are not collapsed either.
            Value::List(_) | Value::Records(_) => self.code(&value.to_string()),
            Value::Text(text) if !text.is_empty() => self.code(&format!("{}{text}", branches.replace(' ', "\u{a0}"))),
            other => self.text(&other.to_string()),
        }
    }

    fn heading(self, level: u8, content: impl IntoIterator<Item = Node<'a>>) -> Node<'a> {
        self.node(NodeValue::Heading(NodeHeading::new(level)), content)
    }

    fn paragraph(self, content: impl IntoIterator<Item = Node<'a>>) -> Node<'a> {
        self.node(NodeValue::Paragraph, content)
    }

    fn list(self, items: impl IntoIterator<Item = Vec<Node<'a>>>) -> Node<'a> {
        let list = NodeList::bullet(b'-', true);
        self.node(
            NodeValue::List(list.clone()),
            items.into_iter().map(|item| self.node(NodeValue::Item(list.clone()), [self.paragraph(item)])),
        )
    }

    fn table(self, table: &Table) -> Option<Node<'a>> {
        let titles = table.titles();
        let lines = table.lines();
        let align = |is_numeric| if is_numeric { TableAlignment::Right } else { TableAlignment::Left };
        let alignments = numeric_columns(&lines, titles.len()).into_iter().map(align).collect();
        let row = |is_header, cells: Vec<Node<'a>>| {
            self.node(
                NodeValue::TableRow(NodeTableRow::new(is_header)),
                cells.into_iter().map(|cell| self.node(NodeValue::TableCell, [cell])),
            )
        };
        let body = lines.iter().map(|line| {
            let branches = |column| if column + 1 == titles.len() { line.branches.as_str() } else { "" };
            row(false, line.cells.iter().enumerate().map(|(column, cell)| self.value(branches(column), cell)).collect())
        });
        let header = row(true, titles.iter().map(|title| self.text(title)).collect());
        let shape = NodeTable::new(alignments);
        (!lines.is_empty()).then(|| self.node(NodeValue::Table(Box::new(shape)), [header].into_iter().chain(body)))
    }

    fn finding(self, finding: &Finding, brief: bool) -> Vec<Node<'a>> {
        let labelled = |label: &str, content: Vec<Node<'a>>| {
            self.paragraph(
                [self.node(NodeValue::Strong(NodeStrong::default()), [self.text(label)]), self.text(" ")]
                    .into_iter()
                    .chain(content),
            )
        };
        let mut blocks = vec![labelled(&format!("{}:", finding.heading()), self.sentence(&finding.summary))];
        if let Some(reason) = finding.reason() {
            blocks.push(labelled("Reason:", vec![self.code(reason)]));
        } else if !brief {
            blocks.extend(
                (!finding.evidence.is_empty()).then(|| self.list(finding.evidence.iter().map(|it| self.sentence(it)))),
            );
            blocks.extend(self.table(&finding.path));
            blocks.push(labelled("Fix:", self.sentence(&finding.fix)));
        }
        blocks
    }
}
