//! What every command does around its question: open dumps, gather warnings, write the report, pick the exit code.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use heapglass::dump::overview;
use heapglass::heap::{Heap, Options, Ownership, Progress};
use heapglass::java::Java;
use heapglass::jfr::Recording;
use heapglass::program::{Watch, file_name, shown_path, signals};
use heapglass::recording;
use heapglass::report::{Label, Report, Section, Value, code};
use heapglass::unpack::Location;

use crate::args::{Format, OnDump, Output};
use crate::output::Destination;
use crate::progress::Terminal;

/// How a command that ran to its end went. The discriminant is the exit code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Done = 0,
    GateFailed = 1,
    /// The job could not be done, or only in part.
    Incomplete = 2,
}

/// One command's way from its dumps to its report.
pub struct Job<'a> {
    destination: Destination<'a>,
    pub progress: Terminal,
    warnings: Vec<String>,
    complete: bool,
    /// With several dumps, a warning must say which it is about.
    has_several_inputs: bool,
    dumps: Vec<(PathBuf, Watch)>,
}

impl<'a> Job<'a> {
    pub fn new(output: &'a Output, inputs: &[&Path], is_gate: bool) -> Result<Self> {
        let piped = inputs.iter().filter(|input| Location::of(input).file().is_none());
        ensure!(piped.count() <= 1, "standard input can be read only once");
        let destination = Destination::new(output, inputs)?;
        let is_for_gates = matches!(destination.format, Format::Junit | Format::Sarif);
        ensure!(is_gate || !is_for_gates, "JUnit and SARIF reports are for a gate, such as `analyze --leaks`");
        Ok(Self {
            destination,
            progress: Terminal::new(output.timings),
            warnings: Vec::new(),
            complete: true,
            has_several_inputs: inputs.len() > 1,
            dumps: Vec::new(),
        })
    }

    pub fn format(&self) -> Format {
        self.destination.format
    }

    /// Whether every dump so far was read whole.
    pub fn is_complete(&self) -> bool {
        self.complete
    }

    pub fn open(&mut self, path: &Path, options: &Options) -> Result<Heap> {
        signals::guard(&shown_path(path));
        // An error from the watch is ignored: opening the file fails for the same reason, and reports it.
        if Location::of(path).is_file()
            && let Ok(watch) = Watch::start(path)
        {
            self.dumps.push((path.to_owned(), watch));
        }
        let name = shown_path(path);
        let heap = Heap::open(path, options, &self.progress).context(name.clone())?;
        heap.problems().iter().for_each(|problem| self.progress.warn(&format!("{name}: {problem}")));
        let about = if self.has_several_inputs { format!("{}: ", code(&file_name(path))) } else { String::new() };
        self.warnings.extend(overview::warnings(&heap).into_iter().map(|warning| format!("{about}{warning}")));
        self.complete &= heap.is_complete();
        self.progress.begin("Analysing", 0);
        Ok(heap)
    }

    /// Has each warning on a dump say which it is about.
    pub fn name_each_input(&mut self) {
        self.has_several_inputs = true;
    }

    pub fn read_recording(&mut self, path: &Path) -> Result<Recording> {
        let recording = recording::read(path).with_context(|| shown_path(path))?;
        for problem in &recording.problems {
            self.warn(format!("{} was read only in part: {problem}.", code(&file_name(path))), true);
        }
        Ok(recording)
    }

