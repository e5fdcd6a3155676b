//! An export that is one JSON document, as from a cloud's command line or Loki's API.

use std::io::{self, BufReader, Read};

use serde::de::IgnoredAny;
use serde_json::{Deserializer, Map, Value};

/// A document is held in memory whole.
const MOST_BYTES: u64 = 1 << 30;

/// Whether a file that starts with this block is JSON, and does not have an entry on each line.
pub(super) fn starts(block: &[u8]) -> bool {
    let block = block.trim_ascii();
    if !matches!(block.first(), Some(b'{' | b'[')) {
        return false;
    }
    let first_line = block.split(|&byte| byte == b'\n').next().unwrap_or_default();
    let has_more_lines = first_line.len() < block.len();
    if has_more_lines && serde_json::from_slice::<IgnoredAny>(first_line).is_ok() {
        return false;
    }
    let failure = Deserializer::from_slice(block).into_iter::<IgnoredAny>().find_map(Result::err);
    failure.is_none_or(|failure| failure.is_eof())
}

/// The document's entries, one on each line. Each has the fields of the objects around it too.
pub(super) fn as_lines(document: impl Read) -> io::Result<Vec<u8>> {
    let mut limited = BufReader::new(document.take(MOST_BYTES));
    let values: Result<Vec<Value>, _> = Deserializer::from_reader(&mut limited).into_iter().collect();
    if limited.get_ref().limit() == 0 {
        return Err(io::Error::other(format!("a JSON document may have {} GiB; export lines", MOST_BYTES >> 30)));
    }
    let mut lines = Vec::new();
    for value in values? {
        write_entries(&value, Map::new(), &mut lines)?;
    }
    Ok(lines)
}

/// `serde_json` limits the depth of this recursion.
fn write_entries(value: &Value, mut fields: Map<String, Value>, lines: &mut Vec<u8>) -> io::Result<()> {
    let mut lists = Vec::new();
    gather(value, "", &mut fields, &mut lists);
    if lists.is_empty() {
        serde_json::to_writer(&mut *lines, &fields)?;
        lines.push(b'\n');
    }
    lists.into_iter().flatten().try_for_each(|entry| write_entries(entry, fields.clone(), lines))
}

/// Adds the plain values below `value` to `fields` by their paths, and its lists of entries to `lists`.
fn gather<'a>(value: &'a Value, path: &str, fields: &mut Map<String, Value>, lists: &mut Vec<&'a [Value]>) {
    match value {
        Value::Array(items) if items.first().is_some_and(|item| item.is_array() || item.is_object()) => {
            lists.push(items);
        }
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                gather(item, &format!("{path}.{index}"), fields, lists);
            }
        }
        Value::Object(members) => {
            for (key, member) in members {
                gather(member, &format!("{path}.{key}"), fields, lists);
            }
        }
        plain => _ = fields.insert(path.to_owned(), plain.clone()),
    }
}
