//! Dumps and logs in archives, compressed in any way, and on standard input.

use std::fs;
use std::io::{Cursor, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};

use heapglass_hprof::DumpBuilder;
use heapglass_hprof::gzip::Deflate;
use zip::write::SimpleFileOptions;

use crate::support::{Run, assert_has, heapglass, hotspot, json, run, scratch, text};

type Packing = fn(&[u8]) -> Vec<u8>;

fn gzip(content: &[u8]) -> Vec<u8> {
    let mut out = Deflate::new(Vec::new(), 6);
    out.write_all(content).and_then(|()| out.flush()).expect("memory");
    out.into_inner()
}

fn zstd(content: &[u8]) -> Vec<u8> {
    zstd::encode_all(content, 1).expect("memory")
}

fn xz(content: &[u8]) -> Vec<u8> {
    let mut out = lzma_rust2::XzWriter::new(Vec::new(), lzma_rust2::XzOptions::with_preset(0)).expect("memory");
    out.write_all(content).and_then(|()| out.finish()).expect("memory")
}

fn bzip2(content: &[u8]) -> Vec<u8> {
    let mut out = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
    out.write_all(content).and_then(|()| out.finish()).expect("memory")
}

fn zip(members: &[(&str, &[u8])]) -> Vec<u8> {
    zip_by(zip::CompressionMethod::Deflated, members)
}

fn zip_by(method: zip::CompressionMethod, members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut out = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in members {
        out.start_file(*name, SimpleFileOptions::default().compression_method(method)).expect("memory");
        out.write_all(content).expect("memory");
    }
    out.finish().expect("memory").into_inner()
}

fn tar(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut out = tar::Builder::new(Vec::new());
    for (name, content) in members {
        let mut header = tar::Header::new_gnu();
        header.set_size(content.len() as u64);
        out.append_data(&mut header, name, *content).expect("memory");
    }
    out.into_inner().expect("memory")
}

/// A dump whose biggest object is an array of so many references.
fn dump(length: usize) -> Vec<u8> {
    let mut dump = DumpBuilder::new();
    let array = dump.array(&vec![0; length]);
    dump.root(array);
    dump.to_bytes()
}

fn log(ids: std::ops::Range<u32>) -> Vec<u8> {
    ids.flat_map(|id| format!("[{id}.5s] GC({id}) Pause Young (Normal) 9M->1M(64M) 2.000ms\n").into_bytes()).collect()
}

fn saved(name: &str, content: &[u8]) -> PathBuf {
    fs::write(scratch(name), content).expect("room");
    scratch(name)
}

fn piped(words: &[&str], variables: &[(&str, &str)], content: &[u8]) -> Run {
    let mut command = heapglass();
    command.args(words).envs(variables.iter().copied());
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().expect("it starts");
    // It may refuse before it has read all.
    let _ = child.stdin.take().expect("a pipe").write_all(content);
    Run::of(child.wait_with_output().expect("it ends"))
}

#[test]
fn every_packing_gives_the_plain_files_report_from_a_file_and_from_a_pipe() {
    let packings: [Packing; 12] = [
        <[u8]>::to_vec,
        gzip,
        zstd,
        xz,
        bzip2,
        |content| zip(&[("README", b"From the crash"), ("host/data", content)]),
        |content| gzip(&tar(&[("./host/data", content), ("app.jar", &zip(&[("x", b"")]))])),
        |content| zip(&[("inner.zip", &zip(&[("data.gz", &gzip(content))]))]),
        |content| [gzip(&tar(&[("data", content)])), vec![0; 700]].concat(),
        |content| zip_by(zip::CompressionMethod::Bzip2, &[("data", content)]),
        |content| zip_by(zip::CompressionMethod::Xz, &[("data", content)]),
        |content| [zstd(&content[..100]), zstd(&content[100..])].concat(),
    ];
    for (verb, content, key) in [("analyze", dump(5000), "top_objects"), ("gc", log(0..50), "pauses")] {
        let plain = json(verb, &saved("unpacked", &content), &[]);
        for (nth, pack) in packings.into_iter().enumerate() {
            let packed = pack(&content);
            assert_eq!(json(verb, &saved("packed", &packed), &[])[key], plain[key], "{verb}, packing {nth}");
            let from_pipe = piped(&[verb, "-", "--format", "json"], &[], &packed);
            let report: serde_json::Value = serde_json::from_str(&from_pipe.out).expect(&from_pipe.err);
            assert_eq!(report[key], plain[key], "{verb}, packing {nth}, piped");
        }
    }
}

