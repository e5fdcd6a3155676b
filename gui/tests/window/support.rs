//! A window without a screen, and dumps that HotSpot makes for it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::time::{Duration, Instant};

use egui::{Event, Key, Modifiers, OutputCommand, Role};
use egui_kittest::kittest::{NodeT, Queryable};
use egui_kittest::{Harness, Node};
use heapglass_gui::{App, Setup};
use tempfile::TempDir;

pub fn sample(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../samples").join(name)
}

pub fn folder() -> TempDir {
    tempfile::tempdir().expect("a folder to work in")
}

pub fn jdk(tool: &str) -> Command {
    Command::new(std::env::var_os("JAVA_HOME").map_or(tool.into(), |home| Path::new(&home).join("bin").join(tool)))
}

/// Compiles a program of `samples`, and gives the command that runs it.
pub fn java(folder: &TempDir, program: &str) -> Command {
    let sources = [format!("{program}.java"), "Dump.java".to_owned()];
    let compiled = jdk("javac").arg("-d").arg(folder.path()).args(sources.map(|it| sample(&it))).status();
    assert!(compiled.expect("the tests need a JDK 17; .ci/test installs one").success());
    let mut java = jdk("java");
    java.args(["-Xmx512m", "-cp"]).arg(folder.path()).arg(program);
    java
}

/// Runs a program of `samples`, which dumps its heap.
pub fn hotspot(folder: &TempDir, program: &str) -> PathBuf {
    let dump = folder.path().join(format!("{program}.hprof"));
    assert!(java(folder, program).arg(&dump).output().expect("java starts").status.success());
    dump
}

pub fn written(folder: &TempDir, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
    fs::write(folder.path().join(name), bytes).expect("room for the file");
    folder.path().join(name)
}

#[derive(Debug)]
struct Dropped(PathBuf);

impl egui::DroppedFile for Dropped {
    fn path(&self) -> &Path {
        &self.0
    }

    fn bytes(&self) -> Result<Vec<u8>, String> {
        fs::read(&self.0).map_err(|error| error.to_string())
    }
}

/// Every action waits until the app has nothing left to do.
pub struct Window {
    pub harness: Harness<'static, App>,
    pub clipboard: String,
}

impl Window {
    pub fn on(files: &[&Path]) -> Self {
        Self::with(Setup { files: files.iter().map(|&it| it.to_owned()).collect(), ..Setup::default() })
    }

    pub fn with(setup: Setup) -> Self {
        let builder = Harness::builder().with_size([1400.0, 1000.0]).allow_missing_glyphs().with_max_steps(30);
        let harness = builder.build_eframe(|creation| App::new(&creation.egui_ctx, setup));
        let mut window = Self { harness, clipboard: String::new() };
        window.settle();
        window
    }

    pub fn settle(&mut self) {
        let (started, mut quiet_frames) = (Instant::now(), 0);
        while quiet_frames < 4 {
            assert!(started.elapsed() < Duration::from_mins(2), "the window hangs");
            let was_busy = self.harness.state().is_busy();
            self.harness.step();
            for command in &self.harness.output().platform_output.commands {
                if let OutputCommand::CopyText(text) = command {
                    self.clipboard.clone_from(text);
                }
            }
            quiet_frames = if was_busy || self.harness.state().is_busy() { 0 } else { quiet_frames + 1 };
            std::thread::sleep(Duration::from_millis(if quiet_frames == 0 { 2 } else { 0 }));
        }
    }

    fn name(node: &Node<'_>) -> String {
        node.accesskit_node().label().or_else(|| node.value()).unwrap_or_default()
    }

    /// The names of the rows in sight, of all tables.
    pub fn rows(&self) -> Vec<String> {
        self.harness.query_all_by_role(Role::Row).map(|node| Self::name(&node)).collect()
    }

    /// The names of the rows that have a table's cursor.
    pub fn selected_rows(&self) -> Vec<String> {
        let is_selected = |node: &Node<'_>| {
            node.accesskit_node().toggled() == Some(egui::accesskit::Toggled::True)
                || node.accesskit_node().is_selected() == Some(true)
        };
        self.harness.query_all_by_role(Role::Row).filter(is_selected).map(|node| Self::name(&node)).collect()
    }

    /// All words on the screen. The pieces of a sentence follow each other.
    pub fn text(&self) -> String {
        let nodes = self.harness.query_all_by(|node| node.role() != Role::TextRun);
        nodes.map(|node| Self::name(&node)).collect()
    }

    #[track_caller]
    pub fn assert_shows(&self, wanted: &str) {
        assert!(self.text().contains(wanted), "{wanted:?} is not in:\n{}", self.text());
    }

    /// The first control, or else row, whose name starts so.
    #[track_caller]
    pub fn find(&self, name: &str) -> Node<'_> {
        let roles = [
            Role::Button,
            Role::Link,
            Role::ComboBox,
            Role::TextInput,
            Role::MultilineTextInput,
            Role::Canvas,
            Role::Row,
        ];
        let mut nodes = roles.into_iter().flat_map(|role| self.harness.query_all_by_role(role));
        nodes
            .find(|node| Self::name(node).starts_with(name))
            .unwrap_or_else(|| panic!("no {name:?} in:\n{}", self.text()))
    }

    #[track_caller]
    pub fn click(&mut self, name: &str) {
        self.find(name).click();
        self.settle();
    }

    #[track_caller]
    pub fn tick(&mut self, name: &str) {
        self.harness.get_by_role_and_label(Role::CheckBox, name).click();
        self.settle();
    }

    #[track_caller]
    pub fn right_click(&mut self, name: &str) {
        self.find(name).click_secondary();
        self.settle();
    }

    pub fn press(&mut self, keys: &[Key]) {
        keys.iter().for_each(|&key| self.press_with(Modifiers::NONE, key));
    }

    pub fn press_with(&mut self, modifiers: Modifiers, key: Key) {
        self.harness.key_press_modifiers(modifiers, key);
        self.settle();
    }

    pub fn command(&mut self, key: Key) {
        self.press_with(Modifiers::COMMAND, key);
    }

    pub fn send(&mut self, event: Event) {
        self.harness.event(event);
        self.settle();
    }

    /// Replaces the text of the field that has the keyboard, and presses Enter.
    pub fn enter(&mut self, text: &str) {
        self.command(Key::A);
        self.send(Event::Text(text.to_owned()));
        self.press(&[Key::Enter]);
    }

    pub fn go_to(&mut self, text: &str) {
        self.command(Key::K);
        self.enter(text);
    }

    pub fn drop_file(&mut self, path: &Path) {
        self.harness.input_mut().dropped_files.push(Arc::new(Dropped(path.to_owned())));
        self.settle();
    }

    /// Saves the view as CSV, and gives the file's lines.
    pub fn csv(&mut self) -> Vec<String> {
        let folder = folder();
        let file = folder.path().join("view.csv");
        self.command(Key::S);
        self.enter(&file.display().to_string());
        fs::read_to_string(file).expect("a saved file").lines().map(String::from).collect()
    }
}
