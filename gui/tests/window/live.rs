//! Watching a HotSpot that the test starts.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};
use std::time::Duration;

use egui::Key;

use crate::support::{Window, folder, java};

struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

#[test]
fn a_jvm_is_watched_dumped_twice_and_outlived() {
    let folder = folder();
    let mut stuck = Running(java(&folder, "Stuck").stdout(Stdio::piped()).spawn().unwrap());
    BufReader::new(stuck.0.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
    let mut window = Window::on(&[]);
    window.click(&format!("Watch Stuck (pid {})", stuck.0.id()));
    ["Running", "Chart: Heap", "Chart: CPU", "Chart: Classes", "Full GCs: 0"]
        .iter()
        .for_each(|it| window.assert_shows(it));

    window.click("Collect");
    window.assert_shows("The JVM has collected.");
    window.click("Generations");
    ["Eden: ", "Survivor 1: ", "Age 15: ", "Chart: Old", "Chart: Metaspace"]
        .iter()
        .for_each(|it| window.assert_shows(it));
    window.click("Threads");
    window.assert_shows("No thread dump yet.");
    window.click("Take a thread dump");
    ["Deadlock: deposit → withdraw → deposit", "spinner, in Stuck.spin"].iter().for_each(|it| window.assert_shows(it));
    assert!(window.rows().iter().any(|row| row.starts_with("HOT: spinner")));

    window.click("Folder for dumps");
    window.enter(&folder.path().display().to_string());
    let tab = format!("Stuck {}", stuck.0.id());
    window.click("Take a heap dump");
    window.assert_shows("Dominator tree");
    window.click(&tab);
    window.click("Take a heap dump");
    window.click("Compare");
    window.assert_shows("What changed since the earlier");

    drop(stuck);
    window.click(&tab);
    window.command(Key::Num1);
    for _ in (0..100).take_while(|_| {
        window.settle();
        !window.text().contains("This JVM has ended")
    }) {
        std::thread::sleep(Duration::from_millis(100));
    }
    ["This JVM has ended", "Chart: Heap"].iter().for_each(|it| window.assert_shows(it));
    assert!(window.csv()[0].starts_with("uptime_seconds,heap_used_bytes"));
}
