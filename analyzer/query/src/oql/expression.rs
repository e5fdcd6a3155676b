//! OQL's expressions as SQL's.

use heapglass_heap::ClassId;
use heapglass_java::select;

use super::parse::{Expression, Form};
use super::term::{Term, text};
use super::translate::Translator;
use super::{Error, error};
use crate::functions::{MODEL_TYPES, pattern_of};

/// Stops a query whose SQL doubles at each level of nesting. No handwritten query comes near this length.
const LONGEST_SQL: usize = 1 << 20;

/// One of the variants of [`Term`].
type Typed = fn(String) -> Term;

/// MAT's attributes, in which `$` is the object.
const ATTRIBUTES: [(&str, Typed, &str); 14] = [
    ("objectAddress", Term::Object, "$"),
    ("objectId", Term::Plain, "$"),
    ("usedHeapSize", Term::Plain, "shallow($)"),
    ("retainedHeapSize", Term::Plain, "retained($)"),
    ("displayName", Term::Text, "class_of($) || ' @ ' || to_hex($) || coalesce('  ' || oql_string(oql_object($)), '')"),
    ("technicalName", Term::Text, "class_of($) || ' @ ' || to_hex($)"),
    ("classSpecificName", Term::Text, "oql_string(oql_object($))"),
    ("clazz", Term::Object, "class_object($)"),
    ("name", Term::Text, "SELECT name FROM classes WHERE address = $"),
    ("superClass", Term::Object, "SELECT superclass FROM classes WHERE address = $"),
    ("classLoaderAddress", Term::Object, "SELECT coalesce(loader, 0) FROM classes WHERE address = $"),
    ("classLoaderId", Term::Plain, "SELECT coalesce(loader, 0) FROM classes WHERE address = $"),
    ("numberOfObjects", Term::Plain, "SELECT objects FROM classes WHERE address = $"),
    ("GCRootInfo", Term::Text, "SELECT group_concat(DISTINCT kind) FROM roots WHERE address = $"),
];

/// Functions and methods, each with the number of its arguments beside the object. In a template, `$` is the object,
/// `#` the object as text, `~` the argument, and `?` the argument as text.
const CALLS: [(&str, usize, Typed, &str); 17] = [
    ("toString", 0, Term::Text, "#"),
    ("toHex", 0, Term::Text, "to_hex($)"),
    ("classof", 0, Term::Object, "class_object($)"),
    ("dominatorof", 0, Term::Object, "dominator($)"),
    ("dominators", 0, Term::Set, "SELECT address AS this FROM objects WHERE dominator = $"),
    ("inbounds", 0, Term::Set, "SELECT DISTINCT source AS this FROM refs WHERE target = $"),
    ("outbounds", 0, Term::Set, "SELECT class_object($) AS this UNION SELECT target FROM refs WHERE source = $"),
    ("hasSuperClass", 0, Term::Plain, "SELECT superclass IS NOT NULL FROM classes WHERE address = $"),
    ("isArrayType", 0, Term::Plain, "SELECT name LIKE '%[]' FROM classes WHERE address = $"),
    ("toLowerCase", 0, Term::Text, "lower(#)"),
    ("toUpperCase", 0, Term::Text, "upper(#)"),
    ("trim", 0, Term::Text, "trim(#)"),
    ("equals", 1, Term::Plain, "coalesce(# = ?, $ = ~, 0)"),
    ("contains", 1, Term::Plain, "instr(#, ?) > 0"),
    ("indexOf", 1, Term::Plain, "instr(#, ?) - 1"),
    ("startsWith", 1, Term::Plain, "instr(#, ?) = 1"),
    ("endsWith", 1, Term::Plain, "substr(#, -length(?), length(?)) = ?"),
];

fn fill(make: Typed, template: &str, of: &Term, argument: Option<&Term>) -> Term {
    let part = |letter| match letter {
        '$' => of.plain(),
        '#' => of.string(),
        '~' => argument.map_or_default(Term::plain),
        '?' => argument.map_or_default(Term::string),
        other => other.to_string(),
    };
    let sql: String = template.chars().map(part).collect();
    match make(sql.clone()) {
        set @ Term::Set(_) => set,
        _ => make(format!("({sql})")),
    }
}

