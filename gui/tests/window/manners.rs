//! Opening, saving and remembering.

use std::fs;
use std::path::Path;

use egui::{Key, Modifiers};
use heapglass_gui::Setup;

use crate::support::{Window, folder, sample, written};

fn with_settings(file: &Path) -> Window {
    Window::with(Setup { settings_file: Some(file.to_owned()), ..Setup::default() })
}

#[test]
fn a_failed_open_names_the_file_and_the_cause() {
    let folder = folder();
    let cases = [
        (written(&folder, "notes.txt", "Buy milk\n"), "It is neither an HPROF heap dump"),
        (written(&folder, "empty.hprof", ""), "The file is empty"),
        (written(&folder, "heap.phd", "\0\x12portable heap dump and more"), "OpenJ9 portable heap dump"),
        (folder.path().join("missing.hprof"), "Cannot read it"),
        (folder.path().to_owned(), "No file in this folder is a GC log"),
    ];
    let mut window = Window::on(&[]);
    for (file, cause) in &cases {
        window.drop_file(file);
        window.assert_shows(cause);
        window.click("Copy the message");
        assert!(window.clipboard.starts_with(&format!("{}: ", file.display())), "{}", window.clipboard);
    }
    fs::copy(sample("gc/zgc-healthy.log.gz"), folder.path().join("gc.log.0")).expect("a copy");
    window.click("Try again");
    window.assert_shows("No problem found.");
}

#[test]
fn content_tells_dumps_from_logs_and_each_gets_a_tab() {
    let folder = folder();
    let misnamed = |name, original| written(&folder, name, fs::read(sample(original)).expect("a sample"));
    let mut window =
        Window::on(&[&misnamed("dump.log", "order-cache.hprof.gz"), &misnamed("log.hprof", "gc/g1-leak.log.gz")]);
    window.assert_shows("OrderCache.orders holds 11,449 × OrderCache$Order");
    window.press_with(Modifiers::CTRL, Key::Tab);
    window.assert_shows("Longest pause");
    window.command(Key::W);
    window.assert_shows("One suspect");
    window.click("Close dump.log");
    window.click("Open the sample dump");
    window.assert_shows("One suspect");
}

#[test]
fn a_typed_path_opens_and_is_remembered() {
    let folder = folder();
    let (log, settings) = (
        written(&folder, "my gc.log", fs::read(sample("gc/g1-leak.log.gz")).expect("a log")),
        folder.path().join("a/b.json"),
    );
    let path = log.display().to_string();
    for typed in [format!(" \"{path}\" "), format!("file://{}", path.replace(' ', "%20"))] {
        let mut window = with_settings(&settings);
        window.enter(&typed);
        window.assert_shows("Longest pause");
        window.go_to("Light theme");
    }
    let mut window = with_settings(&settings);
    assert_eq!(window.harness.ctx.theme(), egui::Theme::Light);
    window.click("my gc.log");
    window.assert_shows("Longest pause");
}

#[test]
fn settings_of_version_1_open_whole() {
    let folder = folder();
    let window = with_settings(&written(&folder, "window.json", include_str!("settings/version-1.json")));
    assert_eq!(window.harness.ctx.theme(), egui::Theme::Light);
    window.assert_shows("app.hprof/var/dumpsgc.log/var/log/shop");
}

#[test]
fn settings_that_cannot_be_read_are_left_alone() {
    for (text, cause) in [("{\"version\": 2}", "a newer Heapglass wrote it"), ("{\"theme\": ", "line 1 column 10")] {
        let folder = folder();
        let file = written(&folder, "window.json", text);
        let mut window = with_settings(&file);
        window.assert_shows(cause);
        window.go_to("Dark theme");
        assert_eq!(fs::read_to_string(file).expect("the file"), text);
    }
}

#[test]
fn saving_spares_inputs_asks_before_replacing_and_is_private() {
    let (folder, bytes) = (folder(), fs::read(sample("order-cache.hprof.gz")).expect("the sample"));
    let (dump, old, new) =
        (written(&folder, "app.hprof", &bytes), written(&folder, "old.html", "old"), folder.path().join("new.html"));
    let mut window = Window::on(&[&dump]);
    window.click("Save report…");
    window.enter(&dump.display().to_string());
    window.assert_shows("this is an input, and is not overwritten");
    assert_eq!(fs::read(&dump).expect("the dump"), bytes);

    window.enter(&old.display().to_string());
    window.assert_shows("That file exists.");
    assert_eq!(fs::read_to_string(&old).expect("the file"), "old");
    window.click("Replace");
    assert!(fs::read_to_string(&old).expect("the report").contains("<code>OrderCache.orders</code> holds"));

    window.click("Save report…");
    window.enter(&new.display().to_string());
    window.assert_shows("Saved ");
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&new.metadata().expect("the report")) & 0o777, 0o600);
}

#[test]
fn every_view_saves_as_csv_and_then_lies_idle() {
    let views = [Key::Num1, Key::Num2, Key::Num3, Key::Num4, Key::Num5, Key::Num6, Key::Num7, Key::Num8];
    for (file, views) in [("order-cache.hprof.gz", &views[..]), ("gc/g1-leak.log.gz", &views[..2])] {
        let mut window = Window::on(&[&sample(file)]);
        for &view in views {
            window.command(view);
            assert!(window.csv().len() > 1, "{file}, {view:?}");
            window.harness.run();
            let repaint = window.harness.output().viewport_output[&egui::ViewportId::ROOT].repaint_delay;
            assert_eq!(repaint, std::time::Duration::MAX, "{file}, {view:?}");
        }
    }
}

#[test]
fn an_archive_with_several_dumps_offers_each() {
    let dump = std::fs::read(sample("order-cache.hprof.gz")).unwrap();
    let mut archive = tar::Builder::new(Vec::new());
    for name in ["monday.hprof.gz", "tuesday.hprof.gz"] {
        let mut header = tar::Header::new_gnu();
        header.set_size(dump.len() as u64);
        archive.append_data(&mut header, name, dump.as_slice()).unwrap();
    }
    let folder = folder();
    let mut window = Window::on(&[&written(&folder, "dumps.tar", archive.into_inner().unwrap())]);
    window.assert_shows("This archive has 2 dumps");
    window.click("tuesday.hprof.gz");
    window.assert_shows("OrderCache.orders");
}
