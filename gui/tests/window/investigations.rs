//! A verdict that follows the dumps, the class path and all else that the user adds.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use egui::{Event, Key};
use tempfile::TempDir;

use crate::support::{Window, folder, jdk, sample, written};

fn sources() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../analyzer/tests/java")
}

/// Three dumps of a service with one small leak, and its GC log.
fn series(folder: &TempDir) -> ([PathBuf; 3], PathBuf) {
    let succeeds = |command: &mut Command| assert!(command.status().expect("the JDK's tool starts").success());
    succeeds(jdk("javac").arg("-d").arg(folder.path()).args(["Service.java", "Kit.java"].map(|it| sources().join(it))));
    let program = ["-Xlog:gc:file=gc.log:time,uptime", "-cp", ".", "com.shop.Service", "behindHelper", "shop.hprof"];
    succeeds(jdk("java").args(program).current_dir(folder.path()));
    let dumps = ["shop.hprof.1.hprof", "shop.hprof.2.hprof", "shop.hprof"].map(|name| folder.path().join(name));
    (dumps, folder.path().join("gc.log"))
}

fn set(window: &mut Window, field: &str, text: &str) {
    window.click("Investigation");
    window.click(field);
    window.enter(text);
}

#[test]
fn the_verdict_follows_the_dumps_and_ends_at_the_source() {
    let folder = folder();
    let ([first, second, last], log) = series(&folder);
    let mut window = Window::on(&[&last]);
    window.assert_shows("Judged from this dump alone.");
    window.assert_shows("One suspect");
    for file in [&first, &second, &sample("order-cache.hprof.gz")] {
        window.drop_file(file);
    }
    window.press_with(egui::Modifiers::CTRL, Key::Tab);
    window.assert_shows("One leak found");
    window.assert_shows("Judged with 2 earlier dumps.");
    window.assert_shows("Chart: Holders");

    set(&mut window, "Class path", &folder.path().display().to_string());
    set(&mut window, "Source folder", &sources_in_packages(&folder).display().to_string());
    window.click("Leaks");
    window.assert_shows("Service.byCustomer holds 1,800");
    window.assert_shows(".add(new Order()); // feeds behindHelper");

    window.click("Holders");
    window.click("com.shop.Service.catalog");
    window.assert_shows("It did not grow.");
    window.assert_shows("Chart: Its size");

    set(&mut window, "Growth", "5m");
    window.click("Overview");
    window.assert_shows("No leak found");
    window.click("Change");
    window.click("Back to the defaults");
    window.tick("shop.hprof.1.hprof");
    window.click("Drop: Class path");
    window.click("Overview");
    window.assert_shows("Judged with 1 earlier dump.");

    window.drop_file(&log);
    window.assert_shows("order-cache.hprof.gz (not in the log's time), shop.hprof.1.hprof at ");
}

fn sources_in_packages(folder: &TempDir) -> PathBuf {
    let package = folder.path().join("src/com/shop");
    fs::create_dir_all(&package).expect("a folder");
    fs::copy(sources().join("Service.java"), package.join("Service.java")).expect("a copy");
    folder.path().join("src")
}

#[test]
fn a_finding_is_accepted_into_the_gates_file() {
    let folder = folder();
    let file = written(&folder, "leaks.toml", "# Ours.\nversion = 1\n");
    let mut window = Window::on(&[&sample("order-cache.hprof.gz")]);
    window.drop_file(&sample("order-cache.jar"));
    window.assert_shows("It is filled at OrderCache.java:23");
    window.drop_file(&file);
    window.click("Leaks");
    window.click("Accept…");
    window.enter("It is a demonstration");
    window.assert_shows("Accepted: It is a demonstration");
    let entry = "kind = \"static-collection\"\nholder = \"OrderCache.orders\"\nreason = \"It is a demonstration\"\n";
    assert_eq!(fs::read_to_string(&file).unwrap(), format!("# Ours.\nversion = 1\n\n[[accepted]]\n{entry}"));
    window.click("Overview");
    window.assert_shows("No leak found but those accepted");
}

#[test]
fn a_wrong_setting_is_named_and_the_old_verdict_is_marked() {
    let mut window = Window::on(&[&sample("order-cache.hprof.gz")]);
    set(&mut window, "Big from", "much");
    window.assert_shows("Big from: ");
    set(&mut window, "Source folder", "/no/such/folder");
    window.assert_shows("Source folder: there is no such file or folder.");
    window.assert_shows("Big from: ");
    let folder = folder();
    set(&mut window, "Recording", &written(&folder, "empty.jfr", "").display().to_string());
    window.assert_shows("The verdict is from before the last change, since that failed: ");
    window.click("Drop: Recording");
    assert!(!window.text().contains("The verdict is from before"));
}

#[test]
fn the_holders_add_up_to_the_heap() {
    let mut window = Window::on(&[&sample("order-cache.hprof.gz")]);
    window.assert_shows("47.7 MiB live");
    window.click("Holders");
    window.assert_shows("47.7 MiB held");
}

#[test]
fn a_long_list_is_filtered_and_sorted_whole() {
    let mut window = Window::on(&[&sample("order-cache.hprof.gz")]);
    window.go_to("OrderCache$Order");
    window.click("Explore…");
    window.click("List its instances");
    window.click("Hide the inspector");
    window.command(Key::F);
    window.send(Event::Text("customer-42".to_owned()));
    window.click("Sort by Address");
    let csv = window.csv();
    // Of the numbers below 11,449, so many end in 42.
    assert_eq!(csv.len() - 1, 115);
    assert!(
        window.rows()[0].starts_with("OrderCache$Order {customer=\"customer-42\", items=ArrayList"),
        "{:?}",
        window.rows()
    );
}

#[test]
fn a_query_runs_on_all_open_dumps() {
    let folder = folder();
    let ([first, _, last], _) = series(&folder);
    let mut window = Window::on(&[&last, &first]);
    window.click("Query");
    window.tick("On all 2 dumps");
    window.click("Query text");
    window.send(Event::Text("SELECT count(*) FROM \"com.shop.Service$Order\"".to_owned()));
    window.click("Run");
    let mut rows = window.rows();
    rows.retain(|row| row.starts_with("shop.hprof"));
    assert_eq!(rows, ["shop.hprof | 21801", "shop.hprof.1.hprof | 20601"]);
}

#[test]
fn a_filter_goes_through_the_open_levels_of_a_tree_and_the_rest_of_their_lists() {
    let mut window = Window::on(&[&sample("order-cache.hprof.gz")]);
    window.click("Hide the inspector");
    window.click("Dominator tree");
    window.command(Key::F);
    window.enter("customer-42");
    let rows = window.rows();
    assert!(rows[0].starts_with("class OrderCache"), "{rows:?}");
    assert_eq!(window.csv().iter().filter(|row| row.contains("customer-42")).count(), 115);
}

#[test]
fn a_narrow_window_has_its_views_in_a_menu() {
    let mut window = Window::on(&[&sample("order-cache.hprof.gz")]);
    window.harness.set_size(egui::vec2(800.0, 520.0));
    window.settle();
    window.click("The view");
    window.click("Histogram");
    window.assert_shows("Sort by Shallow");
}
