//! What tools can ask through the socket, answered in HotSpot's words.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::Path;

use heapglass_gc::Cause;
use heapglass_serviceability::attach::{self, ALL_OBJECTS, Reply, Request};
use heapglass_serviceability::histogram::{Histogram, Row};

use crate::jdk17::properties;
use crate::throw::Result;
use crate::value::Obj;
use crate::vm::Vm;

/// The output, or why there is none.
type Answer = std::result::Result<String, String>;
/// Is given the options that are switched on, and the other words.
type Command = fn(&Vm, &[&str], &[&str]) -> Answer;

/// `jcmd`'s commands, each with the options that it takes.
const COMMANDS: [(&str, &[&str], Command); 12] = [
    ("GC.class_histogram", &[ALL_OBJECTS], |vm, options, _| Ok(vm.histogram(options.is_empty()))),
    ("GC.heap_dump", &[ALL_OBJECTS, "-gz"], |vm, options, words| {
        let level = options.iter().find_map(|option| option.strip_prefix("-gz=")).unwrap_or_default();
        let file = words.first().ok_or("The argument 'filename' is mandatory.")?;
        vm.dump_for_tool(file.trim_start_matches("filename="), !options.contains(&ALL_OBJECTS), level)
    }),
    ("GC.heap_info", &[], |vm, _, _| Ok(vm.heap_info())),
    ("GC.run", &[], |vm, _, _| {
        vm.heap.collect_all(Cause::Command, false, vm);
        Ok(String::new())
    }),
    ("GC.run_finalization", &[], |vm, _, _| {
        vm.in_java(|| vm.call_jdk("java/lang/System", "runFinalization", "()V", &[]).map(|()| String::new()))
    }),
    ("Thread.print", &["-l", "-e"], |vm, options, _| Ok(vm.thread_dump(options.contains(&"-l")))),
    ("VM.command_line", &[], |vm, _, _| {
        let (flags, all) = (vm.options.flags.join(" "), properties::of_vm(vm));
        let [command, path] = ["sun.java.command", "java.class.path"]
            .map(|key| all.as_chunks().0.iter().find(|[it, _]| it == key).map_or("", |[_, value]| value));
        Ok(format!("VM Arguments:\njvm_args: {flags}\njava_command: {command}\njava_class_path (initial): {path}\n"))
    }),
    ("VM.flags", &[], |vm, _, _| {
        let (heap, given) = (&vm.options.heap, vm.options.flags.iter().filter(|flag| flag.starts_with("-XX:")));
        let sizes = format!("-XX:InitialHeapSize={} -XX:MaxHeapSize={}", heap.initial_bytes, heap.max_bytes);
        Ok(given.filter(|flag| *flag != SERIAL).fold(sizes, |all, flag| format!("{all} {flag}")) + " " + SERIAL + "\n")
    }),
    ("VM.system_properties", &[], |vm, _, _| vm.system_properties()),
    ("VM.uptime", &[], |vm, _, _| Ok(format!("{:.3} s\n", vm.started.elapsed().as_secs_f64()))),
    ("VM.version", &[], |vm, _, _| {
        Ok(format!("{} version {}\nJDK {}\n", properties::VM_NAME, properties::VM_VERSION, vm.jdk.version))
    }),
    ("help", &[], |_, _, _| {
        Ok(COMMANDS.iter().fold("The following commands are available:\n".to_owned(), |all, it| all + it.0 + "\n"))
    }),
];
const SERIAL: &str = "-XX:+UseSerialGC";

impl Vm {
    pub(super) fn answer(&self, Request { operation, arguments: [first, second, third] }: &Request) -> Reply {
        let answer = match operation.as_str() {
            attach::THREAD_DUMP => Ok(self.thread_dump(first.contains('l'))),
            // JDK 11's `jmap` gives the number of threads, or nothing, where later ones give a file.
            attach::INSPECT_HEAP if Path::new(second).is_absolute() => {
                let mut options = std::fs::File::options();
                let file =
                    std::os::unix::fs::OpenOptionsExt::mode(options.write(true).create_new(true), 0o600).open(second);
                let written = file.and_then(|mut file| {
                    std::io::Write::write_all(&mut file, self.histogram(first != ALL_OBJECTS).as_bytes())
                });
                written
                    .map(|()| format!("Heap inspection file created: {second}\n"))
                    .map_err(|cause| format!("{second}: {cause}"))
            }
            attach::INSPECT_HEAP => Ok(self.histogram(first != ALL_OBJECTS)),
            attach::DUMP_HEAP => self.dump_for_tool(first, second != ALL_OBJECTS, third),
            "properties" => self.system_properties(),
            attach::COMMAND => self.command(first).map_err(|why| format!("java.lang.IllegalArgumentException: {why}")),
            _ => Err(format!("Operation {operation} not recognized!")),
        };
        answer.map_or_else(|why| Reply { status: -1, text: why + "\n" }, |text| Reply { status: 0, text })
    }

    fn command(&self, line: &str) -> Answer {
        let all = shlex::split(line).ok_or("The command has an open quote.")?;
        let (name, rest) = all.split_first().ok_or("The command is empty.")?;
        let (_, known, command) = COMMANDS.iter().find(|it| it.0 == name).ok_or("Unknown diagnostic command")?;
        let (options, words): (Vec<_>, Vec<_>) =
            rest.iter().map(String::as_str).partition(|word| word.starts_with('-'));
        if let Some(unknown) =
            options.iter().find(|option| !known.contains(&option.split('=').next().unwrap_or_default()))
        {
            return Err(format!("Unknown argument '{unknown}' in diagnostic command."));
        }
        let switched_on = options.iter().filter(|it| !it.ends_with("=false")).map(|it| it.trim_end_matches("=true"));
        command(self, &switched_on.collect::<Vec<_>>(), &words)
    }

    fn in_java(&self, work: impl FnOnce() -> Result<String>) -> Answer {
        work().map_err(|failure| self.describe(self.catch(failure)))
    }

    fn system_properties(&self) -> Answer {
        self.in_java(|| {
            let bytes: Obj =
                self.call_jdk("jdk/internal/vm/VMSupport", "serializePropertiesToByteArray", "()[B", &[])?;
            Ok(String::from_utf8_lossy(&self.read_bytes(bytes, 0, self.length(bytes) as i32)?).into_owned())
        })
    }

    fn dump_for_tool(&self, file: &str, only_live: bool, gzip_level: &str) -> Answer {
        let level =
            if gzip_level.is_empty() { Some(0) } else { gzip_level.parse().ok().filter(|it| (1..=9).contains(it)) };
        let level = level.ok_or_else(|| format!("Compression level out of range (1-9): {gzip_level}"))?;
        let mut output = String::new();
        self.dump_aloud(file.as_ref(), level, only_live, false, &mut |line| _ = writeln!(output, "{line}"));
        Ok(output)
    }

    fn histogram(&self, only_live: bool) -> String {
        if only_live {
            self.heap.collect_all(Cause::Inspection, false, self);
        }
        let mut totals = BTreeMap::<_, (u64, u64)>::new();
        for object in self.heap.objects() {
            let (objects, bytes) = totals.entry(self.heap.class_of(object)).or_default();
            (*objects, *bytes) = (*objects + 1, *bytes + self.heap.size(object) as u64);
        }
        let row = |(class, (objects, bytes))| {
            let class = self.class_with_id(class);
            Row { class: class.java_name(), module: self.module_text(class.element()), objects, bytes }
        };
        let mut rows: Vec<_> = totals.into_iter().map(row).collect();
        rows.sort_by_key(|row| Reverse(row.bytes));
        Histogram(rows).to_string()
    }
}
