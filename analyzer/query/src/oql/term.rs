//! A translated expression, and the forms in which SQL can use it.

/// An expression in SQL, with what is known of its type.
#[derive(Clone, Debug)]
pub enum Term {
    Object(String),
    Text(String),
    /// A number or a flag.
    Plain(String),
    /// An object and a path from it. Only the heap knows whether that leads to an object.
    Member(String, String),
    /// A select of the one column `this`.
    Set(String),
    /// An array, as the set of its elements.
    Elements(String),
}

pub fn text(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''").replace('\0', "' || char(0) || '"))
}

impl Term {
    /// One value, where an object is its address.
    pub fn plain(&self) -> String {
        match self {
            Self::Object(sql) | Self::Text(sql) | Self::Plain(sql) | Self::Elements(sql) => sql.clone(),
            Self::Member(object, path) => format!("field({object}, {path})"),
            Self::Set(select) => format!("({select})"),
        }
    }

    /// One value, where an object is marked as one.
    pub fn shown(&self) -> String {
        match self {
            Self::Object(sql) | Self::Elements(sql) => format!("oql_object({sql})"),
            Self::Member(object, path) => format!("oql_field({object}, {path})"),
            Self::Set(select) => format!(
                "(SELECT '[' || coalesce(group_concat(iif(shallow(this), to_hex(this), this), ', '), '') || ']' FROM ({select}))"
            ),
            other => other.plain(),
        }
    }

    pub fn string(&self) -> String {
        if let Self::Text(sql) = self { sql.clone() } else { format!("oql_string({})", self.shown()) }
    }

    /// As [`plain`](Self::plain), with a box's value in its place.
    pub fn number(&self) -> String {
        if let Self::Member(object, path) = self { format!("oql_number({object}, {path})") } else { self.plain() }
    }

    pub fn set(&self) -> String {
        match self {
            Self::Set(select) => select.clone(),
            Self::Elements(array) => format!("SELECT value AS this FROM json_each(oql_elements({array}))"),
            one => format!("SELECT {} AS this", one.plain()),
        }
    }

    /// `step` is SQL for the text of a part of a path.
    pub fn step(self, step: &str) -> Self {
        match self {
            Self::Member(object, path) => Self::Member(object, format!("{path} || {step}")),
            other => Self::Member(other.plain(), step.to_owned()),
        }
    }

    pub fn element(self, index: &Self) -> Self {
        match self {
            Self::Set(select) => {
                Self::Object(format!("(SELECT this FROM ({select}) LIMIT 1 OFFSET {})", index.plain()))
            }
            other => other.step(&format!("'[' || {} || ']'", index.plain())),
        }
    }

    pub fn size(&self) -> Self {
        Self::Plain(match self {
            Self::Set(select) => format!("(SELECT count(*) FROM ({select}))"),
            Self::Text(sql) => format!("length({sql})"),
            other => format!("size({})", other.plain()),
        })
    }
}
