//! A table as columns that read a row, and ways to find rows.

use std::hash::BuildHasher;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use heapglass_heap::{Link, ObjectId, RootKind};
use rusqlite::types::ValueRef;
use rustc_hash::FxBuildHasher;

use super::cell::Cell;
use super::shared::Scope;

/// The declared type of a column of objects. With `INT` in it, it compares as a number.
pub const OBJECT: &str = "OBJECT_INT";
/// What a look-up in a column without one of its own is taken to cost, once that is indexed.
const INDEXED_ROWS: u64 = 30;

/// What a row is about. Each table uses what it needs.
#[derive(Clone, Copy, Debug, Default)]
pub struct Row {
    pub object: ObjectId,
    /// Among the rows about this object.
    pub position: u32,
    pub key: Option<ObjectId>,
    pub value: Option<ObjectId>,
    pub link: Option<Link>,
    pub root: Option<RootKind>,
}

pub type Rows<'a> = Box<dyn Iterator<Item = Row> + 'a>;
pub type All = for<'a> fn(&'a Scope, &'a Table) -> Rows<'a>;
/// Gives the rows that have some value in a column.
type Find = for<'a> fn(&'a Scope, &'a Table, ValueRef<'_>) -> Result<Rows<'a>, String>;
type Reader = Box<dyn for<'a> Fn(&'a Scope, &Row) -> Cell<'a> + Send + Sync>;

pub struct Column {
    pub name: String,
    pub declared: &'static str,
    pub read: Reader,
    /// Whether it is a field of the objects, and so may hold a string or a box.
    pub is_field: bool,
    /// The column's own way to find rows, with its rough cost in rows read.
    lookup: Option<(u64, Find)>,
    /// For a column without a look-up: how often it has been searched, and all rows by the hash of their value.
    searches: AtomicU32,
    index: OnceLock<Vec<(u64, Row)>>,
}

pub struct Table {
    pub columns: Vec<Column>,
    /// About how many there are.
    pub rows: u64,
    /// None if it needs an argument.
    pub all: Option<All>,
    /// For a table of instances: by class, whether it is among them.
    pub classes: Vec<bool>,
    /// Its objects, once they are known.
    pub objects: OnceLock<Vec<ObjectId>>,
}

/// A name as SQL takes it, whatever is in it.
pub fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

pub fn column(
    name: &str,
    declared: &'static str,
    read: impl for<'a> Fn(&'a Scope, &Row) -> Cell<'a> + Send + Sync + 'static,
) -> Column {
    Column {
        name: name.to_owned(),
        declared,
        read: Box::new(read),
        is_field: false,
        lookup: None,
        searches: AtomicU32::new(0),
        index: OnceLock::new(),
    }
}

impl Column {
    pub fn found_by(self, rows: u64, find: Find) -> Self {
        Self { lookup: Some((rows, find)), ..self }
    }

    /// Refuses what would compare an address with the content that was meant, and so silently match nothing.
    pub fn check_comparison(&self, scope: &Scope, constant: ValueRef<'_>) -> Result<(), String> {
        let name = &self.name;
        match constant {
            _ if !self.declared.starts_with(OBJECT) => Ok(()),
            ValueRef::Text(_) => {
                Err(format!("`{name}` is an object: compare text({name}), or an address without quotes"))
            }
            ValueRef::Integer(address) if scope.java().find(address as u64).is_some() => Ok(()),
            ValueRef::Integer(_) | ValueRef::Real(_) if self.is_field => {
                Err(format!("`{name}` is an object: compare unbox({name}), or test it with IS NULL"))
            }
            _ => Ok(()),
        }
    }

    /// None for a value that SQLite would convert before it compares.
    fn hash_of(&self, key: ValueRef<'_>) -> Option<u64> {
        match key {
            ValueRef::Integer(number) if self.declared.contains("INT") => Some(number as u64),
            ValueRef::Text(text) if self.declared.contains("TEXT") => Some(FxBuildHasher.hash_one(text)),
            _ => None,
        }
    }

    fn indexed(&self, scope: &Scope, rows: Rows<'_>) -> Vec<(u64, Row)> {
        let hash = |row: &Row| match (self.read)(scope, row) {
            Cell::Integer(number) => self.hash_of(ValueRef::Integer(number)),
            Cell::Text(text) => self.hash_of(ValueRef::Text(text.as_bytes())),
            _ => None,
        };
        let mut index: Vec<_> = rows.filter_map(|row| Some((hash(&row)?, row))).collect();
        index.sort_by_key(|(hash, _)| *hash);
        index
    }
}

impl Table {
    pub fn new(columns: Vec<Column>, rows: usize, all: All) -> Self {
        Self { columns, rows: rows as u64 + 1, all: Some(all), classes: Vec::new(), objects: OnceLock::new() }
    }

    /// About how many rows' work it is to look a value up in a column.
    pub fn lookup_rows(&self, column: &Column) -> Option<u64> {
        match column.lookup {
            Some((rows, _)) => Some(rows),
            None if self.all.is_some() => Some(INDEXED_ROWS.min(self.rows - 1)),
            None => None,
        }
    }

    /// All rows, or at least those with a value in the column of this number.
    ///
    /// SQLite builds no index on a virtual table. So a column that is searched again, as in a join, gets one here.
    pub fn rows<'a>(&'a self, scope: &'a Scope, wanted: Option<(usize, ValueRef<'_>)>) -> Result<Rows<'a>, String> {
        let all = || {
            self.all
                .map(|all| all(scope, self))
                .ok_or_else(|| "this table needs its argument, as in entries(map)".to_owned())
        };
        let Some((number, key)) = wanted else { return all() };
        let column = &self.columns[number];
        if let Some((_, find)) = column.lookup {
            return find(scope, self, key);
        } else if key == ValueRef::Null {
            return Ok(Box::new(std::iter::empty()));
        }
        let Some(hash) = column.hash_of(key) else { return all() };
        let earlier_searches = column.searches.fetch_add(1, Relaxed);
        if earlier_searches < 2 {
            return all();
        }
        let index = column.index.get_or_init(|| all().map_or_default(|rows| column.indexed(scope, rows)));
        let from_first = index[index.partition_point(|&(other, _)| other < hash)..].iter();
        Ok(Box::new(from_first.take_while(move |&&(other, _)| other == hash).map(|&(_, row)| row)))
    }
}
