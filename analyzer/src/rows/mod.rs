//! The rows in which every question on a heap is answered, once for the terminal, the files and the window.
//!
//! Each [`Row`] names its [`Subject`], and the [`Query`] for the rows below it. A window follows those as the user opens
//! rows. A report follows them as far as its options say, and then keeps only the cells.

mod arrange;
pub(crate) mod columns;
mod listing;
pub(crate) mod object;
mod page;
mod query;

use heapglass_java::Subject;

pub use self::arrange::{Arrangement, Filter, Sort, arrange, sort_tables};
pub use self::listing::Listing;
pub(crate) use self::page::{Order, Page};
pub use self::query::Query;

/// A row about a heap.
pub type Row = heapglass_report::Row<Subject, Query>;

/// What lies below a [`Row`].
pub type Below = heapglass_report::Below<Subject, Query>;