    /// A heap, with a recording's samples if there is one.
    pub fn join<'heap>(&mut self, heap: &'heap Heap, recording: Option<&Recording>) -> Java<'heap> {
        let java = Java::with_recording(heap, recording);
        self.warnings.extend(recording.and_then(|recording| recording::warning(recording, java.samples())));
        java
    }

    /// Leaks and holders are about strong references, whatever else is counted. None if the heap is open so already.
    pub fn reopen_strong(&self, heap: &Heap, path: &Path, options: &Options) -> Result<Option<Heap>> {
        if options.ownership == Ownership::Strong {
            return Ok(None);
        }
        let strong = Options { ownership: Ownership::Strong, ..options.clone() };
        heap.open_again(&strong, &self.progress).map(Some).with_context(|| shown_path(path))
    }

    /// Fails if a dump was written over while it was read.
    pub fn check_dumps(&self) -> Result<()> {
        self.dumps.iter().try_for_each(|(path, watch)| watch.check().with_context(|| path.display().to_string()))
    }

    /// Tells the user and the report's reader of something, which may mean that the job is done only in part.
    pub fn warn(&mut self, message: String, is_incomplete: bool) {
        if is_incomplete {
            self.progress.warn(&message);
            self.complete = false;
        }
        if !self.warnings.contains(&message) {
            self.warnings.push(message);
        }
    }

    pub fn finish(self, inputs: &[&Path], sections: Vec<Section>) -> Result<Outcome> {
        self.finish_as(title(inputs), sections)
    }

    pub fn finish_as(self, title: String, sections: Vec<Section>) -> Result<Outcome> {
        let format = self.format().into();
        self.end(title, sections, |report, out| out.write_all(report.render(format).as_bytes()))
    }

    /// As [`finish`](Self::finish), but `write` gives the output, and the sections only the exit code.
    pub fn finish_with(
        self,
        inputs: &[&Path],
        sections: Vec<Section>,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<Outcome> {
        self.end(title(inputs), sections, |_, out| write(out))
    }

    /// For rows that are written as they come.
    pub fn stream(self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        drop(self.progress);
        self.destination.write(true, write)
    }

    fn end(
        self,
        title: String,
        sections: Vec<Section>,
        write: impl FnOnce(&Report, &mut dyn Write) -> io::Result<()>,
    ) -> Result<Outcome> {
        self.check_dumps()?;
        // CSV has no place for warnings.
        if self.complete && self.destination.format == Format::Csv {
            for warning in &self.warnings {
                self.progress.warn(warning);
            }
        }
        drop(self.progress);
        let report = Report { title, warnings: self.warnings, sections, complete: self.complete };
        self.destination.write(false, |out| write(&report, out))?;
        Ok(match (report.complete, report.has_failure()) {
            (false, _) => Outcome::Incomplete,
            (true, true) => Outcome::GateFailed,
            (true, false) => Outcome::Done,
        })
    }
}

/// The whole of a command that asks one dump one question.
pub fn on_dump(args: &OnDump, ask: impl FnOnce(&Java<'_>, &dyn Progress) -> Result<Vec<Section>>) -> Result<Outcome> {
    on_recorded_dump(args, None, ask)
}

/// As [`on_dump`], with the samples of a recording if there is one.
pub fn on_recorded_dump(
    args: &OnDump,
    jfr: Option<&Path>,
    ask: impl FnOnce(&Java<'_>, &dyn Progress) -> Result<Vec<Section>>,
) -> Result<Outcome> {
    let inputs: Vec<&Path> = [args.dump.as_path()].into_iter().chain(jfr).collect();
    let mut job = Job::new(&args.output, &inputs, false)?;
    let recording = jfr.map(|path| job.read_recording(path)).transpose()?;
    let heap = job.open(&args.dump, &args.reading.options())?;
    let java = job.join(&heap, recording.as_ref());
    let sections = ask(&java, &job.progress).with_context(|| args.dump.display().to_string())?;
    job.finish(&[&args.dump], sections)
}

fn title(inputs: &[&Path]) -> String {
    inputs.iter().map(|path| file_name(path)).collect::<Vec<_>>().join(" → ")
}

/// The report of a command that has made a file.
pub fn written(title: &str, file: &Path, bytes: u64) -> Section {
    let name = Label::both("file", "File").is(file.display().to_string());
    Section::facts(Section::TOP, title, vec![name, Label::both("bytes", "Size").is(Value::Bytes(bytes))])
}
