//! Version 1 of the attach protocol, which every HotSpot from 8 on speaks. A connection carries one request and its
//! reply.

use std::io::{self, BufRead, Read};

const VERSION: &str = "1";
/// HotSpot hangs up on a longer argument.
const LONGEST_ARGUMENT: usize = 1024;
/// The status for a request in another version.
pub const BAD_VERSION: i32 = 101;
/// A dump that fails has status 0 too. Only these words show that it is whole.
pub const DUMP_CREATED: &str = "Heap dump file created";
/// The operation of `jstack`.
pub const THREAD_DUMP: &str = "threaddump";
/// That of `jmap -histo`.
pub const INSPECT_HEAP: &str = "inspectheap";
/// That of `jmap -dump`.
pub const DUMP_HEAP: &str = "dumpheap";
/// That of `jcmd`, whose argument is a whole command.
pub const COMMAND: &str = "jcmd";
/// The argument of `dumpheap` and `inspectheap` that leaves garbage in, and so needs no collection.
pub const ALL_OBJECTS: &str = "-all";
/// The one that collects first.
pub const LIVE_OBJECTS: &str = "-live";

/// The socket's name in [`FOLDER`](crate::FOLDER). `pid` is the one that the JVM sees.
pub fn socket_name(pid: u32) -> String {
    format!(".java_pid{pid}")
}

/// While a file of this name is there or in its working directory, SIGQUIT makes a JVM listen.
pub fn trigger_name(pid: u32) -> String {
    format!(".attach_pid{pid}")
}

/// What a tool asks.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Request {
    /// Such as `threaddump` or `jcmd`.
    pub operation: String,
    /// There are always three; those that are not needed are empty.
    pub arguments: [String; 3],
}

impl Request {
    /// A request with up to three arguments.
    pub fn new(operation: &str, arguments: &[&str]) -> Self {
        let arguments = std::array::from_fn(|at| arguments.get(at).copied().unwrap_or_default().to_owned());
        Self { operation: operation.to_owned(), arguments }
    }

    /// Its bytes; none if an argument is too long or holds a zero.
    pub fn to_bytes(&self) -> Option<Vec<u8>> {
        let words = [VERSION, &self.operation].into_iter().chain(self.arguments.iter().map(String::as_str));
        let ended = |word: &str| (word.len() <= LONGEST_ARGUMENT && !word.contains('\0')).then(|| format!("{word}\0"));
        words.map(ended).collect::<Option<String>>().map(String::into_bytes)
    }

    /// Reads a request, which may come in pieces. None if it is in another version.
    pub fn read(mut input: impl BufRead) -> io::Result<Option<Self>> {
        let mut word = || {
            let mut bytes = Vec::new();
            input.by_ref().take(LONGEST_ARGUMENT as u64 + 1).read_until(0, &mut bytes)?;
            let is_whole = bytes.pop() == Some(0);
            is_whole
                .then(|| String::from_utf8_lossy(&bytes).into_owned())
                .ok_or(io::Error::from(io::ErrorKind::InvalidData))
        };
        if word()? != VERSION {
            return Ok(None);
        }
        Ok(Some(Self { operation: word()?, arguments: [word()?, word()?, word()?] }))
    }
}

/// What a JVM answers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reply {
    /// 0 if the operation was run.
    pub status: i32,
    /// Its output, or why it was not run.
    pub text: String,
}

impl Reply {
    /// Its bytes, after which the JVM hangs up.
    pub fn to_bytes(&self) -> Vec<u8> {
        format!("{}\n{}", self.status, self.text).into_bytes()
    }

    /// None if the JVM hung up without a status.
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let text = String::from_utf8_lossy(bytes);
        let (status, text) = text.split_once('\n')?;
        Some(Self { status: status.parse().ok()?, text: text.to_owned() })
    }
}
