//! Any question on a heap, in SQL or in Eclipse MAT's OQL.
//!
//! SQLite runs the query, on virtual tables that read the index, so nothing is imported. OQL is translated to that SQL.
//! Answers may hold the heap's strings.
//!
//! ```no_run
//! use heapglass_heap::{Heap, Options, Silent};
//! use heapglass_query::Database;
//!
//! let heap = Heap::open("app.hprof".as_ref(), &Options::default(), &Silent)?;
//! let sql = r#"SELECT count(*) FROM "java.util.HashMap" WHERE size = 0"#;
//! println!("{}", Database::new(heap.into()).query(sql, 100, &Silent)?.rows[0][0]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod answer;
mod cell;
mod error;
mod functions;
mod oql;
mod retained_set;
mod session;
mod shared;
mod table;
mod tables;
mod virtual_table;

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use heapglass_heap::{Heap, Progress};

pub use self::answer::{Answer, Language};
pub use self::error::Error;
use self::session::Session;
use self::shared::Shared;

/// Queries that show what can be asked, each with its title.
pub const EXAMPLES: [(&str, &str); 7] = [
    ("Empty hash maps", "SELECT count(*) FROM \"java.util.HashMap\" WHERE size = 0"),
    (
        "The commonest strings",
        "SELECT text(this) AS text, count(*) AS copies\nFROM \"java.lang.String\"\nGROUP BY 1 ORDER BY 2 DESC LIMIT 50",
    ),
    (
        "The biggest maps, and their holders",
        "SELECT this, size, retained_bytes, holder(this)\nFROM (SELECT this, size, retained_bytes FROM \"java.util.HashMap\" ORDER BY 3 DESC LIMIT 20)",
    ),
    ("System properties", "SELECT text(key), text(value) FROM entries(static('java.lang.System', 'props'))"),
    ("Threads", "SELECT * FROM threads ORDER BY retained_bytes DESC"),
    ("OQL: strings that match", "SELECT s, toString(s) FROM java.lang.String s\nWHERE toString(s) LIKE \".*java.*\""),
    ("OQL: big arrays", "SELECT * FROM byte[] a WHERE a.@length > 10000"),
];

/// How often a running query asks whether it is cancelled.
const CANCEL_PERIOD: Duration = Duration::from_millis(20);

/// A heap, and what earlier queries have worked out of it. Threads may share it.
#[derive(Clone, Debug)]
pub struct Database(Arc<Shared>);

impl Database {
    /// This reads no object.
    pub fn new(heap: Arc<Heap>) -> Self {
        Self(Arc::new(Shared::new(heap)))
    }

    /// Runs a text as SQL, or else as OQL, and keeps its first `most_rows` rows.
    pub fn query(&self, text: &str, most_rows: usize, progress: &dyn Progress) -> Result<Answer, Error> {
        progress.begin("Running the query", 0);
        let cancelled = Arc::new(AtomicBool::new(false));
        let session = Session::new(&self.0, &cancelled)?;
        let (finished, is_finished) = mpsc::channel::<()>();
        // SQLite's callbacks cannot borrow the progress, so a thread copies its state to a flag.
        let answer = std::thread::scope(|scope| {
            scope.spawn(move || {
                while is_finished.recv_timeout(CANCEL_PERIOD) == Err(mpsc::RecvTimeoutError::Timeout) {
                    cancelled.store(progress.is_cancelled(), Relaxed);
                }
            });
            // Dropping this ends that thread, even after a panic.
            let _finished = finished;
            run(&session, text, most_rows)
        });
        answer.map_err(|error| error.placed_in(text))
    }
}

fn run(session: &Session, text: &str, most_rows: usize) -> Result<Answer, Error> {
    let sql_error = if oql::has_own_syntax(text) {
        None
    } else {
        match session.prepare(text) {
            Ok(statement) => return session.answer(statement, Language::Sql, text, most_rows),
            Err(error) => Some(error),
        }
    };
    match (oql::translate(session, text), sql_error) {
        (Ok(sql), _) => {
            let statement = session.prepare(&sql).map_err(Error::without_place)?;
            session.answer(statement, Language::Oql, &sql, most_rows)
        }
        (Err(oql_error), Some(sql_error)) => {
            let mended = oql::with_classes_quoted(text);
            let statement = session.prepare(&mended).map_err(|_| sql_error.or_likelier(oql_error))?;
            session.answer(statement, Language::Sql, &mended, most_rows)
        }
        (Err(mut error), None) => {
            if error.is_syntax && session.prepare(text).is_ok() {
                error.message += "; it has `[…]`, `@` or `= null`, so it is no SQL, which has IS NULL";
            }
            Err(error)
        }
    }
}
