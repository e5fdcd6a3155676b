//! A Parquet column of few distinct values, which the rows give by number.
//!
//! The library's writer takes each row's value, and hashes it to find that number again. That is most of an export's
//! time, so these pages are put together here.

use bytes::Bytes;
use parquet::basic::{Compression, Encoding};
use parquet::column::page::{CompressedPage, Page, PageWriter};
use parquet::column::writer::ColumnCloseResult;
use parquet::errors::Result;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::statistics::Statistics;
use parquet::file::writer::{SerializedPageWriter, TrackedWrite};
use parquet::schema::types::ColumnDescPtr;

/// The rows of one run. Packed ones come in eights, and no reader expects more than 63 of those.
const RUN_ROWS: usize = 63 * 8;

/// The values that one group of rows has in one column.
#[derive(Debug)]
pub struct Dictionary {
    /// In Parquet's plain encoding.
    values: Vec<u8>,
    count: usize,
    statistics: Statistics,
}

impl Dictionary {
    pub fn of_number(number: i64) -> Self {
        let statistics = Statistics::int64(Some(number), Some(number), None, Some(0), false);
        Self { values: number.to_le_bytes().into(), count: 1, statistics }
    }

    pub fn of_texts(texts: &[&str]) -> Self {
        let mut values = Vec::new();
        for text in texts {
            values.extend((text.len() as u32).to_le_bytes());
            values.extend(text.as_bytes());
        }
        let least = texts.iter().min().map(|&text| text.into());
        let greatest = texts.iter().max().map(|&text| text.into());
        Self { values, count: texts.len(), statistics: Statistics::byte_array(least, greatest, None, Some(0), false) }
    }

    /// The column's chunk, for rows that have the values with these numbers.
    pub fn encode(self, rows: &[u32], column: ColumnDescPtr) -> Result<(Bytes, ColumnCloseResult)> {
        let numbers = match self.count {
            ..=0x100 => runs::<1>(rows),
            0x101..=0x1_0000 => runs::<2>(rows),
            _ => runs::<3>(rows),
        };
        let values_page = Page::DictionaryPage {
            buf: compress(&self.values)?,
            num_values: self.count as u32,
            encoding: Encoding::PLAIN,
            is_sorted: false,
        };
        let rows_page = Page::DataPage {
            buf: compress(&numbers)?,
            num_values: rows.len() as u32,
            encoding: Encoding::RLE_DICTIONARY,
            def_level_encoding: Encoding::RLE,
            rep_level_encoding: Encoding::RLE,
            statistics: None,
        };
        let mut out = TrackedWrite::new(Vec::new());
        let mut pages = SerializedPageWriter::new(&mut out);
        let first = pages.write_page(CompressedPage::new(values_page, self.values.len()))?;
        let second = pages.write_page(CompressedPage::new(rows_page, numbers.len()))?;
        let bytes_written = first.bytes_written + second.bytes_written;
        let metadata = ColumnChunkMetaData::builder(column)
            .set_compression(Compression::SNAPPY)
            .set_encodings(vec![Encoding::PLAIN, Encoding::RLE, Encoding::RLE_DICTIONARY])
            .set_num_values(rows.len() as i64)
            .set_total_compressed_size(bytes_written as i64)
            .set_total_uncompressed_size((first.uncompressed_size + second.uncompressed_size) as i64)
            .set_dictionary_page_offset(Some(first.offset as i64))
            .set_data_page_offset(second.offset as i64)
            .set_statistics(self.statistics)
            .build()?;
        let closed = ColumnCloseResult {
            bytes_written,
            rows_written: rows.len() as u64,
            metadata,
            bloom_filter: None,
            column_index: None,
            offset_index: None,
        };
        Ok((out.into_inner()?.into(), closed))
    }
}

/// Parquet's hybrid of repeated and packed runs. With whole bytes for each number, packing is copying.
fn runs<const BYTES: usize>(rows: &[u32]) -> Vec<u8> {
    let mut out = Vec::with_capacity((BYTES + 1) * rows.len());
    out.push(8 * BYTES as u8);
    for run in rows.chunks(RUN_ROWS) {
        if run.iter().all(|&number| number == run[0]) {
            push_run_header(&mut out, run.len() << 1);
            out.extend(&run[0].to_le_bytes()[..BYTES]);
        } else {
            let eights = run.len().div_ceil(8);
            push_run_header(&mut out, eights << 1 | 1);
            let start = out.len();
            out.resize(start + 8 * eights * BYTES, 0);
            for (bytes, number) in out[start..].as_chunks_mut::<BYTES>().0.iter_mut().zip(run) {
                bytes.copy_from_slice(&number.to_le_bytes()[..BYTES]);
            }
        }
    }
    out
}

/// Seven bits to a byte, the lowest first.
fn push_run_header(out: &mut Vec<u8>, mut header: usize) {
    while header >= 0x80 {
        out.push(header as u8 | 0x80);
        header >>= 7;
    }
    out.push(header as u8);
}

fn compress(bytes: &[u8]) -> Result<Bytes> {
    Ok(snap::raw::Encoder::new().compress_vec(bytes)?.into())
}
