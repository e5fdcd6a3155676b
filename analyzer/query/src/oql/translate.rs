//! OQL's selects as SQL's. A select of objects has the one column `this`.

use heapglass_heap::{ClassId, ObjectId};
use heapglass_java::{Java, select};

use super::parse::{From, Select, Source, parse};
use super::term::Term;
use super::{Error, error};
use crate::functions::pattern_of;
use crate::retained_set::retained_set;
use crate::session::Session;
use crate::table::{Table, quoted};

/// The objects of one `FROM`.
pub(super) struct Range {
    pub alias: Option<String>,
    /// The current one, in SQL.
    pub this: String,
    /// Their classes, if those are known.
    pub classes: Option<Vec<ClassId>>,
}

pub(super) struct Translator<'a> {
    pub session: &'a Session,
    /// The innermost last.
    pub ranges: Vec<Range>,
    tables_named: usize,
}

/// The SQL of a query, on tables that this adds to the session.
pub fn translate(session: &Session, text: &str) -> Result<String, Error> {
    let query = parse(text)?;
    let mut translator = Translator { session, ranges: Vec::new(), tables_named: 0 };
    if query.iter().all(lists_objects) {
        let columns = "oql_object(this) AS address, describe(this) AS object, shallow(this) AS shallow_bytes, retained(this) AS retained_bytes";
        return Ok(format!("SELECT {columns} FROM ({})", translator.objects(&query)?));
    }
    let odd = query.iter().find(|select| lists_objects(select) || select.items.len() != query[0].items.len());
    if let Some(odd) = odd {
        return Err(error("all selects of a UNION must have the same columns", odd.from.offset));
    }
    translator.union(&query, |translator, select| {
        let mut columns = Vec::new();
        for (item, name) in &select.items {
            columns.push(format!("{} AS {}", translator.term(item)?.shown(), quoted(&name.replace('\0', ""))));
        }
        Ok((columns.join(", "), String::new()))
    })
}

fn lists_objects(select: &Select) -> bool {
    select.items.is_empty() || select.gives_objects || select.is_retained_set
}

