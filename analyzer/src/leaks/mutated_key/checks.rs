//! Which keys could not be checked for changes, and why.

use heapglass_report::{Label, Row, Section, Value};

use crate::rows::counted;

const SHOWN_ROWS: usize = 20;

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
        let all = (count > 0).then(|| Unchecked { count, class: None, cause: cause.replace('\n', " ") });
        Self { checked: 0, unchecked: all.into_iter().collect() }
    }

    /// The keys that were not checked, as a report's table.
    pub fn section(&self) -> Section {
        let columns =
            [Label::both("keys", "Keys"), Label::key("class"), Label::key("cause"), Label::title("Which, and why")];
        let row = |Unchecked { count, class, cause }: &Unchecked| {
            let text = class.as_ref().map_or_else(|| cause.clone(), |class| format!("{class}: {cause}"));
            Row::new([Value::Count(*count), class.as_deref().into(), cause.as_str().into(), text.into()])
        };
        let rows = self.unchecked.iter().take(SHOWN_ROWS).map(row).collect();
        let rest = (self.unchecked.len() > SHOWN_ROWS)
            .then(|| format!(" These are the biggest of {} groups.", self.unchecked.len()));
        let note =
            format!("hashCode() was run on {}.{}", counted(self.checked, "other", "others"), rest.unwrap_or_default());
        Section::table("unchecked_keys", "Keys not checked for changes", &columns, rows)
            .with_note((self.checked > 0 && !self.unchecked.is_empty()).then_some(note))
    }
}
