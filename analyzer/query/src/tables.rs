//! The tables: for each its columns, its rows, and the look-ups that need not read them all.

use heapglass_heap::{ClassId, Link, ObjectId, RootKind, Type};
use heapglass_java::Java;
use rusqlite::types::ValueRef;
use rustc_hash::{FxHashMap, FxHashSet};

use super::cell::Cell;
use super::shared::Scope;
use super::table::{Column, OBJECT, Row, Rows, Table, column};

const HIDDEN_OBJECT: &str = "OBJECT_INT HIDDEN";
const INTEGER: &str = "INTEGER";
const HIDDEN_INTEGER: &str = "INTEGER HIDDEN";
const TEXT: &str = "TEXT";
/// The column of a class's table that has the object itself. No Java field can have this name.
const THIS: &str = "this";
/// SQLite allows 2,000.
const MOST_FIELDS: usize = 1990;

fn rows<'a>(objects: impl IntoIterator<Item = ObjectId> + 'a) -> Rows<'a> {
    Box::new(objects.into_iter().map(|object| Row { object, ..Row::default() }))
}

fn reachable_in(scope: &Scope, key: ValueRef<'_>) -> Option<ObjectId> {
    scope.object(key).filter(|&object| scope.java().is_reachable(object))
}

fn reachable<'a>(java: &'a Java<'_>) -> impl Iterator<Item = ObjectId> + 'a {
    java.objects().filter(|&object| java.is_reachable(object))
}

fn address(name: &str, declared: &'static str) -> Column {
    column(name, declared, |scope, row| Cell::address(scope.java(), row.object))
}

fn other(name: &str, of: fn(&Scope, &Row) -> Option<ObjectId>) -> Column {
    column(name, OBJECT, move |scope, row| of(scope, row).map(|it| scope.java().address(it)).into())
}

fn class_name() -> Column {
    column("class", TEXT, |scope, row| scope.java().class_of(row.object).name.as_str().into())
}

fn shallow(declared: &'static str) -> Column {
    column("shallow_bytes", declared, |scope, row| scope.java().tree().shallow_bytes(row.object).into())
}

fn retained(declared: &'static str) -> Column {
    column("retained_bytes", declared, |scope, row| scope.java().retained(row.object).into())
}

impl Table {
    /// The tables that every heap has.
    pub fn fixed(java: &Java<'_>) -> [(&'static str, Self); 7] {
        let unreachable = vec![address("address", OBJECT), class_name(), shallow(INTEGER)];
        [
            ("objects", objects(java)),
            ("refs", references(java)),
            ("classes", classes(java)),
            ("roots", roots(java)),
            ("threads", threads(java)),
            ("entries", entries()),
            (
                "unreachable",
                Self::new(unreachable, java.tree().unreachable().0.len(), |scope, _| {
                    rows(scope.java().tree().unreachable().0.iter().copied())
                }),
            ),
        ]
    }

    /// These objects, in the one column [`THIS`].
    pub fn listed(objects: Vec<ObjectId>) -> Self {
        let table = Self::new(vec![address(THIS, OBJECT)], objects.len(), |_, table| {
            rows(table.objects.get().into_iter().flatten().copied())
        });
        Self { objects: objects.into(), ..table }
    }

    /// The reachable instances of some classes, without their fields.
    pub fn instances(java: &Java<'_>, classes: &[ClassId]) -> Self {
        let by_address = |column: Column| {
            column.found_by(1, |scope, table, key| {
                Ok(rows(
                    reachable_in(scope, key).filter(|&object| table.classes[scope.java().class_id(object).index()]),
                ))
            })
        };
        let columns = vec![
            by_address(address(THIS, OBJECT)),
            by_address(address("address", HIDDEN_OBJECT)),
            shallow(HIDDEN_INTEGER),
            retained(HIDDEN_INTEGER),
        ];
        let mut table = Self::new(columns, java.objects().len() / 100, |scope, table| {
            let all =
                table.objects.get_or_init(|| scope.java().reachable_instances(|class| table.classes[class.index()]));
            rows(scope.java().reading_ahead(all))
        });
        table.classes = vec![false; java.classes().count()];
        for class in classes {
            table.classes[class.index()] = true;
        }
        table
    }

    /// As [`instances`](Self::instances), with a column for each field. A field hides a built-in column of its name.
    pub fn of_class(java: &Java<'_>, classes: &[ClassId]) -> Self {
        let mut table = Self::instances(java, classes);
        let mut slots = FxHashMap::<_, FxHashMap<_, _>>::default();
        let mut names = Vec::new();
        for &class in classes {
            // SQL's names ignore case.
            let mut taken = FxHashSet::from_iter([THIS.to_owned()]);
            for (mut name, slot) in java.named_slots(class) {
                while !taken.insert(name.to_ascii_lowercase()) {
                    name.push('_');
                }
                let known = slots.entry(name.to_ascii_lowercase()).or_default();
                if known.is_empty() {
                    names.push((name, slot.ty));
                }
                known.insert(class, slot);
            }
        }
        table.columns.retain(|column| !slots.contains_key(&column.name));
        for (name, ty) in names.into_iter().take(MOST_FIELDS) {
            let slots = slots.remove(&name.to_ascii_lowercase()).unwrap_or_default();
            let declared = match ty {
                Type::Object => OBJECT,
                Type::Char => TEXT,
                Type::Float | Type::Double => "REAL",
                _ => INTEGER,
            };
            let mut field = column(&name, declared, move |scope, row| {
                let java = scope.java();
                slots
                    .get(&java.class_id(row.object))
                    .and_then(|&slot| java.read(row.object, slot))
                    .map(|value| Cell::of(java, value))
                    .into()
            });
            field.is_field = true;
            table.columns.push(field);
        }
        table
    }
}

