//! A Parquet file that is written a group of rows at a time. Each row starts with its dump's name and time.

use std::io;
use std::path::Path;
use std::sync::Arc;

use heapglass_heap::WholeFile;
use parquet::basic::{Compression, Encoding};
use parquet::data_type::{ByteArray, ByteArrayType, Int64Type};
use parquet::errors::ParquetError;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;
use rustc_hash::FxHashMap;

/// The rows of a group, which are in memory together.
const GROUP_ROWS: usize = 1 << 18;
/// The texts of so many rows are spelled out at a time.
const BATCH_ROWS: usize = 4096;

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
    /// The dump's name is the first.
    texts: Vec<ByteArray>,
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
        let pending = columns.map(|_| Vec::new());
        let texts = vec![origin.dump.into()];
        Ok(Self { out, columns, pending, millis: origin.millis as i64, texts, numbers: FxHashMap::default(), rows: 0 })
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
        let mut group = self.out.next_row_group()?;
        let rows = self.pending[0].len();
        let origin = [(Column::Text(""), vec![0; rows]), (Column::Number(""), vec![self.millis; rows])];
        let own = self.columns.iter().zip(&self.pending);
        let mut spelled = Vec::<ByteArray>::new();
        let mut last = Vec::new();
        for (column, cells) in origin.iter().map(|(column, cells)| (column, cells)).chain(own) {
            let mut writer = group.next_column()?.expect("the schema has each column");
            for cells in cells.chunks(BATCH_ROWS) {
                match column {
                    Column::Number(_) => writer.typed::<Int64Type>().write_batch(cells, None, None)?,
                    Column::Address(_) => {
                        let levels: Vec<i16> = cells.iter().map(|&address| (address != 0).into()).collect();
                        let present: Vec<_> = cells.iter().copied().filter(|&address| address != 0).collect();
                        writer.typed::<Int64Type>().write_batch(&present, Some(&levels), None)?
                    }
                    Column::Text(_) => {
                        // A copy of a text costs two atomic operations, so only those that differ are replaced.
                        spelled.resize(cells.len(), ByteArray::new());
                        last.resize(cells.len(), -1);
                        for ((text, last), &cell) in spelled.iter_mut().zip(&mut last).zip(cells) {
                            if *last != cell {
                                *last = cell;
                                *text = self.texts[cell as usize].clone();
                            }
                        }
                        writer.typed::<ByteArrayType>().write_batch(&spelled, None, None)?
                    }
                };
            }
            writer.close()?;
        }
        self.pending.iter_mut().for_each(Vec::clear);
        group.close()?;
        Ok(())
    }
}
