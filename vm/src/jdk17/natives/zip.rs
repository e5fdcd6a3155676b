//! `Inflater`, `Deflater` and the checksums.

use flate2::{Compress, Compression, Decompress, FlushCompress, FlushDecompress, Status};
use rustc_hash::FxHashMap;

use super::{Natives, raw};
use crate::throw::{ILLEGAL_ARGUMENT, NULL_POINTER, Result, Throwable};
use crate::value::Obj;
use crate::vm::Vm;

/// The most that one call takes or gives, which bounds the copies that it makes.
const CHUNK_BYTES: i32 = 1 << 18;

enum Codec {
    Inflater(Decompress),
    Deflater(Compress),
}

struct Stream {
    codec: Codec,
    has_header: bool,
    /// The checksum of the plain bytes so far, or of the dictionary that is wanted.
    adler: u32,
}

/// By the handle that Java takes for an address.
#[derive(Default)]
pub(super) struct Streams(FxHashMap<u64, Stream>, u64);

/// Bytes in an array, or outside the heap.
#[derive(Clone, Copy)]
enum Buffer {
    Array(Obj, i32, i32),
    Direct(usize, i32),
}

impl Buffer {
    fn count(self) -> i32 {
        let (Self::Array(_, _, count) | Self::Direct(_, count)) = self;
        count
    }

    fn read(self, vm: &Vm, count: i32) -> Result<Vec<u8>> {
        match self {
            Self::Array(array, start, _) => vm.read_bytes(array, start, count),
            Self::Direct(address, _) => Ok(raw::read(address, count as usize)),
        }
    }

    fn write(self, vm: &Vm, bytes: &[u8]) -> Result<()> {
        match self {
            Self::Array(array, start, _) => vm.write_bytes(array, start, bytes),
            Self::Direct(address, _) => Ok(raw::write(address, bytes)),
        }
    }
}

fn adler(start: u32, bytes: &[u8]) -> u32 {
    let mut sum = adler2::Adler32::from_checksum(start);
    sum.write_slice(bytes);
    sum.checksum()
}

fn crc(start: u32, bytes: &[u8]) -> u32 {
    let mut sum = crc32fast::Hasher::new_with_initial(start);
    sum.update(bytes);
    sum.finalize()
}

pub(super) fn of(class: &str, n: &mut Natives) {
    let sum = match class {
        "java/util/zip/CRC32" => crc,
        "java/util/zip/Adler32" => adler,
        "java/util/zip/Inflater" | "java/util/zip/Deflater" => return streams(n),
        _ => return,
    };
    n.add("update", move |_: &Vm, start: u32, byte: u32| Ok(sum(start, &[byte as u8])));
    n.add("updateBytes updateBytes0", move |vm: &Vm, start: u32, array: Obj, from: i32, count: i32| {
        Ok(sum(start, &vm.read_bytes(array, from, count)?))
    });
    n.add("updateByteBuffer updateByteBuffer0", move |_: &Vm, start: u32, address: usize, from: u32, count: u32| {
        Ok(sum(start, &raw::read(address + from as usize, count as usize)))
    });
}

fn with<T>(vm: &Vm, handle: u64, work: impl FnOnce(&mut Stream) -> Result<T>) -> Result<T> {
    work(vm.natives.streams.borrow_mut().0.get_mut(&handle).ok_or_else(|| NULL_POINTER.bare())?)
}

fn level(level: i32) -> Compression {
    u32::try_from(level).map_or(Compression::default(), Compression::new)
}

