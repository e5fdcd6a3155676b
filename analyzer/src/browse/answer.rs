//! The answer to a user's own query.

use heapglass_java::{Java, Subject};
use heapglass_query::Answer;
use heapglass_report::Value;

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
