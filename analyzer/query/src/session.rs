//! One query's connection to SQLite: in memory, read-only, and with a table for each class that the query names.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use heapglass_heap::{ObjectId, Progress};
use heapglass_java::select;
use heapglass_report::Value;
use rusqlite::config::DbConfig;
use rusqlite::hooks::{AuthAction, AuthContext, Authorization};
use rusqlite::limits::Limit;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, Statement};

use super::cell::address_in;
use super::shared::{Scope, Shared};
use super::table::{OBJECT, Table, quoted};
use super::{Answer, Error, Language, functions, virtual_table};

/// An answer is kept in memory, and has at most so many values.
const MOST_CELLS: usize = 20_000_000;
/// SQLite's steps between two looks at whether the query is cancelled.
const STEPS: i32 = 1000;
const READ_ONLY: &str = "a query can only read: it must be one SELECT";

pub struct Session {
    connection: Connection,
    pub scope: Scope,
    tables: RefCell<Vec<(String, Arc<Table>)>>,
    fixed_tables: usize,
}

impl Session {
    pub fn new(shared: &Arc<Shared>, cancelled: &Arc<AtomicBool>) -> Result<Self, Error> {
        let mut connection = Connection::open_in_memory()?;
        let scope = Scope { shared: Arc::clone(shared), cancelled: Arc::clone(cancelled) };
        // A sort that spilled would put the heap's strings in a file.
        let most_bytes = heapglass_heap::memory_limit() / 2;
        connection.execute_batch(&format!(
            "PRAGMA temp_store = MEMORY; PRAGMA query_only = ON; PRAGMA hard_heap_limit = {most_bytes}"
        ))?;
        connection.set_limit(Limit::SQLITE_LIMIT_ATTACHED, 0)?;
        // A misspelled column in double quotes would be taken for text.
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_DQS_DML, false)?;
        connection.authorizer(Some(|asked: AuthContext<'_>| match asked.action {
            AuthAction::Pragma { .. }
            | AuthAction::Attach { .. }
            | AuthAction::Function { function_name: "load_extension" } => Authorization::Deny,
            _ => Authorization::Allow,
        }))?;
        let watched = scope.clone();
        connection.progress_handler(STEPS, Some(move || watched.is_cancelled()))?;
        functions::register(&connection, &scope)?;
        let fixed = Table::fixed(scope.java());
        let session = Self { connection, scope, tables: RefCell::default(), fixed_tables: fixed.len() };
        for (name, table) in fixed {
            session.add(name, table)?;
        }
        Ok(session)
    }

    fn add(&self, name: &str, table: Table) -> Result<(), Error> {
        let table = Arc::new(table);
        self.tables.borrow_mut().push((name.to_owned(), Arc::clone(&table)));
        Ok(virtual_table::register(&self.connection, name, &self.scope, table)?)
    }

    /// Whether this is one of the tables that every heap has.
    pub fn is_fixed_table(&self, name: &str) -> bool {
        self.tables.borrow()[..self.fixed_tables].iter().any(|(known, _)| known == name)
    }

    /// Adds a table for a translation, and gives its name.
    pub fn add_unnamed(&self, table: Table) -> Result<String, Error> {
        let name = format!("oql_{}", self.tables.borrow().len());
        self.add(&name, table)?;
        Ok(name)
    }

    /// When SQLite reports a missing table, this adds the table of the class of that name and tries again.
    pub fn prepare(&self, sql: &str) -> Result<Statement<'_>, Error> {
        loop {
            let error = match self.connection.prepare(sql).map_err(Error::from) {
                Ok(statement) if statement.readonly() && statement.column_count() > 0 => return Ok(statement),
                Ok(_) => return Err(Error::new(Language::Sql, READ_ONLY, 0)),
                Err(error) => error,
            };
            let Some(name) = error.message.strip_prefix("no such table: ") else { return Err(self.explained(error)) };
            let at = |message: &dyn std::fmt::Display| Error::new(Language::Sql, message, sql.find(name));
            if self.tables.borrow().iter().any(|(known, _)| known == name) {
                return Err(at(&format!("a class's name needs double quotes here: {}", quoted(name))).of_syntax(true));
            }
            let java = self.scope.java();
            let classes = select::classes(java, name).map_err(|error| {
                let table = select::nearest(name, self.tables.borrow().iter().map(|(name, _)| name.as_str()));
                table.map_or_else(
                    || at(&error),
                    |table| at(&format!("there is no table `{name}`{}", select::suggest(Some(&table)))),
                )
            })?;
            self.add(name, Table::of_class(java, &classes))?;
        }
    }

    fn explained(&self, mut error: Error) -> Error {
        let tables = self.tables.borrow();
        let bare = |name: &str| {
            let qualified = name.split(" - ").next().unwrap_or_default();
            qualified.rsplit('.').next().unwrap_or_default().trim_matches('"').to_owned()
        };
        // Reversed, so that a class's field is suggested before a column of a fixed table.
        let columns = tables.iter().rev().flat_map(|(_, table)| &table.columns).map(|column| column.name.as_str());
        let nearest = match error.message.split_once(": ") {
            Some(("no such column", name)) => select::nearest(&bare(name), columns),
            Some(("no such function", name)) => select::nearest(name, functions::names()),
            _ if error.message.starts_with("not authorized") => return Error::new(Language::Sql, READ_ONLY, 0),
            _ => None,
        };

        error.message += match error.message.strip_prefix("near \"").and_then(|rest| rest.split('"').next()) {
            Some(".") => "; a class's name needs double quotes",
            Some("table" | "index" | "group" | "order" | "limit" | "values" | "default") => {
                "; a field of that name needs double quotes"
            }
            _ => "",
        };
        error.message += &select::suggest(nearest.as_deref());
        error
    }

    /// The objects in the first column of a translation.
    pub fn objects(&self, sql: &str) -> Result<Vec<ObjectId>, Error> {
        let mut statement = self.prepare(sql).map_err(Error::without_place)?;
        let mut objects = Vec::new();
        let mut rows = statement.query([])?;
        while let Some(row) = rows.next().map_err(|error| Error::from(error).without_place())? {
            objects.extend(self.scope.object(row.get_ref(0)?));
        }
        Ok(objects)
    }

    pub fn answer(
        &self,
        mut statement: Statement<'_>,
        language: Language,
        sql: &str,
        most_rows: usize,
    ) -> Result<Answer, Error> {
        let mut columns = Vec::<String>::new();
        let mut types = Vec::new();
        for column in statement.columns() {
            let mut name = column.name().to_owned();
            let mut number = 1;
            while columns.contains(&name) {
                number += 1;
                name = format!("{} ({number})", column.name());
            }
            columns.push(name);
            types.push(column.decl_type().map(|declared| declared.starts_with(OBJECT)));
        }
        let failed = |error: rusqlite::Error| Error::new(language, Error::from(error).message, None);
        let mut answer = Answer { language, columns, rows: Vec::new(), is_cut: false };
        let mut rows = statement.query([]).map_err(failed)?;
        while let Some(row) = rows.next().map_err(failed)? {
            if answer.rows.len() == most_rows {
                answer.is_cut = true;
                break;
            } else if answer.rows.len() * types.len() >= MOST_CELLS {
                let most = Value::Count(MOST_CELLS as u64);
                let message = format!("the answer has over {most} values; narrow it, or use `export`");
                return Err(Error::new(language, message, None));
            }
            answer.rows.push((0..types.len()).map(|column| value(row.get_ref_unwrap(column), language)).collect());
        }
        for (column, is_object) in types.into_iter().enumerate() {
            if is_object.unwrap_or_else(|| language == Language::Sql && self.seems_of_objects(&answer, column, sql)) {
                for row in &mut answer.rows {
                    if let Value::Integer(address) = row[column] {
                        row[column] = Value::Address(address as u64);
                    }
                }
            }
        }
        Ok(answer)
    }

    /// A computed column has no type. It is of objects if the query can make some, and all of its values are.
    fn seems_of_objects(&self, answer: &Answer, column: usize, sql: &str) -> bool {
        const NUMERIC: [&str; 9] = ["count", "sum", "total", "avg", "size", "length", "retained", "shallow", "unbox"];
        let sql = sql.to_lowercase();
        let name = answer.columns[column].to_lowercase();
        let is_object = |row: &Vec<Value>| match row[column] {
            Value::Integer(address) => self.scope.java().find(address as u64).is_some(),
            ref other => *other == Value::None,
        };
        let may_give_objects = functions::GIVING_OBJECTS.iter().any(|it| sql.contains(it))
            || ["address", "this", "source", "target"].iter().any(|it| name.contains(it));
        may_give_objects
            && !NUMERIC.iter().any(|it| name.starts_with(it))
            && !name.ends_with("bytes")
            && answer.rows.iter().all(is_object)
    }
}

fn value(value: ValueRef<'_>, language: Language) -> Value {
    match value {
        ValueRef::Null => Value::None,
        ValueRef::Integer(number) => Value::Integer(number),
        ValueRef::Real(number) => Value::Real(number),
        ValueRef::Blob(_) if language == Language::Oql => address_in(value).map(Value::Address).into(),
        ValueRef::Text(bytes) | ValueRef::Blob(bytes) => String::from_utf8_lossy(bytes).into_owned().into(),
    }
}