fn objects(java: &Java<'_>) -> Table {
    let count = java.objects().len();
    let columns = vec![
        address("address", OBJECT).found_by(1, |scope, _, key| Ok(rows(reachable_in(scope, key)))),
        class_name().found_by(count as u64 / 50, |scope, _, key| {
            let wanted: Vec<_> = scope.java().classes().named(key.as_str().unwrap_or_default()).collect();
            Ok(rows(scope.java().reachable_instances(|class| wanted.contains(&class))))
        }),
        shallow(INTEGER),
        retained(INTEGER),
        column("retained_objects", INTEGER, |scope, row| {
            scope.java().tree().node(row.object).map(|node| scope.java().tree().retained_objects(node)).into()
        }),
        other("dominator", |scope, row| scope.dominator(row.object)).found_by(10, |scope, _, key| {
            let tree = scope.java().tree();
            let dominator = scope.object(key).and_then(|object| tree.node(object));
            let children = dominator.into_iter().flat_map(|node| tree.children(node));
            Ok(rows(children.filter_map(|child| tree.object(child))))
        }),
    ];
    Table::new(columns, count, |scope, _| rows(reachable(scope.java())))
}

fn references_from(java: &Java<'_>, object: ObjectId) -> Vec<Row> {
    let mut rows = Vec::new();
    java.for_each_reference(object, |link, target| {
        if link != Link::Class {
            let position = rows.len() as u32;
            rows.push(Row { object, position, value: Some(target), link: Some(link), ..Row::default() });
        }
    });
    rows
}

fn references(java: &Java<'_>) -> Table {
    let columns = vec![
        address("source", OBJECT).found_by(3, |scope, _, key| {
            Ok(Box::new(reachable_in(scope, key).into_iter().flat_map(|source| references_from(scope.java(), source))))
        }),
        other("target", |_, row| row.value).found_by(20, |scope, _, key| {
            let Some(target) = scope.object(key) else { return Ok(rows([])) };
            let sources = scope.referrers(target).map_err(|error| error.to_string())?;
            let references = sources.into_iter().flat_map(|source| references_from(scope.java(), source));
            Ok(Box::new(references.filter(move |row| row.value == Some(target))))
        }),
        column("kind", TEXT, |_, row| row.link.map(Java::link_kind).into()),
        column("name", TEXT, |scope, row| match row.link {
            Some(link @ (Link::Element(_) | Link::Local(_))) => scope.java().link_text(row.object, link).into(),
            link => link.and_then(|link| scope.java().linked_field(link)).map(|(_, field)| field).into(),
        }),
    ];
    Table::new(columns, 2 * java.objects().len(), |scope, _| {
        Box::new(reachable(scope.java()).flat_map(|source| references_from(scope.java(), source)))
    })
}

