//! A Parquet file that is written a group of rows at a time. Each row starts with its dump's name and time.

use std::io;
use std::path::Path;
use std::sync::Arc;

use heapglass_heap::WholeFile;
use parquet::basic::{Compression, Encoding};
use parquet::data_type::Int64Type;
use parquet::errors::ParquetError;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;
use rustc_hash::FxHashMap;

use super::dictionary::Dictionary;

/// The rows of a group, which are in memory together.
const GROUP_ROWS: usize = 1 << 18;

/// A column's name and type.
#[derive(Clone, Copy, Debug)]
pub enum Column {
    Number(&'static str),
    /// An address, where 0 is null.
    Address(&'static str),
    /// One of a table's [texts](Table::text).
    Text(&'static str),
}

/// Where rows come from.
#[derive(Clone, Copy, Debug)]
pub struct Origin<'a> {
    pub dump: &'a str,
    pub millis: u64,
}

/// A table that is whole, and has no name yet.
#[derive(Debug)]
pub struct Written {
    pub file: WholeFile,
    pub rows: u64,
}

pub struct Table<const N: usize> {
    out: SerializedFileWriter<WholeFile>,
    columns: [Column; N],
    pending: [Vec<i64>; N],
    millis: i64,
    dump: String,
    texts: Vec<String>,
    numbers: FxHashMap<String, u64>,
    rows: u64,
}

fn io_error(error: ParquetError) -> io::Error {
    match error {
        ParquetError::External(cause) => io::Error::other(cause),
        other => io::Error::other(other),
    }
}

impl<const N: usize> Table<N> {
    pub fn create(path: &Path, origin: Origin<'_>, columns: [Column; N]) -> io::Result<Self> {
        let field = |column| match column {
            Column::Number(name) => format!("required int64 {name};"),
            Column::Address(name) => format!("optional int64 {name};"),
            Column::Text(name) => format!("required binary {name} (STRING);"),
        };
        let fields = "required binary dump (STRING); required int64 taken (TIMESTAMP(MILLIS, true));".to_owned()
            + &columns.map(field).concat();
        let mut properties = WriterProperties::builder()
            .set_compression(Compression::SNAPPY)
            .set_statistics_enabled(EnabledStatistics::Chunk);
        for column in columns {
            // Neighbours in the heap have near addresses, and no two are the same.
            if let Column::Address(name) = column {
                properties = properties
                    .set_column_dictionary_enabled(name.into(), false)
                    .set_column_encoding(name.into(), Encoding::DELTA_BINARY_PACKED);
            }
        }
        let schema = parse_message_type(&format!("message heap {{ {fields} }}")).map_err(io_error)?;
        let out = SerializedFileWriter::new(WholeFile::create(path)?, Arc::new(schema), Arc::new(properties.build()))
            .map_err(io_error)?;
        Ok(Self {
            out,
            columns,
            pending: columns.map(|_| Vec::new()),
            millis: origin.millis as i64,
            dump: origin.dump.to_owned(),
            texts: Vec::new(),
            numbers: FxHashMap::default(),
            rows: 0,
        })
    }

    /// The number that stands for a text in a row.
    pub fn text(&mut self, text: &str) -> u64 {
        if let Some(&number) = self.numbers.get(text) {
            return number;
        }
        let number = self.texts.len() as u64;
        self.texts.push(text.into());
        self.numbers.insert(text.to_owned(), number);
        number
    }

    /// Adds a row, and says whether that ended a group.
    #[inline]
    pub fn push(&mut self, row: [u64; N]) -> io::Result<bool> {
        self.pending.iter_mut().zip(row).for_each(|(column, cell)| column.push(cell as i64));
        self.rows += 1;
        if self.pending[0].len() < GROUP_ROWS {
            return Ok(false);
        }
        self.end_group().map_err(io_error)?;
        Ok(true)
    }

    pub fn finish(mut self) -> io::Result<Written> {
        if !self.pending[0].is_empty() {
            self.end_group().map_err(io_error)?;
        }
        Ok(Written { file: self.out.into_inner().map_err(io_error)?, rows: self.rows })
    }

    fn end_group(&mut self) -> parquet::errors::Result<()> {
        let schema = self.out.schema_descr().columns().to_vec();
        let mut group = self.out.next_row_group()?;
        let firsts = vec![0; self.pending[0].len()];
        let origin = [Dictionary::of_texts(&[&self.dump]), Dictionary::of_number(self.millis)];
        let mut schema = schema.into_iter();
        for (dictionary, described) in origin.into_iter().zip(&mut schema) {
            let (chunk, closed) = dictionary.encode(&firsts, described)?;
            group.append_column(&chunk, closed)?;
        }
        for ((column, cells), described) in self.columns.iter().zip(&mut self.pending).zip(schema) {
            if let Column::Text(_) = column {
                let (dictionary, rows) = renumber(cells, &self.texts);
                let (chunk, closed) = dictionary.encode(&rows, described)?;
                group.append_column(&chunk, closed)?;
            } else {
                let mut writer = group.next_column()?.expect("the schema has each column");
                let levels = matches!(column, Column::Address(_)).then(|| take_nulls(cells));
                writer.typed::<Int64Type>().write_batch(cells, levels.as_deref(), None)?;
                writer.close()?;
            }
            cells.clear();
        }
        group.close()?;
        Ok(())
    }
}

/// The texts that occur in a group, and each row's number among those.
fn renumber(cells: &[i64], texts: &[String]) -> (Dictionary, Vec<u32>) {
    let mut occurring = Vec::new();
    let mut numbers = vec![None; texts.len()];
    let number_of = |&cell: &i64| {
        *numbers[cell as usize].get_or_insert_with(|| {
            occurring.push(&*texts[cell as usize]);
            occurring.len() as u32 - 1
        })
    };
    let rows = cells.iter().map(number_of).collect();
    (Dictionary::of_texts(&occurring), rows)
}

/// Removes the null addresses, and gives the definition levels that say which rows had one.
fn take_nulls(addresses: &mut Vec<i64>) -> Vec<i16> {
    let levels = addresses.iter().map(|&address| (address != 0).into()).collect();
    addresses.retain(|&address| address != 0);
    levels
}