fn streams(n: &mut Natives) {
    use Buffer::{Array, Direct};
    fn open(vm: &Vm, codec: Codec, has_header: bool) -> u64 {
        let Streams(all, made) = &mut *vm.natives.streams.borrow_mut();
        *made += 1;
        all.insert(*made, Stream { codec, has_header, adler: 1 });
        *made
    }
    n.add("init", |vm: &Vm, compression: i32, _strategy: i32, is_bare: bool| {
        Ok(open(vm, Codec::Deflater(Compress::new(level(compression), !is_bare)), !is_bare))
    });
    n.add("init", |vm: &Vm, is_bare: bool| Ok(open(vm, Codec::Inflater(Decompress::new(!is_bare)), !is_bare)));
    n.add("end", |vm: &Vm, handle: u64| Ok(_ = vm.natives.streams.borrow_mut().0.remove(&handle)));
    n.add("getAdler", |vm: &Vm, handle: u64| with(vm, handle, |stream| Ok(stream.adler)));
    n.add("reset", |vm: &Vm, handle: u64| {
        with(vm, handle, |stream| {
            match &mut stream.codec {
                Codec::Inflater(codec) => codec.reset(stream.has_header),
                Codec::Deflater(codec) => codec.reset(),
            }
            Ok(stream.adler = 1)
        })
    });
    n.add("setDictionary", |vm: &Vm, handle: u64, array: Obj, start: i32, count: i32| {
        set_dictionary(vm, handle, Array(array, start, count))
    });
    n.add("setDictionaryBuffer", |vm: &Vm, handle: u64, address: usize, count: i32| {
        set_dictionary(vm, handle, Direct(address, count))
    });

    // A deflater has a mode of flushing and new parameters after the buffers.
    macro_rules! transfer {
        ($sides:literal, ($($a:ident: $A:ty),*) $from:ident, ($($b:ident: $B:ty),*) $to:ident) => {
            n.add(concat!("inflate", $sides), |vm: &Vm, (): (), handle: u64, $($a: $A,)* $($b: $B),*| run(vm, handle, $from($($a),*), $to($($b),*), [0, 0]));
            n.add(concat!("deflate", $sides), |vm: &Vm, (): (), handle: u64, $($a: $A,)* $($b: $B,)* flush: i32, changes: i32| {
                run(vm, handle, $from($($a),*), $to($($b),*), [flush, changes])
            });
        };
    }
    transfer!("BytesBytes", (input: Obj, start: i32, count: i32) Array, (output: Obj, at: i32, room: i32) Array);
    transfer!("BytesBuffer", (input: Obj, start: i32, count: i32) Array, (output: usize, room: i32) Direct);
    transfer!("BufferBytes", (input: usize, count: i32) Direct, (output: Obj, at: i32, room: i32) Array);
    transfer!("BufferBuffer", (input: usize, count: i32) Direct, (output: usize, room: i32) Direct);
}

fn set_dictionary(vm: &Vm, handle: u64, dictionary: Buffer) -> Result<()> {
    let dictionary = dictionary.read(vm, dictionary.count())?;
    with(vm, handle, |stream| {
        let is_accepted = match &mut stream.codec {
            Codec::Inflater(codec) => codec.set_dictionary(&dictionary).is_ok(),
            Codec::Deflater(codec) => codec.set_dictionary(&dictionary).is_ok(),
        };
        is_accepted.then(|| stream.adler = 1).ok_or_else(|| ILLEGAL_ARGUMENT.bare())
    })
}

/// Gives the bytes read, the bytes written, whether the stream has ended, and whether it needs a dictionary.
fn run(vm: &Vm, handle: u64, from: Buffer, to: Buffer, [flush, changes]: [i32; 2]) -> Result<u64> {
    let (input, mut output) =
        (from.read(vm, from.count().min(CHUNK_BYTES))?, vec![0; to.count().min(CHUNK_BYTES) as usize]);
    let (read, written, has_ended, needs_dictionary) = with(vm, handle, |Stream { codec, adler: sum, has_header }| {
        let totals = |codec: &Codec| match codec {
            Codec::Inflater(it) => [it.total_in(), it.total_out()],
            Codec::Deflater(it) => [it.total_in(), it.total_out()],
        };
        let (before, mut wanted) = (totals(codec), None);
        let status = match codec {
            Codec::Inflater(it) => it.decompress(&input, &mut output, FlushDecompress::Sync).or_else(|error| {
                wanted = error.needs_dictionary();
                wanted.map(|_| Status::Ok).ok_or_else(|| {
                    Throwable("java/util/zip/DataFormatException").with(error.message().unwrap_or("invalid data"))
                })
            })?,
            Codec::Deflater(it) => {
                // In the middle of a block the old level stays, which changes only the output's size.
                let _ = (changes & 1 != 0).then(|| it.set_level(level(changes >> 3)));
                let modes = [
                    FlushCompress::None,
                    FlushCompress::Partial,
                    FlushCompress::Sync,
                    FlushCompress::Full,
                    FlushCompress::Finish,
                ];
                let mode = if from.count() > CHUNK_BYTES { FlushCompress::None } else { modes[flush as usize] };
                it.compress(&input, &mut output, mode)
                    .map_err(|error| crate::throw::INTERNAL.with(error.to_string()))?
            }
        };
        let [read, written] = [0, 1].map(|side| (totals(codec)[side] - before[side]) as usize);
        let plain = if matches!(codec, Codec::Inflater(_)) { &output[..written] } else { &input[..read] };
        *sum = wanted.unwrap_or_else(|| if *has_header { adler(*sum, plain) } else { *sum });
        Ok((read, written, status == Status::StreamEnd, wanted.is_some()))
    })?;
    to.write(vm, &output[..written])?;
    Ok(read as u64 | (written as u64) << 31 | u64::from(has_ended) << 62 | u64::from(needs_dictionary) << 63)
}
