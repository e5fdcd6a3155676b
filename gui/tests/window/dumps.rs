//! Finding one's way through a dump.

use egui::{Event, Key, Modifiers};
use heapglass_hprof::{DumpBuilder, Type, Value};

use crate::support::{Window, folder, hotspot, sample, written};

/// `Shop.orders` is an array of orders, each with a note.
fn shop(orders: usize, note: &str) -> Vec<u8> {
    let mut dump = DumpBuilder::new();
    let (shop, order) = (dump.class("com.shop.Shop", &[]), dump.class("com.shop.Order", &[("note", Type::Object)]));
    let mut make = |_| {
        let note = dump.string(note);
        dump.instance(order, &[("note", Value::Object(note))])
    };
    let orders: Vec<_> = (0..orders).map(&mut make).collect();
    let array = dump.array(&orders);
    dump.set_static(shop, "orders", Value::Object(array));
    dump.to_bytes()
}

#[test]
fn the_students_lead_to_the_frame_that_holds_their_list() {
    let folder = folder();
    let mut window = Window::on(&[&hotspot(&folder, "Students")]);
    window.assert_shows("One suspect, by its size alone");
    window.click("Evidence");
    window.assert_shows("Why it stays alive");
    window.click("Students.main() line 15");

    let (rows, selected) = (window.rows(), window.selected_rows());
    assert_eq!(selected, ["java.util.ArrayList, 200 entries"]);
    let place = rows.iter().position(|row| *row == selected[0]).expect("the row is in sight");
    assert_eq!(rows[place - 1], "at Students.main(Students.java:15)");
}

#[test]
fn a_mutated_key_leads_to_its_fields() {
    let folder = folder();
    let mut window = Window::on(&[&hotspot(&folder, "ChangedMember")]);
    window.assert_shows("One leak found");
    window.click("Evidence");
    window.assert_shows("1 key is in the table more than once");
    window.click("0x");
    assert_eq!(window.rows(), ["x = 5", "y = 6"]);
    window.assert_shows("static ChangedMember.corners");

    window.press_with(Modifiers::ALT, Key::ArrowLeft);
    window.assert_shows("HashSet, 4 entries");
}

#[test]
fn the_keyboard_alone_goes_from_the_histogram_to_instances_and_back() {
    let mut window = Window::on(&[&sample("order-cache.hprof.gz")]);
    window.command(Key::I);
    window.command(Key::Num6);
    window.command(Key::F);
    window.enter("ordercache objects > 1k");
    assert_eq!(window.rows(), ["OrderCache$Order"]);
    window.assert_shows("filtered out");
    // One more than the cache has: the order that was being made when memory ran out.
    window.assert_shows("11,450 objects");

    window.press(&[Key::ArrowDown]);
    window.send(Event::Copy);
    assert!(
        window.clipboard.starts_with("11,450\t") && window.clipboard.ends_with("\tOrderCache$Order"),
        "{}",
        window.clipboard
    );
    window.press(&[Key::Enter]);
    window.assert_shows("11,450 instances of OrderCache$Order");
    window.press(&[Key::End]);
    assert_eq!(window.selected_rows(), ["11,250 more objects"]);
    window.press(&[Key::Enter, Key::End]);
    assert_eq!(window.selected_rows(), ["10,450 more objects"]);

    window.click("Merged paths");
    assert!(window.rows().iter().any(|row| row.starts_with("static OrderCache.orders → ")), "{:?}", window.rows());
    window.click("Back");
    assert_eq!(window.selected_rows(), ["10,450 more objects"], "going back restores the pages and the scroll");
    window.click("Back");
    assert_eq!(window.rows(), ["OrderCache$Order"]);
}

#[test]
fn a_header_sorts_and_a_bad_filter_says_why() {
    let folder = folder();
    let mut window = Window::on(&[&written(&folder, "shop.hprof", shop(50, "note"))]);
    window.go_to("Histogram");
    window.click("Sort by Class");
    let names: Vec<_> =
        window.csv()[1..].iter().map(|line| line.rsplit(',').next().unwrap_or("").to_lowercase()).collect();
    assert!(names.len() > 3 && names.is_sorted(), "{names:?}");

    window.command(Key::F);
    window.enter("weight>5");
    window.assert_shows("No column is called “weight”.");
    window.press(&[Key::Escape]);
    assert!(window.rows().contains(&"com.shop.Order".to_owned()));
}

#[test]
fn a_filter_finds_a_class_within_its_package() {
    let folder = folder();
    let mut window = Window::on(&[&written(&folder, "shop.hprof", shop(50, "note"))]);
    window.go_to("Histogram");
    window.click("By package");
    window.command(Key::F);
    window.enter("order");
    assert_eq!(window.rows()[1..], ["com.shop", "com.shop.Order"], "after the inspector's one row");
}

