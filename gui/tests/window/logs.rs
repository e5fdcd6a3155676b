//! Finding one's way through a GC log.

use std::fmt::Write;

use egui::{Key, Modifiers, pos2};

use crate::support::{Window, folder, sample, written};

/// A young pause each second for 1,000 seconds: of 5 ms, but for 900 ms at 700 s and 40 ms at 300 s.
fn steady(has_times: bool) -> String {
    (1..=1000).fold(String::new(), |mut log, second| {
        let millis = [(700, 900), (300, 40)].iter().find(|it| it.0 == second).map_or(5, |it| it.1);
        let time = if has_times { format!("[{second}.000s]") } else { String::new() };
        let _ = writeln!(
            log,
            "{time}[info][gc] GC({second}) Pause Young (Normal) (G1 Evacuation Pause) 40M->8M(64M) {millis}.000ms"
        );
        log
    })
}

/// Drags over the heap's chart, from one part of its width to another.
fn drag(window: &mut Window, from: f32, to: f32) {
    let chart = window.find("Chart: Heap").rect();
    let [from, to] = [from, to].map(|part| pos2(chart.left() + chart.width() * part, chart.center().y));
    window.harness.hover_at(from);
    window.harness.drag_at(from);
    window.settle();
    window.harness.hover_at(to);
    window.settle();
    window.harness.drop_at(to);
    window.settle();
}

#[test]
fn a_real_log_leads_to_its_longest_pause() {
    let mut window = Window::on(&[&sample("gc/g1-leak.log.gz")]);
    window.assert_shows("The live set climbed");
    window.click("Evidence for leak");
    window.assert_shows("Next step");
    window.click("Show the longest pause");
    assert_eq!(window.selected_rows(), ["Full (G1 Compaction Pause)"]);
    // The log's own line ends in `234.548ms`.
    window.assert_shows("234.5 ms: Full (G1 Compaction Pause)");
}

#[test]
fn a_dragged_range_recomputes_the_figures_and_the_events() {
    for has_times in [true, false] {
        let folder = folder();
        let mut window = Window::on(&[&written(&folder, "gc.log", steady(has_times))]);
        window.assert_shows("Pauses: 1,000");
        // A chart has a margin of a hundredth at each end.
        drag(&mut window, (0.01 + 0.2005) / 1.02, (0.01 + 0.4005) / 1.02);
        window.assert_shows("Pauses: 200");
        assert_eq!(window.csv().len(), 201);
        window.click("Show the longest pause");
        window.assert_shows("40.0 ms: Young");
        window.assert_shows("line 300");

        window.press_with(Modifiers::ALT, Key::ArrowLeft);
        window.click("Show the longest pause");
        window.assert_shows("line 700");
        assert_eq!(window.selected_rows().len(), 1, "the table has scrolled to it");
    }
}

#[test]
fn a_click_selects_a_pause_and_the_keys_zoom_to_it() {
    let folder = folder();
    let mut window = Window::on(&[&written(&folder, "gc.log", steady(true))]);
    let chart = window.find("Chart: Pauses").rect();
    let near_the_longest = pos2(chart.left() + chart.width() * 0.69, chart.top() + 12.0);
    window.harness.hover_at(near_the_longest);
    window.harness.drag_at(near_the_longest);
    window.harness.drop_at(near_the_longest);
    window.settle();
    window.assert_shows("900.0 ms: Young");

    window.press(&[Key::Plus, Key::Plus]);
    window.assert_shows("Pauses: 444");
    window.press(&[Key::Home]);
    window.command(Key::F);
    window.enter("duration >= 40 ms");
    window.assert_shows("2 of 1,000 rows, 998 filtered out");
}

#[test]
fn each_jvm_of_a_stream_can_be_shown() {
    let folder = folder();
    let steady = steady(true);
    let prefixed =
        |name: &str, count| steady.lines().take(count).flat_map(|line| [name, line, "\n"]).collect::<String>();
    let mut window =
        Window::on(&[&written(&folder, "gc.log", prefixed("quiet-1 | ", 20) + &prefixed("slow-1 | ", 900))]);
    window.assert_shows("Pauses: 900");
    window.click("quiet-1");
    window.assert_shows("Pauses: 20");
}