impl Translator<'_> {
    pub fn java(&self) -> &Java<'_> {
        self.session.scope.java()
    }

    fn new_name(&mut self) -> String {
        self.tables_named += 1;
        format!("t{}", self.tables_named)
    }

    /// `columns` gives a select's columns and the joins that they need. As in MAT, a `UNION` drops no row.
    fn union(
        &mut self,
        query: &[Select],
        mut columns: impl FnMut(&mut Self, &Select) -> Result<(String, String), Error>,
    ) -> Result<String, Error> {
        let mut parts = Vec::new();
        for select in query {
            let (table, classes) = self.source(&select.from)?;
            let name = self.new_name();
            self.ranges.push(Range { alias: select.from.alias.clone(), this: format!("{name}.this"), classes });
            let filter = match &select.filter {
                Some(filter) => self.term(filter)?.plain(),
                None => "1".to_owned(),
            };
            let (columns, joined) = columns(self, select)?;
            self.ranges.pop();
            let distinct = if select.is_distinct { "DISTINCT " } else { "" };
            let sql = format!("SELECT {distinct}{columns} FROM {table} AS {name}{joined} WHERE {filter}");
            parts.push(if select.is_retained_set { self.retained(&sql, select)? } else { sql });
        }
        Ok(parts.join(" UNION ALL "))
    }

    fn retained(&self, sql: &str, select: &Select) -> Result<String, Error> {
        let set = retained_set(self.java(), &self.session.objects(sql)?, &self.session.scope)
            .map_err(|cause| error(cause, select.from.offset))?;
        Ok(format!("SELECT this FROM {}", self.session.add_unnamed(Table::listed(set))?))
    }

    /// A query's objects, or the values of its one column.
    pub fn objects(&mut self, query: &[Select]) -> Result<String, Error> {
        let sql = self.union(query, |translator, select| {
            let terms = select.items.iter().map(|(item, _)| translator.term(item)).collect::<Result<Vec<_>, _>>()?;
            Ok(match &terms[..] {
                [] => (format!("{} AS this", translator.current().plain()), String::new()),
                [one] if !matches!(one, Term::Set(_) | Term::Elements(_)) => {
                    (format!("{} AS this", one.plain()), String::new())
                }
                [_, _, ..] if !lists_objects(select) => {
                    return Err(error("a query within another can have only one column", select.items[1].0.offset));
                }
                // A subquery in a join cannot see the tables beside it, but a function's argument can.
                _ => {
                    let all = terms.iter().map(Term::set).collect::<Vec<_>>().join(" UNION ALL ");
                    let name = translator.new_name();
                    (
                        format!("{name}.value AS this"),
                        format!(" CROSS JOIN json_each((SELECT json_group_array(this) FROM ({all}))) AS {name}"),
                    )
                }
            })
        })?;
        Ok(format!("SELECT this FROM ({sql}) WHERE this IS NOT NULL"))
    }

    pub fn current(&self) -> Term {
        Term::Object(self.ranges.last().map_or("NULL".to_owned(), |range| range.this.clone()))
    }

    /// The table, and the classes of its objects if those are known.
    fn source(&mut self, from: &From) -> Result<(String, Option<Vec<ClassId>>), Error> {
        let session = self.session;
        let at = |message: &dyn std::fmt::Display| error(message, from.offset);
        let java = session.scope.java();
        let all = java.classes();
        let mut classes: Vec<ClassId> = Vec::new();
        let mut others: Vec<ObjectId> = Vec::new();
        match &from.source {
            Source::Class(name) if session.is_fixed_table(name) => {
                return Err(at(&format!("`{name}` is no class, but a table of SQL")).of_syntax(true));
            }
            Source::Class(name) => classes = select::classes(java, name).map_err(|cause| at(&cause))?,
            Source::AllClasses => classes.extend(all.iter().map(|(id, _)| id)),
            Source::Pattern(text) => {
                // A plain name is meant as it is, though its `$` or `[]` would be something else in a pattern.
                classes.extend(all.named(text));
                if classes.is_empty() {
                    let pattern = pattern_of(&format!("^(?:{text})$")).map_err(|cause| at(&cause))?;
                    classes.extend(all.iter().filter(|(_, class)| pattern.is_match(&class.name)).map(|(id, _)| id));
                }
                if classes.is_empty() {
                    let nearest = select::nearest(text, all.iter().map(|(_, class)| class.name.as_str()));
                    return Err(at(&format!("no class matches this pattern{}", select::suggest(nearest.as_deref()))));
                }
            }
            Source::Addresses(addresses) => {
                for &address in addresses {
                    others.push(
                        java.find(address).ok_or_else(|| at(&format!("no object has the address {address:#x}")))?,
                    );
                }
            }
            Source::Expression(expression) => {
                let set = self.term(expression)?.set();
                if from.is_of_objects && !from.has_subclasses {
                    return Ok((format!("({set})"), None));
                }
                others = session.objects(&set)?;
            }
        }
        if from.has_subclasses || !from.is_of_objects {
            let class_objects = others.extract_if(.., |object| java.as_class(*object).is_some());
            classes.extend(class_objects.filter_map(|object| java.as_class(object)));
        }
        if from.has_subclasses {
            classes.sort_unstable();
            let is_below = all.inherit(|id, &above: &bool| above || classes.binary_search(&id).is_ok());
            classes = all.iter().map(|(id, _)| id).filter(|id| is_below[id.index()]).collect();
        }
        if from.is_of_objects {
            others.extend(classes.drain(..).filter_map(|class| all[class].object));
        } else if others.is_empty() {
            return Ok((session.add_unnamed(Table::instances(java, &classes))?, Some(classes)));
        }
        classes.sort_unstable();
        others.extend(java.reachable_instances(|class| classes.binary_search(&class).is_ok()));
        Ok((session.add_unnamed(Table::listed(others))?, None))
    }
}