#[test]
fn the_tree_opens_and_closes_and_the_treemap_zooms() {
    let folder = folder();
    let mut window = Window::on(&[&written(&folder, "shop.hprof", shop(3000, "note"))]);
    window.command(Key::I);
    window.click("Dominator tree");
    assert!(window.rows()[1].starts_with("static Shop.orders → java.lang.Object[3,000]"), "{:?}", window.rows());
    window.press(&[Key::ArrowDown, Key::ArrowDown, Key::ArrowDown, Key::ArrowRight]);
    assert_eq!(window.rows()[2..4], ["[0] → com.shop.Order {note=\"note\"}", "Order.note → \"note\""]);
    window.press(&[Key::ArrowLeft, Key::ArrowLeft, Key::ArrowLeft]);
    assert!(!window.text().contains("[0] → "));

    window.click("By class");
    assert!(window.csv().iter().any(|line| line.ends_with(",3000,com.shop.Order,2")), "{:?}", window.csv());

    window.click("Treemap");
    window.press(&[Key::ArrowRight, Key::Enter]);
    window.assert_shows("3,000 × Order");
    window.click("The whole heap");
    assert!(!window.text().contains("3,000 × Order"));
}

#[test]
fn the_palette_and_the_menu_reach_an_object_and_its_whole_text() {
    let (folder, note) = (folder(), format!("=cmd|\u{202e}{}", "long ".repeat(2000)));
    let mut window = Window::on(&[&written(&folder, "shop.hprof", shop(1, &note))]);
    window.go_to("Shop.orders");
    window.assert_shows("Entries of Object[1] at 0x");
    window.right_click("[0] → com.shop.Order");
    window.click("Copy the path from a root");
    assert_eq!(
        window.clipboard.lines().skip(1).collect::<Vec<_>>(),
        ["  static Shop.orders → java.lang.Object[1]", "  [0] → com.shop.Order"]
    );

    window.go_to("order");
    window.press(&[Key::ArrowDown]);
    window.click("note → ");
    assert!(!window.text().contains('\u{202e}'));
    window.click("Copy all of it");
    assert_eq!(window.clipboard, note);
    window.click("Referrers");
    assert!(window.rows()[0].starts_with("Order.note of com.shop.Order {"), "{:?}", window.rows());
}

#[test]
fn a_comparison_puts_the_growing_holder_first() {
    let folder = folder();
    let mut window = Window::on(&[&written(&folder, "after.hprof", shop(5000, "note"))]);
    window.click("Compare");
    window.assert_shows("No other dump is open.");
    window.drop_file(&written(&folder, "before.hprof", shop(2000, "note")));
    window.click("after.hprof");
    let csv = window.csv();
    assert!(csv[0].starts_with("retained_bytes_change,retained_bytes,count_change"), "{csv:?}");
    assert!(csv[1].contains(",3000,5000,com.shop.Order,com.shop.Shop.orders"), "{csv:?}");
}

#[test]
fn a_damaged_dump_opens_under_a_lasting_banner() {
    let (folder, whole) = (folder(), shop(2000, "note"));
    let mut window = Window::on(&[&written(&folder, "cut.hprof", &whole[..whole.len() * 2 / 3])]);
    for view in [Key::Num1, Key::Num2, Key::Num3, Key::Num4, Key::Num5, Key::Num6, Key::Num7, Key::Num8, Key::Num9] {
        window.command(view);
        window.assert_shows("Incomplete dump: ");
    }
}

/// Windows lets nobody write over a mapped file.
#[cfg(unix)]
#[test]
fn a_dump_that_is_overwritten_is_not_read_again_until_it_is_reloaded() {
    let folder = folder();
    let mut window = Window::on(&[&written(&folder, "shop.hprof", shop(3000, "note"))]);
    written(&folder, "shop.hprof", shop(7, "note"));
    window.click("Histogram");
    window.assert_shows("The file has changed since it was opened.");
    window.press(&[Key::F5]);
    window.go_to("Order");
    window.assert_shows("7 instances of com.shop.Order");
}

#[test]
fn a_query_is_typed_mended_cancelled_and_followed_to_its_objects() {
    let mut window = Window::on(&[&sample("order-cache.hprof.gz")]);
    let run = |window: &mut Window, query: &str| {
        window.click("Query text");
        window.command(Key::A);
        window.send(egui::Event::Text(query.to_owned()));
        window.harness.key_press_modifiers(egui::Modifiers::COMMAND, Key::Enter);
    };
    window.click("Query");
    run(&mut window, "SELECT address, nam FROM threads");
    window.settle();
    window.assert_shows("did you mean `name`?");
    run(&mut window, "SELECT t, toString(t) FROM java.lang.Thread t WHERE toString(t) = \"main\"");
    window.settle();
    window.assert_shows("Read as OQL");
    let row = window.rows().into_iter().find(|row| row.ends_with("| main")).unwrap();
    window.click(&row);
    window.assert_shows("thread main");
    assert_eq!(window.csv(), ["t,toString(t)".to_owned(), row.replace(" | ", ",")]);

    run(&mut window, "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n");
    window.harness.run_steps(6);
    window.click("Cancel");
    window.assert_shows("Cancelled.");
    window.click("History");
    window.click("SELECT t, toString(t)");
    assert!(window.rows().contains(&row));
    window.click("Examples");
    window.click("System properties");
    assert!(window.rows().iter().any(|row| row.contains(" | ")));

    window.click("Waste");
    assert!(window.rows().iter().any(|row| row.starts_with("duplicate-strings · ")));
}
