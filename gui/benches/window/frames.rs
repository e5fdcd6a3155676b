//! The work of single frames, while the user does the most that can be asked of a view.

use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::Result;
use egui::{Event, Key, Modifiers, MouseWheelUnit, TouchPhase, Vec2, pos2, vec2};
use egui_kittest::Harness;
use egui_kittest::kittest::Queryable;
use heapglass_gui::{App, Setup};
use heapglass_hprof::DumpBuilder;

const FRAME: Duration = Duration::from_micros(16_667);
const PAUSES: u64 = 150_000;

struct Driver {
    harness: Harness<'static, App>,
    frames: Vec<Duration>,
}

impl Driver {
    fn on(file: &Path) -> Self {
        let setup = Setup { files: vec![file.to_owned()], ..Setup::default() };
        let builder = Harness::builder().with_size([1920.0, 1080.0]).with_step_dt(FRAME.as_secs_f32());
        let builder = builder.allow_missing_glyphs().with_accessibility_check(false);
        let mut driver = Self { harness: builder.build_eframe(|it| App::new(&it.egui_ctx, setup)), frames: Vec::new() };
        driver.settle();
        driver.frames.clear();
        driver
    }

    /// One frame, at sixty a second.
    fn frame(&mut self) {
        let (started, work) = (Instant::now(), cpu_time::ThreadTime::now());
        self.harness.step();
        std::hint::black_box(self.harness.ctx.tessellate(self.harness.output().shapes.clone(), 1.0));
        self.frames.push(work.elapsed());
        sleep(FRAME.saturating_sub(started.elapsed()));
    }

    fn settle(&mut self) {
        let mut quiet_frames = 0;
        while quiet_frames < 4 {
            self.frame();
            quiet_frames = if self.harness.state().is_busy() { 0 } else { quiet_frames + 1 };
        }
    }

    fn press(&mut self, modifiers: Modifiers, key: Key) {
        let event = |pressed| Event::Key { key, physical_key: None, pressed, repeat: false, modifiers };
        self.harness.input_mut().events.extend([event(true), event(false)]);
        self.frame();
    }

    fn view(&mut self, key: Key) {
        self.press(Modifiers::COMMAND, key);
        self.settle();
    }

    fn wheel(&mut self, at: egui::Pos2, delta: impl Fn(u32) -> Vec2) {
        for frame in 0..200 {
            let wheel = Event::MouseWheel {
                unit: MouseWheelUnit::Point,
                delta: delta(frame),
                phase: TouchPhase::Move,
                source: egui::MouseWheelSource::Trackpad,
                modifiers: Modifiers::NONE,
            };
            self.harness.input_mut().events.extend([Event::PointerMoved(at), wheel]);
            self.frame();
        }
    }

    fn report(&mut self, task: &str) {
        self.settle();
        self.frames.sort_unstable();
        let millis = |part: f64| self.frames[((self.frames.len() - 1) as f64 * part) as usize].as_secs_f64() * 1000.0;
        println!(
            "| {task} | {} | {:.1} ms | {:.1} ms | {:.1} ms |",
            self.frames.len(),
            millis(0.5),
            millis(0.99),
            millis(1.0)
        );
        self.frames.clear();
    }
}

pub fn run(folder: &Path, service: &Path) -> Result<()> {
    println!("| Task | Frames | Median | p99 | Longest |\n|---|---|---|---|---|");
    let (middle, down) = (pos2(700.0, 600.0), |_| vec2(0.0, -60.0));
    let mut driver = Driver::on(service);
    driver.view(Key::Num6);
    driver.wheel(middle, down);
    driver.report("`service 30`: scroll the histogram");
    driver.view(Key::Num4);
    (0..200).for_each(|_| driver.press(Modifiers::NONE, Key::ArrowDown));
    driver.report("`service 30`: hold Down in the dominator tree");
    driver.view(Key::Num5);
    for step in 0..200u8 {
        driver.harness.input_mut().events.push(Event::PointerMoved(pos2(200.0 + f32::from(step) * 5.0, 600.0)));
        driver.frame();
    }
    driver.report("`service 30`: move over the treemap");

    let wide = folder.join("wide.hprof");
    fs::write(&wide, two_arrays_of_a_million())?;
    let mut driver = Driver::on(&wide);
    driver.view(Key::Num4);
    [Key::ArrowDown, Key::ArrowRight].into_iter().for_each(|key| driver.press(Modifiers::NONE, key));
    driver.settle();
    assert_eq!(driver.harness.query_all_by_label_contains("[0] → Element").count(), 2, "in the tree and the inspector");
    driver.wheel(middle, down);
    driver.report("Expand a node with a million children, and scroll");

    let log = folder.join("long.log");
    fs::write(&log, long_log()?)?;
    let mut driver = Driver::on(&log);
    let chart = driver.harness.get_by_label("Chart: Heap");
    let centre = chart.rect().center();
    chart.click();
    driver.settle();
    driver.press(Modifiers::NONE, Key::Plus);
    driver.wheel(centre, |frame| vec2(if frame / 25 % 2 == 0 { 8.0 } else { -8.0 }, 0.0));
    assert!(driver.harness.query_by_label("Show all").is_some());
    driver.report("Pan two thirds of a log of 150,000 pauses");
    Ok(())
}

fn two_arrays_of_a_million() -> Vec<u8> {
    let mut dump = DumpBuilder::new();
    let element = dump.class("Element", &[]);
    for _ in 0..2 {
        let elements: Vec<_> = (0..1_000_000).map(|_| dump.instance(element, &[])).collect();
        let array = dump.array(&elements);
        dump.root(array);
    }
    dump.to_bytes()
}

/// With every space, and so every track.
fn long_log() -> Result<String> {
    let (mut log, mut random) = (String::new(), fastrand::Rng::with_seed(1));
    for number in 0..PAUSES {
        let (start, survivors, old) = (
            format!("[{:.3}s][info][gc] GC({number})", number as f64 * 0.6),
            random.u64(1000..8000),
            100_000 + number * 7 % 300_000,
        );
        let (eden, millis) = (random.u64(60_000..70_000), 2.0 + random.f64().powi(8) * 200.0);
        writeln!(
            log,
            "{start} DefNew: {}K(78656K)->{survivors}K(78656K) Eden: {eden}K(69952K)->0K(69952K) From: 4000K(8704K)->{survivors}K(8704K)",
            eden + 4000
        )?;
        writeln!(log, "{start} Tenured: {old}K(500000K)->{}K(500000K)", old + 7)?;
        writeln!(
            log,
            "{start} Metaspace: 9000K(9200K)->9000K(9200K) NonClass: 8000K(8100K)->8000K(8100K) Class: 1000K(1100K)->1000K(1100K)"
        )?;
        writeln!(
            log,
            "{start} Pause Young (Allocation Failure) {}M->{}M(565M) {millis:.3}ms",
            (old + eden) / 1024,
            (old + survivors) / 1024
        )?;
    }
    Ok(log)
}
