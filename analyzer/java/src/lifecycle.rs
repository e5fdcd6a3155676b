//! What an object's fields say of its life: whether it is over, or waits for something.

use heapglass_heap::{Link, ObjectId, Value};

use crate::{Java, names};

/// The names of flags, and of the constants of a state, that mean that an object's life is over.
const ENDINGS: [&str; 16] = [
    "cancelled",
    "canceled",
    "closed",
    "completed",
    "destroyed",
    "disconnected",
    "disposed",
    "done",
    "expired",
    "finished",
    "invalidated",
    "released",
    "shutdown",
    "stopped",
    "terminated",
    "unsubscribed",
];
/// Flags that are set for as long as it lasts, and what it is once they are not.
const OPPOSITES: [(&str, &str); 3] = [("open", "closed"), ("connected", "disconnected"), ("alive", "terminated")];
/// The nodes in which futures keep their callbacks.
const CALLBACKS: [&str; 3] = [
    "java.util.concurrent.CompletableFuture$Completion",
    "com.google.common.util.concurrent.AbstractFuture$Listener",
    "io.netty.util.concurrent.DefaultFutureListeners",
];
/// So many wrappers are looked through, and so many objects in all.
const DEEPEST: usize = 3;
const MOST_LOOKED_AT: usize = 12;

/// How an object's life has ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ending {
    /// A task of an executor was cancelled.
    CancelledTask,
    /// A task of a `Timer` was.
    CancelledTimerTask,
    /// A future has its result.
    DoneFuture,
    /// A weak or soft reference has lost its object.
    Cleared,
    /// It says so in this word.
    Other(&'static str),
}

impl Ending {
    /// The word for an object that has ended so.
    pub fn word(self) -> &'static str {
        match self {
            Self::CancelledTask | Self::CancelledTimerTask => "cancelled",
            Self::DoneFuture => "done",
            Self::Cleared => "cleared",
            Self::Other(word) => word,
        }
    }
}

/// How an entry has ended, or the object that it only wraps or has captured; and which object that is.
pub fn ending(java: &Java<'_>, entry: ObjectId) -> Option<(Ending, ObjectId)> {
    wrapped_in(java, entry).into_iter().find_map(|object| Some((own_ending(java, object)?, object)))
}

/// An entry, and the objects that it stands for, the nearest first: what a lambda captured, an inner class's outer
/// object, and what one of the JDK's wrappers has.
pub fn wrapped_in(java: &Java<'_>, entry: ObjectId) -> Vec<ObjectId> {
    let mut found = vec![entry];
    let mut level = 0..1;
    for _ in 0..DEEPEST {
        for index in level.clone() {
            let outer = found[index];
            let class = java.class_of(outer);
            let is_wrapper = class.is_hidden() || !java.is_application(java.class_id(outer));
            if class.element.is_some() || !java.role(java.class_id(outer)).is_plain() {
                continue;
            }
            java.for_each_reference(outer, |link, inner| {
                let Some((_, field)) = java.linked_field(link).filter(|_| matches!(link, Link::Field(..))) else {
                    return;
                };
                let is_captured = field.starts_with("this$") || field.starts_with("val$");
                // An object that is on another's path is the entries' common owner, or some other singleton.
                let is_its_own = java.path_to_root(inner).nth(1) == Some(outer);
                if (is_wrapper || is_captured) && is_its_own && found.len() < MOST_LOOKED_AT {
                    found.push(inner);
                }
            });
        }
        level = level.end..found.len();
    }
    found
}

fn own_ending(java: &Java<'_>, object: ObjectId) -> Option<Ending> {
    let number = |class, field| java.declared_field(object, class, field).and_then(Value::integer);
    if let Some(state) = number("java.util.concurrent.FutureTask", "state") {
        return match state {
            2 | 3 => Some(Ending::DoneFuture),
            4..=6 => Some(Ending::CancelledTask),
            _ => None,
        };
    }
    if let Some(state) = number("java.util.TimerTask", "state") {
        return (state == 3).then_some(Ending::CancelledTimerTask);
    }
    if let Some(result) = java.declared_field(object, "java.util.concurrent.CompletableFuture", "result") {
        return java.target(result).map(|_| Ending::DoneFuture);
    }
    if let Some(referent) = java.declared_field(object, "java.lang.ref.Reference", "referent") {
        return (referent == Value::Object(0)).then_some(Ending::Cleared);
    }
    if let Some(control) = java.declared_field(object, "java.util.concurrent.ThreadPoolExecutor", "ctl") {
        // The top bits are the state, and make the number negative while the pool runs.
        return (java.integer(java.target(control)?, "value")? >= 0).then_some(Ending::Other("shut down"));
    }
    if java.classes().extends(java.class_id(object), "java.lang.Thread") {
        return java.has_terminated(object).then_some(Ending::Other("terminated"));
    }
    let mut fields = java.classes().fields(java.class_id(object));
    fields.find_map(|(_, field)| ending_in(java, &field.name, java.read(object, field.slot)?)).map(Ending::Other)
}

fn ending_in(java: &Java<'_>, field: &str, value: Value) -> Option<&'static str> {
    let name = bare(field);
    let listed = |word: &str| ENDINGS.into_iter().find(|ending| ending.eq_ignore_ascii_case(word));
    if name.eq_ignore_ascii_case("state") {
        let constant = java.declared_field(java.target(value)?, "java.lang.Enum", "name")?;
        return listed(&java.text(java.target(constant)?, 40)?);
    }
    let opposite = OPPOSITES.iter().find(|(flag, _)| flag.eq_ignore_ascii_case(name)).map(|&(_, word)| word);
    let word = listed(name).or(opposite)?;
    let is_set = match value {
        Value::Boolean(flag) => flag,
        other => {
            let atomic = java.target(other)?;
            java.declared_field(atomic, "java.util.concurrent.atomic.AtomicBoolean", "value")?.integer()? != 0
        }
    };
    (is_set == opposite.is_none()).then_some(word)
}

/// A field's name without the start of `isClosed`, `mClosed` or `_closed`.
fn bare(field: &str) -> &str {
    let rests = ["is", "has", "m"].into_iter().filter_map(|prefix| field.strip_prefix(prefix));
    rests.into_iter().find(|rest| rest.starts_with(char::is_uppercase)).unwrap_or(field.trim_start_matches('_'))
}

/// Whether an object is a node in a future's list of callbacks.
pub fn is_callback(java: &Java<'_>, object: ObjectId) -> bool {
    CALLBACKS.iter().any(|class| java.classes().extends(java.class_id(object), class))
}

/// Whether an object is a JDBC statement or result set that is not closed. A dump lists no interfaces, so the names tell.
pub fn is_open_statement(java: &Java<'_>, object: ObjectId) -> bool {
    const PACKAGES: [&str; 6] = ["jdbc", "hikari", "dbcp", "c3p0", "druid", "mysql"];
    let name = &java.class_of(object).name;
    let is_of_driver = PACKAGES.iter().any(|package| names::package(name).contains(package));
    let simple = names::simple(name).trim_end_matches("Impl").trim_end_matches(|last: char| last.is_ascii_digit());
    // H2 has no flag, but lets go of the connection.
    let has_lost_connection = java.field(object, "conn") == Some(Value::Object(0));
    is_of_driver
        && (simple.ends_with("Statement") || simple.ends_with("ResultSet"))
        && !has_lost_connection
        && own_ending(java, object).is_none_or(|ending| ending.word() != "closed")
}
