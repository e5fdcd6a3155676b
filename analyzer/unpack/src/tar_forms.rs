//! Two forms of tar that the library does not read: a volume's label, and the sparse files of the pax format.

use std::io::{self, BufRead, BufReader, Cursor, Read};

const BLOCK_BYTES: u64 = 512;
const TYPE_OFFSET: usize = 156;

/// `tar -V` starts with a header that has only a name.
pub(crate) fn without_label(mut input: impl Read) -> io::Result<impl Read> {
    let mut header = Vec::new();
    input.by_ref().take(BLOCK_BYTES).read_to_end(&mut header)?;
    if header.get(TYPE_OFFSET) == Some(&b'V') {
        header.clear();
    }
    Ok(Cursor::new(header).chain(input))
}

/// A member's path and content.
pub(crate) fn file<'a>(entry: &'a mut tar::Entry<'_, impl Read>) -> io::Result<(String, Box<dyn Read + 'a>)> {
    let mut path = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
    let mut is_sparse = false;
    for extension in entry.pax_extensions()?.into_iter().flatten() {
        let extension = extension?;
        match extension.key_bytes() {
            b"GNU.sparse.name" => path = String::from_utf8_lossy(extension.value_bytes()).into_owned(),
            b"GNU.sparse.major" => is_sparse = true,
            _ => {}
        }
    }
    Ok((path, if is_sparse { Box::new(Sparse::new(entry)?) } else { Box::new(entry) }))
}

/// A file that is stored as a list of its pieces, and then those pieces. Zeros stand between them.
struct Sparse<R> {
    input: BufReader<R>,
    /// What is still to come, the last piece first.
    pieces: Vec<std::ops::Range<u64>>,
    position: u64,
}

impl<R: Read> Sparse<R> {
    fn new(input: R) -> io::Result<Self> {
        let mut input = BufReader::new(input);
        let mut list_bytes = 0;
        let mut number = || {
            let mut line = String::new();
            list_bytes += input.by_ref().take(BLOCK_BYTES).read_line(&mut line)? as u64;
            line.trim().parse::<u64>().map_err(|_| io::Error::other("a sparse file's list of pieces is damaged"))
        };
        let mut pieces = Vec::new();
        for _ in 0..number()? {
            let start = number()?;
            pieces.push(start..start.saturating_add(number()?));
        }
        pieces.reverse();
        io::copy(&mut input.by_ref().take(list_bytes.next_multiple_of(BLOCK_BYTES) - list_bytes), &mut io::sink())?;
        Ok(Self { input, pieces, position: 0 })
    }
}

impl<R: Read> Read for Sparse<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.pieces.pop_if(|piece| piece.end <= self.position).is_some() {}
        let Some(piece) = self.pieces.last() else { return Ok(0) };
        let count = if self.position < piece.start {
            io::repeat(0).take(piece.start - self.position).read(buffer)?
        } else {
            self.input.by_ref().take(piece.end - self.position).read(buffer)?
        };
        self.position += count as u64;
        Ok(count)
    }
}
