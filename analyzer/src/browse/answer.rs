//! The answer to a user's own query.

use std::sync::Arc;

use heapglass_java::{Java, Subject};
use heapglass_query::Answer;
use heapglass_report::{Label, Value};

use crate::rows::{Listing, Row};

/// The user chooses the columns, so each row is taken to be about its first object.
pub fn answer_listing(java: &Java<'_>, answer: Answer) -> Listing {
    let columns = answer.labels();
    let row = |cells: Vec<Value>| {
        let object =
            cells.iter().find_map(|cell| if let Value::Address(address) = *cell { java.find(address) } else { None });
        Row::new(cells).about(object.map(|object| Subject::of(java, object)))
    };
    let listing = Listing::new("", &columns, answer.rows.into_iter().map(row));
    Listing { is_grid: true, ..listing.if_empty("The query has no rows.") }
}

/// The answers of several dumps to one query, each row behind its dump's name. Only the rows of `own` are links.
/// The columns are those of `own`, by their names: a class may have other fields in another dump.
pub fn answers_listing(java: &Java<'_>, own: (&str, Answer), others: Vec<(&str, Answer)>) -> Listing {
    let (own_name, own) = own;
    let mut listing = answer_listing(java, own);
    let named = |name: &str, row: Row| Arc::new(Row { cells: [&[name.into()], &row.cells[..]].concat(), ..row });
    let mut rows: Vec<_> = listing.rows.iter().map(|row| named(own_name, Row::clone(row))).collect();
    for (name, answer) in others {
        let theirs = Listing::new("", &answer.labels(), answer.rows.into_iter().map(Row::new));
        let theirs = if theirs.columns == listing.columns { theirs } else { theirs.in_columns(&listing.columns) };
        rows.extend(theirs.rows.iter().map(|row| named(name, Row::clone(row))));
    }
    listing.columns.insert(0, Label::both("dump", "dump"));
    Listing { rows, ..listing }
}
