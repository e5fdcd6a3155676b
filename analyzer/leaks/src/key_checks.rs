//! Which keys could not be checked for changes, and why.

/// What became of the keys in hash tables whose classes are the application's.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct KeyChecks {
    /// How many had their `hashCode()` run.
    pub checked: u64,
    /// The others, the most first.
    pub unchecked: Vec<Unchecked>,
}

/// Keys that may have changed without a finding.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unchecked {
    /// How many.
    pub count: u64,
    /// Their class, if the cause is particular to it.
    pub class: Option<String>,
    /// Why.
    pub cause: String,
}

impl KeyChecks {
    pub(super) fn none(count: u64, cause: &str) -> Self {
        let mut checks = Self::default();
        if count > 0 {
            checks.unchecked.push(Unchecked { count, class: None, cause: cause.replace('\n', " ") });
        }
        checks
    }
}
