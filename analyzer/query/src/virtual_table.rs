//! What SQLite needs of a [`Table`]. Its traits are `unsafe` because it takes a pointer to the first field for the whole.
#![expect(unsafe_code)]

use std::borrow::Cow;
use std::ffi::{CStr, CString, c_int};
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use rusqlite::vtab::{
    Context, Filters, IndexConstraintOp as Op, IndexInfo, Module, VTab, VTabConnection, VTabCursor, sqlite3_vtab,
    sqlite3_vtab_cursor,
};
use rusqlite::{Connection, Error, Result};

use super::shared::Scope;
use super::table::{Row, Rows, Table, quoted};

/// The plan that reads all rows. Any other is the number of the column that is looked up.
const SCAN: c_int = -1;

pub fn register(connection: &Connection, name: &str, scope: &Scope, table: Arc<Table>) -> Result<()> {
    const MODULE: Module<Virtual> = Module::eponymous_only_module();
    connection.create_module(name, &MODULE, Some(AssertUnwindSafe((scope.clone(), table))))
}

#[repr(C)]
struct Virtual {
    base: sqlite3_vtab,
    scope: Scope,
    table: Arc<Table>,
}

// SAFETY: only SQLite touches the pointers in `base`, and a connection is used by one thread at a time.
unsafe impl Send for Virtual {}

// SAFETY: the struct is `repr(C)`, and starts with its `sqlite3_vtab`.
unsafe impl VTab for Virtual {
    type Aux = AssertUnwindSafe<(Scope, Arc<Table>)>;
    type Cursor<'a> = Cursor<'a>;

    fn connect(
        _: &mut VTabConnection,
        aux: Option<&Self::Aux>,
        _: &str,
        _: &str,
        _: &str,
        _: &[&str],
    ) -> Result<(Cow<'static, CStr>, Self)> {
        let (scope, table) = aux.ok_or(Error::InvalidQuery)?.0.clone();
        let columns: Vec<_> =
            table.columns.iter().map(|column| format!("{} {}", quoted(&column.name), column.declared)).collect();
        let schema = CString::new(format!("CREATE TABLE x({})", columns.join(", ")).replace('\0', ""))?;
        Ok((schema.into(), Self { base: sqlite3_vtab::default(), scope, table }))
    }

    fn best_index(&self, info: &mut IndexInfo) -> Result<bool> {
        let mut lookups = Vec::new();
        let mut is_waiting = false;
        for (at, constraint) in info.constraints().enumerate() {
            let is_paging =
                matches!(constraint.operator(), Op::SQLITE_INDEX_CONSTRAINT_LIMIT | Op::SQLITE_INDEX_CONSTRAINT_OFFSET);
            if is_paging {
                continue;
            }
            let Ok(number) = usize::try_from(constraint.column()) else { continue };
            let column = &self.table.columns[number];
            if let Some(constant) = info.rhs_value(at)? {
                column.check_comparison(&self.scope, constant).map_err(Error::ModuleError)?;
            }
            if constraint.operator() == Op::SQLITE_INDEX_CONSTRAINT_EQ && info.collation(at)? == "BINARY" {
                let Some(rows) = self.table.lookup_rows(column) else { continue };
                if constraint.is_usable() {
                    lookups.push((rows, constraint.column(), at));
                } else {
                    is_waiting = true;
                }
            }
        }
        // A look-up may give too many rows, because SQLite checks each of them again.
        let (rows, plan) = match lookups.into_iter().min() {
            Some((rows, column, at)) => {
                info.constraint_usage(at).set_argv_index(1);
                (rows, column)
            }
            // In another order of the joins, the argument will be known.
            None if is_waiting && self.table.all.is_none() => return Ok(false),
            None => (self.table.rows, SCAN),
        };
        info.set_idx_num(plan);
        info.set_estimated_rows(rows as i64);
        info.set_estimated_cost(rows as f64);
        Ok(true)
    }

    fn open(&self) -> Result<Cursor<'_>> {
        Ok(Cursor {
            base: sqlite3_vtab_cursor::default(),
            of: self,
            rows: Box::new(std::iter::empty()),
            row: None,
            number: 0,
        })
    }
}

#[repr(C)]
struct Cursor<'a> {
    base: sqlite3_vtab_cursor,
    of: &'a Virtual,
    rows: Rows<'a>,
    row: Option<Row>,
    number: i64,
}

// SAFETY: the struct is `repr(C)`, and starts with its `sqlite3_vtab_cursor`.
unsafe impl VTabCursor for Cursor<'_> {
    fn filter(&mut self, plan: c_int, _: Option<&CStr>, arguments: &Filters<'_>) -> Result<()> {
        let Virtual { scope, table, .. } = self.of;
        let wanted = usize::try_from(plan).ok().zip(arguments.iter().next());
        self.rows = table.rows(scope, wanted).map_err(Error::ModuleError)?;
        self.next()
    }

    #[inline]
    fn next(&mut self) -> Result<()> {
        self.row = self.rows.next();
        self.number += 1;
        Ok(())
    }

    fn eof(&self) -> bool {
        self.row.is_none()
    }

    fn column(&self, context: &mut Context, column: c_int) -> Result<()> {
        let cell = self.row.as_ref().map(|row| (self.of.table.columns[column as usize].read)(&self.of.scope, row));
        context.set_result(cell.unwrap_or_default())
    }

    /// SQLite uses it to drop the rows that two sides of an `OR` both give, so it must name the row.
    fn rowid(&self) -> Result<i64> {
        Ok(self.row.map_or(self.number, |row| (row.object.index() as i64) << 32 | i64::from(row.position)))
    }
}
