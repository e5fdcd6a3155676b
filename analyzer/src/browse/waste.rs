//! Wasted memory as a list.

use heapglass_heap::{Error, Progress};
use heapglass_report::Value;

use super::{Item, Listing};
use crate::java::Java;
use crate::waste::{self, COLUMNS};

/// Below each item is its fix. What buffers and references hold is no waste, so its rows save nothing.
pub(super) fn waste(java: &Java<'_>, progress: &dyn Progress) -> Result<Listing, Error> {
    let found = waste::find(java, progress)?;
    let items = found.items.iter().map(|item| {
        let fix = Item::remark(&COLUMNS, item.kind.describe().1.to_owned());
        Item::of_row(java, waste::row(java, item, true)).above([fix], false)
    });
    let outside = found.outside_sections(java, usize::MAX).into_iter().zip([&found.buffers, &found.references]);
    let outside = outside.filter(|(_, held)| !held.is_empty()).map(|(section, held)| {
        let rows = held.iter().map(|it| {
            let row = Item::remark(&COLUMNS, format!("{} · {} · {}", Value::Bytes(it.bytes), it.kind, it.owner));
            Item { subject: it.example.map(super::Subject::Object), ..row }
        });
        let title = format!("{}: {}", section.title, Value::Bytes(held.iter().map(|it| it.bytes).sum()));
        Item::remark(&COLUMNS, title).above(rows, false)
    });
    let note = if java.is_redacted() {
        waste::REDACTED
    } else {
        "What a change to each field would save. Open a row for the change."
    };
    Ok(Listing { summed: &["saved_bytes"], ..Listing::new("Waste", &COLUMNS, outside.chain(items)).noting(note) })
}
