//! Who sent a line, going by its wrapping and its decorators.

use super::layer::Label;

const PID: &str = "pid ";
/// Words that a platform puts on some of a sender's lines and not on others.
const PASSING_WORDS: [&str; 29] = [
    "stdout", "stderr", "f", "p", "trace", "debug", "info", "notice", "warn", "warning", "error", "default", "unknown",
    "status", "true", "false", "null", "am", "pm", "mon", "tue", "wed", "thu", "fri", "sat", "sun", "cet", "cest",
    "utc",
];

/// The names that a line came under, such as a host, a pod and a pid. A line as the JVM wrote it has none.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Sender(Vec<String>);

impl Sender {
    pub fn clear(&mut self) {
        self.0.clear();
    }

    pub fn push(&mut self, name: String) {
        self.0.push(name);
    }

    pub fn push_pid(&mut self, digits: &[u8]) {
        self.0.push(pid(digits));
    }

    /// Whether they are the same but for a pid, as a JVM is before and after a restart.
    pub fn is_same_place(&self, other: &Self) -> bool {
        self.place().eq(other.place())
    }

    fn place(&self) -> impl Iterator<Item = &String> {
        self.0.iter().filter(|name| !name.starts_with(PID))
    }

    /// The names that tell it from others, in one text.
    pub fn name_among(&self, all: &[Self]) -> String {
        let is_common = |name: &&String| all.iter().all(|other| other.0.contains(name));
        let telling: Vec<&str> = self.0.iter().filter(|name| !is_common(name)).map(String::as_str).collect();
        if telling.is_empty() { "(not named)".to_owned() } else { telling.join(" ") }
    }
}

fn pid(digits: &[u8]) -> String {
    format!("{PID}{}", String::from_utf8_lossy(digits))
}

/// The name in a field. None if it is a time, a number, a level or mere punctuation.
pub(super) fn name_in(label: Label, value: &[u8]) -> Option<String> {
    let text = str::from_utf8(value).ok()?.trim_matches(|each: char| !each.is_alphanumeric());
    let is_number = !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    if is_number && (label.is_pid || value.starts_with(b"[")) {
        return Some(pid(text.as_bytes()));
    }
    let is_address = text.parse::<std::net::Ipv4Addr>().is_ok();
    let is_clock = |three: &[u8]| three[0].is_ascii_digit() && three[1] == b':' && three[2].is_ascii_digit();
    let is_time = text.as_bytes().windows(3).any(is_clock);
    let is_passing = PASSING_WORDS.iter().any(|word| word.eq_ignore_ascii_case(text));
    let is_name = is_address || (text.contains(char::is_alphabetic) && !is_time && !is_passing);
    is_name.then(|| text.to_owned())
}