fn classes(java: &Java<'_>) -> Table {
    fn class<'a>(scope: &'a Scope, row: &Row) -> Option<&'a heapglass_heap::Class> {
        scope.java().as_class(row.object).map(|class| &scope.java().classes()[class])
    }
    let total = |name, of: fn(heapglass_heap::GroupTotals) -> u64| {
        column(name, INTEGER, move |scope, row| {
            scope.java().as_class(row.object).map(|class| of(scope.totals(class))).into()
        })
    };
    let columns = vec![
        address("address", OBJECT).found_by(1, |scope, _, key| {
            Ok(rows(reachable_in(scope, key).filter(|&object| scope.java().as_class(object).is_some())))
        }),
        column("name", TEXT, |scope, row| class(scope, row).map(|class| class.name.as_str()).into()),
        other("superclass", |scope, row| scope.java().classes()[class(scope, row)?.superclass?].object),
        other("loader", |scope, row| class(scope, row)?.loader),
        total("objects", |it| it.objects),
        total("shallow_bytes", |it| it.shallow_bytes),
        total("retained_bytes", |it| it.retained_bytes),
    ];
    Table::new(columns, java.classes().count(), |scope, _| {
        let objects = scope.java().classes().iter().filter_map(|(_, class)| class.object);
        rows(objects.filter(|&object| scope.java().is_reachable(object)))
    })
}

/// A thread's locals are roots here, as in other tools.
fn roots(java: &Java<'_>) -> Table {
    let columns = vec![
        address("address", OBJECT),
        column("kind", TEXT, |_, row| row.root.map(|kind| format!("{kind:?}")).into()),
        other("thread", |_, row| row.key),
    ];
    Table::new(columns, java.roots().len(), |scope, _| {
        let global = scope.java().roots().iter().map(|&(object, kind)| (object, kind, None));
        let locals = scope.java().threads().iter().flat_map(|thread| {
            thread.locals.iter().map(|local| {
                let kind = if local.depth.is_some() { RootKind::JavaFrame } else { RootKind::JniLocal };
                (local.object, kind, Some(thread.object))
            })
        });
        Box::new(global.chain(locals).zip(0..).map(|((object, kind, key), position)| Row {
            object,
            position,
            key,
            root: Some(kind),
            ..Row::default()
        }))
    })
}

fn threads(java: &Java<'_>) -> Table {
    let columns = vec![
        address("address", OBJECT),
        column("name", TEXT, |scope, row| scope.java().whole_thread_name(row.object).into()),
        column("state", TEXT, |scope, row| scope.java().thread_state(row.object).into()),
        retained(INTEGER),
        column("frame", TEXT, |scope, row| {
            scope
                .java()
                .thread(row.object)
                .and_then(|thread| scope.java().frames(thread).next())
                .map(Java::frame_text)
                .into()
        }),
    ];
    Table::new(columns, java.threads().len(), |scope, _| {
        rows(scope.java().java_threads().into_iter().map(|thread| thread.object))
    })
}

/// The elements of a list, a set or an array are values without keys.
fn entries() -> Table {
    let of = address("collection", HIDDEN_OBJECT).found_by(10, |scope, _, key| {
        let entries = scope.object(key).into_iter().flat_map(|object| {
            scope.java().entries(object).into_iter().flatten().zip(0..).map(move |(entry, position)| Row {
                object,
                position,
                key: entry.value.and(entry.key),
                value: entry.element(),
                ..Row::default()
            })
        });
        Ok(Box::new(entries))
    });
    let columns = vec![
        column("position", INTEGER, |_, row| u64::from(row.position).into()),
        other("key", |_, row| row.key),
        other("value", |_, row| row.value),
        of,
    ];
    Table { all: None, ..Table::new(columns, usize::MAX >> 16, |_, _| rows([])) }
}