#[test]
fn an_indexed_gzip_answers_as_the_plain_dump_does_and_leaves_no_plain_copy() {
    let plain = hotspot(&["com.shop.Service", "buffer"]);
    let packed = saved("members.hprof.gz", &gzip(&fs::read(&plain).unwrap()));
    let cache = scratch("cache of members");
    let questions: [(&str, &[&str]); 7] = [
        ("histogram", &[]),
        ("analyze", &[]),
        ("threads", &[]),
        ("inspect", &["com.shop.Service.journal"]),
        ("paths", &["com.shop.Service$Order"]),
        ("waste", &[]),
        ("query", &["SELECT toString(s) FROM java.lang.String s WHERE toString(s) LIKE '.*java.*'"]),
    ];
    for (verb, args) in questions {
        let args = [args, &["--format", "csv", "--cache-dir", cache.to_str().unwrap()]].concat();
        assert_eq!(text(verb, &packed, &args), text(verb, &plain, &args), "{verb}");
    }
    for file in fs::read_dir(&cache).unwrap() {
        assert!(file.unwrap().metadata().unwrap().len() < plain.metadata().unwrap().len() / 10);
    }
}

#[test]
fn several_dumps_are_named_and_one_is_chosen_by_its_path() {
    let members: [(&str, &[u8]); 3] =
        [("a/app.hprof", &dump(1000)), ("gc.log", &log(0..9)), ("b/app.hprof", &dump(3000))];
    for (name, archive) in [("two.zip", zip(&members)), ("two.tar.zst", zstd(&tar(&members)))] {
        let archive = saved(name, &archive);
        let refusal = run("analyze", &archive, &[]);
        assert_eq!(refusal.code, 2);
        assert_has(&refusal.err, "a/app.hprof, b/app.hprof");
        let change = json("diff", &archive.join("a/app.hprof"), &[archive.join("b").to_str().unwrap()]);
        assert_eq!(change["summary"]["shallow_bytes_change"], 4 * 2000);
        assert_has(&run("analyze", &archive.join("c.hprof"), &[]).err, "no heap dump in this archive");
        assert_has(&run("gc", &archive.join("c.log"), &[]).err, "with c.log in it");
        assert_has(json("gc", &archive, &[])["warnings"][0].as_str().unwrap(), "b/app.hprof");
    }
}

#[test]
fn the_rotated_logs_of_an_archive_are_put_in_order() {
    let archive =
        xz(&tar(&[("gc.log", &log(20..30)), ("gc.log.0", &log(10..20)), ("gc.log.1.gz", &gzip(&log(2..10)))]));
    let report = json("gc", &saved("rotated.tar.xz", &archive), &["--max-pause", "2ms"]);
    assert_eq!([&report["pauses"]["count"], &report["runs"]], [28, 1]);
}