fn attribute(of: &Term, name: &str) -> Option<Term> {
    match name {
        "length" => Some(of.size()),
        "valueArray" | "referenceArray" => Some(Term::Elements(of.plain())),
        _ => ATTRIBUTES
            .iter()
            .find(|(known, ..)| known.eq_ignore_ascii_case(name))
            .map(|&(_, make, template)| fill(make, template, of, None)),
    }
}

fn unknown<'a>(what: &str, name: &str, known: impl Iterator<Item = &'a str>, offset: usize) -> Error {
    error(format!("there is no {what} `{name}`{}", select::suggest(select::nearest(name, known).as_deref())), offset)
}

impl Translator<'_> {
    pub fn term(&mut self, Expression { form, offset }: &Expression) -> Result<Term, Error> {
        let term = match form {
            Form::Literal(sql) => Term::Plain(sql.clone()),
            Form::Text(value) => Term::Text(text(value)),
            Form::Character(letter) => Term::Text(text(&letter.to_string())),
            Form::Field(of, name) => self.field(of.as_deref(), name, *offset)?,
            Form::Attribute(of, name) => attribute(&self.subject(of.as_deref())?, name).ok_or_else(|| {
                unknown("attribute", name, ATTRIBUTES.iter().map(|&(known, ..)| known).chain(["length"]), *offset)
            })?,
            Form::Call(of, name, arguments) => self.call(of.as_deref(), name, arguments, *offset)?,
            Form::Index(of, index) => self.term(of)?.element(&self.term(index)?),
            Form::Binary(left, operator, right) => self.binary(left, operator, right)?,
            Form::Implements(of, name) => {
                let simple_name = name.rsplit('.').next();
                let Some(wanted) = MODEL_TYPES.into_iter().find(|&known| simple_name == Some(known)) else {
                    let known = MODEL_TYPES.join(", ");
                    let message = format!(
                        "a dump records no interfaces, so IMPLEMENTS takes only {known}; INSTANCEOF takes classes"
                    );
                    return Err(error(message, *offset));
                };
                Term::Plain(format!("oql_is({}, '{wanted}')", self.term(of)?.plain()))
            }
            Form::Not(inner) => Term::Plain(format!("({} IS NOT TRUE)", self.term(inner)?.plain())),
            Form::List(items) => {
                let items = items.iter().map(|item| Ok(self.term(item)?.set())).collect::<Result<Vec<_>, Error>>()?;
                Term::Set(if items.is_empty() {
                    "SELECT NULL AS this WHERE 0".to_owned()
                } else {
                    items.join(" UNION ALL ")
                })
            }
            Form::Query(query) => Term::Set(self.objects(query)?),
        };
        if term.plain().len() > LONGEST_SQL { Err(error("the query is too long", *offset)) } else { Ok(term) }
    }

    fn subject(&mut self, of: Option<&Expression>) -> Result<Term, Error> {
        match of {
            Some(of) => self.term(of),
            None => Ok(self.current()),
        }
    }

    /// A field that no class has would be null in every row, and is more likely a slip.
    fn field(&mut self, of: Option<&Expression>, name: &str, offset: usize) -> Result<Term, Error> {
        if let Some(range) = self.ranges.iter().rfind(|range| of.is_none() && range.alias.as_deref() == Some(name)) {
            return Ok(Term::Object(range.this.clone()));
        }
        let subject = self.subject(of)?;
        let all = self.session.scope.java().classes();
        let known =
            self.ranges.iter().find(|range| range.this == subject.plain()).and_then(|range| range.classes.clone());
        let fields: Vec<&str> = match known.filter(|classes| !classes.contains(&ClassId::CLASS)) {
            Some(classes) => {
                let made_up = |class: ClassId| {
                    if all[class].name == "java.lang.String" {
                        Some("count")
                    } else if all[class].element.is_some() {
                        Some("length")
                    } else {
                        None
                    }
                };
                classes
                    .into_iter()
                    .flat_map(|class| all.fields(class).map(|(_, field)| &*field.name).chain(made_up(class)))
                    .collect()
            }
            None => all
                .iter()
                .flat_map(|(_, class)| {
                    class.fields.iter().map(|field| &*field.name).chain(class.statics.iter().map(|field| &*field.name))
                })
                .chain(["length"])
                .collect(),
        };
        if !fields.contains(&name) {
            // These are columns in SQL, which was then more likely meant.
            let is_of_sql = of.is_none() && matches!(name, "this" | "address" | "shallow_bytes" | "retained_bytes");
            return Err(unknown("field", name, fields.into_iter(), offset).of_syntax(is_of_sql));
        }
        let member = subject.clone().step(&text(&format!(".{name}")));
        Ok(if name == "length" {
            Term::Plain(format!("coalesce({}, {})", member.plain(), subject.size().plain()))
        } else {
            member
        })
    }

    /// `f(x)` is `x.f()`, and `f()` is of the current object.
    fn call(
        &mut self,
        of: Option<&Expression>,
        name: &str,
        arguments: &[Expression],
        offset: usize,
    ) -> Result<Term, Error> {
        let mut arguments = of.into_iter().chain(arguments);
        let subject = self.subject(arguments.next())?;
        let rest = arguments.map(|it| self.term(it)).collect::<Result<Vec<_>, _>>()?;
        let found = match (name, &rest[..]) {
            ("eval", []) => Some(subject),
            ("size" | "length", []) => Some(subject.size()),
            ("isEmpty", []) => Some(Term::Plain(format!("({} = 0)", subject.size().plain()))),
            ("get" | "getValueAt", [index]) => Some(subject.element(index)),
            ("matches", [pattern]) => Some(like(&subject, pattern)),
            (_, []) if name.starts_with("get") => {
                attribute(&subject, if name == "getLength" { "length" } else { &name[3..] })
            }
            _ => CALLS
                .iter()
                .find(|(known, count, ..)| known.eq_ignore_ascii_case(name) && *count == rest.len())
                .map(|&(_, _, make, template)| fill(make, template, &subject, rest.first())),
        };
        found.ok_or_else(|| {
            let others = CALLS.iter().map(|&(known, ..)| known).filter(|&known| known != name);
            unknown("function or method", name, others, offset)
        })
    }

    fn binary(&mut self, left: &Expression, operator: &str, right: &Expression) -> Result<Term, Error> {
        let one = self.term(left)?;
        let other = self.term(right)?;
        let has_text = matches!(one, Term::Text(_)) || matches!(other, Term::Text(_));
        let is_text = |item: &Expression| matches!(item.form, Form::Text(_));
        let is_of_numbers =
            matches!(one, Term::Plain(_)) || matches!(other, Term::Plain(_)) || matches!(right.form, Form::List(_));
        let is_equality = matches!(operator, "=" | "==" | "!=" | "<>" | "in");
        let operand = if has_text {
            Term::string
        } else if is_of_numbers || !is_equality {
            Term::number
        } else {
            Term::plain
        };
        let a = operand(&one);
        let b = operand(&other);
        Ok(Term::Plain(match (operator, &right.form) {
            ("like", Form::Text(pattern)) => {
                pattern_of(pattern).map_err(|cause| error(cause, right.offset))?;
                return Ok(like(&one, &other));
            }
            ("like", _) => return Ok(like(&one, &other)),
            ("in", Form::List(items)) if items.iter().any(is_text) => {
                format!("({} IN ({}))", one.string(), other.set())
            }
            ("in", _) if matches!(other, Term::Member(..)) => {
                format!("({a} IS {b} OR {a} IN ({}))", Term::Elements(other.plain()).set())
            }
            ("in", _) => format!("({a} IN ({}))", other.set()),
            // An element of a string's array is a byte since JDK 9.
            ("=" | "==" | "!=" | "<>", &Form::Character(letter)) if matches!(one, Term::Member(..)) => {
                format!(
                    "(({a} IS {b} OR {} IS {}) = {})",
                    one.plain(),
                    u32::from(letter),
                    u8::from(operator.starts_with('='))
                )
            }
            ("=" | "==", _) => format!("({a} IS {b})"),
            ("!=" | "<>", _) => format!("({a} IS NOT {b})"),
            ("+", _) if has_text => return Ok(Term::Text(format!("(coalesce({a}, 'null') || coalesce({b}, 'null'))"))),
            // MAT divides as real numbers.
            ("/", _) => format!("(1.0 * {a} / {b})"),
            ("and" | "&&", _) => format!("({} AND {})", one.plain(), other.plain()),
            ("or" | "||", _) => format!("({} OR {})", one.plain(), other.plain()),
            _ => format!("({a} {operator} {b})"),
        }))
    }
}

/// A pattern must match all of a text.
fn like(subject: &Term, pattern: &Term) -> Term {
    Term::Plain(format!("({} REGEXP ('^(?:' || {} || ')$'))", subject.string(), pattern.string()))
}
