//! The dominator tree by class.

use heapglass_heap::{ClassId, Node};
use heapglass_java::{Java, Subject};
use heapglass_memory::object_set::ObjectSet;
use heapglass_report::{Column, Value, code};

use crate::rows::columns::{CLASS, OBJECTS, RETAINED, SHARE};
use crate::rows::{Listing, Query, Row};

/// A class that has most of the one above it comes opened, down to so many levels.
const OPENED_LEVELS: usize = 8;
const COLUMNS: [Column; 4] = [RETAINED, SHARE, OBJECTS, CLASS];

pub(super) fn listing(java: &Java<'_>, set: &ObjectSet) -> Listing {
    let title = set.class().map(|class| format!("Retained by {}", code(&java.classes()[class].name)));
    let rows = rows(java, set, &set.members(java), OPENED_LEVELS);
    Listing::new(title.unwrap_or("Dominator tree".to_owned()), &COLUMNS, rows)
        .noting("Objects of one class with the same classes above them share a row.")
}

fn rows(java: &Java<'_>, set: &ObjectSet, members: &[Node], opened_levels: usize) -> Vec<Row> {
    let parts = ObjectSet::split(java, members, u64::MAX);
    let row = |class: ClassId, bytes, count, remark: &str| {
        let text = format!("{}{remark}", java.classes()[class].name);
        let cells = [Value::Bytes(bytes), Value::share(bytes, java.live_bytes()), Value::Count(count), text.into()];
        Row::new(cells).about(Subject::Class(class))
    };
    let mut rows = Vec::new();
    for crowd in &parts.crowds {
        let inner = set.narrowed(crowd.class, u64::MAX);
        let row = row(crowd.class, crowd.bytes, crowd.members.len() as u64, "");
        rows.push(if crowd.bytes > parts.bytes / 2 && opened_levels > 0 {
            row.with_children(self::rows(java, &inner, &crowd.members, opened_levels - 1))
        } else {
            let owns_any = crowd.members.iter().any(|&member| java.tree().retained_objects(member) > 1);
            row.asking(owns_any.then_some(Query::ByClass(inner)))
        });
    }
    let own_class = members.first().and_then(|&member| java.tree().object(member)).map(|object| java.class_id(object));
    if let Some(class) = own_class.filter(|_| parts.objects_inside > 0) {
        let remark =
            if java.role(class).is_collection() { ", its tables and nodes" } else { ", linked from those above" };
        rows.push(row(class, parts.bytes_inside, parts.objects_inside, remark));
    }
    rows
}
