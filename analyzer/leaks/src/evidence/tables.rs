//! The JDK's tables that applications fill, and from which there is no way out but one call, or exit.

use heapglass_java::tables::Table;
use heapglass_report::Value::Count;

use super::Scene;
use crate::Verdict;
use crate::case::{Case, Cause, Force};

/// These count from so many times the usual number of entries.
const MANY_TIMES: u64 = 10;
/// Frameworks probe for a few thousand classes that do not exist as they start.
const FAILED_LOOKUP_TIMES: u64 = 100;

pub(super) fn weigh(scene: &Scene<'_, '_>, case: &mut Case<'_>) {
    let Some(table) = Table::named(&case.holding.key.name) else { return };
    let (feeders, drainers) = table.methods();
    let (what, fix) = match table {
        Table::ExitFiles => (
            "files wait to be deleted on exit, and the JDK keeps the name of each until then",
            "Delete each file when it is done with, and do not call `deleteOnExit()` in a program that runs for long.",
        ),
        Table::ShutdownHooks => (
            "shutdown hooks are registered, and the JDK keeps each with all that it refers to",
            "Call `removeShutdownHook` when the thing to clean up is closed, or register one hook for all.",
        ),
        Table::MBeans => (
            "MBeans are registered, and the server keeps each",
            "Call `unregisterMBean` when the object is closed, or give all such objects one MBean.",
        ),
        Table::ClassLocks => (
            "names have been looked up in one class loader, most in vain, and it keeps a lock for each for good",
            "Do not pass names that are made from data to `Class.forName` or `loadClass`. Check them against a list first.",
        ),
    };
    case.blame(Cause { feeders, drainers, ..Cause::mended_by(fix) });
    let entries = case.container().map_or(0, |point| point.entries);
    let mut times = MANY_TIMES;
    if table == Table::ClassLocks {
        times = FAILED_LOOKUP_TIMES;
        if entries < 3 * scene.search.java.classes().count() as u64 {
            return case.speaks_against(
                Force::Enforced,
                Verdict::Bounded,
                "It has about a lock for each class that is loaded.",
            );
        }
    }
    if entries >= scene.search.thresholds.entries.saturating_mul(times) {
        case.speaks_for(Force::State, format!("{} {what}.", Count(entries)));
    }
}