#[test]
fn a_cut_or_endless_packing_is_never_taken_for_whole() {
    let zeros = zstd(&vec![0; 1 << 20]).repeat(100_000);
    let newlines = zstd(&[&[b'x'; 1023][..], b"\n"].concat().repeat(1024)).repeat(100_000);
    let in_tar = gzip(&tar(&[("data", &dump(5000))]));
    let cases = [
        ("analyze", in_tar[..in_tar.len() - 6].to_vec(), "cut or corrupt"),
        ("analyze", [zstd(&dump(1)[..31]), zeros].concat(), "no record"),
        ("gc", [zstd(&log(0..9)), newlines].concat(), "no record"),
        ("gc", (0..9).fold(log(0..9), |inner, _| gzip(&inner)), "packed over 8 times"),
    ];
    for (verb, content, cause) in cases {
        let run = run(verb, &saved("endless", &content), &[]);
        assert_eq!(run.code, 2, "{cause}");
        assert_has(&run.err, cause);
    }
}

#[test]
fn every_command_takes_standard_input() {
    let other = saved("other.hprof", &dump(10));
    let [redacted, exported] = ["piped-safe.hprof", "piped-export"].map(|name| scratch(name).display().to_string());
    let commands: [&[&str]; 11] = [
        &["analyze", "-", "--refs", "all", "--leaks"],
        &["histogram", "-"],
        &["tree", "-"],
        &["inspect", "-"],
        &["paths", "-"],
        &["threads", "-"],
        &["waste", "-"],
        &["diff", other.to_str().unwrap(), "-"],
        &["query", "-", "SELECT count(*) FROM objects"],
        &["redact", "-", "-o", &redacted],
        &["export", "-", "-o", &exported],
    ];
    for words in commands {
        let run = piped(words, &[], &dump(5000));
        assert_eq!((run.code, run.err.as_str()), (0, ""), "{words:?}");
    }
    assert_has(&piped(&["diff", "-", "-"], &[], &dump(1)).err, "only once");
    assert_has(&piped(&["analyze", "-"], &[], b"hello").err, "standard input: not a heap dump");
}

#[test]
fn a_pipe_needs_no_cache_and_an_empty_variable_is_none() {
    let not_a_folder = saved("not-a-folder", b"").join("cache");
    let run = piped(&["histogram", "-"], &[("HEAPGLASS_CACHE_DIR", not_a_folder.to_str().unwrap())], &dump(5000));
    assert_eq!(run.code, 0, "{}", run.err);
    let home = scratch("home").display().to_string();
    let empty = [("HEAPGLASS_CACHE_DIR", ""), ("HEAPGLASS_CACHE_LIMIT", ""), ("XDG_CACHE_HOME", &home)];
    let run = piped(&["histogram", "-"], &empty, &dump(5000));
    assert_eq!((run.code, run.err.as_str()), (0, ""));
}

#[test]
fn two_members_of_one_name_are_both_read() {
    // The library writes no such zip, so the second is renamed afterwards.
    let mut zipped = zip(&[("gc.log", &log(0..10)), ("gc.two", &log(10..30))]);
    while let Some(at) = zipped.windows(6).position(|name| name == b"gc.two") {
        zipped[at..at + 6].copy_from_slice(b"gc.log");
    }
    for archive in [zipped, tar(&[("gc.log", &log(0..10)), ("gc.log", &log(10..30))])] {
        assert_eq!(json("gc", &saved("twice", &archive), &[])["pauses"]["count"], 30);
    }
}

#[test]
fn a_tar_may_have_a_label_or_a_sparse_file() {
    let file = saved("holes.hprof", &dump(100_000));
    let plain = json("analyze", &file, &[]);
    let archive = scratch("holes.tar");
    for options in [&["--label=Crash"][..], &["--sparse", "--format=posix"], &["--sparse", "--format=gnu"]] {
        // Only what has holes on the disk is stored as sparse.
        assert!(Command::new("fallocate").arg("--dig-holes").arg(&file).status().unwrap().success());
        let mut pack = Command::new("tar");
        pack.args(options).arg("-cf").arg(&archive).arg("-C").arg(scratch("")).arg("holes.hprof");
        assert!(pack.status().unwrap().success());
        assert_eq!(json("analyze", &archive.join("holes.hprof"), &[])["summary"], plain["summary"], "{options:?}");
    }
}
