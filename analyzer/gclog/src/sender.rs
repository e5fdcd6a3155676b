//! Who sent a line, going by its wrapping and its decorators.

const PID: &str = "pid ";

/// The names that a line came under, such as a host, a pod and a pid. A line as the JVM wrote it has none.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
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

pub(crate) fn pid(digits: &[u8]) -> String {
    format!("{PID}{}", String::from_utf8_lossy(digits))
}
